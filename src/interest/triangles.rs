//! Interest by the triangles of a map's open ground (the thesis's 6.4.6).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use hashbrown::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spade::handles::{FaceHandle, FixedVertexHandle, InnerTag};
use spade::{
    AngleLimit, CdtEdge, ConstrainedDelaunayTriangulation, Point2, PositionInTriangulation,
    RefinementParameters, Triangulation,
};

use super::zones::Zones;
use crate::validate::Invalid;
use crate::world::Terrain;

/// Its points are in tiles.
type Mesh = ConstrainedDelaunayTriangulation<Point2<f64>>;
type Triangle<'a> = FaceHandle<'a, InnerTag, Point2<f64>, (), CdtEdge<()>, ()>;

/// A triangle's circumradius over its shortest edge, where its least angle is 20°.
const MOST_SLENDER: f64 = 1.461_902_200_081_543_7;
/// Triangles are this many times smaller, on average, than the greatest area.
const MEAN_PARTS: f64 = 1.6;

/// The players in the triangles that can be reached from a player's own.
///
/// The open ground is cut by a constrained Delaunay triangulation, so no triangle holds a wall or water. From a triangle's
/// centre, a search goes from triangle to triangle through the edges that lie within `radius_m`. Two triangles hear each
/// other if the search of either finds the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Triangles {
    /// The greatest area of a triangle.
    pub area_m2: f64,
    /// How far a player sees.
    pub radius_m: f64,
    /// How that is measured.
    pub by: Measured,
}

/// How far away an edge is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Measured {
    /// In a straight line, to its nearest point.
    Distance,
    /// Along the way there: from each edge to the nearest point of the next.
    Path,
}

impl Default for Triangles {
    fn default() -> Self {
        Self { area_m2: 200.0, radius_m: 50.0, by: Measured::Distance }
    }
}

/// The straight runs of the open ground's edge. A run ends where the ground changes sides, so that none cross.
fn outline(terrain: &Terrain) -> Vec<[Point2<f64>; 2]> {
    let (size, mut runs) = (terrain.size(), Vec::new());
    for axis in [0, 1] {
        let at = |along: i32, across: i32| if axis == 0 { [along, across] } else { [across, along] };
        for line in 0..=size[1 - axis] {
            let is_open = |along, across| {
                (0..size[1 - axis]).contains(&across) && terrain.is_inhabited(terrain.id(at(along, across)))
            };
            let sides: Vec<_> = (0..size[axis])
                .map(|along| (along, [is_open(along, line - 1), is_open(along, line)]))
                .collect();
            for run in sides.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1[0] != run[0].1[1]) {
                runs.push(
                    [run[0].0, run[0].0 + run.len() as i32]
                        .map(|along| at(along, line).map(f64::from).into()),
                );
            }
        }
    }
    runs
}

fn nearest_on([a, b]: [Point2<f64>; 2], to: Point2<f64>) -> Point2<f64> {
    let share = (((to.x - a.x) * (b.x - a.x) + (to.y - a.y) * (b.y - a.y)) / a.distance_2(b)).clamp(0.0, 1.0);
    Point2::new(a.x + share * (b.x - a.x), a.y + share * (b.y - a.y))
}

/// The triangle that holds a point, or one that touches it. The outer face, 0, stands for none.
fn holder(mesh: &Mesh, at: Point2<f64>, hint: FixedVertexHandle, is_open: &[bool]) -> usize {
    let faces: Vec<usize> = match mesh.locate_with_hint(at, hint) {
        PositionInTriangulation::OnFace(face) => return face.index(),
        PositionInTriangulation::OnEdge(edge) => {
            [edge, edge.rev()].map(|it| mesh.directed_edge(it).face().index()).into()
        }
        PositionInTriangulation::OnVertex(vertex) => {
            mesh.vertex(vertex).out_edges().map(|it| it.face().index()).collect()
        }
        _ => Vec::new(),
    };
    faces.into_iter().filter(|&face| is_open[face]).min().unwrap_or(0)
}

