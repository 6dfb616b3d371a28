//! Running scenarios into result folders: sweeps, and comparisons of policies.
//!
//! An [`Experiment`] says what varies. [`Sweep::plan`] validates every point, a [`Runner`] does the runs that a
//! folder lacks, and [`Results::load`] reads them back. docs/sweeps.md describes the folder.

pub(crate) mod arena;
mod axis;
mod budget;
pub(crate) mod calibration;
pub(crate) mod capacity;
mod cells;
pub mod check;
pub mod compare;
mod definition;
mod differences;
mod digest;
mod error;
mod expectation;
mod files;
pub(crate) mod host_tables;
mod job;
mod keys;
mod leaderboard;
mod loading;
mod machine;
mod manifest;
pub(crate) mod merge;
mod observer;
pub(crate) mod pool;
pub(crate) mod positions;
mod provenance;
pub(crate) mod publish;
mod queue;
pub(crate) mod record;
mod remarks;
pub(crate) mod replay;
mod requirement;
pub(crate) mod rerun;
mod results;
mod runner;
mod sampling;
pub(crate) mod sensitivity;
pub(crate) mod slurm;
mod stop;
mod store;
mod stored_tables;
mod sweep;
mod tables;
pub(crate) mod timing;
mod tolerance;
pub(crate) mod verification;
mod verify;
mod worker;
mod writing;

pub(crate) use arena::Yardstick;
pub use axis::{Axis, CustomPolicy, Step};
pub(crate) use calibration::{Calibration, Fitted, FittedRow, Prediction};
pub(crate) use capacity::{Capacity, CapacitySearch, Trial};
pub use definition::Experiment;
pub(crate) use differences::{Change, Contrast};
pub use error::ExperimentError;
pub(crate) use files::{
    BASELINE_COPY, CALIBRATION, CAPACITY, MANIFEST, REPLAY, REPORT, SCENARIO, SUMMARY, TICKS, VERDICT,
    read_versioned,
};
pub(crate) use manifest::Kind;
pub use manifest::{Manifest, PlannedPoint, PlannedRun};
pub use observer::{Observer, TickRow};
pub(crate) use provenance::{Input, Provenance};
pub(crate) use record::Recording;
pub use remarks::Remarks;
pub(crate) use replay::{Frame, Mark, Replay, Sign};
pub(crate) use sensitivity::{Effect, Sensitivity};
pub(crate) use timing::Timing;
pub(crate) use writing::{Edition, chart_signature, is_foreign, write_atomically};

pub use results::{Curve, PointResult, Results, RunResult, Status};
pub use runner::{Event, Runner, Shard};
pub use stop::Stop;
pub(crate) use store::run_dir;
pub use sweep::{Size, Sweep};
pub use tables::Tally;
pub(crate) use verification::{Agreement, Likeness, Verification};

pub use crate::metrics::standard::Requirement;
pub(crate) use pool::Pool;
