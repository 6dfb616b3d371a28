//! Who holds each region's state: the coordinator and the backups, at the ids nearest to the region's key.

use super::ring::{Key, Ring};
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::hex::Cell;
use crate::hosting::Outbox;
use crate::random::Purpose;

const REGION_KEY: Purpose = Purpose::named("key of a region");

pub(super) struct StateHolders {
    seed: u64,
    /// The coordinator and the backups.
    holders: usize,
    /// Every region, in the order of the keys.
    regions: Vec<(Key, Cell)>,
}

/// What a change of the ring did to the regions.
#[derive(Default)]
pub(super) struct Handover {
    pub lost: u64,
    pub failovers: u64,
    /// The regions that have another coordinator now, in order.
    pub moved: Vec<Cell>,
}

impl StateHolders {
    pub(super) fn new(seed: u64, cells: usize, backups: u32) -> Self {
        let mut state_holders = Self { seed, holders: backups as usize + 1, regions: Vec::new() };
        state_holders.regions = (0..cells as Cell).map(|cell| (state_holders.key(cell), cell)).collect();
        state_holders.regions.sort_unstable();
        state_holders
    }

    pub(super) fn key(&self, cell: Cell) -> Key {
        REGION_KEY.bits(self.seed, cell.into(), 0)
    }

    /// The coordinator, and then the backups.
    pub(super) fn holders(&self, ring: &Ring, cell: Cell) -> impl Iterator<Item = Node> {
        ring.nearest(self.key(cell)).take(self.holders).map(|place| ring.node(place))
    }

    /// The regions that some nodes of a ring hold, in order.
    fn held_by(&self, ring: &Ring, nodes: &[(Key, Node)]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &(id, node) in nodes {
            let [low, high] = ring.span(id, self.holders);
            let first = self.regions.partition_point(|region| region.0 < low);
            let end = self.regions.partition_point(|region| region.0 <= high);
            let parts = if low <= high { [first..end, 0..0] } else { [first..self.regions.len(), 0..end] };
            let near = parts.into_iter().flatten().map(|at| self.regions[at].1);
            cells.extend(near.filter(|&cell| self.holders(ring, cell).any(|holder| holder == node)));
        }
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// How many regions have lost their last working holder with these crashes.
    pub(super) fn lost_with(&self, ring: &Ring, peers: &PeerHosts, crashed: &[(Key, Node)]) -> u64 {
        let is_lost = |&cell: &Cell| !self.holders(ring, cell).any(|holder| peers.works(holder));
        self.held_by(ring, crashed).into_iter().filter(is_lost).count() as u64
    }

    /// Copies state to those who have become its holders. `changed` are those gone from `old`, and those new in `new`.
    pub(super) fn hand_over(
        &self,
        [old, new]: [&Ring; 2],
        changed: [&[(Key, Node)]; 2],
        peers: &PeerHosts,
        state_bytes: u64,
        outbox: &mut Outbox,
    ) -> Handover {
        let mut cells = [self.held_by(old, changed[0]), self.held_by(new, changed[1])].concat();
        cells.sort_unstable();
        cells.dedup();
        let mut handover = Handover::default();
        for cell in cells {
            let [before, after] = [old, new].map(|ring| self.holders(ring, cell).collect::<Vec<_>>());
            if let Some(&source) = before.iter().find(|&&holder| peers.works(holder)) {
                for &heir in after.iter().filter(|heir| !before.contains(heir)) {
                    outbox.between_hosts(source, heir, state_bytes);
                }
                handover.lost += u64::from(!after.iter().any(|&holder| peers.works(holder)));
            }
            if before.first() != after.first() {
                let has_left = before.first().is_some_and(|&holder| peers.slot(holder).is_none());
                handover.failovers += u64::from(has_left && !after.is_empty());
                handover.moved.push(cell);
            }
        }
        handover
    }
}
