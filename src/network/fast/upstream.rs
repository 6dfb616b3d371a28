//! The copies that never reach a host, because the hosts before it are down or overloaded.
//!
//! The sums do not say who sends to whom, so that is learnt from the sampled deliveries.

use std::collections::VecDeque;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::memory::Memory;
use super::model::CHUNK;
use crate::hosting::{HostId, HostState};
use crate::network::load::Load;
use crate::stats::ratio;

/// Samples are kept for this long, up to this number.
const MEMORY_S: f64 = 1.0;
const MOST_SAMPLES: usize = 4096;

struct Sample {
    time_s: f64,
    /// Its sender plays on the first host.
    is_own: bool,
    hosts: Vec<HostId>,
}

/// Over the samples that pass a host.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// Those that come as copies, and how many of them are sent to it.
    copies: f64,
    sent: f64,
    /// Those that it delivers, and how many of them have come as copies.
    deliveries: f64,
    copied_deliveries: f64,
}

#[derive(Default)]
pub(super) struct Upstream {
    /// Some host lost part of what it was to pass on in the last tick.
    pub is_lossy: bool,
    samples: VecDeque<Sample>,
}

impl Upstream {
    /// Gives each host the share of its copies that will not come, and the share of its deliveries that need them.
    pub(super) fn spread(&mut self, load: &Load, memories: &mut [Memory]) {
        let (hosts, now_s) = (load.placement.hosts, load.world.time_s());
        let works = |id: HostId| hosts[id as usize].state == HostState::Working;
        let meets_failure = load.paths.iter().any(|path| !path.hosts.iter().all(|&id| works(id)));
        if !self.is_lossy && !meets_failure && self.samples.is_empty() {
            return;
        }
        // Routes change around a failure, so older ones then say nothing.
        self.samples.retain(|it| {
            !meets_failure && it.time_s > now_s - MEMORY_S && it.hosts.iter().all(|&id| works(id))
        });
        self.samples.extend(load.paths.iter().filter(|path| !path.hosts.is_empty()).map(|path| {
            let is_own = load.placement.connections.is_own_machine(path.sender, path.hosts[0]);
            Sample { time_s: now_s, is_own, hosts: path.hosts.clone() }
        }));
        let kept = if self.is_lossy || meets_failure { MOST_SAMPLES.max(load.paths.len()) } else { 0 };
        self.samples.drain(..self.samples.len().saturating_sub(kept));

        // A host that has just started has lost nothing yet.
        let passes = |id: HostId, share: fn(&Memory) -> f32| match &memories[id as usize] {
            _ if !works(id) => 0.0,
            memory if memory.kind == Some(hosts[id as usize].kind) => f64::from(share(memory)).min(1.0),
            _ => 1.0,
        };
        let (mut seen, mut all) = (HashMap::<HostId, Seen>::new(), Seen::default());
        for Sample { is_own, hosts, .. } in &self.samples {
            let mut left = if *is_own { 1.0 } else { passes(hosts[0], |it| it.updates_through) };
            for leg in hosts.windows(2).filter(|leg| leg[0] != leg[1]) {
                left *= passes(leg[0], |it| 1.0 - it.unsent_out);
                for sums in [seen.entry(leg[1]).or_default(), &mut all] {
                    (sums.copies, sums.sent) = (sums.copies + 1.0, sums.sent + left);
                }
                left *= passes(leg[1], |it| it.copies_passing);
            }
            let last = seen.entry(hosts[hosts.len() - 1]).or_default();
            last.deliveries += 1.0;
            last.copied_deliveries += f64::from(hosts.iter().any(|&id| id != hosts[0]));
        }
        let mean = ratio(all.copies - all.sent, all.copies);
        let reset = |memory: &mut Memory| (memory.unsent_in, memory.copied_share) = (mean as f32, None);
        memories.par_iter_mut().with_min_len(CHUNK).for_each(reset);
        for (&id, seen) in &seen {
            let memory = &mut memories[id as usize];
            // The mean counts as one more sample, which steadies a host that has few.
            memory.unsent_in = ((seen.copies - seen.sent + mean) / (seen.copies + 1.0)) as f32;
            memory.copied_share =
                (seen.deliveries >= 16.0).then(|| (seen.copied_deliveries / seen.deliveries) as f32);
        }
    }
}
