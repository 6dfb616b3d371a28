//! A column of numbers: its decimal mark, and its unit.

use crate::formats::cells::numbers::{Decimal, is_number};
use crate::formats::cells::stamps::duration_s;
use crate::formats::cells::units::{self, Dimension, is_among};
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::Table;
use crate::formats::table::label::words_of;

pub const DECIMAL_ADVICE: &str = "set `decimal_comma` to true or false";

/// The mark that the user states or, failing that, that of the first cell of `columns` that fits only one. Counts
/// are mostly whole, so among them even `1.234` is in doubt. `advice` ends the message then.
pub fn decimal_of(
    table: &Table,
    columns: &[usize],
    are_counts: bool,
    comma: Option<bool>,
    advice: &str,
) -> Parsed<Decimal> {
    let are_counts = are_counts && !table.is_json();
    // Where a spreadsheet would write decimal commas, a point may group thousands.
    let may_group = b";\t".contains(&table.separator());
    if let Some(comma) = comma {
        return Ok(if comma { Decimal::Comma } else { Decimal::Point });
    } else if !(are_counts || table.may_hold(',') || (may_group && table.may_hold('.'))) {
        return Ok(Decimal::Point);
    }
    // For each column, whether it has a whole number, and its first cell like 1.234.
    let (mut doubt, mut mixes) = (None, vec![(false, None); columns.len()]);
    let proven = table.find(|row| {
        for (&column, (has_whole, pointed)) in columns.iter().zip(&mut mixes) {
            let cell = row.cell(column);
            if !cell.bytes().any(|byte| byte == b'.' || byte == b',') {
                *has_whole |= !cell.is_empty();
                continue;
            }
            let number = units::split(cell).map_or(cell, |(number, _)| number);
            match (Decimal::Point.parse(number), Decimal::Comma.parse(number)) {
                (Some(_), None) => return Ok(Some(Decimal::Point)),
                (None, Some(_)) => return Ok(Some(Decimal::Comma)),
                (Some(_), Some(_)) if (are_counts && number == cell) || cell.contains(',') => {
                    doubt.get_or_insert_with(|| (row.line, shown(cell)));
                }
                (Some(_), Some(_)) => _ = pointed.get_or_insert_with(|| (row.line, shown(cell))),
                _ => {}
            }
        }
        Ok(None)
    })?;
    // A program that writes three decimals does so in every cell.
    let mixed = mixes.into_iter().find_map(|(has_whole, pointed)| pointed.filter(|_| has_whole && may_group));
    match (proven, doubt, mixed) {
        (Some(mark), ..) => Ok(mark),
        (None, None, None) => Ok(Decimal::Point),
        // Spreadsheets separate by semicolons because the comma is taken.
        (None, Some(_), _) if !are_counts && table.separator() == b';' => Ok(Decimal::Comma),
        (None, Some((line, cell)), _) | (None, _, Some((line, cell))) => {
            Err(Fault::at(line, format!("{cell} may have decimals or be in thousands; {advice}")))
        }
    }
}

/// What a file says of a column's unit.
pub enum Stated {
    Nothing,
    Scale(f64),
    /// A unit of unknown size, or two that disagree.
    Unsized(String),
}

impl Stated {
    /// From the column's name or the row of units, then from its cells, then from the title.
    pub fn of(table: &Table, column: usize, dimension: Dimension) -> Parsed<Self> {
        let label = &table.labels[column];
        if let Some(unit) = &label.unit {
            if let Some(scale) = dimension.scale(unit) {
                return Ok(Self::Scale(scale));
            } else if dimension.is_unsized(unit) || (label.has_unit_cell && dimension != Dimension::Count) {
                return Ok(Self::Unsized(unit.clone()));
            }
        }
        // Of "640" and "1.2 k" the first is plainly not in thousands.
        if dimension == Dimension::Count {
            return Ok(Self::Nothing);
        }
        let opening = table.opening()?;
        let in_cells =
            opening.iter().filter_map(|row| units::split(row.cell(column)).filter(|it| is_number(it.0)));
        let scales: Vec<_> = in_cells.filter_map(|(_, unit)| dimension.scale(unit)).collect();
        let is_bare = |cell: &str| is_number(cell) && cell.contains(|it| ('1'..='9').contains(&it));
        match scales.first() {
            Some(&first) if scales.iter().all(|&scale| scale == first) => Ok(Self::Scale(first)),
            Some(_) if opening.iter().any(|row| is_bare(row.cell(column))) => {
                Ok(Self::Unsized("mixed units".into()))
            }
            Some(&first) => Ok(Self::Scale(first)),
            None => Ok(Self::in_titles(table, column, dimension)),
        }
    }

