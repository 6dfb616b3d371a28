//! The peer-to-peer architectures, against theory and cases worked by hand.

mod cloud;
mod lasting;
mod sectors;
mod simmud;
mod sync;
mod voronoi;

use hexpeer::metrics::Summary;

use crate::engine::{standing, start};

/// Machines so fast that only their 10 ms to the core of the network counts.
const FAST: &str =
    "hardware: (players: [(up_mbps: 1e6, down_mbps: 1e6, cpu_speed: 1e6, buffer_bytes: 1000000000)])";
const KINDS: [&str; 6] = [
    "FullMesh()",
    "SimMud()",
    "Voronoi()",
    "Voronoi(routing: AoiCast(tolerance_deg: 5, shortcuts: 2))",
    "SectorNodes()",
    "CloudAssisted(start_s: 0)",
];

/// A run of this many seconds at 10 Hz, with about 30 players in each area of interest.
fn run(seconds: f64, settings: &str) -> Summary {
    let world = if settings.contains("world:") {
        ""
    } else {
        "world: (size: PerPlayer(area_m2: 262), cell_radius_m: 60),"
    };
    let updates =
        if settings.contains("updates:") { "" } else { "updates: (payload_bytes: 64, send: EveryTick)," };
    let text =
        format!("(time: (duration_s: {seconds}, warmup_s: 0, tick_hz: 10), {world} {updates} {settings})");
    start(&text).run().unwrap()
}

fn get(summary: &Summary, name: &str) -> f64 {
    summary.metric(name).unwrap_or_else(|| panic!("{name} has no value"))
}

#[track_caller]
fn assert_near(summary: &Summary, name: &str, expected: f64, within: f64) {
    let value = get(summary, name);
    assert!((value - expected).abs() <= within, "{name} is {value}, not {expected} ± {within}");
}

#[test]
fn a_mesh_sends_one_packet_for_each_delivery_and_a_beacon_for_each_pair() {
    let (_folder, mobility) = standing(&[[0.0, 0.0], [30.0, 0.0], [60.0, 0.0], [500.0, 0.0]]);
    let mesh = |beacons: &str| {
        run(4.0, &format!("{mobility}, {FAST}, architecture: FullMesh(beacon_period_s: {beacons})"))
    };
    let (silent, beaconing) = (mesh("None"), mesh("2"));
    assert_near(&silent, "host_out_bytes_per_s", 4.0 * 10.0 * (64.0 + 30.0), 1e-6);
    assert_near(&silent, "delay_mean_ms", 20.0, 0.01);
    assert_near(&beaconing, "host_out_bytes_per_s", 3760.0 + 12.0 / 2.0 * (32.0 + 30.0), 1e-6);
    assert_eq!(get(&silent, "server_out_bytes_per_s"), 0.0);
}

#[test]
fn an_overlay_uses_no_server_and_costs_nothing() {
    for kind in &KINDS[..5] {
        let players = "players: (count: 60, sessions: Exponential(mean_s: 3), crash_share: 0.5)";
        let summary = run(3.0, &format!("{players}, architecture: {kind}"));
        assert!(get(&summary, "host_out_bytes_per_s") > 0.0, "{kind}");
        for name in ["server_out_bytes_per_s", "server_hours", "egress_gb", "cost_usd"] {
            assert_eq!(get(&summary, name), 0.0, "{kind}, {name}");
        }
    }
}

#[test]
fn a_weak_uplink_loses_what_it_cannot_carry() {
    // Each of 21 players offers 20 × 10 × 94 bytes a second, twice its uplink.
    let (_folder, mobility) = standing(&(0..21).map(|at| [f64::from(at), 0.0]).collect::<Vec<_>>());
    let hardware = "hardware: (players: [(up_mbps: 0.0752, buffer_bytes: 4000)])";
    let summary =
        run(30.0, &format!("{mobility}, {hardware}, architecture: FullMesh(beacon_period_s: None)"));
    assert_near(&summary, "utilisation_peak", 2.0, 1e-6);
    assert_near(&summary, "loss_share", 0.5, 0.02);
}

