//! How a followed host's latest jobs fared, for the sampled deliveries to take their waits from.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::train::Train;
use crate::random::{Stream, unit};
use crate::world::PlayerId;

/// For each pool: jobs of earlier ticks are kept only to make up this number. A host's own tick stands for many updates.
pub(super) const LEAST_JOBS: [usize; 3] = [24, 24, 1];

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::network::fast) struct Served {
    /// Neither the downlink nor the CPU dropped it.
    pub is_taken: bool,
    pub downlink_s: f32,
    /// Until its train begins to be made.
    pub cpu_s: f32,
    pub train: Train,
}

/// Jobs, each to be drawn in proportion to a weight.
#[derive(Default)]
pub(super) struct Pool {
    /// With the weights so far, its own included.
    jobs: VecDeque<(f64, Served)>,
    before: f64,
}

impl Pool {
    pub(super) fn add(&mut self, served: Served, weight: f32) {
        if weight > 0.0 {
            self.jobs
                .push_back((self.jobs.back().map_or(self.before, |last| last.0) + f64::from(weight), served));
        }
    }

    /// Keeps this many of the latest jobs.
    pub(super) fn keep(&mut self, latest: usize) {
        let old = self.jobs.len().saturating_sub(latest);
        self.before = self.jobs.drain(..old).next_back().map_or(self.before, |last| last.0);
    }

    pub(super) fn len(&self) -> usize {
        self.jobs.len()
    }

    pub(super) fn draw(&self, random: &mut Stream) -> Option<Served> {
        let drawn = self.before + unit(random) * (self.jobs.back()?.0 - self.before);
        self.jobs.get(self.jobs.partition_point(|job| job.0 < drawn)).map(|job| job.1)
    }
}

#[derive(Default)]
pub(super) struct History {
    /// One recent job of each sender, at each depth in its tree, with its time.
    pub by_sender: HashMap<(PlayerId, u32), (f64, Served)>,
    /// Jobs by their deliveries here, jobs by those further on, and the host's own ticks by theirs.
    pub pools: [Pool; 3],
}
