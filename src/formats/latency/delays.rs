//! What the cells of a file of delays mean: their unit, and whether they are round trips.

use super::format::LatencyFormat;
use crate::formats::cells::units::{self, Dimension, is_among};
use crate::formats::cells::{is_amount, is_missing};
use crate::formats::columns::measure::{DECIMAL_ADVICE, Measure, decimal_of};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::label::words_of;

/// What probing tools write where no answer came, besides -1.
const NO_ANSWER: &str = "timeout unreachable inf infinity x * ?";

pub struct Delays {
    measure: Measure,
    is_round_trip: bool,
    /// Whether the user or the file gave the unit.
    pub has_unit: bool,
}

pub fn is_unmeasured(cell: &str) -> bool {
    !cell.starts_with(|first: char| first.is_ascii_digit()) && (is_missing(cell) || is_among(cell, NO_ANSWER))
}

/// The seconds in a unit that a delay may have. `min` beside a delay is a minimum.
pub fn scale_of(word: &str) -> Option<f64> {
    Dimension::Time.scale(word).filter(|&scale| scale <= 1.0)
}

impl Delays {
    /// `captions` are the cells that speak of the delays in `columns`. They count for more than the title.
    pub fn of(table: &Table, columns: &[usize], captions: &[&str], format: &LatencyFormat) -> Parsed<Self> {
        let decimal = decimal_of(table, columns, false, format.decimal_comma, DECIMAL_ADVICE)?;
        let titles: Vec<_> = table.titles().collect();
        let opening = table.opening()?;
        let cells = opening.iter().flat_map(|row| columns.iter().map(|&column| row.cell(column)));
        let in_cells: Vec<_> =
            cells.filter(|cell| is_amount(cell)).filter_map(|cell| scale_of(units::split(cell)?.1)).collect();
        let in_cells =
            in_cells.first().map(|&first| if in_cells.iter().all(|&it| it == first) { first } else { 1e-3 });
        let scale = match format.unit {
            Some(unit) => Some(unit.seconds()),
            None => stated(table, [captions, &titles], units_in, "two units; set `unit`")?.or(in_cells),
        };
        let is_round_trip = match format.round_trip {
            Some(given) => given,
            None => stated(
                table,
                [captions, &titles],
                trips_in,
                "both one-way delays and round trips; set `round_trip`",
            )?
            .unwrap_or(true),
        };
        let given_by = format.unit.map(|_| "unit");
        let measure = Measure { given_by, ..Measure::new(decimal, Dimension::Time, scale.unwrap_or(1e-3)) };
        Ok(Self { measure, is_round_trip, has_unit: scale.is_some() })
    }

    /// NaN if the cell has no value.
    pub fn one_way_ms(&self, cell: &str, line: u32) -> Parsed<f64> {
        let value = if is_unmeasured(cell) { -1.0 } else { self.measure.read(cell, line, "a delay")? };
        match value * (self.measure.scale * 1e3) / if self.is_round_trip { 2.0 } else { 1.0 } {
            _ if value == -1.0 => Ok(f64::NAN),
            delay_ms if (0.0..=limits::LATENCY_MS).contains(&delay_ms) => Ok(delay_ms + 0.0),
            _ => Err(Fault::at(
                line,
                format!("a delay is {}; allowed: 0 to {} ms one way", shown(cell), limits::LATENCY_MS),
            )),
        }
    }

    pub fn describe(&self) -> String {
        let kind = if self.is_round_trip { "round trips" } else { "one way" };
        format!("{kind}, in units of {} ms", self.measure.scale * 1e3)
    }
}

/// What the first of `sources` that says anything says, unless it says two things.
fn stated<T: PartialEq>(
    table: &Table,
    sources: [&[&str]; 2],
    said_in: fn(&str) -> Vec<T>,
    doubt: &str,
) -> Parsed<Option<T>> {
    for texts in sources {
        let mut said: Vec<_> = texts.iter().flat_map(|text| said_in(text)).collect();
        said.dedup();
        match said.len() {
            0 => {}
            1 => return Ok(said.pop()),
            _ => return Err(table.header_fault(format!("its title or header speaks of {doubt}"))),
        }
    }
    Ok(None)
}

fn units_in(text: &str) -> Vec<f64> {
    let words = words_of(text);
    let unit_at = |at: usize| {
        let before = at.checked_sub(1).map_or("", |at| &words[at]);
        // "every 5 s" is an amount, "each second" a rate, and "US" and the s of "Amazon's" are no units at all.
        let is_amount = before.starts_with(|it: char| it.is_ascii_digit())
            || is_among(before, "each every per a one the");
        let is_announced = is_among(before, "in unit units rtt latency delay ping way trip owd")
            || words.len() == 1
            || ["(", "["].iter().any(|bracket| text.contains(&format!("{bracket}{}", words[at])));
        let is_plain = !is_among(&words[at], "s us second") || (is_announced && !text.contains("US"));
        scale_of(&words[at]).filter(|_| is_plain && !is_amount)
    };
    (0..words.len()).filter_map(unit_at).collect()
}

/// True for each mention of round trips, and false for each of one way.
fn trips_in(text: &str) -> Vec<bool> {
    let words = words_of(text);
    let has = |list: &str| {
        words.iter().any(|word| is_among(word, list))
            || words.windows(2).any(|pair| is_among(&pair.concat(), list))
    };
    let (one_way, round_trip) = (has("oneway 1way owd unidirectional"), has("rtt rtts roundtrip roundtrips"));
    [one_way.then_some(false), round_trip.then_some(true)].into_iter().flatten().collect()
}
