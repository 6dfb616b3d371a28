//! The one shape that every map is read into.

use crate::formats::error::{Fault, Parsed};
use crate::formats::facts::Facts;
use crate::formats::limits;
use crate::stats::rounded;

/// What one tile lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    /// Walkers and sight.
    Open,
    /// Sight alone.
    Water,
    /// Nothing.
    Wall,
}

/// A grid of tiles, row by row from the file's first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileMap {
    /// Tiles in a row.
    pub columns: usize,
    /// Rows.
    pub rows: usize,
    /// All of them.
    pub tiles: Vec<Tile>,
    /// What its owner may not expect.
    pub warnings: Vec<String>,
}

impl TileMap {
    /// The reason, if no map may have this size.
    pub(crate) fn check_size(columns: u64, rows: u64) -> Result<(), String> {
        match (1..=limits::TILES).contains(&columns.saturating_mul(rows)) {
            true => Ok(()),
            false => Err(format!("has {columns} by {rows} tiles; allowed: 1 to {} in all", limits::TILES)),
        }
    }

    pub(crate) fn filled(columns: usize, rows: usize, tile: Tile) -> Self {
        Self { columns, rows, tiles: vec![tile; columns * rows], warnings: Vec::new() }
    }

    pub(super) fn open(columns: u64, rows: u64) -> Parsed<Self> {
        Self::check_size(columns, rows).map_err(Fault::whole)?;
        Ok(Self::filled(columns as usize, rows as usize, Tile::Open))
    }

    /// What was understood.
    pub fn facts(&self) -> Facts {
        let share = |tile: Tile| {
            let count = self.tiles.iter().filter(|&&it| it == tile).count();
            format!("{}%", rounded(100.0 * count as f64 / self.tiles.len() as f64))
        };
        Facts::new("a map", &[], &self.warnings)
            .with("tiles", format!("{} by {}", self.columns, self.rows))
            .with("open", share(Tile::Open))
            .with("water", share(Tile::Water))
            .with("walls", share(Tile::Wall))
    }
}
