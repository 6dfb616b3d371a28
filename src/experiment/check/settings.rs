//! What differs between a point and the same point of the baseline, other than its results.

use std::path::{Path, PathBuf};

use crate::experiment::Results;
use crate::experiment::error::Done;
use crate::scenario::{Difference, Scenario};

/// Settings that act only when something happens, each with the metrics that show whether it did.
pub(super) const TRIGGERS: [(&str, &[&str]); 5] = [
    ("hosting.crash_timeout_s", &["crashes", "failovers", "unserved_share"]),
    ("hosting.handoff_stall_ms", &["handoffs_walked", "handoffs_moved", "migrations", "failovers"]),
    ("players.crash_share", &["logouts", "crashes"]),
    ("architecture.overload", &["withheld_share", "waiting_share"]),
    ("architecture.borders.loading_s", &["handoffs_walked", "handoffs_moved"]),
];

/// A point's scenario in the baseline and now.
pub(super) struct Settings {
    pub before: Option<Scenario>,
    pub after: Option<Scenario>,
    /// Empty if either is not known.
    pub differences: Vec<Difference>,
}

/// A point's scenario, with each file by its contents.
fn scenario(results: &Results, point: usize) -> Done<Option<Scenario>> {
    let contents = |name: &Path| {
        let inputs = results.manifest.provenance.iter().flat_map(|it| &it.inputs);
        let hash = inputs
            .into_iter()
            .find(|it| Path::new(&it.name) == name)
            .and_then(|it| it.sha256.as_ref()?.get(..12));
        hash.map_or_else(
            || name.file_name().unwrap_or_default().into(),
            |it| PathBuf::from(format!("the file with SHA-256 {it}")),
        )
    };
    let scenario = results.manifest.scenario(&results.folder, point)?;
    Ok(scenario.map(|it| Scenario { name: String::new(), seed: 0, ..it }.with_paths(contents)))
}

pub(super) fn is_timing(key: &str) -> bool {
    ["time.duration_s", "time.warmup_s"].contains(&key)
}

impl Settings {
    pub fn of((baseline, old): (&Results, usize), (results, new): (&Results, usize)) -> Done<Self> {
        let (before, after) = (scenario(baseline, old)?, scenario(results, new)?);
        let both = before.as_ref().zip(after.as_ref());
        let differences =
            both.map(|(before, after)| before.differences(after)).transpose()?.unwrap_or_default();
        Ok(Self { before, after, differences })
    }

    pub fn has_other_timing(&self) -> bool {
        self.differences.iter().any(|it| is_timing(&it.key))
    }

    /// Whether they are known to differ in nothing but their timing.
    pub fn are_one_game(&self) -> bool {
        self.before.is_some() && self.after.is_some() && self.differences.iter().all(|it| is_timing(&it.key))
    }

    /// Something scheduled that the baseline measured, and that the new timing leaves out.
    pub fn cut_off(&self) -> Option<(String, f64)> {
        let (before, after) = self.before.as_ref().zip(self.after.as_ref())?;
        let measures = |it: &Scenario, at_s| it.reaches(at_s) && it.tick_at(at_s) >= it.time.warmup_ticks();
        before.schedule().into_iter().find(|(_, at_s)| measures(before, *at_s) && !measures(after, *at_s))
    }
}
