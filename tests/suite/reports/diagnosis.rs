//! A run's diagnosis, tested by taking its advice.

use hexpeer::metrics::Bottleneck;
use hexpeer::{Scenario, Simulation};

use super::{assert_has, charts, page};
use crate::cli::sandbox::Sandbox;

/// 100 players in lists of 10, who each send 130 bytes on the wire ten times a second.
const GAME: &str = "(time: (duration_s: 6, warmup_s: 2), players: (count: 100), updates: (send: EveryTick), interest: StaticLists(size: 10),
    architecture: ClientServer(), hardware: (players: [(up_mbps: 100, down_mbps: 100), (up_mbps: 100, down_mbps: 100)]))";

fn bottlenecks(changes: &[(&str, String)]) -> Vec<Bottleneck> {
    let mut scenario = Scenario::from_ron(GAME).unwrap();
    changes.iter().for_each(|(key, value)| scenario.set(key, value).unwrap());
    let summary = Simulation::new(&scenario).unwrap().run().unwrap();
    assert!(
        !summary.bottlenecks.is_empty() || summary.shortfalls.is_empty(),
        "{changes:?}: {:?}",
        summary.shortfalls
    );
    summary.bottlenecks
}

#[test]
fn each_kind_of_limit_is_named_and_doubling_the_setting_relieves_it() {
    let server = "ClientServer";
    let shared = [
        ("network.areas", "[(shared_link: (up_mbps: 100, down_mbps: 100)), (share: 0)]"),
        ("network.server_areas", "[1]"),
    ];
    let near = [("interest", "Radius(radius_m: 1e4)"), ("players.count", "10")];
    let cases: [(_, _, &[(&str, &str)], _, _); 13] = [
        ("server_cpu", server, &[], "hardware.server.cpu_speed", 0.015),
        ("server_uplink", server, &[], "hardware.server.up_mbps", 6.0),
        ("server_downlink", server, &[], "hardware.server.down_mbps", 0.7),
        ("player_uplink", server, &[], "hardware.players.1.up_mbps", 0.007),
        ("player_downlink", server, &[], "hardware.players.1.down_mbps", 0.06),
        ("shared_uplink", server, &shared, "network.areas.0.shared_link.up_mbps", 0.7),
        ("server_uplink", "ClientServer(overload: SlowTime())", &[], "hardware.server.up_mbps", 6.0),
        ("server_uplink", "ClientServer(overload: LowerRate())", &[], "hardware.server.up_mbps", 6.0),
        (
            "login_queue",
            "ClientServer(overload: LoginQueue())",
            &[],
            "architecture.overload.players_per_server",
            60.0,
        ),
        (
            "database",
            "Zoned(servers: Fixed(2), database: (save_period_s: 1))",
            &[],
            "architecture.database.transactions_per_s",
            70.0,
        ),
        (
            "proxy_uplink",
            "Zoned(servers: Fixed(6), proxies: (servers: Fixed(1)))",
            &[],
            "hardware.server.up_mbps",
            7.0,
        ),
        (
            "super_peer_uplink",
            "Hybrid(region_capacity: 200, super_peer_use: None)",
            &[],
            "hardware.super_peer.up_mbps",
            8.0,
        ),
        ("peer_uplink", "FullMesh", &near, "hardware.players.1.up_mbps", 0.07),
    ];
    for (resource, architecture, more, setting, value) in cases {
        let with = |value: f64| {
            let changes = [("architecture", architecture)].into_iter().chain(more.iter().copied());
            bottlenecks(
                &changes
                    .map(|(key, value)| (key, value.to_owned()))
                    .chain([(setting, value.to_string())])
                    .collect::<Vec<_>>(),
            )
        };
        let found = with(value);
        let worst = Bottleneck::worst(&found).unwrap_or_else(|| panic!("{resource} did not fill"));
        assert_eq!(
            (&*worst.resource, &worst.settings[..]),
            (resource, &[setting.to_owned()][..]),
            "{found:?}"
        );
        assert!((1.1..2.0).contains(&worst.utilisation), "{worst:?}");
        assert_eq!(with(2.0 * value), [], "{resource}");
    }
}

