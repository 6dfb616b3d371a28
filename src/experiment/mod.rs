//! Running scenarios into result folders: single runs, sweeps, capacity searches, and checks of the results.
//!
//! An [`Experiment`] says what varies. [`Sweep::plan`] validates every point, a [`Runner`] does the runs that a
//! folder lacks, and [`Results::load`] reads them back. docs/sweeps.md describes the folder.

mod axis;
mod capacity;
pub mod check;
pub mod compare;
mod definition;
mod error;
mod files;
mod keys;
mod machine;
mod manifest;
mod merge;
mod pool;
mod positions;
mod queue;
mod record;
mod replay;
mod requirement;
mod results;
mod runner;
mod slurm;
mod store;
mod sweep;
mod tables;

pub use axis::{Axis, CustomPolicy, Step};
pub use capacity::{Capacity, CapacitySearch, Trial};
pub use definition::Experiment;
pub use error::ExperimentError;
pub(crate) use files::{cell, read_versioned, write_atomically};
pub use manifest::{Manifest, PlannedPoint, PlannedRun};
pub use merge::merge;
pub use positions::PositionsWriter;
pub use record::{Observer, Recording, TickRow, Timing};
pub use replay::ReplayRecorder;
pub(crate) use replay::{Frame, REPLAY, Replay, Sign};

pub use results::{Curve, PointResult, Results, RunResult, Status};
pub use runner::{Event, Runner, Shard};
pub use slurm::Slurm;
pub(crate) use store::run_dir;
pub use sweep::{Size, Sweep};
pub use tables::Tally;

pub use crate::metrics::Requirement;

// For the command line, and no part of the stable interface.
#[doc(hidden)]
pub use {files::shell_word, pool::Pool, record::RUN_FILES};
