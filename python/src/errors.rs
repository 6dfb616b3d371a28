//! The library's errors as Python's exceptions, with the command line's words.

use hexpeer::SimulationError;
use hexpeer::architecture::BalanceError;
use hexpeer::experiment::ExperimentError;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, create_exception};

create_exception!(hexpeer, ScenarioError, PyValueError, "Bad input: a setting, a file or an argument.");
create_exception!(hexpeer, PlanError, PyValueError, "A policy's plan cannot be carried out.");
create_exception!(hexpeer, RunError, PyRuntimeError, "A run could not go on, though its input was sound.");

pub fn exception(error: impl Into<ExperimentError>) -> PyErr {
    match error.into() {
        error if error.is_bad_input() => ScenarioError::new_err(error.to_string()),
        ExperimentError::Io { path, source } => match source.raw_os_error() {
            Some(number) => PyOSError::new_err((number, source.to_string(), path.into_os_string())),
            None => PyOSError::new_err(format!("{}: {source}", path.display())),
        },
        error @ ExperimentError::Simulation(SimulationError::Balance(BalanceError::Refused(..))) => {
            PlanError::new_err(error.to_string())
        }
        error => RunError::new_err(error.to_string()),
    }
}

pub fn refusal(reason: impl ToString) -> ExperimentError {
    ExperimentError::Refused(reason.to_string())
}
