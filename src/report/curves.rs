//! A sweep's points as curves along one setting, and what can be read off them.

use std::collections::BTreeSet;

use super::chart::Ranged;
use super::words::Quantity;
use crate::experiment::{PointResult, Requirement, Results};
use crate::stats::{growth_exponent, rounded};

pub(super) const PLAYERS: &str = "players.count";
/// A curve is called a power law if the fitted one is within this factor of it at every point.
const CLOSE_FIT: f64 = 1.25;

/// The curves of a sweep that varies some number.
pub(super) struct Curves<'a> {
    /// The setting on the x axis.
    pub along: Quantity<'a>,
    pub all: Vec<Curve<'a>>,
}

pub(super) struct Curve<'a> {
    /// What tells it from the others: a word for each other setting that varies.
    pub words: Vec<String>,
    /// The points that have a finished run, in rising order.
    pub points: Vec<(f64, &'a PointResult)>,
}

/// The power law that fits a curve best.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub exponent: f64,
    pub is_close: bool,
    /// The exponent between the last two points alone.
    pub last_exponent: f64,
}

impl<'a> Curves<'a> {
    /// Along the number that takes most values, which in a tie is the players. `None` if no number varies.
    pub fn of(results: &'a Results) -> Option<Self> {
        let columns = results.manifest.columns().filter(|column| *column != "seed");
        let candidates = columns.filter_map(|column| {
            let curves = results.curves(column);
            let points = &curves.first()?.points;
            let is_axis = points.iter().all(|(x, _)| x.is_finite()) && points.first()?.0 < points.last()?.0;
            is_axis.then_some(((points.len(), column == PLAYERS), column, curves))
        });
        let (_, along, curves) = candidates.max_by_key(|(merit, ..)| *merit)?;
        let names = Names::of(results);
        let curve = |curve: crate::experiment::Curve<'a>| Curve {
            words: names.words(curve.fixed),
            points: curve.points.into_iter().filter(|(_, point)| has_results(point)).collect(),
        };
        Some(Self { along: Quantity(along), all: curves.into_iter().map(curve).collect() })
    }

    /// A place on the x axis, in words.
    pub fn place(&self, x: f64) -> String {
        match self.along.0 {
            PLAYERS => format!("{} players", rounded(x)),
            key => format!("{key} = {x}"),
        }
    }
}

/// A metric's mean over seeds, with its 95% interval.
pub(super) fn mean(point: &PointResult, metric: &str) -> Option<Ranged> {
    Some((point.mean(metric)?, point.interval(metric)))
}

pub(super) fn has_results(point: &PointResult) -> bool {
    point.finished().next().is_some()
}

impl Curve<'_> {
    pub fn name(&self) -> String {
        name(&self.words)
    }

    /// Where it first crosses a bound for sure: after the last point whose whole interval is on the first point's side,
    /// and by the first whose whole interval is on the other. An end is `None` where no point is that sure.
    pub fn bracket(&self, bound: &Requirement) -> Option<[Option<f64>; 2]> {
        let name = bound.metric.name();
        let meets = |point: &PointResult| bound.is_met_by(point.mean(name));
        let start = meets(self.points.first()?.1);
        let (before, after) = self.points.split_at(self.points.iter().position(|it| meets(it.1) != start)?);
        let is_sure = |it: &&(f64, &PointResult), side: bool| {
            it.1.interval(name).map_or(meets(it.1) == side, |(low, high)| {
                [low, high].iter().all(|&end| bound.is_met_by(Some(end)) == side)
            })
        };
        Some(
            [before.iter().rfind(|it| is_sure(it, start)), after.iter().find(|it| is_sure(it, !start))]
                .map(|it| it.map(|it| it.0)),
        )
    }

    /// `None` unless the metric is above 0 at every point.
    pub fn fit(&self, metric: &str) -> Option<Fit> {
        let points = self.points.iter().map(|(x, point)| Some((*x, point.mean(metric)?)));
        let points: Vec<(f64, f64)> = points.collect::<Option<_>>()?;
        let exponent = growth_exponent(&points)?;
        let offsets = points.iter().map(|&(x, y)| libm::log(y) - exponent * libm::log(x));
        let middle = offsets.clone().sum::<f64>() / points.len() as f64;
        let is_close = offsets.into_iter().all(|offset| (offset - middle).abs() <= libm::log(CLOSE_FIT));
        Some(Fit { exponent, is_close, last_exponent: growth_exponent(&points[points.len() - 2..])? })
    }
}

pub(super) fn name(words: &[String]) -> String {
    if words.is_empty() { "The scenario".into() } else { words.join(", ") }
}

/// Short names for a sweep's labels.
pub(super) struct Names<'a> {
    /// The columns that vary, each with whether its labels differ even without their settings.
    columns: Vec<(&'a str, bool)>,
}

impl<'a> Names<'a> {
    pub fn of(results: &'a Results) -> Self {
        let column = |(at, column): (usize, _)| {
            let labels: BTreeSet<&str> = results.points.iter().map(|it| it.labels[at].as_str()).collect();
            let variants: BTreeSet<_> = labels.iter().map(|label| variant(label)).collect();
            (labels.len() > 1).then_some((column, variants.len() == labels.len()))
        };
        Self { columns: results.manifest.columns().enumerate().filter_map(column).collect() }
    }

    /// A word for each column that varies. A bare number or truth value says nothing without its key.
    pub fn words<'b>(&self, labels: impl IntoIterator<Item = (&'b str, &'b str)>) -> Vec<String> {
        let word = |(column, label): (&str, &str)| {
            let (_, is_short_enough) = self.columns.iter().find(|(varied, _)| *varied == column)?;
            Some(if let (PLAYERS, Ok(count)) = (column, label.parse()) {
                format!("{} players", rounded(count))
            } else if !label.starts_with(char::is_alphabetic) || ["true", "false", "None"].contains(&label) {
                format!("{column} = {label}")
            } else if *is_short_enough {
                variant(label).into()
            } else {
                label.into()
            })
        };
        labels.into_iter().filter_map(word).collect()
    }
}

/// `Zoned` for `Zoned(servers: Fixed(4))`. Free text such as `hybrid (thesis)` stays whole.
fn variant(label: &str) -> &str {
    let name = label.split('(').next().unwrap_or(label);
    if name.chars().all(char::is_alphanumeric) { name } else { label }
}
