//! The report of a calibration: the fit, what it leaves open, and the predictions.

use std::path::Path;

use super::chart::{Axis, Chart, GREY, Series, Stroke, Style};
use super::page::{Page, Section};
use super::table::{Cell, Table};
use super::tone::Tone;
use super::words::{Quantity, counted};
use super::{Done, again};
use crate::experiment::{Calibration, Fitted, FittedRow, Prediction, Provenance};
use crate::stats::rounded;

pub(super) fn page(folder: &Path) -> Done<Page> {
    let calibration = Calibration::load(folder)?;
    let ignored = Some(calibration.ignored.join(", ")).filter(|names| !names.is_empty());
    let determined = calibration.fitted.iter().filter(|it| it.is_determined).count();
    Ok(Page {
        kind: "Calibration",
        title: if calibration.name.trim().is_empty() {
            "Calibration".into()
        } else {
            calibration.name.clone()
        },
        subtitle: counted(calibration.rows.len(), "load test", "load tests"),
        finding: calibration.finding(),
        tone: if calibration.unfit.is_empty() { Tone::Good } else { Tone::Plain },
        notes: ignored
            .map(|names| format!("These columns are ignored: {names}."))
            .into_iter()
            .chain(calibration.notes.clone())
            .collect(),
        figures: vec![
            ("Settings determined", format!("{determined} of {}", calibration.fitted.len())),
            ("Speed from test to test", format!("± {}%", rounded(100.0 * calibration.speed_spread))),
        ],
        sections: vec![
            predictions(&calibration),
            fit(&calibration)?,
            settings(&calibration),
            inputs(Provenance::load(folder)?),
        ],
        ..Page::default()
    })
}

fn titles(calibration: &Calibration, settings: Option<&Vec<(String, String)>>) -> Vec<String> {
    let names =
        settings.into_iter().flatten().map(|it| &it.0).chain(calibration.errors.iter().map(|it| &it.0));
    ["Row".into()].into_iter().chain(names.map(|name| Quantity(name).title().to_owned())).collect()
}

fn labels(nth: usize, settings: &[(String, String)]) -> impl Iterator<Item = Cell> {
    [Cell::label(&(nth + 1).to_string())].into_iter().chain(settings.iter().map(|it| Cell::label(&it.1)))
}

fn predictions(calibration: &Calibration) -> Section {
    let row = |(nth, prediction): (usize, &Prediction)| {
        let figure = |(name, _): &(String, f64)| {
            let (predicted, show) = (prediction.metrics.get(name), |value| Quantity(name).show(value));
            let cell = Cell::number(predicted.map(|it| it.value), show)
                .detail(predicted.map(|it| format!("{} to {}", show(it.interval.0), show(it.interval.1))));
            if calibration.unfit.contains(name) {
                cell.detail(Some("not fitted".into())).toned(Tone::Bad)
            } else {
                cell
            }
        };
        let load = Cell::number(Some(prediction.times_heaviest_test), |times| format!("{}×", rounded(times)));
        labels(nth, &prediction.settings).chain(calibration.errors.iter().map(figure)).chain([load]).collect()
    };
    let titles = titles(calibration, calibration.predictions.first().map(|it| &it.settings))
        .into_iter()
        .chain(["Load over the heaviest test".into()]);
    let text = "Nine in ten such load tests should measure a figure within its interval, which includes what the data leave open and how badly the model fits.";
    Section::new("Predictions", text)
        .with(Table::new(titles, calibration.predictions.iter().enumerate().map(row)))
}

fn fit(calibration: &Calibration) -> Done<Section> {
    let row = |(nth, row): (usize, &FittedRow)| {
        let figure = |(name, _): &(String, f64)| {
            let cell =
                Cell::number(row.metrics.get(name).and_then(|it| it.0), |value| Quantity(name).show(value));
            cell.detail(row.error(name).map(|error| format!("{:+.1}%", 100.0 * error)))
        };
        labels(nth, &row.settings).chain(calibration.errors.iter().map(figure)).collect()
    };
    let table = Table::new(
        titles(calibration, calibration.rows.first().map(|it| &it.settings)),
        calibration.rows.iter().enumerate().map(row),
    );
    let mut section =
        Section::new("The fit", "Each measured figure, and below it the error of the fitted scenario’s run.")
            .with(table);
    for (nth, (name, _)) in calibration.errors.iter().enumerate() {
        let pairs: Vec<(f64, f64)> = calibration
            .rows
            .iter()
            .filter_map(|row| row.metrics.get(name).and_then(|it| it.0.zip(it.1)))
            .collect();
        let axis = |side: &str| {
            Axis { label: format!("{side} {}", Quantity(name).axis_label()), ..Axis::of(Quantity(name)) }
                .log()
        };
        let mut chart = Chart::new(
            format!("{}, fitted against measured", Quantity(name).title()),
            axis("Measured:"),
            axis("Fitted:"),
        );
        let ends = [f64::min, f64::max]
            .into_iter()
            .filter_map(|pick| pairs.iter().map(|it| it.0).reduce(pick))
            .map(|end| (end, end));
        chart.series.push(Series::new("No error", Style::line(GREY, Stroke::Dotted), ends.collect()));
        chart.mark("Load tests", Style::nth_markers(0), pairs);
        section.draw(format!("fit-{nth}"), &chart)?;
    }
    Ok(section)
}

fn settings(calibration: &Calibration) -> Section {
    let row = |it: &Fitted| {
        let (interval, verdict) = (
            format!("{} to {}", rounded(it.interval.0), rounded(it.interval.1)),
            if it.is_determined { "determined" } else { "left open" },
        );
        vec![
            Cell::text(&it.key),
            Cell::number(Some(it.given), rounded),
            Cell::number(Some(it.value), rounded),
            Cell::text(interval),
            Cell::text(verdict),
        ]
    };
    let pairs = calibration.confounded.iter().map(|it| {
        vec![
            Cell::text(&it.settings[0]),
            Cell::text(&it.settings[1]),
            Cell::text(it.separated_by.as_deref().unwrap_or("No single test")),
        ]
    });
    Section::new("The settings", "One that is left open may still be well known in sum with others, and that is all that a prediction for a similar load needs.")
        .with(Table::new(["Setting", "Was", "Fitted", "90% interval", "By the tests"], calibration.fitted.iter().map(row)))
        .with(Table::new(["Cannot be told", "from", "A test that would separate them"], pairs))
}

fn inputs(provenance: Option<Provenance>) -> Section {
    let text = provenance.as_ref().map(|it| format!("Made by {}.", it.build())).unwrap_or_default();
    let inputs = provenance.map(|it| it.inputs).unwrap_or_default();
    Section::new("Inputs", text).with(again::hashes(&inputs)).folded()
}
