//! Measured delays between sites, from a square table or from a list of pairs.

mod delays;
mod format;
mod grid;
mod grid_layout;
mod matrix;
mod pairs;
mod read;
mod sites;

pub use format::{LatencyFormat, LatencyUnit};
pub use matrix::LatencyMatrix;
pub use pairs::is_pairs_header;
pub use read::read_latency;
