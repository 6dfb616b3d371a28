//! What the copies between hosts put on their receivers' sheets.

use crate::hosting::{HostId, Traffic, merge_tallies};

/// The updates that a host needs, its own players' included.
pub(super) type Needed = (HostId, [u64; 1]);

pub(super) fn charge<'a>(
    traffic: &mut Traffic,
    needed: impl Iterator<Item = &'a Vec<Needed>> + Clone + Sync,
) {
    merge_tallies(&mut traffic.hosts, needed, |host, [updates]| host.copies_in += updates);
}
