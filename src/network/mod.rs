//! Queues and links: they turn work and bytes into delay and loss. docs/network.md gives the formulas.

mod areas;
mod background;
mod carry;
mod deliver;
mod groups;
mod hosts;
mod inlet;
mod law;
mod ledger;
mod limit;
mod peer;
mod players;
mod queue;
mod rates;
mod recovery;
mod requests;
mod settings;
mod shared;
mod station;
mod trip;
mod wire;

pub use areas::{Area, Jitter, Latency, LatencyFile, LatencyRows, SharedLink, UniformLatency};
pub use background::{Background, Links};
pub use ledger::ByteLedger;
pub use requests::{Request, Requests, ServedBy};
pub use settings::{Batched, CpuCosts, Forwarding, Immediate, NetworkSettings, Tcp, Transport, Udp};
pub(crate) use trip::Trip;

use std::collections::BTreeMap;

use crate::formats::FileError;
use crate::hosting::{
    Hardware, Hearing, Host, HostId, HostKind, HostReport, Machine, Prices, Seats, Traffic,
};
use crate::metrics::{Group, GroupId, Limit};
use crate::random::Stream;
use crate::validate::{Checked, Invalid, under};
use crate::world::{TimeSettings, UpdateSettings, World};

/// Hosts or players in one piece of parallel work. It is fixed, so that sums do not depend on the threads.
const CHUNK: usize = 1024;

/// A quotient, or 0 if there is nothing to divide by.
#[inline(always)]
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Why a network could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// A setting is not allowed.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The latency file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
}

/// The settings that the network depends on.
pub(crate) struct NetworkSpec<'a> {
    pub seed: u64,
    pub settings: &'a NetworkSettings,
    pub hardware: &'a Hardware,
    pub updates: &'a UpdateSettings,
    pub time: &'a TimeSettings,
}

impl NetworkSpec<'_> {
    /// The network's settings, and their agreement with valid hardware. It reads no file.
    pub(crate) fn validate(&self) -> Checked {
        under("network", self.settings.validate())?;
        under("network", areas::check_classes(&self.settings.areas, &self.hardware.players))
    }
}

/// What the stages before have made of a tick.
pub(crate) struct Load<'a> {
    pub world: &'a World,
    pub hosts: &'a [Host],
    pub traffic: &'a Traffic,
    pub seats: &'a Seats,
    pub hearing: &'a Hearing,
}

/// What every queue of a run needs to know.
struct Model {
    wire: wire::Wire,
    pace: rates::Pace,
    tick_s: f64,
    /// Seconds of the reference core.
    update_s: f64,
    copy_s: f64,
    cpu_queue_s: f64,
    areas: areas::Areas,
    services: Vec<requests::Service>,
    /// Each class's share of the players, and its machine.
    classes: Vec<(f64, Machine)>,
    /// The share of packets that escape random loss at the mean player's end.
    players_intact: f64,
    now: Now,
}

/// The part of the model that changes from tick to tick.
#[derive(Default)]
struct Now {
    backdrop: background::Backdrop,
    central_server: Option<HostId>,
    players: f64,
    /// This tick's joins, and their rate.
    joined: f64,
    joins: rates::Joins,
    /// The shares of packets that the queues between machines last let through.
    from_players: f64,
    to_players: f64,
    between_hosts: f64,
}

impl Model {
    #[inline]
    fn background(&self, links: Links) -> queue::Flow {
        self.now.backdrop[links as usize]
    }

    /// The background on a host's uplink, and on its downlink.
    #[inline(always)]
    fn host_background(&self, kind: HostKind) -> [queue::Flow; 2] {
        let [up, down] = match kind {
            HostKind::Server(_) => [Links::ServerUplinks, Links::ServerDownlinks],
            HostKind::Peer(_) => [Links::SuperPeerUplinks, Links::SuperPeerDownlinks],
        };
        [
            self.background(Links::HostUplinks) + self.background(up),
            self.background(Links::HostDownlinks) + self.background(down),
        ]
    }
}

/// Every queue of a run.
pub(crate) struct Network {
    seed: u64,
    model: Model,
    background: Vec<Background>,
    samples_per_tick: Option<u32>,
    warmup_ticks: u64,
    hosts: Vec<station::Memory>,
    inlets: Vec<inlet::Inlet>,
    reports: Vec<HostReport>,
    players: players::PlayerLinks,
    /// Bytes in all players' uplinks, and in their downlinks.
    players_held: [f64; 2],
    shared: shared::SharedLinks,
    ledger: ByteLedger,
    watch: limit::Watch,
    groups: groups::Groups,
    trips: Vec<Trip>,
    notes: Vec<String>,
}

