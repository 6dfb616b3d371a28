//! A Scribe multicast tree: the union of its members' routes to the region's key.

use hashbrown::HashMap;

use crate::architecture::peers::hosts::Node;
use crate::block::prefetch;
use crate::hosting::{Route, Stop};

const NONE: u32 = u32::MAX;
const ROOT: u32 = 0;

/// A node's part in one tree.
#[derive(Clone, Copy)]
struct Branch {
    /// [`NONE`] while the entry is unused.
    node: Node,
    parent: u32,
    children: u32,
}

/// The routes of one ring to one key, and who is told of each new or dropped edge, as (child, parent).
pub(super) struct Router<'a, R> {
    pub route: &'a dyn Fn(Node) -> R,
    pub told: &'a mut Vec<[Node; 2]>,
}

pub(super) struct Tree {
    /// The coordinator's is first.
    branches: Vec<Branch>,
    is_member: Vec<bool>,
    places: HashMap<Node, u32>,
    unused: Vec<u32>,
    pub members: u32,
}

impl Tree {
    pub(super) fn new(root: Node) -> Self {
        let mut tree = Self {
            branches: Vec::new(),
            is_member: Vec::new(),
            places: HashMap::new(),
            unused: Vec::new(),
            members: 0,
        };
        tree.add(root);
        tree
    }

    pub(super) fn root(&self) -> Node {
        self.branches[ROOT as usize].node
    }

    fn add(&mut self, node: Node) -> u32 {
        let branch = Branch { node, parent: NONE, children: 0 };
        let place = self.unused.pop().unwrap_or_else(|| {
            self.branches.push(branch);
            self.is_member.push(false);
            self.branches.len() as u32 - 1
        });
        self.branches[place as usize] = branch;
        self.places.insert(node, place);
        place
    }

    fn remove(&mut self, place: u32) {
        self.places.remove(&self.branches[place as usize].node);
        self.branches[place as usize] = Branch { node: NONE, parent: NONE, children: 0 };
        self.unused.push(place);
    }

    /// Follows a branch's route until it meets the tree.
    fn attach<R: Iterator<Item = Node>>(&mut self, mut place: u32, router: &mut Router<'_, R>) {
        for next in (router.route)(self.branches[place as usize].node) {
            let known = self.places.get(&next).copied();
            let parent = known.unwrap_or_else(|| self.add(next));
            router.told.push([self.branches[place as usize].node, next]);
            self.branches[place as usize].parent = parent;
            self.branches[parent as usize].children += 1;
            if known.is_some() {
                break;
            }
            place = parent;
        }
    }

    /// Drops a branch that serves nobody, and then its parent if that was all it served.
    fn prune(&mut self, mut place: u32, told: &mut Vec<[Node; 2]>) {
        while place != ROOT && place != NONE {
            let Branch { node, parent, children } = self.branches[place as usize];
            if node == NONE || children > 0 || self.is_member[place as usize] {
                return;
            }
            self.remove(place);
            if let Some(above) = self.branches.get_mut(parent as usize) {
                above.children -= 1;
                told.push([node, above.node]);
            }
            place = parent;
        }
    }

    pub(super) fn join<R: Iterator<Item = Node>>(&mut self, node: Node, router: &mut Router<'_, R>) {
        let place = self.places.get(&node).copied().unwrap_or_else(|| {
            let place = self.add(node);
            self.attach(place, router);
            place
        });
        self.is_member[place as usize] = true;
        self.members += 1;
    }

    pub(super) fn leave(&mut self, node: Node, told: &mut Vec<[Node; 2]>) {
        if let Some(&place) = self.places.get(&node).filter(|&&place| self.is_member[place as usize]) {
            self.is_member[place as usize] = false;
            self.members -= 1;
            self.prune(place, told);
        }
    }

    /// Takes out the nodes that are gone, none of them a member or the root; their children find new parents.
    pub(super) fn repair<R: Iterator<Item = Node>>(
        &mut self,
        is_gone: impl Fn(Node) -> bool,
        router: &mut Router<'_, R>,
    ) {
        let places = 0..self.branches.len() as u32;
        let is_lost = |place: u32| {
            self.branches.get(place as usize).is_some_and(|at| at.node != NONE && is_gone(at.node))
        };
        let lost: Vec<u32> = places.clone().filter(|&place| is_lost(place)).collect();
        if lost.is_empty() {
            return;
        }
        let parent = |place: u32| self.branches[place as usize].parent;
        let orphans: Vec<u32> = places.filter(|&place| is_lost(parent(place)) && !is_lost(place)).collect();
        let bereft: Vec<u32> =
            lost.iter().map(|&place| parent(place)).filter(|&place| !is_lost(place)).collect();
        lost.into_iter().for_each(|place| self.remove(place));
        bereft.iter().for_each(|&place| self.branches[place as usize].children -= 1);
        orphans.into_iter().for_each(|place| self.attach(place, router));
        bereft.into_iter().for_each(|place| self.prune(place, router.told));
    }

