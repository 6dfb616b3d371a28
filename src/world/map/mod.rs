//! Worlds with walls. docs/maps.md gives the geometry.

mod cells;
mod field;
mod generate;
mod islands;
mod lines;
mod paths;
mod portal;
mod sectorizer;
mod settings;
mod terrain;
#[cfg(test)]
pub(super) mod tests;
mod traced;

pub(crate) use cells::CellGround;
pub use generate::Generated;
pub(super) use paths::Step;
pub use portal::{Portal, Spot};
pub(crate) use sectorizer::Sectorized;
pub use settings::{JoinedMaps, Map, MaskMap, MovingAiMap, TiledMap};
pub(crate) use terrain::Terrain;
pub(super) use traced::lay_on;
