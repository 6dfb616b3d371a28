//! Judging results by what their experiment file demands.

use crate::experiment::expectation::{Bound, Cost, Crossing, Expectation, Growth};
use std::collections::BTreeMap;

use super::{Finding, Outcome};
use crate::experiment::{Curve, Manifest, PointResult, Results, Timing, run_dir};
use crate::metrics::{Metric, Requirement, Standard, Worse};
use crate::stats::{Estimate, growth_exponent, rounded};

const PLAYERS: &str = "players.count";

/// A subject, whether it passed, and the detail.
type Judged = (String, bool, String);

impl Expectation {
    /// `rules` is the manifest that it comes from, whose bounds say how far players may be failed.
    pub(super) fn judge(
        &self,
        results: &Results,
        rules: &Manifest,
        baseline: Option<&Results>,
    ) -> Vec<Finding> {
        let service = Service { results, rules, baseline };
        let finding = |place: &str, (subject, passed, detail): Judged| {
            Finding::new(if passed { Outcome::Passed } else { Outcome::Failed }, place, &subject, detail)
        };
        let on_curves = |only, judge: &dyn Fn(&Curve<'_>) -> Vec<Judged>| -> Vec<Finding> {
            let curves = results.curves(PLAYERS).into_iter().filter(|curve| picks(only, &curve.fixed));
            curves
                .flat_map(|curve| judge(&curve).into_iter().map(move |it| finding(&curve.describe(), it)))
                .collect()
        };
        let (findings, only) = match self {
            Self::Bound(bound) => {
                let judged = results.points.iter().enumerate().filter_map(|(at, point)| {
                    Some(
                        finding(&results.manifest.describe(&point.labels), bound.judge(&service, point)?)
                            .at(at),
                    )
                });
                (judged.collect(), &bound.only)
            }
            Self::Growth(it) => (on_curves(&it.only, &|curve| vec![it.judge(&service, curve)]), &it.only),
            Self::Crossing(it) => (on_curves(&it.only, &|curve| vec![it.judge(&service, curve)]), &it.only),
            Self::Cost(it) => (on_curves(&it.only, &|curve| it.judge(results, curve)), &it.only),
        };
        if findings.is_empty() {
            let detail = format!(
                "applies to nothing: the sweep must vary {PLAYERS}, and have points that match {only:?}"
            );
            return vec![finding("the sweep", ("expectation".into(), false, detail))];
        }
        findings
    }
}

fn picks(only: &BTreeMap<String, String>, labels: &[(&str, &str)]) -> bool {
    only.iter().all(|(column, wanted)| {
        let wanted = wanted.strip_suffix("()").unwrap_or(wanted);
        labels.iter().any(|(name, label)| {
            name == column && (*label == wanted || label.split('(').next() == Some(wanted))
        })
    })
}

fn is_between(value: f64, least: Option<f64>, most: Option<f64>) -> bool {
    least.is_none_or(|least| value >= least) && most.is_none_or(|most| value <= most)
}

fn allowed(least: Option<f64>, most: Option<f64>) -> String {
    let limits = [least.map(|least| format!("at least {least}")), most.map(|most| format!("at most {most}"))];
    format!("expected {}", limits.into_iter().flatten().collect::<Vec<_>>().join(" and "))
}

fn shown(value: Option<f64>) -> String {
    value.map_or_else(|| "missing".into(), rounded)
}

/// Whether points serve their players. A figure that was reached by failing them meets no expectation.
struct Service<'a> {
    results: &'a Results,
    rules: &'a Manifest,
    baseline: Option<&'a Results>,
}

impl Service<'_> {
    /// How a point falls short of what `require`, the bounds that apply to it, and `also` allow.
    fn shortfall(&self, point: &PointResult, also: Option<Requirement>) -> Option<String> {
        let bounds = self.rules.expect.iter().filter_map(|expectation| match expectation {
            Expectation::Bound(it) if it.group().is_none() && it.applies(self.results, point) => {
                Some(it.require)
            }
            _ => None,
        });
        let own: Vec<_> = self.rules.require.iter().copied().chain(bounds).chain(also).collect();
        let (bound, value) = point.shortfalls(&Standard::new(&own)).into_iter().next()?;
        Some(format!("{bound} fails with {}", shown(value)))
    }

    /// Whether the baseline was accepted with this point failing its players.
    fn is_accepted(&self, point: &PointResult) -> bool {
        let falls_short =
            |it: &Results, old: &PointResult| !old.shortfalls(&it.manifest.standard()).is_empty();
        self.baseline
            .is_some_and(|it| it.points.iter().any(|old| old.labels == point.labels && falls_short(it, old)))
    }
}

impl Bound {
    fn applies(&self, results: &Results, point: &PointResult) -> bool {
        let labels: Vec<_> =
            results.manifest.columns().zip(point.labels.iter().map(String::as_str)).collect();
        let players =
            labels.iter().find(|(column, _)| *column == PLAYERS).and_then(|(_, label)| label.parse().ok());
        picks(&self.only, &labels) && players.is_none_or(|players| is_between(players, None, self.up_to))
    }

