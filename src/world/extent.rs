//! How large a world will be, found without making it.

use super::mobility::TraceSize;
use super::{Map, Mobility, Population, TraceMobility, WorldSize, WorldSpec};
use crate::formats::{Tile, read_trace, text_bytes};
use crate::hex::HexGrid;

/// Parsed samples take about as much memory as their text, and both are held while a file is read.
pub(crate) const BYTES_A_TEXT_BYTE: u64 = 2;

/// A count, and the setting that has most to do with it.
pub(crate) type Amount = (u64, &'static str);

/// The counts that a world's memory grows with.
pub(crate) struct Extent {
    /// The most that are online at once.
    pub players: Amount,
    pub cells: Amount,
    pub trace: TraceSize,
    pub size_m: [f64; 2],
    /// A map's tiles, and those that are open.
    pub tiles: [u64; 2],
}

/// The traces seen so far, so that each is read once.
#[derive(Debug, Default)]
pub(crate) struct TraceSizes(Vec<(TraceMobility, TraceSize)>);

impl TraceSizes {
    /// A trace is left unread if its text alone rules out `most_bytes`, or if it comes through a pipe, which can be
    /// read only once. One that cannot be read counts as empty, and the run says what is wrong with it.
    pub fn of(&mut self, trace: &TraceMobility, most_bytes: u64) -> TraceSize {
        let is_same = |seen: &TraceMobility| seen.path == trace.path && seen.format == trace.format;
        if let Some(&(_, size)) = self.0.iter().find(|(seen, _)| is_same(seen)) {
            return size;
        }
        let text_bytes = text_bytes(&trace.path);
        let can_be_read = text_bytes > 0 && text_bytes * BYTES_A_TEXT_BYTE <= most_bytes;
        let read = can_be_read.then(|| read_trace(&trace.path, &trace.format).ok()).flatten();
        let size = TraceSize { text_bytes, ..read.as_ref().map(TraceSize::of).unwrap_or_default() };
        read.into_iter().for_each(|read| trace.kept.put(&trace.path, &trace.format, read));
        self.0.push((trace.clone(), size));
        size
    }
}

impl WorldSpec<'_> {
    /// Reads a trace, if that can be done within `most_bytes` of memory.
    pub(crate) fn extent(&self, traces: &mut TraceSizes, most_bytes: u64) -> Extent {
        let (players, size_m, space, trace) = if let Mobility::Trace(settings) = self.mobility {
            let (trace, (across, down)) = (traces.of(settings, most_bytes), settings.tiles);
            let copies = u64::from(across) * u64::from(down);
            let (crowd, space) = if copies > 1 {
                ("mobility.tiles", "mobility.tiles")
            } else {
                ("mobility.path", "world.cell_radius_m")
            };
            let size_m = [trace.size_m[0] * f64::from(across), trace.size_m[1] * f64::from(down)];
            ((trace.peak.saturating_mul(copies), crowd), size_m, space, trace)
        } else {
            let (count, most) = (self.players.count, self.most_players().unwrap_or(0));
            let crowd = match self.players.population {
                _ if most / 2 <= count => "players.count",
                Population::Poisson(_) if self.wave_players() < most as f64 / 2.0 => "players.population",
                _ => "events",
            };
            let space = match self.world.size {
                WorldSize::Fixed(_) => "world.size",
                WorldSize::PerPlayer(_) => "world.cell_radius_m",
            };
            ((most, crowd), self.world.size_m(count), space, TraceSize::default())
        };
        // A pipe can be read only once, and the run says what is wrong with a file.
        let are_files = |map: &&Map| (*map).clone().paths_mut().iter().all(|path| path.is_file());
        let map = self.world.map.as_ref().filter(are_files).and_then(|map| map.lay_out(&mut Vec::new()).ok());
        let (size_m, space) =
            map.as_ref().map_or((size_m, space), |map| (map.size_m(), "world.cell_radius_m"));
        let tiles = map.map_or([0; 2], |it| {
            [it.map.tiles.len(), it.map.tiles.iter().filter(|&&tile| tile == Tile::Open).count()]
        });
        // A world past the limit on cells is refused for that, before it takes any memory.
        let cells = HexGrid::new(size_m, self.world.cell_radius_m).map_or(0, |grid| grid.cells() as u64);
        Extent { players, cells: (cells, space), trace, size_m, tiles: tiles.map(|count| count as u64) }
    }
}
