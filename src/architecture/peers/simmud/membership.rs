//! Joins, departures and walks: how they change the ring and the trees, and the messages that they cost.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::multicast::{Duties, NodeSet};
use super::publish::Published;
use super::ring::{Key, Ring};
use super::state::StateHolders;
use super::tree::{Router, Tree};
use super::{NO_ROOT, Scribe, SimMud};
use crate::architecture::DeploymentSpec;
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::{Upkeep, send_all};
use crate::block::prefetch;
use crate::hex::{Cell, Reach};
use crate::metrics::catalogue::hosting::{FAILOVERS, HANDOFFS_WALKED, REGIONS_FINAL};
use crate::metrics::catalogue::peers::{LOOKUP_HOPS_MEAN, STATES_LOST};
use crate::random::Purpose;

const NODE_ID: Purpose = Purpose::named("id on the ring");
const CONTACT: Purpose = Purpose::named("first contact on the ring");
const LOOKUP: Purpose = Purpose::named("sampled lookup");
/// The routes that are drawn in each tick to measure their length.
const LOOKUPS: u64 = 64;
/// An id and an address, as an entry of a routing table.
const ENTRY_BYTES: u64 = 22;

/// What happens to one tree in a tick.
struct Orders<'a> {
    cell: Cell,
    leaving: &'a [(Cell, Node)],
    joining: &'a [(Cell, Node)],
    has_new_root: bool,
    /// It may have a node that is gone.
    is_broken: bool,
}

/// Takes a cell's entries from the front of a list that is in the order of the cells.
fn take<'a, T>(sorted: &mut &'a [T], cell: Cell, cell_of: impl Fn(&T) -> Cell) -> &'a [T] {
    let len = sorted.iter().take_while(|entry| cell_of(entry) == cell).count();
    sorted.split_off(..len).unwrap_or_default()
}

/// The orders for each cell that any of these names. All are in the order of the cells.
fn orders<'a>(
    [mut leaving, mut joining]: [&'a [(Cell, Node)]; 2],
    [mut moved, mut broken]: [&[Cell]; 2],
) -> Vec<Orders<'a>> {
    let next = || {
        let walked = [leaving, joining].map(|list| list.first().map(|entry| entry.0));
        let cell =
            walked.into_iter().chain([moved, broken].map(|list| list.first().copied())).flatten().min()?;
        let [leaving, joining] = [&mut leaving, &mut joining].map(|list| take(list, cell, |entry| entry.0));
        let [has_new_root, is_broken] =
            [&mut moved, &mut broken].map(|list| !take(list, cell, |&cell| cell).is_empty());
        Some(Orders { cell, leaving, joining, has_new_root, is_broken })
    };
    std::iter::from_fn(next).collect()
}

impl Scribe {
    pub(super) fn new(settings: &SimMud, spec: &DeploymentSpec<'_>, peers: &PeerHosts, reach_m: f64) -> Self {
        let (world, cells) = (spec.world, spec.world.grid().cells());
        let mut scribe = Self {
            settings: settings.clone(),
            reach: Reach::new(*world.grid(), reach_m),
            payload_bytes: spec.payload_bytes,
            stall_s: spec.hosting.handoff_stall_ms / 1e3,
            ring: Ring::default(),
            old_ring: Ring::new(settings.digit_bits, settings.leaf_set),
            state_holders: StateHolders::new(spec.seed, cells, settings.backups),
            ids: world.ids().iter().map(|&id| NODE_ID.bits(spec.seed, id.into(), 0)).collect(),
            regions: world.cells().to_vec(),
            trees: (0..cells).map(|_| None).collect(),
            roots: vec![NO_ROOT; cells],
            deaf_until_s: HashMap::new(),
            occupied: Vec::new(),
            published: Published::new(cells),
            duties: Duties::new(cells, settings.survey_ticks(world)),
            objects: settings.objects.map(|objects| super::Objects::new(objects, world, settings.backups)),
        };
        let everyone = scribe.by_id(&peers.assignment.host);
        scribe.ring.derive(&scribe.old_ring, &[], &everyone);
        let joining = world.cells().iter().copied().zip(0..).collect();
        scribe.mend_trees(&[], Vec::new(), joining, &[]);
        scribe
    }

