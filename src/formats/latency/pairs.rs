//! Delays as a list: a row for each pair of sites.

use super::delays::{Delays, is_unmeasured, scale_of};
use super::format::LatencyFormat;
use super::sites::{Measured, Sites};
use crate::formats::cells::{is_amount, is_value};
use crate::formats::columns::Duplicates;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::{Label, best};
use crate::formats::table::sheets::Sheet;

const FROM: &str = "from src source origin sender client";
const TO: &str = "to dst dest destination target receiver server";
const FILLERS: &str = "site region city host node name id location dc zone";
const DELAY_WORDS: &str =
    "rtt latency delay ping owd way oneway trip roundtrip ms avg average mean median value";
const TYPICAL_WORDS: &str = "avg average mean median 50";
const OTHER_WORDS: &str = "min max jitter loss std stddev mdev dev count";

/// A table, and its columns of senders and receivers.
pub struct Pairs<'a>(Table<'a>, [usize; 2]);

fn named_ends(labels: &[Label]) -> Option<[usize; 2]> {
    let find = |names| labels.iter().position(|label| label.is_only(names, FILLERS));
    Some([find(FROM)?, find(TO)?])
}

/// Whether some names are those of a list of pairs.
pub fn is_pairs_header(labels: &[Label]) -> bool {
    labels.len() > 2 && named_ends(labels).is_some()
}

impl<'a> Pairs<'a> {
    /// None if the file is laid out otherwise.
    pub fn find(sheets: &'a [Sheet]) -> Parsed<Option<Self>> {
        let table = Table::open(sheets, &[], &is_pairs_header);
        let table = match table {
            Err(fault) if sheets[0].is_in_folder => return Err(fault),
            Err(_) => return Ok(None),
            Ok(table) => table,
        };
        let opening = table.opening().unwrap_or_default();
        let is_header = |name: &str| table.labels.iter().any(|label| label.text.eq_ignore_ascii_case(name));
        // A square table with sites named "client" and "server", or with two columns of names, repeats them above.
        if opening.iter().any(|row| row.cells.iter().take(2).any(|cell| !cell.is_empty() && is_header(cell)))
        {
            return Ok(None);
        }
        let is_name =
            |&at: &usize| opening.iter().all(|row| !row.cell(at).is_empty() && !is_value(row.cell(at)));
        let names: Vec<_> = (0..table.width()).filter(is_name).collect();
        let by_shape = || {
            let &[from, to, ..] = &names[..] else { return None };
            let meets =
                opening.iter().any(|row| opening.iter().any(|other| other.cell(from) == row.cell(to)));
            let has_delay =
                opening.first()?.cells.iter().skip(to).any(|cell| is_amount(cell) || is_unmeasured(cell));
            (to == from + 1 && has_delay && (meets || table.width() == 3)).then_some([from, to])
        };
        Ok(named_ends(&table.labels).or_else(by_shape).map(|ends| Self(table, ends)))
    }

    pub fn read(self, format: &LatencyFormat) -> Parsed<Measured> {
        let Self(mut table, [from, to]) = self;
        table.keep_only(&format.only)?;
        let delay = match &format.delay[..] {
            "" => delay_column(&table, [from, to])?,
            name => table.required(name, "delay")?,
        };
        let (label, first) = (&table.labels[delay], table.first_row()?);
        let unit_column = table.labels.iter().position(|label| label.is("unit units"));
        let unit = unit_column.map_or("", |column| first.cell(column));
        let captions = [&label.text, label.unit.as_deref().unwrap_or_default(), unit];
        let delays = Delays::of(&table, &[delay], &captions, format)?;
        let (mut sites, mut rows) = (Sites::default(), Vec::new());
        table.for_each(|row| {
            if let Some(other) = unit_column.map(|column| row.cell(column)).filter(|&other| other != unit) {
                let cause = format!(
                    "the unit is {}, and not as in the first row; give all delays one unit",
                    shown(other)
                );
                return Err(Fault::at(row.line, cause));
            }
            let pair = (sites.number(row.cell(from), row.line)?, sites.number(row.cell(to), row.line)?);
            match delays.one_way_ms(row.cell(delay), row.line)? {
                delay_ms if delay_ms > 0.0 => rows.push((pair, delay_ms, row.line)),
                _ => {}
            }
            Ok(())
        })?;
        rows.sort_by_key(|row| row.0);
        let (count, rule, mut clashes) = (sites.names.len(), format.duplicates, 0);
        let mut one_way_ms = vec![f64::NAN; count * count];
        for same in rows.chunk_by(|a, b| a.0 == b.0) {
            let ((a, b), mut delay_ms, line) = same[0];
            if let Some(other) = same.iter().find(|row| row.1 != delay_ms) {
                clashes += 1;
                delay_ms = rule.settle(same.iter().map(|row| row.1)).ok_or_else(|| {
                    let [a, b] = [a, b].map(|site| shown(&sites.names[site]));
                    Fault::at(other.2, format!("has two delays from {a} to {b}; {}", Duplicates::ADVICE))
                        .against(line)
                })?;
            }
            one_way_ms[a * count + b] = delay_ms;
        }
        let warnings = (clashes > 0)
            .then(|| format!("pairs with several delays, settled by `duplicates: {rule:?}`: {clashes}"));
        let columns = [("from", from), ("to", to), ("delay", delay)]
            .map(|(role, at)| format!("{role} {}", table.name(at)));
        Ok(Measured {
            sites,
            one_way_ms,
            delays,
            columns: columns.into(),
            warnings: warnings.into_iter().collect(),
        })
    }
}

fn delay_column(table: &Table, ends: [usize; 2]) -> Parsed<usize> {
    let opening = table.opening()?;
    let is_numeric = |at: &usize| !ends.contains(at) && opening.iter().any(|row| is_amount(row.cell(*at)));
    let numeric: Vec<_> = (0..table.width()).filter(is_numeric).collect();
    let labels: Vec<_> = numeric.iter().map(|&at| table.labels[at].clone()).collect();
    let is_delay = |label: &Label| {
        let is_timed = label.unit.as_deref().map(|unit| scale_of(unit).is_some());
        (label.mentions(DELAY_WORDS) || label.unit.as_deref() == Some("ms"))
            && is_timed != Some(false)
            && !label.mentions(OTHER_WORDS)
    };
    let is_typical = |label: &Label| is_delay(label) && label.mentions(TYPICAL_WORDS);
    let found = best(&labels, &[&is_typical, &is_delay, &|_| true]);
    table.sole(&found.iter().map(|&at| numeric[at]).collect::<Vec<_>>(), "the delay", "delay")
}
