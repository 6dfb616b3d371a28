//! From the settings of a scheme to the scheme itself.

use std::sync::Arc;

use super::Interest;
use super::dynamic_lists::DynamicListScheme;
use super::falloff::FalloffScheme;
use super::lattice::{Lattice, LatticeScheme};
use super::lists::{ListScheme, WHOLE_REGION};
use super::nearest::NearestScheme;
use super::out_of_range::Ranged;
use super::quadtree::Leaves;
use super::scheme::Scheme;
use super::turnover::{LIGHT, THOROUGH, Watched, watched_aura, watched_radius, watched_sight};
use super::visible::Sight;
use super::zones::Zones;
use crate::validate::Invalid;
use crate::world::{Terrain, World};

impl Interest {
    /// Works out what can be beforehand.
    pub(crate) fn prepare(&self, world: &World) -> Result<Prepared, Invalid> {
        let ground = |tile_m: f64| match world.terrain() {
            Some(terrain) => Ok(Arc::clone(terrain)),
            None => Terrain::open(world.grid().size_m(), tile_m).map(Arc::new),
        };
        let zones = match self {
            Self::TileSight(squares) => Some(squares.zones(&ground(squares.side_m)?)?),
            Self::Triangles(triangles) => Some(triangles.zones(&ground(triangles.area_m2.sqrt())?)?),
            _ => None,
        };
        Ok(Prepared { interest: self.clone(), terrain: world.terrain().cloned(), zones })
    }
}

/// A scheme's settings, ready for one world.
#[derive(Clone)]
pub(crate) struct Prepared {
    interest: Interest,
    terrain: Option<Arc<Terrain>>,
    pub(super) zones: Option<Zones>,
}

impl Prepared {
    /// On a map, the sight that the scheme is held against, unless it is sight itself.
    pub(super) fn sight(&self) -> Option<Sight> {
        self.terrain
            .as_ref()
            .filter(|_| !matches!(self.interest, Interest::Visible(_)))
            .map(|terrain| Sight::new(terrain, self.interest.range_m()))
    }

    pub(super) fn build(&self) -> Box<dyn Scheme> {
        let range_m = self.interest.range_m();
        let radius = || -> Box<dyn Scheme> { Box::new(watched_radius(range_m, LIGHT)) };
        match &self.interest {
            Interest::Radius(_) => radius(),
            Interest::Visible(_) => match &self.terrain {
                Some(terrain) => Box::new(watched_sight(terrain, range_m)),
                None => radius(),
            },
            Interest::TileSight(_) | Interest::Triangles(_) => {
                self.zones.clone().map_or_else(radius, |zones| binned(zones, range_m))
            }
            Interest::Everyone(everyone) => binned(*everyone, range_m),
            Interest::OwnRegion(_) => ranged(ListScheme::new(WHOLE_REGION, 0.0), range_m),
            Interest::HexRings(cells) => binned(*cells, range_m),
            Interest::Tiles(tiles) => binned(*tiles, range_m),
            Interest::Quadtree(tree) => binned(Leaves::new(*tree), range_m),
            Interest::StaticLists(lists) => ranged(ListScheme::new(lists.size, lists.overlap_share), range_m),
            Interest::DynamicLists(lists) => ranged(DynamicListScheme::new(lists), range_m),
            Interest::Nearest(nearest) => ranged(NearestScheme::new(nearest), range_m),
            Interest::Falloff(falloff) => Box::new(FalloffScheme::new(falloff)),
            Interest::Aura(aura) => Box::new(watched_aura(aura)),
        }
    }
}

fn ranged(scheme: impl Scheme + 'static, range_m: f64) -> Box<dyn Scheme> {
    Box::new(Ranged { scheme, range_m })
}

fn binned(lattice: impl Lattice, range_m: f64) -> Box<dyn Scheme> {
    let watched = Watched::new(LatticeScheme::new(lattice), THOROUGH, |scheme, scene, a, b| {
        scheme.lattice.joins(scene.world, a, b)
    });
    ranged(watched, range_m)
}
