//! What a release stored still opens, whole. The files in tests/fixtures/format-1 are never rewritten.

use std::fs;
use std::path::{Path, PathBuf};

use hexpeer::Scenario;
use hexpeer::experiment::Results;
use hexpeer::metrics::{Metric, Summary};
use serde_json::Value;

use crate::cli::sandbox::Sandbox;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &to);
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&fixture(""), &sandbox.path(""));
    sandbox
}

/// Later releases may add fields, but must keep each stored one.
#[track_caller]
fn assert_keeps(now: &Value, stored: &Value, at: &str) {
    match stored {
        Value::Object(fields) => {
            for (name, field) in fields {
                let at = format!("{at}.{name}");
                assert_keeps(now.get(name).unwrap_or_else(|| panic!("{at} is gone")), field, &at);
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{at}");
            (0..items.len()).for_each(|index| assert_keeps(&now[index], &items[index], at));
        }
        _ => assert_eq!(now, stored, "{at}"),
    }
}

#[test]
fn a_scenario_reads_as_it_did_when_it_was_run() {
    let load = |name| Scenario::load(fixture(name).to_str().unwrap()).unwrap();
    // Defaults that have changed. The stored run has its own values.
    let mut typed = load("scenario.ron");
    typed.network.link_header_bytes = 2;
    typed.set("balancer", "Central(overloaded: 0.9, target: 0.75)").unwrap();
    assert_eq!(typed, load("run/scenario.ron"));
    assert_eq!(load("scenario.ron").players.count, 120);
}

#[test]
fn every_variant_still_reads_with_all_its_fields() {
    let text = fs::read_to_string(fixture("variants.txt")).unwrap();
    for line in text.lines() {
        let (key, value) = line.split_once('=').unwrap();
        Scenario::default().set(key, value).unwrap_or_else(|error| panic!("{line}: {error}"));
    }
    assert!(text.lines().count() > 40);
}

#[test]
fn a_run_opens_with_all_its_metrics() {
    let sandbox = sandbox();
    let summary: Summary = serde_json::from_str(&sandbox.read("run/summary.json")).unwrap();
    assert_keeps(&serde_json::to_value(&summary).unwrap(), &sandbox.json("run/summary.json"), "summary");
    summary.metrics.keys().for_each(|name| assert!(Metric::named(name).is_some(), "{name} is gone"));
    sandbox.ok("report run");
    assert!(sandbox.read("run/report.html").contains("Stored game"));
}

#[test]
fn a_sweep_opens_with_the_means_that_it_stored() {
    let sandbox = sandbox();
    let (results, stored) =
        (Results::load(&sandbox.path("sweep")).unwrap(), sandbox.table("sweep/points.csv"));
    assert_eq!(results.points.len(), 4);
    for (point, stored) in results.points.iter().zip(stored) {
        for metric in ["deliveries", "delay_p99_ms", "host_out_bytes_per_s"] {
            let (now, stored) = (point.mean(metric).unwrap(), stored[metric].parse::<f64>().unwrap());
            assert!((now / stored - 1.0).abs() < 1e-5, "{metric}: {now} against {stored}");
        }
    }
    sandbox.ok("report sweep");
    sandbox.ok("report comparison");
}

#[test]
fn a_baseline_gates_a_stored_sweep_and_a_new_one() {
    let sandbox = sandbox();
    sandbox.ok("check sweep --baseline baseline");
    sandbox.ok("sweep experiment.ron --set updates.payload_bytes=200 --out heavier");
    assert!(sandbox.exits(1, "check heavier --baseline baseline").contains("server_out_bytes_per_s"));
}

#[test]
fn an_old_baseline_that_broke_its_own_bound_is_not_said_to_have_served_its_players() {
    let sandbox = sandbox();
    sandbox.ok("sweep experiment.ron --set hardware.server.up_mbps=0.01 --out starved");
    let says_served =
        || sandbox.exits(1, "check starved --baseline baseline").contains("the baseline served its players");
    assert!(says_served());
    let rules = sandbox.read("baseline/experiment.json");
    sandbox.write("baseline/experiment.json", &rules.replace("delay_p99_ms<=150", "delay_p99_ms<=1"));
    assert!(!says_served());
}

#[test]
fn an_old_baseline_says_what_it_cannot_tell_and_is_replaced_in_place() {
    let sandbox = sandbox();
    sandbox.ok("sweep experiment.ron --out new");
    let said =
        String::from_utf8(sandbox.command("check new --baseline baseline").output().unwrap().stdout).unwrap();
    assert!(said.contains("version 1 of the model") && said.contains("does not keep its scenario"), "{said}");
    sandbox.ok("check new --baseline baseline --accept");
    assert!(!sandbox.ok("check new --baseline baseline").contains("version 1"));
    // The old files are known for hexpeer's own.
    for command in [
        "sweep experiment.ron --out sweep",
        "run scenario.ron --out run --overwrite",
        "compare scenario.ron --policies Static --out comparison",
    ] {
        sandbox.ok(command);
    }
}

#[test]
fn a_capacity_search_opens_with_its_finding() {
    let sandbox = sandbox();
    let capacity = hexpeer::internal::Capacity::load(&sandbox.path("capacity")).unwrap();
    assert_keeps(
        &serde_json::to_value(&capacity).unwrap(),
        &sandbox.json("capacity/capacity.json"),
        "capacity",
    );
    sandbox.ok("report capacity");
    assert!(sandbox.read("capacity/report.html").contains("Up to 120 players"));
}

#[test]
fn a_run_whose_scenario_is_now_refused_still_opens() {
    let sandbox = sandbox();
    sandbox.ok("report overlay-run");
    assert!(sandbox.exits(2, "run overlay-run").contains("hosting.failures"));
}

#[test]
fn stored_results_rerun_with_the_same_players() {
    let sandbox = sandbox();
    for folder in ["sweep", "comparison", "capacity"] {
        sandbox.ok(&format!("sweep {folder} --out again/{folder}"));
        let worlds = |folder: &str| {
            sandbox
                .table(&format!("{folder}/runs.csv"))
                .iter()
                .map(|run| run["world_hash"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(worlds(folder), worlds(&format!("again/{folder}")));
    }
    assert!(sandbox.path("again/comparison/leaderboard.csv").is_file());
    sandbox.ok("report program");
    assert!(sandbox.exits(2, "sweep program --out again/program").contains("--policy-command"));
    let run = &sandbox.table("program/runs.csv")[1]["run"];
    assert!(sandbox.exits(2, &format!("run program/runs/{run}/scenario.ron")).contains("--policy-command"));
}
