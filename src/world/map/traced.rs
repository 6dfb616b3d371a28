//! A trace on a map.

use super::Terrain;
use crate::formats::{Tile, Trace};
use crate::stats::rounded;
use crate::validate::{Invalid, require};

/// About this many of a trace's legs are looked at.
const LEGS: usize = 100_000;
/// A line between two samples often cuts a corner that the player went round.
const USUAL_CROSSING_SHARE: f64 = 0.1;

/// Gives a trace the map's origin and size, and a warning if it runs through walls.
pub(in crate::world) fn lay_on(trace: &mut Trace, terrain: &Terrain) -> Result<Option<String>, Invalid> {
    let (first_m, size_m) = (trace.origin_m, terrain.size_m());
    let last_m = [0, 1].map(|axis| first_m[axis] + trace.size_m[axis]);
    let fits = (0..2).all(|axis| first_m[axis] >= 0.0 && last_m[axis] <= size_m[axis] * (1.0 + 1e-12));
    require(fits, "mobility.path", || {
        let [[left, low], [right, high], [width, height]] =
            [first_m, last_m, size_m].map(|it| it.map(rounded));
        format!(
            "reaches from ({left}, {low}) to ({right}, {high}) m, beyond the map's (0, 0) to ({width}, {height}) m; is an axis flipped, or is metres_per_unit or metres_per_tile wrong?"
        )
    })?;
    for sample in &mut trace.samples {
        sample.at_m = [0, 1].map(|axis| sample.at_m[axis] + first_m[axis]);
    }
    (trace.origin_m, trace.size_m) = ([0.0; 2], size_m);

    let in_walls = |turn: &dyn Fn([f64; 2]) -> [f64; 2]| {
        let walled =
            trace.samples.iter().filter(|it| terrain.kind(terrain.under(turn(it.at_m))) != Tile::Open);
        walled.count() as f64 / trace.samples.len() as f64
    };
    let legs = trace.tracks.iter().flat_map(|track| trace.samples[track.samples.clone()].windows(2));
    let walks = legs.filter(|leg| leg[0].at_m != leg[1].at_m && leg[0].time_s < leg[1].time_s);
    let crossing: Vec<bool> = walks
        .step_by(trace.samples.len() / LEGS + 1)
        .map(|leg| !terrain.sees(leg[0].at_m, leg[1].at_m))
        .collect();
    let crossing = crossing.iter().filter(|&&it| it).count() as f64 / crossing.len().max(1) as f64;
    let (standing, flipped) = (in_walls(&|at_m| at_m), in_walls(&|[x, y]| [x, size_m[1] - y]));
    Ok((standing > 0.0 || crossing > USUAL_CROSSING_SHARE).then(|| {
        let [standing, crossing, flipped] = [standing, crossing, flipped].map(|share| rounded(100.0 * share));
        format!(
            "the trace runs through walls, and is replayed so: {standing}% of its samples are in a wall or water, and {crossing}% of its moves cross a wall. Is an axis flipped? y must grow with the map's rows; with y flipped, {flipped}% of the samples would be in one"
        )
    }))
}
