//! Why an experiment could not go on.

use std::io;
use std::path::{Path, PathBuf};

use crate::scenario::ScenarioError;
use crate::simulation::SimulationError;

/// Why a run, a sweep or a check could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {
    /// A scenario or an experiment is not valid.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A simulation could not start or go on.
    #[error(transparent)]
    Simulation(#[from] SimulationError),
    /// What was asked for cannot be done as asked, or a result folder cannot be read.
    #[error("{0}")]
    Refused(String),
    /// Results could not be written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Something else that the experiment relies on failed, such as a policy or Slurm.
    #[error("{0}")]
    Failed(String),
    /// A [`Stop`](super::Stop) was requested.
    #[error("stopped on request")]
    Stopped,
}

impl ExperimentError {
    /// Whether the input is at fault, rather than the run or the machine.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Scenario(_) | Self::Refused(_) => true,
            Self::Simulation(error) => error.is_bad_input(),
            Self::Io { .. } | Self::Failed(_) | Self::Stopped => false,
        }
    }

    /// For `map_err`: names the path in an I/O error.
    #[doc(hidden)]
    pub fn io<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        move |source| Self::Io { path: path.to_owned(), source: source.into() }
    }
}

pub(super) type Done<T = ()> = Result<T, ExperimentError>;

pub(super) fn refuse<T>(reason: impl Into<String>) -> Done<T> {
    Err(ExperimentError::Refused(reason.into()))
}
