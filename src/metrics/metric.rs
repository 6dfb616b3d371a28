//! A metric's identity, and its value.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One of the figures that a run reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Metric(pub(super) usize);

/// The direction in which a metric regresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Worse {
    /// More is worse, as for delay.
    Higher,
    /// Less is worse, as for fairness.
    Lower,
    /// It describes the workload, so a change either way means that something else was measured.
    Either,
}

/// How a metric's readings combine over ticks.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// Whole numbers added up: [`Readings::count`](super::Readings::count).
    Count,
    /// Amounts added up: [`Readings::add`](super::Readings::add).
    Total,
    /// Amounts added up, over the time measured: [`Readings::add`](super::Readings::add).
    Rate,
    /// One sum over another: [`Readings::ratio`](super::Readings::ratio) or [`Readings::sample`](super::Readings::sample).
    Mean,
    /// The highest: [`Readings::peak`](super::Readings::peak).
    Peak,
    /// The last tick's whole number: [`Readings::count`](super::Readings::count).
    Last,
    /// Known only of the whole run, and not of a tick.
    WholeRun,
    /// A quantile of the samples of another metric.
    Quantile(Metric, f64),
}

pub(super) struct Spec {
    pub name: &'static str,
    pub kind: Kind,
    pub worse: Worse,
    pub meaning: &'static str,
}

/// A metric's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// An exact count.
    Count(u64),
    /// Any other figure; always finite.
    Real(f64),
}

impl Value {
    /// The value as a float, which rounds counts above 2^53.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(out),
            Self::Real(real) => real.fmt(out),
        }
    }
}
