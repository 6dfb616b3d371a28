//! How far a calibrated scenario's limit may lie from the one found, given the costs that its load tests leave open.

use std::collections::BTreeMap;

use super::search::Search;
use super::{CapacitySearch, Trial};
use crate::experiment::error::Done;
use crate::experiment::manifest::SearchRange;
use crate::experiment::{Event, Pool, Runner};
use crate::metrics::catalogue::network::UTILISATION_PEAK;
use crate::metrics::{Standard, Summary};
use crate::scenario::Scenario;
use crate::simulation::{Simulation, SimulationError};

const PRECISION: f64 = 0.01;

impl CapacitySearch {
    /// The limits under the dearest and the cheapest of the plausible costs, which are ranked by a run of each at the
    /// count that failed. `None` unless the scenario has any.
    pub(super) fn plausible_range(
        &self,
        runner: &Runner<'_>,
        range: SearchRange,
        failed: &Trial,
    ) -> Done<Option<(u64, u64)>> {
        let twins = self.scenario.validated()?.plausible_twins()?;
        let (Some((bound, _)), false) = (failed.broken.first(), twins.is_empty()) else { return Ok(None) };
        (runner.listener)(Event::Notice("Searching again under the costs that the load tests leave open"));
        let (pool, standard) = (Pool::new(runner.threads)?, Standard::new(&self.require));
        let run = |twin: &Scenario, players: u64, replication: u64| -> Done<Summary> {
            let mut scenario = Scenario { seed: twin.seed.wrapping_add(replication), ..twin.clone() };
            scenario.players.count = players;
            scenario.fits_in(runner.memory_bytes).map_err(SimulationError::from)?;
            pool.run(Pool::weight(&scenario), || {
                let builder = Simulation::builder(&scenario);
                let builder = match &self.policy {
                    Some(policy) => builder.balancer(policy.start(&scenario)?),
                    None => builder,
                };
                runner.stop.run(builder.build()?)
            })
        };
        let harm = |twin| {
            let summary = run(twin, failed.players, 0)?;
            let value = summary
                .metric(bound.metric.name())
                .map_or(f64::MAX, |it| if bound.is_upper { it } else { -it });
            // Below the limit a figure may not move at all, so there the load decides.
            let excess = if bound.is_met_by(summary.metric(bound.metric.name())) { f64::MIN } else { value };
            Ok(([excess, summary.metric(UTILISATION_PEAK.name()).unwrap_or(0.0)], twin))
        };
        let mut ranked = twins.iter().map(harm).collect::<Done<Vec<_>>>()?;
        ranked.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]).then(a.0[1].total_cmp(&b.0[1])));
        let limits = |twin: &Scenario| {
            let attempt = |players: u64, seeds: u64| {
                let summaries = (0..seeds).map(|nth| run(twin, players, nth)).collect::<Done<Vec<_>>>()?;
                Ok(Trial::judge(players, &summaries, &standard))
            };
            let range =
                SearchRange { first: failed.players, precision: range.precision.max(PRECISION), ..range };
            Search { range, attempt, trials: BTreeMap::new() }.limits().map(Option::unwrap_or_default)
        };
        Ok(Some((limits(ranked[ranked.len() - 1].1)?.0, limits(ranked[0].1)?.1)))
    }
}
