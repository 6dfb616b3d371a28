//! What an experiment expects of its results, and how far they may stray from a baseline's.
//!
//! `hexpeer check` judges a sweep by these. docs/ci.md gives the rules.

pub(crate) mod accept;
mod baseline;
pub(crate) mod causes;
mod expectation;
mod figures;
mod junit;
mod matched;
mod noise;
mod render;
mod settings;
pub(crate) mod verdict;

pub use super::expectation::{Bound, Cost, Crossing, Expectation, Growth};
pub use super::tolerance::Tolerances;
pub(crate) use verdict::{Finding, Outcome, Verdict};
