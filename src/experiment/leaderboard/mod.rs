//! Means, ranks, paired differences and the Pareto front.

mod tables;
mod text;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::arena::{HARM_MARGIN, Score};
use super::manifest::POLICY;
use crate::Scenario;
use crate::architecture::FirstPartition;
use crate::experiment::error::{Done, refuse};
use crate::experiment::{Kind, PointResult, Results, Status, Timing, run_dir};
use crate::metrics::{Metric, Standard};
use crate::stats::Estimate;

/// How the policies of a comparison did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaderboard {
    /// The policy that differences are taken from.
    pub baseline: String,
    /// The warm-up that the figures leave out, in a sentence.
    pub scored_from: String,
    /// Who made the first partition, in a sentence.
    pub started_from: String,
    /// Over all workloads, each with the same weight, in the order of their mean ranks.
    pub overall: Vec<Standing>,
    /// What tells the workloads apart: the experiment's other varied keys.
    pub columns: Vec<String>,
    /// Each workload alone.
    pub workloads: Vec<Workload>,
}

/// How the policies did on one workload.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// A label for each of [`Leaderboard::columns`].
    pub labels: Vec<String>,
    /// In the order of their ranks.
    pub standings: Vec<Standing>,
}

/// How one policy did. It has figures only if all its runs finished, since a mean of the rest would flatter it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Standing {
    /// Its label.
    pub policy: String,
    /// Its runs that finished.
    pub runs: usize,
    /// Its runs that failed, or have not been done.
    pub unfinished: usize,
    /// The metrics by which any of its runs fails its players.
    pub shortfalls: BTreeSet<Metric>,
    /// No other policy is as good in all of [`Leaderboard::OBJECTIVES`], and better in one. The first counts as [`harm`](Self::harm).
    pub is_on_front: bool,
    /// Its place on a workload, from 1: the mean over workloads. Policies that tie share their places.
    pub rank: Option<Estimate>,
    /// Wall-clock time spent deciding, for each tick; `None` without the runs' timing files.
    pub decision_ms: Option<f64>,
    means: BTreeMap<Metric, f64>,
    differences: BTreeMap<Metric, Estimate>,
}

impl Standing {
    /// What goes before a metric's mean: `≥` for a recovery that some run did not see the end of.
    pub(crate) fn sign(&self, metric: &str) -> &'static str {
        if metric == "recovery_s" && self.mean("unrecovered").is_some_and(|share| share > 0.0) {
            "≥"
        } else {
            ""
        }
    }

    /// The 95% interval of its mean rank, given two workloads or more. No end is below first place.
    pub(crate) fn rank_interval(&self) -> Option<(f64, f64)> {
        self.rank?.interval().map(|(low, high)| (low.max(1.0), high))
    }

    /// A metric's mean; `None` if it is null in any run.
    pub fn mean(&self, metric: &str) -> Option<f64> {
        self.means.get(&Metric::named(metric)?).copied()
    }

    /// This policy's figure less the baseline's, paired by seed; `None` unless both saw the same worlds.
    pub fn difference(&self, metric: &str) -> Option<Estimate> {
        self.differences.get(&Metric::named(metric)?).copied()
    }

    /// `points` and `baseline` hold a point for each workload.
    fn of(results: &Results, policy: &str, points: &[&PointResult], baseline: &[&PointResult]) -> Self {
        let (runs, standard) = (|| points.iter().flat_map(|point| &point.runs), results.manifest.standard());
        let finished = runs().filter(|run| run.status == Status::Finished).count();
        let theirs = baseline.iter().flat_map(|point| &point.runs);
        let is_paired = runs().map(|run| &run.world_hash).eq(theirs.map(|run| &run.world_hash));
        let mean = |metric| Some((metric, Estimate::of(&by_seed(points, metric)?)?.mean));
        let difference = |metric| {
            let pairs = by_seed(points, metric)?.into_iter().zip(by_seed(baseline, metric)?);
            Some((metric, Estimate::of(&pairs.map(|(ours, theirs)| ours - theirs).collect::<Vec<_>>())?))
        };
        let timings = runs().map(|run| Timing::load(&run_dir(&results.folder, &run.key)).ok());
        let times_ms: Option<Vec<_>> =
            timings.map(|timing| timing.map(|t| 1e3 * t.decision_s / t.ticks as f64)).collect();
        Self {
            policy: policy.to_owned(),
            runs: finished,
            unfinished: runs().count() - finished,
            shortfalls: points
                .iter()
                .flat_map(|it| it.shortfalls(&standard))
                .map(|(bound, _)| bound.metric)
                .collect(),
            is_on_front: false,
            rank: None,
            decision_ms: times_ms.and_then(|times| Estimate::of(&times)).map(|time| time.mean),
            means: Metric::all().filter_map(mean).collect(),
            differences: Metric::all().filter(|_| is_paired).filter_map(difference).collect(),
        }
    }

    /// What it is first ranked by: its overloaded share or, if it fails its players and that is more, the share not served.
    pub fn harm(&self) -> Option<f64> {
        self.score().map(|score| score.harm)
    }

    fn score(&self) -> Option<Score> {
        Score::of(|name| self.mean(name), !self.shortfalls.is_empty())
    }

    /// What its delay leaves out, in words.
    pub fn service(&self) -> Option<String> {
        Standard::service_in_words(|name| self.mean(name))
    }

    fn objectives(&self) -> Option<[f64; 3]> {
        self.score().map(|score| [score.harm, score.traffic, score.chosen_moves])
    }
}

