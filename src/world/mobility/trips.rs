//! Walking from waypoint to waypoint with pauses between, wherever a model puts the waypoints.

use serde::{Deserialize, Serialize};

use super::{Leg, Walker};
use crate::validate::{Checked, range, require};
use crate::world::draws::power_law_mean;
use crate::world::limits::{SPEED_MPS, TIME_S};

/// Bounds the search for a steady-state trip. It is reached only if trips are hundreds of times shorter than they can be.
const MOST_TRIES: usize = 2_000;

/// How players are placed when they appear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Start {
    /// As if they had always been moving, so that no statistic drifts.
    #[default]
    Steady,
    /// Anywhere alike, at the start of a trip.
    Uniform,
}

pub(in crate::world) fn validate_speeds(speed_mps: (f64, f64)) -> Checked {
    range("speed_mps", speed_mps, 0.0, SPEED_MPS)?;
    require(speed_mps.0 >= 1e-6, "speed_mps", || {
        "a lowest speed of 0 has no steady state: ever more players get stuck on slow trips, and the mean speed \
         decays towards 0; allowed: 0.000001 or more (for players that stand still, use Static)"
            .into()
    })
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Trips {
    pub speed_mps: (f64, f64),
    pub pause_s: (f64, f64),
}

impl Trips {
    pub fn validate(self) -> Checked {
        validate_speeds(self.speed_mps)?;
        range("pause_s", self.pause_s, 0.0, TIME_S)
    }

    /// Roughly, for trips of about this length.
    pub fn typical_leg_s(self, trip_m: f64) -> f64 {
        trip_m / self.speed_mps.1 + 0.25 * (self.pause_s.0 + self.pause_s.1)
    }

    pub fn trip(self, walker: &mut Walker, to_m: [f64; 2]) -> Leg {
        Leg::walk(walker.at_m, to_m, walker.draws.between(self.speed_mps))
    }

    pub fn next_leg(self, walker: &mut Walker, waypoint: impl Fn(&mut Walker) -> [f64; 2]) -> Leg {
        if walker.was_moving() && self.pause_s.1 > 0.0 {
            return Leg::rest(walker.at_m, walker.draws.between(self.pause_s));
        }
        let to_m = walker.within_reach_m(walker.at_m, waypoint);
        self.trip(walker, to_m)
    }

    /// On open ground, no two waypoints may be further apart than `longest_m`.
    pub fn first_leg(
        self,
        walker: &mut Walker,
        start: Start,
        longest_m: f64,
        waypoint: impl Fn(&mut Walker) -> [f64; 2],
    ) -> Leg {
        match start {
            Start::Steady => {
                let (leg, gone) = (self.leg_under_way(walker, longest_m, waypoint), walker.draws.unit());
                walker.part(leg, gone, 1.0)
            }
            Start::Uniform => {
                walker.at_m = walker.anywhere_m();
                let to_m = walker.within_reach_m(walker.at_m, waypoint);
                self.trip(walker, to_m)
            }
        }
    }

    /// The whole of the leg that a look at a random time finds: each is as likely as it is long in time.
    pub fn leg_under_way(
        self,
        walker: &mut Walker,
        longest_m: f64,
        waypoint: impl Fn(&mut Walker) -> [f64; 2],
    ) -> Leg {
        let ((low_s, high_s), longest_m) =
            (self.pause_s, walker.terrain.as_ref().map_or(longest_m, |it| it.longest_m()));
        // The harmonic mean of a uniform speed is the mean of one weighted by slowness.
        let (pause_s, longest_s) = (0.5 * (low_s + high_s), longest_m / power_law_mean(self.speed_mps, -1.0));
        let mut best = (-1.0, [0.0; 2], [0.0; 2]);
        // The first draw decides the part of a map, or those with longer trips would get more than their share.
        let home_m = waypoint(walker);
        for nth in 0..MOST_TRIES {
            let from_m = if nth == 0 { home_m } else { walker.within_reach_m(home_m, &waypoint) };
            if walker.draws.unit() * (pause_s + longest_s) < pause_s {
                return Leg::rest(from_m, walker.draws.by_size(self.pause_s));
            }
            let to_m = walker.within_reach_m(home_m, &waypoint);
            let merit_m = walker.way_m(from_m, to_m) / (1.0 - walker.draws.unit());
            if merit_m > best.0 {
                best = (merit_m, from_m, to_m);
            }
            if merit_m >= longest_m {
                break;
            }
        }
        Leg::walk(best.1, best.2, walker.draws.power_law(self.speed_mps, -1.0))
    }
}
