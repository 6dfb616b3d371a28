//! The cells whose hexagons come within a distance of a point.

use super::{Cell, HexGrid, SQRT_3};
use crate::block::{BLOCK, first_block};

/// A cell and the six beside it.
pub(crate) const AROUND: usize = 7;
/// More than the error of a distance in 32-bit floats, in radii. Rounding must never leave a cell out.
const MARGIN: f64 = 1.0 / (1 << 20) as f64;

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    grid: HexGrid,
    reach_m: f64,
    radii: f32,
}

impl Reach {
    pub(crate) fn new(grid: HexGrid, reach_m: f64) -> Self {
        Self { grid, reach_m, radii: (reach_m / grid.radius_m + MARGIN) as f32 }
    }

    /// Whether it ends in the cells [around](HexGrid::around) a point's own. The next are at least one radius away.
    pub(crate) fn is_short(&self) -> bool {
        self.reach_m < self.grid.radius_m
    }

    /// From the centre of a point's cell to the point, in radii.
    #[inline(always)]
    fn offset(&self, at_m: [f64; 2]) -> [f32; 2] {
        let (_, [x, y]) = self.grid.locate(at_m);
        [x as f32, y as f32]
    }

    /// For a short reach: a bit for each of the cells around a point's own that it touches, given its [`Self::offset`].
    #[inline(always)]
    fn touched(&self, [x, y]: [f32; 2]) -> u32 {
        const HALF_WIDTH: f32 = 0.5 * SQRT_3 as f32;
        // The nearest point of a neighbour is on the edge that the two share.
        let pair = |out: f32, along: f32| {
            let past_end = along.abs() - 0.5;
            let past_end = if past_end > 0.0 { past_end } else { 0.0 };
            let room = self.radii * self.radii - past_end * past_end;
            let is_near = |gap: f32| u32::from(gap * gap <= room);
            is_near(HALF_WIDTH - out) | is_near(HALF_WIDTH + out) << 1
        };
        1 | pair(x, y) << 1
            | pair(y * HALF_WIDTH + 0.5 * x, 0.5 * y - x * HALF_WIDTH) << 3
            | pair(y * HALF_WIDTH - 0.5 * x, 0.5 * y + x * HALF_WIDTH) << 5
    }

    /// [`Self::touched`] for a block of points, in loops that vectorise.
    #[inline(always)]
    pub(crate) fn touched_by(&self, xs_m: &[f64], ys_m: &[f64]) -> [u32; BLOCK] {
        let (mut xs, mut ys, mut touched) = ([0.0; BLOCK], [0.0; BLOCK], [0; BLOCK]);
        let (xs_m, ys_m) = (first_block(xs_m), first_block(ys_m));
        for at in 0..BLOCK {
            [xs[at], ys[at]] = self.offset([xs_m[at], ys_m[at]]);
        }
        for at in 0..BLOCK {
            touched[at] = self.touched([xs[at], ys[at]]);
        }
        touched
    }

    /// For a long reach: the cells that it touches from a point in `home`.
    pub(crate) fn search(&self, home: Cell, at_m: [f64; 2]) -> impl Iterator<Item = Cell> {
        let Self { grid, reach_m, .. } = self;
        // Each ring of cells is another 1.5 radii away.
        let steps = (reach_m / (1.5 * grid.radius_m) + 2.0).min((grid.columns + grid.rows).into());
        grid.disc(home, steps as u32).flatten().filter(move |&cell| grid.distance_m(cell, at_m) <= *reach_m)
    }

    /// The cells that it touches from a point in `home`.
    pub(crate) fn cells(&self, home: Cell, at_m: [f64; 2]) -> Vec<Cell> {
        if !self.is_short() {
            return self.search(home, at_m).collect();
        }
        let (touched, around) = (self.touched(self.offset(at_m)), self.grid.around(home));
        (0..AROUND).filter(|place| touched >> place & 1 == 1).filter_map(|place| around[place]).collect()
    }

    /// False only if it touches a cell from no point in `home`.
    pub(crate) fn may_touch(&self, home: Cell, cell: Cell) -> bool {
        let ([x, y], [to_x, to_y]) = (self.grid.centre_m(home), self.grid.centre_m(cell));
        (x - to_x).abs().max((y - to_y).abs()) <= self.reach_m + 3.0 * self.grid.radius_m
    }

    /// Whether it touches one cell from a point in `home`.
    pub(crate) fn touches(&self, home: Cell, at_m: [f64; 2], cell: Cell) -> bool {
        if !self.is_short() {
            return self.grid.distance_m(cell, at_m) <= self.reach_m;
        }
        let place = self.grid.around(home).iter().position(|&other| other == Some(cell));
        place.is_some_and(|place| self.touched(self.offset(at_m)) >> place & 1 == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    #[test]
    fn the_cells_are_those_found_by_brute_force() {
        let (grid, draws) = (HexGrid::new([200.0; 2], 10.0).unwrap(), Purpose::named("reach"));
        for case in 0..2000 {
            let at_m = [0, 1].map(|axis| (220.0 * draws.unit(1, case, axis) - 10.0).clamp(0.0, 200.0));
            let reach_m = [2.0, 6.0, 9.9, 10.0, 27.0][case as usize % 5];
            let (reach, home, cells) =
                (Reach::new(grid, reach_m), grid.cell_at(at_m), 0..grid.cells() as Cell);
            let within: Vec<_> =
                cells.clone().filter(|&cell| grid.distance_m(cell, at_m) <= reach_m).collect();
            assert_eq!(cells.filter(|&cell| reach.touches(home, at_m, cell)).collect::<Vec<_>>(), within);
            assert!(within.iter().all(|&cell| reach.may_touch(home, cell)));
            assert_eq!(reach.search(home, at_m).collect::<Vec<_>>(), within, "{at_m:?}, {reach_m} m");
        }
    }

    #[test]
    fn a_cell_exactly_at_the_reach_is_touched_anywhere_in_a_large_world() {
        let (grid, draws) = (HexGrid::new([1e7, 5.0], 3.0).unwrap(), Purpose::named("at the reach"));
        for case in 0..2000 {
            let at_m = [0, 1].map(|axis| grid.size_m()[axis] * draws.unit(1, case, axis as u64));
            let home = grid.cell_at(at_m);
            for cell in grid.neighbours(home) {
                let away_m = grid.distance_m(cell, at_m);
                assert!(Reach::new(grid, away_m).touches(home, at_m, cell));
                assert!(!Reach::new(grid, away_m - 1e-5).touches(home, at_m, cell));
            }
        }
    }
}
