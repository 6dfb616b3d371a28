//! Choosing the counts to try: one seed finds the neighbourhood of the limit, and all of them its two ends.

use crate::experiment::manifest::SearchRange;
use std::collections::BTreeMap;

use super::Trial;
use crate::experiment::error::Done;

/// How closely the first seed finds its limit, which is also the first step that all seeds take from there.
const ROUGH: f64 = 0.04;

pub(super) struct Search<F> {
    pub range: SearchRange,
    /// Runs a count with a number of seeds.
    pub attempt: F,
    pub trials: BTreeMap<u64, Trial>,
}

impl<F: FnMut(u64, u64) -> Done<Trial>> Search<F> {
    /// The largest count at which every seed passes, and the largest at which any does.
    pub fn limits(&mut self) -> Done<Option<(u64, u64)>> {
        let SearchRange { first, precision, seeds, .. } = self.range;
        let rough = if seeds == 1 { precision } else { precision.max(ROUGH) };
        let Some(near) = self.edge(first, 1.0, 1, Trial::passed, |low| low as f64 * rough)? else {
            return Ok(None);
        };
        if seeds == 1 {
            return Ok(Some((near, near)));
        }
        let Some(all) = self.edge(near, ROUGH, seeds, Trial::passed, |low| low as f64 * precision)? else {
            return Ok(None);
        };
        let passes_once = |trial: &Trial| trial.seeds_passed > 0;
        let start = self.trials.values().rfind(|it| passes_once(it)).map_or(all, |it| it.players);
        // The upper end need be no sharper than a part of the interval.
        let gap = |low: u64| (low as f64 * precision).max((low - all) as f64 / 8.0);
        let any = self.edge(start, ROUGH, seeds, passes_once, gap)?;
        Ok(Some((all, any.unwrap_or(all))))
    }

    /// The largest count for which `holds`. It moves from `start` in steps that grow from `step` to a doubling, and then
    /// halves the bracket until it is within `gap` of its lower end.
    fn edge(
        &mut self,
        start: u64,
        mut step: f64,
        seeds: u64,
        holds: fn(&Trial) -> bool,
        gap: impl Fn(u64) -> f64,
    ) -> Done<Option<u64>> {
        let SearchRange { least, most, .. } = self.range;
        // A count that failed with fewer seeds may be settled already.
        let is_settled = |trial: &Trial| {
            !holds(trial)
                && !holds(&Trial {
                    seeds_passed: trial.seeds_passed + seeds.saturating_sub(trial.seeds),
                    ..trial.clone()
                })
        };
        let mut high =
            self.trials.range(start + 1..).find(|(_, trial)| is_settled(trial)).map(|(players, _)| *players);
        let (mut low, mut next) = (None, Some(start));
        while let Some(players) = next {
            if self.trials.get(&players).is_none_or(|known| known.seeds < seeds) {
                self.trials.insert(players, (self.attempt)(players, seeds)?);
            }
            let trial = &self.trials[&players];
            let is_too_few = trial.too_sparse && !self.trials.values().any(Trial::passed);
            *(if holds(trial) || is_too_few { &mut low } else { &mut high }) = Some(players);
            next = match (low, high) {
                (Some(low), Some(high)) => {
                    Some(low + (high - low) / 2).filter(|_| (high - low) as f64 > gap(low).max(1.0))
                }
                (Some(low), None) => {
                    Some(((low as f64 * (1.0 + step)).ceil() as u64).min(most)).filter(|&next| next > low)
                }
                (None, _) => {
                    Some(((players as f64 / (1.0 + step)) as u64).max(least)).filter(|&next| next < players)
                }
            };
            step = (2.0 * step).min(1.0);
        }
        Ok(low.filter(|low| holds(&self.trials[low])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::Requirement;
    use crate::metrics::catalogue::network::LOSS_SHARE;

    /// The answer for a design that is too sparse below `heard` players, and with each seed fails above its own limit.
    fn found(heard: u64, limits: &[u64]) -> Option<(u64, u64)> {
        let attempt = |players: u64, seeds: u64| {
            let passing =
                limits[..seeds as usize].iter().filter(|limit| (heard..=**limit).contains(&players));
            let seeds_passed = passing.count() as u64;
            let broken = (seeds_passed < seeds).then_some((Requirement::at_most(LOSS_SHARE, 0.0), None));
            let (broken, too_sparse) = (broken.into_iter().collect(), players < heard);
            Ok(Trial { players, seeds, seeds_passed, broken, limit: None, too_sparse })
        };
        let range =
            SearchRange { first: 1000, least: 2, most: 100_000, precision: 0.0, seeds: limits.len() as u64 };
        let mut search = Search { range, attempt, trials: BTreeMap::new() };
        let found = search.limits().unwrap();
        assert!(search.trials.len() < 45);
        found
    }

    #[test]
    fn the_search_finds_every_threshold_exactly() {
        for fits in [2, 3, 499, 999, 1000, 1001, 77_777, 99_999, 100_000] {
            assert_eq!([found(0, &[fits]), found(0, &[fits; 5])], [Some((fits, fits)); 2]);
        }
        assert_eq!([found(0, &[1]), found(0, &[900, 1])], [None; 2]);
        assert_eq!(found(3000, &[3500]), Some((3500, 3500)));
    }

    #[test]
    fn the_interval_runs_from_the_worst_seed_to_near_the_best() {
        let mut limits = [1595, 1700, 1833, 1650, 1790];
        for _ in 0..5 {
            limits.rotate_left(1);
            let (low, high) = found(0, &limits).unwrap();
            assert!(low == 1595 && (1803..=1833).contains(&high), "{low} to {high}");
        }
    }
}
