//! A server's loop, tick by tick: it reads what has come, simulates, and sends each client a snapshot.

use std::collections::BTreeMap;

use slab::Slab;

use super::PacketNetwork;
use super::event::Event;
use super::journey::Aim;
use super::snapshots::SnapshotPacket;
use super::stations::StationId;
use super::view::View;
use crate::hosting::{HostId, Report};
use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::*;
use crate::network::freshness::{Freshness, loop_weight};
use crate::network::load::Load;
use crate::platform::Loop;
use crate::random::{normal, unit};
use crate::world::Slot;

/// What is left of the past after one more tick.
const KEPT: f64 = 0.95;
/// Less reading than this is rounding.
const LEAST_S: f64 = 1e-9;

/// One server's. Times are real seconds.
#[derive(Default)]
pub(super) struct Server {
    id: HostId,
    pub views: BTreeMap<StationId, View>,
    /// Those that it simulates, players included, and their own cost in microseconds.
    pub entities: [f64; 2],
    clients: f64,
    /// Its next event. Any other is stale.
    due_s: f64,
    /// Work that has come and is still to do: between ticks, and in a tick's reading.
    owed_s: [f64; 2],
    /// While it reads: when its tick began, and how much of the time since is the tick's own.
    reading: Option<[f64; 2]>,
    /// Of its last tick: when that had read its inputs, and when it ended.
    read_s: Option<f64>,
    idle_s: f64,
    /// The same tick's work, and its period.
    last: [f64; 2],
    /// The time from its reading to its first snapshot, and from there to its last.
    sending: [f64; 2],
    /// The factor by which chance lengthened those.
    factor: f64,
    /// With the past fading: its ticks, their periods, and the time that it slept.
    recent: [f64; 3],
    /// Until when its ticks' work has been counted as demand.
    charged_s: f64,
    cpu_share: f64,
    /// The ticks since the last record.
    turns: Vec<[f64; 2]>,
}

#[derive(Default)]
pub(super) struct Loops {
    pub servers: BTreeMap<StationId, Server>,
    pub packets: Slab<SnapshotPacket>,
    has_begun: bool,
    freshness: Freshness,
}

impl PacketNetwork {
    /// A station's loop. A new one begins at a random point of its period.
    fn server(&mut self, settings: &Loop, host: StationId) -> &mut Server {
        let now_s = self.calendar.now_s();
        self.loops.servers.entry(host).or_insert_with(|| {
            let due_s = now_s + unit(&mut self.random) / settings.tick_hz;
            self.calendar.add(due_s, Event::Turn(host));
            Server { due_s, idle_s: now_s, charged_s: now_s, ..Server::default() }
        })
    }

    /// Gives each loop its clients, and each client its view.
    pub(super) fn plan_loops(&mut self, load: &Load) {
        let Some(&settings) = self.platform.settings.server_loop() else { return };
        let is_known = !std::mem::replace(&mut self.loops.has_begun, true);
        for server in self.loops.servers.values_mut() {
            server.views.values_mut().for_each(|view| view.is_served = false);
            server.clients = 0.0;
        }
        for id in 0..load.placement.hosts.len() as HostId {
            let host = self.stations.of_host(id);
            if self.stations[host].runs_loop && self.stations[host].works() {
                let server = self.server(&settings, host);
                (server.id, server.entities) = (id, load.views.entities.on(id));
            }
        }
        for slot in (0..load.world.len() as Slot).filter(|&slot| load.views.is_playing(slot)) {
            let host = self.stations.of_host(load.placement.assignment.host[slot as usize]);
            let Some(server) = self.loops.servers.get_mut(&host) else { continue };
            server.views.entry(self.stations.of_player(slot)).or_default().follow(
                &settings,
                &load.views,
                slot,
                is_known,
            );
            (server.clients, server.entities[0]) = (server.clients + 1.0, server.entities[0] + 1.0);
        }
        for server in self.loops.servers.values_mut() {
            server.views.values_mut().filter(|view| !view.is_served).for_each(View::close);
            server.views.retain(|_, view| !view.is_over());
        }
        let is_over = |host: &StationId, server: &mut Server| {
            !self.stations[*host].works() || self.stations[*host].is_retired && server.views.is_empty()
        };
        let over: Vec<_> = self.loops.servers.extract_if(.., is_over).collect();
        let inputs =
            over.into_iter().flat_map(|(_, server)| server.views.into_values()).flat_map(View::into_inputs);
        inputs.for_each(|(journey, leg)| self.lose_leg(journey, leg));
        self.calendar
            .add_within_tick(self.calendar.now_s() + unit(&mut self.random) * self.tick_s, Event::Look);
    }

