//! Finds one file's layout: its separator, title, header and row of units.

use super::label::{Label, words_of};
use super::rows::{OPENING_ROWS, Row, Rows, SPACES};
use super::sheets::Sheet;
use crate::formats::cells::units::{is_among, is_unit};
use crate::formats::cells::{is_amount, is_missing, is_value};
use crate::formats::error::{Fault, Parsed};

/// In order of preference.
const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];

#[derive(Clone)]
pub struct Layout<'a> {
    pub sheet: &'a Sheet,
    /// The lines above the data that are not the header: titles and comments.
    pub title: Vec<&'a str>,
    /// Empty if there is none. Its line is 0 if it is no line of the file.
    pub header: Row<'a>,
    pub units: Row<'a>,
    pub body: Rows<'a>,
}

impl<'a> Layout<'a> {
    /// `names` are those of a file with no header. Otherwise the header is the row that `is_header`, or failing
    /// that the last row of words above the data, if there is one.
    pub fn of(sheet: &'a Sheet, names: &'a [String], is_header: &dyn Fn(&[Label]) -> bool) -> Parsed<Self> {
        if !names.is_empty() {
            return Self::headerless(sheet, names);
        }
        if let Some(layout) = Self::of_json(sheet) {
            return Ok(layout);
        }
        // Any wrong separator leaves one column, so that is tried last.
        let lone = splits(sheet).into_iter().take(1).map(|rows| (rows, false));
        for (rows, is_split) in splits(sheet).into_iter().map(|rows| (rows, true)).chain(lone) {
            let fits = |row: &Row| {
                let labels: Vec<_> = row.cells.iter().map(|cell| Label::new(cell, "")).collect();
                let is_name = || !row.is_comment() && !row.cell(0).contains([',', ';', '|']);
                (if is_split { row.cells.len() > 1 } else { is_name() }) && is_header(&labels)
            };
            let opening = rows.opening();
            // A title or a comment may mention every name too, so the last such row above the data wins.
            let Some(first) = opening.iter().position(|row| row.values() < 2 && fits(row)) else { continue };
            let above_data = opening[first..].iter().take_while(|row| row.values() < 2 || row.is_comment());
            let header = above_data.filter(|row| fits(row)).max_by_key(|row| !row.is_comment());
            return Self::from_line(sheet, rows, header.unwrap_or(&opening[first]).line)?.take_header();
        }
        Self::by_shape(sheet)
    }

    /// JSON whose records name their own columns.
    pub fn of_json(sheet: &'a Sheet) -> Option<Self> {
        let json = sheet.json.as_ref().filter(|json| !json.header.is_empty())?;
        let header = Row { line: 0, cells: json.header.iter().map(Into::into).collect() };
        Some(Self { header, ..Self::all(sheet, Rows::new(&sheet.text, b',', sheet.first_line)) })
    }

    fn all(sheet: &'a Sheet, body: Rows<'a>) -> Self {
        let title = sheet.json.iter().flat_map(|json| &json.title).map(String::as_str).collect();
        Self { sheet, title, header: Row::default(), units: Row::default(), body }
    }

    /// The table that starts on `line`, with no header yet.
    pub fn from_line(sheet: &'a Sheet, rows: Rows<'a>, line: u32) -> Parsed<Self> {
        let (mut layout, mut row) = (Self::all(sheet, rows), Row::default());
        let mut after = layout.body.clone();
        while after.next_into(&mut row)? && row.line < line {
            layout.body = after.clone();
        }
        let lines = sheet.text.lines().flat_map(|line| line.split('\r'));
        layout.title.extend(lines.take((line - sheet.first_line) as usize));
        Ok(layout)
    }

