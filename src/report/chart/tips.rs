//! What a page says of a chart's points when the reader points at one.

use serde::Serialize;

use super::text::Pixel;
use super::{Axis, Chart, Marker, Point, Series, is_finite};

/// A point's pixel, and its value on each axis.
type Tip = (Pixel, [String; 2]);

#[derive(Default, Serialize)]
pub(in crate::report) struct Tips {
    axes: [String; 2],
    /// Each with its label.
    series: Vec<(String, Vec<Tip>)>,
}

impl Tips {
    pub(super) fn of(chart: &Chart, pixel: &impl Fn(&Point) -> Pixel) -> Self {
        let is_data = |series: &&Series| {
            !matches!(series.style.marker, Some(Marker::Dot | Marker::Cross | Marker::Ring))
                || !series.whiskers.is_empty()
        };
        let series = chart.series.iter().filter(is_data).map(|series| {
            let tip = |point @ &(x, y): &Point| {
                let across = series
                    .whiskers
                    .iter()
                    .find(|[a, b]| a.1 == y && b.1 == y && (a.0..=b.0).contains(&x) && a.0 < b.0)
                    .map(|[a, b]| (a.0, b.0));
                let upright =
                    series.whiskers.iter().find(|[a, b]| a.0 == x && b.0 == x).map(|[a, b]| (a.1, b.1));
                let band = series.band.iter().find(|it| it.0 == x).map(|it| (it.1, it.2));
                (pixel(point), [ranged(&chart.x, x, across), ranged(&chart.y, y, band.or(upright))])
            };
            (series.label.clone(), series.points.iter().filter(|it| is_finite(it)).map(tip).collect())
        });
        Self { axes: [&chart.x, &chart.y].map(|axis| axis.label.clone()), series: series.collect() }
    }
}

fn ranged(axis: &Axis, value: f64, interval: Option<(f64, f64)>) -> String {
    match interval.filter(|(low, high)| low < high) {
        Some((low, high)) => format!("{} ({} to {})", axis.show(value), axis.show(low), axis.show(high)),
        None => axis.show(value),
    }
}
