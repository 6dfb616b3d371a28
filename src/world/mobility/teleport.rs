//! Teleports between places.

use serde::{Deserialize, Serialize};

use super::places::{Places, SPREADS_ACROSS};
use super::trips::Trips;
use super::{Leg, MobilityModel, Start, Walker};
use crate::plane::distance_m;
use crate::validate::{Checked, positive};
use crate::world::Terrain;

/// Players stroll about one place, and now and then jump to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Teleport {
    /// How many places there are.
    pub count: u32,
    /// The place of rank k is picked in proportion to k to the power of minus this.
    pub zipf: f64,
    /// Where the first places are, as fractions of the world's size. The rest lie at random.
    pub at: Vec<(f64, f64)>,
    /// Standard deviation of waypoints around a place, on each axis.
    pub spread_m: f64,
    /// The mean time between two jumps, which is exponential. A jump may land in the same place.
    pub stay_s: f64,
    /// Each trip's speed is uniform between these. The lowest must be above 0.
    pub speed_mps: (f64, f64),
    /// Each pause is uniform between these.
    pub pause_s: (f64, f64),
}

impl Default for Teleport {
    fn default() -> Self {
        Self {
            count: 8,
            zipf: 1.0,
            at: Vec::new(),
            spread_m: 60.0,
            stay_s: 300.0,
            speed_mps: (3.0, 7.0),
            pause_s: (0.0, 30.0),
        }
    }
}

impl Teleport {
    fn trips(&self) -> Trips {
        Trips { speed_mps: self.speed_mps, pause_s: self.pause_s }
    }

    pub(super) fn validate(&self) -> Checked {
        Places::validate(self.count, &self.at, self.zipf, self.spread_m)?;
        positive("stay_s", self.stay_s, 1e12)?;
        self.trips().validate()
    }

    pub(super) fn typical_leg_s(&self, trip_m: f64) -> f64 {
        self.trips().typical_leg_s(self.spread_m.min(trip_m)).min(self.stay_s)
    }

    pub(super) fn model(
        &self,
        seed: u64,
        size_m: [f64; 2],
        terrain: Option<&Terrain>,
    ) -> impl MobilityModel + use<> {
        Model {
            settings: self.clone(),
            places: Places::new(seed, size_m, terrain, self.count, &self.at, self.zipf),
        }
    }
}

struct Model {
    settings: Teleport,
    places: Places,
}

/// In a walker's memory: the rank of its place, and whether its leg ends in a jump.
const PLACE: usize = 0;
const JUMPS: usize = 1;

impl Model {
    fn waypoint(&self, walker: &mut Walker) -> [f64; 2] {
        walker.near_m(self.places.centres_m[walker.memory[PLACE] as usize], self.settings.spread_m)
    }

    /// An exponential wait has no memory, so it can be drawn afresh for each leg.
    fn until_jump(&self, walker: &mut Walker, leg: Leg) -> Leg {
        let (leg, wait_s) = (walker.measured(leg), self.settings.stay_s * walker.draws.exponential());
        walker.memory[JUMPS] = f32::from(wait_s < leg.duration_s);
        if wait_s < leg.duration_s { walker.part(leg, 0.0, wait_s / leg.duration_s) } else { leg }
    }
}

impl MobilityModel for Model {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        walker.memory[PLACE] = self.places.popularity.pick(walker.draws.unit()) as f32;
        let longest_m = distance_m([0.0; 2], walker.size_m).min(SPREADS_ACROSS * self.settings.spread_m);
        let leg =
            self.settings.trips().first_leg(walker, Start::Steady, longest_m, |walker| self.waypoint(walker));
        self.until_jump(walker, leg)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        if walker.memory[JUMPS] != 0.0 {
            return self.first_leg(walker);
        }
        let leg = self.settings.trips().next_leg(walker, |walker| self.waypoint(walker));
        self.until_jump(walker, leg)
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        walker.draws.between(self.settings.speed_mps)
    }

    fn leg_back(&self, walker: &mut Walker, _: f64) -> Leg {
        self.first_leg(walker)
    }
}
