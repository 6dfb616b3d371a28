//! One database's queue. A player has at most one load and one save in it, so it cannot outgrow the players.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use crate::world::PlayerId;

/// A request for a player's record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Load {
    pub asked_s: f64,
    pub round_trip_s: f64,
}

/// First come, first served.
#[derive(Default)]
pub(super) struct Desk {
    /// By ticket. A job that is no load is a save.
    queue: BTreeMap<u64, (PlayerId, Option<Load>)>,
    tickets: u64,
    load_tickets: HashMap<PlayerId, u64>,
    saving: HashSet<PlayerId>,
    /// The share of the first job that is done.
    begun: f64,
}

impl Desk {
    /// A load that is already waiting keeps its place.
    pub(super) fn load(&mut self, id: PlayerId, load: Load) {
        self.tickets += 1;
        let ticket = *self.load_tickets.entry(id).or_insert(self.tickets);
        self.queue.entry(ticket).or_insert((id, Some(load)));
    }

    /// A newer record takes the place of one that is still waiting.
    pub(super) fn save(&mut self, id: PlayerId) {
        if self.saving.insert(id) {
            self.tickets += 1;
            self.queue.insert(self.tickets, (id, None));
        }
    }

    pub(super) fn cancel_load(&mut self, id: PlayerId) {
        let Some(ticket) = self.load_tickets.remove(&id) else { return };
        if self.queue.keys().next() == Some(&ticket) {
            self.begun = 0.0;
        }
        self.queue.remove(&ticket);
    }

    pub(super) fn is_loading(&self, id: PlayerId) -> bool {
        self.load_tickets.contains_key(&id)
    }

    /// The players that wait for their records, in no stated order.
    pub(super) fn loading(&self) -> impl Iterator<Item = PlayerId> + '_ {
        self.load_tickets.keys().copied()
    }

    /// Does up to this many transactions. Gives the loads that ended, each with the transactions done by then.
    pub(super) fn work(&mut self, transactions: f64) -> Vec<(PlayerId, Load, f64)> {
        let (mut done, mut loaded) = (-self.begun, Vec::new());
        while transactions > 0.0
            && done + 1.0 <= transactions
            && let Some((_, (id, load))) = self.queue.pop_first()
        {
            done += 1.0;
            match load {
                Some(load) => {
                    self.load_tickets.remove(&id);
                    loaded.push((id, load, done));
                }
                None => _ = self.saving.remove(&id),
            }
        }
        self.begun = if self.queue.is_empty() { 0.0 } else { transactions - done };
        loaded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelled_loads_and_repeated_saves_take_no_time() {
        let (mut desk, load) = (Desk::default(), Load { asked_s: 0.0, round_trip_s: 0.0 });
        (1..=3).for_each(|id| desk.load(id, load));
        (0..50).for_each(|_| desk.save(9));
        desk.load(4, load);
        desk.cancel_load(2);
        assert_eq!(desk.work(1.5), [(1, load, 1.0)]);
        assert_eq!(desk.work(0.0), []);
        // Half of the third player's load is left, and then come the save and the fourth's.
        assert_eq!(desk.work(10.0), [(3, load, 0.5), (4, load, 2.5)]);
        assert!(desk.queue.is_empty() && desk.loading().next().is_none());
    }
}
