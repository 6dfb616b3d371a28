//! Light regions merge into their neighbours.

use std::collections::{BTreeMap, BTreeSet};

use super::HybridDeployment;
use crate::architecture::deployment::ticks_in;
use crate::architecture::regions::{ALL_RANKS, Cause};
use crate::hosting::{HostState, RegionId};
use crate::world::{Slot, World};

impl HybridDeployment {
    /// Each light region looks once a second for its emptiest neighbour that has room for it.
    pub(super) fn plan_merges(&mut self, world: &World) -> BTreeMap<RegionId, RegionId> {
        let (mut merges, mut takers) = (BTreeMap::new(), BTreeSet::new());
        if self.territory.atlas.is_none() || self.is_fixed || !self.has_central() || world.tick() == 0 {
            return merges;
        }
        let period = ticks_in(1.0, world) as usize;
        for at in (world.tick() as usize % period..self.records.len()).step_by(period) {
            let (light, record, players) = (at as RegionId, &self.records[at], self.territory.players[at]);
            let is_light =
                players == 0 || f64::from(players) < self.settings.light_share * f64::from(record.capacity);
            if !record.is_open
                || !is_light
                || self.hosts[at].state == HostState::Down
                || takers.contains(&light)
            {
                continue;
            }
            let cells = self.owned_cells(light);
            let has_room = |&other: &RegionId| {
                let (record, together) =
                    (&self.records[other as usize], players + self.territory.players[other as usize]);
                let is_staffed =
                    record.super_peer.holder().is_some() && (players == 0 || record.clone.holder().is_some());
                let fits = players == 0
                    || f64::from(together) <= self.settings.fill_share * f64::from(record.capacity);
                other != light
                    && is_staffed
                    && fits
                    && !merges.contains_key(&other)
                    && (players == 0 || !takers.contains(&other))
            };
            let Some(atlas) = &self.territory.atlas else { continue };
            let owners = cells.iter().flat_map(|&cell| {
                let rank = atlas.holdings(cell, light).next().map_or(0, |ranks| ranks.start);
                let around = std::iter::once(cell).chain(world.grid().neighbours(cell));
                around.flat_map(move |cell| atlas.owners_near(cell, rank))
            });
            let emptiest =
                owners.filter(has_room).min_by_key(|&other| self.territory.players[other as usize]);
            if let Some(taker) = emptiest {
                merges.insert(light, taker);
                takers.insert(taker);
            } else if cells.is_empty() && players == 0 {
                // A balancer has given all its ground away.
                self.close_region(light);
            }
        }
        merges
    }

    pub(super) fn merge(&mut self, world: &World, light: RegionId, taker: RegionId, members: &[Slot]) {
        let cells = std::mem::take(&mut self.records[light as usize].cells);
        self.give_ground(&cells, ALL_RANKS, light, taker);
        members.iter().for_each(|&slot| self.territory.hand_off(world, slot, taker, Cause::Moved));
        self.close_region(light);
        self.announce_merge(taker);
        self.counts.merges += 1;
    }
}
