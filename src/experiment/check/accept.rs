//! Accepting a sweep as the baseline.

use std::path::Path;

use super::verdict::{copy_tables, ensure_apart, unfinished};
use crate::experiment::Results;
use crate::experiment::error::{Done, refuse};
use crate::experiment::files::{self, MANIFEST, POINTS, RUNS};
use crate::experiment::writing::Edition;

/// Makes `baseline` a copy of a finished sweep's tables, small enough to commit.
pub fn accept(results: &Results, baseline: &Path) -> Done {
    if let Some(gap) = unfinished(results).first() {
        return refuse(format!("an incomplete sweep cannot be a baseline: at {}, {}", gap.place, gap.detail));
    }
    ensure_apart(results, baseline)?;
    if !baseline.join(MANIFEST).exists()
        && [RUNS, POINTS, files::SUMMARY].iter().any(|file| baseline.join(file).exists())
    {
        return refuse(format!(
            "{} holds results that are not a baseline's; choose another folder",
            baseline.display()
        ));
    }
    let edition = Edition::begin(baseline)?;
    copy_tables(results, &edition, "")?;
    if !unfinished(&Results::load(&edition.draft())?).is_empty() {
        return refuse(format!(
            "{} has no whole {RUNS} yet; run the sweep again to write it",
            results.folder.display()
        ));
    }
    edition.publish(&files::derived())
}
