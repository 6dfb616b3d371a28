//! Each sender's route with its deliveries counted, and not listed. It is kept for a while, so that it costs by updates.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::hosting::{Address, HostId, Route, Step, Update};
use crate::network::load::{Load, Routes};
use crate::platform::Framing;
use crate::world::PlayerId;

/// A tree is kept for this long, and for as much longer as its audience is larger than this.
const KEPT_S: f64 = 0.5;
const SMALL_AUDIENCE: f64 = 64.0;
/// The trees that are kept hold up to this many nodes, and more for each player. A sender without one comes at random.
const MOST_NODES: usize = 400_000;
const NODES_A_PLAYER: usize = 4;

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
    until_s: f64,
    host: HostId,
    audience: u32,
}

#[derive(Default)]
pub(super) struct Trees {
    kept: HashMap<PlayerId, Kept>,
    nodes: usize,
    /// The steps of routes that may still be listed.
    pub allowance: f64,
    route: Route,
    node_of: Vec<u32>,
}

impl Trees {
    pub(super) fn forget_old(&mut self, now_s: f64) {
        self.kept.retain(|_, kept| kept.until_s + 4.0 * KEPT_S > now_s);
        self.nodes = self.kept.values().map(|kept| kept.tree.len()).sum();
    }

    /// A sender's tree, and whether it is new. An old one must do while there is no allowance.
    pub(super) fn of(
        &mut self,
        load: &Load,
        update: &Update,
        routes: &Routes,
        framing: &Framing,
    ) -> Option<(&Tree, bool)> {
        let (slot, now_s) = (update.sender as usize, load.world.time_s());
        let (id, host, audience) =
            (load.world.ids()[slot], load.placement.assignment.host[slot], load.audiences.audience[slot]);
        let known = self.kept.get(&id);
        let is_good = known.is_some_and(|it| {
            it.until_s > now_s && it.host == host && it.audience.abs_diff(audience) <= 1 + audience / 4
        });
        let has_room = known.is_some() || self.nodes < MOST_NODES + NODES_A_PLAYER * load.world.len();
        let is_new = !is_good && self.allowance > 0.0 && has_room;
        if is_new {
            // The first are kept for unequal times, so that they are not all renewed in one tick.
            let share = if known.is_some() { 1.0 } else { f64::from(id % 16 + 1) / 16.0 };
            let until_s = now_s + share * KEPT_S * (f64::from(audience) / SMALL_AUDIENCE).max(1.0);
            routes(update, &mut self.route);
            self.allowance -= self.route.steps.len() as f64 + SMALL_AUDIENCE / 4.0;
            let tree = self.count(load, framing);
            self.nodes += tree.len();
            self.nodes -=
                self.kept.insert(id, Kept { tree, until_s, host, audience }).map_or(0, |old| old.tree.len());
        }
        self.kept.get(&id).map(|kept| (&kept.tree, is_new))
    }

    fn count(&mut self, load: &Load, framing: &Framing) -> Tree {
        let (mut nodes, mut parents) = (Vec::<Node>::new(), Vec::new());
        self.node_of.resize(self.node_of.len().max(self.route.steps.len()), 0);
        for (at, &(stop, step)) in self.route.steps.iter().enumerate() {
            let (from, own) = (self.node_of[stop.0 as usize] as usize, nodes.len() as u32);
            match step {
                Step::Forward(host) => {
                    let (mut depth, mut next_sibling) = (0, NONE);
                    if let Some(parent) = nodes.get_mut(from).filter(|_| at > 0) {
                        (depth, next_sibling) =
                            (parent.depth + 1, std::mem::replace(&mut parent.first_child, own));
                        parent.copies =
                            if self.route.multicasts_from(stop) { 1.0 } else { parent.copies + 1.0 };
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
                    self.node_of[at] = own;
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
        nodes.into()
    }
}
