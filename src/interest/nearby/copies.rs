//! The hosts that get a copy of a player's updates: those with players in a cell whose hexagon comes within the radius.

use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::count::Group;
use super::{LANES, Nearby, SLACK};
use crate::hex::{Cell, HexGrid, SQRT_3};
use crate::hosting::{HostId, Presence, Tallied, Tally};

/// With more hosts than this near a group, its players are counted by the set of cells that they reach.
const MANY_HOSTS: usize = 768;
/// The same, where one of the cells has so many players that the sets are sure to come again.
const MANY_HOSTS_IN_CROWD: usize = 32;
const CROWD_PLAYERS: u32 = 512;
const PLACES: usize = 4096;
/// Cells of a row that are tested in one go.
const BATCH: usize = 4;
/// A group is searched player by player if its box has this many times the cells that they reach one by one.
const SPARSE_CELLS: f64 = 6.0;

/// For sets of cells: the number of hosts in them, and the updates that reach those.
type Sets = HashMap<Vec<Cell>, (u32, u64)>;

/// In a crowd shared by many hosts few sets of cells occur, and each is spread over its hosts once, by all tasks together.
#[derive(Default)]
pub(in crate::interest) struct Crowds(Mutex<Sets>);

impl Crowds {
    fn sets(&self) -> MutexGuard<'_, Sets> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count_hosts(&self, presence: &Presence, cells: &[Cell]) -> u32 {
        let known = self.sets().get(cells).map(|set| set.0);
        known.unwrap_or_else(|| {
            let hosts = hosts_in(presence, cells).len() as u32;
            self.sets().entry_ref(cells).or_insert((hosts, 0)).0
        })
    }

    /// The updates that reached each host. They are whole numbers, so the map's order does not reach their sums.
    pub(in crate::interest) fn finish(&self, presence: &Presence) -> Vec<Tallied<1>> {
        let sets: Vec<_> = self.sets().drain().collect();
        let spread = |(cells, (_, updates)): &(Vec<Cell>, (u32, u64))| {
            hosts_in(presence, cells).into_iter().map(|host| (host, [*updates])).collect()
        };
        sets.par_iter().map(spread).collect()
    }
}

/// The grid's measures, in the index's units.
#[derive(Clone, Copy)]
struct Hexagons {
    side: f64,
    half_width: f64,
    row_height: f64,
    rows_per_unit: f64,
    columns_per_unit: f64,
    /// The area of a group's box above which its players are searched one by one.
    sparse_area: f64,
}

impl Hexagons {
    fn new(index: &Nearby, grid: &HexGrid) -> Self {
        let side = grid.radius_m() * index.units_per_m;
        let (half_width, row_height) = (0.5 * SQRT_3 * side, 1.5 * side);
        let cells_each = 1.0 + (index.radius / side) * (index.radius / side);
        Self {
            side,
            half_width,
            row_height,
            rows_per_unit: 1.0 / row_height,
            columns_per_unit: 0.5 / half_width,
            sparse_area: SPARSE_CELLS * LANES as f64 * cells_each * 2.0 * half_width * row_height,
        }
    }
}

/// One task's count of copies. A player's own host is among those reached, and the caller takes it off.
pub(in crate::interest) struct Copier<'a> {
    index: &'a Nearby,
    grid: &'a HexGrid,
    hexagons: Hexagons,
    presence: &'a Presence,

    /// The cells with players near the current group, and the lanes that reach each. The first `near` count.
    cells: Vec<(Cell, u32)>,
    near: usize,
    /// The same by host, of which `listed` count; and for each of [`PLACES`] classes of hosts the last one's place in that list.
    hosts: [(HostId, u32); MANY_HOSTS],
    listed: usize,
    places: [u16; PLACES],
    crowds: &'a Crowds,
    /// This task's share of `crowds`.
    crowd: Sets,
    set: Vec<Cell>,
    tally: Tally<1>,
}

