//! What architectures with regions share: who owns which cells and players, handoffs, and the balancer's rounds.

mod admission;
mod atlas;
mod blocks;
mod coordinator;
mod entity_load;
mod survey;
mod territory;

pub(super) use admission::Admissions;
pub(super) use atlas::{ALL_RANKS, Atlas, Transfer, rank};
pub(super) use blocks::{Block, cut, share_out};
pub(super) use coordinator::Coordinator;
pub(super) use survey::Measure;
pub(super) use territory::{Cause, Change, Territory, slots_where};
