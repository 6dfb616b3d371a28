//! The report of a capacity search.

use super::Done;
use super::chart::{GREY, Rule, Stroke};
use super::page::{Page, Section};
use super::plots::Plots;
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{self, NONE, Quantity};
use crate::experiment::{Capacity, PointResult, Requirement, Results, Trial};
use crate::stats::rounded;

pub(super) fn page(results: &Results) -> Done<Page> {
    let capacity = Capacity::load(&results.folder)?;
    let players = capacity.players.map(|players| players as f64);
    let mut plots = Plots::new(results, []);
    let is_overlay = results.points.iter().any(words::is_overlay);
    (plots.is_annotated, plots.is_by_worst_seed) = (false, true);
    plots.upright =
        players.map(|at| Rule::new(format!("Passes at {}", rounded(at)), at, GREY, Stroke::Dotted));
    let mut sections = plots.sections()?;
    let required = words::listed(capacity.require.iter().map(words::requirement));
    let titles = ["Players", "Outcome", "Busiest resource"]
        .into_iter()
        .chain(plots.metrics.iter().map(|name| Quantity(name).title()));
    let with_figures = |(trial, point): (&Trial, &PointResult)| {
        let figures =
            plots.metrics.iter().map(|name| Cell::ranged(Quantity(name), plots.figure(point, name)));
        row(trial, is_overlay).into_iter().chain(figures).collect()
    };
    let trials = Table::new(titles, capacity.trials.iter().zip(&results.points).map(with_figures));
    sections.push(
        Section::new(
            "Counts tried",
            format!("A count passes if every seed tried keeps {required}, where these apply. Each figure is the worst seed’s, over the range of all."),
        )
        .with(trials),
    );

    let lead = capacity.finding.split_inclusive(". ").next().unwrap_or_default().trim_end();
    let above = capacity.first_failure();
    let at_least = if capacity.limited_by.is_none() { "≥ " } else { "" };
    let limit = |name: &str| {
        if Quantity(name).title() == name {
            words::resource(name, is_overlay)
        } else {
            Quantity(name).phrase()
        }
    };
    Ok(Page {
        kind: "Capacity",
        finding: [lead.into()]
            .into_iter()
            .chain(capacity.doubt())
            .chain(capacity.spread())
            .chain(above.map(faults))
            .collect(),
        notes: capacity.notes.clone(),
        tone: Tone::good_if(players.is_some()),
        figures: vec![
            ("Players", players.map_or_else(|| NONE.into(), |it| format!("{at_least}{}", rounded(it)))),
            (
                "Over the seeds",
                capacity.interval.map_or_else(
                    || NONE.into(),
                    |(low, high)| format!("{} to {}", rounded(low as f64), rounded(high as f64)),
                ),
            ),
            ("Limited by", capacity.limited_by.as_deref().map_or_else(|| NONE.into(), limit)),
        ],
        sections,
        ..Page::default()
    })
}

fn faults(trial: &Trial) -> String {
    let fault = |(bound, value): &(Requirement, Option<f64>)| {
        let quantity = Quantity(bound.metric.name());
        let found = match value.map(|it| quantity.show(it)) {
            Some(shown) if shown == quantity.show(bound.limit) => "only just fails".into(),
            Some(shown) => format!("is {shown}"),
            None => "has no value".into(),
        };
        format!("{} {found} (required: {})", quantity.phrase(), words::limit(bound))
    };
    format!(
        "At {} players, for the worst seed, {}.",
        rounded(trial.players as f64),
        words::listed(trial.broken.iter().map(fault))
    )
}

fn row(trial: &Trial, is_overlay: bool) -> Vec<Cell> {
    let fault = |(bound, _): &(Requirement, Option<f64>)| Quantity(bound.metric.name()).phrase();
    let outcome = match trial.passed() {
        true => "passes".into(),
        false => format!("fails on {}", words::listed(trial.broken.iter().map(fault))),
    };
    vec![
        Cell::number(Some(trial.players as f64), rounded),
        Cell::text(outcome).detail(trial.tally()).toned(Tone::good_if(trial.passed())),
        Cell::text(
            trial
                .limit
                .as_ref()
                .map_or_else(|| NONE.into(), |limit| words::resource(&limit.resource, is_overlay)),
        )
        .detail(
            trial
                .limit
                .as_ref()
                .map(|limit| format!("at {}", Quantity("utilisation_peak").show(limit.utilisation))),
        ),
    ]
}
