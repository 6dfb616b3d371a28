//! Whether a series of batch means has settled.

use super::{Estimate, student_t};

/// The chance, for one settled series of independent values, of each test's being wrong. A run has many series.
const RISK: f64 = 0.002;

/// The correlation of neighbouring deviations, less its bias in a short series, from 0 to just under 1.
fn persistence(deviations: &[f64]) -> f64 {
    let squares: f64 = deviations.iter().map(|it| it * it).sum();
    let together: f64 = deviations.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let (seen, count) = (if squares > 0.0 { together / squares } else { 0.0 }, deviations.len() as f64);
    (seen + (2.0 + 4.0 * seen) / count).clamp(0.0, 0.9)
}

/// How much a series' variance of a mean exceeds that of independent values (Santer et al., J. Geophys. Res. 2000).
fn inflation(deviations: &[f64]) -> f64 {
    let persistence = persistence(deviations);
    (1.0 + persistence) / (1.0 - persistence)
}

/// The change from end to end of the least-squares line, if it is more than chance. It takes three values or more.
pub(crate) fn trend(values: &[f64]) -> Option<f64> {
    let (count, mean) = (values.len() as f64, Estimate::of(values)?.mean);
    let placed =
        || values.iter().enumerate().map(|(at, value)| (at as f64 - (count - 1.0) / 2.0, value - mean));
    let spread: f64 = placed().map(|(x, _)| x * x).sum();
    let slope = placed().map(|(x, y)| x * y).sum::<f64>() / spread;
    let residuals: Vec<f64> = placed().map(|(x, y)| y - slope * x).collect();
    let freedom = values.len().checked_sub(2).filter(|freedom| *freedom > 0)?;
    let variance = residuals.iter().map(|it| it * it).sum::<f64>() / freedom as f64;
    let error = (variance * inflation(&residuals) / spread).sqrt();
    (slope.abs() > student_t(1.0 - RISK / 2.0, freedom) * error).then_some(slope * count)
}

/// How many leading values belong to a transient by White's marginal standard error rule (MSER, Simulation 1997), and
/// the mean of the rest. `None` if the leading values differ from the rest by no more than chance.
pub(crate) fn transient(values: &[f64]) -> Option<(usize, f64)> {
    let rests = (0..=values.len() / 2).filter_map(|cut| Some((cut, Estimate::of(&values[cut..])?)));
    let error = |rest: &Estimate| rest.deviation.map_or(f64::INFINITY, |it| it / (rest.count as f64).sqrt());
    let (cut, rest) = rests.min_by(|a, b| error(&a.1).total_cmp(&error(&b.1)))?;
    let deviations: Vec<f64> = values[cut..].iter().map(|value| value - rest.mean).collect();
    let inflation = inflation(&deviations);
    let shares = (inflation / cut as f64).min(1.0) + inflation / rest.count as f64;
    // The cut is the most telling of many, so each gets its part of the risk.
    let risk = RISK / (values.len() / 2).max(1) as f64;
    let chance = student_t(1.0 - risk / 2.0, rest.count - 1) * rest.deviation? * shares.sqrt();
    ((Estimate::of(&values[..cut])?.mean - rest.mean).abs() > chance).then_some((cut, rest.mean))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    /// Noise about 0, each value of which keeps `memory` of the one before.
    fn noise(seed: u64, memory: f64) -> Vec<f64> {
        let next = |last: &mut f64, at| {
            *last = memory * *last + Purpose::named("test").unit(seed, at, 0) - 0.5;
            Some(*last)
        };
        (0..52).scan(0.0, next).skip(20).collect()
    }

    #[test]
    fn noise_is_seldom_a_trend_or_a_transient_even_if_it_has_a_memory() {
        // With a memory of 0.7, 32 values are worth six independent ones, too few to tell that memory well.
        for (memory, most) in [(0.0, 10), (0.5, 30), (0.7, 50)] {
            let is_flagged = |series: &Vec<f64>| trend(series).is_some() || transient(series).is_some();
            let flagged = (0..1000).map(|seed| noise(seed, memory)).filter(is_flagged).count();
            assert!(flagged <= most, "{flagged} in 1,000 with a memory of {memory}");
        }
    }

    #[test]
    fn a_line_and_a_step_are_found_in_noise() {
        let with = |seed, signal: fn(usize) -> f64| {
            noise(seed, 0.0).iter().zip(0..).map(|(it, at)| it + signal(at)).collect::<Vec<_>>()
        };
        // One fit has a standard error of 0.18, so the mean of a hundred has 0.018.
        let rises: f64 = (0..100).map(|seed| trend(&with(seed, |at| at as f64 / 8.0)).unwrap()).sum();
        assert!((rises / 100.0 - 4.0).abs() < 0.06, "{rises}");
        let (cut, level) = transient(&with(1, |at| if at < 6 { 9.0 } else { 5.0 })).unwrap();
        assert!((6..=8).contains(&cut) && (level - 5.0).abs() < 0.2, "{cut} {level}");
        assert_eq!((trend(&[2.0; 8]), transient(&[2.0; 8]), trend(&[1.0, 2.0])), (None, None, None));
    }
}
