//! A player's present leg, as the columns keep it.

use super::mobility::Memory;

/// The end of a rest that has none. Unlike infinity, it gives 0 when multiplied by no velocity.
pub(super) const NEVER_S: f64 = 1e300;

/// A leg as it is stored. Positions are measured back from its end, so no error builds up from tick to tick.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Course {
    pub to_m: [f64; 2],
    pub velocity_mps: [f64; 2],
    pub end_s: f64,
    /// Legs so far; in a trace, samples passed.
    pub legs: u32,
    pub memory: Memory,
    pub trip: Trip,
}

/// On a map, where the legs that are still to come lead. With no speed, there are none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trip {
    pub goal_m: [f64; 2],
    pub speed_mps: f64,
}

impl Course {
    /// Goes on with a straight leg. One too short to have a velocity is a jump.
    #[inline]
    pub fn then(self, from_m: [f64; 2], to_m: [f64; 2], duration_s: f64) -> Self {
        let velocity_mps = [0, 1]
            .map(|axis| if duration_s > 1e-100 { (to_m[axis] - from_m[axis]) / duration_s } else { 0.0 });
        Self { to_m, velocity_mps, end_s: (self.end_s + duration_s).min(NEVER_S), ..self }
    }

    pub fn at_m(&self, time_s: f64, size_m: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| along(self.to_m[axis], self.velocity_mps[axis], self.end_s - time_s, size_m[axis]))
    }
}

/// One coordinate, some time before the end of a leg. The bounds only catch rounding.
#[inline(always)]
pub(super) fn along(to_m: f64, velocity_mps: f64, left_s: f64, side_m: f64) -> f64 {
    let at_m = to_m - velocity_mps * left_s;
    let at_m = if at_m > 0.0 { at_m } else { 0.0 };
    if at_m < side_m { at_m } else { side_m }
}
