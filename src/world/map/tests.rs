//! Paths, sight and sectors against brute force, on generated maps and on random noise.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::SQRT_2;

use rand::RngExt;

use super::field::{FAR, Field};
use super::settings::LaidOut;
use super::*;
use crate::formats::{Tile, TileMap, read_moving_ai};
use crate::hex::HexGrid;
use crate::plane::distance_m;
use crate::random::Purpose;
use crate::world::Draws;

const TEST: Purpose = Purpose::named("map tests");

fn terrain(map: TileMap, tile_m: f64, portals: &[Portal]) -> Terrain {
    let laid_out = LaidOut { parts: vec![[0..map.columns, 0..map.rows]], map, tile_m };
    Terrain::new(laid_out, portals, &mut Vec::new()).unwrap()
}

fn drawn(rows: &[&str]) -> TileMap {
    let mut map = TileMap::filled(rows[0].len(), rows.len(), Tile::Open);
    for (tile, letter) in map.tiles.iter_mut().zip(rows.concat().chars()) {
        *tile = [Tile::Open, Tile::Water, Tile::Wall][".~#".find(letter).unwrap()];
    }
    map
}

fn samples() -> impl Iterator<Item = Terrain> {
    (0..9).map(|seed| {
        let generated = Generated { columns: 70 + 9 * seed as u32, rows: 64, metres_per_tile: 1.0, seed };
        let mut noise = TileMap::filled(60, 50, Tile::Open);
        for (at, tile) in (0..).zip(&mut noise.tiles) {
            *tile = [Tile::Wall, Tile::Wall, Tile::Water]
                .get(TEST.bits(seed, at, 0) as usize % 11)
                .map_or(*tile, |it| *it);
        }
        let map = [generated.town(), generated.dungeon(), noise][seed as usize % 3].clone();
        terrain(map, [1.0, 0.3, 7.0][seed as usize / 3], &[])
    })
}

/// Clips the line to each tile in turn.
fn meets(terrain: &Terrain, a_m: [f64; 2], b_m: [f64; 2], stops: impl Fn(Tile) -> bool) -> bool {
    let [a, b] = [a_m, b_m].map(|at_m| at_m.map(|it| it / terrain.tile_m));
    let [columns, rows] = [0, 1].map(|axis| a[axis].min(b[axis]) as i32..=a[axis].max(b[axis]) as i32);
    let mut tiles = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
    tiles.any(|at| {
        let (mut first, mut last) = (0.0_f64, 1.0_f64);
        for axis in (0..2).filter(|&axis| a[axis] != b[axis]) {
            let [near, far] = [0, 1].map(|edge| (f64::from(at[axis] + edge) - a[axis]) / (b[axis] - a[axis]));
            (first, last) = (first.max(near.min(far)), last.min(near.max(far)));
        }
        first < last && stops(terrain.kind(at))
    })
}

pub(crate) fn meets_no_wall(terrain: &Terrain, a_m: [f64; 2], b_m: [f64; 2]) -> bool {
    !meets(terrain, a_m, b_m, |tile| tile == Tile::Wall)
}

/// By relaxing every step until nothing changes.
fn shortest_from(terrain: &Terrain, from: [i32; 2]) -> BTreeMap<[i32; 2], f64> {
    let (mut lengths, mut changed) = (BTreeMap::from([(from, 0.0)]), BTreeSet::from([from]));
    while !changed.is_empty() {
        for [x, y] in std::mem::take(&mut changed) {
            for [right, up] in (-1..=1).flat_map(|right| (-1..=1).map(move |up| [right, up])) {
                let (to, length) =
                    ([x + right, y + up], lengths[&[x, y]] + f64::from(right).hypot(up.into()));
                let is_free =
                    [to, [x + right, y], [x, y + up]].iter().all(|&at| terrain.kind(at) == Tile::Open);
                if is_free && lengths.get(&to).is_none_or(|&known| length < known - 1e-9) {
                    lengths.insert(to, length);
                    changed.insert(to);
                }
            }
        }
    }
    lengths
}

