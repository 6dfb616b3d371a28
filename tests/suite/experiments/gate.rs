//! The gate on one realistic game: harmful changes fail under their setting's name, and harmless ones pass.

use crate::cli::sandbox::Sandbox;

/// Zones behind proxies, with a database, churn, and three areas of which one has 0.4% of the players.
const GAME: &str = r#"(
    time: (duration_s: 4, warmup_s: 1, tick_hz: 10),
    world: (size: PerPlayer(area_m2: 500), cell_radius_m: 60),
    players: (sessions: Exponential(mean_s: 120)),
    mobility: RandomWaypoint(speed_mps: (1, 7), pause_s: (0, 10)),
    updates: (payload_bytes: 64, send: Periodic(rate_hz: 5)),
    interest: Radius(radius_m: 50),
    architecture: Zoned(servers: Fixed(4), proxies: (servers: Fixed(2)), database: (servers: Fixed(1))),
    balancer: Static,
    hardware: (server: (up_mbps: 200, down_mbps: 200)),
    network: (
        areas: [(name: "Frankfurt", share: 0.7), (name: "London", share: 0.296), (name: "Sydney", share: 0.004)],
        latency: Matrix(one_way_ms: [[1, 8, 5], [8, 1, 5], [5, 5, 1]]),
        server_areas: [0],
    ),
)"#;

fn game(rules: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("game.ron", GAME);
    write_rules(&sandbox, rules);
    sandbox.ok("sweep e.ron --out new");
    sandbox.ok("check new --baseline baseline --accept");
    sandbox
}

