//! Movement on maps.

use super::*;

const MAPS: [&str; 3] = [
    "map: Town(columns: 64, rows: 48, metres_per_tile: 3)",
    "map: Dungeon(columns: 70, rows: 70, metres_per_tile: 0.7, seed: 4)",
    "map: Joined(maps: [Town(columns: 40, rows: 40), Dungeon(columns: 48, rows: 60)])",
];

#[test]
fn nobody_stands_in_a_wall_or_passes_through_one() {
    for (map, (model, most_mps)) in MAPS.iter().flat_map(|map| MODELS.map(|model| (map, model))) {
        let at = if map.contains("Joined") { "(0.16, 0.33)" } else { "(0.5, 0.5)" };
        let fields = format!(
            "time: (duration_s: 30, tick_hz: 20), world: ({map}), mobility: {model}, players: (count: 60, sessions: Exponential(mean_s: 40)),
             events: [Gather(at_s: 5, at: {at}, share: 0.4, spread_m: 9), Disperse(at_s: 15)]"
        );
        let (mut before, mut moved) = (Places::new(), 0);
        watch(&fields, |world| {
            let (terrain, now) = (world.terrain().unwrap(), places(world));
            for (id, &at_m) in &now {
                assert!(terrain.is_inhabited(terrain.tile_at(at_m)), "{fields}: {at_m:?}");
                let Some(&from_m) = before.get(id).filter(|_| most_mps.is_finite()) else { continue };
                // Less than a tile in a tick, so a wall could only be passed at a corner.
                let ([column, row], [to_column, to_row]) = (terrain.under(from_m), terrain.under(at_m));
                assert!(
                    column.abs_diff(to_column).max(row.abs_diff(to_row)) <= 1 || model.contains("Parties"),
                    "{fields}"
                );
                assert!(
                    [[column, to_row], [to_column, row]]
                        .iter()
                        .any(|&at| terrain.is_inhabited(terrain.id(at)))
                );
                assert!(
                    apart(from_m, at_m) * 20.0 <= most_mps.max(5.0) + 1e-6 || model.contains("Parties"),
                    "{fields}"
                );
                moved += u32::from(from_m != at_m);
            }
            before = now;
        });
        assert!(moved > 500 || most_mps.is_infinite(), "{fields}: {moved}");
    }
}

#[test]
fn waypoints_start_in_their_steady_state() {
    let fields = format!(
        "time: (duration_s: 400, tick_hz: 0.1), world: ({}), players: (count: 4000), mobility: RandomWaypoint(speed_mps: (1, 7), pause_s: (0, 30))",
        MAPS[0]
    );
    let middle_share = |world: &World| share_of(world.xs_m().iter().map(|x| (48.0..144.0).contains(x)));
    let figures = each_tick(&fields, |world| {
        [reading(world, crate::metrics::catalogue::world::SPEED_MEAN_MPS), middle_share(world)]
    });
    for (at, tolerance) in [(0, 0.1), (1, 0.025)] {
        near(figures[0][at], mean(figures[20..].iter().map(|it| it[at])), tolerance);
    }
}

#[test]
fn a_random_walk_stays_uniform_over_the_open_ground() {
    let fields = format!(
        "time: (duration_s: 60, tick_hz: 0.2), world: ({}), players: (count: 4000), mobility: RandomWalk()",
        MAPS[1]
    );
    watch(&fields, |world| {
        let terrain = world.terrain().unwrap();
        let is_by_wall = |[column, row]: [i32; 2]| !terrain.is_inhabited(terrain.id([column + 1, row]));
        let ground =
            (0..70 * 70).filter(|&tile| terrain.is_inhabited(tile)).map(|tile| terrain.column_row(tile));
        let players = places(world).into_values().map(|at_m| terrain.under(at_m));
        near(share_of(players.map(is_by_wall)), share_of(ground.map(is_by_wall)), 0.02);
    });
}

#[test]
fn parties_stay_together_through_streets_and_portals() {
    let fields = format!(
        "time: (duration_s: 200, tick_hz: 1), world: ({}, portals: [(travel_s: 3)]), players: (count: 200), mobility: Parties(spread_m: 3)",
        MAPS[2]
    );
    let (mut together, mut sides) = (Vec::new(), BTreeMap::<_, [bool; 2]>::new());
    watch(&fields, |world| {
        let places = places(world);
        together.extend(places.iter().map(|(id, &at_m)| apart(places[&(id - id % 5)], at_m) < 20.0));
        places
            .iter()
            .for_each(|(&id, at_m)| sides.entry(id).or_default()[usize::from(at_m[0] > 200.0)] = true);
    });
    assert!(share_of(together.clone()) > 0.95, "{}", share_of(together));
    assert!(share_of(sides.values().map(|&sides| sides == [true; 2])) > 0.5);
}
