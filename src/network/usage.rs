//! How busy a tick found the hosts and the links.

use super::limit::Peaks;
use crate::hosting::{Host, HostReport, Resources, higher};
use crate::metrics::catalogue::network::*;
use crate::metrics::{Metric, Readings};

const BY_RESOURCE: [[Metric; 3]; 2] = [
    [UTILISATION_SERVER_CPU, UTILISATION_SERVER_UPLINK, UTILISATION_SERVER_DOWNLINK],
    [UTILISATION_PEER_CPU, UTILISATION_PEER_UPLINK, UTILISATION_PEER_DOWNLINK],
];

/// Utilisations. Arrays of two are for the way up and the way down.
#[derive(Default)]
pub(super) struct Usage {
    pub hosts: HostUsage,
    /// Of the slowest class's links under the traffic of the mean player, if any player does not host.
    pub mean_player: Option<[f64; 2]>,
    pub player_peaks: [f64; 2],
    /// The players with a link of their own above full load, whose host is not.
    pub overloaded_clients: f64,
    /// If any area has a shared link.
    pub lane_peaks: Option<[f64; 2]>,
}

/// Over working hosts. Arrays of two are for servers and super-peers.
#[derive(Clone, Copy, Default)]
pub(super) struct HostUsage {
    peaks: [Resources; 2],
    /// The same over hosts of players alone; `None` while there is none of that kind.
    game_peaks: [Option<Resources>; 2],
    pub overloaded_players: f64,
    /// Over hosts of players: the busiest one; capacity; and capacity times utilisation.
    busiest: HostReport,
    capacity: Resources,
    used: Resources,
}

#[inline(always)]
fn raise(peaks: &mut Resources, utilisation: Resources) {
    *peaks = std::array::from_fn(|at| higher(peaks[at], utilisation[at]));
}

impl HostUsage {
    #[inline(always)]
    pub(super) fn add(&mut self, host: &Host, players: u32, report: HostReport) {
        let (side, busy) = (usize::from(host.kind.is_peer()), report.busiest());
        raise(&mut self.peaks[side], report.utilisation);
        self.overloaded_players += f64::from(players * u32::from(busy > 1.0));
        if host.hosts_players {
            raise(self.game_peaks[side].get_or_insert_default(), report.utilisation);
            self.busiest = if busy > self.busiest.busiest() { report } else { self.busiest };
            self.capacity = std::array::from_fn(|at| self.capacity[at] + host.machine.capacity[at]);
            self.used = std::array::from_fn(|at| self.used[at] + host.machine.capacity[at] * busy);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for side in 0..2 {
            raise(&mut self.peaks[side], other.peaks[side]);
            other.game_peaks[side]
                .iter()
                .for_each(|peaks| raise(self.game_peaks[side].get_or_insert_default(), *peaks));
        }
        self.overloaded_players += other.overloaded_players;
        self.busiest =
            if other.busiest.busiest() > self.busiest.busiest() { other.busiest } else { self.busiest };
        self.capacity = std::array::from_fn(|at| self.capacity[at] + other.capacity[at]);
        self.used = std::array::from_fn(|at| self.used[at] + other.used[at]);
    }

    pub(super) fn server_cpu_share(&self) -> Option<f64> {
        (self.game_peaks[0].is_some() || self.peaks[0] != [0.0; 3]).then(|| self.peaks[0][0].min(1.0))
    }

    fn record(&self, readings: &mut Readings) {
        self.peaks.as_flattened().iter().for_each(|&peak| readings.peak(UTILISATION_PEAK, peak));
        for (metrics, peaks) in BY_RESOURCE.into_iter().zip(self.game_peaks) {
            metrics
                .into_iter()
                .zip(peaks.into_iter().flatten())
                .for_each(|(metric, peak)| readings.ratio(metric, peak, 1.0));
        }

        // Hosts weigh as much as they have of the resource that is scarcest on the busiest.
        let (peak, scarce) = (self.busiest.busiest(), self.busiest.scarcest());
        if peak > 0.0 {
            readings.ratio(IMBALANCE_MEAN, peak * self.capacity[scarce] / self.used[scarce], 1.0);
        }
    }
}

impl Usage {
    pub(super) fn record(&self, readings: &mut Readings) {
        self.hosts.record(readings);
        let links = [
            (self.mean_player, [UTILISATION_PLAYER_UPLINK, UTILISATION_PLAYER_DOWNLINK]),
            (self.lane_peaks, [UTILISATION_SHARED_UPLINK, UTILISATION_SHARED_DOWNLINK]),
        ];
        for (loads, metrics) in links {
            loads
                .into_iter()
                .flatten()
                .zip(metrics)
                .for_each(|(load, metric)| readings.ratio(metric, load, 1.0));
        }
    }

    pub(super) fn peaks(&self) -> Peaks {
        let ([[a, b, c], [d, e, f]], [g, h]) = (self.hosts.peaks, self.player_peaks);
        let [i, j] = self.lane_peaks.unwrap_or_default();
        [a, b, c, d, e, f, g, h, i, j]
    }
}
