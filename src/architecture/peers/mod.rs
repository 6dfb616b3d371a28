//! Architectures without servers: every player's machine is a host, and an overlay links them. See docs/peers.md.

mod cheating;
mod clocks;
mod deployment;
mod gossip;
mod hosts;
mod mesh;
mod overlay;
mod probing;
mod sectors;
mod simmud;
mod sync;
mod voronoi;

pub use cheating::{
    Cheat, Cheating, Collusion, HeldBack, Judges, Referee, ReplicaJudges, Suppression, Untruth,
};
pub use clocks::Clocks;
pub use gossip::{Gossip, SpatialTable};
pub use mesh::FullMesh;
pub use sectors::{Relays, SectorNodes};
pub use simmud::{ObjectCoordinator, SharedObjects, SimMud};
pub use sync::{Bucket, LocalLag, Lockstep, SlidingPipeline, Synchronisation};
pub use voronoi::{AoiCast, DirectLinks, Voronoi, VoronoiRouting};
