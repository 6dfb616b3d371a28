//! Chooses the columns of an outage log, which has a row for each outage or for each event.

use crate::formats::cells::stamps::{Clock, Stamp};
use crate::formats::cells::units::{Dimension, is_among};
use crate::formats::cells::{is_missing, is_value};
use crate::formats::columns::clock::may_be_time;
use crate::formats::columns::measure::{Measure, Stated, decimal_of};
use crate::formats::columns::times::{Kind, TimeSettings, Times, day_first};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::label::{Label, best, words_of};
use crate::formats::table::rows::Row;

const HOST: &str = "host hostname server node machine instance shard";
const FAIL: &str =
    "fail fails failed failure down crash crashed start started begin began from since offline";
const RECOVER: &str =
    "recover recovers recovered recovery up end ended until to restored resolved repaired back online";
const DURATION: &str = "duration downtime length lasted outage minutes seconds hours";
const FILLERS: &str = "at time timestamp date utc outage fault incident went id name no number for";
/// What a log has in place of the end of an outage that has none.
const NEVER: &str = "never ongoing open unresolved inf infinity";
const USUAL: &str = "name them host, fail_s, and recover_s or duration_s";
const SETTINGS: TimeSettings = TimeSettings {
    seconds_per_unit: None,
    day_first: None,
    short_times: None,
    past_midnight: Some(false),
    advice: Some("write seconds in a column such as fail_s, or dates such as 2024-01-31 10:00:00"),
};

/// What says how long an outage lasts.
pub enum End {
    Never,
    At(Times),
    After(usize, Measure),
    /// A column that says of each row whether the host went down or came up.
    Event(usize),
}

pub struct Columns {
    pub host: usize,
    pub start: Times,
    pub end: End,
}

fn with(labels: &[Label], names: &str) -> Vec<usize> {
    best(labels, &[&|label| label.is(names), &|label| label.is_only(names, FILLERS)])
}

/// Whether some names are those of an outage log.
pub fn is_outage_header(labels: &[Label]) -> bool {
    let has_events = labels.iter().any(may_be_time)
        && labels.iter().any(|label| label.mentions("event state status action"));
    !with(labels, HOST).is_empty() && (!with(labels, FAIL).is_empty() || has_events)
}

/// Whether an event is a failure, if it is that or a recovery.
pub fn is_failure(event: &str) -> Option<bool> {
    let has = |names| words_of(event).iter().any(|word| is_among(word, names));
    match (
        has("down fail failed failure crash crashed offline start"),
        has("up ok recover recovered recovery restored resolved online end"),
    ) {
        (fails, recovers) if fails != recovers => Some(fails),
        _ => None,
    }
}

