//! The search for the largest player count that meets some requirements.

mod range;
mod search;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use trial::Trial;

use super::error::{Done, ExperimentError, refuse};
use super::files::{CAPACITY, read_versioned};
use super::manifest::{Kind, SearchRange};
use super::publish::{ensure_room, gather_with};
use super::store::{self, Store};
use super::{Axis, CustomPolicy, Event, Experiment, Manifest, PointResult, Remarks, Results, Runner, Sweep};
use crate::metrics::{Requirement, Standard};
use crate::scenario::{Draft, Override};
use crate::stats::rounded;
use crate::world::Mobility;
use search::Search;

const FIRST_TRIAL: u64 = 1000;
const FORMAT: u32 = 1;

/// A search by doubling and then halving. It takes for granted that more players never help.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CapacitySearch {
    /// The scenario, whose `players.count` is varied.
    pub scenario: Draft,
    /// What every seed's run must meet, beside the bounds that the [`Standard`] adds.
    pub require: Vec<Requirement>,
    /// The smallest count to try.
    pub least: u64,
    /// The largest count to try.
    pub most: u64,
    /// Stop when a count that passes and one that fails are this share apart, or one player.
    pub precision: f64,
    /// Replications of the counts near the limit.
    pub seeds: u64,
    /// A balancer of your own, in place of the scenario's.
    pub policy: Option<CustomPolicy>,
    /// Shown in reports.
    pub name: String,
}

/// What a search found, as stored in capacity.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capacity {
    /// The version of this layout.
    pub format: u32,
    /// The largest count that passed with every seed; `None` if even the smallest failed.
    pub players: Option<u64>,
    /// The limits of the worst seed, which is `players`, and of the best; `None` with one seed.
    #[serde(default)]
    pub interval: Option<(u64, u64)>,
    /// For a calibrated scenario: the 90% range of the limit, given what its load tests leave open.
    #[serde(default)]
    pub range: Option<(u64, u64)>,
    /// The resource that gave out just above that count or, if none was busy, the metric that failed.
    /// `None` if even the largest count passed.
    pub limited_by: Option<String>,
    /// The finding, in a few sentences.
    pub finding: String,
    /// The [`Remarks`] on the runs on either side of the limit.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The metrics that had not settled in those runs.
    #[serde(default)]
    pub drifting: Vec<String>,
    /// The requirements, the added ones included.
    pub require: Vec<Requirement>,
    /// Every count tried, in rising order.
    pub trials: Vec<Trial>,
}

impl Capacity {
    /// Reads a folder's capacity.json.
    pub fn load(folder: &Path) -> Done<Self> {
        read_versioned(&folder.join(CAPACITY), FORMAT)
    }

    /// The count that shows what fails first.
    pub(crate) fn first_failure(&self) -> Option<&Trial> {
        let above =
            self.trials.iter().filter(|it| !it.passed() && self.players.is_none_or(|best| it.players > best));
        above.min_by_key(|trial| (trial.too_sparse, trial.players))
    }

    /// What the seeds make of the limit, if there are several.
    pub(crate) fn spread(&self) -> Option<String> {
        let seeds = self.trials.iter().map(|trial| trial.seeds).max()?;
        let (low, high) = self.interval.filter(|_| self.limited_by.is_some())?;
        let [low, high] = [low, high].map(|players| rounded(players as f64));
        Some(format!("Over {seeds} seeds, the limit lies in the interval {low} to {high}."))
    }

    /// What the load tests of a calibrated scenario leave open.
    pub(crate) fn doubt(&self) -> Option<String> {
        let [low, high] = <[u64; 2]>::from(self.range?).map(|players| rounded(players as f64));
        Some(format!(
            "With the costs that the load tests leave open, the capacity is {low} to {high} players (90% range)."
        ))
    }

    /// `results` has a point for each trial.
    fn conclude(limits: Option<(u64, u64)>, trials: Vec<Trial>, results: &Results) -> Self {
        let is_replicated = trials.iter().any(|trial| trial.seeds > 1);
        let mut capacity = Self {
            format: FORMAT,
            players: limits.map(|(low, _)| low),
            interval: limits.filter(|_| is_replicated),
            range: None,
            limited_by: None,
            finding: String::new(),
            notes: Vec::new(),
            drifting: Vec::new(),
            require: results.manifest.standard().bounds().copied().collect(),
            trials,
        };
        let above = capacity.first_failure().cloned();
        let point = |players: u64| {
            Some(&results.points[capacity.trials.iter().position(|it| it.players == players)?])
        };
        let (best, worse) =
            (capacity.players.and_then(point), above.as_ref().and_then(|it| point(it.players)));
        let remarks =
            best.into_iter().chain(worse).fold(Remarks::default(), |all, it| all.join(&it.remarks()));
        let (limited_by, cause) = above.as_ref().map(Trial::cause).unwrap_or_default();
        (capacity.limited_by, capacity.notes, capacity.drifting) =
            (limited_by, remarks.lines(), remarks.drifting.into_iter().collect());

        let service =
            best.and_then(PointResult::service).map(|it| format!(", with {it}")).unwrap_or_default();
        let lead = match (capacity.players.map(|it| rounded(it as f64)), &above) {
            (Some(best), Some(_)) => format!("Up to {best} players meet the requirements{service}."),
            (Some(best), None) => format!(
                "Even the largest count tried, {best} players, passes{service}: the capacity is at least that."
            ),
            (None, _) => "No count passes, not even the smallest.".into(),
        };
        let failure =
            above.map(|it| format!("At {} players, {}.{cause}", rounded(it.players as f64), it.faults()));
        capacity.finding =
            [Some(lead), capacity.spread(), failure].into_iter().flatten().collect::<Vec<_>>().join(" ");
        capacity
    }
}

