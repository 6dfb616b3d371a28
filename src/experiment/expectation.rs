//! What an experiment file may demand of its results.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::requirement::metric_named;
use crate::metrics::{Group, GroupId, Metric, Requirement};

/// A demand on a sweep's results. Each applies to means over seeds, and its `only` picks the points that have
/// the given label, or variant name, in each given column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Expectation {
    /// A bound at each point.
    Bound(Bound),
    /// How fast a metric grows with the players.
    Growth(Growth),
    /// The player count at which a bound is first crossed.
    Crossing(Crossing),
    /// How the simulator's own time and memory grow with the players.
    Cost(Cost),
}

/// A bound that holds at each point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Bound {
    /// The bound.
    pub require: Requirement,
    /// Judge only the deliveries to and from the network area of this name or number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
    /// Or only those to and from this class of `hardware.players`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<u8>,
    /// Leave out points with more players than this.
    pub up_to: Option<f64>,
    /// The points that it applies to.
    #[serde(default)]
    pub only: BTreeMap<String, String>,
}

/// Limits on the exponent of a power law fitted to each curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Growth {
    /// The metric's name.
    pub metric: String,
    /// The lowest exponent allowed.
    pub at_least: Option<f64>,
    /// The highest exponent allowed.
    pub at_most: Option<f64>,
    /// Leave out points with fewer players than this.
    pub from: Option<f64>,
    /// Leave out points with more players than this.
    pub up_to: Option<f64>,
    /// The curves that it applies to.
    #[serde(default)]
    pub only: BTreeMap<String, String>,
}

/// Limits on the smallest of the swept player counts at which a bound fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Crossing {
    /// The bound.
    pub require: Requirement,
    /// It must hold at every count below this.
    pub at_least: Option<f64>,
    /// It must have failed by this count.
    pub at_most: Option<f64>,
    /// The curves that it applies to.
    #[serde(default)]
    pub only: BTreeMap<String, String>,
}

/// Limits on the simulator's own cost. A sweep that has them does its runs one at a time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Cost {
    /// The highest growth exponent of a tick's time, taking each point's fastest seed.
    pub time_exponent: Option<f64>,
    /// The most peak memory that each added player may take, from the smallest count to the largest.
    pub bytes_per_player: Option<f64>,
    /// Leave out points with fewer players than this.
    pub from: Option<f64>,
    /// The curves that it applies to.
    pub only: BTreeMap<String, String>,
}

impl Expectation {
    /// Refuses one that could never fail, or never pass.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let (low, high, fields) = match self {
            Self::Bound(it) => return it.validate(),
            Self::Growth(it) => {
                metric_named(&it.metric).map(|_| (it.at_least, it.at_most, "`at_least` or `at_most`"))?
            }
            Self::Crossing(it) => (it.at_least, it.at_most, "`at_least` or `at_most`"),
            Self::Cost(it) => {
                (None, it.time_exponent.or(it.bytes_per_player), "`time_exponent` or `bytes_per_player`")
            }
        };
        match (low, high) {
            (None, None) => Err(format!("needs {fields}")),
            (Some(low), Some(high)) if low > high => {
                Err(format!("at_least, {low}, is above at_most, {high}"))
            }
            _ if low.iter().chain(&high).all(|limit| limit.is_finite()) => Ok(()),
            _ => Err("its limits must be finite numbers".into()),
        }
    }
}

impl Bound {
    fn validate(&self) -> Result<(), String> {
        if self.area.is_some() && self.class.is_some() {
            return Err("takes `area` or `class`, not both".into());
        } else if self.group().is_some() && !Group::METRICS.contains(&self.require.metric) {
            return Err(format!(
                "an area or a class has only {}",
                Group::METRICS.map(Metric::name).join(", ")
            ));
        }
        Ok(())
    }

    pub(super) fn group(&self) -> Option<GroupId> {
        self.area.as_deref().map(GroupId::area).or(self.class.map(GroupId::class))
    }
}
