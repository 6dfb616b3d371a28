//! A stream of jobs that come at random.

use std::ops::{Add, AddAssign, Mul};

use super::distribution::Class;
use crate::stats::ratio;

/// Jobs that come at random, by the first two moments of their size: bytes, or seconds of the reference core.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Flow {
    pub per_s: f64,
    pub square_per_s: f64,
}

impl Flow {
    #[inline]
    pub(super) fn of(hz: f64, size: f64) -> Self {
        Self { per_s: hz * size, square_per_s: hz * size * size }
    }

    /// The size of the job that a random byte is in.
    #[inline]
    pub(super) fn size(self) -> f64 {
        ratio(self.square_per_s, self.per_s)
    }

    #[inline]
    pub(super) fn timed(self, unit_s: f64) -> Self {
        Self { per_s: self.per_s * unit_s, square_per_s: self.square_per_s * unit_s * unit_s }
    }

    /// What is left when this much of it a second is taken out.
    pub(super) fn without(self, per_s: f64) -> Self {
        self * (1.0 - ratio(per_s, self.per_s)).max(0.0)
    }

    pub(super) fn class(self) -> Class {
        (ratio(self.per_s, self.size()), self.size())
    }
}

impl Add for Flow {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { per_s: self.per_s + other.per_s, square_per_s: self.square_per_s + other.square_per_s }
    }
}

impl AddAssign for Flow {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Flow {
    type Output = Self;
    /// More or fewer jobs of the same size.
    #[inline]
    fn mul(self, times: f64) -> Self {
        Self { per_s: self.per_s * times, square_per_s: self.square_per_s * times }
    }
}
