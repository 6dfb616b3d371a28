//! The one rule by which every verdict is reached: it counts everyone who wanted to play.
//!
//! Delay covers only what arrives, so a bound on it alone passes a system that drops, queues or slows its players.

use std::fmt;

use super::Metric;
use super::catalogue::hosting::UNSERVED_SHARE;
use super::catalogue::interest::HIDDEN_SHARE;
use super::catalogue::network::{LOSS_SHARE, SERVED_SHARE};
use super::catalogue::peers::{CHEAT_CHECK_BYTES_PER_S, REFUSED_SHARE};
use super::catalogue::servers::{GAME_SPEED_MEAN, WAITING_SHARE, WITHHELD_SHARE};
use crate::stats::percent;

/// The share of play that each way of failing players may take, unless the user says otherwise.
const MOST_HARM: f64 = 0.01;
/// A few players may have many of the deliveries, as in a crowd, so the whole has a bound of its own.
const LEAST_SERVED: f64 = 0.95;

/// Each way of failing players: its metric, its word, and how many of a delivery's two players it can strike.
const HARMS: [(Metric, &str, u8); 5] = [
    (WAITING_SHARE, "queued", 2),
    (GAME_SPEED_MEAN, "slowed", 1),
    (WITHHELD_SHARE, "withheld", 1),
    (UNSERVED_SHARE, "unserved", 2),
    (LOSS_SHARE, "lost", 1),
];

/// A bound such as `delay_p99_ms<=150`. The relation is one of `<=`, `<`, `>=` and `>`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Requirement {
    /// What is bounded.
    pub metric: Metric,
    /// The bound.
    pub limit: f64,
    /// Whether the bound is an upper one.
    pub is_upper: bool,
    /// Whether the bound itself passes.
    pub is_inclusive: bool,
}

impl Requirement {
    /// `metric<=limit`.
    pub fn at_most(metric: Metric, limit: f64) -> Self {
        Self { metric, limit, is_upper: true, is_inclusive: true }
    }

    /// `metric>=limit`.
    pub fn at_least(metric: Metric, limit: f64) -> Self {
        Self { is_upper: false, ..Self::at_most(metric, limit) }
    }

    /// Whether a value passes. A null never does.
    pub fn is_met_by(&self, value: Option<f64>) -> bool {
        value.is_some_and(|value| {
            if value == self.limit { self.is_inclusive } else { (value < self.limit) == self.is_upper }
        })
    }

    /// Whether it asks for a metric to be bad, as a test that a design gives way does.
    pub(crate) fn asks_for_harm(&self) -> bool {
        self.metric.worse() == if self.is_upper { super::Worse::Lower } else { super::Worse::Higher }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, equal) = (if self.is_upper { "<" } else { ">" }, if self.is_inclusive { "=" } else { "" });
        write!(out, "{}{side}{equal}{}", self.metric.name(), self.limit)
    }
}

/// A bound that does not hold, and the value that breaks it.
pub type Breach = (Requirement, Option<f64>);

/// What a run must meet to pass: the user's requirements, and bounds on every way of failing players that those
/// leave open.
#[derive(Clone, Debug, PartialEq)]
pub struct Standard {
    own: Vec<Requirement>,
    added: Vec<Requirement>,
}

impl Default for Standard {
    fn default() -> Self {
        Self::new(&[])
    }
}

/// The share of play that a figure leaves undone.
fn harm(metric: Metric, value: f64) -> f64 {
    if matches!(metric, GAME_SPEED_MEAN | SERVED_SHARE) { 1.0 - value } else { value }
}

/// Where cheats play, the deliveries that were neither served nor lost. It is not known if players were refused too.
fn suppressed_share(value: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let has_cheats = value(CHEAT_CHECK_BYTES_PER_S.name()).is_some();
    let has_refused = value(REFUSED_SHARE.name()).is_some_and(|share| share > 0.0);
    let (served, kept) = (value(SERVED_SHARE.name())?, 1.0 - value(LOSS_SHARE.name())?);
    (has_cheats && !has_refused && kept > 0.0).then(|| 1.0 - served / kept)
}

impl Standard {
    /// Adds what `own` does not bound. An added bound gives way as far as the user's own call for.
    pub fn new(own: &[Requirement]) -> Self {
        let allowed = |metric: Metric| {
            let bounds = own.iter().filter(|bound| bound.metric == metric && !bound.asks_for_harm());
            bounds.map(|bound| harm(metric, bound.limit).clamp(0.0, 1.0)).reduce(f64::min)
        };
        // What is left of the deliveries under the user's bound on a metric.
        let left = |(metric, _, ends): (Metric, &str, u8)| {
            let share = allowed(metric).filter(|share| *share > MOST_HARM).map_or(1.0, |share| 1.0 - share);
            if ends == 2 { share * share } else { share }
        };
        let [queued, slowed, withheld, unserved, lost] = HARMS.map(left);
        let tidy = |limit: f64| (limit * 1e9).round() / 1e9;
        let default = |(metric, ..): (Metric, &str, u8)| {
            // Slowed time withholds updates, and an unserved player's deliveries are lost.
            let follows = match metric {
                GAME_SPEED_MEAN => withheld,
                WITHHELD_SHARE => slowed,
                LOSS_SHARE => unserved,
                _ => 1.0,
            };
            let most = (1.0 - follows * (1.0 - MOST_HARM)).max(allowed(SERVED_SHARE).unwrap_or(0.0));
            match metric {
                GAME_SPEED_MEAN => Requirement::at_least(metric, tidy(1.0 - most)),
                _ => Requirement::at_most(metric, tidy(most)),
            }
        };
        let served = tidy(LEAST_SERVED * queued * slowed.min(withheld) * unserved.min(lost));
        let added = HARMS.map(default).into_iter().chain([Requirement::at_least(SERVED_SHARE, served)]);
        Self { own: own.into(), added: added.filter(|bound| allowed(bound.metric).is_none()).collect() }
    }

