//! One column of times: numbers, times of day, or dates.

use serde::{Deserialize, Serialize};

use super::measure::Measure;
use super::time_unit::TimeUnit;
use crate::formats::cells::numbers::Decimal;
use crate::formats::cells::stamps::{Clock, Stamp, duration_s, is_time};
use crate::formats::cells::units::Dimension;
use crate::formats::cells::{is_amount, is_missing};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::rows::Row;

pub const DAY_S: f64 = 86_400.0;
const DAY_MINUTES: usize = 1440;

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
#[derive(Clone, Copy, Default)]
pub struct TimeSettings {
    pub seconds_per_unit: Option<f64>,
    pub day_first: Option<bool>,
    pub short_times: Option<ShortTimes>,
    pub past_midnight: Option<bool>,
    /// For a reader that has no such settings: what a message advises in their place.
    pub advice: Option<&'static str>,
}

impl TimeSettings {
    fn advise(self, setting: &'static str) -> &'static str {
        self.advice.unwrap_or(setting)
    }
}

/// How one column's cells become times. The first sets the kind, and the rest must match it.
#[derive(Clone, Copy)]
pub struct Times {
    pub column: usize,
    pub kind: Kind,
    /// Whether they count from a date long ago, and not from when the recording began.
    pub is_dated: bool,
    settings: TimeSettings,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Numbers(Measure),
    /// Times before `next_day_before_s` belong to the following day.
    Clocks {
        next_day_before_s: f64,
    },
    Dates {
        day_first: bool,
    },
    CompactDates,
}

impl Times {
    pub fn of(table: &Table, column: usize, decimal: Decimal, settings: TimeSettings) -> Parsed<Self> {
        let first = table.find(|row| Ok((!is_missing(row.cell(column))).then(|| row.clone())))?;
        let first = first.map_or_else(|| table.first_row(), Ok)?;
        let cell = first.cell(column);
        let with = |kind, is_dated| Self { column, kind, is_dated, settings };
        let measure = |scale| Measure::new(decimal, Dimension::Time, scale);
        if is_amount(cell) || (!cell.contains(':') && duration_s(cell).is_some()) {
            if let Some(scale) = settings.seconds_per_unit {
                return Ok(with(
                    Kind::Numbers(Measure { given_by: Some("seconds_per_unit"), ..measure(scale) }),
                    false,
                ));
            }
            return Ok(
                match TimeUnit::of(table, column, &first, decimal, settings.advise("set `seconds_per_unit`"))?
                {
                    TimeUnit::Seconds(scale) => with(Kind::Numbers(measure(scale)), false),
                    TimeUnit::SinceEpoch(scale) => with(Kind::Numbers(measure(scale)), true),
                    TimeUnit::CompactDate => with(Kind::CompactDates, true),
                },
            );
        }
        if !is_time(cell) {
            let cause = format!(
                "the time is {}, which is not a number, HH:MM:SS or a date with its year",
                shown(cell)
            );
            return Err(Fault::at(first.line, cause));
        }
        if settings.seconds_per_unit.is_some_and(|scale| scale != 1.0) {
            let cause = format!("the time {} has its own unit; remove `seconds_per_unit`", shown(cell));
            return Err(Fault::at(first.line, cause));
        }
        if Clock::parse(cell).is_none() {
            return Ok(with(Kind::Dates { day_first: day_first(table, &[column], settings)? }, true));
        }
        let same_day = with(Kind::Clocks { next_day_before_s: 0.0 }, false);
        Ok(with(Kind::Clocks { next_day_before_s: same_day.midnight_cut(table, settings)? }, false))
    }

    /// The seconds in one unit of what [`Self::read`] gives.
    pub fn seconds_per_unit(&self) -> f64 {
        if let Kind::Numbers(measure) = self.kind { measure.scale } else { 1.0 }
    }

    /// The same kind of times, from another column.
    pub fn in_column(self, column: usize) -> Self {
        Self { column, ..self }
    }

