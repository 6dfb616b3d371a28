//! A table: named columns, and the rows of all its files.

use std::collections::BTreeMap;

use super::label::{Label, named};
use super::layout::Layout;
use super::rows::{OPENING_ROWS, Row, SPACES};
use super::sheets::Sheet;
use crate::formats::cells::composed;
use crate::formats::cells::numbers::Decimal;
use crate::formats::error::{Fault, Parsed, listed, shown};

/// The column that a folder's table gains, which holds the name of each row's file.
const FILE: &str = "file";

/// One file, and for each of the table's columns its own, if they are in another order.
#[derive(Clone)]
struct Part<'a> {
    layout: Layout<'a>,
    order: Option<Vec<usize>>,
}

#[derive(Clone)]
pub struct Table<'a> {
    /// Blank where the file names no column.
    pub labels: Vec<Label>,
    /// In a folder, the column of the files' names.
    pub file_column: Option<usize>,
    /// Whether the first column holds names, which may begin with `#` without being comments.
    pub names_first: bool,
    /// Whether rows may have any number of cells.
    pub is_ragged: bool,
    parts: Vec<Part<'a>>,
    /// The cells that a row must have to be read.
    only: Vec<(usize, String)>,
}

impl<'a> Table<'a> {
    /// See [`Layout::of`] for `names` and `is_header`.
    pub fn open(
        sheets: &'a [Sheet],
        names: &'a [String],
        is_header: &dyn Fn(&[Label]) -> bool,
    ) -> Parsed<Self> {
        let mut layouts = sheets.iter().map(|sheet| {
            Layout::of(sheet, names, is_header).map_err(|fault| match fault.line {
                None if sheet.is_in_folder => Fault::at(sheet.first_line, fault.cause),
                _ => fault,
            })
        });
        let mut table = Self::of(layouts.next().ok_or_else(|| Fault::whole("holds no tables"))??);
        layouts.try_for_each(|layout| table.join(layout?))?;
        if sheets[0].is_in_folder {
            table.file_column = Some(table.labels.len());
            table.labels.push(Label::new(FILE, ""));
        }
        Ok(table)
    }

    pub fn of(layout: Layout<'a>) -> Self {
        let labels = labels_of(&layout);
        let parts = vec![Part { layout, order: None }];
        Self { labels, file_column: None, names_first: false, is_ragged: false, parts, only: Vec::new() }
    }

    fn join(&mut self, layout: Layout<'a>) -> Parsed<()> {
        let own = labels_of(&layout);
        let is_same = |a: &Label, b: &Label| a.words == b.words && a.unit == b.unit;
        let order: Option<Vec<_>> = (self.labels.iter().enumerate())
            .map(|(at, label)| {
                [at].into_iter()
                    .chain(0..own.len())
                    .find(|&at| own.get(at).is_some_and(|it| is_same(it, label)))
            })
            .collect();
        let Some(order) = order.filter(|_| own.len() == self.labels.len()) else {
            let own = listed(own.iter().map(|label| &label.text));
            let cause = format!(
                "has the columns {own}, but the folder's first file has {}; all must have the same columns and units",
                self.names()
            );
            return Err(Fault::at(layout.header.line.max(layout.sheet.first_line), cause));
        };
        self.parts.push(Part { layout, order: Some(order).filter(|order| !order.is_sorted()) });
        Ok(())
    }

    /// Leaves out the rows that lack these cells in these columns.
    pub fn keep_only(&mut self, cells: &BTreeMap<String, String>) -> Parsed<()> {
        for (name, cell) in cells {
            self.only.push((self.required(name, "only")?, composed(cell)));
        }
        Ok(())
    }

    pub fn width(&self) -> usize {
        self.labels.len()
    }

    pub fn has_header(&self) -> bool {
        !self.parts[0].layout.header.cells.is_empty()
    }

    /// The titles and comments above the data, of each file.
    pub fn titles(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().flat_map(|part| &part.layout.title).copied()
    }

    /// A column's name as a message gives it.
    pub fn name(&self, column: usize) -> String {
        match &self.labels[column].text[..] {
            "" => format!("number {}", column + 1),
            text => shown(text),
        }
    }

