//! Paired differences between the points of a sweep, along each of its axes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::cells::{cell, figure, table};
use super::{Manifest, PointResult, Results};
use crate::metrics::Metric;
use crate::stats::{Estimate, holm, student_t};

/// Along an axis of up to this many steps every two are compared; along a longer one, each with the first.
const FEW_STEPS: usize = 6;
/// A larger sweep gets no differences.
const MOST_POINTS: usize = 256;

/// Two points that differ along one axis alone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contrast<'a> {
    /// The axis's first column, by its place in [`Manifest::columns`].
    pub column: usize,
    /// The later point.
    pub point: &'a PointResult,
    /// The earlier one, whose figures are subtracted.
    pub against: &'a PointResult,
}

/// One metric's difference, seed by seed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The mean difference, with its own 95% interval.
    pub estimate: Estimate,
    /// From a two-sided paired t-test. `None` with one seed, or if the two are equal at every seed.
    pub p: Option<f64>,
    /// The same after Holm's correction for `comparisons`.
    pub p_holm: Option<f64>,
    /// The tests of this metric along this axis.
    pub comparisons: usize,
    /// Bonferroni's interval: with a chance of 95%, all of those hold at once.
    pub interval: Option<(f64, f64)>,
}

impl Manifest {
    /// Whether its points have seeds to pair, and are few enough.
    pub(super) fn has_differences(&self) -> bool {
        let is_plain =
            !self.is_sampled() && matches!(self.kind, super::Kind::Sweep | super::Kind::Comparison { .. });
        is_plain
            && (2..=MOST_POINTS).contains(&self.points.len())
            && self.points.iter().any(|point| point.runs.len() > 1)
    }
}

impl<'a> Contrast<'a> {
    /// For each axis. There are none unless the sweep has several seeds.
    pub fn all(results: &'a Results) -> Vec<Vec<Self>> {
        let mut first = 0;
        let along = |axis: &Vec<String>| {
            let columns = first..first + axis.len();
            first = columns.end;
            let (mut lines, mut places) = (Vec::<Vec<&PointResult>>::new(), BTreeMap::new());
            for point in &results.points {
                let others = (&point.labels[..columns.start], &point.labels[columns.end..]);
                let place = *places.entry(others).or_insert(lines.len());
                lines.resize(lines.len().max(place + 1), Vec::new());
                lines[place].push(point);
            }
            let pairs = lines.iter().flat_map(|line| {
                let earlier = if line.len() <= FEW_STEPS { line.len() } else { 1 };
                (0..earlier).flat_map(move |old| (old + 1..line.len()).map(move |new| (line[new], line[old])))
            });
            pairs.map(|(point, against)| Self { column: columns.start, point, against }).collect()
        };
        results.manifest.axes.iter().filter(|_| results.manifest.has_differences()).map(along).collect()
    }

    fn pairs(&self) -> impl Iterator<Item = [&'a super::RunResult; 2]> {
        let against = self.against;
        self.point
            .finished()
            .filter_map(move |run| Some([run, against.finished().find(|it| it.seed == run.seed)?]))
    }

    /// Whether both had the very same players at every seed.
    pub(crate) fn has_same_players(&self) -> bool {
        self.pairs().all(|[new, old]| new.world_hash == old.world_hash)
    }

    /// For each of some contrasts, which are corrected together. `None` where the metric lacks a value at some seed.
    pub fn changes(family: &[Self], metric: &str) -> Vec<Option<Change>> {
        let estimate = |it: &Self| {
            let differences = it.pairs().map(|[new, old]| Some(new.metric(metric)? - old.metric(metric)?));
            Estimate::of(&differences.collect::<Option<Vec<_>>>()?)
        };
        let estimates: Vec<_> = family.iter().map(estimate).collect();
        let tested: Vec<f64> = estimates.iter().flatten().filter_map(Estimate::p_value).collect();
        let (comparisons, mut corrected) = (tested.len(), holm(&tested).into_iter());
        let mut change = |estimate: Estimate| {
            let (p, share) = (estimate.p_value(), 1.0 - 0.025 / comparisons.max(1) as f64);
            let half = estimate
                .deviation
                .map(|it| student_t(share, estimate.count - 1) * it / (estimate.count as f64).sqrt());
            let interval = half.map(|half| (estimate.mean - half, estimate.mean + half));
            Change { estimate, p, p_holm: p.and_then(|_| corrected.next()), comparisons, interval }
        };
        estimates.into_iter().map(|estimate| estimate.map(&mut change)).collect()
    }
}

/// Writes differences.csv.
pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let families = Contrast::all(results);
    let mut rows = Vec::new();
    for (family, metric) in
        families.iter().flat_map(|family| Metric::all().map(move |metric| (family, metric.name())))
    {
        rows.extend(
            family
                .iter()
                .zip(Contrast::changes(family, metric))
                .filter_map(|(it, change)| Some((it, metric, change?))),
        );
    }
    let mut overall = holm(&rows.iter().filter_map(|row| row.2.p).collect::<Vec<_>>()).into_iter();
    let (mut table, columns) = (table(out), results.manifest.columns().collect::<Vec<_>>());
    let titles = "metric,along,against,same_players,seeds,difference,low,high,p,comparisons,low_corrected,high_corrected,p_holm,p_holm_all";
    table.write_record(
        titles.split(',').map(Into::into).chain(columns.iter().map(|it| cell(it).into_owned())),
    )?;
    for (contrast, metric, Change { estimate, p, p_holm, comparisons, interval }) in rows {
        let ((low, high), (least, most)) = (estimate.interval().unzip(), interval.unzip());
        let words = [metric, columns[contrast.column], &contrast.against.labels[contrast.column]]
            .map(|it| cell(it).into_owned());
        let figures = [
            Some(estimate.count as f64),
            Some(estimate.mean),
            low,
            high,
            p,
            Some(comparisons as f64),
            least,
            most,
            p_holm,
            p.and_then(|_| overall.next()),
        ];
        let labels = contrast.point.labels.iter().map(|it| cell(it).into_owned());
        table.write_record(
            words
                .into_iter()
                .chain([contrast.has_same_players().to_string()])
                .chain(figures.map(figure))
                .chain(labels),
        )?;
    }
    table.flush()
}
