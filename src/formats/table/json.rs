//! Rewrites JSON and JSON Lines as rows of CSV. Numbers keep their own digits, which long ids need.

use std::fmt;

use hashbrown::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::formats::cells::is_value;
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits;

/// The column that holds the names under which an object keeps its rows.
pub const KEY: &str = "key";
const MOST_DEPTH: usize = 8;

/// A JSON text as a table.
#[derive(Default)]
pub struct JsonTable {
    /// The lone values beside the data, each as `name: value`.
    pub title: Vec<String>,
    /// Empty if the rows are plain lists.
    pub header: Vec<String>,
    /// The line of the JSON on which each row starts.
    pub lines: Vec<u32>,
}

/// Whether a text opens as JSON does, and not as a title in brackets.
pub fn is_json(text: &str) -> bool {
    let mut text = text.trim_start();
    // JSON has no comments, but a file that opens with one should be told so.
    while ["//", "#", "```"].iter().any(|mark| text.starts_with(mark)) {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    let opens = |bracket, next: &[char]| {
        text.strip_prefix(bracket).is_some_and(|it: &str| it.trim_start().starts_with(next))
    };
    let is_list = || {
        let line = text.lines().next().unwrap_or_default();
        serde_json::from_str::<&RawValue>(line).is_ok() && line.contains(',')
    };
    text.starts_with('{') || opens('[', &['{', '[', ']']) || (text.starts_with('[') && is_list())
}

/// The table, and its rows as CSV.
pub fn to_table(text: &str, most_bytes: u64) -> Parsed<(JsonTable, String)> {
    let mut writer = Writer { text, most_bytes, line: 1, ..Writer::default() };
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().peekable();
    while let Some(value) = values.next() {
        let value =
            value.map_err(|error| Fault::at(error.line() as u32, format!("is not valid JSON: {error}")))?;
        if writer.table.lines.is_empty() && values.peek().is_none() {
            writer.document(value, 0)?;
        } else {
            writer.rows(value, &[], 0)?;
        }
    }
    Ok((writer.table, writer.csv))
}

type Member<'a> = (String, &'a RawValue);
/// A column's name, and its cell.
type Cell = (String, String);

/// An object's members in the file's order, which `serde_json::Map` does not keep.
struct Members<'a>(Vec<Member<'a>>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    Object,
    /// Of scalars.
    List,
    /// A list of objects or of lists, or an empty one.
    Rows,
}

fn shape(value: &RawValue) -> Shape {
    match value.get().strip_prefix('[') {
        Some(inside) if inside.trim_start().starts_with(['{', '[', ']']) => Shape::Rows,
        Some(_) => Shape::List,
        None if value.get().starts_with('{') => Shape::Object,
        None => Shape::Scalar,
    }
}

fn parts<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Parsed<T> {
    serde_json::from_str(value.get())
        .map_err(|error| Fault::whole(format!("is JSON, but not a table: {error}")))
}

fn members(value: &RawValue) -> Parsed<Vec<Member<'_>>> {
    parts::<Members>(value).map(|members| members.0)
}

fn cell(value: &RawValue) -> Parsed<String> {
    match value.get() {
        "null" => Ok(String::new()),
        text if text.starts_with('"') => parts(value),
        text => Ok(text.to_owned()),
    }
}

fn cells(list: &RawValue) -> Parsed<Vec<String>> {
    parts::<Vec<&RawValue>>(list)?.into_iter().map(cell).collect()
}

#[derive(Default)]
struct Writer<'a> {
    text: &'a str,
    most_bytes: u64,
    table: JsonTable,
    csv: String,
    columns: HashMap<String, usize>,
    /// How far lines have been counted, and the line there.
    counted: usize,
    line: u32,
}

impl<'a> Writer<'a> {
    /// A file that is one value. An object may then wrap the data, or name its rows or its columns.
    fn document(&mut self, value: &'a RawValue, depth: usize) -> Parsed<()> {
        if shape(value) != Shape::Object || depth == MOST_DEPTH {
            return self.rows(value, &[], depth);
        }
        let (scalars, groups): (Vec<_>, Vec<_>) =
            members(value)?.into_iter().partition(|member| shape(member.1) == Shape::Scalar);
        if groups.is_empty() && !scalars.iter().all(|(name, _)| is_value(name)) {
            return self.rows(value, &[], depth);
        }
        for (name, scalar) in &scalars {
            if groups.is_empty() {
                self.write(scalar, [(KEY.into(), name.clone()), ("value".into(), cell(scalar)?)])?;
            } else {
                self.table.title.push(format!("{name}: {}", cell(scalar)?));
            }
        }
        let of = |wanted| groups.iter().filter(|member| shape(member.1) == wanted).collect::<Vec<_>>();
        let (objects, lists, rows) = (of(Shape::Object), of(Shape::List), of(Shape::Rows));
        let is_flat =
            |object| members(object).is_ok_and(|it| it.iter().all(|it| shape(it.1) == Shape::Scalar));
        let (flat, nested): (Vec<_>, Vec<_>) = objects.iter().copied().partition(|member| is_flat(member.1));
        let is_wrapper = rows.len() + nested.len() == 1 || (objects.is_empty() && rows.is_empty());
        for (_, about) in flat.iter().filter(|_| is_wrapper) {
            for (name, scalar) in members(about)? {
                self.table.title.push(format!("{name}: {}", cell(scalar)?));
            }
        }
        match (&rows[..], &nested[..]) {
            ([(_, data)], []) => {
                let names = lists.iter().find(|(name, _)| name == "columns").or(lists.first());
                if let Some((_, names)) = names.filter(|_| data.get()[1..].trim_start().starts_with('[')) {
                    self.table.header = cells(names)?;
                }
                self.rows(data, &[], depth + 1)
            }
            ([], [(_, data)]) => self.document(data, depth + 1),
            ([], []) if flat.is_empty() => self.columns(&lists, value, &[]),
            ([], []) if flat.len() == 1 && lists.is_empty() => self.document(flat[0].1, depth + 1),
            ([], []) if is_numbered(&flat)? => self.columns(&flat, value, &[]),
            _ => groups
                .iter()
                .try_for_each(|(name, rows)| self.rows(rows, &[(KEY.into(), name.clone())], depth + 1)),
        }
    }

