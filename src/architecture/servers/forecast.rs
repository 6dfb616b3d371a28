//! Forecasts of the number of players, from samples at even intervals.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::neural::{Neural, Perceptron};
use crate::validate::{Checked, positive, share, within};

/// How demand is forecast. A sample is the number of players at one of the pool's decisions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Forecaster {
    /// The mean of the last samples.
    MovingAverage(MovingAverage),
    /// Exponential smoothing of a level and a trend (Holt's method).
    Smoothing(Smoothing),
    /// Each change as a weighted sum of the changes before it, fitted by least squares.
    Autoregression(Autoregression),
    /// Each change from the changes before it, by a small neural network.
    Neural(Neural),
}

/// A moving average.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MovingAverage {
    /// The samples in it.
    pub samples: u32,
}

/// Exponential smoothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Smoothing {
    /// The newest sample's weight in the level.
    pub level_share: f64,
    /// The newest change's weight in the trend; 0 for no trend.
    pub trend_share: f64,
}

/// An autoregressive model of the changes between samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Autoregression {
    /// The earlier changes that each depends on.
    pub order: u32,
    /// The last samples, to which it is fitted anew at each decision.
    pub samples: u32,
}

impl Default for MovingAverage {
    fn default() -> Self {
        Self { samples: 6 }
    }
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { level_share: 0.5, trend_share: 0.3 }
    }
}

impl Default for Autoregression {
    fn default() -> Self {
        Self { order: 6, samples: 288 }
    }
}

impl Forecaster {
    pub(super) fn validate(self) -> Checked {
        match self {
            Self::MovingAverage(average) => within("samples", average.samples, 1, 10_000),
            Self::Smoothing(smoothing) => positive("level_share", smoothing.level_share, 1.0)
                .and(share("trend_share", smoothing.trend_share)),
            Self::Neural(network) => network.validate(),
            Self::Autoregression(model) => {
                within("order", model.order, 1, 100)?;
                within("samples", model.samples, 2 * model.order + 2, 10_000)
            }
        }
    }
}

/// What a forecaster remembers.
#[derive(Default)]
pub(super) struct Past {
    samples: VecDeque<f64>,
    level_and_trend: Option<(f64, f64)>,
    perceptron: Option<Perceptron>,
    /// For scaling by response time.
    pub service_s: f64,
}

impl Past {
    /// Takes in a sample, and gives the highest forecast for the next `steps`.
    pub(super) fn highest_ahead(&mut self, forecaster: Forecaster, sample: f64, steps: usize) -> f64 {
        match forecaster {
            Forecaster::MovingAverage(average) => {
                self.keep(sample, average.samples);
                self.samples.iter().sum::<f64>() / self.samples.len() as f64
            }
            Forecaster::Smoothing(Smoothing { level_share, trend_share }) => {
                let (level, trend) = self.level_and_trend.unwrap_or((sample, 0.0));
                let error = sample - (level + trend);
                let (level, trend) =
                    (level + trend + level_share * error, trend + level_share * trend_share * error);
                self.level_and_trend = Some((level, trend));
                level + trend.max(trend * steps as f64)
            }
            Forecaster::Autoregression(model) => {
                self.keep(sample, model.samples);
                let mut changes = self.changes();
                let (weights, known) = (fit(&changes, model.order as usize), changes.len());
                for _ in 0..steps {
                    changes.push(
                        weights
                            .iter()
                            .zip(changes.iter().rev())
                            .map(|(weight, change)| weight * change)
                            .sum(),
                    );
                }
                highest_after(sample, &changes[known..])
            }
            Forecaster::Neural(network) => {
                self.keep(sample, network.samples);
                let changes = self.changes();
                let perceptron = self.perceptron.get_or_insert_with(|| Perceptron::new(network));
                highest_after(sample, &perceptron.forecast(&changes, steps))
            }
        }
    }

    fn changes(&self) -> Vec<f64> {
        self.samples.iter().zip(self.samples.iter().skip(1)).map(|(a, b)| b - a).collect()
    }

    fn keep(&mut self, sample: f64, most: u32) {
        self.samples.push_back(sample);
        if self.samples.len() > most as usize {
            self.samples.pop_front();
        }
    }
}

