//! The fast network against the packet one, where players cluster and hosts fill.

use rayon::prelude::*;

use hexpeer::Simulation;

use super::{assert_near, both, reading, run, scenario};

const TOWN: [(&str, &str); 6] = [
    ("time", "(duration_s: 60, warmup_s: 5, tick_hz: 5)"),
    ("world", "(size: Fixed(width_m: 800, height_m: 800), cell_radius_m: 30)"),
    ("players.count", "120"),
    ("mobility", "Hotspots(count: 1, share: 0.4, spread_m: 20, at: [(0.5, 0.5)], pause_s: (1e6, 1e6))"),
    ("interest", "Radius(radius_m: 50)"),
    ("updates.send", "Poisson(rate_hz: 5)"),
];

#[test]
fn a_town_is_right_at_every_load_behind_one_host_or_several() {
    let architectures = ["ClientServer()", "Mirrored(servers: Fixed(3))", "Zoned(servers: Fixed(4))"];
    let limits =
        [("uplink", 0.7, "8192"), ("uplink", 1.5, "32768"), ("cpu", 0.6, "262144"), ("cpu", 1.5, "262144")];
    let cases: Vec<_> =
        architectures.iter().flat_map(|architecture| limits.map(|limit| (architecture, limit))).collect();
    cases.into_par_iter().for_each(|(architecture, (resource, load, buffer))| {
        let mut changes = TOWN.to_vec();
        changes.extend([
            ("architecture", *architecture),
            ("balancer", "Static()"),
            ("hardware.server.buffer_bytes", buffer),
        ]);
        changes.push(("network.cpu", "(update_us: 5, copy_us: 2)"));
        let used = run(&changes).metric(&format!("utilisation_server_{resource}")).unwrap();
        let (key, roomy) = if resource == "cpu" {
            ("hardware.server.cpu_speed", 1.0)
        } else {
            ("hardware.server.up_mbps", 1e6)
        };
        let value = (roomy * used / load).to_string();
        changes.push((key, &value));
        let [fast, packets] = both(&changes).map(|summary| {
            ["delay_mean_ms", "delay_p99_ms", "loss_share", "player_in_bytes_per_s"]
                .map(|name| summary.metric(name).unwrap())
        });
        let errors = [
            fast[0] / packets[0] - 1.0,
            fast[1] / packets[1] - 1.0,
            fast[2] - packets[2],
            fast[3] / packets[3] - 1.0,
        ];
        let holds = errors.iter().zip([0.05, 0.10, 0.015, 0.02]).all(|(error, most)| error.abs() < most);
        assert!(holds, "{architecture}, {resource} at {load}: {fast:?} against {packets:?}");
    });
}

#[test]
fn a_queue_that_was_full_loses_nothing_just_below_full_load() {
    // The game takes 7.2 Mbit/s of 8.
    let background = "[(on: [ServerUplinks], mbps: 8, schedule: [(2, 0.79)], packet_bytes: 100)]";
    let changes = [
        ("time", "(duration_s: 15, warmup_s: 5)"),
        ("hardware.server.up_mbps", "8"),
        ("hardware.server.buffer_bytes", "100000"),
        ("network.background", background),
    ];
    for summary in both(&changes) {
        assert!(
            summary.metric("loss_share").unwrap() < 0.005 && summary.metric("delay_mean_ms").unwrap() > 70.0
        );
    }
}

#[test]
fn an_overloaded_cpu_goes_on_sending_all_that_it_can_make() {
    for summary in both(&[
        ("architecture", "Mirrored(servers: Fixed(2))"),
        ("network.cpu", "(update_us: 0, copy_us: 1000)"),
    ]) {
        assert_near(&summary, "server_out_bytes_per_s", 2.0 * 1000.0 * 100.0, 0.03);
    }
}

