//! Clients that probe the mirrors and move to a faster one, after D'Angelo, Pifferi, Gardenghi and Bononi (2004).

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::machines::{Machines, Member};
use super::stalls::Stalls;
use super::ticks_in;
use crate::architecture::deployment::any_moment_s;
use crate::architecture::regions::{Cause, Territory, slots_where};
use crate::architecture::{DeploymentSpec, Tick, TickStart};
use crate::hosting::{Address, Answer, HostId, Outbox, Probe, Topic};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{MIGRATIONS, MIGRATIONS_BACK};
use crate::random::{Purpose, Stream};
use crate::validate::{Checked, positive, share, within};
use crate::world::Slot;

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
    ping_bytes: u64,
    stall_s: f64,
    /// The ticks between probes and between observations, and by slot the tick of each cycle on which it acts.
    periods: [u32; 2],
    phases: Vec<[u32; 2]>,
    clients: Vec<Client>,
    /// The latest round trips: [`DRAWS`] for each class of client and each server.
    round_trips: Vec<Answer>,
}

/// What clients can find out in one tick.
struct Outlook<'a> {
    migrator: &'a Migrator,
    tick: &'a TickStart<'a>,
    machines: &'a Machines,
    open: &'a [(HostId, f64)],
}

impl Migrator {
    pub(super) fn new(rule: Migration, spec: &DeploymentSpec<'_>) -> Self {
        let interval_s = rule.probing().interval_s;
        let observe_s = if let Migration::Early(early) = rule { early.observe_s } else { interval_s };
        Self {
            rule,
            seed: spec.seed,
            ping_bytes: spec.hosting.control_bytes.into(),
            stall_s: spec.hosting.handoff_stall_ms / 1e3,
            periods: [interval_s, observe_s].map(|seconds| ticks_in(seconds, spec.world)),
            phases: Vec::new(),
            clients: Vec::new(),
            round_trips: Vec::new(),
        }
    }

    /// Asks about the queues that later pings will meet.
    pub(super) fn ask(
        &self,
        &Tick { world, platform, .. }: &Tick<'_>,
        machines: &Machines,
        probes: &mut Vec<Probe>,
    ) {
        if world.len() == 0 {
            return;
        }
        let (random, classes) = (&mut QUEUES.stream(self.seed, 0, world.tick()), world.classes());
        let first = random.random_range(0..classes.len() as Slot) as usize;
        for class in 0..platform.classes.len() {
            // One client stands for its class at every server, so that its own link favours none.
            let mut slots = (first..classes.len()).chain(0..first);
            let slot = slots.find(|&slot| usize::from(classes[slot]) == class).unwrap_or(first) as Slot;
            let servers = (0..machines.game().len() as HostId).flat_map(|server| [server; DRAWS]);
            probes.extend(servers.map(|server| {
                Probe::round_trip(Topic::Migration, slot, vec![server], any_moment_s(world, random))
            }));
        }
    }

    pub(super) fn learn(&mut self, round_trips: &[Answer]) {
        round_trips.clone_into(&mut self.round_trips);
    }

    /// Lets the clients whose turn it is probe, and moves those that want to.
    pub(super) fn migrate(
        &mut self,
        tick: &TickStart<'_>,
        machines: &Machines,
        territory: &mut Territory,
        stalls: &mut Stalls,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let (world, edits) = (tick.world, tick.world.edits());
        edits.apply(&mut self.clients, NEW_CLIENT);
        edits.apply(&mut self.phases, [0; 2]);
        for &slot in &edits.arrived {
            let bits = PHASE.bits(self.seed, world.ids()[slot as usize].into(), 0);
            self.phases[slot as usize] = self.periods.map(|period| (bits % u64::from(period)) as u32);
        }
        let open = machines.game_where(Member::is_open);
        let now = self.periods.map(|period| (world.tick() % u64::from(period)) as u32);
        let can_probe = !self.round_trips.is_empty() && !open.is_empty();
        let due =
            slots_where(&self.phases, |phases| can_probe && (phases[0] == now[0] || phases[1] == now[1]));
        let outlook = Outlook { migrator: self, tick, machines, open: &open };
        let take_turn = |&slot: &Slot| {
            let is_regular = outlook.migrator.phases[slot as usize][0] == now[0];
            outlook.turn(slot, territory.assignment.host[slot as usize], is_regular)
        };
        let turns: Vec<Turn> = due.par_iter().with_min_len(256).map(take_turn).collect();

        let (mut moved, mut moved_back) = (0, 0);
        for (slot, Turn { mut client, first_pinged, to }) in due.into_iter().zip(turns) {
            let (id, from) = (world.ids()[slot as usize], territory.assignment.host[slot as usize]);
            if let Some(first) = first_pinged {
                for server in self.others(&open, first, from).chain([from]) {
                    let player = Address::Player(id);
                    outbox
                        .from(player)
                        .to(Address::Host(server), self.ping_bytes)
                        .to(player, self.ping_bytes);
                }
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

        readings.count(MIGRATIONS, moved);
        readings.count(MIGRATIONS_BACK, moved_back);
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
        let TickStart { world, platform, .. } = *self.tick;
        let pair = usize::from(world.classes()[slot as usize]) * self.machines.game().len() + server as usize;
        let like = self.migrator.round_trips[pair * DRAWS + random.random_range(0..DRAWS as u32) as usize];
        if !self.machines.works(server) || random.random::<f64>() >= like.survival {
            return f64::INFINITY;
        }
        let (client, host) =
            (platform.player_site(world, slot), platform.host_site(&self.machines.hosts[server as usize]));
        let propagation_s =
            platform.areas.draw_s(client, host, random) + platform.areas.draw_s(host, client, random);
        like.delay_s - like.propagation_s + propagation_s
    }

    fn utilisation(&self, server: HostId) -> f64 {
        self.tick.report.hosts[server as usize].busiest()
    }

    fn turn(&self, slot: Slot, own: HostId, is_regular: bool) -> Turn {
        let (Migrator { rule, seed, clients, .. }, world) = (self.migrator, self.tick.world);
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