    /// Makes the first row the header, and takes the comments and the row of units below it.
    pub fn take_header(mut self) -> Parsed<Self> {
        self.body.next_into(&mut self.header)?;
        self.header = self.tidied(self.header.clone());
        let (mut after, mut row) = (self.body.clone(), Row::default());
        for _ in 0..OPENING_ROWS {
            let before = after.rest;
            if !after.next_into(&mut row)? {
                break;
            }
            let units = self.tidied(row.clone());
            if self.units.cells.is_empty() && is_units(&units, row.is_comment()) {
                if self.body.separator == SPACES && units.cells.len() != self.header.cells.len() {
                    let cause =
                        "this row of units has a blank, so its columns cannot be told; write `-` for no unit";
                    return Err(Fault::at(row.line, cause));
                }
                (self.units, self.body) = (units, after.clone());
            } else if row.is_comment() {
                self.title.push(&before[..before.len() - after.rest.len()]);
            } else {
                self.refuse_data_above(&row)?;
                break;
            }
        }
        Ok(self)
    }

    /// Spaces part a leading `#` from the names, and a unit in brackets from its own.
    fn tidied(&self, mut row: Row<'a>) -> Row<'a> {
        if self.body.separator == SPACES {
            if row.cell(0) == "#" {
                row.cells.remove(0);
            }
            row.cells.dedup_by(|next, name| {
                let is_unit = next.starts_with(['(', '[']) && !name.starts_with(['(', '[']);
                if is_unit {
                    *name = format!("{name} {next}").into();
                }
                is_unit
            });
        }
        row
    }

    /// Sorting a sheet can move its header down among the rows, and those above it are no title.
    fn refuse_data_above(&self, first: &Row) -> Parsed<()> {
        let pattern = |row: &Row| row.cells.iter().map(|cell| is_value(cell)).collect::<Vec<_>>();
        let all = Rows::new(&self.sheet.text, self.body.separator, self.sheet.first_line).opening();
        let mut above = all.iter().take_while(|row| row.line < self.header.line);
        match above.find(|row| row.values() >= 2 && !row.is_comment() && pattern(row) == pattern(first)) {
            Some(row) => {
                let cause = "this row of data stands above the header; move the header to the top";
                Err(Fault::at(row.line, cause).against(self.header.line))
            }
            None => Ok(()),
        }
    }

    /// It starts at the first row that may be data, so that a fault there is reported and not taken for a title.
    fn headerless(sheet: &'a Sheet, names: &'a [String]) -> Parsed<Self> {
        let rows = split(sheet)?;
        let is_data = |row: &&Row| {
            let is_remark = row.is_comment() && (row.cell(0).contains(' ') || row.cell(0) == "#");
            !is_remark && row.values() + usize::from(row.cells.len() == names.len()) >= 2
        };
        let first = rows.opening().iter().find(is_data).map(|row| row.line);
        let first = first
            .ok_or_else(|| Fault::whole("has no row with numbers in the columns that `header` names"))?;
        let header = Row { line: 0, cells: names.iter().map(Into::into).collect() };
        Ok(Self { header, ..Self::from_line(sheet, rows, first)? })
    }

    fn by_shape(sheet: &'a Sheet) -> Parsed<Self> {
        let rows = split(sheet)?;
        let opening = rows.opening();
        // A title may hold numbers too, but then words follow it.
        let starts_data = |&at: &usize| {
            let is_data = opening[at].values() >= 2 && !opening[at].is_comment();
            is_data && opening.get(at + 1).is_none_or(|next| next.values() > 0 || next.is_comment())
        };
        let first = (0..opening.len()).find(starts_data);
        let first = first.or_else(|| opening.iter().position(|row| row.values() > 0 && !row.is_comment()));
        let above = &opening[..first.unwrap_or(opening.len())];
        let is_words = |row: &Row| {
            // A sentence with a comma in it, set off by an empty line, is a title.
            let is_prose = row.cells.iter().any(|cell| cell.split(' ').count() > 3);
            let is_apart = first
                .is_some_and(|first| above.last().is_some_and(|last| last.line + 1 < opening[first].line));
            row.cells.len() > 1 && row.values() == 0 && !row.is_rule() && !(is_prose && is_apart)
        };
        let is_under_header = |at: usize| {
            let header =
                at.checked_sub(1).map(|at| &above[at]).filter(|row| is_words(row) && !row.is_comment());
            header.is_some_and(|header| header.cells.len() >= above[at].cells.len())
                && is_units(&above[at], true)
        };
        let words =
            (0..above.len()).filter(|&at| is_words(&above[at]) && !is_under_header(at)).map(|at| &above[at]);
        let is_wide = |row: &Row| first.is_some_and(|first| row.cells.len() >= opening[first].cells.len());
        if let Some(header) = words.max_by_key(|row| (is_wide(row), !row.is_comment())) {
            return Self::from_line(sheet, rows, header.line)?.take_header();
        }
        let is_start =
            |row: &&Row| !row.is_comment() && (is_value(row.cell(0)) || row.values() * 2 >= row.cells.len());
        let start = opening.iter().find(is_start).or(first.map(|first| &opening[first]));
        Self::from_line(sheet, rows, start.ok_or_else(|| Fault::whole("has no rows of data"))?.line)
    }
}

/// Whether a row names units. `strictly`, it holds nothing else.
fn is_units(row: &Row, strictly: bool) -> bool {
    let is_known = |cell: &str| matches!(&words_of(cell)[..], [word] if is_unit(word));
    let is_none =
        |cell: &str| is_missing(cell) || words_of(cell).iter().all(|it| is_among(it, "count n id utc"));
    let others_fit = !strictly || row.cells.iter().all(|cell| is_known(cell) || is_none(cell));
    row.values() == 0 && row.cells.iter().any(|cell| is_known(cell)) && others_fit
}

/// The ways in which a file may be split, in order of preference.
fn splits(sheet: &Sheet) -> Vec<Rows<'_>> {
    let by = |separator| Rows::new(&sheet.text, separator, sheet.first_line);
    match Rows::drawn(&sheet.text, sheet.first_line) {
        _ if sheet.json.is_some() => vec![by(b',')],
        Some(rows) => vec![rows],
        None => SEPARATORS.map(by).into(),
    }
}

