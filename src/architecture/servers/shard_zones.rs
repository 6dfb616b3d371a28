//! Zones inside shards (Moraal 3.3.1): each copy of the world is a cluster of servers.

use serde::{Deserialize, Serialize};

use super::{HardBorders, ground};
use crate::architecture::regions::{Cause, Territory};
use crate::hosting::HostId;
use crate::validate::{Checked, within};
use crate::world::{Slot, World};

/// Every shard is cut into the same zones of equal area, one to a server. As in most games that Moraal describes,
/// their borders are fixed, and nobody sees across them. Shard s has the servers from s × `count` on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ShardZones {
    /// The zones of one shard.
    pub count: u32,
    /// The pause on changing zone, on top of `hosting.handoff_stall_ms`.
    pub loading_s: f64,
}

impl Default for ShardZones {
    fn default() -> Self {
        Self { count: 4, loading_s: HardBorders::default().loading_s }
    }
}

impl ShardZones {
    pub(super) fn validate(self) -> Checked {
        within("count", self.count, 1, 100_000)?;
        within("loading_s", self.loading_s, 0.0, 1e4)
    }
}

pub(super) struct Zoning {
    count: u32,
    /// By cell.
    zones: Vec<u32>,
}

impl Zoning {
    pub(super) fn new(count: u32, world: &World) -> Self {
        let (mut zones, equal) =
            (vec![0; world.grid().cells()], (0..count).map(|zone| (zone, 1.0)).collect::<Vec<_>>());
        ground::share_out_world(world, |_| false, &equal, |cell, zone| zones[cell as usize] = zone);
        Self { count, zones }
    }

    /// The server of a player's zone, in the shard that some server is of.
    pub(super) fn server(&self, world: &World, slot: Slot, beside: HostId) -> HostId {
        beside - beside % self.count + self.zones[world.cells()[slot as usize] as usize]
    }

    /// Hands off those who have walked into another zone.
    pub(super) fn follow(&self, world: &World, territory: &mut Territory) {
        for slot in world.edits().crossed.iter().map(|crossing| crossing.slot) {
            let server = self.server(world, slot, territory.assignment.host[slot as usize]);
            territory.hand_off(world, slot, server, Cause::Walked);
        }
    }
}
