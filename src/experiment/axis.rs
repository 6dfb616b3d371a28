//! What varies in an experiment.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::ExperimentError;
use crate::balance::{Balancer, PolicyFailure};
use crate::scenario::{Draft, Override, Scenario, ScenarioError, parse_number, split_values};
use crate::stats::significant;

pub(super) const MOST_POINTS: usize = 100_000;

type Build = dyn Fn(&Scenario) -> Result<Box<dyn Balancer>, PolicyFailure> + Send + Sync;

/// A balancer of the user's own. Its code may have changed unseen, so stored runs of it are never reused.
#[derive(Clone)]
pub struct CustomPolicy {
    pub(super) identity: String,
    pub(super) build: Arc<Build>,
}

impl CustomPolicy {
    /// `identity` is its label, which is stored with the results. `build` is called once for each run.
    pub fn new(
        identity: impl Into<String>,
        build: impl Fn(&Scenario) -> Result<Box<dyn Balancer>, PolicyFailure> + Send + Sync + 'static,
    ) -> Self {
        Self { identity: identity.into(), build: Arc::new(build) }
    }

    /// Its label.
    pub fn label(&self) -> &str {
        &self.identity
    }

    /// Makes the balancer for one run.
    pub fn start(&self, scenario: &Scenario) -> Result<Box<dyn Balancer>, ExperimentError> {
        (self.build)(scenario).map_err(|error| ExperimentError::Failed(error.to_string()))
    }
}

impl fmt::Debug for CustomPolicy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("CustomPolicy").field(&self.identity).finish()
    }
}

/// One position on an axis: a label, and what it changes.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub(super) labels: Vec<String>,
    pub(super) scenario: Option<Arc<Draft>>,
    pub(super) set: Vec<Override>,
    pub(super) policy: Option<CustomPolicy>,
    /// Replications, in place of the experiment's.
    pub(super) seeds: Option<u64>,
}

impl Step {
    /// A step that changes nothing yet.
    pub fn new(label: impl Into<String>) -> Self {
        Self { labels: vec![label.into()], ..Self::default() }
    }

    /// Also changes this setting.
    pub fn set(mut self, change: Override) -> Self {
        self.set.push(change);
        self
    }

    /// Starts from this scenario in place of the experiment's.
    pub fn scenario(self, scenario: impl Into<Draft>) -> Self {
        Self { scenario: Some(Arc::new(scenario.into())), ..self }
    }

    /// Runs with this balancer in place of the scenario's.
    pub fn policy(self, policy: CustomPolicy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Its label in each of its axis's columns.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The settings that it changes.
    pub fn overrides(&self) -> &[Override] {
        &self.set
    }
}

/// One dimension of an experiment. The points are every combination of one step from each axis.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) columns: Vec<String>,
    pub(super) steps: Vec<Step>,
}

impl Axis {
    /// Steps of any kind, whose labels fill a column of this name.
    pub fn new(column: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { columns: vec![column.into()], steps }
    }

    /// One setting taking each of these RON values.
    pub fn values(key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let changes = values.into_iter().map(|value| Override::new(key, &value.to_string()));
        Self::new(key.trim(), changes.map(|change| Step::new(change.label()).set(change)).collect())
    }

    /// Joins two axes of equal length, so that they move together.
    pub fn zip(mut self, other: Self) -> Result<Self, ScenarioError> {
        let lengths = (self.steps.len(), other.steps.len());
        if lengths.0 != lengths.1 {
            let (ours, theirs) = (self.columns.join(", "), other.columns.join(", "));
            let reason =
                format!("has {} values and {theirs} has {}; zipped axes need as many", lengths.0, lengths.1);
            return Err(ScenarioError::new(ours, reason));
        }
        self.columns.extend(other.columns);
        for (step, other) in self.steps.iter_mut().zip(other.steps) {
            step.labels.extend(other.labels);
            step.set.extend(other.set);
            step.scenario = other.scenario.or(step.scenario.take());
            step.policy = other.policy.or(step.policy.take());
        }
        Ok(self)
    }

    /// Its columns in the result tables: one, unless it is zipped.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Its steps, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }
}