#[test]
fn the_page_leads_with_the_worst_and_says_where_and_then_what_came_first() {
    let sandbox = Sandbox::new();
    let crowd = "--set events=[Gather(at_s:2,share:0.9,at:(0.22,0.78),spread_m:8,speed_mps:(300,300))] --set time.duration_s=9";
    let links = "--set hardware.server.down_mbps=0.3 --set hardware.server.up_mbps=5 --set hardware.server.buffer_bytes=20000";
    sandbox.ok(&format!("run small.ron --set architecture=Zoned(servers:Fixed(2)) --set balancer=Static {crowd} {links} --out r"));
    sandbox.ok("report r");
    let (html, found) = (page(&sandbox, "r"), &sandbox.json("r/summary.json")["bottlenecks"]);
    let claims = [
        "The server uplink broke worst",
        "The server downlink broke first, from the start",
        "raise hardware.server.up_mbps",
    ];
    assert!(claims.map(|claim| html.find(claim).expect(claim)).is_sorted());
    assert_has(
        &html,
        &[
            "on the host of zone",
            "href=\"#chart-utilisation\"",
            "id=\"chart-utilisation\"",
            "<small>measured on",
        ],
    );
    let [x, y] = [0, 1].map(|axis| found[1]["at_m"][axis].as_f64().unwrap());
    assert!((x - 100.0).hypot(y - 350.0) < 40.0, "{found}");
    let frames = sandbox.json("r/replay.json");
    assert!(
        frames["frames"].as_array().unwrap().iter().any(|frame| frame["time_s"] == found[1]["peaked_at_s"])
    );
}

#[test]
fn each_architecture_has_its_own_words_and_charts() {
    let sandbox = Sandbox::new();
    let report = |name: &str, changes: &str| {
        sandbox.ok(&format!("run small.ron {changes} --out {name}"));
        sandbox.ok(&format!("report {name}"));
        (page(&sandbox, name), charts(&sandbox, name).join(" "))
    };
    let (html, files) = report("mesh", "--set architecture=SimMud");
    assert_has(&html, &["is the peer ", "data-part=\"peer\""]);
    assert!(
        files.contains("hops.svg") && !files.contains("hosts.svg") && !html.contains("Super-peer uplink"),
        "{files}"
    );
    let (html, _) = report("mirrors", "--set architecture=Mirrored(servers:Fixed(3))");
    assert!(html.contains("data-part=\"mirror\"") && !html.contains("<option value=\"region\">"));
    let (html, files) = report("loop", "--set network.forwarding=Loop(cost:(tick_us:8e5))");
    assert!(files.contains("tick-rate.svg") && html.contains("ticks a second of its 20"));
    let throttled = "run small.ron --set network.forwarding=Loop --set architecture.overload=LowerRate";
    assert_has(&sandbox.exits(2, throttled), &["LowerRate saves nothing"]);
    assert!(!report("tick", "--set time.duration_s=0.1").1.contains("traffic.svg"));
    assert_has(&sandbox.ok("list"), &["hexpeer list presets", "hexpeer list metrics"]);
}

#[test]
fn a_check_gives_its_terms_its_worst_regression_and_a_command_that_repeats_it() {
    let sandbox = Sandbox::new();
    sandbox.ok("sweep small.ron --seeds 2 --out last-week");
    sandbox.ok("sweep small.ron --seeds 2 --set hardware.server.latency_ms=40 --set updates.payload_bytes=80 --out new");
    sandbox.exits(1, "check new --baseline last-week --tolerance splits=off");
    let (html, verdict) = (page(&sandbox, "new").replace("&#x27;", "'"), sandbox.json("new/check.json"));
    let command = "hexpeer check . --baseline checked-against --tolerance 'splits=off'";
    assert_has(&html, &["“last-week”", ">5%<", ">splits<", "The worst is delay_propagation_ms", command]);
    let arguments = &shlex::split(command).unwrap()[1..];
    let ended = sandbox.command("").args(arguments).current_dir(sandbox.path("new")).output().unwrap();
    assert_eq!(
        (ended.status.code(), &sandbox.json("new/check.json")["findings"]),
        (Some(1), &verdict["findings"])
    );
}
