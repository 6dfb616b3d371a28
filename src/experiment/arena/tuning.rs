//! Searching a policy's settings on some workloads, and reporting on others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Score;
use super::search::Search;
use crate::Scenario;
use crate::balance::{Policy, Range};
use crate::experiment::compare::Comparison;
use crate::experiment::error::{Done, ExperimentError, refuse};
use crate::experiment::files::{BEST, TUNING, read_versioned};
use crate::experiment::publish::ensure_room;
use crate::experiment::writing::ensure_ours;
use crate::experiment::{
    Axis, Edition, Experiment, PointResult, Results, RunResult, Runner, Status, Step, Sweep,
};
use crate::scenario::Override;
use crate::scenario::typed::to_text;
use crate::stats::Estimate;

const FORMAT: u32 = 1;
const BUDGETS: std::ops::RangeInclusive<usize> = 4..=100_000;
/// One workload in so many is held out.
const HELD_OUT_EVERY: usize = 3;
/// With fewer workloads and seeds than this, further seeds are taken.
const ENOUGH_CASES: usize = 8;
/// The runs of the budget for each held-out case, which takes two.
const RUNS_A_HELD_OUT_CASE: usize = 25;

/// A search for one policy's settings, with its workloads split into those that it trains on and those held out.
#[derive(Debug)]
pub struct Tuning {
    name: String,
    /// The policy as it came, and the same in RON.
    policy: Policy,
    given: String,
    budget: usize,
    search: Search,
    training: Vec<Step>,
    held_out: Vec<Step>,
}

/// What a search found, as stored in tuning.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tuned {
    /// The version of this file's layout.
    pub format: u32,
    /// A value for `balancer`: the best on the training cases.
    pub best: String,
    /// The settings that the policy came with.
    pub given: String,
    /// The most runs that it might take, the held-out ones included.
    pub budget: usize,
    /// The runs that it took.
    pub runs: usize,
    /// The workloads and seeds that it trained on.
    pub training: Vec<String>,
    /// Those that it reports on.
    pub held_out: Vec<String>,
    /// The best settings' cost less the given ones', over the held-out cases; `None` if they are the same, or a run failed.
    pub held_out_difference: Option<Estimate>,
    /// Each candidate's settings, the cases that it was tried on, and its mean cost on those; `None` if a run failed.
    pub candidates: Vec<(String, usize, Option<f64>)>,
}

impl Tuned {
    /// Reads a folder's tuning.json.
    pub fn load(folder: &Path) -> Done<Self> {
        read_versioned(&folder.join(TUNING), FORMAT)
    }
}

/// The first cases of some workloads: each in turn, and then each again with the next seed.
fn cases(workloads: &[(String, Scenario)], first_replication: usize, count: usize) -> Vec<Step> {
    let case = |at: usize| {
        let (label, scenario) = &workloads[at % workloads.len()];
        let seed = scenario.seed.wrapping_add((first_replication + at / workloads.len()) as u64);
        Step::new(format!("{label}, seed {seed}")).scenario(Scenario { seed, ..scenario.clone() })
    };
    (0..count).map(case).collect()
}

fn in_ron(policy: &Policy) -> Done<String> {
    Ok(Override::new("balancer", &to_text(policy)?).label())
}

