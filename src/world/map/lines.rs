//! Straight lines over the tiles: of sight, of a walk, and of a flight to the first wall.

use super::terrain::{MARGIN, Terrain};
use crate::formats::Tile;

impl Terrain {
    pub(super) fn count_walls(&self) -> Vec<u32> {
        let width = self.columns as usize + 1;
        let mut before = vec![0; width * (self.rows as usize + 1)];
        for (row, tiles) in self.tiles.chunks(width - 1).enumerate() {
            let mut in_row = 0;
            for (corner, &tile) in ((row + 1) * width + 1..).zip(tiles) {
                in_row += u32::from(tile == Tile::Wall);
                before[corner] = before[corner - width] + in_row;
            }
        }
        before
    }

    /// Whether the rectangle with these tiles at its corners has no wall.
    #[inline]
    fn is_bare(&self, a: [i32; 2], b: [i32; 2]) -> bool {
        let [[left, right], [low, high]] =
            [0, 1].map(|axis| [a[axis].min(b[axis]), a[axis].max(b[axis]) + 1]);
        let before =
            |column: i32, row: i32| self.walls_before[(row * (self.columns as i32 + 1) + column) as usize];
        before(right, high) + before(left, low) == before(left, high) + before(right, low)
    }

    /// Whether no wall lies within a distance of a point, on either axis.
    #[inline]
    pub(crate) fn is_bare_around(&self, at_m: [f64; 2], reach_m: f64) -> bool {
        self.is_bare(self.under(at_m.map(|it| it - reach_m)), self.under(at_m.map(|it| it + reach_m)))
    }

    /// Whether the line between two points crosses no wall. It may touch a corner, but not pass between two walls that do.
    #[inline]
    pub(crate) fn sees(&self, a_m: [f64; 2], b_m: [f64; 2]) -> bool {
        // Both ends take the same steps, so that rounding cannot make sight one-way.
        let ends_m = if a_m <= b_m { [a_m, b_m] } else { [b_m, a_m] };
        let ends = ends_m.map(|at_m| self.under(at_m));
        self.is_bare(ends[0], ends[1])
            || self.is_clear(ends_m, ends, 0.0, |tile| tile != Tile::Wall, |a, b| a || b)
    }

    /// Whether the line between two points is all on open ground, and cuts no corner.
    pub(in crate::world) fn can_walk(&self, from_m: [f64; 2], to_m: [f64; 2]) -> bool {
        let ends_m = [from_m, to_m];
        self.is_clear(
            ends_m,
            ends_m.map(|at_m| self.under(at_m)),
            MARGIN / 2.0,
            |tile| tile == Tile::Open,
            |a, b| a && b,
        )
    }

    /// Goes through the tiles of a line. Where it meets a corner, or comes within `slack` tiles of one, `squeezes` decides
    /// from whether the two tiles beside that let it through.
    #[inline]
    fn is_clear(
        &self,
        [from_m, to_m]: [[f64; 2]; 2],
        [from, to]: [[i32; 2]; 2],
        slack: f64,
        lets_through: impl Fn(Tile) -> bool,
        squeezes: impl Fn(bool, bool) -> bool,
    ) -> bool {
        let span = [0, 1].map(|axis| (to_m[axis] - from_m[axis]).abs());
        let to_edge = |axis: usize| {
            (f64::from(from[axis] + i32::from(to[axis] > from[axis])) - from_m[axis] / self.tile_m).abs()
        };
        // Negative while the next edge across x comes before the next across y.
        let (mut lead, slack) = (to_edge(0) * span[1] - to_edge(1) * span[0], slack * span[0].max(span[1]));
        let [mut columns, mut rows] = [0, 1].map(|axis| (to[axis] - from[axis]).abs());
        let (right, up) = ((to[0] - from[0]).signum(), (to[1] - from[1]).signum() * self.columns as i32);
        let (mut tile, passes) = (self.id(from) as i32, |tile: i32| lets_through(self.tiles[tile as usize]));
        while passes(tile) {
            if columns + rows == 0 {
                return true;
            }
            let goes_right = columns > 0 && (rows == 0 || lead <= slack);
            let goes_up = rows > 0 && (columns == 0 || lead >= -slack);
            if goes_right && goes_up && !squeezes(passes(tile + right), passes(tile + up)) {
                return false;
            }
            tile += i32::from(goes_right) * right + i32::from(goes_up) * up;
            lead += f64::from(goes_right) * span[1] - f64::from(goes_up) * span[0];
            (columns, rows) = (columns - i32::from(goes_right), rows - i32::from(goes_up));
        }
        false
    }

    /// How long a flight lasts, up to `most_s`, and the axis on which a wall or water then turns it.
    pub(in crate::world) fn first_wall(
        &self,
        from_m: [f64; 2],
        velocity_mps: [f64; 2],
        most_s: f64,
    ) -> (f64, [bool; 2]) {
        let mut at = self.under(from_m);
        loop {
            let until_s = |axis: usize, short: f64| match velocity_mps[axis] {
                0.0 => f64::INFINITY,
                speed_mps => {
                    let edge = f64::from(at[axis]) + if speed_mps > 0.0 { 1.0 - short } else { short };
                    (edge * self.tile_m - from_m[axis]) / speed_mps
                }
            };
            let axis = usize::from(until_s(1, 0.0) < until_s(0, 0.0));
            let near_s = until_s(axis, MARGIN).max(0.0);
            if near_s >= most_s {
                return (most_s, [false; 2]);
            }
            at[axis] += if velocity_mps[axis] > 0.0 { 1 } else { -1 };
            if self.kind(at) != Tile::Open {
                return (near_s, [axis == 0, axis == 1]);
            }
        }
    }
}
