//! Requests and responses.

use super::{assert_near, run};

#[test]
fn a_query_takes_a_round_trip_and_its_service() {
    let query = "(every_s: 2, request_bytes: 170, response_bytes: 770, cpu_us: 4000)";
    let summary = run(&[("network.requests.database", query), ("network.samples_per_tick", "4000")]);
    // 50 a second at 4 ms each: an M/D/1 queue at a load of 0.2, whose mean wait is 0.5 ms.
    assert_near(&summary, "database_delay_mean_ms", 30.0 + 4.0 + 0.5, 0.002);
    assert_near(&summary, "database_bytes_per_s", 50.0 * 1000.0, 1e-9);
    assert_near(&summary, "server_in_bytes_per_s", 1e5 + 50.0 * 200.0, 1e-9);
    assert_near(&summary, "server_out_bytes_per_s", 9e5 + 50.0 * 800.0, 1e-9);
    assert_near(&summary, "request_failed_share", 0.0, 0.0);
    assert_eq!(summary.metric("http_bytes_per_s"), None);
}

#[test]
fn a_file_comes_at_the_rate_that_its_slowest_link_has_to_spare() {
    // 995 packets, of 1,494 kB in all. Of the downlink's 1 MB/s, updates take 9 kB/s and other files 1.5.
    let file = ("network.requests.file", "(every_s: 1000, response_bytes: 1472000, cpu_us: 0)");
    let summary = run(&[file, ("hardware.players.0.down_mbps", "8")]);
    assert_near(&summary, "file_delay_mean_ms", 30.0 + 1494.0 / (1.0 - 0.0105), 0.002);
}

#[test]
fn super_peers_take_requests_off_the_server() {
    let served_by = |who: &str| {
        let page = format!("(every_s: 1, request_bytes: 70, response_bytes: 970, served_by: {who})");
        run(&[
            ("architecture", "Hybrid(region_capacity: 10)"),
            ("balancer", "Login()"),
            ("network.requests.http", &page),
        ])
    };
    let (server, peers) = (served_by("Server"), served_by("SuperPeer"));
    assert_near(&server, "server_out_bytes_per_s", 100.0 * 1000.0, 1e-9);
    assert_near(&server, "server_arrival_delay_ms", 15.0, 1e-4);
    assert_near(&server, "http_delay_mean_ms", 30.1, 1e-3);
    assert_near(&peers, "server_out_bytes_per_s", 0.0, 0.0);
    // One player in ten serves itself.
    assert_near(&peers, "http_delay_mean_ms", 0.9 * 40.0 + 0.1, 0.02);
    assert_near(&peers, "http_bytes_per_s", 90.0 * 1100.0, 1e-9);
}

#[test]
fn logins_follow_joins_and_fail_while_the_server_is_down() {
    let login =
        ("network.requests.login", "(every_s: None, on_join: true, request_bytes: 70, response_bytes: 70)");
    let churn = run(&[login, ("players.sessions", "Exponential(mean_s: 5)")]);
    assert_near(&churn, "login_bytes_per_s", churn.metric("logins").unwrap() / 8.0 * 200.0, 1e-9);
    let down = run(&[("network.requests.login", "()"), ("hosting.failures", "[At(fail_s: 8)]")]);
    assert_near(&down, "request_failed_share", 0.25, 1e-9);
    assert_near(&down, "loss_share", 0.25, 1e-9);
}

#[test]
fn logins_on_joining_take_as_long_as_the_same_load_at_a_steady_rate() {
    let delay_ms = |when: &str, tick_hz: &str| {
        let summary = run(&[
            ("network.requests.login", &format!("({when}, response_bytes: 200000)")),
            ("network.samples_per_tick", "64"),
            ("players.sessions", "Exponential(mean_s: 40)"),
            ("hardware.server.up_mbps", "30"),
            ("updates.send", "Periodic(rate_hz: 10)"),
            ("time", &format!("(duration_s: 120, warmup_s: 20, tick_hz: {tick_hz})")),
        ]);
        summary.metric("login_delay_mean_ms").unwrap()
    };
    let steady_ms = delay_ms("every_s: 40, on_join: false", "10");
    for tick_hz in ["1", "10", "40"] {
        let joining_ms = delay_ms("every_s: None, on_join: true", tick_hz);
        assert!((joining_ms / steady_ms - 1.0).abs() < 0.1, "{tick_hz} Hz: {joining_ms} against {steady_ms}");
    }
}
