//! What the stages measured in one tick.

use super::catalogue::COUNT;
use super::metric::{Kind, Metric, Value};
use crate::random::fold;
use crate::stats::Histogram;

/// What is known of one metric, over a tick or a run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    pub taken: bool,
    pub count: u64,
    pub sum: f64,
    pub weight: f64,
}

impl Reading {
    pub(super) fn value(self, kind: Kind, seconds: f64) -> Option<Value> {
        let real = match kind {
            _ if !self.taken => return None,
            Kind::Count | Kind::Last => return Some(Value::Count(self.count)),
            Kind::Rate => self.sum / seconds,
            Kind::Mean => self.sum / self.weight,
            Kind::Total | Kind::Peak | Kind::WholeRun | Kind::Quantile(..) => self.sum,
        };
        real.is_finite().then_some(Value::Real(real))
    }
}

/// Every metric over one tick. A metric that no stage recorded has no value.
#[derive(Clone, Debug)]
pub struct Readings {
    tick: u64,
    tick_hz: f64,
    pub(super) readings: Vec<Reading>,
    /// Value and weight, for each metric.
    pub(super) samples: Vec<Vec<(f64, f64)>>,
}

impl Readings {
    pub(crate) fn new(tick_hz: f64) -> Self {
        Self { tick: 0, tick_hz, readings: vec![Reading::default(); COUNT], samples: vec![Vec::new(); COUNT] }
    }

    /// The tick's number, from 0.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The time that the tick shows.
    pub fn time_s(&self) -> f64 {
        self.tick as f64 / self.tick_hz
    }

    /// A metric's value over this tick alone.
    pub fn value(&self, metric: Metric) -> Option<Value> {
        match metric.kind() {
            Kind::Quantile(of, share) => {
                Histogram::quantile_of_sorted(self.samples[of.0].iter().copied(), share).map(Value::Real)
            }
            kind => self.readings[metric.0].value(kind, 1.0 / self.tick_hz),
        }
    }

    pub(crate) fn begin(&mut self, tick: u64) {
        self.tick = tick;
        self.readings.fill(Reading::default());
        self.samples.iter_mut().for_each(Vec::clear);
    }

    /// Makes the quantiles readable.
    pub(crate) fn end(&mut self) {
        for samples in &mut self.samples {
            samples.sort_unstable_by_key(|(value, weight)| (value.to_bits(), weight.to_bits()));
        }
    }

    fn take(&mut self, metric: Metric) -> &mut Reading {
        let reading = &mut self.readings[metric.0];
        reading.taken = true;
        reading
    }

    /// Adds to a count. Adding 0 says that the metric has a meaning in this run.
    pub(crate) fn count(&mut self, metric: Metric, count: u64) {
        debug_assert!(matches!(metric.kind(), Kind::Count | Kind::Last), "{}", metric.name());
        let reading = self.take(metric);
        reading.count = reading.count.saturating_add(count);
    }

    /// Adds this tick's amount to a total or a rate.
    pub(crate) fn add(&mut self, metric: Metric, amount: f64) {
        debug_assert!(matches!(metric.kind(), Kind::Total | Kind::Rate), "{}", metric.name());
        self.take(metric).sum += amount;
    }

    /// Adds to the numerator and the denominator of a mean or a share.
    pub(crate) fn ratio(&mut self, metric: Metric, sum: f64, weight: f64) {
        debug_assert!(matches!(metric.kind(), Kind::Mean), "{}", metric.name());
        let reading = self.take(metric);
        reading.sum += sum;
        reading.weight += weight;
    }

    /// Adds a value that is not negative to a mean, and to the distribution behind its quantiles.
    pub(crate) fn sample(&mut self, metric: Metric, value: f64, weight: f64) {
        if weight > 0.0 {
            self.ratio(metric, value * weight, weight);
            self.samples[metric.0].push((value, weight));
        }
    }

    pub(crate) fn peak(&mut self, metric: Metric, value: f64) {
        debug_assert!(matches!(metric.kind(), Kind::Peak), "{}", metric.name());
        let reading = self.take(metric);
        reading.sum = reading.sum.max(value);
    }

    pub(crate) fn hash(&self, state: u64) -> u64 {
        self.readings.iter().filter(|reading| reading.taken).fold(state, |state, reading| {
            [reading.count, reading.sum.to_bits(), reading.weight.to_bits()].into_iter().fold(state, fold)
        })
    }
}
