//! One tick of every host's queues, and the sums over them.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::FastNetwork;
use super::downlink_bytes::DownlinkBytes;
use super::feeds;
use super::flow::Flow;
use super::jobs::{Jobs, Roughness};
use super::memory::Memory;
use super::model::{CHUNK, Model};
use super::peer::{PEERS, Peers};
use super::station::{Outcome, Station};
use crate::block::{mask, places, prefetch};
use crate::hosting::{Host, HostId, HostKind, HostReport, HostState, HostTraffic, Resources, grow};
use crate::network::ledger::ByteLedger;
use crate::network::load::{Load, Routes};
use crate::network::usage::HostUsage;

/// Sums over hosts. Arrays of two are for servers and super-peers, unless they say otherwise.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub ledger: ByteLedger,
    pub out: [f64; 2],
    pub host_to_host: f64,
    pub has_peers: bool,
    /// Servers' bytes without the link's headers: for players and the background, and for hosts.
    pub servers_ip: [f64; 2],
    /// The copies and deliveries of rough hosts, and of all.
    pub work: [f64; 2],
    /// Some host has lost copies, or the updates for them.
    is_lossy: bool,
    /// Bytes that reached the core, and bytes that hosts expect from it: to or from players, and hosts.
    pub core: [f64; 2],
    pub due: [f64; 2],
    pub usage: HostUsage,
    pub remote: f64,
    pub updates_hz: f64,
    pub deliveries_hz: f64,
    pub snapshot_bytes_hz: f64,
    pub extras_up: Flow,
    pub extras_down: Flow,
}

#[inline(always)]
fn plus<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    std::array::from_fn(|at| a[at] + b[at])
}

/// Adds a tick's demand to a host's, and gives that for a second.
#[inline(always)]
fn meter(model: &Model, memory: &mut Memory, demand: Resources) -> Resources {
    memory.link_demand = [demand[1] as f32, demand[2] as f32];
    std::array::from_fn(|at| model.window.add(&mut memory.offered[at], demand[at] * model.tick_s))
}

impl Sums {
    fn merged(mut self, other: &Self) -> Self {
        self.ledger += other.ledger;
        self.usage.merge(&other.usage);
        Self {
            out: plus(self.out, other.out),
            host_to_host: self.host_to_host + other.host_to_host,
            core: plus(self.core, other.core),
            due: plus(self.due, other.due),
            has_peers: self.has_peers | other.has_peers,
            servers_ip: plus(self.servers_ip, other.servers_ip),
            work: plus(self.work, other.work),
            is_lossy: self.is_lossy | other.is_lossy,
            remote: self.remote + other.remote,
            updates_hz: self.updates_hz + other.updates_hz,
            deliveries_hz: self.deliveries_hz + other.deliveries_hz,
            snapshot_bytes_hz: self.snapshot_bytes_hz + other.snapshot_bytes_hz,
            extras_up: self.extras_up + other.extras_up,
            extras_down: self.extras_down + other.extras_down,
            ..self
        }
    }

