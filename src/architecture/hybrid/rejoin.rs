//! Regions are places (thesis 4.4.3), so a cell is shared out only for as long as it is too crowded for one.

use super::HybridDeployment;
use crate::architecture::deployment::ticks_in;
use crate::architecture::regions::Transfer;
use crate::hex::Cell;
use crate::hosting::{HostState, RegionId};
use crate::world::World;

impl HybridDeployment {
    /// Once a second, gives each divided cell whose crowd has thinned to one of its owners.
    pub(super) fn rejoin_cells(&mut self, world: &World) {
        let is_due = world.tick().is_multiple_of(ticks_in(1.0, world).into());
        let may_act = is_due && !self.is_fixed && self.has_central();
        let Some(atlas) = self.territory.atlas.as_ref().filter(|_| may_act) else { return };
        let mut transfers = Vec::new();
        for cell in atlas.divided_cells() {
            let owners = || atlas.parts(cell).map(|(_, owner)| owner);
            // A region that is down cannot hand its players over.
            if let Some(to) = self.heir_to(cell, owners())
                && owners().all(|owner| self.hosts[owner as usize].state != HostState::Down)
            {
                let others = atlas.parts(cell).filter(|&(_, owner)| owner != to);
                transfers.extend(others.map(|(ranks, from)| Transfer { cell, ranks, from, to }));
            }
        }
        self.territory.transfer(world, &mut transfers);
        self.note_transfers(&transfers);
    }

    /// Of the super-peers that could carry the whole cell, the one left with most room. If its other cells then
    /// overfill it, it splits between cells.
    fn heir_to(&self, cell: Cell, owners: impl Iterator<Item = RegionId>) -> Option<RegionId> {
        let (presence, fill_share) = (&self.territory.presence, self.settings.fill_share);
        let can_carry = |&owner: &RegionId| {
            let record = &self.records[owner as usize];
            !record.is_rented()
                && f64::from(presence.players(cell)) <= fill_share * f64::from(record.capacity)
        };
        let room = |&owner: &RegionId| {
            let here = presence.of(cell).iter().find(|share| share.0 == owner).map_or(0, |share| share.1);
            let elsewhere = self.territory.players[owner as usize] - here;
            (
                self.hosts[owner as usize].state == HostState::Working,
                i64::from(self.records[owner as usize].capacity) - i64::from(elsewhere),
            )
        };
        owners.filter(can_carry).max_by_key(room)
    }
}
