//! One database's queue. A player has at most one load and one save in it, so it cannot outgrow the players.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::hosting::Transaction;
use crate::world::PlayerId;

/// First come, first served.
#[derive(Default)]
pub(super) struct Desk {
    /// By ticket.
    queue: BTreeMap<u64, Transaction>,
    tickets: u64,
    /// By player, and whether it is a load.
    waiting: HashMap<(PlayerId, bool), u64>,
    /// The share of the first job that is done.
    begun: f64,
}

impl Desk {
    /// It takes the place of one of its kind that still waits for the same player.
    pub(super) fn ask(&mut self, transaction: Transaction) {
        self.tickets += 1;
        let ticket = *self.waiting.entry((transaction.player, transaction.is_load)).or_insert(self.tickets);
        self.queue.insert(ticket, transaction);
    }

    pub(super) fn cancel_load(&mut self, id: PlayerId) {
        let Some(ticket) = self.waiting.remove(&(id, true)) else { return };
        if self.queue.keys().next() == Some(&ticket) {
            self.begun = 0.0;
        }
        self.queue.remove(&ticket);
    }

    pub(super) fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Does up to this many transactions. Gives those that ended, each with the number done by then.
    pub(super) fn work(&mut self, transactions: f64) -> Vec<(Transaction, f64)> {
        let (mut done, mut ended) = (-self.begun, Vec::new());
        while transactions > 0.0
            && done + 1.0 <= transactions
            && let Some((_, transaction)) = self.queue.pop_first()
        {
            done += 1.0;
            self.waiting.remove(&(transaction.player, transaction.is_load));
            ended.push((transaction, done));
        }
        self.begun = if self.queue.is_empty() { 0.0 } else { transactions - done };
        ended
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelled_loads_and_repeated_saves_take_no_time() {
        let job =
            |player, is_load| Transaction { server: 0, database: 1, player, is_load, payload_bytes: [1, 1] };
        let mut desk = Desk::default();
        (1..=3).for_each(|id| desk.ask(job(id, true)));
        (0..50).for_each(|_| desk.ask(job(9, false)));
        desk.ask(job(4, true));
        desk.cancel_load(2);
        assert_eq!(desk.work(1.5), [(job(1, true), 1.0)]);
        assert_eq!(desk.work(0.0), []);
        // Half of the third player's load is left, and then come the save and the fourth's.
        assert_eq!(desk.work(10.0), [(job(3, true), 0.5), (job(9, false), 1.5), (job(4, true), 2.5)]);
        assert!(desk.is_idle() && desk.waiting.is_empty());
    }
}
