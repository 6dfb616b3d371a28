//! Which resource saturates first.

use crate::metrics::Limit;

/// The kinds of resource. Those of hosts are in the order of `Resources`.
const NAMES: [&str; 10] = [
    "server_cpu",
    "server_uplink",
    "server_downlink",
    "super_peer_cpu",
    "super_peer_uplink",
    "super_peer_downlink",
    "player_uplink",
    "player_downlink",
    "shared_uplink",
    "shared_downlink",
];

/// The highest utilisation of each kind of resource.
pub(crate) type Peaks = [f64; NAMES.len()];

#[derive(Debug, Default)]
pub(super) struct Watch {
    peaks: Peaks,
    /// Those of the last tick.
    pub latest: Peaks,
    /// The first resource to go above 1, and when.
    saturated: Option<(usize, f64)>,
}

fn highest(peaks: &Peaks) -> usize {
    (0..peaks.len()).fold(0, |best, at| if peaks[at] > peaks[best] { at } else { best })
}

impl Watch {
    pub(super) fn observe(&mut self, time_s: f64, peaks: Peaks) {
        self.latest = peaks;
        let busiest = highest(&peaks);
        if peaks[busiest] > 1.0 {
            self.saturated.get_or_insert((busiest, time_s));
        }
        self.peaks = std::array::from_fn(|at| self.peaks[at].max(peaks[at]));
    }

    pub(super) fn limit(&self) -> Option<Limit> {
        let at = self.saturated.map_or_else(|| highest(&self.peaks), |(at, _)| at);
        let saturated_at_s = self.saturated.map(|(_, time_s)| time_s);
        (self.peaks[at] > 0.0).then(|| Limit {
            resource: NAMES[at].into(),
            utilisation: self.peaks[at],
            saturated_at_s,
        })
    }
}
