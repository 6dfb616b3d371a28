//! Finds where a square table starts, and whether its rows, its columns, both or neither are named.

use super::delays::is_unmeasured;
use crate::formats::cells::is_amount;
use crate::formats::cells::numbers::is_number;
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::json::KEY;
use crate::formats::table::layout::{Layout, split};
use crate::formats::table::rows::Row;
use crate::formats::table::sheets::Sheet;

/// The layout, and whether its first column holds names. `numbered` says whether a first row and column of numbers
/// are names.
pub fn find(sheet: &Sheet, numbered: Option<bool>) -> Parsed<(Layout<'_>, bool)> {
    if let Some(layout) = Layout::of_json(sheet) {
        let rows_named =
            layout.header.cell(0) == KEY || are_named(&layout.body.opening().iter().collect::<Vec<_>>());
        return Ok((layout, rows_named));
    }
    let rows = split(sheet)?;
    let all = rows.opening();
    // A title may hold a number too, but then words follow it.
    let starts_data = |&at: &usize| {
        is_data(&all[at]) && all.get(at + 1).is_none_or(|next| !is_words(next) || next.is_comment())
    };
    let first = (0..all.len()).find(starts_data).or_else(|| all.iter().position(is_data));
    let mut first = first.ok_or_else(|| Fault::whole("has no rows of numbers"))?;
    // The first row of a lower triangle may hold no number.
    let is_bare =
        |at: usize| all[at].cells.iter().skip(1).all(|cell| is_unmeasured(cell)) && !all[at].is_comment();
    let is_above =
        |at: usize| all[..at].iter().any(|row| row.cells.iter().skip(1).any(|cell| *cell == all[at].cell(0)));
    if first > 0 && is_bare(first - 1) && is_above(first - 1) {
        first -= 1;
    }
    let body: Vec<_> = all[first..].iter().filter(|row| !row.is_comment()).collect();
    let from = |start: &Row| Layout::from_line(sheet, rows.clone(), start.line);
    let (mut table, mut count) = (Table::of(from(body[0])?), 0);
    table.is_ragged = true;
    table.find(|_| {
        count += 1;
        Ok((count > limits::SITES + 1).then_some(()))
    })?;
    if numbered.map_or_else(|| is_numbered(&body, count), Ok)? && !is_word(body[body.len() - 1].cell(0)) {
        return Ok((from(body[0])?.take_header()?, true));
    }
    let rows_named = are_named(&body);
    let widest = body.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let names_a_row =
        |row: &Row| row.cells.iter().any(|cell| body.iter().any(|it| cell.eq_ignore_ascii_case(it.cell(0))));
    let fit = |row: &Row| {
        let is_as_wide = [count, widest].contains(&row.cells.len());
        let has_corner = row.cell(0).is_empty() || row.cells.len() == count + 1;
        let names_a_row = rows_named && names_a_row(row);
        let is_prose =
            row.is_comment() && row.cells.iter().skip(1).any(|cell| cell.contains(' ')) && !names_a_row;
        (row.cells.len() > 1 && !is_prose && (is_as_wide || names_a_row || (rows_named && has_corner)))
            .then_some((!row.is_comment(), names_a_row))
    };
    match all[..first].iter().filter(|row| fit(row).is_some()).max_by_key(|row| fit(row)) {
        Some(header) => Ok((from(header)?.take_header()?, rows_named)),
        None => Ok((from(body[0])?, rows_named)),
    }
}

/// Beside other names, `NA` is a place too.
fn are_named(body: &[&Row]) -> bool {
    let names = body.iter().map(|row| row.cell(0)).filter(|cell| !cell.is_empty() && !is_amount(cell));
    2 * names.clone().count() > body.len() && names.into_iter().any(is_word)
}

/// Whether the first row is a header of numbers, which the first column repeats.
fn is_numbered(body: &[&Row], rows: usize) -> Parsed<bool> {
    let first = body[0];
    let has_corner = !is_number(first.cell(0));
    let heads = &first.cells[usize::from(has_corner)..];
    let repeats = heads.iter().zip(&body[1..]).all(|(head, row)| head == row.cell(0));
    let whole = heads.iter().map(|head| head.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
    let Some(numbers) = whole.filter(|_| repeats && rows > 1 && heads.len() == rows - 1) else {
        return Ok(false);
    };
    // A symmetric matrix with a blank diagonal and no names looks just the same.
    if !body.iter().enumerate().all(|(site, row)| is_unmeasured(row.cell(site))) {
        return Ok(true);
    }
    if numbers.iter().zip(numbers[0].min(1)..).all(|(&number, expected)| number == expected) {
        let cause = "this row may hold delays or the sites' numbers; set `numbered` to true or false";
        return Err(Fault::at(first.line, cause));
    }
    Ok(false)
}

pub fn is_word(cell: &str) -> bool {
    !is_unmeasured(cell) && !is_amount(cell)
}

/// Whether words outnumber numbers after the row's name.
fn is_words(row: &Row) -> bool {
    let count = |holds: fn(&str) -> bool| row.cells.iter().skip(1).filter(|cell| holds(cell)).count();
    count(is_word) > count(is_amount)
}

fn is_data(row: &Row) -> bool {
    !row.is_comment() && !is_words(row) && row.cells.iter().any(|cell| is_amount(cell))
}
