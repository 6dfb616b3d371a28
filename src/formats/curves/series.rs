//! Refuses several series that would be read as one: realms polled in turn, or a clock that starts again.

use super::points::Count;
use crate::formats::cells::is_value;
use crate::formats::columns::Duplicates;
use crate::formats::columns::clock::may_be_time;
use crate::formats::columns::restarts::{self, Point, Restarts, is_zigzag, length};
use crate::formats::columns::series::Groups;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;

const SERIES_WORDS: &str =
    "realm server region shard world game platform zone cluster instance series mode app appid round run";
/// Labels that come round with the clock.
const CALENDAR_WORDS: &str = "weekday dow dayofweek";
/// Each is a pass over the rows.
const MOST_COLUMNS: usize = 16;

fn point(count: &Count) -> Point {
    (count.time_s, [count.players, 0.0])
}

/// `counts` are in the file's order, and come from the columns `used`.
pub fn refuse_several(table: &Table, used: &[usize], counts: &[Count], rule: Duplicates) -> Parsed<()> {
    let mut by_time: Vec<_> = (0..counts.len()).collect();
    by_time.sort_by(|&a, &b| counts[a].time_s.total_cmp(&counts[b].time_s));
    let repeats = by_time.windows(2).filter(|pair| counts[pair[0]].time_s == counts[pair[1]].time_s).count();
    if rule != Duplicates::Refuse && 4 * repeats >= counts.len() {
        return Ok(());
    }
    let merged = length(by_time.iter().map(|&at| point(&counts[at])));
    let first = table.first_row()?;
    let is_named = |&column: &usize| table.labels[column].mentions(SERIES_WORDS);
    let mut others: Vec<_> = (0..table.width()).filter(|column| !used.contains(column)).collect();
    others.retain(|&at| {
        is_named(&at) || !(may_be_time(&table.labels[at]) || table.labels[at].mentions(CALENDAR_WORDS))
    });
    others.sort_by_key(|column| (!is_named(column), is_value(first.cell(*column))));
    for column in others.into_iter().take(MOST_COLUMNS) {
        let Some((groups, labels)) = labels_in(table, column, counts)? else { continue };
        let Some([one, other]) = groups.overlapping() else { continue };
        let changes = by_time.windows(2).filter(|pair| labels[pair[0]] != labels[pair[1]]).count();
        let (mut latest, mut sizes, mut apart) =
            (vec![None; groups.names.len()], vec![0; groups.names.len()], 0.0);
        for &at in &by_time {
            let (label, players) = (labels[at] as usize, counts[at].players);
            apart += latest[label].replace(players).map_or(0.0, |before: f64| (players - before).abs());
            sizes[label] += 1;
        }
        // A number such as the load in per cent follows the count, and its groups are steady too. They do not take turns.
        let takes_turns = 5 * changes >= 4 * (counts.len() - 1)
            && sizes.iter().min().map(|it| 2 * it) >= sizes.iter().max().copied();
        let alternates = if is_value(one) { takes_turns } else { 2 * changes >= counts.len() };
        if (is_named(&column) && !is_value(one))
            || (alternates && (is_named(&column) || is_zigzag(merged, apart)))
        {
            let (name, one, other) = (table.name(column), shown(one), shown(other));
            return Err(table.header_fault(format!(
                "holds several series: column {name} has {one} and {other} over the same times; set `series: {name}` to \
                 add them up, `only: {{{name}: {one}}}` to read one, or `series: \"\"` if all rows are one series"
            )));
        }
    }
    let Some((at, turns)) = restarts::turns(counts.iter().map(point)) else { return Ok(()) };
    let mut evidence = Restarts::default();
    evidence.add(counts.len(), turns, length(counts.iter().map(point)), merged);
    if evidence.are_likely() {
        let cause = "the clock restarts here, so the file holds several series; split it, or set `series: \"\"` \
            if the rows are only unsorted";
        return Err(Fault::at(counts[at].line, cause));
    }
    Ok(())
}

/// The group of each count, unless the column has too many labels for series.
fn labels_in(table: &Table, column: usize, counts: &[Count]) -> Parsed<Option<(Groups, Vec<u32>)>> {
    let (mut groups, mut labels) = (Groups::default(), Vec::new());
    let too_many = table.find(|row| {
        if let Some(count) = counts.get(labels.len()).filter(|count| count.line == row.line) {
            labels.push(groups.add(row.cell(column), count.time_s));
        }
        Ok((2 * groups.names.len() > counts.len()).then_some(()))
    })?;
    Ok(too_many.is_none().then_some((groups, labels)))
}
