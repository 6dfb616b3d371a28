//! Python's policies as balancers: views go out as arrays, and plans come back as pairs.

use hexpeer::balance::{Balancer, PolicyFailure};
use hexpeer::experiment::CustomPolicy;
use hexpeer::hex::HexGrid;
use hexpeer::hosting::{LoadView, Plan};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Array, floats, integers, pairs};
use crate::errors::{PlanError, ScenarioError};
use crate::threads::Watch;

/// `hexpeer._policy.RawView`: the figures, the grid's measures, the regions' columns and the patches'.
pub type RawView<'py> =
    ((f64, f64, f64, Option<f64>, bool), GridMeasures<'py>, [Array<'py>; 3], [Array<'py>; 6]);

/// The world's width and height, a cell's radius, and on a map each cell's passages.
pub type GridMeasures<'py> = (f64, f64, f64, Bound<'py, PyBytes>);

pub fn measures<'py>(py: Python<'py>, grid: &HexGrid, passages: &[u8]) -> GridMeasures<'py> {
    (grid.size_m()[0], grid.size_m()[1], grid.radius_m(), PyBytes::new(py, passages))
}

pub fn raw_view<'py>(py: Python<'py>, view: &LoadView) -> RawView<'py> {
    let (regions, patches) = (|| view.regions.iter(), || view.patches.iter());
    (
        (view.time_s, view.measured_at_s, view.copy_load, view.reach_m, view.regions_split),
        measures(py, &view.grid, view.passages()),
        [
            floats(py, regions().map(|it| it.capacity)),
            floats(py, regions().map(|it| it.load)),
            integers(py, regions().map(|it| it.players)),
        ],
        [
            integers(py, patches().map(|it| it.cell)),
            integers(py, patches().map(|it| it.region)),
            integers(py, patches().map(|it| it.players)),
            floats(py, patches().map(|it| it.updates_per_s)),
            floats(py, patches().map(|it| it.load)),
            floats(py, patches().map(|it| it.border_load)),
        ],
    )
}

/// Each cell's centre, and its six neighbours, of which those beyond the walls come last, as -1.
#[pyfunction]
pub fn grid(py: Python<'_>, width_m: f64, height_m: f64, radius_m: f64) -> PyResult<(Array<'_>, Array<'_>)> {
    let grid = HexGrid::new([width_m, height_m], radius_m);
    let grid = grid.ok_or_else(|| ScenarioError::new_err("no grid has these measures"))?;
    let (cells, beside) =
        (0..grid.cells() as u32, |cell| grid.neighbours(cell).map(i64::from).chain([-1; 6]).take(6));
    Ok((floats(py, cells.clone().flat_map(|cell| grid.centre_m(cell))), integers(py, cells.flat_map(beside))))
}

/// A plan that fits the view, from rows of a patch and its new region.
fn checked_plan(moves: &[u8], view: &LoadView) -> PyResult<Plan> {
    let refused =
        |reason: String| PlanError::new_err(format!("the plan at {} s was refused: {reason}", view.time_s));
    let mut plan = Plan::default();
    for [patch, region] in pairs(moves) {
        let Some((patch, to)) = usize::try_from(patch).ok().zip(u32::try_from(region).ok()) else {
            return Err(refused(format!("it gives patch {patch} to region {region}; both count from 0")));
        };
        plan.send(patch, to);
    }
    plan.check(view).map(|()| plan).map_err(|error| refused(error.to_string()))
}

/// `hexpeer._policy.Entrant`: a label, and what makes the policy for one run from its seed.
#[derive(FromPyObject)]
pub struct Entrant {
    label: String,
    begin: Py<PyAny>,
}

impl Entrant {
    pub fn into_policy(self, watch: &Watch) -> CustomPolicy {
        let (Self { label, begin }, watch) = (self, watch.clone());
        CustomPolicy::new(label, move |scenario| {
            let decide = call(&watch, |py| begin.call1(py, (scenario.seed,)))?;
            Ok(Box::new(PythonPolicy { decide, watch: watch.clone() }))
        })
    }
}

/// An exception stops all the work, and is raised again in the thread that waits for it.
fn call<T>(watch: &Watch, code: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, PolicyFailure> {
    watch.stop.check()?;
    let outcome = Python::try_attach(|py| code(py).map_err(|error| watch.raise(error)).ok());
    outcome.flatten().ok_or_else(|| "the policy raised an exception".into())
}

struct PythonPolicy {
    decide: Py<PyAny>,
    watch: Watch,
}

impl PythonPolicy {
    fn ask(&self, view: &LoadView, is_start: bool) -> Result<Plan, PolicyFailure> {
        call(&self.watch, |py| {
            let moves = self.decide.bind(py).call1((raw_view(py, view), is_start))?;
            checked_plan(moves.cast::<PyBytes>()?.as_bytes(), view)
        })
    }
}

impl Balancer for PythonPolicy {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        self.ask(view, true)
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        if view.is_fresh { self.ask(view, false) } else { Ok(Plan::default()) }
    }
}

/// Has load reports sent, and leaves the plans to whoever steps the simulation.
pub struct Bystander;

impl Balancer for Bystander {
    fn plan(&mut self, _: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Plan::default())
    }
}
