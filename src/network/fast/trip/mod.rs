//! One sampled packet's way through the queues.

mod legs;

use rand::RngExt;

use super::FastNetwork;
use super::jobs::{Served, Wanted};
use super::memory::Memory;
use super::queue::{Backlog, Queue};
use super::station::Station;
use crate::hosting::{HostId, HostKind, Path, ProbeKind};
use crate::network::load::Load;
use crate::network::part::{Part, Parts};
use crate::network::strain::Strain;
use crate::random::Stream;
use crate::stats::ratio;
pub(super) use legs::Cargo;

/// From this load on, a link's buffer may fill before the formulas show it.
const STRAINED_LOAD: f64 = 0.9;

/// One draw of a delay, given that the packet arrives, and the chance that it does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trip {
    pub parts_s: Parts,
    pub survival: f64,
    pub strain: Option<Strain>,
}

impl Trip {
    const START: Self = Self { parts_s: [0.0; _], survival: 1.0, strain: None };
    const LOST: Self = Self { survival: 0.0, ..Self::START };

    pub(super) fn delay_s(&self) -> f64 {
        self.parts_s.iter().sum()
    }

    pub(super) fn propagation_s(&self) -> f64 {
        self.parts_s[Part::Propagation as usize]
    }
}

/// A working host, as a packet finds it.
pub(super) struct Stop<'a> {
    pub station: Station<'a>,
    pub memory: &'a Memory,
    /// If the host's jobs are followed: how the update's fared, and the one whose train it leaves in.
    job: Option<Served>,
    sender: Option<Served>,
}

/// A packet on its way.
pub(super) struct Walk<'a> {
    pub network: &'a FastNetwork,
    pub load: &'a Load<'a>,
    pub random: &'a mut Stream,
    pub trip: Trip,
    /// The delay when the present leg began.
    leg_start_s: f64,
    /// On this leg it found a link's own buffer full, and had to wait at its sender.
    turned_away: bool,
    /// On this leg TCP has filled a link: the segments a second that a connection gets, and the wait in the link's buffer.
    congestion: Option<(f64, f64)>,
    /// Where the update is in its aggregate, which is in the order of arrival: from 0 to 1.
    order: f64,
    /// The least that any link so far had to spare, in bytes a second.
    pub spare_rate: f64,
}

impl FastNetwork {
    /// Draws one delivery's delay, and gives its chance of arriving. Nothing is recorded.
    pub(super) fn trip(&self, load: &Load, path: &Path, kind: ProbeKind, random: &mut Stream) -> Trip {
        if self.records.holds(load.world, path) {
            return Trip::LOST;
        }
        let mut walk = Walk::new(self, load, random);
        walk.follow(path, kind == ProbeKind::ToHost).map_or(Trip::LOST, |()| walk.trip)
    }

    /// A host, if it is working.
    #[inline]
    pub(super) fn stop<'a>(&'a self, load: &'a Load, id: HostId) -> Option<Stop<'a>> {
        let memory = self.hosts.get(id as usize).filter(|memory| memory.kind.is_some())?;
        Some(Stop { station: Station::new(&self.model, load, id, memory), memory, job: None, sender: None })
    }
}

impl Stop<'_> {
    /// Whether the host is this player's own machine.
    pub(super) fn is(&self, load: &Load, slot: usize) -> bool {
        self.station.host.kind == HostKind::Peer(load.world.ids()[slot])
    }
}

impl<'a> Walk<'a> {
    pub(super) fn new(network: &'a FastNetwork, load: &'a Load<'a>, random: &'a mut Stream) -> Self {
        Self {
            network,
            load,
            random,
            trip: Trip::START,
            leg_start_s: 0.0,
            turned_away: false,
            congestion: None,
            order: 0.0,
            spare_rate: f64::INFINITY,
        }
    }

    fn follow(&mut self, path: &Path, ends_at_host: bool) -> Option<()> {
        let (sender, receiver) = (path.sender as usize, path.receiver as usize);
        let (mut depth, legs) = (0, path.hosts.windows(2).filter(|pair| pair[0] != pair[1]).count() as u32);
        let mut stop = self.stop_of(path, *path.hosts.first().filter(|_| !path.lost)?, 0, legs == 0)?;
        if !stop.is(self.load, sender) {
            self.up_from_player(sender, &stop, Cargo::Update(0.0));
        }
        for pair in path.hosts.windows(2).filter(|pair| pair[0] != pair[1]) {
            depth += 1;
            let (next, place) = (self.stop_of(path, pair[1], depth, depth == legs)?, self.random.random());
            self.process(&stop, place, false);
            self.between_hosts(&stop, &next, place);
            stop = next;
        }
        if ends_at_host || stop.is(self.load, receiver) {
            stop.sender = None;
            self.process(&stop, 0.0, false);
        } else if let Some(cycle) = stop.station.cycle {
            self.ride_snapshot(&stop, cycle, [path.sender, path.receiver]);
        } else {
            let place = self.random.random();
            self.process(&stop, place, true);
            self.down_to_player(&stop, receiver, Cargo::Update(place));
            if let Some(batching) = stop.station.batching() {
                self.spend(Part::TickWait, (1.0 - self.order) * batching.tick_s);
            }
        }
        Some(())
    }

