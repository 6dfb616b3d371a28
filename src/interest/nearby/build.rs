//! Sorting the players into the index: by band within each chunk of slots, then by row and bin within each band.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::parts::{BandScale, Part, Run, SortedChunk};
use super::{Band, LANES, Nearby, SLACK, SPAN, UNSORTED_MOST};
use crate::block::places;
use crate::hex::ROUNDER;
use crate::hosting::Assignment;
use crate::world::{Slot, World};

/// The drift at which the index is sorted again, as a share of a band's height.
pub(super) const SKIN: f64 = 0.06;

const CHUNK: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
struct Entry {
    x: i32,
    y: i32,
    slot: Slot,
    bin: u32,
    /// The entries before it in its bin.
    rank: u32,
}

/// One band's part of the index's columns.
struct Columns<'a> {
    first: usize,
    xs: &'a mut [i32],
    ys: &'a mut [i32],
    slots: &'a mut [Slot],
}

#[inline(always)]
pub(super) fn to_units(metres: f64, units_per_m: f64) -> i32 {
    (metres * units_per_m + ROUNDER).to_bits() as i32
}

/// Makes the entries of one band.
fn gather(world: &World, runs: &[Run<'_>], units_per_m: f64, entries: &mut Vec<Entry>) {
    let (xs, ys) = (world.xs_m(), world.ys_m());
    let entry = |slot: Slot| Entry {
        x: to_units(xs[slot as usize], units_per_m),
        y: to_units(ys[slot as usize], units_per_m),
        slot,
        ..Entry::default()
    };
    let parts = runs.iter().flat_map(|run| run.parts);
    let slots = |&Part { first, members, .. }: &Part| places(members).map(move |at| first + at as Slot);
    entries.clear();
    if runs.iter().map(|run| run.players).sum::<usize>()
        > 4 * runs.iter().map(|run| run.parts.len()).sum::<usize>()
    {
        return parts.for_each(|part| entries.extend(slots(part).map(entry)));
    }
    // With many layers each position misses the cache. In a loop of their own, the misses overlap.
    parts.for_each(|part| entries.extend(slots(part).map(|slot| Entry { slot, ..Entry::default() })));
    entries.iter_mut().for_each(|empty| *empty = entry(empty.slot));
}

impl Nearby {
    pub(super) fn units(&self, metres: f64) -> i32 {
        to_units(metres, self.units_per_m)
    }

    pub(super) fn rebuild(&mut self, world: &World, radius_m: f64, layers: &[u32], allows_drift: bool) {
        let layer_count = layers
            .par_iter()
            .filter(|&&layer| layer != Assignment::WAITING)
            .max()
            .map_or(1, |&top| top as usize + 1);
        self.lay_out(world, radius_m, layer_count, allows_drift);
        self.sort_chunks(world, layers);
        self.fill_bands(world);
    }

    fn lay_out(&mut self, world: &World, radius_m: f64, layers: usize, allows_drift: bool) {
        let size_m = world.grid().size_m();
        self.radius_m = radius_m;
        self.units_per_m = SPAN / size_m[0].max(size_m[1]).max(1e-3);
        self.radius = (radius_m * self.units_per_m).min(1.5 * SPAN);
        let [width, height] = size_m.map(|side| side * self.units_per_m + 1.0);
        // Where players are sparse, a band is as high as a square that holds one for each lane.
        let groups = (world.len() as f64 / (LANES * layers) as f64).max(1.0);
        let sparse = (0.6 * width * height / groups).sqrt().max(height / groups);
        let allowed = if allows_drift { SKIN * self.radius.max(sparse) } else { 0.0 };
        (self.drift.so_far, self.drift.allowed) = (0.0, allowed);
        self.band_height = (self.radius + allowed + SLACK + 2.0).max(sparse) as i64;
        self.bands_per_layer = (height as i64 / self.band_height) as usize + 1;
        self.bands.resize(self.bands_per_layer * layers, Band::default());
    }

    fn sort_chunks(&mut self, world: &World, layers: &[u32]) {
        let scale = BandScale {
            units_per_m: self.units_per_m,
            bands_per_unit: 1.0 / self.band_height as f64,
            bands_per_layer: self.bands_per_layer as u32,
        };
        self.sorted_chunks.resize_with(world.len().div_ceil(CHUNK), SortedChunk::default);
        let chunks = self.sorted_chunks.par_iter_mut().zip(world.ys_m().par_chunks(CHUNK)).enumerate();
        chunks.with_max_len(2).for_each_init(Vec::new, |parts, (number, (sorted, ys))| {
            parts.clear();
            dispatch!(world.level(), simd => scale.split(simd, number * CHUNK, ys, layers, parts));
            sorted.sort(parts);
        });
    }

    fn fill_bands(&mut self, world: &World) {
        let mut runs: Vec<Run> = self.sorted_chunks.par_iter().flat_map_iter(SortedChunk::runs).collect();
        runs.sort_by_key(|run| run.band);
        let entries = runs.iter().map(|run| run.players).sum::<usize>();
        self.xs.resize(entries + LANES, 0);
        self.ys.resize(entries + LANES, 0);
        self.slots.resize(entries + LANES, 0);

        let (mut xs, mut ys, mut slots) = (&mut self.xs[..], &mut self.ys[..], &mut self.slots[..]);
        let (mut jobs, mut first, mut runs) =
            (Vec::new(), 0, runs.chunk_by(|a, b| a.band == b.band).peekable());
        for (number, band) in self.bands.iter_mut().enumerate() {
            band.bottom = (number % self.bands_per_layer) as i64 * self.band_height;
            band.rows = 0;
            let Some(runs) = runs.next_if(|runs| runs[0].band as usize == number) else { continue };
            let len = runs.iter().map(|run| run.players).sum();
            band.entries = first..first + len;
            if let (Some(xs), Some(ys), Some(slots)) =
                (xs.split_off_mut(..len), ys.split_off_mut(..len), slots.split_off_mut(..len))
            {
                jobs.push((band, runs, Columns { first, xs, ys, slots }));
            }
            first += len;
        }

        let (units_per_m, height) = (self.units_per_m, self.band_height);
        let width = i64::from(to_units(world.grid().size_m()[0], units_per_m)) + 1;
        let least_jobs = (jobs.len() * 4096 / entries.max(1)).max(1);
        jobs.into_par_iter().with_min_len(least_jobs).with_max_len(4 * least_jobs).for_each_init(
            Vec::new,
            |entries, (band, runs, columns)| {
                gather(world, runs, units_per_m, entries);
                band.fill(entries, [width, height], columns);
            },
        );
    }

    /// Tells apart the layers of players that were indexed as one, so that one count gives both those that hear each
    /// other and those that are hidden. It cannot, and gives false, where a crowd is counted in bulk.
    pub(in crate::interest) fn mingle(&mut self, layers: &[u32]) -> bool {
        if self.bands.iter().any(Band::is_crowded) {
            return false;
        }
        let layer = |&slot: &Slot| layers.get(slot as usize).copied().unwrap_or(0);
        self.slots.par_iter().with_min_len(CHUNK).map(layer).collect_into_vec(&mut self.mingled);
        true
    }

    pub(super) fn weigh(&mut self, sends: Option<&[u16]>) {
        self.sent_before.clear();
        let Some(sends) = sends.filter(|sends| !sends.is_empty()) else { return self.weights.clear() };
        let weight = |&slot: &Slot| 1 + (u32::from(sends.get(slot as usize).copied().unwrap_or(0)) << 8);
        self.slots.par_iter().with_min_len(CHUNK).map(weight).collect_into_vec(&mut self.weights);
        if self.bands.iter().any(Band::is_crowded) {
            let mut sent = 0;
            self.sent_before.extend(self.weights.iter().map(|weight| {
                sent += u64::from(weight >> 8);
                sent - u64::from(weight >> 8)
            }));
        }
    }
}

impl Band {
    /// Whether whole runs of its rows can be within the radius of a group.
    #[inline(always)]
    pub(super) fn is_crowded(&self) -> bool {
        self.rows > 2
    }

    fn fill(&mut self, entries: &mut [Entry], [width, height]: [i64; 2], columns: Columns<'_>) {
        self.count(entries, [width, height], 1);
        // The density that the band's players see around them decides how thin its rows are.
        let pairs: u64 =
            self.starts.iter().map(|&count| u64::from(count) * u64::from(count.saturating_sub(1))).sum();
        let in_square =
            pairs as f64 / entries.len() as f64 * (height as f64 * self.bins as f64 / width as f64);
        let rows = ((in_square.min(4.0 * entries.len() as f64) / LANES as f64).sqrt() + 0.3) as usize;
        if rows > 1 {
            self.count(entries, [width, height], rows);
        }

        let (mut next, mut fullest) = (columns.first as u32, 0);
        for start in &mut self.starts {
            fullest = fullest.max(*start);
            (*start, next) = (next, next + *start);
        }
        let Columns { first, xs, ys, slots } = columns;
        for entry in &*entries {
            let at = (self.starts[entry.bin as usize] + entry.rank) as usize - first;
            (xs[at], ys[at], slots[at]) = (entry.x, entry.y, entry.slot);
        }
        self.has_sorted_bins = fullest as usize > UNSORTED_MOST;
        if !self.has_sorted_bins {
            return;
        }
        let bins = self.starts.windows(2).map(|ends| ends[0] as usize - first..ends[1] as usize - first);
        for bin in bins.filter(|bin| bin.len() > UNSORTED_MOST) {
            let sorted = &mut entries[..bin.len()];
            for (entry, at) in sorted.iter_mut().zip(bin.clone()) {
                *entry = Entry { x: xs[at], y: ys[at], slot: slots[at], ..*entry };
            }
            sorted.sort_unstable_by_key(|entry| (entry.x, entry.slot));
            for (entry, at) in sorted.iter().zip(bin) {
                (xs[at], ys[at], slots[at]) = (entry.x, entry.y, entry.slot);
            }
        }
    }

    /// Gives each entry its bin, and leaves each bin's count in `starts`.
    fn count(&mut self, entries: &mut [Entry], [width, height]: [i64; 2], rows: usize) {
        (self.rows, self.row_height) = (rows, (height - 1) / rows as i64 + 1);
        self.bins = (entries.len() / (2 * rows) + 1).min(width as usize / 4 + 1);
        self.bin_scale = ((self.bins as i64) << 32) / width;
        self.starts.clear();
        self.starts.resize(rows * self.bins + 1, 0);
        self.starts.shrink_to(2 * self.starts.len());
        let (bottom, row_height, bins, scale) =
            (self.bottom as i32, self.row_height as u32, self.bins as u32, self.bin_scale);
        let counts = &mut self.starts[..];
        for entry in entries {
            let row = if rows == 1 { 0 } else { (entry.y - bottom) as u32 / row_height };
            entry.bin = row * bins + ((i64::from(entry.x) * scale) >> 32) as u32;
            entry.rank = counts[entry.bin as usize];
            counts[entry.bin as usize] += 1;
        }
    }
}
