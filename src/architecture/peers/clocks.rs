//! Clocks that differ between nodes, and what they do to the order of updates (Grümme, "Synchronizing").

use serde::{Deserialize, Serialize};

use crate::metrics::Readings;
use crate::metrics::catalogue::peers::{EFFECT_BEFORE_CAUSE_SHARE, OUT_OF_ORDER_SHARE};
use crate::random::{Purpose, normal};
use crate::validate::{Checked, within};
use crate::world::PlayerId;

const OFFSET: Purpose = Purpose::named("offset of a clock");

/// Each peer's clock is off by a Gaussian amount, which stays for its whole session. Peers stamp their updates by it,
/// and local lag and buckets show them by it. Keeping clocks that close costs nothing here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Clocks {
    /// The standard deviation. The default is what Grümme gives for NTP at its best.
    pub error_ms: f64,
    /// Logical time: a stamp is never earlier than any that its peer has received.
    pub logical: bool,
}

impl Default for Clocks {
    fn default() -> Self {
        Self { error_ms: 20.0, logical: false }
    }
}

impl Clocks {
    pub(crate) fn validate(self) -> Checked {
        within("error_ms", self.error_ms, 0.0, 1e7)
    }

    pub(super) fn offset_s(self, seed: u64, id: PlayerId) -> f64 {
        self.error_ms / 1e3 * normal(&mut OFFSET.stream(seed, id.into(), 0))
    }

    /// Judges a delivery that took `delay_s` to a peer whose clock is `ahead_s` of the sender's, and whose own next
    /// update comes `next_s` after this one was made.
    pub(super) fn record(self, [delay_s, ahead_s, next_s]: [f64; 3], weight: f64, readings: &mut Readings) {
        // The delivered update is stamped 0.
        let stamp_s = |after_s: f64| match self.logical && after_s >= delay_s {
            true => (after_s + ahead_s).max(0.0),
            false => after_s + ahead_s,
        };
        for (metric, after_s) in [(EFFECT_BEFORE_CAUSE_SHARE, delay_s), (OUT_OF_ORDER_SHARE, next_s)] {
            readings.ratio(metric, if stamp_s(after_s) < 0.0 { weight } else { 0.0 }, weight);
        }
    }
}