#[test]
fn tcp_fills_its_segments_before_it_loses_anything() {
    // Sent one by one, the updates need 9 Mbit/s, and their payload 5.
    let link = ("hardware.server", "(up_mbps: 7, down_mbps: 1e6, buffer_bytes: 400000)");
    let [fast, packets] =
        both(&[link, ("network.transport", "Tcp()"), ("time", "(duration_s: 20, warmup_s: 8)")]);
    for summary in [&fast, &packets] {
        assert_near(summary, "loss_share", 0.0, 0.0);
        assert_near(summary, "server_out_bytes_per_s", 875_000.0, 0.01);
    }
    assert!(fast.notes.iter().any(|note| note.contains("followed every packet")));
    let [rough, _] = both(&[link, ("network.transport", "Tcp()"), ("network.follow_jobs", "false")]);
    let says = |words: &str| rough.notes.iter().any(|note| note.contains(words));
    assert!(!says("followed every packet") && says("and network.follow_jobs is false"), "{:?}", rough.notes);
}

#[test]
fn packets_are_followed_only_while_tcp_is_strained_and_no_byte_is_mislaid() {
    let burst = "[(on: [ServerUplinks], schedule: [(3, 20), (5, 0)])]";
    let changes = [
        ("network.transport", "Tcp()"),
        ("hardware.server.up_mbps", "20"),
        ("network.background", burst),
        ("time.duration_s", "30"),
    ];
    let (mut simulation, mut sent) = (Simulation::new(&scenario(&changes)).unwrap(), Vec::new());
    while let Some(readings) = simulation.step().unwrap() {
        // Formulas give the same bytes in every quiet tick.
        sent.push(reading(readings, "player_out_bytes_per_s"));
        let ledger = simulation.ledger();
        assert!(
            (ledger.sent - ledger.received - ledger.lost - ledger.queued).abs() < 1e-9 * ledger.sent,
            "{ledger:?}"
        );
    }
    assert!(sent[20] != sent[100] && (sent[20] / sent[290] - 1.0).abs() < 1e-9);
    assert_near(
        &simulation.summary(),
        "delay_mean_ms",
        both(&changes)[1].metric("delay_mean_ms").unwrap(),
        0.1,
    );
}

#[test]
fn a_run_too_large_for_that_says_so_and_still_fills_its_segments() {
    let summary = run(&[
        ("network.transport", "Tcp()"),
        ("players.count", "20000"),
        ("hardware.server", "(up_mbps: 1400, down_mbps: 1e6, buffer_bytes: 80000000)"),
    ]);
    assert!(summary.notes.iter().any(|note| note.contains("too large")));
    assert_near(&summary, "loss_share", 0.0, 0.0);
    assert_near(&summary, "server_out_bytes_per_s", 175e6, 0.01);
}

#[test]
fn the_jobs_of_many_senders_are_followed_alike_on_any_number_of_threads() {
    let with = |follows: &str, threads: usize| {
        let changes = [
            ("time", "(duration_s: 0.8, warmup_s: 0, tick_hz: 10)"),
            ("players.count", "20000"),
            ("architecture", "Hybrid(region_capacity: 60, super_peer_use: None)"),
            ("interest", "Radius(radius_m: 50)"),
            ("hardware.super_peer", "(up_mbps: 15, down_mbps: 100)"),
            ("network.follow_jobs", follows),
        ];
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&changes))
    };
    let alone = with("true", 1);
    assert_eq!(alone, with("true", 5));
    assert_ne!(alone.metric("delay_mean_ms"), with("false", 1).metric("delay_mean_ms"));
}

#[test]
fn tcp_on_uplinks_that_are_over_half_full_is_left_to_the_packets() {
    let [fast, packets] = both(&[("network.transport", "Tcp()"), ("hardware.players.0.up_mbps", "0.045")]);
    let load = packets.metric("utilisation_player_uplink").unwrap();
    assert!((0.5..0.8).contains(&load), "{load}");
    assert!(fast.notes.iter().any(|note| note.contains("followed every packet")));
    assert_near(&fast, "delay_mean_ms", packets.metric("delay_mean_ms").unwrap(), 0.02);
}
