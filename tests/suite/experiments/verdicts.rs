//! Every verdict counts everyone who wanted to play, and carries its notes.

use hexpeer::architecture::Architecture;
use hexpeer::interest::Interest;
use hexpeer::metrics::{GroupId, Summary};
use hexpeer::{Scenario, Simulation};

use crate::cli::sandbox::{SMALL, Sandbox};

fn run(changes: &[(&str, &str)]) -> Summary {
    let mut scenario = Scenario::from_ron(SMALL).unwrap();
    changes.iter().for_each(|(key, value)| scenario.set(key, value).unwrap());
    Simulation::new(&scenario).unwrap().run().unwrap()
}

#[test]
fn the_served_share_is_what_arrives_over_the_deliveries_of_an_unhindered_run() {
    // The queue begins while the run is under way, and players come and go meanwhile.
    let crowd = [
        ("world.size.area_m2", "300"),
        ("time.duration_s", "6"),
        ("players.population", "Ramp(from_share: 0.3, over_s: 2)"),
        ("players.sessions", "Exponential(mean_s: 10)"),
    ];
    for (interest, _) in Interest::KINDS {
        let settings = [&crowd[..], &[("interest", *interest)]].concat();
        let wanted = run(&settings).metric("deliveries").unwrap();
        for rule in [
            "LoginQueue(players_per_server: 50)",
            "SlowTime(utilisation: 0.0001)",
            "LowerRate(utilisation: 0.0001)",
        ] {
            let summary = run(&[
                &settings[..],
                &[("architecture.overload", rule), ("hardware.players", "[(loss_share: 0.05)]")],
            ]
            .concat());
            let metric = |name| summary.metric(name).unwrap();
            let served = metric("deliveries") * (1.0 - metric("loss_share")) / wanted;
            // These two remember who came when, which a count that starts later cannot know.
            let slack = if ["Falloff", "StaticLists"].contains(interest) { 0.03 } else { 1e-9 };
            assert!(
                served < 0.8 && (metric("served_share") / served - 1.0).abs() < slack,
                "{interest} {rule}: {served} {summary:?}"
            );
        }
    }
    let shards = |queue| {
        run(&[
            ("players.count", "1000"),
            ("architecture", "Sharded(servers: Fixed(4))"),
            ("architecture.overload", queue),
        ])
    };
    assert_eq!(shards("QueueAndDrop").metric("served_share"), Some(1.0));
    assert!(
        (shards("LoginQueue(players_per_server: 125)").metric("served_share").unwrap() - 0.25).abs() < 0.04
    );
}

#[test]
fn nothing_passes_a_run_that_serves_under_95_percent() {
    let rules = [
        "QueueAndDrop",
        "LowerRate(react_s:0.1)",
        "SlowTime(react_s:0.1)",
        "LoginQueue(players_per_server:25)",
    ];
    let mut designs: Vec<String> = Architecture::KINDS.iter().map(|(name, _)| (*name).into()).collect();
    for pool in [
        "ClientServer(",
        "Zoned(servers:Fixed(2),",
        "Mirrored(servers:Fixed(2),",
        "Sharded(servers:Fixed(2),",
    ] {
        designs.extend(rules[1..].iter().map(|rule| format!("{pool}overload:{rule})")));
    }
    let sandbox = Sandbox::new();
    let thin = "(server:(up_mbps:1,buffer_bytes:8k),players:[(up_mbps:0.1,buffer_bytes:2k)])";
    for (at, design) in designs.iter().enumerate() {
        let game = format!(
            "small.ron --seed {at} --set architecture={design} --set hardware={thin} --set world.size=Fixed(width_m:200,height_m:200) --set time.warmup_s=1"
        );
        // The bound on delay is one that every run meets, so only the standard can fail it.
        let search = format!(
            "capacity {game} --require updates>=0 --min 20 --max 400 --precision 0.3 --seeds 2 --out c{at}"
        );
        sandbox.command(&search).output().unwrap();
        let (found, runs) =
            (sandbox.json(&format!("c{at}/capacity.json")), sandbox.table(&format!("c{at}/runs.csv")));
        let points = sandbox.table(&format!("c{at}/points.csv"));
        let failing: Vec<_> =
            runs.iter().filter(|run| run["served_share"].parse::<f64>().is_ok_and(|it| it < 0.95)).collect();
        assert!(
            !failing.is_empty() || !runs.iter().all(|run| run["breaches"].is_empty()),
            "{design} never gave way"
        );
        for run in &failing {
            let players: u64 = run["players.count"].parse().unwrap();
            assert!(found["players"].as_u64().is_none_or(|best| best < players), "{design}: {found}");
            assert!(
                points
                    .iter()
                    .all(|it| it["players.count"] != run["players.count"] || it["passes"] == "false")
            );
            assert_ne!(
                sandbox.json(&format!("c{at}/runs/{}/summary.json", run["run"]))["shortfalls"],
                serde_json::json!([])
            );
        }
        let said = sandbox.ok(&format!("run {game} --set players.count=400 --out r{at}"));
        assert!(
            said.contains("FAILS its players") && !said.contains("no CPU or link saturated"),
            "{design}\n{said}"
        );
        sandbox.ok(&format!("report r{at}"));
        assert!(!sandbox.read(&format!("r{at}/report.html")).contains("finding good"), "{design}");
    }
}

const QUEUED: &str = "small.ron --set architecture.overload=LoginQueue(players_per_server:30)";

