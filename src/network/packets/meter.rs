//! Utilisation: what each queue was offered in about the last second, over what it can do.

use super::PacketNetwork;
use super::wire::SharedLane;
use crate::hosting::{HostReport, Resources};
use crate::network::load::Load;
use crate::network::usage::Usage;
use crate::world::Slot;

/// What is this old counts 1/e as much as what is new.
const MEMORY_S: f64 = 1.0;

#[derive(Default)]
pub(super) struct Meter {
    /// The run's time so far, faded as the loads are.
    window_s: f64,
    /// The updates and the deliveries of the hosts of players, faded.
    played: [f64; 2],
}

impl Meter {
    pub(super) fn played_hz(&self) -> [f64; 2] {
        self.played.map(|count| count / self.window_s)
    }
}

impl PacketNetwork {
    /// Reads every queue's demand at the end of a tick.
    pub(super) fn measure(&mut self, load: &Load, reports: &mut [HostReport]) -> Usage {
        let (until_s, kept) = (self.calendar.until_s(), libm::exp(-self.tick_s / MEMORY_S));
        let fade = |sum: &mut f64, demand: &mut f64| *sum = *sum * kept + std::mem::take(demand);
        for station in self.stations.in_use() {
            station.up.at(until_s, &mut self.others);
            station.down.at(until_s, &mut self.others);
            fade(&mut station.offered[0], &mut station.cpu.demand_s);
            fade(&mut station.offered[1], &mut station.up.demand_bytes);
            fade(&mut station.offered[2], &mut station.down.demand_bytes);
        }
        self.meter.window_s = self.meter.window_s * kept + self.tick_s;
        self.meter.played = self.meter.played.map(|count| count * kept);
        let (window_s, mut usage) = (self.meter.window_s, Usage::default());
        let utilisation = |offered: Resources, capacity: Resources| -> Resources {
            std::array::from_fn(|at| offered[at] / window_s / capacity[at])
        };

        for (id, ((host, traffic), report)) in
            (0..).zip(load.placement.hosts.iter().zip(&load.traffic.hosts).zip(reports))
        {
            let station = &self.stations[self.stations.of_host(id)];
            *report = HostReport::default();
            if station.works() {
                report.utilisation = utilisation(station.offered, station.capacity);
                usage.hosts.add(host, traffic.players, *report);
            }
            if host.serves_players() {
                self.meter.played[0] += traffic.updates_in as f64;
                self.meter.played[1] += traffic.deliveries_out as f64;
            }
        }

        let (mut clients, mut offered) = (0.0, [0.0; 2]);
        let players = (0..load.world.len() as Slot).map(|slot| &self.stations[self.stations.of_player(slot)]);
        for client in players.filter(|station| !station.is_host()) {
            let [_, up, down] = utilisation(client.offered, client.capacity);
            usage.player_peaks = [usage.player_peaks[0].max(up), usage.player_peaks[1].max(down)];
            (clients, offered) =
                (clients + 1.0, [offered[0] + client.offered[1], offered[1] + client.offered[2]]);
        }
        let on_slowest = |way: usize| {
            let classes = self.platform.classes.iter().filter(|(share, _)| *share > 0.0);
            let rate = classes.map(|(_, machine)| machine.capacity[1 + way]).fold(f64::INFINITY, f64::min);
            offered[way] / clients / window_s / rate
        };
        usage.mean_player = (clients > 0.0).then(|| [0, 1].map(on_slowest));

        for (number, lane) in self.lanes.iter_mut().enumerate() {
            let Some(SharedLane { port, bytes_per_s, offered_bytes, .. }) = lane else { continue };
            port.at(until_s, &mut self.others);
            fade(offered_bytes, &mut port.demand_bytes);
            let peak = &mut usage.lane_peaks.get_or_insert_default()[number % 2];
            *peak = peak.max(*offered_bytes / window_s / *bytes_per_s);
        }
        usage
    }
}
