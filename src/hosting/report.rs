//! What the network tells an architecture after a tick, and the probes by which it is asked.

use std::collections::VecDeque;

use super::{HostId, Path, Resources};
use crate::world::{PlayerId, Slot};

/// A question about a path. It adds no load.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    pub path: Path,
    pub kind: ProbeKind,
    pub topic: Topic,
}

/// What a probe is for. A tick's probes of one topic follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Topic {
    #[default]
    PlayTime,
    Migration,
    Synchronisation,
    Judgement,
    SharedObject,
    Thinking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    /// How does this delivery of the sender's update fare?
    Delivery,
    /// How would one more packet fare?
    Packet,
    /// The same for one that is sent again a round trip after each loss, up to [`Probe::MOST_TRIES`] times.
    Resent,
    /// The same as `Packet`, but only as far as the last host.
    ToHost,
}

impl Probe {
    pub(crate) const MOST_TRIES: u32 = 8;

    /// A packet from a player through some hosts, and back.
    pub(crate) fn round_trip(topic: Topic, slot: Slot, hosts: Vec<HostId>, moment_s: f64) -> Self {
        let path = Path { sender: slot, receiver: slot, moment_s, hosts, lost: false };
        Self { path, kind: ProbeKind::Packet, topic }
    }
}

/// How long a probe took, given that it arrived, and the chance that it did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Answer {
    pub delay_s: f64,
    /// The part of it that is latency and jitter.
    pub propagation_s: f64,
    pub survival: f64,
    pub topic: Topic,
}

/// What an asker noted of each tick's probes, until they are answered.
pub(crate) struct Asked<T>(VecDeque<T>);

impl<T> Default for Asked<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Asked<T> {
    /// Adds a tick's probes, which are of one topic, to those of others.
    pub(crate) fn ask(&mut self, note: T, probes: Vec<Probe>, all: &mut Vec<Probe>) {
        self.0.extend((!probes.is_empty()).then_some(note));
        all.extend(probes);
    }

    /// The ticks that a report answers.
    pub(crate) fn answered<'a>(&mut self, report: &'a Report, topic: Topic) -> Vec<(T, &'a [Answer])> {
        report.answers_to(topic).filter_map(|answers| Some((self.0.pop_front()?, answers))).collect()
    }
}

/// How a host fared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HostReport {
    /// Offered load over capacity, for each resource.
    pub utilisation: Resources,
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(crate) fn higher(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

impl HostReport {
    /// The utilisation of its busiest resource.
    #[inline(always)]
    pub(crate) fn busiest(&self) -> f64 {
        higher(higher(self.utilisation[0], self.utilisation[1]), self.utilisation[2])
    }

    /// Which resource that is.
    pub(crate) fn scarcest(&self) -> usize {
        self.utilisation.iter().position(|&it| it == self.busiest()).unwrap_or(0)
    }
}

/// One tick's wire bytes. Those that leave hosts include background traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bytes {
    pub servers_out: f64,
    pub super_peers_out: f64,
    pub players_out: f64,
    /// Of those that hosts sent, the part for hosts.
    pub between_hosts: f64,
    /// What a provider counts of servers' bytes, which is without the link's headers: to other machines, and to servers.
    pub billed: [f64; 2],
    pub servers_in: f64,
    pub super_peers_in: f64,
    pub players_in: f64,
}

impl std::ops::AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        self.servers_out += other.servers_out;
        self.super_peers_out += other.super_peers_out;
        self.players_out += other.players_out;
        self.between_hosts += other.between_hosts;
        self.billed = [0, 1].map(|at| self.billed[at] + other.billed[at]);
        self.servers_in += other.servers_in;
        self.super_peers_in += other.super_peers_in;
        self.players_in += other.players_in;
    }
}

impl Bytes {
    pub(crate) fn received(&self) -> f64 {
        self.servers_in + self.super_peers_in + self.players_in
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    /// By host id.
    pub hosts: Vec<HostReport>,
    pub bytes: Bytes,
    /// The deliveries whose fate became known in this tick.
    pub arrived: f64,
    pub lost: f64,
    /// The players whose connections end at a host above full load, or whose own link is.
    pub overloaded_players: f64,
    /// For each tick whose probes are now all answered, in the order of the ticks: the answers, in the probes' order.
    pub answers: Vec<Vec<Answer>>,
    /// The loads from a database that have ended, and how long each took.
    pub loaded: Vec<(PlayerId, f64)>,
    /// Each loop that works: its host, the work of its last tick and that tick's period, in seconds.
    pub loops: Vec<(HostId, [f64; 2])>,
    /// The share of its time that the busiest of those works.
    pub loop_cpu_share: Option<f64>,
}

impl Report {
    /// For each tick that asked about a topic.
    pub(crate) fn answers_to(&self, topic: Topic) -> impl Iterator<Item = &[Answer]> {
        let runs = self.answers.iter().flat_map(|answers| answers.chunk_by(|a, b| a.topic == b.topic));
        runs.filter(move |run| run[0].topic == topic)
    }
}
