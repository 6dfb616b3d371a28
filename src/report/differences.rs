//! A sweep's paired differences, as tables.

use super::curves::{self, Names};
use super::page::Section;
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{self, NONE, Quantity};
use crate::experiment::{Change, Contrast, PointResult, Results};
use crate::metrics::{Metric, Worse};
use crate::stats::Estimate;

/// One for each axis. Those along numbers are folded, since the curves show them.
pub(super) fn sections(results: &Results, metrics: &[&str]) -> Vec<Section> {
    let (names, columns) = (Names::of(results), results.manifest.columns().collect::<Vec<_>>());
    let section = |family: &Vec<Contrast<'_>>| {
        let (column, first) = (family.first()?.column, family[0].point);
        let changes: Vec<_> = metrics.iter().map(|metric| Contrast::changes(family, metric)).collect();
        let zipped = results.manifest.axes.iter().find(|axis| axis[0] == columns[column])?;
        let name = |point: &PointResult, is_own: bool| {
            let labels = columns.iter().copied().zip(point.labels.iter().map(String::as_str));
            curves::name(&names.words(labels.filter(|it| zipped.iter().any(|own| own == it.0) == is_own)))
        };
        let row = |(nth, it): (usize, &Contrast<'_>)| {
            let pair = Cell::text(format!("{} less {}", name(it.point, true), name(it.against, true)))
                .detail((!it.has_same_players()).then(|| "other players".into()));
            let figures = metrics.iter().zip(&changes).map(|(metric, all)| cell(metric, all[nth]));
            [pair, Cell::text(name(it.point, false))].into_iter().chain(figures).collect()
        };
        let titles =
            ["Difference", "At"].into_iter().chain(metrics.iter().map(|name| Quantity(name).title()));
        let text = "Seed by seed. The 95% intervals (Bonferroni) and the p-values (paired t-test, Holm) are corrected for the comparisons in \
                    their column. Blue is surely better, and orange surely worse. differences.csv has every metric.";
        let section = Section::new(format!("Differences along {}", columns[column]), text)
            .with(Table::new(titles, family.iter().enumerate().map(row)));
        Some(if first.labels[column].parse::<f64>().is_ok() { section.folded() } else { section })
    };
    Contrast::all(results).iter().filter_map(section).collect()
}

/// Its mean, with its corrected interval.
fn shown(metric: &str, change: &Change) -> String {
    let half_width = change.interval.map(|(low, high)| (high - low) / 2.0);
    Quantity(metric).show_change(Estimate { half_width, ..change.estimate })
}

fn cell(metric: &str, change: Option<Change>) -> Cell {
    let Some(change) = change else { return Cell::text(NONE) };
    let tone =
        match Metric::named(metric).map(Metric::worse).filter(|_| change.p_holm.is_some_and(|p| p < 0.05)) {
            None | Some(Worse::Either) => Tone::Plain,
            Some(worse) => Tone::good_if((change.estimate.mean > 0.0) != (worse == Worse::Higher)),
        };
    Cell::number(Some(change.estimate.mean), |_| shown(metric, &change))
        .detail(change.p_holm.map(words::p_value))
        .toned(tone)
}