    pub fn names_of(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| &self.labels[column].text))
    }

    pub fn names(&self) -> String {
        listed(self.labels.iter().map(|label| &label.text))
    }

    /// The column that a setting names.
    pub fn required(&self, name: &str, setting: &str) -> Parsed<usize> {
        match named(&self.labels, name)[..] {
            [column] => Ok(column),
            [] => Err(self.lacks(&format!("is named {}", shown(name)), setting)),
            _ => Err(self.header_fault(format!("several columns are named {}", shown(name)))),
        }
    }

    /// The only one of the columns that may hold `what`.
    pub fn sole(&self, columns: &[usize], what: &str, setting: &str) -> Parsed<usize> {
        match columns {
            [column] => Ok(*column),
            [] => Err(self.lacks(&format!("is known to hold {what}"), setting)),
            _ => Err(self.header_fault(format!(
                "the columns {} may each hold {what}; set `{setting}` to one of them",
                self.names_of(columns)
            ))),
        }
    }

    fn lacks(&self, what: &str, setting: &str) -> Fault {
        if self.has_header() {
            return self.header_fault(format!("no column {what} among {}; set `{setting}`", self.names()));
        }
        let line = self.first_row().map_or(0, |row| row.line);
        Fault::at(line, format!("has no header, so no column {what}; give `header`, a list of names"))
    }

    pub fn header_fault(&self, cause: impl Into<String>) -> Fault {
        Fault::at(self.parts[0].layout.header.line, cause)
    }

    /// The row of units; it has no cells if there is none.
    pub fn units(&self) -> &Row<'a> {
        &self.parts[0].layout.units
    }

    pub fn separator(&self) -> u8 {
        self.parts[0].layout.body.separator
    }

    pub fn is_json(&self) -> bool {
        self.parts.iter().all(|part| part.layout.sheet.json.is_some())
    }

    /// About as many as it has rows, or more.
    pub fn lines(&self) -> usize {
        self.parts
            .iter()
            .map(|part| part.layout.body.rest.bytes().filter(|&byte| byte == b'\n').count() + 1)
            .sum()
    }

    /// False if no cell can hold this mark.
    pub fn may_hold(&self, mark: char) -> bool {
        let mut bodies = self.parts.iter().map(|part| &part.layout.body);
        bodies.any(|body| body.rest.contains(if char::from(body.separator) == mark { '"' } else { mark }))
    }

    /// Visits rows until `visit` finds something. Comments and repeats of the header are not rows.
    pub fn find<T>(&self, mut visit: impl FnMut(&Row<'a>) -> Parsed<Option<T>>) -> Parsed<Option<T>> {
        let (mut row, width) = (Row::default(), self.file_column.unwrap_or(self.width()));
        for Part { layout, order } in &self.parts {
            let mut rows = layout.body.clone();
            while rows.next_into(&mut row)? {
                if self.is_aside(&row, layout) {
                    continue;
                }
                // Between spaces a blank cell leaves no mark, and those after it would shift.
                let is_short = row.cells.len() < width && rows.separator == SPACES;
                if !self.is_ragged && (row.cells.len() > width || is_short) {
                    let cause = format!("has {} cells, but the table has {width} columns", row.cells.len());
                    return Err(Fault::at(row.line, cause));
                }
                if self.file_column.is_some() {
                    row.cells.resize(width, "".into());
                    if let Some(order) = order {
                        row.cells = order.iter().map(|&column| row.cells[column].clone()).collect();
                    }
                    row.cells.push(layout.sheet.name.as_str().into());
                }
                let has = |(column, cell): &(usize, String)| is_same_label(row.cell(*column), cell);
                if self.only.iter().all(has)
                    && let Some(found) = visit(&row)?
                {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    #[inline]
    fn is_aside(&self, row: &Row, layout: &Layout) -> bool {
        // Nearly every row starts with a digit, and nearly no header.
        let starts_with_digit = |row: &Row| row.cell(0).as_bytes().first().is_some_and(u8::is_ascii_digit);
        if starts_with_digit(row) && !starts_with_digit(&layout.header) {
            return false;
        }
        let is_name = || self.names_first && row.cell(0).split(' ').next() != Some("#") && row.values() > 0;
        (row.is_comment() && layout.sheet.json.is_none() && !is_name())
            || row.cells == layout.header.cells
            || row.cells == layout.units.cells
            || (!self.is_ragged && row.is_rule())
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Row<'a>) -> Parsed<()>) -> Parsed<()> {
        self.find(|row| visit(row).map(|()| None::<()>)).map(|_| ())
    }

    pub fn first_row(&self) -> Parsed<Row<'a>> {
        let cause =
            if self.only.is_empty() { "has no rows of data" } else { "has no rows that `only` selects" };
        self.find(|row| Ok(Some(row.clone())))?.ok_or_else(|| Fault::whole(cause))
    }

    /// The first rows, at least one, up to any that is faulty.
    pub fn opening(&self) -> Parsed<Vec<Row<'a>>> {
        let mut rows = Vec::new();
        let walked = self.find(|row| {
            rows.push(row.clone());
            Ok((rows.len() == OPENING_ROWS).then_some(()))
        });
        if rows.is_empty() { walked.and(self.first_row()).map(|row| vec![row]) } else { Ok(rows) }
    }
}

/// A program may have saved the label 1 as 1.0, or its accents in another form.
fn is_same_label(cell: &str, wanted: &str) -> bool {
    let is_same_number = || {
        cell.len() < 16
            && Decimal::Point.parse(cell).is_some_and(|it| it.fract() == 0.0 && it.to_string() == wanted)
    };
    cell == wanted
        || (cell.contains('.') && is_same_number())
        || (!cell.is_ascii() && composed(cell) == wanted)
}

fn labels_of(layout: &Layout) -> Vec<Label> {
    let width = match layout.header.cells.len() {
        0 => {
            layout.body.opening().iter().find(|row| !row.is_comment()).map_or(0, |row| row.cells.len()).max(2)
        }
        width => width,
    };
    (0..width).map(|column| Label::new(layout.header.cell(column), layout.units.cell(column))).collect()
}
