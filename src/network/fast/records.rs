//! The databases' queues, and the players that wait for their records.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::model::Model;
use crate::hosting::{HostId, HostState, Path};
use crate::network::desk::Desk;
use crate::network::load::Load;
use crate::world::{PlayerId, World};

#[derive(Default)]
pub(super) struct Records {
    desks: BTreeMap<HostId, Desk>,
    /// When each player's record was asked for, and when it comes, if that is known.
    waits_s: HashMap<PlayerId, [f64; 2]>,
}

impl Records {
    /// Runs the databases for a tick, and adds the loads that end to `loaded`.
    pub(super) fn work(&mut self, model: &Model, load: &Load, loaded: &mut Vec<(PlayerId, f64)>) {
        let (now_s, hosts) = (load.world.time_s(), load.placement.hosts);
        let works = |id: HostId| hosts[id as usize].state == HostState::Working;
        self.waits_s.retain(|_, [_, until_s]| *until_s > now_s);
        // A save to a database that is down is lost; a load waits for it.
        for &transaction in load.outbox.transactions.iter().filter(|it| it.is_load || works(it.database)) {
            self.desks.entry(transaction.database).or_default().ask(transaction);
            if transaction.is_load {
                self.waits_s.entry(transaction.player).or_insert([now_s; 2])[1] = f64::INFINITY;
            }
        }
        for (player, database) in &load.outbox.cancelled_loads {
            self.waits_s.remove(player);
            self.desks.entry(*database).or_default().cancel_load(*player);
        }
        for &(id, rate) in load.placement.databases.iter().filter(|(id, _)| works(*id)) {
            for (transaction, done) in self.desks.entry(id).or_default().work(rate * model.tick_s) {
                let Some([asked_s, until_s]) =
                    self.waits_s.get_mut(&transaction.player).filter(|_| transaction.is_load)
                else {
                    continue;
                };
                let [server, database] = [transaction.server, id].map(|id| &hosts[id as usize]);
                let round_trip_s =
                    model.platform.latency_s(server, database) + model.platform.latency_s(database, server);
                *until_s = now_s + done / rate + round_trip_s;
                loaded.push((transaction.player, *until_s - *asked_s));
            }
        }
    }

    /// Whether either end of a delivery is still without its record.
    #[inline]
    pub(super) fn holds(&self, world: &World, path: &Path) -> bool {
        let waits = |slot| {
            self.waits_s.get(&world.ids()[slot as usize]).is_some_and(|[_, until_s]| path.moment_s < *until_s)
        };
        !self.waits_s.is_empty() && (waits(path.sender) || waits(path.receiver))
    }
}
