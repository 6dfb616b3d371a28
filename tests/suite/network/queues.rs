//! Bytes and delays worked by hand.

use hexpeer::Simulation;

use super::{assert_near, reading, run, scenario};

const POISSON: (&str, &str) = ("updates.send", "Poisson(rate_hz: 10)");

#[test]
fn an_idle_network_gives_latency_and_exact_bytes() {
    let summary = run(&[]);
    assert_near(&summary, "delay_mean_ms", 30.0, 1e-5);
    assert_near(&summary, "loss_share", 0.0, 0.0);
    for name in ["arrival_delay_ms", "server_arrival_delay_ms", "player_arrival_delay_ms"] {
        assert_near(&summary, name, 15.0, 1e-5);
    }
    for (name, bytes) in
        [("player_out", 1e5), ("server_in", 1e5), ("server_out", 9e5), ("player_in", 9e5), ("total_in", 1e6)]
    {
        assert_near(&summary, &format!("{name}_bytes_per_s"), bytes, 1e-9);
    }
    assert_eq!(summary.metric("login_delay_mean_ms"), None);
}

#[test]
fn an_update_over_the_mtu_pays_for_each_packet_and_is_lost_with_any() {
    let summary = run(&[("updates.payload_bytes", "3000"), ("hardware.players.0.loss_share", "0.1")]);
    assert_near(&summary, "player_out_bytes_per_s", 1000.0 * (3000.0 + 30.0 + 2.0 * 22.0), 1e-9);
    assert_near(&summary, "loss_share", 1.0 - 0.9_f64.powi(6), 1e-6);
}

#[test]
fn batching_waits_half_a_host_tick_and_shares_headers_whatever_the_runs_tick() {
    for tick_hz in ["1", "10", "50"] {
        let batched = ("network.forwarding", "Batched(tick_hz: 5, compression_ratio: 2)");
        let summary = run(&[batched, ("updates.send", "Periodic(rate_hz: 10)"), ("time.tick_hz", tick_hz)]);
        assert_near(&summary, "delay_tick_wait_ms", 100.0, 0.02);
        assert_near(&summary, "server_out_bytes_per_s", 100.0 * 5.0 * (18.0 * 35.0 + 30.0), 1e-3);
    }
}

#[test]
fn a_cpu_is_an_md1_queue_whatever_the_runs_tick() {
    for (load, tick_hz, within) in [(0.05, "10", 0.01), (0.5, "2", 0.025), (0.9, "10", 0.1), (0.9, "50", 0.1)]
    {
        let cost = ("network.cpu.update_us", &*(load * 1000.0_f64).to_string());
        let long = [("time.duration_s", "200"), ("network.samples_per_tick", "16")];
        let summary = run(&[POISSON, cost, ("time.tick_hz", tick_hz), long[0], long[1]]);
        assert_near(&summary, "delay_cpu_ms", load + load * load / (2.0 * (1.0 - load)), within);
        assert_near(&summary, "utilisation_server_cpu", load, 0.01);
        assert_eq!(summary.limit.unwrap().resource, "server_cpu");
    }
}

#[test]
fn a_swamped_cpu_passes_what_it_can_and_spares_the_uplink() {
    let summary = run(&[("network.cpu", "(update_us: 1750, copy_us: 250, queue_ms: 100)")]);
    assert_near(&summary, "utilisation_peak", 4.0, 1e-9);
    assert_near(&summary, "loss_share", 0.75, 1e-3);
    assert_near(&summary, "server_out_bytes_per_s", 9e5 / 4.0, 1e-3);
    assert_near(&summary, "delay_cpu_ms", 100.0, 0.05);
    assert_near(&summary, "overloaded_share", 1.0, 0.0);
}

#[test]
fn a_backlog_builds_in_a_burst_and_drains_afterwards() {
    // The game takes half of the uplink. From 2 s to 4 s the load is 1.25, so half a second of work piles up.
    let link = ("hardware.server", "(up_mbps: 14.4, down_mbps: 1e6, buffer_bytes: 10000000)");
    let burst = ("network.background", "[(schedule: [(2, 10.8), (4, 0)], packet_bytes: 100)]");
    let mut simulation = Simulation::new(&scenario(&[link, burst])).unwrap();
    while let Some(readings) = simulation.step().unwrap() {
        let time_s = readings.time_s() + 0.05;
        let expected_ms = 1e3 * (0.25 * (time_s - 2.0)).min(0.5 - 0.5 * (time_s - 4.0)).max(0.0);
        let waited_ms = reading(readings, "delay_uplink_ms");
        // The standard deviation of the work of a Poisson stream.
        let chance_ms = (13_500.0 * (time_s - 2.0).clamp(0.0, 2.0)).sqrt() / 18.0;
        assert!(
            (waited_ms - expected_ms).abs() < 4.0 + 3.0 * chance_ms,
            "{time_s} s: {waited_ms} ms, not {expected_ms}"
        );
        assert!(reading(readings, "host_out_bytes_per_s") < 1.8e6 + 1.0);
    }
    let summary = simulation.summary();
    assert_near(&summary, "loss_share", 0.0, 0.0);
    assert_near(&summary, "player_in_bytes_per_s", 9e5, 1e-6);
    let limit = summary.limit.unwrap();
    // With the past fading, the load at t is 0.5 + 0.75 (1 - e^(2 - t)) / (1 - e^-t).
    assert_eq!((limit.resource.as_str(), limit.saturated_at_s), ("server_uplink", Some(3.0)));
    assert!((limit.utilisation - 1.1606).abs() < 1e-4, "{limit:?}");
}

