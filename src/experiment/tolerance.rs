//! How far a metric may move from its baseline.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::experiment::ExperimentError;
use crate::experiment::requirement::metric_named;
use crate::scenario::parse_number;

const DEFAULT_SHARE: f64 = 0.05;
/// By the ending of a metric's name, the change that is too small to matter however near zero the baseline is.
const FLOORS: [(&str, f64); 5] =
    [("_ms_mean", 0.01), ("_ms_p99", 0.01), ("_share", 0.001), ("_ms", 0.1), ("_m", 0.001)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tolerance {
    Share(f64),
    Amount(f64),
    Off,
}

/// How far each metric may move from its baseline. The default is 5%.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerances(BTreeMap<String, Tolerance>);

impl Tolerances {
    /// Sets a metric's tolerance, or with `all` the default: `10%`, an amount in the metric's unit, or `off`.
    pub fn set(&mut self, metric: &str, tolerance: &str) -> Result<(), ExperimentError> {
        let (metric, tolerance) = (metric.trim(), tolerance.trim());
        if metric != "all" {
            metric_named(metric).map_err(ExperimentError::Refused)?;
        }
        let number = |text| parse_number(text).filter(|number| *number >= 0.0);
        let parsed = match tolerance.strip_suffix('%') {
            _ if tolerance == "off" => Some(Tolerance::Off),
            Some(percent) => number(percent).map(|percent| Tolerance::Share(percent / 100.0)),
            None => {
                number(tolerance).filter(|&amount| metric != "all" || amount == 0.0).map(Tolerance::Amount)
            }
        };
        let help = || {
            format!(
                "`{tolerance}` is not a tolerance; allowed: a share such as 10%, `off`, or for one metric an amount in its unit"
            )
        };
        self.0.insert(metric.into(), parsed.ok_or_else(|| ExperimentError::Refused(help()))?);
        Ok(())
    }

    /// Whether it lets any metric move further than `other` does.
    pub(super) fn is_looser_than(&self, other: &Self) -> bool {
        let width = |it: &Self, name: &str, baseline| it.allowance(name, baseline).unwrap_or(f64::INFINITY);
        let mut names = self.0.keys().chain(other.0.keys());
        names.any(|name| [1.0, 1e12].into_iter().any(|at| width(self, name, at) > width(other, name, at)))
    }

    /// Each metric that has its own, and then `all`, with the tolerance as it is typed.
    pub(crate) fn listed(&self) -> Vec<(String, String)> {
        let typed = |tolerance: Option<&Tolerance>| match tolerance
            .copied()
            .unwrap_or(Tolerance::Share(DEFAULT_SHARE))
        {
            Tolerance::Share(share) => format!("{}%", crate::stats::rounded(100.0 * share)),
            Tolerance::Amount(amount) => amount.to_string(),
            Tolerance::Off => "off".into(),
        };
        let names = self.0.keys().map(String::as_str).filter(|name| *name != "all").chain(["all"]);
        names.map(|name| (name.into(), typed(self.0.get(name)))).collect()
    }

    pub(super) fn names(&self, metric: &str) -> bool {
        self.0.contains_key(metric)
    }

    /// The change allowed from a baseline value; `None` if the metric is not checked.
    pub(super) fn allowance(&self, metric: &str, baseline: f64) -> Option<f64> {
        match self.0.get(metric).or(self.0.get("all")).copied().unwrap_or(Tolerance::Share(DEFAULT_SHARE)) {
            Tolerance::Off => None,
            Tolerance::Amount(amount) => Some(amount),
            Tolerance::Share(share) => {
                let floor = FLOORS.iter().find(|(ending, _)| share > 0.0 && metric.ends_with(ending));
                Some((share * baseline.abs()).max(floor.map_or(0.0, |&(_, floor)| floor)))
            }
        }
    }
}
