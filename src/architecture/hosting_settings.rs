//! What it costs to keep regions going, and what goes wrong.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::validate::{Checked, under, within};

/// Who makes the partition that a run starts from, at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FirstPartition {
    /// The architecture, alike for every policy that moves players. A pool of servers is bisected by load.
    Shared,
    /// The policy, if it makes one. One that does not starts a pool from blocks of equal area.
    Own,
}

/// The costs that architectures share. Each may be 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HostingSettings {
    /// The payload of a control message: a join, a leave, a request or a change of role.
    pub control_bytes: u32,
    /// One player's state, sent on a handoff and to a new clone.
    pub handoff_bytes: u32,
    /// How long a handoff keeps its player from sending and hearing.
    pub handoff_stall_ms: f64,
    /// How far a player must walk beyond its last cell in a region before it is handed to the next.
    pub border_hysteresis_m: f64,
    /// Whether a super-peer passes every update of its region on to its clone.
    pub replicate_to_clone: bool,
    /// Who makes the first partition. `None`: `Shared` in `compare` and `tune`, and otherwise `Own`.
    pub first_partition: Option<FirstPartition>,
    /// The time between load reports.
    pub report_period_s: f64,
    /// How old a load report is when the balancer gets it.
    pub report_delay_s: f64,
    /// A load report's payload for each patch that has players.
    pub report_bytes: u32,
    /// How long a crash or a failure goes unnoticed.
    pub crash_timeout_s: f64,
    /// Hosts that fail, and may recover.
    pub failures: Vec<Failure>,
}

impl Default for HostingSettings {
    fn default() -> Self {
        Self {
            control_bytes: 32,
            handoff_bytes: 1024,
            handoff_stall_ms: 40.0,
            border_hysteresis_m: 0.0,
            replicate_to_clone: true,
            first_partition: None,
            report_period_s: 1.0,
            report_delay_s: 0.0,
            report_bytes: 16,
            crash_timeout_s: 2.0,
            failures: Vec::new(),
        }
    }
}

impl HostingSettings {
    pub(crate) fn validate(&self) -> Checked {
        within("control_bytes", self.control_bytes, 0, 1 << 20)?;
        within("handoff_bytes", self.handoff_bytes, 0, 1 << 30)?;
        within("handoff_stall_ms", self.handoff_stall_ms, 0.0, 1e7)?;
        within("border_hysteresis_m", self.border_hysteresis_m, 0.0, 1e9)?;
        within("report_period_s", self.report_period_s, 0.0, 1e9)?;
        within("report_delay_s", self.report_delay_s, 0.0, 1e9)?;
        within("report_bytes", self.report_bytes, 0, 1 << 20)?;
        within("crash_timeout_s", self.crash_timeout_s, 0.0, 1e9)?;
        self.failures
            .iter()
            .enumerate()
            .try_for_each(|(at, failure)| under(format_args!("failures.{at}"), failure.validate()))
    }

    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let scripts = self.failures.iter_mut().filter_map(|failure| match failure {
            Failure::Script(script) => Some(&mut script.path),
            _ => None,
        });
        scripts.collect()
    }
}
