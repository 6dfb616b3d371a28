//! The search for a policy's settings: successive halving (Jamieson and Talwalkar 2016) on Sobol points, first over
//! the whole ranges and then around the best.

use crate::balance::Range;
use crate::experiment::error::Done;

/// The runs of the search for each case that the last candidates are tried on.
const RUNS_A_CASE: usize = 20;
/// A third of the candidates go on from each round, to twice the cases.
const KEPT: usize = 3;
const ROUNDS: u32 = 3;
/// The width of the second pass, as a share of each range.
const NEAR: f64 = 0.3;

/// How a budget is spent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    /// The cases of the last round.
    pub cases: usize,
    /// The candidates of each pass.
    candidates: [usize; 2],
}

/// The candidates and the cases of each round of a pass.
fn rounds(candidates: usize, cases: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..ROUNDS)
        .map(move |round| (candidates.div_ceil(KEPT.pow(round)), cases.div_ceil(1 << (ROUNDS - 1 - round))))
}

fn runs(candidates: usize, cases: usize) -> usize {
    let add = |(runs, known), (candidates, cases)| (runs + candidates * (cases - known), cases);
    rounds(candidates, cases).fold((0, 0), add).0
}

impl Search {
    /// `budget` is 2 or more, and includes the runs of the settings that the policy came with.
    pub fn within(budget: usize, most_cases: usize) -> Self {
        let cases = (budget / RUNS_A_CASE).clamp(1, most_cases);
        let most = |budget: usize| (1..=budget).take_while(|&it| runs(it, cases) <= budget).count();
        let first = most((budget - cases) * 3 / 5).max(1);
        Self { cases, candidates: [first, most(budget - cases - runs(first, cases))] }
    }

    /// Gives the best point of each pass, as shares of the ranges. `costs` gives some points' mean costs on so many of
    /// the first cases.
    pub fn run(
        self,
        ranges: &[Range],
        mut costs: impl FnMut(&[Vec<f64>], usize) -> Done<Vec<f64>>,
    ) -> Done<Vec<Vec<f64>>> {
        let mut winners: Vec<Vec<f64>> = Vec::new();
        for (pass, candidates) in (0..).zip(self.candidates).filter(|it| it.1 > 0 && !ranges.is_empty()) {
            let share = |nth: u32, at: usize| {
                let share = f64::from(sobol_burley::sample(nth, at as u32, pass));
                match winners.first() {
                    None => share,
                    Some(best) if ranges[at].is_ordered() => {
                        (best[at] - NEAR / 2.0).clamp(0.0, 1.0 - NEAR) + NEAR * share
                    }
                    Some(best) => best[at],
                }
            };
            let mut points: Vec<Vec<f64>> = (0..candidates as u32)
                .map(|nth| (0..ranges.len()).map(|at| share(nth, at)).collect())
                .collect();
            for (kept, cases) in rounds(candidates, self.cases) {
                points.truncate(kept);
                let mut ranked: Vec<_> = costs(&points, cases)?.into_iter().zip(points).collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                points = ranked.into_iter().map(|(_, point)| point).collect();
            }
            winners.extend(points.into_iter().next());
        }
        Ok(winners)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::balance::Policy;

    #[test]
    fn it_keeps_to_its_budget_and_finds_the_bottom_of_a_bowl() {
        let ranges = Policy::KdTree(Default::default()).ranges();
        for budget in (2..100).chain([200, 400, 3000]) {
            let (search, mut runs) = (Search::within(budget, 16), BTreeSet::new());
            let away = |point: &Vec<f64>| libm::hypot(point[0] - 0.83, point[1] - 0.2);
            let costs = |points: &[Vec<f64>], cases: usize| {
                runs.extend(
                    points.iter().flat_map(|point| (0..cases).map(move |case| (format!("{point:?}"), case))),
                );
                Ok(points.iter().map(away).collect())
            };
            let nearest = search.run(&ranges, costs).unwrap().iter().map(away).fold(f64::MAX, f64::min);
            let used = runs.len() + search.cases;
            assert!(used <= budget && 10 * used >= 8 * budget, "{used} of {budget}");
            assert!(budget < 200 || nearest < 0.07, "{nearest} with {budget}");
        }
    }
}
