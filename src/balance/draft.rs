//! A plan in the making: who would own each patch, and what each region would carry.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::ops::Range;

use crate::hex::Cell;
use crate::hosting::{LoadView, Plan, Ranking, RegionId};

/// A patch takes its reported border load along, as it does when a view is amended.
pub(super) struct Draft<'a> {
    pub view: &'a LoadView,
    owners: Vec<RegionId>,
    loads: Vec<f64>,
    ranking: OnceCell<Ranking>,
    /// Each region's patches, as a doubly linked list.
    firsts: Vec<u32>,
    sizes: Vec<u32>,
    links: Vec<[u32; 2]>,
    touched: Vec<usize>,
    /// The last search that reached each patch.
    seen: Vec<u32>,
    search: u32,
}

const END: u32 = u32::MAX;
/// The most patches of one cell that count as near to a patch. If all did, a crowd would take quadratic time.
const MOST_NEAR: usize = 24;

/// A cell's patches or, if it is crowded, a run of them that lies where `patch` does among its own cell's.
#[inline]
pub(super) fn near_in(view: &LoadView, cell: Cell, patch: usize) -> Range<usize> {
    let all = view.patches_in(cell);
    if all.len() <= MOST_NEAR {
        return all;
    }
    let own = view.patches_in(view.patches[patch].cell);
    let middle = all.start + (patch - own.start) * all.len() / own.len();
    let first = middle.saturating_sub(MOST_NEAR / 2).clamp(all.start, all.end - MOST_NEAR);
    first..first + MOST_NEAR
}

impl<'a> Draft<'a> {
    pub fn new(view: &'a LoadView) -> Self {
        let mut draft = Self {
            view,
            owners: view.patches.iter().map(|patch| patch.region).collect(),
            loads: view.regions.iter().map(|region| region.load).collect(),
            ranking: OnceCell::new(),
            firsts: vec![END; view.regions.len()],
            sizes: vec![0; view.regions.len()],
            links: vec![[END; 2]; view.patches.len()],
            touched: Vec::new(),
            seen: vec![0; view.patches.len()],
            search: 0,
        };
        (0..view.patches.len()).rev().for_each(|patch| draft.link(patch));
        draft
    }

    fn link(&mut self, patch: usize) {
        let next = std::mem::replace(&mut self.firsts[self.owners[patch] as usize], patch as u32);
        self.links[patch] = [END, next];
        self.sizes[self.owners[patch] as usize] += 1;
        if next != END {
            self.links[next as usize][0] = patch as u32;
        }
    }

    fn unlink(&mut self, patch: usize) {
        let [before, next] = self.links[patch];
        self.sizes[self.owners[patch] as usize] -= 1;
        match before {
            END => self.firsts[self.owners[patch] as usize] = next,
            _ => self.links[before as usize][1] = next,
        }
        if next != END {
            self.links[next as usize][0] = before;
        }
    }

    pub fn owner(&self, patch: usize) -> RegionId {
        self.owners[patch]
    }

    pub fn weight(&self, patch: usize) -> f64 {
        self.view.patches[patch].total_load()
    }

    pub fn load(&self, region: RegionId) -> f64 {
        self.loads[region as usize]
    }

    pub fn capacity(&self, region: RegionId) -> f64 {
        self.view.regions[region as usize].capacity
    }

    /// Infinite for a closed region, so that it is never the lightest.
    pub fn utilisation(&self, region: RegionId) -> f64 {
        if self.capacity(region) > 0.0 { self.load(region) / self.capacity(region) } else { f64::INFINITY }
    }

    /// The load that would bring a region to this utilisation; negative if it is above it.
    pub fn room(&self, region: RegionId, utilisation: f64) -> f64 {
        utilisation * self.capacity(region) - self.load(region)
    }

    /// How many patches a region has.
    pub fn size(&self, region: RegionId) -> usize {
        self.sizes[region as usize] as usize
    }

