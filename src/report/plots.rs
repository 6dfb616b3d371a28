//! A sweep's charts: curves where a number varies, and otherwise a row for each point.

use std::collections::{BTreeMap, BTreeSet};

use super::Done;
use super::chart::{Axis, BLACK, COLOURS, Chart, GREY, Marker, Point, Ranged, Rule, Series, Stroke, Style};
use super::curves::{self, Curve, Curves, Names, PLAYERS};
use super::page::Section;
use super::words::{self, Quantity};
use crate::experiment::{PointResult, Requirement, Results};
use crate::metrics::{Metric, Standard, Worse};

/// Charted for every sweep, after the metrics that it has requirements on.
pub(super) const USUAL: [&str; 8] = [
    "delay_p99_ms",
    "served_share",
    "hidden_share",
    "loss_share",
    "utilisation_peak",
    "host_out_bytes_per_s",
    "server_out_bytes_per_s",
    "hosts_mean",
];
const MOST_CURVES: usize = COLOURS.len();
const MOST_PANELS: usize = 6;
const MOST_ROWS: usize = 30;
/// Markers on more points than this would hide the line.
const MOST_MARKERS: usize = 30;

/// What to draw of a sweep.
pub(super) struct Plots<'a> {
    results: &'a Results,
    pub curves: Option<Curves<'a>>,
    pub metrics: Vec<&'static str>,
    /// Drawn across every chart of curves.
    pub upright: Option<Rule>,
    /// Whether to ring where curves cross a bound, and to name their exponents.
    pub is_annotated: bool,
    /// Whether a point is its worst seed, within the range of all, as a capacity search judges it.
    pub is_by_worst_seed: bool,
    baseline: BTreeMap<BTreeMap<&'a str, &'a String>, &'a PointResult>,
    /// The labels of points, each with a metric that failed a check there.
    pub failures: BTreeSet<(&'a [String], &'a str)>,
}

impl<'a> Plots<'a> {
    /// Charts the metrics `first`, then those with requirements, then the usual ones.
    pub fn new(results: &'a Results, first: impl IntoIterator<Item = Metric>) -> Self {
        let required = results.manifest.require.iter().map(|bound| bound.metric);
        let means = |name: &'static str| results.points.iter().map(move |point| point.mean(name));
        let is_news = |&name: &&'static str| {
            let is_repeat = name == "server_out_bytes_per_s" && means(name).eq(means("host_out_bytes_per_s"));
            !is_repeat && means(name).flatten().any(|mean| mean != f64::from(name == "served_share"))
        };
        let wanted =
            first.into_iter().chain(required).map(Metric::name).chain(USUAL.into_iter().filter(is_news));
        let (curves, mut seen) = (Curves::of(results), BTreeSet::new());

