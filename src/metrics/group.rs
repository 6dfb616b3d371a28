//! How the players of one network area, or of one class, fared.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Metric;
use super::catalogue::network::*;

/// A network area or a class of player, written `area Sydney` or `class 0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct GroupId(pub(crate) String);

/// The deliveries to or from a group's players, after the warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    /// The sampled deliveries that the figures rest on.
    pub samples: u64,
    /// Their mean delay; `None` if none arrived.
    pub delay_mean_ms: Option<f64>,
    /// The 99th percentile of their delay; `None` if none arrived.
    pub delay_p99_ms: Option<f64>,
    /// The share of them that never arrived.
    pub loss_share: f64,
}

impl GroupId {
    /// The area of this name or, if it has none, of this number.
    pub fn area(name: &str) -> Self {
        Self(format!("area {name}"))
    }

    /// An index into `hardware.players`.
    pub fn class(index: u8) -> Self {
        Self(format!("class {index}"))
    }

    /// Whether both are areas, or both classes.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.0.split(' ').next() == other.0.split(' ').next()
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Group {
    /// The metrics that a group has.
    pub(crate) const METRICS: [Metric; 3] = [DELAY_MEAN_MS, DELAY_P99_MS, LOSS_SHARE];

    /// One of its figures by name.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let at = Self::METRICS.iter().position(|metric| metric.name() == name)?;
        [self.delay_mean_ms, self.delay_p99_ms, Some(self.loss_share)][at]
    }

    /// The value of a metric that is the worst of some groups' figures.
    pub(crate) fn worst(groups: &BTreeMap<GroupId, Self>, metric: Metric) -> Option<f64> {
        let (kind, figure) = metric.name().strip_prefix("worst_")?.split_once('_')?;
        let of_kind = groups.iter().filter(|(id, _)| id.0.starts_with(kind));
        of_kind.filter_map(|(_, group)| group.metric(figure)).reduce(f64::max)
    }
}
