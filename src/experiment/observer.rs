//! Watching a run tick by tick.

use std::io;
use std::path::Path;

use crate::metrics::{Metric, Value};
use crate::simulation::Simulation;

/// One row of ticks.csv.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickRow {
    /// The tick's number, from 0.
    pub tick: u64,
    /// The time that it shows.
    pub time_s: f64,
    /// Every metric over this tick, in the order of [`Metric::all`].
    pub values: Vec<Option<Value>>,
}

impl TickRow {
    /// One metric over this tick.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        Metric::all().zip(&self.values).find(|(each, _)| *each == metric)?.1.map(Value::as_f64)
    }
}

/// Watches a run without changing it. An error ends the run.
pub trait Observer {
    /// Called after every tick.
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()>;

    /// Called after the last tick. It may add files to the run's folder.
    fn finish(&mut self, _simulation: &Simulation, _folder: &Path) -> io::Result<()> {
        Ok(())
    }
}
