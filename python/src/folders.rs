//! Reading result folders through the library, which knows every release's.

use std::fs;
use std::path::{Path, PathBuf};

use hexpeer::experiment::compare::Leaderboard;
use hexpeer::experiment::{ExperimentError, Manifest, Remarks, Results};
use hexpeer::internal::{Calibration, Capacity, Tuned, Verification, Yardstick};
use hexpeer::metrics::Summary;
use pyo3::prelude::*;

use crate::cli::{calibrate, tune};
use crate::errors::refusal;
use crate::threads::{Done, Watch};

/// The kind of result, its JSON file with what earlier releases left out, its finding, and its notes.
type Description = (&'static str, String, String, Vec<String>);

pub fn json(value: serde_json::Result<String>) -> Done<String> {
    value.map_err(|error| ExperimentError::Failed(error.to_string()))
}

/// A summary as JSON, and what must be said beside it.
pub fn summary_and_notes(summary: &Summary) -> Done<(String, Vec<String>)> {
    Ok((json(serde_json::to_string(summary))?, Remarks::of(summary).lines()))
}

fn of_run(file: &Path) -> Done<Description> {
    let unreadable = |reason: String| refusal(format!("{}: {reason}", file.display()));
    let text = fs::read(file).map_err(|error| unreadable(error.to_string()))?;
    let summary: Summary = serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))?;
    if summary.format > Summary::FORMAT {
        return Err(unreadable(format!("has format {}; use a newer hexpeer", summary.format)));
    }
    summary_and_notes(&summary).map(|(data, notes)| ("run", data, String::new(), notes))
}

fn of_many_runs(folder: &Path) -> Done<Description> {
    let manifest = Manifest::load(folder)?;
    if !folder.join("runs.csv").is_file() {
        let fault = "has no runs.csv: its sweep is still going or was interrupted; run it again to finish it";
        return Err(refusal(format!("{} {fault}", folder.display())));
    }
    if folder.join("capacity.json").is_file() {
        let capacity = Capacity::load(folder)?;
        return Ok(("capacity", json(serde_json::to_string(&capacity))?, capacity.finding, capacity.notes));
    }
    let results = Results::load(folder)?;
    let (notes, data) = (results.remarks().lines(), json(serde_json::to_string(&manifest))?);
    if manifest.is_verification() {
        let verification = Verification::of(&results)?;
        Ok(("verification", json(serde_json::to_string(&verification))?, verification.finding(), notes))
    } else if manifest.is_comparison() && folder.join("leaderboard.csv").is_file() {
        of_comparison(folder, data, notes)
    } else {
        Ok(("sweep", data, String::new(), notes))
    }
}

fn of_comparison(folder: &Path, data: String, notes: Vec<String>) -> Done<Description> {
    let leaderboard = Leaderboard::load(folder)?;
    if folder.join("tuning.json").is_file() {
        let tuned = Tuned::load(folder)?;
        let finding = format!("{leaderboard}\n{}", tune::finding(&tuned));
        return Ok(("tuning", json(serde_json::to_string(&tuned))?, finding, notes));
    }
    let yardstick = Yardstick::load(folder).map(|it| format!("\n{it}")).unwrap_or_default();
    Ok(("comparison", data, format!("{leaderboard}{yardstick}"), notes))
}

fn of_calibration(folder: &Path) -> Done<Description> {
    let calibration = Calibration::load(folder)?;
    let confounded = calibration.confounded.iter().map(|pair| pair.in_words());
    let notes = confounded.chain(calibrate::notes(&calibration)).collect();
    Ok(("calibration", json(serde_json::to_string(&calibration))?, calibration.finding().join(" "), notes))
}

#[pyfunction]
pub fn describe(py: Python<'_>, folder: PathBuf) -> PyResult<Description> {
    Watch::default().wait_for(py, 1, None, move || {
        let holds = |file| folder.join(file).is_file();
        if holds("experiment.json") {
            of_many_runs(&folder)
        } else if holds("summary.json") {
            of_run(&folder.join("summary.json"))
        } else if holds("calibration.json") {
            of_calibration(&folder)
        } else {
            // It finds nothing to report on, writes nothing, and says why.
            hexpeer::report::write(&folder).and(Err(refusal("the folder changed while it was read")))
        }
    })
}

#[pyfunction]
pub fn write_report(py: Python<'_>, folder: PathBuf) -> PyResult<PathBuf> {
    Watch::default().wait_for(py, 1, None, move || hexpeer::report::write(&folder))
}
