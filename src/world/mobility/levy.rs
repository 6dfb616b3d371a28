//! The truncated Lévy walk.

use serde::{Deserialize, Serialize};

use super::bounce::Flight;
use super::{Leg, MobilityModel, Walker, validate_speeds};
use crate::validate::{Checked, Valid, range, require, within};
use crate::world::draws::power_law_mean;
use crate::world::limits::{LEAST_M, SIDE_M, TIME_S};

/// Many short flights and a few very long ones, with pauses of the same kind. Players reflect off the walls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LevyWalk {
    /// The shortest and the longest flight.
    pub flight_m: (f64, f64),
    /// A flight's density falls as its length to the power of 1 plus this.
    pub flight_exponent: f64,
    /// The shortest and the longest pause; `(0, 0)` for none.
    pub pause_s: (f64, f64),
    /// A pause's density falls as its length to the power of 1 plus this.
    pub pause_exponent: f64,
    /// Each flight's speed is uniform between these. The lowest must be above 0.
    pub speed_mps: (f64, f64),
}

impl Default for LevyWalk {
    fn default() -> Self {
        Self {
            flight_m: (5.0, 1000.0),
            flight_exponent: 1.0,
            pause_s: (1.0, 300.0),
            pause_exponent: 1.0,
            speed_mps: (1.0, 7.0),
        }
    }
}

impl LevyWalk {
    pub(super) fn validate(&self) -> Checked {
        range("flight_m", self.flight_m, LEAST_M, SIDE_M)?;
        within("flight_exponent", self.flight_exponent, 0.0, 10.0)?;
        range("pause_s", self.pause_s, 0.0, TIME_S)?;
        require(self.pause_s.0 >= 1e-6 || !self.pauses(), "pause_s", || {
            "begins at 0, where a power law cannot; give a shortest pause above 0, or (0, 0) for none".into()
        })?;
        within("pause_exponent", self.pause_exponent, 0.0, 10.0)?;
        validate_speeds(self.speed_mps)
    }

    pub(super) fn typical_leg_s(&self, across_m: f64) -> f64 {
        (self.mean_flight_m() / self.speed_mps.1 + self.mean_pause_s()).min(across_m / self.speed_mps.1)
    }

    fn pauses(&self) -> bool {
        self.pause_s.1 > 0.0
    }

    fn mean_flight_m(&self) -> f64 {
        power_law_mean(self.flight_m, -1.0 - self.flight_exponent)
    }

    fn mean_pause_s(&self) -> f64 {
        if self.pauses() { power_law_mean(self.pause_s, -1.0 - self.pause_exponent) } else { 0.0 }
    }
}

impl MobilityModel for Valid<LevyWalk> {
    /// A look at a random time finds each leg in proportion to its duration, which raises each law's power by one.
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        (walker.at_m, walker.memory) = (walker.anywhere_m(), Default::default());
        let (pause_s, flight_s) =
            (self.mean_pause_s(), self.mean_flight_m() / power_law_mean(self.speed_mps, -1.0));
        let (draws, at_m) = (&mut walker.draws, walker.at_m);
        if draws.unit() * (pause_s + flight_s) < pause_s {
            return Leg::rest(at_m, draws.power_law(self.pause_s, -self.pause_exponent) * draws.unit());
        }
        let left_m = draws.power_law(self.flight_m, -self.flight_exponent) * draws.unit();
        let speed_mps = draws.power_law(self.speed_mps, -1.0);
        Flight::anywhere(walker, speed_mps, left_m / speed_mps).fly(walker)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        if let Some(flight) = Flight::remembered(walker) {
            return flight.fly(walker);
        }
        if walker.was_moving() && self.pauses() {
            return Leg::rest(walker.at_m, walker.draws.power_law(self.pause_s, -1.0 - self.pause_exponent));
        }
        let length_m = walker.draws.power_law(self.flight_m, -1.0 - self.flight_exponent);
        let speed_mps = walker.draws.between(self.speed_mps);
        Flight::anywhere(walker, speed_mps, length_m / speed_mps).fly(walker)
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        walker.draws.between(self.speed_mps)
    }
}