    /// Runs the hosts from `first` on. Also gives the rough ones.
    #[inline(always)]
    fn of(
        (model, load, jobs): (&Model, &Load, &Jobs),
        first: usize,
        memories: &mut [Memory],
        downlinks: &mut [DownlinkBytes],
        reports: &mut [HostReport],
    ) -> (Self, Vec<HostId>) {
        let (mut sums, mut peers, mut rough) = (Self::default(), Peers::default(), Vec::new());
        let (mut stations, mut outcomes) = (Vec::with_capacity(PEERS), Vec::with_capacity(PEERS));
        let mut work = [0; 2];
        let are_plain_peers = load.placement.connections.all_host && model.has_plain_peers();
        let blocks =
            memories.chunks_mut(PEERS).zip(downlinks.chunks_mut(PEERS)).zip(reports.chunks_mut(PEERS));
        for (first, ((memories, downlinks), reports)) in (first..).step_by(PEERS).zip(blocks) {
            let (hosts, traffic) = (
                &load.placement.hosts[first..][..memories.len()],
                &load.traffic.hosts[first..][..memories.len()],
            );
            let mut in_block = 0;
            for (at, (memory, downlink)) in memories.iter_mut().zip(&mut *downlinks).enumerate() {
                prefetch(hosts, at + PEERS, 1);
                prefetch(traffic, at + PEERS, 1);
                prefetch(&load.outbox.counts.hosts, first + at + PEERS, 1);
                let sheet = (&hosts[at], &traffic[at]);
                sums.follow(model, sheet, memory, downlink);
                let measured = jobs.measured((first + at) as HostId);
                if are_plain_peers && matches!(memory.kind, Some(HostKind::Peer(_))) && measured.is_none() {
                    peers.set(at, model, sheet, &load.outbox.counts.hosts[first + at], memory);
                    in_block |= 1 << at;
                } else {
                    reports[at] = HostReport::default();
                    stations.extend(
                        sums.open_station(model, load, first + at, memory, downlink)
                            .map(|it| (at, it, measured)),
                    );
                }
            }
            // Each queue waits for the one before it, so one of every host is run before the next.
            let mut done = [0.0; PEERS];
            for (at, station, measured) in &stations {
                prefetch(memories, at + PEERS, 1);
                station.advance_downlink(&mut memories[*at], *measured);
            }
            for (at, station, measured) in &stations {
                prefetch(downlinks, at + PEERS, 1);
                done[*at] = station.advance_cpu(&mut memories[*at], *measured);
            }
            outcomes.extend(stations.iter().map(|(at, station, measured)| {
                (*at, station.advance_uplink(&mut memories[*at], *measured, done[*at]))
            }));
            for (at, outcome) in &outcomes {
                reports[*at] = sums.add(
                    model,
                    (&hosts[*at], &traffic[*at]),
                    outcome,
                    &mut memories[*at],
                    &mut downlinks[*at],
                );
            }
            stations.clear();
            outcomes.clear();
            if in_block != 0 {
                peers.advance(model, memories, in_block);
            }
            for at in places(in_block) {
                prefetch(memories, at + PEERS, 1);
                prefetch(downlinks, at + PEERS, 1);
                prefetch(reports, at + PEERS, 1);
                let outcome = peers.outcome(at, model, &traffic[at], &mut memories[at]);
                reports[at] = sums.add(
                    model,
                    (&hosts[at], &traffic[at]),
                    &outcome,
                    &mut memories[at],
                    &mut downlinks[at],
                );
            }
            work[1] += traffic
                .iter()
                .zip(&*memories)
                .map(|(it, memory)| it.outputs() * u64::from(memory.kind.is_some()))
                .sum::<u64>();
            for at in places(mask(memories, |memory| memory.roughness > 1.0)) {
                rough.push((first + at) as HostId);
                work[0] += traffic[at].outputs();
            }
        }
        (Self { work: work.map(|work| work as f64), ..sums }, rough)
    }

    /// Brings what is remembered of a host up to this tick.
    #[inline(always)]
    fn follow(
        &mut self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        memory: &mut Memory,
        downlink: &mut DownlinkBytes,
    ) {
        let kind = (host.state == HostState::Working).then_some(host.kind);
        if memory.kind != kind {
            self.ledger.lost += memory.up_held[0] + memory.up_held[1] + std::mem::take(downlink).held[0];
            memory.restart(kind);
        }

        match host.state {
            HostState::Off => (*memory, *downlink) = Default::default(),
            _ => memory.history.observe(traffic, &model.pace),
        }
    }