impl Columns {
    pub fn of(table: &Table) -> Parsed<Self> {
        let (labels, opening) = (&table.labels, table.opening()?);
        let sole = |columns: Vec<usize>, what: &str| match columns[..] {
            [] | [_] => Ok(columns.first().copied()),
            _ => Err(table.header_fault(format!(
                "the columns {} may each hold {what}; {USUAL}",
                table.names_of(&columns)
            ))),
        };
        let lacks = |what: &str| {
            table.header_fault(format!("no column is known to hold {what} among {}; {USUAL}", table.names()))
        };
        let plain_host = best(labels, &[&|label| label.is("host")]);
        let host = sole(if plain_host.is_empty() { with(labels, HOST) } else { plain_host }, "the host")?;
        let host = host.ok_or_else(|| lacks("the host"))?;
        let event = (0..table.width())
            .find(|&at| at != host && opening.iter().all(|row| is_failure(row.cell(at)).is_some()));
        let (recover, duration) =
            (sole(with(labels, RECOVER), "the recovery")?, with(labels, DURATION).first().copied());
        let (start, event) = match sole(with(labels, FAIL), "the failure")? {
            Some(start) => (Some(start), None),
            None => {
                let times = (0..table.width())
                    .filter(|&at| may_be_time(&labels[at]) && ![recover, duration].contains(&Some(at)));
                (sole(times.collect(), "the failure")?, event.filter(|_| recover.or(duration).is_none()))
            }
        };
        let start = start.ok_or_else(|| lacks("the failure"))?;
        let numbers: Vec<_> = [start].into_iter().chain(recover).chain(duration).collect();
        let decimal =
            decimal_of(table, &numbers, false, None, "write it with a decimal point and no grouping")?;
        let mut settings = SETTINGS;
        if Stamp::parse(opening[0].cell(start)).is_some() {
            settings.day_first = Some(day_first(table, &numbers, settings)?);
        }
        let start = Times::of(table, start, decimal, settings)?;
        let measure = |column: usize| match Stated::of(table, column, Dimension::Time)? {
            Stated::Scale(scale) => Ok(Some(Measure::new(decimal, Dimension::Time, scale))),
            Stated::Nothing => Ok(None),
            Stated::Unsized(unit) => {
                Err(table.header_fault(format!("column {} is in {unit}; {USUAL}", table.name(column))))
            }
        };
        let end = match (recover, duration, event) {
            (Some(column), ..) => {
                let mut end = start.in_column(column);
                if let (Kind::Numbers(own), Some(stated)) = (&mut end.kind, measure(column)?) {
                    *own = stated;
                }
                End::At(end)
            }
            (_, Some(column), _) => {
                let is_clock =
                    opening.iter().all(|row| is_never(row.cell(column)) || !is_bare(row.cell(column)));
                let inherited = match start.kind {
                    Kind::Numbers(measure) if !start.is_dated => Some(measure),
                    _ => is_clock.then(|| Measure::new(decimal, Dimension::Time, 1.0)),
                };
                let cause =
                    format!("column {} has no unit; name it duration_s or duration_min", table.name(column));
                End::After(column, measure(column)?.or(inherited).ok_or_else(|| table.header_fault(cause))?)
            }
            (.., Some(column)) => End::Event(column),
            // Without such a column nothing recovers, which a slip in its name must not bring about.
            _ if table.width() - usize::from(table.file_column.is_some()) > 2 => {
                return Err(lacks("the recovery"));
            }
            _ => End::Never,
        };
        Ok(Self { host, start, end })
    }

    /// When the outage of a row that starts at `fail_s` ends, if it does.
    pub fn end_s(&self, row: &Row, fail_s: f64) -> Parsed<Option<f64>> {
        let end_s = match self.end {
            End::At(Times { column, .. }) | End::After(column, _) if is_never(row.cell(column)) => {
                return Ok(None);
            }
            End::Never | End::Event(_) => return Ok(None),
            End::At(times) => times.read(row)? * times.seconds_per_unit(),
            End::After(column, measure) => match Clock::parse(row.cell(column)) {
                Some(Clock::Full(duration_s)) => fail_s + duration_s,
                _ => {
                    fail_s
                        + measure.scaled_within(row.cell(column), row.line, "the duration", limits::SPAN_S)?
                }
            },
        };
        match self.end {
            End::At(Times { column, .. }) if end_s < fail_s => {
                let (end, start) = (shown(row.cell(column)), shown(row.cell(self.start.column)));
                let cause = format!(
                    "the recovery, {end}, is not after the failure, {start}; a length of time belongs in a \
                     column duration_s"
                );
                Err(Fault::at(row.line, cause))
            }
            _ => Ok(Some(end_s)),
        }
    }

    /// For the user to check.
    pub fn describe(&self, table: &Table) -> Vec<String> {
        let end = match self.end {
            End::Never => None,
            End::At(times) => Some(("recovery", times.column)),
            End::After(column, _) => Some(("duration", column)),
            End::Event(column) => Some(("event", column)),
        };
        let roles = [("host", self.host), ("failure", self.start.column)].into_iter().chain(end);
        roles.map(|(role, column)| format!("{role} {}", table.name(column))).collect()
    }
}

fn is_never(cell: &str) -> bool {
    is_missing(cell) || is_among(cell, NEVER)
}

/// Whether a cell is a number with no unit of its own.
fn is_bare(cell: &str) -> bool {
    is_value(cell) && !cell.contains(|it: char| it == ':' || it.is_alphabetic())
}
