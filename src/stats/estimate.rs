//! A mean over replications, and how well it is known.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

/// The mean of independent values, with Student's 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// How many values there were.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation; `None` for a single value.
    pub deviation: Option<f64>,
    /// Half the interval's width; `None` for a single value.
    pub half_width: Option<f64>,
}

impl Estimate {
    /// `None` if there are no values.
    pub fn of(values: &[f64]) -> Option<Self> {
        let (first, count) = (*values.first()?, values.len());
        // Summing offsets keeps equal values' mean exact, and their spread zero.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let deviation = (count > 1).then(|| (squares / (count - 1) as f64).sqrt());
        let half_width = deviation.map(|spread| student_t(0.975, count - 1) * spread / (count as f64).sqrt());
        Some(Self { count, mean, deviation, half_width })
    }

    /// The interval's lower and upper end.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.half_width.map(|half| (self.mean - half, self.mean + half))
    }

    /// Student's two-sided p-value for a mean of 0. `None` for a single value, or if all are 0.
    pub(crate) fn p_value(&self) -> Option<f64> {
        let t = self.mean.abs() * (self.count as f64).sqrt() / self.deviation?;
        let (freedom, (sin, cos)) =
            (self.count - 1, libm::sincos(libm::atan2(t, ((self.count - 1) as f64).sqrt())));
        let (odd, near) = (freedom % 2, inside(libm::asin(sin), freedom));
        if t.is_nan() || t.is_infinite() || near < 0.99 {
            return (!t.is_nan()).then_some(if t.is_infinite() { 0.0 } else { 1.0 - near });
        }
        // The rest of the same series, which keeps its digits far out in the tail.
        let terms = terms(cos, odd).skip(freedom / 2).scan(0.0, |sum, term| {
            *sum += term;
            (term > 1e-17 * *sum).then_some(term)
        });
        Some(sin * terms.sum::<f64>() / if odd == 1 { FRAC_PI_2 } else { 1.0 })
    }
}

/// Holm's correction of some p-values for their number.
pub(crate) fn holm(values: &[f64]) -> Vec<f64> {
    let (mut order, mut corrected, mut highest): (Vec<usize>, _, f64) =
        ((0..values.len()).collect(), values.to_vec(), 0.0);
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    for (rank, at) in order.into_iter().enumerate() {
        highest = highest.max(values[at] * (values.len() - rank) as f64);
        corrected[at] = highest.min(1.0);
    }
    corrected
}

fn terms(cos: f64, odd: usize) -> impl Iterator<Item = f64> {
    (odd..).step_by(2).scan(if odd == 1 { cos } else { 1.0 }, move |term, power| {
        Some(std::mem::replace(term, *term * (cos * cos * (power + 1) as f64 / (power + 2) as f64)))
    })
}

/// The chance that Student's t is within the root of `freedom` times the angle's tangent.
fn inside(angle: f64, freedom: usize) -> f64 {
    let (sin, cos) = libm::sincos(angle);
    let sum = terms(cos, freedom % 2).take(freedom / 2).fold(0.0, |sum, term| sum + term);
    if freedom % 2 == 1 { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum }
}

/// A quantile of Student's t, for `share` above one half. It inverts the finite series for whole degrees of
/// freedom with libm alone, so that tables have the same bytes on every platform.
pub(crate) fn student_t(share: f64, freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..52 {
        let middle = (low + high) / 2.0;
        if inside(middle, freedom) < 2.0 * share - 1.0 { low = middle } else { high = middle }
    }
    (freedom as f64).sqrt() * libm::tan(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_the_printed_tables() {
        let table =
            [(0.975, 1, 12.706), (0.975, 2, 4.303), (0.975, 5, 2.571), (0.95, 4, 2.132), (0.999, 9, 4.297)];
        for (share, freedom, expected) in table.into_iter().chain([(0.975, 1000, 1.962)]) {
            assert!((student_t(share, freedom) - expected).abs() < 6e-4, "{share} {freedom}");
        }
    }

    #[test]
    fn p_values_match_scipys_ttest_1samp_far_into_the_tail() {
        let table: [(&[f64], f64); 4] = [
            (&[1.0, 2.0], 0.20483276469913345),
            (&[5.0, 5.1, 4.9, 5.2], 4.602823966676992e-6),
            (&[3.0, 3.001, 3.002], 3.7012355964326686e-8),
            (&[1.0, -0.5, 2.0, 0.3, 0.9, 1.4], 0.0619118501063521),
        ];
        let p = |values: &[f64]| Estimate::of(values).unwrap().p_value();
        assert!(table.iter().all(|(values, known)| (p(values).unwrap() / known - 1.0).abs() < 1e-8));
        assert_eq!([p(&[1.0]), p(&[0.0, 0.0]), p(&[2.0, 2.0])], [None, None, Some(0.0)]);
        assert_eq!(holm(&[0.25, 0.0625, 0.5, 0.125]), [0.5, 0.25, 0.5, 0.375]);
    }

    #[test]
    fn intervals_match_a_case_worked_by_hand() {
        let estimate = Estimate::of(&[1.0, 2.0, 6.0]).unwrap();
        assert_eq!(estimate.mean, 3.0);
        assert!((estimate.half_width.unwrap() - 4.30265 * (7.0_f64 / 3.0).sqrt()).abs() < 1e-4);
        assert_eq!(Estimate::of(&[0.1; 3]).unwrap().interval(), Some((0.1, 0.1)));
        assert_eq!(Estimate::of(&[5.0]).unwrap().interval(), None);
        assert_eq!(Estimate::of(&[]), None);
    }
}
