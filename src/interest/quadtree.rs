//! Interest by a quadtree that follows the players (the thesis's 6.4.8).

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lattice::Lattice;
use super::out_of_range::RANGE_M;
use crate::plane::z_order;
use crate::world::{Slot, World};

const DEEPEST: u32 = 30;

/// The players in a player's own square of a quadtree, and in the squares that touch it. The tree is made in every tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Quadtree {
    /// A square with more players is cut into four.
    pub most_players: u32,
    /// No square is cut into smaller ones than this.
    pub least_side_m: f64,
    /// How far a player can see. It decides the shares of needless and missed deliveries, and nothing else.
    pub range_m: f64,
}

impl Default for Quadtree {
    fn default() -> Self {
        Self { most_players: 16, least_side_m: 25.0, range_m: RANGE_M }
    }
}

/// Its lowest corner and its side, in the smallest squares that there could be.
#[derive(Clone, Copy)]
struct Square([u32; 2], u32);

const ROOT: Square = Square([0; 2], 1 << DEEPEST);

impl Square {
    fn quarters(self) -> [Self; 4] {
        let Self([x, y], side) = self;
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[right, up]| Self([x + right * side / 2, y + up * side / 2], side / 2))
    }

    fn touches(self, other: Self) -> bool {
        (0..2).all(|axis| self.0[axis] <= other.0[axis] + other.1 && other.0[axis] <= self.0[axis] + self.1)
    }
}

pub(super) struct Leaves {
    settings: Quadtree,
    units_per_m: f64,
    /// In the order of their keys.
    leaves: Vec<(u64, Square)>,
}

impl Leaves {
    pub(super) fn new(settings: Quadtree) -> Self {
        Self { settings, units_per_m: 0.0, leaves: Vec::new() }
    }

    fn key_of(&self, world: &World, slot: Slot) -> u64 {
        z_order(world.at_m(slot).map(|at_m| ((at_m * self.units_per_m) as u32).min(ROOT.1 - 1)))
    }

    fn holding(&self, key: u64) -> usize {
        self.leaves.partition_point(|leaf| leaf.0 <= key) - 1
    }

    fn cut(&mut self, square: Square, mut keys: &[u64]) {
        let is_least = f64::from(square.1 / 2) < (self.settings.least_side_m * self.units_per_m).max(1.0);
        if is_least || keys.len() <= self.settings.most_players as usize {
            return self.leaves.push((z_order(square.0), square));
        }
        for quarter in square.quarters() {
            let end = z_order(quarter.0) + u64::from(quarter.1).pow(2);
            let (inside, rest) = keys.split_at(keys.partition_point(|&key| key < end));
            self.cut(quarter, inside);
            keys = rest;
        }
    }

    fn gather(&self, within: Square, own: Square, found: &mut Vec<Range<u64>>) {
        match self.holding(z_order(within.0)) {
            leaf if self.leaves[leaf].1.1 == within.1 => found.push(leaf as u64..leaf as u64 + 1),
            _ => within
                .quarters()
                .into_iter()
                .filter(|it| it.touches(own))
                .for_each(|it| self.gather(it, own, found)),
        }
    }
}

impl Lattice for Leaves {
    fn follow(&mut self, world: &World) {
        let [width_m, height_m] = world.grid().size_m();
        self.units_per_m = f64::from(ROOT.1) / width_m.max(height_m).max(1e-9);
        let slots = (0..world.len() as Slot).into_par_iter().with_min_len(1 << 14);
        let mut keys: Vec<u64> = slots.map(|slot| self.key_of(world, slot)).collect();
        keys.par_sort_unstable();
        self.leaves.clear();
        self.cut(ROOT, &keys);
    }

    fn bin(&self, world: &World, slot: Slot) -> u64 {
        self.holding(self.key_of(world, slot)) as u64
    }

    fn around(&self, _: &World, bin: u64) -> impl Iterator<Item = Range<u64>> {
        let mut found = Vec::new();
        self.gather(ROOT, self.leaves[bin as usize].1, &mut found);
        found.into_iter()
    }
}
