//! The report of a sampled sweep: which settings matter.

use super::chart::{Axis, Chart, Series, Style};
use super::page::{Page, Section};
use super::table::{Cell, Table};
use super::words::Quantity;
use super::{Done, points};
use crate::experiment::{Effect, Results, Sensitivity};

pub(super) fn page(results: &Results) -> Done<Page> {
    let chosen = Sensitivity::chosen(results);
    let lead = |it: &Sensitivity| {
        let Effect { setting, total: (share, _), .. } = it.effects.first()?;
        Some(format!(
            "{} depends most on {setting}, which has a part in {:.0}% of its variance.",
            Quantity(it.metric.name()).title(),
            100.0 * share
        ))
    };
    let mut finding: Vec<_> = chosen.iter().filter_map(lead).collect();
    finding.extend(
        finding.is_empty().then(|| {
            "No setting can be ranked: too few runs have finished, or the metrics do not vary.".into()
        }),
    );
    let mut sections = chosen.iter().map(|it| section(results, it)).collect::<Done<Vec<_>>>()?;
    sections.push(points::section(results, &chosen.iter().map(|it| it.metric.name()).collect::<Vec<_>>()));
    Ok(Page { kind: "Sensitivity", finding, notes: results.remarks().lines(), sections, ..Page::default() })
}

fn section(results: &Results, Sensitivity { metric, effects, unexplained }: &Sensitivity) -> Done<Section> {
    let (quantity, percent) = (Quantity(metric.name()), |share: f64| format!("{:.0}%", 100.0 * share));
    let cell = |(value, (low, high))| {
        Cell::number(Some(value), percent).detail(Some(format!("{} to {}", percent(low), percent(high))))
    };
    let rows = effects.iter().map(|it| vec![Cell::text(&it.setting), cell(it.total), cell(it.alone)]);
    let text = format!(
        "Each setting’s share of the variance over these ranges, with its 95% interval. {} is unexplained.",
        percent(*unexplained)
    );
    let mut section =
        Section::new(quantity.title(), text).with(Table::new(["Setting", "In all", "Alone"], rows));
    for (nth, Effect { setting, .. }) in effects.iter().take(2).enumerate() {
        let Some(at) = results.manifest.columns().position(|it| it == setting) else { continue };
        let points = results
            .points
            .iter()
            .filter_map(|point| Some((point.labels[at].parse().ok()?, point.mean(metric.name())?)));
        let mut chart = Chart::new(
            format!("{} against {setting}", quantity.title()),
            Axis::of(Quantity(setting)).log(),
            Axis::of(quantity).log(),
        );
        chart.series.push(Series::new("", Style::nth_markers(0), points.collect()));
        section.draw(format!("{}-{nth}", metric.name()), &chart)?;
    }
    Ok(section)
}
