//! What a mobility model is: a source of straight legs.

use std::sync::Arc;

use crate::plane::distance_m;
use crate::world::{Draws, Terrain};

/// Bounds the search for a point on the ground, or within reach.
const MOST_DRAWS: usize = 200;

/// What a model may keep for each player.
pub(in crate::world) type Memory = [f32; 4];

/// A way of moving, asked for a player's next straight leg whenever the last one ends.
///
/// A model is called from many threads and in no fixed order. If it takes all its randomness from
/// [`Walker::draws`] and keeps its state in [`Walker::memory`], the same seed gives the same run.
///
/// On a map, a leg follows the shortest path between the ground nearest to its ends. One made by [`Leg::walk`] keeps its
/// speed, and one made by [`Leg::timed`] its time.
///
/// ```
/// use hexpeer::world::{Leg, MobilityModel, Walker};
///
/// /// Everyone paces between the west and east walls.
/// struct Patrol;
///
/// impl MobilityModel for Patrol {
///     fn first_leg(&self, walker: &mut Walker) -> Leg {
///         walker.at_m = walker.anywhere_m();
///         self.next_leg(walker)
///     }
///
///     fn next_leg(&self, walker: &mut Walker) -> Leg {
///         let wall_m = if walker.velocity_mps[0] > 0.0 { 0.0 } else { walker.size_m[0] };
///         Leg::walk(walker.at_m, [wall_m, walker.at_m[1]], 3.0)
///     }
/// }
/// ```
pub trait MobilityModel: Send + Sync {
    /// Where a player appears, and what it does first.
    fn first_leg(&self, walker: &mut Walker) -> Leg;

    /// What it does next. A leg that does not begin at [`Walker::at_m`] is a jump.
    fn next_leg(&self, walker: &mut Walker) -> Leg;

    /// How fast it goes to a gathering and back, unless the event says so.
    fn travel_speed_mps(&self, _walker: &mut Walker) -> f64 {
        5.0
    }

    /// The leg on which it leaves a gathering: by default, to a place where it might have appeared.
    fn leg_back(&self, walker: &mut Walker, speed_mps: f64) -> Leg {
        let from_m = walker.at_m;
        Leg::walk(from_m, self.first_leg(walker).from_m, speed_mps)
    }

    /// The party that a player belongs to. A party joins a gathering as one.
    fn party_of(&self, _id: u32) -> Option<u32> {
        None
    }

    /// A model that never reads [`Walker::memory`] saves 16 bytes a player by saying so.
    fn uses_memory(&self) -> bool {
        true
    }
}

/// A player that needs a new leg.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Walker {
    /// Ids count up from 0 in the order of logins.
    pub id: u32,
    /// When the new leg begins, which may be between ticks.
    pub time_s: f64,
    /// Where the last leg ended; the origin before the first.
    pub at_m: [f64; 2],
    /// The velocity on the last leg.
    pub velocity_mps: [f64; 2],
    /// The world's width and height. Legs must stay between the origin and this corner.
    pub size_m: [f64; 2],
    /// The model's own notes on this player, kept from leg to leg; zeros at first.
    pub memory: [f32; 4],
    /// Random numbers for this player and this leg alone.
    pub draws: Draws,
    pub(in crate::world) terrain: Option<Arc<Terrain>>,
}

impl Walker {
    /// A point drawn uniformly from the world or, on a map, from its open ground.
    pub fn anywhere_m(&mut self) -> [f64; 2] {
        match &self.terrain {
            Some(terrain) => terrain.anywhere_m(None, &mut self.draws),
            None => self.size_m.map(|side_m| side_m * self.draws.unit()),
        }
    }

    /// A point drawn from a Gaussian around a centre, mirrored in the world's edges if it falls outside. On a map it is
    /// drawn again until it is on open ground that can be reached from the centre.
    pub fn near_m(&mut self, centre_m: [f64; 2], spread_m: f64) -> [f64; 2] {
        let mut draw = || {
            let normals = self.draws.normals();
            [0, 1].map(|axis| mirrored(centre_m[axis] + spread_m * normals[axis], self.size_m[axis]))
        };
        let Some(terrain) = &self.terrain else { return draw() };
        let will_do = |&at_m: &[f64; 2]| {
            terrain.is_inhabited(terrain.tile_at(at_m)) && terrain.are_joined(at_m, centre_m)
        };
        match std::iter::repeat_with(draw).take(MOST_DRAWS).find(will_do) {
            Some(at_m) => terrain.on_ground_m(at_m),
            None => terrain.anywhere_in_m(terrain.nearest_ground(terrain.tile_at(centre_m)), &mut self.draws),
        }
    }

