//! Whether a figure has moved by more than its tolerance and the luck of the seeds.

use crate::stats::{Estimate, student_t};

/// A new spread counts for at most this many times the baseline's, so that an erratic regression cannot excuse itself.
const MOST_SPREAD_RATIO: f64 = 2.0;
/// The chance that any figure of a check raises an alarm when only the seeds differ.
const FALSE_ALARMS: f64 = 0.02;

/// What two sets of runs have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pairing {
    /// Their seeds and their timing. The values come in pairs.
    Seeds,
    /// Every setting but the seeds or the timing. This many figures are compared in all.
    Game(usize),
    Nothing,
}

/// One figure's values, by run, in the baseline and now.
pub(super) struct Sides {
    pub before: Vec<f64>,
    pub after: Vec<f64>,
    /// For a count of events, which is taken to vary at least as a Poisson count does: the value of one event.
    pub event: f64,
}

impl Sides {
    /// The change that was allowed, if the figure went beyond it. `tolerance` gives that of a baseline value.
    pub fn moved(&self, pairing: Pairing, tolerance: impl Fn(f64) -> f64) -> Option<f64> {
        let (before, after) = (Estimate::of(&self.before)?, Estimate::of(&self.after)?);
        let (change, tolerated) = (after.mean - before.mean, tolerance(before.mean));
        let is_beyond = |old: &f64, new: &f64| (new - old) * change.signum() > tolerance(*old);
        let (is_unanimous, noise) = match pairing {
            Pairing::Seeds => (
                self.before.iter().zip(&self.after).all(|(old, new)| is_beyond(old, new)),
                self.paired_noise(&before),
            ),
            Pairing::Nothing => (
                self.before.iter().all(|old| self.after.iter().all(|new| is_beyond(old, new))),
                self.unpaired_noise(&before, &after, 0.999, true).unwrap_or(0.0),
            ),
            Pairing::Game(figures) => (
                false,
                self.unpaired_noise(
                    &before,
                    &after,
                    1.0 - FALSE_ALARMS / (2 * figures.max(1)) as f64,
                    false,
                )?,
            ),
        };
        // However much the seeds differ in how far it moved, it is no luck if it moved too far at every one.
        if is_unanimous {
            Some(tolerated)
        } else {
            Some(tolerated + noise).filter(|allowed| change.abs() > *allowed)
        }
    }

    /// The one-sided 95% margin of the differences, seed by seed.
    fn paired_noise(&self, before: &Estimate) -> f64 {
        let differences: Vec<_> = self.before.iter().zip(&self.after).map(|(old, new)| new - old).collect();
        let spreads = Estimate::of(&differences).and_then(|it| it.deviation).zip(before.deviation);
        spreads.map_or(0.0, |(spread, old_spread)| {
            student_t(0.95, before.count - 1) * spread.min(MOST_SPREAD_RATIO * old_spread)
                / (before.count as f64).sqrt()
        })
    }

    /// The margin of a two-sample t-test; `None` with one run on each side.
    fn unpaired_noise(
        &self,
        before: &Estimate,
        after: &Estimate,
        share: f64,
        is_capped: bool,
    ) -> Option<f64> {
        let freedom = Some(before.count + after.count - 2).filter(|freedom| *freedom > 0)?;
        let [old_spread, new_spread] = [before, after].map(|it| it.deviation.unwrap_or(0.0));
        let new_spread = if is_capped { new_spread.min(MOST_SPREAD_RATIO * old_spread) } else { new_spread };
        let (old_count, new_count) = (before.count as f64, after.count as f64);
        let squares =
            (old_count - 1.0) * old_spread * old_spread + (new_count - 1.0) * new_spread * new_spread;
        let variance = (squares / freedom as f64).max(self.event * before.mean.max(after.mean));
        Some(student_t(share, freedom) * (variance * (1.0 / old_count + 1.0 / new_count)).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(before: &[f64], after: &[f64], pairing: Pairing) -> Option<f64> {
        Sides { before: before.into(), after: after.into(), event: 0.0 }.moved(pairing, |old| 0.05 * old)
    }

    #[test]
    fn margins_match_cases_worked_by_hand() {
        let before = [90.0, 100.0, 110.0];
        // The same shift at every seed is no luck, however far apart the seeds are.
        assert_eq!(moved(&before, &[97.0, 107.0, 117.0], Pairing::Seeds), Some(5.0));
        assert_eq!(moved(&before, &[94.0, 104.0, 114.0], Pairing::Seeds), None);
        let wild = moved(&before, &[90.0, 100.0, 9110.0], Pairing::Seeds).unwrap();
        assert!((wild - 5.0 - 2.920 * 20.0 / 3_f64.sqrt()).abs() < 0.01);
        let apart = moved(&before, &[110.0, 300.0, 320.0], Pairing::Nothing).unwrap();
        assert!((apart - 5.0 - 7.173 * (250.0_f64 * 2.0 / 3.0).sqrt()).abs() < 0.01);
    }

    #[test]
    fn two_seeds_that_are_both_much_worse_are_no_noise() {
        for pairing in [Pairing::Seeds, Pairing::Nothing] {
            assert!(moved(&[600.0, 5000.0], &[6200.0, 13_000.0], pairing).is_some());
        }
        assert_eq!(moved(&[1.0], &[2.0], Pairing::Game(1)), None);
        assert!(moved(&[100.0, 101.0, 99.0], &[200.0, 201.0, 199.0], Pairing::Game(500)).is_some());
    }
}
