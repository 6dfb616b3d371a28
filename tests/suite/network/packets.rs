//! The packet network, against closed forms and cases worked by hand.

use hexpeer::Simulation;
use hexpeer::metrics::Summary;

use super::{assert_near, scenario};

fn simulation(changes: &[(&str, &str)]) -> Simulation {
    Simulation::new(&scenario(&[&[("network.model", "Packets")], changes].concat())).unwrap()
}

fn run(changes: &[(&str, &str)]) -> Summary {
    simulation(changes).run().unwrap()
}

#[test]
fn an_idle_network_gives_latency_and_exact_bytes_and_counts_its_packets() {
    let mut simulation = simulation(&[]);
    while simulation.step().unwrap().is_some() {}
    let summary = simulation.summary();
    assert_near(&summary, "delay_mean_ms", 30.0, 1e-5);
    assert_near(&summary, "loss_share", 0.0, 0.0);
    assert_near(&summary, "server_out_bytes_per_s", 900_000.0, 1e-9);
    assert_near(&summary, "player_out_bytes_per_s", 100_000.0, 1e-9);
    assert_near(&summary, "player_arrival_delay_ms", 15.0, 1e-5);
    // The copies of the last 15 ms are sent after the run's end.
    assert!((99_700..100_000).contains(&simulation.packets().unwrap()));
}

#[test]
fn a_cpu_is_an_md1_queue_whatever_the_runs_tick() {
    for tick_hz in ["2", "50"] {
        let summary = run(&[
            ("time", &format!("(duration_s: 60, warmup_s: 2, tick_hz: {tick_hz})")),
            ("interest.size", "2"),
            ("updates.send", "Poisson(rate_hz: 10)"),
            ("network.cpu.update_us", "600"),
        ]);
        // Pollaczek and Khinchine: 0.6 ms of service, and 0.6 x 0.6 / (2 x 0.4) of waiting.
        assert_near(&summary, "delay_cpu_ms", 0.6 + 0.45, 0.03);
        assert_near(&summary, "utilisation_server_cpu", 0.6, 0.015);
    }
}

#[test]
fn a_swamped_cpu_passes_what_it_can_and_still_counts_what_it_was_offered() {
    let summary = run(&[("network.cpu", "(update_us: 2000, copy_us: 0, queue_ms: 100)")]);
    assert_near(&summary, "loss_share", 0.5, 0.01);
    assert_near(&summary, "delay_mean_ms", 131.5, 0.01);
    assert_near(&summary, "utilisation_server_cpu", 2.0, 0.01);
    assert_near(&summary, "server_out_bytes_per_s", 450_000.0, 0.01);
}

#[test]
fn a_datagram_is_lost_with_any_of_its_fragments() {
    // Fragments of 1,500, 1,500 and 1,068 bytes, and 2 more each; they pass two lossy links.
    let summary = run(&[("updates.payload_bytes", "4000"), ("hardware.players.0.loss_share", "0.05")]);
    assert_near(&summary, "player_out_bytes_per_s", 1000.0 * 4074.0, 1e-9);
    assert_near(&summary, "loss_share", 1.0 - 0.95_f64.powi(6), 0.04);
}

#[test]
fn batching_waits_half_a_host_tick_and_shares_headers() {
    let summary = run(&[("network.forwarding", "Batched(tick_hz: 5, compression_ratio: 2)")]);
    assert_near(&summary, "delay_tick_wait_ms", 100.0, 0.08);
    // Five times a second, each player gets 18 updates of 35 bytes under one header.
    assert_near(&summary, "server_out_bytes_per_s", 100.0 * 5.0 * (18.0 * 35.0 + 30.0), 1e-9);
}

#[test]
fn a_shared_cell_carries_its_rate_and_adds_half_a_frame() {
    let cell = |mbps| {
        format!("[(shared_link: (up_mbps: 1e6, down_mbps: {mbps}, frame_ms: 10, local_traffic: true))]")
    };
    assert_near(&run(&[("network.areas", &cell(1e6))]), "delay_shared_link_ms", 10.0, 0.02);
    let summary = run(&[("network.areas", &cell(0.4))]);
    assert_near(&summary, "total_in_bytes_per_s", 50_000.0, 0.01);
}

