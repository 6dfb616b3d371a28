//! Whole-number sums by key, made by one task and merged afterwards.

use rayon::prelude::*;

const PLACES: usize = 1024;
const FREE: u32 = u32::MAX;

/// Keys and their sums. A key may occur several times.
pub(crate) type Tallied<const N: usize> = Vec<(u32, [u64; N])>;

/// Sums for keys that come in clusters, as hosts and cells do along the slots. A key that finds its place
/// taken evicts the other.
#[repr(C, align(64))]
pub(crate) struct Tally<const N: usize> {
    sums: [[u64; N]; PLACES],
    keys: [u32; PLACES],
    evicted: Tallied<N>,
}

impl<const N: usize> Tally<N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { keys: [FREE; PLACES], sums: [[0; N]; PLACES], evicted: Vec::new() }
    }

    /// Where a key's amounts are to be added.
    #[inline(always)]
    pub(crate) fn sums(&mut self, key: u32) -> &mut [u64; N] {
        let place = key as usize % PLACES;
        if self.keys[place] != key {
            self.evict(place, key);
        }
        &mut self.sums[place]
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, key: u32, amounts: [u64; N]) {
        add(self.sums(key), amounts);
    }

    #[inline(never)]
    fn evict(&mut self, place: usize, key: u32) {
        let old = std::mem::replace(&mut self.keys[place], key);
        if old != FREE {
            self.evicted.push((old, std::mem::replace(&mut self.sums[place], [0; N])));
        }
    }

    pub(crate) fn finish(&mut self) -> Tallied<N> {
        let held = self.keys.iter().zip(&self.sums).filter(|(key, _)| **key != FREE);
        self.evicted.extend(held.map(|(&key, &sums)| (key, sums)));
        std::mem::take(&mut self.evicted)
    }
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [u64; N], amounts: [u64; N]) {
    sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.wrapping_add(amount));
}

/// Gives each target the total of its key. Each thread takes a range of targets, and skims all the lists for them.
pub(crate) fn merge_tallies<'a, T: Send, const N: usize>(
    targets: &mut [T],
    lists: impl Iterator<Item = &'a Tallied<N>> + Clone + Sync,
    give: impl Fn(&mut T, [u64; N]) + Sync,
) {
    let range = targets.len().div_ceil(rayon::current_num_threads().min(16)).max(4096);
    targets.par_chunks_mut(range).enumerate().for_each(|(number, targets)| {
        // Keys come in no order, and these totals fit in a cache where the targets may not. Others' keys go in the last.
        let mut totals = vec![[0; N]; targets.len() + 1];
        for list in lists.clone() {
            for &(key, sums) in list {
                add(&mut totals[(key as usize).wrapping_sub(number * range).min(targets.len())], sums);
            }
        }
        targets.iter_mut().zip(totals).for_each(|(target, total)| give(target, total));
    });
}
