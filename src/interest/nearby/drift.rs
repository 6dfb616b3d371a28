//! Keeping the index's order for a few ticks. Entries take their new positions, and searches reach further by as
//! much as any has drifted, so counts stay exact.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::build::to_units;
use super::{LANES, Nearby};
use crate::block::{BLOCK, prefetch_block};
use crate::world::{Slot, World};

/// Where players are too fast for that to pay, it is not tried for this many ticks.
const REST_TICKS: u64 = 16;
const CHUNK: usize = 1 << 14;

/// Distances in units.
#[derive(Default)]
pub(super) struct Drift {
    /// No entry is further than this from where it was sorted.
    pub so_far: f64,
    /// What the bands have room for.
    pub allowed: f64,
    /// The longest move in the last tick that was measured.
    step: f64,
    next_tick: u64,
    rests_until: u64,
}

impl Nearby {
    /// Indexes everyone who is not waiting. `layers` may be empty, and `sends` is `None` if all send alike.
    pub(in crate::interest) fn follow(
        &mut self,
        world: &World,
        radius_m: f64,
        layers: &[u32],
        sends: Option<&[u16]>,
    ) {
        let is_next = std::mem::replace(&mut self.drift.next_tick, world.tick() + 1) == world.tick();
        // Counting in bulk, and searching within a bin, rely on the exact order.
        let is_even =
            self.bands.iter().all(|band| band.rows == 0 || !(band.is_crowded() || band.has_sorted_bins));
        let is_steady = is_next && layers.is_empty() && world.edits().keeps_slots() && is_even;
        if !(is_steady && self.let_drift(world)) {
            self.rebuild(world, radius_m, layers, is_steady && world.tick() >= self.drift.rests_until);
        }
        self.mingled.clear();
        self.weigh(sends);
    }

    /// Gives the entries their new positions, unless the index must be sorted again.
    fn let_drift(&mut self, world: &World) -> bool {
        let drift = &mut self.drift;
        if drift.so_far + drift.step >= drift.allowed {
            return false;
        }
        let (slots, scale) = (&self.slots[..self.slots.len() - LANES], self.units_per_m);
        let chunks = (self.xs.par_chunks_mut(CHUNK), self.ys.par_chunks_mut(CHUNK), slots.par_chunks(CHUNK));
        let run =
            |(xs, ys, slots)| dispatch!(world.level(), _simd => move_entries(world, scale, xs, ys, slots));
        let longest = chunks.into_par_iter().with_max_len(2).map(run).max().unwrap_or(0);
        drift.step = (longest as f64).sqrt();
        drift.so_far += drift.step;
        if drift.step > drift.allowed / 2.0 {
            (drift.step, drift.rests_until) = (0.0, world.tick() + REST_TICKS);
            return false;
        }
        true
    }
}

/// Gives the square of the longest move.
#[inline(always)]
fn move_entries(world: &World, units_per_m: f64, xs: &mut [i32], ys: &mut [i32], slots: &[Slot]) -> i64 {
    let (xs_m, mut longest) = (world.xs_m(), 0);
    let (ys_m, mut at_m) = (&world.ys_m()[..xs_m.len()], [[0.0; BLOCK]; 2]);
    for ((xs, ys), slots) in xs.chunks_mut(BLOCK).zip(ys.chunks_mut(BLOCK)).zip(slots.chunks(BLOCK)) {
        let len = slots.len().min(BLOCK);
        prefetch_block(slots, 0);
        [&*xs, &*ys].into_iter().for_each(|units| prefetch_block(units, 0));
        for (at, &slot) in slots[..len].iter().enumerate() {
            (at_m[0][at], at_m[1][at]) = (xs_m[slot as usize], ys_m[slot as usize]);
        }
        let (xs, ys) = (&mut xs[..len], &mut ys[..len]);
        for at in 0..len {
            let (x, y) = (to_units(at_m[0][at], units_per_m), to_units(at_m[1][at], units_per_m));
            let (dx, dy) = (i64::from(x - xs[at]), i64::from(y - ys[at]));
            (xs[at], ys[at], longest) = (x, y, longest.max(dx * dx + dy * dy));
        }
    }
    longest
}
