//! Points sorted into square bins, each at least a range wide, so that those in range of a spot are in nine bins.

use std::ops::Range;

use crate::hosting::HostId;
use crate::random::{Stream, unit};
use crate::world::{Slot, World};

/// In place of a bin's only host.
const EMPTY: HostId = HostId::MAX;
const MIXED: HostId = HostId::MAX - 1;

#[derive(Default)]
pub(super) struct Bins {
    range_m2: f64,
    per_m: f64,
    size: [usize; 2],
    starts: Vec<u32>,
    only: Vec<HostId>,
    xs_m: Vec<f64>,
    ys_m: Vec<f64>,
    hosts: Vec<HostId>,
    slots: Vec<Slot>,
}

impl Bins {
    /// Takes the points of a world that have a host.
    pub(super) fn fill(&mut self, world: &World, range_m: f64, host_of: impl Fn(usize) -> Option<HostId>) {
        let (size_m, points) = (world.grid().size_m(), world.len());
        // There are never many more bins than points.
        let most = points.max(1) as f64;
        let side_m = range_m.max((size_m[0] * size_m[1] / most).sqrt()).max(size_m[0].max(size_m[1]) / most);
        (self.range_m2, self.per_m) = (range_m * range_m, 1.0 / (side_m * (1.0 + 1e-9)));
        self.size = size_m.map(|side_m| (side_m * self.per_m) as usize + 1);
        let bin_of = |slot: usize| {
            let [column, row] = self.place(world.at_m(slot as Slot));
            (row * self.size[0] + column) as u32
        };
        let bins: Vec<u32> = (0..points).map(bin_of).collect();
        let hosted = || (0..points).filter_map(|slot| Some((slot, bins[slot] as usize, host_of(slot)?)));
        self.starts = vec![0; self.size[0] * self.size[1] + 2];
        hosted().for_each(|(_, bin, _)| self.starts[bin + 2] += 1);
        (1..self.starts.len()).for_each(|at| self.starts[at] += self.starts[at - 1]);
        self.only = vec![EMPTY; self.starts.len()];
        [&mut self.xs_m, &mut self.ys_m].into_iter().for_each(|column| column.resize(points, 0.0));
        [&mut self.hosts, &mut self.slots].into_iter().for_each(|column| column.resize(points, 0));
        for (slot, bin, host) in hosted() {
            let at = self.starts[bin + 1] as usize;
            self.starts[bin + 1] += 1;
            [self.xs_m[at], self.ys_m[at]] = world.at_m(slot as Slot);
            (self.hosts[at], self.slots[at]) = (host, slot as Slot);
            self.only[bin] = if self.only[bin] == EMPTY || self.only[bin] == host { host } else { MIXED };
        }
    }

    #[inline(always)]
    fn place(&self, at_m: [f64; 2]) -> [usize; 2] {
        [0, 1].map(|axis| ((at_m[axis] * self.per_m) as u32 as usize).min(self.size[axis] - 1))
    }

    /// The bins around a spot, as up to three runs.
    #[inline(always)]
    fn around(&self, at_m: [f64; 2]) -> impl Iterator<Item = Range<usize>> {
        let ([column, row], [columns, rows]) = (self.place(at_m), self.size);
        (row.saturating_sub(1)..rows.min(row + 2))
            .map(move |row| row * columns + column.saturating_sub(1)..row * columns + columns.min(column + 2))
    }

    #[inline(always)]
    fn entries(&self, bins: Range<usize>) -> Range<usize> {
        self.starts[bins.start] as usize..self.starts[bins.end] as usize
    }

    #[inline(always)]
    fn is_near(&self, [x, y]: [f64; 2], [to_x, to_y]: [f64; 2]) -> bool {
        (x - to_x) * (x - to_x) + (y - to_y) * (y - to_y) <= self.range_m2
    }

