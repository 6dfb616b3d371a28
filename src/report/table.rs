//! Tables that the reader can sort.

use serde::Serialize;

use super::chart::Ranged;
use super::tone::Tone;
use super::words::{NONE, Quantity};

/// Longer tables make a page slow, and are better read from the CSV files.
const MOST_ROWS: usize = 200;

#[derive(Default, Serialize)]
pub(super) struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
    /// Rows that were left out.
    more: usize,
}

#[derive(Serialize)]
struct Column {
    title: String,
    is_number: bool,
}

#[derive(Default, Serialize)]
pub(super) struct Cell {
    text: String,
    /// Smaller lines under the text.
    details: Vec<String>,
    /// What it sorts by, if not by its text.
    value: Option<f64>,
    tone: Tone,
}

impl Table {
    pub fn new(
        titles: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let mut rest = rows.into_iter();
        let rows: Vec<_> = rest.by_ref().take(MOST_ROWS).collect();
        let is_number =
            |at: usize| rows.iter().any(|row| row.get(at).is_some_and(|cell| cell.value.is_some()));
        let column = |(at, title): (usize, String)| Column { title, is_number: is_number(at) };
        let columns = titles.into_iter().map(Into::into).enumerate().map(column).collect();
        Self { columns, more: rest.count(), rows }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A point's label, which sorts as a number if it is one.
    pub fn label(label: &str) -> Self {
        Self { value: label.parse().ok().filter(|it: &f64| it.is_finite()), ..Self::text(label) }
    }

    pub fn number(value: Option<f64>, show: impl Fn(f64) -> String) -> Self {
        Self { value, ..Self::text(value.map_or_else(|| NONE.into(), show)) }
    }

    pub fn ranged(quantity: Quantity<'_>, ranged: Option<Ranged>) -> Self {
        let (show, interval) =
            (|value| quantity.show(value), ranged.and_then(|it| it.1).filter(|(low, high)| low < high));
        Self::number(ranged.map(|it| it.0), show)
            .detail(interval.map(|(low, high)| format!("{} to {}", show(low), show(high))))
    }

    /// What a delay figure leaves out.
    pub fn service(words: Option<String>, is_met: bool) -> Self {
        Self::text(words.unwrap_or_else(|| NONE.into())).toned(if is_met { Tone::Plain } else { Tone::Bad })
    }

    pub fn detail(mut self, detail: Option<String>) -> Self {
        self.details.extend(detail);
        self
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}
