//! A check's findings, and the verdict that they add up to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::baseline;
use crate::experiment::error::{Done, ExperimentError, refuse};
use crate::experiment::files::{BASELINE_COPY, GROUPS, POINTS, REPORT, RUNS, VERDICT, read_versioned};
use crate::experiment::writing::{Edition, is_ours};
use crate::experiment::{Results, Status};
use crate::scenario::Difference;

const FORMAT: u32 = 1;

/// How one comparison came out. Only `Failed` fails a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// A regression, something missing, or an expectation not met.
    Failed,
    /// Better than the baseline, beyond tolerance and noise.
    Improved,
    /// Different from the baseline, but neither better nor worse.
    Changed,
    /// As it should be.
    Passed,
}

/// One comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// How it came out.
    pub outcome: Outcome,
    /// The point or the curve, in words.
    pub place: String,
    /// The point's index in the checked sweep, if it is about one.
    pub point: Option<usize>,
    /// A metric's name for a comparison with the baseline; otherwise what was expected.
    pub subject: String,
    /// What was found, with its figures.
    pub detail: String,
    /// What differs from the baseline at that point, and may be to blame; empty if nothing is known to.
    #[serde(default)]
    pub cause: String,
    /// For a figure that moved: the change over the larger of its two values.
    #[serde(default)]
    pub size: f64,
}

impl Finding {
    pub(super) fn new(outcome: Outcome, place: &str, subject: &str, detail: impl Into<String>) -> Self {
        let (place, subject, detail) = (place.into(), subject.into(), detail.into());
        Self { outcome, place, point: None, subject, detail, cause: String::new(), size: 0.0 }
    }

    pub(super) fn at(self, point: usize) -> Self {
        Self { point: Some(point), ..self }
    }
}

/// The outcome of a check, as stored in check.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The version of this layout.
    pub format: u32,
    /// The experiment's name.
    pub name: String,
    /// Whether nothing failed.
    pub passed: bool,
    /// Whether there was a baseline. If so, a saved verdict has its tables beside it, in `checked-against`.
    pub has_baseline: bool,
    /// The name of its folder.
    #[serde(default)]
    pub baseline: Option<String>,
    /// Those that were given for this check alone, each as `METRIC=AMOUNT`.
    #[serde(default)]
    pub tolerances: Vec<String>,
    /// The settings that differ from the baseline's, at any point.
    #[serde(default)]
    pub settings: Vec<Difference>,
    /// What else the reader should know: the runs' notes and drift, and whatever weakens the comparison.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Every comparison, failures first.
    pub findings: Vec<Finding>,
}

impl Verdict {
    /// Checks that every run finished, that the expectations hold, and that no metric is worse than the baseline's.
    /// The tolerances and expectations of both sides hold, so a looser rule takes effect only once it is accepted.
    pub fn reach(results: &Results, baseline: Option<&Results>) -> Done<Self> {
        let mut verdict = Self {
            format: FORMAT,
            name: results.manifest.name.clone(),
            passed: false,
            has_baseline: baseline.is_some(),
            baseline: baseline.and_then(|it| Some(it.folder.file_name()?.to_string_lossy().into())),
            tolerances: Vec::new(),
            settings: Vec::new(),
            notes: results.remarks().lines(),
            findings: unfinished(results),
        };
        let mut rules = vec![&results.manifest];
        if let Some(baseline) = baseline {
            ensure_apart(results, &baseline.folder)?;
            if let Some(gap) = unfinished(baseline).first() {
                let folder = baseline.folder.display();
                return refuse(format!(
                    "the baseline {folder} is incomplete: at {}, {}",
                    gap.place, gap.detail
                ));
            }
            baseline::compare(results, baseline, &mut verdict)?;
            verdict.notes.extend(loosened(results, baseline));
            rules.push(&baseline.manifest);
        }
        let mut judged = BTreeSet::new();
        for manifest in rules {
            let findings =
                manifest.expect.iter().flat_map(|expectation| expectation.judge(results, manifest, baseline));
            verdict.findings.extend(
                findings.filter(|it| judged.insert([&it.place, &it.subject, &it.detail].map(String::clone))),
            );
        }
        verdict.notes.extend(falling_short(results));
        verdict.findings.sort_by_key(|finding| finding.outcome);
        verdict.passed = verdict.findings.iter().all(|finding| finding.outcome != Outcome::Failed);
        Ok(verdict)
    }

