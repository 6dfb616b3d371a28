//! Straight flights that reflect off the walls.

use super::{Leg, Pace, Walker};

/// What is left of a flight. It fits a walker's memory.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    pub velocity_mps: [f64; 2],
    pub left_s: f64,
}

impl Flight {
    pub fn anywhere(walker: &mut Walker, speed_mps: f64, left_s: f64) -> Self {
        Self { velocity_mps: walker.draws.direction().map(|part| part * speed_mps), left_s }
    }

    /// The flight that a wall interrupted, if any.
    pub fn remembered(walker: &Walker) -> Option<Self> {
        let [vx, vy, left_s, _] = walker.memory.map(f64::from);
        (left_s > 0.0).then_some(Self { velocity_mps: [vx, vy], left_s })
    }

    /// Flies to the end or to the next wall, and remembers the rest.
    pub fn fly(self, walker: &mut Walker) -> Leg {
        let (leg, turned) = self.until_wall(walker);
        let [vx, vy] =
            [0, 1].map(|axis| if turned[axis] { -self.velocity_mps[axis] } else { self.velocity_mps[axis] });
        walker.memory = [vx, vy, self.left_s - leg.duration_s, 0.0].map(|value| value as f32);
        leg
    }

    /// The leg to the end or to the next wall, and the axes on which that wall turns the flight.
    pub fn until_wall(self, walker: &Walker) -> (Leg, [bool; 2]) {
        let (from_m, velocity_mps) = (walker.at_m, self.velocity_mps);
        if let Some(terrain) = &walker.terrain {
            let (duration_s, turned) = terrain.first_wall(from_m, velocity_mps, self.left_s);
            let to_m = [0, 1].map(|axis| from_m[axis] + velocity_mps[axis] * duration_s);
            return (Leg { pace: Pace::Straight, ..Leg::timed(from_m, to_m, duration_s) }, turned);
        }
        let wall_m = [0, 1].map(|axis| if velocity_mps[axis] > 0.0 { walker.size_m[axis] } else { 0.0 });
        let wall_s = [0, 1].map(|axis| match velocity_mps[axis] {
            0.0 => f64::INFINITY,
            speed_mps => ((wall_m[axis] - from_m[axis]) / speed_mps).abs(),
        });
        let duration_s = self.left_s.min(wall_s[0]).min(wall_s[1]);
        let turned = wall_s.map(|wall_s| wall_s == duration_s);
        let free_m =
            |axis: usize| (from_m[axis] + velocity_mps[axis] * duration_s).clamp(0.0, walker.size_m[axis]);
        let to_m = [0, 1].map(|axis| if turned[axis] { wall_m[axis] } else { free_m(axis) });
        (Leg::timed(from_m, to_m, duration_s), turned)
    }
}
