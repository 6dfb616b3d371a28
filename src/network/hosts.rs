//! One tick of every host's queues, and the sums over them.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::inlet::Inlet;
use super::ledger::ByteLedger;
use super::peer::{PEERS, Peers};
use super::queue::Flow;
use super::station::{Memory, Outcome, Station};
use super::{CHUNK, Load, Model, Network};
use crate::block::{places, prefetch};
use crate::hosting::grow;
use crate::hosting::{Host, HostId, HostKind, HostReport, HostState, HostTraffic, Resources};
use crate::metrics::catalogue::network::*;
use crate::metrics::{Metric, Readings};

const IDLE: HostReport = HostReport { utilisation: [0.0; 3], forwarded_share: 0.0 };

const BY_RESOURCE: [[Metric; 3]; 2] = [
    [UTILISATION_SERVER_CPU, UTILISATION_SERVER_UPLINK, UTILISATION_SERVER_DOWNLINK],
    [UTILISATION_PEER_CPU, UTILISATION_PEER_UPLINK, UTILISATION_PEER_DOWNLINK],
];

/// Sums over hosts. Arrays of two are for servers and super-peers, unless they say otherwise.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub ledger: ByteLedger,
    out: [f64; 2],
    host_to_host: f64,
    /// Bytes that reached the core, and bytes that hosts expect from it: to or from players, and hosts.
    pub core: [f64; 2],
    pub due: [f64; 2],
    pub peaks: [Resources; 2],
    /// The same over hosts of players alone; `None` while there is none of that kind.
    game_peaks: [Option<Resources>; 2],
    players: f64,
    overloaded: f64,
    /// Over hosts of players: the busiest one's utilisation; capacity; and capacity times utilisation.
    busiest: Resources,
    capacity: Resources,
    used: Resources,
    pub remote: f64,
    pub updates_hz: f64,
    pub deliveries_hz: f64,
    pub extras_up: Flow,
    pub extras_down: Flow,
}

#[inline(always)]
fn plus<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    std::array::from_fn(|at| a[at] + b[at])
}

