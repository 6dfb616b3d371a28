//! The players' machines as hosts: who is there, and who has crashed unnoticed.

use std::collections::VecDeque;
use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use crate::architecture::deployment::{has_come, noticed_s};
use crate::architecture::{DeploymentSpec, ServerPrices, Servers};
use crate::hosting::{Assignment, Host, HostId, HostKind, HostState, Machine, Messages, with_headroom};
use crate::platform::Platform;
use crate::random::Stream;
use crate::world::{PlayerId, Slot, World};

/// A peer's place among the hosts, for one stay. A later player may get the same place.
pub(super) type Node = HostId;

/// Nodes in one piece of parallel work.
pub(super) const CHUNK: usize = 1 << 13;
const OFFLINE: Slot = Slot::MAX;

pub(super) struct PeerHosts {
    pub hosts: Vec<Host>,
    /// Each player is its own host.
    pub assignment: Assignment,
    /// This tick's newcomers; at tick 0, nobody.
    pub joined: Vec<Node>,
    /// They fell silent in this tick, and nobody knows yet.
    pub crashed: Vec<Node>,
    /// Known from this tick on to be gone. One that is still working is leaving in good order, and can hand over.
    pub gone: Vec<Node>,
    pub seed: u64,
    pub control_bytes: u64,
    pub timeout_s: f64,
    /// The dedicated servers beside the peers, with `hardware.server` at 1, and their mean prices.
    pub rented: (f64, ServerPrices),
    servers: u32,
    slots: Vec<Slot>,
    /// Crashed nodes, and when each will be noticed.
    unnoticed: VecDeque<(f64, Node)>,
    free: Vec<Node>,
    /// By class.
    machines: Vec<Machine>,
}

impl PeerHosts {
    pub(super) fn new(spec: &DeploymentSpec<'_>) -> Self {
        let (world, classes) = (spec.world, 0..spec.hardware.players.len());
        let mut peers = Self {
            hosts: Vec::new(),
            assignment: Assignment {
                host: (0..world.len() as Node).collect(),
                is_host: vec![true; world.len()],
                all_host: true,
                ..Assignment::default()
            },
            joined: Vec::new(),
            crashed: Vec::new(),
            gone: Vec::new(),
            seed: spec.seed,
            control_bytes: spec.hosting.control_bytes.into(),
            timeout_s: spec.hosting.crash_timeout_s,
            slots: (0..world.len() as Slot).collect(),
            unnoticed: VecDeque::new(),
            rented: (0.0, ServerPrices::default()),
            servers: 0,
            free: Vec::new(),
            machines: classes.map(|class| spec.hardware.player_machine(class as u8)).collect(),
        };
        let mut hosts = Vec::with_capacity(with_headroom(world.len()));
        (0..world.len())
            .into_par_iter()
            .with_min_len(CHUNK)
            .map(|slot| peers.host_of(world, slot))
            .collect_into_vec(&mut hosts);
        peers.hosts = hosts;
        peers
    }

    /// Adds dedicated servers, which are nodes without a player and never fail.
    pub(super) fn rent(
        &mut self,
        servers: Servers,
        prices: ServerPrices,
        spec: &DeploymentSpec<'_>,
    ) -> Range<Node> {
        let first = self.hosts.len() as Node;
        for _ in 0..servers.count(spec.world.nominal_players()) {
            let (kind, machine) =
                (HostKind::Server(self.servers), spec.hardware.server_machine(self.servers));
            self.hosts.push(Host { kind, state: HostState::Working, machine, hosts_players: false });
            self.slots.push(OFFLINE);
            let (scale, (all, mean)) = (spec.hardware.server_scale(self.servers), self.rented);
            self.rented = (all + scale, mean.blended(prices, scale / (all + scale)));
            self.servers += 1;
        }
        first..self.hosts.len() as Node
    }

    /// This tick's, who at tick 0 are everyone.
    pub(super) fn newcomers(&self, world: &World) -> &[Node] {
        if world.tick() == 0 { &self.assignment.host } else { &self.joined }
    }

