//! The report of a check: its verdict, and the sweep over its baseline.

use super::page::{Page, Section};
use super::plots::{Plots, USUAL};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::counted;
use super::{Done, points};
use crate::experiment::check::{Finding, Outcome, Verdict};
use crate::experiment::{BASELINE_COPY, Results, Status};
use crate::metrics::Metric;
use crate::stats::rounded;

/// Failed metrics to chart beside the usual ones. One fault often moves many, and the table has them all.
const MOST_UNUSUAL: usize = 2;

pub(super) fn page(results: &Results) -> Done<Page> {
    let verdict = Verdict::load(&results.folder)?;
    let baseline =
        verdict.has_baseline.then(|| Results::load(&results.folder.join(BASELINE_COPY))).transpose()?;
    let failed: Vec<_> = verdict.with(Outcome::Failed).map(|finding| (finding, metric(finding))).collect();
    let charted = Metric::all().filter(|metric| failed.iter().any(|(_, it)| *it == Some(*metric)));
    let (usual, unusual): (Vec<_>, Vec<_>) = charted.partition(|metric| USUAL.contains(&metric.name()));
    let mut plots = Plots::new(results, usual.into_iter().chain(unusual.into_iter().take(MOST_UNUSUAL)));
    (plots.is_annotated, plots.upright) = (false, None);
    baseline.iter().for_each(|baseline| plots.overlay(baseline));
    let place = |(finding, metric): &(&Finding, Option<Metric>)| {
        Some((&results.points.get(finding.point?)?.labels[..], (*metric)?.name()))
    };
    plots.failures = failed.iter().filter_map(place).collect();

    let settings = verdict.settings.iter().map(|it| [&it.key, &it.before, &it.after].map(Cell::text).into());
    let mut sections = vec![
        Section::new("Settings that differ", "").with(Table::new(["Setting", "Baseline", "Now"], settings)),
    ];
    for cause in verdict.causes(Outcome::Failed) {
        let rows =
            cause.rows.into_iter().map(|row| row.map(|text| Cell::text(text.replace("->", "→"))).into());
        sections.push(Section::new(cause.heading, "").with(Table::new(["What", "Found", "Where"], rows)));
    }
    sections.extend(baseline.as_ref().map(|baseline| terms(&verdict, results, baseline)));
    sections.extend(plots.sections()?);
    for (outcome, title) in Outcome::ALL {
        let row =
            |it: &Finding| [&it.place, &it.subject, &it.detail.replace("->", "→")].map(Cell::text).into();
        let table = Table::new(["Where", "What", "Found"], verdict.with(outcome).map(row));
        sections.push(Section::new(format!("{title}, one by one"), "").with(table).folded());
    }
    sections.push(points::section(results, &plots.metrics));
    let mut words = vec!["hexpeer", "check", "."];
    if verdict.has_baseline {
        words.extend(["--baseline", BASELINE_COPY]);
    }
    words.extend(verdict.tolerances.iter().flat_map(|it| ["--tolerance", it]));
    let mut again = Section::new(
        "Check it again",
        "Give the command in this folder, which keeps a copy of any baseline.",
    );
    again.listings.extend(shlex::try_join(words).map(|command| ("", command)));
    sections.push(again);
    let count = |(outcome, title)| (title, rounded(verdict.with(outcome).count() as f64));
    let is_whole =
        results.points.iter().flat_map(|point| &point.runs).all(|run| run.status == Status::Finished);
    let is_stale = is_whole && failed.iter().any(|(finding, _)| finding.subject == "runs");
    Ok(Page {
        kind: "Check",
        finding: finding(&verdict, results),
        tone: Tone::good_if(verdict.passed),
        notes: is_stale
            .then(|| "Runs have finished since this verdict; check the folder again.".into())
            .into_iter()
            .chain(verdict.notes.iter().cloned())
            .collect(),
        figures: Outcome::ALL.map(count).into_iter().filter(|(_, count)| count != "0").collect(),
        sections,
        ..Page::default()
    })
}

/// The baseline, and how far each metric might move from it.
fn terms(verdict: &Verdict, results: &Results, baseline: &Results) -> Section {
    let (old, runs) = (&baseline.manifest, baseline.points.iter().map(|point| point.runs.len()).sum());
    let name = verdict.baseline.as_ref().map(|name| format!(" in “{name}”")).unwrap_or_default();
    let build = old.provenance.as_ref().map(|it| format!(", made by {}", it.build())).unwrap_or_default();
    let text = format!(
        "The baseline{name} has {} and {} of model version {}{build}. A metric fails if it is worse by more than the stricter of its two tolerances, \
         and the noise of the seeds. One given for this check replaces both.",
        counted(baseline.points.len(), "point", "points"),
        counted(runs, "run", "runs"),
        old.model_version
    );
    let typed = verdict
        .tolerances
        .iter()
        .map(|it| it.split_once('=').unwrap_or(("all", it)))
        .map(|(name, amount)| (name.into(), amount.into()));
    let sources = [
        ("This check", typed.collect()),
        ("The experiment", results.manifest.tolerances.listed()),
        ("The baseline", old.tolerances.listed()),
    ];
    let rows = sources.into_iter().flat_map(|(source, listed): (_, Vec<(String, String)>)| {
        listed.into_iter().map(move |(metric, amount)| [metric, amount, source.into()].map(Cell::text).into())
    });
    Section::new("Baseline and tolerances", text).with(Table::new(["Metric", "Tolerance", "Set by"], rows))
}

/// The metric that a finding is about: its subject is one, or a bound on one, or its growth or crossing.
fn metric(finding: &Finding) -> Option<Metric> {
    finding.subject.split([' ', '<', '>']).find_map(Metric::named)
}

fn finding(verdict: &Verdict, results: &Results) -> Vec<String> {
    let Some(first) =
        verdict.with(Outcome::Failed).reduce(|worst, it| if it.size > worst.size { it } else { worst })
    else {
        let reasons = [
            verdict
                .has_baseline
                .then_some("no metric is worse than the baseline’s beyond tolerance and noise"),
            (!results.manifest.expect.is_empty()).then_some("every expectation holds"),
        ];
        return vec![format!(
            "The check passed: {}.",
            reasons.into_iter().flatten().collect::<Vec<_>>().join(", and ")
        )];
    };
    let failures = counted(verdict.with(Outcome::Failed).count(), "comparison", "comparisons");
    let cause =
        if first.cause.is_empty() { String::new() } else { format!(", after the change to {}", first.cause) };
    vec![
        format!("The check failed, on {failures}{cause}."),
        format!("The worst is {} for {}: {}.", first.subject, first.place, first.detail.replace("->", "→")),
    ]
}
