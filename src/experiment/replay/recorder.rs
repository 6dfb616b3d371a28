//! Takes the replay's frames, from a sample of the players.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io, mem};

use rayon::prelude::*;

use super::{FORMAT, Frame, MOST_TILES, Mark, REPLAY, Replay, Sign, Tile};
use crate::architecture::RegionReport;
use crate::experiment::{Observer, TickRow};
use crate::hex::HexGrid;
use crate::hosting::RegionId;
use crate::metrics::catalogue::hosting::{FAILOVERS, MERGES, SPLITS, UNSERVED_SHARE};
use crate::metrics::catalogue::network::{DELAY_MEAN_MS, UTILISATION_PEAK};
use crate::simulation::Simulation;

/// Of each sign, in a frame.
const MOST_MARKS: usize = 400;
/// With more regions than this, only the frames' own ticks are searched for splits and failures.
const MOST_WATCHED: usize = 2000;
const SAMPLES_PER_TILE: usize = 16;

/// Writes replay.json, from which a report draws the map and the distribution of delay. Its cost is bounded
/// whatever the players and the ticks, and it does not change the run.
#[derive(Debug)]
pub struct ReplayRecorder {
    most_frames: u64,
    fewest_ticks_apart: u64,
    most_tiles: usize,
    frames: Vec<Frame>,
    /// As last seen.
    regions: Vec<RegionReport>,
    /// What has happened since the last frame.
    signs: BTreeSet<(Sign, RegionId)>,
    splits: u64,
    failovers: u64,
    /// The last frame's sample, which places a region that has since gone.
    sample: Vec<([f64; 2], RegionId)>,
}

impl ReplayRecorder {
    /// For a run on its own: up to 60 frames of up to 1,600 hexagons.
    pub fn detailed() -> Self {
        Self::new(60, 10, MOST_TILES)
    }

    /// For one of many runs: up to 30 frames of up to 500 hexagons.
    pub fn brief() -> Self {
        Self::new(30, 20, 500)
    }

    fn new(most_frames: u64, fewest_ticks_apart: u64, most_tiles: usize) -> Self {
        Self {
            most_frames,
            fewest_ticks_apart,
            most_tiles,
            frames: Vec::new(),
            regions: Vec::new(),
            signs: BTreeSet::new(),
            splits: 0,
            failovers: 0,
            sample: Vec::new(),
        }
    }

    /// The world's cells, or the smallest hexagons that are few enough.
    fn tiles(&self, cells: &HexGrid) -> HexGrid {
        let mut tiles = *cells;
        while tiles.cells() > self.most_tiles {
            let Some(coarser) = HexGrid::new(cells.size_m(), tiles.radius_m() * 1.05) else { break };
            tiles = coarser;
        }
        tiles
    }

    /// Compares the regions with those last seen.
    fn watch(&mut self, simulation: &Simulation) {
        let before = mem::replace(&mut self.regions, simulation.regions());
        let mut earlier = before.iter().peekable();
        for region in &self.regions {
            while earlier.next_if(|it| it.id < region.id).is_some() {}
            let was = earlier.next_if(|it| it.id == region.id);
            let is_rehosted =
                self.failovers > 0 && was.is_some_and(|was| was.super_peer != region.super_peer);
            if !region.is_served || is_rehosted {
                self.signs.insert((Sign::Failure, region.id));
            }
            if was.is_none() && self.splits > 0 && !self.frames.is_empty() {
                self.signs.insert((Sign::Split, region.id));
            }
        }
    }

    fn frame(&mut self, simulation: &Simulation, row: &TickRow) -> Frame {
        let grid = self.tiles(simulation.grid());
        let sample = simulation.sample(self.most_tiles * SAMPLES_PER_TILE);
        let players = simulation.players().len();
        let percent = |region| (simulation.utilisation(region).unwrap_or(0.0) * 100.0).round() as u32;
        let tiles = count_tiles(&grid, &sample, players, percent);
        let mut main: Vec<_> = tiles.iter().map(|tile| tile.2).collect();
        main.sort_unstable();
        main.dedup();
        let regions = main.into_iter().filter_map(|id| {
            let region = self.regions[self.regions.binary_search_by_key(&id, |it| it.id).ok()?];
            Some((id, region.players, percent(id), region.super_peer))
        });
        let regions = regions.collect();
        let (marks, lacks_marks) = self.marks(simulation, &sample);
        self.sample = sample;
        Frame {
            time_s: row.time_s,
            is_warmup: simulation.was_warmup(),
            players,
            sampled: self.sample.len(),
            region_count: self.regions.len(),
            peak_percent: (row.value(UTILISATION_PEAK).unwrap_or(0.0) * 100.0).round() as u32,
            splits: mem::take(&mut self.splits),
            failovers: mem::take(&mut self.failovers),
            tiles,
            regions,
            marks,
            lacks_marks,
        }
    }