#[test]
fn tcp_loses_nothing_and_the_parts_add_up() {
    let delays = ["Rack", "DuplicateAcks"].map(|recovery| {
        let transport = format!("Tcp(recovery: {recovery})");
        let summary = run(&[("network.transport", &transport), ("hardware.players.0.loss_share", "0.02")]);
        assert_near(&summary, "loss_share", 0.0, 0.0);
        let parts =
            ["propagation", "tick_wait", "cpu", "uplink", "downlink", "shared_link", "retransmission"];
        let sum_ms = parts.iter().map(|part| summary.metric(&format!("delay_{part}_ms")).unwrap()).sum();
        assert_near(&summary, "delay_mean_ms", sum_ms, 1e-6);
        summary.metric("delay_retransmission_ms").unwrap()
    });
    // One update in 50 is lost on the way up, and the next is 100 ms and a round trip away at least.
    assert!(delays[0] > 0.02 * 130.0 && delays[0] < delays[1], "{delays:?}");
}

#[test]
fn nagle_holds_updates_for_a_round_trip_and_saves_headers() {
    let [without, with] =
        ["false", "true"].map(|nagle| run(&[("network.transport", &format!("Tcp(nagle: {nagle})"))]));
    assert_near(&without, "delay_mean_ms", 30.0, 1e-4);
    assert!(with.metric("delay_mean_ms").unwrap() > 45.0);
    assert!(
        with.metric("server_out_bytes_per_s").unwrap()
            < 0.8 * without.metric("server_out_bytes_per_s").unwrap()
    );
}

#[test]
fn a_file_comes_at_the_rate_of_its_slowest_link_under_either_transport() {
    for transport in ["Udp()", "Tcp()"] {
        let summary = run(&[
            ("players.count", "4"),
            ("time.duration_s", "400"),
            ("updates.send", "Periodic(rate_hz: 0.1)"),
            ("hardware.players.0.down_mbps", "8"),
            ("network.transport", transport),
            (
                "network.requests.file",
                "(every_s: 100, request_bytes: 100, response_bytes: 2000000, cpu_us: 0)",
            ),
        ]);
        assert_near(&summary, "file_delay_mean_ms", 2100.0, 0.06);
        assert_near(&summary, "request_failed_share", 0.0, 0.0);
    }
}

#[test]
fn what_is_sent_to_a_failed_server_is_lost_and_it_starts_again_with_empty_queues() {
    for transport in ["Udp()", "Tcp()"] {
        let failure = ("hosting.failures", "[At(host: 0, fail_s: 4, recover_s: 6)]");
        let summary = run(&[failure, ("network.transport", transport)]);
        assert_near(&summary, "loss_share", 2.015 / 8.0, 0.02);
        assert_near(&summary, "delay_p99_ms", 30.0, 1e-4);
    }
}

#[test]
fn a_login_waits_for_the_databases_round_trip_and_its_transaction() {
    let summary = run(&[
        ("players.sessions", "Exponential(mean_s: 100)"),
        ("time.duration_s", "30"),
        (
            "architecture",
            "Zoned(servers: Fixed(1), database: (transactions_per_s: 500, save_period_s: 1000))",
        ),
    ]);
    assert_near(&summary, "record_wait_mean_ms", 20.0 + 2.0, 0.02);
}

#[test]
fn replicas_go_on_to_a_clone_that_has_crashed_unnoticed() {
    let summary = run(&[
        ("architecture", "Hybrid(region_capacity: 5)"),
        ("players", "(count: 40, sessions: Exponential(mean_s: 4), crash_share: 1)"),
        ("hosting", "(crash_timeout_s: 5)"),
    ]);
    assert!(summary.metric("failovers").unwrap() > 0.0 && summary.metric("loss_share").unwrap() > 0.1);
}

#[test]
fn results_do_not_depend_on_threads() {
    for architecture in ["Hybrid(region_capacity: 30)", "Voronoi(sync: Lockstep())"] {
        let changes = [
            ("players", "(count: 5000, sessions: Exponential(mean_s: 20), crash_share: 0.3)"),
            ("time", "(duration_s: 0.6, warmup_s: 0)"),
            ("interest", "Radius(radius_m: 25)"),
            ("architecture", architecture),
        ];
        let on = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&changes))
        };
        assert_eq!(on(1), on(5));
    }
}