impl Tuning {
    /// `policy` is written as in a scenario. The settings that it has take part, and those that it declares no range
    /// for are kept. `budget` counts every run, the held-out ones too.
    pub fn plan(experiment: Experiment, policy: &str, budget: usize) -> Done<Self> {
        if !BUDGETS.contains(&budget) {
            return refuse(format!(
                "the budget is {budget}; allowed: {} to {} runs",
                BUDGETS.start(),
                BUDGETS.end()
            ));
        }
        let mut comparison = Comparison::new(experiment);
        let (name, seeds) = (comparison.experiment.name.clone(), comparison.experiment.seeds as usize);
        let sweep = comparison.enter(policy).plan()?;
        let (mut workloads, points) = ([Vec::new(), Vec::new()], &sweep.manifest().points);
        for (at, point) in points.iter().enumerate() {
            let labels = &point.labels[..point.labels.len() - 1];
            let label = if labels.is_empty() { name.clone() } else { labels.join(", ") };
            let scenario = sweep.scenario(at)?;
            if scenario.policy().is_none() {
                return refuse(format!(
                    "{label}: {} has no regions to balance",
                    scenario.architecture.name()
                ));
            }
            let is_held_out = at > 0 && (at + 1) % HELD_OUT_EVERY.min(points.len()) == 0;
            workloads[usize::from(is_held_out)].push((label, scenario));
        }
        let [training, held_out] = workloads;
        let policies: Vec<_> = training.iter().chain(&held_out).filter_map(|it| it.1.policy()).collect();
        let Some(policy) = policies.first().filter(|first| policies.iter().all(|it| it == *first)).cloned()
        else {
            return refuse("one policy is tuned at a time, with the same settings on every workload");
        };
        let held_out = if held_out.is_empty() { &training } else { &held_out };
        let most_cases = |workloads: &[_]| (workloads.len() * seeds).max(ENOUGH_CASES);
        let reported = (budget / RUNS_A_HELD_OUT_CASE).clamp(1, most_cases(held_out));
        let search = Search::within(budget - 2 * reported, most_cases(&training));
        Ok(Self {
            name,
            given: in_ron(&policy)?,
            policy,
            budget,
            search,
            held_out: cases(held_out, search.cases.div_ceil(training.len()), reported),
            training: cases(&training, 0, search.cases),
        })
    }

    /// The settings that are searched.
    pub fn ranges(&self) -> Vec<Range> {
        self.policy.ranges()
    }

    /// The workloads and seeds that it trains on, and those that it reports on.
    pub fn cases(&self) -> [Vec<String>; 2] {
        [&self.training, &self.held_out].map(|cases| cases.iter().map(|it| it.labels().join(", ")).collect())
    }

    /// The policy at these shares of its ranges, in RON.
    fn candidate(&self, shares: &[f64]) -> Done<String> {
        let mut scenario = Scenario { balancer: Some(self.policy.clone()), ..Scenario::default() };
        for (key, value) in Range::values_at(&self.ranges(), shares) {
            scenario.set(&format!("balancer.{key}"), &value)?;
        }
        in_ron(scenario.balancer.as_ref().unwrap_or(&self.policy))
    }

    /// The first candidate is the baseline, and one that is named twice takes part once.
    fn contest(&self, cases: &[Step], candidates: &[String]) -> Done<Sweep> {
        let mut experiment = Experiment { name: self.name.clone(), ..Experiment::new(Scenario::default()) };
        experiment.vary(Axis::new("workload", cases.to_vec()));
        let mut comparison = Comparison::new(experiment);
        comparison.baseline = candidates.first().cloned();
        candidates.iter().fold(&mut comparison, |all, candidate| all.enter(candidate)).plan()
    }

