//! The next straight piece of a path, from fields that all players share.
//!
//! Each level has centres twice as far apart as the one below, and a field for each that reaches a few times that far.
//! A player heads for the centre nearest its goal at the finest level whose field it stands in. So it aims loosely from
//! afar and ever more exactly as it nears, and keeps nothing but its goal. A field is made when it is first needed.

use std::sync::OnceLock;

use super::field::{
    Cost, DIAGONAL, FAR, Field, HERE_OR_BY_PORTAL, NEAR, OUT_OF_REACH, STRAIGHT, USUAL_SPEED_MPS, Ways,
};
use super::terrain::{DIRECTIONS, MARGIN, Terrain, TileId};
use crate::block::places;
use crate::plane::distance_m;

/// A field's reach, over the furthest that a tile is from its centre. At 3 or more it holds the next level's centre.
const REACH: Cost = 4;
/// The last reaches further than any map can.
const LEVELS: usize = 20;
/// Paths may be this much longer than the longest that is found.
const LONGEST_MARGIN: f64 = 1.05;

#[derive(Default)]
pub(super) struct Paths {
    levels: [OnceLock<Level>; LEVELS],
    longest_m: OnceLock<f64>,
}

struct Level {
    /// By tile.
    nearest: Vec<u32>,
    centres: Vec<(TileId, OnceLock<Field>)>,
}

/// One piece of a path.
#[derive(Clone, Copy, Debug)]
pub(in crate::world) enum Step {
    Walk { to_m: [f64; 2] },
    Portal { to_m: [f64; 2], travel_s: f64 },
}

impl Step {
    pub fn end_m(self) -> [f64; 2] {
        let (Self::Walk { to_m } | Self::Portal { to_m, .. }) = self;
        to_m
    }

    fn length_m(self, from_m: [f64; 2]) -> f64 {
        match self {
            Self::Walk { to_m } => distance_m(from_m, to_m),
            Self::Portal { travel_s, .. } => travel_s * USUAL_SPEED_MPS,
        }
    }
}

/// On open ground.
fn cost_between(a: [i32; 2], b: [i32; 2]) -> Cost {
    let [across, up] = [0, 1].map(|axis| a[axis].abs_diff(b[axis]));
    STRAIGHT * across.max(up) + (DIAGONAL - STRAIGHT) * across.min(up)
}

impl Level {
    fn new(terrain: &Terrain, spacing: Cost) -> Self {
        let (mut costs, mut nearest, mut centres) =
            (vec![FAR; terrain.tiles.len()], vec![0; terrain.tiles.len()], Vec::new());
        for tile in (0..costs.len() as TileId).filter(|&tile| terrain.is_inhabited(tile)) {
            if costs[tile as usize] == FAR {
                let number = centres.len() as u32;
                terrain.spread(tile, spacing, &mut costs, |tile, _, _| nearest[tile as usize] = number);
                centres.push((tile, OnceLock::new()));
            }
        }
        Self { nearest, centres }
    }
}

impl Terrain {
    /// The finest of the levels below `levels` whose field for a goal holds a tile.
    #[inline]
    fn finest(&self, from: [i32; 2], goal: [i32; 2], levels: usize) -> Option<(usize, &Field)> {
        let least = if self.portals.is_empty() { cost_between(from, goal) } else { 0 };
        (0..levels).filter(|level| (NEAR << level).saturating_mul(REACH + 1) >= least).find_map(|level| {
            let Level { nearest, centres } =
                self.paths.levels[level].get_or_init(|| Level::new(self, NEAR << level));
            let (centre, field) = &centres[nearest[self.id(goal) as usize] as usize];
            let field = field.get_or_init(|| Field::towards(self, *centre, REACH * (NEAR << level)));
            (field.ways(self, from) != OUT_OF_REACH).then_some((level, field))
        })
    }

    /// The end of the first of two lines to the goal, one diagonal and one along an axis, if nothing is in their way.
    fn direct_m(&self, from_m: [f64; 2], goal_m: [f64; 2]) -> Option<[f64; 2]> {
        let span_m = [0, 1].map(|axis| goal_m[axis] - from_m[axis]);
        let [short_m, long_m] = [f64::min, f64::max].map(|of| of(span_m[0].abs(), span_m[1].abs()));
        if short_m.min(long_m - short_m) < MARGIN * self.tile_m {
            return self.can_walk(from_m, goal_m).then_some(goal_m);
        }
        let corner_m = |end_m: [f64; 2], sign: f64| {
            [0, 1].map(|axis| end_m[axis] + sign * short_m.copysign(span_m[axis]))
        };
        [corner_m(from_m, 1.0), corner_m(goal_m, -1.0)]
            .into_iter()
            .find(|&corner_m| self.can_walk(from_m, corner_m) && self.can_walk(corner_m, goal_m))
    }

