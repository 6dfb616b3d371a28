//! Reading a sweep's folder back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::manifest::describe;
use super::{Manifest, PlannedPoint, PlannedRun, Remarks, store};
use crate::metrics::{Breach, Group, GroupId, Metric, Standard};
use crate::stats::Estimate;

static NAMES: LazyLock<Arc<[String]>> =
    LazyLock::new(|| Metric::all().map(|metric| metric.name().into()).collect());

/// A sweep's results so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// Where they were read.
    pub folder: PathBuf,
    /// What the sweep should hold.
    pub manifest: Manifest,
    /// One for each of the manifest's points.
    pub points: Vec<PointResult>,
}

/// The replications of one point.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PointResult {
    /// A label for each of [`Manifest::columns`].
    pub labels: Vec<String>,
    /// Every planned run, in the order of seeds.
    pub runs: Vec<RunResult>,
}

/// How a run stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has results.
    Finished,
    /// It failed, for this reason.
    Failed(String),
    /// It has not been done.
    #[default]
    Missing,
}

/// One row of runs.csv.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunResult {
    /// Its seed.
    pub seed: u64,
    /// The name of its folder under `runs/`.
    pub key: String,
    /// Whether it finished.
    pub status: Status,
    /// A hash of its players and their movement; empty unless it finished.
    pub world_hash: String,
    /// A hash of everything that it did; empty unless it finished.
    pub state_hash: String,
    /// Its notes and its drift.
    pub remarks: Remarks,
    /// Delay and loss for each network area and each class of player.
    pub groups: Vec<(GroupId, Group)>,
    /// The resource that saturated first or came nearest to it; empty if there is none.
    pub limited_by: String,
    /// The metrics of the release that wrote it.
    pub(super) names: Arc<[String]>,
    /// NaN stands for null, which halves the memory of a long sweep.
    pub(super) values: Box<[f64]>,
}

/// The points that differ only along one axis.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curve<'a> {
    /// The column and label of each other axis.
    pub fixed: Vec<(&'a str, &'a str)>,
    /// Each point with its number on the axis, in rising order.
    pub points: Vec<(f64, &'a PointResult)>,
}

impl Curve<'_> {
    /// The other axes' labels as `key=value` pairs.
    pub fn describe(&self) -> String {
        describe(self.fixed.iter().copied())
    }
}

impl RunResult {
    pub(super) fn unfilled(run: &PlannedRun) -> Self {
        Self { seed: run.seed, key: run.key.clone(), ..Self::default() }
    }

    /// Takes what the sweep's folder has stored of it, if anything.
    pub(super) fn read(&mut self, folder: &Path) {
        if let Some(summary) = store::summary(folder, &self.key) {
            self.values = NAMES.iter().map(|name| summary.metric(name).unwrap_or(f64::NAN)).collect();
            (self.status, self.names, self.remarks) =
                (Status::Finished, NAMES.clone(), Remarks::of(&summary));
            self.limited_by = summary.limit.map(|limit| limit.resource).unwrap_or_default();
            (self.world_hash, self.state_hash) = (summary.world_hash, summary.state_hash);
            self.groups = summary.groups.into_iter().collect();
        } else if let Some(reason) = store::failure(folder, &self.key) {
            self.status = Status::Failed(reason);
        }
    }

    /// How one area or class fared; `None` if none of its deliveries was sampled.
    pub fn group(&self, id: &GroupId) -> Option<&Group> {
        self.groups.iter().find(|(known, _)| known == id).map(|(_, group)| group)
    }

    /// A metric by name; `None` if it is null or unknown, or the run did not finish.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let value = self.values.get(self.names.iter().position(|known| known == name)?)?;
        Some(*value).filter(|value| value.is_finite())
    }

    /// The names of the metrics that it was stored with, null or not.
    pub fn metric_names(&self) -> &[String] {
        &self.names
    }
}

impl PointResult {
    pub(super) fn unfilled(point: &PlannedPoint) -> Self {
        Self { labels: point.labels.clone(), runs: point.runs.iter().map(RunResult::unfilled).collect() }
    }

    /// As the stored runs stand.
    pub(super) fn of_runs(folder: &Path, point: &PlannedPoint) -> Self {
        let mut point = Self::unfilled(point);
        point.runs.iter_mut().for_each(|run| run.read(folder));
        point
    }

