//! A level start, moves counted by their cause, drawn workloads, and the yardstick.

use std::collections::BTreeSet;

use hexpeer::Simulation;
use hexpeer::balance::{Ownership, Policy};
use hexpeer::experiment::{Experiment, Sweep};

use super::TOWN;
use crate::cli::sandbox::Sandbox;
use crate::engine::scenario;

#[test]
fn every_policy_that_moves_players_starts_from_the_same_assignment() {
    let starts = |first_partition: &str| {
        let moves = |it: &Policy| {
            it.build(0).is_ok_and(|it| it.needs_reports() && it.ownership() == Ownership::ByPlace)
        };
        let start = |policy| {
            let mut town = scenario(TOWN);
            town.set("hosting.first_partition", first_partition).unwrap();
            town.balancer = Some(policy);
            let mut simulation = Simulation::new(&town).unwrap();
            simulation.step().unwrap();
            simulation.players().map(|it| it.region).collect::<Vec<_>>()
        };
        Policy::all().into_iter().filter(moves).map(start).collect::<BTreeSet<_>>().len()
    };
    assert_eq!((starts("Shared"), starts("Own").min(4)), (1, 4));

    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    let said = sandbox.ok("compare town.ron --policies Threshold,Adaptive --out shared");
    assert!(said.contains("from the same first partition") && said.contains("a warm-up of 5 s"), "{said}");
    let said = sandbox
        .ok("compare town.ron --policies Threshold,Adaptive --set hosting.first_partition=Own --out own");
    assert!(said.contains("its own first partition"), "{said}");
}

#[test]
fn moves_off_a_failed_host_are_forced_and_the_rest_chosen() {
    for policy in ["Static", "Threshold", "Metis"] {
        let mut town = scenario(TOWN);
        town.set("balancer", policy).unwrap();
        town.set(
            "hosting",
            "(first_partition: Shared, crash_timeout_s: 0, failures: [At(host: 2, fail_s: 10)])",
        )
        .unwrap();
        town.set("mobility", "Static").unwrap();
        town.set("hardware.server.up_mbps", "4").unwrap();
        let simulation = Simulation::new(&town).unwrap();
        let held = f64::from(simulation.regions()[2].players);
        let summary = simulation.run().unwrap();
        let [moved, forced, chosen] =
            ["moved", "forced", "chosen"].map(|it| summary.metric(&format!("handoffs_{it}")).unwrap());
        assert_eq!((forced, moved), (held, forced + chosen), "{policy}");
        assert!(policy != "Static" || chosen == 0.0);
    }
}

#[test]
fn the_yardstick_needs_no_more_moves_than_a_policy_that_keeps_under_capacity() {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    let drifting = "--set mobility.drift_mps=3 --set mobility.speed_mps=(8,12) --set time=(duration_s:90,tick_hz:1) --set hardware.server.up_mbps=26";
    assert!(sandbox.ok(&format!("compare town.ron {drifting} --policies KdTree(overloaded:0.7,target:0.6) --yardstick --out out")).contains("Yardstick"));
    let (row, fewest) =
        (&sandbox.table("out/leaderboard.csv")[0], &sandbox.json("out/yardstick.json")["fewest_moves"][0]);
    assert_eq!(row["overloaded_share"].parse(), Ok(0.0));
    assert!(fewest["moves"].as_f64().unwrap() <= row["handoffs_moved"].parse().unwrap());
}

#[test]
fn drawn_workloads_repeat_differ_and_fit_a_balanced_pool() {
    let sandbox = Sandbox::new();
    let draw = |count: u32, seed: u32| {
        sandbox.write(
            "drawn.ron",
            &format!("Experiment(vary: [Drawn(count: {count}, seed: {seed}, most_players: 2000)])"),
        );
        let sweep = Sweep::plan(Experiment::load(sandbox.path("drawn.ron")).unwrap()).unwrap();
        (0..count as usize).map(|at| sweep.scenario(at).unwrap()).collect::<Vec<_>>()
    };
    let workloads = draw(5, 3);
    assert!(
        draw(1, 3)[0] == workloads[0] && draw(1, 4)[0] != workloads[0] && workloads[3].world.map.is_some()
    );
    for mut workload in workloads {
        workload.set("balancer", "Bisection(overloaded: 0.8)").unwrap();
        let summary = Simulation::new(&workload).unwrap().run().unwrap();
        let [overloaded, peak] =
            ["overloaded_share", "utilisation_peak"].map(|it| summary.metric(it).unwrap());
        assert!(overloaded < 0.05 && peak > 0.7, "{}: {overloaded}, {peak}", workload.name);
    }
}
