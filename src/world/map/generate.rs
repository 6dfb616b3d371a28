//! Towns and dungeons from a seed. The middle of each is open, and all its ground is connected.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::formats::{Tile, TileMap};
use crate::random::{Purpose, Stream};
use crate::validate::{Checked, within};

const PLAN: Purpose = Purpose::named("generated map");

/// The size of a generated map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Generated {
    /// Tiles along x.
    pub columns: u32,
    /// Tiles along y.
    pub rows: u32,
    /// A tile's side.
    pub metres_per_tile: f64,
    /// Its own, so that a run's replications share one map.
    pub seed: u64,
}

impl Default for Generated {
    fn default() -> Self {
        Self { columns: 256, rows: 256, metres_per_tile: 4.0, seed: 1 }
    }
}

/// Columns and rows.
type Plot = [Range<usize>; 2];

fn middle(plot: &Plot) -> [usize; 2] {
    [0, 1].map(|axis| plot[axis].start.midpoint(plot[axis].end))
}

fn around(at: [usize; 2], reach: usize) -> Plot {
    at.map(|at| at.saturating_sub(reach)..at + reach + 1)
}

fn shrunk(plot: &Plot, by: usize) -> Plot {
    [0, 1].map(|axis| plot[axis].start + by..plot[axis].end - by)
}

struct Builder {
    map: TileMap,
    dice: Stream,
}

impl Builder {
    fn whole(&self) -> Plot {
        [0..self.map.columns, 0..self.map.rows]
    }

    fn roll(&mut self, range: Range<usize>) -> usize {
        self.dice.random_range(range.start as u32..range.end as u32) as usize
    }

    fn fill(&mut self, [columns, rows]: &Plot, tile: Tile) {
        let width = self.map.columns;
        for row in rows.start..rows.end.min(self.map.rows) {
            self.map.tiles[row * width..][columns.start.min(width)..columns.end.min(width)].fill(tile);
        }
    }

    /// Halves a plot across its longer side, with a gap, unless neither side is above `most`.
    fn split(&mut self, plot: &Plot, most: usize, gap: usize) -> Option<[Plot; 2]> {
        let axis = usize::from(plot[1].len() > plot[0].len());
        let (Range { start, end }, third) = (plot[axis].clone(), plot[axis].len() / 3);
        (end - start > most).then(|| {
            let (cut, mut halves) =
                (self.roll(start + third..end - third - gap + 1), [plot.clone(), plot.clone()]);
            (halves[0][axis].end, halves[1][axis].start) = (cut, cut + gap);
            halves
        })
    }

    /// Streets part the plot into blocks: solid, a square, or a yard with a gate.
    fn build_blocks(&mut self, plot: &Plot) {
        let street = if plot[0].len().max(plot[1].len()) > 60 { 5 } else { 3 };
        if let Some(halves) = self.split(plot, 20, street) {
            return halves.iter().for_each(|half| self.build_blocks(half));
        }
        let kind = self.roll(0..6);
        if kind > 0 {
            self.fill(plot, Tile::Wall);
        }
        if (1..3).contains(&kind) && plot.iter().all(|side| side.len() >= 7) {
            let (mut gate, axis) = (middle(plot), self.roll(0..2));
            gate[axis] = if kind == 1 { plot[axis].start } else { plot[axis].end - 1 };
            self.fill(&shrunk(plot, 1), Tile::Open);
            self.fill(&around(gate, 1), Tile::Open);
        }
    }

    /// Digs a room in each part of the plot, and joins the parts. Gives the rooms' middles.
    fn dig_rooms(&mut self, plot: &Plot) -> Vec<[usize; 2]> {
        let Some(halves) = self.split(plot, 28, 0) else {
            let room = plot.clone().map(|side| {
                let [before, after] = [(); 2].map(|()| self.roll(1..2 + side.len() / 4));
                side.start + before..side.end - after
            });
            self.fill(&room, Tile::Open);
            return vec![middle(&room)];
        };
        let [first, second] = halves.map(|half| self.dig_rooms(&half));
        // Larger parts get more corridors, and so there are ways round.
        for _ in 0..=(first.len() + second.len()).ilog2() / 3 {
            let any = first[self.roll(0..first.len())];
            let end = nearest(&second, any);
            self.dig_corridor(nearest(&first, end), end);
        }
        [first, second].concat()
    }

    fn dig_corridor(&mut self, from: [usize; 2], to: [usize; 2]) {
        let span = |a: [usize; 2], b: [usize; 2]| {
            [0, 1].map(|axis| a[axis].min(b[axis]) - 1..a[axis].max(b[axis]) + 2)
        };
        let corner = [to[0], from[1]];
        [span(from, corner), span(corner, to)].iter().for_each(|part| self.fill(part, Tile::Open));
    }
}

fn nearest(rooms: &[[usize; 2]], to: [usize; 2]) -> [usize; 2] {
    rooms.iter().copied().min_by_key(|room| room[0].abs_diff(to[0]) + room[1].abs_diff(to[1])).unwrap_or(to)
}

impl Generated {
    pub(super) fn validate(&self) -> Checked {
        within("columns", self.columns, 32, 2048).and(within("rows", self.rows, 32, 2048))
    }

    fn builder(&self, tile: Tile) -> Builder {
        Builder {
            map: TileMap::filled(self.columns as usize, self.rows as usize, tile),
            dice: PLAN.stream(self.seed, 0, 0),
        }
    }

    pub(super) fn town(&self) -> TileMap {
        const QUAY: usize = 2;
        let mut town = self.builder(Tile::Open);
        let [columns, rows] = town.whole();
        let first = town.roll(columns.len() / 4..columns.len() / 3);
        let river = first..first + 1 + columns.len() / 48;
        for bank in [0..river.start, river.end..columns.end] {
            town.build_blocks(&shrunk(&[bank, rows.clone()], QUAY));
        }
        town.fill(&[river.clone(), rows.clone()], Tile::Water);
        let bridges = 2 + rows.len() / 128;
        for bridge in 0..bridges {
            let row = town.roll(bridge * rows.len() / bridges..(bridge + 1) * rows.len() / bridges - 5);
            town.fill(&[river.clone(), row..row + 5], Tile::Open);
        }
        let market = middle(&town.whole());
        town.fill(&around(market, columns.len().min(rows.len()) / 16), Tile::Open);
        // The market might lie inside one block.
        town.fill(&[river.end..columns.end, market[1] - 1..market[1] + 2], Tile::Open);
        town.map
    }

    pub(super) fn dungeon(&self) -> TileMap {
        let mut dungeon = self.builder(Tile::Wall);
        let (rooms, hall) = (dungeon.dig_rooms(&dungeon.whole()), middle(&dungeon.whole()));
        dungeon.fill(&around(hall, 4), Tile::Open);
        dungeon.dig_corridor(hall, nearest(&rooms, hall));
        dungeon.map
    }
}
