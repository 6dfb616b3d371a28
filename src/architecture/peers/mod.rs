//! Architectures without servers: every player's machine is a host, and an overlay links them. See docs/peers.md.

mod mesh;
mod overlay;
mod post;
mod sectors;
mod simmud;
mod swarm;
mod sync;
mod voronoi;

pub use mesh::FullMesh;
pub use sectors::SectorNodes;
pub use simmud::SimMud;
pub use sync::{Bucket, LocalLag, Lockstep, SlidingPipeline, Synchronisation};
pub use voronoi::{AoiCast, DirectLinks, Voronoi, VoronoiRouting};
