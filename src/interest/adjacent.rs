//! Copies between hosts, where interest ends in the cells beside a player's own.
//!
//! A player then touches one of 64 sets of cells. The hosts in each set are counted once for all of a cell's players.

use std::ops::Range;

use fearless_simd::{dispatch, mask8x64, mask32x16, prelude::*, u8x64, u32x16};
use rayon::prelude::*;

use super::copies::Needed;
use super::scheme::Scene;
use crate::block::{BLOCK, first_block, mask, places, prefetch_block};
use crate::hex::{Cell, Reach};
use crate::hosting::{Assignment, HostId, Presence, Tally};

/// Slots in one task: few enough that their updates fit in 32 bits, and their cells' numbers in 16.
const CHUNK: usize = 1 << 15;
/// The sets of the six cells beside a player's own.
const SETS: usize = 64;
/// The cells that a task remembers are a power of two.
const HOME_BITS: u32 = 12;
/// With fewer players in the mean cell, the tables cost more than they save.
const LEAST_PLAYERS: usize = 8;
const LANES: usize = 16;

/// A cell that some of a task's players are in.
#[repr(align(64))]
struct Home {
    /// By set: the updates of the players that touch it, and the hosts in it and the cell.
    updates: [u32; SETS],
    hosts: [u8; SETS],
}

/// A host in or beside a home.
#[derive(Clone, Copy)]
struct Neighbour {
    host: HostId,
    /// A bit for each of the cells around the home that it has players in.
    cells: u32,
}

/// One task's homes.
#[derive(Default)]
struct Homes {
    tables: Vec<Home>,
    neighbours: Vec<Neighbour>,
    /// By home: its neighbours.
    spans: Vec<Range<usize>>,
}

pub(super) struct Adjacent<'a> {
    scene: &'a Scene<'a>,
    presence: &'a Presence,
    reach: Reach,
}

impl<'a> Adjacent<'a> {
    /// `None` where this way of counting does not apply, or does not pay.
    pub(super) fn new(scene: &'a Scene<'a>, radius_m: f64) -> Option<Self> {
        let (world, presence) = (scene.world, scene.presence?);
        let reach = Reach::new(*world.grid(), radius_m);
        let pays = || world.len() >= LEAST_PLAYERS * world.grid().cells() && !presence.has_crowd();
        (reach.is_short() && pays()).then_some(Self { scene, presence, reach })
    }

    /// Fills in each player's copies, and gives what each task's players need.
    pub(super) fn count(&self, copies: &mut [u32]) -> Vec<Vec<Needed>> {
        let tasks = copies.par_chunks_mut(CHUNK).enumerate().with_max_len(1);
        let run = |(task, copies)| dispatch!(self.scene.level, simd => self.run(simd, task * CHUNK, copies));
        tasks.map(run).collect()
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, first: usize, copies: &mut [u32]) -> Vec<Needed> {
        let Scene { world, assignment, .. } = self.scene;
        // The homes of some cells.
        let mut known = [(Cell::MAX, 0_u16); 1 << HOME_BITS];
        let mut homes = Homes { tables: Vec::with_capacity(copies.len() / 16), ..Homes::default() };

        for (first, copies) in (first..).step_by(BLOCK).zip(copies.chunks_mut(BLOCK)) {
            prefetch_block(world.xs_m(), first);
            prefetch_block(world.ys_m(), first);
            prefetch_block(world.cells(), first);
            prefetch_block(copies, 0);
            prefetch_block(self.scene.sends(), first);
            let touched = self.reach.touched_by(&world.xs_m()[first..], &world.ys_m()[first..]);
            let (cells, sends) =
                (first_block(&world.cells()[first..]), first_block(&self.scene.sends()[first..]));
            let layers = assignment.layer.get(first..).unwrap_or_default();
            let waiting = mask(layers, |layer| layer == Assignment::WAITING);
            for at in places(u64::MAX >> (BLOCK - copies.len()) & !waiting) {
                let entry = &mut known[(cells[at].wrapping_mul(0x9e37_79b1) >> (32 - HOME_BITS)) as usize];
                if entry.0 != cells[at] {
                    *entry = (cells[at], homes.tables.len() as u16);
                    self.add_home(simd, cells[at], &mut homes);
                }
                let (home, set) =
                    (&mut homes.tables[usize::from(entry.1)], (touched[at] >> 1) as usize % SETS);
                home.updates[set] += u32::from(sends[at]);
                copies[at] = u32::from(home.hosts[set]) - 1;
            }
        }
        let mut needed = Tally::new();
        for (home, span) in homes.tables.iter().zip(homes.spans) {
            for &Neighbour { host, cells } in &homes.neighbours[span] {
                let (sets, mut sums) = (sets_with(simd, cells).to_bitmask(), u32x16::splat(simd, 0));
                for (part, updates) in home.updates.as_chunks().0.iter().enumerate() {
                    let is_in = mask32x16::from_bitmask(simd, sets >> (LANES * part) & 0xffff);
                    sums = is_in.select(sums + u32x16::load_array_ref(simd, updates), sums);
                }
                needed.sums(host)[0] += u64::from(sums.reduce_sum());
            }
        }
        needed.finish()
    }