impl<'a> Copier<'a> {
    pub(in crate::interest) fn new(
        index: &'a Nearby,
        grid: &'a HexGrid,
        presence: &'a Presence,
        crowds: &'a Crowds,
    ) -> Self {
        let (cells, crowd, set) = Default::default();
        Self {
            index,
            grid,
            hexagons: Hexagons::new(index, grid),
            presence,

            cells,
            near: 0,
            hosts: [(0, 0); MANY_HOSTS],
            listed: 0,
            places: [0; PLACES],
            crowds,
            crowd,
            set,
            tally: Tally::new(),
        }
    }

    /// Adds each lane's updates to every host of the cells that it reaches. Gives the number of those hosts.
    #[inline(always)]
    pub(in crate::interest) fn count<S: Simd>(
        &mut self,
        simd: S,
        group: &Group<S>,
        sent: [u32; LANES],
    ) -> [u32; LANES] {
        if !self.gather_hosts() {
            return self.count_in_crowd(group.lanes, &sent);
        }
        let (none, updates) = (u32x16::splat(simd, 0), u32x16::load_array(simd, sent));
        let (mut reached, is_even) = (none, updates.simd_eq(sent[0]).all_true());
        for &(host, bits) in &self.hosts[..self.listed] {
            let lanes = mask32x16::from_bitmask(simd, bits.into());
            reached = lanes.select(reached + 1, reached);
            let sum =
                if is_even { bits.count_ones() * sent[0] } else { lanes.select(updates, none).reduce_sum() };
            self.tally.add(host, [sum.into()]);
        }
        reached.to_array()
    }

    /// The updates that reached each host.
    pub(in crate::interest) fn finish(&mut self) -> Tallied<1> {
        for (cells, (hosts, updates)) in self.crowd.drain() {
            self.crowds.sets().entry(cells).or_insert((hosts, 0)).1 += updates;
        }
        self.tally.finish()
    }

    /// Finds the cells with players that a group reaches.
    #[inline(always)]
    pub(in crate::interest) fn find_cells<S: Simd>(&mut self, simd: S, group: &Group<S>) {
        let index = self.index;
        let Hexagons { side, half_width, row_height, rows_per_unit, columns_per_unit, sparse_area } =
            self.hexagons;
        let [x, y] = [group.bounds.x, group.bounds.y];
        // Rounding must never leave out the host of a player that is exactly at the radius.
        let extent = (x[1] - x[0] + y[1] - y[0]) as f64 + index.radius + side;
        let reach = index.radius + SLACK + extent / f64::from(1 << 21);
        let is_sparse = (x[1] - x[0]) as f64 * ((y[1] - y[0]) as f64 + 2.0 * reach) > sparse_area;

        let (mut near, grid_columns) = (0, self.grid.columns());
        for part in 0..if is_sparse { group.entries.len() } else { 1 } {
            let entry = group.entries.start + part;
            let (x, y, lanes) = match is_sparse {
                true => ([index.xs[entry].into(); 2], [index.ys[entry].into(); 2], 1 << part),
                false => (x, y, group.lanes),
            };
            let rows = span(y, reach + side, 0.0, rows_per_unit, self.grid.rows());
            for row in rows {
                let shift = half_width * f64::from(row & 1);
                let dy = (group.ys - (f64::from(row) * row_height - f64::from(group.middle[1])) as f32).abs();
                let across = reach_across(simd, dy, side as f32, reach as f32);
                let columns = span(x, reach + half_width, shift, columns_per_unit, grid_columns);
                let mut centre =
                    f64::from(columns.start) * 2.0 * half_width + shift - f64::from(group.middle[0]);
                if self.cells.len() < near + columns.len() + BATCH {
                    self.cells.resize(2 * (near + columns.len() + BATCH), (0, 0));
                }
                // No branch on what is found, and seldom on how many cells: those would often be mispredicted.
                let (cells, mut first) = (&mut self.cells[..], columns.start);
                while first < columns.end {
                    for column in (0..BATCH as u32).map(|step| first + step) {
                        let lanes =
                            (group.xs - centre as f32).abs().simd_le(across).to_bitmask() as u32 & lanes;
                        let cell = row * grid_columns + column.min(columns.end - 1);
                        cells[near] = (cell, lanes);
                        near += usize::from(
                            (lanes != 0) & (column < columns.end) & (self.presence.players(cell) != 0),
                        );
                        centre += 2.0 * half_width;
                    }
                    first += BATCH as u32;
                }
            }
        }
        self.near = near;
    }

