//! A server's loop: cases worked by hand, and the fast network against the packets.

use super::{assert_near, both, run};
use crate::cli::sandbox::Sandbox;

/// A snapshot of nine others is 190 bytes, and 220 on the wire. In milliseconds, a tick at 20 Hz takes 0.5 for its 50 inputs,
/// 1 + 2 to simulate, and 3 + 0.9 + 4 + 2.2 for the snapshots.
const COSTED: (&str, &str) = (
    "network.forwarding",
    "Loop(tick_hz: 20, sizes: (snapshot_bytes: 10, delta_bytes: 20, full_bytes: 20),
        cost: (tick_us: 1000, input_us: 10, entity_us: 20, client_us: 30, sent_us: 1, packet_us: 40, byte_ns: 100))",
);
const FREE: (&str, &str) = ("hardware.server.cpu_speed", "1e3");
const INPUTS: (&str, &str) = ("updates.send", "Poisson(rate_hz: 10)");
const SMALL: (&str, &str) = ("time", "(duration_s: 8, warmup_s: 2)");

#[test]
fn a_tick_costs_the_sum_of_its_parts() {
    for summary in both(&[COSTED, INPUTS]) {
        assert_near(&summary, "server_tick_ms_mean", 13.6, 0.005);
        assert_near(&summary, "server_tick_hz_mean", 20.0, 0.01);
        assert_near(&summary, "server_cpu_share", 0.272, 0.02);
        assert_near(&summary, "server_out_bytes_per_s", 100.0 * 220.0 * 20.0, 0.01);
        // Both ways, half a period, the simulation, and half the snapshots.
        assert_near(&summary, "delay_mean_ms", 30.0 + 25.0 + 3.0 + 10.1 / 2.0, 0.015);
    }
    let cores = [("network.forwarding.cost.cores", "4"), ("network.forwarding.cost.parallel_share", "0.5")];
    for summary in both(&[COSTED, INPUTS, cores[0], cores[1]]) {
        assert_near(&summary, "server_tick_ms_mean", 13.6 * (0.5 + 0.5 / 4.0), 0.005);
    }
}

#[test]
fn a_tick_that_overruns_stretches_and_loses_nothing() {
    // 131 ms of a tick are fixed, and reading takes a tenth of all time.
    let period_s = 0.131 / 0.9;
    for summary in both(&[COSTED, INPUTS, ("hardware.server.cpu_speed", "0.1")]) {
        assert_near(&summary, "server_tick_ms_mean", 1e3 * period_s, 0.01);
        assert_near(&summary, "server_tick_hz_mean", 1.0 / period_s, 0.02);
        assert_near(&summary, "server_out_bytes_per_s", 100.0 * 220.0 / period_s, 0.02);
        assert_near(&summary, "server_cpu_share", 1.0, 1e-9);
        assert_near(&summary, "loss_share", 0.0, 0.0);
    }
}

