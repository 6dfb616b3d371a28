//! The first partition by place: the world is halved by population until every piece fits a region.

use super::HybridDeployment;
use crate::architecture::regions::{ALL_RANKS, Block, cut};
use crate::hex::Cell;
use crate::world::World;

impl HybridDeployment {
    pub(super) fn partition(&mut self, world: &World) {
        if self.territory.atlas.is_none() {
            return;
        }
        let grid = world.grid();
        let mut cells: Vec<Block> = (0..grid.cells() as Cell).map(|cell| Block::new(grid, cell, 0)).collect();
        world.cells().iter().for_each(|&cell| cells[cell as usize].weight += 1);
        if self.is_fixed {
            // No region can be added later, so the players still to come are expected evenly over the world.
            let (absent, count) =
                (world.nominal_players().saturating_sub(world.len() as u64), cells.len() as u64);
            for (at, block) in (0..).zip(&mut cells) {
                block.weight += (absent * (at + 1) / count - absent * at / count) as u32;
            }
        }
        self.found_regions(world, &mut cells);
        self.territory.seat_by_place(world, &world.edits().arrived);
    }

    fn found_regions(&mut self, world: &World, cells: &mut [Block]) {
        let players: u64 = cells.iter().map(|block| u64::from(block.weight)).sum();
        let fill = (self.settings.fill_share * f64::from(self.settings.region_capacity)).max(2.0) as u64;
        let regions = players.div_ceil(fill);
        if regions > 1 && cells.iter().filter(|block| block.weight > 0).nth(1).is_some() {
            let at = cut(cells, (regions / 2) as f64 / regions as f64);
            let (before, after) = cells.split_at_mut(at);
            self.found_regions(world, before);
            return self.found_regions(world, after);
        }
        let region = self.open_region(world);
        self.records[region as usize].cells = cells.iter().map(|block| block.cell).collect();
        if let Some(atlas) = &mut self.territory.atlas {
            cells.iter().for_each(|block| atlas.set_whole(block.cell, region));
        }
        // Only one cell of the piece has players here. If they are too many, it is shared out by rank.
        let Some(crowded) = cells.iter().find(|block| block.weight > self.settings.region_capacity) else {
            return;
        };
        for part in 1..regions {
            let new = self.open_region(world);
            let ranks = ALL_RANKS.end * part / regions..ALL_RANKS.end * (part + 1) / regions;
            self.give_ground(&[crowded.cell], ranks, region, new);
        }
    }
}