impl CapacitySearch {
    /// The seeds of a search. The lowest and the highest of five limits enclose their median with a chance of 94%.
    pub const SEEDS: u64 = 5;

    /// A search from 2 to a million players, to within 0.1%.
    pub fn new(scenario: impl Into<Draft>, require: Vec<Requirement>) -> Self {
        let Experiment { name, scenario, .. } = Experiment::new(scenario);
        Self {
            scenario,
            require,
            least: 2,
            most: 1_000_000,
            precision: 0.001,
            seeds: Self::SEEDS,
            policy: None,
            name,
        }
    }

    /// The search that a folder holds.
    pub(super) fn stored(
        mut scenario: Draft,
        manifest: &Manifest,
        range: SearchRange,
        policy: Option<CustomPolicy>,
    ) -> Done<Self> {
        let SearchRange { first, least, most, precision, seeds } = range;
        scenario.apply(&Override::new("players.count", &first.to_string()))?;
        Ok(Self {
            scenario,
            require: manifest.require.clone(),
            least,
            most,
            precision,
            seeds,
            policy,
            name: manifest.name.clone(),
        })
    }

    /// A sweep of these counts, each with its number of seeds.
    fn plan(&self, range: SearchRange, counts: &[(u64, u64)]) -> Done<Sweep> {
        let mut axis = Axis::values("players.count", counts.iter().map(|(players, _)| players));
        axis.steps.iter_mut().zip(counts).for_each(|(step, (_, seeds))| step.seeds = Some(*seeds));
        let Self { scenario, require, seeds, policy, name, .. } = self.clone();
        let kind = Kind::Capacity { search: Some(range) };
        Sweep::plan(Experiment {
            name,
            require,
            seeds,
            policy,
            kind,
            axes: vec![axis],
            ..Experiment::new(scenario)
        })
    }

    /// Searches, and leaves in `folder` capacity.json and a sweep of the counts tried.
    pub fn run(&self, runner: &Runner<'_>, folder: &Path) -> Done<Capacity> {
        let Self { least, most, precision, seeds, .. } = *self;
        if !(1..=most).contains(&least) || !(0.0..=1.0).contains(&precision) {
            return refuse(
                "the smallest count must be from 1 up to the largest, and the precision from 0 to 1",
            );
        }
        if matches!(self.scenario.scenario().mobility, Mobility::Trace(_)) {
            return refuse("a trace sets the players itself, so there is no player count to search");
        }
        if Manifest::load(folder).is_ok_and(|old| !matches!(old.kind, Kind::Capacity { .. })) {
            return refuse(format!("{} holds a sweep; choose another folder", folder.display()));
        }
        let first = self.scenario.scenario().players.count.min(FIRST_TRIAL).clamp(least, most);
        let range = SearchRange { first, least, most, precision, seeds };
        ensure_room(folder, self.plan(range, &[(first, 1)])?.manifest())?;

        let (store, standard) = (Store::open(folder)?, Standard::new(&self.require));
        let attempt = |players: u64, seeds: u64| {
            let sweep = self.plan(range, &[(players, seeds)])?;
            runner.fill(&store, &sweep, runner.affordable_jobs(&sweep, folder)?)?;
            let summary = |key: &str| {
                let failure = || store::failure(folder, key).unwrap_or_default();
                store::summary(folder, key)
                    .ok_or_else(|| ExperimentError::Failed(format!("at {players} players: {}", failure())))
            };
            let summaries = sweep.manifest().runs().map(|run| summary(&run.key)).collect::<Done<Vec<_>>>()?;
            let trial = Trial::judge(players, &summaries, &standard);
            let outcome = if trial.passed() { "passes".into() } else { trial.faults() };
            let tally = trial.tally().map(|it| format!(" ({it})")).unwrap_or_default();
            (runner.listener)(Event::Notice(&format!(
                "{:>11} players: {outcome}{tally}",
                rounded(players as f64)
            )));
            Ok(trial)
        };
        let mut search = Search { range, attempt, trials: BTreeMap::new() };
        let limits = search.limits()?;
        let trials: Vec<_> = search.trials.into_values().collect();
        drop(store);

        let sweep =
            self.plan(range, &trials.iter().map(|trial| (trial.players, trial.seeds)).collect::<Vec<_>>())?;
        let mut capacity = Capacity::conclude(limits, trials, &Results::of_runs(folder, sweep.manifest()));
        if let Some(failed) = capacity.first_failure()
            && let Some((low, high)) = self.plausible_range(runner, range, failed)?
        {
            let (least, most) = limits.unwrap_or_default();
            capacity.range = Some((low.min(least), high.max(most)));
            capacity.finding = [Some(capacity.finding.clone()), capacity.doubt()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ");
        }
        let _store = Store::claim(folder, sweep.manifest())?;
        gather_with(folder, sweep.manifest(), &|edition| edition.write_json(CAPACITY, &capacity))?;
        Ok(capacity)
    }
}
