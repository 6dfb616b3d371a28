//! The commands that fill a result folder.

use std::io;
use std::path::{Path, PathBuf};

use hexpeer::Simulation;
use hexpeer::experiment::compare::Comparison;
use hexpeer::experiment::{Axis, Event, Experiment, Observer, Requirement, Sweep, TickRow};
use hexpeer::internal::{
    Calibrator, CapacitySearch, HostTables, Pool, PositionsWriter, Recording, ReplayRecorder, Rerun, Tuning,
    Verification, Yardstick, split_values,
};
use pyo3::prelude::*;

use crate::cli::hooks::record_replays;
use crate::cli::run::located;
use crate::cli::sweep::override_requirements;
use crate::errors::refusal;
use crate::policy::Entrant;
use crate::request::{Job, Request};
use crate::threads::{Done, Watch};

impl Observer for Watch {
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()> {
        let (done, ticks) = (row.tick + 1, simulation.ticks());
        self.advance(done as f64 / ticks as f64, done, ticks, "ticks");
        Ok(())
    }
}

#[pyfunction]
pub fn run(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policy: Option<Entrant>,
    positions: Option<PathBuf>,
) -> PyResult<()> {
    request.carry_out(py, move |Job { request, runner, watch }| {
        let draft = request.draft()?;
        let scenario = draft.validated_within(runner.memory_bytes)?;
        Pool::new(runner.threads)?.run(Pool::weight(&scenario), || {
            let balancer = policy.map(|policy| policy.into_policy(watch).start(&scenario)).transpose()?;
            let mut recording =
                Recording::new(&scenario, balancer).map_err(|error| located(&draft, error))?;
            if let Some(file) = &positions {
                recording.observe(Box::new(PositionsWriter::create(file, &scenario)?));
            }
            recording.observe(Box::new(ReplayRecorder::detailed()));
            recording.observe(Box::new(HostTables::default()));
            recording.observe(Box::new(watch.clone()));
            recording.stop_on(&runner.stop);
            recording.run(&folder).map(drop)
        })
    })
}

/// Does the runs that the folder lacks.
fn fill(Job { mut runner, .. }: Job<'_>, sweep: &Sweep, folder: &Path) -> Done {
    record_replays(&mut runner, sweep.manifest());
    runner.run(sweep, folder).map(drop)
}

fn requirements(texts: &[String]) -> Done<Vec<Requirement>> {
    texts.iter().map(|text| text.parse().map_err(|error| refusal(format!("in `{text}`: {error}")))).collect()
}

/// A setting's values: a list, or text as `--vary` takes it.
#[derive(FromPyObject)]
pub enum Values {
    Text(String),
    List(Vec<String>),
}

impl Values {
    fn text(&self, key: &str) -> String {
        match self {
            Self::Text(text) => format!("{key}={text}"),
            Self::List(values) => format!("{key}={}", values.join(",")),
        }
    }

    fn axis(&self, key: &str) -> Done<Axis> {
        match self {
            Self::Text(_) => Ok(self.text(key).parse()?),
            Self::List(values) => Ok(Axis::values(key, values)),
        }
    }
}

/// `hexpeer._commands.Design`. The settings of one axis move together.
#[derive(FromPyObject)]
pub struct Design {
    axes: Vec<Vec<(String, Values)>>,
    sample: Option<u64>,
    seeds: Option<u64>,
    require: Vec<String>,
}

impl Design {
    fn apply(&self, experiment: &mut Experiment) -> Done {
        override_requirements(experiment, requirements(&self.require)?);
        if let Some(count) = self.sample {
            let ranges: Vec<_> = self.axes.iter().flatten().map(|(key, values)| values.text(key)).collect();
            return Ok(experiment.sample(count, &ranges)?);
        }
        for settings in &self.axes {
            let axes = settings.iter().map(|(key, values)| values.axis(key));
            let zipped = axes.reduce(|all, next| Ok(all?.zip(next?)?)).transpose()?;
            zipped.into_iter().for_each(|axis| experiment.vary(axis));
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.axes.is_empty() && self.require.is_empty() && self.sample.or(self.seeds).is_none()
    }
}

#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policy: Option<Entrant>,
    design: Design,
) -> PyResult<()> {
    request.carry_out(py, move |job| {
        let (request, policy) = (job.request, policy.map(|policy| policy.into_policy(job.watch)));
        if request.text.is_none() && request.name.join("experiment.json").is_file() {
            if !(request.changes.is_empty() && design.is_empty()) {
                return Err(refusal("a result folder is rerun as it is; to change it, give its scenario or its experiment file"));
            }
            return match Rerun::load(&request.name, &[], policy.as_slice())? {
                Rerun::Sweep(sweep) => fill(job, &sweep, &folder),
                Rerun::Capacity(search) => search.run(&job.runner, &folder).map(drop),
                _ => Err(refusal("this folder cannot be rerun")),
            };
        }
        let mut experiment = request.experiment(design.seeds)?;
        experiment.policy = policy;
        design.apply(&mut experiment)?;
        fill(job, &Sweep::plan(experiment)?, &folder)
    })
}