    #[inline(always)]
    fn add_home<S: Simd>(&self, simd: S, cell: Cell, homes: &mut Homes) {
        let (list, first) = (&mut homes.neighbours, homes.spans.last().map_or(0, |span| span.end));
        for (bit, around) in self.scene.world.grid().around(cell).into_iter().enumerate() {
            for &(host, _) in around.map_or(&[][..], |around| self.presence.of(around)) {
                list.push(Neighbour { host, cells: 1 << bit });
            }
        }
        let len = join_hosts(simd, &mut list[first..]);
        list.truncate(first + len);
        let mut hosts = u8x64::splat(simd, 0);
        for neighbour in &list[first..] {
            hosts = sets_with(simd, neighbour.cells).select(hosts + 1, hosts);
        }
        homes.tables.push(Home { updates: [0; SETS], hosts: hosts.to_array() });
        homes.spans.push(first..first + len);
    }
}

/// The sets that, with the home itself, have any of these cells.
#[inline(always)]
fn sets_with<S: Simd>(simd: S, cells: u32) -> mask8x64<S> {
    (u8x64::from_fn(simd, |set| (set as u8) << 1 | 1) & cells as u8).simd_ne(0)
}

/// Leaves one entry for each host at the front, with all its cells, and gives their number.
#[inline(always)]
fn join_hosts<S: Simd>(simd: S, list: &mut [Neighbour]) -> usize {
    let mut kept = 0;
    if list.len() > LANES {
        list.sort_unstable_by_key(|neighbour| neighbour.host);
        for at in 1..list.len() {
            let is_same = list[at].host == list[kept].host;
            let cells = list[at].cells | if is_same { list[kept].cells } else { 0 };
            kept += usize::from(!is_same);
            list[kept] = Neighbour { cells, ..list[at] };
        }
        return kept + 1;
    }
    // Whether a host comes again is as good as random, so nothing branches on it.
    let (lanes, mut hosts) = (u32x16::from_fn(simd, |lane| lane as u32), u32x16::splat(simd, HostId::MAX));
    let mut kept_at = [0; LANES];
    for at in 0..list.len() {
        let Neighbour { host, cells } = list[at];
        let earliest = (hosts.simd_eq(host).to_bitmask() | 1 << at).trailing_zeros() as usize % LANES;
        hosts = lanes.simd_eq(at as u32).select(u32x16::splat(simd, host), hosts);
        (kept_at[at % LANES], list[kept]) = (kept, Neighbour { host, cells: 0 });
        list[kept_at[earliest]].cells |= cells;
        kept += usize::from(earliest == at);
    }
    kept
}