    pub(super) fn is_server(&self, node: Node) -> bool {
        matches!(self.hosts[node as usize].kind, HostKind::Server(_))
    }

    pub(super) fn servers(&self) -> u32 {
        self.servers
    }

    /// The node of another online player, each as likely.
    pub(super) fn any_but(&self, own: Node, random: &mut Stream) -> Option<Node> {
        let (&last, rest) = self.assignment.host.split_last().filter(|(_, rest)| !rest.is_empty())?;
        let drawn = rest[random.random_range(0..rest.len() as u32) as usize];
        Some(if drawn == own { last } else { drawn })
    }

    fn host_of(&self, world: &World, slot: usize) -> Host {
        Host {
            kind: HostKind::Peer(world.ids()[slot]),
            state: HostState::Working,
            machine: self.machines[usize::from(world.classes()[slot])],
            hosts_players: true,
        }
    }

    /// Follows one tick's departures and arrivals.
    pub(super) fn follow(&mut self, world: &World) {
        let edits = world.edits();
        for node in self.gone.drain(..) {
            self.hosts[node as usize].state = HostState::Off;
            self.free.push(node);
        }
        self.joined.clear();
        self.crashed.clear();
        for departure in &edits.departed {
            let node = self.node(departure.slot);
            self.slots[node as usize] = OFFLINE;
            if departure.crashed {
                self.hosts[node as usize].state = HostState::Down;
                self.crashed.push(node);
                self.unnoticed.push_back((noticed_s(world, self.timeout_s), node));
            } else {
                self.gone.push(node);
            }
        }
        let noticed = self.unnoticed.partition_point(|&(at_s, _)| has_come(world.time_s(), at_s));
        self.gone.extend(self.unnoticed.drain(..noticed).map(|(_, node)| node));

        edits.apply(&mut self.assignment.host, 0);
        self.assignment.is_host.resize(world.len(), true);
        for &slot in &edits.arrived {
            let host = self.host_of(world, slot as usize);
            let node = self.free.pop().unwrap_or_else(|| {
                self.hosts.push(host);
                self.slots.push(slot);
                self.hosts.len() as Node - 1
            });
            let at = node as usize;
            (self.hosts[at], self.slots[at]) = (host, slot);
            self.assignment.host[slot as usize] = node;
            self.joined.push(node);
        }
        let mut note = |slot: Slot| self.slots[self.assignment.host[slot as usize] as usize] = slot;
        if edits.order.is_empty() {
            edits.fills.iter().for_each(|&(to, _)| note(to));
        } else {
            (0..world.len() as Slot).for_each(note);
        }
    }

    #[inline]
    pub(super) fn node(&self, slot: Slot) -> Node {
        self.assignment.host[slot as usize]
    }

    /// Where a node's player is in the world's columns, while it is online.
    #[inline]
    pub(super) fn slot(&self, node: Node) -> Option<usize> {
        Some(self.slots[node as usize]).filter(|&slot| slot != OFFLINE).map(|slot| slot as usize)
    }

    /// The player whose machine a node is, or last was.
    #[inline]
    pub(super) fn id(&self, node: Node) -> PlayerId {
        let (HostKind::Peer(id) | HostKind::Server(id)) = self.hosts[node as usize].kind;
        id
    }

    #[inline]
    pub(super) fn works(&self, node: Node) -> bool {
        self.hosts[node as usize].state == HostState::Working
    }

    pub(super) fn has_crashed(&self, node: Node) -> bool {
        self.hosts[node as usize].state == HostState::Down
    }

    pub(super) fn notices(&self, count: u64) -> Messages {
        Messages::of(count, self.control_bytes)
    }

    /// The mean propagation delay from one node to another.
    #[inline]
    pub(super) fn latency_s(&self, platform: &Platform, from: Node, to: Node) -> f64 {
        platform.latency_s(&self.hosts[from as usize], &self.hosts[to as usize])
    }

    pub(super) fn round_trip_s(&self, platform: &Platform, one: Node, other: Node) -> f64 {
        self.latency_s(platform, one, other) + self.latency_s(platform, other, one)
    }
}
