//! Clients that probe the mirrors and move to a faster one, after D'Angelo, Pifferi, Gardenghi and Bononi (2004).

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::Clients;
use super::fleet::{Fleet, Member};
use super::mirrors::round_trip;
use super::stalls::Stalls;
use super::ticks_in;
use crate::architecture::regions::{Cause, Territory, slots_where};
use crate::architecture::{DeploymentSpec, Tick};
use crate::hosting::{HostId, Messages};
use crate::metrics::catalogue::servers::{MIGRATIONS, MIGRATIONS_BACK};
use crate::network::{Load, Network};
use crate::random::{Purpose, Stream};
use crate::validate::{Checked, positive, share, within};
use crate::world::{Slot, World};

const PHASE: Purpose = Purpose::named("phase of a client's probes");
const PING: Purpose = Purpose::named("round trip seen by a client");
const QUEUES: Purpose = Purpose::named("queues met by a round trip");
/// The draws of each server's queues in a tick, which all pings to it from one class of client share.
const DRAWS: usize = 4;
const NOWHERE: HostId = HostId::MAX;

/// When a client moves to another mirror.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Migration {
    /// It pings the servers at a fixed interval, and moves to the fastest.
    Simple(SimpleMigration),
    /// It also does so whenever its own round trips have grown.
    Early(EarlyMigration),
    /// It moves only for a clear gain, and never to a busy server.
    Damped(DampedMigration),
}

/// Probing at a fixed interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SimpleMigration {
    /// The time between a client's probes.
    pub interval_s: f64,
    /// The most servers that a probe pings, beside the client's own.
    pub servers_pinged: u32,
}

/// Probing at a fixed interval, and sooner when play gets slower.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EarlyMigration {
    /// The time between a client's regular probes.
    pub interval_s: f64,
    /// The most servers that a probe pings, beside the client's own.
    pub servers_pinged: u32,
    /// The time between the round trips that a client observes while it plays.
    pub observe_s: f64,
    /// The weight of the newest in their running mean.
    pub newest_share: f64,
    /// It probes when that mean exceeds its server's last ping by this share.
    pub tolerance_share: f64,
}

/// Probing at a fixed interval, with replies that carry the servers' load.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DampedMigration {
    /// The time between a client's probes.
    pub interval_s: f64,
    /// The most servers that a probe pings, beside the client's own.
    pub servers_pinged: u32,
    /// The share of its round trip that a move must save.
    pub gain_share: f64,
    /// The chance that it then moves, so that a crowd does not move at once.
    pub move_share: f64,
    /// A server above this takes nobody, and the share of its clients by which it is above leave for any that does.
    pub most_utilisation: f64,
}

impl Default for SimpleMigration {
    fn default() -> Self {
        Self { interval_s: 30.0, servers_pinged: 20 }
    }
}

impl Default for EarlyMigration {
    fn default() -> Self {
        let SimpleMigration { interval_s, servers_pinged } = SimpleMigration::default();
        Self { interval_s, servers_pinged, observe_s: 1.0, newest_share: 0.25, tolerance_share: 0.2 }
    }
}

impl Default for DampedMigration {
    fn default() -> Self {
        let SimpleMigration { interval_s, servers_pinged } = SimpleMigration::default();
        Self { interval_s, servers_pinged, gain_share: 0.2, move_share: 0.5, most_utilisation: 0.8 }
    }
}

impl Migration {
    fn probing(self) -> SimpleMigration {
        let (Self::Simple(SimpleMigration { interval_s, servers_pinged })
        | Self::Early(EarlyMigration { interval_s, servers_pinged, .. })
        | Self::Damped(DampedMigration { interval_s, servers_pinged, .. })) = self;
        SimpleMigration { interval_s, servers_pinged }
    }

