//! Deliveries and copies equal brute force.

use std::collections::{BTreeMap, BTreeSet};

use hexpeer::Simulation;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{random, read, standing, start, trace};

/// Steps through a run, and checks every player's counts on every tick.
fn check_against_brute_force(mut simulation: Simulation, radius_m: f64, case: &str) {
    while let Some(readings) = simulation.step().unwrap() {
        let (deliveries, tick) = (read(readings, "deliveries"), readings.tick());
        let (players, grid): (Vec<_>, _) = (simulation.players().collect(), simulation.grid());
        let mut hosts_by_cell: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
        players
            .iter()
            .for_each(|player| _ = hosts_by_cell.entry(player.cell).or_default().insert(player.region));
        for player in &players {
            assert!(grid.distance_m(player.cell, player.at_m) < 1e-6, "{case}");
            let is_near = |at: [f64; 2]| {
                (at[0] - player.at_m[0]).powi(2) + (at[1] - player.at_m[1]).powi(2) <= radius_m * radius_m
            };
            let near = players.iter().filter(|other| other.id != player.id && is_near(other.at_m));
            assert_eq!(
                player.heard,
                near.map(|other| u64::from(other.sent)).sum::<u64>(),
                "tick {tick} of {case}"
            );

            // A hexagon within rounding of the radius may count or not.
            let hosts_within = |reach_m: f64| {
                let cells =
                    hosts_by_cell.iter().filter(|(cell, _)| grid.distance_m(**cell, player.at_m) <= reach_m);
                cells
                    .flat_map(|(_, hosts)| hosts)
                    .filter(|&&host| host != player.region)
                    .collect::<BTreeSet<_>>()
                    .len() as u32
            };
            let rounding_m = 2e-6 * (radius_m + grid.radius_m() + grid.size_m()[0] + grid.size_m()[1]);
            let (least, copies) = (hosts_within(radius_m), player.copies);
            assert!(
                copies == least || (least..=hosts_within(radius_m + rounding_m)).contains(&copies),
                "{copies} copies, not {least}, at tick {tick} of {case}"
            );
        }
        assert_eq!(deliveries, players.iter().map(|player| player.heard).sum::<u64>() as f64, "{case}");
    }
}

#[test]
fn counts_equal_brute_force_in_random_worlds() {
    let architectures = [
        "architecture: ClientServer()",
        "architecture: Zoned(servers: Fixed(7)), balancer: Central()",
        "architecture: Zoned(servers: Fixed(5)), balancer: RoundRobin()",
        "architecture: Hybrid(region_capacity: 9)",
        "architecture: Hybrid(region_capacity: 20), balancer: Login()",
    ];
    let sends = [
        "EveryTick",
        "Poisson(rate_hz: 5)",
        "Periodic(rate_hz: 3)",
        "DeadReckoning(order: 1, threshold_m: 1, heartbeat_s: 2)",
    ];
    let mobilities = ["RandomWaypoint(speed_mps: (5, 40))", "Hotspots(count: 2, share: 0.9, spread_m: 3)"];
    for seed in 0..60 {
        let mut random = random(seed);
        let mut log_uniform = |low: f64, high: f64| random.random_range(low.ln()..high.ln()).exp();
        let (width_m, height_m, radius_m) =
            (log_uniform(20.0, 3000.0), log_uniform(20.0, 3000.0), log_uniform(1.0, 5000.0));
        let (cell_m, count) =
            (log_uniform(width_m.max(height_m) / 60.0, 500.0), log_uniform(20.0, 400.0) as u32);
        let case = format!(
            "(seed: {seed}, time: (duration_s: 2, warmup_s: 0, tick_hz: 2), {}, mobility: {}, updates: (send: {}),
              world: (size: Fixed(width_m: {width_m}, height_m: {height_m}), cell_radius_m: {cell_m}),
              players: (count: {count}, sessions: Exponential(mean_s: 4), crash_share: 0.3), interest: Radius(radius_m: {radius_m}))",
            architectures.choose(&mut random).unwrap(),
            mobilities.choose(&mut random).unwrap(),
            sends.choose(&mut random).unwrap(),
        );
        check_against_brute_force(start(&case), radius_m, &case);
    }
}

#[test]
fn counts_equal_brute_force_while_the_same_players_drift() {
    // With nobody coming or going, the index keeps its order for as long as their speed allows.
    let mobilities = [
        "RandomWaypoint(speed_mps: (1, 7))",
        "RandomWaypoint(speed_mps: (13, 14))",
        "Mixed(parts: [(share: 0.99, model: RandomWalk()), (share: 0.01, model: Teleport(stay_s: 1))])",
    ];
    for (seed, send) in (0..6).zip(["EveryTick", "Poisson(rate_hz: 9)"].iter().cycle()) {
        let (area_m2, radius_m) = [(262, 50), (130, 50), (900, 12)][seed / 2];
        let case = format!(
            "(seed: {seed}, time: (duration_s: 2.5, warmup_s: 0, tick_hz: 10), players: (count: 700), mobility: {},
              world: (size: PerPlayer(area_m2: {area_m2}), cell_radius_m: 60), updates: (send: {send}),
              interest: Radius(radius_m: {radius_m}), architecture: Hybrid(region_capacity: 15))",
            mobilities[seed % 3]
        );
        check_against_brute_force(start(&case), radius_m.into(), &case);
    }
}

