//! The connected pieces of open ground. Players live on the large ones; the small ones are pockets.

use std::collections::VecDeque;
use std::ops::Range;

use super::terrain::{DIRECTIONS, Terrain, TileId};
use crate::block::places;
use crate::formats::Tile;
use crate::stats::rounded;
use crate::world::Draws;

/// A piece is a pocket if the largest has more than this many times its tiles.
const POCKET_RATIO: usize = 10;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Islands {
    /// The tiles of all, island by island.
    ground: Vec<TileId>,
    spans: Vec<Range<usize>>,
    /// By tile: the island of the nearest ground, and that ground.
    island: Vec<u32>,
    nearest: Vec<TileId>,
}

fn pieces(terrain: &Terrain) -> Vec<Vec<TileId>> {
    let (mut is_seen, mut pieces) = (vec![false; terrain.tiles.len()], Vec::new());
    for first in 0..terrain.tiles.len() {
        if terrain.tiles[first] != Tile::Open || std::mem::replace(&mut is_seen[first], true) {
            continue;
        }
        let (mut piece, mut done) = (vec![first as TileId], 0);
        while let Some(&tile) = piece.get(done) {
            let steps =
                places(terrain.moves[tile as usize].into()).map(|direction| terrain.beside(tile, direction));
            let all = steps.chain(terrain.portals.get(&tile).map(|exit| exit.to));
            piece.extend(all.filter(|&next| !std::mem::replace(&mut is_seen[next as usize], true)));
            done += 1;
        }
        pieces.push(piece);
    }
    pieces
}

impl Islands {
    pub fn of(terrain: &Terrain, notes: &mut Vec<String>) -> Self {
        let pieces = pieces(terrain);
        let largest = pieces.iter().map(Vec::len).max().unwrap_or(0);
        let (kept, pockets): (Vec<_>, Vec<_>) =
            pieces.into_iter().partition(|it| it.len() * POCKET_RATIO >= largest);
        let mut all = Self {
            island: vec![NONE; terrain.tiles.len()],
            nearest: vec![NONE; terrain.tiles.len()],
            ..Self::default()
        };
        for (number, piece) in (0..).zip(kept) {
            piece
                .iter()
                .for_each(|&tile| (all.island[tile as usize], all.nearest[tile as usize]) = (number, tile));
            all.spans.push(all.ground.len()..all.ground.len() + piece.len());
            all.ground.extend(piece);
        }
        let mut queue = VecDeque::from(all.ground.clone());
        while let Some(tile) = queue.pop_front() {
            let ([column, row], [columns, rows]) = (terrain.column_row(tile), terrain.size());
            let around = DIRECTIONS.iter().step_by(2).map(|[right, up]| [column + right, row + up]);
            for at in around.filter(|at| (0..columns).contains(&at[0]) && (0..rows).contains(&at[1])) {
                let (from, next) = (tile as usize, terrain.id(at) as usize);
                if all.nearest[next] == NONE {
                    (all.island[next], all.nearest[next]) = (all.island[from], all.nearest[from]);
                    queue.push_back(next as TileId);
                }
            }
        }
        let shut: usize = pockets.iter().map(Vec::len).sum();
        if shut > 0 {
            let percent = rounded(100.0 * shut as f64 / (shut + all.ground.len()) as f64);
            notes.push(format!(
                "{percent}% of the map's open ground lies in closed-off pockets, and has no players"
            ));
        }
        if all.spans.len() > 1 {
            notes.push(format!(
                "the map has {} parts with no way between them; each player stays in its own",
                all.spans.len()
            ));
        }
        all
    }
}

impl Terrain {
    #[inline]
    pub(crate) fn nearest_ground(&self, tile: TileId) -> TileId {
        self.islands.nearest[tile as usize]
    }

    /// Whether players may stand on it.
    #[inline]
    pub(crate) fn is_inhabited(&self, tile: TileId) -> bool {
        self.nearest_ground(tile) == tile
    }

    /// The area on which they may.
    pub(crate) fn ground_m2(&self) -> f64 {
        self.islands.ground.len() as f64 * self.tile_m * self.tile_m
    }

    /// One tile of each island.
    pub(super) fn shores(&self) -> impl Iterator<Item = TileId> {
        self.islands.spans.iter().map(|span| self.islands.ground[span.start])
    }

    fn island_at(&self, at_m: [f64; 2]) -> u32 {
        self.islands.island[self.tile_at(at_m) as usize]
    }

    /// Whether there is a way between the ground nearest to two points.
    pub(in crate::world) fn are_joined(&self, a_m: [f64; 2], b_m: [f64; 2]) -> bool {
        self.islands.spans.len() == 1 || self.island_at(a_m) == self.island_at(b_m)
    }

    /// A point drawn uniformly from all the ground, or from what can be reached from somewhere.
    pub(in crate::world) fn anywhere_m(&self, from_m: Option<[f64; 2]>, draws: &mut Draws) -> [f64; 2] {
        let Islands { ground, spans, .. } = &self.islands;
        let among =
            from_m.map_or(&ground[..], |from_m| &ground[spans[self.island_at(from_m) as usize].clone()]);
        self.anywhere_in_m(among[(draws.unit() * among.len() as f64) as usize], draws)
    }
}
