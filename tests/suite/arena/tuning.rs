//! `hexpeer tune`.

use hexpeer::balance::Policy;

use super::TOWN;
use crate::cli::sandbox::Sandbox;

#[test]
fn tuning_mends_bad_settings_within_its_budget_on_other_seeds_and_resumes() {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    let tune = "tune town.ron --set mobility.drift_mps=6 --set mobility.speed_mps=(10,20) --set hardware.server.up_mbps=25 --set time.duration_s=50 --policy Central(overloaded:3,target:2) --budget 40 --out out";
    sandbox.ok(tune);
    let (tuned, best) = (sandbox.json("out/tuning.json"), sandbox.read("out/best.ron"));
    assert!((30..=40).contains(&tuned["runs"].as_u64().unwrap()), "{tuned}");
    assert!(tuned["held_out_difference"]["mean"].as_f64().unwrap() < 0.0, "{tuned}");
    let [training, held_out] = ["training", "held_out"].map(|it| tuned[it].as_array().unwrap());
    assert!(held_out.iter().all(|case| !training.contains(case)));
    sandbox.ok(&format!("show town.ron --set balancer={}", best.replace(' ', "")));

    let timings = || {
        let runs = std::fs::read_dir(sandbox.path("out/search/runs")).unwrap();
        runs.filter_map(|it| std::fs::read(it.unwrap().path().join("timing.json")).ok())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = timings();
    sandbox.ok(tune);
    assert!(before.len() > 20 && before == timings() && best == sandbox.read("out/best.ron"));

    sandbox.write("out/best.ron", "// mine");
    assert!(
        sandbox.exits(2, tune).contains("hexpeer did not write") && sandbox.read("out/best.ron") == "// mine"
    );
}

#[test]
fn every_policy_can_be_tuned() {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    for policy in Policy::all() {
        let name = policy.name();
        sandbox.ok(&format!(
            "tune town.ron --set time.duration_s=7 --policy {name} --budget 6 --threads 1 --out {name}"
        ));
        assert!(sandbox.read(&format!("{name}/best.ron")).starts_with(name));
    }
}

#[test]
fn the_defaults_are_the_tuned_settings() {
    // A packaged crate leaves the results out.
    let results = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("results");
    if results.exists() {
        let read = |line: &str| hexpeer::internal::parse_settings::<Policy>(line, "tuned.txt").unwrap();
        let tuned: Vec<_> =
            std::fs::read_to_string(results.join("arena/tuned.txt")).unwrap().lines().map(read).collect();
        assert_eq!(tuned, Policy::all().into_iter().filter(|it| !it.ranges().is_empty()).collect::<Vec<_>>());
    }
}
