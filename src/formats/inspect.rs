//! Reads any file, to show what is understood of it.

use std::path::Path;

use serde::Deserialize;

use super::columns::clock;
use super::curves::{CurveFormat, is_count, read_curve};
use super::error::{Fault, FileError};
use super::facts::Facts;
use super::latency::{LatencyFormat, is_pairs_header, read_latency};
use super::limits;
use super::maps::{read_mask, read_moving_ai, tiled_facts};
use super::outages::{is_outage_header, read_outages};
use super::table::label::Label;
use super::table::{Table, sheets};
use super::text::{files_in, stem_and_extension};
use super::traces::{Ns2Format, OpnetFormat, TableFormat, TraceFormat, has_position, read_trace};

const FORMATS: &str =
    "give a FORMAT: Table, Ns2, BonnMotion, One, Opnet, Curve, Latency, Outages, MovingAi, Tiled or Mask";

/// How to read a file: a trace's format, or one of the other kinds.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "only one is made")]
pub enum FileFormat {
    /// A trace in any format, as in `Trace(Ns2)`.
    Trace(TraceFormat),
    /// A trace with a row for each position.
    Table(TableFormat),
    /// An ns-2 movement script.
    Ns2(Ns2Format),
    /// BonnMotion's `.movements`.
    BonnMotion,
    /// External movement for the ONE simulator.
    One,
    /// OPNET trajectories.
    Opnet(OpnetFormat),
    /// A population curve.
    Curve(CurveFormat),
    /// Delays between sites.
    Latency(LatencyFormat),
    /// An outage log.
    Outages,
    /// A map of the MovingAI benchmarks.
    MovingAi,
    /// A map of the Tiled editor.
    Tiled,
    /// A map as a black-and-white PNG.
    Mask,
}

/// Reads a file in the given format, or in the one that it shows.
pub fn inspect(path: &Path, format: Option<FileFormat>) -> Result<Facts, FileError> {
    let trace = |format| read_trace(path, &format).map(|trace| trace.facts());
    match format.map_or_else(|| format_of(path), Ok)? {
        FileFormat::Trace(format) => trace(format),
        FileFormat::Table(format) => trace(TraceFormat::Table(format)),
        FileFormat::Ns2(format) => trace(TraceFormat::Ns2(format)),
        FileFormat::BonnMotion => trace(TraceFormat::BonnMotion),
        FileFormat::One => trace(TraceFormat::One),
        FileFormat::Opnet(format) => trace(TraceFormat::Opnet(format)),
        FileFormat::Curve(format) => read_curve(path, &format).map(|curve| curve.facts()),
        FileFormat::Latency(format) => read_latency(path, &format).map(|matrix| matrix.facts),
        FileFormat::Outages => read_outages(path).map(|log| log.facts),
        FileFormat::MovingAi => read_moving_ai(path).map(|map| map.facts()),
        FileFormat::Tiled => tiled_facts(path),
        FileFormat::Mask => read_mask(path, false).map(|map| map.facts()),
    }
}

fn format_of(path: &Path) -> Result<FileFormat, FileError> {
    let in_file = |fault: Fault| fault.in_file(path);
    if !path.metadata().map(|it| it.is_file() || it.is_dir()).map_err(Fault::whole).map_err(in_file)? {
        return Err(in_file(Fault::whole(format!("can be read only once; {FORMATS}"))));
    }
    let files = if path.is_dir() { files_in(path)? } else { vec![path.to_owned()] };
    let by_extension = files.iter().find_map(|file| match &stem_and_extension(file).1[..] {
        "trj" => Some(FileFormat::Opnet(OpnetFormat::default())),
        "movements" => Some(FileFormat::BonnMotion),
        "one" => Some(FileFormat::One),
        "map" if path.is_file() => Some(FileFormat::MovingAi),
        "tmx" | "tmj" if path.is_file() => Some(FileFormat::Tiled),
        "png" if path.is_file() => Some(FileFormat::Mask),
        _ => None,
    });
    by_extension.map_or_else(|| sheets::read(path, limits::FILE_BYTES, by_contents).map(|read| read.0), Ok)
}

fn by_contents(sheets: &[sheets::Sheet]) -> Result<FileFormat, Fault> {
    let is_command =
        |line: &str| ["$node_(", "$ns_ at", "$god_"].iter().any(|start| line.trim_start().starts_with(start));
    if sheets[0].text.lines().take(200).any(is_command) {
        return Ok(FileFormat::Ns2(Ns2Format::default()));
    }
    let is_trace = |labels: &[Label]| {
        has_position(labels, &TableFormat::default()) && labels.iter().any(clock::may_be_time)
    };
    let mut table = Table::open(sheets, &[], &|labels| is_trace(labels) || is_outage_header(labels))?;
    table.is_ragged = true;
    let (labels, opening) = (&table.labels, table.opening()?);
    let has_time = !clock::candidates(&table, &[])?.is_empty();
    let has_counts = labels.iter().any(is_count);
    let is_square = opening.iter().map(|row| row.cells.len()).max() >= Some(opening.len());
    let has_bounds =
        matches!(table.width(), 6 | 8) && opening.iter().skip(1).all(|row| matches!(row.cells.len(), 4 | 5));
    let is_named = table.has_header() || opening[0].values() < opening[0].cells.len();
    Ok(if is_trace(labels) || (has_time && labels.iter().any(|label| label.mentions("x"))) {
        FileFormat::Table(TableFormat::default())
    } else if is_outage_header(labels)
        && !has_counts
        && !labels.iter().any(|it| it.mentions("rtt latency ping"))
    {
        FileFormat::Outages
    } else if is_pairs_header(labels) {
        FileFormat::Latency(LatencyFormat::default())
    } else if has_time || has_counts || (table.width() == 2 && !is_square) {
        FileFormat::Curve(CurveFormat::default())
    } else if !table.has_header() && has_bounds {
        FileFormat::One
    } else if is_named || is_square {
        FileFormat::Latency(LatencyFormat::default())
    } else {
        return Err(Fault::whole(format!("has no header that says what it holds; {FORMATS}")));
    })
}
