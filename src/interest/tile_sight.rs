//! Visibility from tile to tile, worked out beforehand.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::zones::Zones;
use crate::plane::apart_m2;
use crate::validate::Invalid;
use crate::world::Terrain;

/// Where in a square it is looked at from: the middle first, since that most often settles it.
const LOOKOUTS: [[f64; 2]; 5] = [[0.5, 0.5], [0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

/// The players in the squares that can be seen from a player's own.
///
/// A square's lookouts are the middles of the open tiles nearest to its corners and to its centre. Two squares see each
/// other if a lookout of one sees a lookout of the other within `radius_m`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TileSight {
    /// A square's side. It is rounded to whole tiles of the map.
    pub side_m: f64,
    /// How far a player sees.
    pub radius_m: f64,
}

impl Default for TileSight {
    fn default() -> Self {
        Self { side_m: 12.0, radius_m: 50.0 }
    }
}

fn lookouts_m(terrain: &Terrain, first: [i32; 2], side: i32) -> Vec<[f64; 2]> {
    let [columns, rows] = [0, 1].map(|axis| first[axis]..terrain.size()[axis].min(first[axis] + side));
    let tiles = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
    let open_m: Vec<_> = tiles
        .filter(|&at| terrain.is_inhabited(terrain.id(at)))
        .map(|at| terrain.point_m(at, [0.5; 2]))
        .collect();
    let mut lookouts_m = Vec::new();
    for shares in LOOKOUTS {
        let ideal_m =
            [0, 1].map(|axis| (f64::from(first[axis]) + shares[axis] * f64::from(side)) * terrain.tile_m());
        let nearest_m =
            open_m.iter().copied().min_by(|&a, &b| apart_m2(a, ideal_m).total_cmp(&apart_m2(b, ideal_m)));
        lookouts_m.extend(nearest_m.filter(|it| !lookouts_m.contains(it)));
    }
    lookouts_m
}

impl TileSight {
    pub(super) fn zones(&self, terrain: &Arc<Terrain>) -> Result<Zones, Invalid> {
        let (size, [width_m, height_m]) = (terrain.size(), terrain.size_m());
        let side = ((self.side_m / terrain.tile_m()).round() as i32).clamp(1, size[0].max(size[1]));
        let side_m = f64::from(side) * terrain.tile_m();
        Zones::check("side_m", width_m * height_m, side_m * side_m, self.radius_m)?;
        let [columns, rows] = size.map(|tiles| (tiles + side - 1) / side);
        let squares =
            || (0..columns * rows).into_par_iter().map(|square| [square % columns, square / columns]);
        let lookouts_m: Vec<_> =
            squares().map(|at| lookouts_m(terrain, at.map(|it| it * side), side)).collect();
        let reach = (self.radius_m / side_m).ceil().min(columns.max(rows).into()) as i32;
        let seen_from = |[column, row]: [i32; 2]| {
            let own = row * columns + column;
            let near = (row..rows.min(row + reach + 1)).flat_map(|row| {
                ((column - reach).max(0)..columns.min(column + reach + 1))
                    .map(move |column| row * columns + column)
            });
            let sees = |&other: &i32| {
                let sees =
                    |a_m, b_m| apart_m2(a_m, b_m) <= self.radius_m * self.radius_m && terrain.sees(a_m, b_m);
                lookouts_m[own as usize]
                    .iter()
                    .any(|&a_m| lookouts_m[other as usize].iter().any(|&b_m| sees(a_m, b_m)))
            };
            near.filter(|&other| other > own).filter(sees).map(|other| other as u32).collect()
        };
        let (lists, terrain): (Vec<Vec<u32>>, _) = (squares().map(seen_from).collect(), Arc::clone(terrain));
        Ok(Zones::new(&lists, move |at_m| {
            let [column, row] = terrain.under(at_m);
            (row / side * columns + column / side) as u32
        }))
    }
}
