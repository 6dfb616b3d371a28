//! The servers that run a loop: what each has to do in a tick, and what is recorded of it.

use rayon::prelude::*;

use super::FastNetwork;
use super::cycle::{Cycle, Kind, View, Workload};
use super::model::CHUNK;
use super::station::Station;
use crate::hosting::{HostId, HostState, Report, Tally};
use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::*;
use crate::network::freshness::loop_weight;
use crate::network::load::Load;
use crate::random::{Purpose, fold, normal};
use crate::stats::ratio;
use crate::world::{KINDS, Slot};

const SAMPLED: Purpose = Purpose::named("clients whose snapshots stand for their server's");
const TICK: Purpose = Purpose::named("work of a server's tick");
/// About this many clients of a server show how its snapshots differ.
const VIEWS: u32 = 64;

/// All the loops of a tick.
#[derive(Default)]
pub(super) struct Loops {
    /// By host; empty unless servers run loops.
    pub cycles: Vec<Option<Cycle>>,
    /// The most that any client can be sent, in one snapshot and in a second.
    pub most_bytes: [f64; 2],
    /// Some host of players runs none.
    pub has_others: bool,
}

/// The clients of one host.
#[derive(Clone, Default)]
struct Clients {
    count: f64,
    seen: View,
    sample: Vec<View>,
}

impl Clients {
    /// The sample, stretched to the exact mean.
    fn views(&self) -> Vec<View> {
        let mean = self.seen.map(|seen| ratio(seen, self.count));
        let found: View = std::array::from_fn(|at| {
            self.sample.iter().map(|it| it[at]).sum::<f64>() / self.sample.len() as f64
        });
        let stretched = |view: &View| {
            std::array::from_fn(|at| if found[at] > 0.0 { view[at] * mean[at] / found[at] } else { mean[at] })
        };
        if self.sample.is_empty() { vec![mean] } else { self.sample.iter().map(stretched).collect() }
    }
}

/// By host; also the most of each kind that anyone sees.
fn clients(load: &Load) -> (Vec<Clients>, View) {
    let (views, hosts, ids) = (&load.views, &load.placement.assignment.host, load.world.ids());
    let (bits, mut all) = (
        SAMPLED.bits(load.world.seed(), 0, load.world.tick()),
        vec![Clients::default(); load.placement.hosts.len()],
    );
    let columns =
        [&load.audiences.audience].into_iter().chain(views.entities.herds.iter().map(|herd| &herd.in_view));
    let (mut most, chunks) = ([0.0; KINDS], hosts.par_chunks(16 * CHUNK).enumerate());
    for (kind, column) in columns.enumerate() {
        let add_up = |(chunk, hosts): (usize, &[HostId])| {
            let (mut tally, mut first, column) =
                (Tally::new(), chunk * 16 * CHUNK, &column[chunk * 16 * CHUNK..][..hosts.len()]);
            let (mut left, mut sampled) = (column, Vec::new());
            for run in hosts.chunk_by(|a, b| a == b) {
                let (slots, seen) = (
                    first as Slot..(first + run.len()) as Slot,
                    left.split_off(..run.len()).unwrap_or_default(),
                );
                let playing = if views.assignment.layer.is_empty() {
                    run.len()
                } else {
                    slots.clone().filter(|&slot| views.is_playing(slot)).count()
                };
                tally.add(run[0], [playing as u64, seen.iter().map(|&it| u64::from(it)).sum()]);
                first += run.len();
                if kind == 0 {
                    let below = (u64::from(VIEWS) << 32)
                        / u64::from(load.traffic.hosts[run[0] as usize].players.max(1));
                    sampled.extend(slots.filter(|&slot| {
                        fold(bits, ids[slot as usize].into()) >> 32 < below && views.is_playing(slot)
                    }));
                }
            }
            (tally.finish(), sampled, column.iter().copied().max().unwrap_or(0))
        };
        for (sums, sampled, seen) in chunks.clone().map(add_up).collect::<Vec<_>>() {
            for (host, [count, seen]) in sums {
                all[host as usize].count += if kind == 0 { count as f64 } else { 0.0 };
                all[host as usize].seen[kind] += seen as f64;
            }
            for slot in sampled.into_iter().map(|slot| slot as usize) {
                all[hosts[slot] as usize].sample.push(views.counts(slot).map(f64::from));
            }
            most[kind] = f64::from(seen).max(most[kind]);
        }
    }
    (all, most)
}

