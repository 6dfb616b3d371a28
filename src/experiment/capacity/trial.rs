//! One player count that a search tried.

use serde::{Deserialize, Serialize};

use crate::metrics::catalogue::{interest::DELIVERIES, network::SERVED_SHARE};
use crate::metrics::{Breach, Limit, Requirement, Standard, Summary};
use crate::stats::{percent, rounded};

/// Below this load a resource's queue is short, and it is not what broke a requirement.
const BUSY: f64 = 0.7;

/// One count that was tried.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// `players.count`.
    pub players: u64,
    /// The seeds that it was run with; 0 where release 0.1.0 did not say.
    #[serde(default)]
    pub seeds: u64,
    /// Those of them that met every bound.
    #[serde(default)]
    pub seeds_passed: u64,
    /// Each bound that a seed broke, with the worst seed's value. Empty if the count passed.
    pub broken: Vec<Breach>,
    /// The busiest resource of the seed at which that was fullest.
    pub limit: Option<Limit>,
    /// Nobody was near enough to hear anybody, and only null metrics failed.
    pub too_sparse: bool,
}

impl Trial {
    pub(super) fn judge(players: u64, summaries: &[Summary], standard: &Standard) -> Self {
        let breaches: Vec<_> =
            summaries.iter().map(|summary| standard.breaches(|name| summary.metric(name))).collect();
        let worst = |bound: &Requirement| {
            let harm =
                |(_, value): &&Breach| value.map_or(f64::MAX, |it| if bound.is_upper { it } else { -it });
            breaches
                .iter()
                .flatten()
                .filter(|(broken, _)| broken == bound)
                .max_by(|a, b| harm(a).total_cmp(&harm(b)))
                .copied()
        };
        let broken: Vec<_> = standard.bounds().filter_map(worst).collect();
        let failed = breaches.iter().position(|it| !it.is_empty()).map(|at| &summaries[at]);
        let is_silent = |it: &Summary| {
            it.metric(DELIVERIES.name()) == Some(0.0) && it.metric(SERVED_SHARE.name()).is_none()
        };
        Self {
            players,
            seeds: summaries.len() as u64,
            seeds_passed: breaches.iter().filter(|it| it.is_empty()).count() as u64,
            too_sparse: failed.is_some_and(is_silent) && broken.iter().all(|(_, value)| value.is_none()),
            limit: summaries
                .iter()
                .filter_map(|it| it.limit.clone())
                .max_by(|a, b| a.utilisation.total_cmp(&b.utilisation)),
            broken,
        }
    }

    /// Whether every seed met every requirement.
    pub fn passed(&self) -> bool {
        self.broken.is_empty()
    }

    /// How many seeds passed, if several were tried.
    pub(crate) fn tally(&self) -> Option<String> {
        (self.seeds > 1).then(|| format!("{} of {} seeds pass", self.seeds_passed, self.seeds))
    }

    pub(super) fn faults(&self) -> String {
        let fault = |(bound, value): &Breach| {
            // Near a bound, three digits would show a failing value as equal to it.
            let apart = |it: f64| {
                let mut texts = (0..17).map(|digits| format!("{it:.digits$e}")).skip(3);
                let shortened =
                    texts.find_map(|text| text.parse().ok().filter(|&near: &f64| near != bound.limit));
                shortened.unwrap_or(it).to_string()
            };
            let shown =
                value.map(|it| if rounded(it) == rounded(bound.limit) { apart(it) } else { rounded(it) });
            format!("{bound} fails with {}", shown.as_deref().unwrap_or("no value"))
        };
        self.broken.iter().map(fault).collect::<Vec<_>>().join(" and ")
    }

    /// What to blame for a failure, and a sentence on it.
    pub(super) fn cause(&self) -> (Option<String>, String) {
        let metric = self.broken.first().map(|(bound, _)| bound.metric.name().to_owned());
        let Some(Limit { resource, utilisation, .. }) = &self.limit else { return (metric, String::new()) };
        let load = format!("{resource}, at {} of its capacity", percent(*utilisation));
        let is_about_load = |(bound, _): &(Requirement, _)| bound.metric.name().starts_with("utilisation");
        if *utilisation >= BUSY || self.broken.iter().any(is_about_load) {
            (Some(resource.clone()), format!(" The limit is {load}."))
        } else {
            (metric, format!(" No resource is short: the busiest is {load}."))
        }
    }
}
