//! The Delaunay triangulation, as each node's ring of neighbours.
//!
//! From tick to tick it is kept in `repair`. The nodes that this leaves unsettled are triangulated anew in `tiles`,
//! with their neighbours so far, among which are all their true ones.

mod repair;
#[cfg(test)]
mod tests;
mod tiles;
mod triangulation;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::views::Spot;
use crate::architecture::peers::hosts::Node;

pub(super) const NOBODY: Node = Node::MAX;

/// A node, and where others take it to be.
type Site = (Node, Spot);
type Edge = [Node; 2];
/// A node's neighbours, clockwise, and last [`NOBODY`] if it is on the hull. Empty unless it is linked.
type Ring = SmallVec<[Node; 10]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub to: Node,
    /// The third corners of the triangles on either side; [`NOBODY`] beyond the hull.
    pub wings: [Node; 2],
}

/// Where a node is to stand, if it is to be linked.
pub(super) trait Wanted: Fn(Node) -> Option<Spot> + Sync {}

impl<F: Fn(Node) -> Option<Spot> + Sync> Wanted for F {}

#[derive(Default)]
pub(super) struct Links {
    /// By node.
    rings: Vec<Ring>,
    spots: Vec<Spot>,
    /// The edges that this tick's flips have made or broken.
    flipped: HashSet<Edge>,
    /// This tick's new edges, of which a later flip may have broken some.
    made: Vec<Edge>,
}

/// Whether a ring has a node. Where it is cannot be predicted, so all are looked at.
#[inline]
fn has(ring: &[Node], node: Node) -> bool {
    ring.iter().fold(false, |has, &other| has | (other == node))
}

/// The link at a place in a ring.
#[inline]
fn link_at(ring: &[Node], at: usize) -> Link {
    let (ahead, behind) =
        (if at + 1 < ring.len() { at + 1 } else { 0 }, at.checked_sub(1).unwrap_or(ring.len() - 1));
    Link { to: ring[at], wings: [ring[ahead], ring[behind]] }
}

impl Links {
    /// Links those of so many nodes that are wanted somewhere, and no others.
    pub(super) fn follow(&mut self, nodes: usize, wanted: &impl Wanted) {
        self.flipped.clear();
        self.made.clear();
        self.rings.resize(nodes, Ring::new());
        self.spots.resize(nodes, [0.0; 2]);

        let all = || Vec::from_iter(0..nodes as Node);
        let Some(unsettled) = self.repair(wanted) else {
            self.settle(wanted, &all());
            return;
        };
        // Where rounding decides between triangles, as in a crowd on one spot, the patch may not fit.
        if !self.settle(wanted, &unsettled).into_iter().all(|node| self.fits(node)) {
            self.settle(wanted, &all());
            self.made.sort_unstable();
            self.made.dedup();
        }
    }

    /// Whether a node's neighbours have the same triangles as it.
    fn fits(&self, node: Node) -> bool {
        self.of(node).all(|Link { to, wings: [ahead, behind] }| {
            self.between(to, node).is_some_and(|back| back.wings == [behind, ahead])
        })
    }

    /// Gives the nodes that it has triangulated.
    fn settle(&mut self, wanted: &impl Wanted, unsettled: &[Node]) -> Vec<Node> {
        let (mut is_unsettled, mut is_needed) =
            (vec![false; self.rings.len()], vec![false; self.rings.len()]);
        for &node in unsettled {
            self.neighbours(node).chain([node]).for_each(|other| is_needed[other as usize] = true);
            is_unsettled[node as usize] = true;
            self.spots[node as usize] = wanted(node).unwrap_or_default();
            if wanted(node).is_none() {
                self.rings[node as usize].clear();
            }
        }
        let needed = (0..self.rings.len()).filter(|&node| is_needed[node]);
        let sites = needed.clone().filter_map(|node| Some((node as Node, wanted(node as Node)?))).collect();
        for (node, ring) in tiles::rings(sites, tiles::TILE).filter(|(node, _)| is_unsettled[*node as usize])
        {
            let old = std::mem::replace(&mut self.rings[node as usize], ring);
            let others = self.rings[node as usize].iter().filter(|&&other| !has(&old, other) && other < node);
            self.made.extend(others.map(|&other| [other, node]).filter(|edge| !self.flipped.contains(edge)));
        }
        needed.map(|node| node as Node).collect()
    }

    #[inline]
    fn ring(&self, node: Node) -> &[Node] {
        self.rings.get(node as usize).map_or(&[], |ring| ring)
    }

    #[inline]
    pub(super) fn has_any(&self, node: Node) -> bool {
        !self.ring(node).is_empty()
    }

    #[inline]
    pub(super) fn neighbours(&self, node: Node) -> impl Iterator<Item = Node> {
        self.ring(node).iter().copied().filter(|&other| other != NOBODY)
    }

    #[inline]
    pub(super) fn of(&self, node: Node) -> impl Iterator<Item = Link> {
        let ring = self.ring(node);
        (0..ring.len()).map(|at| link_at(ring, at)).filter(|link| link.to != NOBODY)
    }

    #[inline]
    pub(super) fn are_linked(&self, one: Node, other: Node) -> bool {
        has(self.ring(one), other)
    }

    /// The edges that the last [`Self::follow`] made.
    pub(super) fn fresh(&self) -> impl Iterator<Item = Edge> {
        self.made.iter().copied().filter(|&[one, other]| self.are_linked(one, other))
    }

    pub(super) fn between(&self, one: Node, other: Node) -> Option<Link> {
        self.of(one).find(|link| link.to == other)
    }
}
