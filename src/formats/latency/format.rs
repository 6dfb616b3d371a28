//! The settings of a file of delays.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::formats::columns::Duplicates;

/// The unit of a latency matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LatencyUnit {
    /// Seconds.
    Seconds,
    /// Thousandths of a second.
    Milliseconds,
    /// Millionths of a second.
    Microseconds,
}

/// What the numbers of a latency matrix mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LatencyFormat {
    /// The unit of the file's numbers. By default the one that it states, or else milliseconds.
    pub unit: Option<LatencyUnit>,
    /// Whether they are round trips, as ping reports, and so are halved. By default they are, unless the file says
    /// that they are one way.
    pub round_trip: Option<bool>,
    /// Give a pair with no measurement in either direction the shortest route through a third site, rather than
    /// refuse a run that needs it.
    pub fill_by_routes: bool,
    /// Whether a first row and column of numbers name the sites. Needed only if the file does not show it.
    pub numbered: Option<bool>,
    /// Whether the rows and columns of a square table are the same sites, though no name is shared. Needed only if
    /// the diagonal does not show it.
    pub same_sites: Option<bool>,
    /// In a list of pairs, the column of delays. If `""`, it is found by its name.
    pub delay: String,
    /// In a list of pairs, read only the rows that have these cells in these columns.
    pub only: BTreeMap<String, String>,
    /// In a list of pairs, what to do with two delays for one pair.
    pub duplicates: Duplicates,
    /// Whether `1,234` is a little over one. Needed only if the file does not show it.
    pub decimal_comma: Option<bool>,
}

impl LatencyUnit {
    pub(super) fn seconds(self) -> f64 {
        match self {
            Self::Seconds => 1.0,
            Self::Milliseconds => 1e-3,
            Self::Microseconds => 1e-6,
        }
    }
}
