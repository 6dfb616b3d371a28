//! What an experiment consists of.

use super::Requirement;
use super::axis::{Axis, CustomPolicy};
use super::expectation::Expectation;
use super::manifest::Kind;
use super::tolerance::Tolerances;
use crate::scenario::{Draft, Override};

/// A scenario, what varies in it, and what its results should satisfy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Experiment {
    /// Free text, shown in reports.
    pub name: String,

    /// What every point starts from, unless an axis brings scenarios of its own.
    pub scenario: Draft,
    /// Changes to every point, in order. One inside a structure that an axis replaces is made after the axis's.
    pub set: Vec<Override>,
    /// What varies. The last axis changes fastest.
    pub axes: Vec<Axis>,
    /// Replications of each point. Replication `i` uses the scenario's seed plus `i`.
    pub seeds: u64,
    /// The service that players need. With the [`Standard`](crate::metrics::Standard) it says which points pass.
    pub require: Vec<Requirement>,
    /// What a check demands of the results.
    pub expect: Vec<Expectation>,
    /// How far a check lets metrics move from a baseline.
    pub tolerances: Tolerances,
    /// A balancer of your own, in place of the scenario's, at every point whose steps bring none.
    pub policy: Option<CustomPolicy>,
    pub(super) kind: Kind,
    /// Whether a scenario that leaves `hosting.first_partition` open gets `Shared`.
    pub(super) shares_start: bool,
}

impl Experiment {
    /// One point, run once.
    pub fn new(scenario: impl Into<Draft>) -> Self {
        let scenario = scenario.into();
        let name = Some(scenario.scenario().name.as_str()).filter(|name| !name.is_empty());
        Self {
            name: name.unwrap_or(scenario.source_name()).to_owned(),
            policy: None,
            kind: Kind::Sweep,
            shares_start: false,
            scenario,
            set: Vec::new(),
            axes: Vec::new(),
            seeds: 1,
            require: Vec::new(),
            expect: Vec::new(),
            tolerances: Tolerances::default(),
        }
    }

    /// Adds an axis. It takes the place of one that has the same columns.
    pub fn vary(&mut self, axis: Axis) {
        match self.axes.iter_mut().find(|old| old.columns == axis.columns) {
            Some(old) => *old = axis,
            None => self.axes.push(axis),
        }
    }
}
