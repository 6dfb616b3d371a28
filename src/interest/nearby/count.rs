//! The exact count of neighbours, for sixteen players at a time.

use std::ops::Range;

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::{Bounds, LANES, Nearby, Row, SLACK};
use crate::block::{places, prefetch};
use crate::world::World;

/// Candidates tested in one go: few enough that a count fits in the low byte of a sum of weights.
const BLOCK: usize = 255;
/// More than the error of a squared distance in 32-bit floats, relative to the squared extent of the search.
const FLOAT_ERROR: f64 = 1.0 / (1 << 18) as f64;

/// Up to sixteen consecutive entries of a row, in coordinates around their own middle.
pub(in crate::interest) struct Group<S: Simd> {
    pub(super) layer: u32,
    pub(super) entries: Range<usize>,
    pub(super) bounds: Bounds,
    pub(super) middle: [i32; 2],
    pub(super) xs: f32x16<S>,
    pub(super) ys: f32x16<S>,
    /// A bit for each lane in use.
    pub(super) lanes: u32,
}

impl Nearby {
    #[inline(always)]
    pub(in crate::interest) fn group<S: Simd>(&self, simd: S, layer: u32, entries: Range<usize>) -> Group<S> {
        let lanes = (1_u32 << entries.len()) - 1;
        let in_use = fearless_simd::mask32x16::from_bitmask(simd, lanes.into());
        let first = entries.start;
        let xs = in_use.select(
            i32x16::from_slice(simd, &self.xs[first..first + LANES]),
            i32x16::splat(simd, self.xs[first]),
        );
        let ys = in_use.select(
            i32x16::from_slice(simd, &self.ys[first..first + LANES]),
            i32x16::splat(simd, self.ys[first]),
        );
        let bounds = Bounds {
            x: [xs.reduce_min().into(), xs.reduce_max().into()],
            y: [ys.reduce_min().into(), ys.reduce_max().into()],
        };
        let middle = [((bounds.x[0] + bounds.x[1]) / 2) as i32, ((bounds.y[0] + bounds.y[1]) / 2) as i32];
        Group {
            layer,
            entries,
            bounds,
            middle,
            xs: (xs - middle[0]).to_float(),
            ys: (ys - middle[1]).to_float(),
            lanes,
        }
    }

    /// Looks at the world's positions, which are seldom in the cache, only if rounding to units could matter.
    #[inline(always)]
    fn are_entries_near(&self, world: &World, a: usize, b: usize) -> bool {
        let [x, y] = [&self.xs, &self.ys].map(|units| f64::from(units[a] - units[b]));
        let beyond = (x * x + y * y).sqrt() - self.radius;
        if beyond.abs() > SLACK { beyond < 0.0 } else { self.is_near(world, self.slots[a], self.slots[b]) }
    }

    /// The entries of a row that are surely within the radius of every point of a box.
    #[inline(always)]
    fn covered(&self, row: Row<'_>, bounds: Bounds) -> Range<usize> {
        let gap = (row.top - bounds.y[0]).max(bounds.y[1] - row.bottom) as f64;
        let inner = self.radius - SLACK;
        if gap >= inner {
            return 0..0;
        }
        let reach = (inner * inner - gap * gap).sqrt() as i64 - 1;
        self.around(row, bounds.x[1] - reach).end..self.around(row, bounds.x[0] + reach + 1).start
    }
}

/// One task's scratch space, and the counts of the last group. Each player counts itself.
pub(in crate::interest) struct Counter<'a> {
    index: &'a Nearby,
    world: &'a World,
    /// For each candidate c, around the group's middle: x, y and |c|² + `lift`. Then |c - p|² - |p|² + `lift`
    /// takes two multiply-adds. The lift keeps it above zero, where floats are in the order of their bits.
    terms: [[f32; BLOCK + LANES]; 3],
    weights: [u32; BLOCK + LANES],
    layers: [u32; BLOCK + LANES],
    held: usize,
    runs: Vec<Range<usize>>,
    pub players: [u32; LANES],
    /// Filled only if the index has weights.
    pub updates: [u64; LANES],
    /// Over all groups so far, if layers are mingled: the players that they hide from each other or, with weights, the updates.
    pub hidden: u64,
}

impl<'a> Counter<'a> {
    pub(in crate::interest) fn new(index: &'a Nearby, world: &'a World) -> Self {
        let (terms, weights) = ([[0.0; BLOCK + LANES]; 3], [1; BLOCK + LANES]);
        Self {
            index,
            world,
            terms,
            weights,
            layers: [0; BLOCK + LANES],
            hidden: 0,
            held: 0,
            runs: Vec::new(),
            players: [0; LANES],
            updates: [0; LANES],
        }
    }

