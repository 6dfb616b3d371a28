//! The Gauss-Markov model.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

use super::bounce::Flight;
use super::{Leg, MobilityModel, Walker};
use crate::validate::{Checked, Valid, share, within};
use crate::world::limits::{SPEED_MPS, TIME_S};

/// Speed and heading change by small correlated steps. Players reflect off the walls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GaussMarkov {
    /// The correlation of speed, and of heading, from one step to the next: 0 forgets all, 1 never changes.
    pub alpha: f64,
    /// The mean speed.
    pub mean_speed_mps: f64,
    /// Standard deviation of the speed. A negative speed is walked backwards.
    pub speed_deviation_mps: f64,
    /// Standard deviation of the heading around the player's own mean heading.
    pub heading_deviation_deg: f64,
    /// The time between two changes.
    pub step_s: f64,
}

impl Default for GaussMarkov {
    fn default() -> Self {
        Self {
            alpha: 0.75,
            mean_speed_mps: 4.0,
            speed_deviation_mps: 1.0,
            heading_deviation_deg: 45.0,
            step_s: 1.0,
        }
    }
}

/// One player's state, as kept in its memory. Angles are in radians.
struct Gait {
    speed_mps: f64,
    mean_heading: f64,
    swerve: f64,
    left_s: f64,
}

impl Gait {
    fn walk(mut self, walker: &mut Walker) -> Leg {
        let (sin, cos) = libm::sincos(self.mean_heading + self.swerve);
        let flight =
            Flight { velocity_mps: [cos * self.speed_mps, sin * self.speed_mps], left_s: self.left_s };
        let (leg, turned) = flight.until_wall(walker);
        for (mirror, _) in [PI, 0.0].into_iter().zip(turned).filter(|&(_, turned)| turned) {
            (self.mean_heading, self.swerve) = ((mirror - self.mean_heading) % TAU, -self.swerve);
        }
        walker.memory =
            [self.speed_mps, self.mean_heading, self.swerve, self.left_s - leg.duration_s].map(|v| v as f32);
        leg
    }
}

impl GaussMarkov {
    pub(super) fn validate(&self) -> Checked {
        share("alpha", self.alpha)?;
        within("mean_speed_mps", self.mean_speed_mps, 0.0, SPEED_MPS)?;
        within("speed_deviation_mps", self.speed_deviation_mps, 0.0, SPEED_MPS)?;
        within("heading_deviation_deg", self.heading_deviation_deg, 0.0, 360.0)?;
        within("step_s", self.step_s, 1e-6, TIME_S)
    }

    pub(super) fn typical_leg_s(&self, across_m: f64) -> f64 {
        self.step_s.min(across_m / (self.mean_speed_mps + self.speed_deviation_mps))
    }

    /// Departures of speed and heading from their means, in the steady state.
    fn noise(&self, walker: &mut Walker) -> (f64, f64) {
        let [speed, heading] = walker.draws.normals();
        (speed * self.speed_deviation_mps, heading * self.heading_deviation_deg.to_radians())
    }
}

impl MobilityModel for Valid<GaussMarkov> {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        walker.at_m = walker.anywhere_m();
        let (faster_mps, swerve) = self.noise(walker);
        let (mean_heading, left_s) = (TAU * walker.draws.unit(), self.step_s * walker.draws.unit());
        Gait { speed_mps: self.mean_speed_mps + faster_mps, mean_heading, swerve, left_s }.walk(walker)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        let [speed_mps, mean_heading, swerve, left_s] = walker.memory.map(f64::from);
        if left_s > 0.0 {
            return Gait { speed_mps, mean_heading, swerve, left_s }.walk(walker);
        }
        let (noise, fresh) = (self.noise(walker), (1.0 - self.alpha * self.alpha).sqrt());
        let speed_mps =
            self.mean_speed_mps + self.alpha * (speed_mps - self.mean_speed_mps) + fresh * noise.0;
        Gait { speed_mps, mean_heading, swerve: self.alpha * swerve + fresh * noise.1, left_s: self.step_s }
            .walk(walker)
    }

    fn travel_speed_mps(&self, _: &mut Walker) -> f64 {
        self.mean_speed_mps.max(self.speed_deviation_mps).max(1e-6)
    }
}
