//! Architectures without servers: every player's machine is a host, and an overlay links them. See docs/peers.md.

mod deployment;
mod hosts;
mod mesh;
mod overlay;
mod probing;
mod sectors;
mod simmud;
mod sync;
mod voronoi;

pub use mesh::FullMesh;
pub use sectors::SectorNodes;
pub use simmud::SimMud;
pub use sync::{Bucket, LocalLag, Lockstep, SlidingPipeline, Synchronisation};
pub use voronoi::{AoiCast, DirectLinks, Voronoi, VoronoiRouting};
