//! What the copies between hosts put on their receivers' sheets.

use rayon::prelude::*;

use crate::hosting::{Audiences, HostId, Tally, Traffic, merge_tallies};

/// The updates that a host needs, its own players' included.
pub(super) type Needed = (HostId, [u64; 1]);

/// Some players' parts of `audience`, `copies` and `heard`.
pub(super) type Columns<'a> = (&'a mut [u32], &'a mut [u32], &'a mut [u64]);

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

/// Has `count` fill each numbered chunk of slots, and charges what it finds needed. Gives the sum of its hidden pairs.
pub(super) fn count_by_chunks(
    audiences: &mut Audiences,
    traffic: &mut Traffic,
    chunk: usize,
    count: impl Fn((usize, Columns<'_>)) -> (Vec<Needed>, u64) + Send + Sync,
) -> u64 {
    let Audiences { audience, copies, heard, .. } = audiences;
    let tasks = (audience.par_chunks_mut(chunk), copies.par_chunks_mut(chunk), heard.par_chunks_mut(chunk));
    let found: Vec<_> = tasks.into_par_iter().enumerate().with_max_len(4).map(count).collect();
    charge(traffic, found.iter().map(|task| &task.0));
    found.iter().map(|task| task.1).sum()
}
