//! What a balancer orders.

use super::{LoadView, RegionId};

/// One patch changing region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// An index into [`LoadView::patches`].
    pub patch: usize,
    /// Its new region.
    pub to: RegionId,
}

/// The moves that a balancer orders in one tick. They take effect at the start of the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// Each patch at most once. A move to the region that a patch is in does nothing.
    pub moves: Vec<Move>,
}

/// Why a plan was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// A move names a patch that the view does not have.
    #[error("it moves patch {0}, but the view has {1} patches")]
    NoSuchPatch(usize, usize),
    /// A move names a region that the view does not have.
    #[error("it names region {0}, but the view has {1} regions")]
    NoSuchRegion(RegionId, usize),
    /// A move names a region whose capacity is 0.
    #[error("it sends players to region {0}, which has no working host (its capacity is 0)")]
    ClosedRegion(RegionId),
    /// Two moves name one patch.
    #[error("it moves patch {0} twice")]
    MovedTwice(usize),
}

impl Plan {
    /// Orders a patch to another region.
    pub fn send(&mut self, patch: usize, to: RegionId) {
        self.moves.push(Move { patch, to });
    }

    /// The moves that give these patches these regions, leaving out those already there.
    pub fn towards(view: &LoadView, owners: impl IntoIterator<Item = (usize, RegionId)>) -> Self {
        let stays = |patch: usize, to| view.patches.get(patch).is_some_and(|patch| patch.region == to);
        let moves = owners.into_iter().filter(|&(patch, to)| !stays(patch, to));
        Self { moves: moves.map(|(patch, to)| Move { patch, to }).collect() }
    }

    /// Checks the plan against the view that it was made from.
    pub fn check(&self, view: &LoadView) -> Result<(), PlanError> {
        let mut moved = hashbrown::HashSet::with_capacity(self.moves.len());
        for &Move { patch, to } in &self.moves {
            let from =
                view.patches.get(patch).ok_or(PlanError::NoSuchPatch(patch, view.patches.len()))?.region;
            let region =
                view.regions.get(to as usize).ok_or(PlanError::NoSuchRegion(to, view.regions.len()))?;
            if to != from && !region.is_open() {
                return Err(PlanError::ClosedRegion(to));
            }
            if !moved.insert(patch) {
                return Err(PlanError::MovedTwice(patch));
            }
        }
        Ok(())
    }

    /// Amends a view with the moves of a checked plan.
    pub(crate) fn amend(&self, view: &mut LoadView) {
        for &Move { patch, to } in &self.moves {
            let patch = &mut view.patches[patch];
            let (from, load) = (&mut view.regions[patch.region as usize], patch.total_load());
            (from.load, from.players) = (from.load - load, from.players - patch.players);
            let region = &mut view.regions[to as usize];
            (region.load, region.players) = (region.load + load, region.players + patch.players);
            patch.region = to;
        }
    }
}