    fn judge(&self, service: &Service<'_>, point: &PointResult) -> Option<Judged> {
        if !self.applies(service.results, point) {
            return None;
        }
        let name = self.require.metric.name();
        let (subject, mean) = match self.group() {
            None => (self.require.to_string(), point.mean(name)),
            Some(id) => {
                // By chance, a seed may put nobody in a small group.
                let values: Option<Vec<_>> =
                    point.finished().filter_map(|run| run.group(&id)).map(|it| it.metric(name)).collect();
                (
                    format!("{} for {id}", self.require),
                    values.and_then(|it| Estimate::of(&it)).map(|it| it.mean),
                )
            }
        };
        let is_met = self.require.is_met_by(mean);
        let shortfall = service.shortfall(point, None).filter(|_| is_met && !self.require.asks_for_harm());
        let detail =
            shortfall.iter().fold(format!("is {}", shown(mean)), |is, why| format!("{is}, but {why}"));
        Some((subject, is_met && shortfall.is_none(), detail))
    }
}

fn judge_exponent(
    subject: String,
    points: Option<Vec<(f64, f64)>>,
    least: Option<f64>,
    most: Option<f64>,
) -> Judged {
    match points.as_deref().and_then(growth_exponent) {
        Some(exponent) => (
            subject,
            is_between(exponent, least, most),
            format!("the exponent is {exponent:.3}; {}", allowed(least, most)),
        ),
        None => (
            subject,
            false,
            "no exponent can be fitted: it takes two or more counts, each with a value above 0".into(),
        ),
    }
}

impl Growth {
    fn judge(&self, service: &Service<'_>, curve: &Curve<'_>) -> Judged {
        let fitted =
            || curve.points.iter().filter(|(players, _)| is_between(*players, self.from, self.up_to));
        let points = fitted().map(|(players, point)| Some((*players, point.mean(&self.metric)?))).collect();
        let (subject, passed, detail) =
            judge_exponent(format!("growth of {}", self.metric), points, self.at_least, self.at_most);
        // A design that drops or queues what it cannot carry grows slowly in every cost.
        let can_flatter = self.at_most.is_some()
            && Metric::named(&self.metric).is_some_and(|it| it.worse() == Worse::Higher);
        let mut unaccepted =
            fitted().filter(|(_, point)| passed && can_flatter && !service.is_accepted(point));
        match unaccepted.find_map(|(players, point)| Some((players, service.shortfall(point, None)?))) {
            Some((players, why)) => {
                (subject, false, format!("{detail}, but at {} players {why}", rounded(*players)))
            }
            None => (subject, passed, detail),
        }
    }
}

impl Crossing {
    fn judge(&self, service: &Service<'_>, curve: &Curve<'_>) -> Judged {
        let mut means =
            curve.points.iter().map(|(players, point)| (*players, point.mean(self.require.metric.name())));
        let largest = curve.points.last().map_or(0.0, |(players, _)| *players);
        let (passed, found) = match means.find(|(_, mean)| !self.require.is_met_by(*mean)) {
            Some((players, mean)) => (
                is_between(players, self.at_least, self.at_most),
                format!("first fails at {} players, where it is {}", rounded(players), shown(mean)),
            ),
            None => (
                self.at_most.is_none() && is_between(largest, self.at_least, None),
                format!("still holds at {} players, where the sweep ends", rounded(largest)),
            ),
        };
        let is_vouched_for = |players: f64| {
            passed && !self.require.asks_for_harm() && self.at_least.is_some_and(|it| players < it)
        };
        let mut vouched = curve.points.iter().filter(|(players, _)| is_vouched_for(*players));
        let shortfall = vouched
            .find_map(|(players, point)| Some((players, service.shortfall(point, Some(self.require))?)));
        let found = shortfall.iter().fold(found, |found, (players, why)| {
            format!("{found}, but at {} players {why}", rounded(**players))
        });
        (
            format!("crossing of {}", self.require),
            passed && shortfall.is_none(),
            format!("{found}; {}", allowed(self.at_least, self.at_most)),
        )
    }
}

impl Cost {
    fn judge(&self, results: &Results, curve: &Curve<'_>) -> Vec<Judged> {
        // Other work on the machine only ever adds, so the least over the seeds is the truest.
        let least = |figure: fn(Timing) -> Option<f64>| -> Option<Vec<(f64, f64)>> {
            let points = curve.points.iter().filter(|(players, _)| is_between(*players, self.from, None));
            let of_point = |point: &PointResult| {
                let timings =
                    point.finished().filter_map(|run| Timing::load(&run_dir(&results.folder, &run.key)).ok());
                timings.filter_map(figure).min_by(f64::total_cmp)
            };
            points.map(|(players, point)| Some((*players, of_point(point)?))).collect()
        };
        let time = self.time_exponent.map(|most| {
            let points = least(|timing| Some(timing.loop_s / timing.ticks as f64));
            judge_exponent("growth of the simulator's time".into(), points, None, Some(most))
        });
        let memory = self.bytes_per_player.map(|most| {
            let (passed, detail) = match least(|timing| Some(timing.peak_memory_bytes? as f64)).as_deref() {
                Some([first, .., last]) => {
                    let each = (last.1 - first.1) / (last.0 - first.0);
                    (each <= most, format!("is {} bytes for each player; {}", rounded(each), allowed(None, Some(most))))
                }
                _ => (false, "was not measured: it takes two or more counts, each run in a process of its own, on Linux".into()),
            };
            ("the simulator's memory".into(), passed, detail)
        });
        time.into_iter().chain(memory).collect()
    }
}
