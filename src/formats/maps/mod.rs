//! Maps: which tiles of a grid stop walking, and which stop sight.

mod mask;
mod moving_ai;
mod tiled;
mod tiles;

pub use mask::read_mask;
pub use moving_ai::read_moving_ai;
pub use tiled::read_tiled;
pub(super) use tiled::tiled_facts;
pub use tiles::{Tile, TileMap};