impl Triangles {
    fn found_from(&self, own: Triangle<'_>, reach: f64) -> Vec<u32> {
        let (mut found, mut stops) = (HashSet::new(), vec![(own, own.center())]);
        // The bits of floats that are not negative sort as the floats do.
        let mut queue = BinaryHeap::from([Reverse((0, 0))]);
        while let Some(Reverse((bits, stop))) = queue.pop() {
            let (triangle, entry) = stops[stop];
            if !found.insert(triangle.index() as u32) {
                continue;
            }
            let (so_far, from) =
                if self.by == Measured::Path { (f64::from_bits(bits), entry) } else { (0.0, own.center()) };
            for edge in triangle.adjacent_edges().into_iter().filter(|edge| !edge.is_constraint_edge()) {
                let entry = nearest_on(edge.positions(), from);
                let away = so_far + from.distance_2(entry).sqrt();
                if let Some(next) = edge
                    .rev()
                    .face()
                    .as_inner()
                    .filter(|it| away <= reach && !found.contains(&(it.index() as u32)))
                {
                    queue.push(Reverse((away.to_bits(), stops.len())));
                    stops.push((next, entry));
                }
            }
        }
        found.into_iter().collect()
    }

    pub(super) fn zones(&self, terrain: &Arc<Terrain>) -> Result<Zones, Invalid> {
        let (tile_m, outline, mut mesh) = (terrain.tile_m(), outline(terrain), Mesh::new());
        // Each corner of the outline makes about two triangles, however large they may be.
        let mean_m2 = terrain.ground_m2()
            / (MEAN_PARTS * terrain.ground_m2() / self.area_m2).max(2.0 * outline.len() as f64);
        Zones::check("area_m2", terrain.ground_m2(), mean_m2, self.radius_m)?;
        for [from, to] in outline {
            mesh.add_constraint_edge(from, to).map_err(|error| Invalid::new("", error.to_string()))?;
        }
        let rules = RefinementParameters::new()
            .exclude_outer_faces(true)
            .with_angle_limit(AngleLimit::from_radius_to_shortest_edge_ratio(MOST_SLENDER))
            .with_max_allowed_area(self.area_m2 / (tile_m * tile_m))
            .with_max_additional_vertices(usize::MAX / 2);
        mesh.refine(rules);

        let triangles: Vec<_> = mesh.all_faces().map(|face| face.as_inner()).collect();
        let is_open = |it: Triangle<'_>| {
            terrain.is_inhabited(terrain.tile_at([it.center().x * tile_m, it.center().y * tile_m]))
        };
        let is_open: Vec<bool> = triangles.iter().map(|it| it.is_some_and(is_open)).collect();
        let found = |(triangle, &is_open): (&Option<Triangle<'_>>, &bool)| {
            triangle
                .filter(|_| is_open)
                .map_or_else(Vec::new, |own| self.found_from(own, self.radius_m / tile_m))
        };
        let lists: Vec<Vec<u32>> = triangles.par_iter().zip(&is_open).map(found).collect();

        // A search for a player's triangle starts from a corner of the one in the middle of its tile.
        let ([columns, rows], mut hint) = (terrain.size(), FixedVertexHandle::from_index(0));
        let hint_for = |tile: i32| {
            let middle = terrain.column_row(tile as u32).map(|it| f64::from(it) + 0.5).into();
            hint = triangles[holder(&mesh, middle, hint, &is_open)].map_or(hint, |it| it.vertices()[0].fix());
            hint
        };
        let (hints, terrain): (Vec<_>, _) =
            ((0..columns * rows).map(hint_for).collect(), Arc::clone(terrain));
        Ok(Zones::new(&lists, move |at_m| {
            let at = spade::mitigate_underflow(at_m.map(|it| it / tile_m).into());
            holder(&mesh, at, hints[terrain.tile_at(at_m) as usize], &is_open) as u32
        }))
    }
}
