//! Readers of the files that users bring. docs/formats.md describes the formats and their limits.
//!
//! A file is read when just one reading fits what it says of itself. When several fit it is refused, with what was
//! seen and the setting that decides. A setting that the user gave always stands.
//!
//! Each layer imports only from those before it: `cells` reads one cell, `table` turns files into named columns,
//! `columns` reads a column as times or measures, and the readers of traces, curves, latencies and outages choose
//! their columns.

mod cells;
mod columns;
mod curves;
mod error;
mod facts;
mod inspect;
mod latency;
mod limits;
mod load_tests;
mod maps;
mod outages;
mod table;
mod text;
mod traces;

pub use columns::{Duplicates, ShortTimes};
pub use curves::CurveFormat;
pub use error::FileError;
pub use latency::{LatencyFormat, LatencyUnit};
pub use load_tests::ColumnName;
pub(crate) use load_tests::{LoadTest, LoadTests, Role, read_load_tests};
pub(crate) use text::text_bytes;
pub use traces::{Ns2Format, OpnetFormat, TableFormat, TraceFormat};

// For the command line and the tests, and no part of the stable interface.
#[doc(hidden)]
pub use {
    curves::{Curve, read_curve},
    facts::Facts,
    inspect::{FileFormat, inspect},
    latency::{LatencyMatrix, read_latency},
    maps::{Tile, TileMap, read_mask, read_moving_ai, read_tiled},
    outages::{OutageLog, OutageRow, read_outages},
    text::read_text,
    traces::{Sample, Trace, Track, read_trace},
};
