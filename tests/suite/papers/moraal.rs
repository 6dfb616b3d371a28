use std::collections::BTreeMap;

use super::*;

fn monsters(players: &str, run_by: &str) -> String {
    format!(
        "players: ({players}), world: (size: Fixed(width_m: 1000, height_m: 1000)), architecture: ClientServer(),
         hardware: (server: (cpu_speed: 1), players: [(up_mbps: 1e6, down_mbps: 1e6, cpu_speed: 2)]), hosting: (crash_timeout_s: 1),
         entities: [(amount: Count(400), rate_hz: 5, cost_us: 20, sleeps: false, run_by_players: {run_by})],
         network: (cpu: (update_us: 0, copy_us: 0), forwarding: Loop(tick_hz: 20,
                   cost: (tick_us: 0, input_us: 0, entity_us: 0, client_us: 0, sent_us: 0, packet_us: 0, byte_ns: 0)))"
    )
}

#[test]
fn runners_take_the_monsters_work_off_the_server_and_pay_in_messages() {
    let [central, spread] =
        ["None", "(sense_bytes: 70)"].map(|run_by| both(5.0, &monsters("count: 50", run_by)));
    near(&central, "server_tick_ms_mean", 400.0 * 0.02, 1e-6);
    near(&spread, "server_tick_ms_mean", 0.0, 1e-6);
    // 2,000 decisions a second, of 16 bytes and 30 of headers.
    near(&spread, "server_in_bytes_per_s", 500.0 * 100.0 + 2000.0 * 46.0, 1500.0);
    // There and back, half a tick, and 10 µs of thought.
    near(&spread, "npc_reaction_mean_ms", 30.0 + 25.0, 1.5);
    near(&spread, "npc_in_sight_share", std::f64::consts::PI * 50.0 * 50.0 / 1e6, 0.007);
    near(&spread, "npc_handovers", 0.0, 0.0);
}

#[test]
fn a_monster_idles_from_its_runners_crash_until_that_is_noticed() {
    // Runners last 4 s, and half of them then crash, which takes 1 s to notice.
    let run = [fast(80.0, &monsters("count: 200, sessions: Exponential(mean_s: 4), crash_share: 0.5", "()"))];
    near(&run, "npc_idle_share", 0.5 / 4.5, 0.008);
    near(&run, "npc_handovers", 400.0 * 80.0 / 4.5, 400.0);
}

#[test]
fn a_player_keeps_its_shard_and_is_always_on_the_server_of_its_zone() {
    let fields = "players: (count: 300, sessions: Exponential(mean_s: 30)), world: (size: Fixed(width_m: 400, height_m: 400), cell_radius_m: 20),
                  mobility: RandomWaypoint(speed_mps: (10, 20)), architecture: Sharded(servers: Fixed(3), zones: (count: 4))";
    let mut simulation = Simulation::new(&settings(10.0, fields)).unwrap();
    let (mut shards, mut zones) = (BTreeMap::new(), BTreeMap::new());
    while simulation.step().unwrap().is_some() {
        let (players, mut sizes): (Vec<_>, _) = (simulation.players().collect(), [0; 3]);
        for player in &players {
            assert_eq!(*shards.entry(player.id).or_insert(player.region / 4), player.region / 4);
            assert_eq!(*zones.entry(player.cell).or_insert(player.region % 4), player.region % 4);
            sizes[player.region as usize / 4] += 1;
            let is_near = |at_m: [f64; 2]| (at_m[0] - player.at_m[0]).hypot(at_m[1] - player.at_m[1]) <= 50.0;
            let heard =
                players.iter().filter(|it| it.region == player.region && is_near(it.at_m)).count() - 1;
            assert_eq!(player.heard, heard as u64);
        }
        assert_eq!(sizes, [100; 3]);
    }
    let summary = simulation.summary();
    assert!(get(&summary, "handoffs_walked") > 50.0 && get(&summary, "hosts_mean") == 12.0);
}

#[test]
fn a_coordinator_for_each_object_shares_out_the_actions_of_a_region() {
    let (_folder, mobility) = huddle(60);
    let objects = |by: &str| {
        let objects = format!("objects: (per_region: 64, actions_hz: 10, coordinator: {by})");
        both(
            4.0,
            &format!("{mobility}, updates: (send: Periodic(rate_hz: 0.5)), architecture: SimMud({objects})"),
        )
    };
    let (one, many) = (objects("PerRegion"), objects("PerObject"));
    near(&one, "object_actions_busiest_hz", 600.0, 1e-6);
    // The longest of 60 random arcs of a ring has about a thirteenth of it.
    near(&many, "object_actions_busiest_hz", 60.0, 35.0);
    // One player in sixty is the coordinator itself.
    for runs in [one, many] {
        near(&runs, "object_action_mean_ms", 40.0 * 59.0 / 60.0, 0.6);
    }
}

#[test]
fn admission_keeps_the_slow_out_so_that_lockstep_need_not_wait_for_them() {
    let (_folder, mobility) = huddle(30);
    let link = "up_mbps: 1e6, down_mbps: 1e6, cpu_speed: 1e6";
    let hardware =
        format!("hardware: (players: [(share: 0.9, {link}), (share: 0.1, latency_ms: 200, {link})])");
    let run = |limit: &str| {
        both(
            3.0,
            &format!(
                "{mobility}, {hardware}, architecture: {MESH}, sync: Lockstep(), admission_ms: {limit})"
            ),
        )
    };
    let (open, guarded) = (run("None"), run("100"));
    assert!(open.iter().all(|run| get(run, "felt_delay_mean_ms") > 3.0 * 210.0 - 1.0));
    near(&guarded, "felt_delay_mean_ms", 3.0 * 20.0, 0.01);
    let playing = 30.0 * (1.0 - get(&guarded[0], "refused_share"));
    assert!((24.0..30.0).contains(&playing), "{playing}");
    near(&guarded, "served_share", playing * (playing - 1.0) / (30.0 * 29.0), 1e-9);
    assert!(guarded.iter().all(|run| service(run).ends_with("% refused for their latency)")));
    // An update, a commitment and an acknowledgement for each pair.
    near(&guarded, "host_out_bytes_per_s", playing * (playing - 1.0) * 10.0 * (100.0 + 2.0 * 62.0), 1e-3);
}

#[test]
fn players_that_are_kept_out_hear_nothing_whatever_asks_about_them() {
    let queue = "Zoned(servers: Fixed(2), overload: LoginQueue(players_per_server: 5))";
    let (_folder, mobility) = huddle(30);
    for (architecture, play) in [(queue, "optimistic: ()"), ("FullMesh(admission_ms: 1)", "cheating: ()")] {
        for transport in ["Udp()", "Tcp()"] {
            let fields = format!(
                "{mobility}, architecture: {architecture}, play: ({play}), network: (transport: {transport})"
            );
            for run in both(2.0, &fields) {
                // At most the ten that have a place hear each other.
                assert!(get(&run, "deliveries") <= 10.0 * 9.0 * 20.0, "{fields}");
                assert_eq!(get(&run, "deliveries") > 0.0, architecture == queue, "{fields}");
            }
        }
    }
}
