//! Reads a population curve.

use std::path::Path;

use super::columns::Columns;
use super::format::{ANY, CurveFormat};
use super::points::{self, Count};
use super::series::refuse_several;
use crate::formats::cells::{is_missing, is_total};
use crate::formats::columns::series::Groups;
use crate::formats::error::{Fault, FileError, Parsed};
use crate::formats::facts::{Facts, duration, median};
use crate::formats::limits;
use crate::formats::table::Table;
use crate::formats::table::label::{Label, named};
use crate::formats::table::sheets::{self, Sheet};
use crate::stats::rounded;

/// A step longer than this many usual steps is reported as a gap.
const GAP_STEPS: f64 = 1.75;

/// A measured population.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// Seconds from the first point, and players. There are at least two, in time order, not all zero.
    pub points: Vec<(f64, f64)>,
    /// The columns that were read, and as what.
    pub columns: Vec<String>,
    /// What was left out or filled in.
    pub warnings: Vec<String>,
}

/// Reads a population curve.
pub fn read_curve(path: &Path, format: &CurveFormat) -> Result<Curve, FileError> {
    format.validate().map_err(|invalid| Fault::whole(invalid).in_file(path))?;
    sheets::read(path, limits::SMALL_FILE_BYTES, |sheets| parse(sheets, format)).map(|(curve, _)| curve)
}

fn parse(sheets: &[Sheet], format: &CurveFormat) -> Parsed<Curve> {
    let names: Vec<_> = [&format.time, &format.players].into_iter().filter(|name| !name.is_empty()).collect();
    let is_header =
        |labels: &[Label]| !names.is_empty() && names.iter().all(|name| !named(labels, name).is_empty());
    let mut table = Table::open(sheets, &format.header, &is_header)?;
    table.keep_only(&format.only)?;
    let columns = Columns::of(&table, format)?;
    let mut curve = Curve::default();
    curve
        .columns
        .extend([columns.clock.describe(&table), format!("players {}", table.name(columns.players))]);
    curve.columns.extend(columns.series.map(|series| format!("summed over {}", table.name(series))));

    let mut counts = curve.counts_in(&table, &columns)?;
    if format.series == ANY {
        let used = [&columns.clock.columns[..], &[columns.players]].concat();
        refuse_several(&table, &used, &counts, format.duplicates)?;
    }
    counts.sort_by(|a, b| a.series.cmp(&b.series).then(a.time_s.total_cmp(&b.time_s)));
    let each =
        counts.chunk_by_mut(|a, b| a.series == b.series).map(|it| points::settled(it, format.duplicates));
    let (lines, clashes): (Vec<_>, Vec<_>) = each.collect::<Parsed<_>>()?;
    if let clashes @ 1.. = clashes.iter().sum::<usize>() {
        let rule = format.duplicates;
        curve
            .warnings
            .push(format!("times with several counts, settled by `duplicates: {rule:?}`: {clashes}"));
    }
    curve.warn_of_gaps(&lines);
    curve.points = points::sum(lines);
    if curve.points.len() < 2 {
        return Err(Fault::whole("needs a number of players at two times or more"));
    }
    if curve.points.iter().all(|&(_, players)| players == 0.0) {
        return Err(Fault::whole(format!("has only zeros in column {}", table.name(columns.players))));
    }
    Ok(curve)
}

impl Curve {
    /// What was understood.
    pub fn facts(&self) -> Facts {
        let players = || self.points.iter().map(|point| point.1);
        let [least, most] =
            [players().fold(f64::INFINITY, f64::min), players().fold(0.0, f64::max)].map(rounded);
        Facts::new("a population curve", &self.columns, &self.warnings)
            .with("points", rounded(self.points.len() as f64))
            .with("span", duration(self.points.last().map_or(0.0, |point| point.0)))
            .with("players", format!("{least} to {most}"))
    }

    /// In the file's order, with times from the earliest.
    fn counts_in(&mut self, table: &Table, columns: &Columns) -> Parsed<Vec<Count>> {
        let (mut counts, mut blanks, mut groups) = (Vec::new(), 0, Groups::default());
        table.for_each(|row| {
            let (time_s, cell, line) = (columns.clock.read(row)?, row.cell(columns.players), row.line);
            if is_missing(cell) {
                blanks += 1;
                return Ok(());
            }
            let players =
                columns.counts.scaled_within(cell, line, "the number of players", limits::CURVE_PLAYERS)?;
            let series = columns.series.map_or(0, |column| groups.add(row.cell(column), time_s));
            if columns
                .series
                .is_some_and(|at| is_total(row.cell(at)) || row.cell(at).eq_ignore_ascii_case("all"))
            {
                return Err(Fault::at(
                    line,
                    "this row is a total, which the sum would count twice; read the totals alone with `only`",
                ));
            }
            counts.push(Count { time_s, players, line, series });
            Ok(())
        })?;
        if blanks > 0 {
            self.warnings.push(format!("rows left out for having no number of players: {blanks}"));
        }
        let start = counts.iter().map(|count| count.time_s).fold(f64::INFINITY, f64::min);
        for count in &mut counts {
            count.time_s = (count.time_s - start) * columns.clock.seconds_per_unit() + 0.0;
            if count.time_s > limits::SPAN_S {
                let cause =
                    format!("is {:e} s after the start; the limit is {:e} s", count.time_s, limits::SPAN_S);
                return Err(Fault::at(count.line, cause));
            }
        }
        Ok(counts)
    }

    fn warn_of_gaps(&mut self, lines: &[Vec<(f64, f64)>]) {
        let steps_s = || lines.iter().flat_map(|line| line.windows(2)).map(|pair| pair[1].0 - pair[0].0);
        let (usual_s, longest_s) =
            (median(steps_s().collect()).unwrap_or(0.0), steps_s().fold(0.0, f64::max));
        if let gaps @ 1.. = steps_s().filter(|&step_s| step_s > GAP_STEPS * usual_s).count() {
            self.warnings.push(format!(
                "gaps bridged by a straight line (the usual step is {usual_s} s, the longest {longest_s} s): {gaps}"
            ));
        }
    }
}
