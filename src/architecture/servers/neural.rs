//! A small neural network that learns to forecast while the pool runs.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::random::{Purpose, Stream, normal};
use crate::validate::{Checked, positive, within};

const TRAINING: Purpose = Purpose::named("training of a forecaster");
/// Changes are measured in their root mean square, and cut off here, so that one jump cannot wreck what was learnt.
const MOST_CHANGE: f64 = 4.0;

/// A perceptron with one hidden layer, which forecasts each change from those before it. It starts by forecasting no
/// change, and at each decision takes some steps of gradient descent on samples that it remembers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Neural {
    /// The earlier changes that it is shown.
    pub order: u32,
    /// Its hidden units.
    pub hidden: u32,
    /// The last samples, from which it learns.
    pub samples: u32,
    /// Its steps of learning at each decision.
    pub steps: u32,
    /// The size of a step.
    pub learning_rate: f64,
}

impl Default for Neural {
    fn default() -> Self {
        Self { order: 6, hidden: 8, samples: 288, steps: 64, learning_rate: 0.01 }
    }
}

impl Neural {
    pub(super) fn validate(self) -> Checked {
        within("order", self.order, 1, 100)?;
        within("hidden", self.hidden, 1, 100)?;
        within("samples", self.samples, self.order + 2, 10_000)?;
        within("steps", self.steps, 1, 10_000)?;
        positive("learning_rate", self.learning_rate, 0.5)
    }
}

struct Unit {
    weights: Vec<f64>,
    bias: f64,
    output_weight: f64,
}

impl Unit {
    fn activity(&self, inputs: &[f64]) -> f64 {
        libm::tanh(
            self.bias + self.weights.iter().zip(inputs).map(|(weight, input)| weight * input).sum::<f64>(),
        )
    }
}

pub(super) struct Perceptron {
    settings: Neural,
    units: Vec<Unit>,
    bias: f64,
    random: Stream,
}

impl Perceptron {
    /// It starts alike under every seed, so that runs differ by their players alone.
    pub(super) fn new(settings: Neural) -> Self {
        let (mut random, spread) = (TRAINING.stream(0, 0, 0), 1.0 / f64::from(settings.order).sqrt());
        let mut unit = |_| {
            let weights = (0..settings.order).map(|_| spread * normal(&mut random)).collect();
            Unit { weights, bias: 0.5 * normal(&mut random), output_weight: 0.0 }
        };
        let units = (0..settings.hidden).map(&mut unit).collect();
        Self { settings, units, bias: 0.0, random }
    }

    fn output(&self, inputs: &[f64]) -> f64 {
        self.bias + self.units.iter().map(|unit| unit.output_weight * unit.activity(inputs)).sum::<f64>()
    }

    fn learn(&mut self, inputs: &[f64], target: f64) {
        let step =
            self.settings.learning_rate * (target - self.output(inputs)).clamp(-MOST_CHANGE, MOST_CHANGE);
        self.bias += step;
        for unit in &mut self.units {
            let activity = unit.activity(inputs);
            let inner_step = step * unit.output_weight * (1.0 - activity * activity);
            unit.output_weight += step * activity;
            unit.bias += inner_step;
            unit.weights.iter_mut().zip(inputs).for_each(|(weight, input)| *weight += inner_step * input);
        }
    }

    /// Learns from the changes so far, the newest last, and gives the next `steps` of them.
    pub(super) fn forecast(&mut self, changes: &[f64], steps: usize) -> Vec<f64> {
        let order = self.settings.order as usize;
        let size =
            (changes.iter().map(|change| change * change).sum::<f64>() / changes.len().max(1) as f64).sqrt();
        if changes.len() <= order || size == 0.0 {
            return vec![0.0; steps];
        }
        let mut scaled: Vec<f64> =
            changes.iter().map(|it| (it / size).clamp(-MOST_CHANGE, MOST_CHANGE)).collect();
        for _ in 0..self.settings.steps {
            let at = self.random.random_range(order as u32..scaled.len() as u32) as usize;
            self.learn(&scaled[at - order..at], scaled[at]);
        }
        for _ in 0..steps {
            scaled.push(self.output(&scaled[scaled.len() - order..]).clamp(-MOST_CHANGE, MOST_CHANGE));
        }
        scaled[changes.len()..].iter().map(|change| change * size).collect()
    }
}
