//! The cells that each region owns.

use super::HybridDeployment;
use crate::architecture::regions::Transfer;
use crate::hex::Cell;
use crate::hosting::RegionId;

impl HybridDeployment {
    pub(super) fn give_ground(
        &mut self,
        cells: &[Cell],
        ranks: std::ops::Range<u64>,
        from: RegionId,
        to: RegionId,
    ) {
        let Some(atlas) = &mut self.territory.atlas else { return };
        cells.iter().for_each(|&cell| atlas.transfer(&Transfer { cell, ranks: ranks.clone(), from, to }));
        self.note_cells(to, cells);
    }

    /// Adds to a region's list of cells. The list is pruned before it takes more memory.
    pub(super) fn note_cells(&mut self, region: RegionId, cells: &[Cell]) {
        let list = &self.records[region as usize].cells;
        if list.len() + cells.len() > list.capacity() {
            let kept = self.owned_cells(region).len();
            self.records[region as usize].cells.reserve(kept + cells.len());
        }
        self.records[region as usize].cells.extend(cells);
    }

    /// Prunes a region's list of cells to those that it still owns some of.
    pub(super) fn owned_cells(&mut self, region: RegionId) -> Vec<Cell> {
        let (cells, atlas) = (&mut self.records[region as usize].cells, &self.territory.atlas);
        cells.sort_unstable();
        cells.dedup();
        cells.retain(|&cell| atlas.iter().any(|atlas| atlas.holdings(cell, region).next().is_some()));
        cells.clone()
    }

    pub(super) fn note_transfers(&mut self, transfers: &[Transfer]) {
        if self.territory.atlas.is_some() {
            transfers.iter().for_each(|transfer| self.note_cells(transfer.to, &[transfer.cell]));
        }
    }
}
