//! What is counted where, under both networks.

use hexpeer::Scenario;

use super::{assert_near, both, run};

#[test]
fn links_are_ethernet_and_egress_is_billed_on_ip_bytes() {
    let default = Scenario::default().network.link_header_bytes.to_string();
    for summary in both(&[("network.link_header_bytes", &default)]) {
        assert_near(&summary, "server_out_bytes_per_s", 9000.0 * (70.0 + 28.0 + 38.0), 1e-9);
        assert_near(&summary, "egress_gb", 8.0 * 9000.0 * (70.0 + 28.0) / 1e9, 1e-9);
    }
}

#[test]
fn copies_between_rented_servers_are_not_egress() {
    let [fast, packets] = both(&[
        ("architecture", "CloudAssisted(region_capacity: 20, super_peer_use: 1e-9, start_s: 0)"),
        ("interest", "Radius(radius_m: 40)"),
        ("hardware.players.0.up_mbps", "1"),
    ]);
    let all_gb = packets.metric("server_out_bytes_per_s").unwrap() * 8.0 * 0.98 / 1e9;
    assert!(packets.metric("egress_gb").unwrap() < 0.9 * all_gb);
    assert_near(&fast, "egress_gb", packets.metric("egress_gb").unwrap(), 0.03);
}

#[test]
fn players_in_a_login_queue_add_no_egress() {
    let sent = ["60", "600"].map(|players| {
        let queue = ("architecture", "ClientServer(overload: LoginQueue(players_per_server: 60))");
        let summary = run(&[
            queue,
            ("players.count", players),
            ("interest", "Everyone()"),
            ("network.forwarding", "Batched(tick_hz: 20)"),
        ]);
        summary.metric("server_out_bytes_per_s").unwrap()
    });
    assert!((sent[1] / sent[0] - 1.0).abs() < 1e-3, "{sent:?}");
}

#[test]
fn peers_that_send_each_other_updates_need_no_acknowledgements_of_their_own() {
    let mesh = [
        ("architecture", "FullMesh(beacon_period_s: None)"),
        ("interest", "Radius(radius_m: 1e4)"),
        ("players.count", "10"),
    ];
    for summary in both(&[&mesh[..], &[("network.transport", "Tcp()")]].concat()) {
        assert_near(&summary, "host_out_bytes_per_s", 900.0 * (70.0 + 54.0), 1e-6);
    }
}

#[test]
fn a_saturated_link_of_a_players_own_is_the_limit_and_counts_as_overload() {
    // Each player hears 9,000 bytes a second.
    let classes = "[(share: 3, down_mbps: 100), (share: 1, down_mbps: 0.05)]";
    for send in ["EveryTick", "Poisson(rate_hz: 10)"] {
        for summary in both(&[("hardware.players", classes), ("updates.send", send)]) {
            assert_eq!(summary.limit.as_ref().unwrap().resource, "player_downlink");
            assert_near(&summary, "overloaded_share", 0.25, 0.3);
        }
    }
}

#[test]
fn replicas_can_fill_a_clones_link() {
    // The clone gets 1,000 replicas a second beside its 90 deliveries, on a link for 625.
    for summary in both(&[
        ("architecture", "Hybrid(region_capacity: 100, super_peer_use: None)"),
        ("balancer", "Login()"),
        ("hosting.replicate_to_clone", "true"),
        ("hardware.super_peer", "(up_mbps: 1000, down_mbps: 1000)"),
        ("hardware.players.0.down_mbps", "0.5"),
    ]) {
        let limit = summary.limit.as_ref().unwrap();
        assert!(
            limit.resource == "player_downlink" && (limit.utilisation - 1090.0 / 625.0).abs() < 0.03,
            "{limit:?}"
        );
        assert_near(&summary, "overloaded_share", 0.01, 0.01);
    }
}

#[test]
fn a_handoff_stalls_for_as_long_as_its_state_takes() {
    let loss = |state_bytes: &str| {
        let summary = run(&[
            ("time.duration_s", "60"),
            ("architecture", "Zoned(servers: Fixed(2))"),
            ("balancer", "Static()"),
            ("mobility", "RandomWaypoint(speed_mps: (1, 2))"),
            ("interest", "Everyone()"),
            ("hosting.handoff_bytes", state_bytes),
            ("hardware.server.up_mbps", "100"),
            ("network.samples_per_tick", "1500"),
        ]);
        // A stall costs the deliveries from one player of a hundred, and those to it.
        summary.metric("loss_share").unwrap() * 58.0 * 50.0 / summary.metric("handoffs_walked").unwrap()
    };
    let [short_s, long_s] = ["1000", "2000000"].map(loss);
    assert!((0.02..0.06).contains(&short_s) && (0.13..0.22).contains(&long_s), "{short_s}, {long_s}");
}

#[test]
fn of_the_nearest_in_the_world_three_in_four_are_on_other_shards() {
    let summary = run(&[
        ("players.count", "1000"),
        ("time.duration_s", "2.5"),
        ("interest", "Nearest(count: 16)"),
        ("architecture", "Sharded(servers: Fixed(4), choice: Random)"),
    ]);
    assert_near(&summary, "hidden_share", 0.75, 0.02);
}

#[test]
fn the_bound_is_never_above_the_peak() {
    for changes in [
        [("network.forwarding", "Batched(tick_hz: 60)"), ("updates.send", "Poisson(rate_hz: 0.2)")],
        [("network.transport", "Tcp()"), ("updates.send", "DeadReckoning()")],
        [
            ("network.requests.login", "(every_s: 3)"),
            ("hosting.failures", "[At(host: 0, fail_s: 4, recover_s: 6)]"),
        ],
    ] {
        for summary in both(&[&changes[..], &[("architecture", "Zoned(servers: Fixed(2))")]].concat()) {
            let [bound, peak] =
                ["utilisation_bound", "utilisation_peak"].map(|name| summary.metric(name).unwrap());
            assert!(bound > 0.0 && bound <= peak, "{changes:?}: {bound} against {peak}");
        }
    }
}

#[test]
fn an_overlay_says_that_it_does_not_batch() {
    let summary =
        run(&[("architecture", "FullMesh()"), ("interest", "Radius()"), ("network.forwarding", "Batched()")]);
    assert!(summary.notes.iter().any(|note| note.contains("network.forwarding has no effect")));
}