    /// The points in range of a spot; with `only`, those of that host.
    #[inline(always)]
    pub(super) fn near(&self, at_m: [f64; 2], only: Option<HostId>) -> impl Iterator<Item = Slot> {
        self.runs(at_m)
            .flatten()
            .filter(move |&at| {
                self.is_near(at_m, [self.xs_m[at], self.ys_m[at]])
                    && only.is_none_or(|host| self.hosts[at] == host)
            })
            .map(|at| self.slots[at])
    }

    /// All the points in range of a spot, with their hosts and places, found without a branch for each. `room` is scratch.
    #[inline(always)]
    pub(super) fn gather<'a>(
        &'a self,
        at_m: [f64; 2],
        room: &'a mut Vec<u32>,
    ) -> impl Iterator<Item = (Slot, HostId, [f64; 2])> {
        let mut kept = 0;
        for entries in self.runs(at_m) {
            room.resize(room.len().max(kept + entries.len()), 0);
            for (at, (&x, &y)) in
                (entries.start as u32..).zip(self.xs_m[entries.clone()].iter().zip(&self.ys_m[entries]))
            {
                room[kept] = at;
                kept += usize::from(self.is_near(at_m, [x, y]));
            }
        }
        room[..kept]
            .iter()
            .map(|&at| at as usize)
            .map(|at| (self.slots[at], self.hosts[at], [self.xs_m[at], self.ys_m[at]]))
    }

    /// The entries in the bins around a spot, as up to three runs.
    #[inline(always)]
    pub(super) fn runs(&self, at_m: [f64; 2]) -> impl Iterator<Item = Range<usize>> {
        self.around(at_m).map(|bins| self.entries(bins))
    }

    /// By entry: the two coordinates, the host and the slot.
    #[inline(always)]
    pub(super) fn columns(&self) -> (&[f64], &[f64], &[HostId], &[Slot]) {
        (
            &self.xs_m,
            &self.ys_m,
            &self.hosts,
            &self.slots[..self.starts.last().map_or(0, |&end| end as usize)],
        )
    }

    /// One of the points in the bins around a spot, each as likely, if it is in range.
    pub(super) fn try_one(&self, at_m: [f64; 2], stream: &mut Stream) -> Option<(Slot, HostId, [f64; 2])> {
        let entries = || self.runs(at_m);
        let count: usize = entries().map(|run| run.len()).sum();
        let at = entries().flatten().nth((unit(stream) * count as f64) as usize)?;
        Some((self.slots[at], self.hosts[at], [self.xs_m[at], self.ys_m[at]]))
            .filter(|it| self.is_near(at_m, it.2))
    }

    /// The number of those that [`Self::near`] gives, in loops that vectorise.
    #[inline(always)]
    pub(super) fn count(&self, at_m: [f64; 2], only: Option<HostId>) -> u32 {
        if only.is_some() {
            return self.near(at_m, only).count() as u32;
        }
        let mut count = 0;
        for entries in self.runs(at_m) {
            for (&x, &y) in self.xs_m[entries.clone()].iter().zip(&self.ys_m[entries]) {
                count += u64::from(self.is_near(at_m, [x, y]));
            }
        }
        count as u32
    }

    /// Lists the hosts of the points in range of a spot, each once.
    #[inline]
    pub(super) fn hosts_near(&self, at_m: [f64; 2], hosts: &mut Vec<HostId>) {
        hosts.clear();
        let [column, row] = self.place(at_m);
        // Its own bin most likely settles it.
        for bin in [row * self.size[0] + column].into_iter().chain(self.around(at_m).flatten()) {
            let only = self.only[bin];
            if only == EMPTY || hosts.contains(&only) {
                continue;
            }
            for at in self.entries(bin..bin + 1) {
                if self.is_near(at_m, [self.xs_m[at], self.ys_m[at]]) && !hosts.contains(&self.hosts[at]) {
                    hosts.push(self.hosts[at]);
                    if only != MIXED {
                        break;
                    }
                }
            }
        }
    }
}
