//! Rented servers.

use super::{FAST, assert_near, get, run};
use crate::engine::{read, start};

#[test]
fn while_peers_suffice_it_is_hybrid_and_pays_for_the_central_server_alone() {
    let settings = |architecture: &str| {
        format!(
            "players: (count: 1500, sessions: Exponential(mean_s: 30), crash_share: 0.3), {FAST}, architecture: {architecture}"
        )
    };
    let hybrid = run(6.0, &settings("Hybrid()"));
    let cloud =
        run(6.0, &settings("CloudAssisted(prices: (server_usd_per_hour: 600, egress_usd_per_gb: 1000))"));
    for (name, value) in hybrid.metrics.iter().filter(|(name, value)| value.is_some() && *name != "cost_usd")
    {
        assert_eq!(&cloud.metrics[name], value, "{name}");
    }
    assert_eq!(get(&cloud, "cloud_servers_mean"), 0.0);
    assert_near(&cloud, "cost_usd", 1.0 + 1000.0 * get(&cloud, "egress_gb"), 1e-9);
}

#[test]
fn servers_take_a_crowd_once_started_and_give_it_back_when_it_has_gone() {
    let crowd = |architecture: &str| {
        start(&format!(
            "(time: (duration_s: 70, warmup_s: 0, tick_hz: 5), world: (size: Fixed(width_m: 1200, height_m: 1200), cell_radius_m: 60),
              players: (count: 500), mobility: RandomWaypoint(speed_mps: (20, 30), pause_s: (0, 0)), updates: (send: EveryTick),
              events: [Gather(at_s: 2, share: 0.8, spread_m: 25, speed_mps: (200, 200)), Disperse(at_s: 30)],
              hardware: (players: [(up_mbps: 1.2)]), hosting: (handoff_stall_ms: 0), architecture: {architecture})"
        ))
    };
    let (mut cloud, mut hybrid) = (crowd("CloudAssisted(start_s: 6, return_after_s: 3)"), crowd("Hybrid()"));
    let (mut ordered_s, mut taken_s, mut returns) = (None, None, 0.0);
    while let (Some(cloud), Some(hybrid)) = (cloud.step().unwrap(), hybrid.step().unwrap()) {
        let (servers, share) = (read(cloud, "cloud_servers_mean"), read(cloud, "cloud_player_share"));
        ordered_s = ordered_s.or((servers > 0.0).then_some(cloud.time_s()));
        taken_s = taken_s.or((share > 0.0).then_some(cloud.time_s()));
        returns += read(cloud, "cloud_returns");
        assert!((read(cloud, "server_hours") - (servers + 1.0) * 0.2 / 3600.0).abs() < 1e-12);
        match cloud.tick() {
            125..150 => {
                let losses = [cloud, hybrid].map(|readings| read(readings, "loss_share"));
                assert!(
                    share > 0.7 && servers <= 3.0 && losses[0] < 0.02 && losses[1] > 0.3,
                    "{share} {servers} {losses:?}"
                );
            }
            340.. => assert_eq!((servers, share), (0.0, 0.0)),
            _ => {}
        }
    }
    assert!((taken_s.unwrap() - ordered_s.unwrap() - 6.0).abs() < 1e-6 && returns > 0.0);
}

#[test]
fn a_server_costs_by_its_size_from_the_moment_that_it_is_ordered() {
    let hardware = "hardware: (players: [(up_mbps: 0.05)], server_scales: [4])";
    let summary =
        run(3.0, &format!("players: (count: 200), {hardware}, architecture: CloudAssisted(start_s: 60)"));
    let starting = get(&summary, "cloud_servers_mean");
    assert!(starting > 0.0 && get(&summary, "cloud_player_share") == 0.0);
    assert_near(&summary, "server_hours", 4.0 * (1.0 + starting) * 3.0 / 3600.0, 1e-9);
}

#[test]
fn a_clone_that_gets_no_replicas_must_be_sent_the_state_when_it_takes_over() {
    // One region, so that no player is handed off, and only its super-peers hand over state.
    let [free, paid] = [0, 100].map(|bytes| {
        let settings = format!(
            "players: (count: 20, sessions: Exponential(mean_s: 3)), {FAST}, architecture: Hybrid(region_capacity: 500),
             hosting: (replicate_to_clone: false, handoff_bytes: {bytes})"
        );
        run(20.0, &settings)
    });
    let more_bytes = 20.0 * (get(&paid, "total_in_bytes_per_s") - get(&free, "total_in_bytes_per_s"));
    let each_bytes = more_bytes / get(&paid, "failovers");
    assert!((1000.0..3000.0).contains(&each_bytes), "{each_bytes}");
}
