//! The random waypoint model.

use serde::{Deserialize, Serialize};

use super::trips::Trips;
use super::{Leg, MobilityModel, Start, Walker};
use crate::plane::distance_m;
use crate::validate::Valid;

/// Players walk straight to a uniformly random point, pause, and pick another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RandomWaypoint {
    /// Each trip's speed is uniform between these. The lowest must be above 0.
    pub speed_mps: (f64, f64),
    /// Each pause is uniform between these.
    pub pause_s: (f64, f64),
    /// How players are placed when they appear.
    pub start: Start,
}

impl Default for RandomWaypoint {
    fn default() -> Self {
        Self { speed_mps: (1.0, 7.0), pause_s: (0.0, 0.0), start: Start::Steady }
    }
}

impl RandomWaypoint {
    pub(super) fn trips(&self) -> Trips {
        Trips { speed_mps: self.speed_mps, pause_s: self.pause_s }
    }
}

impl MobilityModel for Valid<RandomWaypoint> {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        self.trips().first_leg(walker, self.start, distance_m([0.0; 2], walker.size_m), Walker::anywhere_m)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        self.trips().next_leg(walker, Walker::anywhere_m)
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        walker.draws.between(self.speed_mps)
    }

    fn uses_memory(&self) -> bool {
        false
    }
}
