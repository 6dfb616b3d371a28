//! Reads a table of load tests.

use std::path::Path;
use std::str::FromStr;

use super::units::Quantity;
use crate::formats::cells::is_missing;
use crate::formats::cells::numbers::{Decimal, is_number};
use crate::formats::columns::measure::decimal_of;
use crate::formats::error::{Fault, FileError, Parsed, shown};
use crate::formats::limits;
use crate::formats::table::label::{Label, named};
use crate::formats::table::rows::Row;
use crate::formats::table::{Table, sheets};
use crate::stats::significant;

/// A measured share may pass 1 by this much.
const MOST_SHARE: f64 = 1.05;

const OPENINGS: [char; 3] = ['(', '[', '（'];

/// What a column of another name holds, written `COLUMN=NAME` or `COLUMN=NAME:UNIT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnName {
    column: String,
    name: String,
    unit: Option<String>,
}

impl FromStr for ColumnName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, rest) = text
            .rsplit_once('=')
            .ok_or("expected COLUMN=NAME or COLUMN=NAME:UNIT, such as 'out=server_out_bytes_per_s:Mbit/s'")?;
        let (name, unit) =
            rest.split_once(':').map_or((rest, None), |(name, unit)| (name, Some(unit.trim().into())));
        Ok(Self { column: column.trim().into(), name: name.trim().into(), unit })
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Setting,
    Metric,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoadTest {
    /// In RON.
    pub settings: Vec<String>,
    pub measured: Vec<Option<f64>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoadTests {
    pub settings: Vec<String>,
    pub metrics: Vec<String>,
    pub ignored: Vec<String>,
    pub rows: Vec<LoadTest>,
}

struct Column {
    at: usize,
    name: String,
    role: Role,
    quantity: Quantity,
    scale: Option<f64>,
}

/// A table of tests that are only planned may lack the columns of `names`, and its metrics are never read.
pub(crate) fn read_load_tests(
    path: &Path,
    names: &[ColumnName],
    role_of: &dyn Fn(&str) -> Option<Role>,
    is_planned: bool,
) -> Result<LoadTests, FileError> {
    let parse = |sheets: &[sheets::Sheet]| {
        let is_header = |labels: &[Label]| {
            labels.iter().any(|it| role_of(&bare(&it.text)).is_some())
                || names.iter().any(|it| !named(labels, &it.column).is_empty())
        };
        let table = Table::open(sheets, &[], &is_header)?;
        let mut rows = Vec::new();
        table.for_each(|row| {
            rows.push(row.clone());
            let fits = rows.len() <= limits::LOAD_TESTS;
            fits.then_some(()).ok_or_else(|| {
                Fault::whole(format!("has more rows than the limit of {}", limits::LOAD_TESTS))
            })
        })?;
        table.first_row()?;
        let is_units = |row: &Row| {
            row.cells.iter().all(|it| !it.contains(|it: char| it.is_ascii_digit()))
                && row.cells.iter().any(|it| it.contains(['%', '/']) || it.eq_ignore_ascii_case("hz"))
        };
        let units = if is_units(&rows[0]) { rows.remove(0) } else { table.units().clone() };
        let (mut columns, ignored) = columns(&table, &units, (names, is_planned), role_of)?;
        columns.retain(|it| !is_planned || it.role == Role::Setting);
        let places: Vec<_> = columns.iter().map(|it| it.at).collect();
        let decimal = decimal_of(&table, &places, false, None, "write numbers without thousands separators")?;
        let of = |role| columns.iter().filter(move |it| it.role == role);
        let test = |row: &Row| {
            let settings = of(Role::Setting).map(|it| it.setting(row, decimal)).collect::<Parsed<_>>()?;
            Ok(LoadTest {
                settings,
                measured: of(Role::Metric).map(|it| it.measured(row, decimal)).collect::<Parsed<_>>()?,
            })
        };
        let [settings, metrics] =
            [Role::Setting, Role::Metric].map(|role| of(role).map(|it| it.name.clone()).collect());
        Ok(LoadTests { settings, metrics, ignored, rows: rows.iter().map(test).collect::<Parsed<_>>()? })
    };
    sheets::read(path, limits::SMALL_FILE_BYTES, parse).map(|(tests, _)| tests)
}

/// A column's name without a unit in brackets.
fn bare(text: &str) -> String {
    text.split(OPENINGS)
        .next()
        .unwrap_or_default()
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(' ', "_")
}

/// Also gives the names of those that are ignored.
fn columns(
    table: &Table,
    units: &Row,
    (names, is_planned): (&[ColumnName], bool),
    role_of: &dyn Fn(&str) -> Option<Role>,
) -> Parsed<(Vec<Column>, Vec<String>)> {
    let mut given = vec![None; table.width()];
    for name in names.iter().filter(|it| !is_planned || !named(&table.labels, &it.column).is_empty()) {
        if role_of(&name.name).is_none() {
            return Err(Fault::whole(format!(
                "--column names {}, which is neither a metric nor a setting of the scenario",
                shown(&name.name)
            )));
        }
        given[table.required(&name.column, "--column")?] = Some(name);
    }
    let (mut columns, mut ignored) = (Vec::<Column>::new(), Vec::new());
    for (at, (label, given)) in table.labels.iter().zip(given).enumerate() {
        let name = given.map_or_else(|| bare(&label.text), |it| it.name.clone());
        let Some(role) = role_of(&name) else {
            ignored.extend(Some(label.text.clone()).filter(|text| !text.is_empty()));
            continue;
        };
        if let Some(twin) = columns.iter().find(|it| it.name == name) {
            return Err(table
                .header_fault(format!("the columns {} both hold {name}", table.names_of(&[twin.at, at]))));
        }
        let quantity = Quantity::of(&name);
        let known = |unit: &str| {
            quantity.scale(unit)?.map(Some).ok_or_else(|| format!("{} is not a unit of {name}", shown(unit)))
        };
        let scale = match given.and_then(|it| it.unit.as_deref()) {
            Some(unit) => known(unit),
            None if quantity == Quantity::Plain || is_planned && role == Role::Metric => Ok(None),
            None if !is_missing(units.cell(at)) => known(units.cell(at)),
            None => match label.text.split_once(OPENINGS) {
                Some((_, unit)) if given.is_none() || unit.contains('/') => known(unit),
                _ if given.is_some() => quantity.scale_in(&label.text),
                _ => Ok(None),
            },
        };
        let advice = |cause| {
            table.header_fault(format!("{cause}; give the unit as in --column '{}={name}:UNIT'", label.text))
        };
        columns.push(Column { at, role, quantity, scale: scale.map_err(advice)?, name });
    }
    Ok((columns, ignored))
}

impl Column {
    /// `None` unless the cell is a number, alone or with one of the column's units.
    fn number(&self, row: &Row, decimal: Decimal) -> Parsed<Option<f64>> {
        let cell = row.cell(self.at);
        if let Some(value) = decimal.parse(cell) {
            return Ok(Some(value * self.scale.unwrap_or(1.0)));
        }
        let (number, unit) = cell.split_at(cell.trim_end_matches(|it: char| !it.is_ascii_digit()).len());
        let scale = self.quantity.scale(unit).map_err(|cause| Fault::at(row.line, cause))?;
        Ok(decimal.parse(number).zip(scale).map(|(value, scale)| value * scale))
    }

    fn setting(&self, row: &Row, decimal: Decimal) -> Parsed<String> {
        let cell = row.cell(self.at);
        match self.number(row, decimal)? {
            // A seed may have more digits than a float.
            Some(_) if self.scale.is_none() && cell.bytes().all(|it| it.is_ascii_digit()) => Ok(cell.into()),
            Some(value) => Ok(significant(value, 13).to_string()),
            None if is_missing(cell) && cell != "None" => {
                Err(Fault::at(row.line, format!("{} has no value; every row needs its settings", self.name)))
            }
            None if is_among_truths(cell) => Ok(cell.to_lowercase()),
            None => Ok(cell.into()),
        }
    }

    fn measured(&self, row: &Row, decimal: Decimal) -> Parsed<Option<f64>> {
        let (cell, name) = (row.cell(self.at), &self.name);
        let is_bare_share = name.ends_with("_share") && self.scale.is_none() && is_number(cell);
        let cause = match self.number(row, decimal)? {
            None if is_missing(cell) => return Ok(None),
            None => "which is not a number in a known unit; leave it empty if it was not measured".into(),
            Some(..0.0) => "which is below 0; leave it empty if it was not measured".into(),
            Some(MOST_SHARE..) if is_bare_share => {
                format!("but a share is at most 1; if it is in per cent, add --column 'COLUMN={name}:%'")
            }
            Some(MOST_SHARE..) if name.ends_with("_share") => {
                "but a share is at most 100%; divide a sum over cores by their number".into()
            }
            value => return Ok(value),
        };
        Err(Fault::at(row.line, format!("{name} is {}, {cause}", shown(cell))))
    }
}

/// Spreadsheets write these in capitals.
fn is_among_truths(cell: &str) -> bool {
    crate::formats::cells::units::is_among(cell, "true false")
}
