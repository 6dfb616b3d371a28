//! A run that Python steps.

use std::sync::{Mutex, MutexGuard, TryLockError};

use hexpeer::architecture::FirstPartition;
use hexpeer::balance::Balancer;
use hexpeer::internal::Pool;
use hexpeer::metrics::{Metric, Value};
use hexpeer::scenario::Draft;
use hexpeer::{Invalid, Scenario, SimulationError};
use pyo3::prelude::*;

use crate::arrays::{Array, floats, integers};
use crate::cells::{Cells, Observation};
use crate::cli::run::located;
use crate::errors::{RunError, exception, refusal};
use crate::folders::summary_and_notes;
use crate::policy::{Bystander, Entrant, GridMeasures, RawView, measures, raw_view};
use crate::request::{Job, Request};
use crate::threads::{Crew, Done, Watch};

/// Fewer players than this gain little from more threads.
const PARALLEL_FROM_PLAYERS: u64 = 20_000;

/// A scenario that has been checked, from which runs can be started.
#[pyclass(frozen, module = "_hexpeer.native")]
pub struct Setup {
    draft: Draft,
    scenario: Scenario,
    threads: usize,
    memory_bytes: u64,
}

impl Setup {
    fn start(
        &self,
        py: Python<'_>,
        scenario: &Scenario,
        watch: Watch,
        balancer: impl FnOnce() -> Done<Option<Box<dyn Balancer>>> + Send,
    ) -> PyResult<Simulation> {
        let build = || {
            let builder = hexpeer::Simulation::builder(scenario);
            let builder = balancer()?.into_iter().fold(builder, |builder, it| builder.balancer(it));
            builder.build().map_err(|error| located(&self.draft, error))
        };
        let mut crew = Crew::new(self.threads);
        let run = watch.settle(py.detach(|| crew.run(Pool::weight(scenario), build)))?;
        Ok(Simulation { state: Mutex::new((run, crew)), watch, memory_bytes: self.memory_bytes })
    }
}

#[pymethods]
impl Setup {
    #[new]
    fn new(py: Python<'_>, request: Request) -> PyResult<Self> {
        request.carry_out(py, |Job { request, runner, .. }| {
            let draft = request.draft()?;
            let scenario = draft.validated_within(runner.memory_bytes)?;
            let is_small = request.threads.is_none() && scenario.players.count < PARALLEL_FROM_PLAYERS;
            let threads = if is_small { 1 } else { runner.threads };
            Ok(Self { draft, scenario, threads, memory_bytes: runner.memory_bytes })
        })
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.scenario.seed
    }

    #[getter]
    fn tick_hz(&self) -> f64 {
        self.scenario.time.tick_hz
    }

    /// A run under the scenario's balancer, or this one.
    fn simulation(&self, py: Python<'_>, policy: Option<Entrant>) -> PyResult<Simulation> {
        let watch = Watch::default();
        let policy = policy.map(|policy| policy.into_policy(&watch));
        self.start(py, &self.scenario, watch, || {
            policy.map(|policy| policy.start(&self.scenario)).transpose()
        })
    }

    /// A run that is balanced through `act`. It starts as it would in a comparison.
    fn episode(&self, py: Python<'_>, seed: u64) -> PyResult<Simulation> {
        let mut scenario = self.scenario.clone();
        if scenario.policy().is_none() {
            let name = scenario.architecture.name();
            return Err(exception(refusal(format!("architecture: {name} has no regions to balance"))));
        }
        scenario.seed = seed;
        scenario.hosting.first_partition.get_or_insert(FirstPartition::Shared);
        self.start(py, &scenario, Watch::default(), || Ok(Some(Box::new(Bystander))))
    }
}

#[pyclass(frozen, module = "_hexpeer.native")]
pub struct Simulation {
    state: Mutex<(hexpeer::Simulation, Crew)>,
    watch: Watch,
    memory_bytes: u64,
}

impl Simulation {
    /// Waiting for it could be for ever: its own policy may be the one that asks.
    fn state(&self) -> PyResult<MutexGuard<'_, (hexpeer::Simulation, Crew)>> {
        self.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => RunError::new_err("the simulation is in the middle of a step"),
            TryLockError::Poisoned(_) => RunError::new_err("the engine panicked in an earlier step"),
        })
    }

    /// Works on the run with its own threads, and lets Python's go on.
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut hexpeer::Simulation) -> Done<T> + Send,
    ) -> PyResult<T> {
        let (run, crew) = &mut *self.state()?;
        self.watch.settle(py.detach(|| crew.run(Pool::weight(run.scenario()), || work(run))))
    }

    fn change(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut hexpeer::Simulation) -> Result<(), Invalid> + Send,
    ) -> PyResult<()> {
        self.work(py, |run| Ok(change(run).map_err(SimulationError::from)?))
    }
}

