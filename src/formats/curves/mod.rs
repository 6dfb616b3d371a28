//! Population curves: how many players were online at each time.

mod columns;
mod format;
mod points;
mod read;
mod series;

pub use columns::is_count;
pub use format::CurveFormat;
pub use read::{Curve, read_curve};
