//! Random waypoints that favour a few places.

use serde::{Deserialize, Serialize};

use super::model::mirrored;
use super::places::{Places, SPREADS_ACROSS};
use super::trips::Trips;
use super::{Leg, MobilityModel, Start, Walker};
use crate::plane::distance_m;
use crate::random::Purpose;
use crate::validate::{Checked, share, within};
use crate::world::limits::SPEED_MPS;
use crate::world::{Draws, Terrain};

const DRIFT: Purpose = Purpose::named("drift");

/// Random waypoint movement in which a share of the waypoints fall near hotspots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hotspots {
    /// How many hotspots there are.
    pub count: u32,
    /// The hotspot of rank k is picked in proportion to k to the power of minus this.
    pub zipf: f64,
    /// Share of the waypoints that fall near a hotspot; the rest fall anywhere.
    pub share: f64,
    /// Standard deviation of waypoints around a hotspot, on each axis.
    pub spread_m: f64,
    /// Each trip's speed is uniform between these. The lowest must be above 0.
    pub speed_mps: (f64, f64),
    /// Each pause is uniform between these.
    pub pause_s: (f64, f64),
    /// Where the first hotspots are, as fractions of the world's size. The rest are placed at random.
    pub at: Vec<(f64, f64)>,
    /// Hotspots move in straight lines at this speed, and bounce off the walls.
    pub drift_mps: f64,
    /// The direction of the drift, anticlockwise from the x axis; by default random for each hotspot.
    pub drift_heading_deg: Option<f64>,
    /// How players are placed when they appear.
    pub start: Start,
}

impl Default for Hotspots {
    fn default() -> Self {
        Self {
            count: 8,
            zipf: 1.0,
            share: 0.7,
            spread_m: 120.0,
            speed_mps: (3.0, 7.0),
            pause_s: (0.0, 30.0),
            at: Vec::new(),
            drift_mps: 0.0,
            drift_heading_deg: None,
            start: Start::Steady,
        }
    }
}

impl Hotspots {
    fn trips(&self) -> Trips {
        Trips { speed_mps: self.speed_mps, pause_s: self.pause_s }
    }

    pub(super) fn validate(&self) -> Checked {
        Places::validate(self.count, &self.at, self.zipf, self.spread_m)?;
        share("share", self.share)?;
        within("drift_mps", self.drift_mps, 0.0, SPEED_MPS)?;
        within("drift_heading_deg", self.drift_heading_deg.unwrap_or(0.0), -360.0, 360.0)?;
        self.trips().validate()
    }

    pub(super) fn typical_leg_s(&self, trip_m: f64) -> f64 {
        self.trips().typical_leg_s(self.share * self.spread_m.min(trip_m) + (1.0 - self.share) * trip_m)
    }

    pub(super) fn model(
        &self,
        seed: u64,
        size_m: [f64; 2],
        terrain: Option<&Terrain>,
    ) -> impl MobilityModel + use<> {
        let drift_mps = |rank: u32| {
            let given = self.drift_heading_deg.map(|degrees| libm::sincos(degrees.to_radians()));
            let random = || Draws(DRIFT.stream(seed, rank.into(), 0)).direction();
            given.map_or_else(random, |(sin, cos)| [cos, sin]).map(|part| part * self.drift_mps)
        };
        let places = Places::new(seed, size_m, terrain, self.count, &self.at, self.zipf);
        let mut longest_m = distance_m([0.0; 2], size_m);
        if self.count == 1 && self.share == 1.0 {
            longest_m = longest_m.min(SPREADS_ACROSS * self.spread_m);
        }
        Model {
            settings: self.clone(),
            places,
            drifts_mps: (0..self.count).map(drift_mps).collect(),
            longest_m,
        }
    }
}

struct Model {
    settings: Hotspots,
    places: Places,
    drifts_mps: Vec<[f64; 2]>,
    longest_m: f64,
}

impl Model {
    fn waypoint(&self, walker: &mut Walker) -> [f64; 2] {
        if walker.draws.unit() >= self.settings.share {
            return walker.anywhere_m();
        }
        let rank = self.places.popularity.pick(walker.draws.unit());
        let (start_m, drift_mps) = (self.places.centres_m[rank], self.drifts_mps[rank]);
        let centre_m =
            [0, 1].map(|axis| mirrored(start_m[axis] + drift_mps[axis] * walker.time_s, walker.size_m[axis]));
        walker.near_m(centre_m, self.settings.spread_m)
    }
}

impl MobilityModel for Model {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        self.settings
            .trips()
            .first_leg(walker, self.settings.start, self.longest_m, |walker| self.waypoint(walker))
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        self.settings.trips().next_leg(walker, |walker| self.waypoint(walker))
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        walker.draws.between(self.settings.speed_mps)
    }

    fn uses_memory(&self) -> bool {
        false
    }
}
