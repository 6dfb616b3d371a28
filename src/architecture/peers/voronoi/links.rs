//! The Delaunay triangulation, as each node's list of neighbours.
//!
//! Tiles of the sites are triangulated in parallel, which settles all but those near a tile's edge. Those sites and
//! their neighbours so far include all their true neighbours, so one more triangulation of them settles the rest.

use super::mesh::{Mesh, Site};
use super::views::Spot;
use crate::architecture::peers::hosts::Node;

pub(super) const NOBODY: Node = Node::MAX;
/// The most sites in a tile.
const TILE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link {
    pub to: Node,
    /// The third corners of the triangles on either side; [`NOBODY`] beyond the hull.
    pub wings: [Node; 2],
}

/// The links that one triangulation settles.
#[derive(Default)]
struct Page {
    links: Vec<Link>,
    /// Each node, and where its links end.
    ends: Vec<(Node, u32)>,
    /// The sites that the last triangulation needs, and whether it is to settle them.
    seam: Vec<(Site, bool)>,
}

#[derive(Default)]
pub(super) struct Links {
    pages: Vec<Vec<Link>>,
    /// By node: its page, and where its links start and end there.
    spans: Vec<[u32; 3]>,
}

impl Page {
    fn new(mesh: &Mesh<'_>, sites: &[Site], is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut page = Self { links: Vec::with_capacity(6 * sites.len()), ..Self::default() };
        let node = |site: Option<usize>| site.map_or(NOBODY, |site| sites[site].0);
        for site in (0..sites.len()).filter(|&site| is_wanted(site)) {
            mesh.for_each_spoke(site, |(to, [left, right])| {
                page.links.push(Link { to: sites[to].0, wings: [node(left), node(right)] });
            });
            page.ends.push((sites[site].0, page.links.len() as u32));
        }
        page
    }

    fn of_tile(sites: &[Site], bounds: [Spot; 2]) -> Self {
        let mesh = Mesh::new(sites);
        let is_unsettled = mesh.unsettled(bounds);
        let mut is_needed = is_unsettled.clone();
        for site in (0..sites.len()).filter(|&site| is_unsettled[site]) {
            mesh.for_each_spoke(site, |(to, _)| is_needed[to] = true);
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

impl Links {
    /// Links the sites, whose nodes are all below `nodes`.
    pub(super) fn new(nodes: usize, sites: Vec<Site>) -> Self {
        Self::tiled(nodes, sites, TILE)
    }

    fn tiled(nodes: usize, mut sites: Vec<Site>, most: usize) -> Self {
        let (mut pages, mut is_wanted) = (Vec::new(), vec![true; sites.len()]);
        if sites.len() > most {
            pages = Page::of_tiles(&mut sites, [[f64::MIN; 2], [f64::MAX; 2]], most);
            (sites, is_wanted) = pages.iter().flat_map(|page| page.seam.iter().copied()).unzip();
        }
        pages.push(Page::new(&Mesh::new(&sites), &sites, |site| is_wanted[site]));
        let mut spans = vec![[0; 3]; nodes];
        for (number, page) in (0..).zip(&pages) {
            let mut start = 0;
            for &(node, end) in &page.ends {
                spans[node as usize] = [number, std::mem::replace(&mut start, end), end];
            }
        }
        Self { pages: pages.into_iter().map(|page| page.links).collect(), spans }
    }

    #[inline]
    pub(super) fn of(&self, node: Node) -> &[Link] {
        match self.spans.get(node as usize) {
            Some(&[page, first, end]) => &self.pages[page as usize][first as usize..end as usize],
            None => &[],
        }
    }

    #[inline]
    pub(super) fn are_linked(&self, one: Node, other: Node) -> bool {
        // Which of its few links it is cannot be predicted, so all are looked at.
        self.of(one).iter().fold(false, |is_linked, link| is_linked | (link.to == other))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use delaunator::Point;

    use super::*;
    use crate::random::Purpose;

    #[test]
    fn tiles_give_the_triangles_of_one_triangulation() {
        let draws = Purpose::named("tiles");
        for case in 0..80 {
            // Even, crowded into a corner, flat, and in two far clumps.
            let spot = |at: u64| {
                let [x, y] = [0, 1].map(|axis| draws.unit(case, at, axis));
                [[x, y], [x.powi(4), y.powi(3)], [x, y / 300.0], [x + 50.0 * (at % 2) as f64, y]]
                    [case as usize % 4]
            };
            let sites: Vec<Site> = (0..3 + 12 * case).map(|at| (at as Node, spot(at))).collect();
            let points: Vec<Point> = sites.iter().map(|&(_, [x, y])| Point { x, y }).collect();
            let mut expected = BTreeSet::new();
            for corners in delaunator::triangulate(&points).triangles.chunks(3) {
                let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
                expected.extend(orders.map(|order| order.map(|at| corners[at] as Node)));
            }
            for most in [1, 7, 150, 1000] {
                let (links, mut found) = (Links::tiled(sites.len(), sites.clone(), most), Vec::new());
                for (from, link) in
                    sites.iter().flat_map(|site| links.of(site.0).iter().map(|link| (site.0, link)))
                {
                    found.extend(
                        link.wings.iter().filter(|&&wing| wing != NOBODY).map(|&wing| [from, link.to, wing]),
                    );
                }
                found.sort_unstable();
                assert!(found.iter().eq(&expected), "case {case}, tiles of {most}");
            }
        }
    }

    #[test]
    fn sites_on_one_line_are_linked_in_their_order() {
        for most in [2, 100] {
            let links = Links::tiled(9, (0..9).map(|at| (at, [f64::from(at * 4 % 9), 1.0])).collect(), most);
            for node in 0..9 {
                let mut beside: Vec<_> =
                    links.of(node).iter().map(|link| i64::from(link.to * 4 % 9)).collect();
                beside.sort_unstable();
                let own = i64::from(node * 4 % 9);
                assert!(beside.into_iter().eq([own - 1, own + 1].into_iter().filter(|x| (0..9).contains(x))));
            }
        }
    }
}
