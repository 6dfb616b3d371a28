//! A finished run's results, as stored in summary.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AreaService, Bottleneck, Group, GroupId, Settling, Value};

/// The results of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of this layout.
    pub format: u32,
    /// Ticks run, the warm-up included.
    pub ticks: u64,
    /// A hash of the players and their movement alone. Runs that share it can be compared in pairs.
    pub world_hash: String,
    /// A hash of everything that the run did.
    pub state_hash: String,
    /// The resource that saturated first or, if none did, came nearest to it.
    #[serde(default)]
    pub limit: Option<Limit>,
    /// Every kind of resource that passed full load, in the order in which they did.
    #[serde(default)]
    pub bottlenecks: Vec<Bottleneck>,
    /// The metrics by which the run fails its players, under the default [`Standard`](super::Standard).
    #[serde(default)]
    pub shortfalls: Vec<String>,
    /// The metrics that had not settled, and so depend on the run's length.
    #[serde(default)]
    pub drifting: Vec<String>,
    /// If any had not, the timing to try.
    #[serde(default)]
    pub settling: Option<Settling>,
    /// What the user should know about the input, such as a setting that had no effect.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The scenario's fields, `balancer` or `mobility`, whose place a part of the user's own took.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plugged_in: Vec<String>,
    /// Every metric by name; `None` where it has no meaning in the run.
    pub metrics: BTreeMap<String, Option<Value>>,
    /// Delay and loss for each network area and each class of player.
    #[serde(default)]
    pub groups: BTreeMap<GroupId, Group>,
    /// With fleets: service and cost for each network area.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub areas: BTreeMap<String, AreaService>,
}

/// The resource that limits a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limit {
    /// Whose resource and which, such as `server_uplink`, `super_peer_cpu` or `player_downlink`.
    pub resource: String,
    /// Its highest offered load over capacity after the warm-up.
    pub utilisation: f64,
    /// When it first went above 1, if it did.
    pub saturated_at_s: Option<f64>,
}

impl Summary {
    /// The version of the layout that this release writes.
    pub const FORMAT: u32 = 1;

    /// A metric by name; `None` if it has no meaning in the run, or there is no such metric.
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.metrics.get(name).copied().flatten().map(Value::as_f64)
    }
}