/// A built-in policy as RON, or one of the user's.
#[derive(FromPyObject)]
pub enum Contender {
    BuiltIn(String),
    Own(Entrant),
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policies: Option<Vec<Contender>>,
    baseline: Option<String>,
    seeds: Option<u64>,
    yardstick: bool,
) -> PyResult<()> {
    request.carry_out(py, move |job| {
        let mut comparison = Comparison::new(job.request.experiment(seeds)?);
        comparison.baseline = baseline;
        if policies.is_none() {
            comparison.enter_listed();
        }
        for policy in policies.into_iter().flatten() {
            match policy {
                Contender::BuiltIn(list) => {
                    split_values(&list).into_iter().for_each(|it| _ = comparison.enter(it))
                }
                Contender::Own(entrant) => _ = comparison.enter_policy(entrant.into_policy(job.watch)),
            }
        }
        let sweep = comparison.plan()?;
        fill(job, &sweep, &folder)?;
        if yardstick { Yardstick::measure(&sweep, &folder).map(drop) } else { Ok(()) }
    })
}

#[pyfunction]
pub fn tune(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policy: String,
    budget: usize,
) -> PyResult<()> {
    request.carry_out(py, move |job| {
        Tuning::plan(job.request.experiment(None)?, &policy, budget)?.run(&job.runner, &folder).map(drop)
    })
}

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policy: Option<Entrant>,
    seeds: Option<u64>,
) -> PyResult<()> {
    request.carry_out(py, move |job| {
        let mut experiment = Experiment::new(job.request.draft()?);
        experiment.seeds = seeds.unwrap_or(Verification::SEEDS);
        experiment.policy = policy.map(|policy| policy.into_policy(job.watch));
        fill(job, &Verification::plan(experiment)?, &folder)
    })
}

/// `hexpeer._commands.Search`.
#[derive(FromPyObject)]
pub struct Search {
    require: Vec<String>,
    least: Option<u64>,
    most: Option<u64>,
    precision: Option<f64>,
    seeds: Option<u64>,
}

#[pyfunction]
pub fn capacity(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    policy: Option<Entrant>,
    search: Search,
) -> PyResult<()> {
    request.carry_out(py, move |Job { request, mut runner, watch }| {
        let Search { require, least, most, precision, seeds } = search;
        let mut search = CapacitySearch::new(request.draft()?, requirements(&require)?);
        (search.least, search.most) = (least.unwrap_or(search.least), most.unwrap_or(search.most));
        (search.precision, search.seeds) =
            (precision.unwrap_or(search.precision), seeds.unwrap_or(search.seeds));
        search.policy = policy.map(|policy| policy.into_policy(watch));
        // How many counts remain is not known, so the last one tried stands in for a share.
        runner.listener = Box::new(|event| {
            if matches!(event, Event::Notice(_)) {
                watch.hear(event);
            }
        });
        search.run(&runner, &folder).map(drop)
    })
}

#[pyfunction]
pub fn calibrate(
    py: Python<'_>,
    request: Request,
    folder: PathBuf,
    measurements: PathBuf,
    predict: Option<PathBuf>,
    columns: Vec<String>,
    fit: Vec<String>,
) -> PyResult<()> {
    request.carry_out(py, move |job| {
        let mut calibrator = Calibrator::new(job.request.draft()?, measurements);
        calibrator.columns =
            columns.iter().map(|column| column.parse().map_err(refusal)).collect::<Done<_>>()?;
        (calibrator.predict, calibrator.fit) = (predict, fit);
        calibrator.run(&job.runner, &folder).map(drop)
    })
}
