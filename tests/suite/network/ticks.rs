//! The simulator's tick is a resolution, and no part of the game.

use hexpeer::metrics::Metric;
use hexpeer::stats::Estimate;
use hexpeer::{Scenario, Simulation};
use rayon::prelude::*;

use super::{assert_near, both};
use crate::cli::sandbox::Sandbox;

const DESIGNS: [&str; 12] = [
    "ClientServer(), hardware: (server: (up_mbps: 9, buffer_bytes: 65536))",
    "ClientServer(overload: SlowTime()), hardware: (server: (up_mbps: 5))",
    "Zoned(servers: Fixed(3), database: (transactions_per_s: 20, save_period_s: 10))",
    "Mirrored(servers: Fixed(3)), hosting: (crash_timeout_s: 1.25, failures: [At(host: 0, fail_s: 12, recover_s: 18)])",
    "Sharded(servers: Fixed(2)), network: (forwarding: Batched(), transport: Tcp())",
    "Hybrid(region_capacity: 30)",
    "CloudAssisted(region_capacity: 30)",
    "FullMesh(sync: SlidingPipeline())",
    "SimMud()",
    "Voronoi(routing: DirectLinks())",
    "Voronoi(routing: AoiCast(), sync: Lockstep())",
    "SectorNodes()",
];
const SEEDS: u64 = 3;

#[test]
fn no_metric_but_those_of_the_tick_moves_by_a_tenth_between_5_and_50_hz() {
    let moved = |design: &&str| {
        let run = |seed, tick_hz: u32| {
            let text = format!(
                "(seed: {seed}, time: (duration_s: 25, warmup_s: 5, tick_hz: {tick_hz}), world: (size: PerPlayer(area_m2: 700)),
                  players: (count: 120, sessions: Exponential(mean_s: 120)), updates: (send: Periodic(rate_hz: 5)), architecture: {design})"
            );
            let mut scenario = Scenario::from_ron(&text).unwrap();
            scenario.network.samples_per_tick = Some(1600 / tick_hz);
            Simulation::new(&scenario).unwrap().run().unwrap()
        };
        let pairs: Vec<_> = (0..SEEDS).map(|seed| [run(seed, 5), run(seed, 50)]).collect();
        let judge = |name: &str| {
            let values = pairs
                .iter()
                .map(|pair| Some([pair[0].metric(name)?, pair[1].metric(name)?]))
                .collect::<Option<Vec<_>>>()?;
            let change =
                Estimate::of(&values.iter().map(|[coarse, fine]| fine - coarse).collect::<Vec<_>>())?;
            let size = values.as_flattened().iter().sum::<f64>() / (2 * SEEDS) as f64;
            // Shares of under a point, and waits of under a tenth of a millisecond, are too small to sample.
            let least = if name.ends_with("_share") {
                1e-3
            } else if name.ends_with("_ms") {
                0.1
            } else {
                1e-9
            };
            (change.mean.abs() > (0.1 * size.abs()).max(least) + change.half_width?)
                .then(|| format!("{design}: {name} is {values:.4?}"))
        };
        // The view error is defined at the tick, just after its updates.
        Metric::all()
            .map(Metric::name)
            .filter(|name| *name != "player_ticks" && !name.starts_with("view_error"))
            .filter_map(judge)
            .collect::<Vec<_>>()
    };
    let moved: Vec<String> = DESIGNS.par_iter().flat_map_iter(moved).collect();
    assert!(moved.is_empty(), "{}", moved.join("\n"));
}

#[test]
fn a_timeout_is_not_rounded_to_a_tick() {
    let failure =
        ("hosting", "(crash_timeout_s: 1.25, failures: [At(host: 0, fail_s: 4)], handoff_stall_ms: 0)");
    for summary in both(&[failure, ("time.tick_hz", "1"), ("architecture", "Mirrored(servers: Fixed(2))")]) {
        assert_near(&summary, "unserved_share", 0.5 * 1.25 / 8.0, 1e-9);
    }
}

#[test]
fn a_database_is_an_md1_queue_at_any_tick() {
    for time in
        ["(duration_s: 400, warmup_s: 20, tick_hz: 0.5)", "(duration_s: 400, warmup_s: 20, tick_hz: 5)"]
    {
        for summary in both(&[
            ("time", time),
            ("players.sessions", "Exponential(mean_s: 50)"),
            ("updates.send", "Periodic(rate_hz: 0.5)"),
            (
                "architecture",
                "Zoned(servers: Fixed(1), database: (transactions_per_s: 20, save_period_s: 1e5))",
            ),
            ("network.samples_per_tick", "1"),
        ]) {
            // Two loads and two saves a second, of 50 ms each, and a round trip.
            assert_near(&summary, "record_wait_mean_ms", 20.0 + 50.0 + 6.25, 0.1);
        }
    }
}

#[test]
fn a_sweep_of_the_tick_says_when_that_changes_the_game() {
    let (sandbox, sweep) = (Sandbox::new(), "sweep small.ron --vary time.tick_hz=5,10");
    assert!(sandbox.exits(0, &format!("{sweep} --out one")).contains("updates.send is EveryTick"));
    assert!(
        !sandbox.exits(0, &format!("{sweep} --set updates.send=Poisson --out other")).contains("EveryTick")
    );
}

#[test]
fn a_throttle_lets_updates_through_evenly_however_long_the_tick() {
    for rule in ["SlowTime", "LowerRate"] {
        for summary in both(&[
            ("time", "(duration_s: 60, warmup_s: 30, tick_hz: 0.2)"),
            ("players.count", "40"),
            ("updates.send", "Periodic(rate_hz: 10)"),
            ("hardware.server", "(up_mbps: 1.5, buffer_bytes: 60000)"),
            ("architecture.overload", rule),
        ]) {
            assert!(
                summary.metric("withheld_share") > Some(0.4) && summary.metric("loss_share") < Some(0.01),
                "{rule}"
            );
        }
    }
}
