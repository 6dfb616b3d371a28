//! Reads a file of delays.

use std::path::Path;

use super::format::LatencyFormat;
use super::grid;
use super::matrix::{LatencyMatrix, UNMEASURED};
use super::pairs::Pairs;
use super::sites::Measured;
use crate::formats::error::{Fault, FileError, Parsed};
use crate::formats::facts::Facts;
use crate::formats::limits;
use crate::formats::table::sheets::{self, Sheet};
use crate::stats::rounded;

/// A median outside this range suggests another unit than milliseconds.
const LIKELY_ONE_WAY_MS: std::ops::RangeInclusive<f64> = 0.5..=1000.0;

/// Reads a square table or a list of delays, and fills in the pairs that were not measured.
pub fn read_latency(path: &Path, format: &LatencyFormat) -> Result<LatencyMatrix, FileError> {
    Ok(sheets::read(path, limits::SMALL_FILE_BYTES, |sheets| parse(sheets, format))?.0)
}

fn parse(sheets: &[Sheet], format: &LatencyFormat) -> Parsed<LatencyMatrix> {
    let Measured { sites, mut one_way_ms, delays, columns, warnings } = match (Pairs::find(sheets)?, sheets) {
        (Some(pairs), _) => pairs.read(format)?,
        _ if !(format.delay.is_empty() && format.only.is_empty()) => {
            return Err(Fault::whole(
                "is no list of pairs, with columns such as from and to; remove `delay` and `only`",
            ));
        }
        (None, [sheet]) => grid::read(sheet, format)?,
        (None, _) => {
            return Err(Fault::whole("is a folder, whose files must be lists of pairs such as from,to,ms"));
        }
    };
    let (mut blanks, mut zeros) = (0, 0);
    for (at, delay_ms) in one_way_ms.iter_mut().enumerate() {
        if at % (sites.names.len() + 1) == 0 {
            *delay_ms = delay_ms.max(0.0);
        } else if delay_ms.is_nan() || *delay_ms == 0.0 {
            *(if delay_ms.is_nan() { &mut blanks } else { &mut zeros }) += 1;
            *delay_ms = UNMEASURED;
        }
    }
    let mut matrix = LatencyMatrix { names: sites.names, one_way_ms, ..LatencyMatrix::default() };
    if let Some(median_ms) =
        matrix.median_ms().filter(|it| !delays.has_unit && !LIKELY_ONE_WAY_MS.contains(it))
    {
        return Err(Fault::whole(format!(
            "states no unit, and in milliseconds its median delay would be {} ms one way; set `unit` to Seconds, \
             Milliseconds or Microseconds",
            rounded(median_ms)
        )));
    }
    matrix.facts =
        matrix.describe(Facts::new("latencies", &columns, &warnings).with("delays", delays.describe()));
    if blanks + zeros > 0 {
        let reversed = matrix.fill_from_reverse();
        let routed = blanks + zeros - reversed;
        if routed > 0 {
            matrix.fill_through_relays(&sites.lines)?;
        }
        let use_of_routes = if format.fill_by_routes || routed == 0 {
            ""
        } else {
            ", which a run uses only with `fill_by_routes`"
        };
        matrix.facts.warnings.push(format!(
            "unmeasured delays between sites: {blanks} blank and {zeros} zero; {reversed} were taken from the \
             reverse direction and {routed} from the shortest route through a third site{use_of_routes}"
        ));
    }
    Ok(matrix)
}
