//! What the copies between hosts put on their receivers' sheets.

use super::scheme::LOSS_STEPS;
use crate::hosting::{HostId, Traffic, merge_tallies};

/// The updates that a host needs, its own players' included, and those that others fail to forward, in [`LOSS_STEPS`].
pub(super) type Needed = (HostId, [u64; 2]);

/// What a host fails to forward of this many updates. `losses` is [`Scene::losses`](super::Scene::losses).
pub(super) fn lost(losses: &[u32], host: HostId, updates: u64) -> u64 {
    updates * losses.get(host as usize).map_or(0, |&steps| u64::from(steps))
}

pub(super) fn charge<'a>(
    traffic: &mut Traffic,
    needed: impl Iterator<Item = &'a Vec<Needed>> + Clone + Sync,
) {
    merge_tallies(&mut traffic.hosts, needed, |host, [updates, lost]| {
        host.copies_in += updates;
        host.copies_in_lost += lost as f64 / LOSS_STEPS;
    });
}
