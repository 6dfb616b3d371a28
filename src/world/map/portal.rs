//! Doors between places that are far apart.

use serde::{Deserialize, Serialize};

use crate::validate::{Checked, require, under, within};
use crate::world::mobility::validate_place;

pub(in crate::world) const MOST_PORTALS: usize = 100;

/// A way between two tiles, in both directions. A player who takes it appears at the other end, and waits there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Portal {
    /// One end.
    pub from: Spot,
    /// The other.
    pub to: Spot,
    /// The wait. In choosing a path it counts as a walk of that time at 5 m/s.
    pub travel_s: f64,
}

/// A place on one map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Spot {
    /// Which of the joined maps, from 0.
    pub map: u32,
    /// As fractions of that map's width and height.
    pub at: (f64, f64),
}

impl Default for Portal {
    fn default() -> Self {
        Self { from: Spot::default(), to: Spot { map: 1, ..Spot::default() }, travel_s: 5.0 }
    }
}

impl Default for Spot {
    fn default() -> Self {
        Self { map: 0, at: (0.5, 0.5) }
    }
}

impl Portal {
    pub(in crate::world) fn validate_all(portals: &[Self], maps: usize) -> Checked {
        require(portals.is_empty() || maps > 0, "portals", || "need a world.map".into())?;
        require(portals.len() <= MOST_PORTALS, "portals", || {
            format!("has {} entries; allowed: up to {MOST_PORTALS}", portals.len())
        })?;
        let validate = |portal: &Self| {
            for (end, spot) in portal.ends() {
                under(end, within("map", spot.map as usize, 0, maps - 1).and(validate_place("at", spot.at)))?;
            }
            within("travel_s", portal.travel_s, 0.0, 3600.0)
        };
        portals
            .iter()
            .enumerate()
            .try_for_each(|(at, portal)| under(format_args!("portals.{at}"), validate(portal)))
    }

    pub(super) fn ends(&self) -> [(&'static str, &Spot); 2] {
        [("from", &self.from), ("to", &self.to)]
    }
}
