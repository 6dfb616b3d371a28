//! One Delaunay triangulation, read corner by corner.

use delaunator::{EMPTY, Point, Triangulation, next_halfedge, prev_halfedge};

use super::Site;
use crate::architecture::peers::voronoi::views::Spot;

pub(super) struct Mesh<'a> {
    sites: &'a [Site],
    edges: Triangulation,
    /// By site: an edge that leaves it, and on the hull the outermost.
    leaving: Vec<usize>,
}

impl<'a> Mesh<'a> {
    pub(super) fn new(sites: &'a [Site]) -> Self {
        let points: Vec<Point> = sites.iter().map(|&(_, [x, y])| Point { x, y }).collect();
        let (edges, mut leaving) = (delaunator::triangulate(&points), vec![EMPTY; sites.len()]);
        edges.triangles.iter().enumerate().for_each(|(edge, &site)| leaving[site] = edge);
        for (edge, _) in edges.halfedges.iter().enumerate().filter(|(_, twin)| **twin == EMPTY) {
            leaving[edges.triangles[edge]] = edge;
        }
        // Points on one line have no triangles, and the hull lists them in order.
        for (place, &site) in edges.hull.iter().enumerate().filter(|_| edges.triangles.is_empty()) {
            leaving[site] = place;
        }
        Self { sites, edges, leaving }
    }

    /// Visits a site's neighbours clockwise, with `None` for the outside of the hull.
    #[inline]
    pub(super) fn for_each_neighbour(&self, site: usize, mut visit: impl FnMut(Option<usize>)) {
        let (Triangulation { triangles, halfedges, hull }, first) = (&self.edges, self.leaving[site]);
        if first == EMPTY {
            return;
        }
        if triangles.is_empty() {
            let beside = [first.wrapping_sub(1), first + 1].into_iter().filter_map(|place| hull.get(place));
            return beside.flat_map(|&other| [Some(other), None]).for_each(visit);
        }
        let mut edge = first;
        loop {
            visit(Some(triangles[next_halfedge(edge)]));
            let ahead = prev_halfedge(edge);
            edge = halfedges[ahead];
            if edge == EMPTY {
                return [Some(triangles[ahead]), None].into_iter().for_each(visit);
            } else if edge == first {
                return;
            }
        }
    }

    /// By site: whether sites outside a box, given by its lowest and highest corner, could change its neighbours.
    pub(super) fn unsettled(&self, [low, high]: [Spot; 2]) -> Vec<bool> {
        let mut is_unsettled: Vec<bool> = self.leaving.iter().map(|&edge| edge == EMPTY).collect();
        self.edges.hull.iter().for_each(|&site| is_unsettled[site] = true);
        for &corners in self.edges.triangles.as_chunks::<3>().0 {
            let [a, b, c] = [self.sites[corners[0]].1, self.sites[corners[1]].1, self.sites[corners[2]].1];
            let (b, c) = ([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
            let (b2, c2, scale) =
                (b[0] * b[0] + b[1] * b[1], c[0] * c[0] + c[1] * c[1], 0.5 / (b[0] * c[1] - b[1] * c[0]));
            let centre = [(c[1] * b2 - b[1] * c2) * scale, (b[0] * c2 - c[0] * b2) * scale];
            // A triangle stands if its circle, a little enlarged against rounding, lies within the box.
            let radius = 1.001 * (centre[0] * centre[0] + centre[1] * centre[1]).sqrt();
            let is_within = |axis: usize| {
                low[axis] - a[axis] < centre[axis] - radius && centre[axis] + radius < high[axis] - a[axis]
            };
            if !(is_within(0) && is_within(1)) {
                corners.into_iter().for_each(|site| is_unsettled[site] = true);
            }
        }
        is_unsettled
    }
}
