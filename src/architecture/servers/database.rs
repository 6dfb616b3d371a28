//! A tier of databases, which hold the players' records (Moraal 3.2.4).

use crate::random::Purpose;
use std::ops::Range;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::login_queue::Lobby;
use super::machines::Machines;
use super::{Servers, ticks_in};
use crate::architecture::regions::{Cause, Change, Territory, slots_where};
use crate::architecture::{DeploymentSpec, Tick};
use crate::hosting::{Assignment, HostId, Outbox, Transaction};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{RECORD_WAIT_MEAN_MS, UTILISATION_DATABASE};
use crate::validate::{Checked, positive, within};
use crate::world::{PlayerId, Slot, World};

const LAST_SAVE: Purpose = Purpose::named("moment of a player's last save");
/// A logout's save does not come at the very moment of the login that takes its place.
const LAST_SAVE_WITHIN_S: f64 = 1.0;

/// Servers that each hold some players' records, with no replica. They are numbered on from the proxies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DatabaseTier {
    /// How many; not `Elastic`.
    pub servers: Servers,
    /// The loads and saves that each can do, one after another.
    pub transactions_per_s: f64,
    /// The time between saves of one player. It is also saved within a second of logging out.
    pub save_period_s: f64,
    /// A player's record.
    pub record_bytes: u32,
}

impl Default for DatabaseTier {
    fn default() -> Self {
        Self {
            servers: Servers::PerPlayers(50_000),
            transactions_per_s: 5000.0,
            save_period_s: 60.0,
            record_bytes: 4096,
        }
    }
}

impl DatabaseTier {
    pub(super) fn validate(self, most_players: Option<u64>) -> Checked {
        self.servers.validate(most_players)?;
        within("transactions_per_s", self.transactions_per_s, 1e-3, 1e9)?;
        positive("save_period_s", self.save_period_s, 1e6)?;
        within("record_bytes", self.record_bytes, 1, 1 << 30)
    }
}

pub(super) struct Databases {
    ids: Range<HostId>,
    /// Each one's id, and the transactions that it can do in a second.
    pub rates: Vec<(HostId, f64)>,
    save_ticks: u32,
    /// A request to load, or the answer to a save; and a record.
    payload_bytes: [u64; 2],
    /// The players that wait for their records.
    loading: HashSet<PlayerId>,
    /// The players that have logged out, with the tick of their last save, and their servers.
    last_saves: Vec<(u64, PlayerId, HostId)>,
}

impl Databases {
    pub(super) fn new(
        tier: DatabaseTier,
        ids: Range<HostId>,
        machines: &mut Machines,
        spec: &DeploymentSpec<'_>,
    ) -> Self {
        let rate = |id: HostId| (id, tier.transactions_per_s * machines.members[id as usize].scale);
        let rates: Vec<_> = ids.clone().map(rate).collect();
        // A transaction is one message in and one out, so this makes the CPU's utilisation the database's.
        let prices = spec.platform.prices();
        let transaction_s = prices.update_in[0] + prices.copy_out[0];
        for &(id, rate) in rates.iter().filter(|_| transaction_s > 0.0) {
            machines.hosts[id as usize].machine.capacity[0] = rate * transaction_s;
        }
        Self {
            ids,
            rates,
            save_ticks: ticks_in(tier.save_period_s, spec.world),
            payload_bytes: [spec.hosting.control_bytes.max(1), tier.record_bytes].map(u64::from),
            loading: HashSet::new(),
            last_saves: Vec::new(),
        }
    }

    /// Asks for the records of players that log in or have lost their server, and saves those whose turn it is.
    pub(super) fn transact(
        &mut self,
        world: &World,
        machines: &Machines,
        territory: &Territory,
        lobby: Option<&Lobby>,
        outbox: &mut Outbox,
    ) {
        let seat = |slot: Slot| (world.ids()[slot as usize], territory.assignment.host[slot as usize]);
        // Behind a login queue, a record is loaded when its player is let in.
        let outsiders = lobby.map(|lobby| lobby.outsiders(world)).unwrap_or_default();
        for &slot in lobby.filter(|_| world.tick() > 0).map_or(&[][..], |lobby| &lobby.admitted) {
            self.ask(machines, seat(slot), true, outbox);
        }
        for &Change { id, cause, from, to } in
            territory.changes.iter().filter(|it| !outsiders.contains(&it.id))
        {
            match cause {
                Cause::Joined => self.ask(machines, (id, to), true, outbox),
                Cause::Walked | Cause::Moved if !machines.works(from) => {
                    self.ask(machines, (id, to), true, outbox)
                }
                Cause::Left | Cause::Crashed if self.loading.remove(&id) => {
                    outbox.cancelled_loads.push((id, self.database_of(id)))
                }
                Cause::Left => {
                    let wait_s = LAST_SAVE.unit(world.seed(), id.into(), 0) * LAST_SAVE_WITHIN_S;
                    self.last_saves.push((world.tick() + (wait_s * world.tick_hz()) as u64, id, from));
                }
                _ => {}
            }
        }
        let due: Vec<_> = self.last_saves.extract_if(.., |(tick, ..)| *tick <= world.tick()).collect();
        due.into_iter().for_each(|(_, id, server)| self.ask(machines, (id, server), false, outbox));
        let (databases, period) = (self.ids.len() as u32, self.save_ticks);
        let turn = world.tick() % u64::from(period);
        // Steps of the golden ratio spread any run of ids evenly over the period.
        let phase = |id: PlayerId| u64::from((id / databases).wrapping_mul(0x9e37_79b9));
        let due = slots_where(world.ids(), |id| (phase(id) * u64::from(period)) >> 32 == turn);
        for slot in due.into_iter().filter(|&slot| lobby.is_none_or(|lobby| !lobby.is_waiting(slot))) {
            self.ask(machines, seat(slot), false, outbox);
        }
    }

    /// Gives the players that are still without their records. The pool and the proxies count those whose host in
    /// either of `assignment` is down.
    pub(super) fn review(
        &mut self,
        tick: &Tick<'_>,
        machines: &Machines,
        assignment: [&Assignment; 2],
        readings: &mut Readings,
    ) -> u64 {
        readings.ratio(UTILISATION_DATABASE, tick.busiest(self.ids.clone()), 1.0);
        for (id, waited_s) in &tick.report.loaded {
            self.loading.remove(id);
            readings.ratio(RECORD_WAIT_MEAN_MS, 1e3 * waited_s, 1.0);
        }
        let online = if self.loading.is_empty() { &[] } else { tick.world.ids() };
        let has_hosts =
            |slot: &Slot| assignment.iter().all(|assignment| machines.works(assignment.host[*slot as usize]));
        slots_where(online, |id| self.loading.contains(&id)).into_iter().filter(has_hosts).count() as u64
    }

    fn database_of(&self, id: PlayerId) -> HostId {
        self.ids.start + id % self.ids.len() as u32
    }

    fn ask(
        &mut self,
        machines: &Machines,
        (player, server): (PlayerId, HostId),
        is_load: bool,
        outbox: &mut Outbox,
    ) {
        // A player that is still without its record has nothing to save.
        if !machines.works(server) || !is_load && self.loading.contains(&player) {
            return;
        }
        self.loading.extend(is_load.then_some(player));
        let (database, [word, record]) = (self.database_of(player), self.payload_bytes);
        let payload_bytes = if is_load { [word, record] } else { [record, word] };
        outbox.transact(
            Transaction { server, database, player, is_load, payload_bytes },
            machines.works(database),
        );
    }
}
