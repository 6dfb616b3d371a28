//! Where the sectors lie: on the world's cells, or as the Sectorizer cuts a map.

use std::sync::Arc;

use rayon::iter::Either;
use rayon::prelude::*;

use super::control::NOWHERE;
use crate::hex::{Cell, HexGrid};
use crate::world::{Sectorized, Terrain, World};

/// Sectors are numbered as cells are.
#[derive(Clone)]
pub(super) enum Sectoring {
    Cells(HexGrid),
    Cut(Arc<(Arc<Terrain>, Sectorized)>),
}

impl Sectoring {
    pub(super) fn new(world: &World, side_m: Option<f64>) -> Self {
        match world.terrain().zip(side_m) {
            Some((terrain, side_m)) => {
                Self::Cut(Arc::new((Arc::clone(terrain), Sectorized::new(terrain, side_m))))
            }
            None => Self::Cells(*world.grid()),
        }
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Cells(grid) => grid.cells(),
            Self::Cut(cut) => cut.1.adjacent.len(),
        }
    }

    pub(super) fn of(&self, world: &World, slot: usize) -> Cell {
        match self {
            Self::Cells(_) => world.cells()[slot],
            Self::Cut(cut) => cut.1.of_tile[cut.0.tile_at(world.at_m(slot as u32)) as usize],
        }
    }

    /// The players that have walked into another sector. `was` gives each one's last, or `NOWHERE` if it is new.
    pub(super) fn walkers(&self, world: &World, was: impl Fn(usize) -> Cell + Sync) -> Vec<usize> {
        match self {
            Self::Cells(_) => world.edits().crossed.iter().map(|crossing| crossing.slot as usize).collect(),
            Self::Cut(_) => (0..world.len())
                .into_par_iter()
                .with_min_len(1 << 14)
                .filter(|&slot| ![NOWHERE, self.of(world, slot)].contains(&was(slot)))
                .collect(),
        }
    }

    /// A sector and those adjacent to it.
    pub(super) fn around(&self, sector: Cell) -> impl Iterator<Item = Cell> {
        std::iter::once(sector).chain(match self {
            Self::Cells(grid) => Either::Left(grid.neighbours(sector)),
            Self::Cut(cut) => Either::Right(cut.1.adjacent[sector as usize].iter().copied()),
        })
    }

    pub(super) fn is_beside(&self, own: Cell, sector: Cell) -> bool {
        own != NOWHERE && self.around(own).any(|other| other == sector)
    }
}