#[pymethods]
impl Simulation {
    /// The next tick's metrics; `None` after the last.
    fn step<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py>>> {
        let mut values = Vec::new();
        self.work(py, |run| step_into(run, &mut values))?;
        Ok((!values.is_empty()).then(|| floats(py, values)))
    }

    /// The ticks that have run, and those of the whole run.
    fn ticks(&self) -> PyResult<(u64, u64)> {
        let (run, _) = &*self.state()?;
        Ok((run.ticks_done(), run.ticks()))
    }

    fn grid<'py>(&self, py: Python<'py>) -> PyResult<GridMeasures<'py>> {
        let simulation = &self.state()?.0;
        Ok(measures(py, simulation.grid(), simulation.passages()))
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(floats(py, self.state()?.0.positions().flat_map(|it| it.at_m)))
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(integers(py, self.state()?.0.positions().map(|it| it.id)))
    }

    fn names(&self) -> PyResult<Vec<String>> {
        Ok(self.state()?.0.positions().map(|it| it.name.to_string()).collect())
    }

    fn regions<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(integers(py, self.state()?.0.player_regions()))
    }

    /// For each host: 1 if it works, and the utilisation of its three resources.
    fn hosts<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let rows = self.state()?.0.host_loads().into_iter().flat_map(|host| {
            let [cpu, uplink, downlink] =
                host.utilisation.filter(|_| host.is_working).unwrap_or([f64::NAN; 3]);
            [f64::from(host.is_working), cpu, uplink, downlink]
        });
        Ok(floats(py, rows))
    }

    fn scenario(&self) -> PyResult<String> {
        self.state()?.0.scenario().to_ron().map_err(exception)
    }

    fn summary(&self, py: Python<'_>) -> PyResult<(String, Vec<String>)> {
        self.work(py, |run| summary_and_notes(&run.summary()))
    }

    fn fail_host(&self, py: Python<'_>, host: u32) -> PyResult<()> {
        self.change(py, |run| run.fail_host(host))
    }

    fn restore_host(&self, py: Python<'_>, host: u32) -> PyResult<()> {
        self.change(py, |run| run.restore_host(host))
    }

    /// Adds an event, given as RON, unless the run would then need too much memory.
    fn add_event(&self, py: Python<'_>, event: &str) -> PyResult<()> {
        self.work(py, |run| {
            let mut scenario = run.scenario().clone();
            scenario.set(&format!("events.{}", scenario.events.len()), event)?;
            let checked = scenario.validate().and_then(|()| scenario.fits_in(self.memory_bytes));
            let added =
                checked.and_then(|()| scenario.events.pop().map_or(Ok(()), |event| run.add_event(event)));
            Ok(added.map_err(SimulationError::from)?)
        })
    }

    /// `players.count`, of which a login wave is a multiple.
    fn nominal_players(&self) -> PyResult<u64> {
        Ok(self.state()?.0.scenario().players.count)
    }

    fn view<'py>(&self, py: Python<'py>) -> PyResult<Option<RawView<'py>>> {
        Ok(self.state()?.0.load_view().map(|view| raw_view(py, view)))
    }

    /// Orders the moves of an action: a region for each cell.
    fn act(&self, action: &[u8], most_regions: usize) -> PyResult<()> {
        let (run, _) = &mut *self.state()?;
        let plan = run.load_view().map(|view| Cells::of(view, most_regions).plan(action)).transpose()?;
        run.order(plan.unwrap_or_default()).map_err(exception)
    }

    /// Runs until the next load report. Gives the ticks' metrics, the time of the last, and whether the run has ended.
    fn advance<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py>, f64, bool)> {
        let measured_at_s = |run: &hexpeer::Simulation| run.load_view().map(|view| view.measured_at_s);
        let (before, mut values) = (measured_at_s(&self.state()?.0), Vec::new());
        loop {
            self.work(py, |run| step_into(run, &mut values))?;
            py.check_signals()?;
            let (run, _) = &*self.state()?;
            let (done, is_over) = (run.ticks_done(), run.ticks_done() == run.ticks());
            if is_over || measured_at_s(run) != before {
                let time_s = done.saturating_sub(1) as f64 / run.scenario().time.tick_hz;
                return Ok((floats(py, values), time_s, is_over));
            }
        }
    }

    fn observe<'py>(&self, py: Python<'py>, most_regions: usize) -> PyResult<Option<Observation<'py>>> {
        self.state()?.0.load_view().map(|view| Cells::of(view, most_regions).observe(py)).transpose()
    }
}

/// Adds the next tick's metrics, if there is one, with NaN for those that have no meaning.
fn step_into(run: &mut hexpeer::Simulation, values: &mut Vec<f64>) -> Done {
    if let Some(readings) = run.step()? {
        values.extend(Metric::all().map(|metric| readings.value(metric).map_or(f64::NAN, Value::as_f64)));
    }
    Ok(())
}