    fn marks(&mut self, simulation: &Simulation, sample: &[([f64; 2], RegionId)]) -> (Vec<Mark>, bool) {
        let [width_m, height_m] = simulation.grid().size_m();
        let mark = |sign, region, [x, y]: [f64; 2]| {
            (sign, region, (1000.0 * x / width_m).round() as u16, (1000.0 * y / height_m).round() as u16)
        };
        let (mut marks, signs) = (Vec::new(), mem::take(&mut self.signs));
        let peers = self.regions.iter().filter(|region| region.super_peer.is_some()).count();
        let mut is_lacking = peers > MOST_MARKS;
        if (1..=MOST_MARKS).contains(&peers) {
            marks.extend(simulation.hosting_players().map(|(at_m, region)| mark(Sign::Peer, region, at_m)));
        }
        for wanted in [Sign::Split, Sign::Failure] {
            let all: Vec<_> = signs.iter().filter(|(sign, _)| *sign == wanted).map(|(_, id)| *id).collect();
            let ids: Vec<_> = all.iter().copied().step_by(all.len().div_ceil(MOST_MARKS).max(1)).collect();
            // A failed server's players may have been moved by now, so it is marked where they were.
            let (first, second) =
                if wanted == Sign::Split { (sample, &*self.sample) } else { (&*self.sample, sample) };
            let places = middles(first, &ids).into_iter().zip(middles(second, &ids));
            let placed = marks.len();
            marks.extend(places.zip(&ids).filter_map(|((a, b), &id)| Some(mark(wanted, id, a.or(b)?))));
            is_lacking |= marks.len() - placed < all.len();
        }
        (marks, is_lacking)
    }
}

fn count_tiles(
    grid: &HexGrid,
    sample: &[([f64; 2], RegionId)],
    players: usize,
    percent: impl Fn(RegionId) -> u32,
) -> Vec<Tile> {
    let key =
        |&(at_m, region): &([f64; 2], RegionId)| u64::from(grid.cell_at(at_m)) << 32 | u64::from(region);
    let mut keys: Vec<_> = sample.par_iter().with_min_len(4096).map(key).collect();
    keys.par_sort();
    let tile = |tile: &[u64]| {
        let (mut main, mut busiest) = (&tile[..0], 0);
        for region in tile.chunk_by(|a, b| a == b) {
            busiest = busiest.max(percent(region[0] as RegionId));
            if region.len() > main.len() {
                main = region;
            }
        }
        let estimate = (tile.len() * players + keys.len() / 2) / keys.len();
        let share = 100 * main.len() / tile.len();
        ((tile[0] >> 32) as u32, estimate as u32, main[0] as RegionId, share as u8, busiest)
    };
    keys.chunk_by(|a, b| a >> 32 == b >> 32).map(tile).collect()
}

/// For each of some regions, in rising order, the member nearest to its centre: the centre itself may lie outside it.
fn middles(sample: &[([f64; 2], RegionId)], ids: &[RegionId]) -> Vec<Option<[f64; 2]>> {
    let Some(&last) = ids.last() else { return Vec::new() };
    let mut place = vec![usize::MAX; last as usize + 1];
    ids.iter().enumerate().for_each(|(at, &id)| place[id as usize] = at);
    let mut members = vec![Vec::new(); ids.len()];
    for &(at_m, region) in sample {
        if let Some(members) = place.get(region as usize).and_then(|&at| members.get_mut(at)) {
            members.push(at_m);
        }
    }
    let middle = |members: Vec<[f64; 2]>| {
        let centre = [0, 1].map(|axis| members.iter().map(|it| it[axis]).sum::<f64>() / members.len() as f64);
        let away = |[x, y]: &[f64; 2]| (x - centre[0]) * (x - centre[0]) + (y - centre[1]) * (y - centre[1]);
        members.into_iter().min_by(|a, b| away(a).total_cmp(&away(b)))
    };
    members.into_iter().map(middle).collect()
}

impl Observer for ReplayRecorder {
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()> {
        let [splits, merges, failovers, unserved] =
            [SPLITS, MERGES, FAILOVERS, UNSERVED_SHARE].map(|it| row.value(it).unwrap_or(0.0));
        self.splits += splits as u64;
        self.failovers += failovers as u64;
        let last = simulation.ticks().saturating_sub(1);
        let apart = last.div_ceil(self.most_frames - 1).max(self.fewest_ticks_apart);
        let is_due = row.tick.is_multiple_of(apart) || row.tick == last;
        if is_due || (splits + merges + failovers + unserved > 0.0 && self.regions.len() <= MOST_WATCHED) {
            self.watch(simulation);
        }
        if is_due {
            let frame = self.frame(simulation, row);
            self.frames.push(frame);
        }
        Ok(())
    }

    fn finish(&mut self, simulation: &Simulation, folder: &Path) -> io::Result<()> {
        let (tiles, delays) = (self.tiles(simulation.grid()), simulation.histogram(DELAY_MEAN_MS));
        let replay = Replay {
            format: FORMAT,
            size_m: tiles.size_m(),
            cell_radius_m: simulation.grid().radius_m(),
            tile_radius_m: tiles.radius_m(),
            columns: tiles.columns(),
            rows: tiles.rows(),
            delay_ms: distribution(delays.buckets()),
            frames: mem::take(&mut self.frames),
        };
        fs::write(folder.join(REPLAY), serde_json::to_vec(&replay)?)
    }
}

/// Points of the cumulative distribution: about one for each percent, and closer together in the tail.
fn distribution(buckets: impl Iterator<Item = (f64, f64)> + Clone) -> Vec<(f64, f64)> {
    let total: f64 = buckets.clone().map(|(_, weight)| weight).sum();
    let (mut points, mut below, mut next) = (Vec::new(), 0.0, 0.0);
    for (value, weight) in buckets {
        below += weight;
        let share = below / total;
        if share >= next {
            points.push(((share * 1e6).round() / 1e6, (value * 1e4).round() / 1e4));
            next = (share + (0.2 * (1.0 - share)).clamp(1e-4, 0.01)).min(1.0);
        }
    }
    points
}
