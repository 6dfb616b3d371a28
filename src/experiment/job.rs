//! One run of a sweep, by its place in the plan.

use super::error::Done;
use super::{Size, Sweep};
use crate::scenario::Scenario;

/// A run's place in the manifest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub point: usize,
    pub replication: usize,
}

impl Job {
    pub(super) fn key(self, sweep: &Sweep) -> &str {
        &sweep.manifest().points[self.point].runs[self.replication].key
    }

    pub(super) fn size(self, sweep: &Sweep) -> Size {
        sweep.sizes()[self.point]
    }

    pub(super) fn scenario(self, sweep: &Sweep) -> Done<Scenario> {
        let mut scenario = sweep.scenario(self.point)?;
        scenario.seed = sweep.manifest().points[self.point].runs[self.replication].seed;
        Ok(scenario)
    }

    pub(super) fn describe(self, sweep: &Sweep) -> String {
        let point = &sweep.manifest().points[self.point];
        format!("{}, seed {}", sweep.manifest().describe(&point.labels), point.runs[self.replication].seed)
    }
}
