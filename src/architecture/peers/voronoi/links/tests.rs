use std::collections::BTreeSet;

use delaunator::Point;

use super::*;
use crate::random::Purpose;

const DRAWS: Purpose = Purpose::named("sites");

/// Even, crowded into a corner, flat, and in two far clumps.
fn spot(case: u64, at: u64) -> Spot {
    let [x, y] = [0, 1].map(|axis| DRAWS.unit(case, at, axis));
    [[x, y], [x.powi(4), y.powi(3)], [x, y / 300.0], [x + 50.0 * (at % 2) as f64, y]][case as usize % 4]
}

/// The triangles of one triangulation, with their corners in every order.
fn triangles(sites: &[Site]) -> BTreeSet<[Node; 3]> {
    let points: Vec<Point> = sites.iter().map(|&(_, [x, y])| Point { x, y }).collect();
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let corners = delaunator::triangulate(&points).triangles;
    corners.chunks(3).flat_map(|corners| orders.map(|order| order.map(|at| sites[corners[at]].0))).collect()
}

fn has_triangles(links: &Links, expected: &BTreeSet<[Node; 3]>) -> bool {
    let ends = (0..links.rings.len() as Node).flat_map(|from| links.of(from).map(move |link| (from, link)));
    let all = ends.flat_map(|(from, link)| link.wings.map(|wing| [from, link.to, wing]));
    let mut found: Vec<_> = all.filter(|corners| corners[2] != NOBODY).collect();
    found.sort_unstable();
    found.iter().eq(expected)
}

fn tiled(sites: &[Site], most: usize) -> Links {
    let mut links = Links { rings: vec![Ring::new(); sites.len()], ..Links::default() };
    tiles::rings(sites.to_vec(), most).for_each(|(node, ring)| links.rings[node as usize] = ring);
    links
}

#[test]
fn tiles_give_the_triangles_of_one_triangulation() {
    for case in 0..80 {
        let sites: Vec<Site> = (0..3 + 12 * case).map(|at| (at as Node, spot(case, at))).collect();
        let expected = triangles(&sites);
        for most in [1, 7, 150, 1000] {
            assert!(has_triangles(&tiled(&sites, most), &expected), "case {case}, tiles of {most}");
        }
    }
}

#[test]
fn sites_on_one_line_are_linked_in_their_order() {
    for most in [2, 100] {
        let links = tiled(&Vec::from_iter((0..9).map(|at| (at, [f64::from(at * 4 % 9), 1.0]))), most);
        for node in 0..9 {
            let mut beside: Vec<_> = links.neighbours(node).map(|other| i64::from(other * 4 % 9)).collect();
            beside.sort_unstable();
            let own = i64::from(node * 4 % 9);
            assert!(beside.into_iter().eq([own - 1, own + 1].into_iter().filter(|x| (0..9).contains(x))));
        }
    }
}

#[test]
fn a_repaired_triangulation_is_a_fresh_one_as_nodes_walk_jump_come_and_go() {
    let mut repaired = 0;
    for case in 0..24 {
        let (mut links, mut edges) = (Links::default(), BTreeSet::new());
        let mut wanted: Vec<_> = (0..900).map(|at| Some(spot(case, at))).collect();
        let (step, churn) = ([0.0, 1e-4, 1e-3][case as usize / 4 % 3], [0.0, 0.01][case as usize / 12]);
        for tick in 1..25 {
            wanted.extend((churn > 0.0).then_some(None));
            for (node, wanted) in (0..).zip(&mut wanted) {
                let draw = |nth: u64| DRAWS.unit(case << 8 | tick, node, nth + 2);
                *wanted = match draw(2) {
                    drawn if drawn < churn / 2.0 => None,
                    drawn if drawn < churn => Some(spot(case, tick << 16 | node).map(|it| 1.05 * it)),
                    _ => wanted.map(|[x, y]| [x + step * (draw(0) - 0.5), y + step * (draw(1) - 0.5)]),
                };
            }
            let spot_of = |node: Node| wanted[node as usize];
            let (mut rings, mut spots) = (links.rings.clone(), links.spots.clone());
            rings.resize(wanted.len(), Ring::new());
            spots.resize(wanted.len(), [0.0; 2]);
            repaired += u32::from(Links { rings, spots, ..Links::default() }.repair(&spot_of).is_some());
            links.follow(wanted.len(), &spot_of);

            let sites: Vec<Site> =
                (0..).zip(&wanted).filter_map(|(node, spot)| Some((node, (*spot)?))).collect();
            let expected = triangles(&sites);
            assert!(has_triangles(&links, &expected), "case {case}, tick {tick}");
            let old = std::mem::replace(&mut edges, expected.iter().map(|&[a, b, _]| [a, b]).collect());
            let mut fresh: Vec<_> = links.fresh().flat_map(|[a, b]| [[a, b], [b, a]]).collect();
            fresh.sort_unstable();
            assert!(fresh.iter().eq(edges.difference(&old)), "case {case}, tick {tick}");
        }
    }
    assert!((300..550).contains(&repaired), "{repaired}");
}

#[test]
fn links_stay_mutual_between_tight_clumps_that_are_far_apart() {
    let mut sound = 0;
    for case in 0..20 {
        let mut links = Links::default();
        for tick in 0..10 {
            let spot = |node: Node| {
                let [x, y] = [0, 1].map(|axis| {
                    DRAWS.unit(case, node.into(), axis) + 0.002 * DRAWS.unit(tick, node.into(), axis + 2)
                });
                Some([1e-4 * x + 1e3 * f64::from(node % 2), 1e-4 * y + 300.0 * f64::from(node % 2)])
            };
            links.follow(800, &spot);
            // Rounding now and then spoils a fresh triangulation too.
            let mut anew = Links::default();
            anew.follow(800, &spot);
            let [is_sound, stays_sound] = [&anew, &links].map(|links| (0..800).all(|node| links.fits(node)));
            assert!(stays_sound || !is_sound, "case {case}, tick {tick}");
            sound += u32::from(is_sound);
        }
    }
    assert!(sound > 150, "{sound}");
}
