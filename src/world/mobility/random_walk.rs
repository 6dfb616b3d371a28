//! The random walk.

use serde::{Deserialize, Serialize};

use super::bounce::Flight;
use super::{Leg, MobilityModel, Walker};
use crate::validate::{Checked, Valid, positive, range};
use crate::world::limits::{SPEED_MPS, TIME_S};

/// Players go in a random direction for a while, then in another, and reflect off the walls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RandomWalk {
    /// Each step's speed is uniform between these.
    pub speed_mps: (f64, f64),
    /// Each step's duration is uniform between these.
    pub step_s: (f64, f64),
}

impl Default for RandomWalk {
    fn default() -> Self {
        Self { speed_mps: (1.0, 7.0), step_s: (5.0, 15.0) }
    }
}

impl RandomWalk {
    pub(super) fn validate(&self) -> Checked {
        range("speed_mps", self.speed_mps, 0.0, SPEED_MPS)?;
        positive("speed_mps", self.speed_mps.1, SPEED_MPS)?;
        range("step_s", self.step_s, 0.0, TIME_S)?;
        positive("step_s", self.step_s.1, TIME_S)
    }

    pub(super) fn typical_leg_s(&self, across_m: f64) -> f64 {
        (0.5 * (self.step_s.0 + self.step_s.1)).min(across_m / self.speed_mps.1)
    }

    fn step(&self, walker: &mut Walker, duration_s: f64) -> Leg {
        let speed_mps = walker.draws.between(self.speed_mps);
        Flight::anywhere(walker, speed_mps, duration_s).fly(walker)
    }
}

impl MobilityModel for Valid<RandomWalk> {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        walker.at_m = walker.anywhere_m();
        let left_s = walker.draws.by_size(self.step_s) * walker.draws.unit();
        self.step(walker, left_s)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        if let Some(flight) = Flight::remembered(walker) {
            return flight.fly(walker);
        }
        let duration_s = walker.draws.between(self.step_s);
        self.step(walker, duration_s)
    }

    fn travel_speed_mps(&self, _: &mut Walker) -> f64 {
        0.5 * (self.speed_mps.0 + self.speed_mps.1)
    }
}
