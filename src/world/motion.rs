//! An entity's state, as a message holds it.

/// Where an entity is at some time, and how it moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Motion {
    pub time_s: f64,
    pub at_m: [f64; 2],
    pub velocity_mps: [f64; 2],
}

impl Motion {
    /// At another time, had it gone straight on.
    #[inline]
    pub(crate) fn at(self, time_s: f64) -> Self {
        let at_m = [0, 1].map(|axis| self.at_m[axis] + self.velocity_mps[axis] * (time_s - self.time_s));
        Self { time_s, at_m, ..self }
    }

    #[inline]
    pub(crate) fn distance_m(&self, to_m: [f64; 2]) -> f64 {
        crate::plane::distance_m(self.at_m, to_m)
    }
}
