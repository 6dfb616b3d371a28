//! The capacity search.

use crate::cli::sandbox::Sandbox;

#[test]
fn it_finds_a_count_known_in_closed_form() {
    let sandbox = Sandbox::new();
    // Each player sends twenty updates.
    sandbox.ok("capacity small.ron --require updates<=6990 --out c");
    let found = sandbox.json("c/capacity.json");
    assert_eq!((&found["players"], &found["limited_by"]), (&349.into(), &"updates".into()));
    assert_eq!(sandbox.table("c/points.csv").len(), found["trials"].as_array().unwrap().len());
}

#[test]
fn it_names_the_resource_and_counts_loss_unless_told_otherwise() {
    let sandbox = Sandbox::new();
    let thin = "--set hardware.server.up_mbps=5 --set hardware.server.buffer_bytes=64k";
    let search = format!("capacity small.ron {thin} --require delay_p99_ms<=100k --max 1k");
    sandbox.ok(&format!("{search} --out c"));
    let found = sandbox.json("c/capacity.json");
    assert_eq!(found["limited_by"], "server_uplink");
    let players = found["players"].as_u64().unwrap();
    let passing = |players: u64| {
        sandbox.ok(&format!("sweep small.ron {thin} --set players.count={players} --seeds 5 --out s"));
        sandbox
            .table("s/runs.csv")
            .iter()
            .filter(|run| run["loss_share"].parse::<f64>().unwrap() <= 0.01)
            .count()
    };
    assert!(passing(players) == 5 && passing(players + 1) < 5);
    let [low, high] = [0, 1].map(|end| found["interval"][end].as_u64().unwrap());
    assert!(low == players && high > low && passing(high) > 0 && passing(high + high / 10) == 0, "{found}");

    assert!(sandbox.ok(&format!("{search} --require loss_share<=1 --out c")).contains("Even the largest"));
    let found = sandbox.json("c/capacity.json");
    assert!(found["players"] == 1000 && found["limited_by"].is_null());
}

#[test]
fn it_says_when_nothing_passes_and_a_null_fails() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .exits(1, "capacity small.ron --require delay_p99_ms<=0.1 --out c")
            .contains("not even the smallest")
    );
    assert!(sandbox.json("c/capacity.json")["players"].is_null());
    let unheard = "capacity small.ron --set interest.radius_m=0.001 --require delay_p99_ms<=1k --max 200";
    assert!(sandbox.exits(1, unheard).contains("no value"));
    sandbox.exits(2, "capacity small.ron --require lag<=1");
}
