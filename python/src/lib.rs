//! The native part of the Python package. It passes calls on to the library; python/hexpeer/ makes them pleasant.

#[path = "../../src/cli/mod.rs"]
mod cli;

mod arrays;
mod cells;
mod errors;
mod experiments;
mod folders;
mod policy;
mod request;
mod simulation;
mod threads;

use pyo3::prelude::*;

/// The command's allocator, for the command's speed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The engine. Use it through the package `hexpeer`.
#[pymodule]
mod native {
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::process::ExitCode;

    use hexpeer::metrics::Metric;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        cells::Report,
        errors::{PlanError, RunError, ScenarioError},
        experiments::{calibrate, capacity, compare, run, sweep, tune, verify},
        folders::{describe, write_report},
        policy::grid,
        simulation::{Setup, Simulation},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Every metric's name, its meaning, and whether it is a whole number.
    #[pyfunction]
    fn metrics() -> Vec<(&'static str, &'static str, bool)> {
        Metric::all().map(|metric| (metric.name(), metric.meaning(), metric.is_whole())).collect()
    }

    /// Runs the command line, and gives its exit status. On `--help` or a wrong option it ends the process.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>, program: Option<PathBuf>) -> u8 {
        let status = py.detach(|| crate::cli::main(arguments, program));
        (0..u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(u8::MAX)
    }
}
