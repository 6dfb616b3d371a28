//! A tier of databases, which hold the players' records (Moraal 3.2.4).

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::desk::{Desk, Load};
use super::fleet::Fleet;
use super::login_queue::Lobby;
use super::stalls::Stalls;
use super::{Servers, ticks_in};
use crate::architecture::regions::{Cause, Territory, slots_where};
use crate::architecture::{DeploymentSpec, Tick};
use crate::hosting::{HostId, Messages, Seats};
use crate::metrics::catalogue::hosting::UNSERVED_SHARE;
use crate::metrics::catalogue::servers::{RECORD_WAIT_MEAN_MS, UTILISATION_DATABASE};
use crate::validate::{Checked, positive, within};
use crate::world::{PlayerId, Slot};

/// Servers that each hold some players' records, with no replica. They are numbered on from the proxies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DatabaseTier {
    /// How many; not `Elastic`.
    pub servers: Servers,
    /// The loads and saves that each can do, one after another.
    pub transactions_per_s: f64,
    /// The time between saves of one player. It is also saved when it logs out.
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
    tier: DatabaseTier,
    ids: Range<HostId>,
    save_ticks: u32,
    /// A request to load, or the answer to a save; and a record.
    messages: [Messages; 2],
    desks: Vec<Desk>,
}

impl Databases {
    pub(super) fn new(
        tier: DatabaseTier,
        ids: Range<HostId>,
        fleet: &mut Fleet,
        spec: &DeploymentSpec<'_>,
    ) -> Self {
        // A transaction is one message in and one out, so this makes the CPU's utilisation the database's.
        let prices = spec.network.prices();
        let transaction_s = prices.update_in[0] + prices.copy_out[0];
        for id in ids.clone().filter(|_| transaction_s > 0.0) {
            fleet.hosts[id as usize].machine.capacity[0] =
                tier.transactions_per_s * fleet.members[id as usize].scale * transaction_s;
        }
        Self {
            tier,
            save_ticks: ticks_in(tier.save_period_s, spec.world),
            messages: [spec.hosting.control_bytes.max(1), tier.record_bytes]
                .map(|bytes| Messages::of(1, bytes)),
            desks: ids.clone().map(|_| Desk::default()).collect(),
            ids,
        }
    }

    /// Loads the records of players that log in or have lost their server, and saves those whose turn it is.
    pub(super) fn serve(
        &mut self,
        tick: &mut Tick<'_>,
        fleet: &Fleet,
        territory: &Territory,
        lobby: Option<&Lobby>,
        stalls: &mut Stalls,
    ) {
        // Behind a login queue, a record is loaded when its player is let in.
        let outsiders = lobby.map(|lobby| lobby.outsiders(tick.world)).unwrap_or_default();
        for &slot in lobby.filter(|_| tick.world.tick() > 0).map_or(&[][..], |lobby| &lobby.admitted) {
            self.ask(tick, fleet, tick.world.ids()[slot as usize], territory.seats.host[slot as usize], true);
        }
        for change in territory.changes.iter().filter(|change| !outsiders.contains(&change.id)) {
            match change.cause {
                Cause::Joined => self.ask(tick, fleet, change.id, change.to, true),
                Cause::Walked | Cause::Moved if !fleet.works(change.from) => {
                    self.ask(tick, fleet, change.id, change.to, true)
                }
                Cause::Left => {
                    self.ask(tick, fleet, change.id, change.from, false);
                    self.desk_of(change.id).cancel_load(change.id);
                }
                Cause::Crashed => self.desk_of(change.id).cancel_load(change.id),
                _ => {}
            }
        }
        let (world, databases, period) = (tick.world, self.desks.len() as u32, self.save_ticks);
        let turn = world.tick() % u64::from(period);
        // Steps of the golden ratio spread any run of ids evenly over the period.
        let phase = |id: PlayerId| u64::from((id / databases).wrapping_mul(0x9e37_79b9));
        let due = slots_where(world.ids(), |id| (phase(id) * u64::from(period)) >> 32 == turn);
        for slot in due.into_iter().filter(|&slot| lobby.is_none_or(|lobby| !lobby.is_waiting(slot))) {
            self.ask(tick, fleet, world.ids()[slot as usize], territory.seats.host[slot as usize], false);
        }

        let (now_s, tick_s) = (world.time_s(), 1.0 / world.tick_hz());
        for (desk, id) in self.desks.iter_mut().zip(self.ids.clone()) {
            let rate = if fleet.works(id) {
                self.tier.transactions_per_s * fleet.members[id as usize].scale
            } else {
                0.0
            };
            for (id, load, done) in desk.work(rate * tick_s) {
                let until_s = now_s + done / rate + load.round_trip_s;
                stalls.hold(id, until_s);
                tick.readings.ratio(RECORD_WAIT_MEAN_MS, 1e3 * (until_s - load.asked_s), 1.0);
            }
            desk.loading().for_each(|id| stalls.hold(id, now_s + tick_s));
        }
    }

    /// A player that has waited all this tick for its record is unserved. The pool and the proxies count those whose
    /// host in either of `seats` is down.
    pub(super) fn record(&self, tick: &mut Tick<'_>, fleet: &Fleet, seats: [&Seats; 2]) {
        tick.record_busiest(UTILISATION_DATABASE, self.ids.clone());
        if self.desks.iter().any(|desk| desk.loading().next().is_some()) {
            let waiting = slots_where(tick.world.ids(), |id| self.desks[self.number_of(id)].is_loading(id));
            let has_hosts = |&&slot: &&Slot| seats.iter().all(|seats| fleet.works(seats.host[slot as usize]));
            tick.readings.ratio(UNSERVED_SHARE, waiting.iter().filter(has_hosts).count() as f64, 0.0);
        }
    }

    fn number_of(&self, id: PlayerId) -> usize {
        id as usize % self.desks.len()
    }

    fn desk_of(&mut self, id: PlayerId) -> &mut Desk {
        let at = self.number_of(id);
        &mut self.desks[at]
    }

    fn ask(&mut self, tick: &mut Tick<'_>, fleet: &Fleet, id: PlayerId, server: HostId, is_load: bool) {
        let (at, database) = (self.number_of(id), self.ids.start + self.number_of(id) as HostId);
        // A player that is still without its record has nothing to save.
        if !fleet.works(server) || !is_load && self.desks[at].is_loading(id) {
            return;
        }
        tick.traffic.between_hosts(server, database, self.messages[usize::from(!is_load)]);
        if fleet.works(database) {
            tick.traffic.between_hosts(database, server, self.messages[usize::from(is_load)]);
        }
        // A save to a database that is down is lost; a load waits for it.
        if is_load {
            let [a, b] = [server, database].map(|id| &fleet.hosts[id as usize]);
            let [there_s, back_s] =
                [(a, b), (b, a)].map(|(a, b)| tick.network.latency_s(a.kind, &a.machine, b.kind, &b.machine));
            self.desks[at].load(id, Load { asked_s: tick.world.time_s(), round_trip_s: there_s + back_s });
        } else if fleet.works(database) {
            self.desks[at].save(id);
        }
    }
}
