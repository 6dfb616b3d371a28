//! What a balancer knows: the last load report, amended by the moves that it has ordered since.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::hex::{Cell, HexGrid};

/// An index into [`LoadView::regions`].
pub type RegionId = u32;

/// A region and its host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// The load that its host can carry. 0 if it has no working host; nothing may then be moved to it.
    pub capacity: f64,
    /// The load of its patches, border costs included.
    pub load: f64,
    /// Its players.
    pub players: u32,
}

/// The thesis's three states of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionState {
    /// It may be given more.
    Light,
    /// It is left alone.
    Stable,
    /// It should shed load.
    Overloaded,
}

impl Region {
    /// Whether patches may be moved to it.
    pub fn is_open(&self) -> bool {
        self.capacity > 0.0
    }

    /// Whether one more player fits, where capacity is counted in players.
    pub fn has_room(&self) -> bool {
        f64::from(self.players) + 1.0 <= self.capacity
    }

    /// Load over capacity; 0 if it is not open.
    pub fn utilisation(&self) -> f64 {
        if self.is_open() { self.load / self.capacity } else { 0.0 }
    }

    /// Its state, given the utilisations below which it is light and above which it is overloaded.
    pub fn state(&self, light: f64, overloaded: f64) -> RegionState {
        match self.utilisation() {
            used if used > overloaded => RegionState::Overloaded,
            used if used < light && self.is_open() => RegionState::Light,
            _ => RegionState::Stable,
        }
    }
}

/// The players of one cell in one region: the unit in which load is counted and moved.
/// A crowded cell is shown as several patches even within one region, so that it can be shared out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Patch {
    /// Its cell.
    pub cell: Cell,
    /// The region that it is in.
    pub region: RegionId,
    /// Its players; often none.
    pub players: u32,
    /// The updates that they send.
    pub updates_per_s: f64,
    /// The load that goes with them to any host: their updates and their deliveries.
    pub load: f64,
    /// The load of the copies that their updates now need, which depends on who owns the cells around.
    pub border_load: f64,
}

impl Patch {
    /// What it adds to its region's load.
    pub fn total_load(&self) -> f64 {
        self.load + self.border_load
    }
}

/// The load of every region and patch. All loads and capacities of a view share one unit: for servers, that
/// of the pool's scarcest resource, with `hardware.server` at 1; for super-peers, players.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadView {
    /// The time now.
    pub time_s: f64,
    /// When the loads were measured.
    pub measured_at_s: f64,
    /// The report is new in this tick.
    pub is_fresh: bool,
    /// The world's cells.
    pub grid: HexGrid,
    /// How far interest reaches, if it goes by distance and across borders.
    pub reach_m: Option<f64>,
    /// The load that one copy a second puts on the sending and the receiving host together.
    pub copy_load: f64,
    /// The architecture itself splits a region that is over capacity, as it does with super-peers.
    pub regions_split: bool,
    /// By id.
    pub regions: Vec<Region>,
    /// In the order of their cells. With ownership by place every cell has at least one.
    pub patches: Vec<Patch>,
    /// Where each cell's patches start, and where the last cell's end.
    pub(crate) cell_starts: Vec<u32>,
    /// On a map, by cell: a bit for each of the grid's neighbours into which one can walk.
    pub(crate) passages: Option<Arc<[u8]>>,
}

impl LoadView {
    /// A fresh view of these patches, which must be in the order of their cells, on hosts of these capacities.
    pub(crate) fn new(grid: HexGrid, capacities: impl Iterator<Item = f64>, patches: Vec<Patch>) -> Self {
        let mut regions: Vec<Region> =
            capacities.map(|capacity| Region { capacity, ..Region::default() }).collect();
        let mut cell_starts = Vec::with_capacity(grid.cells() + 1);
        for (at, patch) in patches.iter().enumerate() {
            cell_starts.resize(patch.cell as usize + 1, at as u32);
            let region = &mut regions[patch.region as usize];
            region.load += patch.total_load();
            region.players += patch.players;
        }
        cell_starts.resize(grid.cells() + 1, patches.len() as u32);
        let (time_s, measured_at_s, reach_m, copy_load) = (0.0, 0.0, None, 0.0);
        Self {
            time_s,
            measured_at_s,
            is_fresh: true,
            grid,
            reach_m,
            copy_load,
            regions_split: false,
            regions,
            patches,
            cell_starts,
            passages: None,
        }
    }

    /// The indices of a cell's patches; none for a cell that is not in the grid.
    pub fn patches_in(&self, cell: Cell) -> Range<usize> {
        match self.cell_starts.get(cell as usize..cell as usize + 2) {
            Some(&[first, end]) => first as usize..end as usize,
            _ => 0..0,
        }
    }

    /// For the Python package: on a map, by cell, a bit for each of the grid's neighbours into which one can walk.
    #[doc(hidden)]
    pub fn passages(&self) -> &[u8] {
        self.passages.as_deref().unwrap_or_default()
    }

    /// The cells that touch one. On a map, only those into which one can walk from it.
    #[inline]
    pub fn neighbours(&self, cell: Cell) -> impl Iterator<Item = Cell> + use<> {
        let mut open = self.passages().get(cell as usize).copied().unwrap_or(u8::MAX);
        self.grid.neighbours(cell).filter(move |_| {
            let is_open = open & 1 == 1;
            open >>= 1;
            is_open
        })
    }

    /// The indices of the patches in a cell and in its [`neighbours`](Self::neighbours).
    pub fn patches_around(&self, cell: Cell) -> impl Iterator<Item = usize> + '_ {
        std::iter::once(cell).chain(self.neighbours(cell)).flat_map(|cell| self.patches_in(cell))
    }

    /// The regions that patches may be moved to.
    pub fn open_regions(&self) -> impl Iterator<Item = RegionId> + Clone + '_ {
        (0..self.regions.len() as RegionId).filter(|&id| self.regions[id as usize].is_open())
    }

    /// The open regions above a utilisation, the most utilised first.
    pub fn regions_above(&self, utilisation: f64) -> Vec<RegionId> {
        let used = |id: RegionId| self.regions[id as usize].utilisation();
        let mut above: Vec<_> = self.open_regions().filter(|&id| used(id) > utilisation).collect();
        above.sort_by(|&a, &b| used(b).total_cmp(&used(a)));
        above
    }

    /// All load over all capacity; 0 if no region is open.
    pub fn mean_utilisation(&self) -> f64 {
        let (load, capacity) = self
            .regions
            .iter()
            .fold((0.0, 0.0), |sum, region| (sum.0 + region.load, sum.1 + region.capacity));
        if capacity > 0.0 { load / capacity } else { 0.0 }
    }
}