#[test]
fn a_queue_passes_only_where_the_user_allows_it() {
    let sandbox = Sandbox::new();
    let capacity = |more: &str| {
        sandbox.ok(&format!("capacity {QUEUED} --set world.size.area_m2=200 --require delay_p99_ms<=150 {more} --max 500 --out c"));
        sandbox.json("c/capacity.json")["players"].as_u64().unwrap()
    };
    assert_eq!(capacity(""), 30);
    assert!((50..=60).contains(&capacity("--require waiting_share<=0.5")));

    let said = sandbox.ok(&format!("sweep {QUEUED} --set world.size.area_m2=200 --vary players.count=30,500 --require delay_p99_ms<=150 --out s"));
    assert!(
        said.contains("94% queued")
            && said.contains("Cheapest that meets the requirements: players.count=30,"),
        "{said}"
    );
    assert!(sandbox.read("s/report.html").contains("fails at 500 players (queued players: 94%"));

    for expect in [
        r#"Bound(require: "delay_p99_ms<=150")"#,
        r#"Crossing(require: "delay_p99_ms<=150", at_least: 500)"#,
        r#"Growth(metric: "cost_usd", at_most: 1)"#,
    ] {
        let vary = r#"Values(key: "players.count", values: [30, 200, 500])"#;
        let set = r#"{"architecture.overload": LoginQueue(players_per_server: 30), "world.size": Fixed(width_m: 100, height_m: 100)}"#;
        sandbox.write(
            "e.ron",
            &format!(r#"(scenario: "small.ron", set: {set}, vary: [{vary}], expect: [{expect}])"#),
        );
        sandbox.ok("sweep e.ron --out e");
        assert!(sandbox.exits(1, "check e").contains("waiting_share<=0.01 fails"), "{expect}");
        sandbox.ok("sweep e.ron --require served_share>=0 --out e");
        sandbox.ok("check e");
    }
}

#[test]
fn a_policy_whose_hosts_slow_their_players_does_not_win_by_it() {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", crate::arena::TOWN);
    sandbox.ok("compare town.ron --set architecture.overload=SlowTime(utilisation:0.8,react_s:0.2) --policies Static,KdTree --out c");
    let board = sandbox.table("c/leaderboard.csv");
    assert_eq!([&*board[0]["policy"], &*board[1]["policy"]], ["KdTree", "Static"]);
    assert!(board[1]["breaches"].contains("served_share"));
}

#[test]
fn the_cheapest_design_is_chosen_among_all() {
    let sandbox = Sandbox::new();
    let all = Architecture::KINDS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",");
    let said =
        sandbox.ok(&format!("sweep small.ron --vary architecture={all} --require served_share>=0.5 --out s"));
    assert!(sandbox.table("s/points.csv").iter().all(|point| !point["cost_usd"].is_empty()));
    assert!(
        said.contains("Cheapest that meets the requirements: architecture=FullMesh, cost_usd 0"),
        "{said}"
    );
}

#[test]
fn notes_travel_with_a_result() {
    let sandbox = Sandbox::new();
    let (game, note) =
        ("small.ron --set hosting.failures=[At(host:0,fail_s:99)]", "hosting.failures.0 is at 99 s");
    for (command, files) in [
        (format!("run {game} --out r"), &["r/summary.json"][..]),
        (format!("sweep {game} --out s"), &["s/runs.csv", "s/points.csv", "s/report.html"]),
        (
            "check s --baseline b --accept".into(),
            &["s/check.json", "s/check.md", "s/check.xml", "s/report.html"],
        ),
        (format!("compare {game} --policies Static --out p"), &["p/report.html"]),
        (format!("capacity {game} --require updates<=900 --out c"), &["c/capacity.json", "c/report.html"]),
    ] {
        assert!(sandbox.ok(&command).contains(note), "{command}");
        files.iter().for_each(|file| assert!(sandbox.read(file).contains(note), "{file}"));
    }
}

#[test]
fn what_cannot_happen_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("outages.csv", "host,fail_s\n7,1\n");
    for (command, reason) in [
        ("run small.ron --set hosting.failures=[At(host:1,fail_s:1)]", "only hosts 0 to 0"),
        ("sweep small.ron --set hosting.failures=[At(host:1,fail_s:1)] --out s", "only hosts 0 to 0"),
        (r#"run small.ron --set hosting.failures=[Script(path:"outages.csv")]"#, "names host 7"),
        (
            "run small.ron --set architecture=Hybrid --set hosting.failures=[At(host:90,fail_s:1)]",
            "names host 90",
        ),
        (
            "sweep small.ron --vary architecture=Zoned,SimMud --set hosting.failures=[Random()] --out s",
            "cannot strike SimMud",
        ),
        ("sweep small.ron --vary seed=1,2,3 --seeds 3 --out s", "counted at two points"),
        ("run small.ron --force", "--force"),
    ] {
        let said = sandbox.exits(2, command);
        assert!(said.contains(reason), "{command}: {said}");
    }
    sandbox.ok("sweep small.ron --vary seed=1,4 --seeds 3 --out s");
}

#[test]
fn a_small_area_has_the_delay_of_its_closed_form() {
    let summary = run(&[
        ("players.count", "3000"),
        ("hardware.players", "[(latency_ms: 10, up_mbps: 1000, down_mbps: 1000)]"),
        ("network.areas", r#"[(name: "near", share: 0.996), (name: "far", share: 0.004)]"#),
        ("network.latency", "Uniform(between_ms: 200)"),
        ("network.server_areas", "[0]"),
    ]);
    // Two legs of 10 + 5 ms, and for a far player one crossing.
    let delay = |name| summary.groups[&GroupId::area(name)].delay_mean_ms.unwrap();
    assert!((delay("far") - 230.0).abs() < 3.0 && delay("near") < 33.0, "{:?}", summary.groups);
    assert_eq!(summary.metric("worst_area_delay_mean_ms"), Some(delay("far")));
}
