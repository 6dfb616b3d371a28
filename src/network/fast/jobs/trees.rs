//! Each sender's route with its deliveries counted, and not listed. It is kept for a while, so that it costs by updates.

use std::sync::Arc;

use rayon::prelude::*;
use slab::Slab;

use crate::hosting::{Address, HostId, Route, Step, Update};
use crate::network::load::{Load, Routes};
use crate::platform::Framing;
use crate::world::{PlayerId, Slot, World};

/// A tree is kept for this long, and for as much longer as its audience is larger than this.
const KEPT_S: f64 = 0.5;
const SMALL_AUDIENCE: f64 = 64.0;
/// The trees that are kept hold up to this many nodes, and more for each player. A sender without one comes at random.
const MOST_NODES: usize = 400_000;
const NODES_A_PLAYER: usize = 4;
/// Routes are listed together, until their receivers are about this many.
const BATCH: f64 = 16_384.0;

pub(super) const NONE: u32 = u32::MAX;

/// What one host does with an update.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub host: HostId,
    /// The hosts before it.
    pub depth: u32,
    /// Places in the tree.
    pub first_child: u32,
    pub next_sibling: u32,
    pub copies: f32,
    pub deliveries: f32,
    pub own_deliveries: f32,
    /// The deliveries that its copies lead to.
    pub onward: f32,
    /// Control messages, and their wire bytes.
    pub notices: f32,
    pub notice_bytes: f32,
}

pub(super) type Tree = Arc<[Node]>;

struct Kept {
    tree: Tree,
    player: PlayerId,
    until_s: f64,
    host: HostId,
    audience: u32,
}

#[derive(Default)]
pub(super) struct Trees {
    kept: Slab<Kept>,
    /// By slot: a place in `kept`, which another player may have taken since.
    places: Vec<u32>,
    nodes: usize,
}

/// A player that sends in this tick.
pub(super) struct Sender {
    pub slot: Slot,
    /// Those that get through.
    pub updates: u16,
    /// Where its tree is kept, or [`NONE`].
    pub place: u32,
    pub is_renewed: bool,
    is_stale: bool,
}

impl Trees {
    /// Must be called in every tick from the first call on.
    pub(super) fn follow(&mut self, world: &World) {
        match self.places.is_empty() {
            true => self.places.resize(world.len(), NONE),
            false => world.edits().apply(&mut self.places, NONE),
        }
    }

    pub(super) fn forget_old(&mut self, now_s: f64) {
        self.kept.retain(|_, kept| kept.until_s + 4.0 * KEPT_S > now_s);
        self.nodes = self.kept.iter().map(|(_, kept)| kept.tree.len()).sum();
    }

    /// `None` if none of the player's updates gets through.
    pub(super) fn look_up(&self, load: &Load, slot: Slot) -> Option<Sender> {
        let (at, assignment) = (slot as usize, load.placement.assignment);
        let updates = assignment.gated_sends.get(at).copied().unwrap_or(load.world.sends()[at]);
        let known = (updates > 0).then(|| {
            self.kept.get(self.places[at] as usize).filter(|it| it.player == load.world.ids()[at])
        })?;
        let (now_s, audience) = (load.world.time_s(), load.audiences.audience[at]);
        let is_good = known.is_some_and(|it| {
            it.until_s > now_s
                && it.host == assignment.host[at]
                && it.audience.abs_diff(audience) <= 1 + audience / 4
        });
        let place = known.map_or(NONE, |_| self.places[at]);
        Some(Sender { slot, updates, place, is_renewed: false, is_stale: !is_good })
    }

    pub(super) fn of(&self, sender: &Sender) -> Option<&Tree> {
        self.kept.get(sender.place as usize).map(|kept| &kept.tree)
    }