    /// Follows a field in the direction that it can keep longest, or until `stops`.
    pub(super) fn follow(&self, field: &Field, from_m: [f64; 2], stops: impl Fn([i32; 2]) -> bool) -> Step {
        let from = self.under(from_m);
        let ways = field.ways(self, from);
        if let (HERE_OR_BY_PORTAL, Some(exit)) = (ways, self.portals.get(&self.id(from))) {
            return Step::Portal {
                to_m: self.carried_m(from_m, self.column_row(exit.to)),
                travel_s: exit.travel_s,
            };
        }
        let run = |direction: usize| {
            let ([right, up], goes_on) =
                (DIRECTIONS[direction], |ways: Ways| ways != HERE_OR_BY_PORTAL && ways >> direction & 1 == 1);
            let (mut at, mut ways_at) = ([from[0] + right, from[1] + up], field.reader(self));
            while goes_on(ways_at(at)) && !stops(at) {
                at = [at[0] + right, at[1] + up];
            }
            at
        };
        let end = places(ways.into()).map(run).max_by_key(|&end| cost_between(from, end));
        Step::Walk { to_m: self.carried_m(from_m, end.unwrap_or(from)) }
    }

    /// Both points are on the ground, and joined.
    pub(in crate::world) fn next_step(&self, from_m: [f64; 2], goal_m: [f64; 2]) -> Step {
        let [from, goal] = [from_m, goal_m].map(|at_m| self.under(at_m));
        let is_near = |at: [i32; 2]| cost_between(at, goal) <= NEAR;
        // A portal may be quicker than the straightest walk.
        if let Some(to_m) =
            (self.portals.is_empty() || is_near(from)).then(|| self.direct_m(from_m, goal_m)).flatten()
        {
            return Step::Walk { to_m };
        }
        let last = (from != goal && is_near(from)).then(|| Field::towards(self, self.id(goal), NEAR));
        if let Some(field) = last.filter(|field| field.ways(self, from) != OUT_OF_REACH) {
            return self.follow(&field, from_m, |_| false);
        }
        match self.finest(from, goal, LEVELS).filter(|_| from != goal) {
            Some((level, field)) => {
                self.follow(field, from_m, |at| is_near(at) || self.finest(at, goal, level).is_some())
            }
            None => Step::Walk { to_m: goal_m },
        }
    }

    /// A path's steps, each with where it begins.
    pub(in crate::world) fn path(
        &self,
        mut at_m: [f64; 2],
        goal_m: [f64; 2],
    ) -> impl Iterator<Item = ([f64; 2], Step)> {
        std::iter::from_fn(move || {
            let step = (at_m != goal_m).then(|| self.next_step(at_m, goal_m))?;
            Some((std::mem::replace(&mut at_m, step.end_m()), step))
        })
    }

    /// The metres walked on a path, and the seconds waited at its portals.
    pub(in crate::world) fn walk_and_wait(&self, from_m: [f64; 2], goal_m: [f64; 2]) -> [f64; 2] {
        self.path(from_m, goal_m).fold([0.0; 2], |[walk_m, wait_s], (from_m, step)| match step {
            Step::Walk { to_m } => [walk_m + distance_m(from_m, to_m), wait_s],
            Step::Portal { travel_s, .. } => [walk_m, wait_s + travel_s],
        })
    }

    /// A path's length, with each wait as the walk that it stands for.
    pub(in crate::world) fn length_m(&self, from_m: [f64; 2], goal_m: [f64; 2]) -> f64 {
        self.path(from_m, goal_m).map(|(from_m, step)| step.length_m(from_m)).sum()
    }

    /// The same without going along it, if it is long: right on average, and mostly to a tenth.
    pub(in crate::world) fn rough_length_m(&self, from_m: [f64; 2], goal_m: [f64; 2]) -> f64 {
        let [from, goal] = [from_m, goal_m].map(|at_m| self.under(at_m));
        match self.finest(from, goal, LEVELS) {
            Some((1.., field)) => field.rough_cost(self, from) / f64::from(STRAIGHT) * self.tile_m,
            _ => self.length_m(from_m, goal_m),
        }
    }

    /// The points at two shares of a path's length.
    pub(in crate::world) fn along_m(
        &self,
        from_m: [f64; 2],
        goal_m: [f64; 2],
        shares: [f64; 2],
    ) -> [[f64; 2]; 2] {
        let steps: Vec<_> =
            self.path(from_m, goal_m).map(|(from_m, step)| (from_m, step, step.length_m(from_m))).collect();
        shares.map(|share| {
            let mut left_m = share * steps.iter().map(|step| step.2).sum::<f64>();
            for &(from_m, step, length_m) in steps.iter().filter(|_| share < 1.0) {
                match step {
                    _ if left_m >= length_m => left_m -= length_m,
                    Step::Walk { to_m } => {
                        return [0, 1]
                            .map(|axis| from_m[axis] + (to_m[axis] - from_m[axis]) * left_m / length_m);
                    }
                    Step::Portal { to_m, .. } => return to_m,
                }
            }
            goal_m
        })
    }

    /// About the longest path there is: that from the tile furthest from any one, to the tile furthest from that.
    pub(in crate::world) fn longest_m(&self) -> f64 {
        let furthest = |from: TileId| {
            let mut costs = vec![FAR; self.tiles.len()];
            self.spread(from, FAR - 1, &mut costs, |_, _, _| {});
            costs.into_iter().zip(0..).filter(|it| it.0 != FAR).max().unwrap_or((0, from))
        };
        *self.paths.longest_m.get_or_init(|| {
            let longest = self.shores().map(|shore| furthest(furthest(shore).1).0).max().unwrap_or(0);
            LONGEST_MARGIN * (f64::from(longest) / f64::from(STRAIGHT) + 2.0) * self.tile_m
        })
    }
}
