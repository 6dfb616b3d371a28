//! The stretch of simulated time over which a load is taken. It does not depend on the tick.

/// What is this old counts 1/e as much as what is new.
const MEMORY_S: f64 = 1.0;

/// Turns amounts by tick into a rate. At a run's start it spans only the time so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    tick_s: f64,
    kept: f64,
    span_s: f64,
}

impl Window {
    pub(crate) fn new(tick_hz: f64) -> Self {
        Self { tick_s: 1.0 / tick_hz, kept: libm::exp(-1.0 / (tick_hz * MEMORY_S)), span_s: 0.0 }
    }

    /// Once in each tick.
    pub(crate) fn advance(&mut self) {
        self.span_s = self.span_s * self.kept + self.tick_s;
    }

    /// The share of a sum that the next tick keeps.
    #[inline(always)]
    pub(crate) fn kept(&self) -> f64 {
        self.kept
    }

    /// Adds a tick's amount to a sum, and gives the amount a second.
    #[inline(always)]
    pub(crate) fn add(&self, sum: &mut f64, amount: f64) -> f64 {
        *sum = *sum * self.kept + amount;
        self.per_s(*sum)
    }

    #[inline(always)]
    pub(crate) fn per_s(&self, sum: f64) -> f64 {
        sum / self.span_s
    }
}
