//! The distributions of deliveries' delays: of all in a tick, and of each group's over the run.

use crate::metrics::Readings;
use crate::metrics::catalogue::network::DELAY_MEAN_MS;
use crate::network::groups::{Groups, Member};
use crate::stats::Histogram;

/// What became of one delivery.
#[derive(Clone, Copy)]
pub(super) struct Fate {
    pub ends: [Member; 2],
    /// Infinite if it was lost.
    pub delay_ms: f64,
}

#[derive(Default)]
pub(super) struct Fates {
    pub groups: Groups,
    /// The warm-up is over, so fates count for their groups too.
    pub is_measured: bool,
    delays_ms: Histogram,
}

impl Fates {
    pub(super) fn new(groups: Groups) -> Self {
        Self { groups, ..Self::default() }
    }

    pub(super) fn book(&mut self, fates: &mut Vec<Fate>) {
        for Fate { ends, delay_ms } in fates.drain(..) {
            let (delay_ms, arrived) = if delay_ms.is_finite() { (delay_ms, 1.0) } else { (0.0, 0.0) };
            self.delays_ms.add(delay_ms, arrived);
            if self.is_measured {
                self.groups.add(ends, delay_ms, 1.0, arrived);
            }
        }
    }

    /// Ends the tick.
    pub(super) fn record(&mut self, readings: &mut Readings) {
        let delays_ms = std::mem::take(&mut self.delays_ms);
        delays_ms.buckets().for_each(|(delay_ms, count)| readings.sample(DELAY_MEAN_MS, delay_ms, count));
    }
}