    /// The user's requirements that its means break, and then the standard's other bounds that any of its runs does.
    pub fn breaches(&self, standard: &Standard) -> Vec<Breach> {
        let own = standard.own().iter().map(|bound| (*bound, self.mean(bound.metric.name())));
        own.filter(|(bound, mean)| !bound.is_met_by(*mean)).chain(self.shortfalls(standard)).collect()
    }

    /// The standard's added bounds that any of its runs breaks, each with the first such value.
    pub fn shortfalls(&self, standard: &Standard) -> Vec<Breach> {
        let all: Vec<_> =
            self.finished().flat_map(|run| standard.shortfalls(|name| run.metric(name))).collect();
        standard
            .bounds()
            .filter_map(|bound| all.iter().find(|(broken, _)| broken == bound).copied())
            .collect()
    }

    /// Whether all its runs finished, and it breaks no bound.
    pub fn passes(&self, standard: &Standard) -> bool {
        self.finished().count() == self.runs.len() && self.breaches(standard).is_empty()
    }

    /// What its delay leaves out, in words.
    pub fn service(&self) -> Option<String> {
        Standard::service_in_words(|name| self.mean(name))
    }

    /// The notes and the drift of its runs.
    pub fn remarks(&self) -> Remarks {
        self.finished().fold(Remarks::default(), |all, run| all.join(&run.remarks))
    }

    /// Its runs that have results.
    pub fn finished(&self) -> impl Iterator<Item = &RunResult> + Clone {
        self.runs.iter().filter(|run| run.status == Status::Finished)
    }

    /// A metric's mean over the finished runs; `None` if there are none, or it is null in any of them: a mean of the
    /// rest would flatter it.
    pub fn estimate(&self, metric: &str) -> Option<Estimate> {
        Estimate::of(&self.finished().map(|run| run.metric(metric)).collect::<Option<Vec<_>>>()?)
    }

    /// Its 95% interval, as far as the metric can reach: none is below 0, and no share above 1.
    pub fn interval(&self, metric: &str) -> Option<(f64, f64)> {
        let (estimate, most) =
            (self.estimate(metric)?, if metric.ends_with("_share") { 1.0 } else { f64::MAX });
        estimate
            .interval()
            .map(|(low, high)| (low.max(estimate.mean.min(0.0)), high.min(estimate.mean.max(most))))
    }

    /// The mean alone.
    pub fn mean(&self, metric: &str) -> Option<f64> {
        self.estimate(metric).map(|estimate| estimate.mean)
    }
}

impl Results {
    /// As the stored runs stand, whatever the folder's tables say.
    pub(super) fn of_runs(folder: &Path, manifest: &Manifest) -> Self {
        let points = manifest.points.iter().map(|point| PointResult::of_runs(folder, point)).collect();
        Self { folder: folder.to_owned(), manifest: manifest.clone(), points }
    }

    /// The notes and the drift of all its runs.
    pub fn remarks(&self) -> Remarks {
        self.points.iter().fold(self.manifest.remarks(), |all, point| all.join(&point.remarks()))
    }

    /// Groups the points into curves along a column. There are none unless its labels are numbers.
    pub fn curves(&self, along: &str) -> Vec<Curve<'_>> {
        let Some(at) = self.manifest.columns().position(|column| column == along) else { return Vec::new() };
        let zipped = self.manifest.axes.iter().find(|axis| axis.iter().any(|column| column == along));
        let is_other = |column: &str| zipped.is_none_or(|axis| axis.iter().all(|own| own != column));
        let (mut curves, mut places) = (Vec::<Curve<'_>>::new(), BTreeMap::new());
        for point in &self.points {
            let Ok(x) = point.labels[at].parse::<f64>() else { return Vec::new() };
            let pairs = self.manifest.columns().zip(point.labels.iter().map(String::as_str));
            let fixed: Vec<_> = pairs.filter(|(column, _)| is_other(column)).collect();
            let place = *places.entry(fixed.clone()).or_insert_with(|| {
                curves.push(Curve { fixed, points: Vec::new() });
                curves.len() - 1
            });
            curves[place].points.push((x, point));
        }
        curves.iter_mut().for_each(|curve| curve.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        curves
    }
}