        Self {
            results,
            upright: None,
            is_by_worst_seed: false,
            curves,
            metrics: wanted.filter(|name| seen.insert(*name)).collect(),
            is_annotated: true,
            baseline: BTreeMap::new(),
            failures: BTreeSet::new(),
        }
    }

    pub fn overlay(&mut self, baseline: &'a Results) {
        let entry =
            |point: &'a PointResult| (baseline.manifest.columns().zip(&point.labels).collect(), point);
        self.baseline = baseline.points.iter().map(entry).collect();
    }

    fn earlier(&self, point: &'a PointResult) -> Option<&'a PointResult> {
        self.baseline.get(&self.results.manifest.columns().zip(&point.labels).collect()).copied()
    }

    pub fn figure(&self, point: &PointResult, metric: &str) -> Option<Ranged> {
        if !self.is_by_worst_seed {
            return curves::mean(point, metric);
        }
        let values: Vec<f64> = point.finished().map(|run| run.metric(metric)).collect::<Option<_>>()?;
        let (low, high) =
            (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
        let is_low_worse = self
            .bounds(metric)
            .next()
            .map_or(Metric::named(metric)?.worse() == Worse::Lower, |bound| !bound.is_upper);
        Some((if is_low_worse { low } else { high }, Some((low, high))))
    }

    pub fn sections(&self) -> Done<Vec<Section>> {
        let Some(curves) = &self.curves else {
            let mut section = Section::new("The points", self.caption("Bars"));
            if self.results.points.len() > MOST_ROWS {
                section.text += &format!(" Only the first {MOST_ROWS} points are drawn.");
            }
            self.metrics.iter().try_for_each(|metric| section.draw(*metric, &self.rows(metric)))?;
            return Ok(vec![section]);
        };
        let (shared, panels) = panels(&curves.all);
        let section = |(nth, panel): (usize, &Vec<&Curve<'a>>)| {
            let scope = Some(panel[0].words[..shared].join(", ")).filter(|it| !it.is_empty());
            let mut section =
                Section::new(scope.as_ref().map_or("Curves".into(), |it| format!("Curves: {it}")), "");
            if nth == 0 {
                section.text = self.caption("Bands");
            }
            if nth == 0 && panels.len() > MOST_PANELS {
                section.text += &format!(" Only {MOST_PANELS} of {} sets of curves are drawn.", panels.len());
            }
            for metric in &self.metrics {
                let mut chart = self.lines(metric, curves.along, panel, shared);
                chart.title.extend(scope.iter().map(|scope| format!(": {scope}")));
                let suffix = if panels.len() > 1 { format!("-{}", nth + 1) } else { String::new() };
                section.draw(format!("{metric}{suffix}"), &chart)?;
            }
            Ok(section)
        };
        panels.iter().take(MOST_PANELS).enumerate().map(section).collect()
    }

    fn caption(&self, intervals: &str) -> String {
        let points = || self.results.points.iter();
        let mut text = match points().any(|point| point.finished().count() > 1) {
            true if self.is_by_worst_seed => "Each point is the worst of the seeds tried there, which is what passes or fails. Bands span the seeds.".into(),
true => format!(
                "Points are means over seeds. {intervals} are 95% intervals, which narrow quickly with more seeds."
            ),
            false => "Each point is one run; intervals need two seeds or more.".into(),
        };
        if points().any(falls_short) {
            text +=
                " Delay covers only the deliveries that arrive, so read it beside the share that is served.";
        }
        text
    }

    fn bounds(&self, metric: &str) -> impl Iterator<Item = &Requirement> + Clone {
        self.results.manifest.require.iter().filter(move |bound| bound.metric.name() == metric)
    }

    fn rules(&self, metric: &str) -> Vec<Rule> {
        let rule = |bound: &Requirement| {
            Rule::new(format!("Required: {}", words::limit(bound)), bound.limit, BLACK, Stroke::Dashed)
        };
        let mut rules: Vec<_> = self.bounds(metric).map(rule).collect();
        if rules.is_empty() && metric == "utilisation_peak" {
            rules.push(Rule::new("Capacity", 1.0, BLACK, Stroke::Dashed));
        }
        rules
    }

    fn lines(&self, metric: &str, along: Quantity<'_>, panel: &[&Curve<'a>], shared: usize) -> Chart {
        let quantity = Quantity(metric);
        let y = Axis { prefers_log: !metric.ends_with("_share"), ..Axis::of(quantity) };
        let by = if along.0 == PLAYERS { "number of players".into() } else { along.phrase() };
        let title = format!("{} by {by}", quantity.title());
        let mut chart = Chart::new(title, Axis::of(along).log(), y);
        (chart.levels, chart.uprights) = (self.rules(metric), self.upright.iter().cloned().collect());
        let mean = |point: Option<&PointResult>| {
            point.and_then(|it| self.figure(it, metric)).map_or(f64::NAN, |it| it.0)
        };
        let mut earlier = Vec::new();
        for (nth, curve) in panel.iter().enumerate() {
            let mut style = Style { stroke: Stroke::Solid, ..Style::nth_markers(nth) };
            style.marker = style.marker.filter(|_| curve.points.len() <= MOST_MARKERS);
            let points = curve.points.iter().map(|&(x, point)| (x, mean(Some(point)))).collect();
            let mut series = Series::new(curves::name(&curve.words[shared..]), style, points);
            let interval = |&(x, point): &(f64, &PointResult)| {
                let (low, high) =
                    self.figure(point, metric).and_then(|it| it.1).unwrap_or((f64::NAN, f64::NAN));
                (x, low, high)
            };
            series.band = curve.points.iter().map(interval).collect();
            chart.series.push(series);
            let points = curve.points.iter().map(|&(x, point)| (x, mean(self.earlier(point)))).collect();
            earlier.push(Series::new("", Style::line(style.colour, Stroke::Dashed), points));
        }
        if self.is_annotated {
            self.annotate(&mut chart, metric, panel);
        }
        if !self.baseline.is_empty() {
            chart.series.extend(earlier);
            chart.series.push(Series::new(
                "Baseline, in each curve’s colour",
                Style::line(GREY, Stroke::Dashed),
                Vec::new(),
            ));
        }
        let points = panel.iter().flat_map(|curve| &curve.points);
        let failed = points.filter(|(_, point)| self.failures.contains(&(&point.labels[..], metric)));
        let placed = |&(x, point): &(f64, &PointResult)| (x, mean(Some(point)));
        chart.mark("Failed the check", Style::RING, failed.map(placed).collect());
        // A chart may be shown alone, and a low delay must not pass for good service.
        let lossy = panel.iter().flat_map(|curve| &curve.points).filter(|(_, point)| falls_short(point));
        let lossy = lossy.filter(|_| metric.starts_with("delay_")).map(placed).collect();
        chart.mark("Fails its players", Style::markers(BLACK, Marker::Cross), lossy);
        chart
    }

    fn annotate(&self, chart: &mut Chart, metric: &str, panel: &[&Curve<'_>]) {
        // One curve of zeros would force a linear axis on the others.
        let is_zero =
            |series: &Series| !series.points.is_empty() && series.points.iter().all(|it| it.1 == 0.0);
        if chart.y.prefers_log && !chart.series.iter().all(is_zero) {
            for series in chart.series.iter_mut().filter(|series| is_zero(series)) {
                *series = Series::new(format!("{}, always 0", series.label), series.style, Vec::new());
            }
        }
        let is_log = chart.is_log();
        let mut crossings =
            Series::new("Crosses the requirement, somewhere along its bar", Style::RING, Vec::new());
        for (series, curve) in chart.series.iter_mut().zip(panel) {
            let fit = curve.fit(metric).filter(|fit| fit.is_close && is_log == (true, true));
            series.label.extend(fit.map(|fit| format!(", exponent {}", words::exponent(fit.exponent))));
            for bound in self.bounds(metric) {
                let Some((at, [low, high])) =
                    crossing(&series.points, bound, is_log).zip(curve.bracket(bound))
                else {
                    continue;
                };
                crossings.points.push(at);
                crossings.whiskers.push(
                    [
                        low.unwrap_or(curve.points[0].0),
                        high.unwrap_or(curve.points[curve.points.len() - 1].0),
                    ]
                    .map(|x| (x, at.1)),
                );
            }
        }
        chart.series.extend(Some(crossings).filter(|it| !it.points.is_empty()));
    }

    fn rows(&self, metric: &str) -> Chart {
        let (names, quantity) = (Names::of(self.results), Quantity(metric));
        let points = &self.results.points[..self.results.points.len().min(MOST_ROWS)];
        let name = |point: &PointResult| {
            curves::name(
                &names.words(self.results.manifest.columns().zip(point.labels.iter().map(String::as_str))),
            )
        };
        let rows = Axis::categories(points.iter().map(name).collect());
        let mut chart = Chart::new(quantity.title(), Axis::of(quantity), rows);
        chart.uprights = self.rules(metric);
        let mut label = "";
        if !self.baseline.is_empty() {
            let estimates = points.iter().map(|point| curves::mean(self.earlier(point)?, metric));
            chart.series.push(Series::rows("Baseline", Style::markers(0x999999, Marker::Diamond), estimates));
            label = "This sweep";
        }
        chart.series.push(Series::rows(
            label,
            Style::nth_markers(0),
            points.iter().map(|it| curves::mean(it, metric)),
        ));
        let failed =
            (0..).zip(points).filter(|(_, point)| self.failures.contains(&(&point.labels[..], metric)));
        let failed = failed.filter_map(|(row, point)| Some((point.mean(metric)?, f64::from(row))));
        chart.mark("Failed the check", Style::RING, failed.collect());
        let short = (0..).zip(points).filter(|(_, point)| metric.starts_with("delay_") && falls_short(point));
        let short = short.filter_map(|(row, point)| Some((point.mean(metric)?, f64::from(row))));
        chart.mark("Fails its players", Style::markers(BLACK, Marker::Cross), short.collect());
        chart
    }
}

pub(super) fn falls_short(point: &PointResult) -> bool {
    !point.shortfalls(&Standard::default()).is_empty()
}

/// Divides curves into sets that are few enough for a chart. Those of a set share some leading words; it says how many.
fn panels<'c, 'a>(curves: &'c [Curve<'a>]) -> (usize, Vec<Vec<&'c Curve<'a>>>) {
    let sets = |shared: usize| curves.chunk_by(move |a, b| a.words[..shared] == b.words[..shared]);
    let most = curves.first().map_or(0, |curve| curve.words.len().saturating_sub(1));
    let shared = (0..most).find(|&shared| sets(shared).all(|set| set.len() <= MOST_CURVES)).unwrap_or(most);
    (shared, sets(shared).flat_map(|set| set.chunks(MOST_CURVES)).map(|set| set.iter().collect()).collect())
}

/// Where the line through some points, as it is drawn, first crosses a bound.
fn crossing(points: &[Point], bound: &Requirement, (is_log_x, is_log_y): (bool, bool)) -> Option<Point> {
    let straddles = |pair: &&[Point]| {
        (pair[0].1 + pair[1].1).is_finite()
            && bound.is_met_by(Some(pair[0].1)) != bound.is_met_by(Some(pair[1].1))
    };
    let &[(from_x, from_y), (to_x, to_y)] = points.windows(2).find(straddles)? else { return None };
    let share = match is_log_y {
        true => libm::log(bound.limit / from_y) / libm::log(to_y / from_y),
        false => (bound.limit - from_y) / (to_y - from_y),
    };
    let x =
        if is_log_x { from_x * libm::pow(to_x / from_x, share) } else { from_x + (to_x - from_x) * share };
    Some((x, bound.limit))
}
