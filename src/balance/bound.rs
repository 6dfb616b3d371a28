//! How far a run is from the best possible.

use crate::hosting::{Host, Resources, Traffic, Window};
use crate::metrics::Readings;
use crate::metrics::catalogue::balance::UTILISATION_BOUND;

/// No assignment of players to a pool's servers has a lower peak utilisation than their own updates and deliveries, at
/// the least that those can cost, over all capacity.
pub(crate) struct Bound {
    window: Window,
    /// By server: its updates and deliveries, with the past fading as in its utilisation.
    counts: Vec<[f64; 2]>,
}

impl Bound {
    pub(crate) fn new(tick_hz: f64) -> Self {
        Self { window: Window::new(tick_hz), counts: Vec::new() }
    }

    /// `costs` are those of an update and of a delivery.
    pub(crate) fn record(
        &mut self,
        hosts: &[Host],
        traffic: &Traffic,
        costs: [Resources; 2],
        readings: &mut Readings,
    ) {
        self.window.advance();
        // Which machines are super-peers depends on the assignment, so only a pool of servers has a bound.
        if hosts.iter().any(|host| host.hosts_players && host.kind.is_peer()) {
            return;
        }
        self.counts.resize(hosts.len(), [0.0; 2]);
        let (mut load, mut capacity) = ([0.0; 3], [0.0; 3]);
        for ((host, sheet), sums) in hosts.iter().zip(&traffic.hosts).zip(&mut self.counts) {
            if !host.serves_players() {
                *sums = [0.0; 2];
                continue;
            }
            let counts = [sheet.updates_in, sheet.deliveries_out];
            let [updates_hz, deliveries_hz] =
                [0, 1].map(|at| self.window.add(&mut sums[at], counts[at] as f64));
            for at in 0..3 {
                load[at] += updates_hz * costs[0][at] + deliveries_hz * costs[1][at];
                capacity[at] += host.machine.capacity[at];
            }
        }
        (0..3)
            .filter(|&at| capacity[at] > 0.0)
            .for_each(|at| readings.peak(UTILISATION_BOUND, load[at] / capacity[at]));
    }
}
