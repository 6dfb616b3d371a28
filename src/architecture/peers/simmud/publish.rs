//! The first leg of a tick's updates: each goes straight to the coordinator of every region that its area touches.

use fearless_simd::{dispatch, mask64x8, prelude::*, u64x8};
use rayon::prelude::*;

use super::{NO_ROOT, Scribe};
use crate::architecture::peers::overlay::Scene;
use crate::block::{BLOCK, prefetch_block};
use crate::hex::{AROUND, Cell};
use crate::hosting::{Tallied, Tally};
use crate::world::Slot;

const CHUNK: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Published {
    /// By slot: the coordinators on other machines that get each of the player's updates.
    pub coordinators: Vec<u32>,
    /// By cell: the updates for it, and those of its own players.
    pub updates: Vec<u64>,
    pub own: Vec<u64>,
    /// By cell: those that cross a link to its coordinator.
    pub crossing: Vec<u64>,
    /// The only cells whose counts may be above 0.
    counted: Vec<Cell>,
    /// By cell, for those with players: a bit for each cell around it that has a coordinator.
    served: Vec<u8>,
}

impl Published {
    pub(super) fn new(cells: usize) -> Self {
        let (updates, own, crossing) = (vec![0; cells], vec![0; cells], vec![0; cells]);
        Self { updates, own, crossing, served: vec![0; cells], ..Self::default() }
    }

    /// Replaces the last tick's counts with these, which are 0 outside the occupied cells.
    fn count(&mut self, occupied: &[Cell], found: Vec<Tallied<2>>) {
        for cell in self.counted.drain(..).map(|cell| cell as usize) {
            (self.updates[cell], self.own[cell], self.crossing[cell]) = Default::default();
        }
        self.counted.extend(occupied);
        for (cell, [updates, own]) in found.into_iter().flatten() {
            self.updates[cell as usize] += updates;
            self.own[cell as usize] += own;
            self.crossing[cell as usize] += updates;
        }
    }
}

impl Scribe {
    pub(super) fn publish(&mut self, scene: &Scene<'_>) {
        let mut coordinators = std::mem::take(&mut self.published.coordinators);
        let served = |&home: &Cell| {
            let is_served =
                |cell: Option<Cell>| cell.is_some_and(|cell| self.roots[cell as usize] != NO_ROOT);
            scene
                .world
                .grid()
                .around(home)
                .into_iter()
                .rev()
                .fold(0, |bits, cell| bits << 1 | u8::from(is_served(cell)))
        };
        let served: Vec<u8> = self.occupied.par_iter().with_min_len(4096).map(served).collect();
        self.occupied
            .iter()
            .zip(served)
            .for_each(|(&cell, bits)| self.published.served[cell as usize] = bits);
        coordinators.resize(scene.world.len(), 0);
        let run = |(task, coordinators)| match self.reach.is_short() {
            true => {
                dispatch!(scene.world.level(), simd => self.send_beside(simd, scene, task * CHUNK, coordinators))
            }
            false => self.send_afar(scene, task * CHUNK, coordinators),
        };
        let found: Vec<_> = coordinators.par_chunks_mut(CHUNK).enumerate().with_max_len(1).map(run).collect();

        self.published.coordinators = coordinators;
        self.published.count(&self.occupied, found);
        self.spare_coordinators(scene);
    }

    /// Gives, by cell: the updates for it, and those of its own players.
    fn send_afar(&self, scene: &Scene<'_>, first: usize, coordinators: &mut [u32]) -> Tallied<2> {
        let (world, mut by_cell) = (scene.world, Tally::new());
        for (slot, coordinators) in (first..).zip(coordinators).filter(|&(slot, _)| scene.sends[slot] > 0) {
            let (home, updates) = (world.cells()[slot], u64::from(scene.sends[slot]));
            *coordinators = 0;
            for cell in self.reach.search(home, world.at_m(slot as Slot)) {
                if self.roots[cell as usize] != NO_ROOT {
                    by_cell.add(cell, [updates, if cell == home { updates } else { 0 }]);
                    *coordinators += 1;
                }
            }
        }
        by_cell.finish()
    }

    /// The same for a short reach. Players are added up by their own cell, with a lane for each cell around it.
    #[inline(always)]
    fn send_beside<S: Simd>(
        &self,
        simd: S,
        scene: &Scene<'_>,
        first: usize,
        coordinators: &mut [u32],
    ) -> Tallied<2> {
        let (world, mut by_home) = (scene.world, Tally::<8>::new());
        for (first, coordinators) in (first..).step_by(BLOCK).zip(coordinators.chunks_mut(BLOCK)) {
            prefetch_block(world.xs_m(), first);
            prefetch_block(world.ys_m(), first);
            prefetch_block(world.cells(), first);

            let touched = self.reach.touched_by(&world.xs_m()[first..], &world.ys_m()[first..]);
            for ((slot, coordinators), touched) in (first..).zip(coordinators).zip(touched) {
                let home = world.cells()[slot];
                let touched = touched & u32::from(self.published.served[home as usize]);
                let lanes = mask64x8::from_bitmask(simd, touched.into());
                let sums = by_home.sums(home);
                let before = u64x8::load_array_ref(simd, sums);
                *sums = lanes.select(before + u64::from(scene.sends[slot]), before).to_array();
                *coordinators = touched.count_ones();
            }
        }
        let mut by_cell = Tally::new();
        for (home, sums) in by_home.finish() {
            let around = world.grid().around(home);
            for (lane, cell) in (0..AROUND).filter_map(|lane| Some((lane, around[lane]?))) {
                by_cell.add(cell, [sums[lane], if lane == 0 { sums[0] } else { 0 }]);
            }
        }
        by_cell.finish()
    }

    /// A coordinator's own updates reach it without crossing a link.
    fn spare_coordinators(&mut self, scene: &Scene<'_>) {
        let world = scene.world;
        // The look-ups miss the cache, and overlap in a loop of their own.
        let region = |&cell: &Cell| self.regions[self.roots[cell as usize] as usize];
        let homes: Vec<Cell> = self.occupied.par_iter().with_min_len(4096).map(region).collect();
        let sender = |(&cell, &home): (&Cell, &Cell)| {
            let root = self.reach.may_touch(home, cell).then_some(self.roots[cell as usize])?;
            let slot = scene.peers.slot(root).filter(|&slot| scene.sends[slot] > 0)?;
            self.reach.touches(home, world.at_m(slot as Slot), cell).then_some((cell as usize, slot))
        };
        let senders: Vec<_> =
            self.occupied.par_iter().zip(&homes).with_min_len(1024).filter_map(sender).collect();
        for (cell, slot) in senders {
            self.published.crossing[cell] -= u64::from(scene.sends[slot]);
            self.published.coordinators[slot] -= 1;
        }
    }
}