    /// As in `# positions in cm` or `units: s, m`.
    fn in_titles(table: &Table, column: usize, dimension: Dimension) -> Self {
        let subjects = match dimension {
            Dimension::Time => "time times timestamp timestamps t",
            _ => "position positions coordinate coordinates coords x y",
        };
        let mut found: Vec<(String, Option<f64>)> = Vec::new();
        for title in table.titles() {
            let is_list = words_of(title).first().is_some_and(|first| is_among(first, "unit units"));
            for clause in title.split([',', ';']).filter(|clause| !clause.contains('/')) {
                let words = words_of(clause);
                let is_subject =
                    |word: &String| is_among(word, subjects) || table.labels[column].words == [word.clone()];
                let start =
                    if is_list { Some(0) } else { words.iter().position(is_subject).map(|at| at + 1) };
                let after = &words[start.unwrap_or(words.len())..];
                // A number before it makes it an amount, as in "positions every 5 m".
                let unit = after.iter().take_while(|word| !is_number(word)).find(|word| {
                    let is_unit = dimension.scale(word).is_some() || dimension.is_unsized(word);
                    let is_announced =
                        [format!("in {word}"), format!("({word})"), format!("[{word}]"), format!(": {word}")];
                    let is_announced =
                        is_list || is_announced.iter().any(|form| clause.to_lowercase().contains(form));
                    is_unit && is_announced && !(dimension == Dimension::Time && *word == "m")
                });
                found.extend(unit.map(|unit| (unit.clone(), dimension.scale(unit))));
            }
        }
        found.dedup_by(|a, b| a.1 == b.1);
        match &found[..] {
            [] => Self::Nothing,
            [(_, Some(scale))] => Self::Scale(*scale),
            _ => Self::Unsized(found.iter().map(|it| it.0.as_str()).collect::<Vec<_>>().join(" or ")),
        }
    }
}

/// How one column's cells become numbers.
#[derive(Clone, Copy)]
pub struct Measure {
    pub decimal: Decimal,
    pub dimension: Dimension,
    /// The size of the column's unit.
    pub scale: f64,
    /// The setting that gave `scale`, if one did.
    pub given_by: Option<&'static str>,
}

impl Measure {
    pub fn new(decimal: Decimal, dimension: Dimension, scale: f64) -> Self {
        Self { decimal, dimension, scale, given_by: None }
    }

    /// A finite number, in the column's unit.
    #[inline]
    pub fn read(&self, cell: &str, line: u32, what: &str) -> Parsed<f64> {
        match self.decimal.parse(cell) {
            Some(value) => Ok(value),
            None => self.with_unit(cell).map_err(|cause| Fault::at(line, format!("{what} is {cause}"))),
        }
    }

    /// A number from 0 to `most`, times the size of its unit.
    pub fn scaled_within(&self, cell: &str, line: u32, what: &str, most: f64) -> Parsed<f64> {
        match self.read(cell, line, what)? * self.scale {
            value if (0.0..=most).contains(&value) => Ok(value + 0.0),
            _ => Err(Fault::at(line, format!("{what} is {}; allowed: 0 to {most}", shown(cell)))),
        }
    }

    #[cold]
    fn with_unit(&self, cell: &str) -> Result<f64, String> {
        let (number, unit) = units::split(cell).unwrap_or((cell, ""));
        let own = self.decimal.parse(number).zip(self.dimension.scale(unit));
        let is_duration = self.dimension == Dimension::Time && !unit.is_empty();
        match (own.or_else(|| Some((duration_s(cell).filter(|_| is_duration)?, 1.0))), self.given_by) {
            (Some((_, scale)), Some(setting)) if scale != self.scale => Err(format!(
                "{}, which has another unit than `{setting}` says; remove that setting",
                shown(cell)
            )),
            (Some((value, scale)), _) if (value * (scale / self.scale)).is_finite() => {
                Ok(value * (scale / self.scale))
            }
            _ if cell.is_empty() => Err("blank".into()),
            _ if is_number(number) && self.decimal.parse(number).is_none() => {
                Err(format!("{}, but the file has the other decimal mark", shown(cell)))
            }
            _ => Err(format!("{}, which is not a finite number in a known unit", shown(cell))),
        }
    }
}