/// Each replication's mean over the workloads. Workloads share seeds, so only replications are independent.
fn by_seed(points: &[&PointResult], metric: Metric) -> Option<Vec<f64>> {
    let replication = |at: usize| {
        let values = points.iter().map(|point| point.runs.get(at)?.metric(metric.name()));
        Some(values.sum::<Option<f64>>()? / points.len() as f64)
    };
    (0..points.first()?.runs.len()).map(replication).collect()
}

/// Places the policies on one workload. Those within the margin of the least harm come first, by their moves and their
/// traffic together, and the rest follow by harm.
fn place(standings: &mut [Standing]) {
    let least = standings.iter().filter_map(Standing::harm).fold(f64::INFINITY, f64::min);
    let key = |standing: &Standing| {
        let score = standing.score()?;
        let harm = if score.harm <= least + HARM_MARGIN { 0.0 } else { score.harm };
        Some((harm, !standing.shortfalls.is_empty(), score.effort(), score.harm))
    };
    let all: Vec<_> = standings.iter().filter_map(key).collect();
    for standing in standings {
        standing.rank = key(standing).and_then(|ours| {
            let [ahead, level] = [Ordering::Less, Ordering::Equal].map(|order| {
                all.iter().filter(|theirs| (*theirs).partial_cmp(&ours) == Some(order)).count() as f64
            });
            Estimate::of(&[ahead + (level + 1.0) / 2.0])
        });
    }
}

/// Finds the Pareto front, and sorts by rank.
fn arrange(mut standings: Vec<Standing>) -> Vec<Standing> {
    let all: Vec<_> = standings.iter().filter_map(Standing::objectives).collect();
    let beats =
        |theirs: &[f64; 3], ours: &[f64; 3]| theirs != ours && theirs.iter().zip(ours).all(|(a, b)| a <= b);
    for standing in &mut standings {
        standing.is_on_front =
            standing.objectives().is_some_and(|ours| !all.iter().any(|theirs| beats(theirs, &ours)));
    }
    let order = |it: &Standing| (it.rank.map_or(f64::INFINITY, |rank| rank.mean), it.objectives());
    standings.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(Ordering::Equal));
    standings
}

fn scored_from(scenarios: &[Scenario]) -> String {
    let mut warmups_s: Vec<f64> = scenarios.iter().map(|it| it.time.warmup_s).collect();
    warmups_s.sort_by(f64::total_cmp);
    match warmups_s[..] {
        [] => "Each workload's warm-up is left out.".into(),
        [.., 0.0] => "There is no warm-up: every figure counts from the start.".into(),
        [least, .., most] if least < most => {
            format!("The figures leave out each workload's warm-up, of {least} to {most} s.")
        }
        [.., all] => format!("The figures leave out a warm-up of {all} s."),
    }
}

fn started_from(scenarios: &[Scenario]) -> &'static str {
    match scenarios.iter().filter(|it| it.hosting.first_partition == Some(FirstPartition::Shared)).count() {
        0 => "Each policy starts from its own first partition, which favours those that make one.",
        shared if shared == scenarios.len() => {
            "Every policy that moves players starts from the same first partition."
        }
        _ => "Some runs start from the shared first partition, and some from their policy's own.",
    }
}

