//! The databases' queues, and the players that wait for their records.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::model::Model;
use crate::hosting::{HostId, HostState, Path, Transaction};
use crate::network::desk::Desk;
use crate::network::load::Load;
use crate::random::Purpose;
use crate::world::{PlayerId, World};

const ASKED: Purpose = Purpose::named("moment of a transaction");

#[derive(Default)]
pub(super) struct Records {
    desks: BTreeMap<HostId, Desk>,
    /// When each player's record was asked for, and when it comes, if that is known.
    waits_s: HashMap<PlayerId, [f64; 2]>,
}

impl Records {
    /// Runs the databases for a tick, and adds the loads that end to `loaded`.
    pub(super) fn work(&mut self, model: &Model, load: &Load, loaded: &mut Vec<(PlayerId, f64)>) {
        let (world, hosts) = (load.world, load.placement.hosts);
        let (now_s, works) = (world.time_s(), |id: HostId| hosts[id as usize].state == HostState::Working);
        self.waits_s.retain(|_, [_, until_s]| *until_s > now_s);
        for (player, database) in &load.outbox.cancelled_loads {
            self.waits_s.remove(player);
            self.desks.entry(*database).or_default().cancel_load(*player);
        }
        // A save to a database that is down is lost; a load waits for it.
        let asked = load.outbox.transactions.iter().filter(|it| it.is_load || works(it.database));
        let moment_s = |nth: usize| now_s + ASKED.unit(world.seed(), nth as u64, world.tick()) * model.tick_s;
        let mut asked: Vec<(f64, Transaction)> =
            asked.enumerate().map(|(nth, &it)| (moment_s(nth), it)).collect();
        asked.sort_by(|a, b| a.1.database.cmp(&b.1.database).then(a.0.total_cmp(&b.0)));
        for &(id, rate) in load.placement.databases {
            let own = &asked[asked.partition_point(|it| it.1.database < id)
                ..asked.partition_point(|it| it.1.database <= id)];
            let (desk, mut worked_s) = (self.desks.entry(id).or_default(), now_s);
            for (at_s, next) in
                own.iter().map(|(at_s, it)| (*at_s, Some(*it))).chain([(now_s + model.tick_s, None)])
            {
                for (ended, done) in desk.work(if works(id) { rate * (at_s - worked_s) } else { 0.0 }) {
                    let Some([asked_s, until_s]) =
                        self.waits_s.get_mut(&ended.player).filter(|_| ended.is_load)
                    else {
                        continue;
                    };
                    let [server, database] = [ended.server, id].map(|id| &hosts[id as usize]);
                    *until_s = worked_s
                        + done / rate
                        + model.platform.latency_s(server, database)
                        + model.platform.latency_s(database, server);
                    loaded.push((ended.player, *until_s - *asked_s));
                }
                worked_s = at_s;
                let Some(transaction) = next else { break };
                desk.ask(transaction);
                if transaction.is_load {
                    self.waits_s.entry(transaction.player).or_insert([at_s; 2])[1] = f64::INFINITY;
                }
            }
        }
    }

    /// Whether either end of a delivery is waiting for its record.
    #[inline]
    pub(super) fn holds(&self, world: &World, path: &Path) -> bool {
        let waits = |slot| {
            self.waits_s
                .get(&world.ids()[slot as usize])
                .is_some_and(|[from_s, until_s]| (*from_s..*until_s).contains(&path.moment_s))
        };
        !self.waits_s.is_empty() && (waits(path.sender) || waits(path.receiver))
    }
}
