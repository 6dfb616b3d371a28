//! Chooses the columns that give a row its time: one, or a date with its hour or time of day beside it.

use jiff::civil::Date;

use super::time_unit::{is_whole_day, unix_scale};
use super::times::{DAY_S, Kind, TimeSettings, Times};
use crate::formats::cells::is_value;
use crate::formats::cells::numbers::{Decimal, is_number};
use crate::formats::cells::stamps::{self, Stamp, is_time, time_of_day_s};
use crate::formats::cells::units::{Dimension, STEPS, is_among};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::{Label, best};
use crate::formats::table::rows::Row;

const TIME_WORDS: &str =
    "time timestamp datetime date t ts epoch unixtime gametime simtime elapsed clock when";
/// Columns that may divide a coarser one, with the seconds in each of their units and in a whole turn.
const PARTS: [(&str, f64, f64); 3] = [
    ("hour hours hr h ", 3600.0, DAY_S),
    ("minute minutes min", 60.0, 3600.0),
    ("second seconds sec", 1.0, 60.0),
];

/// How a row's cells become its time.
pub struct Clock {
    base: Base,
    /// What is added to it.
    parts: Vec<(usize, Part)>,
    /// All that it reads.
    pub columns: Vec<usize>,
}

enum Base {
    Times(Times),
    /// The columns of the year, the month and perhaps the day.
    Calendar(Vec<usize>),
}

#[derive(Clone, Copy)]
enum Part {
    TimeOfDay,
    Count { unit_s: f64, turn_s: f64 },
}

/// Whether a name is one that a column of times may have.
pub fn may_be_time(label: &Label) -> bool {
    label.mentions(TIME_WORDS) || is_unit_alone(label) || label.mentions(STEPS)
}

fn is_unit_alone(label: &Label) -> bool {
    matches!(&label.words[..], [word] if word != "m" && Dimension::Time.scale(word).is_some() || is_among(word, "month year"))
}

/// As in `hour`, `utc_hour` or `hour_of_day`.
fn is_part(label: &Label, names: &str) -> bool {
    let words = || label.words.iter().chain(&label.unit);
    words().any(|word| is_among(word, names))
        && words().all(|word| is_among(word, names) || is_among(word, "utc gmt local of day"))
}

/// Whether the opening rows of a column run 1, 2, 3 or 0, 1, 2.
pub fn counts_rows(opening: &[Row], column: usize) -> bool {
    let numbers: Option<Vec<u64>> = opening.iter().map(|row| row.cell(column).parse().ok()).collect();
    numbers
        .is_some_and(|it| it.len() > 1 && it.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1])))
}

/// The columns that may be the time, of those that are not `taken`. None if no name or content says so.
pub fn candidates(table: &Table, taken: &[usize]) -> Parsed<Vec<usize>> {
    let (opening, labels) = (table.opening()?, &table.labels);
    let is_timed = |label: &Label| label.unit.as_deref().is_none_or(|unit| !is_among(unit, STEPS));
    let free = |tests: &[&dyn Fn(&Label) -> bool]| {
        best(labels, tests).into_iter().filter(|column| !taken.contains(column)).collect::<Vec<_>>()
    };
    let plain = free(&[&|it| it.text == "time", &|it| it.is("time") && is_timed(it), &|it| {
        it.is(TIME_WORDS) && is_timed(it)
    }]);
    // A column that runs 1, 2, 3 may be the time, or only number the rows.
    if plain.iter().any(|&column| !counts_rows(&opening, column) || labels[column].unit.is_some()) {
        return Ok(plain);
    }
    let mut found = plain;
    if found.is_empty() {
        found = free(&[&|it| {
            (it.mentions(TIME_WORDS) || it.mentions("since") || is_unit_alone(it)) && is_timed(it)
        }]);
        found.retain(|&column| opening.iter().any(|row| is_value(row.cell(column))));
    }
    let cells = |column: usize| opening.iter().map(move |row| row.cell(column));
    let is_unix = |cell: &str| cell.parse().ok().and_then(unix_scale).is_some();
    // A long id is as large as a Unix time.
    let is_absolute = |&at: &usize| {
        is_time(opening[0].cell(at))
            || (cells(at).all(is_unix) && !labels[at].mentions("id player user account"))
    };
    let is_rival = |&at: &usize| {
        found.is_empty() || (!found.contains(&at) && cells(at).any(|cell| cell != opening[0].cell(at)))
    };
    let absolute: Vec<_> = free(&[&|_| true]).into_iter().filter(is_absolute).filter(is_rival).collect();
    found.extend(absolute);
    Ok(if found.is_empty() { free(&[&|it| may_be_time(it) || !is_timed(it)]) } else { found })
}

