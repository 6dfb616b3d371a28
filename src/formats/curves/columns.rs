//! Chooses a curve's columns.

use super::format::{ANY, CurveFormat};
use crate::formats::cells::is_missing;
use crate::formats::cells::numbers::is_number;
use crate::formats::cells::units::{Dimension, is_among};
use crate::formats::columns::clock::{self, Clock, counts_rows};
use crate::formats::columns::measure::{DECIMAL_ADVICE, Measure, Stated, decimal_of};
use crate::formats::error::Parsed;
use crate::formats::table::Table;
use crate::formats::table::label::Label;
use crate::formats::table::rows::Row;

const COUNT_WORDS: &str =
    "players player playercount numplayers online population pop count ccu users concurrent clients";
/// With these a name speaks of room or of others, not of those who play.
const OTHER_WORDS: &str = "max maxplayers capacity limit slots queue queued waiting id name";
const FLAGS: &str = "0 1 true false yes no up down";

pub struct Columns {
    pub clock: Clock,
    pub players: usize,
    pub counts: Measure,
    /// The column whose series are added up.
    pub series: Option<usize>,
}

/// Whether a name is one that a column of players may have.
pub fn is_count(label: &Label) -> bool {
    let has_fit_unit =
        label.unit.as_deref().is_none_or(|unit| Dimension::Time.scale(unit).is_none() || unit == "m");
    label.mentions(COUNT_WORDS) && has_fit_unit
}

impl Columns {
    pub fn of(table: &Table, format: &CurveFormat) -> Parsed<Self> {
        let given = |name: &str, setting| {
            (!["", ANY].contains(&name)).then(|| table.required(name, setting)).transpose()
        };
        let (players, series) = (given(&format.players, "players")?, given(&format.series, "series")?);
        let selecting =
            format.only.keys().map(|name| table.required(name, "only")).collect::<Parsed<Vec<_>>>()?;
        let taken: Vec<_> =
            selecting.into_iter().chain(players).chain(series).chain(table.file_column).collect();
        let times = match given(&format.time, "time")? {
            Some(time) => vec![time],
            None => time_candidates(table, &taken, players.is_some())?,
        };
        let measures: Vec<_> =
            (0..table.width()).filter(|at| !times.contains(at) && !taken.contains(at)).collect();
        let decimal_in = |columns: &[usize], are_counts| {
            decimal_of(table, columns, are_counts, format.decimal_comma, DECIMAL_ADVICE)
        };
        let rough = Clock::among(
            table,
            &times,
            decimal_in(&[&times[..], &measures, &taken].concat(), false)
                .or_else(|_| decimal_in(&times, false))?,
            format.times(),
        )?;
        let free: Vec<_> = measures.into_iter().filter(|at| !rough.columns.contains(at)).collect();
        let players = players.map_or_else(|| count_among(table, &free), Ok)?;
        if times.contains(&players) || rough.columns.contains(&players) {
            return Err(
                table.header_fault(format!("column {} is both the time and the count", table.name(players)))
            );
        }
        let decimal = decimal_in(&[times[0], players], true)?;
        let scale = match Stated::of(table, players, Dimension::Count)? {
            Stated::Scale(scale) => scale,
            _ => 1.0,
        };
        let clock = Clock::among(table, &times, decimal, format.times())?;
        Ok(Self { clock, players, counts: Measure::new(decimal, Dimension::Count, scale), series })
    }
}

/// Failing a name or dates, the time is the first of two columns, unless that one only numbers the rows.
fn time_candidates(table: &Table, taken: &[usize], has_players: bool) -> Parsed<Vec<usize>> {
    let named = clock::candidates(table, taken)?;
    if !named.is_empty() {
        return Ok(named);
    }
    let opening = table.opening()?;

    let free: Vec<_> = (0..table.width())
        .filter(|&at| !taken.contains(&at) && !is_row_number(table, &opening, at))
        .collect();
    let time = free.iter().copied().find(|&at| !is_count(&table.labels[at]));
    Ok(time.filter(|_| free.len() + usize::from(has_players) == 2).into_iter().collect())
}

fn is_row_number(table: &Table, opening: &[Row], at: usize) -> bool {
    table.has_header() && table.labels[at].may_number_rows() && counts_rows(opening, at)
}

fn count_among(table: &Table, free: &[usize]) -> Parsed<usize> {
    let opening = table.opening()?;
    let labels = &table.labels;

    let free: Vec<_> = free.iter().copied().filter(|&at| !is_row_number(table, &opening, at)).collect();
    let is_flag = |at: usize| {
        let is_flag = |cell: &str| is_missing(cell) || is_among(cell.trim_end_matches(".0"), FLAGS);
        table.find(|row| Ok((!is_flag(row.cell(at))).then_some(()))).is_ok_and(|other| other.is_none())
    };
    let with =
        |holds: &dyn Fn(usize) -> bool| free.iter().copied().filter(|&at| holds(at)).collect::<Vec<_>>();
    let is_plain = |at: usize| labels[at].is("players playercount") && is_count(&labels[at]);
    let tiers = [
        with(&is_plain),
        with(&|at| is_count(&labels[at]) && !labels[at].mentions(OTHER_WORDS) && !is_flag(at)),
        with(&|at| free.len() == 1 && !(labels[at].mentions("online up status") && is_flag(at))),
    ];
    match tiers.into_iter().find(|tier| !tier.is_empty()) {
        Some(columns) => table.sole(&columns, "the number of players", "players"),
        None => match with(&|at| is_count(&labels[at]) && is_number(opening[0].cell(at)) && is_flag(at))[..] {
            [flag, ..] => Err(table.header_fault(format!(
                "column {} holds only 0 and 1, so it may say whether a server is up; set `players` to one of {}",
                table.name(flag),
                table.names()
            ))),
            [] => table.sole(&[], "the number of players", "players"),
        },
    }
}
