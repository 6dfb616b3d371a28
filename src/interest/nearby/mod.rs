//! A search index over the players' positions, sized from the radius and the density, not from the cells.
//!
//! The world is cut into bands at least one radius high, a crowded band into thinner rows, and each row into
//! bins along x. The entries of a row are contiguous, so the players near a spot are a few runs of entries.
//! Coordinates are whole numbers of a unit of about a billionth of the world; whatever lies within that
//! rounding of the radius is settled with the exact positions.

mod build;
mod copies;
mod count;
mod drift;
mod parts;

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
use rand::RngExt;
use smallvec::SmallVec;

pub(super) use copies::{Copier, Crowds};
pub(super) use count::Counter;

use crate::block::{BLOCK, places, prefetch};
use crate::random::Stream;
use crate::world::{Slot, World};

/// Players that are handled together, one in each vector lane.
pub(super) const LANES: usize = 16;
/// The longer side of the world, in units.
const SPAN: f64 = (1 << 30) as f64;
/// More than rounding to units can change a distance.
const SLACK: f64 = 2.0;
/// A bin with more entries than this is sorted by x.
const UNSORTED_MOST: usize = 24;

/// One for each row near a player, which are three unless it is in a crowd.
type Runs = SmallVec<[Range<usize>; 4]>;

#[derive(Default)]
pub(crate) struct Nearby {
    radius_m: f64,
    units_per_m: f64,
    /// The radius in units; no more than it takes to cover the world.
    radius: f64,
    band_height: i64,
    bands_per_layer: usize,
    bands: Vec<Band>,
    /// The entries, each followed by [`LANES`] of padding.
    xs: Vec<i32>,
    ys: Vec<i32>,
    slots: Vec<Slot>,
    /// 1 + 256 × an entry's sends, to count players and updates in one addition. Empty if all send alike.
    weights: Vec<u32>,
    /// The sends of the entries before each; filled only where `weights` is and some band is crowded.
    sent_before: Vec<u64>,
    /// Where players of several layers are indexed as one: each entry's own. Otherwise empty.
    mingled: Vec<u32>,
    sorted_chunks: Vec<parts::SortedChunk>,
    drift: drift::Drift,
}

#[derive(Clone, Default)]
struct Band {
    bottom: i64,
    rows: usize,
    row_height: i64,
    bins: usize,
    /// Bins for each unit of x, times 2^32.
    bin_scale: i64,
    has_sorted_bins: bool,
    entries: Range<usize>,
    /// The first entry of each bin of each row, and the band's end.
    starts: Vec<u32>,
}

/// One row of one band.
#[derive(Clone, Copy)]
struct Row<'a> {
    band: &'a Band,
    starts: &'a [u32],
    bottom: i64,
    top: i64,
}

/// A run of entries in one row: the work of one task is a list of these.
#[derive(Clone)]
pub(super) struct Stretch {
    pub layer: u32,
    pub entries: Range<usize>,
}

/// A box in units, both ends included.
#[derive(Clone, Copy)]
struct Bounds {
    x: [i64; 2],
    y: [i64; 2],
}

impl Band {
    #[inline(always)]
    fn bin(&self, x: i64) -> usize {
        ((x * self.bin_scale) >> 32) as usize
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Row<'_> {
        let bottom = self.bottom + row as i64 * self.row_height;
        let starts = &self.starts[row * self.bins..=(row + 1) * self.bins];
        Row { band: self, starts, bottom, top: bottom + self.row_height - 1 }
    }
}

impl Row<'_> {
    fn entries(&self) -> Range<usize> {
        self.starts[0] as usize..self.starts[self.band.bins] as usize
    }
}

impl Nearby {
    /// Calls `visit` for each row of a layer that has heights from `low` to `high`.
    #[inline(always)]
    fn for_each_row<'a>(&'a self, layer: u32, [low, high]: [i64; 2], mut visit: impl FnMut(Row<'a>)) {
        let bands = &self.bands[layer as usize * self.bands_per_layer..][..self.bands_per_layer];
        let first = (low.max(0) as u32 / self.band_height as u32) as usize;
        for band in bands.iter().skip(first).take_while(|band| band.bottom <= high) {
            let row_of = |y: i64| ((y - band.bottom).max(0) / band.row_height) as usize;
            let rows =
                if band.rows <= 1 { 0..band.rows } else { row_of(low)..band.rows.min(row_of(high) + 1) };
            for row in rows {
                visit(band.row(row));
            }
        }
    }

    /// The entries of a row that may lie on either side of `x`: those before are below it, those after are not.
    #[inline(always)]
    fn around(&self, row: Row<'_>, x: i64) -> Range<usize> {
        let bin = row.band.bin(x.max(0)).min(row.band.bins - 1);
        prefetch(row.starts, bin + 4 * LANES, 1);
        let (first, end) = (row.starts[bin] as usize, row.starts[bin + 1] as usize);
        if end - first <= UNSORTED_MOST {
            return first..end;
        }
        let at = first + self.xs[first..end].partition_point(|&other| i64::from(other) < x);
        at..at
    }

    /// The entries of a row that may be within the radius of some point of a box.
    #[inline(always)]
    fn candidates(&self, row: Row<'_>, bounds: Bounds) -> Range<usize> {
        let gap = (row.bottom - bounds.y[1]).max(bounds.y[0] - row.top).max(0) as f64;
        let outer = self.radius + SLACK + self.drift.so_far;
        // Whole bands nearly touch the box, and the root would only hold up the loads.
        let reach =
            if row.band.rows == 1 { outer } else { (outer * outer - gap * gap).max(0.0).sqrt() } as i64 + 1;
        self.around(row, bounds.x[0] - reach).start..self.around(row, bounds.x[1] + reach + 1).end
    }

