//! experiment.json: what a result folder should hold.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::{Done, refuse};
use super::expectation::Expectation;
use super::files::{self, MANIFEST, PROVENANCE, read_json, read_versioned};
use super::keys::KEY_DIGITS;
use super::tolerance::Tolerances;
use super::writing::{Edition, is_ours};
use super::{Provenance, Remarks, Requirement, run_dir};
use crate::metrics::Standard;
use crate::scenario::Scenario;

/// Where and how closely to search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SearchRange {
    pub first: u64,
    pub least: u64,
    pub most: u64,
    pub precision: f64,
    pub seeds: u64,
}

/// The column that names a run's policy.
pub(super) const POLICY: &str = "policy";

/// Which job a folder's runs were done for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[default]
    Sweep,
    Comparison {
        baseline: Option<String>,
    },
    /// Release 0.1.0 did not keep the search's settings.
    Capacity {
        search: Option<SearchRange>,
    },
    Verification,
}

/// The points and runs of a sweep, finished or not, as stored in experiment.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of the folder's layout.
    pub format: u32,
    /// The version of the model that the runs used.
    pub model_version: u32,
    /// The experiment's name.
    pub name: String,
    #[serde(default)]
    pub(crate) kind: Kind,
    /// Each axis's columns.
    pub axes: Vec<Vec<String>>,
    /// The service that players need.
    pub require: Vec<Requirement>,
    /// What a check demands.
    pub expect: Vec<Expectation>,
    /// How far a check lets metrics move from a baseline.
    pub tolerances: Tolerances,
    /// The lines of the first point's scenario, with its files by their names in the provenance.
    #[serde(default)]
    pub(super) scenario: Vec<String>,
    /// Every point; the last axis changes fastest.
    pub points: Vec<PlannedPoint>,
    /// What made it, which is stored beside it.
    #[serde(skip)]
    pub(crate) provenance: Option<Provenance>,
}

/// One combination of the axes' steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlannedPoint {
    /// A label for each of [`Manifest::columns`].
    pub labels: Vec<String>,
    /// The settings in which it differs from the first point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) set: Vec<(String, String)>,
    /// The label of the user's own balancer, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// Its replications.
    pub runs: Vec<PlannedRun>,
}

/// One replication of a point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlannedRun {
    /// Its seed.
    pub seed: u64,
    /// The name of its folder under `runs/`.
    pub key: String,
}

impl Manifest {
    /// The version of the layout that this release writes.
    pub const FORMAT: u32 = 1;