    pub(super) fn validate(self) -> Checked {
        positive("interval_s", self.probing().interval_s, 1e6)?;
        within("servers_pinged", self.probing().servers_pinged, 1, 1000)?;
        match self {
            Self::Simple(_) => Ok(()),
            Self::Early(early) => {
                positive("observe_s", early.observe_s, 1e6)?;
                positive("newest_share", early.newest_share, 1.0)?;
                within("tolerance_share", early.tolerance_share, 0.0, 1e3)
            }
            Self::Damped(damped) => {
                share("gain_share", damped.gain_share)?;
                positive("move_share", damped.move_share, 1.0)?;
                positive("most_utilisation", damped.most_utilisation, 1e3)
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Client {
    /// Its server's last ping, and the running mean of its round trips since. Infinite before its first probe.
    pinged_s: f32,
    observed_s: f32,
    /// The server that it last migrated from.
    left: HostId,
}

const NEW_CLIENT: Client = Client { pinged_s: f32::INFINITY, observed_s: f32::INFINITY, left: NOWHERE };

/// What a client did in its turn.
struct Turn {
    client: Client,
    /// Where its pings start in the list of open servers, if it probed.
    first_pinged: Option<u32>,
    to: Option<HostId>,
}

pub(super) struct Migrator {
    rule: Migration,
    seed: u64,
    machines: Clients,
    ping: Messages,
    stall_s: f64,
    /// The ticks between probes and between observations, and by slot the tick of each cycle on which it acts.
    periods: [u32; 2],
    phases: Vec<[u32; 2]>,
    clients: Vec<Client>,
    /// By class of client and by server, from the last tick: a round trip's time in queues, and its chance of being answered.
    queues: Vec<Vec<[(f64, f64); DRAWS]>>,
}

/// What clients can find out in one tick.
struct Outlook<'a> {
    migrator: &'a Migrator,
    world: &'a World,
    network: &'a Network,
    fleet: &'a Fleet,
    open: &'a [(HostId, f64)],
}

impl Migrator {
    pub(super) fn new(rule: Migration, spec: &DeploymentSpec<'_>) -> Self {
        let interval_s = rule.probing().interval_s;
        let observe_s = if let Migration::Early(early) = rule { early.observe_s } else { interval_s };
        Self {
            rule,
            seed: spec.seed,
            machines: Clients::new(spec.hardware),
            ping: Messages::of(1, spec.hosting.control_bytes),
            stall_s: spec.hosting.handoff_stall_ms / 1e3,
            periods: [interval_s, observe_s].map(|seconds| ticks_in(seconds, spec.world)),
            phases: Vec::new(),
            clients: Vec::new(),
            queues: Vec::new(),
        }
    }

    /// Draws the queues that the next tick's pings will meet.
    pub(super) fn sample_queues(&mut self, network: &Network, load: &Load, fleet: &Fleet) {
        self.queues.clear();
        if load.world.len() == 0 {
            return;
        }
        let (random, classes) = (&mut QUEUES.stream(self.seed, 0, load.world.tick()), load.world.classes());
        let first = random.random_range(0..classes.len() as Slot) as usize;
        for class in 0..self.machines.classes() {
            // One client stands for its class at every server, so that its own link favours none.
            let mut slots = (first..classes.len()).chain(0..first);
            let slot = slots.find(|&slot| usize::from(classes[slot]) == class).unwrap_or(first) as Slot;
            let draw = |server| {
                let trips: [_; DRAWS] =
                    std::array::from_fn(|_| round_trip(network, load, slot, server, random));
                trips.map(|trip| (trip.delay_s() - trip.propagation_s(), trip.survival))
            };
            self.queues.push((0..fleet.game().len() as HostId).map(draw).collect());
        }
    }

    /// Lets the clients whose turn it is probe, and moves those that want to.
    pub(super) fn migrate(
        &mut self,
        tick: &mut Tick<'_>,
        fleet: &Fleet,
        territory: &mut Territory,
        stalls: &mut Stalls,
    ) {
        let (world, edits) = (tick.world, tick.world.edits());
        edits.apply(&mut self.clients, NEW_CLIENT);
        edits.apply(&mut self.phases, [0; 2]);
        for &slot in &edits.arrived {
            let bits = PHASE.bits(self.seed, world.ids()[slot as usize].into(), 0);
            self.phases[slot as usize] = self.periods.map(|period| (bits % u64::from(period)) as u32);
        }
        let open = fleet.game_where(Member::is_open);
        let now = self.periods.map(|period| (world.tick() % u64::from(period)) as u32);
        let can_probe = !self.queues.is_empty() && !open.is_empty();
        let due =
            slots_where(&self.phases, |phases| can_probe && (phases[0] == now[0] || phases[1] == now[1]));
        let outlook = Outlook { migrator: self, world, network: tick.network, fleet, open: &open };
        let take_turn = |&slot: &Slot| {
            let is_regular = outlook.migrator.phases[slot as usize][0] == now[0];
            outlook.turn(slot, territory.seats.host[slot as usize], is_regular)
        };
        let turns: Vec<Turn> = due.par_iter().with_min_len(256).map(take_turn).collect();

        let (mut pings, mut moved, mut moved_back) = (vec![0; fleet.game().len()], 0, 0);
        for (slot, Turn { mut client, first_pinged, to }) in due.into_iter().zip(turns) {
            let (id, from) = (world.ids()[slot as usize], territory.seats.host[slot as usize]);
            if let Some(first) = first_pinged {
                self.others(&open, first, from).chain([from]).for_each(|server| pings[server as usize] += 1);
            }
            if let Some(to) = to {
                (moved, moved_back) = (moved + 1, moved_back + u64::from(client.left == to));
                client.left = from;
                territory.hand_off(world, slot, to, Cause::Moved);
                // Connecting takes a round trip.
                stalls.hold(id, world.time_s() + self.stall_s + f64::from(client.pinged_s));
            }
            self.clients[slot as usize] = client;
        }
        for (host, pings) in tick.traffic.hosts.iter_mut().zip(pings) {
            let pings = Messages::times(self.ping, pings);
            host.from_players += pings;
            host.to_players += pings;
        }
        tick.readings.count(MIGRATIONS, moved);
        tick.readings.count(MIGRATIONS_BACK, moved_back);
    }

    /// The servers that a probe pings beside the client's own.
    fn others<'a>(
        &self,
        open: &'a [(HostId, f64)],
        first: u32,
        own: HostId,
    ) -> impl Iterator<Item = HostId> + 'a {
        let (before, after) = open.split_at(first as usize);
        let others = after.iter().chain(before).map(|server| server.0).filter(move |&server| server != own);
        others.take(self.rule.probing().servers_pinged as usize)
    }
}

impl Outlook<'_> {
    /// One round trip; infinite if it gets no answer.
    fn ping_s(&self, slot: Slot, server: HostId, random: &mut Stream) -> f64 {
        let queues = &self.migrator.queues[usize::from(self.world.classes()[slot as usize])];
        let (queues_s, survival) = queues[server as usize][random.random_range(0..DRAWS as u32) as usize];
        if !self.fleet.works(server) || random.random::<f64>() >= survival {
            return f64::INFINITY;
        }
        let ((client, machine), host) =
            (self.migrator.machines.of(self.world, slot), &self.fleet.hosts[server as usize]);
        let there_s = self.network.draw_latency_s(client, machine, host.kind, &host.machine, random);
        there_s + queues_s + self.network.draw_latency_s(host.kind, &host.machine, client, machine, random)
    }