    /// Gives a loop work for the reference core, of which a share is not in its ticks' time.
    pub(super) fn owe(&mut self, host: StationId, work_s: f64, between_share: f64) {
        let (Some(&settings), cpu) = (self.platform.settings.server_loop(), &mut self.stations[host].cpu)
        else {
            return;
        };
        cpu.demand_s += work_s;
        let (real_s, owed_s) = (work_s * cpu.slowness, &mut self.server(&settings, host).owed_s);
        *owed_s = [owed_s[0] + between_share * real_s, owed_s[1] + (1.0 - between_share) * real_s];
    }

    /// An update has come to a loop. Its copies leave at once, and its deliveries wait for snapshots.
    pub(super) fn take_input(&mut self, settings: &Loop, host: StationId, id: u32, halt: u32) {
        let (legs, now_s) = (self.journeys[id].halts[halt as usize].legs.clone(), self.calendar.now_s());
        let (payload_bytes, framing, mut work_s) =
            (self.platform.payload_bytes.into(), self.platform.framing, settings.cost.reading_s(1.0));
        self.journeys[id].open += legs.len() as u32;
        if self.journeys[id].multicast_legs(halt).next().is_some() {
            work_s += settings.cost.sending_s(1.0, framing.wire_bytes(payload_bytes) as f64);
            self.multicast(id, halt, now_s);
        }
        for number in legs {
            let (leg, (key, motion)) = (self.journeys[id].legs[number as usize], self.journeys[id].state);
            if let Aim::Delivery { .. } = leg.aim {
                self.server(settings, host).views.entry(leg.to).or_default().take(key, motion, (id, number));
            } else if !self.journeys[id].is_multicast(&leg) {
                let bytes = self.send_leg(host, (id, number), leg, now_s);
                work_s +=
                    settings.cost.sending_s(framing.packets(bytes) as f64, framing.wire_bytes(bytes) as f64);
            }
        }
        self.owe(host, work_s, settings.cost.between_share);
    }

