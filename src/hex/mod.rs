//! A rectangle covered with pointy-top hexagons.

mod reach;

pub(crate) use reach::{AROUND, Reach};

/// A hexagon's number: `row * columns + column`.
pub type Cell = u32;

pub(crate) const SQRT_3: f64 = 1.732_050_807_568_877_2;

/// Adding this rounds to a whole number and leaves it in the low bits; unlike `round`, it vectorises everywhere.
pub(crate) const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// The hexagons over a world. Cell 0 is centred on the origin, and odd rows are shifted right by half a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HexGrid {
    radius_m: f64,
    size_m: [f64; 2],
    columns: u32,
    rows: u32,
    columns_per_m: f64,
    row_pairs_per_m: f64,
}

impl HexGrid {
    /// The most cells that a world may have.
    pub const MOST_CELLS: usize = 50_000_000;

    /// Covers a rectangle with hexagons of the given centre-to-corner radius.
    /// Gives `None` if that takes more than [`Self::MOST_CELLS`].
    pub fn new(size_m: [f64; 2], radius_m: f64) -> Option<Self> {
        let columns = (size_m[0] / (SQRT_3 * radius_m) + 0.501).floor() + 1.0;
        // A row's hexagons reach one radius, two thirds of the row spacing, below their centres.
        let rows = (size_m[1] / (1.5 * radius_m) + 0.668).floor() + 1.0;
        (columns >= 1.0 && rows >= 1.0 && columns * rows <= Self::MOST_CELLS as f64).then(|| Self {
            radius_m,
            size_m,
            columns: columns as u32,
            rows: rows as u32,
            columns_per_m: 1.0 / (SQRT_3 * radius_m),
            row_pairs_per_m: 1.0 / (3.0 * radius_m),
        })
    }

    /// From a hexagon's centre to its corner.
    pub fn radius_m(&self) -> f64 {
        self.radius_m
    }

    /// The world's width and height.
    pub fn size_m(&self) -> [f64; 2] {
        self.size_m
    }

    /// Cells in a row.
    pub fn columns(&self) -> u32 {
        self.columns
    }

    /// Rows of cells.
    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// How many cells there are.
    pub fn cells(&self) -> usize {
        self.columns as usize * self.rows as usize
    }

    /// The cell that holds a point of the world.
    #[inline(always)]
    pub fn cell_at(&self, at_m: [f64; 2]) -> Cell {
        let ([column, row], _) = self.locate(at_m);
        (row * f64::from(self.columns) + column + ROUNDER).to_bits() as Cell
    }

    /// The column and row of a point's cell, and the way from its centre to the point, in radii.
    #[inline(always)]
    fn locate(&self, [x, y]: [f64; 2]) -> ([f64; 2], [f64; 2]) {
        // Even and odd rows each form a rectangular lattice; the nearer of the two nearest centres wins.
        let round = |value: f64| (value + ROUNDER) - ROUNDER;
        let (u, v) = (x * self.columns_per_m, y * self.row_pairs_per_m);
        let (even_u, even_v, odd_u, odd_v) = (round(u), round(v), round(u - 0.5), round(v - 0.5));
        let is_even = (u - even_u).abs() + 3.0 * (v - even_v).abs() <= 1.0;
        let (column, pair, shift) = if is_even { (even_u, even_v, 0.0) } else { (odd_u, odd_v, 0.5) };
        ([column, 2.0 * (pair + shift)], [(u - column - shift) * SQRT_3, (v - pair - shift) * 3.0])
    }

    /// A cell's column and row.
    #[inline]
    pub fn column_row(&self, cell: Cell) -> [u32; 2] {
        [cell % self.columns, cell / self.columns]
    }

    /// A cell's centre.
    #[inline]
    pub fn centre_m(&self, cell: Cell) -> [f64; 2] {
        let [column, row] = self.column_row(cell);
        let across = f64::from(column) + 0.5 * f64::from(row & 1);
        [across * SQRT_3 * self.radius_m, f64::from(row) * 1.5 * self.radius_m]
    }

    /// The up to six cells that share an edge with this one.
    #[inline]
    pub fn neighbours(&self, cell: Cell) -> impl Iterator<Item = Cell> + use<> {
        let around = self.around(cell);
        [4, 6, 2, 1, 5, 3].into_iter().filter_map(move |side| around[side])
    }

    /// A cell and then those beside it, in opposite pairs; `None` for one beyond the walls.
    #[inline]
    pub(crate) fn around(&self, home: Cell) -> [Option<Cell>; AROUND] {
        let [column, row] = self.column_row(home);
        let shift = (row & 1) as i32;
        let beside = |right: i32, up: i32| {
            let (column, row) = (column.wrapping_add_signed(right), row.wrapping_add_signed(up));
            (column < self.columns && row < self.rows).then(|| row * self.columns + column)
        };
        let (right, left) = (beside(1, 0), beside(-1, 0));
        [
            Some(home),
            right,
            left,
            beside(shift, 1),
            beside(shift - 1, -1),
            beside(shift - 1, 1),
            beside(shift, -1),
        ]
    }

    /// The cells at most `steps` edges away, the cell itself included, as one run of numbers for each row.
    pub fn disc(&self, cell: Cell, steps: u32) -> impl Iterator<Item = std::ops::Range<Cell>> + use<> {
        let [column, row] = self.column_row(cell).map(i64::from);
        let (columns, rows, steps) = (i64::from(self.columns), i64::from(self.rows), i64::from(steps));
        ((row - steps).max(0)..=(row + steps).min(rows - 1)).map(move |other| {
            let (middle, reach) = (2 * column + (row & 1) - (other & 1), 2 * steps - (other - row).abs());
            let (first, end) = (((middle - reach) / 2).max(0), ((middle + reach) / 2 + 1).min(columns));
            (other * columns + first) as Cell..(other * columns + end) as Cell
        })
    }

    /// From a point to the nearest point of a cell's hexagon; 0 inside it.
    #[inline]
    pub fn distance_m(&self, cell: Cell, [x, y]: [f64; 2]) -> f64 {
        let [centre_x, centre_y] = self.centre_m(cell);
        let (x, y) = ((x - centre_x).abs(), (y - centre_y).abs());
        // By symmetry only the upright edge and the slanted one matter: measure against the one that faces the point.
        let slanted = 0.5 * x + 0.5 * SQRT_3 * y;
        let (out, along) = if slanted > x { (slanted, (0.5 * SQRT_3 * x - 0.5 * y).abs()) } else { (x, y) };
        let out = (out - 0.5 * SQRT_3 * self.radius_m).max(0.0);
        let along = (along - 0.5 * self.radius_m).max(0.0);
        (out * out + along * along).sqrt()
    }
}

#[cfg(test)]
mod tests;