#[test]
fn a_peers_copies_leave_one_after_another_however_hosts_forward() {
    // An update is 20 packets of 2 ms each, so the mean one is through after 21 ms and the last after 40.
    let (_folder, mobility) = standing(&(0..21).map(|at| [f64::from(at), 0.0]).collect::<Vec<_>>());
    let hardware = "hardware: (players: [(up_mbps: 0.376, down_mbps: 1e6, cpu_speed: 1e6)])";
    for forwarding in ["Immediate()", "Batched()"] {
        let mesh = "architecture: FullMesh(beacon_period_s: None)";
        let summary =
            run(10.0, &format!("{mobility}, {hardware}, network: (forwarding: {forwarding}), {mesh}"));
        assert_near(&summary, "delay_mean_ms", 20.0 + 21.0, 0.4);
        assert_near(&summary, "delay_p99_ms", 20.0 + 40.0, 0.6);
    }
}

#[test]
fn results_do_not_depend_on_threads_and_deliveries_not_on_the_architecture() {
    let busy = |architecture: &str, threads: usize| {
        let settings = format!(
            "players: (count: 18000, sessions: Exponential(mean_s: 60), crash_share: 0.3), hosting: (crash_timeout_s: 0.1),
             mobility: Hotspots(count: 3, share: 0.2, spread_m: 100), updates: (send: Poisson(rate_hz: 8)), architecture: {architecture}"
        );
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(0.4, &settings))
    };
    let hybrid = busy("Hybrid()", 2);
    for architecture in KINDS {
        let alone = busy(architecture, 1);
        assert_eq!(alone, busy(architecture, 5), "{architecture}");
        // A capacity search bounds it, and would fail on a null.
        assert!(get(&alone, "unserved_share") < 0.05, "{architecture}");
        assert_eq!(
            (&alone.world_hash, get(&alone, "deliveries")),
            (&hybrid.world_hash, get(&hybrid, "deliveries"))
        );
    }
}

#[test]
fn a_world_may_empty_and_fill_again_and_its_bytes_add_up() {
    for architecture in KINDS {
        for (count, crash, timeout_s) in [(1, true, 0.0), (3, false, 0.5), (60, true, 0.5), (60, false, 3.0)]
        {
            let mut simulation = start(&format!(
                "(time: (duration_s: 6, warmup_s: 0), world: (size: Fixed(width_m: 150, height_m: 150), cell_radius_m: 20),
                  players: (count: {count}, sessions: Exponential(mean_s: 3), crash_share: 0.5), hosting: (crash_timeout_s: {timeout_s}),
                  events: [Disconnect(at_s: 2, share: 1, crash: {crash}, back_after_s: (1, 1))], architecture: {architecture})"
            ));
            while simulation.step().unwrap().is_some() {}
            let ledger = simulation.ledger();
            let gap = ledger.sent - ledger.received - ledger.lost - ledger.queued;
            assert!(gap.abs() <= 1e-6 * ledger.sent, "{architecture}, {count} players: {ledger:?}");
        }
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    for (settings, field) in [
        ("architecture: SimMud(leaf_set: 5)", "architecture.leaf_set"),
        ("architecture: SimMud(backups: 9)", "architecture.backups"),
        ("architecture: Voronoi(routing: AoiCast(tolerance_deg: 91))", "architecture.routing.tolerance_deg"),
        ("architecture: FullMesh(sync: Bucket(bucket_ms: 0))", "architecture.sync.bucket_ms"),
        ("architecture: CloudAssisted(start_s: NaN)", "architecture.start_s"),
        ("architecture: SectorNodes(), interest: OwnRegion()", "interest"),
        ("architecture: FullMesh(), hosting: (failures: [At(host: 1, fail_s: 1)])", "hosting.failures"),
    ] {
        let error = hexpeer::Scenario::from_ron(&format!("({settings})")).unwrap_err().to_string();
        assert!(error.contains(&format!(" {field}: ")), "{error}");
    }
}

#[test]
fn a_finer_tick_does_not_change_a_peers_load_or_delay() {
    for kind in &KINDS[..5] {
        let [coarse, fine] = [10, 60].map(|tick_hz| {
            let text = format!(
                "(time: (duration_s: 12, warmup_s: 8, tick_hz: {tick_hz}), players: (count: 100), mobility: Static(),
                  world: (size: Fixed(width_m: 280, height_m: 280)), updates: (send: Periodic(rate_hz: 10)),
                  hardware: (players: [(up_mbps: 20)]), architecture: {kind})"
            );
            start(&text).run().unwrap()
        });
        for (name, within) in [("delay_mean_ms", 0.03), ("delay_p99_ms", 0.1), ("utilisation_peak", 0.2)] {
            let (coarse, fine) = (get(&coarse, name), get(&fine, name));
            assert!((fine / coarse - 1.0).abs() < within, "{kind}, {name}: {coarse} and {fine}");
        }
    }
}
