//! Running scenarios into result folders: single runs, sweeps, capacity searches, and checks of the results.
//!
//! An [`Experiment`] says what varies. [`Sweep::plan`] validates every point, a [`Runner`] does the runs that a
//! folder lacks, and [`Results::load`] reads them back. docs/sweeps.md describes the folder.

mod arena;
mod axis;
mod budget;
mod calibration;
mod capacity;
mod cells;
pub mod check;
pub mod compare;
mod definition;
mod differences;
mod digest;
mod error;
mod expectation;
mod files;
mod host_tables;
mod job;
mod keys;
mod leaderboard;
mod machine;
mod manifest;
mod merge;
mod pool;
mod positions;
mod provenance;
mod publish;
mod queue;
mod record;
mod remarks;
mod replay;
mod requirement;
mod rerun;
mod results;
mod runner;
mod sampling;
mod sensitivity;
mod slurm;
mod stop;
mod store;
mod stored_tables;
mod sweep;
mod tables;
mod tolerance;
mod verification;
mod verify;
mod worker;
mod writing;

pub use arena::{FewestMoves, Tuned, Tuning, Yardstick};
pub use axis::{Axis, CustomPolicy, Step};
pub use calibration::{Calibration, Calibrator, Confounded, Fitted, FittedRow, Predicted, Prediction};
pub use capacity::{Capacity, CapacitySearch, Trial};
pub use definition::Experiment;
pub use differences::{Change, Contrast};
pub use error::ExperimentError;
pub(crate) use files::{BASELINE_COPY, CALIBRATION, REPLAY, REPORT, read_versioned};
pub use host_tables::HostTables;
pub(crate) use manifest::Kind;
pub use manifest::{Manifest, PlannedPoint, PlannedRun};
pub use merge::merge;
pub use positions::PositionsWriter;
pub use provenance::{Input, Provenance};
pub use record::{Observer, Recording, TickRow, Timing};
pub use remarks::Remarks;
pub use replay::ReplayRecorder;
pub(crate) use replay::{Frame, Mark, Replay, Sign};
pub use rerun::Rerun;
pub use sensitivity::{Effect, Sensitivity};
pub(crate) use writing::{Edition, chart_signature, is_foreign, write_atomically};

pub use results::{Curve, PointResult, Results, RunResult, Status};
pub use runner::{Event, Runner, Shard};
pub use slurm::Slurm;
pub use stop::Stop;
pub(crate) use store::run_dir;
pub use sweep::{Size, Sweep};
pub use tables::Tally;
pub use verification::{Agreement, Likeness, Verification};

pub use crate::metrics::Requirement;

// For the command line, and no part of the stable interface.
#[doc(hidden)]
pub use {files::shell_word, pool::Pool, publish::started_in};
