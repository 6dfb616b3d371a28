//! What runs record for the map.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ZONED;
use crate::cli::sandbox::Sandbox;

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Each frame that has a mark of this sign, by its time, with the regions marked.
fn marked(replay: &Value, sign: &str) -> Vec<(f64, Vec<f64>)> {
    let regions = |frame: &Value| {
        let marks = list(&frame["marks"]).iter().filter(|mark| mark[0] == sign);
        (number(&frame["time_s"]), marks.map(|mark| number(&mark[1])).collect::<Vec<_>>())
    };
    list(&replay["frames"]).iter().map(regions).filter(|(_, regions)| !regions.is_empty()).collect()
}

#[test]
fn each_hexagon_holds_the_players_nearest_to_its_centre() {
    let sandbox = Sandbox::new();
    sandbox.ok("run small.ron --out r --positions p.csv");
    let (replay, positions) = (sandbox.json("r/replay.json"), sandbox.table("p.csv"));
    let [columns, rows] = ["columns", "rows"].map(|it| number(&replay[it]) as u32);
    assert!(list(&replay["frames"]).len() > 1);
    for frame in list(&replay["frames"]) {
        let mut expected = BTreeMap::new();
        for player in &positions {
            let [time_s, x, y] = ["time", "x", "y"].map(|it| player[it].parse::<f64>().unwrap());
            let away = |tile: &u32| {
                let (column, row) = (f64::from(tile % columns), f64::from(tile / columns));
                (x - (column + row % 2.0 / 2.0) * 60.0 * 3_f64.sqrt()).hypot(y - row * 90.0)
            };
            if (time_s - number(&frame["time_s"])).abs() < 1e-6 {
                let nearest = (0..columns * rows).min_by(|a, b| away(a).total_cmp(&away(b))).unwrap();
                *expected.entry(nearest).or_insert(0.0) += 1.0;
            }
        }
        let tiles = list(&frame["tiles"]).iter().map(|tile| (number(&tile[0]) as u32, number(&tile[1])));
        assert_eq!(tiles.collect::<BTreeMap<_, _>>(), expected);
    }
}

#[test]
fn a_long_run_and_a_big_world_are_thinned_and_the_run_is_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.ok("run small.ron --set time.duration_s=200 --out long");
    let replay = sandbox.json("long/replay.json");
    let frames = list(&replay["frames"]);
    assert!((40..=48).contains(&frames.len()));
    assert_eq!((number(&frames[0]["time_s"]), number(&frames[frames.len() - 1]["time_s"])), (0.0, 199.9));

    let big = "small.ron --set players.count=40k --set time.duration_s=0.2";
    sandbox.ok(&format!("run {big} --threads 1 --out big"));
    let replay = sandbox.json("big/replay.json");
    assert!(number(&replay["columns"]) * number(&replay["rows"]) <= 1600.0);
    let frame = &replay["frames"][0];
    let estimate: f64 = list(&frame["tiles"]).iter().map(|tile| number(&tile[1])).sum();
    assert!(number(&frame["sampled"]) < 40e3 && (estimate / 40e3 - 1.0).abs() < 0.02, "{estimate}");
    sandbox.ok(&format!("run {big} --threads 2 --out again"));
    assert!(sandbox.read("again/replay.json") == sandbox.read("big/replay.json"));
    // A sweep records no replay.
    sandbox.ok(&format!("sweep {big} --out s"));
    let unrecorded = format!("s/runs/{}/summary.json", sandbox.table("s/runs.csv")[0]["run"]);
    assert_eq!(sandbox.read(&unrecorded), sandbox.read("big/summary.json"));
}

#[test]
fn the_distribution_of_delay_agrees_with_the_summary() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("run small.ron {ZONED} --out r"));
    let (replay, metrics) = (sandbox.json("r/replay.json"), &sandbox.json("r/summary.json")["metrics"]);
    for (share, metric) in [(0.5, "delay_p50_ms"), (0.99, "delay_p99_ms")] {
        let step = list(&replay["delay_ms"]).iter().find(|step| number(&step[0]) >= share).unwrap();
        assert!((number(&step[1]) / number(&metrics[metric]) - 1.0).abs() < 0.01, "{metric}");
    }
}

#[test]
fn a_failure_is_marked_when_it_happens() {
    let sandbox = Sandbox::new();
    let failure = "--set hosting.failures=[At(host:2,fail_s:1.2)]";
    sandbox.ok(&format!("run small.ron {ZONED} {failure} --out r"));
    assert_eq!(marked(&sandbox.json("r/replay.json"), "failure")[..], [(1.2, vec![2.0])]);
    let replay = sandbox.json("r/replay.json");
    let down =
        list(&replay["frames"]).iter().map(|frame| (number(&frame["time_s"]), list(&frame["down"]).len()));
    assert_eq!(down.collect::<Vec<_>>(), [(0.0, 0), (1.0, 0), (1.2, 1), (1.9, 1)]);
}

#[test]
fn every_super_peer_and_split_is_marked() {
    let sandbox = Sandbox::new();
    let wave = "--set events=[LoginWave(at_s:1,share:2,over_s:0)] --set time.duration_s=6";
    sandbox.ok(&format!("run small.ron --set architecture=Hybrid(region_capacity:30) {wave} --out r"));
    let (replay, metrics) = (sandbox.json("r/replay.json"), &sandbox.json("r/summary.json")["metrics"]);
    let splits: usize = marked(&replay, "split").iter().map(|(_, regions)| regions.len()).sum();
    assert!(splits > 0 && metrics["splits"] == splits, "{splits} marks for {}", metrics["splits"]);
    assert_eq!(metrics["regions_final"], marked(&replay, "peer").last().unwrap().1.len());
}

#[test]
fn each_merge_is_marked_with_the_time_of_its_tick() {
    let sandbox = Sandbox::new();
    let exodus =
        "--set events=[Disconnect(at_s:1,share:0.8)] --set time.duration_s=40 --set players.count=200";
    sandbox.ok(&format!("run small.ron --set architecture=Hybrid(region_capacity:30) {exodus} --out r"));
    let (replay, mut expected) = (sandbox.json("r/replay.json"), Vec::new());
    for tick in sandbox.table("r/ticks.csv") {
        expected.extend(vec![tick["time_s"].parse::<f64>().unwrap(); tick["merges"].parse().unwrap_or(0)]);
    }
    let marks = list(&replay["frames"]).iter().flat_map(|frame| list(&frame["marks"]));
    let mut times: Vec<f64> = marks.filter(|mark| mark[0] == "merge").map(|mark| number(&mark[4])).collect();
    times.sort_by(f64::total_cmp);
    assert!(!times.is_empty() && times == expected, "{times:?} for {expected:?}");
}
