//! Takes the replay's frames, from a sample of the players.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io, mem};

use rayon::prelude::*;

use super::walls::obstacles;
use super::{FORMAT, Frame, MOST_TILES, Mark, REPLAY, Replay, Sign, Tile};
use crate::architecture::RegionReport;
use crate::experiment::{Observer, TickRow};
use crate::hex::HexGrid;
use crate::hosting::{HostKind, HostState, RegionId};
use crate::metrics::Bottleneck;
use crate::metrics::catalogue::hosting::{FAILOVERS, MERGES, SPLITS, UNSERVED_SHARE};
use crate::metrics::catalogue::network::{DELAY_MEAN_MS, UTILISATION_PEAK};
use crate::simulation::Simulation;

/// Of each sign, in a frame.
const MOST_MARKS: usize = 400;
/// With more regions than this, only the frames' own ticks are searched for splits and failures.
const MOST_WATCHED: usize = 2000;
/// With no more regions than this, a frame lists them all.
const FEW_REGIONS: usize = 32;
const SAMPLES_PER_TILE: usize = 16;
/// The picture of a map's walls has one point on a side for so many hexagons.
const TILES_A_POINT: usize = 3;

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
    signs: BTreeMap<(Sign, RegionId), f64>,
    splits: u64,
    merges: u64,
    failovers: u64,
    /// The servers that are down, and the regions that have been marked as without a host.
    down: Vec<RegionId>,
    unserved: BTreeSet<RegionId>,
    /// The frames that may still be taken out of turn, when a server fails or returns.
    spare_frames: u64,
    /// The moments at which a resource first filled and the worst one peaked.
    highlights: [Option<Frame>; 2],
    /// The last frame's sample, which places a region that has since gone.
    sample: Vec<([f64; 2], RegionId)>,
}

impl ReplayRecorder {
    /// For a run on its own: 48 frames and 14 more at events, of up to 1,600 hexagons.
    pub fn detailed() -> Self {
        Self::new(48, 10, MOST_TILES)
    }

    /// For one of many runs: 24 frames and 8 more at events, of up to 500 hexagons.
    pub fn brief() -> Self {
        Self::new(24, 20, 500)
    }

