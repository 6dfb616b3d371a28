//! A map made ready for a run: where players may stand, and how they get from tile to tile.

use std::fmt;
use std::ops::Range;

use hashbrown::HashMap;

use super::islands::Islands;
use super::paths::Paths;
use super::settings::LaidOut;
use super::{Portal, Spot};
use crate::formats::{Tile, TileMap};
use crate::validate::{Checked, Invalid, require};
use crate::world::Draws;

/// A tile's number: its row times the columns, plus its column.
pub(crate) type TileId = u32;

/// The eight directions, anticlockwise from x. Those at odd places are diagonal.
pub(super) const DIRECTIONS: [[i32; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// In tiles. Walkers keep this far from an edge, so that rounding never puts them across it.
pub(super) const MARGIN: f64 = 1e-7;
const MOST_OPEN_SIDE: f64 = 2048.0;

#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub to: TileId,
    pub travel_s: f64,
}

pub(crate) struct Terrain {
    pub(super) columns: u32,
    pub(super) rows: u32,
    pub(super) tile_m: f64,
    pub(super) tiles: Vec<Tile>,
    parts: Vec<[Range<usize>; 2]>,
    /// By tile: a bit for each direction that can be walked.
    pub(super) moves: Vec<u8>,
    pub(super) portals: HashMap<TileId, Exit>,
    /// The walls below and left of each corner.
    pub(super) walls_before: Vec<u32>,
    pub(super) islands: Islands,
    pub(super) paths: Paths,
}

impl fmt::Debug for Terrain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a map of {} by {} tiles", self.columns, self.rows)
    }
}

impl Terrain {
    pub(super) fn new(
        laid_out: LaidOut,
        portals: &[Portal],
        notes: &mut Vec<String>,
    ) -> Result<Self, Invalid> {
        let LaidOut { map, tile_m, parts } = laid_out;
        require(map.tiles.contains(&Tile::Open), "world.map", || "has no open ground".into())?;
        let mut terrain = Self {
            columns: map.columns as u32,
            rows: map.rows as u32,
            tile_m,
            tiles: map.tiles,
            parts,
            moves: Vec::new(),
            portals: HashMap::new(),
            walls_before: Vec::new(),
            islands: Islands::default(),
            paths: Paths::default(),
        };
        terrain.moves = (0..terrain.tiles.len() as TileId).map(|tile| terrain.moves_from(tile)).collect();
        terrain.walls_before = terrain.count_walls();
        for (at, portal) in portals.iter().enumerate() {
            terrain.open_portal(at, portal)?;
        }
        terrain.islands = Islands::of(&terrain, notes);
        Ok(terrain)
    }

    /// Open ground that covers a world with no map, in tiles of this side unless they would be too many.
    pub(crate) fn open(size_m: [f64; 2], tile_m: f64) -> Result<Self, Invalid> {
        let tile_m = tile_m.max(size_m[0].max(size_m[1]) / MOST_OPEN_SIDE);
        let [columns, rows] = size_m.map(|side_m| ((side_m / tile_m).ceil() as usize).max(1));
        let map = TileMap::filled(columns, rows, Tile::Open);
        Self::new(LaidOut { map, tile_m, parts: vec![[0..columns, 0..rows]] }, &[], &mut Vec::new())
    }

    /// No step cuts a corner.
    fn moves_from(&self, tile: TileId) -> u8 {
        let [column, row] = self.column_row(tile);
        let is_open = |right: i32, up: i32| self.kind([column + right, row + up]) == Tile::Open;
        let is_free = |&[right, up]: &[i32; 2]| {
            is_open(0, 0) && is_open(right, up) && is_open(right, 0) && is_open(0, up)
        };
        DIRECTIONS.iter().rev().fold(0, |moves, step| moves << 1 | u8::from(is_free(step)))
    }

    fn open_portal(&mut self, number: usize, portal: &Portal) -> Checked {
        let [from, to] = portal.ends().map(|(end, &Spot { map, at })| {
            let field = format!("world.portals.{number}.{end}.at");
            let tile = self.place_on(&self.parts[map as usize], &field, at, |tile| {
                self.tiles[tile as usize] == Tile::Open
            });
            tile.map(|tile| (tile, field))
        });
        let (from, to) = (from?, to?);
        for ((tile, field), to) in [(&from, to.0), (&to, from.0)] {
            let is_alone = self.portals.insert(*tile, Exit { to, travel_s: portal.travel_s }).is_none();
            require(is_alone, field, || {
                "is on the same tile as another end of a portal; move one of them".into()
            })?;
        }
        Ok(())
    }

