//! Where a map comes from.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Generated, Portal, Terrain};
use crate::formats::{FileError, Tile, TileMap, read_mask, read_moving_ai, read_tiled};
use crate::validate::{Checked, Invalid, require, under, within};
use crate::world::WorldError;

const MOST_JOINED: usize = 64;

/// The ground that players walk on, as square tiles. It sets the world's size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Map {
    /// A .map file of the MovingAI benchmarks.
    MovingAi(MovingAiMap),
    /// A .tmx or .tmj file of the Tiled editor.
    Tiled(TiledMap),
    /// A black-and-white PNG, a pixel to a tile.
    Mask(MaskMap),
    /// Streets, squares, houses, and a river with bridges.
    Town(Generated),
    /// Rooms and corridors.
    Dungeon(Generated),
    /// Several maps side by side, for `world.portals` to join.
    Joined(JoinedMaps),
}

/// `.`, `G` and `S` are open, `W` stops walking only, and the rest stop walking and sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MovingAiMap {
    /// The file.
    pub path: PathBuf,
    /// A tile's side.
    pub metres_per_tile: f64,
}

/// Every tile that is set in one layer stops walking and sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TiledMap {
    /// The file. Its tile sets are not needed.
    pub path: PathBuf,
    /// The layer's name or, inside a group, `Group/Name`.
    pub layer: String,
    /// A tile's side.
    pub metres_per_tile: f64,
}

/// Black pixels stop walking and sight; white and transparent ones are open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MaskMap {
    /// The file.
    pub path: PathBuf,
    /// Whether white is wall, and black open.
    pub white_walls: bool,
    /// A pixel's side.
    pub metres_per_tile: f64,
}

/// Maps in a row along x, with solid rock between.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JoinedMaps {
    /// Numbered from 0. All have one `metres_per_tile`.
    pub maps: Vec<Map>,
    /// The rock between two. No cell and no interest may reach across it.
    pub gap_m: f64,
}

impl Default for MovingAiMap {
    fn default() -> Self {
        Self { path: PathBuf::new(), metres_per_tile: 1.0 }
    }
}

impl Default for TiledMap {
    fn default() -> Self {
        Self { path: PathBuf::new(), layer: "Collision".into(), metres_per_tile: 1.0 }
    }
}

impl Default for MaskMap {
    fn default() -> Self {
        Self { path: PathBuf::new(), white_walls: false, metres_per_tile: 1.0 }
    }
}

impl Default for JoinedMaps {
    fn default() -> Self {
        Self { maps: vec![Map::Town(Generated::default()), Map::Dungeon(Generated::default())], gap_m: 150.0 }
    }
}

/// A map's tiles, and the columns and rows of each map that it joins.
pub(crate) struct LaidOut {
    pub map: TileMap,
    pub tile_m: f64,
    pub parts: Vec<[Range<usize>; 2]>,
}

impl LaidOut {
    pub fn size_m(&self) -> [f64; 2] {
        [self.map.columns, self.map.rows].map(|tiles| tiles as f64 * self.tile_m)
    }
}

impl Map {
    fn tile_m(&self) -> f64 {
        match self {
            Self::MovingAi(MovingAiMap { metres_per_tile, .. })
            | Self::Tiled(TiledMap { metres_per_tile, .. })
            | Self::Mask(MaskMap { metres_per_tile, .. })
            | Self::Town(Generated { metres_per_tile, .. })
            | Self::Dungeon(Generated { metres_per_tile, .. }) => *metres_per_tile,
            Self::Joined(joined) => joined.maps.first().map_or(1.0, Self::tile_m),
        }
    }

