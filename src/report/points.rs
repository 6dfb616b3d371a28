//! The parts of a report that every folder of many runs has.

use std::collections::BTreeSet;

use super::again;
use super::curves::{self, has_results};
use super::page::{Page, Section};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{self, NONE, Quantity, counted};
use crate::experiment::{PointResult, Results, Status};
use crate::stats::rounded;

/// The resources that saturated first, or came nearest to it, in a point's runs.
pub(super) fn busiest(point: &PointResult) -> Option<String> {
    let resources = point.finished().map(|run| run.limited_by.as_str()).filter(|it| !it.is_empty());
    let resources: BTreeSet<_> = resources.collect();
    (!resources.is_empty()).then(|| {
        resources
            .into_iter()
            .map(|name| words::resource(name, words::is_overlay(point)))
            .collect::<Vec<_>>()
            .join(" or ")
    })
}

/// A row for each point.
pub(super) fn section(results: &Results, metrics: &[&str]) -> Section {
    let standard = results.manifest.standard();
    let row = |point: &PointResult| {
        let figure = |&metric: &&str| {
            let fails = has_results(point)
                && point.breaches(&standard).iter().any(|(it, _)| it.metric.name() == metric);
            Cell::ranged(Quantity(metric), curves::mean(point, metric)).toned(if fails {
                Tone::Bad
            } else {
                Tone::Plain
            })
        };
        let service = Cell::service(point.service(), point.shortfalls(&standard).is_empty())
            .detail(point.remarks().is_drifting().then(|| "not settled".into()));
        let runs = Cell::number(Some(point.finished().count() as f64), rounded);
        let busiest = Cell::text(busiest(point).unwrap_or_else(|| NONE.into()));
        point
            .labels
            .iter()
            .map(|label| Cell::label(label))
            .chain(metrics.iter().map(figure))
            .chain([service, busiest, runs])
            .collect()
    };
    let titles = results.manifest.columns().chain(metrics.iter().copied()).map(|name| Quantity(name).title());
    let table =
        Table::new(titles.chain(["Service", "Busiest resource", "Runs"]), results.points.iter().map(row));
    let text = "Means over seeds, with 95% intervals. A figure in bold breaks a requirement. points.csv has every metric.";
    Section::new("Every point", text).with(table).folded()
}

/// Adds the title, what is known of runs that are missing or failed, and the command.
pub(super) fn add_provenance(page: &mut Page, results: &Results) {
    let (manifest, runs) = (&results.manifest, || results.points.iter().flat_map(|point| &point.runs));
    page.title = if manifest.name.trim().is_empty() { page.kind.into() } else { manifest.name.clone() };
    let (planned, missing) = (runs().count(), runs().filter(|run| run.status == Status::Missing).count());
    let mut parts = vec![counted(results.points.len(), "point", "points"), counted(planned, "run", "runs")];
    if manifest.columns().next().is_some() {
        parts.push(format!("varies {}", words::listed(manifest.columns().map(String::from))));
    }
    page.subtitle = parts.join(" · ");
    if missing > 0 {
        let (missing, planned) = (rounded(missing as f64), rounded(planned as f64));
        page.notes.push(format!(
            "Not finished: {missing} of {planned} runs are still to do. This report shows the rest."
        ));
    }
    let failures = results.points.iter().flat_map(|point| {
        point.runs.iter().filter_map(|run| {
            let Status::Failed(reason) = &run.status else { return None };
            Some(vec![
                Cell::text(manifest.describe(&point.labels)),
                Cell::label(&run.seed.to_string()),
                Cell::text(reason),
            ])
        })
    });
    let failed = failures.clone().count();
    if failed > 0 {
        page.notes.push(format!(
            "{} failed and gave no figures; the reasons are below.",
            counted(failed, "run", "runs")
        ));
    }
    page.sections.push(Section::new("Failed runs", "").with(Table::new(["Point", "Seed", "Why"], failures)));
    let policies: BTreeSet<_> = manifest.points.iter().filter_map(|point| point.policy.as_ref()).collect();
    page.sections.push(again::section("hexpeer sweep .", policies.len(), manifest.provenance.as_ref()));
}
