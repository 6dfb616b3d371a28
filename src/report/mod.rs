//! Result folders to HTML: one file that works offline, and each of its charts as an SVG.
//!
//! Each kind of folder has a file here that describes its page; `page` renders it. docs/reports.md is the manual.

mod again;
mod calibration;
mod capacity;
mod chart;
mod check;
mod comparison;
mod curves;
mod diagnosis;
mod differences;
pub(crate) mod figure;
mod map;
mod over_time;
pub(crate) mod page;
mod plots;
mod points;
mod run;
mod sensitivity;
mod sweep;
mod table;
mod timeline;
mod tone;
mod verify;
mod words;

use std::path::{Path, PathBuf};

use crate::experiment::{
    CALIBRATION, CAPACITY, ExperimentError, Kind, MANIFEST, Results, SCENARIO, SUMMARY, TICKS, VERDICT,
    is_foreign,
};

type Done<T> = Result<T, ExperimentError>;

/// Writes report.html and charts/*.svg into the folder of a run, a sweep, a comparison, a capacity search or a
/// check, and gives the report's path. A sweep that is under way gets a report of the runs that have finished.
pub fn write(folder: &Path) -> Done<PathBuf> {
    let holds = |file: &str| folder.join(file).is_file();
    let page = if holds(MANIFEST) {
        let results = Results::load(folder)?;
        let mut page = if holds(VERDICT[0]) && is_verdict(&folder.join(VERDICT[0])) {
            check::page(&results)?
        } else if holds(CAPACITY) && matches!(results.manifest.kind, Kind::Capacity { .. }) {
            capacity::page(&results)?
        } else if results.manifest.is_verification() {
            verify::page(&results)?
        } else if results.manifest.is_comparison() {
            comparison::page(&results)?
        } else if results.manifest.is_sampled() {
            sensitivity::page(&results)?
        } else {
            sweep::page(&results)?
        };
        points::add_provenance(&mut page, &results);
        page
    } else if holds(SUMMARY) {
        run::page(folder)?
    } else if holds(CALIBRATION) {
        calibration::page(folder)?
    } else {
        let fault = if !folder.is_dir() {
            "is not a folder; give the one that --out named"
        } else if holds(TICKS) || holds(SCENARIO) {
            "has no summary.json: its run is still going, was interrupted or failed"
        } else {
            "holds no results: it has neither a run's summary.json nor a sweep's experiment.json"
        };
        return Err(ExperimentError::Refused(format!("{} {fault}", folder.display())));
    };
    page.write(folder)
}

/// Whether a file is a check's, perhaps of a later format, and not the user's own.
fn is_verdict(file: &Path) -> bool {
    let has_format = |text: Vec<u8>| {
        serde_json::from_slice(&text).is_ok_and(|json: serde_json::Value| json["format"].is_u64())
    };
    !is_foreign(file) || std::fs::read(file).is_ok_and(has_format)
}