fn write_rules(sandbox: &Sandbox, rules: &str) {
    let vary = r#"vary: [Values(key: "players.count", values: [1200])]"#;
    sandbox.write("e.ron", &format!(r#"(scenario: "game.ron", {vary}, seeds: 2, {rules})"#));
}

#[track_caller]
fn check(sandbox: &Sandbox, flags: &str, status: i32) -> String {
    sandbox.ok(&format!("sweep e.ron {flags} --out new"));
    let said = sandbox.command("check new --baseline baseline").output().unwrap();
    let text = String::from_utf8(said.stdout).unwrap();
    assert_eq!(said.status.code(), Some(status), "{flags}\n{text}");
    text
}

#[test]
fn every_harmful_change_fails_under_its_settings_name() {
    let sandbox = game("");
    for (change, symptom) in [
        ("updates.payload_bytes=80", "server_out_bytes_per_s"),
        ("updates.send.rate_hz=10", "work has changed"),
        ("updates.send.rate_hz=2", "work has changed"),
        ("interest.radius_m=5", "work has changed"),
        ("interest.radius_m=60", "work has changed"),
        ("world.size.area_m2=400", "work has changed"),
        ("network.cpu.update_us=500", "utilisation_server_cpu"),
        ("network.cpu.copy_us=4", "utilisation_server_cpu"),
        ("hardware.server.cpu_speed=4", "utilisation_server_cpu"),
        ("hardware.server.up_mbps=100", "utilisation_peak"),
        ("hardware.server.down_mbps=180", "utilisation_server_downlink"),
        ("hardware.server.latency_ms=15", "delay_p99_ms"),
        ("hardware.players.0.up_mbps=0.6", "utilisation_player_uplink"),
        ("hardware.players.0.down_mbps=6", "utilisation_player_downlink"),
        ("hardware.players.4.loss_share=0.03", "loss_share"),
        ("hardware.players.4.latency_ms=30", "class 4"),
        ("network.latency.one_way_ms.0.2=215", "area Sydney"),
        ("network.areas.2.loss_share=0.05", "area Sydney"),
        ("network.jitter.mean_ms=5", "delay_p99_ms"),
        ("network.transport=Tcp", "server_out_bytes_per_s"),
        ("architecture.database.transactions_per_s=500", "utilisation_database"),
        ("architecture.proxies.servers=Fixed(1)", "utilisation_proxy"),
        ("architecture.servers=Fixed(8)", "cost_usd"),
        ("architecture.prices.egress_usd_per_gb=0.16", "cost_usd"),
        ("architecture.borders=Hard", "work has changed"),
        ("architecture.overload=LoginQueue(players_per_server:100)", "served_share"),
        ("architecture.overload=SlowTime(utilisation:0.05)", "served_share"),
        ("hosting.handoff_stall_ms=2000", "loss_share"),
        ("hosting.failures=[At(host:1,fail_s:2)]", "served_share"),
        ("balancer=RoundRobin", "host_to_host_bytes_per_s"),
    ] {
        let (said, key) = (check(&sandbox, &format!("--set {change}"), 1), change.split('=').next().unwrap());
        let (opening, failures) = said.split_once("Failed, after the change to ").expect(&said);
        assert!(opening.starts_with("Settings that differ") && opening.contains(key), "{change}\n{said}");
        assert!(failures.starts_with(key) && failures.lines().count() <= 16, "{change}\n{said}");
        assert!(
            failures.contains(symptom)
                || sandbox.read("new/check.xml").contains(&format!("name=\"{symptom}")),
            "{change}\n{said}"
        );
        assert!(!(symptom == "work has changed" && said.contains("Improved")), "{change}\n{said}");
        for file in ["check.json", "check.md", "check.xml", "report.html"] {
            assert!(sandbox.read(&format!("new/{file}")).contains(key), "{change} in {file}");
        }
    }
}

#[test]
fn every_harmless_change_passes() {
    let sandbox = game("");
    for flags in [
        "--set name=Renamed",
        "--seed 50",
        "--seed 2",
        "--seeds 3",
        "--set time.duration_s=10",
        "--set time.duration_s=3",
        "--set updates.payload_bytes=66",
        "--set updates.payload_bytes=48",
        "--set interest.radius_m=50.2",
        "--set hardware.server.up_mbps=400",
        "--set hardware.server.cpu_speed=16",
        "--set hardware.server.latency_ms=2",
        "--set hardware.server.buffer_bytes=8M",
        "--set hosting.handoff_stall_ms=20",
        "--set architecture.database.transactions_per_s=10k",
        "--set architecture.prices.server_usd_per_hour=0.2",
    ] {
        check(&sandbox, flags, 0);
    }
    let said = check(&sandbox, "--set hosting.crash_timeout_s=60 --set updates.payload_bytes=48", 0);
    assert!(
        said.lines().any(|it| it.contains("hosting.crash_timeout_s") && it.contains("no run exercised")),
        "{said}"
    );
    assert!(said.contains("Improved, after the change to updates.payload_bytes:"), "{said}");
}

#[test]
fn new_seeds_or_a_shorter_run_hide_nothing() {
    let sandbox = game(r#"set: {"hosting.failures": [At(host: 1, fail_s: 3.5)]}"#);
    check(&sandbox, "--seed 50 --set updates.payload_bytes=80", 1);
    check(&sandbox, "--set time.duration_s=6 --set updates.payload_bytes=80", 1);
    assert!(check(&sandbox, "--set time.duration_s=3", 1).contains("leaves out hosting.failures.0"));
}

#[test]
fn the_baselines_rules_hold_until_looser_ones_are_accepted() {
    let sandbox = game(r#"expect: [Bound(require: "delay_mean_ms<=100", area: "Sydney")]"#);
    write_rules(&sandbox, r#"tolerances: {"all": "500%"}"#);
    assert!(check(&sandbox, "", 0).contains("the baseline's own rules hold"));
    check(&sandbox, "--set updates.payload_bytes=200", 1);
    let far = "--set network.latency.one_way_ms.0.2=215";
    assert!(check(&sandbox, far, 1).contains("delay_mean_ms<=100 for area Sydney"));
    sandbox.ok("check new --baseline baseline --accept");
    check(&sandbox, &format!("{far} --set updates.payload_bytes=200"), 0);
}

#[test]
fn a_folder_is_not_its_own_baseline() {
    let sandbox = game("");
    for command in [
        "check new --baseline new",
        "check new --baseline baseline/../new/ --accept",
        "check baseline --baseline baseline",
    ] {
        assert!(sandbox.exits(2, command).contains("its own baseline"));
    }
}

#[test]
fn new_seeds_alone_seldom_raise_an_alarm() {
    use hexpeer::experiment::{Experiment, Results, Runner, Sweep};
    use hexpeer::internal::Verdict;
    let sandbox = Sandbox::new();
    let sweep = |first_seed: u64| {
        let mut experiment = Experiment::load("default").unwrap();
        experiment.set =
            ["time.duration_s=7".into(), format!("seed={first_seed}")].map(|it| it.parse().unwrap()).into();
        experiment.vary("players.count=150,300".parse().unwrap());
        experiment.vary("architecture=Hybrid,Zoned(servers:Fixed(3))".parse().unwrap());
        experiment.seeds = 3;
        let folder = sandbox.path(&first_seed.to_string());
        Runner::default().run(&Sweep::plan(experiment).unwrap(), &folder).unwrap();
        Results::load(&folder).unwrap()
    };
    let sweeps: Vec<_> = (0..11).map(|nth| sweep(100 + 3 * nth)).collect();
    let pairs = sweeps
        .iter()
        .flat_map(|new| sweeps.iter().filter(|old| old.folder != new.folder).map(move |old| (new, old)));
    let alarms = pairs.filter(|(new, old)| !Verdict::reach(new, Some(old)).unwrap().passed).count();
    assert!(alarms <= 5, "{alarms} of 110");
}