    fn by_id(&self, nodes: &[Node]) -> Vec<(Key, Node)> {
        let mut sorted: Vec<_> = nodes.iter().map(|&node| (self.ids[node as usize], node)).collect();
        sorted.sort_unstable();
        sorted
    }

    pub(super) fn follow_members(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) {
        let world = tick.world;
        let moved = self.change_ring(peers, tick);
        let mut leaving: Vec<_> =
            peers.gone.iter().map(|&node| (self.regions[node as usize], node)).collect();
        let (mut joining, crossed) = (Vec::new(), &world.edits().crossed);
        leaving.extend(crossed.iter().map(|crossing| (crossing.from, peers.node(crossing.slot))));
        self.deaf_until_s.retain(|_, until_s| *until_s > world.time_s());
        let walkers = crossed.iter().map(|crossing| crossing.slot as usize);
        for slot in walkers.chain(peers.joined.iter().filter_map(|&node| peers.slot(node))) {
            let (cell, node) = (world.cells()[slot], peers.assignment.host[slot]);
            self.regions[node as usize] = cell;
            self.deaf_until_s.insert(world.ids()[slot], world.time_s() + self.stall_s);
            joining.push((cell, node));
        }
        let edges = self.mend_trees(&peers.gone, leaving, joining.clone(), &moved);
        for &(cell, [child, parent]) in &edges {
            self.duties.note(child, cell);
            self.duties.note(parent, cell);
        }
        send_all(tick.outbox, &edges, |&(_, ends)| (ends, peers.control_bytes));
        // The coordinator sends a newcomer the region's objects, and the addresses of the coordinators around.
        for (cell, node) in joining.into_iter().filter(|&(cell, node)| self.roots[cell as usize] != node) {
            tick.outbox.between_hosts(
                self.roots[cell as usize],
                node,
                self.settings.region_state_bytes.into(),
            );
        }
        tick.readings.count(HANDOFFS_WALKED, crossed.len() as u64);
    }

