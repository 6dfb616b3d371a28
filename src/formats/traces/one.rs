//! The external movement format of the ONE simulator: a line of bounds, then `time id x y`.

use super::recording::{FLAT_WORLD, Recording};
use super::tracks::{Presence, Rules, SameTime};
use crate::formats::cells::numbers::{is_number, number};
use crate::formats::error::{Fault, Parsed};
use crate::formats::table::Table;
use crate::formats::table::layout::{Layout, split};
use crate::formats::table::sheets::Sheet;

const BOUNDS: &str = "minT maxT minX maxX minY maxY";

pub fn parse(sheets: &[Sheet]) -> Parsed<Recording> {
    let [sheet] = sheets else {
        return Err(Fault::whole("is a folder; the format One has all nodes in one file"));
    };
    let rows = split(sheet)?;
    let bounds = rows.opening().into_iter().find(|row| !row.is_comment() && is_number(row.cell(0)));
    let bounds = bounds.ok_or_else(|| Fault::whole(format!("does not start with {BOUNDS}")))?;
    if !matches!(bounds.cells.len(), 6 | 8) || !bounds.cells.iter().all(|cell| is_number(cell)) {
        return Err(Fault::at(
            bounds.line,
            format!("expected {BOUNDS}; without that line, read the file as a Table"),
        ));
    }
    let mut table = Table::of(Layout::from_line(sheet, rows, bounds.line)?.take_header()?);
    table.is_ragged = true;
    let in_3d = bounds.cells.len() == 8;
    let presence = Presence::WhileSampled { logout_gap_s: None };
    let mut recording =
        Recording::new(Rules { presence, same_time: SameTime::JumpAndWarn, may_restart: false }, 1.0);
    table.for_each(|row| {
        if row.cells.len() != 4 && !(in_3d && row.cells.len() == 5) || row.cell(1).is_empty() {
            return Err(Fault::at(row.line, "expected time id x y"));
        }
        let value = |column, what| number(row.cell(column), row.line, what);
        let player = recording.ids.index(row.cell(1), row.line)?;
        recording.push(row.line, player, value(0, "the time")?, [value(2, "x")?, value(3, "y")?])
    })?;
    if in_3d {
        recording.warnings.push(FLAT_WORLD.into());
    }
    Ok(recording)
}