    /// Reads a folder's check.json.
    pub fn load(folder: &Path) -> Done<Self> {
        read_versioned(&folder.join(VERDICT[0]), FORMAT)
    }

    /// Writes check.json, check.md and check.xml (JUnit) into the checked folder, with a copy of the baseline.
    pub fn save(&self, folder: &Path, baseline: Option<&Results>) -> Done {
        let edition = Edition::begin(folder)?;
        baseline
            .iter()
            .try_for_each(|baseline| copy_tables(baseline, &edition, &format!("{BASELINE_COPY}/")))?;
        edition.write_json(VERDICT[0], self)?;
        edition.write(VERDICT[1], |out| out.write_all(self.markdown().as_bytes()))?;
        edition.write(VERDICT[2], |out| self.write_junit(out))?;
        edition.publish(&[&REPORT[..], &[BASELINE_COPY]].concat())
    }

    /// The findings with this outcome.
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.outcome == outcome)
    }
}

pub(super) fn ensure_apart(results: &Results, baseline: &Path) -> Done {
    match baseline
        .canonicalize()
        .is_ok_and(|it| results.folder.canonicalize().is_ok_and(|folder| folder == it))
    {
        true => refuse(format!(
            "{} cannot be its own baseline: it would pass whatever it held",
            baseline.display()
        )),
        false => Ok(()),
    }
}

/// The copy says nothing of where the input files are.
pub(super) fn copy_tables(from: &Results, edition: &Edition, prefix: &str) -> Done {
    from.manifest.write(edition, prefix, None)?;
    for name in [RUNS, POINTS, GROUPS].into_iter().filter(|name| is_ours(&from.folder.join(name))) {
        let file = from.folder.join(name);
        let bytes = fs::read(&file).map_err(ExperimentError::io(&file))?;
        edition.write(&format!("{prefix}{name}"), |out| out.write_all(&bytes))?;
    }
    Ok(())
}

/// Names the baseline's rules that the sweep's experiment has dropped or loosened.
fn loosened(results: &Results, baseline: &Results) -> Option<String> {
    let (old, new) = (&baseline.manifest, &results.manifest);
    let kinds = [
        ("tolerances", new.tolerances.is_looser_than(&old.tolerances)),
        ("expect", old.expect.iter().any(|it| !new.expect.contains(it))),
        ("require", old.require.iter().any(|it| !new.require.contains(it))),
    ];
    let kinds: Vec<_> =
        kinds.iter().filter(|(_, is_looser)| *is_looser).map(|(name, _)| format!("`{name}`")).collect();
    (!kinds.is_empty()).then(|| {
        format!(
            "the experiment changes {}; the baseline's own rules hold too, until --accept",
            kinds.join(" and ")
        )
    })
}

/// A check that passes says only that nothing got worse, so it names the points that fail their players all the same.
fn falling_short(results: &Results) -> Option<String> {
    let standard = results.manifest.standard();
    let mut short = results.points.iter().filter(|point| !point.shortfalls(&standard).is_empty());
    let first = short.next()?;
    let (place, service) = (results.manifest.describe(&first.labels), first.service().unwrap_or_default());
    Some(format!(
        "{} of {} points fail their players, such as {place}: {service}",
        short.count() + 1,
        results.points.len()
    ))
}

pub(super) fn unfinished(results: &Results) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (at, point) in results.points.iter().enumerate() {
        let gap = point.runs.iter().find_map(|run| match &run.status {
            Status::Finished => None,
            Status::Failed(reason) => Some(format!("seed {} failed: {reason}", run.seed)),
            Status::Missing => Some(format!("seed {} is missing", run.seed)),
        });
        let place = results.manifest.describe(&point.labels);
        findings.extend(gap.map(|gap| Finding::new(Outcome::Failed, &place, "runs", gap).at(at)));
    }
    findings
}