/// Splits by the separator under which the greatest share of the opening cells are values.
pub fn split(sheet: &Sheet) -> Parsed<Rows<'_>> {
    let all = splits(sheet);
    let mut best = (0.0, all.iter().position(|rows| rows.separator == b',').unwrap_or(0));
    for (at, rows) in all.iter().enumerate() {
        let opening = rows.opening();
        let split_rows = opening.iter().filter(|row| row.cells.len() > 1);
        let cells = opening.iter().flat_map(|row| &row.cells).filter(|cell| !cell.is_empty()).count();
        // "17:25:22,96150" reads as one time with a decimal comma, but is far more often two cells.
        let is_two = |cell: &str| cell.rsplit_once(',').is_some_and(|(_, last)| last.parse::<u64>().is_ok());
        let counts =
            |cell: &str| is_amount(cell) || (is_value(cell) && (rows.separator == b';' || !is_two(cell)));
        let values = split_rows.flat_map(|row| &row.cells).filter(|cell| counts(cell)).count();
        let share = values as f64 / cells.max(1) as f64;
        // Splitting at spaces as well would find numbers inside names such as "Site 1".
        let is_even = |rows: &Rows| rows.opening().iter().rev().take(3).all(|row| row.cells.len() > 1);
        let other_will_do = rows.separator == SPACES
            && best.0 > 0.0
            && (all[best.1].separator == b'\t' && best.0 > 0.3
                || all[best.1].separator != b',' && is_even(&all[best.1]));
        if share > best.0 && !other_will_do {
            best = (share, at);
        }
    }
    let rows = all[best.1].clone();
    if rows.clone().next_into(&mut Row::default())? { Ok(rows) } else { Err(Fault::whole("has no rows")) }
}