    fn utilisation(&self, server: HostId) -> f64 {
        self.network.reports()[server as usize].busiest()
    }

    fn turn(&self, slot: Slot, own: HostId, is_regular: bool) -> Turn {
        let (Migrator { rule, seed, clients, .. }, world) = (self.migrator, self.world);
        let random = &mut PING.stream(*seed, world.ids()[slot as usize].into(), world.tick());
        let mut client = clients[slot as usize];
        if let (Migration::Early(early), false) = (rule, is_regular) {
            let seen_s = self.ping_s(slot, own, random) as f32;
            // A request that gets no answer gives no round trip to observe.
            if seen_s.is_finite() && client.observed_s.is_finite() {
                client.observed_s += early.newest_share as f32 * (seen_s - client.observed_s);
            }
            if client.observed_s <= client.pinged_s * (1.0 + early.tolerance_share as f32) {
                return Turn { client, first_pinged: None, to: None };
            }
        }

        let (first, own_s) = (random.random_range(0..self.open.len() as u32), self.ping_s(slot, own, random));
        let (mut to_beat_s, mut most_utilisation) = (own_s, f64::INFINITY);
        if let Migration::Damped(damped) = rule {
            most_utilisation = damped.most_utilisation;
            let is_surplus = random.random::<f64>() * self.utilisation(own) > most_utilisation;
            to_beat_s = match random.random::<f64>() < damped.move_share {
                true if is_surplus => f64::INFINITY,
                true => own_s * (1.0 - damped.gain_share),
                false => 0.0,
            };
        }
        let takers = self
            .migrator
            .others(self.open, first, own)
            .filter(|&server| self.utilisation(server) <= most_utilisation);
        let best = takers
            .map(|server| (self.ping_s(slot, server, random), server))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let best = best.filter(|best| best.0 < to_beat_s);
        client.pinged_s = best.map_or(own_s, |best| best.0) as f32;
        client.observed_s = client.pinged_s;
        Turn { client, first_pinged: Some(first), to: best.map(|best| best.1) }
    }
}