/// Unlike `f64::max`, one instruction.
#[inline(always)]
fn higher(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

#[inline(always)]
fn highest(resources: Resources) -> f64 {
    higher(higher(resources[0], resources[1]), resources[2])
}

#[inline(always)]
fn raise(peaks: &mut Option<Resources>, utilisation: Resources) {
    let known = peaks.unwrap_or_default();
    *peaks = Some(std::array::from_fn(|at| higher(known[at], utilisation[at])));
}

impl Sums {
    fn merged(mut self, other: &Self) -> Self {
        self.ledger += other.ledger;
        for side in 0..2 {
            self.peaks[side] = std::array::from_fn(|at| self.peaks[side][at].max(other.peaks[side][at]));
            other.game_peaks[side].iter().for_each(|peaks| raise(&mut self.game_peaks[side], *peaks));
        }
        Self {
            out: plus(self.out, other.out),
            host_to_host: self.host_to_host + other.host_to_host,
            core: plus(self.core, other.core),
            due: plus(self.due, other.due),
            players: self.players + other.players,
            overloaded: self.overloaded + other.overloaded,
            busiest: if highest(other.busiest) > highest(self.busiest) {
                other.busiest
            } else {
                self.busiest
            },
            capacity: plus(self.capacity, other.capacity),
            used: plus(self.used, other.used),
            remote: self.remote + other.remote,
            updates_hz: self.updates_hz + other.updates_hz,
            deliveries_hz: self.deliveries_hz + other.deliveries_hz,
            extras_up: self.extras_up + other.extras_up,
            extras_down: self.extras_down + other.extras_down,
            ..self
        }
    }

    /// Runs the hosts from `first` on.
    #[inline(always)]
    fn of(
        model: &Model,
        load: &Load,
        first: usize,
        memories: &mut [Memory],
        inlets: &mut [Inlet],
        reports: &mut [HostReport],
    ) -> Self {
        let (mut sums, mut peers) = (Self::default(), Peers::default());
        let are_plain_peers = load.seats.all_host && model.has_plain_peers();
        let blocks = memories.chunks_mut(PEERS).zip(inlets.chunks_mut(PEERS)).zip(reports.chunks_mut(PEERS));
        for (first, ((memories, inlets), reports)) in (first..).step_by(PEERS).zip(blocks) {
            let (hosts, traffic) =
                (&load.hosts[first..][..memories.len()], &load.traffic.hosts[first..][..memories.len()]);
            let mut in_block = 0;
            for (at, (memory, inlet)) in memories.iter_mut().zip(&mut *inlets).enumerate() {
                prefetch(hosts, at + PEERS, 1);
                prefetch(traffic, at + PEERS, 1);
                let sheet = (&hosts[at], &traffic[at]);
                sums.follow(model, sheet, memory, inlet);
                if are_plain_peers && memory.kind.is_some() {
                    peers.set(at, model, sheet, memory);
                    in_block |= 1 << at;
                } else {
                    prefetch(std::slice::from_ref(memory), 4, 1);
                    let outcome = sums.run_station(model, load, first + at, memory, inlet);
                    reports[at] =
                        outcome.map_or(IDLE, |outcome| sums.add(model, sheet, &outcome, memory, inlet));
                }
            }
            if in_block != 0 {
                peers.advance(model, memories, in_block);
            }
            for at in places(in_block) {
                prefetch(memories, at + PEERS, 1);
                prefetch(inlets, at + PEERS, 1);
                prefetch(reports, at + PEERS, 1);
                let outcome = peers.outcome(at, model, &traffic[at], &mut memories[at]);
                reports[at] =
                    sums.add(model, (&hosts[at], &traffic[at]), &outcome, &memories[at], &mut inlets[at]);
            }
        }
        sums
    }

    /// Brings what is remembered of a host up to this tick.
    #[inline(always)]
    fn follow(
        &mut self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        memory: &mut Memory,
        inlet: &mut Inlet,
    ) {
        let kind = (host.state == HostState::Working).then_some(host.kind);
        if memory.kind != kind {
            self.ledger.lost += memory.up_held[0] + memory.up_held[1] + std::mem::take(inlet).held[0];
            memory.restart(kind);
        }
        self.players += f64::from(traffic.players);
        match host.state {
            HostState::Off => (*memory, *inlet) = Default::default(),
            _ => memory.history.observe(traffic, &model.pace),
        }
    }

    /// `None` unless the host is working. One that is down is still sent bytes.
    #[inline(always)]
    fn run_station(
        &mut self,
        model: &Model,
        load: &Load,
        id: usize,
        memory: &mut Memory,
        inlet: &mut Inlet,
    ) -> Option<Outcome> {
        let (host, traffic) = (&load.hosts[id], &load.traffic.hosts[id]);
        if host.state == HostState::Off {
            return None;
        }
        if !model.services.is_empty() && load.world.tick() > 0 {
            memory.joins.observe(traffic.logins.into(), model.pace.tick_hz);
        }
        let station = Station::new(model, id as HostId, host, traffic, memory);
        self.remote += station.remote;
        self.updates_hz += if station.remote > 0.0 { station.rates.updates_in } else { 0.0 };
        self.deliveries_hz += if station.remote > 0.0 { station.rates.deliveries_out } else { 0.0 };
        self.extras_up += station.extras.from_players;
        if memory.kind.is_none() {
            inlet.due = station.due();
            self.due = plus(self.due, inlet.due);
            return None;
        }
        self.extras_down += station.extras.to_players;
        Some(station.advance(memory))
    }

    #[inline(always)]
    fn add(
        &mut self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        &Outcome { utilisation, due, forwarded_share, out, intact, mut ledger }: &Outcome,
        memory: &Memory,
        inlet: &mut Inlet,
    ) -> HostReport {
        inlet.open(model, (host, traffic), intact, &memory.down);
        (inlet.due, self.due) = (due, plus(self.due, due));
        let side = usize::from(matches!(host.kind, HostKind::Peer(_)));
        self.out[side] += out[0] + out[1] + out[2];
        self.host_to_host += out[1];
        self.core = plus(self.core, [ledger.thin(out[0], 1.0 - intact), ledger.thin(out[1], 1.0 - intact)]);
        self.ledger += ledger;
        self.peaks[side] = std::array::from_fn(|at| higher(self.peaks[side][at], utilisation[at]));
        let busy = highest(utilisation);
        self.overloaded += f64::from(traffic.players * u32::from(busy > 1.0));
        if host.hosts_players {
            raise(&mut self.game_peaks[side], utilisation);
            self.busiest = if busy > highest(self.busiest) { utilisation } else { self.busiest };
            self.capacity = plus(self.capacity, host.machine.capacity);
            self.used = std::array::from_fn(|at| self.used[at] + host.machine.capacity[at] * busy);
        }
        HostReport { utilisation, forwarded_share }
    }

    pub(super) fn record(&self, readings: &mut Readings) {
        readings.add(SERVER_OUT_BYTES_PER_S, self.out[0]);
        readings.add(HOST_OUT_BYTES_PER_S, self.out[0] + self.out[1]);
        readings.add(HOST_TO_HOST_BYTES_PER_S, self.host_to_host);
        readings.peak(UTILISATION_PEAK, highest(self.peaks[0]).max(highest(self.peaks[1])));
        readings.ratio(OVERLOADED_SHARE, self.overloaded, self.players);
        for (metrics, peaks) in BY_RESOURCE.into_iter().zip(self.game_peaks) {
            metrics
                .into_iter()
                .zip(peaks.into_iter().flatten())
                .for_each(|(metric, peak)| readings.ratio(metric, peak, 1.0));
        }
        // Hosts weigh as much as they have of the resource that is scarcest on the busiest.
        let peak = highest(self.busiest);
        if let Some(scarce) = (0..3).find(|&at| peak > 0.0 && self.busiest[at] == peak) {
            readings.ratio(IMBALANCE_MEAN, peak * self.capacity[scarce] / self.used[scarce], 1.0);
        }
    }
}

impl Network {
    /// Makes idle queues for the hosts that have none yet.
    pub(crate) fn add_hosts(&mut self, hosts: usize) {
        grow(&mut self.hosts, hosts, Memory::default());
        grow(&mut self.inlets, hosts, Inlet::default());
    }

    pub(super) fn advance_hosts(&mut self, load: &Load) -> Sums {
        self.add_hosts(load.hosts.len());
        grow(&mut self.reports, load.hosts.len(), IDLE);
        let (model, level) = (&self.model, load.world.level());
        let run = |(chunk, (memories, inlets, reports))| dispatch!(level, _simd => Sums::of(model, load, chunk * CHUNK, memories, inlets, reports));
        let chunks = (
            self.hosts.par_chunks_mut(CHUNK),
            self.inlets.par_chunks_mut(CHUNK),
            self.reports.par_chunks_mut(CHUNK),
        );
        let sums: Vec<Sums> = chunks.into_par_iter().enumerate().with_max_len(1).map(run).collect();
        sums.iter().fold(Sums::default(), Sums::merged)
    }
}