    /// Returns the regions that have another coordinator now.
    fn change_ring(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> Vec<Cell> {
        self.ids.resize(peers.hosts.len(), 0);
        self.regions.resize(peers.hosts.len(), 0);
        for &node in &peers.joined {
            self.ids[node as usize] = NODE_ID.bits(peers.seed, peers.id(node).into(), 0);
        }
        let [gone, joined, crashed] =
            [&peers.gone, &peers.joined, &peers.crashed].map(|nodes| self.by_id(nodes));
        tick.readings.count(STATES_LOST, self.state_holders.lost_with(&self.ring, peers, &crashed));
        self.objects.iter().for_each(|objects| objects.mourn(&self.ring, &crashed, peers, tick.readings));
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
        let mourn = |leaf: Node| {
            let others =
                ring.leaves(self.ids[leaf as usize]).skip(ring.leaf_count().saturating_sub(2) as usize);
            let asked = others.filter(move |_| peers.slot(leaf).is_some()).map(|place| ring.node(place));
            asked
                .flat_map(move |other| [[leaf, other], [other, leaf]])
                .map(|ends| (ends, peers.control_bytes))
        };
        let leaves =
            gone.par_iter().with_min_len(64).flat_map_iter(|&(id, _)| old.leaves(id).map(|at| old.node(at)));
        messages.par_extend(leaves.flat_map_iter(mourn));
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

    /// Returns the edges that were made or dropped, each at the cost of a message.
    fn mend_trees(
        &mut self,
        gone: &[Node],
        mut leaving: Vec<(Cell, Node)>,
        mut joining: Vec<(Cell, Node)>,
        moved: &[Cell],
    ) -> Vec<(Cell, [Node; 2])> {
        leaving.sort_unstable();
        joining.sort_unstable();
        let gone = NodeSet::new(self.ids.len(), gone);
        let broken = self.duties.trees_with(&gone);
        let Self { ring, state_holders, ids, trees, roots, occupied, .. } = self;
        let mend = |tree: &mut Option<Box<Tree>>, orders: &Orders<'_>, told: &mut Vec<[Node; 2]>| {
            if let Some(standing) = tree {
                orders.leaving.iter().for_each(|&(_, node)| standing.leave(node, told));
            }
            tree.take_if(|tree| tree.members == 0);
            if tree.is_none() && orders.joining.is_empty() {
                return;
            }
            let (key, root) = (state_holders.key(orders.cell), || {
                state_holders.holders(ring, orders.cell).next().unwrap_or(NO_ROOT)
            });
            let router = &mut Router { route: &|node| ring.route(ids[node as usize], key), told };
            match tree {
                Some(tree) if orders.has_new_root => tree.move_root(root(), router),
                Some(tree) if orders.is_broken => tree.repair(|node| gone.has(node), router),
                _ => {}
            }
            for &(_, node) in orders.joining {
                tree.get_or_insert_with(|| Box::new(Tree::new(root()))).join(node, router);
            }
        };
        let orders = orders([&leaving, &joining], [moved, &broken]);
        let mut taken: Vec<_> = orders.iter().map(|orders| trees[orders.cell as usize].take()).collect();
        const TREES: usize = 128;
        let parts = taken.par_chunks_mut(TREES).zip(orders.par_chunks(TREES)).with_max_len(4);
        let told = parts.map(|(trees, orders)| {
            let (mut told, mut edges, mut roots) = (Vec::new(), Vec::new(), Vec::new());
            for (tree, orders) in trees.iter_mut().zip(orders) {
                mend(tree, orders, &mut edges);
                roots.push(tree.as_ref().map_or(NO_ROOT, |tree| tree.root()));
                told.extend(edges.drain(..).map(|edge| (orders.cell, edge)));
            }
            (told, roots)
        });
        let (told, new_roots): (Vec<_>, Vec<_>) = told.unzip();
        for ((Orders { cell, .. }, tree), root) in orders.into_iter().zip(taken).zip(new_roots.concat()) {
            if roots[cell as usize] == NO_ROOT && root != NO_ROOT {
                occupied.push(cell);
            }
            (trees[cell as usize], roots[cell as usize]) = (tree, root);
        }
        occupied.retain(|&cell| roots[cell as usize] != NO_ROOT);
        // The stable sort merges the two runs in one pass.
        occupied.sort();
        told.concat()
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

    /// Gives the players whose coordinators have crashed.
    pub(super) fn record(&self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        let world = tick.world;
        for draw in 0..LOOKUPS.min(world.len() as u64) {
            let slot = LOOKUP.bits(peers.seed, draw, world.tick()) as usize % world.len();
            let (id, key) =
                (self.ids[peers.assignment.host[slot] as usize], self.state_holders.key(world.cells()[slot]));
            tick.readings.ratio(LOOKUP_HOPS_MEAN, self.ring.route(id, key).count() as f64, 1.0);
        }
        let is_down = |&cell: &Cell| peers.slot(self.roots[cell as usize]).is_none();
        let down: Vec<Cell> = self.occupied.par_iter().with_min_len(4096).copied().filter(is_down).collect();
        let cells = if down.is_empty() { &[] } else { world.cells() };
        let down: HashSet<Cell> = down.into_iter().collect();
        // Slots are in rough spatial order, so one look-up serves a run of them.
        let unserved = |cells: &[Cell]| -> usize {
            cells.chunk_by(Cell::eq).filter(|run| down.contains(&run[0])).map(<[Cell]>::len).sum()
        };
        let unserved: usize = cells.par_chunks(1 << 16).map(unserved).sum();

        tick.readings.count(REGIONS_FINAL, self.occupied.len() as u64);
        unserved as u64
    }
}
