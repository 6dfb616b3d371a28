//! The choice of architecture.

use serde::{Deserialize, Serialize};

use super::deployment::Blueprint;
use super::{ClientServer, Fleets, Hybrid, Mirrored, Sharded, Zoned};
use super::{CloudAssisted, FullMesh, Gossip, SectorNodes, SimMud, Voronoi};
use crate::balance::Policy;

/// Declares the enum, its list for users, and the way to each variant's [`Blueprint`].
macro_rules! architectures {
    ($($name:ident $meaning:literal,)*) => {
        /// Who hosts the players.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "a scenario holds one")]
        pub enum Architecture {
            $(#[doc = $meaning] $name($name),)*
        }

        impl Architecture {
            /// Each architecture's name, and what it is.
            #[doc(hidden)]
            pub const KINDS: &[(&str, &str)] = &[$((stringify!($name), $meaning)),*];

            /// The name that scenarios use.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub(crate) fn blueprint(&self) -> &dyn Blueprint {
                match self {
                    $(Self::$name(settings) => settings,)*
                }
            }
        }
    };
}

architectures! {
    ClientServer "One server for everyone",
    Zoned "Cells on a pool of servers, with seamless borders",
    Mirrored "Every server holds the whole world, and forwards its players' updates to all the others",
    Sharded "Independent copies of the world, each on one server or on a cluster of zones",
    Fleets "Shards on fleets in named network areas; players go to the nearest with room",
    Hybrid "Regions hosted by a super-peer and a clone, registered with a central server",
    CloudAssisted "Hybrid, with rented servers for the regions that no peer can carry",
    FullMesh "Every peer sends straight to all who hear it",
    SimMud "Regions hashed to coordinators on a Pastry ring, with Scribe multicast trees",
    Voronoi "A Delaunay overlay of the players, with direct links or AOI-cast",
    SectorNodes "Every player's node controls its own and the adjacent sectors, found by request chains",
    Gossip "Peers find their neighbours by asking each other, and perhaps a spatial hash table on cloud nodes",
}

impl Default for Architecture {
    fn default() -> Self {
        Self::Hybrid(Hybrid::default())
    }
}

impl Architecture {
    /// The balancer that it uses unless the scenario names one; `None` if it has no regions to balance.
    pub fn default_policy(&self) -> Option<Policy> {
        self.blueprint().default_policy()
    }
}
