//! Following the nodes' moves by flipping edges (Lawson, 1977).
//!
//! Flips mend any triangulation in which no triangle has folded over. So a node whose move would fold one is held back,
//! and then creeps on between flips. One that cannot is left unsettled, like those that come, go or are on the hull.

use rayon::prelude::*;

use super::{Edge, Link, Links, NOBODY, Ring, Wanted, link_at};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::voronoi::views::Spot;
use crate::plane::apart_m2;

/// With more than one node in this many to hold back, triangulating all anew is quicker.
const HELD_ONE_IN: usize = 12;
/// So it is with more to place anew than this many times the root of the nodes.
const SEARCHES_A_SIDE: usize = 8;
const MOST_DISTURBED: usize = 256;
/// The steps that a held node may take.
const STEPS: usize = 5;
const CHUNK: usize = 2048;

/// Positive if `b` is clockwise from `a`.
#[inline(always)]
fn turn(a: Spot, b: Spot) -> f64 {
    a[1] * b[0] - a[0] * b[1]
}

#[inline(always)]
fn square([x, y]: Spot) -> f64 {
    x * x + y * y
}

/// Whether a point is inside the circle of the triangle that goes clockwise from the origin through `a` and `b`.
#[inline(always)]
fn is_in_circle(a: Spot, b: Spot, point: Spot) -> bool {
    square(a) * turn(point, b) + square(b) * turn(a, point) > square(point) * turn(a, b)
}

