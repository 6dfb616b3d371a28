//! Recorded movement, from tables and from the files of other simulators.

mod activity;
mod bonnmotion;
mod doubts;
mod format;
mod globe;
mod ground;
mod ids;
mod ns2;
mod one;
mod opnet;
mod players;
mod recording;
mod table;
mod table_format;
mod trace;
mod tracks;

pub use format::{TraceFormat, read_trace};
pub use ground::has_position;
pub use ns2::Ns2Format;
pub use opnet::OpnetFormat;
pub use table_format::TableFormat;
pub use trace::{Sample, Trace, Track};