impl Network {
    pub(crate) fn new(spec: &NetworkSpec) -> Result<Self, NetworkError> {
        spec.validate()?;
        let NetworkSpec { seed, settings, hardware, updates, time } = *spec;
        let mut notes = Vec::new();
        let areas = areas::Areas::new(seed, settings, hardware.players.len(), &mut notes)?;
        let shared = shared::SharedLinks::new(&areas);
        if shared.queues.is_empty() && settings.background.iter().any(|each| each.on == [Links::SharedLinks])
        {
            notes.push("network.background on SharedLinks has no effect: no area has a shared_link".into());
        }
        let fixed_hz = updates.send.fixed_rate_hz(time.tick_hz);
        let periodic_hz = fixed_hz.filter(|_| !updates.send.is_poisson());
        let is_exact = periodic_hz.is_some_and(|hz| (hz / time.tick_hz).fract() == 0.0);
        let wire = wire::Wire::new(settings, updates.payload_bytes, ratio(1.0, periodic_hz.unwrap_or(0.0)));
        let weight: f64 = hardware.players.iter().map(|class| class.share).sum();
        let classes: Vec<(f64, Machine)> = hardware
            .players
            .iter()
            .zip(0..=u8::MAX)
            .map(|(class, at)| (class.share / weight, hardware.player_machine(at)))
            .collect();
        let lost = |(at, (share, machine)): (usize, &(f64, Machine))| {
            share * (1.0 - (1.0 - machine.loss_share) * (1.0 - areas.mean_loss(at)))
        };
        let model = Model {
            wire,
            pace: rates::Pace { tick_hz: time.tick_hz, fixed_hz, is_exact },
            tick_s: 1.0 / time.tick_hz,
            update_s: settings.cpu.update_us / 1e6,
            copy_s: settings.cpu.copy_us / 1e6,
            cpu_queue_s: settings.cpu.queue_ms / 1e3,
            services: settings.requests.services(&wire),
            players_intact: 1.0 - classes.iter().enumerate().map(lost).sum::<f64>(),
            areas,
            classes,
            now: Now { from_players: 1.0, to_players: 1.0, between_hosts: 1.0, ..Now::default() },
        };
        Ok(Self {
            seed,
            background: settings.background.clone(),
            samples_per_tick: settings.samples_per_tick,
            warmup_ticks: time.warmup_ticks(),
            hosts: Vec::new(),
            inlets: Vec::new(),
            reports: Vec::new(),
            players: players::PlayerLinks::new(model.classes.len()),
            players_held: [0.0; 2],
            shared,
            ledger: ByteLedger::default(),
            watch: limit::Watch::default(),
            groups: groups::Groups::new(&model),
            trips: Vec::new(),
            notes,
            model,
        })
    }

    /// What one more of each thing costs a busy host.
    pub(crate) fn prices(&self) -> Prices {
        let Model { wire, update_s, copy_s, services, .. } = &self.model;
        let ack_bytes = if wire.tcp.is_some() { wire.header_bytes } else { 0.0 };
        let (delivery_bytes, packets, aggregates_hz) = match wire.batching {
            Some(each) => (
                each.item_bytes + wire.header_bytes / each.per_packet,
                1.0 / each.per_packet,
                1.0 / each.tick_s,
            ),
            None => (wire.update_bytes, wire.update_packets, 0.0),
        };
        let mut player_second = [0.0, aggregates_hz * wire.header_bytes, aggregates_hz * ack_bytes / 2.0];
        for service in services.iter().filter(|service| !service.is_central) {
            let costs = [service.cpu_s, service.outbound.per_s, service.inbound.per_s];
            player_second = std::array::from_fn(|at| player_second[at] + service.each_hz * costs[at]);
        }
        Prices {
            update_in: [*update_s, 0.0, wire.update_bytes],
            copy_out: [*copy_s, wire.update_bytes, wire.update_packets * wire::TWO_WAY_ACKS * ack_bytes],
            delivery: [*copy_s, delivery_bytes, packets * ack_bytes / 2.0],
            player_second,
        }
    }

    /// The updates that a host takes from its players in a second, and the deliveries that it owes them.
    pub(crate) fn player_rates(&self, traffic: &Traffic, host: usize) -> [f64; 2] {
        let rates = self.hosts[host].history.rates(&traffic.hosts[host], &self.model.pace);
        [rates.updates_in, rates.deliveries_out]
    }

    /// The most that any player hears in a second; 0 if sends are random, since one tick's count would overstate it.
    pub(crate) fn most_heard_hz(&self, traffic: &Traffic) -> f64 {
        self.model.pace.sure_hz(traffic.most_heard)
    }

    /// What the user should know about the input.
    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// By host id, as of the last `carry`.
    pub(crate) fn reports(&self) -> &[HostReport] {
        &self.reports
    }

    /// The resource that saturated first after the warm-up or, if none did, came nearest to it.
    pub(crate) fn limit(&self) -> Option<Limit> {
        self.watch.limit()
    }

    /// How each area and each class of player has fared since the warm-up.
    pub(crate) fn groups(&self) -> BTreeMap<GroupId, Group> {
        self.groups.summary(&self.model)
    }

    pub(crate) fn ledger(&self) -> ByteLedger {
        self.ledger
    }

    /// The mean one-way propagation delay between two machines, jitter included.
    pub(crate) fn latency_s(
        &self,
        a: HostKind,
        a_machine: &Machine,
        b: HostKind,
        b_machine: &Machine,
    ) -> f64 {
        let areas = &self.model.areas;
        areas.mean_s(areas.site(a, a_machine), areas.site(b, b_machine))
    }

    /// One draw of that delay.
    pub(crate) fn draw_latency_s(
        &self,
        a: HostKind,
        a_machine: &Machine,
        b: HostKind,
        b_machine: &Machine,
        random: &mut Stream,
    ) -> f64 {
        let areas = &self.model.areas;
        areas.draw_s(areas.site(a, a_machine), areas.site(b, b_machine), random)
    }

    /// The number of the area that a machine is in.
    pub(crate) fn area(&self, kind: HostKind, machine: &Machine) -> usize {
        self.model.areas.of(kind, machine.class)
    }
}
