use rand::RngExt;
use rand_distr::Exp;

use super::*;
use crate::engine::random;

#[test]
fn a_multicast_update_leaves_once_and_arrives_everywhere() {
    let (_folder, mobility) = huddle(21);
    // One packet takes 2 ms, where twenty would take 40.
    let hardware = "hardware: (players: [(up_mbps: 0.4, down_mbps: 1e6, cpu_speed: 1e6)])";
    let mesh = both(5.0, &format!("{mobility}, {hardware}, architecture: {MESH}, multicast: true)"));
    near(&mesh, "host_out_bytes_per_s", 210.0 * 100.0, 1.0);
    near(&mesh, "player_in_bytes_per_s", 210.0 * 20.0 * 100.0, 20.0);
    near(&mesh, "delay_mean_ms", 22.0, 0.1);
    for forwarding in ["Immediate()", "Loop()"] {
        let mirrors = both(
            5.0,
            &format!(
                "{mobility}, network: (forwarding: {forwarding}), architecture: Mirrored(servers: Fixed(7), multicast: true)"
            ),
        );
        near(&mirrors, "host_to_host_bytes_per_s", 210.0 * 100.0, 1.0);
        near(&mirrors, "server_in_bytes_per_s", 210.0 * 7.0 * 100.0, 10.0);
        near(&mirrors, "loss_share", 0.0, 0.0);
    }
}

#[test]
fn corrections_are_those_of_a_timeline_of_actions() {
    // Five players act four times a second, 15 ms from their server. An action is corrected if another's reached the
    // server before it, and the news of that had not reached its player when it acted.
    let (random, mut time_s) = (&mut random(1), 0.0);
    let mut act = |_| {
        time_s += random.sample::<f64, _>(Exp::new(20.0).unwrap());
        (time_s, random.random_range(0..5))
    };
    let actions: Vec<(f64, u8)> = (0..100_000).map(&mut act).collect();
    let is_corrected = |at: &usize| {
        let (own_s, own) = actions[*at];
        actions[..*at].iter().rev().take_while(|other| other.0 + 0.03 > own_s).any(|other| other.1 != own)
    };
    let expected = (0..actions.len()).filter(is_corrected).count() as f64 / 1e5;
    let (_folder, mobility) = huddle(5);
    let run = |conflict_m: f64| {
        let optimistic =
            format!("(actions_hz: 4, conflict_m: {conflict_m}, conflict_share: 1, correction_bytes: 970)");
        both(40.0, &format!("{mobility}, architecture: ClientServer(), play: (optimistic: {optimistic})"))
    };
    let runs = run(10.0);
    near(&runs, "corrected_share", expected, 0.006);
    near(&runs, "server_out_bytes_per_s", 200.0 * 100.0 + 20.0 * expected * 1000.0, 1300.0);
    near(&run(0.1), "corrected_share", 0.0, 0.0);
}

#[test]
fn a_limit_on_links_shrinks_an_area_to_the_distance_of_that_many() {
    // With a player on each 100 m², ten lie within 18 m, and 78 within 50.
    let fields = "players: (count: 900), world: (size: PerPlayer(area_m2: 100)), mobility: Static(), updates: (send: Periodic(rate_hz: 1)),
                  architecture: Voronoi(routing: DirectLinks(most_links: 10))";
    let runs = both(3.0, fields);
    near(&runs, "aoi_radius_mean_m", (10.5 * 100.0 / std::f64::consts::PI).sqrt(), 1.2);
    for run in &runs {
        assert!(get(run, "overlay_links_peak") <= 13.0 && get(run, "overlay_links_mean") > 8.0);
        assert!((get(run, "loss_share") - (1.0 - get(run, "overlay_links_mean") / 67.0)).abs() < 0.02);
    }
}

#[test]
fn gossip_finds_neighbours_that_silence_would_lose_and_the_table_finds_them_sooner() {
    let known = |gossip: &str| {
        let fields = format!(
            "players: (count: 2000, sessions: Exponential(mean_s: 10)), mobility: Static(), architecture: Gossip({gossip})"
        );
        get(&fast(10.0, &fields), "neighbours_known_share")
    };
    // Two know each other only if both have been there from the start: the mean of exp(-2 t / 10) from 1 to 11 s.
    let silent = known("partners: 0, strangers: 0");
    assert!((silent - ((-0.2_f64).exp() - (-2.2_f64).exp()) / 2.0).abs() < 0.035, "{silent}");
    let [alone, backed] = ["", "table: ()"].map(known);
    assert!(silent + 0.15 < alone && alone + 0.05 < backed && backed > 0.98, "{alone}, {backed}");
}