impl Links {
    /// Gives the nodes that it leaves unsettled, or `None` if it gives up.
    pub(super) fn repair(&mut self, wanted: &impl Wanted) -> Option<Vec<Node>> {
        let (most, were) = (self.rings.len() / HELD_ONE_IN, std::mem::take(&mut self.spots));
        let mut spots = vec![[0.0; 2]; were.len()];
        let jump = |(chunk, spots): (usize, &mut [Spot])| {
            let mut misplaced = Vec::new();
            for (node, spot) in ((chunk * CHUNK) as Node..).zip(spots) {
                let (goal, last, was) = (wanted(node), self.ring(node).last(), were[node as usize]);
                *spot = goal.filter(|_| last.is_some_and(|&last| last != NOBODY)).unwrap_or(was);
                if goal != last.map(|_| *spot) {
                    misplaced.push(node);
                }
            }
            misplaced
        };
        let mut misplaced = spots.par_chunks_mut(CHUNK).enumerate().map(jump).collect::<Vec<_>>().concat();
        self.spots = spots;
        let (folded, mut doubtful) = (misplaced.len() <= most).then(|| self.inspect())?;
        let held = (folded.len() <= most)
            .then(|| self.hold_back(folded, &were))
            .filter(|held| held.len() <= most)?;
        held.iter().for_each(|&node| self.doubt_around(node, &mut doubtful));
        self.flip(&mut doubtful)?;
        for node in held {
            let has_come = self.creep(node, wanted(node)?, &mut doubtful)?;
            misplaced.extend((!has_come).then_some(node));
        }
        // The search for a newcomer's spot crosses the whole overlay.
        (misplaced.len() <= SEARCHES_A_SIDE * self.rings.len().isqrt()).then_some(())?;
        let anchor = (0..self.rings.len() as Node).find(|&node| self.has_any(node))?;
        let disturbed = |&node: &Node| {
            let start = if self.has_any(node) { node } else { anchor };
            let mut found = wanted(node).map_or(Some(Vec::new()), |spot| self.disturbed_by(spot, start))?;
            found.extend(self.neighbours(node).chain([node]));
            Some(found)
        };
        Some(misplaced.par_iter().with_min_len(16).map(disturbed).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Gives the way from a spot to a node's. For [`NOBODY`] that is not a number, which passes no test.
    #[inline(always)]
    fn seen_from(&self, [x, y]: Spot) -> impl Fn(Node) -> Spot {
        move |node| self.spots.get(node as usize).map_or([f64::NAN; 2], |spot| [spot[0] - x, spot[1] - y])
    }

    /// The nodes that have a folded triangle, and the edges that are not Delaunay's.
    fn inspect(&self) -> (Vec<Node>, Vec<Edge>) {
        let inspect = |(chunk, rings): (usize, &[Ring])| {
            let (mut folded, mut edges) = (Vec::new(), Vec::new());
            for (node, ring) in ((chunk * CHUNK) as Node..).zip(rings) {
                let (&[.., behind, mut to], seen) = (&ring[..], self.seen_from(self.spots[node as usize]))
                else {
                    continue;
                };
                // This is `is_in_circle`, with each square and turn worked out once.
                let (mut a, mut b, mut is_folded) = (seen(behind), seen(to), false);
                let (mut a_square, mut b_square, mut to_b) = (square(a), square(b), turn(a, b));
                for &ahead in ring {
                    let c = seen(ahead);
                    let (c_square, to_c) = (square(c), turn(b, c));
                    is_folded |= to_c <= 0.0;
                    if (b_square * turn(a, c) - a_square * to_c > c_square * to_b) & (node < to) {
                        edges.push([node, to]);
                    }
                    (a, b, a_square, b_square, to_b, to) = (b, c, b_square, c_square, to_c, ahead);
                }
                folded.extend(is_folded.then_some(node));
            }
            (folded, edges)
        };
        let (folded, edges): (Vec<_>, Vec<_>) =
            self.rings.par_chunks(CHUNK).enumerate().with_max_len(1).map(inspect).unzip();
        (folded.concat(), edges.concat())
    }

    /// Whether a node would have a folded triangle at a spot.
    fn folds(&self, node: Node, spot: Spot) -> bool {
        let seen = self.seen_from(spot);
        self.of(node).any(|Link { to, wings: [ahead, _] }| turn(seen(to), seen(ahead)) <= 0.0)
    }

    /// Puts nodes back where they were until no triangle is folded, and gives them.
    fn hold_back(&mut self, mut suspects: Vec<Node>, were: &[Spot]) -> Vec<Node> {
        let mut held = Vec::new();
        while let Some(node) = suspects.pop() {
            let at = node as usize;
            if self.spots[at] != were[at] && self.folds(node, self.spots[at]) {
                self.spots[at] = were[at];
                held.push(node);
                suspects.extend(self.neighbours(node));
            }
        }
        held
    }

    /// Adds the edges of a node's triangles.
    fn doubt_around(&self, node: Node, doubtful: &mut Vec<Edge>) {
        doubtful.extend(self.of(node).flat_map(|Link { to, wings: [ahead, _] }| [[node, to], [to, ahead]]));
    }

    /// Flips those of some edges that are not Delaunay's, and any that this spoils. `None` if rounding defeats it.
    fn flip(&mut self, doubtful: &mut Vec<Edge>) -> Option<()> {
        let mut flips_left = 4 * self.rings.len();
        while let Some([a, b]) = doubtful.pop() {
            let Some(at) = self.ring(a).iter().position(|&node| node == b) else { continue };
            let ([c, d], seen) = (link_at(self.ring(a), at).wings, self.seen_from(self.spots[a as usize]));
            // Rounding must not flip the diagonal of a concave pair of triangles.
            let is_convex = |at: Node, ends: [Node; 2]| {
                let [one, other] = ends.map(self.seen_from(self.spots[at as usize]));
                turn(one, other) > 0.0
            };
            if !(is_in_circle(seen(d), seen(b), seen(c)) && is_convex(a, [d, c]) && is_convex(b, [c, d])) {
                continue;
            }
            drop(seen);
            flips_left = flips_left.checked_sub(1)?;
            self.rings[a as usize].remove(at);
            let place = |ring: &[Node], node: Node| ring.iter().position(|&other| other == node);
            let at = place(self.ring(b), a)?;
            self.rings[b as usize].remove(at);
            for (node, after, new) in [(c, a, d), (d, b, c)] {
                let at = place(self.ring(node), after)?;
                self.rings[node as usize].insert(at + 1, new);
            }
            // Only an edge's first flip tells whether it was there before.
            let new = [c.min(d), c.max(d)];
            self.flipped.insert([a.min(b), a.max(b)]);
            self.made.extend(self.flipped.insert(new).then_some(new));
            doubtful.extend([[a, c], [c, b], [b, d], [d, a]]);
        }
        Some(())
    }

    /// Moves a held node on, and tells whether it has come to its goal.
    fn creep(&mut self, node: Node, goal: Spot, doubtful: &mut Vec<Edge>) -> Option<bool> {
        for _ in 0..STEPS {
            let from = self.spots[node as usize];
            let short_by = |share: f64| [0, 1].map(|axis| goal[axis] + share * (from[axis] - goal[axis]));
            let steps = [0.0, 0.25, 0.5, 0.75, 0.9].map(short_by);
            let Some(spot) = steps.into_iter().find(|&spot| !self.folds(node, spot)) else { break };
            self.spots[node as usize] = spot;
            self.doubt_around(node, doubtful);
            self.flip(doubtful)?;
            if spot == goal {
                return Some(true);
            }
        }
        Some(false)
    }

    /// The nodes that one more, at this spot, would be linked to. The search begins at a linked node, and gives up
    /// if they are very many, as inside a circle of nodes.
    fn disturbed_by(&self, spot: Spot, start: Node) -> Option<Vec<Node>> {
        let away = |node: &Node| apart_m2(self.spots[*node as usize], spot);
        let nearer = |at: &Node| {
            self.neighbours(*at)
                .min_by(|a, b| away(a).total_cmp(&away(b)))
                .filter(|next| away(next) < away(at))
        };
        let is_disturbed = |&node: &Node| {
            let (own, seen) = (self.spots[node as usize], self.seen_from(self.spots[node as usize]));
            let point = [spot[0] - own[0], spot[1] - own[1]];
            self.of(node).any(|Link { to, wings: [ahead, behind] }| {
                is_in_circle(seen(to), seen(ahead), point)
                    || ahead == NOBODY && turn(seen(to), point) >= 0.0
                    || behind == NOBODY && turn(point, seen(to)) >= 0.0
            })
        };
        let mut found = Vec::from_iter(std::iter::successors(Some(start), nearer).last());
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            for other in self.neighbours(node) {
                found.extend(Some(other).filter(|other| !found.contains(other) && is_disturbed(other)));
            }
            next += 1;
            (found.len() <= MOST_DISTURBED).then_some(())?;
        }
        Some(found)
    }
}
