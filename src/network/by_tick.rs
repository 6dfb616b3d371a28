//! Things that belong to this tick or a later one.

use std::collections::BTreeMap;

pub(super) struct ByTick<T> {
    tick_hz: f64,
    tick: u64,
    until_s: f64,
    present: T,
    later: BTreeMap<u64, T>,
}

impl<T: Default> ByTick<T> {
    /// At tick 0.
    pub(super) fn new(tick_hz: f64) -> Self {
        Self { tick_hz, tick: 0, until_s: 1.0 / tick_hz, present: T::default(), later: BTreeMap::new() }
    }

    /// That of the tick which holds this time. The past counts as the present.
    #[inline]
    pub(super) fn at(&mut self, at_s: f64) -> &mut T {
        if at_s < self.until_s {
            return &mut self.present;
        }
        self.later.entry(((at_s * self.tick_hz) as u64).max(self.tick + 1)).or_default()
    }

    /// Moves on to a tick, which must not be past the next that has anything.
    pub(super) fn open(&mut self, tick: u64) {
        (self.tick, self.until_s) = (tick, (tick + 1) as f64 / self.tick_hz);
        self.present = self.later.remove(&tick).unwrap_or_else(|| std::mem::take(&mut self.present));
    }

    pub(super) fn take(&mut self) -> T {
        std::mem::take(&mut self.present)
    }

    pub(super) fn until_s(&self) -> f64 {
        self.until_s
    }

    /// The first later tick that has anything.
    pub(super) fn next_tick(&self) -> Option<u64> {
        self.later.keys().next().copied()
    }

    pub(super) fn later(&self) -> impl Iterator<Item = &T> {
        self.later.values()
    }
}
