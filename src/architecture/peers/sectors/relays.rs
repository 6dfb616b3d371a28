//! Grümme's routing: fewer connections for each node, at the price of hops. He proposes it without a design.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::control::NOWHERE;
use super::sectoring::Sectoring;
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::Copies;
use crate::hex::Cell;
use crate::hosting::{Outbox, Route, Stop};

/// A sector's controllers form a tree, with the fastest uplinks nearest its root. An update spreads along it from its
/// sender. A node that comes or goes makes a few others change places, and each greets its new neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Relays {
    /// The most children of a node in one tree.
    pub fan_out: u32,
}

impl Default for Relays {
    fn default() -> Self {
        Self { fan_out: 4 }
    }
}

pub(super) struct Trees {
    fan_out: usize,
    /// By sector: a heap by uplink. A crashed node stays until that is noticed.
    heaps: Vec<Vec<Node>>,
    /// By node: the sector of its player.
    homes: Vec<Cell>,
}

impl Trees {
    pub(super) fn new(settings: Relays, sectors: usize) -> Self {
        Self { fan_out: settings.fan_out as usize, heaps: vec![Vec::new(); sectors], homes: Vec::new() }
    }

    fn parent(&self, place: usize) -> Option<usize> {
        Some(place.checked_sub(1)? / self.fan_out)
    }

    fn children(&self, sector: Cell, place: usize) -> std::ops::Range<usize> {
        let len = self.heaps[sector as usize].len();
        (place * self.fan_out + 1).min(len)..((place + 1) * self.fan_out + 1).min(len)
    }

    fn neighbours(&self, sector: Cell, place: usize) -> impl Iterator<Item = usize> + use<> {
        self.parent(place).into_iter().chain(self.children(sector, place))
    }

    fn place_of(&self, sector: Cell, node: Node) -> Option<usize> {
        self.heaps[sector as usize].iter().position(|&it| it == node)
    }

    /// Puts a node in the trees around a sector, or with `NOWHERE` in none.
    pub(super) fn move_to(
        &mut self,
        node: Node,
        home: Cell,
        sectoring: &Sectoring,
        peers: &PeerHosts,
        mut outbox: Option<&mut Outbox>,
    ) {
        self.homes.resize(peers.hosts.len(), NOWHERE);
        let old = std::mem::replace(&mut self.homes[node as usize], home);
        let only_around = |one: Cell, other: Cell| {
            let around = (one != NOWHERE).then(|| sectoring.around(one)).into_iter().flatten();
            around.filter(move |&sector| !sectoring.is_beside(other, sector))
        };
        for sector in only_around(old, home) {
            let Some(place) = self.place_of(sector, node) else { continue };
            self.heaps[sector as usize].swap_remove(place);
            if place < self.heaps[sector as usize].len() {
                self.settle(sector, place, peers, outbox.as_deref_mut());
            }
        }
        for sector in only_around(home, old) {
            self.heaps[sector as usize].push(node);
            self.settle(sector, self.heaps[sector as usize].len() - 1, peers, outbox.as_deref_mut());
        }
    }

    /// Moves the node at a place up or down to where its uplink belongs.
    fn settle(&mut self, sector: Cell, mut place: usize, peers: &PeerHosts, outbox: Option<&mut Outbox>) {
        let mut changed = vec![place];
        loop {
            let heap = &self.heaps[sector as usize];
            let uplink = |place: usize| peers.hosts[heap[place] as usize].machine.capacity[1];
            let best_child = || self.children(sector, place).max_by(|&a, &b| uplink(a).total_cmp(&uplink(b)));
            let up = self.parent(place).filter(|&parent| uplink(parent) < uplink(place));
            let Some(next) = up.or_else(|| best_child().filter(|&child| uplink(child) > uplink(place)))
            else {
                break;
            };
            self.heaps[sector as usize].swap(place, next);
            changed.push(next);
            place = next;
        }
        let (heap, Some(outbox)) = (&self.heaps[sector as usize], outbox) else { return };
        for place in changed.into_iter().filter(|&place| peers.slot(heap[place]).is_some()) {
            self.neighbours(sector, place)
                .for_each(|other| outbox.between_hosts(heap[place], heap[other], peers.control_bytes));
        }
    }

    /// Spreads an update from its sender's stop, and gives each node's.
    pub(super) fn flood(&self, sector: Cell, own: Stop, route: &mut Route) -> HashMap<Node, Stop> {
        let (heap, mut stops) = (&self.heaps[sector as usize], HashMap::new());
        let mut holders: Vec<_> =
            self.place_of(sector, route.host(own)).map(|place| (place, place, own)).into_iter().collect();
        while let Some((came_from, place, stop)) = holders.pop() {
            stops.insert(heap[place], stop);
            for next in self.neighbours(sector, place).filter(|&next| next != came_from) {
                holders.push((place, next, route.forward(stop, heap[next])));
            }
        }
        stops
    }

    /// Adds the copies of a sector's updates, given those of each of its players' nodes.
    pub(super) fn count(&self, sector: Cell, all: u64, sends: impl Fn(Node) -> u16, copies: &mut [Copies]) {
        for (place, &node) in self.heaps[sector as usize].iter().enumerate() {
            let links = self.children(sector, place).len() as u64 + u64::from(place > 0);
            let (own, copies) = (
                if self.homes[node as usize] == sector { sends(node).into() } else { 0 },
                &mut copies[node as usize],
            );
            (copies.sent, copies.received) = (copies.sent + own * links, copies.received + all - own);
            copies.relay(all - own, (all - own) * links.saturating_sub(1));
        }
    }

    /// The nodes from one to another, if both are in the tree.
    pub(super) fn way(&self, sector: Cell, ends: [Node; 2]) -> Option<Vec<Node>> {
        let (mut up, mut down) =
            (vec![self.place_of(sector, ends[0])?], vec![self.place_of(sector, ends[1])?]);
        while up.last() != down.last() {
            let deeper = if up.last() > down.last() { &mut up } else { &mut down };
            deeper.push(self.parent(*deeper.last()?)?);
        }
        down.pop();
        Some(
            up.into_iter()
                .chain(down.into_iter().rev())
                .map(|place| self.heaps[sector as usize][place])
                .collect(),
        )
    }

    /// The other nodes that one is connected to.
    pub(super) fn links(&self, node: Node, sectoring: &Sectoring) -> usize {
        let mut others = Vec::new();
        for sector in sectoring.around(self.homes[node as usize]) {
            let places =
                self.place_of(sector, node).into_iter().flat_map(|place| self.neighbours(sector, place));
            others.extend(places.map(|place| self.heaps[sector as usize][place]));
        }
        others.sort_unstable();
        others.dedup();
        others.len()
    }
}
