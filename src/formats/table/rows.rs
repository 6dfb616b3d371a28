//! Splits text into rows of cells. Unlike strict CSV it takes runs of spaces as a separator and
//! padding around quotes, and it knows each row's line.

use std::borrow::Cow;

use crate::formats::cells::{is_value, vectors};
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits;

/// Layouts and columns are judged from this many rows, so a title may be nearly this long.
pub const OPENING_ROWS: usize = 200;
/// As a separator, a space stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';

#[derive(Clone, Default)]
pub struct Row<'a> {
    pub line: u32,
    /// Trimmed and unquoted, without the blank ones at the end.
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    /// Blank past the row's end.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// How many of its cells hold data.
    pub fn values(&self) -> usize {
        self.cells.iter().filter(|cell| is_value(cell)).count()
    }

    /// Whether it only underlines the header, or fences the table as in a chat message.
    pub fn is_rule(&self) -> bool {
        self.cells.iter().all(|cell| cell.bytes().all(|byte| b"-=`".contains(&byte)))
    }

    /// A spreadsheet's error values begin with `#` too, but their rows are faulty data.
    pub fn is_comment(&self) -> bool {
        let cell = self.cell(0);
        let is_error = || {
            let is_name =
                cell.ends_with(['!', '?']) && !cell.contains(|c: char| c == ' ' || c.is_lowercase());
            let is_too_narrow =
                cell.len() > 2 && cell.bytes().all(|byte| byte == b'#') && is_value(self.cell(1));
            is_name || is_too_narrow || matches!(cell, "#N/A" | "#NV")
        };
        cell.starts_with('#') && !is_error()
    }
}

#[derive(Clone)]
pub struct Rows<'a> {
    pub rest: &'a str,
    pub separator: u8,
    /// Whether the table is drawn with bars and rules, as in Markdown, and may have prose around it.
    is_drawn: bool,
    line: u32,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8, first_line: u32) -> Self {
        Self { rest: text, separator, is_drawn: false, line: first_line }
    }

    /// The rows of a Markdown table or of a database's console, if the text opens with one.
    pub fn drawn(text: &'a str, first_line: u32) -> Option<Self> {
        let opening: Vec<_> = text.split(['\n', '\r']).take(2 * OPENING_ROWS).collect();
        let has = |holds: fn(&str) -> bool| opening.iter().any(|line| holds(line));
        (has(is_rule) && has(|line| line.contains('|')))
            .then(|| Self { is_drawn: true, ..Self::new(text, b'|', first_line) })
    }

    /// The first rows, up to any that cannot be split.
    pub fn opening(&self) -> Vec<Row<'a>> {
        let mut rows = self.clone();
        let next = || {
            let mut row = Row::default();
            rows.next_into(&mut row).ok()?.then_some(row)
        };
        std::iter::from_fn(next).take(OPENING_ROWS).collect()
    }

    /// Fills `row` with the next row that is not empty, or returns false at the end.
    pub fn next_into(&mut self, row: &mut Row<'a>) -> Parsed<bool> {
        row.cells.clear();
        while row.cells.is_empty() && !self.rest.is_empty() {
            let empty_lines = self.rest.bytes().take_while(|&byte| byte == b'\n').count();
            (self.rest, self.line) = (&self.rest[empty_lines..], self.line + empty_lines as u32);
            row.line = self.line;
            if self.is_drawn && !self.enters_drawn_row() {
                continue;
            }
            loop {
                row.cells.push(self.cell()?);
                if row.cells.len() > limits::COLUMNS {
                    let cause = format!("has more than the limit of {} columns", limits::COLUMNS);
                    return Err(Fault::at(row.line, cause));
                }
                if self.passes_row_end() {
                    break;
                }
            }
            if self.is_drawn {
                for cell in &mut row.cells {
                    if let Cow::Borrowed(text) = cell {
                        *text = text.trim_matches(['*', '`']);
                    }
                }
            }
            while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
        }
        Ok(!row.cells.is_empty())
    }

    /// Steps over the bar that opens a row, or over the whole of a line that is no row.
    fn enters_drawn_row(&mut self) -> bool {
        let (line, after) = self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        let is_row = line.contains('|') && !is_rule(line);
        if is_row {
            self.rest = self.rest.trim_start_matches([' ', '\t']).strip_prefix('|').unwrap_or(self.rest);
        } else {
            self.rest = after;
            self.passes_row_end();
        }
        is_row
    }

    /// Steps over what follows a cell, and tells whether that ended the row.
    fn passes_row_end(&mut self) -> bool {
        let (length, ends) = match self.rest.as_bytes() {
            [] => return true,
            [b'\r', b'\n', ..] => (2, true),
            [b'\r' | b'\n', ..] => (1, true),
            _ => (1, false),
        };
        self.rest = &self.rest[length..];
        self.line += u32::from(ends);
        ends
    }

    fn cell(&mut self) -> Parsed<Cow<'a, str>> {
        let tabs_pad = self.separator != b'\t';
        let padding = self.rest.bytes().take_while(|&b| b == b' ' || (b == b'\t' && tabs_pad)).count();
        self.rest = &self.rest[padding..];
        match self.rest.as_bytes().first() {
            Some(b'"') => self.quoted(),
            Some(b'(' | b'[') => Ok(Cow::Borrowed(self.vector().unwrap_or_else(|| self.bare()))),
            _ => Ok(Cow::Borrowed(self.bare())),
        }
    }

    /// Loggers print a vector without quotes, though it holds the separator.
    fn vector(&mut self) -> Option<&'a str> {
        let end = self.rest.bytes().take(200).position(|byte| b")]\n\r".contains(&byte))? + 1;
        let mut after = Self { rest: &self.rest[end..], ..self.clone() };
        let cell =
            Some(&self.rest[..end]).filter(|cell| vectors::is_bracketed(cell) && after.bare().is_empty())?;
        *self = after;
        Some(cell)
    }

    #[inline]
    fn bare(&mut self) -> &'a str {
        let separator = self.separator;
        let other = if separator == SPACES { b'\t' } else { separator };
        let end = self.rest.bytes().position(|b| b == separator || b == other || b == b'\n' || b == b'\r');
        let (cell, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        let is_tight = matches!(cell.as_bytes(), [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~']);
        if is_tight { cell } else { cell.trim() }
    }

    fn quoted(&mut self) -> Parsed<Cow<'a, str>> {
        let text = &self.rest[1..];
        let mut end = 0;
        loop {
            end += text[end..].find('"').ok_or_else(|| Fault::at(self.line, "a quote is never closed"))?;
            if !text[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let cell = &text[..end];
        let whole = std::mem::replace(&mut self.rest, &text[end + 1..]);
        if !self.bare().is_empty() {
            if cell.contains(['\n', '\r']) {
                return Err(Fault::at(self.line, "a quote is not closed at the end of a cell"));
            }
            // Typed text that only begins with a quotation, as a title may.
            self.rest = whole;
            return Ok(Cow::Borrowed(self.bare()));
        }
        self.line += cell.matches('\n').count() as u32;
        let cell = cell.trim();
        Ok(if cell.contains('"') { Cow::Owned(cell.replace("\"\"", "\"")) } else { Cow::Borrowed(cell) })
    }
}

/// A line such as `|---|:-:|` or `+----+`.
fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"|+-: \t".contains(&byte))
        && line.contains(['|', '+'])
        && ["--", ":-", "-:", "|-|"].iter().any(|stroke| line.contains(stroke))
}
