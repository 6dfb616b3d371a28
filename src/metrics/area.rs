//! How fleets served the players of one network area, and what the fleet there cost.

use serde::{Deserialize, Serialize};

/// One network area after the warm-up. Each figure is the metric of that name, for this area alone. Those of players
/// are `None` where it had none, and those of a fleet where it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AreaService {
    /// Its players online.
    pub players_mean: f64,
    /// Their round trip to their servers.
    pub play_time_mean_ms: Option<f64>,
    /// The share of their requests that were answered in time.
    pub within_target_share: Option<f64>,
    /// The share of their time on a server that was down.
    pub unserved_share: Option<f64>,
    /// The share of their time in which no fleet had room.
    pub waiting_share: Option<f64>,
    /// The share of their time at another fleet than the nearest.
    pub spilled_share: Option<f64>,
    /// Those of its fleet.
    pub server_hours: Option<f64>,
    /// Its fleet's hours and traffic.
    pub cost_usd: Option<f64>,
}

impl AreaService {
    /// In the order of [`Self::figures`].
    pub(crate) const NAMES: [&str; 8] = [
        "players_mean",
        "play_time_mean_ms",
        "within_target_share",
        "unserved_share",
        "waiting_share",
        "spilled_share",
        "server_hours",
        "cost_usd",
    ];

    pub(crate) fn figures(&self) -> [Option<f64>; 8] {
        [
            Some(self.players_mean),
            self.play_time_mean_ms,
            self.within_target_share,
            self.unserved_share,
            self.waiting_share,
            self.spilled_share,
            self.server_hours,
            self.cost_usd,
        ]
    }
}