fn highest_after(mut players: f64, changes: &[f64]) -> f64 {
    changes.iter().fold(f64::NEG_INFINITY, |highest, change| {
        players += change;
        highest.max(players)
    })
}

/// The weights of the last `order` values, the newest first, by Burg's method: least squares, one order at a time,
/// which always gives a model whose forecasts stay bounded.
fn fit(series: &[f64], order: usize) -> Vec<f64> {
    let (mut forward, mut backward, mut weights) = (series.to_vec(), series.to_vec(), Vec::new());
    for _ in 0..order.min(series.len() / 2) {
        forward.remove(0);
        backward.pop();
        let pairs = || forward.iter().zip(&backward);
        let energy: f64 = pairs().map(|(f, b)| f * f + b * b).sum();
        if energy < 1e-18 {
            break;
        }
        let reflection = 2.0 * pairs().map(|(f, b)| f * b).sum::<f64>() / energy;
        for (f, b) in forward.iter_mut().zip(&mut backward) {
            (*f, *b) = (*f - reflection * *b, *b - reflection * *f);
        }
        weights = weights
            .iter()
            .zip(weights.iter().rev())
            .map(|(weight, mirror)| weight - reflection * mirror)
            .collect();
        weights.push(reflection);
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    fn last(forecaster: Forecaster, samples: impl IntoIterator<Item = f64>, steps: usize) -> f64 {
        let mut past = Past::default();
        samples.into_iter().fold(0.0, |_, sample| past.highest_ahead(forecaster, sample, steps))
    }

    #[test]
    fn forecasts_match_cases_worked_by_hand() {
        let average = Forecaster::MovingAverage(MovingAverage { samples: 2 });
        assert_eq!(last(average, [1.0, 10.0, 20.0], 3), 15.0);
        // The level goes 100, 110, 127.5, and the trend 0, 5, 11.25.
        let smoothing = Forecaster::Smoothing(Smoothing { level_share: 0.5, trend_share: 0.5 });
        assert_eq!(last(smoothing, [100.0, 120.0, 140.0], 2), 150.0);
        let autoregression = Forecaster::Autoregression(Autoregression::default());
        assert_eq!(last(autoregression, (0..20).map(|at| f64::from(7 * at)), 3), 154.0);
        assert_eq!(last(autoregression, [50.0; 20], 3), 50.0);
    }

    #[test]
    fn the_network_learns_a_rule_that_no_weighted_sum_can() {
        // Each change follows from the last by a parabola, and they are uncorrelated.
        let changes = std::iter::successors(Some(0.3), |x: &f64| Some(1.0 - 2.0 * x * x));
        let samples: Vec<f64> =
            changes.take(1200).scan(100.0, |sum, x| Some(std::mem::replace(sum, *sum + x))).collect();
        let error = |forecaster| {
            let mut past = Past::default();
            let misses: Vec<f64> =
                samples.windows(2).map(|it| past.highest_ahead(forecaster, it[0], 1) - it[1]).collect();
            (misses[1000..].iter().map(|miss| miss * miss).sum::<f64>() / 199.0).sqrt()
        };
        let [linear, neural] =
            [Forecaster::Autoregression(Autoregression::default()), Forecaster::Neural(Neural::default())]
                .map(error);
        // The changes' own root mean square is the root of a half.
        assert!((linear - 0.707).abs() < 0.07 && neural < 0.15, "{linear} and {neural}");
        let line = (0..200).map(|at| f64::from(7 * at));
        assert!((last(Forecaster::Neural(Neural::default()), line, 3) - 1414.0).abs() < 0.01);
    }

    #[test]
    fn the_fit_recovers_the_weights_of_a_known_process() {
        let mut series = vec![0.0; 2];
        for at in 2..20_000 {
            let noise = Purpose::named("test").unit(1, at as u64, 0) - 0.5;
            series.push(0.9 * series[at - 1] - 0.4 * series[at - 2] + noise);
        }
        let weights = fit(&series, 3);
        assert_eq!(weights.len(), 3);
        for (found, wanted) in weights.iter().zip([0.9, -0.4, 0.0]) {
            assert!((found - wanted).abs() < 0.03, "{weights:?}");
        }
    }
}
