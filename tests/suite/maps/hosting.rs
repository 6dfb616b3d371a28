//! Servers, balancers and entities on maps.

use hexpeer::balance::Policy;
use hexpeer::{Scenario, Simulation};

use super::{metric, on_map};
use crate::cli::sandbox::Sandbox;
use crate::engine::{read, start, trace};

const TWO_MAPS: &str = "world: (map: Joined(maps: [Town(columns: 50, rows: 50), Dungeon(columns: 50, rows: 50)], gap_m: 200), portals: [()])";

/// Each player is in the town's middle, but for the times between which it is in the dungeon's.
fn visits(spans_s: &[[f64; 2]], settings: &str) -> (tempfile::TempDir, Simulation) {
    let rows = spans_s.iter().enumerate().flat_map(|(id, &[from_s, until_s])| {
        let (town, dungeon) = (100.0 + id as f64, 500.0 + id as f64);
        [
            (0.0, town),
            (from_s - 0.5, town),
            (from_s - 0.499, dungeon),
            (until_s - 0.5, dungeon),
            (until_s - 0.499, town),
            (40.0, town),
        ]
        .map(|(time_s, x)| (time_s, id, x, 100.0))
    });
    let (folder, mobility) = trace(rows);
    let dungeon =
        "dungeon: (cap: 2, servers: Fixed(3), instances_per_server: 1, start_s: 3, idle_s: 5, loading_s: 0)";
    let text = format!(
        "(time: (duration_s: 40, tick_hz: 1), {TWO_MAPS}, {mobility}, interest: Visible(), architecture: Zoned(servers: Fixed(1), {dungeon}), {settings})"
    );
    (folder, start(&text))
}

fn columns<const N: usize>(mut simulation: Simulation, names: [&str; N]) -> Vec<[f64; N]> {
    std::iter::from_fn(|| simulation.step().unwrap().map(|readings| names.map(|name| read(readings, name))))
        .collect()
}

#[test]
fn instances_rent_servers_as_players_come_and_give_them_back() {
    let (_folder, simulation) = visits(&[[5.0, 20.0], [5.0, 20.0], [5.0, 12.0], [5.0, 12.0]], "");
    let names = ["instances_mean", "instance_servers_mean", "deliveries", "handoffs_walked", "hosts_mean"];
    let ticks = columns(simulation, [names[0], names[1], names[2], names[3], names[4], "loss_share"]);
    // Four who see each other; two pairs that wait for their servers, and then play; a pair that returns.
    assert_eq!(ticks[4][..5], [0.0, 0.0, 12.0, 0.0, 1.0]);
    assert_eq!(ticks[5], [2.0, 2.0, 4.0, 4.0, 3.0, 1.0]);
    assert!(ticks[7][5] == 1.0 && ticks[8][5] < 0.01, "{ticks:?}");
    assert_eq!(ticks[12][..5], [1.0, 2.0, 4.0, 2.0, 3.0]);
    assert_eq!([15, 16, 23, 24].map(|tick| ticks[tick][1]), [2.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_lost_instance_starts_again_on_another_server() {
    let (_folder, simulation) =
        visits(&[[5.0, 30.0]; 2], "hosting: (crash_timeout_s: 2, failures: [At(host: 1, fail_s: 10)])");
    let ticks = columns(simulation, ["handoffs_forced", "unserved_share", "loss_share"]);
    assert_eq!([ticks[11], ticks[12]], [[0.0, 1.0, 1.0], [2.0, 0.0, 1.0]]);
    assert!(ticks[16][2] < 0.01 && ticks.iter().map(|it| it[0]).sum::<f64>() == 2.0);
}

#[test]
fn each_party_has_an_instance_to_itself() {
    let mut scenario = Scenario::load("dungeon").unwrap();
    scenario.set("time", "(duration_s: 60, tick_hz: 1)").unwrap();
    scenario.set("players", "(count: 300)").unwrap();
    let mut simulation = Simulation::new(&scenario).unwrap();
    while let Some(readings) = simulation.step().unwrap() {
        let instances = read(readings, "instances_mean") as usize;
        let inside: Vec<_> =
            simulation.positions().filter(|it| it.at_m[0] > 700.0).map(|it| it.id / 5).collect();
        assert_eq!(inside.chunk_by(|a, b| a == b).count(), instances);
        let on_pool: u32 = simulation.regions().iter().filter(|it| it.id >= 4).map(|it| it.players).sum();
        assert!(on_pool as usize == inside.len() && on_pool > 0);
    }
}

#[test]
fn every_policy_relieves_a_crowded_town() {
    let sandbox = Sandbox::new();
    let small = "--set time=(duration_s:20,warmup_s:10,tick_hz:1) --set players.count=500 --set world.map=Town(columns:96,rows:96)";
    let tight =
        "--set hardware.server.up_mbps=2.5 --set network.follow_jobs=false --set hosting.first_partition=Own";
    sandbox.ok(&format!("compare town {small} {tight} --set world.cell_radius_m=15 --out out"));
    let board = sandbox.table("out/leaderboard.csv");
    let imbalance = |name: &str| {
        board.iter().find(|row| row["policy"] == name).unwrap()["imbalance_mean"].parse::<f64>().unwrap()
    };
    for (name, _) in Policy::KINDS.iter().filter(|it| !["Static", "Login"].contains(&it.0)) {
        assert!(
            imbalance(name) < 0.8 * imbalance("Static"),
            "{name}: {} against {}",
            imbalance(name),
            imbalance("Static")
        );
    }
}

#[test]
fn walls_hide_entities_too() {
    let settings = r#"mobility: Trace(path: "t.csv"), network: (forwarding: Loop()), entities: [(amount: Count(2000), mobility: Static())]"#;
    let sandbox = on_map(&["..@..", "..@.."], settings);
    sandbox.write("t.csv", "time,id,x,y\n0,a,5,5\n9,a,5,5\n");
    let bytes = ["Radius", "Visible"].map(|it| {
        metric(
            &sandbox,
            &format!("map.ron --set time.duration_s=8 --set interest={it}"),
            "player_in_bytes_per_s",
        )
    });
    assert!((0.45..0.57).contains(&(bytes[1] / bytes[0])), "{bytes:?}");
}
