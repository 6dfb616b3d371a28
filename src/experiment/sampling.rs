//! Points spread evenly over the ranges of several settings at once, by a scrambled Sobol sequence.

use super::{Axis, Experiment, Manifest, Step};
use crate::scenario::{Draft, Override, ScenarioError, parse_number};
use crate::stats::significant;

/// The column that numbers the points.
pub(super) const SAMPLE: &str = "sample";
/// Those of the sequence.
const MOST_SAMPLES: u64 = 1 << 16;
const MOST_SETTINGS: usize = 64;

enum Range {
    Between { ends: [f64; 2], is_log: bool, is_whole: bool },
    Among(Vec<Step>),
}

impl Range {
    /// Reads `KEY=FROM..TO`, `KEY=FROM..TO:log`, or what an axis takes.
    fn parse(text: &str, draft: &Draft) -> Result<(String, Self), ScenarioError> {
        let (key, range) = text.split_once('=').unwrap_or((text, ""));
        let (key, plain) = (key.trim(), range.trim().strip_suffix(":log").unwrap_or(range));
        let Some((from, to)) =
            plain.split_once("..").and_then(|(from, to)| parse_number(from).zip(parse_number(to)))
        else {
            return Ok((key.into(), Self::Among(text.parse::<Axis>()?.steps)));
        };
        let is_log = plain.len() < range.trim().len();
        if from >= to || is_log && from <= 0.0 {
            return Err(ScenarioError::new(
                key,
                "a range must run from a lower number to a higher one, and a logarithmic one start above 0",
            ));
        }
        let is_whole = draft.clone().apply(&Override::new(key, "1.5")).is_err();
        Ok((key.into(), Self::Between { ends: [from, to], is_log, is_whole }))
    }

    fn at(&self, key: &str, share: f64) -> Override {
        match *self {
            Self::Among(ref steps) => steps[(share * steps.len() as f64) as usize].set[0].clone(),
            Self::Between { ends: [from, to], is_log, is_whole } => {
                let end = if is_whole { to + 1.0 } else { to };
                let value =
                    if is_log { from * libm::pow(end / from, share) } else { from + (end - from) * share };
                let value = if is_whole { value.floor() } else { significant(value, 6) };
                Override::new(key, &value.clamp(from, to).to_string())
            }
        }
    }
}

impl Experiment {
    /// Adds an axis of `count` points. Each range is `KEY=FROM..TO`, `KEY=FROM..TO:log` or `KEY=V1,V2,...`.
    pub fn sample(&mut self, count: u64, ranges: &[String]) -> Result<(), ScenarioError> {
        let least = 4 * (ranges.len() as u64 + 1);
        if !(1..=MOST_SETTINGS).contains(&ranges.len()) || !(least..=MOST_SAMPLES).contains(&count) {
            let reason = format!(
                "needs 1 to {MOST_SETTINGS} ranges, as in --vary KEY=FROM..TO, and for these {least} to {MOST_SAMPLES} points"
            );
            return Err(ScenarioError::new("--sample", reason));
        }
        let mut draft = self.scenario.clone();
        self.set.iter().try_for_each(|change| draft.apply(change))?;
        let ranges = ranges.iter().map(|text| Range::parse(text, &draft)).collect::<Result<Vec<_>, _>>()?;
        let step = |nth: u32| {
            let share =
                |at: usize| f64::from(sobol_burley::sample(nth, at as u32, draft.scenario().seed as u32));
            let set: Vec<_> =
                ranges.iter().enumerate().map(|(at, (key, range))| range.at(key, share(at))).collect();
            Step {
                labels: [(nth + 1).to_string()].into_iter().chain(set.iter().map(Override::label)).collect(),
                set,
                ..Step::default()
            }
        };
        let columns = [SAMPLE.to_owned()].into_iter().chain(ranges.iter().map(|it| it.0.clone())).collect();
        self.axes.push(Axis { columns, steps: (0..count as u32).map(step).collect() });
        Ok(())
    }
}

impl Manifest {
    /// Whether its points are spread over ranges, so that its settings can be ranked.
    pub fn is_sampled(&self) -> bool {
        self.axes.iter().any(|columns| columns.len() > 1 && columns[0] == SAMPLE)
    }
}
