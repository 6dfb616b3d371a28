//! One figure for what a policy did, by which all are tuned and ranked.

use crate::metrics::Metric;
use crate::metrics::catalogue::hosting::{HANDOFFS_CHOSEN, HANDOFFS_MOVED};
use crate::metrics::catalogue::network::{HOST_TO_HOST_BYTES_PER_S, OVERLOADED_SHARE, SERVED_SHARE};

/// Shares of harmed play this near count as alike. It is also what a doubling of moves or of traffic is worth.
pub const HARM_MARGIN: f64 = 0.005;
/// Added to the moves, as a share of the players, so that the last few do not count for more than the first thousands.
const NEGLIGIBLE_MOVES: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The overloaded share or, for a policy that fails its players, the share not served if that is more. Hosts that
    /// queue, slow or drop their players are not overloaded, so that share alone would favour them.
    pub harm: f64,
    pub chosen_moves: f64,
    pub traffic: f64,
    players: f64,
}

impl Score {
    pub fn of(metric: impl Fn(&str) -> Option<f64>, fails_players: bool) -> Option<Self> {
        let value = |wanted: Metric| metric(wanted.name());
        let served = value(SERVED_SHARE).filter(|_| fails_players).unwrap_or(1.0);
        Some(Self {
            harm: value(OVERLOADED_SHARE)?.max(1.0 - served),
            // Release 0.1.0 did not count them apart.
            chosen_moves: value(HANDOFFS_CHOSEN).or(value(HANDOFFS_MOVED))?,
            traffic: value(HOST_TO_HOST_BYTES_PER_S)?,
            players: metric("players_mean")?,
        })
    }

    /// Its moves and its traffic, in doublings. Only differences on one workload mean anything.
    pub fn effort(self) -> f64 {
        libm::log2(self.chosen_moves + NEGLIGIBLE_MOVES * self.players + 1.0) + libm::log2(self.traffic + 1.0)
    }

    pub fn cost(self) -> f64 {
        self.harm / HARM_MARGIN + self.effort()
    }
}