/// Between two tiles' middles, in tiles: by a field of the goal's own, and as players go.
fn lengths(terrain: &Terrain, from: [i32; 2], goal: [i32; 2]) -> [f64; 2] {
    let [from_m, goal_m] = [from, goal].map(|at| terrain.point_m(at, [0.5; 2]));
    let (field, mut at_m, mut exact_m) = (Field::towards(terrain, terrain.id(goal), FAR - 1), from_m, 0.0);
    assert_ne!(field.ways(terrain, from), 0, "no way from {from:?} to {goal:?}");
    while terrain.under(at_m) != goal {
        let to_m = terrain.follow(&field, at_m, |_| false).end_m();
        exact_m += distance_m(std::mem::replace(&mut at_m, to_m), to_m);
    }
    [exact_m, terrain.length_m(from_m, goal_m)].map(|length_m| length_m / terrain.tile_m)
}

#[test]
fn fields_give_the_shortest_paths_and_players_take_nearly_those() {
    for (seed, terrain) in (0..).zip(samples()) {
        let (draws, mut excess) = (&mut Draws(TEST.stream(seed, 0, 1)), 0.0);
        let from_m = terrain.anywhere_m(None, draws);
        let shortest = shortest_from(&terrain, terrain.under(from_m));
        for _ in 0..100 {
            let goal = terrain.under(terrain.anywhere_m(Some(from_m), draws));
            let [exact, taken] = lengths(&terrain, terrain.under(from_m), goal);
            assert!(
                (exact - shortest[&goal]).abs() < 1e-6 && taken > exact - 1e-6,
                "{exact}, {taken}: {}",
                shortest[&goal]
            );
            excess += (taken - exact) / exact.max(1.0) / 100.0;
        }
        assert!(excess < 0.03, "map {seed}: {excess}");
        assert!(terrain.longest_m() / terrain.tile_m >= shortest.into_values().fold(0.0, f64::max));
    }
}

#[test]
fn every_step_takes_one_of_eight_directions_over_open_ground() {
    for (seed, terrain) in (0..).zip(samples()) {
        let draws = &mut Draws(TEST.stream(seed, 0, 2));
        for _ in 0..200 {
            let from_m = terrain.anywhere_m(None, draws);
            let goal_m = terrain.anywhere_m(Some(from_m), draws);
            let steps: Vec<_> = terrain.path(from_m, goal_m).take(1000).collect();
            assert_eq!(steps.last().unwrap().1.end_m(), goal_m);
            for (from_m, step) in steps {
                let [across, up] = [0, 1].map(|axis| (step.end_m()[axis] - from_m[axis]).abs());
                assert!(across.min(up).min((across - up).abs()) < 1e-5, "{across}, {up}");
                assert!(!meets(&terrain, from_m, step.end_m(), |tile| tile != Tile::Open));
            }
        }
    }
}

#[test]
#[ignore = "needs public maps; scripts/check-shared-data.sh runs it"]
fn paths_are_those_of_the_benchmarks() {
    let folder = std::fs::read_dir(std::env::var("MOVING_AI_MAPS").unwrap()).unwrap();
    let files: Vec<_> = folder
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "scen"))
        .collect();
    assert!(!files.is_empty());
    for file in files {
        let (terrain, mut excesses) =
            (terrain(read_moving_ai(&file.with_extension("")).unwrap(), 1.0, &[]), Vec::new());
        let mut disputed = 0;
        for line in std::fs::read_to_string(&file).unwrap().lines().skip(1) {
            let numbers: Vec<f64> = line.split_whitespace().skip(4).map(|it| it.parse().unwrap()).collect();
            let [from, goal] = [0, 2].map(|at| [numbers[at] as i32, numbers[at + 1] as i32]);
            // A few of the benchmarks' trips are over water, or in the trees.
            if terrain.kind(from) != Tile::Open {
                continue;
            }
            assert!(
                terrain.is_inhabited(terrain.id(from)) && terrain.is_inhabited(terrain.id(goal)),
                "{line}"
            );
            let [exact, taken] = lengths(&terrain, from, goal);
            // The files give two decimals, or six digits.
            if (exact - numbers[4]).abs() > 0.0051 {
                // Three of battleground's lengths cut the corner of a tree.
                assert!((exact - shortest_from(&terrain, from)[&goal]).abs() < 1e-6, "{line}: {exact}");
                disputed += 1;
            }
            excesses.push(taken / exact - 1.0);
        }
        let mean = excesses.iter().sum::<f64>() / excesses.len() as f64;
        println!(
            "{}: {} paths, of which {disputed} equal brute force and not the file; players' are {:.2}% longer",
            file.display(),
            excesses.len(),
            100.0 * mean
        );
        assert!(mean <= 0.05 && disputed <= 3);
    }
}

