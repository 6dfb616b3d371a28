//! On a map, a model's leg becomes a trip of many straight legs.

use super::course::{Course, Trip};
use super::map::Step;
use super::mobility::Pace;
use super::{Leg, Terrain};
use crate::plane::distance_m;

/// However long its portals take, a timed leg walks for this share of its time.
const LEAST_WALKING_SHARE: f64 = 0.1;

/// The ends of a leg move to the nearest ground. A player with no way to its goal stays where it is.
pub(super) fn set_off(terrain: &Terrain, course: Course, leg: Leg) -> Course {
    let [from_m, goal_m] = [leg.from_m, leg.to_m].map(|at_m| terrain.on_ground_m(at_m));
    let speed_mps = match leg.pace {
        Pace::Straight => return course.then(leg.from_m, leg.to_m, leg.duration_s),
        _ if leg.duration_s == 0.0 => return course.then(goal_m, goal_m, 0.0),
        _ if from_m == goal_m || !terrain.are_joined(from_m, goal_m) => 0.0,
        Pace::Speed(speed_mps) => speed_mps,
        Pace::Timed => {
            let [walk_m, wait_s] = terrain.walk_and_wait(from_m, goal_m);
            walk_m / (leg.duration_s - wait_s).max(LEAST_WALKING_SHARE * leg.duration_s)
        }
    };
    match speed_mps > 0.0 {
        true => walk_on(terrain, Course { to_m: from_m, trip: Trip { goal_m, speed_mps }, ..course }),
        false => course.then(from_m, from_m, leg.duration_s),
    }
}

/// The next leg of a trip.
pub(super) fn walk_on(terrain: &Terrain, course: Course) -> Course {
    let (from_m, Trip { goal_m, speed_mps }) = (course.to_m, course.trip);
    let next = match terrain.next_step(from_m, goal_m) {
        Step::Walk { to_m } => course.then(from_m, to_m, distance_m(from_m, to_m) / speed_mps),
        Step::Portal { to_m, travel_s } => course.then(to_m, to_m, travel_s),
    };
    if next.to_m == goal_m { Course { trip: Trip::default(), ..next } } else { next }
}
