//! Draws from common distributions, the same to the last bit on every machine.

use std::f64::consts::TAU;

use crate::random::{self, Stream};

/// Random numbers that depend only on the seed and on what they are for.
#[derive(Clone, Debug)]
pub struct Draws(pub(super) Stream);

impl Draws {
    /// Uniform from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        random::unit(&mut self.0)
    }

    /// Uniform between the two.
    #[inline]
    pub fn between(&mut self, (low, high): (f64, f64)) -> f64 {
        low + (high - low) * self.unit()
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.unit())
    }

    /// Two independent standard normal values.
    pub fn normals(&mut self) -> [f64; 2] {
        random::normals(&mut self.0)
    }

    /// A vector of length 1, in any direction alike.
    pub fn direction(&mut self) -> [f64; 2] {
        let (sin, cos) = libm::sincos(TAU * self.unit());
        [cos, sin]
    }

    /// Between the two, each value as likely as it is large: the length of a uniform wait that is found under way.
    pub(super) fn by_size(&mut self, (low, high): (f64, f64)) -> f64 {
        self.between((low * low, high * high)).sqrt()
    }

    /// Between the two, with a density in proportion to the value to the given power.
    pub(super) fn power_law(&mut self, (low, high): (f64, f64), power: f64) -> f64 {
        let (rise, span, unit) = (power + 1.0, libm::log(high / low), self.unit());
        let log = if rise == 0.0 { unit * span } else { libm::log1p(unit * libm::expm1(rise * span)) / rise };
        (low * libm::exp(log)).clamp(low, high)
    }

    /// Gamma with scale 1 and a shape of 1 or more, by the method of Marsaglia and Tsang.
    pub(super) fn gamma(&mut self, shape: f64) -> f64 {
        let centre = shape - 1.0 / 3.0;
        loop {
            let [normal, _] = self.normals();
            let root = 1.0 + normal / (9.0 * centre).sqrt();
            let cube = root * root * root;
            if cube > 0.0
                && -self.exponential() < 0.5 * normal * normal + centre * (1.0 - cube + libm::log(cube))
            {
                return centre * cube;
            }
        }
    }

    /// A Poisson count. Large means are cut down by the time of a late arrival, so the cost grows as their logarithm.
    pub(super) fn poisson(&mut self, mut mean: f64) -> u64 {
        let mut count = 0;
        while mean > 200.0 {
            // So many arrivals fall within the mean but for a chance below 1e-12.
            let arrivals = (0.5 * mean).floor();
            mean -= self.gamma(arrivals);
            count += arrivals as u64;
        }
        loop {
            mean -= self.exponential();
            if mean <= 0.0 {
                return count;
            }
            count += 1;
        }
    }
}

/// The mean of [`Draws::power_law`].
pub(super) fn power_law_mean((low, high): (f64, f64), power: f64) -> f64 {
    let span = libm::log(high / low);
    let integral = |rise: f64| if rise == 0.0 { span } else { libm::expm1(rise * span) / rise };
    if span == 0.0 { low } else { low * integral(power + 2.0) / integral(power + 1.0) }
}

/// A choice among weighted options.
#[derive(Clone, Debug)]
pub(super) struct Weights {
    /// The share of all options up to and including each.
    ends: Vec<f64>,
}

impl Weights {
    pub fn new(weights: impl Iterator<Item = f64>) -> Self {
        let mut total = 0.0;
        let mut ends: Vec<f64> = weights
            .map(|weight| {
                total += weight;
                total
            })
            .collect();
        ends.iter_mut().for_each(|end| *end /= total);
        Self { ends }
    }

    /// The option on which a uniform draw falls.
    #[inline]
    pub fn pick(&self, unit: f64) -> usize {
        self.ends.partition_point(|&end| end <= unit)
    }
}