#[test]
fn sight_equals_clipping_and_is_mutual() {
    for (seed, terrain) in (0..).zip(samples()) {
        let (mut dice, mut seen) = (TEST.stream(seed, 0, 3), 0);
        for _ in 0..3000 {
            let a_m = terrain.size_m().map(|side_m| side_m * dice.random::<f64>());
            let b_m = [0, 1].map(|axis| {
                (a_m[axis] + dice.random_range(-9.0..9.0) * terrain.tile_m)
                    .clamp(1e-3, terrain.size_m()[axis] - 1e-3)
            });
            let sees = meets_no_wall(&terrain, a_m, b_m);
            assert_eq!([terrain.sees(a_m, b_m), terrain.sees(b_m, a_m)], [sees; 2], "{a_m:?} to {b_m:?}");
            seen += u32::from(sees);
        }
        assert!((200..2800).contains(&seen), "{seen}");
    }
}

#[test]
fn sight_crosses_water_and_grazes_a_corner_but_slips_between_no_walls() {
    let terrain = terrain(drawn(&[".#...#", "..~.#."]), 2.0, &[]);
    assert!(terrain.sees([1.0, 1.0], [3.0, 3.0]) && !terrain.can_walk([1.0, 1.0], [3.0, 3.0]));
    assert!(terrain.sees([1.0, 3.0], [7.0, 3.0]) && !terrain.can_walk([1.0, 3.0], [7.0, 3.0]));
    assert!(!terrain.sees([9.0, 1.0], [11.0, 3.0]) && !terrain.sees([1.0, 1.0], [5.0, 1.0]));
}

#[test]
fn a_portal_is_taken_when_it_is_quicker() {
    let end = |x| Spot { map: 0, at: (x, 0.5) };
    let corridor = |travel_s| {
        terrain(
            TileMap::filled(200, 3, Tile::Open),
            1.0,
            &[Portal { from: end(0.05), to: end(0.95), travel_s }],
        )
    };
    let [west_m, east_m] = [[0.5, 0.5], [199.5, 1.5]];
    for [from_m, goal_m] in [[west_m, east_m], [east_m, west_m]] {
        let [walk_m, wait_s] = corridor(4.0).walk_and_wait(from_m, goal_m);
        assert!((walk_m - (9.0 + SQRT_2 + 9.0)).abs() < 1.0 && wait_s == 4.0, "{walk_m}");
        // 40 s stand for 200 m, and the portal saves 180.
        assert_eq!(corridor(40.0).walk_and_wait(from_m, goal_m)[1], 0.0);
    }
}

#[test]
fn paths_end_on_maps_with_many_portals() {
    for (seed, plain) in (0..).zip(samples()) {
        let draws = &mut Draws(TEST.stream(seed, 0, 4));
        let mut spot = || {
            let ([x, y], [width_m, height_m]) = (plain.anywhere_m(None, draws), plain.size_m());
            Spot { map: 0, at: (x / width_m, y / height_m) }
        };
        let portals = [0.0, 0.1, 3.0].map(|travel_s| Portal { from: spot(), to: spot(), travel_s });
        let mut map = TileMap::filled(plain.columns as usize, plain.rows as usize, Tile::Open);
        map.tiles.clone_from(&plain.tiles);
        let (terrain, mut taken) = (terrain(map, plain.tile_m, &portals), 0);
        for _ in 0..300 {
            let from_m = terrain.anywhere_m(None, draws);
            let goal_m = terrain.anywhere_m(Some(from_m), draws);
            let steps: Vec<_> = terrain.path(from_m, goal_m).take(1000).map(|it| it.1).collect();
            assert_eq!(steps.last().unwrap().end_m(), goal_m);
            taken += steps.iter().filter(|step| matches!(step, Step::Portal { .. })).count();
        }
        assert!(taken > 10);
    }
}