    /// A member for each column.
    fn columns(&mut self, lists: &[&Member<'a>], at: &RawValue, shared: &[Cell]) -> Parsed<()> {
        let column = |list| match shape(list) {
            Shape::Object => members(list)?.into_iter().map(|member| cell(member.1)).collect(),
            _ => cells(list),
        };
        let columns = lists.iter().map(|member| column(member.1)).collect::<Parsed<Vec<_>>>()?;
        let length = columns.first().map_or(0, Vec::len);
        if columns.iter().any(|column| column.len() != length) {
            return Err(Fault::whole("is JSON with a list for each column, but the lists differ in length"));
        }
        (0..length).try_for_each(|row| {
            let own = lists.iter().zip(&columns).map(|(list, column)| (list.0.clone(), column[row].clone()));
            self.write(at, shared.iter().cloned().chain(own))
        })
    }

    /// The rows in a value. Each begins with the `shared` cells of the records around it.
    fn rows(&mut self, value: &'a RawValue, shared: &[Cell], depth: usize) -> Parsed<()> {
        let fault = |cause: &str| Err(Fault::whole(format!("is JSON, but not a table: {cause}")));
        match shape(value) {
            _ if depth >= MOST_DEPTH => fault(&format!("it is nested more than {MOST_DEPTH} deep")),
            Shape::Scalar => fault("a lone value stands where a row should"),
            Shape::Rows => parts::<Vec<&RawValue>>(value)?
                .into_iter()
                .try_for_each(|row| self.rows(row, shared, depth + 1)),
            Shape::List => {
                let own = cells(value)?;
                self.append(value, shared.iter().map(|cell| &cell.1).chain(&own))
            }
            Shape::Object => {
                let (mut own, mut inner) = (shared.to_vec(), Vec::new());
                flatten(value, "", &mut own, &mut inner, depth)?;
                match inner[..] {
                    [] => self.write(value, own),
                    [rows] => self.rows(rows, &own, depth + 1),
                    _ => fault("a record holds several lists of records"),
                }
            }
        }
    }

    fn write(&mut self, at: &RawValue, cells: impl IntoIterator<Item = Cell>) -> Parsed<()> {
        let mut row = Vec::new();
        for (name, cell) in cells {
            let column = *self.columns.entry(name).or_insert_with_key(|name| {
                self.table.header.push(name.clone());
                self.table.header.len() - 1
            });
            if column >= limits::COLUMNS {
                return Err(Fault::whole(format!("has more than the limit of {} columns", limits::COLUMNS)));
            }
            row.resize(row.len().max(column + 1), String::new());
            row[column] = cell;
        }
        self.append(at, row.iter())
    }

    fn append<'c>(&mut self, at: &RawValue, cells: impl Iterator<Item = &'c String>) -> Parsed<()> {
        for cell in cells {
            if cell.contains([',', '"', '\n', '\r']) {
                self.csv.extend(["\"", &cell.replace('"', "\"\"").replace(['\n', '\r'], " "), "\","]);
            } else {
                self.csv.extend([cell, ","]);
            }
        }
        self.csv.push('\n');
        let start = (at.get().as_ptr().addr() - self.text.as_ptr().addr()).max(self.counted);
        self.line += self.text[self.counted..start].matches('\n').count() as u32;
        self.counted = start;
        self.table.lines.push(self.line);
        if self.csv.len() as u64 > self.most_bytes {
            return Err(Fault::whole(format!(
                "is larger, as a table, than the limit of {} bytes",
                self.most_bytes
            )));
        }
        Ok(())
    }
}

/// Whether objects are columns, with a member for each row's number, as pandas writes them.
fn is_numbered(objects: &[&Member]) -> Parsed<bool> {
    let Some((name, first)) = objects.first() else { return Ok(false) };
    Ok(!is_value(name) && members(first)?.iter().enumerate().all(|(row, member)| member.0 == row.to_string()))
}

/// Gathers a record's cells, those of inner objects as `outer.inner`, and apart from them its lists of records.
fn flatten<'a>(
    record: &'a RawValue,
    prefix: &str,
    cells: &mut Vec<Cell>,
    rows: &mut Vec<&'a RawValue>,
    depth: usize,
) -> Parsed<()> {
    for (name, value) in members(record)? {
        match shape(value) {
            Shape::Object if depth < MOST_DEPTH => {
                flatten(value, &format!("{prefix}{name}."), cells, rows, depth + 1)?
            }
            Shape::Rows if value.get()[1..].trim() == "]" => {}
            Shape::Rows => rows.push(value),
            _ => cells.push((format!("{prefix}{name}"), cell(value)?)),
        }
    }
    Ok(())
}