    /// One of a model's waypoints to which there is a way.
    pub(super) fn within_reach_m(
        &mut self,
        from_m: [f64; 2],
        waypoint: impl Fn(&mut Self) -> [f64; 2],
    ) -> [f64; 2] {
        for _ in 0..MOST_DRAWS {
            let to_m = waypoint(self);
            if self.terrain.as_ref().is_none_or(|terrain| terrain.are_joined(from_m, to_m)) {
                return to_m;
            }
        }
        self.terrain.as_ref().map_or(from_m, |terrain| terrain.anywhere_m(Some(from_m), &mut self.draws))
    }

    /// The map, and the ends of a path on it, if there is one between two points.
    fn path(&self, from_m: [f64; 2], to_m: [f64; 2]) -> Option<(&Terrain, [[f64; 2]; 2])> {
        let terrain =
            self.terrain.as_deref().filter(|terrain| from_m != to_m && terrain.are_joined(from_m, to_m))?;
        Some((terrain, [from_m, to_m].map(|at_m| terrain.on_ground_m(at_m))))
    }

    /// How far it is between two points; around walls, roughly.
    pub(super) fn way_m(&self, from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
        self.path(from_m, to_m).map_or_else(
            || distance_m(from_m, to_m),
            |(terrain, [from_m, to_m])| terrain.rough_length_m(from_m, to_m),
        )
    }

    /// A leg with the time that it takes around any walls.
    pub(super) fn measured(&self, leg: Leg) -> Leg {
        let (Pace::Speed(speed_mps), Some((terrain, [from_m, to_m]))) =
            (leg.pace, self.path(leg.from_m, leg.to_m))
        else {
            return leg;
        };
        let [walk_m, wait_s] = terrain.walk_and_wait(from_m, to_m);
        Leg { duration_s: walk_m / speed_mps + wait_s, ..leg }
    }

    /// The part of a leg between two shares of the way.
    pub(super) fn part(&self, leg: Leg, from: f64, to: f64) -> Leg {
        let point = |share: f64| {
            [0, 1].map(|axis| {
                let (from_m, to_m) = (leg.from_m[axis], leg.to_m[axis]);
                (to_m + (from_m - to_m) * (1.0 - share)).clamp(from_m.min(to_m), from_m.max(to_m))
            })
        };
        let [from_m, to_m] = match self.path(leg.from_m, leg.to_m) {
            Some((terrain, [from_m, to_m])) => terrain.along_m(from_m, to_m, [from, to]),
            None => [from, to].map(point),
        };
        Leg { from_m, to_m, duration_s: leg.duration_s * (to - from), ..leg }
    }

    pub(in crate::world) fn was_moving(&self) -> bool {
        self.velocity_mps != [0.0; 2]
    }
}

/// A straight move at constant speed, or a rest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leg {
    /// Where it begins.
    pub from_m: [f64; 2],
    /// Where it ends.
    pub to_m: [f64; 2],
    /// How long it takes. A rest may be infinite.
    pub duration_s: f64,
    pub(in crate::world) pace: Pace,
}

/// What a leg keeps where walls are in its way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::world) enum Pace {
    Timed,
    Speed(f64),
    /// Its line, which is known to be clear.
    Straight,
}

impl Leg {
    /// A move that takes the given time.
    pub fn timed(from_m: [f64; 2], to_m: [f64; 2], duration_s: f64) -> Self {
        Self { from_m, to_m, duration_s, pace: Pace::Timed }
    }

    /// A move at the given speed.
    pub fn walk(from_m: [f64; 2], to_m: [f64; 2], speed_mps: f64) -> Self {
        Self { from_m, to_m, duration_s: distance_m(from_m, to_m) / speed_mps, pace: Pace::Speed(speed_mps) }
    }

    /// Standing still.
    pub fn rest(at_m: [f64; 2], duration_s: f64) -> Self {
        Self::timed(at_m, at_m, duration_s)
    }
}

/// Folds a coordinate back between two walls.
pub(in crate::world) fn mirrored(at_m: f64, side_m: f64) -> f64 {
    if (0.0..=side_m).contains(&at_m) { at_m } else { side_m - (at_m.abs() % (2.0 * side_m) - side_m).abs() }
}