    /// A host on a path, after this many others.
    #[inline]
    fn stop_of(&mut self, path: &Path, id: HostId, depth: u32, is_last: bool) -> Option<Stop<'a>> {
        let (mut stop, jobs) = (self.network.stop(self.load, id)?, &self.network.jobs);
        let key = (self.load.world.ids()[path.sender as usize], depth);
        let is_direct =
            is_last && (stop.station.batching().is_some() || stop.is(self.load, path.receiver as usize));
        stop.job = jobs.served(
            id,
            key,
            if is_last { Wanted::Delivery } else { Wanted::Copy },
            !is_direct,
            self.random,
        );
        let is_above = |load: f64| {
            let offered = |way: usize| self.network.model.window.per_s(stop.memory.offered[way]);
            (usize::from(stop.station.cycle.is_some())..3)
                .any(|way| offered(way) > load * stop.station.host.machine.capacity[way])
        };
        let is_full = || is_above(STRAINED_LOAD) || stop.memory.up.end_s + stop.memory.down.end_s > 0.0;
        let is_tcp = self.network.model.wire.tcp.is_some() && is_full();
        let is_chained = stop.station.batching().is_some() && (depth > 0 || !is_last) && is_above(1.0);
        self.meet(Strain::Tcp, is_tcp);
        self.meet(Strain::Bursts, is_chained);
        stop.sender = match stop.job {
            Some(_) if is_last && stop.station.batching().is_some() => jobs.aggregate(id, self.random),
            job => job,
        };
        Some(stop)
    }

    pub(super) fn spend(&mut self, part: Part, seconds: f64) {
        self.trip.parts_s[part as usize] += seconds;
        self.meet(Strain::Tcp, matches!(part, Part::Retransmission) && seconds > 0.0);
    }

    #[inline]
    pub(super) fn meet(&mut self, strain: Strain, is_met: bool) {
        self.trip.strain = self.trip.strain.or(is_met.then_some(strain));
    }

    /// Waits in a queue, as part of its main stream if the packet has a place in a train.
    #[inline]
    fn wait(&mut self, part: Part, queue: &Queue, backlog: &Backlog, place: Option<f64>) -> f64 {
        let wait_s = queue.wait_s(backlog, place, self.network.model.tick_s, self.random);
        self.trip.survival *=
            1.0 - f64::from(if place.is_some() { backlog.train_loss } else { backlog.single_loss });
        self.spend(part, wait_s);
        wait_s
    }

    /// Takes an update in, and makes the copy at `place` in its train: a delivery, or a copy for a host.
    fn process(&mut self, Stop { station, memory, job, sender }: &Stop, place: f64, is_delivery: bool) {
        if let Some(job) = job {
            let Served { is_taken, cpu_s, train, .. } = sender.unwrap_or(*job);
            self.trip.survival *= f64::from(job.is_taken && is_taken);
            let made_s = if sender.is_some() { (train.nth(place) + 1.0) * train.gap_s } else { 0.0 };
            return self.spend(Part::Cpu, (cpu_s + made_s).into());
        }
        let model = &self.network.model;
        let (queue, rates) = (station.cpu(memory), &station.rates);
        if queue.load == 0.0 {
            return;
        }
        let (in_train, made_with) = match station.batching() {
            None => (Some(0.0), rates.deliveries_out + rates.copies_out),
            Some(_) if is_delivery => (Some(place), 0.0),
            Some(_) => (None, rates.copies_out),
        };
        self.wait(Part::Cpu, &queue, &memory.cpu, in_train);
        let copies = (place * ratio(made_with, rates.jobs())).floor() + 1.0;
        self.spend(Part::Cpu, (model.update_s + copies * model.copy_s) * queue.unit_s);
    }

    /// Serves a request that takes this long on the reference core.
    pub(super) fn serve(&mut self, Stop { station, memory, .. }: &Stop, cpu_s: f64) {
        let queue = station.cpu(memory);
        self.wait(Part::Cpu, &queue, &memory.cpu, None);
        self.spend(Part::Cpu, cpu_s * queue.unit_s);
    }
}