#[test]
fn generated_maps_are_connected_and_open_in_the_middle() {
    for seed in 0..150 {
        let [columns, rows] = [0, 1].map(|axis| 32 + (TEST.bits(seed, axis, 5) % 130) as u32);
        let generated = Generated { columns, rows, metres_per_tile: 1.0, seed };
        for map in [generated.town(), generated.dungeon()] {
            let open = map.tiles.iter().filter(|&&tile| tile == Tile::Open).count() as f64;
            let terrain = terrain(map, 1.0, &[]);
            assert_eq!((terrain.ground_m2(), terrain.shores().count()), (open, 1), "{generated:?}");
            terrain.check_place("", (0.5, 0.5)).unwrap();
        }
    }
}

#[test]
fn cells_with_a_wall_between_are_not_neighbours() {
    // A wall down the middle, with a gate in the first rows.
    let mut map = TileMap::filled(100, 100, Tile::Open);
    (10..100).for_each(|row| map.tiles[row * 100 + 40..][..20].fill(Tile::Wall));
    let (terrain, grid) = (terrain(map, 1.0, &[]), HexGrid::new([100.0; 2], 11.0).unwrap());
    let ground = CellGround::new(&terrain, &grid);
    let open_m2 = ground.open_share.iter().map(|&it| f64::from(it)).sum::<f64>() * 1.5 * 3_f64.sqrt() * 121.0;
    assert!((open_m2 - 8200.0).abs() < 0.1, "{open_m2}");
    let are_joined = |a_m, b_m| {
        let [a, b] = [a_m, b_m].map(|at_m| grid.cell_at(at_m));
        ground.passages[a as usize] >> grid.neighbours(a).position(|it| it == b).unwrap() & 1 == 1
    };
    assert!(are_joined([38.0, 1.0], [57.0, 1.0]) && are_joined([19.0, 66.0], [38.0, 66.0]));
    assert!(!are_joined([38.0, 66.0], [57.0, 66.0]) && !are_joined([57.0, 66.0], [38.0, 66.0]));
}

#[test]
fn sectors_follow_the_rooms() {
    let rooms = ["....#....#...", "....#........", ".........#...", "....#....#..."];
    let cut = Sectorized::new(&terrain(drawn(&rooms), 1.0, &[]), 4.0);
    assert_eq!([0, 5, 12].map(|tile| cut.of_tile[tile]), [0, 1, 2]);
    assert_eq!(cut.adjacent, [vec![1], vec![0, 2], vec![1]]);
    for terrain in samples() {
        let cut = Sectorized::new(&terrain, 10.0 * terrain.tile_m);
        let mut touching = vec![BTreeSet::new(); cut.adjacent.len()];
        for tile in (0..terrain.tiles.len() as u32).filter(|&tile| terrain.is_inhabited(tile)) {
            let steps = (0..8).filter(|direction| terrain.moves[tile as usize] >> direction & 1 == 1);
            let own = cut.of_tile[tile as usize];
            touching[own as usize].extend(
                steps.map(|it| cut.of_tile[terrain.beside(tile, it) as usize]).filter(|&it| it != own),
            );
        }
        assert!(touching.into_iter().map(Vec::from_iter).eq(cut.adjacent.clone()));
        let mean = terrain.ground_m2() / terrain.tile_m.powi(2) / cut.adjacent.len() as f64;
        assert!((25.0..200.0).contains(&mean), "{mean}");
    }
}
