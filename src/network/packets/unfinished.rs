//! What is still on its way from each tick, so that no station is forgotten too soon.

use std::collections::VecDeque;

/// How many things that were begun in each tick are not over yet.
#[derive(Default)]
pub(super) struct Unfinished {
    first_tick: u64,
    counts: VecDeque<u64>,
}

impl Unfinished {
    #[inline]
    pub(super) fn begin(&mut self, tick: u64) {
        self.first_tick = if self.counts.is_empty() { tick } else { self.first_tick };
        let at = (tick - self.first_tick) as usize;
        self.counts.resize(self.counts.len().max(at + 1), 0);
        self.counts[at] += 1;
    }

    #[inline]
    pub(super) fn end(&mut self, tick: u64) {
        self.counts[(tick - self.first_tick) as usize] -= 1;
    }

    /// The first tick, up to the present one, of which anything is left.
    pub(super) fn oldest_tick(&mut self, tick: u64) -> u64 {
        while self.first_tick < tick && self.counts.front().is_none_or(|&count| count == 0) {
            self.counts.pop_front();
            self.first_tick += 1;
        }
        self.first_tick
    }
}
