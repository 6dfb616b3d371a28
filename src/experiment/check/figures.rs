//! The figures of one point that moved, and whether for the worse.

use std::collections::BTreeSet;

use super::matched::Matched;
use super::noise::{Pairing, Sides};
use super::{Finding, Outcome, Tolerances};
use crate::experiment::{PointResult, RunResult};
use crate::metrics::catalogue::interest::DELIVERIES;
use crate::metrics::catalogue::network::{DELAY_P99_MS, LOSS_SHARE};
use crate::metrics::catalogue::world::{PLAYER_TICKS, PLAYERS_MEAN, UPDATES};
use crate::metrics::{Group, GroupId, Metric, Worse};
use crate::scenario::Scenario;
use crate::stats::{Estimate, percent, rounded};

/// What the game asks of a design. A design that is asked for less has not improved.
pub(super) const WORK: [Metric; 3] = [PLAYERS_MEAN, UPDATES, DELIVERIES];
/// With fewer samples in a run, a group's 99th percentile is one or two of them.
const LEAST_SAMPLES_FOR_P99: u64 = 500;

/// The simulated seconds that a total stands for, in the baseline and now; 1 for both if they are equal.
pub(super) struct Scale([f64; 2]);

impl Scale {
    pub fn of(matched: &Matched<'_>) -> Self {
        let seconds = |it: &Scenario| (it.time.ticks() - it.time.warmup_ticks()) as f64 / it.time.tick_hz;
        // Without its scenario, a baseline is taken to have the sweep's tick.
        let by_ticks = |point: &PointResult| {
            let tick_hz = matched.settings.after.as_ref().map_or(1.0, |it| it.time.tick_hz);
            Some((point.mean(PLAYER_TICKS.name())? / point.mean(PLAYERS_MEAN.name())?).round() / tick_hz)
        };
        let before = matched.settings.before.as_ref().map(seconds).or_else(|| by_ticks(matched.old));
        let after = matched.settings.after.as_ref().map(seconds).or_else(|| by_ticks(matched.new));
        let both = before.zip(after).filter(|(before, after)| (before - after).abs() > 1e-6);
        Self(both.map_or([1.0; 2], <[f64; 2]>::from))
    }
}

/// A metric, for everyone or for one group.
struct Figure<'a> {
    metric: Metric,
    group: Option<&'a GroupId>,
}

impl Figure<'_> {
    fn of(&self, run: &RunResult) -> Option<f64> {
        let Some(id) = self.group else { return run.metric(self.metric.name()) };
        let group =
            run.group(id).filter(|it| self.metric != DELAY_P99_MS || it.samples >= LEAST_SAMPLES_FOR_P99)?;
        group.metric(self.metric.name())
    }

    fn subject(&self) -> String {
        self.group.map_or_else(|| self.metric.name().into(), |id| format!("{} of {id}", self.metric.name()))
    }
}

fn groups(point: &PointResult) -> BTreeSet<&GroupId> {
    point.finished().flat_map(|run| &run.groups).map(|(id, _)| id).collect()
}

