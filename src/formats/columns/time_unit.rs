//! What the numbers of a time column count, when no setting says.

use std::ops::Range;

use super::measure::Stated;
use crate::formats::cells::numbers::{Decimal, has_lost_digits};
use crate::formats::cells::stamps::Stamp;
use crate::formats::cells::units::{Dimension, STEPS, is_among};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::words_of;
use crate::formats::table::rows::Row;

/// The years 2000 to 2100 as Unix time.
const UNIX_S: Range<f64> = 946_684_800.0..4_102_444_800.0;
/// The years 2000 to 2050 as a spreadsheet saves dates that have lost their format: in days since 1900.
const SPREADSHEET_DAYS: Range<f64> = 36_526.0..54_789.0;

pub enum TimeUnit {
    /// So many seconds, from any start.
    Seconds(f64),
    /// So many seconds, from a date long ago.
    SinceEpoch(f64),
    /// Not a count at all, but a date such as 20210131.
    CompactDate,
}

/// Whether a number in a column named as a date is a whole day: 20210131, or a spreadsheet's count of days.
pub fn is_whole_day(cell: &str, decimal: Decimal) -> bool {
    let is_count = |days: f64| SPREADSHEET_DAYS.contains(&days) && days.fract() == 0.0;
    decimal
        .parse(cell)
        .is_some_and(|it| is_count(it) || ((1e7..1e8).contains(&it) && Stamp::of_number(cell).is_some()))
}

/// The seconds in one unit, if a number is a date of this century in Unix time.
pub fn unix_scale(value: f64) -> Option<f64> {
    [1.0, 1e-3, 1e-6, 1e-9].into_iter().find(|scale| UNIX_S.contains(&(value * scale)))
}

impl TimeUnit {
    /// `first` is the first row with a time in `column`. `advice` ends the message if in doubt.
    pub fn of(table: &Table, column: usize, first: &Row, decimal: Decimal, advice: &str) -> Parsed<Self> {
        let (label, cell) = (&table.labels[column], first.cell(column));
        let doubt = |seen: String| {
            Err(Fault::at(first.line, format!("column {} {seen}; {advice}", table.name(column))))
        };
        let all = |holds: &dyn Fn(&str) -> bool| {
            let breaks =
                |row: &Row| Ok((!row.cell(column).is_empty() && !holds(row.cell(column))).then_some(()));
            table.find(breaks).map(|broken| broken.is_none())
        };
        let value = decimal.parse(cell).unwrap_or(0.0);
        if has_lost_digits(cell) && value >= UNIX_S.start {
            let cause = format!(
                "the time {} has lost digits, as a spreadsheet rounded it; export the file again",
                shown(cell)
            );
            return Err(Fault::at(first.line, cause));
        }
        let is_dated = label.mentions("date datetime day month");
        let is_compact = |it: &str| Stamp::of_number(it).is_some();
        let is_day_count = |it: &str| decimal.parse(it).is_some_and(|days| SPREADSHEET_DAYS.contains(&days));
        let stated = Stated::of(table, column, Dimension::Time)?;
        let may_be_dates = is_dated || (matches!(stated, Stated::Nothing) && value >= 1e7);
        if may_be_dates && is_compact(cell) && (is_dated && !UNIX_S.contains(&value) || all(&is_compact)?) {
            return Ok(Self::CompactDate);
        }
        let counts_steps = label.unit.iter().chain(&label.words).any(|word| is_among(word, STEPS));
        match (stated, unix_scale(value), step_rates(table).as_slice()) {
            (Stated::Scale(scale), ..) if UNIX_S.contains(&(value * scale)) => Ok(Self::SinceEpoch(scale)),
            (Stated::Scale(scale), ..) => Ok(Self::Seconds(scale)),
            (_, _, &[rate_hz]) if counts_steps => Ok(Self::Seconds(1.0 / rate_hz)),
            _ if counts_steps => {
                doubt("counts a game's steps, and the file does not say how long one is".into())
            }
            _ if is_dated && all(&is_day_count)? => Ok(Self::SinceEpoch(86_400.0)),
            (Stated::Unsized(unit), ..) => doubt(format!("is in {unit}, whose length is not known")),
            (_, Some(scale), _) => Ok(Self::SinceEpoch(scale)),
            _ if value.abs() >= 1e11 => {
                doubt(format!("holds {cell}, which is too large for seconds and is no Unix time"))
            }
            _ if label.is("date") => doubt(format!("is named as a date, but holds {cell}")),
            _ if all(&is_day_count)? => {
                doubt(format!("holds {cell}, which may be seconds (1) or a spreadsheet's days (86400)"))
            }
            (_, _, [rate_hz, ..]) if all(&|it| decimal.parse(it).is_some_and(|it| it.fract() == 0.0))? => {
                doubt(format!("may count seconds, or the steps of which the title gives {rate_hz} a second"))
            }
            _ => Ok(Self::Seconds(1.0)),
        }
    }
}

/// The rates that titles such as `# framerate: 25` or `64 ticks per second` give.
fn step_rates(table: &Table) -> Vec<f64> {
    let mut rates_hz = Vec::new();
    for clause in table.titles().flat_map(|title| title.split([';', '|']).flat_map(|part| part.split(", "))) {
        let words = words_of(clause);
        let has = |list| words.iter().any(|word| is_among(word, list));
        if has("fps tps framerate tickrate") || has(STEPS) && (has("rate hz") || clause.contains("per sec")) {
            let numbers = clause.split(|it: char| !it.is_ascii_digit() && it != '.' && it != ',');
            let numbers =
                numbers.filter_map(|it| it.trim_matches(['.', ',']).replace(',', ".").parse::<f64>().ok());
            rates_hz.extend(numbers.filter(|rate_hz| (1e-6..1e9).contains(rate_hz)));
        }
    }
    rates_hz.dedup();
    rates_hz
}
