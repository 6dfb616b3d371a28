//! replay.json: a bounded number of pictures of a run's map, and its distribution of delay.

mod recorder;
mod walls;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use recorder::ReplayRecorder;

use super::error::{Done, refuse};
use super::files::{REPLAY, read_versioned};
use crate::hex::{Cell, HexGrid};
use crate::hosting::RegionId;

const FORMAT: u32 = 1;
const MOST_TILES: usize = 1600;

/// What a report shows of a run beyond its metrics. The map's hexagons are called tiles: they are the world's
/// cells, or bigger ones if those are too many.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Replay {
    pub format: u32,
    pub size_m: [f64; 2],
    pub cell_radius_m: f64,
    pub tile_radius_m: f64,
    pub columns: u32,
    pub rows: u32,
    /// Shares of the deliveries that arrived after the warm-up, each with the delay that they stayed within.
    pub delay_ms: Vec<(f64, f64)>,
    pub frames: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<walls::Obstacle>,
}

/// The map at one tick. Its lists hold tuples, which keeps the file small.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub time_s: f64,
    pub is_warmup: bool,
    pub players: usize,
    /// The players that were looked at; if they are fewer than `players`, the tiles' figures are estimates.
    pub sampled: usize,
    pub region_count: usize,
    pub peak_percent: u32,
    /// Splits and failovers since the frame before, all of them counted.
    pub splits: u64,
    pub failovers: u64,
    #[serde(default)]
    pub merges: u64,
    /// The dedicated servers that are down, if there are few enough to watch.
    #[serde(default)]
    pub down: Vec<RegionId>,
    /// Those with players, in rising order.
    pub tiles: Vec<Tile>,
    /// Those that are some tile's main region or, if they are few, all; in rising order.
    pub regions: Vec<Region>,
    pub marks: Vec<Mark>,
    /// There was more to mark than a map can show.
    pub lacks_marks: bool,
}

/// A tile's number, its players, the region with most of them, the percentage of them in that region, and the
/// utilisation of the busiest host of any of them, in percent.
pub(crate) type Tile = (Cell, u32, RegionId, u8, u32);

/// A region's id, its players, its host's utilisation in percent, and the player that hosts it if one does.
pub(crate) type Region = (RegionId, u32, u32, Option<u32>);

/// What is marked, for which region, where in thousandths of the world's width and height, and when. It is kept with
/// the next frame. Release 0.1.0 kept no time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark(
    pub Sign,
    pub RegionId,
    pub u16,
    pub u16,
    #[serde(default, skip_serializing_if = "Option::is_none")] pub Option<f64>,
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sign {
    /// A super-peer.
    Peer,
    /// A region that a split has made.
    Split,
    /// A region that has been merged into another.
    Merge,
    /// A region whose host has failed.
    Failure,
}

impl Replay {
    /// `None` if the run recorded none.
    pub fn load(folder: &Path) -> Done<Option<Self>> {
        let path = folder.join(REPLAY);
        if !path.exists() {
            return Ok(None);
        }
        let replay: Self = read_versioned(&path, FORMAT)?;
        let grid =
            replay.tiles().filter(|grid| (grid.columns(), grid.rows()) == (replay.columns, replay.rows));
        let mut tiles = replay.frames.iter().flat_map(|frame| &frame.tiles);
        let fits = grid.is_some_and(|grid| {
            grid.cells() <= MOST_TILES && tiles.all(|tile| (tile.0 as usize) < grid.cells())
        });
        if replay.frames.is_empty() || !fits {
            return refuse(format!("{} is damaged; delete it, or do the run again", path.display()));
        }
        Ok(Some(replay))
    }

    pub fn tiles(&self) -> Option<HexGrid> {
        HexGrid::new(self.size_m, self.tile_radius_m)
    }
}
