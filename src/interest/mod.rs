//! Who hears each update: exact counts for each player and host, and a sample of the deliveries.

mod adjacent;
mod bins;
mod chosen;
mod copies;
mod demand;
mod dynamic_lists;
mod entities;
mod everyone;
mod falloff;
mod hex_rings;
mod lattice;
mod listener;
mod lists;
pub(crate) mod nearby;
mod nearest;
mod out_of_range;
mod radius;
mod scheme;
mod settings;
#[cfg(test)]
mod tests;
mod tiles;
mod turnover;
mod views;

pub use dynamic_lists::DynamicLists;
pub(crate) use entities::{Entities, Ground};
pub use everyone::Everyone;
pub use falloff::{Band, Falloff};
pub use hex_rings::HexRings;
pub(crate) use listener::Listener;
pub use lists::{OwnRegion, StaticLists};
pub use nearest::Nearest;
pub use radius::Radius;
pub(crate) use scheme::Scene;
pub use settings::Interest;
pub use tiles::Tiles;
pub(crate) use views::{Entity, Turnover, Views};
