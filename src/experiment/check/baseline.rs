//! Comparing each point of a sweep with the same point of a baseline.

use super::matched::Matched;
use std::collections::{BTreeMap, BTreeSet};

use super::figures::Scale;
use super::noise::Pairing;
use super::settings::Settings;
use super::{Finding, Outcome, Verdict};
use crate::experiment::error::Done;
use crate::experiment::{PointResult, Results, RunResult};
use crate::metrics::catalogue::network::SERVED_SHARE;
use crate::metrics::{Metric, Standard};
use crate::stats::rounded;

/// Adds to the verdict what differs, and what came of it.
pub(super) fn compare(results: &Results, baseline: &Results, verdict: &mut Verdict) -> Done {
    fn identity<'a>(results: &'a Results, point: &'a PointResult) -> BTreeMap<&'a str, &'a String> {
        results.manifest.columns().zip(&point.labels).collect()
    }
    let mut unmatched: BTreeMap<_, _> =
        results.points.iter().enumerate().map(|(at, it)| (identity(results, it), at)).collect();
    let (mut differences, mut exercised, mut notes) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (old_at, old) in baseline.points.iter().enumerate() {
        let place = baseline.manifest.describe(&old.labels);
        let Some(at) = unmatched.remove(&identity(baseline, old)) else {
            let detail = "is in the baseline and missing from the sweep";
            verdict.findings.push(Finding::new(Outcome::Failed, &place, "point", detail));
            continue;
        };
        let new = &results.points[at];
        if new.finished().next().is_none() {
            continue;
        }
        let partner = |run: &'_ RunResult| new.finished().find(|other| other.seed == run.seed);
        let pairs = old.finished().filter_map(|run| Some((run, partner(run)?))).collect();
        let matched =
            Matched { place, old, new, pairs, settings: Settings::of((baseline, old_at), (results, at))? };
        let keys = matched.settings.differences.iter().map(|it| it.key.clone());
        let mut causes: Vec<_> = keys.filter(|key| matched.exercises(key)).collect();
        differences.extend(matched.settings.differences.iter().cloned());
        exercised.extend(causes.iter().cloned());

        let is_same_model = results.manifest.model_version == baseline.manifest.model_version;
        let is_one_game =
            matched.settings.are_one_game() && is_same_model && results.manifest.points[at].policy.is_none();
        let pairing = match () {
            () if !matched.pairs.is_empty() && !matched.settings.has_other_timing() => Pairing::Seeds,
            () if is_one_game => Pairing::Game(baseline.points.len() * matched.figure_count()),
            () => Pairing::Nothing,
        };
        notes.extend(matched.note(pairing));
        causes.extend((!is_same_model).then(|| "the model".into()));
        causes.extend(matched.pairs.is_empty().then(|| "the seeds".into()));
        let mut found = matched.moves(
            pairing,
            &Scale::of(&matched),
            [&baseline.manifest.tolerances, &results.manifest.tolerances],
        );
        found.extend(matched.lapses(&baseline.manifest.standard()));
        if found.iter().all(|finding| finding.outcome != Outcome::Failed) {
            verdict
                .findings
                .push(Finding::new(Outcome::Passed, &matched.place, "baseline", "no metric is worse").at(at));
        }
        verdict
            .findings
            .extend(found.into_iter().map(|it| Finding { cause: causes.join(", "), ..it.at(at) }));
    }
    for at in unmatched.into_values() {
        let place = results.manifest.describe(&results.points[at].labels);
        let detail = "is not in the baseline, so nothing gates it; accept it with --accept";
        verdict.findings.push(Finding::new(Outcome::Failed, &place, "point", detail).at(at));
    }
    let idle: BTreeSet<_> =
        differences.iter().map(|it| &it.key).filter(|key| !exercised.contains(*key)).collect();
    let detail = "differs, but the check says nothing of it: no run exercised it";
    verdict
        .findings
        .extend(idle.into_iter().map(|key| Finding::new(Outcome::Changed, "any point", key, detail)));
    verdict.settings = differences.into_iter().collect();
    verdict.notes.extend(notes.into_iter().chain(about(results, baseline)));
    Ok(())
}

/// What an older baseline cannot say.
fn about(results: &Results, baseline: &Results) -> Vec<String> {
    let [old, new] = [baseline, results].map(|it| it.manifest.model_version);
    let model = (old != new).then(|| {
        format!("the baseline was made by version {old} of the model, and this sweep by {new}, so figures may differ with no change to the game; accept a new baseline from the unchanged game")
    });
    let known = baseline.points[0].runs[0].metric_names();
    let lacking = Metric::all().filter(|metric| known.iter().all(|name| name != metric.name())).count();
    let metrics = (lacking > 0).then(|| {
        format!("the baseline lacks {lacking} metrics, which are not gated until a new one is accepted")
    });
    model.into_iter().chain(metrics).collect()
}

impl Matched<'_> {
    /// What weakens the comparison.
    fn note(&self, pairing: Pairing) -> Option<String> {
        let runs = self.old.finished().count() + self.new.finished().count();
        let note = match pairing {
            _ if self.settings.before.is_none() => {
                "the baseline does not keep its scenario, so the settings that differ cannot be named"
            }
            Pairing::Seeds => return None,
            Pairing::Game(_) if runs == 2 => {
                "only the seed or the timing differs, and one run on each side cannot tell a change from luck"
            }
            _ if self.settings.has_other_timing() => {
                "the timing differs, so totals are compared by the simulated second, and peaks fail nothing"
            }
            Pairing::Game(_) => "only the seeds differ, so only a change far beyond their luck fails",
            Pairing::Nothing => {
                "the seeds differ as well as the game; the baseline's seeds would tell a change from luck more sharply"
            }
        };
        Some(note.into())
    }

    /// What fails whatever the tolerances and the noise are.
    fn lapses(&self, standard: &Standard) -> Vec<Finding> {
        let fail = |subject: &str, detail| Finding::new(Outcome::Failed, &self.place, subject, detail);
        let unserved =
            self.new.shortfalls(standard).into_iter().find(|(bound, _)| bound.metric == SERVED_SHARE);
        // Release 0.1.0 has no served share, so its harm may show only against a bound of the user's.
        let old_faults = match self.old.mean(SERVED_SHARE.name()) {
            Some(_) => self.old.shortfalls(standard),
            None => self.old.breaches(standard),
        };
        let unserved = unserved.filter(|_| old_faults.is_empty()).map(|(bound, value)| {
            fail(
                &bound.to_string(),
                format!(
                    "is {} in a run, where the baseline served its players",
                    rounded(value.unwrap_or(0.0))
                ),
            )
        });
        let cut = self.settings.cut_off().map(|(field, at_s)| {
            fail("timing", format!("leaves out {field}, at {at_s} s, which the baseline measured"))
        });
        unserved.into_iter().chain(cut).collect()
    }
}
