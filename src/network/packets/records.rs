//! The databases, and the players that wait for their records.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::PacketNetwork;
use super::errands::{Hop, Task};
use super::event::Event;
use crate::hosting::{HostId, Transaction};
use crate::network::desk::Desk;
use crate::network::load::Load;
use crate::random::unit;
use crate::world::PlayerId;

#[derive(Default)]
struct Database {
    desk: Desk,
    transaction_s: f64,
    is_busy: bool,
}

#[derive(Default)]
pub(super) struct Records {
    databases: BTreeMap<HostId, Database>,
    /// When each player that waits first asked.
    asked_s: HashMap<PlayerId, f64>,
    /// The loads that have ended in this tick, and how long each took.
    pub loaded: Vec<(PlayerId, f64)>,
}

impl Records {
    #[inline(always)]
    pub(super) fn is_loading(&self, player: PlayerId, now_s: f64) -> bool {
        !self.asked_s.is_empty() && self.asked_s.get(&player).is_some_and(|&asked_s| asked_s <= now_s)
    }

    /// A transaction's answer is back at its server.
    pub(super) fn end(&mut self, transaction: &Transaction, now_s: f64) {
        if transaction.is_load
            && let Some(asked_s) = self.asked_s.remove(&transaction.player)
        {
            self.loaded.push((transaction.player, now_s - asked_s));
        }
    }
}

impl PacketNetwork {
    /// Each is asked for at some moment of the tick.
    pub(super) fn plan_transactions(&mut self, load: &Load) {
        let now_s = self.calendar.now_s();
        for &(id, rate) in load.placement.databases {
            self.records.databases.entry(id).or_default().transaction_s = 1.0 / rate;
            self.rouse(id);
        }
        for &transaction in &load.outbox.transactions {
            let Transaction { server, database, player, is_load, payload_bytes: [payload_bytes, _] } =
                transaction;
            let at_s = now_s + unit(&mut self.random) * self.tick_s;
            if is_load {
                self.records.asked_s.entry(player).or_insert(at_s);
            }
            let (from, to) = (self.stations.of_host(server), self.stations.of_host(database));
            // This is the database's own work, which its desk times.
            self.stations[to].cpu.demand_s += self.costs.update_s + self.costs.copy_s;

            self.begin_errand(Task::Ask(transaction), vec![Hop { from, to, payload_bytes }], at_s);
        }
        for (player, database) in &load.outbox.cancelled_loads {
            self.records.asked_s.remove(player);
            self.records.databases.entry(*database).or_default().desk.cancel_load(*player);
        }
    }

    pub(super) fn queue_transaction(&mut self, transaction: Transaction) {
        if !transaction.is_load || self.records.asked_s.contains_key(&transaction.player) {
            self.records.databases.entry(transaction.database).or_default().desk.ask(transaction);
            self.rouse(transaction.database);
        }
    }

    /// Has an idle database begin its next transaction.
    fn rouse(&mut self, id: HostId) {
        let database = self.records.databases.entry(id).or_default();
        if !database.is_busy && !database.desk.is_idle() && self.stations[self.stations.of_host(id)].works() {
            database.is_busy = true;
            self.calendar.add(self.calendar.now_s() + database.transaction_s, Event::Transacted(id));
        }
    }

    pub(super) fn end_transaction(&mut self, id: HostId) {
        let (database, from) = (self.records.databases.entry(id).or_default(), self.stations.of_host(id));
        database.is_busy = false;
        if self.is_draining || !self.stations[from].works() {
            return;
        }
        for (transaction, _) in database.desk.work(1.0) {
            let hop = Hop {
                from,
                to: self.stations.of_host(transaction.server),
                payload_bytes: transaction.payload_bytes[1],
            };
            self.begin_errand(Task::Answer(transaction), vec![hop], self.calendar.now_s());
        }
        self.rouse(id);
    }
}
