//! What a load test that has not been run would measure.

use std::collections::BTreeMap;

use libm::exp;
use rayon::prelude::*;

use super::fit::{Draw, offset};
use super::result::Predicted;
use super::stand_in::Question;
use crate::experiment::error::Done;
use crate::metrics::Metric;
use crate::random::{Purpose, Stream, normal};
use crate::scenario::Scenario;

const NOISE: Purpose = Purpose::named("scatter of a predicted test");
/// Where only real runs will do, this many sets of costs are run.
const RUNS: usize = 39;
/// Each set of costs is tried with this many speeds of the machine, and each result with as many scatters.
const TRIES: usize = 4;

/// The 5th and the 95th percentile.
pub(super) fn interval(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_by(f64::total_cmp);
    let outside = ((values.len() + 1) / 20).max(1);
    (values[outside - 1], values[values.len() - outside])
}

pub(super) fn capped(metric: Metric, value: f64) -> f64 {
    if metric.name().ends_with("_share") { value.clamp(0.0, 1.0) } else { value }
}

impl Draw {
    /// How much slower than the fit a test's machine may be, at this many times the heaviest load that was measured.
    /// Costs that wander within the tests go on wandering beyond them, by as much again for each doubling.
    pub(super) fn slowness(&self, times_heaviest: f64, random: &mut Stream) -> f64 {
        let doublings = libm::log2(times_heaviest.max(1.0));
        exp((self.deviations[self.deviations.len() - 1] * (1.0 + doublings).sqrt() * normal(random))
            .clamp(-3.0, 3.0))
    }
}

impl Question<'_> {
    /// Also gives the test's load over `heaviest`.
    pub(super) fn predict(
        &self,
        scenario: &Scenario,
        (values, draws): (&[f64], &[Draw]),
        heaviest: f64,
    ) -> Done<(BTreeMap<String, Predicted>, f64)> {
        let is_closed = self.is_closed() && scenario.network.server_loop().is_some();
        let stand_in = is_closed.then(|| self.stand_in(scenario, values)).transpose()?;
        let outcome = match &stand_in {
            Some(stand_in) => &stand_in.outcome,
            None => &self.run(scenario, values, 1.0)?,
        };
        let (times_heaviest, quick) =
            (outcome.utilisation / heaviest.max(1e-9), stand_in.as_ref().filter(|it| it.reaches_far(self)));
        let results = |values: &[f64], slowness: f64| match quick {
            Some(stand_in) => Ok(stand_in.estimate(self, values, slowness)),
            None => self.run(scenario, values, slowness).map(|outcome| outcome.metrics),
        };
        let (count, tries) = if quick.is_some() { (draws.len(), TRIES) } else { (RUNS, 1) };
        let tried = |(nth, draw): (usize, &Draw)| {
            let (random, mut measured) = (&mut NOISE.stream(scenario.seed, nth as u64, 0), Vec::new());
            for _ in 0..tries {
                let figures = results(&draw.values, draw.slowness(times_heaviest, random))?;
                for _ in 0..TRIES {
                    let scattered = |at: usize| {
                        let (metric, factor) = (self.metrics[at], exp(draw.deviations[at] * normal(random)));
                        (capped(metric, figures[at]) + offset(metric)) * factor - offset(metric)
                    };
                    measured.push((0..figures.len()).map(scattered).collect::<Vec<_>>());
                }
            }
            Ok((results(&draw.values, 1.0)?, measured))
        };
        let (expected, measured): (Vec<_>, Vec<_>) =
            draws[..count].par_iter().enumerate().map(tried).collect::<Done<Vec<_>>>()?.into_iter().unzip();
        let (measured, mut predicted) = (measured.concat(), BTreeMap::new());
        for (at, &metric) in
            self.metrics.iter().enumerate().filter(|(at, _)| outcome.metrics[*at].is_finite())
        {
            let value = capped(metric, outcome.metrics[at]);
            let around = |figures: &[Vec<f64>]| {
                let (low, high) = interval(figures.iter().map(|it| capped(metric, it[at])).collect());
                (low.min(value), high.max(value))
            };
            predicted.insert(
                metric.name().to_owned(),
                Predicted { value, interval: around(&measured), expected: around(&expected) },
            );
        }
        Ok((predicted, times_heaviest))
    }
}
