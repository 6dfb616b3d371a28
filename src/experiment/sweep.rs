//! From an experiment to its list of runs.

use std::collections::{BTreeMap, BTreeSet};

use super::axis::{CustomPolicy, MOST_POINTS, Step};
use super::error::{Done, ExperimentError, refuse};
use super::keys::Inputs;
use super::tables::is_fixed_column;
use super::{Experiment, Manifest, PlannedPoint, PlannedRun, Provenance, machine};
use crate::architecture::FirstPartition;
use crate::scenario::{Override, Scenario, ScenarioError};
use crate::simulation::{MODEL_VERSION, Needs, SimulationError};
use crate::world::{Mobility, TraceSizes};

const MOST_RUNS: u64 = 1_000_000;
/// What a tick costs whatever its size, in players.
const TICK_OVERHEAD: u64 = 1000;
/// What following a packet costs, in players for a tick.
const PACKET_WORK: u64 = 5;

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
    /// An estimate of the packets that it follows; 0 unless `network.model` is `Packets`.
    pub packets: u64,
}

impl Size {
    /// A guess at a tick's cost, for ordering runs and telling the time left.
    pub(super) fn tick_work(self) -> u64 {
        (self.players + TICK_OVERHEAD)
            .saturating_add(PACKET_WORK.saturating_mul(self.packets / self.ticks.max(1)))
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
            kind: experiment.kind.clone(),
            scenario: Vec::new(),
            provenance: None,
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
        let (mut first, mut first_seeds) = (None, BTreeMap::new());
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
            let planned = sweep.plan_point(point, labels, &scenario, &mut first)?;
            // Two points may be the same runs under two names, but not partly so.
            for run in &planned.runs {
                if *first_seeds.entry(run.key.clone()).or_insert(scenario.seed) != scenario.seed {
                    return refuse(format!(
                        "seed {} would be counted at two points, since replications count up from a point's seed; vary the seed or give --seeds, not both",
                        run.seed
                    ));
                }
            }
            sweep.manifest.points.push(planned);
            let Needs { memory_bytes, messages: packets } = scenario.needs(&mut traces, free_bytes);
            sweep.sizes.push(Size {
                players: scenario.players.count,
                ticks: scenario.time.ticks(),
                memory_bytes,
                packets,
            });
        }
        sweep.manifest.provenance = Some(Provenance::now(sweep.inputs.list(None)));
        Ok(sweep)
    }

    /// `first` is the first point's scenario as it is stored.
    fn plan_point(
        &mut self,
        point: usize,
        mut labels: Vec<String>,
        scenario: &Scenario,
        first: &mut Option<Scenario>,
    ) -> Done<PlannedPoint> {
        let policy = self.policy(point).map(|policy| policy.identity.clone());
        scenario.ensure_plugged_in(policy.is_some(), false).map_err(SimulationError::from)?;
        let fingerprint = self.inputs.fingerprint(scenario, policy.as_deref())?;
        let seeds = self.steps(point).iter().find_map(|step| step.seeds).unwrap_or(self.experiment.seeds);
        let seeds = (0..seeds).map(|replication| scenario.seed.wrapping_add(replication));
        let runs = seeds.map(|seed| PlannedRun { seed, key: fingerprint.key(seed) }).collect();
        let stored = Scenario { plugged_in: Vec::new(), ..scenario.clone() }.with_paths(|path| {
            let name = self.inputs.name(path);
            labels.iter_mut().for_each(|label| *label = label.replace(&*path.to_string_lossy(), name));
            name.into()
        });
        if first.is_none() {
            self.manifest.scenario = stored.to_ron()?.lines().map(String::from).collect();
        }
        let differences = first.get_or_insert_with(|| stored.clone()).differences(&stored)?;
        Ok(PlannedPoint {
            labels,
            set: differences.into_iter().map(|it| (it.key, it.after)).collect(),
            policy,
            runs,
        })
    }

    /// Groups its columns into other axes.
    pub(super) fn with_axes(mut self, axes: Vec<Vec<String>>) -> Self {
        self.manifest.axes = axes;
        self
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
        if self.experiment.shares_start {
            draft.scenario_mut().hosting.first_partition.get_or_insert(FirstPartition::Shared);
        }
        draft.validated()
    }

    pub(super) fn policy(&self, point: usize) -> Option<&CustomPolicy> {
        self.steps(point)
            .into_iter()
            .rev()
            .find_map(|step| step.policy.as_ref())
            .or(self.experiment.policy.as_ref())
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