    /// Does the runs that the folder lacks. The search's are in search/, and the folder itself holds a comparison of the
    /// best settings with the given ones on the held-out cases.
    pub fn run(&self, runner: &Runner<'_>, folder: &Path) -> Done<Tuned> {
        ensure_room(folder, self.contest(&self.held_out, std::slice::from_ref(&self.given))?.manifest())?;
        ensure_best_is_ours(folder)?;
        let (mut known, mut keys) = (BTreeMap::new(), BTreeSet::new());
        let mut hold = |cases: &[Step], candidates: &[String], folder: &Path| -> Done<Vec<Vec<f64>>> {
            runner.run(&self.contest(cases, candidates)?, folder)?;
            let results = Results::load(folder)?;
            keys.extend(results.manifest.runs().map(|run| run.key.clone()));
            let costs = |candidate: &String| {
                let own = results.points.iter().filter(|point| point.labels.last() == Some(candidate));
                own.map(|point| cost(&results, point)).collect()
            };
            Ok(candidates.iter().map(costs).collect())
        };
        let search_folder = folder.join("search");
        let mut train = |candidates: &[String], cases: usize| -> Done<Vec<f64>> {
            let costs = hold(&self.training[..cases], candidates, &search_folder)?;
            let means: Vec<f64> =
                costs.iter().map(|costs| costs.iter().sum::<f64>() / cases as f64).collect();
            for (candidate, &mean) in candidates.iter().zip(&means) {
                let most = known.entry(candidate.clone()).or_insert((cases, mean));
                *most = if cases > most.0 { (cases, mean) } else { *most };
            }
            Ok(means)
        };
        let named =
            |points: &[Vec<f64>]| points.iter().map(|it| self.candidate(it)).collect::<Done<Vec<_>>>();
        let winners = self.search.run(&self.ranges(), |points, cases| train(&named(points)?, cases))?;
        // The given settings steer nothing, so tuning a tuned policy again gives the same.
        let finalists = [vec![self.given.clone()], named(&winners)?].concat();
        let costs = train(&finalists, self.search.cases)?;
        let best =
            costs.into_iter().zip(finalists).filter(|it| it.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, best)) = best else {
            let results = Results::load(&search_folder)?;
            let reason = results.points.iter().flat_map(|point| &point.runs).find_map(why_failed);
            let reason = reason.unwrap_or("a workload has no players");
            return Err(ExperimentError::Failed(format!(
                "no settings have a result on every training case: {reason}"
            )));
        };
        let costs = hold(&self.held_out, &[self.given.clone(), best.clone()], folder)?;
        let differences: Vec<f64> =
            costs[1].iter().zip(&costs[0]).map(|(best, given)| best - given).collect();
        let mut candidates: Vec<_> = known.into_iter().collect();
        candidates.sort_by(|(_, a), (_, b)| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        let [training, held_out] = self.cases();
        let tuned = Tuned {
            format: FORMAT,
            held_out_difference: Estimate::of(&differences)
                .filter(|it| it.mean.is_finite() && best != self.given),
            best,
            given: self.given.clone(),
            budget: self.budget,
            runs: keys.len(),
            training,
            held_out,
            candidates: (candidates.into_iter())
                .map(|(text, (cases, cost))| (text, cases, Some(cost).filter(|it| it.is_finite())))
                .collect(),
        };
        let edition = Edition::begin(folder)?;
        edition.write_json(TUNING, &tuned)?;
        edition.write(BEST, |out| writeln!(out, "{}", tuned.best_in_full()))?;
        edition.publish(&[]).map(|()| tuned)
    }
}

impl Tuned {
    /// A file needs the parentheses that the command line lets one leave out.
    fn best_in_full(&self) -> String {
        if self.best.ends_with(')') { self.best.clone() } else { format!("{}()", self.best) }
    }
}

/// best.ron is a bare value with no room for a signature, so it is ours only if it is what tuning.json says.
fn ensure_best_is_ours(folder: &Path) -> Done {
    ensure_ours(folder, &[TUNING])?;
    let (path, last) = (folder.join(BEST), Tuned::load(folder).ok());
    let is_ours =
        fs::read_to_string(&path).is_ok_and(|text| last.is_some_and(|it| it.best_in_full() == text.trim()));
    if path.exists() && !is_ours {
        return refuse(format!(
            "hexpeer did not write {}; move it, or choose another folder",
            path.display()
        ));
    }
    Ok(())
}

/// Infinite if the run failed.
fn cost(results: &Results, point: &PointResult) -> f64 {
    let fails_players = !point.shortfalls(&results.manifest.standard()).is_empty();
    Score::of(|name| point.mean(name), fails_players).map_or(f64::INFINITY, Score::cost)
}

fn why_failed(run: &RunResult) -> Option<&str> {
    if let Status::Failed(reason) = &run.status { Some(reason) } else { None }
}