/// Reads `KEY=V1,V2,...`, where a value may be a range: `FROM..TO:STEP`, `FROM..TO:xFACTOR` or `FROM..TO:logPOINTS`.
impl FromStr for Axis {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let (key, list) = text.split_once('=').ok_or_else(|| {
            ScenarioError::new("", "expected KEY=V1,V2,..., such as players.count=1k,2k,4k")
        })?;
        let mut values = Vec::new();
        for value in split_values(list) {
            let fault = |reason: String| ScenarioError::new(key, reason);
            match value.split_once("..").and_then(|(from, rest)| Some((parse_number(from)?, rest))) {
                Some((from, rest)) => {
                    values.extend(parse_range(from, rest).map_err(fault)?.iter().map(f64::to_string))
                }
                None if value.is_empty() => return Err(fault("has an empty value".into())),
                None => values.push(value.to_owned()),
            }
        }
        Ok(Self::values(key, values))
    }
}

fn parse_range(from: f64, rest: &str) -> Result<Vec<f64>, String> {
    let help = || "a range is FROM..TO:STEP, FROM..TO:xFACTOR or FROM..TO:logPOINTS".to_owned();
    let number = |text: &str| parse_number(text).ok_or_else(help);
    let (to, pace) = rest.split_once(':').ok_or_else(help)?;
    let pace = match (pace.strip_prefix('x'), pace.strip_prefix("log")) {
        (Some(factor), _) => Pace::Factor(number(factor)?),
        (_, Some(points)) => Pace::LogPoints(points.parse().map_err(|_| help())?),
        _ => Pace::Step(number(pace)?),
    };
    range(from, number(to)?, pace)
}

#[derive(Clone, Copy)]
pub(super) enum Pace {
    Step(f64),
    Factor(f64),
    LogPoints(u32),
}

/// The values from `from` up to `to`. A logarithmic range between whole numbers gives whole numbers.
pub(super) fn range(from: f64, to: f64, pace: Pace) -> Result<Vec<f64>, String> {
    if !(from.is_finite() && to.is_finite() && from <= to) {
        return Err(format!("the range {from} to {to} must run from a lower number to a higher one"));
    }
    let steps = match pace {
        Pace::Step(step) if step > 0.0 && step.is_finite() => (to - from) / step,
        Pace::Step(step) => return Err(format!("the step is {step}; allowed: above 0")),
        _ if from <= 0.0 => return Err("a logarithmic range must start above 0".into()),
        Pace::Factor(factor) if factor > 1.0 => libm::log(to / from) / libm::log(factor),
        Pace::Factor(factor) => return Err(format!("the factor is {factor}; allowed: above 1")),
        Pace::LogPoints(points) if points > 1 => f64::from(points - 1),
        Pace::LogPoints(_) => return Err("a logarithmic range needs 2 or more points".into()),
    };
    if steps >= MOST_POINTS as f64 {
        return Err(format!("the range has more than the limit of {MOST_POINTS} values"));
    }
    let is_whole = from.fract() == 0.0 && to.fract() == 0.0;
    let on_log_scale = |value: f64| if is_whole { value.round() } else { significant(value, 6) };
    let value = |at: f64| match pace {
        Pace::Step(step) if (from + at * step).abs() < step * 1e-9 => 0.0,
        Pace::Step(step) => significant(from + at * step, 15),
        Pace::Factor(factor) => on_log_scale(from * libm::pow(factor, at)),
        Pace::LogPoints(_) => on_log_scale(from * libm::pow(to / from, at / steps)),
    };
    let mut values: Vec<f64> = (0..=(steps + 1e-9) as u32).map(|at| value(at.into())).collect();
    values.dedup();
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(text: &str) -> String {
        let axis: Axis = text.parse().unwrap();
        axis.steps.iter().map(|step| step.labels[0].as_str()).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn lists_and_ranges_give_tidy_labels() {
        assert_eq!(
            labels("k=1e3, 2k,Zoned(a:1,b:2),Hybrid(),\"x,y\""),
            "1000 | 2000 | Zoned(a: 1, b: 2) | Hybrid | x,y"
        );
        assert_eq!(labels("k=0..0.3:0.1,5"), "0 | 0.1 | 0.2 | 0.3 | 5");
        assert_eq!(labels("k=125..1k:x2"), "125 | 250 | 500 | 1000");
        assert_eq!(labels("k=1..10:log4"), "1 | 2 | 5 | 10");
        assert_eq!(labels("k=0.01..1:log3"), "0.01 | 0.1 | 1");
        assert_eq!(labels("k=../a.csv"), "../a.csv");
    }

    #[test]
    fn senseless_ranges_are_refused() {
        for text in ["k=5..1:1", "k=1..5", "k=1..5:0", "k=0..5:x2", "k=1..5:x1", "k=1..1e12:1", "k=1,,2", "k"]
        {
            assert!(text.parse::<Axis>().is_err(), "{text}");
        }
    }
}
