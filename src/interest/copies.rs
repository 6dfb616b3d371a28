//! What the copies between hosts put on their receivers' sheets.

use crate::hosting::{HostId, Tally, Traffic, merge_tallies};

/// The updates that a host needs, its own players' included.
pub(super) type Needed = (HostId, [u64; 1]);

/// Notes that a sender's own host needs its updates, and so do some others, of which any may be listed twice. Gives
/// the number of those.
pub(super) fn note(others: &mut Vec<HostId>, own: HostId, updates: u16, needed: &mut Tally<1>) -> u32 {
    others.sort_unstable();
    others.dedup();
    others.iter().chain([&own]).for_each(|&host| needed.add(host, [updates.into()]));
    others.len() as u32
}

pub(super) fn charge<'a>(
    traffic: &mut Traffic,
    needed: impl Iterator<Item = &'a Vec<Needed>> + Clone + Sync,
) {
    merge_tallies(&mut traffic.hosts, needed, |host, [updates]| host.copies_in += updates);
}
