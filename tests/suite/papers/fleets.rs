//! West and East are 40 ms apart. A player's round trip is 30 ms at home, and 110 to the other.

use hexpeer::metrics::AreaService;

use super::*;

fn world(players: &str, [west, east]: [&str; 2], fleets: &str) -> String {
    format!(
        "players: ({players}), interest: Radius(radius_m: 20), updates: (payload_bytes: 70, send: Periodic(rate_hz: 1)),
         hosting: (crash_timeout_s: 1), architecture: Fleets({fleets}),
         network: (areas: [(name: \"West\", {west}), (name: \"East\", {east})], latency: Uniform(between_ms: 40))"
    )
}

fn area(run: &Summary, name: &str) -> AreaService {
    run.areas[name]
}

#[track_caller]
fn is_near(value: Option<f64>, expected: f64, within: f64) {
    assert!(value.is_some_and(|value| (value - expected).abs() <= within), "{value:?}, not {expected}");
}

#[test]
fn players_fill_the_nearest_fleet_then_spill_over_and_then_wait() {
    let fleets = "players_per_server: 50, fleets: [(area: \"East\", servers: Fixed(1), prices: (server_usd_per_hour: 720, egress_usd_per_gb: 0)),
                  (area: \"West\", servers: Fixed(2), prices: (server_usd_per_hour: 360, egress_usd_per_gb: 1000))]";
    for (count, spilled, waiting) in [(80.0, 0.0, 0.0), (120.0, 20.0, 0.0), (200.0, 50.0, 50.0)] {
        let runs = both(10.0, &world(&format!("count: {count}"), ["", "share: 0"], fleets));
        near(&runs, "spilled_share", spilled / count, 1e-9);
        near(&runs, "waiting_share", waiting / count, 1e-9);
        near(&runs, "within_target_share", 1.0 - (spilled + waiting) / count, 0.01);
        near(&runs, "play_time_mean_ms", 30.0 + 80.0 * spilled / (count - waiting), 0.8);
        near(&runs, "handoffs_moved", 0.0, 0.0);
        for run in &runs {
            let (west, east) = (area(run, "West"), area(run, "East"));
            assert_eq!((west.players_mean, east.players_mean, east.waiting_share), (count, 0.0, None));
            is_near(west.waiting_share, waiting / count, 1e-9);
            is_near(east.cost_usd, 2.0, 1e-9);
            is_near(west.cost_usd, get(run, "cost_usd") - 2.0, 1e-9);
            if spilled == 0.0 {
                is_near(west.cost_usd, 2.0 + 1000.0 * get(run, "egress_gb"), 1e-9);
            }
        }
    }
}

#[test]
fn a_fleet_that_is_down_spills_over_and_gets_its_players_back() {
    let fleets = "players_per_server: 100, return_s: 2, fleets: [(area: \"West\", servers: Fixed(2), down_s: [(3, 8)]), (area: \"East\", servers: Fixed(2))]";
    for run in both(20.0, &world("count: 200", ["", ""], fleets)) {
        let (west, east) = (area(&run, "West"), area(&run, "East"));
        // One second until it is noticed, four away, and on average one more until a player's turn to return.
        is_near(west.unserved_share, 1.0 / 20.0, 1e-9);
        is_near(west.spilled_share, 5.0 / 20.0, 0.01);
        is_near(west.within_target_share, 14.0 / 20.0, 0.02);
        assert_eq!(
            (east.unserved_share, east.spilled_share, east.within_target_share),
            (Some(0.0), Some(0.0), Some(1.0))
        );
        assert!((get(&run, "handoffs_moved") - 2.0 * west.players_mean).abs() < 1e-6);
    }
}

#[test]
fn those_that_no_fleet_has_room_for_wait_until_theirs_is_back() {
    let fleets = "players_per_server: 100, fleets: [(area: \"West\", servers: Fixed(1), down_s: [(3, 8)]), (area: \"East\", servers: Fixed(1))]";
    let run = [fast(10.0, &world("count: 160", ["", ""], fleets))];
    near(&run, "waiting_share", 60.0 / 160.0 * 4.0 / 10.0, 1e-9);
    is_near(area(&run[0], "East").waiting_share, 0.0, 0.0);
}

#[test]
fn each_area_follows_its_own_day_and_its_fleet_follows_the_area() {
    let day = |peak_at_s: f64| format!("daily: (period_s: 100, peak_over_trough: 4, peak_at_s: {peak_at_s})");
    let elastic = "Elastic(players_per_server: 20, decide_s: 1, boot_s: 0, billing_period_s: 1, scaling: Spare(servers: 1, share: 0))";
    let fleets = format!(
        "players_per_server: 20, fleets: [(area: \"West\", servers: {elastic}), (area: \"East\", servers: {elastic})]"
    );
    for sessions in ["Endless", "Exponential(mean_s: 10)"] {
        let areas = [format!("share: 3, {}", day(26.0)), day(76.0)];
        let run =
            fast(50.0, &world(&format!("count: 800, sessions: {sessions}"), [&areas[0], &areas[1]], &fleets));
        // The half day around a peak, and that around a trough.
        let swing = 0.375 * 2.0 / std::f64::consts::PI;
        for (name, players) in [("West", 600.0 * (0.625 + swing)), ("East", 200.0 * (0.625 - swing))] {
            is_near(Some(area(&run, name).players_mean), players, 0.3);
            is_near(
                area(&run, name).server_hours,
                (players / 20.0 + 1.5) * 50.0 / 3600.0,
                0.5 * 50.0 / 3600.0,
            );
            is_near(area(&run, name).spilled_share, 0.0, 0.001);
        }
    }
}
