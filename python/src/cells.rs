//! A load report by cell, in the environment's fixed shapes, and its actions as plans.

use hexpeer::hosting::{LoadView, Patch, Plan, Region, RegionId};
use pyo3::prelude::*;

use crate::arrays::{Array, integers, numbers, short_floats};
use crate::errors::{PlanError, ScenarioError};

/// Each cell's load and players and each region's capacity and load, end to end; and each cell's region.
pub type Observation<'py> = (Array<'py>, Array<'py>);

pub struct Cells<'a> {
    regions: &'a [Region],
    /// In the order of their cells, of which each has at least one.
    patches: &'a [Patch],
    /// The length of the regions' arrays.
    most_regions: usize,
}

/// The region with the most of a cell's load and, among equals, the last.
fn owner(cell: &[Patch]) -> RegionId {
    if let [whole] = cell {
        return whole.region;
    }
    let load_in = |region| cell.iter().filter(|it| it.region == region).map(|it| it.load).sum::<f64>();
    let regions = cell.chunk_by(|a, b| a.region == b.region).map(|run| run[0].region);
    regions.max_by(|&a, &b| load_in(a).total_cmp(&load_in(b))).unwrap_or_default()
}

impl<'a> Cells<'a> {
    pub fn of(view: &'a LoadView, most_regions: usize) -> Self {
        Self { regions: &view.regions, patches: &view.patches, most_regions }
    }

    fn each(&self) -> impl Iterator<Item = &[Patch]> {
        self.patches.chunk_by(|a, b| a.cell == b.cell)
    }

    pub fn observe<'py>(&self, py: Python<'py>) -> PyResult<Observation<'py>> {
        let (most, regions) = (self.most_regions, self.regions.len());
        if regions > most {
            return Err(ScenarioError::new_err(format!(
                "most_regions: is {most}, but there are now {regions}; raise it"
            )));
        }
        let by_cell = |amount: fn(&Patch) -> f64| self.each().map(move |cell| cell.iter().map(amount).sum());
        let by_region =
            |amount: fn(&Region) -> f64| (0..most).map(move |id| self.regions.get(id).map_or(0.0, amount));
        let of_cells = by_cell(Patch::total_load).chain(by_cell(|patch| patch.players.into()));
        // Moves are taken off a region's load, which rounding may then leave below 0.
        let amounts = of_cells.chain(by_region(|it| it.capacity)).chain(by_region(|it| it.load.max(0.0)));
        Ok((short_floats(py, amounts), integers(py, self.each().map(owner))))
    }

    /// `action` has a region for each cell.
    pub fn plan(&self, action: &[u8]) -> PyResult<Plan> {
        let (mut plan, mut first) = (Plan::default(), 0);
        for (cell, to) in self.each().zip(numbers(action)) {
            let Some(to) = RegionId::try_from(to).ok().filter(|&to| (to as usize) < self.most_regions) else {
                let last = self.most_regions.saturating_sub(1);
                return Err(PlanError::new_err(format!(
                    "an action names regions from 0 to {last}, not {to}"
                )));
            };
            if to != owner(cell) && self.regions.get(to as usize).is_some_and(Region::is_open) {
                (first..first + cell.len()).for_each(|patch| plan.send(patch, to));
            }
            first += cell.len();
        }
        Ok(plan)
    }
}

/// A report that has come back from Python, so that a trained agent can act as a policy.
#[pyclass(frozen, module = "_hexpeer.native")]
pub struct Report {
    regions: Vec<Region>,
    patches: Vec<Patch>,
    most_regions: usize,
}

impl Report {
    fn cells(&self) -> Cells<'_> {
        Cells { regions: &self.regions, patches: &self.patches, most_regions: self.most_regions }
    }
}

#[pymethods]
impl Report {
    /// Each region's capacity and load, and each patch's cell, region, players, load and border load.
    #[new]
    fn new(
        regions: Vec<(f64, f64)>,
        patches: Vec<(u32, RegionId, u32, f64, f64)>,
        most_regions: usize,
    ) -> Self {
        let region = |fields| {
            let mut it = Region::default();
            (it.capacity, it.load) = fields;
            it
        };
        let patch = |fields| {
            let mut it = Patch::default();
            (it.cell, it.region, it.players, it.load, it.border_load) = fields;
            it
        };
        let (regions, patches) = (regions.into_iter().map(region), patches.into_iter().map(patch));
        Self { regions: regions.collect(), patches: patches.collect(), most_regions }
    }

    fn observe<'py>(&self, py: Python<'py>) -> PyResult<Observation<'py>> {
        self.cells().observe(py)
    }

    fn moves(&self, action: &[u8]) -> PyResult<Vec<(usize, RegionId)>> {
        Ok(self.cells().plan(action)?.moves.iter().map(|it| (it.patch, it.to)).collect())
    }
}
