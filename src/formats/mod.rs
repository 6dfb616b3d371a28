//! How to read the files that users bring. docs/formats.md describes the formats and their limits.
//!
//! A file is read when just one reading fits what it says of itself. When several fit it is refused, with what was
//! seen and the setting that decides. A setting that the user gave always stands.
//!
//! Each layer imports only from those before it: `cells` reads one cell, `table` turns files into named columns,
//! `columns` reads a column as times or measures, and the readers of traces, curves, latencies and outages choose
//! their columns.

mod cells;
mod columns;
pub(crate) mod curves;
mod error;
pub(crate) mod facts;
pub(crate) mod inspect;
pub(crate) mod latency;
mod limits;
pub(crate) mod load_tests;
pub(crate) mod maps;
pub(crate) mod outages;
mod table;
pub(crate) mod text;
pub(crate) mod traces;

pub use columns::{Duplicates, ShortTimes};
pub use curves::CurveFormat;
pub(crate) use curves::read_curve;
pub use error::FileError;
pub use latency::{LatencyFormat, LatencyUnit};
pub(crate) use latency::{LatencyMatrix, read_latency};
pub(crate) use load_tests::{ColumnName, LoadTest, LoadTests, Role, read_load_tests};
pub(crate) use maps::{Tile, TileMap, read_mask, read_moving_ai, read_tiled};
pub(crate) use outages::read_outages;
pub(crate) use text::{read_text, text_bytes};
pub use traces::{Ns2Format, OpnetFormat, TableFormat, TraceFormat};
pub(crate) use traces::{Sample, Trace, Track, read_trace};
