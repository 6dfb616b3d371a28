//! The first leg of a tick's updates: each goes straight to the coordinator of every region that its area touches.

use fearless_simd::{dispatch, mask64x8, prelude::*, u64x8};
use rayon::prelude::*;

use super::{NO_ROOT, Scribe};
use crate::architecture::peers::overlay::{Scene, lost_steps};
use crate::architecture::peers::swarm::Node;
use crate::block::{BLOCK, prefetch_block};
use crate::hex::{AROUND, Cell};
use crate::hosting::{Tallied, Tally, merge_tallies};

const CHUNK: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Published {
    /// By slot: the coordinators on other machines that get each of the player's updates.
    pub coordinators: Vec<u32>,
    /// By cell: the updates for it, and those of its own players.
    pub updates: Vec<u64>,
    pub own: Vec<u64>,
    /// By cell: those that cross a link to its coordinator, and those lost there.
    pub crossing: Vec<[u64; 2]>,
}

/// A player's updates, and those that its own machine drops.
#[inline(always)]
fn offered(scene: &Scene<'_>, slot: usize) -> [u64; 2] {
    let (swarm, updates) = (scene.swarm, u64::from(scene.world.sends()[slot]));
    [updates, updates * u64::from(lost_steps(swarm.passes[swarm.seats.host[slot] as usize]))]
}

impl Scribe {
    pub(super) fn publish(&mut self, scene: &Scene<'_>) {
        let mut coordinators = std::mem::take(&mut self.published.coordinators);
        let served = |home: usize| {
            let is_served =
                |cell: Option<Cell>| cell.is_some_and(|cell| self.roots[cell as usize] != NO_ROOT);
            self.reach
                .around(home as Cell)
                .into_iter()
                .rev()
                .fold(0, |bits, cell| bits << 1 | u8::from(is_served(cell)))
        };
        let served: Vec<u8> = (0..self.roots.len()).into_par_iter().with_min_len(4096).map(served).collect();
        coordinators.resize(scene.world.len(), 0);
        let run = |(task, coordinators)| match self.reach.is_short() {
            true => {
                dispatch!(scene.world.level(), simd => self.send_beside(simd, scene, &served, task * CHUNK, coordinators))
            }
            false => self.send_afar(scene, task * CHUNK, coordinators),
        };
        let found: Vec<_> = coordinators.par_chunks_mut(CHUNK).enumerate().with_max_len(1).map(run).collect();

        let mut sums = vec![[0; 3]; self.roots.len()];
        merge_tallies(&mut sums, found.iter(), |sums, total| *sums = total);
        self.published = Published {
            coordinators,
            updates: sums.iter().map(|sums| sums[0]).collect(),
            own: sums.iter().map(|sums| sums[2]).collect(),
            crossing: sums.iter().map(|sums| [sums[0], sums[1]]).collect(),
        };
        self.spare_coordinators(scene);
    }

    /// Gives, by cell: the updates for it, those lost on the way, and those of its own players.
    fn send_afar(&self, scene: &Scene<'_>, first: usize, coordinators: &mut [u32]) -> Tallied<3> {
        let (world, mut by_cell) = (scene.world, Tally::new());
        for (slot, coordinators) in (first..).zip(coordinators).filter(|&(slot, _)| world.sends()[slot] > 0) {
            let (home, [updates, lost]) = (world.cells()[slot], offered(scene, slot));
            *coordinators = 0;
            for cell in self.reach.search(home, [world.xs_m()[slot], world.ys_m()[slot]]) {
                if self.roots[cell as usize] != NO_ROOT {
                    by_cell.add(cell, [updates, lost, if cell == home { updates } else { 0 }]);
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
        served: &[u8],
        first: usize,
        coordinators: &mut [u32],
    ) -> Tallied<3> {
        let (world, mut by_home) = (scene.world, Tally::<16>::new());
        for (first, coordinators) in (first..).step_by(BLOCK).zip(coordinators.chunks_mut(BLOCK)) {
            prefetch_block(world.xs_m(), first);
            prefetch_block(world.ys_m(), first);
            prefetch_block(world.cells(), first);
            prefetch_block(&scene.swarm.seats.host, first);
            let touched = self.reach.touched_by(&world.xs_m()[first..], &world.ys_m()[first..]);
            for ((slot, coordinators), touched) in (first..).zip(coordinators).zip(touched) {
                let home = world.cells()[slot];
                let touched = touched & u32::from(served[home as usize]);
                let lanes = mask64x8::from_bitmask(simd, touched.into());
                for (sums, amount) in
                    by_home.sums(home).as_chunks_mut().0.iter_mut().zip(offered(scene, slot))
                {
                    let before = u64x8::load_array_ref(simd, sums);
                    *sums = lanes.select(before + amount, before).to_array();
                }
                *coordinators = touched.count_ones();
            }
        }
        let mut by_cell = Tally::new();
        for (home, sums) in by_home.finish() {
            let around = self.reach.around(home);
            for (lane, cell) in (0..AROUND).filter_map(|lane| Some((lane, around[lane]?))) {
                by_cell.add(cell, [sums[lane], sums[8 + lane], if lane == 0 { sums[0] } else { 0 }]);
            }
        }
        by_cell.finish()
    }

    /// A coordinator's own updates reach it without crossing a link.
    fn spare_coordinators(&mut self, scene: &Scene<'_>) {
        let world = scene.world;
        // The look-ups miss the cache, and overlap in a loop of their own.
        let region = |&root: &Node| self.regions.get(root as usize).copied();
        let homes: Vec<Option<Cell>> = self.roots.par_iter().with_min_len(4096).map(region).collect();
        let sender = |(cell, &home): (usize, &Option<Cell>)| {
            let home = home.filter(|&home| self.reach.may_touch(home, cell as Cell))?;
            let slot = scene.swarm.slot(self.roots[cell]).filter(|&slot| world.sends()[slot] > 0)?;
            self.reach
                .touches(home, [world.xs_m()[slot], world.ys_m()[slot]], cell as Cell)
                .then_some((cell, slot))
        };
        let senders: Vec<_> = homes.par_iter().enumerate().with_min_len(1024).filter_map(sender).collect();
        for (cell, slot) in senders {
            let ([updates, lost], crossing) = (offered(scene, slot), &mut self.published.crossing[cell]);
            *crossing = [crossing[0] - updates, crossing[1] - lost];
            self.published.coordinators[slot] -= 1;
        }
    }
}
