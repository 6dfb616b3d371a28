//! A map's walls and water, as a bounded number of rectangles.

use crate::formats::Tile;
use crate::world::Terrain;

/// Its left, low, right and high edge in metres, and whether it is water.
pub(crate) type Obstacle = ([f32; 4], bool);

/// From a picture of at most `most_side` points each way. Like runs of successive rows make one rectangle.
pub(super) fn obstacles(terrain: &Terrain, most_side: u32) -> Vec<Obstacle> {
    let (size, mut all, mut below) = (terrain.size(), Vec::<Obstacle>::new(), Vec::new());
    let step = (size[0].max(size[1]) as u32).div_ceil(most_side) as i32;
    let edge_m = |axis: usize, at: i32| (f64::from(at.min(size[axis])) * terrain.tile_m()) as f32;
    for row in (0..size[1]).step_by(step as usize) {
        let middle = |column: i32| [(column + step / 2).min(size[0] - 1), (row + step / 2).min(size[1] - 1)];
        let points: Vec<_> = (0..size[0])
            .step_by(step as usize)
            .map(|column| (column, terrain.kind(middle(column))))
            .collect();
        let runs = points.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 != Tile::Open);
        let place = |run: &[(i32, Tile)]| {
            let [left_m, right_m] = [run[0].0, run[run.len() - 1].0 + step].map(|column| edge_m(0, column));
            let is_water = run[0].1 == Tile::Water;
            let is_alike =
                |&at: &usize| (all[at].0[0], all[at].0[2], all[at].1) == (left_m, right_m, is_water);
            let at = below.iter().copied().find(is_alike).unwrap_or(all.len());
            all.extend((at == all.len()).then_some(([left_m, edge_m(1, row), right_m, 0.0], is_water)));
            all[at].0[3] = edge_m(1, row + step);
            at
        };
        below = runs.map(place).collect();
    }
    all
}
