//! The gate: what fails it, and what does not.

use crate::cli::sandbox::Sandbox;

fn gate(expect: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let vary = r#"Values(key: "players.count", values: [100, 200, 400])"#;
    sandbox.write(
        "e.ron",
        &format!(r#"(name: "<a> & b", scenario: "small.ron", vary: [{vary}], seeds: 3, expect: [{expect}])"#),
    );
    sandbox
}

/// Sweeps with these flags, and checks against a baseline made without them.
#[track_caller]
fn check(sandbox: &Sandbox, flags: &str, status: i32) -> String {
    if !sandbox.path("baseline").exists() {
        sandbox.ok("sweep e.ron --out new");
        sandbox.ok("check new --baseline baseline --accept");
    }
    sandbox.ok(&format!("sweep e.ron {flags} --out new"));
    sandbox.exits(status, "check new --baseline baseline")
}

fn subjects(sandbox: &Sandbox, outcome: &str) -> Vec<String> {
    let verdict = sandbox.json("new/check.json");
    let findings =
        verdict["findings"].as_array().unwrap().iter().filter(|finding| finding["outcome"] == outcome);
    findings.map(|finding| finding["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_equal_or_better_curve_passes() {
    let sandbox = gate("");
    assert!(check(&sandbox, "", 0).contains("0 failed, 0 improved"));
    check(&sandbox, "--seed 100", 0);
    check(&sandbox, "--set updates.payload_bytes=66", 0);
    check(&sandbox, "--set updates.payload_bytes=32", 0);
    assert!(subjects(&sandbox, "improved").contains(&"server_out_bytes_per_s".into()));
    check(&sandbox, "--set hardware.server.latency_ms=0", 0);
    assert!(subjects(&sandbox, "improved").contains(&"delay_p50_ms".into()));
}

#[test]
fn worse_delay_fails_until_it_is_tolerated_or_accepted() {
    let sandbox = gate("");
    let said = check(&sandbox, "--set hardware.server.latency_ms=20", 1);
    assert!(said.lines().any(|line| line.contains("players.count=400")
        && line.contains("delay_p99_ms")
        && line.contains("(+")));
    let failed = subjects(&sandbox, "failed");
    assert!(!failed.contains(&"server_out_bytes_per_s".into()));
    let junit = sandbox.read("new/check.xml");
    roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(junit.matches("<failure ").count(), failed.len());
    assert!(junit.contains(&format!(r#"failures="{}""#, failed.len())) && !junit.contains("<a>"));
    assert!(sandbox.read("new/check.md").contains("| players.count=400 | delay_p99_ms | "));

    sandbox.ok("check new --baseline baseline --tolerance all=500%");
    sandbox.exits(1, "check new --baseline baseline --tolerance all=off --tolerance delay_mean_ms=29");
    sandbox.ok("check new --baseline baseline --tolerance all=off --tolerance delay_mean_ms=31");
    sandbox.ok("check new --baseline baseline --accept");
    sandbox.ok("check new --baseline baseline");
}

#[test]
fn more_traffic_fails() {
    let sandbox = gate("");
    check(&sandbox, "--set updates.payload_bytes=80", 1);
    assert_eq!(subjects(&sandbox, "failed").iter().filter(|it| *it == "server_out_bytes_per_s").count(), 3);
}

#[test]
fn a_missing_point_metric_or_run_fails() {
    let sandbox = gate("");
    assert!(check(&sandbox, "--vary players.count=100,200", 1).contains("missing from the sweep"));
    assert!(check(&sandbox, "--vary players.count=100,200,300,400", 1).contains("not in the baseline"));
    // Nobody hears anybody, so there is no delay.
    assert!(check(&sandbox, "--set interest.radius_m=0.001", 1).contains("is now missing"));
    assert!(check(&sandbox, "--seeds 4 --shard 1/9", 1).contains("seed 4 is missing"));
    sandbox.exits(2, "check new");
    sandbox.exits(2, "sweep small.ron --out baseline");
    sandbox.exits(2, "check new --baseline absent");
}

#[test]
fn a_steeper_exponent_fails() {
    let sandbox = gate(
        r#"Growth(metric: "deliveries", at_most: 1.2), Growth(metric: "updates", at_least: 0.999, at_most: 1.001)"#,
    );
    sandbox.ok("sweep e.ron --out new");
    sandbox.ok("check new");
    // In a world that does not grow, pairs go as the square of the players.
    sandbox.ok("sweep e.ron --set world.size=Fixed(width_m:400,height_m:400) --out new");
    let said = sandbox.exits(1, "check new");
    assert_eq!(subjects(&sandbox, "failed"), ["growth of deliveries"]);
    let exponent: f64 = said.rsplit_once("the exponent is ").unwrap().1[..5].parse().unwrap();
    assert!((exponent - 2.0).abs() < 0.1, "{said}");
}

#[test]
fn bounds_crossings_and_costs_are_judged() {
    // Updates are twenty for each player: 2,000, 4,000 and 8,000.
    for (expect, status) in [
        (r#"Bound(require: "updates<=8k")"#, 0),
        (r#"Bound(require: "updates<8k")"#, 1),
        (r#"Bound(require: "updates<8k", up_to: 200)"#, 0),
        (r#"Bound(require: "updates<4k", only: {"players.count": 100})"#, 0),
        (r#"Bound(require: "updates<=8k", only: {"architecture": Hybrid})"#, 1),
        (r#"Crossing(require: "updates<=3k", at_least: 200, at_most: 200)"#, 0),
        (r#"Crossing(require: "updates<=3k", at_least: 201)"#, 1),
        (r#"Crossing(require: "updates<=9k", at_least: 400)"#, 0),
        (r#"Crossing(require: "updates<=9k", at_least: 800)"#, 1),
        (r#"Crossing(require: "updates<=9k", at_most: 400)"#, 1),
    ] {
        let sandbox = gate(expect);
        sandbox.ok("sweep e.ron --seeds 1 --out new");
        sandbox.exits(status, "check new");
    }

    let sandbox = gate("Cost(time_exponent: 1.2, bytes_per_player: 300)");
    sandbox.ok("sweep e.ron --seeds 1 --out new");
    let runs = sandbox.table("new/runs.csv");
    let timing = |at: usize| format!("new/runs/{}/timing.json", runs[at]["run"]);
    assert_eq!(sandbox.json(&timing(0))["peak_memory_bytes"].is_u64(), cfg!(target_os = "linux"));
    for (power, bytes, failed) in [(1, 290, 0), (2, 290, 1), (2, 310, 2)] {
        for (at, players) in [100_u64, 200, 400].into_iter().enumerate() {
            let (seconds, peak) = (players.pow(power), 9_000_000 + bytes * players);
            sandbox.write(
                &timing(at),
                &format!(r#"{{"loop_s": {seconds}, "ticks": 20, "peak_memory_bytes": {peak}}}"#),
            );
        }
        sandbox.exits(i32::from(failed > 0), "check new");
        assert_eq!(subjects(&sandbox, "failed").len(), failed);
    }
}
