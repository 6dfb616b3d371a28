//! The report of a verification: both networks side by side.

use super::Done;
use super::chart::{Axis, Chart, Series, Style};
use super::page::{Page, Section};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{NONE, Quantity};
use crate::experiment::{Agreement, Likeness, Results, Verification};

const METHOD: &str = "Both networks carry the same players over the same routes, seed by seed. The error is the fast \
    network’s, and the noise is half the width of its 95% interval over the seeds.";

pub(super) fn page(results: &Results) -> Done<Page> {
    let verification = Verification::of(results)?;
    let table = |is_judged: bool| {
        let rows = verification.rows().filter(|(_, it)| it.verdict.is_some() == is_judged).map(row);
        let columns = if is_judged { 7 } else { 5 };
        let titles = ["Metric", "Fast", "Packets", "Error", "Noise", "Allowed", "Verdict"];
        Table::new(titles[..columns].to_vec(), rows.map(|row| row.into_iter().take(columns).collect()))
    };
    let delays: Vec<_> =
        verification.rows().map(|(name, _)| name).filter(|name| name.starts_with("delay_")).collect();
    let titles = delays.iter().map(|name| Quantity(name).title().to_owned()).collect();
    let mut chart = Chart::new(
        "Delay and its parts, under each network",
        Axis::new("Delay (ms)"),
        Axis::categories(titles),
    );
    for (nth, point) in results.points.iter().enumerate() {
        let estimates = delays.iter().map(|name| super::curves::mean(point, name));
        chart.series.push(Series::rows(&point.labels[0], Style::nth_markers(nth), estimates));
    }
    let mut others =
        Section::new("Where the time goes", "These are shown to find a cause, and are not judged.")
            .with(table(false));
    others.draw("delays", &chart)?;
    let error = |name| {
        verification
            .metrics
            .get(name)
            .map(|it: &Likeness| it.in_words(name)[0].clone())
            .filter(|it| !it.is_empty())
    };
    let figures = [
        ("Error in mean delay", "delay_mean_ms"),
        ("Error in p99", "delay_p99_ms"),
        ("Error in loss", "loss_share"),
    ];
    Ok(Page {
        kind: "Verification",
        finding: vec![verification.finding()],
        tone: Tone::good_if(verification.agrees),
        notes: verification.notes.clone(),
        figures: figures.map(|(title, name)| (title, error(name).unwrap_or_else(|| NONE.into()))).into(),
        sections: vec![Section::new("Side by side", METHOD).with(table(true)), others],
        ..Page::default()
    })
}

fn row((name, likeness): (&str, &Likeness)) -> Vec<Cell> {
    let values =
        [likeness.fast, likeness.packets].map(|value| Cell::number(value, |it| Quantity(name).show(it)));
    let words = [likeness.error, likeness.noise, likeness.tolerance].into_iter().zip(likeness.in_words(name));
    let tone = match likeness.verdict {
        Some(Agreement::Agrees) => Tone::Good,
        Some(Agreement::Differs) => Tone::Bad,
        _ => Tone::Plain,
    };
    let cells = [Cell::text(Quantity(name).title())].into_iter().chain(values);
    let cells = cells.chain(words.map(|(value, words)| Cell::number(value, |_| words.clone())));
    cells.chain(likeness.verdict.map(|verdict| Cell::text(verdict.words()).toned(tone))).collect()
}
