//! Ending an experiment early, from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::error::{Done, ExperimentError};
use crate::metrics::Summary;
use crate::simulation::Simulation;

/// A switch that its clones share. Runs look at it after every tick, and those that have finished are kept.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Makes the work end with [`ExperimentError::Stopped`].
    pub fn request(&self) {
        self.0.store(true, Relaxed);
    }

    /// Fails once a stop has been requested.
    pub fn check(&self) -> Done {
        if self.0.load(Relaxed) { Err(ExperimentError::Stopped) } else { Ok(()) }
    }

    /// Runs a simulation to its end, unless it is stopped first.
    pub(super) fn run(&self, mut simulation: Simulation) -> Done<Summary> {
        while simulation.step()?.is_some() {
            self.check()?;
        }
        Ok(simulation.summary())
    }
}