impl Matched<'_> {
    fn figures(&self) -> Vec<Figure<'_>> {
        let (old, new) = (groups(self.old), groups(self.new));
        // Each group is compared alone. The worst of them is needed only where there is a new one.
        let is_needed = |metric: &Metric| {
            *metric != PLAYER_TICKS && !(metric.name().starts_with("worst_") && new.is_subset(&old))
        };
        let metrics =
            self.old.runs[0].metric_names().iter().filter_map(|name| Metric::named(name)).filter(is_needed);
        let is_one_of_several = |id: &&&GroupId| old.iter().filter(|other| other.is_like(id)).count() > 1;
        let by_group = old
            .intersection(&new)
            .filter(is_one_of_several)
            .flat_map(|&id| Group::METRICS.map(|metric| Figure { metric, group: Some(id) }));
        metrics.map(|metric| Figure { metric, group: None }).chain(by_group).collect()
    }

    pub fn figure_count(&self) -> usize {
        self.figures().len()
    }

    /// The stricter of the two sets of tolerances holds.
    pub fn moves(&self, pairing: Pairing, scale: &Scale, tolerances: [&Tolerances; 2]) -> Vec<Finding> {
        let mut found: Vec<_> =
            self.figures().iter().filter_map(|it| self.judge(it, pairing, scale, tolerances)).collect();
        let is_work =
            |it: &Finding| it.outcome == Outcome::Failed && WORK.iter().any(|work| work.name() == it.subject);
        let has_other_work = found.iter().any(is_work);
        for finding in &mut found {
            if is_work(finding) {
                finding.detail += ": the game's work has changed, which needs --accept";
            } else if finding.outcome == Outcome::Improved
                && (has_other_work || self.settings.has_other_timing())
            {
                finding.outcome = Outcome::Changed;
            }
        }
        found
    }

    fn sides(&self, figure: &Figure<'_>, pairing: Pairing, scale: &Scale) -> Sides {
        let [old_s, new_s] = if figure.metric.is_total() { scale.0 } else { [1.0; 2] };
        let all = |point: &PointResult, seconds: f64| {
            point.finished().filter_map(|run| Some(figure.of(run)? / seconds)).collect()
        };
        let pair =
            |(old, new): &(&RunResult, &RunResult)| Some((figure.of(old)? / old_s, figure.of(new)? / new_s));
        let (before, after) = match pairing {
            Pairing::Seeds if self.pairs.iter().any(|it| pair(it).is_some()) => {
                self.pairs.iter().filter_map(pair).unzip()
            }
            _ => (all(self.old, old_s), all(self.new, new_s)),
        };
        Sides { before, after, event: if figure.metric.is_count() { 1.0 / old_s.min(new_s) } else { 0.0 } }
    }

    /// Three standard errors of the difference in a group's loss, which rests on few samples.
    fn sampling_noise(&self, figure: &Figure<'_>) -> f64 {
        let Some(id) = figure.group.filter(|_| figure.metric == LOSS_SHARE) else { return 0.0 };
        let variance = |point: &PointResult| {
            let groups = || point.finished().filter_map(|run| run.group(id));
            let samples = groups().map(|it| it.samples as f64).sum::<f64>().max(1.0);
            groups().map(|it| it.loss_share * it.samples as f64).sum::<f64>() / (samples * samples)
        };
        3.0 * (variance(self.old) + variance(self.new)).sqrt()
    }

    /// `None` if the figure is within what is allowed.
    fn judge(
        &self,
        figure: &Figure<'_>,
        pairing: Pairing,
        scale: &Scale,
        tolerances: [&Tolerances; 2],
    ) -> Option<Finding> {
        let (metric, sides) = (figure.metric, self.sides(figure, pairing, scale));
        let unit_s = if metric.is_total() { scale.0[0] } else { 1.0 };
        let tolerance = |old: f64| {
            tolerances.iter().filter_map(|it| it.allowance(metric.name(), old * unit_s)).reduce(f64::min)
        };
        tolerance(0.0)?;
        let finding = |outcome, detail: String| Finding::new(outcome, &self.place, &figure.subject(), detail);
        let is_luck = matches!(pairing, Pairing::Game(_));
        let (before, after) =
            match [&sides.before, &sides.after].map(|values| Estimate::of(values).map(|it| it.mean)) {
                [Some(before), Some(after)] => (before, after),
                _ if is_luck || figure.group.is_some() => return None,
                [Some(before), None] => {
                    return Some(finding(
                        Outcome::Failed,
                        format!("was {}, and is now missing", rounded(before)),
                    ));
                }
                [None, after] => {
                    return Some(finding(
                        Outcome::Changed,
                        format!("had no value, and is now {}", rounded(after?)),
                    ));
                }
            };
        let sampling = self.sampling_noise(figure);
        let allowed = sides.moved(pairing, |old| tolerance(old).unwrap_or(0.0) / unit_s + sampling)?;
        let change = after - before;
        let outcome = match metric.worse() {
            // An extreme grows with the length of a run, and its spread over seeds has no bell shape to test by.
            _ if metric.is_extreme() && (is_luck || self.settings.has_other_timing()) => Outcome::Changed,
            Worse::Either
                if WORK.contains(&metric) || tolerances.iter().any(|it| it.names(metric.name())) =>
            {
                Outcome::Failed
            }
            Worse::Either => Outcome::Changed,
            worse if (change > 0.0) == (worse == Worse::Higher) => Outcome::Failed,
            _ => Outcome::Improved,
        };
        let relative = |amount: f64| match before {
            0.0 => rounded(amount),
            mean => percent(amount / mean.abs()),
        };
        let (sign, unit) = (
            if change > 0.0 { "+" } else { "" },
            if unit_s == 1.0 && (scale.0[1] == 1.0 || !metric.is_total()) { "" } else { " a second" },
        );
        let detail = format!(
            "{} -> {}{unit} ({sign}{}; allowed {})",
            rounded(before),
            rounded(after),
            relative(change),
            relative(allowed)
        );
        Some(Finding { size: change.abs() / before.abs().max(after.abs()), ..finding(outcome, detail) })
    }
}