pub(super) fn baseline_among(policies: &[&str], wanted: Option<&str>) -> Done<usize> {
    let bare = |label: &str| label.replace(' ', "").replace("()", "");
    match (policies.iter().position(|&label| bare(label) == bare(wanted.unwrap_or("Static"))), wanted) {
        _ if policies.is_empty() => refuse("there is no policy to compare"),
        (None, Some(wanted)) => {
            refuse(format!("the baseline `{wanted}` is not among the policies: {}", policies.join(", ")))
        }
        (found, _) => Ok(found.unwrap_or(0)),
    }
}

impl Leaderboard {
    /// What the Pareto front is taken over; less is better in each.
    pub const OBJECTIVES: [&str; 3] = ["overloaded_share", "host_to_host_bytes_per_s", "handoffs_chosen"];

    /// How policies are placed on a workload, in a sentence.
    pub(crate) const RANKING: &str = "Those within 0.005 of the least overloaded share rank first, by chosen moves times traffic; the rest follow by overload.";

    /// Ranks the comparison that a folder holds.
    pub fn load(folder: &Path) -> Done<Self> {
        Self::stored(&Results::load(folder)?)
    }

    /// Against the baseline that the comparison was run with.
    pub(crate) fn stored(results: &Results) -> Done<Self> {
        match &results.manifest.kind {
            Kind::Comparison { baseline } => Self::of(results, baseline.as_deref()),
            _ => Self::of(results, None),
        }
    }

    /// Ranks the results of a comparison, whose last axis is `policy`.
    pub fn of(results: &Results, baseline: Option<&str>) -> Done<Self> {
        let mut columns: Vec<String> = results.manifest.columns().map(String::from).collect();
        if columns.pop().is_none_or(|last| last != POLICY) {
            return refuse(format!("{} holds no comparison of policies", results.folder.display()));
        }
        let last = columns.len();
        let rows: Vec<_> = results.points.chunk_by(|a, b| a.labels[..last] == b.labels[..last]).collect();
        let policies: Vec<&str> =
            rows.iter().take(1).flat_map(|row| *row).map(|point| &*point.labels[last]).collect();
        let baseline = baseline_among(&policies, baseline)?;
        let standings = |rows: &[&[PointResult]]| {
            let points = |at: usize| rows.iter().filter_map(|row| row.get(at)).collect::<Vec<_>>();
            let standing = |at: usize| Standing::of(results, policies[at], &points(at), &points(baseline));
            (0..policies.len()).map(standing).collect::<Vec<_>>()
        };
        let mut each: Vec<_> = rows.iter().map(|&row| standings(&[row])).collect();
        each.iter_mut().for_each(|standings| place(standings));
        let mut overall = standings(&rows);
        for (at, standing) in overall.iter_mut().enumerate() {
            let ranks: Option<Vec<f64>> =
                each.iter().map(|standings| Some(standings[at].rank?.mean)).collect();
            standing.rank = ranks.and_then(|ranks| Estimate::of(&ranks));
        }
        let workload = |(row, standings): (&&[PointResult], _)| Workload {
            labels: row[0].labels[..last].to_vec(),
            standings: arrange(standings),
        };
        // The first workload's policies, and the first policy's workloads.
        let points = (0..results.points.len()).filter(|at| *at < policies.len() || at % policies.len() == 0);
        let scenarios: Vec<_> =
            points.filter_map(|at| results.manifest.scenario(&results.folder, at).ok()?).collect();
        Ok(Self {
            baseline: policies[baseline].to_owned(),
            scored_from: scored_from(&scenarios),
            started_from: started_from(&scenarios).into(),
            overall: arrange(overall),
            workloads: rows.iter().zip(each).map(workload).collect(),
            columns,
        })
    }

    /// The workloads on which a policy is placed first, alone or tied.
    pub(crate) fn wins(&self, policy: &str) -> usize {
        let leads = |workload: &&Workload| {
            let first = workload.standings.first().and_then(|it| it.rank);
            workload.standings.iter().any(|it| it.policy == policy && first.is_some() && it.rank == first)
        };
        self.workloads.iter().filter(leads).count()
    }

    /// The workload on which a policy is placed lowest, and how it did there. Of several, the one with most harm.
    pub fn worst(&self, policy: &str) -> Option<(&Workload, &Standing)> {
        let own = self
            .workloads
            .iter()
            .filter_map(|it| Some((it, it.standings.iter().find(|it| it.policy == policy)?)));
        let order = |it: &Standing| (it.rank.map_or(f64::INFINITY, |rank| rank.mean), it.harm());
        own.max_by(|a, b| order(a.1).partial_cmp(&order(b.1)).unwrap_or(Ordering::Equal))
    }
}