impl FastNetwork {
    /// Works out every loop for this tick.
    pub(super) fn turn_loops(&mut self, load: &Load) {
        let (model, hosts) = (&self.model, load.placement.hosts);
        let Some(settings) = model.platform.settings.server_loop() else { return };
        let (entering_hz, (clients, most)) = (self.turnover.entering_hz(&load.views), clients(load));
        let others = load.views.entities.herds.iter().zip(&entering_hz[1..]).map(|(herd, &entering_hz)| {
            let it = &herd.kind;
            Kind {
                delta_bytes: it.delta_bytes,
                full_bytes: it.full_bytes,
                importance: it.importance,
                rate_hz: it.rate_hz,
                entering_hz,
            }
        });
        let workload = |id: usize| {
            model.platform.loop_on(&hosts[id]).filter(|_| hosts[id].state == HostState::Working)?;
            let (mut memory, clients) = (self.hosts[id], &clients[id]);
            memory.history.observe(&load.traffic.hosts[id], &model.pace);
            if memory.kind.is_none() {
                (memory.updates_through, memory.copies_through) = (1.0, 1.0);
            }
            let station = Station::new(model, load, id as HostId, &memory);
            let (inputs_hz, heard_share, copied_share) = station.taken_in(&memory);
            let rate_hz = model.pace.fixed_hz.unwrap_or(ratio(station.rates.deliveries_out, clients.seen[0]))
                * heard_share;
            let players = Kind { importance: 1.0, rate_hz, entering_hz: entering_hz[0], ..Kind::default() };
            Some(Workload {
                framing: model.platform.framing,
                speed: hosts[id].machine.capacity[0],
                clients: clients.count,
                entities: load.views.entities.on(id as HostId),
                inputs_hz,
                copying_hz: [model.wire.update_packets, model.wire.update_bytes]
                    .map(|each| each * station.rates.copies_out * copied_share),
                beside: station.extras.cpu.per_s,
                is_poisson: !model.wire.is_regular,
                kinds: [players].into_iter().chain(others.clone()).collect(),
                views: clients.views(),
                blur_share: 0.0,
            })
        };
        let turn = |id| workload(id).map(|it| (Cycle::of(settings, &it), it)).unzip();
        let (cycles, workloads): (Vec<_>, Vec<_>) =
            (0..hosts.len()).into_par_iter().with_min_len(16).map(turn).unzip();
        let most_bytes = cycles.iter().flatten().fold([0.0_f64; 2], |most_bytes, cycle| {
            let bytes = cycle.snapshot(&most).wire_bytes;
            [most_bytes[0].max(bytes), most_bytes[1].max(bytes / cycle.period_s)]
        });
        let has_others =
            hosts.iter().any(|host| host.serves_players() && model.platform.loop_on(host).is_none());
        self.seen = clients
            .iter()
            .zip(&cycles)
            .filter(|it| it.1.is_some())
            .map(|(it, _)| it.seen.iter().sum::<f64>())
            .sum();
        self.workloads = workloads.into_iter().flatten().collect();
        self.model.now.loops = Loops { cycles, most_bytes, has_others };
    }

    pub(super) fn record_loops(&self, load: &Load, report: &mut Report, readings: &mut Readings) {
        let mut random = TICK.stream(self.seed, 0, load.world.tick());
        for (id, cycle) in (0..).zip(&self.model.now.loops.cycles) {
            let Some(cycle) = cycle else { continue };
            // A pair on either side keeps the mean exact.
            let (weight, off_s) =
                (loop_weight(cycle.clients), (cycle.spread_s * normal(&mut random)).abs().min(cycle.work_s));
            for &[chance, factor] in &cycle.factors {
                let work_s = cycle.work_s + (factor - 1.0) * (cycle.lead_s + cycle.sending_s);
                for off_s in [-off_s, off_s] {
                    readings.sample(
                        SERVER_TICK_MS_MEAN,
                        1e3 * (work_s + off_s * work_s / cycle.work_s.max(1e-300)),
                        weight * chance,
                    );
                }
            }
            report.loop_cpu_share = Some(cycle.cpu_share.max(report.loop_cpu_share.unwrap_or(0.0)));
            readings.ratio(SERVER_TICK_HZ_MEAN, weight / cycle.period_s, weight);
            readings.ratio(VIEW_SIZE_MEAN, 0.0, cycle.clients);
            report.loops.push((id, [cycle.work_s, cycle.period_s]));
        }
        if !report.loops.is_empty() {
            readings.ratio(VIEW_SIZE_MEAN, self.seen, 0.0);
            self.sample_views(load, ratio(self.seen, load.world.len() as f64)).record(readings);
        }
    }
}
