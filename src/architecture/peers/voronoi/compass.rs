//! Compass routing: the rule by which a node decides, from its own view, to which neighbours it passes an update.
//!
//! A node's parent is the neighbour that lies most nearly in the direction of the sender, of those that are nearer
//! to the sender than itself. A Delaunay triangulation always has one, so the tree never leaves the sender's circle.

use super::views::Spot;
use crate::plane::apart_m2;

/// One link, as the node at its near end sees it.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    pub neighbour: Spot,
    /// The two other nodes that could be that neighbour's parent in its place.
    pub rivals: [Option<Spot>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Compass {
    reach_squared: f64,
    /// The cosine and sine of the tolerance.
    tolerance: [f64; 2],
}

impl Compass {
    pub(super) fn new(reach_m: f64, tolerance_deg: f64) -> Self {
        let (sine, cosine) = libm::sincos(tolerance_deg.to_radians());
        Self { reach_squared: reach_m * reach_m, tolerance: [cosine, sine] }
    }

    /// Whether a node at `own` passes on an update that was sent from `root`.
    #[inline]
    pub(super) fn forwards(&self, root: Spot, own: Spot, sight: &Sight) -> bool {
        let (child, [cosine, sine]) = (sight.neighbour, self.tolerance);
        let child_away = apart_m2(child, root);
        if child_away > self.reach_squared || apart_m2(own, root) >= child_away {
            return false;
        }
        // The angle at the child between the root and another node, as a multiple of its cosine and sine.
        let angle = |other: Spot| {
            let (a, b) =
                ([root[0] - child[0], root[1] - child[1]], [other[0] - child[0], other[1] - child[1]]);
            [a[0] * b[0] + a[1] * b[1], (a[0] * b[1] - a[1] * b[0]).abs()]
        };
        let mine = angle(own);
        sight.rivals.iter().flatten().filter(|&&rival| apart_m2(rival, root) < child_away).all(|&rival| {
            let [x, y] = angle(rival);
            mine[0] * (x * sine + y * cosine) > mine[1] * (x * cosine - y * sine)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::links::Links;
    use super::*;
    use crate::random::Purpose;

    #[test]
    fn with_true_positions_everyone_in_the_circle_has_exactly_one_parent_in_it() {
        let draws = Purpose::named("compass");
        for case in 0..60 {
            // Squaring crowds one corner, and flattening makes thin triangles.
            let spot =
                |at| [draws.unit(case, at, 0).powi(2), draws.unit(case, at, 1) / (1 + case % 4 * 9) as f64];
            let spots: Vec<Spot> = (0..2 + case * 2).map(spot).collect();
            let mut links = Links::default();
            links.follow(spots.len(), &|node: u32| Some(spots[node as usize]));
            let compass = Compass::new(0.4, 0.0);
            for (root, &from) in spots.iter().enumerate() {
                let (mut arrivals, mut holding) = (vec![0; spots.len()], vec![root]);
                while let Some(node) = holding.pop() {
                    for link in links.of(node as u32) {
                        let rivals = link.wings.map(|wing| spots.get(wing as usize).copied());
                        if compass.forwards(
                            from,
                            spots[node],
                            &Sight { neighbour: spots[link.to as usize], rivals },
                        ) {
                            arrivals[link.to as usize] += 1;
                            holding.push(link.to as usize);
                        }
                    }
                }
                let is_due = |&spot: &Spot| i32::from(spot != from && apart_m2(spot, from) <= 0.16);
                assert_eq!(
                    arrivals,
                    spots.iter().map(is_due).collect::<Vec<_>>(),
                    "case {case}, root {root}"
                );
            }
        }
    }

    #[test]
    fn the_tolerance_is_the_angle_by_which_a_rival_may_be_better() {
        let at = |degrees: f64| [10.0 - 3.0 * degrees.to_radians().cos(), 3.0 * degrees.to_radians().sin()];
        let sight = Sight { neighbour: [10.0, 0.0], rivals: [Some(at(-20.0)), None] };
        assert!(!Compass::new(50.0, 11.9).forwards([0.0; 2], at(32.0), &sight));
        assert!(Compass::new(50.0, 12.1).forwards([0.0; 2], at(32.0), &sight));
    }
}
