//! Utilisation: what each queue was offered in about the last second, over what it can do.

use super::PacketNetwork;
use super::wire::SharedLane;
use crate::hosting::{HostReport, Resources};
use crate::network::load::Load;
use crate::network::usage::Usage;

impl PacketNetwork {
    /// Reads every queue's demand at the end of a tick.
    pub(super) fn measure(&mut self, load: &Load, reports: &mut [HostReport]) -> Usage {
        self.window.advance();
        let (until_s, window) = (self.calendar.until_s(), self.window);
        let fade = |sum: &mut f64, demand: &mut f64| window.add(sum, std::mem::take(demand));
        for station in self.stations.in_use() {
            station.up.at(until_s, &mut self.others);
            station.down.at(until_s, &mut self.others);
            fade(&mut station.offered[0], &mut station.cpu.demand_s);
            fade(&mut station.offered[1], &mut station.up.demand_bytes);
            fade(&mut station.offered[2], &mut station.down.demand_bytes);
        }
        let mut usage = Usage::default();
        let utilisation = |offered: Resources, capacity: Resources| -> Resources {
            std::array::from_fn(|at| window.per_s(offered[at]) / capacity[at])
        };

        for (id, ((host, traffic), report)) in
            (0..).zip(load.placement.hosts.iter().zip(&load.traffic.hosts).zip(&mut *reports))
        {
            let station = &self.stations[self.stations.of_host(id)];
            *report = HostReport::default();
            if station.works() {
                report.utilisation = utilisation(station.offered, station.capacity);
                usage.hosts.add(host, traffic.players, *report);
            }
        }

        let (mut clients, mut offered) = (0.0, [0.0; 2]);
        for (slot, &host) in (0..).zip(&load.placement.connections.host) {
            let client = &self.stations[self.stations.of_player(slot)];
            if client.is_host() {
                continue;
            }
            let [_, up, down] = utilisation(client.offered, client.capacity);
            usage.overloaded_clients +=
                f64::from(up.max(down) > 1.0 && reports[host as usize].busiest() <= 1.0);
            usage.player_peaks = [usage.player_peaks[0].max(up), usage.player_peaks[1].max(down)];
            (clients, offered) =
                (clients + 1.0, [offered[0] + client.offered[1], offered[1] + client.offered[2]]);
        }
        let on_slowest = |way: usize| {
            let rate = self
                .platform
                .machines_in_use()
                .map(|machine| machine.capacity[1 + way])
                .fold(f64::INFINITY, f64::min);
            window.per_s(offered[way]) / clients / rate
        };
        usage.mean_player = (clients > 0.0).then(|| [0, 1].map(on_slowest));

        for (number, lane) in self.lanes.iter_mut().enumerate() {
            let Some(SharedLane { port, bytes_per_s, offered_bytes, .. }) = lane else { continue };
            port.at(until_s, &mut self.others);
            let offered_hz = fade(offered_bytes, &mut port.demand_bytes);
            let peak = &mut usage.lane_peaks.get_or_insert_default()[number % 2];
            *peak = peak.max(offered_hz / *bytes_per_s);
        }
        usage
    }
}
