//! Places of unequal popularity, such as towns.

use crate::random::Purpose;
use crate::validate::{Checked, require, within};
use crate::world::draws::Weights;
use crate::world::limits::{LEAST_M, PLACES, SIDE_M};
use crate::world::{Draws, Terrain};

const PLACE: Purpose = Purpose::named("place");

/// Two points of one place are further apart than this many spreads with a chance of 1e-11.
pub(super) const SPREADS_ACROSS: f64 = 10.0;

pub(in crate::world) fn validate_place(field: &str, (x, y): (f64, f64)) -> Checked {
    require([x, y].iter().all(|share| (0.0..=1.0).contains(share)), field, || {
        format!("has ({x}, {y}); allowed: fractions of the world's width and height, from 0 to 1")
    })
}

pub(super) struct Places {
    /// The most popular first.
    pub centres_m: Vec<[f64; 2]>,
    pub popularity: Weights,
}

impl Places {
    pub fn validate(count: u32, at: &[(f64, f64)], zipf: f64, spread_m: f64) -> Checked {
        within("count", count, 1, PLACES)?;
        require(at.len() <= count as usize, "at", || {
            format!("lists {} places, but count is {count}", at.len())
        })?;
        at.iter().try_for_each(|&place| validate_place("at", place))?;
        within("zipf", zipf, 0.0, 10.0)?;
        within("spread_m", spread_m, LEAST_M, SIDE_M)
    }

    /// Those that `at` does not list lie anywhere alike.
    pub fn new(
        seed: u64,
        size_m: [f64; 2],
        terrain: Option<&Terrain>,
        count: u32,
        at: &[(f64, f64)],
        zipf: f64,
    ) -> Self {
        let centre_m = |rank: u32| {
            let mut draws = Draws(PLACE.stream(seed, rank.into(), 0));
            match (at.get(rank as usize), terrain) {
                (Some((x, y)), _) => [x * size_m[0], y * size_m[1]],
                (None, Some(terrain)) => terrain.anywhere_m(None, &mut draws),
                (None, None) => size_m.map(|side_m| draws.unit() * side_m),
            }
        };
        Self {
            centres_m: (0..count).map(centre_m).collect(),
            popularity: Weights::new((1..=count).map(|rank| libm::pow(rank.into(), -zipf))),
        }
    }
}
