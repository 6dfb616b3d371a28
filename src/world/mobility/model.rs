//! What a mobility model is: a source of straight legs.

use crate::world::Draws;

/// What a model may keep for each player.
pub(in crate::world) type Memory = [f32; 4];

/// A way of moving, asked for a player's next straight leg whenever the last one ends.
///
/// A model is called from many threads and in no fixed order. If it takes all its randomness from
/// [`Walker::draws`] and keeps its state in [`Walker::memory`], the same seed gives the same run.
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
}

impl Walker {
    /// A point drawn uniformly from the world.
    pub fn anywhere_m(&mut self) -> [f64; 2] {
        self.size_m.map(|side_m| side_m * self.draws.unit())
    }

    /// A point drawn from a Gaussian around a centre, mirrored in the walls if it falls outside.
    pub fn near_m(&mut self, centre_m: [f64; 2], spread_m: f64) -> [f64; 2] {
        let normals = self.draws.normals();
        [0, 1].map(|axis| mirrored(centre_m[axis] + spread_m * normals[axis], self.size_m[axis]))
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
}

impl Leg {
    /// A move that takes the given time.
    pub fn timed(from_m: [f64; 2], to_m: [f64; 2], duration_s: f64) -> Self {
        Self { from_m, to_m, duration_s }
    }

    /// A move at the given speed.
    pub fn walk(from_m: [f64; 2], to_m: [f64; 2], speed_mps: f64) -> Self {
        Self::timed(from_m, to_m, distance_m(from_m, to_m) / speed_mps)
    }

    /// Standing still.
    pub fn rest(at_m: [f64; 2], duration_s: f64) -> Self {
        Self::timed(at_m, at_m, duration_s)
    }

    /// The part between two shares of the way.
    pub(in crate::world) fn part(&self, from: f64, to: f64) -> Self {
        let point = |share: f64| {
            [0, 1].map(|axis| {
                let (from_m, to_m) = (self.from_m[axis], self.to_m[axis]);
                (to_m + (from_m - to_m) * (1.0 - share)).clamp(from_m.min(to_m), from_m.max(to_m))
            })
        };
        Self::timed(point(from), point(to), self.duration_s * (to - from))
    }
}

pub(in crate::world) fn distance_m(from_m: [f64; 2], to_m: [f64; 2]) -> f64 {
    let (dx, dy) = (to_m[0] - from_m[0], to_m[1] - from_m[1]);
    (dx * dx + dy * dy).sqrt()
}

/// Folds a coordinate back between two walls.
pub(in crate::world) fn mirrored(at_m: f64, side_m: f64) -> f64 {
    if (0.0..=side_m).contains(&at_m) { at_m } else { side_m - (at_m.abs() % (2.0 * side_m) - side_m).abs() }
}