    /// Begins a tick, or goes on reading until nothing is left.
    pub(super) fn turn(&mut self, host: StationId) {
        let (now_s, settings) = (self.calendar.now_s(), self.platform.settings.server_loop().copied());
        let (Some(settings), Some(server)) =
            (settings, self.loops.servers.get_mut(&host).filter(|it| it.due_s <= now_s))
        else {
            return;
        };
        let [between_s, mut inputs_s] = std::mem::take(&mut server.owed_s);
        let idle_s = if server.reading.is_none() { now_s - server.idle_s } else { 0.0 };
        let [began_s, own_s] = server.reading.get_or_insert([now_s, 0.0]);
        server.recent[2] += (idle_s - between_s).max(0.0);
        let owed_s = (between_s - idle_s).max(0.0) + inputs_s;
        let done_s = owed_s.min(*began_s + Loop::MOST_READING_S - now_s);
        if done_s > LEAST_S {
            inputs_s *= done_s / owed_s;
            (*own_s, server.due_s) = (*own_s + inputs_s, now_s + done_s);
            return self.calendar.add(now_s + done_s, Event::Turn(host));
        }
        let ([began_s, read_s], aim_s) = ([*began_s, *own_s], 1.0 / settings.tick_hz);
        let since_s = server.read_s.replace(now_s).map_or(aim_s, |last_s| now_s - last_s);
        let factor =
            if settings.cost.variation > 0.0 { settings.cost.factor(normal(&mut self.random)) } else { 1.0 };
        let sending = self.send_snapshots(&settings, host, since_s, factor);
        let Some(server) = self.loops.servers.get_mut(&host) else { return };
        (server.reading, server.sending, server.idle_s) = (None, sending, now_s + sending[0] + sending[1]);
        server.due_s = server.idle_s.max(began_s + aim_s);
        server.last = [read_s + sending[0] + sending[1], server.due_s - began_s];
        // A tick counts for the usual period, since long ticks would otherwise count for more.
        let [ticks, periods_s, slept_s] = server.recent;
        let usual_s =
            if settings.cost.variation > 0.0 && ticks > 0.0 { periods_s / ticks } else { server.last[1] };
        server.turns.push([server.last[0], usual_s]);
        server.cpu_share =
            if ticks > 0.0 { 1.0 - slept_s / periods_s } else { (server.last[0] / server.last[1]).min(1.0) };
        let slept_s = if ticks > 0.0 { slept_s } else { 0.0 };
        (server.recent, server.factor) =
            ([ticks * KEPT + 1.0, periods_s * KEPT + server.last[1], slept_s * KEPT], factor);
        self.calendar.add(server.due_s, Event::Turn(host));
    }

    /// How long a loop would keep an input that comes now, going by its last tick.
    pub(super) fn foresee_loop_s(&mut self, host: StationId) -> f64 {
        let Some(Server { last, sending, .. }) = self.loops.servers.get(&host) else { return 0.0 };
        let pipeline_s = self.platform.settings.server_loop().map_or(0.0, Loop::pipeline_s);
        unit(&mut self.random) * last[1] + sending[0] + unit(&mut self.random) * sending[1] + pipeline_s
    }

    pub(super) fn look_at_views(&mut self, is_extrapolated: bool) {
        let Loops { servers, freshness, .. } = &mut self.loops;
        let views = servers.values().flat_map(|server| server.views.values());
        views.for_each(|view| view.judge(self.calendar.now_s(), is_extrapolated, freshness));
    }

    /// Ends a tick of the world. A loop's demand is its work at the rate that it aims for.
    pub(super) fn record_loops(&mut self, report: &mut Report, readings: &mut Readings) {
        let Some(settings) = self.platform.settings.server_loop() else { return };
        for (&host, server) in &mut self.loops.servers {
            let (station, weight) = (&mut self.stations[host], loop_weight(server.clients));
            if station.is_retired || server.last[1] == 0.0 {
                continue;
            }
            let span_s =
                self.calendar.until_s() - std::mem::replace(&mut server.charged_s, self.calendar.until_s());
            station.cpu.demand_s += (server.sending[0] + server.sending[1]) * settings.tick_hz * span_s
                / (station.cpu.slowness * server.factor);
            report.loop_cpu_share = Some(server.cpu_share.max(report.loop_cpu_share.unwrap_or(0.0)));
            readings.ratio(SERVER_TICK_HZ_MEAN, weight * server.turns.len() as f64 / self.tick_s, weight);
            for [work_s, period_s] in server.turns.drain(..) {
                readings.sample(SERVER_TICK_MS_MEAN, work_s * 1e3, weight * period_s / self.tick_s);
            }
            readings.ratio(
                VIEW_SIZE_MEAN,
                server.views.values().map(View::len).sum::<usize>() as f64,
                server.clients,
            );
            report.loops.push((server.id, server.last));
        }
        if !report.loops.is_empty() {
            std::mem::take(&mut self.loops.freshness).record(readings);
        }
    }
}