    /// `None` unless the host is working. One that is down is still sent bytes.
    #[inline(always)]
    fn open_station<'a>(
        &mut self,
        model: &'a Model,
        load: &'a Load,
        id: usize,
        memory: &mut Memory,
        downlink: &mut DownlinkBytes,
    ) -> Option<Station<'a>> {
        let host = &load.placement.hosts[id];
        if host.state == HostState::Off {
            return None;
        }
        let station = Station::new(model, load, id as HostId, memory);
        self.remote += station.remote;
        self.updates_hz += if station.remote > 0.0 { station.rates.updates_in } else { 0.0 };
        self.snapshot_bytes_hz += station.cycle.map_or(0.0, |cycle| cycle.bytes_per_s());
        self.deliveries_hz +=
            if station.remote > 0.0 && station.cycle.is_none() { station.rates.deliveries_out } else { 0.0 };
        self.extras_up += station.extras.from_players;
        if memory.kind.is_none() {
            meter(model, memory, station.demand());
            downlink.due = station.due();
            self.due = plus(self.due, downlink.due);
            return None;
        }
        self.extras_down += station.extras.to_players;
        Some(station)
    }

    #[inline(always)]
    fn add(
        &mut self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        outcome: &Outcome,
        memory: &mut Memory,
        downlink: &mut DownlinkBytes,
    ) -> HostReport {
        let Outcome { demand, ip_shares, due, forwarded_share, out, intact, mut ledger, .. } = *outcome;
        (downlink.due, self.due) = (due, plus(self.due, due));
        downlink.open(model, (host, traffic), outcome, &memory.down);
        let side = usize::from(host.kind.is_peer());
        self.out[side] += out[0] + out[1] + out[2];
        self.host_to_host += out[1];
        self.core = plus(self.core, [ledger.thin(out[0], 1.0 - intact), ledger.thin(out[1], 1.0 - intact)]);
        self.ledger += ledger;
        self.has_peers |= side == 1;
        memory.unsent_out = (1.0 - forwarded_share) as f32;
        let loses_input =
            (traffic.updates_in > 0) & (memory.updates_through < 1.0) | (memory.copies_passing < 1.0);
        self.is_lossy |= (traffic.copies_out > 0) & (loses_input | (forwarded_share < 1.0));
        if side == 0 {
            let background = model.host_background(host.kind)[0].size();
            self.servers_ip = plus(
                self.servers_ip,
                [
                    out[0] * ip_shares[0] + out[2] * model.wire.ip_share(1.0, background),
                    out[1] * ip_shares[1],
                ],
            );
        }
        let offered = meter(model, memory, demand);
        let report =
            HostReport { utilisation: std::array::from_fn(|at| offered[at] / host.machine.capacity[at]) };
        model.window.add(&mut memory.copies_out, traffic.copies_out as f64);
        // A loop's tick is one job, which the formulas know.
        memory.roughness = match side == 0 && model.platform.loop_on(host).is_some() {
            true => 0.0,
            false => model.now.roughness.judge(model, (host, traffic), memory, offered),
        };

        self.usage.add(host, traffic.players, report);
        report
    }
}

impl FastNetwork {
    /// Makes idle queues for the hosts that have none yet.
    pub(in crate::network) fn add_hosts(&mut self, hosts: usize) {
        grow(&mut self.hosts, hosts, Memory::default());
        grow(&mut self.downlinks, hosts, DownlinkBytes::default());
    }

    pub(super) fn advance_hosts(&mut self, load: &Load, routes: &Routes, reports: &mut [HostReport]) -> Sums {
        feeds::measure(&self.model, load, &self.players.mean, &mut self.hosts);
        self.count_joins(load);
        self.upstream.spread(load, &mut self.hosts);
        self.turn_loops(load);
        self.jobs.run(&self.model, load, routes, &self.hosts);
        self.model.now.roughness = Roughness::of(&self.model, load);
        let (scene, level) = ((&self.model, load, &self.jobs), load.world.level());
        let run = |(chunk, (memories, downlinks, reports))| dispatch!(level, _simd => Sums::of(scene, chunk * CHUNK, memories, downlinks, reports));
        let chunks = (
            self.hosts.par_chunks_mut(CHUNK),
            self.downlinks.par_chunks_mut(CHUNK),
            reports.par_chunks_mut(CHUNK),
        );
        let (sums, rough): (Vec<Sums>, Vec<_>) =
            chunks.into_par_iter().enumerate().with_max_len(1).map(run).unzip();
        self.rough = rough.concat();
        let sums = sums.iter().fold(Sums::default(), Sums::merged);
        self.upstream.is_lossy = sums.is_lossy;
        sums
    }

    /// Joins bring requests.
    fn count_joins(&mut self, load: &Load) {
        if self.model.services.is_empty() || load.world.tick() == 0 {
            return;
        }
        let mut joins = vec![0.0; self.hosts.len()];
        for &slot in &load.world.edits().arrived {
            joins[load.placement.connections.host[slot as usize] as usize] += 1.0;
        }
        self.hosts
            .iter_mut()
            .zip(joins)
            .for_each(|(host, joins)| host.joins.observe(joins, self.model.pace.tick_hz));
    }
}
