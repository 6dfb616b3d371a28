//! Ownership by player: the balancer gives each login a region, and rules on migrations.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Cause, Territory};
use crate::architecture::BalanceError;
use crate::balance::{Applicant, Balancer, Vacancies};
use crate::hosting::{PlanError, Ranking, Region, RegionId};
use crate::world::PlayerId;
use crate::world::{Slot, World};

/// The regions' players and capacities during one tick's admissions.
pub(crate) struct Admissions {
    regions: Vec<Region>,
    with_room: BTreeSet<RegionId>,
    /// The open regions by utilisation, once that is needed.
    ranking: Option<Ranking>,
}

fn applicant(world: &World, slot: Slot) -> Applicant {
    Applicant { id: world.ids()[slot as usize], at_m: world.at_m(slot) }
}

impl Admissions {
    /// Capacities are in players, and 0 for a region that takes none.
    pub(crate) fn new(territory: &Territory, capacities: impl Iterator<Item = f64>) -> Self {
        let region = |(&players, capacity): (&u32, f64)| Region {
            capacity,
            load: players.into(),
            players,
            ..Region::default()
        };
        let regions: Vec<Region> = territory.players.iter().zip(capacities).map(region).collect();
        let has_room = |&id: &RegionId| regions[id as usize].has_room();
        Self { with_room: (0..regions.len() as RegionId).filter(has_room).collect(), regions, ranking: None }
    }

    /// The slots in the order in which they apply.
    pub(crate) fn queue(world: &World, slots: &[Slot]) -> Vec<Slot> {
        let mut queue = slots.to_vec();
        queue.sort_unstable_by_key(|&slot| world.ids()[slot as usize]);
        queue
    }

    pub(crate) fn open(&mut self, id: RegionId, capacity: f64) {
        self.regions.resize(self.regions.len().max(id as usize + 1), Region::default());
        self.regions[id as usize].capacity = capacity;
        self.ranking = None;
        self.add(id, 0);
    }

    pub(crate) fn add(&mut self, id: RegionId, players: i32) {
        let region = &mut self.regions[id as usize];
        let before = region.utilisation();
        region.players = region.players.saturating_add_signed(players);
        region.load = region.players.into();
        self.ranking.iter_mut().for_each(|ranking| ranking.change(id, before, region.utilisation()));
        if region.has_room() {
            self.with_room.insert(id)
        } else {
            self.with_room.remove(&id)
        };
    }

    /// The region that a player is to join; `None` if one must be opened, or none is open.
    pub(crate) fn choose(
        &mut self,
        balancer: &mut dyn Balancer,
        world: &World,
        slot: Slot,
        can_open: bool,
    ) -> Result<Option<RegionId>, BalanceError> {
        let vacancies =
            Vacancies { regions: &self.regions, first_with_room: self.with_room.first().copied(), can_open };
        let refuse = |error| Err(BalanceError::Refused(world.time_s(), error));
        match balancer.admit(&applicant(world, slot), &vacancies) {
            Some(id) if id as usize >= self.regions.len() => {
                refuse(PlanError::NoSuchRegion(id, self.regions.len()))
            }
            Some(id) if !self.regions[id as usize].is_open() => refuse(PlanError::ClosedRegion(id)),
            None if !can_open => {
                let open = self.regions.iter().zip(0..).filter(|(region, _)| region.is_open());
                let rank = || open.map(|(region, id)| (id, region.utilisation())).collect();
                Ok(self.ranking.get_or_insert_with(rank).iter().next())
            }
            chosen => Ok(chosen),
        }
    }

    /// A player that walks into a cell where its region has nobody else asks to join the region with most
    /// players there. Gives those that were turned down, with their regions.
    pub(crate) fn migrate(
        &mut self,
        balancer: &mut dyn Balancer,
        world: &World,
        territory: &mut Territory,
    ) -> Vec<(PlayerId, RegionId)> {
        let mut refused = Vec::new();
        for slot in world.edits().crossed.iter().map(|crossing| crossing.slot) {
            let from = territory.assignment.host[slot as usize];
            let shares = territory.presence.of(world.cells()[slot as usize]);
            let others = shares.iter().filter(|share| share.0 != from);
            if shares.binary_search(&(from, 1)).is_err() {
                continue;
            }
            let Some(&(to, _)) = others.min_by_key(|share| Reverse(share.1)) else { continue };
            let region = &self.regions[to as usize];
            if region.is_open() && balancer.admits_migration(&applicant(world, slot), region) {
                territory.hand_off(world, slot, to, Cause::Walked);
                self.add(from, -1);
                self.add(to, 1);
            } else {
                refused.push((world.ids()[slot as usize], from));
            }
        }
        refused
    }
}