    /// The user's requirements.
    pub fn own(&self) -> &[Requirement] {
        &self.own
    }

    /// The user's requirements, and then the added bounds.
    pub fn bounds(&self) -> impl Iterator<Item = &Requirement> + Clone {
        self.own.iter().chain(&self.added)
    }

    /// The added bounds that one run breaks. A metric that has no meaning in the run breaks none.
    pub fn shortfalls(&self, value: impl Fn(&str) -> Option<f64>) -> Vec<Breach> {
        let judged = self.added.iter().map(|bound| (*bound, value(bound.metric.name())));
        judged.filter(|(bound, value)| value.is_some() && !bound.is_met_by(*value)).collect()
    }

    /// Every bound that one run breaks, the user's first.
    pub fn breaches(&self, value: impl Fn(&str) -> Option<f64>) -> Vec<Breach> {
        let own = self.own.iter().map(|bound| (*bound, value(bound.metric.name())));
        own.filter(|(bound, value)| !bound.is_met_by(*value)).chain(self.shortfalls(&value)).collect()
    }

    /// What a delay figure leaves out, such as `6% served (94% queued), 20% hidden`.
    pub fn service_in_words(value: impl Fn(&str) -> Option<f64>) -> Option<String> {
        let worded = |share: f64, word: &str| (share >= 0.0005).then(|| format!("{} {word}", percent(share)));
        let said = |metric: Metric, word: &str| {
            let is_repeat = metric == WITHHELD_SHARE && value(GAME_SPEED_MEAN.name()).is_some();
            worded(harm(metric, value(metric.name())?), word).filter(|_| !is_repeat)
        };
        let of_peers = [
            said(REFUSED_SHARE, "refused for their latency"),
            suppressed_share(&value).and_then(|share| worded(share, "suppressed by cheats")),
        ];
        let harms = of_peers.into_iter().chain(HARMS.map(|(metric, word, _)| said(metric, word)));
        let harms = harms.flatten().collect::<Vec<_>>().join(", ");
        let service = match value(SERVED_SHARE.name()).map(percent) {
            Some(served) if harms.is_empty() => format!("{served} served"),
            Some(served) => format!("{served} served ({harms})"),
            None => harms,
        };
        let parts = [service].into_iter().chain(said(HIDDEN_SHARE, "hidden"));
        Some(parts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broken(own: &[&str], run: &[(&str, f64)]) -> Vec<&'static str> {
        let own: Vec<Requirement> = own.iter().map(|text| text.parse().unwrap()).collect();
        let value = |name: &str| run.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
        Standard::new(&own).breaches(value).iter().map(|(bound, _)| bound.metric.name()).collect()
    }

    #[test]
    fn only_a_bound_that_allows_a_harm_lets_it_pass() {
        let queued = [("waiting_share", 0.5), ("served_share", 0.25), ("loss_share", 0.0)];
        assert_eq!(broken(&[], &queued), ["waiting_share", "served_share"]);
        assert_eq!(broken(&["loss_share<=0.9"], &queued), ["waiting_share"]);
        assert_eq!(broken(&["waiting_share>=0"], &queued), ["waiting_share", "served_share"]);
        assert_eq!(broken(&["waiting_share<=0.5"], &queued), [""; 0]);
        assert_eq!(broken(&["served_share>=0.2"], &queued), [""; 0]);
        let slowed = [("game_speed_mean", 0.6), ("withheld_share", 0.4), ("served_share", 0.6)];
        assert_eq!(broken(&[], &slowed), ["game_speed_mean", "withheld_share", "served_share"]);
        assert_eq!(broken(&["game_speed_mean>=0.6"], &slowed), [""; 0]);
        assert_eq!(broken(&["withheld_share<=0.4"], &slowed), [""; 0]);
    }

    #[test]
    fn a_few_players_with_many_deliveries_fail_on_the_whole() {
        let crowd = [("waiting_share", 0.009), ("served_share", 0.8)];
        assert_eq!(broken(&[], &crowd), ["served_share"]);
        assert_eq!(broken(&["waiting_share<=0.01"], &crowd), ["served_share"]);
    }

    #[test]
    fn a_null_fails_the_users_bound_alone() {
        assert_eq!(broken(&[], &[]), [""; 0]);
        assert_eq!(broken(&["loss_share<=0.01"], &[]), ["loss_share"]);
    }
}
