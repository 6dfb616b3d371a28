//! The settings that the load tests cannot tell apart, and the test that would.

use rayon::prelude::*;

use super::fit::{Draw, Fit, Test};
use super::result::{Confounded, Fitted};
use super::unknowns::{four_digits, values};
use crate::scenario::Scenario;

/// Two settings trade places if their plausible values are correlated below this.
const TRADING: f64 = -0.5;
const MOST_PAIRS: usize = 5;
/// A further test is of use if it leaves no more than this of the two settings' variance.
const USEFUL: f64 = 0.7;
/// A tester can turn these up or down, by this factor.
const KNOBS: [&str; 5] = [
    "players.count",
    "interest.radius_m",
    "updates.send.rate_hz",
    "network.forwarding.tick_hz",
    "network.mtu_bytes",
];
const TURN: f64 = 4.0;

fn correlation(draws: &[Draw], [a, b]: [usize; 2]) -> f64 {
    let mean = |at: usize| draws.iter().map(|it| it.values[at]).sum::<f64>() / draws.len() as f64;
    let together = |a: usize, b: usize| {
        let (mean_a, mean_b) = (mean(a), mean(b));
        draws.iter().map(|it| (it.values[a] - mean_a) * (it.values[b] - mean_b)).sum::<f64>()
    };
    together(a, b) / (together(a, a) * together(b, b)).sqrt()
}

/// Changes to a test, each a key and a value.
fn candidates(scenario: &Scenario) -> Vec<(&'static str, String)> {
    let turned = |key| {
        let number = scenario.number(key);
        [TURN, 1.0 / TURN].into_iter().filter_map(move |factor| {
            let value = four_digits(number?.value * factor);
            Some((key, if number?.is_whole { value.round() } else { value }.to_string()))
        })
    };
    let entities = scenario
        .entities
        .is_empty()
        .then(|| ("entities", "[(amount: PerPlayer(10), rate_hz: 0, sleeps: false)]".to_owned()));
    KNOBS.into_iter().flat_map(turned).chain(entities).collect()
}

/// `like` is the test that a further one would differ from, with its row's number.
pub(super) fn confounded(
    fit: &Fit<'_>,
    draws: &[Draw],
    fitted: &[Fitted],
    (row, like): (usize, &Scenario),
) -> Vec<Confounded> {
    let open: Vec<usize> = (0..fitted.len()).filter(|&at| !fitted[at].is_determined).collect();
    let pairs = open.iter().flat_map(|&a| open.iter().filter(move |&&b| b > a).map(move |&b| [a, b]));
    let mut pairs: Vec<_> =
        pairs.map(|pair| (correlation(draws, pair), pair)).filter(|it| it.0 < TRADING).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs.truncate(MOST_PAIRS);
    let with_test = |(key, value): (&str, String)| {
        let mut scenario = like.clone();
        scenario.set(key, &value).ok()?;
        let stand_in = fit.question.stand_in(&scenario, &values(fit.question.unknowns, &fit.places)).ok()?;
        let measured: Vec<_> =
            stand_in.outcome.metrics.iter().map(|&it| it.is_finite().then_some(it)).collect();
        let tests =
            fit.tests.iter().copied().chain([Test { stand_in: &stand_in, measured: &measured }]).collect();
        Some((
            format!("row {row} with {key}={value}"),
            Fit::new(fit.question, tests, fit.places.clone(), fit.spreads.clone()).covariance(),
        ))
    };
    let tests: Vec<_> =
        candidates(like).into_par_iter().filter(|_| !pairs.is_empty()).filter_map(with_test).collect();
    let now = fit.covariance();
    let describe = |(_, [a, b]): (f64, [usize; 2])| {
        let left = tests
            .iter()
            .map(|(test, after)| ((after[(a, a)] + after[(b, b)]) / (now[(a, a)] + now[(b, b)]), test));
        let best = left.filter(|it| it.0 < USEFUL).min_by(|a, b| a.0.total_cmp(&b.0));
        Confounded {
            settings: [a, b].map(|at| fitted[at].key.clone()),
            separated_by: best.map(|it| it.1.clone()),
        }
    };
    pairs.into_iter().map(describe).collect()
}