    /// The row's time: in the file's own unit for numbers, else in seconds.
    #[inline]
    pub fn read(&self, row: &Row) -> Parsed<f64> {
        let cell = row.cell(self.column);
        let fault = |cause: &str| Fault::at(row.line, format!("the time {} {cause}", shown(cell)));
        let stamp = match self.kind {
            Kind::Numbers(measure) => return measure.read(cell, row.line, "the time"),
            Kind::Clocks { next_day_before_s } => {
                let clock =
                    Clock::parse(cell).ok_or_else(|| fault("is not HH:MM:SS, as the first row's is"))?;
                let time_s = match (clock, self.settings.short_times) {
                    (Clock::Full(s), _) | (Clock::Short(s), Some(ShortTimes::MinutesSeconds)) => s,
                    (Clock::Short(minutes), Some(ShortTimes::HoursMinutes)) => minutes * 60.0,
                    (Clock::Short(_), None) => {
                        let advice =
                            self.settings.advise("set `short_times` to HoursMinutes or MinutesSeconds");
                        return Err(fault(&format!("has two parts; {advice}")));
                    }
                };
                return Ok(if time_s < next_day_before_s { time_s + DAY_S } else { time_s });
            }
            Kind::Dates { day_first } => Stamp::parse(cell).map(|stamp| stamp.seconds(day_first)),
            Kind::CompactDates => Stamp::of_number(cell).map(|stamp| stamp.seconds(true)),
        };
        stamp.ok_or_else(|| fault("is not a date of the calendar, as the first row's is"))?.ok_or_else(|| {
            fault("has day and month in another order than other dates, or than `day_first` says")
        })
    }

    /// Rows may be unsorted, so a recording that passes midnight shows only as a long silence in the
    /// middle of the day. Returns a time within that silence, or 0 if all is one day.
    fn midnight_cut(&self, table: &Table, settings: TimeSettings) -> Parsed<f64> {
        if settings.past_midnight == Some(false) {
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
        match settings.past_midnight {
            Some(_) => Ok(after as f64 * 60.0),
            None if after - before > DAY_MINUTES / 2 => Err(Fault::at(
                line,
                format!(
                    "over 12 hours without a row follow this time, so the file may run past midnight; {}",
                    settings.advise("set `past_midnight` to true or false")
                ),
            )),
            None => Ok(0.0),
        }
    }
}

/// The order of day and month, from the first date of `columns` that is valid in only one order.
pub fn day_first(table: &Table, columns: &[usize], settings: TimeSettings) -> Parsed<bool> {
    if let Some(day_first) = settings.day_first {
        return Ok(day_first);
    }
    refuse_year_first(table, columns[0])?;
    let (mut first_dates, mut several_dates, mut doubt) = (None, false, None);
    let proven = table.find(|row| {
        for cell in columns.iter().map(|&column| row.cell(column)) {
            // An ISO date is never in doubt, and there may be millions.
            let Some(Stamp { dates, .. }) = (cell.as_bytes().get(4) != Some(&b'-')
                || cell.as_bytes()[1..3].contains(&b'-'))
            .then(|| Stamp::parse(cell))
            .flatten() else {
                several_dates |= !cell.is_empty();
                continue;
            };
            several_dates |= *first_dates.get_or_insert(dates) != dates;
            match dates {
                [Some(_), None] => return Ok(Some(true)),
                [None, Some(_)] => return Ok(Some(false)),
                [one, other] if one != other && doubt.is_none() => doubt = Some((row.line, shown(cell))),
                _ => {}
            }
        }
        Ok(None)
    })?;
    match (proven, doubt) {
        // Only differences between times matter, so within one day either order gives the same result.
        (None, Some((line, cell))) if several_dates => {
            let advice = settings.advise("set `day_first` to true or false");
            Err(Fault::at(line, format!("the date {cell} may have its day or its month first; {advice}")))
        }
        _ => Ok(proven.unwrap_or(true)),
    }
}

/// Dates such as 24-01-05 and 24-01-06 are far likelier a day apart than, as they would be read, a year.
fn refuse_year_first(table: &Table, column: usize) -> Parsed<()> {
    let mut previous = None;
    let doubt = table.find(|row| {
        let Some(stamp) = Stamp::parse(row.cell(column)) else { return Ok(None) };
        let Some(date) = stamp.dates[0].or(stamp.dates[1]).filter(|_| stamp.has_short_year) else {
            return Ok(Some(None));
        };
        let before = previous.replace(date).unwrap_or(date);
        let leaps = date.day() == before.day() && date.duration_since(before).as_hours().abs() > 300 * 24;
        Ok(leaps.then(|| Some((row.line, shown(row.cell(column))))))
    })?;
    doubt.flatten().map_or(Ok(()), |(line, cell)| {
        Err(Fault::at(line, format!("the date {cell} may not end in its year; write years with four digits")))
    })
}
