//! The players' state, one array for each quantity, and the fixed-size chunks in which it is worked on.

use rayon::prelude::*;

use super::course::{Course, Trip};
use super::mobility::Memory;
use super::stay::Stay;
use super::{Edits, PlayerId, Slot};
use crate::hex::Cell;

/// Players in one parallel task. Sums are taken chunk by chunk, so this is part of the results.
pub(super) const CHUNK: usize = 4096;

/// Which of the optional columns a run needs; the others stay empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub memory: bool,
    pub trips: bool,
    pub stays: bool,
    pub told_terms: usize,
    pub heartbeat: bool,
}

#[derive(Default)]
pub(super) struct Columns {
    needs: Needs,
    pub ids: Vec<PlayerId>,
    pub classes: Vec<u8>,
    pub at_m: [Vec<f64>; 2],
    pub cells: Vec<Cell>,
    pub sends: Vec<u16>,
    to_m: [Vec<f64>; 2],
    velocity_mps: [Vec<f64>; 2],
    end_s: Vec<f64>,
    legs: Vec<u32>,
    memory: Vec<Memory>,
    trips: Vec<Trip>,
    pub stays: Vec<Stay>,
    /// Position, velocity and acceleration in the last update.
    told: [[Vec<f64>; 2]; 3],
    told_tick: Vec<u32>,
    beat_tick: Vec<u32>,
}

/// A run of slots in every column.
pub(super) struct Chunk<'a> {
    pub first: Slot,
    pub ids: &'a mut [PlayerId],
    pub classes: &'a mut [u8],
    pub at_m: [&'a mut [f64]; 2],
    pub cells: &'a mut [Cell],
    pub sends: &'a mut [u16],
    pub to_m: [&'a mut [f64]; 2],
    pub velocity_mps: [&'a mut [f64]; 2],
    pub end_s: &'a mut [f64],
    pub legs: &'a mut [u32],
    pub memory: &'a mut [Memory],
    trips: &'a mut [Trip],
    pub stays: &'a mut [Stay],
    pub told: [[&'a mut [f64]; 2]; 3],
    pub told_tick: &'a mut [u32],
    pub beat_tick: &'a mut [u32],
}

impl Columns {
    pub fn new(needs: Needs) -> Self {
        Self { needs, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline]
    pub fn course(&self, at: usize) -> Course {
        Course {
            to_m: [self.to_m[0][at], self.to_m[1][at]],
            velocity_mps: [self.velocity_mps[0][at], self.velocity_mps[1][at]],
            end_s: self.end_s[at],
            legs: self.legs[at],
            memory: self.memory.get(at).copied().unwrap_or_default(),
            trip: self.trips.get(at).copied().unwrap_or_default(),
        }
    }

    pub fn apply(&mut self, edits: &Edits) {
        let Needs { memory, trips, stays, told_terms, heartbeat } = self.needs;
        let told = self.told[..told_terms].iter_mut();
        let pairs = [&mut self.at_m, &mut self.to_m, &mut self.velocity_mps].into_iter().chain(told);
        for column in pairs.flatten().chain([&mut self.end_s]) {
            edits.apply(column, 0.0);
        }
        let ticks = [&mut self.told_tick, &mut self.beat_tick].into_iter().filter(|_| heartbeat);
        for column in [&mut self.ids, &mut self.cells, &mut self.legs].into_iter().chain(ticks) {
            edits.apply(column, 0);
        }
        edits.apply(&mut self.classes, 0);
        edits.apply(&mut self.sends, 0);
        if memory {
            edits.apply(&mut self.memory, Memory::default());
        }
        if trips {
            edits.apply(&mut self.trips, Trip::default());
        }
        if stays {
            edits.apply(&mut self.stays, Default::default());
        }
    }

    /// Works on the slots from `first` on, in parallel unless they fit in one chunk. Results are in slot order.
    pub fn map_chunks<T: Send>(&mut self, first: usize, work: impl Fn(Chunk) -> T + Sync + Send) -> Vec<T> {
        let mut rest = self.whole();
        rest.take(first);
        if rest.len() <= CHUNK {
            return vec![work(rest)];
        }
        let chunks: Vec<Chunk> = (0..rest.len().div_ceil(CHUNK)).map(|_| rest.take(CHUNK)).collect();
        chunks.into_par_iter().with_max_len(2).map(work).collect()
    }

    fn whole(&mut self) -> Chunk<'_> {
        fn both(columns: &mut [Vec<f64>; 2]) -> [&mut [f64]; 2] {
            columns.each_mut().map(Vec::as_mut_slice)
        }
        Chunk {
            first: 0,
            ids: &mut self.ids,
            classes: &mut self.classes,
            at_m: both(&mut self.at_m),
            cells: &mut self.cells,
            sends: &mut self.sends,
            to_m: both(&mut self.to_m),
            velocity_mps: both(&mut self.velocity_mps),
            end_s: &mut self.end_s,
            legs: &mut self.legs,
            memory: &mut self.memory,
            trips: &mut self.trips,
            stays: &mut self.stays,
            told: self.told.each_mut().map(both),
            told_tick: &mut self.told_tick,
            beat_tick: &mut self.beat_tick,
        }
    }
}

impl<'a> Chunk<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Splits off up to `count` slots from the front.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Self {
        #[inline(always)]
        fn cut<'a, T>(column: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            let count = count.min(column.len());
            let (front, rest) = std::mem::take(column).split_at_mut(count);
            *column = rest;
            front
        }

        #[inline(always)]
        fn both<'a>([x, y]: &mut [&'a mut [f64]; 2], count: usize) -> [&'a mut [f64]; 2] {
            [cut(x, count), cut(y, count)]
        }
        let first = self.first;
        self.first += count.min(self.len()) as Slot;
        let [position, velocity, acceleration] = &mut self.told;
        Self {
            first,
            ids: cut(&mut self.ids, count),
            classes: cut(&mut self.classes, count),
            at_m: both(&mut self.at_m, count),
            cells: cut(&mut self.cells, count),
            sends: cut(&mut self.sends, count),
            to_m: both(&mut self.to_m, count),
            velocity_mps: both(&mut self.velocity_mps, count),
            end_s: cut(&mut self.end_s, count),
            legs: cut(&mut self.legs, count),
            memory: cut(&mut self.memory, count),
            trips: cut(&mut self.trips, count),
            stays: cut(&mut self.stays, count),
            told: [both(position, count), both(velocity, count), both(acceleration, count)],
            told_tick: cut(&mut self.told_tick, count),
            beat_tick: cut(&mut self.beat_tick, count),
        }
    }

    #[inline]
    pub fn course(&self, at: usize) -> Course {
        Course {
            to_m: [self.to_m[0][at], self.to_m[1][at]],
            velocity_mps: [self.velocity_mps[0][at], self.velocity_mps[1][at]],
            end_s: self.end_s[at],
            legs: self.legs[at],
            memory: self.memory.get(at).copied().unwrap_or_default(),
            trip: self.trips.get(at).copied().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn set_course(&mut self, at: usize, course: &Course) {
        (self.to_m[0][at], self.to_m[1][at]) = course.to_m.into();
        (self.velocity_mps[0][at], self.velocity_mps[1][at]) = course.velocity_mps.into();
        self.end_s[at] = course.end_s;
        self.legs[at] = course.legs;
        if let Some(memory) = self.memory.get_mut(at) {
            *memory = course.memory;
        }
        if let Some(trip) = self.trips.get_mut(at) {
            *trip = course.trip;
        }
    }
}
