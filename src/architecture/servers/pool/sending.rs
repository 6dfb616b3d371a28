//! What a pool sends beside updates.

use super::{Pool, Sharing};
use crate::architecture::servers::messages::Protocol;
use crate::hosting::{HostId, Outbox};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::LIST_BYTES_PER_S;
use crate::world::{PlayerId, Slot, World};

impl Pool {
    fn protocol(&self) -> Protocol<'_> {
        Protocol {
            control_bytes: self.control_bytes,
            state_bytes: self.state_bytes,
            proxies: self.proxies.as_ref(),
            is_mirrored: self.sharing == Sharing::Mirrors,
            has_database: self.databases.is_some(),
        }
    }

    /// Sends the messages of this tick's changes. `refused` asked to migrate, and were turned down.
    pub(super) fn announce(&mut self, world: &World, refused: &[(PlayerId, HostId)], outbox: &mut Outbox) {
        let (protocol, territory) = (self.protocol(), &self.seating.territory);
        refused.iter().for_each(|&(id, server)| protocol.exchange(id, server, outbox));
        self.corrector.iter().for_each(|corrector| corrector.send(&protocol, outbox));
        protocol.announce(&territory.changes, &self.machines, outbox);
        self.replicas.iter_mut().for_each(|replicas| replicas.send(&self.machines, territory, outbox));
        if let Some(databases) = &mut self.databases {
            databases.transact(world, &self.machines, territory, self.lobby.as_ref(), outbox);
        }
        self.seating.send_reports(world, &self.machines, outbox);
    }

    pub(super) fn send_lists(
        &self,
        world: &World,
        lists: &[(Slot, u32)],
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let (protocol, assignment) = (self.protocol(), &self.seating.territory.assignment);
        for &(slot, bytes) in lists {
            protocol.player_sends(
                world.ids()[slot as usize],
                assignment.host[slot as usize],
                bytes.into(),
                outbox,
            );
        }
        readings.add(LIST_BYTES_PER_S, lists.iter().map(|list| f64::from(list.1)).sum());
    }
}
