//! What an overlay must work out.

use rayon::prelude::*;

use super::hosts::{CHUNK, Node, PeerHosts};
use crate::block::prefetch;
use crate::hosting::{
    Audience, Audiences, MessageCounts, Outbox, Path, Relaying, Report, Route, Stop, Update,
};
use crate::interest::nearby::Nearby;
use crate::interest::{self, Listener};
use crate::metrics::Readings;
use crate::platform::Platform;
use crate::world::{Slot, World};

pub(super) trait Overlay: Send + Sync {
    /// Mends the overlay after this tick's joins, departures and moves. Gives the players that it cannot serve.
    fn follow(&mut self, peers: &PeerHosts, upkeep: &mut Upkeep<'_>) -> u64;

    /// Goes on with a route that has started at the sender's own node.
    fn route(&self, scene: &Scene<'_>, update: &Update, audience: &Audience, own: Stop, route: &mut Route);

    /// The short cut for the sum of all routes: it overwrites every node's copies. It also sends the messages that
    /// depend on interest.
    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], outbox: &mut Outbox);

    /// The short cut for one delivery: it adds the nodes that the update passes, both ends included.
    /// Returns how many times it reaches the receiver if the network loses nothing.
    fn trace(&self, scene: &Scene<'_>, ends: [Slot; 2], moment_s: f64, nodes: &mut Vec<Node>) -> u32;

    /// The peers that a player's node exchanges updates with directly, where that is known.
    fn links(&self, _: &Scene<'_>, _: Slot) -> Option<usize> {
        None
    }

    /// Records what is particular to it, of a sampled player.
    fn record_player(&self, _: &Scene<'_>, _: Slot, _: &mut Readings) {}

    /// By node, or empty: whether it is kept out of the game.
    fn refused(&self) -> &[bool] {
        &[]
    }

    /// Whether an update leaves its sender as one packet.
    fn multicasts(&self) -> bool {
        false
    }

    /// Takes the answers to its own probes.
    fn review(&mut self, _: &Report, _: &mut Readings) {}

    /// Learns how long updates waited in queues at each hop.
    fn observe(&mut self, _queueing_s: f64) {}

    /// Gives a delivery its way, and returns how many times it arrives.
    fn find_way(&self, scene: &Scene<'_>, path: &mut Path) -> u32 {
        path.hosts.clear();
        let arrivals = self.trace(scene, [path.sender, path.receiver], path.moment_s, &mut path.hosts);
        path.hosts.dedup();
        path.lost = arrivals == 0 || !path.hosts.iter().all(|&node| scene.peers.works(node));
        if path.lost { 0 } else { arrivals }
    }
}

/// One tick, while the overlay is mended.
pub(super) struct Upkeep<'a> {
    pub world: &'a World,
    pub platform: &'a Platform,
    pub outbox: &'a mut Outbox,
    pub readings: &'a mut Readings,
}

/// One tick, once interest is known.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub world: &'a World,
    pub platform: &'a Platform,
    pub peers: &'a PeerHosts,
    /// The updates that players do send.
    pub sends: &'a [u16],
    pub audiences: &'a Audiences,
    pub listener: &'a Listener,
    /// Finds the players within reach of one, and counts them. They are its audience unless walls hide some.
    pub index: &'a Nearby,
    pub in_reach: &'a Audiences,
}

impl<'a> Scene<'a> {
    /// The nodes of the players within reach of one.
    #[inline]
    pub(super) fn nodes_near(&self, slot: Slot) -> impl Iterator<Item = Node> {
        self.index.neighbours(self.world, 0, slot).map(|other| self.peers.node(other))
    }

    /// The players as interest has seen them.
    pub(super) fn placed(&self) -> interest::Scene<'a> {
        interest::Scene {
            world: self.world,
            assignment: &self.peers.assignment,
            presence: None,
            level: self.world.level(),
        }
    }
}

/// The copies of updates that one node is to send and to receive in a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Copies {
    pub sent: u64,
    /// Those of `sent` that pass on others' updates, and how many of `received` they pass on.
    /// They saturate, and are narrow so that more nodes' counts fit in the cache.
    pub relayed: u32,
    pub passed_on: u32,
    pub received: u64,
}

impl Copies {
    /// Adds the copies with which it passes on some updates.
    #[inline]
    pub(super) fn relay(&mut self, updates: u64, copies: u64) {
        let add = |sum: u32, more: u64| (u64::from(sum) + more).min(u32::MAX.into()) as u32;
        self.sent += copies;
        (self.relayed, self.passed_on) =
            (add(self.relayed, copies), add(self.passed_on, updates.min(copies)));
    }

    pub(super) fn relaying(&self) -> Relaying {
        // Signed numbers convert in one instruction.
        let share =
            |part: u32, whole: u64| u64::from(part).min(whole) as i64 as f32 / whole.max(1) as i64 as f32;
        Relaying { share_in: share(self.passed_on, self.received), share_out: share(self.relayed, self.sent) }
    }
}

/// Gives each node some notices to send, and as many to receive.
pub(super) fn count_both_ways(
    peers: &PeerHosts,
    counts: &mut MessageCounts,
    each: impl Fn(Node) -> u64 + Sync,
) {
    counts.hosts.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(node, messages)| {
        let notices = peers.notices(each(node as Node));
        messages.to_hosts += notices;
        messages.from_hosts += notices;
    });
}

/// Sends a message for each entry of a long list, given its two ends and its payload.
pub(super) fn send_all<T>(outbox: &mut Outbox, list: &[T], read: impl Fn(&T) -> ([Node; 2], u64)) {
    for (at, item) in list.iter().enumerate() {
        // The nodes are all over the overlay.
        for node in list.get(at + 12).into_iter().flat_map(|later| read(later).0) {
            prefetch(&outbox.counts.hosts, node as usize, 1);
        }
        let ([from, to], payload_bytes) = read(item);
        outbox.between_hosts(from, to, payload_bytes);
    }
}
