//! From an experiment to its list of runs.

use std::collections::BTreeSet;

use super::axis::{CustomPolicy, MOST_POINTS, Step};
use super::error::{Done, ExperimentError, refuse};
use super::keys::Inputs;
use super::tables::is_fixed_column;
use super::{Experiment, Manifest, PlannedPoint, PlannedRun, machine};
use crate::scenario::{Override, Scenario, ScenarioError};
use crate::simulation::MODEL_VERSION;
use crate::world::{Mobility, TraceSizes};

const MOST_RUNS: u64 = 1_000_000;
/// What a tick costs whatever its size, in players.
const TICK_OVERHEAD: u64 = 1000;

/// How big each run of a point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// `players.count`.
    pub players: u64,
    /// Its ticks.
    pub ticks: u64,
    /// An estimate of its peak memory.
    pub memory_bytes: u64,
}

impl Size {
    /// A guess at a tick's cost, for ordering runs and telling the time left.
    pub(super) fn tick_work(self) -> u64 {
        self.players + TICK_OVERHEAD
    }

    pub(super) fn work(self) -> u64 {
        self.tick_work().saturating_mul(self.ticks)
    }
}

/// An experiment whose every point is valid. A point's scenario is built when needed, so a long sweep stays small.
#[derive(Debug)]
pub struct Sweep {
    experiment: Experiment,
    manifest: Manifest,
    sizes: Vec<Size>,
    pub(super) inputs: Inputs,
}

impl Sweep {
    /// Validates every point, and reads every input file to key the runs.
    pub fn plan(experiment: Experiment) -> Done<Self> {
        let count = count_points(&experiment)?;
        let manifest = Manifest {
            format: Manifest::FORMAT,
            model_version: MODEL_VERSION,
            name: experiment.name.clone(),
            command: experiment.command.clone(),
            axes: experiment.axes.iter().map(|axis| axis.columns.clone()).collect(),
            require: experiment.require.clone(),
            expect: experiment.expect.clone(),
            tolerances: experiment.tolerances.clone(),
            points: Vec::with_capacity(count),
        };
        let varies_count = manifest.columns().any(|column| column == "players.count");
        let mut sweep =
            Self { experiment, manifest, sizes: Vec::with_capacity(count), inputs: Inputs::default() };
        let (mut traces, free_bytes) =
            (TraceSizes::default(), machine::available_memory_bytes().unwrap_or(u64::MAX));
        for point in 0..count {
            let labels: Vec<_> = sweep.steps(point).iter().flat_map(|step| step.labels.clone()).collect();
            let scenario = sweep.scenario(point).map_err(|mut error| {
                if !labels.is_empty() {
                    error.reason += &format!(" (at {})", sweep.manifest.describe(&labels));
                }
                error
            })?;
            if varies_count && matches!(scenario.mobility, Mobility::Trace(_)) {
                return refuse(
                    "a trace sets the players itself, so players.count cannot be varied; vary mobility.tiles",
                );
            }
            let policy = sweep.policy(point).map(|policy| policy.identity.clone());
            let fingerprint = sweep.inputs.fingerprint(&scenario, policy.as_deref())?;
            let seeds =
                (0..sweep.experiment.seeds).map(|replication| scenario.seed.wrapping_add(replication));
            let runs = seeds.map(|seed| PlannedRun { seed, key: fingerprint.key(seed) }).collect();
            sweep.manifest.points.push(PlannedPoint { labels, runs });
            let (ticks, memory_bytes) =
                (scenario.time.ticks(), scenario.memory_bytes_with(&mut traces, free_bytes));
            sweep.sizes.push(Size { players: scenario.players.count, ticks, memory_bytes });
        }
        Ok(sweep)
    }

    /// Its points and runs.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// How big each point's runs are.
    pub fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    /// The scenario of a point's first replication. Points count from 0, as in the manifest.
    pub fn scenario(&self, point: usize) -> Result<Scenario, ScenarioError> {
        let steps = self.steps(point);
        let own = steps.iter().rev().find_map(|step| step.scenario.as_deref());
        let mut draft = own.unwrap_or(&self.experiment.scenario).clone();
        let is_varied =
            |old: &Override| steps.iter().flat_map(|step| &step.set).any(|new| new.key() == old.key());
        let mut changes: Vec<&Override> = self.experiment.set.iter().filter(|old| !is_varied(old)).collect();
        for new in steps.iter().flat_map(|step| &step.set) {
            // A structure is replaced before anything inside it changes, so that no change is silently undone.
            let is_inside = |old: &&Override| new.covers(old.key()) && new.key() != old.key();
            let (inside, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_inside);
            changes = [others, vec![new], inside].concat();
        }
        changes.into_iter().try_for_each(|change| draft.apply(change))?;
        draft.validated()
    }

    pub(super) fn policy(&self, point: usize) -> Option<&CustomPolicy> {
        self.steps(point).into_iter().rev().find_map(|step| step.policy.as_ref())
    }

    fn steps(&self, mut point: usize) -> Vec<&Step> {
        let mut steps = Vec::new();
        for axis in self.experiment.axes.iter().rev() {
            steps.insert(0, &axis.steps[point % axis.steps.len()]);
            point /= axis.steps.len();
        }
        steps
    }
}

/// Also refuses axes whose labels would not say what was run.
fn count_points(experiment: &Experiment) -> Done<usize> {
    let (mut columns, mut varied) = (BTreeSet::new(), BTreeSet::new());
    for axis in &experiment.axes {
        let name = axis.columns.join(", ");
        if let Some(column) = axis.columns.iter().find(|column| !columns.insert(*column)) {
            return refuse(format!("{column} is varied twice"));
        }
        let varies_seed = axis.steps.iter().all(|step| step.set.iter().any(|change| change.key() == "seed"));
        if let Some(column) =
            axis.columns.iter().find(|it| is_fixed_column(it) && !(*it == "seed" && varies_seed))
        {
            return refuse(format!(
                "an axis cannot be called `{column}`: the result tables have such a column"
            ));
        }
        if axis.steps.is_empty() {
            return refuse(format!("{name} has no values"));
        }
        let mut labels = BTreeSet::new();
        if let Some(step) = axis.steps.iter().find(|step| !labels.insert(&step.labels)) {
            return refuse(format!("{name} has the value {} twice", step.labels.join(", ")));
        }
        let keys: BTreeSet<_> = axis.steps.iter().flat_map(|step| &step.set).map(Override::key).collect();
        for key in keys {
            // An axis may override what a file sets, but a `--set` that changes no point is a mistake.
            let is_typed = |change: &Override| change.key() == key && change.written_at.is_none();
            if axis.columns.iter().any(|it| it == key) && experiment.set.iter().any(is_typed) {
                return refuse(format!(
                    "{key} is both set and varied; to fix its value, vary it over that one"
                ));
            }
            if !varied.insert(key) {
                return refuse(format!("{key} is changed by two axes"));
            }
        }
    }
    let points = experiment.axes.iter().fold(1_usize, |points, axis| points.saturating_mul(axis.steps.len()));
    let runs = (points as u64).saturating_mul(experiment.seeds);
    if points > MOST_POINTS || !(1..=MOST_RUNS).contains(&runs) {
        let limits = format!("allowed: up to {MOST_POINTS} points, and 1 to {MOST_RUNS} runs");
        return Err(ExperimentError::Refused(format!(
            "{points} points with {} seeds; {limits}",
            experiment.seeds
        )));
    }
    Ok(points)
}