    /// Finds a group's candidates, and counts those that need no test.
    #[inline(always)]
    pub(in crate::interest) fn find_runs<S: Simd>(&mut self, group: &Group<S>) {
        let (index, bounds) = (self.index, group.bounds);
        let (mut covered_players, mut covered_updates) = (0, 0);
        self.runs.clear();
        index.for_each_row(
            group.layer,
            index.heights(bounds),
            #[inline(always)]
            |row| {
                let mut run = index.candidates(row, bounds);
                // Groups go along their row, so later ones will read these.
                prefetch(&index.xs, run.end + 8 * LANES, 1);
                prefetch(&index.ys, run.end + 8 * LANES, 1);
                let covered = if row.band.is_crowded() { index.covered(row, bounds) } else { 0..0 };
                if !covered.is_empty() {
                    covered_players += covered.len() as u32;
                    if !index.sent_before.is_empty() {
                        covered_updates += index.sent_before[covered.end] - index.sent_before[covered.start];
                    }
                    self.runs.push(run.start..covered.start);
                    run.start = covered.end;
                }
                self.runs.push(run);
            },
        );
        (self.players, self.updates) = ([covered_players; LANES], [covered_updates; LANES]);
    }

    /// Tests the candidates found.
    #[inline(always)]
    pub(in crate::interest) fn count<S: Simd>(&mut self, simd: S, group: &Group<S>) {
        let (index, bounds) = (self.index, group.bounds);
        let extent =
            (bounds.x[1] - bounds.x[0] + bounds.y[1] - bounds.y[0]) as f64 / 2.0 + index.radius + 2.0 * SLACK;
        let error = FLOAT_ERROR * extent * extent;
        let (inner, outer) = ((index.radius - SLACK).max(0.0), index.radius + SLACK);
        let (own, lift) = (group.xs * group.xs + group.ys * group.ys, (1.25 * extent * extent) as f32);
        let surely = f32x16::splat(simd, (inner * inner - error) as f32 + lift) - own;
        let perhaps = f32x16::splat(simd, (outer * outer + error) as f32 + lift) - own;
        let limits = [surely.bitcast(), perhaps.bitcast()];

        // Blocks are filled across runs; `from` is the run and entry at which the current one began.
        let (mut run, mut next) = (0, self.runs.first().map_or(0, |run| run.start));
        while run < self.runs.len() {
            let from = (run, next);
            self.held = 0;
            while run < self.runs.len() && self.held < BLOCK {
                let end = self.runs[run].end.min(next + BLOCK - self.held);
                self.take(simd, group.middle, lift, next..end);
                next = end;
                if end == self.runs[run].end {
                    run += 1;
                    next = self.runs.get(run).map_or(0, |run| run.start);
                }
            }
            let ([sure, own], doubtful) = match (index.weights.is_empty(), index.mingled.is_empty()) {
                (true, true) => self.test_block::<S, false, false>(simd, group, limits),
                (false, true) => self.test_block::<S, true, false>(simd, group, limits),
                (true, false) => self.test_block::<S, false, true>(simd, group, limits),
                (false, false) => self.test_block::<S, true, true>(simd, group, limits),
            };
            let mut sums = [sure.to_array(), own.to_array()];
            let doubtful = doubtful & group.lanes;
            if doubtful != 0 {
                self.settle(simd, group, limits, doubtful, from, &mut sums);
            }
            let [all, own] = sums;
            for ((players, updates), sum) in self.players.iter_mut().zip(&mut self.updates).zip(own) {
                *players += sum & 255;
                *updates += u64::from(sum >> 8);
            }
            if !index.mingled.is_empty() {
                let shift = if index.weights.is_empty() { 0 } else { 8 };
                let hidden = |lane: usize| ((all[lane] - own[lane]) >> shift) * (group.lanes >> lane & 1);
                self.hidden += u64::from((0..LANES).map(hidden).sum::<u32>());
            }
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, middle: [i32; 2], lift: f32, run: Range<usize>) {
        let (index, mut at, mut first) = (self.index, self.held, run.start);
        self.held += run.len();
        while first < run.end {
            let (from, to) = (first..first + LANES, at..at + LANES);
            let xs: f32x16<S> = (i32x16::from_slice(simd, &index.xs[from.clone()]) - middle[0]).to_float();
            let ys: f32x16<S> = (i32x16::from_slice(simd, &index.ys[from.clone()]) - middle[1]).to_float();
            xs.store_slice(&mut self.terms[0][to.clone()]);
            ys.store_slice(&mut self.terms[1][to.clone()]);
            xs.mul_add(xs, ys.mul_add(ys, lift)).store_slice(&mut self.terms[2][to.clone()]);
            if let Some(weights) = index.weights.get(from.clone()) {
                self.weights[to.clone()].copy_from_slice(weights);
            }
            if let Some(layers) = index.mingled.get(from) {
                self.layers[to].copy_from_slice(layers);
            }
            (at, first) = (at + LANES, first + LANES);
        }
    }

    /// The weights of the candidates that are surely near each lane, and of those of them in its layer; and a bit for each
    /// lane that others may be near.
    /// Whether `mul_add` fuses cannot change a count, since every doubtful case is settled exactly.
    #[inline(always)]
    fn test_block<S: Simd, const WEIGHED: bool, const MINGLED: bool>(
        &self,
        simd: S,
        group: &Group<S>,
        [surely, perhaps]: [i32x16<S>; 2],
    ) -> ([u32x16<S>; 2], u32) {
        let (mut sum, mut least_beyond) = (i32x16::splat(simd, 0), u32x16::splat(simd, u32::MAX));
        let ([xs, ys, squares], own_xs, own_ys) = (&self.terms, group.xs * -2.0, group.ys * -2.0);
        let own_layers =
            if MINGLED { &self.index.mingled[group.entries.start..][..LANES] } else { &[0; LANES] };
        let (own_layers, mut own) = (u32x16::from_slice(simd, own_layers), sum);
        let candidates = xs[..self.held].iter().zip(ys).zip(squares).zip(&self.weights).zip(&self.layers);
        for ((((&x, &y), &square), &weight), &layer) in candidates {
            let apart: i32x16<S> = own_xs.mul_add(x, own_ys.mul_add(y, square)).bitcast();
            // A sign bit is cheaper than a mask. Without its sign, a near candidate is too large to be the least.
            let beyond = apart - surely;
            let near = if WEIGHED { beyond >> 31 & weight as i32 } else { -(beyond >> 31) };
            sum += near;
            own = if MINGLED { own_layers.simd_eq(layer).select(own + near, own) } else { sum };
            least_beyond = least_beyond.min(beyond.bitcast::<u32x16<S>>());
        }
        (
            [sum.bitcast(), own.bitcast()],
            least_beyond.simd_lt((perhaps - surely).bitcast::<u32x16<S>>()).to_bitmask() as u32,
        )
    }

    /// Adds those of the current block's doubtful candidates that are near some lanes, by their exact positions. The
    /// arithmetic is [`Self::test_block`]'s with a candidate in each lane, so both find the same ones doubtful.
    #[inline(always)]
    fn settle<S: Simd>(
        &self,
        simd: S,
        group: &Group<S>,
        [surely, perhaps]: [i32x16<S>; 2],
        lanes: u32,
        (run, next): (usize, usize),
        sums: &mut [[u32; LANES]; 2],
    ) {
        let (index, [xs, ys, squares]) = (self.index, &self.terms);
        let (own_xs, own_ys) = ((group.xs * -2.0).to_array(), (group.ys * -2.0).to_array());
        let (widths, surely) = ((perhaps - surely).to_array(), surely.to_array());
        for lane in places(lanes.into()).map(|lane| lane % LANES) {
            let (own_x, own_y) = (f32x16::splat(simd, own_xs[lane]), f32x16::splat(simd, own_ys[lane]));
            for first in (0..self.held).step_by(LANES) {
                let (x, y) = (
                    f32x16::from_slice(simd, &xs[first..][..LANES]),
                    f32x16::from_slice(simd, &ys[first..][..LANES]),
                );
                let square = f32x16::from_slice(simd, &squares[first..][..LANES]);
                let apart: i32x16<S> = own_x.mul_add(x, own_y.mul_add(y, square)).bitcast();
                let doubtful =
                    (apart - surely[lane]).bitcast::<u32x16<S>>().simd_lt(widths[lane] as u32).to_bitmask();
                for at in places(doubtful).map(|at| first + at).filter(|&at| at < self.held) {
                    let (own, entry) = (group.entries.start + lane, self.entry_at((run, next), at));
                    let weight = self.weights[at] * u32::from(index.are_entries_near(self.world, own, entry));
                    sums[0][lane] += weight;
                    sums[1][lane] += weight * u32::from(index.mingled.get(entry) == index.mingled.get(own));
                }
            }
        }
    }

    /// The entry at a place in a block that began at this run and entry.
    fn entry_at(&self, (mut run, mut next): (usize, usize), mut at: usize) -> usize {
        while let Some(left) = at.checked_sub((next..self.runs[run].end).len()) {
            at = left;
            run += 1;
            next = self.runs[run].start;
        }
        next + at
    }
}
