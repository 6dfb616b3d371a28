//! The servers that run a loop: what each has to do in a tick, and what is recorded of it.

use rayon::prelude::*;

use super::FastNetwork;
use super::clients::clients;
use super::cycle::{Cycle, Kind, Workload};
use super::station::Station;
use crate::hosting::{HostId, HostState, Report};
use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::*;
use crate::network::freshness::loop_weight;
use crate::network::load::Load;
use crate::random::{Purpose, normal};
use crate::stats::ratio;

const TICK: Purpose = Purpose::named("work of a server's tick");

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
