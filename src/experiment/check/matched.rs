//! A point of a sweep, and the same point of its baseline.

use super::settings::{Settings, TRIGGERS, is_timing};
use crate::experiment::{PointResult, RunResult};

/// A point that both sides have.
pub(super) struct Matched<'a> {
    pub place: String,
    pub old: &'a PointResult,
    pub new: &'a PointResult,
    /// The runs that share a seed.
    pub pairs: Vec<(&'a RunResult, &'a RunResult)>,
    pub settings: Settings,
}

impl Matched<'_> {
    /// Whether a setting that differs may have had an effect on any run.
    pub fn exercises(&self, key: &str) -> bool {
        let is_same = |(old, new): &(&RunResult, &RunResult)| old.state_hash == new.state_hash;
        let trigger = TRIGGERS.iter().find(|(start, _)| key.starts_with(start));
        let runs = || self.old.finished().chain(self.new.finished());
        let never = |names: &[&str]| {
            runs().all(|run| names.iter().all(|name| run.metric(name).is_none_or(|it| it == 0.0)))
        };
        let is_idle = !self.pairs.is_empty() && self.pairs.iter().all(is_same);
        is_timing(key) || !(is_idle || trigger.is_some_and(|(_, names)| never(names)))
    }
}