    pub fn patches_of(&self, region: RegionId) -> impl Iterator<Item = usize> + '_ {
        let some = |patch: u32| (patch != END).then_some(patch as usize);
        std::iter::successors(some(self.firsts[region as usize]), move |&patch| some(self.links[patch][1]))
    }

    /// The other patches of a patch's cell, and those of the cells that touch it.
    pub fn around(&self, patch: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (view, cell) = (self.view, self.view.patches[patch].cell);
        let cells = std::iter::once(cell).chain(view.neighbours(cell));
        cells.flat_map(move |cell| near_in(view, cell, patch)).filter(move |&other| other != patch)
    }

    pub fn touches(&self, patch: usize, region: RegionId) -> bool {
        self.around(patch).any(|other| self.owners[other] == region)
    }

    /// The open regions that border on this one, the least utilised first.
    pub fn neighbours(&self, region: RegionId) -> Vec<RegionId> {
        let (mut found, mut last_cell) = (Vec::new(), None);
        for patch in self.patches_of(region) {
            let cell = self.view.patches[patch].cell;
            if last_cell.replace(cell) != Some(cell) || self.view.patches_in(cell).len() > MOST_NEAR {
                self.around(patch).for_each(|other| {
                    let owner = self.owners[other];
                    if owner != region && found.last() != Some(&owner) {
                        found.push(owner);
                    }
                });
            }
        }
        found.sort_unstable();
        found.dedup();
        found.retain(|&other| self.capacity(other) > 0.0);
        self.sort_lightest_first(&mut found);
        found
    }

    pub fn sort_lightest_first(&self, regions: &mut [RegionId]) {
        regions.sort_by(|&a, &b| self.utilisation(a).total_cmp(&self.utilisation(b)));
    }

    pub fn lightest(&self, among: impl Iterator<Item = RegionId>) -> Option<RegionId> {
        among.min_by(|&a, &b| self.utilisation(a).total_cmp(&self.utilisation(b)))
    }

    /// All the open regions, the least utilised first.
    pub fn by_utilisation(&self) -> impl DoubleEndedIterator<Item = RegionId> + '_ {
        let rank = || self.view.open_regions().map(|region| (region, self.utilisation(region))).collect();
        self.ranking.get_or_init(rank).iter()
    }

    pub fn lightest_of_all(&self) -> Option<RegionId> {
        self.by_utilisation().next()
    }

    fn add_load(&mut self, region: RegionId, load: f64) {
        let before = self.ranking.get().map(|_| self.utilisation(region));
        self.loads[region as usize] += load;
        if let Some(before) = before {
            let after = self.utilisation(region);
            self.ranking.get_mut().into_iter().for_each(|ranking| ranking.change(region, before, after));
        }
    }

    pub fn send(&mut self, patch: usize, to: RegionId) {
        let from = self.owners[patch];
        if from != to {
            self.add_load(from, -self.weight(patch));
            self.add_load(to, self.weight(patch));
            self.unlink(patch);
            self.owners[patch] = to;
            self.link(patch);
            self.touched.push(patch);
        }
    }

    /// The patches of `from` that touch `to`, found from the smaller of the two.
    fn border(&self, from: RegionId, to: RegionId) -> Vec<usize> {
        if self.size(from) <= 4 * self.size(to) {
            return self.patches_of(from).filter(|&patch| self.touches(patch, to)).collect();
        }
        let touched = self.patches_of(to).flat_map(|patch| self.around(patch));
        let mut border: Vec<usize> = touched.filter(|&patch| self.owners[patch] == from).collect();
        border.sort_unstable();
        border.dedup();
        border
    }

    /// The heaviest patch that fits in `room`, and if possible one with load on the region's edge.
    fn heaviest_on_edge(&self, region: RegionId, room: f64) -> Option<usize> {
        let mut best = None;
        for patch in self.patches_of(region).filter(|&patch| self.weight(patch) <= room) {
            let rank = |is_on_edge: bool| (self.weight(patch) > 0.0, is_on_edge, self.weight(patch));
            let beats = |rank| best.is_none_or(|(best, _)| rank > best);
            if beats(rank(true)) {
                let rank = rank(self.around(patch).any(|other| self.owners[other] != region));
                best = if beats(rank) { Some((rank, patch)) } else { best };
            }
        }
        best.map(|(_, patch)| patch)
    }

    /// Moves a connected piece of `from` to `to`, until `wanted` load has gone, and never more than `room`.
    /// The piece grows from the heaviest patch on their border; with no border, from the edge of `from`.
    /// Gives the load moved.
    pub fn transfer(&mut self, from: RegionId, to: RegionId, wanted: f64, room: f64) -> f64 {
        let mut seeds = self.border(from, to);
        seeds.retain(|&patch| self.weight(patch) <= room);
        if seeds.is_empty() {
            seeds.extend(self.heaviest_on_edge(from, room));
        }
        seeds.sort_by(|&a, &b| self.weight(b).total_cmp(&self.weight(a)));
        self.search += 1;
        seeds.iter().for_each(|&patch| self.seen[patch] = self.search);
        let (mut queue, mut moved, mut empty) = (VecDeque::from(seeds), 0.0, Vec::new());
        while let Some(patch) = queue.pop_front().filter(|_| moved < wanted) {
            let weight = self.weight(patch);
            if moved + weight > room {
                continue;
            }
            // Empty ground goes only if load beyond it does.
            empty.push(patch);
            if weight > 0.0 {
                empty.drain(..).for_each(|patch| self.send(patch, to));
                moved += weight;
            }
            for other in self.around(patch) {
                if self.owners[other] == from && self.seen[other] != self.search {
                    self.seen[other] = self.search;
                    queue.push_back(other);
                }
            }
        }
        moved
    }

    /// Sheds down to `target`, filling the neighbours that are below `light` up to it, the lightest first.
    pub fn shed_nearby(&mut self, from: RegionId, light: f64, target: f64) {
        for to in self.neighbours(from) {
            let (excess, room) = (-self.room(from, target), self.room(to, target));
            if excess <= 0.0 || room <= 0.0 || self.utilisation(to) >= light {
                break;
            }
            self.transfer(from, to, excess, room);
        }
    }

    /// Sheds down to `target`, filling the lightest regions anywhere up to it.
    pub fn shed_afar(&mut self, from: RegionId, target: f64) {
        while let Some(to) = self.lightest_of_all() {
            let (excess, room) = (-self.room(from, target), self.room(to, target));
            if excess <= 0.0 || self.transfer(from, to, excess, room) == 0.0 {
                break;
            }
        }
    }

    /// The open regions with no patch, such as a server that has just recovered.
    pub fn landless(&self) -> Vec<RegionId> {
        self.view.open_regions().filter(|&region| self.size(region) == 0).collect()
    }

    /// The open regions, other than its own, that a patch touches.
    pub fn regions_around(&self, patch: usize) -> Vec<RegionId> {
        let others = self.around(patch).map(|other| self.owners[other]);
        let mut found: Vec<_> =
            others.filter(|&other| other != self.owners[patch] && self.capacity(other) > 0.0).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The load that leaves two regions equally utilised, once moved from the first to the second.
    pub fn levelling(&self, from: RegionId, to: RegionId) -> f64 {
        self.room(to, (self.load(from) + self.load(to)) / (self.capacity(from) + self.capacity(to)))
    }

    pub fn into_plan(mut self) -> Plan {
        self.touched.sort_unstable();
        self.touched.dedup();
        Plan::towards(self.view, self.touched.iter().map(|&patch| (patch, self.owners[patch])))
    }
}
