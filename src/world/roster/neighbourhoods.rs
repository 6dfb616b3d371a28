//! The regulars of each network area, where areas have daily cycles of their own.

use std::collections::VecDeque;

use super::machines::Machines;
use crate::world::{Homes, PlayerClass, PlayerId};

pub(super) struct Neighbourhoods {
    homes: Homes,
    /// By area: its share of the players, and the ids that were passed over because it needed nobody.
    shares: Vec<f64>,
    unused: Vec<VecDeque<PlayerId>>,
}

impl Neighbourhoods {
    pub fn new(homes: Homes, classes: &[PlayerClass]) -> Self {
        let weight: f64 = classes.iter().map(|class| class.share).sum();
        let share = |area| {
            classes.iter().enumerate().map(|(at, class)| class.share / weight * homes.share(area, at)).sum()
        };
        let shares: Vec<f64> = (0..homes.cycles.len()).map(share).collect();
        Self { unused: vec![VecDeque::new(); shares.len()], shares, homes }
    }

    pub fn len(&self) -> usize {
        self.shares.len()
    }

    pub fn of(&self, id: PlayerId, class: u8) -> usize {
        self.homes.of(id, class)
    }

    /// The share of all players that each area should have online.
    pub fn shares_at(&self, time_s: f64) -> Vec<f64> {
        let areas = self.shares.iter().zip(&self.homes.cycles);
        areas.map(|(share, cycle)| share * cycle.as_ref().map_or(1.0, |it| it.share_at(time_s))).collect()
    }

    /// Ids for so many newcomers to each area, from `next_id` on. It stops where ids run out.
    pub fn recruit(
        &mut self,
        wanted: &[u64],
        next_id: &mut u64,
        machines: &Machines,
        most_unused: usize,
    ) -> Vec<PlayerId> {
        let mut ids = Vec::new();
        for (area, &wanted) in wanted.iter().enumerate() {
            while (self.unused[area].len() as u64) < wanted && *next_id <= PlayerId::MAX.into() {
                let id = *next_id as PlayerId;
                let home = self.homes.of(id, machines.class_of(id));
                let has_room = home == area || self.unused[home].len() < most_unused;
                self.unused[home].extend(has_room.then_some(id));
                *next_id += 1;
            }
            let found = self.unused[area].len().min(wanted as usize);
            ids.extend(self.unused[area].drain(..found));
        }
        ids.sort_unstable();
        ids
    }
}