    /// The tile at some fractions of a part of the map, or a refusal that offers the nearest that will do.
    fn place_on(
        &self,
        part: &[Range<usize>; 2],
        field: &str,
        (x, y): (f64, f64),
        will_do: impl Fn(TileId) -> bool,
    ) -> Result<TileId, Invalid> {
        let along = |axis: usize, share: f64| {
            (part[axis].start + (share * part[axis].len() as f64) as usize).min(part[axis].end - 1) as i32
        };
        let at = [along(0, x), along(1, y)];
        if will_do(self.id(at)) {
            return Ok(self.id(at));
        }
        let all =
            part[1].clone().flat_map(|row| part[0].clone().map(move |column| [column as i32, row as i32]));
        let away = |to: &[i32; 2]| i64::from(to[0] - at[0]).pow(2) + i64::from(to[1] - at[1]).pow(2);
        let offer = all.filter(|&to| will_do(self.id(to))).min_by_key(away).map_or_else(String::new, |to| {
            let share =
                |axis: usize| (f64::from(to[axis]) + 0.5 - part[axis].start as f64) / part[axis].len() as f64;
            format!("; the nearest open ground is at ({:.4}, {:.4})", share(0), share(1))
        });
        let inside = match self.kind(at) {
            Tile::Wall => "inside a wall",
            Tile::Water => "in water",
            Tile::Open => "in a closed-off pocket",
        };
        Err(Invalid::new(
            field,
            format!("is ({x}, {y}), {inside}, at column {} and row {}{offer}", at[0], at[1]),
        ))
    }

    /// Refuses a place, in fractions of the world's size, at which no player can stand.
    pub(crate) fn check_place(&self, field: &str, at: (f64, f64)) -> Checked {
        let whole = [0..self.columns as usize, 0..self.rows as usize];
        self.place_on(&whole, field, at, |tile| self.is_inhabited(tile)).map(drop)
    }

    pub(crate) fn size_m(&self) -> [f64; 2] {
        self.size().map(|tiles| f64::from(tiles) * self.tile_m)
    }

    /// Columns and rows.
    pub(crate) fn size(&self) -> [i32; 2] {
        [self.columns as i32, self.rows as i32]
    }

    pub(crate) fn tile_m(&self) -> f64 {
        self.tile_m
    }

    /// From where to where along x one of the joined maps lies.
    pub(crate) fn part_m(&self, map: u32) -> [f64; 2] {
        let columns = &self.parts[map as usize][0];
        [columns.start, columns.end].map(|column| column as f64 * self.tile_m)
    }

    #[inline]
    pub(crate) fn id(&self, [column, row]: [i32; 2]) -> TileId {
        row as u32 * self.columns + column as u32
    }

    #[inline]
    pub(crate) fn column_row(&self, tile: TileId) -> [i32; 2] {
        [(tile % self.columns) as i32, (tile / self.columns) as i32]
    }

    /// The column and row under a point. The far edges belong to the last tiles.
    #[inline]
    pub(crate) fn under(&self, at_m: [f64; 2]) -> [i32; 2] {
        [0, 1].map(|axis| ((at_m[axis] / self.tile_m) as i32).clamp(0, self.size()[axis] - 1))
    }

    #[inline]
    pub(crate) fn tile_at(&self, at_m: [f64; 2]) -> TileId {
        self.id(self.under(at_m))
    }

    /// All beyond the map is wall.
    #[inline]
    pub(crate) fn kind(&self, at: [i32; 2]) -> Tile {
        let is_inside = (at[0] as u32) < self.columns && (at[1] as u32) < self.rows;
        if is_inside { self.tiles[self.id(at) as usize] } else { Tile::Wall }
    }

    #[inline]
    pub(super) fn beside(&self, tile: TileId, direction: usize) -> TileId {
        let [right, up] = DIRECTIONS[direction];
        tile.wrapping_add_signed(up * self.columns as i32 + right)
    }

    /// The point of a tile that lies at these shares of the way across it.
    #[inline]
    pub(crate) fn point_m(&self, at: [i32; 2], shares: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (f64::from(at[axis]) + shares[axis].clamp(MARGIN, 1.0 - MARGIN)) * self.tile_m)
    }

    /// The point that lies in a tile as another does in its own.
    #[inline]
    pub(super) fn carried_m(&self, from_m: [f64; 2], to: [i32; 2]) -> [f64; 2] {
        let from = self.under(from_m);
        let carried_m =
            self.point_m(to, [0, 1].map(|axis| from_m[axis] / self.tile_m - f64::from(from[axis])));
        [0, 1].map(|axis| if from[axis] == to[axis] { from_m[axis] } else { carried_m[axis] })
    }

    /// A point itself if a player can stand there, and otherwise one on the nearest ground.
    pub(in crate::world) fn on_ground_m(&self, at_m: [f64; 2]) -> [f64; 2] {
        let ground = self.column_row(self.nearest_ground(self.tile_at(at_m)));
        let (at_m, [least_m, most_m]) =
            (self.carried_m(at_m, ground), [0.0, 1.0].map(|share| self.point_m(ground, [share; 2])));
        [0, 1].map(|axis| at_m[axis].clamp(least_m[axis], most_m[axis]))
    }

    pub(in crate::world) fn anywhere_in_m(&self, tile: TileId, draws: &mut Draws) -> [f64; 2] {
        self.point_m(self.column_row(tile), [draws.unit(), draws.unit()])
    }
}
