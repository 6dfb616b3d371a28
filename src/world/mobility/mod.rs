//! How players move: one file for each model.

mod bounce;
mod gauss_markov;
mod hotspots;
mod kept_trace;
mod levy;
mod mixed;
mod model;

mod parties;
mod places;
mod random_walk;
mod stationary;

mod teleport;
mod trace;
mod trips;
mod waypoint;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use gauss_markov::GaussMarkov;
pub use hotspots::Hotspots;
pub use levy::LevyWalk;
pub use mixed::{Mixed, MixedPart};
pub use model::{Leg, MobilityModel, Walker};
pub(super) use model::{Memory, Pace};

pub use parties::Parties;
pub(super) use places::validate_place;
pub use random_walk::RandomWalk;
pub use stationary::Stationary;

pub use teleport::Teleport;

pub use trace::TraceMobility;
pub(crate) use trace::TraceSize;
pub(super) use trace::peak_of;
pub use trips::Start;
pub(super) use trips::validate_speeds;
pub use waypoint::RandomWaypoint;

use crate::validate::{Checked, Valid, under};
use crate::world::Terrain;

/// How players move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a scenario holds only a few")]
pub enum Mobility {
    /// Players stand still.
    Static(Stationary),
    /// Straight trips between uniformly random points.
    RandomWaypoint(RandomWaypoint),
    /// Trips that favour a few places, which may drift.
    Hotspots(Hotspots),
    /// Steps in random directions.
    RandomWalk(RandomWalk),
    /// Speed and heading that change smoothly.
    GaussMarkov(GaussMarkov),
    /// Flights and pauses with heavy tails.
    LevyWalk(LevyWalk),
    /// Groups that follow a leader.
    Parties(Parties),
    /// Jumps between places.
    Teleport(Teleport),
    /// Several models, each for a share of the players.
    Mixed(Mixed),
    /// Recorded movement from a file.
    Trace(TraceMobility),
}

impl Default for Mobility {
    fn default() -> Self {
        Self::RandomWaypoint(RandomWaypoint::default())
    }
}

impl Mobility {
    /// Each variant's name, and what it is.
    #[doc(hidden)]
    pub const KINDS: &[(&str, &str)] = &[
        ("Static", "Players stand still at uniformly random places"),
        ("RandomWaypoint", "Straight trips between uniformly random points, with pauses"),
        ("Hotspots", "Trips that favour a few places of Zipf popularity, which may drift"),
        ("RandomWalk", "Steps in random directions, reflecting off the walls"),
        ("GaussMarkov", "Speed and heading that change by correlated steps"),
        ("LevyWalk", "Flights and pauses whose lengths follow truncated power laws"),
        ("Parties", "Groups that keep formation around a leader"),
        ("Teleport", "Strolls about a place, and jumps between places of Zipf popularity"),
        ("Mixed", "Several models, each for a share of the players"),
        ("Trace", "Recorded movement from a file, optionally tiled into a large world"),
    ];

    pub(crate) fn validate(&self) -> Checked {
        match self {
            Self::Static(_) => Ok(()),
            Self::RandomWaypoint(model) => model.trips().validate(),
            Self::Hotspots(model) => model.validate(),
            Self::RandomWalk(model) => model.validate(),
            Self::GaussMarkov(model) => model.validate(),
            Self::LevyWalk(model) => model.validate(),
            Self::Parties(model) => model.validate(),
            Self::Teleport(model) => model.validate(),
            Self::Mixed(model) => model.validate(),
            Self::Trace(trace) => trace.validate(),
        }
    }

    pub(super) fn check_places(&self, terrain: &Terrain) -> Checked {
        match self {
            Self::Hotspots(Hotspots { at, .. }) | Self::Teleport(Teleport { at, .. }) => at
                .iter()
                .enumerate()
                .try_for_each(|(index, &at)| terrain.check_place(&format!("at.{index}"), at)),
            Self::Mixed(mix) => mix.parts.iter().enumerate().try_for_each(|(index, part)| {
                under(format_args!("parts.{index}.model"), part.model.check_places(terrain))
            }),
            _ => Ok(()),
        }
    }

    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let Self::Trace(trace) = self else { return Vec::new() };
        [&mut trace.path].into_iter().chain(trace.format.companion_mut()).collect()
    }

    /// Roughly how long a leg lasts, to refuse a run that would spend its time turning.
    pub(super) fn typical_leg_s(&self, size_m: [f64; 2]) -> f64 {
        let (trip_m, across_m) = (size_m[0].max(size_m[1]) / 3.0, size_m[0].min(size_m[1]));
        match self {
            Self::Static(_) | Self::Trace(_) => f64::INFINITY,
            Self::RandomWaypoint(model) => model.trips().typical_leg_s(trip_m),
            Self::Hotspots(model) => model.typical_leg_s(trip_m),
            Self::RandomWalk(model) => model.typical_leg_s(across_m),
            Self::GaussMarkov(model) => model.typical_leg_s(across_m),
            Self::LevyWalk(model) => model.typical_leg_s(across_m),
            Self::Parties(model) => model.trips().typical_leg_s(trip_m),
            Self::Teleport(model) => model.typical_leg_s(trip_m),
            Self::Mixed(mix) => {
                mix.parts.iter().map(|part| part.model.typical_leg_s(size_m)).fold(f64::INFINITY, f64::min)
            }
        }
    }

    /// A trace is played back instead, and never asked for legs.
    pub(super) fn model(
        &self,
        seed: u64,
        size_m: [f64; 2],
        terrain: Option<&Terrain>,
    ) -> Box<dyn MobilityModel> {
        match self {
            Self::Static(_) | Self::Trace(_) => Box::new(Valid(Stationary {})),
            Self::RandomWaypoint(model) => Box::new(Valid(model.clone())),
            Self::Hotspots(model) => Box::new(model.model(seed, size_m, terrain)),
            Self::RandomWalk(model) => Box::new(Valid(model.clone())),
            Self::GaussMarkov(model) => Box::new(Valid(model.clone())),
            Self::LevyWalk(model) => Box::new(Valid(model.clone())),
            Self::Parties(model) => Box::new(model.model(seed)),
            Self::Teleport(model) => Box::new(model.model(seed, size_m, terrain)),
            Self::Mixed(model) => Box::new(model.model(seed, size_m, terrain)),
        }
    }
}
