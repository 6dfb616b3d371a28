//! Pastry's ring: nodes in the order of their ids, and prefix routing between them.

use std::ops::Range;

use crate::architecture::peers::hosts::Node;
use crate::random::fold;

/// A point on the ring: a node's id, or a region's.
pub(super) type Key = u64;

/// Routing tables are not stored. Each entry is a fixed function of its owner's id and of who is on the ring.
#[derive(Default)]
pub(super) struct Ring {
    digit_bits: u32,
    /// The leaves on each side of a node.
    half_leaves: usize,
    keys: Vec<Key>,
    nodes: Vec<Node>,
    /// The first place of each of the equal arcs that the top bits of a key pick, and the end.
    arcs: Vec<u32>,
    arc_shift: u32,
}

impl Ring {
    pub(super) fn new(digit_bits: u32, leaves: u32) -> Self {
        Self {
            digit_bits,
            half_leaves: leaves as usize / 2,
            arcs: vec![0; 3],
            arc_shift: 63,
            ..Self::default()
        }
    }

    /// Becomes `old` without some nodes and with others. Both lists are sorted.
    pub(super) fn derive(&mut self, old: &Self, gone: &[(Key, Node)], joined: &[(Key, Node)]) {
        (self.digit_bits, self.half_leaves) = (old.digit_bits, old.half_leaves);
        self.keys.clear();
        self.nodes.clear();
        let mut changes: Vec<_> = gone.iter().map(|&(key, _)| (key, None)).collect();
        changes.extend(joined.iter().map(|&(key, node)| (key, Some(node))));
        changes.sort();
        let mut from = 0;
        for &(key, newcomer) in &changes {
            let until = old.first_from(key).max(from);
            self.keys.extend_from_slice(&old.keys[from..until]);
            self.nodes.extend_from_slice(&old.nodes[from..until]);
            self.keys.extend(newcomer.map(|_| key));
            self.nodes.extend(newcomer);
            from = until + usize::from(newcomer.is_none());
        }
        self.keys.extend(&old.keys[from..]);
        self.nodes.extend(&old.nodes[from..]);

        let bits = (self.len() / 4).max(2).ilog2();
        self.arc_shift = Key::BITS - bits;
        self.arcs.clear();
        if self.arc_shift == old.arc_shift {
            // The arcs between two changes all move by as many places.
            let mut moved = 0;
            for (key, newcomer) in changes {
                let arcs = &old.arcs[self.arcs.len()..(key >> self.arc_shift) as usize + 1];
                self.arcs.extend(arcs.iter().map(|first| first.wrapping_add_signed(moved)));
                moved += if newcomer.is_some() { 1 } else { -1 };
            }
            return self
                .arcs
                .extend(old.arcs[self.arcs.len()..].iter().map(|first| first.wrapping_add_signed(moved)));
        }
        self.arcs.resize((1 << bits) + 1, 0);
        self.keys.iter().for_each(|key| self.arcs[(key >> self.arc_shift) as usize + 1] += 1);
        (1..self.arcs.len()).for_each(|arc| self.arcs[arc] += self.arcs[arc - 1]);
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn node(&self, place: usize) -> Node {
        self.nodes[place]
    }

    /// The first place whose id is not below a key. For a node's id, that is its place.
    pub(super) fn first_from(&self, key: Key) -> usize {
        let arc = (key >> self.arc_shift) as usize;
        let (first, end) = (self.arcs[arc] as usize, self.arcs[arc + 1] as usize);
        // A short prefix starts an arc, which saves a look at the keys.
        let keys = if key.trailing_zeros() >= self.arc_shift { &[] } else { &self.keys[first..end] };
        first + keys.iter().filter(|&&other| other < key).count()
    }

    /// Every place, from the one whose id is nearest to a key outwards.
    pub(super) fn nearest(&self, key: Key) -> impl Iterator<Item = usize> {
        let (len, mut above) = (self.len(), self.first_from(key));
        let mut below = above + len;
        (0..len).map(move |_| {
            let wrapped = |place: usize| if place < len { place } else { place - len };
            let (up, down) = (wrapped(above), wrapped(below - 1));
            if self.keys[up].wrapping_sub(key) <= key.wrapping_sub(self.keys[down]) {
                above += 1;
                up
            } else {
                below -= 1;
                down
            }
        })
    }

    /// The lowest and highest key for which the node with this id can be among the `count` nearest.
    /// They wrap around if the first is the larger.
    pub(super) fn span(&self, id: Key, count: usize) -> [Key; 2] {
        let (len, place) = (self.len(), self.first_from(id));
        if len <= 2 * count {
            return [0, Key::MAX];
        }
        [self.keys[(place + len - count) % len], self.keys[(place + count) % len]]
    }

    /// The places of a node's leaf set.
    pub(super) fn leaves(&self, id: Key) -> impl Iterator<Item = usize> {
        self.leaves_at(self.first_from(id))
    }

    /// The same, given its own place. They are in the order of their distance from it.
    #[inline]
    pub(super) fn leaves_at(&self, place: usize) -> impl Iterator<Item = usize> + use<> {
        let (len, half) = (self.len(), self.half_leaves);
        let leaf =
            move |nth: usize| place + if nth.is_multiple_of(2) { nth / 2 + 1 } else { len - nth / 2 - 1 };
        (0..(2 * half).min(len.saturating_sub(1)))
            .map(leaf)
            .map(move |other| if other < len { other } else { other - len })
    }

    pub(super) fn leaf_count(&self) -> u64 {
        (2 * self.half_leaves).min(self.len().saturating_sub(1)) as u64
    }

    /// The places of the ids that share their first `bits` bits with a key, and the mask of the other bits.
    fn sharing(&self, key: Key, bits: u32) -> (Range<usize>, Key) {
        let rest = Key::MAX.checked_shr(bits).unwrap_or(0);
        let end = (key | rest).checked_add(1).map_or(self.len(), |after| self.first_from(after));
        (self.first_from(key & !rest)..end, rest)
    }

    /// Where the node at `place` sends a message for a key whose nearest node is at `root`.
    fn next_hop(&self, place: usize, key: Key, root: usize) -> usize {
        let apart = place.abs_diff(root);
        if apart.min(self.len() - apart) <= self.half_leaves {
            return root;
        }
        let id = self.keys[place];
        let digits = (id ^ key).leading_zeros() / self.digit_bits;
        let (candidates, rest) = self.sharing(key, (digits + 1) * self.digit_bits);
        if candidates.is_empty() {
            // Nobody has the next digit, so the farthest leaf on the key's side gets it.
            return if id < key { place + self.half_leaves } else { place - self.half_leaves };
        }
        // Any candidate may fill the table's entry; this node knows the first after a point of its own.
        let entry = self.first_from(key & !rest | fold(id, key & !rest) & rest);
        if candidates.contains(&entry) { entry } else { candidates.start }
    }

    /// The nodes after the one with this id on its route to a key, the nearest node to the key last.
    pub(super) fn route(&self, id: Key, key: Key) -> impl Iterator<Item = Node> {
        let (mut place, root) = (self.first_from(id), self.nearest(key).next());
        std::iter::from_fn(move || {
            place = self.next_hop(place, key, root.filter(|&root| root != place)?);
            Some(self.nodes[place])
        })
    }

    /// The filled entries of a node's routing table.
    pub(super) fn table_size(&self, id: Key) -> u64 {
        let others = |row: &u32| self.sharing(id, row * self.digit_bits).0.len() > 1;
        let filled = |row: u32| {
            let shift = Key::BITS - (row + 1) * self.digit_bits;
            let is_filled = |digit: &u64| !self.sharing(id ^ digit << shift, Key::BITS - shift).0.is_empty();
            (1..1 << self.digit_bits).filter(is_filled).count() as u64
        };
        (0..Key::BITS / self.digit_bits).take_while(others).map(filled).sum()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in super::super) fn ring_of(nodes: impl Iterator<Item = Node>, digit_bits: u32, leaves: u32) -> Ring {
        let mut all: Vec<_> = nodes.map(|node| (fold(7, node.into()), node)).collect();
        all.sort_unstable();
        let mut ring = Ring::default();
        ring.derive(&Ring::new(digit_bits, leaves), &[], &all);
        ring
    }

    #[test]
    fn every_route_ends_at_the_nearest_id_found_by_brute_force() {
        for (count, digit_bits, leaves) in
            [(1, 4, 16), (2, 4, 2), (9, 4, 16), (40, 8, 2), (700, 4, 2), (700, 3, 16)]
        {
            let ring = ring_of(0..count, digit_bits, leaves);
            for case in 0..500 {
                let key = [0, Key::MAX].get(case as usize).copied().unwrap_or(fold(3, case.into()));
                let distance = |node: &Node| {
                    let apart = fold(7, (*node).into()).wrapping_sub(key);
                    apart.min(apart.wrapping_neg())
                };
                let mut by_distance: Vec<Node> = (0..count).collect();
                by_distance.sort_by_key(distance);
                assert!(ring.nearest(key).map(|place| ring.node(place)).eq(by_distance.iter().copied()));
                let from = case % count;
                assert_eq!(
                    ring.route(fold(7, from.into()), key).take(99).last().unwrap_or(from),
                    by_distance[0]
                );
            }
        }
    }

    #[test]
    fn a_derived_ring_equals_one_built_afresh() {
        let sorted = |nodes: Range<Node>| {
            let mut list: Vec<_> = nodes.map(|node| (fold(7, node.into()), node)).collect();
            list.sort_unstable();
            list
        };
        // The first keeps the number of arcs, and the second halves it.
        for end in [490, 450] {
            let mut ring = Ring::default();
            ring.derive(&ring_of(0..300, 4, 16), &sorted(0..200), &sorted(300..end));
            let fresh = ring_of(200..end, 4, 16);
            assert_eq!((ring.keys, ring.nodes, ring.arcs), (fresh.keys, fresh.nodes, fresh.arcs));
        }
    }
}