#[test]
fn a_gossiping_peer_pays_for_each_question_and_each_entry() {
    // In a turn each of five asks two others, who answer with themselves and their four contacts.
    let (_folder, mobility) = huddle(5);
    let runs = both(10.0, &format!("{mobility}, architecture: Gossip(strangers: 0)"));
    near(&runs, "overlay_upkeep_bytes_per_s", 5.0 * 2.0 * (32.0 + 32.0 + 5.0 * 16.0), 1e-6);
    near(&runs, "host_out_bytes_per_s", 200.0 * 100.0 + 10.0 * (62.0 + 142.0), 30.0);
    near(&runs, "neighbours_known_share", 1.0, 0.0);
}

#[test]
fn a_pool_finds_the_size_that_its_response_time_needs() {
    // 400 players make 400 updates a second of 10 ms each. With 30 ms on the way, M/D/1 gives 45 ms at a load of 0.5
    // and 52 at 0.7, so six to eight servers will do. It gives back one a decision, hence the warm-up.
    for players_per_server in [20, 200] {
        let elastic =
            format!("players_per_server: {players_per_server}, decide_s: 4, boot_s: 0, billing_period_s: 1");
        let fields = format!(
            "players: (count: 400, sessions: Exponential(mean_s: 3)), interest: Radius(radius_m: 5), updates: (send: Poisson(rate_hz: 1)),
             hosting: (control_bytes: 0, handoff_bytes: 0), hardware: (server: (cpu_speed: 1), players: [(up_mbps: 1e6, down_mbps: 1e6)]),
             network: (cpu: (update_us: 10000, copy_us: 0)),
             architecture: Sharded(servers: Elastic({elastic}, scaling: ResponseTime(low_ms: 45, high_ms: 52)))"
        );
        let mut scenario = settings(100.0, &fields);
        scenario.time.warmup_s = 76.0;
        let run = [Simulation::new(&scenario).unwrap().run().unwrap()];
        near(&run, "hosts_mean", 7.0, 1.0);
        near(&run, "play_time_mean_ms", 48.5, 4.0);
    }
}

#[test]
fn a_picture_takes_the_time_worked_by_hand_until_the_encoders_are_full() {
    let run = |players: u32| {
        let (_folder, mobility) = huddle(players);
        let free = "cost: (tick_us: 0, input_us: 0, entity_us: 0, client_us: 0, sent_us: 0, packet_us: 0, byte_ns: 0)";
        // A frame is ten full packets, which take 10 ms to come down. Two encoders allow a frame each 2 ms.
        let video =
            "video: (mbps: 2.3552, render_ms: 6, renderers: 6, encode_ms: 4, encoders: 2, decode_ms: 5)";
        both(5.0, &format!(
            "{mobility}, architecture: ClientServer(), play: (optimistic: ()), updates: (send: Poisson(rate_hz: 10)),
             hardware: (server: (up_mbps: 1e6), players: [(up_mbps: 1e6, down_mbps: 12.016)]),
             network: (forwarding: Loop(tick_hz: 20, {free}, {video}))"
        ))
    };
    let easy = run(10);
    near(&easy, "player_in_bytes_per_s", 10.0 * 20.0 * 15020.0, 1e4);
    near(&easy, "utilisation_rendering", 0.2, 1e-9);
    near(&easy, "utilisation_encoding", 0.4, 1e-9);
    // Up, half a tick, the frames before its own, render and encode, down, the link, and decode. The first packets of a
    // frame leave while the rest are encoded, which saves up to 2 ms.
    let picture_ms = 15.0 + 25.0 + 9.0 + 10.0 + 15.0 + 10.0 + 5.0 - 1.8;
    near(&easy, "delay_mean_ms", picture_ms, 2.0);
    near(&easy, "play_time_mean_ms", picture_ms, 3.0);
    near(&run(50), "server_tick_hz_mean", 10.0, 0.3);
}

#[test]
fn a_server_that_is_full_of_frames_is_not_told_to_get_a_faster_cpu() {
    let (_folder, mobility) = huddle(20);
    let [renderers, encoders] = ["renderers", "encoders"].map(|it| format!("network.forwarding.video.{it}"));
    // 400 frames a second, at 6 ms to render and 4 to encode.
    for (loop_fields, resource, settings) in [
        ("video: (renderers: 2, encoders: 8)", "server_renderer", vec![&*renderers]),
        ("video: (renderers: 8, encoders: 1)", "server_encoder", vec![&*encoders]),
        ("video: (renderers: 1, encoders: 1)", "server_renderer", vec![&*renderers, &*encoders]),
        ("video: (), cost: (client_us: 30000)", "server_cpu", vec!["hardware.server.cpu_speed"]),
    ] {
        let fields = format!(
            "{mobility}, architecture: ClientServer(), network: (forwarding: Loop(tick_hz: 20, {loop_fields})),
             hardware: (server: (up_mbps: 1e6), players: [(up_mbps: 1e6, down_mbps: 1e6)])"
        );
        for run in both(3.0, &fields) {
            assert_eq!(run.limit.unwrap().resource, resource);
            assert_eq!(run.bottlenecks.len(), 1);
            assert_eq!(run.bottlenecks[0].resource, resource);
            assert_eq!(run.bottlenecks[0].settings, settings);
        }
    }
}