    /// Reads a result folder's experiment.json.
    pub fn load(folder: &Path) -> Done<Self> {
        let path = folder.join(MANIFEST);
        if !path.is_file() {
            return refuse(format!("{} holds no sweep: it has no {MANIFEST}", folder.display()));
        }
        let manifest: Self = read_versioned(&path, Self::FORMAT)?;
        let is_key =
            |key: &str| key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit());
        let columns = manifest.columns().count();
        let is_sound = |point: &PlannedPoint| {
            point.labels.len() == columns
                && !point.runs.is_empty()
                && point.runs.iter().all(|run| is_key(&run.key))
        };
        if manifest.points.is_empty() || !manifest.points.iter().all(is_sound) {
            return refuse(format!("{} is damaged; run the sweep again", path.display()));
        }
        let kind = if manifest.scenario.is_empty() {
            manifest.kind_in_first_release(folder)?
        } else {
            manifest.kind.clone()
        };
        Ok(Self { kind, provenance: Provenance::load(folder)?, ..manifest })
    }

    /// Release 0.1.0 tells its kind by the files beside it, and by the command that it kept.
    fn kind_in_first_release(&self, folder: &Path) -> Done<Kind> {
        let stored: serde_json::Value = read_json(&folder.join(MANIFEST))?;
        let leaderboard = folder.join(files::LEADERBOARD[0]);
        let is_compared = stored["command"].as_str().is_some_and(|it| it.starts_with("hexpeer compare "));
        let baseline = || {
            let row = csv::Reader::from_path(&leaderboard).ok()?.records().next()?.ok()?;
            let mut policies = self.points.iter().filter_map(|point| point.labels.last());
            policies
                .find(|policy| Some(policy.as_str()) == row.get(1).map(|it| it.trim_start_matches('\'')))
                .cloned()
        };
        Ok(if self.compares_policies() && (is_compared || is_ours(&leaderboard)) {
            Kind::Comparison { baseline: baseline() }
        } else if is_ours(&folder.join(files::CAPACITY)) {
            Kind::Capacity { search: None }
        } else {
            Kind::Sweep
        })
    }

    /// Adds it and its provenance to an edition, with names that begin with `prefix`. The inputs' paths are stored
    /// from `home`, or not at all.
    pub(super) fn write(&self, edition: &Edition, prefix: &str, home: Option<&Path>) -> Done {
        edition.write_json(&format!("{prefix}{MANIFEST}"), self)?;
        let provenance = self.provenance.iter().map(|it| it.stored_in(home));
        provenance.into_iter().try_for_each(|it| edition.write_json(&format!("{prefix}{PROVENANCE}"), &it))
    }

    /// Whether both plan the same runs under the same labels.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let plan = |it: &'_ Self| {
            it.points.iter().map(|point| (point.labels.clone(), point.runs.clone())).collect::<Vec<_>>()
        };
        self.axes == other.axes && plan(self) == plan(other)
    }

    /// What must be said of the plan itself.
    pub(super) fn remarks(&self) -> Remarks {
        let sets = |point: &PlannedPoint, key: &str| point.set.iter().any(|(set, _)| set.starts_with(key));
        let sends_every_tick = self.scenario.iter().any(|line| line.trim() == "send: EveryTick,");
        let is_misleading = sends_every_tick
            && self.points.iter().any(|it| sets(it, "time.tick_hz") && !sets(it, "updates.send"));
        let note = "updates.send is EveryTick, so varying time.tick_hz varies the game's update rate; to change only the resolution, set updates.send=Periodic(rate_hz: 10)";
        Remarks::noting(is_misleading.then(|| note.into()))
    }

    /// What a point must meet to pass.
    pub fn standard(&self) -> Standard {
        Standard::new(&self.require)
    }

    /// A point's scenario, with its files by their names. Release 0.1.0 kept it with the runs alone, which a baseline lacks.
    pub(crate) fn scenario(&self, folder: &Path, point: usize) -> Done<Option<Scenario>> {
        let point = &self.points[point];
        let text = match self.scenario.is_empty() {
            true => fs::read_to_string(run_dir(folder, &point.runs[0].key).join(files::SCENARIO)).ok(),
            false => Some(self.scenario.join("\n")),
        };
        Ok(text.map(|text| Scenario::from_stored(&text, &point.set)).transpose()?)
    }

    /// The names of the varied keys, in the order of the tables' columns.
    pub fn columns(&self) -> impl Iterator<Item = &str> + Clone {
        self.axes.iter().flatten().map(String::as_str)
    }

    /// Whether it was run to rank policies, and has a leaderboard.
    pub fn is_comparison(&self) -> bool {
        matches!(self.kind, Kind::Comparison { .. })
    }

    /// Whether it was run to hold the fast network against the packet one.
    pub fn is_verification(&self) -> bool {
        self.kind == Kind::Verification
    }

    /// Whether its last axis is `policy`, as a comparison's is.
    pub fn compares_policies(&self) -> bool {
        self.columns().last() == Some(POLICY)
    }

    /// A point's labels as `key=value` pairs, for messages.
    pub fn describe(&self, labels: &[String]) -> String {
        describe(self.columns().zip(labels.iter().map(String::as_str)))
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &PlannedRun> {
        self.points.iter().flat_map(|point| &point.runs)
    }
}

pub(super) fn describe<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let pairs: Vec<_> = pairs.map(|(column, label)| format!("{column}={label}")).collect();
    if pairs.is_empty() { "the scenario".into() } else { pairs.join(", ") }
}
