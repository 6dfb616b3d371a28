//! A resource that a run filled, and what would relieve it.

use serde::{Deserialize, Serialize};

/// A kind of resource that passed full load after the warm-up. Its host, place and players are those of its peak.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bottleneck {
    /// Whose resource and which, such as `server_uplink`, `proxy_cpu`, `peer_uplink`, `database` or `login_queue`.
    pub resource: String,
    /// When it first passed full load.
    pub saturated_at_s: f64,
    /// Its highest offered load over capacity. Behind a rule that holds updates back, they count as offered.
    pub utilisation: f64,
    /// When it came within 2% of that.
    pub peaked_at_s: f64,
    /// The fullest host, if it is a host's.
    pub host: Option<u32>,
    /// Where that host's most heard player stood, or the player with the fullest link.
    pub at_m: Option<[f64; 2]>,
    /// The players behind every such resource that was full, and all that were online.
    pub players: [u64; 2],
    /// The settings to raise, by about the utilisation.
    pub settings: Vec<String>,
}

impl Bottleneck {
    /// The fullest of some.
    pub fn worst(all: &[Self]) -> Option<&Self> {
        all.iter().rev().max_by(|a, b| a.utilisation.total_cmp(&b.utilisation))
    }
}
