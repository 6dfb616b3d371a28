//! The choice of interest scheme.

use serde::{Deserialize, Serialize};

use super::chosen::MOST_LISTED;
use super::dynamic_lists::DynamicListScheme;
use super::falloff::FalloffScheme;
use super::lattice::{Lattice, LatticeScheme};
use super::lists::{ListScheme, WHOLE_REGION};
use super::nearest::NearestScheme;
use super::out_of_range::Ranged;
use super::scheme::Scheme;
use super::turnover::{LIGHT, THOROUGH, Watched, watched_radius};
use super::{DynamicLists, Everyone, Falloff, HexRings, Nearest, OwnRegion, Radius, StaticLists, Tiles};
use crate::validate::{Checked, within};

const MOST_RINGS: u32 = 32;

/// Which players hear a player's updates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Interest {
    /// Exactly the other players within a distance.
    Radius(Radius),
    /// Every other player.
    Everyone(Everyone),
    /// The other players of its region.
    OwnRegion(OwnRegion),
    /// The other players in its cell and in rings of cells around it.
    HexRings(HexRings),
    /// The other players in its square tile and in rings of tiles around it.
    Tiles(Tiles),
    /// The other players of a fixed list inside its region.
    StaticLists(StaticLists),
    /// The players on a list that it keeps, and sends to its host when it changes.
    DynamicLists(DynamicLists),
    /// The players that have it among their nearest.
    Nearest(Nearest),
    /// The players within a distance, the further the less often.
    Falloff(Falloff),
}

impl Default for Interest {
    fn default() -> Self {
        Self::Radius(Radius::default())
    }
}

impl Interest {
    /// Each scheme's name, and what it does.
    #[doc(hidden)]
    pub const KINDS: &[(&str, &str)] = &[
        ("Radius", "Exactly the other players within a distance"),
        ("Everyone", "Every other player"),
        ("OwnRegion", "The other players of the same region"),
        ("HexRings", "The players in the same cell and in rings of cells around it"),
        ("Tiles", "The players in the same square tile and in rings of tiles around it"),
        ("StaticLists", "Fixed lists of players inside each region"),
        ("DynamicLists", "Lists of neighbours that players send to super-peer and clone when they change"),
        ("Nearest", "A fixed number of the nearest players"),
        ("Falloff", "The players within a distance, at a rate that falls with it"),
    ];

    pub(crate) fn validate(&self) -> Checked {
        let distance = |field, metres| within(field, metres, 0.0, 1e12);
        match self {
            Self::Radius(radius) => distance("radius_m", radius.radius_m),
            Self::Everyone(Everyone { range_m }) | Self::OwnRegion(OwnRegion { range_m }) => {
                distance("range_m", *range_m)
            }
            Self::HexRings(cells) => {
                within("rings", cells.rings, 0, MOST_RINGS).and(distance("range_m", cells.range_m))
            }
            Self::Tiles(tiles) => {
                within("side_m", tiles.side_m, 1.0, 1e12)?;
                within("rings", tiles.rings, 0, MOST_RINGS).and(distance("range_m", tiles.range_m))
            }
            Self::StaticLists(lists) => {
                within("size", lists.size, 1, u32::MAX).and(distance("range_m", lists.range_m))
            }
            Self::DynamicLists(lists) => lists.validate(),
            Self::Nearest(nearest) => {
                within("count", nearest.count, 1, MOST_LISTED)?;
                distance("radius_m", nearest.radius_m.unwrap_or(0.0))
                    .and(distance("range_m", nearest.range_m))
            }
            Self::Falloff(falloff) => falloff.validate(),
        }
    }

    /// How far interest reaches, if it goes by distance.
    pub(crate) fn reach_m(&self) -> Option<f64> {
        match self {
            Self::Radius(radius) => Some(radius.radius_m),
            Self::Tiles(tiles) => Some(tiles.side_m * (f64::from(tiles.rings) + 0.5)),
            Self::DynamicLists(lists) => lists.across_regions.then_some(lists.radius_m),
            Self::Nearest(nearest) => nearest.radius_m,
            Self::Falloff(falloff) => falloff.bands.last().map(|band| band.radius_m),
            Self::Everyone(_) | Self::OwnRegion(_) | Self::HexRings(_) | Self::StaticLists(_) => None,
        }
    }

    /// How far players see, or are taken to.
    pub(crate) fn sight_m(&self) -> f64 {
        self.reach_m().unwrap_or(super::out_of_range::RANGE_M)
    }

    /// Whether a player hears every update of just those who hear it.
    pub(crate) fn is_mutual(&self) -> bool {
        !matches!(self, Self::DynamicLists(_) | Self::Nearest(_) | Self::Falloff(_))
    }

    /// The most memory that a player takes beyond what it does under [`Radius`].
    pub(crate) fn extra_bytes_per_player(&self) -> u64 {
        match self {
            Self::Radius(_) | Self::OwnRegion(_) | Self::StaticLists(_) => 0,
            Self::Everyone(_) | Self::HexRings(_) | Self::Tiles(_) => 100,
            // A search tree, and two ticks' lists.
            Self::DynamicLists(DynamicLists { size: most, .. })
            | Self::Nearest(Nearest { count: most, .. }) => 100 + 8 * u64::from(*most),
            Self::Falloff(falloff) => 40 + 40 * falloff.bands.len() as u64,
        }
    }

    pub(super) fn build(&self) -> Box<dyn Scheme> {
        match self {
            Self::Radius(radius) => Box::new(watched_radius(radius.radius_m, LIGHT)),
            Self::Everyone(everyone) => binned(*everyone, everyone.range_m),
            Self::OwnRegion(region) => ranged(ListScheme::new(WHOLE_REGION), region.range_m),
            Self::HexRings(cells) => binned(*cells, cells.range_m),
            Self::Tiles(tiles) => binned(*tiles, tiles.range_m),
            Self::StaticLists(lists) => ranged(ListScheme::new(lists.size), lists.range_m),
            Self::DynamicLists(lists) => ranged(DynamicListScheme::new(lists), lists.radius_m),
            Self::Nearest(nearest) => ranged(NearestScheme::new(nearest), nearest.range_m),
            Self::Falloff(falloff) => Box::new(FalloffScheme::new(falloff)),
        }
    }
}

fn ranged(scheme: impl Scheme + 'static, range_m: f64) -> Box<dyn Scheme> {
    Box::new(Ranged { scheme, range_m })
}

fn binned(lattice: impl Lattice, range_m: f64) -> Box<dyn Scheme> {
    ranged(
        Watched::new(LatticeScheme::new(lattice), THOROUGH, move |scene, a, b| {
            lattice.joins(scene.world, a, b)
        }),
        range_m,
    )
}