    /// Lists each host of the near cells once. Gives up in a crowd.
    #[inline(always)]
    fn gather_hosts(&mut self) -> bool {
        let mut listed = 0;
        for &(cell, lanes) in &self.cells[..self.near] {
            let shares = self.presence.of(cell);
            let most = listed + shares.len();
            if most > MANY_HOSTS_IN_CROWD
                && (most > MANY_HOSTS || self.presence.players(cell) > CROWD_PLAYERS)
            {
                return false;
            }
            for &(host, _) in shares {
                // Whether a host is new is as good as random, so nothing branches on it.
                let place = &mut self.places[host as usize % PLACES];
                self.hosts[listed] = (host, 0);
                let mut at = usize::from(*place).min(listed);
                let apart = self.hosts[at].0 ^ host;
                at = std::hint::select_unpredictable(apart == 0, at, listed);
                if (apart != 0) & apart.is_multiple_of(PLACES as u32) {
                    // Another host of its class has been listed, and may have taken over its place.
                    at = self.hosts[..listed].iter().position(|seen| seen.0 == host).unwrap_or(listed);
                }
                *place = at as u16;
                self.hosts[at].1 |= lanes;
                listed += usize::from(at == listed);
            }
        }
        self.listed = listed;
        true
    }

    #[inline(never)]
    fn count_in_crowd(&mut self, mut left: u32, sent: &[u32; LANES]) -> [u32; LANES] {
        let mut reached = [0; LANES];
        while left != 0 {
            // The lowest lane left, and all that reach the very same cells.
            let (lowest, mut alike) = (left & left.wrapping_neg(), left);
            self.set.clear();
            for &(cell, lanes) in &self.cells[..self.near] {
                alike &= if lanes & lowest == 0 { !lanes } else { lanes };
                self.set.extend((lanes & lowest != 0).then_some(cell));
            }
            let fresh = || (self.crowds.count_hosts(self.presence, &self.set), 0);
            let (hosts, updates) = self.crowd.entry_ref(&self.set[..]).or_insert_with(fresh);
            for lane in (0..LANES).filter(|lane| alike >> lane & 1 == 1) {
                *updates += u64::from(sent[lane]);
                reached[lane] = *hosts;
            }
            left &= !alike;
        }
        reached
    }
}

fn hosts_in(presence: &Presence, cells: &[Cell]) -> Vec<HostId> {
    let mut hosts: Vec<HostId> =
        cells.iter().flat_map(|&cell| presence.of(cell)).map(|share| share.0).collect();
    hosts.sort();
    hosts.dedup();
    hosts
}

/// The rows or columns, of `count`, whose centres lie within `margin` of an interval.
#[inline(always)]
fn span([low, high]: [i64; 2], margin: f64, shift: f64, per_unit: f64, count: u32) -> std::ops::Range<u32> {
    let first = ((low as f64 - margin - shift) * per_unit + 1.0) as u32;
    first..count.min(((high as f64 + margin - shift) * per_unit + 1.0) as u32)
}

/// How far to either side of a hexagon's centre a point can be and come within `reach` of it, if it is `y` above
/// the centre. Negative if it cannot.
#[inline(always)]
fn reach_across<S: Simd>(simd: S, y: f32x16<S>, side: f32, reach: f32) -> f32x16<S> {
    let (cosine, zero) = (0.5 * SQRT_3 as f32, f32x16::splat(simd, 0.0));
    // Going up, the outline is a straight side, an arc round the shoulder, a slanted side, and an arc round the tip.
    let (over_shoulder, over_tip) = ((y - 0.5 * side).max(zero), y - side);
    let (by_shoulder, by_tip) = (over_shoulder.simd_le(cosine * reach), over_tip.simd_gt(cosine * reach));
    let over = by_tip.select(over_tip, over_shoulder);
    let arc = ((over + reach) * (-over + reach)).max(zero).sqrt();
    let slanted = (y * -cosine + (cosine * side + reach)) * 2.0;
    let across = by_shoulder.select(arc + cosine * side, by_tip.select(arc, slanted));
    over_tip.simd_gt(reach).select(zero - 1.0, across)
}
