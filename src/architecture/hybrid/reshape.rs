//! Keeping regions in shape: those over capacity split, light ones merge, and open roles are filled.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::HybridDeployment;
use super::roles::Role;
use crate::architecture::regions::{ALL_RANKS, Block, Cause, cut, rank, slots_where};
use crate::hex::Cell;
use crate::hosting::{HostState, RegionId};
use crate::world::{PlayerId, Slot, World};

impl HybridDeployment {
    /// Looks at the members only of those regions in which something is to be done.
    pub(super) fn mend(&mut self, world: &World) {
        let mut merges = self.plan_merges(world);
        self.review_cloud(world, &mut merges);
        let needs_care = |at: usize| {
            let (record, players) = (&self.records[at], self.territory.players[at]);
            match players {
                0 => self.hosts[at].state != HostState::Off && record.is_open,
                _ if record.super_peer.is_open(world.time_s()) || record.handover.is_some() => true,
                _ => {
                    record.super_peer.holder().is_some()
                        && (players > record.capacity && !self.is_fixed
                            || players > 1 && record.clone.is_open(world.time_s()))
                }
            }
        };
        let mut is_flagged: Vec<bool> =
            (0..self.records.len()).into_par_iter().with_min_len(4096).map(needs_care).collect();
        merges.keys().for_each(|&light| is_flagged[light as usize] = true);
        if !is_flagged.contains(&true) {
            return;
        }
        let flagged: Vec<RegionId> = slots_where(&is_flagged, |is_flagged| is_flagged);
        let (mut next, mut listed) = (vec![0; is_flagged.len()], 0);
        for &region in &flagged {
            next[region as usize] = listed;
            listed += self.territory.players[region as usize];
        }
        let (hosts, mut slots) = (&self.territory.assignment.host, vec![0; listed as usize]);
        for slot in slots_where(hosts, |region| is_flagged[region as usize]) {
            let next = &mut next[hosts[slot as usize] as usize];
            (slots[*next as usize], *next) = (slot, *next + 1);
        }

        let (mut rest, mut work) = (&mut slots[..], Vec::new());
        for region in flagged {
            work.extend(
                rest.split_off_mut(..self.territory.players[region as usize] as usize)
                    .map(|members| (region, members)),
            );
        }
        let (merging, others): (Vec<_>, Vec<_>) =
            work.into_iter().partition(|(region, _)| merges.contains_key(region));
        for (region, members) in others {
            self.staff_and_split(world, region, members);
        }
        for (light, members) in merging {
            self.merge(world, light, merges[&light], members);
        }
    }

    fn staff_and_split(&mut self, world: &World, region: RegionId, members: &mut [Slot]) {
        if let Some(handover) = self.records[region as usize].handover.take() {
            self.hand_over(world, region, members, handover);
        }
        self.staff(world, region, members);
        if members.is_empty() && self.territory.atlas.is_none() {
            return self.close_region(region);
        }
        let record = &self.records[region as usize];
        let (Some(super_peer), Some(clone)) = (record.super_peer.holder(), record.clone.holder()) else {
            return;
        };
        if members.len() <= record.capacity as usize || self.is_fixed || !self.has_central() {
            return;
        }
        let (capacity, member_need) = (record.capacity, record.member_need);
        let new = self.open_region(world);
        (self.records[new as usize].capacity, self.records[new as usize].member_need) =
            (capacity, member_need);

        // The clone hosts the new half even if it stands in the old one, until it next changes cell.
        let leaving = self.divide(world, region, new, members, super_peer);
        let leaves = |slot: Slot| world.ids()[slot as usize] == clone || leaving.binary_search(&slot).is_ok();
        members.sort_by_cached_key(|&slot| leaves(slot));
        let (staying, leaving) = members.split_at_mut(members.partition_point(|&slot| !leaves(slot)));
        self.records[region as usize].clone = Role::Vacant;
        leaving.iter().for_each(|&slot| self.territory.hand_off(world, slot, new, Cause::Moved));
        if let Some(&slot) = leaving.iter().find(|&&slot| world.ids()[slot as usize] == clone) {
            self.install_super_peer(world, new, slot, leaving);
        }
        self.counts.splits += 1;
        self.staff_and_split(world, region, staying);
        self.staff_and_split(world, new, leaving);
    }

    /// Gives `new` the half of a region's ground that its super-peer is not on, and returns the members there, sorted.
    fn divide(
        &mut self,
        world: &World,
        old: RegionId,
        new: RegionId,
        members: &mut [Slot],
        super_peer: PlayerId,
    ) -> Vec<Slot> {
        let (cell_of, rank_of) =
            (|slot: Slot| world.cells()[slot as usize], |slot: Slot| rank(world.ids()[slot as usize]));
        let host = members
            .iter()
            .copied()
            .find(|&slot| world.ids()[slot as usize] == super_peer)
            .unwrap_or(members[0]);
        let mut weights: BTreeMap<Cell, u32> = BTreeMap::new();
        members.iter().for_each(|&slot| *weights.entry(cell_of(slot)).or_default() += 1);
        let heaviest = weights
            .iter()
            .max_by_key(|(_, weight)| **weight)
            .map_or((0, 0), |(&cell, &weight)| (cell, weight));

        let (cells, ranks, mut leaving): (Vec<Cell>, _, Vec<Slot>);
        // One cell that is over capacity by itself is shared out by rank, as are players owned wherever they stand.
        if heaviest.1 > self.records[old as usize].capacity
            || weights.len() == 1
            || self.territory.atlas.is_none()
        {
            let is_shared = |slot: &Slot| self.territory.atlas.is_none() || cell_of(*slot) == heaviest.0;
            leaving = members.iter().copied().filter(is_shared).collect();
            leaving.sort_unstable_by_key(|&slot| rank_of(slot));
            let middle = rank_of(leaving[leaving.len() / 2]);
            ranks = if rank_of(host) < middle { middle..ALL_RANKS.end } else { 0..middle };
            leaving.retain(|&slot| ranks.contains(&rank_of(slot)));
            cells = vec![heaviest.0];
        } else {
            self.owned_cells(old).into_iter().for_each(|cell| _ = weights.entry(cell).or_default());
            let mut blocks: Vec<Block> =
                weights.into_iter().map(|(cell, weight)| Block::new(world.grid(), cell, weight)).collect();
            let at = cut(&mut blocks, 0.5);
            let (before, after) = blocks.split_at(at);
            let half = if before.iter().any(|block| block.cell == cell_of(host)) { after } else { before };
            let mut half: Vec<Cell> = half.iter().map(|block| block.cell).collect();
            half.sort_unstable();
            leaving =
                members.iter().copied().filter(|&slot| half.binary_search(&cell_of(slot)).is_ok()).collect();
            (cells, ranks) = (half, ALL_RANKS);
        }
        self.give_ground(&cells, ranks, old, new);
        leaving.sort_unstable();
        leaving
    }
}
