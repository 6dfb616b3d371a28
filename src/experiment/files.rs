//! The names of result files, and reading those in JSON.

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;

use super::error::{Done, ExperimentError};

pub(crate) const MANIFEST: &str = "experiment.json";
pub(super) const PROVENANCE: &str = "provenance.json";
pub(super) const RUNS: &str = "runs.csv";
pub(super) const POINTS: &str = "points.csv";
pub(super) const GROUPS: &str = "groups.csv";
pub(crate) const CAPACITY: &str = "capacity.json";
pub(super) const VERIFICATION: &str = "verify.json";
pub(crate) const CALIBRATION: &str = "calibration.json";
pub(super) const TUNING: &str = "tuning.json";
pub(super) const BEST: &str = "best.ron";
pub(super) const YARDSTICK: &str = "yardstick.json";
pub(super) const FIT: &str = "fit.csv";
pub(super) const PREDICTIONS: &str = "predictions.csv";
pub(super) const SENSITIVITY: &str = "sensitivity.csv";
pub(super) const DIFFERENCES: &str = "differences.csv";
pub(super) const HOSTS: &str = "hosts.csv";
pub(super) const AREAS: &str = "areas.csv";
pub(super) const LEADERBOARD: [&str; 3] = ["leaderboard.csv", "workloads.csv", "decision_times.csv"];
pub(crate) const REPLAY: &str = "replay.json";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const TICKS: &str = "ticks.csv";
pub(super) const TIMING: &str = "timing.json";
pub(crate) const SCENARIO: &str = "scenario.ron";
pub(crate) const VERDICT: [&str; 3] = ["check.json", "check.md", "check.xml"];
/// The folder, inside a checked one, that keeps a copy of the baseline for reports.
pub(crate) const BASELINE_COPY: &str = "checked-against";
/// A report's page, and the folder of its charts.
pub(crate) const REPORT: [&str; 2] = ["report.html", "charts"];

/// What is made from a sweep's tables, and must not outlive them.
pub(super) fn derived() -> Vec<&'static str> {
    [
        &[CAPACITY, VERIFICATION, YARDSTICK, SENSITIVITY, DIFFERENCES, BASELINE_COPY, GROUPS, PROVENANCE][..],
        &LEADERBOARD,
        &VERDICT,
        &REPORT,
    ]
    .concat()
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Done<T> {
    let read = || Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().map_err(|error: io::Error| ExperimentError::Refused(format!("{}: {error}", path.display())))
}

/// Reads a JSON file with a `format` field, unless a later release wrote it.
pub(crate) fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Done<T> {
    #[derive(serde::Deserialize)]
    struct Version {
        format: u32,
    }
    match read_json::<Version>(path)?.format {
        format if format > newest => Err(ExperimentError::Refused(format!(
            "{} has format {format}, and this hexpeer reads up to {newest}; use a newer hexpeer",
            path.display()
        ))),
        _ => read_json(path),
    }
}
