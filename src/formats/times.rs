//! A table's time column: numbers, times of day, or dates.

use serde::{Deserialize, Serialize};

use super::dates::{Clock, Stamp};
use super::error::{Fault, Parsed, shown};
use super::numbers::{Decimal, is_number};
use super::rows::Row;
use super::table::Table;

const DAY_S: f64 = 86_400.0;
const DAY_MINUTES: usize = 1440;
/// The years 2000 to 2050 as a spreadsheet saves dates that have lost their format: in days since 1900.
const SPREADSHEET_DATES: std::ops::Range<f64> = 36_526.0..54_789.0;
const OTHER_UNITS: [&str; 12] =
    ["ns", "us", "ms", "milli", "millisecond", "min", "minute", "h", "hour", "day", "tick", "frame"];

/// What a time with two parts, such as `12:30`, means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ShortTimes {
    /// Hours and minutes.
    HoursMinutes,
    /// Minutes and seconds.
    MinutesSeconds,
}

/// What the user has said about a time column.
#[derive(Clone, Copy)]
pub(super) struct TimeSettings {
    pub seconds_per_unit: f64,
    pub day_first: Option<bool>,
    pub short_times: Option<ShortTimes>,
    pub past_midnight: Option<bool>,
}

/// How one column's cells become times. The first row sets the kind, and the rest must match it.
pub(super) struct Times {
    column: usize,
    kind: Kind,
}

enum Kind {
    Numbers(Decimal),
    /// Times before `next_day_before_s` belong to the following day.
    Clocks {
        short: Option<ShortTimes>,
        next_day_before_s: f64,
    },
    /// `apart` is the column of dates, if the time column holds only the time of day.
    Dates {
        day_first: bool,
        apart: Option<usize>,
    },
}

pub(super) fn is_time(cell: &str) -> bool {
    Clock::parse(cell).is_some() || Stamp::parse(cell).is_some()
}

impl Times {
    pub fn of(table: &Table, column: usize, decimal: Decimal, settings: TimeSettings) -> Parsed<Self> {
        let first = table.first_row()?;
        let cell = first.cell(column);
        if is_number(cell) {
            return Ok(Self { column, kind: Kind::Numbers(decimal) });
        }
        if !is_time(cell) {
            let cause = format!("the time is {}, which is not a number, HH:MM:SS or a date", shown(cell));
            return Err(Fault::at(first.line, cause));
        }
        if settings.seconds_per_unit != 1.0 {
            let cause = format!("the time {} has its own unit; remove `seconds_per_unit`", shown(cell));
            return Err(Fault::at(first.line, cause));
        }
        let is_date =
            |&date: &usize| Stamp::parse(first.cell(date)).is_some() && !first.cell(date).contains(':');
        let dates = |date: usize| {
            let day_first = settings.day_first.map_or_else(|| day_first(table, date), Ok)?;
            Ok(Kind::Dates { day_first, apart: (date != column).then_some(date) })
        };
        let kind = if Clock::parse(cell).is_none() {
            dates(column)?
        } else if let Some(date) = table.column("date")?.filter(is_date) {
            dates(date)?
        } else {
            let short = settings.short_times;
            let same_day = Self { column, kind: Kind::Clocks { short, next_day_before_s: 0.0 } };
            Kind::Clocks { short, next_day_before_s: same_day.midnight_cut(table, settings.past_midnight)? }
        };
        Ok(Self { column, kind })
    }

    /// The row's time: in the file's own unit for numbers, else in seconds.
    pub fn read(&self, row: &Row) -> Parsed<f64> {
        let cell = row.cell(self.column);
        let fault = |cause: &str| Fault::at(row.line, format!("the time {} {cause}", shown(cell)));
        match self.kind {
            Kind::Numbers(decimal) => decimal.cell(row, self.column, "the time"),
            Kind::Clocks { short, next_day_before_s } => {
                let clock =
                    Clock::parse(cell).ok_or_else(|| fault("is not HH:MM:SS, as the first row's is"))?;
                let time_s = match (clock, short) {
                    (Clock::Full(s), _) | (Clock::Short(s), Some(ShortTimes::MinutesSeconds)) => s,
                    (Clock::Short(minutes), Some(ShortTimes::HoursMinutes)) => minutes * 60.0,
                    (Clock::Short(_), None) => {
                        return Err(fault(
                            "has two parts; set `short_times` to HoursMinutes or MinutesSeconds",
                        ));
                    }
                };
                Ok(if time_s < next_day_before_s { time_s + DAY_S } else { time_s })
            }
            Kind::Dates { day_first, apart: None } => date_s(cell, day_first, row.line),
            Kind::Dates { .. } if cell.is_empty() => Err(fault("is blank")),
            Kind::Dates { day_first, apart: Some(date) } => {
                date_s(&format!("{} {cell}", row.cell(date)), day_first, row.line)
            }
        }
    }

