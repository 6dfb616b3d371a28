//! Blocks of 64 values, and sets of their places as the bits of a word.

use fearless_simd::{mask64x8, prelude::*, u32x16, u64x8};

/// The most values in a block.
pub(crate) const BLOCK: usize = 64;

/// The block that these values begin with, filled up with zeros. Loops of a known length vectorise whole.
#[inline(always)]
pub(crate) fn first_block<T: Copy + Default>(values: &[T]) -> [T; BLOCK] {
    values.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [T::default(); BLOCK];
        padded[..values.len()].copy_from_slice(values);
        padded
    })
}

/// A bit for each value of a block that passes the test.
#[inline(always)]
pub(crate) fn mask<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut bits = 0;
    for (at, &value) in values[..values.len().min(BLOCK)].iter().enumerate() {
        bits |= u64::from(test(value)) << at;
    }
    bits
}

/// Calls `visit` once for each different key of a block, with a bit for every place that has it.
/// Counting straight into a table would make each value wait for the one before it, which has just written there.
#[inline(always)]
pub(crate) fn for_each_alike<S: Simd>(simd: S, keys: &[u32], mut visit: impl FnMut(u32, u64)) {
    let block = first_block(keys);
    let mut left = u64::MAX.unbounded_shr((BLOCK - keys.len()) as u32);
    while left != 0 {
        let (key, mut alike) = (block[left.trailing_zeros() as usize], 0);
        for (part, keys) in block.as_chunks().0.iter().enumerate() {
            alike |= u32x16::load_array_ref(simd, keys).simd_eq(key).to_bitmask() << (16 * part);
        }
        visit(key, alike & left);
        left &= !alike;
    }
}

/// The sum of the values at some places.
#[inline(always)]
pub(crate) fn sum_of<S: Simd>(simd: S, values: &[u64; BLOCK], members: u64) -> u64 {
    let mut sums = u64x8::splat(simd, 0);
    for (part, values) in values.as_chunks().0.iter().enumerate() {
        let is_member = mask64x8::from_bitmask(simd, members >> (8 * part) & 255);
        sums = is_member.select(sums + u64x8::load_array_ref(simd, values), sums);
    }
    sums.reduce_sum()
}

/// The places of a word's set bits, from the lowest.
#[inline(always)]
pub(crate) fn places(mut bits: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let lowest = bits.trailing_zeros() as usize % BLOCK;
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Starts to bring `count` values from `first` on into the cache. They need not exist.
///
/// A loop that does much with each value reads too slowly for the processor to fetch ahead by itself.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], first: usize, count: usize) {
    const LINE_BYTES: usize = 64;
    let start = values.as_ptr().wrapping_add(first).cast::<u8>();
    for line in 0..(count * size_of::<T>()).div_ceil(LINE_BYTES) {
        branches::prefetch_read_data::<_, 0>(start.wrapping_add(line * LINE_BYTES));
    }
}

/// For a loop that is at the block from `first`: prefetches a later block.
#[inline(always)]
pub(crate) fn prefetch_block<T>(column: &[T], first: usize) {
    prefetch(column, first + 4 * BLOCK, BLOCK);
}

/// The same for one value that is about to be written, so that other cores give it up in time.
#[inline(always)]
pub(crate) fn prefetch_to_write<T>(values: &[T], at: usize) {
    branches::prefetch_write_data::<_, 0>(values.as_ptr().wrapping_add(at));
}
