//! Ownership by place: the region of each cell, or of each part of a divided cell.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hashbrown::HashMap;

use crate::hex::Cell;
use crate::hosting::RegionId;
use crate::random::fold;
use crate::world::PlayerId;

/// Every [`rank`].
pub(crate) const ALL_RANKS: Range<u64> = 0..1 << 32;

const DIVIDED: RegionId = RegionId::MAX;

/// A stable hash of a player's id. A part of a cell holds the players whose ranks lie in a range.
#[inline]
pub(crate) fn rank(id: PlayerId) -> u64 {
    fold(0, id.into()) >> 32
}

/// An order for one region's players and ground, in one part of a cell, to go to another region.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Transfer {
    pub cell: Cell,
    pub ranks: Range<u64>,
    pub from: RegionId,
    pub to: RegionId,
}

/// A cell in a flash crowd may have a hundred thousand parts, so nothing but [`Atlas::parts`] goes through them all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Atlas {
    owners: Vec<RegionId>,
    /// The owner of each part, by its first rank. Neighbouring parts have different owners.
    divided: HashMap<Cell, BTreeMap<u64, RegionId>>,
    /// The same parts, as (owner, cell, first rank).
    holdings: BTreeSet<(RegionId, Cell, u64)>,
}

fn owner_at(parts: &BTreeMap<u64, RegionId>, rank: u64) -> RegionId {
    parts.range(..=rank).next_back().map_or(0, |(_, &owner)| owner)
}

impl Atlas {
    pub(crate) fn new(cells: usize, owner: RegionId) -> Self {
        Self { owners: vec![owner; cells], ..Self::default() }
    }

    #[inline]
    pub(crate) fn owner(&self, cell: Cell, rank: impl FnOnce() -> u64) -> RegionId {
        match self.owners[cell as usize] {
            DIVIDED => owner_at(&self.divided[&cell], rank()),
            owner => owner,
        }
    }

    /// The ranks and the owner of each part of a cell, in order.
    #[inline]
    pub(crate) fn parts(&self, cell: Cell) -> impl Iterator<Item = (Range<u64>, RegionId)> + '_ {
        let owner = self.owners[cell as usize];
        let parts = (owner == DIVIDED).then(|| {
            let parts = &self.divided[&cell];
            let ends = parts.keys().skip(1).chain([&ALL_RANKS.end]);
            parts.iter().zip(ends).map(|((&first, &owner), &end)| (first..end, owner))
        });
        (owner != DIVIDED).then_some((ALL_RANKS, owner)).into_iter().chain(parts.into_iter().flatten())
    }

    /// The cells that have several parts, in order.
    pub(crate) fn divided_cells(&self) -> Vec<Cell> {
        let mut cells: Vec<Cell> = self.divided.keys().copied().collect();
        cells.sort_unstable();
        cells
    }

    /// The ranks that one region owns in a cell, in order.
    pub(crate) fn holdings(&self, cell: Cell, region: RegionId) -> impl Iterator<Item = Range<u64>> + '_ {
        let end = move |first: u64| {
            self.divided[&cell].range(first + 1..).next().map_or(ALL_RANKS.end, |(&end, _)| end)
        };
        let parts = self.holdings.range((region, cell, 0)..(region, cell, ALL_RANKS.end));
        let whole = (self.owners[cell as usize] == region).then_some(ALL_RANKS);
        whole.into_iter().chain(parts.map(move |&(.., first)| first..end(first)))
    }

    /// A cell's owner or, if it is divided, the owners of the few parts on either side of a rank.
    pub(crate) fn owners_near(&self, cell: Cell, rank: u64) -> impl Iterator<Item = RegionId> + '_ {
        const EACH_SIDE: usize = 8;
        let near = self.divided.get(&cell).into_iter().flat_map(move |parts| {
            parts
                .range(..rank)
                .rev()
                .take(EACH_SIDE)
                .chain(parts.range(rank..).take(EACH_SIDE))
                .map(|part| *part.1)
        });
        Some(self.owners[cell as usize]).filter(|&owner| owner != DIVIDED).into_iter().chain(near)
    }

    pub(crate) fn set_whole(&mut self, cell: Cell, owner: RegionId) {
        if std::mem::replace(&mut self.owners[cell as usize], owner) == DIVIDED {
            for (first, owner) in self.divided.remove(&cell).unwrap_or_default() {
                self.holdings.remove(&(owner, cell, first));
            }
        }
    }

    /// Moves whatever the giver still owns of the transfer's ranks.
    pub(crate) fn transfer(&mut self, &Transfer { cell, ref ranks, from, to }: &Transfer) {
        if *ranks == ALL_RANKS && self.owners[cell as usize] == from {
            return self.set_whole(cell, to);
        }
        let given: Vec<_> = self
            .holdings(cell, from)
            .map(|held| held.start.max(ranks.start)..held.end.min(ranks.end))
            .collect();
        given.into_iter().filter(|ranks| !ranks.is_empty()).for_each(|ranks| self.give(cell, ranks, to));
    }

    /// Gives away ranks that all lie in one part.
    fn give(&mut self, cell: Cell, ranks: Range<u64>, to: RegionId) {
        let (whole, holdings) =
            (std::mem::replace(&mut self.owners[cell as usize], DIVIDED), &mut self.holdings);
        let parts = self.divided.entry(cell).or_insert_with(|| {
            holdings.insert((whole, cell, 0));
            BTreeMap::from([(0, whole)])
        });
        let after = (ranks.end < ALL_RANKS.end).then(|| (ranks.end, owner_at(parts, ranks.end)));
        for (first, owner) in [(ranks.start, to)].into_iter().chain(after) {
            if let Some(old) = parts.remove(&first) {
                holdings.remove(&(old, cell, first));
            }
            if first == 0 || owner_at(parts, first) != owner {
                parts.insert(first, owner);
                holdings.insert((owner, cell, first));
            }
        }
        if parts.len() == 1 {
            self.set_whole(cell, to);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Purpose;

    #[test]
    fn transfers_agree_with_a_plain_table_of_sixteenths() {
        let (mut atlas, mut table, step) = (Atlas::new(1, 0), [0; 16], ALL_RANKS.end / 16);
        let mut stream = Purpose::named("transfers").stream(1, 0, 0);
        for _ in 0..2000 {
            let [from, to] = [0; 2].map(|_| stream.random_range(0..3));
            let (first, end) =
                (stream.random_range(-8..16_i64).max(0) as u64, stream.random_range(1..28).min(16));
            atlas.transfer(&Transfer { cell: 0, ranks: first * step..end * step, from, to });
            (first..end)
                .filter(|&at| table[at as usize] == from)
                .collect::<Vec<_>>()
                .iter()
                .for_each(|&at| table[at as usize] = to);

            assert_eq!(std::array::from_fn(|at| atlas.owner(0, || at as u64 * step + 1)), table);
            assert_eq!(atlas.parts(0).count(), table.chunk_by(|a, b| a == b).count());
            assert!(atlas.holdings(0, to).eq(atlas.parts(0).filter(|part| part.1 == to).map(|part| part.0)));
        }
    }
}
