//! Readers of the files that users bring. docs/formats.md describes the formats and their limits.

mod bonnmotion;
mod curve;
mod dates;
mod error;
mod ids;
mod latency;
mod limits;
mod matrix;
mod ns2;
mod numbers;
mod one;
mod opnet;
mod outages;
mod recording;
mod rows;
mod table;
mod text;
mod times;
mod trace;
mod trace_format;
mod trace_table;

pub use curve::CurveFormat;
pub use error::FileError;
pub use latency::{LatencyFormat, LatencyUnit};
pub use recording::Duplicates;
pub(crate) use text::text_bytes;
pub use times::ShortTimes;
pub use trace_format::TraceFormat;
pub use trace_table::TableFormat;

// For the tests and examples/inspect_file.rs, and no part of the stable interface.
#[doc(hidden)]
pub use {
    curve::{Curve, read_curve},
    latency::{LatencyMatrix, read_latency},
    outages::{OutageRow, read_outages},
    text::read_text,
    trace::{Sample, Trace, Track},
    trace_format::read_trace,
};