    /// A warning if numbers are read as seconds although their name or size suggests another unit.
    pub fn unit_doubt(&self, table: &Table, seconds_per_unit: f64) -> Option<String> {
        if !matches!(self.kind, Kind::Numbers(_)) || seconds_per_unit != 1.0 {
            return None;
        }
        if SPREADSHEET_DATES.contains(&self.read(&table.first_row().ok()?).ok()?) {
            let advice = "if they are a spreadsheet's dates, set `seconds_per_unit` to 86400";
            return Some(format!("times were read as seconds; {advice}"));
        }
        let name = table.header.cell(self.column).to_lowercase();
        let is_unit =
            |word: &str| OTHER_UNITS.iter().any(|&unit| word == unit || word.strip_suffix('s') == Some(unit));
        (is_unit(&name) || (name.contains("time") && name.split(|c: char| !c.is_alphabetic()).any(is_unit)))
            .then(|| format!("column {} was read as seconds; `seconds_per_unit` scales it", shown(&name)))
    }

    /// Rows may be unsorted, so a recording that passes midnight shows only as a long silence in the
    /// middle of the day. Returns a time within that silence, or 0 if all is one day.
    fn midnight_cut(&self, table: &Table, past_midnight: Option<bool>) -> Parsed<f64> {
        if past_midnight == Some(false) {
            return Ok(0.0);
        }
        let mut line_by_minute = [None; DAY_MINUTES];
        let elapsed_times = table.find(|row| {
            let minute = line_by_minute.get_mut((self.read(row)? / 60.0) as usize);
            Ok(minute.map(|line| *line = Some(row.line)).is_none().then_some(()))
        })?;
        let used: Vec<_> =
            (0..DAY_MINUTES).filter_map(|minute| Some((minute, line_by_minute[minute]?))).collect();
        let silence = used.windows(2).max_by_key(|pair| pair[1].0 - pair[0].0);
        let (None, Some(&[(before, line), (after, _)])) = (elapsed_times, silence) else { return Ok(0.0) };
        match past_midnight {
            Some(_) => Ok(after as f64 * 60.0),
            None if after - before > DAY_MINUTES / 2 => Err(Fault::at(
                line,
                "over 12 hours without a row follow this time, so the file may run past midnight; \
                 set `past_midnight` to true or false",
            )),
            None => Ok(0.0),
        }
    }
}

fn date_s(text: &str, day_first: bool, line: u32) -> Parsed<f64> {
    let fault = |cause: &str| Fault::at(line, format!("the time {} {cause}", shown(text)));
    Stamp::parse(text)
        .ok_or_else(|| fault("is not a date, as the first row's is"))?
        .seconds(day_first)
        .ok_or_else(|| fault("is not in the calendar, or has day and month swapped (`day_first`)"))
}

/// Dates such as 24-01-05 and 24-01-06 are far likelier a day apart than, as they would be read, a year.
fn refuse_year_first(table: &Table, column: usize) -> Parsed<()> {
    let mut first_date = None;
    let doubt = table.find(|row| {
        let Some(stamp) = Stamp::parse(row.cell(column)) else { return Ok(None) };
        let Some(date @ [year, _, day]) = stamp.unordered_date().filter(|_| stamp.has_short_year) else {
            return Ok(Some(None));
        };
        let [first_year, _, first_day] = *first_date.get_or_insert(date);
        Ok((year != first_year && day == first_day).then(|| Some((row.line, shown(row.cell(column))))))
    })?;
    doubt.flatten().map_or(Ok(()), |(line, cell)| {
        Err(Fault::at(line, format!("the date {cell} may have its year first; write years with four digits")))
    })
}

/// The order of day and month, from the first date that is valid in only one order.
fn day_first(table: &Table, column: usize) -> Parsed<bool> {
    refuse_year_first(table, column)?;
    let (mut first_date, mut several_dates, mut doubt) = (None, false, None);
    let proven = table.find(|row| {
        let Some(stamp) = Stamp::parse(row.cell(column)) else { return Ok(None) };
        let Some(date) = stamp.unordered_date() else { return Ok(None) };
        several_dates |= *first_date.get_or_insert(date) != date;
        Ok(match (stamp.seconds(true), stamp.seconds(false)) {
            (Some(_), None) => Some(true),
            (None, Some(_)) => Some(false),
            (one, other) => {
                if one != other {
                    doubt.get_or_insert_with(|| (row.line, shown(row.cell(column))));
                }
                None
            }
        })
    })?;
    match (proven, doubt) {
        // Only differences between times matter, so within one day either order gives the same result.
        (None, Some((line, cell))) if several_dates => Err(Fault::at(
            line,
            format!("the date {cell} may have its day or its month first; set `day_first` to true or false"),
        )),
        _ => Ok(proven.unwrap_or(true)),
    }
}
