//! The distributions of deliveries' delays: of all in a tick, and of each group's over the run.

use crate::metrics::Readings;
use crate::metrics::catalogue::network::DELAY_MEAN_MS;
use crate::network::groups::{Groups, Member};
use crate::stats::Histogram;

/// What became of one delivery.
#[derive(Clone, Copy)]
pub(super) struct Fate {
    pub ends: [Member; 2],
    /// 0 unless it arrived.
    pub delay_ms: f64,
    pub has_arrived: bool,
    /// It was made after the warm-up, and so counts for its groups.
    pub is_measured: bool,
}

#[derive(Default)]
pub(super) struct Fates {
    pub groups: Groups,
    delays_ms: Histogram,
}

impl Fates {
    pub(super) fn new(groups: Groups) -> Self {
        Self { groups, delays_ms: Histogram::default() }
    }

    pub(super) fn book(&mut self, fates: &mut Vec<Fate>) {
        for Fate { ends, delay_ms, has_arrived, is_measured } in fates.drain(..) {
            self.delays_ms.add(delay_ms, has_arrived.into());
            if is_measured {
                self.groups.add(ends, delay_ms, 1.0, has_arrived.into());
            }
        }
    }

    /// Ends the tick.
    pub(super) fn record(&mut self, readings: &mut Readings) {
        let delays_ms = std::mem::take(&mut self.delays_ms);
        delays_ms.buckets().for_each(|(delay_ms, count)| readings.sample(DELAY_MEAN_MS, delay_ms, count));
    }
}