    /// Builds the tree again under another coordinator. Only edges that are new cost a message.
    pub(super) fn move_root<R: Iterator<Item = Node>>(&mut self, root: Node, router: &mut Router<'_, R>) {
        let (old, mut edges) = (std::mem::replace(self, Self::new(root)), Vec::new());
        for (branch, _) in old.branches.iter().zip(&old.is_member).filter(|(_, is_member)| **is_member) {
            self.join(branch.node, &mut Router { route: router.route, told: &mut edges });
        }
        router
            .told
            .extend(edges.into_iter().filter(|&[child, parent]| old.upwards(child).nth(1) != Some(parent)));
    }

    /// From a node of the tree up to the root.
    pub(super) fn upwards(&self, node: Node) -> impl Iterator<Item = Node> {
        let first = self.places.get(&node).map(|&place| &self.branches[place as usize]);
        std::iter::successors(first, |branch| self.branches.get(branch.parent as usize))
            .map(|branch| branch.node)
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.branches, 0, self.branches.len().min(256));
    }

    /// Each node, the number of its children, and whether it is the root.
    #[inline]
    pub(super) fn survey(&self) -> impl Iterator<Item = (Node, u32, bool)> {
        let used = self.branches.iter().filter(|branch| branch.node != NONE);
        used.map(|branch| (branch.node, branch.children, branch.parent == NONE))
    }

    pub(super) fn place_of(&self, node: Node) -> Option<usize> {
        self.places.get(&node).map(|&place| place as usize)
    }

    /// Forwards an update from the root along every edge. Gives the nodes' stops, by [place](Self::place_of).
    pub(super) fn multicast(&self, root: Stop, route: &mut Route) -> Vec<Option<Stop>> {
        let mut stops = vec![None; self.branches.len()];
        stops[ROOT as usize] = Some(root);
        (0..self.branches.len()).for_each(|place| _ = self.forward_to(place, &mut stops, route));
        stops
    }

    fn forward_to(&self, place: usize, stops: &mut [Option<Stop>], route: &mut Route) -> Option<Stop> {
        let Branch { node, parent, .. } = *self.branches.get(place)?;
        if stops[place].is_none() {
            stops[place] =
                self.forward_to(parent as usize, stops, route).map(|above| route.forward(above, node));
        }
        stops[place]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::ring::tests::ring_of;
    use super::*;
    use crate::random::fold;

    #[test]
    fn through_joins_leaves_and_failures_it_is_exactly_the_members_ways_to_the_root() {
        let (key, mut online, mut members) = (fold(1, 1), BTreeSet::from_iter(0..600), BTreeSet::new());
        let (mut tree, mut told, mut roots) = (None, Vec::new(), BTreeSet::new());
        for step in 0..150 {
            let pick = |among: &BTreeSet<Node>, draw| {
                among.iter().nth(fold(step, draw) as usize % among.len().max(1)).copied()
            };
            let old_root = tree.as_ref().map(Tree::root).filter(|_| step % 20 == 0);
            let gone: Vec<Node> = (0..5).filter_map(|draw| pick(&online, draw)).chain(old_root).collect();
            online.retain(|node| !gone.contains(node));
            online.extend((0..4).map(|at| 600 + 4 * step as Node + at));
            let ring = ring_of(online.iter().copied(), 2, 4);
            let root = ring.node(ring.nearest(key).next().unwrap());
            let tree = tree.get_or_insert_with(|| Tree::new(root));
            for node in gone.iter().copied().chain(pick(&members, 9)) {
                tree.leave(node, &mut told);
                members.remove(&node);
            }
            let router =
                &mut Router { route: &|node| ring.route(fold(7, node.into()), key), told: &mut told };
            if roots.insert(root) || tree.root() != root {
                tree.move_root(root, router);
            }
            tree.repair(|node| gone.contains(&node), router);
            for node in (10..13).filter_map(|draw| pick(&online, draw)) {
                if members.insert(node) {
                    tree.join(node, router);
                }
            }

            let mut edges = BTreeSet::new();
            for &member in &members {
                let way: Vec<Node> = tree.upwards(member).take(99).collect();
                assert!(way.last() == Some(&root) && way.iter().all(|node| online.contains(node)));
                edges.extend(way.windows(2).map(|pair| (pair[0], pair[1])));
            }
            let (mut copies, mut expected) = (vec![[0; 2]; 1200], vec![[0; 2]; 1200]);
            tree.survey()
                .for_each(|(node, children, is_root)| copies[node as usize] = [(!is_root).into(), children]);
            for (child, parent) in edges {
                expected[child as usize][0] += 1;
                expected[parent as usize][1] += 1;
            }
            assert_eq!((copies, tree.members as usize), (expected, members.len()), "step {step}");
        }
        assert!(roots.len() > 7 && members.len() > 50);
    }
}