    #[inline(always)]
    fn heights(&self, bounds: Bounds) -> [i64; 2] {
        let reach = (self.radius + SLACK + self.drift.so_far) as i64 + 1;
        [bounds.y[0] - reach, bounds.y[1] + reach]
    }

    #[inline(always)]
    fn is_near(&self, world: &World, a: Slot, b: Slot) -> bool {
        let (xs, ys) = (world.xs_m(), world.ys_m());
        let (dx, dy) = (xs[a as usize] - xs[b as usize], ys[a as usize] - ys[b as usize]);
        dx * dx + dy * dy <= self.radius_m * self.radius_m
    }

    fn runs_near(&self, world: &World, layer: u32, slot: Slot) -> Runs {
        let layer = if self.mingled.is_empty() { layer } else { 0 };
        let units = |metres: &[f64]| [i64::from(self.units(metres[slot as usize])); 2];
        let bounds = Bounds { x: units(world.xs_m()), y: units(world.ys_m()) };
        let mut runs = Runs::new();
        self.for_each_row(layer, self.heights(bounds), |row| runs.push(self.candidates(row, bounds)));
        runs
    }

    /// The other players of a layer within the radius of this one, in an order that is the same on every machine.
    pub(crate) fn neighbours(&self, world: &World, layer: u32, slot: Slot) -> impl Iterator<Item = Slot> {
        // Most candidates are too far, and their units say so without a branch or a look at the world.
        let at = world.at_m(slot).map(|metres| self.units(metres));
        let sift = move |first: usize, end: usize| {
            let near = dispatch!(world.level(), simd => self.sift(simd, at, first..end.min(first + BLOCK)));
            places(near).map(move |at| first + at)
        };
        let runs = self.runs_near(world, layer, slot).into_iter();
        let entries =
            runs.flat_map(move |run| run.clone().step_by(BLOCK).flat_map(move |first| sift(first, run.end)));
        entries.filter_map(move |entry| self.neighbour_at(world, layer, slot, entry))
    }

    /// A bit for each of up to a block of entries that may be within the radius of a point.
    #[inline(always)]
    fn sift<S: Simd>(&self, simd: S, [x, y]: [i32; 2], entries: Range<usize>) -> u64 {
        let (most, mut near) = (((self.radius + SLACK) * (self.radius + SLACK) * 1.0001) as f32, 0);
        for first in entries.clone().step_by(LANES) {
            let across: f32x16<S> = (i32x16::from_slice(simd, &self.xs[first..first + LANES]) - x).to_float();
            let up: f32x16<S> = (i32x16::from_slice(simd, &self.ys[first..first + LANES]) - y).to_float();
            near |= (across * across + up * up).simd_le(most).to_bitmask() << (first - entries.start);
        }
        near & u64::MAX.unbounded_shr((BLOCK - entries.len()) as u32)
    }

    #[inline(always)]
    fn neighbour_at(&self, world: &World, layer: u32, slot: Slot, entry: usize) -> Option<Slot> {
        let shares_layer = self.mingled.get(entry).is_none_or(|&own| own == layer);
        Some(self.slots[entry])
            .filter(|&other| shares_layer && other != slot && self.is_near(world, slot, other))
    }

    /// One of [`Self::neighbours`], each as likely, without listing a crowd.
    pub(crate) fn any_neighbour(
        &self,
        world: &World,
        layer: u32,
        slot: Slot,
        stream: &mut Stream,
    ) -> Option<Slot> {
        let runs = self.runs_near(world, layer, slot);
        let candidates: u64 = runs.iter().map(|run| run.len() as u64).sum();
        for _ in 0..candidates.min(16) {
            let mut skip = stream.random_range(0..candidates) as usize;
            for run in &runs {
                if skip < run.len() {
                    if let Some(other) = self.neighbour_at(world, layer, slot, run.start + skip) {
                        return Some(other);
                    }
                    break;
                }
                skip -= run.len();
            }
        }
        let all: Vec<Slot> = self.neighbours(world, layer, slot).collect();
        (!all.is_empty()).then(|| all[stream.random_range(0..all.len() as u32) as usize])
    }

    /// All entries, cut into tasks of similar size however the players crowd.
    pub(super) fn tasks(&self) -> Vec<Vec<Stretch>> {
        let size = (self.slots.len() / 256).clamp(2048, 1 << 15).next_multiple_of(LANES);
        let (mut tasks, mut task, mut held) = (Vec::new(), Vec::new(), 0);
        for (number, band) in self.bands.iter().enumerate() {
            for row in 0..band.rows {
                let Range { start, end } =
                    if band.rows == 1 { band.entries.clone() } else { band.row(row).entries() };
                for first in (start..end).step_by(size) {
                    let entries = first..end.min(first + size);
                    held += entries.len();
                    task.push(Stretch { layer: (number / self.bands_per_layer) as u32, entries });
                    if held >= size {
                        tasks.push(std::mem::take(&mut task));
                        held = 0;
                    }
                }
            }
        }
        tasks.push(task);
        tasks
    }

    pub(super) fn slots(&self, entries: Range<usize>) -> &[Slot] {
        prefetch(&self.slots, entries.start + 8 * LANES, 1);
        &self.slots[entries]
    }
}