/// Numbers that start again with each date are hours or seconds of the day, and nothing says which.
fn refuse_daily_numbers(
    table: &Table,
    opening: &[Row],
    [date, time]: [usize; 2],
    decimal: Decimal,
) -> Parsed<()> {
    let point = |row: &Row| Some((Stamp::parse(row.cell(date))?.dates[0]?, decimal.parse(row.cell(time))?));
    let mut points: Vec<_> = opening.iter().filter_map(point).collect();
    points.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    if points.is_sorted_by_key(|point| point.1) {
        return Ok(());
    }
    let [date, time] = [date, time].map(|column| table.name(column));
    Err(table.header_fault(format!(
        "column {time} starts again with each of {date}; name it hour or write it as HH:MM:SS, or set \
         `seconds_per_unit` to read it alone"
    )))
}

impl Clock {
    /// The clock of some candidates. If they disagree the file is refused.
    pub fn among(
        table: &Table,
        candidates: &[usize],
        decimal: Decimal,
        settings: TimeSettings,
    ) -> Parsed<Self> {
        let first = table.sole(&candidates[..candidates.len().min(1)], "the time", "time")?;
        let clock = Self::around(table, first, decimal, settings);
        let opening = table.opening()?;
        let elapsed_s = |clock: &Self| {
            let start = clock.read(&opening[0]).ok()?;
            let since = |row| Some((clock.read(row).ok()? - start) * clock.seconds_per_unit());
            opening.iter().map(since).collect::<Option<Vec<_>>>()
        };
        let agrees = |&other: &usize| {
            let Ok(clock) = &clock else { return false };
            let theirs = || elapsed_s(&Self::around(table, other, decimal, settings).ok()?);
            // One of them may be rounded to the second.
            let is_close = |(a, b): (Vec<f64>, Vec<f64>)| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1.0);
            clock.columns.contains(&other) || elapsed_s(clock).zip(theirs()).is_some_and(is_close)
        };
        if !candidates[1..].iter().all(agrees) {
            table.sole(candidates, "the time", "time")?;
        }
        clock
    }

    /// The clock of which `column` is a part.
    fn around(table: &Table, column: usize, decimal: Decimal, settings: TimeSettings) -> Parsed<Self> {
        let (opening, labels) = (table.opening()?, &table.labels);
        // A stray cell must be reported when its row is read, and not change which columns are.
        let all = |at: usize, holds: &dyn Fn(&str) -> bool| {
            let cells = || opening.iter().map(|row| row.cell(at));
            cells().any(holds) && cells().all(|cell| holds(cell) || !is_value(cell))
        };
        let find = |holds: &dyn Fn(usize) -> bool| {
            [column].into_iter().chain(0..table.width()).find(|&at| holds(at))
        };
        let is_whole = |cell: &str| decimal.parse(cell).is_some_and(|value| value.fract() == 0.0);
        let is_day = |at: usize, cell: &str| match is_number(cell) {
            true => labels[at].mentions("date day") && is_whole_day(cell, decimal),
            false => Stamp::parse(cell).is_some_and(|stamp| stamp.time_s == 0.0),
        };
        let is_beside = |at: usize| at == column || at.abs_diff(column) == 1 || labels[at].is("date day");
        let date = find(&|at| is_beside(at) && all(at, &|cell| is_day(at, cell)));
        let numbered = |names: &str| find(&|at| labels[at].is(names) && all(at, &is_whole));
        let is_year = |&at: &usize| all(at, &|cell| cell.len() == 4);
        let year = numbered("year").filter(is_year);
        let calendar: Vec<_> =
            [year, numbered("month"), numbered("day")].into_iter().map_while(|it| it).collect();
        let calendar = if calendar.len() > 1 { calendar } else { Vec::new() };

        let is_clock = |cell: &str| stamps::Clock::parse(cell).is_some() || time_of_day_s(cell).is_some();
        let is_near = |at: usize| at == column || at.abs_diff(column) == 1 || labels[at].is("time hour");
        let time_of_day = find(&|at| is_near(at) && all(at, &is_clock));
        let mut parts: Vec<_> = time_of_day.map(|at| (at, Part::TimeOfDay)).into_iter().collect();
        let mut base: Vec<_> = date.map_or(calendar, |date| vec![date]);
        if base.is_empty() {
            base.extend(numbered("day"));
        }
        for (names, unit_s, turn_s) in PARTS.into_iter().filter(|_| time_of_day.is_none()) {
            let is_within =
                |cell: &str| decimal.parse(cell).is_some_and(|it| (0.0..=turn_s).contains(&(it * unit_s)));
            match find(&|at| is_part(&labels[at], names) && all(at, &is_within)) {
                _ if base.is_empty() => base.extend(numbered(names)),
                Some(at) => parts.push((at, Part::Count { unit_s, turn_s })),
                None => break,
            }
        }
        let mut columns: Vec<_> = base.iter().copied().chain(parts.iter().map(|part| part.0)).collect();
        if base.is_empty()
            || !columns.contains(&column)
            || settings.seconds_per_unit.is_some_and(|it| it != 1.0)
        {
            (base, parts, columns) = (vec![column], Vec::new(), vec![column]);
        }
        if let Some(date) =
            date.filter(|&date| columns == [column] && date != column && settings.seconds_per_unit.is_none())
        {
            refuse_daily_numbers(table, &opening, [date, column], decimal)?;
        }
        let settings =
            if parts.is_empty() { settings } else { TimeSettings { seconds_per_unit: None, ..settings } };
        let base = if base.len() > 1 {
            Base::Calendar(base)
        } else {
            Base::Times(Times::of(table, base[0], decimal, settings)?)
        };
        Ok(Self { base, parts, columns })
    }

    /// The seconds in one unit of what [`Self::read`] gives.
    pub fn seconds_per_unit(&self) -> f64 {
        match &self.base {
            Base::Times(times) if self.parts.is_empty() => times.seconds_per_unit(),
            _ => 1.0,
        }
    }

    #[inline]
    pub fn read(&self, row: &Row) -> Parsed<f64> {
        let fault = |column, what: &str| {
            Fault::at(row.line, format!("{} is not {what}, as the first row's is", shown(row.cell(column))))
        };
        let number =
            |column| Decimal::Point.parse(row.cell(column)).or(Decimal::Comma.parse(row.cell(column)));
        let mut time_s = match &self.base {
            Base::Times(times) if self.parts.is_empty() => return times.read(row),
            Base::Times(times) => times.read(row)? * times.seconds_per_unit(),
            Base::Calendar(columns) => {
                let part = |at: usize| columns.get(at).map_or(Some(1.0), |&column| number(column));
                let date = || Date::new(part(0)? as i16, part(1)? as i8, part(2)? as i8).ok();
                let time_s = date().and_then(|date| Stamp::on(date, 0.0).seconds(true));
                time_s.ok_or_else(|| fault(columns[columns.len() - 1], "part of a date of the calendar"))?
            }
        };
        for &(column, part) in &self.parts {
            time_s += match part {
                Part::TimeOfDay => {
                    time_of_day_s(row.cell(column)).ok_or_else(|| fault(column, "a time of day"))?
                }
                Part::Count { unit_s, turn_s } => number(column)
                    .map(|count| count * unit_s)
                    .filter(|part_s| (0.0..=turn_s).contains(part_s))
                    .ok_or_else(|| fault(column, &format!("a number from 0 to {}", turn_s / unit_s)))?,
            };
        }
        Ok(time_s)
    }

    /// Its columns and their unit, for the user to check.
    pub fn describe(&self, table: &Table) -> String {
        let names: Vec<_> = self.columns.iter().map(|&column| table.name(column)).collect();
        let kind = match &self.base {
            Base::Times(Times { kind: Kind::Numbers(measure), .. }) if self.parts.is_empty() => {
                format!("in units of {} s", measure.scale)
            }
            Base::Times(Times { is_dated: false, .. }) => "as a clock".into(),
            _ => "as dates".into(),
        };
        format!("time {} {kind}", names.join(" and "))
    }
}
