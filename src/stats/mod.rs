//! Statistics that know nothing of games.

mod estimate;
mod fit;
mod histogram;
mod indices;
pub(crate) mod rounded;
mod trend;

pub use estimate::Estimate;
pub(crate) use estimate::{holm, student_t};
pub(crate) use fit::growth_exponent;
pub use histogram::Histogram;
pub(crate) use indices::Expansion;
pub(crate) use rounded::{percent, rounded, significant};
pub(crate) use trend::{transient, trend};

/// A quotient, or 0 if there is nothing to divide by.
#[inline(always)]
pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
