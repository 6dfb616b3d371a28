//! The layout of timing.json.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::Done;
use super::files::{TIMING, read_json};

/// What a run cost the machine that ran it, as stored in timing.json.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// Reading input files and making the players.
    pub setup_s: f64,
    /// Every tick, with its output.
    pub loop_s: f64,
    /// Ticks run.
    pub ticks: u64,
    /// Online players summed over every tick, the warm-up included, over `loop_s`.
    pub player_ticks_per_s: f64,
    /// The packets that machines sent, if `network.model` is `Packets`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
    /// Threads that the run could use.
    pub threads: usize,
    /// The part of `loop_s` spent in each stage, and in `observers`.
    pub stages_s: BTreeMap<String, f64>,
    /// The part of the `balance` stage spent inside the policy.
    pub decision_s: f64,
    /// The most memory that the process held; `None` if the run shared it with others, or the system does not say.
    pub peak_memory_bytes: Option<u64>,
}

impl Timing {
    /// Reads the timing.json of a run's folder.
    pub fn load(folder: &Path) -> Done<Self> {
        read_json(&folder.join(TIMING))
    }
}