#[test]
fn counts_equal_brute_force_in_a_crowd_shared_by_many_hosts() {
    for (send, side_m) in [("EveryTick", 70), ("Poisson(rate_hz: 2)", 70), ("Poisson(rate_hz: 2)", 50_000)] {
        let case = format!(
            "(time: (duration_s: 1, warmup_s: 0, tick_hz: 1), world: (size: Fixed(width_m: {side_m}, height_m: {side_m}), cell_radius_m: 30),
              players: (count: 2200), mobility: Hotspots(count: 1, share: 1, spread_m: 20), updates: (send: {send}),
              interest: Radius(radius_m: 50), architecture: Hybrid(region_capacity: 4, super_peer_use: None))"
        );
        check_against_brute_force(start(&case), 50.0, &case);
    }
}

#[test]
fn players_exactly_at_the_radius_count_also_on_walls_corners_and_cell_edges() {
    // Whole coordinates give many distances of exactly 5, and every fourth row of spots passes through cell corners.
    let mut spots: Vec<[f64; 2]> = (0..19 * 19).map(|at| [f64::from(at % 19), f64::from(at / 19)]).collect();
    spots.extend([[0.0, 0.0], [18.0, 18.0], [3f64.sqrt(), 0.0], [3f64.sqrt(), 1.0]]);
    for far_m in [18.0, 3e6] {
        spots.push([far_m, 0.0]);
        let (_folder, mobility) = standing(&spots);
        for radius_m in [0.0, 5.0, 5.0 - 1e-12, 1e9] {
            let case = format!(
                "(time: (duration_s: 1, warmup_s: 0, tick_hz: 1), world: (cell_radius_m: {}), {mobility}, updates: (send: EveryTick),
                  interest: Radius(radius_m: {radius_m}), architecture: Zoned(servers: Fixed(6)), balancer: Static())",
                if far_m > 18.0 { 2000 } else { 2 }
            );
            check_against_brute_force(start(&case), radius_m, &case);
        }
    }
}

#[test]
fn a_trace_gives_the_deliveries_of_its_own_interpolated_rows() {
    let mut random = random(7);
    let tracks: Vec<Vec<(f64, [f64; 2])>> = (0..40)
        .map(|_| {
            let (first, samples) = (random.random_range(0..30), random.random_range(1..8));
            (0..samples)
                .map(|at| {
                    (
                        f64::from(first + 3 * at),
                        [random.random_range(-60.0..0.0), random.random_range(1e6..1e6 + 60.0)],
                    )
                })
                .collect()
        })
        .chain([vec![(0.0, [0.0, 1e6])]])
        .collect();
    let rows = tracks
        .iter()
        .enumerate()
        .flat_map(|(id, track)| track.iter().rev().map(move |&(time, [x, y])| (time, id, x, y)));
    let (_folder, mobility) = trace(rows);
    let (mut player_ticks, mut deliveries) = (0, 0);
    for time in (0..120).map(|tick| f64::from(tick) / 2.0) {
        let position = |track: &Vec<(f64, [f64; 2])>| {
            let (from, to) =
                (track.iter().rfind(|row| row.0 <= time)?, track.iter().find(|row| row.0 >= time)?);
            let share = if to.0 > from.0 { (time - from.0) / (to.0 - from.0) } else { 0.0 };
            Some([0, 1].map(|axis| from.1[axis] + share * (to.1[axis] - from.1[axis])))
        };
        let online: Vec<[f64; 2]> = tracks.iter().filter_map(position).collect();
        player_ticks += online.len();
        deliveries += online
            .iter()
            .map(|a| online.iter().filter(|b| (a[0] - b[0]).hypot(a[1] - b[1]) <= 15.0).count() - 1)
            .sum::<usize>();
    }
    for architecture in ["ClientServer()", "Zoned(servers: Fixed(3))", "Hybrid(region_capacity: 4)"] {
        let summary = start(&format!(
            "(time: (duration_s: 60, warmup_s: 0, tick_hz: 2), world: (cell_radius_m: 8), {mobility}, updates: (send: EveryTick),
              interest: Radius(radius_m: 15), architecture: {architecture})"
        ))
        .run()
        .unwrap();
        assert_eq!(summary.metric("player_ticks"), Some(player_ticks as f64));
        assert_eq!(summary.metric("deliveries"), Some(deliveries as f64));
    }
}