#[test]
fn at_full_load_the_backlog_grows_as_a_random_walk() {
    // Jobs of 1 ms, 1,000 a second: the mean backlog after t seconds is sqrt(2 t / (1000 pi)).
    let cpu = ("network.cpu", "(update_us: 1000, copy_us: 0, queue_ms: 1e6)");
    let short = [("time", "(duration_s: 4, warmup_s: 3)"), ("network.samples_per_tick", "8")];
    let wait_ms = |seed: u32| {
        run(&[POISSON, cpu, short[0], short[1], ("seed", &seed.to_string())]).metric("delay_cpu_ms")
    };
    let (mean_ms, expected_ms) =
        ((0..100).filter_map(wait_ms).sum::<f64>() / 100.0, 1.0 + (7000.0 / std::f64::consts::PI).sqrt());
    assert!((mean_ms / expected_ms - 1.0).abs() < 0.2, "{mean_ms} ms, not {expected_ms}");
}

#[test]
fn dead_reckonings_noisy_counts_invent_no_overload() {
    let moving = [
        ("mobility", "RandomWalk()"),
        ("updates.send", "DeadReckoning(order: 0, threshold_m: 2, heartbeat_s: 5)"),
        ("time", "(duration_s: 60, warmup_s: 20, tick_hz: 20)"),
        ("network.samples_per_tick", "50"),
    ];
    // A tick has about ten updates, so its count is often a third above the mean.
    let cost_us = 0.75e6 / (run(&moving).metric("updates").unwrap() / 40.0);
    let summary = run(&[&moving[..], &[("network.cpu.update_us", &cost_us.to_string())]].concat());
    assert_near(&summary, "overloaded_share", 0.0, 0.0);
    assert_near(&summary, "delay_cpu_ms", 2.5 * cost_us / 1e3, 0.15);
}

#[test]
fn players_own_links_limit_them() {
    // Each hears 72 kbit/s, and sends 8.
    for (link, rate, resource) in
        [("down_mbps", "0.036", "player_downlink"), ("up_mbps", "0.004", "player_uplink")]
    {
        let slow = (&*format!("hardware.players.0.{link}"), rate);
        let summary = run(&[slow, ("hardware.players.0.buffer_bytes", "500")]);
        assert_near(&summary, "loss_share", 0.5, 0.01);
        assert_near(&summary, "player_in_bytes_per_s", 4.5e5, 0.01);
        assert_eq!(summary.limit.unwrap().resource, resource);
    }
}

#[test]
fn tcp_turns_loss_into_delay_and_the_parts_add_up() {
    let lossy = ("hardware.players.0.loss_share", "0.02");
    let (udp, tcp) =
        (run(&[lossy]), run(&[lossy, ("network.transport", "Tcp()"), ("network.cpu.copy_us", "20")]));
    assert_near(&udp, "loss_share", 1.0 - 0.98 * 0.98, 1e-6);
    assert_near(&udp, "delay_retransmission_ms", 0.0, 0.0);
    assert_near(&tcp, "loss_share", 0.0, 0.0);
    // Ten segments a second go up, and 90 down. A loss is repaired in a round trip and one segment.
    let held_ms = |hz: f64, repair_s: f64| 1e3 * 0.02 * (repair_s + hz * repair_s * repair_s / 2.0);
    assert_near(
        &tcp,
        "delay_retransmission_ms",
        held_ms(10.0, 0.13) + held_ms(90.0, 0.03 + 1.0 / 90.0),
        0.25,
    );
    let parts = ["propagation", "tick_wait", "cpu", "uplink", "downlink", "shared_link", "retransmission"];
    assert_near(
        &tcp,
        "delay_mean_ms",
        parts.map(|part| tcp.metric(&format!("delay_{part}_ms")).unwrap()).iter().sum(),
        1e-9,
    );
}

#[test]
fn a_backlog_on_the_downlink_does_not_hold_up_a_hosts_aggregates() {
    let full = [
        ("hardware.server.down_mbps", "0.6"),
        ("hardware.server.buffer_bytes", "12000"),
        ("network.forwarding", "Batched(tick_hz: 20)"),
        ("network.cpu.copy_us", "0.1"),
    ];
    for summary in super::both(&full) {
        // 0.8 Mbit/s come, so a quarter is lost, and the rest wait for a full buffer and half a tick.
        assert_near(&summary, "loss_share", 0.25, 0.06);
        assert_near(&summary, "delay_mean_ms", 30.0 + 160.0 + 25.0, 0.03);
    }
}

#[test]
fn an_overlay_is_the_same_however_hosts_would_forward() {
    let mesh = [
        ("architecture", "FullMesh"),
        ("interest", "Radius(radius_m: 40)"),
        ("players.count", "30"),
        ("network.cpu.copy_us", "3e4"),
    ];
    let batched = super::both(&[&mesh[..], &[("network.forwarding", "Batched")]].concat());
    for (plain, batched) in super::both(&mesh).iter().zip(batched) {
        assert!(plain.metric("loss_share") > Some(0.0) && plain.state_hash == batched.state_hash);
    }
}
