//! The length of a run and the size of its world.

use serde::{Deserialize, Serialize};

use super::limits::{self, SAME_TIME_S};
use super::{Map, Portal};
use crate::hex::HexGrid;
use crate::validate::{Checked, Invalid, positive, require, under, within};

/// How long a run lasts, and in what steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TimeSettings {
    /// Simulated time, the warm-up included.
    pub duration_s: f64,
    /// The first part of the run, which is left out of the summary.
    pub warmup_s: f64,
    /// Ticks in a simulated second.
    pub tick_hz: f64,
}

impl Default for TimeSettings {
    fn default() -> Self {
        Self { duration_s: 60.0, warmup_s: 0.0, tick_hz: 10.0 }
    }
}

impl TimeSettings {
    /// Ticks in the run.
    pub fn ticks(&self) -> u64 {
        (self.duration_s * self.tick_hz).round() as u64
    }

    /// Ticks before the end of the warm-up.
    pub fn warmup_ticks(&self) -> u64 {
        first_tick_from(self.warmup_s, self.tick_hz)
    }

    pub(crate) fn validate(&self) -> Checked {
        positive("duration_s", self.duration_s, limits::TIME_S)?;
        within("tick_hz", self.tick_hz, 1e-5, 1e4)?;
        within("warmup_s", self.warmup_s, 0.0, limits::TIME_S)?;
        let Self { duration_s, warmup_s, tick_hz } = self;
        let (ticks, most) = (self.ticks(), limits::TICKS);
        require((1..=most).contains(&ticks), "duration_s", || {
            format!("is {duration_s}, which makes {ticks} ticks at {tick_hz} Hz; allowed: 1 to {most} ticks")
        })?;
        require(self.warmup_ticks() < ticks, "warmup_s", || {
            format!(
                "is {warmup_s}, which leaves no tick to measure; it must end before duration_s ({duration_s})"
            )
        })
    }
}

/// The first tick that shows this time or a later one.
pub(super) fn first_tick_from(time_s: f64, tick_hz: f64) -> u64 {
    ((time_s - SAME_TIME_S) * tick_hz).ceil() as u64
}

/// The walled rectangle in which players move, and its hexagons.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WorldSettings {
    /// A map or a trace sets the size instead.
    pub size: WorldSize,
    /// From a hexagon's centre to its corner.
    pub cell_radius_m: f64,
    /// Walls and water. `None`: open ground.
    pub map: Option<Map>,
    /// Ways between far places of the map.
    pub portals: Vec<Portal>,
}

impl Default for WorldSettings {
    fn default() -> Self {
        Self {
            size: WorldSize::PerPlayer(AreaPerPlayer::default()),
            cell_radius_m: 60.0,
            map: None,
            portals: Vec::new(),
        }
    }
}

/// How large the world is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WorldSize {
    /// The same for any number of players.
    Fixed(FixedSize),
    /// A square that grows with `players.count`.
    PerPlayer(AreaPerPlayer),
}

/// The sides of a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FixedSize {
    /// Along x.
    pub width_m: f64,
    /// Along y.
    pub height_m: f64,
}

impl Default for FixedSize {
    fn default() -> Self {
        Self { width_m: 1000.0, height_m: 1000.0 }
    }
}

/// The density of a world that grows with its players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AreaPerPlayer {
    /// The world's area over `players.count`. The default puts 30 players within 50 m.
    pub area_m2: f64,
}

impl Default for AreaPerPlayer {
    fn default() -> Self {
        Self { area_m2: 261.8 }
    }
}

impl WorldSettings {
    pub(crate) fn validate(&self) -> Checked {
        match &self.size {
            WorldSize::Fixed(size) => {
                within("size.width_m", size.width_m, limits::LEAST_M, limits::SIDE_M)?;
                within("size.height_m", size.height_m, limits::LEAST_M, limits::SIDE_M)?;
            }
            WorldSize::PerPlayer(each) => within("size.area_m2", each.area_m2, 1e-6, 1e14)?,
        }
        self.map.iter().try_for_each(|map| under("map", map.validate()))?;
        Portal::validate_all(&self.portals, self.map.as_ref().map_or(0, |map| map.parts().len()))?;
        within("cell_radius_m", self.cell_radius_m, limits::LEAST_M, limits::SIDE_M)
    }

    /// Width and height for this many players, unless a map or a trace sets them.
    pub(crate) fn size_m(&self, players: u64) -> [f64; 2] {
        match &self.size {
            WorldSize::Fixed(size) => [size.width_m, size.height_m],
            WorldSize::PerPlayer(each) => [(each.area_m2 * players as f64).sqrt(); 2],
        }
    }

    pub(super) fn grid(&self, size_m: [f64; 2]) -> Result<HexGrid, Invalid> {
        HexGrid::new(size_m, self.cell_radius_m).ok_or_else(|| {
            let ([width_m, height_m], radius_m, most) = (size_m, self.cell_radius_m, HexGrid::MOST_CELLS);
            let reason = format!(
                "is {radius_m}, too small for a world of {width_m:.0} by {height_m:.0} m; allowed: up to {most} cells"
            );
            Invalid::new("world.cell_radius_m", reason)
        })
    }
}
