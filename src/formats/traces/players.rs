//! Chooses the column of a trace table that names the players.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use super::table_format::ANY;
use crate::formats::cells::is_value;
use crate::formats::error::Parsed;
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::json::KEY;
use crate::formats::table::label::{Label, named};

const PLAYER_WORDS: &str = "player playerid playername user userid username avatar hero agent entity character char \
    node vehicle veh ped pedestrian person walker bot actor account steam steamid uid pid guid track trackid";
const FILLERS: &str = "id name no nr num number index idx uuid guid key 64";
/// Each is tried on every row.
const MOST_CANDIDATES: usize = 16;

/// Whether the first column is likely to hold the ids.
pub fn are_first(table: &Table, given: &str) -> bool {
    let first = &table.labels[0];
    named(&table.labels, given) == [0]
        || (given == ANY && (first.is("id name") || first.is_only(PLAYER_WORDS, FILLERS)))
}

/// The column of ids, or none if the file is one player's. The columns `used` hold something else; the first of them
/// is the time.
pub fn id_column(table: &Table, given: &str, used: &[usize]) -> Parsed<Option<usize>> {
    let labels = &table.labels;
    match given {
        "" => return Ok(None),
        // A missing "id" is looked for under other names, as it is what most would write without looking.
        name if name == ANY || (name == "id" && named(labels, name).is_empty()) => {}
        name => return table.required(name, "id").map(Some),
    }
    let free: Vec<_> =
        (0..table.width()).filter(|at| !used.contains(at) && Some(*at) != table.file_column).collect();
    let with = |holds: &dyn Fn(&Label) -> bool| {
        free.iter().copied().filter(|&at| holds(&labels[at])).collect::<Vec<_>>()
    };
    let tiers = [
        with(&|label| label.is("id")),
        with(&|label| label.is_only(PLAYER_WORDS, FILLERS)),
        with(&|label| label.is("name nick nickname") || (table.is_json() && label.text == KEY)),
    ];
    let mut unique = Vec::new();
    for tier in tiers {
        let mut columns = Vec::new();
        for column in tier.into_iter().take(MOST_CANDIDATES) {
            if numbers_rows(table, column, used[0])? { &mut unique } else { &mut columns }.push(column);
        }
        if let Some((&first, others)) = columns.split_first() {
            if !others.is_empty() && !divide_alike(table, first, others)? {
                table.sole(&columns, "the player", "id")?;
            }
            return Ok(Some(first));
        }
    }
    if table.file_column.is_some() {
        return Ok(table.file_column);
    }
    let others = repeating(table, &free)?;
    let seen = match (unique.first(), &others[..]) {
        (None, []) => return Ok(None),
        (Some(&column), _) => format!(
            "column {} differs in every row, so each player would have one sample",
            table.name(column)
        ),
        (None, _) => format!("no column is named as the player, but {} may be", table.names_of(&others)),
    };
    Err(table.header_fault(format!(
        "{seen}; set `id` to one of {}, or to \"\" if all rows are one player's",
        table.names_of(&free)
    )))
}

/// Whether no id comes twice in a file, though its time moves on.
fn numbers_rows(table: &Table, column: usize, time: usize) -> Parsed<bool> {
    let (hasher, mut seen) = (DefaultHashBuilder::default(), HashSet::new());
    let (mut start, mut moves_on) = (None, false);
    let repeat = table.find(|row| {
        let file = hasher.hash_one(table.file_column.map(|at| row.cell(at)));
        let now = (file, hasher.hash_one(row.cell(time)));
        moves_on |= start.replace(now).is_some_and(|before| before.0 == file && before != now);
        Ok((!seen.insert(hasher.hash_one((file, row.cell(column).trim_end_matches(".0"))))
            || seen.len() > limits::PLAYERS)
            .then_some(()))
    })?;
    Ok((repeat.is_none() || seen.len() > limits::PLAYERS) && moves_on && seen.len() > 2)
}

/// Whether the other columns group the rows just as the first does, as a name does beside a number.
fn divide_alike(table: &Table, first: usize, others: &[usize]) -> Parsed<bool> {
    let (hasher, mut partners) = (DefaultHashBuilder::default(), HashMap::new());
    let clash = table.find(|row| {
        let mut pairs = others.iter().flat_map(|&other| [(first, other), (other, first)]);
        let differs = |(from, to): (usize, usize)| {
            let partner = hasher.hash_one(row.cell(to));
            *partners.entry(hasher.hash_one((from, to, row.cell(from)))).or_insert(partner) != partner
        };
        Ok(pairs.any(differs).then_some(()))
    })?;
    Ok(clash.is_none())
}

/// The columns with several labels, of which some come twice. Measurements such as 1.5 are no labels.
fn repeating(table: &Table, columns: &[usize]) -> Parsed<Vec<usize>> {
    let opening = table.opening()?;
    let is_label = |cell: &str| !is_value(cell) || cell.trim_end_matches(".0").parse::<i128>().is_ok();
    let mut found = Vec::new();
    for &column in
        columns.iter().filter(|&&at| opening.iter().all(|row| is_label(row.cell(at)))).take(MOST_CANDIDATES)
    {
        let (hasher, mut seen, mut rows) = (DefaultHashBuilder::default(), HashSet::new(), 0);
        let repeats = table.find(|row| {
            seen.insert(hasher.hash_one(row.cell(column)));
            rows += 1;
            Ok((seen.len() > 1 && seen.len() < rows)
                .then_some(true)
                .or((seen.len() > limits::PLAYERS).then_some(false)))
        })?;
        found.extend(repeats.filter(|&repeats| repeats).map(|_| column));
    }
    Ok(found)
}