    /// The maps that it is made of.
    pub(crate) fn parts(&self) -> &[Self] {
        if let Self::Joined(joined) = self { &joined.maps } else { std::slice::from_ref(self) }
    }

    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::MovingAi(MovingAiMap { path, .. })
            | Self::Tiled(TiledMap { path, .. })
            | Self::Mask(MaskMap { path, .. }) => vec![path],
            Self::Town(_) | Self::Dungeon(_) => Vec::new(),
            Self::Joined(joined) => joined.maps.iter_mut().flat_map(Self::paths_mut).collect(),
        }
    }

    pub(crate) fn validate(&self) -> Checked {
        match self {
            Self::Joined(joined) => return joined.validate(),
            Self::Town(generated) | Self::Dungeon(generated) => generated.validate()?,
            Self::MovingAi(MovingAiMap { path, .. })
            | Self::Tiled(TiledMap { path, .. })
            | Self::Mask(MaskMap { path, .. }) => {
                require(!path.as_os_str().is_empty(), "path", || "is needed: the map's file".into())?;
            }
        }
        within("metres_per_tile", self.tile_m(), 0.01, 1000.0)
    }

    /// Refuses maps that lie so close that something of this reach would span two.
    pub(crate) fn ensure_apart(&self, reach_m: f64, what: &str) -> Checked {
        let Self::Joined(JoinedMaps { gap_m, maps }) = self else { return Ok(()) };
        require(maps.len() < 2 || *gap_m > reach_m, "world.map.gap_m", || {
            format!("is {gap_m}, so {what} would reach from one map into the next; allowed: above {reach_m}")
        })
    }

    /// Makes it ready for a run.
    pub(crate) fn terrain(&self, portals: &[Portal], notes: &mut Vec<String>) -> Result<Terrain, WorldError> {
        Ok(Terrain::new(self.lay_out(notes)?, portals, notes)?)
    }

    /// Reads or makes its tiles.
    pub(crate) fn lay_out(&self, notes: &mut Vec<String>) -> Result<LaidOut, WorldError> {
        let mut noted = |path: &Path, map: Result<TileMap, FileError>| {
            map.inspect(|map| notes.extend(map.facts().notes(path)))
        };
        let map = match self {
            Self::MovingAi(it) => noted(&it.path, read_moving_ai(&it.path))?,
            Self::Tiled(it) => noted(&it.path, read_tiled(&it.path, &it.layer))?,
            Self::Mask(it) => noted(&it.path, read_mask(&it.path, it.white_walls))?,
            Self::Town(generated) => generated.town(),
            Self::Dungeon(generated) => generated.dungeon(),
            Self::Joined(joined) => return joined.lay_out(self.tile_m(), notes),
        };
        Ok(LaidOut { parts: vec![[0..map.columns, 0..map.rows]], map, tile_m: self.tile_m() })
    }
}

impl JoinedMaps {
    fn validate(&self) -> Checked {
        let count = self.maps.len();
        require((1..=MOST_JOINED).contains(&count), "maps", || {
            format!("has {count}; allowed: 1 to {MOST_JOINED}")
        })?;
        for (at, map) in self.maps.iter().enumerate() {
            let (field, [own_m, first_m]) = (format!("maps.{at}"), [map, &self.maps[0]].map(Map::tile_m));
            require(!matches!(map, Map::Joined(_)), &field, || {
                "cannot be Joined too; list its maps here".into()
            })?;
            under(&field, map.validate())?;
            require(own_m == first_m, &format!("{field}.metres_per_tile"), || {
                format!("is {own_m}, but the first map's is {first_m}; joined maps need the same")
            })?;
        }
        within("gap_m", self.gap_m, 0.01, 1e6)
    }

    fn lay_out(&self, tile_m: f64, notes: &mut Vec<String>) -> Result<LaidOut, WorldError> {
        let (gap, mut maps, mut parts) = ((self.gap_m / tile_m).ceil() as usize, Vec::new(), Vec::new());
        let (mut columns, mut rows) = (0, 0);
        for map in &self.maps {
            let (map, first) = (map.lay_out(notes)?.map, if maps.is_empty() { 0 } else { columns + gap });
            (columns, rows) = (first + map.columns, rows.max(map.rows));
            TileMap::check_size(columns as u64, rows as u64)
                .map_err(|cause| Invalid::new("world.map", cause))?;
            parts.push([first..columns, 0..map.rows]);
            maps.push(map);
        }
        let mut whole = TileMap::filled(columns, rows, Tile::Wall);
        for (map, [own, _]) in maps.iter().zip(&parts) {
            for (row, tiles) in whole.tiles.chunks_mut(columns).zip(map.tiles.chunks(map.columns)) {
                row[own.clone()].copy_from_slice(tiles);
            }
        }
        Ok(LaidOut { map: whole, tile_m, parts })
    }
}
