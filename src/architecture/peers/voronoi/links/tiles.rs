//! Triangulating from scratch.
//!
//! Tiles of the sites are triangulated in parallel, which settles all but those near a tile's edge. Those sites and
//! their neighbours so far include all their true neighbours, so one more triangulation of them settles the rest.

use super::triangulation::Mesh;
use super::{NOBODY, Ring, Site};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::voronoi::views::Spot;

/// The most sites in a tile.
pub(super) const TILE: usize = 1 << 14;

/// The rings that one triangulation settles.
struct Page {
    rings: Vec<(Node, Ring)>,
    /// The sites that the last triangulation needs, and whether it is to settle them.
    seam: Vec<(Site, bool)>,
}

impl Page {
    fn new(mesh: &Mesh<'_>, sites: &[Site], is_wanted: impl Fn(usize) -> bool) -> Self {
        let ring = |site: usize| {
            let mut ring = Ring::new();
            mesh.for_each_neighbour(site, |other| ring.push(other.map_or(NOBODY, |other| sites[other].0)));
            (sites[site].0, ring)
        };
        let mut rings = Vec::with_capacity(sites.len());
        rings.extend((0..sites.len()).filter(|&site| is_wanted(site)).map(ring));
        Self { rings, seam: Vec::new() }
    }

    fn of_tile(sites: &[Site], bounds: [Spot; 2]) -> Self {
        let mesh = Mesh::new(sites);
        let is_unsettled = mesh.unsettled(bounds);
        let mut is_needed = is_unsettled.clone();
        for site in (0..sites.len()).filter(|&site| is_unsettled[site]) {
            mesh.for_each_neighbour(site, |other| {
                other.into_iter().for_each(|other| is_needed[other] = true)
            });
        }
        let seam =
            (0..sites.len()).filter(|&site| is_needed[site]).map(|site| (sites[site], is_unsettled[site]));
        Self { seam: seam.collect(), ..Self::new(&mesh, sites, |site| !is_unsettled[site]) }
    }

    /// Halves the sites, which lie within `bounds`, across their longer side until they fit in tiles.
    fn of_tiles(sites: &mut [Site], bounds: [Spot; 2], most: usize) -> Vec<Self> {
        if sites.len() <= most {
            return vec![Self::of_tile(sites, bounds)];
        }
        let extent = |axis: usize| {
            let along = sites.iter().step_by(sites.len().div_ceil(256)).map(|site| site.1[axis]);
            along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
        };
        let (axis, half) = (usize::from(extent(1) > extent(0)), sites.len() / 2);
        let cut = sites.select_nth_unstable_by(half, |a, b| a.1[axis].total_cmp(&b.1[axis])).1.1[axis];
        let ((before, after), mut below, mut above) = (sites.split_at_mut(half), bounds, bounds);
        (below[1][axis], above[0][axis]) = (cut, cut);
        let (mut pages, more) =
            rayon::join(|| Self::of_tiles(before, below, most), || Self::of_tiles(after, above, most));
        pages.extend(more);
        pages
    }
}

/// The ring of every site, from tiles of at most so many.
pub(super) fn rings(mut sites: Vec<Site>, most: usize) -> impl Iterator<Item = (Node, Ring)> {
    let (mut pages, mut is_wanted) = (Vec::new(), vec![true; sites.len()]);
    if sites.len() > most {
        pages = Page::of_tiles(&mut sites, [[f64::MIN; 2], [f64::MAX; 2]], most);
        (sites, is_wanted) = pages.iter().flat_map(|page| page.seam.iter().copied()).unzip();
    }
    pages.push(Page::new(&Mesh::new(&sites), &sites, |site| is_wanted[site]));
    pages.into_iter().flat_map(|page| page.rings)
}
