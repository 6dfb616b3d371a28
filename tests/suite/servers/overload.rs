//! What a server does with twice the work that it can carry.

use super::{assert_near, run, series};
use crate::engine::trace;

/// 500 players in earshot, who send 10 updates a second. Their 2,495,000 deliveries of 100 bytes are 1,996 Mbit/s.
fn twice_too_much(architecture: &str) -> String {
    format!(
        "(time: (duration_s: 30, warmup_s: 15, tick_hz: 10), world: (size: Fixed(width_m: 10, height_m: 10)), players: (count: 500),
          updates: (payload_bytes: 70, send: EveryTick), interest: Radius(radius_m: 50), architecture: {architecture},
          hardware: (server: (up_mbps: 998, cpu_speed: 100), players: [()]))"
    )
}

#[test]
fn by_default_it_fills_its_queue_and_drops_half() {
    let summary = run(&twice_too_much("ClientServer()"));
    assert_near(&summary, "loss_share", 0.5, 0.01);
    assert_eq!(["withheld_share", "waiting_share"].map(|name| summary.metric(name)), [Some(0.0); 2]);
    // 4 MiB take 33.6 ms to send.
    assert_near(&summary, "delay_uplink_ms", 33.6, 1.0);
}

#[test]
fn a_lower_rate_spares_the_uplink_and_slowed_time_spares_the_players_too() {
    // To stay at 80% it must pass on 40%.
    for (rule, sent_share) in [("LowerRate", 1.0), ("SlowTime", 0.4)] {
        let summary = run(&twice_too_much(&format!("ClientServer(overload: {rule}(utilisation: 0.8))")));
        assert_near(&summary, "withheld_share", 0.6, 0.01);
        assert_near(&summary, "loss_share", 0.0, 0.001);
        assert_near(&summary, "deliveries", 0.4 * 15.0 * 2_495_000.0, 3e5);
        assert_near(&summary, "player_out_bytes_per_s", sent_share * 500_000.0, 5000.0);
        let speed = summary.metric("game_speed_mean");
        assert_eq!(speed.map(|speed| (speed - 0.4).abs() < 0.01), (rule == "SlowTime").then_some(true));
    }
}

#[test]
fn mirrors_share_one_clock_and_shards_do_not() {
    // The first server has a fifth of the size, and 250 players like the second. As a mirror it is offered 5 times
    // what it can send, and as a shard 2.495 times, while the second shard is at half.
    for (architecture, speed) in [("Mirrored", 0.8 / 5.01), ("Sharded", (0.8 / 2.495 + 1.0) / 2.0)] {
        let pool = format!(
            "{architecture}(servers: Fixed(2), choice: RoundRobin, overload: SlowTime(utilisation: 0.8))"
        );
        let summary =
            run(&twice_too_much(&pool).replace("players: [()]", "players: [()], server_scales: [0.2, 1]"));
        assert_near(&summary, "game_speed_mean", speed, 0.01);
    }
}

#[test]
fn a_login_queue_lets_the_first_in_line_take_a_free_place() {
    // There is room for two. The third waits from second 1 until the first has gone at 5, and the fourth for ever.
    let stays = [(0.0, 4.0), (0.0, 60.0), (1.0, 60.0), (2.0, 60.0)];
    let (_folder, mobility) = trace(
        (0..).zip(stays).flat_map(|(id, (from, to))| [from, to].map(|time| (time, id, id as f64, 0.0))),
    );
    let text = format!(
        "(time: (duration_s: 7, warmup_s: 0, tick_hz: 1), {mobility}, updates: (send: EveryTick), interest: Radius(radius_m: 25),
          architecture: ClientServer(overload: LoginQueue(players_per_server: 2)))"
    );
    let third = 1.0 / 3.0;
    let wanted = [0.0, third, 0.5, 0.5, 0.5, third, third].map(|waiting| [waiting, 2.0]);
    assert_eq!(series(&text, ["waiting_share", "deliveries"]), wanted);
    assert_near(&run(&text), "login_wait_mean_s", 4.0 / 3.0, 1e-9);
}

#[test]
fn those_in_a_login_queue_take_no_place_in_a_layer_and_have_no_record_loaded() {
    // There is room for two, each in a layer. The third is let in at second 5, and the fourth gives up.
    let stays = [(0.0, 4.0), (0.0, 60.0), (1.0, 60.0), (2.0, 2.5)];
    let (_folder, mobility) = trace(
        (0..).zip(stays).flat_map(|(id, (from, to))| [from, to].map(|time| (time, id, id as f64, 0.0))),
    );
    let text = format!(
        "(time: (duration_s: 7, warmup_s: 0, tick_hz: 1), {mobility}, updates: (send: EveryTick),
          architecture: Zoned(servers: Fixed(1), overload: LoginQueue(players_per_server: 2), instancing: Layers(cap: 1),
                              database: (servers: Fixed(1), save_period_s: 1e6, record_bytes: 1000)))"
    );
    let rows = series(&text, ["extra_copies_mean", "host_to_host_bytes_per_s"]);
    // A transaction is a request and a record. At second 5 the first is saved, and the third loaded.
    let transaction = 62.0 + 1030.0;
    let quiet = [1.0, 0.0];
    assert_eq!(rows[1..], [quiet, quiet, quiet, quiet, [1.0, 2.0 * transaction], quiet]);
}

#[test]
fn a_login_queue_drains_into_a_server_that_has_just_started() {
    // Six log in at second 1 beside one, and a server takes four. The second is rented then, and ready at 3.
    let logins = (0..7).flat_map(|id| [id.min(1) as f64, 60.0].map(|time| (time, id, id as f64, 0.0)));
    let (_folder, mobility) = trace(logins);
    for (architecture, deliveries) in [("Mirrored", 7.0 * 6.0), ("Sharded", 4.0 * 3.0 + 3.0 * 2.0)] {
        let pool =
            "Elastic(players_per_server: 4, decide_s: 1, boot_s: 2, scaling: Spare(servers: 0, share: 0))";
        let text = format!(
            "(time: (duration_s: 5, warmup_s: 0, tick_hz: 1), {mobility}, updates: (send: EveryTick), interest: Radius(radius_m: 25),
              architecture: {architecture}(servers: {pool}, overload: LoginQueue(players_per_server: 4)))"
        );
        let (queueing, playing) = ([3.0 / 7.0, 12.0], [0.0, deliveries]);
        assert_eq!(
            series(&text, ["waiting_share", "deliveries"]),
            [[0.0; 2], queueing, queueing, playing, playing]
        );
    }
}

#[test]
fn holding_updates_back_at_random_is_not_taken_for_overload() {
    for rule in ["LowerRate", "SlowTime"] {
        // Fifty who all hear each other need twice this uplink.
        let summary = run(&format!(
            "(time: (duration_s: 90, warmup_s: 45, tick_hz: 10), players: (count: 50), mobility: Static(), interest: Everyone(),
              updates: (payload_bytes: 64, send: EveryTick), hardware: (server: (up_mbps: 9.212)),
              architecture: ClientServer(overload: {rule}()))"
        ));
        assert_eq!(summary.metric("overloaded_share"), Some(0.0), "{rule}");
        assert_near(&summary, "withheld_share", 0.55, 0.03);
    }
}
