//! The choice of interest scheme.

use serde::{Deserialize, Serialize};

use super::chosen::MOST_LISTED;
use super::{
    Aura, DynamicLists, Everyone, Falloff, HexRings, Nearest, OwnRegion, Quadtree, Radius, StaticLists,
    TileSight, Tiles, Triangles, Visible,
};
use crate::validate::{Checked, positive, share, within};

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
    /// Exactly the other players within a distance and in sight.
    Visible(Visible),
    /// The players in the squares of the map that can be seen from its own.
    TileSight(TileSight),
    /// The players in the triangles of open ground that are near its own.
    Triangles(Triangles),
    /// The players in its square of a quadtree, and in those that touch it.
    Quadtree(Quadtree),
    /// The players whose nimbus meets its aura.
    Aura(Aura),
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
        ("Visible", "Exactly the other players within a distance with no wall between"),
        (
            "TileSight",
            "The players in the squares of a map that can be seen from one's own, worked out beforehand",
        ),
        (
            "Triangles",
            "The players in nearby Delaunay triangles of a map's open ground, by distance or by path",
        ),
        ("Quadtree", "The players in the same and in touching squares of a quadtree that follows them"),
        ("Aura", "The players whose radius of perceiving meets the sender's radius of showing"),
    ];

    pub(crate) fn validate(&self) -> Checked {
        let distance = |field, metres| within(field, metres, 0.0, 1e12);
        match self {
            Self::Radius(Radius { radius_m }) | Self::Visible(Visible { radius_m }) => {
                distance("radius_m", *radius_m)
            }
            Self::TileSight(it) => positive("side_m", it.side_m, 1e12).and(distance("radius_m", it.radius_m)),
            Self::Triangles(it) => {
                positive("area_m2", it.area_m2, 1e14).and(distance("radius_m", it.radius_m))
            }
            Self::Quadtree(tree) => {
                within("most_players", tree.most_players, 1, u32::MAX)?;
                distance("least_side_m", tree.least_side_m).and(distance("range_m", tree.range_m))
            }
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
                share("overlap_share", lists.overlap_share)?;
                within("size", lists.size, 1, u32::MAX).and(distance("range_m", lists.range_m))
            }
            Self::DynamicLists(lists) => lists.validate(),
            Self::Nearest(nearest) => {
                within("count", nearest.count, 1, MOST_LISTED)?;
                distance("radius_m", nearest.radius_m.unwrap_or(0.0))
                    .and(distance("range_m", nearest.range_m))
            }
            Self::Falloff(falloff) => falloff.validate(),
            Self::Aura(aura) => aura.validate(),
        }
    }

    /// How far interest reaches, if it goes by distance.
    pub(crate) fn reach_m(&self) -> Option<f64> {
        match self {
            Self::Radius(Radius { radius_m })
            | Self::Visible(Visible { radius_m })
            | Self::TileSight(TileSight { radius_m, .. })
            | Self::Triangles(Triangles { radius_m, .. }) => Some(*radius_m),
            Self::Tiles(tiles) => Some(tiles.side_m * (f64::from(tiles.rings) + 0.5)),
            Self::DynamicLists(lists) => lists.across_regions.then_some(lists.radius_m),
            Self::Nearest(nearest) => nearest.radius_m,
            Self::Aura(aura) => Some(aura.reach_m()),
            Self::Falloff(falloff) => falloff.bands.last().map(|band| band.radius_m),
            Self::Everyone(_)
            | Self::OwnRegion(_)
            | Self::HexRings(_)
            | Self::StaticLists(_)
            | Self::Quadtree(_) => None,
        }
    }

    /// How far players see, or are taken to.
    pub(crate) fn sight_m(&self) -> f64 {
        self.reach_m().unwrap_or(super::out_of_range::RANGE_M)
    }

    /// How far players can see, for judging the scheme.
    pub(super) fn range_m(&self) -> f64 {
        match *self {
            Self::Everyone(Everyone { range_m })
            | Self::OwnRegion(OwnRegion { range_m })
            | Self::HexRings(HexRings { range_m, .. })
            | Self::Tiles(Tiles { range_m, .. })
            | Self::StaticLists(StaticLists { range_m, .. })
            | Self::Nearest(Nearest { range_m, .. })
            | Self::Quadtree(Quadtree { range_m, .. })
            | Self::DynamicLists(DynamicLists { radius_m: range_m, .. }) => range_m,
            _ => self.sight_m(),
        }
    }

    /// Whether walls hide what lies behind them.
    pub(crate) fn heeds_walls(&self) -> bool {
        matches!(self, Self::Visible(_) | Self::TileSight(_) | Self::Triangles(_))
    }

    /// Whether a player hears every update of just those who hear it, once.
    pub(crate) fn is_mutual(&self) -> bool {
        match self {
            Self::DynamicLists(_) | Self::Nearest(_) | Self::Falloff(_) | Self::Aura(_) => false,
            Self::StaticLists(lists) => lists.overlap_share == 0.0,
            _ => true,
        }
    }

    /// The most memory that a player takes beyond what it does under [`Radius`].
    pub(crate) fn extra_bytes_per_player(&self) -> u64 {
        match self {
            Self::Radius(_) | Self::OwnRegion(_) | Self::StaticLists(_) => 0,
            Self::Visible(_) | Self::Aura(_) => 40,
            Self::Everyone(_)
            | Self::HexRings(_)
            | Self::Tiles(_)
            | Self::TileSight(_)
            | Self::Triangles(_)
            | Self::Quadtree(_) => 100,
            // A search tree, and two ticks' lists.
            Self::DynamicLists(DynamicLists { size: most, .. })
            | Self::Nearest(Nearest { count: most, .. }) => 100 + 8 * u64::from(*most),
            Self::Falloff(falloff) => 40 + 40 * falloff.bands.len() as u64,
        }
    }
}
