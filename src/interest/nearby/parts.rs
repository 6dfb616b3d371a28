//! The first step of building the index: which slots are in which band.

use fearless_simd::Simd;

use crate::block::{BLOCK, for_each_alike};
use crate::hex::ROUNDER;
use crate::hosting::Assignment;
use crate::world::Slot;

/// The players of one block of slots that are in one band.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    band: u32,
    pub first: Slot,
    /// A bit for each slot of the block.
    pub members: u64,
}

/// The parts of one chunk of slots that are in one band.
pub(super) struct Run<'a> {
    pub band: u32,
    pub players: usize,
    pub parts: &'a [Part],
}

#[derive(Clone, Copy)]
pub(super) struct BandScale {
    pub units_per_m: f64,
    pub bands_per_unit: f64,
    pub bands_per_layer: u32,
}

impl BandScale {
    /// The whole part of units / height, in a form that vectorises: half a unit keeps it clear of ties.
    #[inline(always)]
    fn band_of(self, y_m: f64) -> u32 {
        let units = (y_m * self.units_per_m + ROUNDER) - ROUNDER;
        ((units + 0.5) * self.bands_per_unit - 0.5 + ROUNDER).to_bits() as u32
    }

    /// Lists the parts of the slots from `first`, which are at these heights. Waiting players are in none.
    #[inline(always)]
    pub fn split<S: Simd>(self, simd: S, first: usize, ys_m: &[f64], layers: &[u32], parts: &mut Vec<Part>) {
        let mut bands = [0; BLOCK];
        for (first, ys_m) in (first..).step_by(BLOCK).zip(ys_m.chunks(BLOCK)) {
            for (band, &y_m) in bands.iter_mut().zip(ys_m) {
                *band = self.band_of(y_m);
            }
            for (band, &layer) in bands.iter_mut().zip(layers.get(first..).unwrap_or_default()) {
                *band =
                    if layer == Assignment::WAITING { layer } else { *band + layer * self.bands_per_layer };
            }
            for_each_alike(
                simd,
                &bands[..ys_m.len()],
                #[inline(always)]
                |band, members| {
                    if band != Assignment::WAITING {
                        parts.push(Part { band, first: first as Slot, members });
                    }
                },
            );
        }
    }
}

/// One chunk's parts, in the order of their bands.
#[derive(Default)]
pub(super) struct SortedChunk(Vec<Part>);

impl SortedChunk {
    /// A counting sort, so the parts of a band stay in the order of their slots.
    pub fn sort(&mut self, parts: &[Part]) {
        let (low, high) =
            parts.iter().fold((u32::MAX, 0), |(low, high), part| (low.min(part.band), high.max(part.band)));
        let mut next = vec![0_u32; high.saturating_sub(low) as usize + 2];
        parts.iter().for_each(|part| next[(part.band - low) as usize + 1] += 1);
        (1..next.len()).for_each(|band| next[band] += next[band - 1]);
        self.0.resize(parts.len(), Part::default());
        for part in parts {
            let next = &mut next[(part.band - low) as usize];
            self.0[*next as usize] = *part;
            *next += 1;
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.0.chunk_by(|a, b| a.band == b.band).map(|parts| {
            let players = parts.iter().map(|part| part.members.count_ones() as usize).sum();
            Run { band: parts[0].band, players, parts }
        })
    }
}
