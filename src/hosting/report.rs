//! What the network tells an architecture after a tick, and the probes by which it is asked.

use super::{HostId, Path, Resources};
use crate::world::PlayerId;

/// A question about a path. It adds no load.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    pub path: Path,
    pub kind: ProbeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    /// How does this delivery of the sender's update fare?
    Delivery,
    /// How would one more packet fare?
    Packet,
    /// The same for one that is sent again a round trip after each loss, up to [`Probe::MOST_TRIES`] times.
    Resent,
}

impl Probe {
    pub(crate) const MOST_TRIES: u32 = 8;
}

/// How long a probe took, given that it arrived, and the chance that it did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Answer {
    pub delay_s: f64,
    /// The part of it that is latency and jitter.
    pub propagation_s: f64,
    pub survival: f64,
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
