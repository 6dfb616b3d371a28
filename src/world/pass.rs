//! The one pass over all players in a tick: legs, positions, cells, sends and sums.
//!
//! The loops are plain, and are compiled once for each vector width. They work through blocks that
//! stay in the fastest cache, and sum in fixed lanes, so that every width gives the same bits.

use super::columns::Chunk;
use super::course::along;
use super::error::BadLeg;
use super::movement::Movement;
use super::sending::Sender;
use super::{Crossing, PlayerId, Slot};
use crate::block::{BLOCK, mask, places, prefetch_block};
use crate::hex::HexGrid;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub speed_mps: f64,
    pub updates: u64,
    pub error_m: f64,
    pub worst_error_m: f64,
    /// Of ids and positions, in any order.
    pub hash: u64,
}

impl Sums {
    pub fn add(&mut self, other: &Self) {
        self.speed_mps += other.speed_mps;
        self.updates += other.updates;
        self.error_m += other.error_m;
        self.worst_error_m = self.worst_error_m.max(other.worst_error_m);
        self.hash = self.hash.wrapping_add(other.hash);
    }
}

pub(super) struct Pass<'a> {
    pub tick: u32,
    pub time_s: f64,
    pub grid: HexGrid,
    pub movement: &'a Movement,
    pub sender: &'a Sender,
}

impl Pass<'_> {
    #[inline(always)]
    pub fn run(&self, mut chunk: Chunk) -> Result<(Sums, Vec<Crossing>), BadLeg> {
        let (mut sums, mut crossed) = (Sums::default(), Vec::new());
        let (mut speeds_mps, mut errors_m, mut worst_m) = ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
        let due_s = self.movement.due_s(self.time_s);
        while chunk.len() > 0 {
            let block = &mut chunk.take(BLOCK);
            [&*block.ids, &*block.cells].into_iter().for_each(|column| prefetch_block(column, 0));
            for column in
                [&block.at_m, &block.to_m, &block.velocity_mps].into_iter().flatten().chain([&block.end_s])
            {
                prefetch_block(column, 0);
            }
            for at in places(mask(block.end_s, |end_s| end_s <= due_s)) {
                self.movement.catch_up(block, at, self.time_s)?;
            }
            sums.hash = sums.hash.wrapping_add(self.place(block, &mut speeds_mps, &mut crossed));
            if let Some(each) = self.sender.each() {
                sums.updates += u64::from(each) * block.len() as u64;
                continue;
            }
            let mut fresh_m = [0.0; BLOCK];
            self.sender.decide(block, self.tick, &mut fresh_m[..block.len()]);
            sums.updates += u64::from(block.sends.iter().map(|&sends| u32::from(sends)).sum::<u32>());
            for lane in 0..BLOCK {
                errors_m[lane] += fresh_m[lane];
                worst_m[lane] = if fresh_m[lane] > worst_m[lane] { fresh_m[lane] } else { worst_m[lane] };
            }
        }
        sums.speed_mps = speeds_mps.iter().sum();
        sums.error_m = errors_m.iter().sum();
        sums.worst_error_m = worst_m.into_iter().fold(0.0, f64::max);
        Ok((sums, crossed))
    }

    /// Moves a block's players, adds up their speeds, lists their crossings and gives their hash.
    #[inline(always)]
    fn place(&self, block: &mut Chunk, speeds_mps: &mut [f64; BLOCK], crossed: &mut Vec<Crossing>) -> u64 {
        let len = block.len().min(BLOCK);
        let (ids, end_s) = (&block.ids[..len], &block.end_s[..len]);
        let (to_x, to_y) = (&block.to_m[0][..len], &block.to_m[1][..len]);
        let (vx, vy) = (&block.velocity_mps[0][..len], &block.velocity_mps[1][..len]);
        let (grid, time_s, [width_m, height_m]) = (self.grid, self.time_s, self.grid.size_m());
        let [xs, ys] = &mut block.at_m;
        let (xs, ys, mut cells, mut hash) = (&mut xs[..len], &mut ys[..len], [0; BLOCK], 0_u64);
        for at in 0..len {
            let left_s = end_s[at] - time_s;
            let (x, y) =
                (along(to_x[at], vx[at], left_s, width_m), along(to_y[at], vy[at], left_s, height_m));
            (xs[at], ys[at], cells[at]) = (x, y, grid.cell_at([x, y]));
            speeds_mps[at] += (vx[at] * vx[at] + vy[at] * vy[at]).sqrt();
            hash = hash.wrapping_add(position_hash(ids[at], x, y));
        }
        let (old, mut changed) = (&mut block.cells[..len], 0);
        for at in 0..len {
            changed |= u64::from(old[at] != cells[at]) << at;
        }
        for at in places(changed) {
            let from = std::mem::replace(&mut old[at], cells[at]);
            crossed.push(Crossing { slot: block.first + at as Slot, from });
        }
        hash
    }
}

/// Uses only products of 32-bit halves, which every vector width has.
#[inline(always)]
fn position_hash(id: PlayerId, x: f64, y: f64) -> u64 {
    let product = |word: u64| (word & 0xffff_ffff) * (word >> 32);
    let key = u64::from(id) * 0x9e37_79b1;
    let (x, y) =
        (x.to_bits() ^ key ^ 0x243f_6a88_85a3_08d3, y.to_bits() ^ (key << 7) ^ 0x1319_8a2e_0370_7344);
    product(x).wrapping_add(product(y))
}