    fn new(most_frames: u64, fewest_ticks_apart: u64, most_tiles: usize) -> Self {
        Self {
            most_frames,
            fewest_ticks_apart,
            most_tiles,
            frames: Vec::new(),
            regions: Vec::new(),
            signs: BTreeMap::new(),
            merges: 0,
            down: Vec::new(),
            unserved: BTreeSet::new(),
            spare_frames: most_frames / 4,
            highlights: [None, None],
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
    fn watch(&mut self, simulation: &Simulation, time_s: f64, [splits, merges, failovers]: [bool; 3]) {
        let before = mem::replace(&mut self.regions, simulation.regions());
        let by_id = |regions: &[RegionReport]| {
            let mut places = vec![None; regions.last().map_or(0, |last| last.id as usize + 1)];
            (0_u32..).zip(regions).for_each(|(at, region)| places[region.id as usize] = Some(at));
            move |id: RegionId| places.get(id as usize).copied().flatten()
        };
        let (place_before, place_now) = (by_id(&before), by_id(&self.regions));
        let mut mark = |sign, id| {
            self.signs.entry((sign, id)).or_insert(time_s);
        };
        for region in &self.regions {
            let was = place_before(region.id).map(|at| &before[at as usize]);
            let was_marked = if region.is_served {
                self.unserved.remove(&region.id)
            } else {
                !self.unserved.insert(region.id)
            };
            let is_rehosted = failovers && was.is_some_and(|was| was.super_peer != region.super_peer);
            if (!region.is_served || is_rehosted) && !was_marked {
                mark(Sign::Failure, region.id);
            }
            if was.is_none() && splits && !self.frames.is_empty() {
                mark(Sign::Split, region.id);
            }
        }
        for gone in before.iter().filter(|it| place_now(it.id).is_none()) {
            if !self.unserved.remove(&gone.id) && merges && !self.down.contains(&gone.id) {
                mark(Sign::Merge, gone.id);
            }
        }
    }

    /// Whether a server has failed or returned.
    fn watch_servers(&mut self, simulation: &Simulation, time_s: f64) -> bool {
        let hosts = (0..).zip(simulation.hosts().take(MOST_WATCHED));
        let down = hosts.filter(|(_, (host, ..))| {
            host.state == HostState::Down && matches!(host.kind, HostKind::Server(_))
        });
        let before = mem::replace(&mut self.down, down.map(|it| it.0).collect());
        for &id in self.down.iter().filter(|id| !before.contains(id)) {
            self.signs.entry((Sign::Failure, id)).or_insert(time_s);
            self.unserved.insert(id);
        }
        before != self.down
    }

    /// A frame with what has happened since the last.
    fn frame(&mut self, simulation: &Simulation, row: &TickRow) -> Frame {
        let (picture, sample) = self.picture(simulation, row);
        let (marks, lacks_marks) = self.marks(simulation, &sample);
        self.sample = sample;
        let [splits, merges, failovers] =
            [&mut self.splits, &mut self.merges, &mut self.failovers].map(mem::take);
        Frame {
            splits,
            merges,
            failovers,
            marks: [picture.marks.clone(), marks].concat(),
            lacks_marks: lacks_marks || picture.lacks_marks,
            ..picture
        }
    }

    /// The map as it is now, and its sample.
    fn picture(&self, simulation: &Simulation, row: &TickRow) -> (Frame, Vec<([f64; 2], RegionId)>) {
        let (grid, all) = (self.tiles(simulation.grid()), simulation.regions());
        let sample = simulation.sample(self.most_tiles * SAMPLES_PER_TILE);
        let players = simulation.players().len();
        let percent = |region| (simulation.utilisation(region).unwrap_or(0.0) * 100.0).round() as u32;
        let tiles = count_tiles(&grid, &sample, players, percent);
        let few = all.iter().filter(|_| all.len() <= FEW_REGIONS).map(|it| it.id);
        let mut main: Vec<_> = tiles.iter().map(|tile| tile.2).chain(few).collect();
        main.sort_unstable();
        main.dedup();
        let regions = main.into_iter().filter_map(|id| {
            let region = all[all.binary_search_by_key(&id, |it| it.id).ok()?];
            Some((id, region.players, percent(id), region.super_peer))
        });
        let regions = regions.collect();
        let peers = all.iter().filter(|region| region.super_peer.is_some()).count();
        let peer = |(at_m, region)| mark(simulation, (Sign::Peer, region), at_m, None);
        let frame = Frame {
            time_s: row.time_s,
            is_warmup: simulation.was_warmup(),
            players,
            sampled: sample.len(),
            region_count: all.len(),
            peak_percent: (row.value(UTILISATION_PEAK).unwrap_or(0.0) * 100.0).round() as u32,
            down: self.down.clone(),
            tiles,
            regions,
            marks: if (1..=MOST_MARKS).contains(&peers) {
                simulation.hosting_players().map(peer).collect()
            } else {
                Vec::new()
            },
            lacks_marks: peers > MOST_MARKS,
            ..Frame::default()
        };
        (frame, sample)
    }

    fn marks(&mut self, simulation: &Simulation, sample: &[([f64; 2], RegionId)]) -> (Vec<Mark>, bool) {
        let (mut marks, signs, mut is_lacking) = (Vec::new(), mem::take(&mut self.signs), false);
        for wanted in [Sign::Split, Sign::Merge, Sign::Failure] {
            let all: Vec<_> = signs.keys().filter(|(sign, _)| *sign == wanted).map(|(_, id)| *id).collect();
            let ids: Vec<_> = all.iter().copied().step_by(all.len().div_ceil(MOST_MARKS).max(1)).collect();
            // A failed server's players may have been moved by now, so it is marked where they were.
            let (first, second) =
                if wanted == Sign::Split { (sample, &*self.sample) } else { (&*self.sample, sample) };
            let places = middles(first, &ids).into_iter().zip(middles(second, &ids));
            let placed = marks.len();
            marks.extend(places.zip(&ids).filter_map(|((a, b), &id)| {
                Some(mark(simulation, (wanted, id), a.or(b)?, Some(signs[&(wanted, id)])))
            }));
            is_lacking |= marks.len() - placed < all.len();
        }
        (marks, is_lacking)
    }
}

fn mark(
    simulation: &Simulation,
    (sign, region): (Sign, RegionId),
    at_m: [f64; 2],
    time_s: Option<f64>,
) -> Mark {
    let [x, y] = [0, 1].map(|axis| (1000.0 * at_m[axis] / simulation.grid().size_m()[axis]).round() as u16);
    Mark(sign, region, x, y, time_s)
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
        self.merges += merges as u64;
        self.failovers += failovers as u64;
        let last = simulation.ticks().saturating_sub(1);
        let apart = last.div_ceil(self.most_frames - 1).max(self.fewest_ticks_apart);
        let is_extra = self.watch_servers(simulation, row.time_s) && self.spare_frames > 0;
        self.spare_frames -= u64::from(is_extra);
        let is_due = row.tick.is_multiple_of(apart) || row.tick == last || is_extra;
        if self.regions.len() <= MOST_WATCHED && (is_due || splits + merges + failovers + unserved > 0.0) {
            self.watch(simulation, row.time_s, [splits, merges, failovers].map(|count| count > 0.0));
        } else if is_due {
            self.watch(
                simulation,
                row.time_s,
                [self.splits, self.merges, self.failovers].map(|count| count > 0),
            );
        }
        if is_due {
            let frame = self.frame(simulation, row);
            self.frames.push(frame);
        }
        let found = simulation.bottlenecks();
        let moments_s =
            [found.first().map(|it| it.saturated_at_s), Bottleneck::worst(&found).map(|it| it.peaked_at_s)];
        for at in (0..2).filter(|&at| moments_s[at] == Some(row.time_s)) {
            self.highlights[at] = Some(self.picture(simulation, row).0);
        }
        Ok(())
    }

    fn finish(&mut self, simulation: &Simulation, folder: &Path) -> io::Result<()> {
        let (tiles, delays) = (self.tiles(simulation.grid()), simulation.histogram(DELAY_MEAN_MS));
        self.frames.extend(mem::take(&mut self.highlights).into_iter().flatten());
        self.frames.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        self.frames.dedup_by_key(|frame| frame.time_s);
        let replay = Replay {
            format: FORMAT,
            size_m: tiles.size_m(),
            cell_radius_m: simulation.grid().radius_m(),
            tile_radius_m: tiles.radius_m(),
            columns: tiles.columns(),
            rows: tiles.rows(),
            delay_ms: distribution(delays.buckets()),
            frames: mem::take(&mut self.frames),
            obstacles: simulation
                .terrain()
                .map_or_else(Vec::new, |it| obstacles(it, (self.most_tiles / TILES_A_POINT) as u32)),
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
