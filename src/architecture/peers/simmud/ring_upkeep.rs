//! The ring's joins, departures and keep-alives, and the messages that they cost.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::Scribe;
use super::ring::Key;
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::{Upkeep, send_all};
use crate::block::prefetch;
use crate::hex::Cell;
use crate::metrics::catalogue::hosting::FAILOVERS;
use crate::metrics::catalogue::peers::{LOOKUP_HOPS_MEAN, STATES_LOST};
use crate::random::Purpose;
use crate::world::World;

pub(super) const NODE_ID: Purpose = Purpose::named("id on the ring");
const CONTACT: Purpose = Purpose::named("first contact on the ring");
const LOOKUP: Purpose = Purpose::named("sampled lookup");
/// The routes that are drawn in each tick to measure their length.
const LOOKUPS: u64 = 64;
/// An id and an address, as an entry of a routing table.
const ENTRY_BYTES: u64 = 22;

impl Scribe {
    pub(super) fn by_id(&self, nodes: &[Node]) -> Vec<(Key, Node)> {
        let mut sorted: Vec<_> = nodes.iter().map(|&node| (self.ids[node as usize], node)).collect();
        sorted.sort_unstable();
        sorted
    }

    /// Returns the regions that have another coordinator now.
    pub(super) fn change_ring(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> Vec<Cell> {
        self.ids.resize(peers.hosts.len(), 0);
        self.regions.resize(peers.hosts.len(), 0);
        for &node in &peers.joined {
            self.ids[node as usize] = NODE_ID.bits(peers.seed, peers.id(node).into(), 0);
        }
        let [gone, joined, crashed] =
            [&peers.gone, &peers.joined, &peers.crashed].map(|nodes| self.by_id(nodes));
        tick.readings.count(STATES_LOST, self.state_holders.lost_with(&self.ring, peers, &crashed));
        self.objects
            .iter()
            .for_each(|objects| objects.count_lost(&self.ring, &crashed, peers, tick.readings));
        tick.readings.count(FAILOVERS, 0);
        if gone.is_empty() && joined.is_empty() {
            return Vec::new();
        }
        std::mem::swap(&mut self.ring, &mut self.old_ring);
        self.ring.derive(&self.old_ring, &gone, &joined);
        let greet = |&(id, node): &(Key, Node)| self.messages_of_join(id, node, peers);
        let mut messages: Vec<_> = joined.par_iter().with_min_len(16).flat_map_iter(greet).collect();
        // Each leaf of a node that is gone asks its two furthest leaves for a replacement.
        let (old, ring) = (&self.old_ring, &self.ring);
        let replace_leaf = |leaf: Node| {
            let others =
                ring.leaves(self.ids[leaf as usize]).skip(ring.leaf_count().saturating_sub(2) as usize);
            let asked = others.filter(move |_| peers.slot(leaf).is_some()).map(|place| ring.node(place));
            asked
                .flat_map(move |other| [[leaf, other], [other, leaf]])
                .map(|ends| (ends, peers.control_bytes))
        };
        let leaves =
            gone.par_iter().with_min_len(64).flat_map_iter(|&(id, _)| old.leaves(id).map(|at| old.node(at)));
        messages.par_extend(leaves.flat_map_iter(replace_leaf));
        send_all(tick.outbox, &messages, |&message| message);
        let (rings, state_bytes) = ([old, ring], self.settings.region_state_bytes.into());
        let handover = self.state_holders.hand_over(rings, [&gone, &joined], peers, state_bytes, tick.outbox);
        self.objects.iter().for_each(|objects| objects.hand_over(rings, [&gone, &joined], peers, tick));
        tick.readings.count(STATES_LOST, handover.lost);
        tick.readings.count(FAILOVERS, handover.failovers);
        handover.moved
    }

    /// A newcomer's request is routed to its own id, each node on the way sends it part of a table, and it greets its leaves.
    fn messages_of_join(&self, id: Key, node: Node, peers: &PeerHosts) -> Vec<([Node; 2], u64)> {
        let (old, notice) = (&self.old_ring, peers.control_bytes);
        let Some(contact) = old.nearest(CONTACT.bits(peers.seed, id, 0)).next().map(|place| old.node(place))
        else {
            return Vec::new();
        };
        let way: Vec<Node> =
            std::iter::once(contact).chain(old.route(self.ids[contact as usize], id)).collect();
        let entries = (self.ring.table_size(id) + self.ring.leaf_count()).div_ceil(way.len() as u64);
        let rows = if notice > 0 { notice + entries * ENTRY_BYTES } else { 0 };
        let hops = std::iter::once(&node).chain(&way).zip(&way);
        let hops = hops.flat_map(|(&from, &to)| [([from, to], notice), ([to, node], rows)]);
        hops.chain(self.ring.leaves(id).map(|leaf| ([node, self.ring.node(leaf)], notice))).collect()
    }

    /// The nodes take turns around the ring, so those that get keep-alives at about the same time are few.
    pub(super) fn keep_alive(&self, peers: &PeerHosts, tick: &mut Upkeep<'_>) {
        let (ring, period_ticks) = (&self.ring, self.settings.keep_alive_s * tick.world.tick_hz());
        let [first, end] = [0, 1]
            .map(|ahead| ((tick.world.tick() + ahead) as f64 / period_ticks * ring.len() as f64) as u64);
        for place in (first..end).map(|turn| (turn % ring.len() as u64) as usize) {
            prefetch(&tick.outbox.counts.hosts, ring.node((place + 160) % ring.len()) as usize, 1);
            let node = ring.node(place);
            for leaf in ring.leaves_at(place).filter(|_| peers.slot(node).is_some()) {
                tick.outbox.between_hosts(node, ring.node(leaf), peers.control_bytes);
            }
        }
    }

    pub(super) fn record_lookups(&self, peers: &PeerHosts, tick: &mut Upkeep<'_>) {
        let world = tick.world;
        for draw in 0..LOOKUPS.min(world.len() as u64) {
            let slot = LOOKUP.bits(peers.seed, draw, world.tick()) as usize % world.len();
            let (id, key) =
                (self.ids[peers.assignment.host[slot] as usize], self.state_holders.key(world.cells()[slot]));
            tick.readings.ratio(LOOKUP_HOPS_MEAN, self.ring.route(id, key).count() as f64, 1.0);
        }
    }

    /// The players whose coordinators have crashed.
    pub(super) fn unserved_players(&self, peers: &PeerHosts, world: &World) -> u64 {
        let is_down = |&cell: &Cell| peers.slot(self.roots[cell as usize]).is_none();
        let down: Vec<Cell> = self.occupied.par_iter().with_min_len(4096).copied().filter(is_down).collect();
        let cells = if down.is_empty() { &[] } else { world.cells() };
        let down: HashSet<Cell> = down.into_iter().collect();
        // Slots are in rough spatial order, so one look-up serves a run of them.
        let unserved = |cells: &[Cell]| -> usize {
            cells.chunk_by(Cell::eq).filter(|run| down.contains(&run[0])).map(<[Cell]>::len).sum()
        };
        cells.par_chunks(1 << 16).map(unserved).sum::<usize>() as u64
    }
}