#[test]
fn ticks_that_vary_lose_rate_before_the_cpu_is_full() {
    // 40 ms of work in a period of 50, times a lognormal factor of mean 1 and deviation 0.5. By numerical integration:
    let (mut period_ms, mut square) = (0.0, 0.0);
    for z in (-800..800).map(|step| f64::from(step) / 100.0) {
        let (sigma, chance) =
            (1.25_f64.ln().sqrt(), (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt() / 100.0);
        let took_ms = (40.0 * (sigma * z - sigma * sigma / 2.0).exp()).max(50.0);
        (period_ms, square) = (period_ms + chance * took_ms, square + chance * took_ms * took_ms);
    }
    let costs = "Loop(cost: (tick_us: 40000, variation: 0.5, input_us: 0, entity_us: 0, client_us: 0, sent_us: 0, packet_us: 0, byte_ns: 0))";
    let long = [
        ("time", "(duration_s: 600, warmup_s: 5, tick_hz: 1)"),
        ("players.count", "10"),
        ("network.samples_per_tick", "100"),
    ];
    for summary in both(&[&[("network.forwarding", costs), INPUTS], &long[..]].concat()) {
        assert_near(&summary, "server_tick_hz_mean", 1e3 / period_ms, 0.015);
        assert_near(&summary, "server_cpu_share", 40.0 / period_ms, 0.03);
        assert_near(&summary, "server_tick_ms_mean", 40.0, 0.03);
        assert_near(&summary, "server_tick_ms_p99", 107.3, 0.08);
        assert_near(&summary, "delay_mean_ms", 30.0 + square / period_ms / 2.0 + 40.0, 0.02);
    }
}

#[test]
fn a_relaying_loop_sends_only_what_was_reported_and_only_the_newest() {
    let relayed = ("network.forwarding.state", "Relayed");
    for (send, states_hz) in [("Periodic(rate_hz: 5)", 5.0), ("Periodic(rate_hz: 40)", 20.0)] {
        for summary in both(&[COSTED, FREE, SMALL, relayed, ("updates.send", send)]) {
            let bytes_per_s = 100.0 * (20.0 * 40.0 + 9.0 * states_hz * 20.0);
            assert_near(&summary, "server_out_bytes_per_s", bytes_per_s, 0.01);
            assert_near(&summary, "loss_share", 0.0, 0.0);
        }
    }
}

#[test]
fn over_tcp_it_acknowledges_each_pair_of_inputs_between_two_snapshots() {
    let uneven = [("interest", "Radius(radius_m: 30)"), ("world.size", "Fixed(width_m: 250, height_m: 250)")];
    let tcp = [
        ("network.transport", "Tcp"),
        ("updates.send", "Periodic(rate_hz: 60)"),
        ("network.forwarding.sizes.delta_bytes", "0"),
    ];
    for summary in both(&[&[COSTED, FREE, SMALL], &uneven[..], &tcp[..]].concat()) {
        // Of three inputs a tick, the snapshot acknowledges the third.
        assert_near(&summary, "server_out_bytes_per_s", 100.0 * 20.0 * (64.0 + 54.0), 0.01);
    }
}

#[test]
fn a_budget_is_shared_by_priority() {
    // Four states fit in a tick. Nine players take three, so each goes in every third. Six creatures of half their
    // importance take one, so each goes in every sixth.
    let creatures = "[(amount: Count(6), mobility: Static(), rate_hz: 20, delta_bytes: 20, importance: 0.5, range_m: 1e6)]";
    let budget = [("network.forwarding.budget_bytes", "80"), ("network.forwarding.near_m", "1e6")];
    for summary in both(&[COSTED, FREE, SMALL, budget[0], budget[1], ("entities", creatures)]) {
        assert_near(&summary, "view_size_mean", 15.0, 1e-9);
        assert_near(&summary, "server_out_bytes_per_s", 100.0 * (30.0 + 10.0 + 80.0) * 20.0, 0.01);
        assert_near(&summary, "staleness_mean_ms", 15.0 + (9.0 * 75.0 + 6.0 * 150.0) / 15.0, 0.05);
    }
}

#[test]
fn what_is_far_grows_stale_first_and_is_seen_as_far_off_as_it_has_walked() {
    let walkers = [
        ("world.size", "Fixed(width_m: 250, height_m: 250)"),
        ("mobility", "RandomWalk(speed_mps: (4, 4), step_s: (20, 60))"),
        ("interest", "Radius(radius_m: 60)"),
        ("network.forwarding.budget_bytes", "80"),
    ];
    for summary in both(&[&[COSTED, FREE, SMALL], &walkers[..]].concat()) {
        let age_ms = |band: &str| summary.metric(&format!("staleness_{band}_ms")).unwrap();
        assert!(1.4 * age_ms("near") < age_ms("middle") && 1.2 * age_ms("middle") < age_ms("far"));
        assert_near(&summary, "seen_error_mean_m", 4.0 * age_ms("mean") / 1e3, 0.03);
    }
}

#[test]
fn an_entity_costs_its_host_only_while_it_is_awake() {
    let kind = |more: &str| {
        format!("[(amount: Count(50), mobility: Static(), rate_hz: 0, cost_us: 80, range_m: 0, {more})]")
    };
    for (more, tick_ms) in [("sleeps: true", 13.6), ("sleeps: false", 13.6 + 50.0 * 0.1)] {
        for summary in both(&[COSTED, INPUTS, SMALL, ("entities", &kind(more))]) {
            assert_near(&summary, "server_tick_ms_mean", tick_ms, 0.005);
        }
    }
}

#[test]
fn a_balancer_counts_the_entities() {
    let load = |balancer| {
        let den = "[(amount: Count(1500), mobility: Hotspots(count: 1, share: 1, spread_m: 150), rate_hz: 0, cost_us: 50, sleeps: false)]";
        let summary = run(&[
            COSTED,
            ("time", "(duration_s: 30, warmup_s: 20)"),
            ("world", "(size: Fixed(width_m: 1500, height_m: 1500), cell_radius_m: 40)"),
            ("interest", "Radius(radius_m: 40)"),
            ("architecture", "Zoned(servers: Fixed(4))"),
            ("entities", den),
            ("balancer", balancer),
        ]);
        summary.metric("utilisation_peak").unwrap()
    };
    let (fixed, balanced) = (load("Static"), load("KdTree"));
    assert!(balanced < 1.0 && fixed > 1.4, "{balanced} against {fixed}");
}

#[test]
fn the_networks_agree_from_idle_to_three_times_overloaded() {
    let sandbox = Sandbox::new();
    let game = "game_server --set players.count=80 --set world.size=Fixed(width_m:400,height_m:400) --set entities.1.amount=Count(40) \
                --set time=(duration_s:7,warmup_s:2) --set network.forwarding.budget_bytes=200 --seeds 2";
    for (nth, (design, cpu_speed, load)) in [
        ("ClientServer", 1.0, 0.0..0.15),
        ("ClientServer", 0.027, 2.5..3.5),
        ("Zoned(servers:Fixed(3))", 0.05, 0.6..1.2),
        ("Zoned(servers:Fixed(3))", 0.014, 2.5..3.8),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.ok(&format!("verify {game} --set architecture={design} --set hardware.server.cpu_speed={cpu_speed} --out {nth}"));
        let found: f64 =
            sandbox.table(&format!("{nth}/runs.csv"))[0]["utilisation_server_cpu"].parse().unwrap();
        assert!(load.contains(&found), "{design} at {cpu_speed} has a load of {found}");
    }
}

#[test]
fn a_run_lists_its_hosts_and_the_gate_sees_a_dearer_tick() {
    let sandbox = Sandbox::new();
    let game = "small.ron --set network.forwarding=Loop --set architecture=Zoned(servers:Fixed(2))";
    sandbox.ok(&format!("run {game} --out run"));
    let hosts = sandbox.table("run/hosts.csv");
    let column = |name: &str| hosts.iter().map(|host| host[name].parse().unwrap()).collect::<Vec<f64>>();
    assert_eq!(
        (column("tick_hz_mean"), column("players_mean").iter().sum::<f64>().round()),
        (vec![20.0; 2], 100.0)
    );
    assert_eq!(sandbox.table("run/areas.csv")[0]["hosts"], "2");
    sandbox.ok(&format!("sweep {game} --seeds 2 --out before"));
    sandbox.ok("check before --baseline baseline --accept");
    sandbox.ok(&format!("sweep {game} --set network.forwarding.cost.tick_us=300 --seeds 2 --out after"));
    assert!(sandbox.exits(1, "check after --baseline baseline").contains("server_tick_ms_mean"));
}
