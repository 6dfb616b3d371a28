//! Reads an outage log.

use std::path::Path;

use super::columns::{Columns, End, is_failure, is_outage_header};
use super::hosts;
use crate::formats::columns::series::Groups;
use crate::formats::columns::times::Kind;
use crate::formats::error::{Fault, FileError, Parsed, listed, shown};
use crate::formats::facts::{Facts, duration};
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::sheets::{self, Sheet};

/// A clock that starts later than this may show the time of day.
const LATEST_CLOCK_S: f64 = 3600.0;

/// One failure of one host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutageRow {
    /// The host's number, from 0.
    pub host: u32,
    /// When it fails, in seconds from the start of the run.
    pub fail_s: f64,
    /// When it works again, if it does.
    pub recover_s: Option<f64>,
}

/// The outages of a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OutageLog {
    outages: Vec<OutageRow>,
    /// What was understood.
    pub facts: Facts,
}

impl OutageLog {
    /// By time of failure, then by host. No two of one host overlap.
    pub fn iter(&self) -> impl Iterator<Item = &OutageRow> {
        self.outages.iter()
    }
}

/// Reads a table with a row for each outage, or for each failure and each recovery.
pub fn read_outages(path: &Path) -> Result<OutageLog, FileError> {
    sheets::read(path, limits::SMALL_FILE_BYTES, parse).map(|(log, _)| log)
}

/// A row of the file.
struct Entry {
    outage: OutageRow,
    /// False for an event that ends an outage.
    fails: bool,
    line: u32,
}

fn parse(sheets: &[Sheet]) -> Parsed<OutageLog> {
    let mut table = Table::open(sheets, &[], &is_outage_header)?;
    // A blank recovery is the last cell of its row, so nothing shifts.
    table.is_ragged = table.separator() == b' ' && table.width() == 3;
    if is_outage_header(&table.labels) && table.find(|_| Ok(Some(())))?.is_none() {
        return Ok(OutageLog {
            outages: Vec::new(),
            facts: Facts::new("an outage log", &[], &[]).with("outages", 0),
        });
    }
    let columns = Columns::of(&table)?;
    let (mut entries, names) = entries_in(&table, &columns)?;
    count_from_start(&mut entries, &columns)?;
    entries
        .sort_by(|a, b| a.outage.host.cmp(&b.outage.host).then(a.outage.fail_s.total_cmp(&b.outage.fail_s)));
    let mut outages = united(&entries, matches!(columns.end, End::Event(_)));
    outages.sort_by(|a, b| a.fail_s.total_cmp(&b.fail_s));

    let end_s = outages.iter().map(|outage| outage.recover_s.unwrap_or(outage.fail_s)).fold(0.0, f64::max);
    let start = if columns.start.is_dated { ", from the log's earliest date" } else { "" };
    let mut facts = Facts::new("an outage log", &columns.describe(&table), &[])
        .with("outages", outages.len())
        .with("span", duration(end_s) + start);
    if !names.is_empty() {
        facts = facts.with("hosts from 0", listed(names));
    }
    Ok(OutageLog { outages, facts })
}

/// Also gives the hosts' names, if they are not numbers.
fn entries_in(table: &Table, columns: &Columns) -> Parsed<(Vec<Entry>, Vec<String>)> {
    let (mut entries, mut groups, mut first_lines) = (Vec::new(), Groups::default(), Vec::new());
    table.for_each(|row| {
        if row.cells.len() > table.width() {
            return Err(Fault::at(
                row.line,
                format!("has more cells than the table's {} columns", table.width()),
            ));
        }
        let fail_s = columns.start.read(row)? * columns.start.seconds_per_unit();
        let fails = match columns.end {
            End::Event(column) => is_failure(row.cell(column)).ok_or_else(|| {
                Fault::at(row.line, format!("the event {} is neither down nor up", shown(row.cell(column))))
            })?,
            _ => true,
        };
        let host = groups.add(row.cell(columns.host), fail_s);
        first_lines.resize(groups.names.len(), row.line);
        entries.push(Entry {
            outage: OutageRow { host, fail_s, recover_s: columns.end_s(row, fail_s)? },
            fails,
            line: row.line,
        });
        Ok(())
    })?;
    let (numbers, names) =
        hosts::numbers(&groups.names.iter().map(String::as_str).zip(first_lines).collect::<Vec<_>>())?;
    entries.iter_mut().for_each(|entry| entry.outage.host = numbers[entry.outage.host as usize]);
    Ok((entries, names))
}

/// Dates count from the earliest, as in every other file. Other times are those of the run already.
fn count_from_start(entries: &mut [Entry], columns: &Columns) -> Parsed<()> {
    let earliest_s = entries.iter().map(|entry| entry.outage.fail_s).fold(f64::INFINITY, f64::min);
    if matches!(columns.start.kind, Kind::Clocks { .. }) && earliest_s >= LATEST_CLOCK_S {
        let cause =
            "its times may be times of day or count from the run's start; add their dates, or write seconds";
        return Err(Fault::at(entries[0].line, cause));
    }
    let start_s = if columns.start.is_dated { earliest_s } else { 0.0 };
    for Entry { outage, line, .. } in entries {
        for time_s in [&mut outage.fail_s].into_iter().chain(&mut outage.recover_s) {
            *time_s = *time_s - start_s + 0.0;
            if !(0.0..=limits::SPAN_S).contains(time_s) {
                return Err(Fault::at(
                    *line,
                    format!("a time is {time_s} s; allowed: 0 to {}", limits::SPAN_S),
                ));
            }
        }
    }
    Ok(())
}

/// A host is down for the union of its outages. `entries` are by host, then by time.
fn united(entries: &[Entry], are_events: bool) -> Vec<OutageRow> {
    let mut outages: Vec<OutageRow> = Vec::new();
    for &Entry { outage, fails, .. } in entries {
        let is_down = |open: &&mut OutageRow| {
            open.host == outage.host && open.recover_s.is_none_or(|it| it > outage.fail_s)
        };
        match outages.last_mut().filter(is_down) {
            Some(open) if !fails => open.recover_s = Some(outage.fail_s),
            Some(open) if !are_events => {
                open.recover_s = open.recover_s.zip(outage.recover_s).map(|(a, b)| a.max(b))
            }
            None if fails => outages.push(outage),
            _ => {}
        }
    }
    // A log rounded to the minute has outages of no length.
    outages.retain(|outage| outage.recover_s != Some(outage.fail_s));
    outages
}
