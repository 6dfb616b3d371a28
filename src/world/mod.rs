//! The players: who is online, where they are, and what they send. docs/mobility.md gives the models.

mod class;
mod columns;
mod course;
mod draws;
mod edits;
mod entities;
mod error;
mod events;
mod extent;
mod homes;
mod layout;
mod limits;
mod map;
mod mobility;
mod motion;
mod movement;
mod pass;
mod population;
mod replay;
mod roster;
mod sending;
mod settings;
mod spec;
mod state;
mod stay;
mod steering;
#[cfg(test)]
mod tests;
mod updates;
mod walking;

pub use class::PlayerClass;
pub use draws::Draws;
pub(crate) use edits::{Crossing, Departure, Edits, NO_SLOT, PlayerId, Slot};
pub(crate) use entities::KINDS;
pub use entities::{Amount, EntityKind, RunByPlayers};
pub use error::WorldError;
pub use events::{Disconnect, Disperse, Event, Gather, LoginWave};
pub(crate) use extent::{BYTES_A_TEXT_BYTE, Extent, TraceSizes};
pub(crate) use homes::Homes;
#[cfg(test)]
pub(crate) use map::tests::meets_no_wall;
pub(crate) use map::{CellGround, Sectorized, Terrain};
pub use map::{Generated, JoinedMaps, Map, MaskMap, MovingAiMap, Portal, Spot, TiledMap};
pub use mobility::{
    GaussMarkov, Hotspots, Leg, LevyWalk, Mixed, MixedPart, Mobility, MobilityModel, Parties, RandomWalk,
    RandomWaypoint, Start, Stationary, Teleport, TraceMobility, Walker,
};
pub(crate) use motion::Motion;
pub use population::{
    Arrivals, Daily, ExponentialSessions, LognormalSessions, MeasuredCurve, ParetoSessions, PlayerSettings,
    Population, QuantileSessions, Ramp, Sessions, WeibullSessions,
};
pub use settings::{AreaPerPlayer, FixedSize, TimeSettings, WorldSettings, WorldSize};
pub(crate) use spec::WorldSpec;
pub(crate) use state::World;
pub use state::{PlayerName, Position};
pub use updates::{DeadReckoning, SendRate, SendRule, UpdateSettings};
