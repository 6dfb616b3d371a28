//! What the `hexpeer` command, the Python package and the tests need beyond the promised interface.
//!
//! Nothing here is promised: any release may change or remove it.

pub use crate::balance::command::{CommandError, PolicyCommand};
pub use crate::balance::ranges::Range;
pub use crate::experiment::arena::{FewestMoves, Tuned, Tuning, Yardstick};
pub use crate::experiment::calibration::{
    Calibration, Calibrator, Confounded, Fitted, FittedRow, Predicted, Prediction,
};
pub use crate::experiment::capacity::{Capacity, CapacitySearch, Trial};
pub use crate::experiment::check::accept::accept;
pub use crate::experiment::check::causes::Cause;
pub use crate::experiment::check::verdict::{Finding, Outcome, Verdict};
pub use crate::experiment::host_tables::HostTables;
pub use crate::experiment::merge::merge;
pub use crate::experiment::pool::Pool;
pub use crate::experiment::positions::PositionsWriter;
pub use crate::experiment::publish::started_in;
pub use crate::experiment::record::Recording;
pub use crate::experiment::replay::ReplayRecorder;
pub use crate::experiment::rerun::Rerun;
pub use crate::experiment::sensitivity::{Effect, Sensitivity};
pub use crate::experiment::slurm::Slurm;
pub use crate::experiment::timing::Timing;
pub use crate::experiment::verification::{Agreement, Likeness, Verification};
pub use crate::formats::curves::{Curve, read_curve};
pub use crate::formats::facts::Facts;
pub use crate::formats::inspect::{FileFormat, inspect};
pub use crate::formats::latency::{LatencyMatrix, read_latency};
pub use crate::formats::load_tests::ColumnName;
pub use crate::formats::maps::{Tile, TileMap, read_mask, read_moving_ai, read_tiled};
pub use crate::formats::outages::{OutageLog, OutageRow, read_outages};
pub use crate::formats::text::read_text;
pub use crate::formats::traces::{Sample, Trace, Track, read_trace};
pub use crate::report::figure::Plot;
pub use crate::report::page::has_report;
pub use crate::scenario::difference::Difference;
pub use crate::scenario::presets::{Preset, presets};
pub use crate::scenario::source::parse_settings;
pub use crate::scenario::syntax::{parse_number, split_values};
pub use crate::stats::rounded::{percent, rounded};
pub use crate::text::{one_line, printable};