    /// Makes new trees for the senders that need them. An old one must do once there is no allowance.
    pub(super) fn renew(
        &mut self,
        load: &Load,
        senders: &mut [Sender],
        routes: &Routes,
        framing: &Framing,
        allowance: &mut f64,
    ) {
        let (world, assignment) = (load.world, load.placement.assignment);
        let make = |(route, node_of): &mut (Route, Vec<u32>), sender: &&mut Sender| {
            routes(&Update::passing(world, assignment, sender.slot).next()?, route);
            Some((count(route, node_of, load, framing), route.steps.len()))
        };
        let mut stale = senders.iter_mut().filter(|sender| sender.is_stale);
        while *allowance > 0.0 {
            let (has_room, mut batch, mut size) =
                (self.nodes < MOST_NODES + NODES_A_PLAYER * world.len(), Vec::new(), 0.0);
            while size < BATCH.min(*allowance)
                && let Some(sender) = stale.find(|sender| has_room || sender.place != NONE)
            {
                size += f64::from(load.audiences.audience[sender.slot as usize]) + SMALL_AUDIENCE / 4.0;
                batch.push(sender);
            }
            if batch.is_empty() {
                break;
            }
            let made: Vec<_> = batch.par_iter().with_min_len(32).map_init(Default::default, make).collect();
            for (sender, made) in batch.into_iter().zip(made) {
                let Some((nodes, steps)) = made else { continue };
                *allowance -= steps as f64 + SMALL_AUDIENCE / 4.0;
                self.keep(load, sender, &nodes);
            }
        }
    }

    /// Trees that last are all allocated here, on one thread, so that each can take the memory of an old one.
    fn keep(&mut self, load: &Load, sender: &mut Sender, nodes: &[Node]) {
        let at = sender.slot as usize;
        let (player, audience, host) =
            (load.world.ids()[at], load.audiences.audience[at], load.placement.assignment.host[at]);
        // The first are kept for unequal times, so that they are not all renewed in one tick.
        let share = if sender.place != NONE { 1.0 } else { f64::from(player % 16 + 1) / 16.0 };
        let until_s = load.world.time_s() + share * KEPT_S * (f64::from(audience) / SMALL_AUDIENCE).max(1.0);
        let kept = Kept { tree: nodes.into(), player, until_s, host, audience };
        self.nodes += kept.tree.len();
        match self.kept.get_mut(sender.place as usize) {
            Some(old) => self.nodes -= std::mem::replace(old, kept).tree.len(),
            None => sender.place = self.kept.insert(kept) as u32,
        }
        (self.places[at], sender.is_renewed) = (sender.place, true);
    }
}

/// `node_of` is scratch space.
fn count(route: &Route, node_of: &mut Vec<u32>, load: &Load, framing: &Framing) -> Vec<Node> {
    let (mut nodes, mut parents) = (Vec::<Node>::new(), Vec::new());
    node_of.resize(node_of.len().max(route.steps.len()), 0);
    for (at, &(stop, step)) in route.steps.iter().enumerate() {
        let (from, own) = (node_of[stop.0 as usize] as usize, nodes.len() as u32);
        match step {
            Step::Forward(host) => {
                let (mut depth, mut next_sibling) = (0, NONE);
                if let Some(parent) = nodes.get_mut(from).filter(|_| at > 0) {
                    (depth, next_sibling) =
                        (parent.depth + 1, std::mem::replace(&mut parent.first_child, own));
                    parent.copies = if route.multicasts_from(stop) { 1.0 } else { parent.copies + 1.0 };
                }
                let [copies, deliveries, own_deliveries, onward, notices, notice_bytes] = [0.0; 6];
                nodes.push(Node {
                    host,
                    depth,
                    first_child: NONE,
                    next_sibling,
                    copies,
                    deliveries,
                    own_deliveries,
                    onward,
                    notices,
                    notice_bytes,
                });
                parents.push(from);
                node_of[at] = own;
            }
            Step::Deliver { receiver, .. }
                if load.placement.connections.is_own_machine(receiver, nodes[from].host) =>
            {
                nodes[from].own_deliveries += 1.0;
            }
            Step::Deliver { .. } => nodes[from].deliveries += 1.0,
            Step::Tell { to, .. } if to == Address::Host(nodes[from].host) => {}
            Step::Tell { payload_bytes, .. } => {
                nodes[from].notices += 1.0;
                nodes[from].notice_bytes += framing.wire_bytes(payload_bytes.into()) as f32;
            }
        }
    }
    for at in (1..nodes.len()).rev() {
        nodes[parents[at]].onward += nodes[at].deliveries + nodes[at].own_deliveries + nodes[at].onward;
    }
    nodes
}
