//! What a map leaves of the world's hexagonal cells.

use std::sync::Arc;

use super::Terrain;
use crate::hex::{Cell, HexGrid, SQRT_3};

/// Points are looked at so closely that several lie along any cell's edge.
const POINTS_A_RADIUS: f64 = 4.0;

/// By cell.
#[derive(Clone)]
pub(crate) struct CellGround {
    /// The share of a whole cell on which players may stand.
    pub open_share: Arc<[f32]>,
    /// A bit for each of its neighbours, in the grid's order, into which one can walk.
    pub passages: Arc<[u8]>,
}

impl CellGround {
    pub(crate) fn new(terrain: &Terrain, grid: &HexGrid) -> Self {
        let each = (POINTS_A_RADIUS * terrain.tile_m / grid.radius_m()).ceil() as usize;
        let step_m = terrain.tile_m / each as f64;
        let point_share = step_m * step_m / (1.5 * SQRT_3 * grid.radius_m() * grid.radius_m());
        let (mut points, mut passages) = (vec![0_u32; grid.cells()], vec![0; grid.cells()]);
        let mut below: Vec<Option<Cell>> = vec![None; terrain.columns as usize * each];
        for row in 0..terrain.rows as usize * each {
            let mut left = None;
            for (column, below) in below.iter_mut().enumerate() {
                let at_m = [column, row].map(|at| (at as f64 + 0.5) * step_m);
                let here = terrain.is_inhabited(terrain.tile_at(at_m)).then(|| grid.cell_at(at_m));
                let others = [std::mem::replace(&mut left, here), std::mem::replace(below, here)];
                let Some(here) = here else { continue };
                points[here as usize] += 1;
                for other in others.into_iter().flatten().filter(|&other| other != here) {
                    for (from, to) in [(here, other), (other, here)] {
                        passages[from as usize] |=
                            grid.neighbours(from).position(|it| it == to).map_or(0, |at| 1 << at);
                    }
                }
            }
        }
        let open_share = points.into_iter().map(|points| (f64::from(points) * point_share) as f32).collect();
        Self { open_share, passages: passages.into() }
    }
}
