//! Pastry, Scribe and the backups.

use super::{FAST, assert_near, get, run};
use crate::engine::standing;

#[test]
fn mean_hops_are_near_the_logarithm_of_the_ring() {
    for (players, digit_bits) in [(256, 4), (4096, 4), (65536, 4), (4096, 3)] {
        let settings = format!("players: (count: {players}), architecture: SimMud(digit_bits: {digit_bits})");
        let digits = f64::log2(players.into()) / f64::from(digit_bits);
        // A digit matches by luck once in `base` times, and the leaf set can save the last hop.
        assert_near(&run(0.4, &settings), "lookup_hops_mean", 0.93 * digits, 0.1 * digits);
    }
}

#[test]
fn in_one_small_region_every_update_goes_through_the_coordinator_to_all_others() {
    let (_folder, mobility) = standing(&(0..6).map(|at| [f64::from(at), 0.0]).collect::<Vec<_>>());
    let summary = run(5.0, &format!("{mobility}, {FAST}, architecture: SimMud()"));
    // 5 updates go to the coordinator, which sends all 6 to 5 children. Of the 30 deliveries, 10 have it at one end.
    assert_near(&summary, "overlay_copies_mean", 35.0 / 30.0, 1e-9);
    assert_near(&summary, "overlay_hops_mean", 50.0 / 30.0, 0.02);
    assert_near(&summary, "delay_mean_ms", 20.0 * get(&summary, "overlay_hops_mean"), 0.01);
    assert_eq!(get(&summary, "loss_share"), 0.0);
}

fn states_lost(backups: u32, settings: &str) -> f64 {
    let world = "world: (size: Fixed(width_m: 1000, height_m: 1000), cell_radius_m: 10), interest: Radius(radius_m: 5)";
    let quiet = "mobility: Static(), network: (samples_per_tick: 1)";
    get(
        &run(8.0, &format!("{world}, {quiet}, architecture: SimMud(backups: {backups}), {settings}")),
        "states_lost",
    )
}

#[test]
fn a_mass_crash_loses_the_regions_all_of_whose_holders_it_hits() {
    let cells = hexpeer::hex::HexGrid::new([1000.0; 2], 10.0).unwrap().cells() as f64;
    for backups in 0..4 {
        let lost = states_lost(
            backups,
            "players: (count: 4000), events: [Disconnect(at_s: 1, share: 0.5, crash: true)]",
        );
        let expected = cells * 0.5_f64.powi(backups as i32 + 1);
        assert!((lost - expected).abs() < 8.0 * expected.sqrt(), "{backups} backups: {lost}, not {expected}");
    }
}

#[test]
fn each_further_backup_lowers_the_rate_of_lost_state_and_orderly_leaves_lose_none() {
    let churn = |crash_share: f64| {
        format!("players: (count: 600, sessions: Exponential(mean_s: 8), crash_share: {crash_share})")
    };
    let lost: Vec<f64> = (0..4).map(|backups| states_lost(backups, &churn(1.0))).collect();
    assert!(lost.windows(2).all(|pair| pair[1] < 0.6 * pair[0]) && lost[3] > 0.0, "{lost:?}");
    assert_eq!(states_lost(0, &churn(0.0)), 0.0);
}

#[test]
fn a_crash_cuts_trees_until_it_is_noticed() {
    let text = format!(
        "(time: (duration_s: 4, warmup_s: 0), players: (count: 2000), mobility: Static(), updates: (send: EveryTick), {FAST},
          events: [Disconnect(at_s: 1, share: 0.2, crash: true)], hosting: (crash_timeout_s: 2), architecture: SimMud())"
    );
    let mut simulation = crate::engine::start(&text);
    while let Some(readings) = simulation.step().unwrap() {
        let missed = crate::engine::read(readings, "overlay_missed_share");
        assert!(
            if (10..30).contains(&readings.tick()) { missed > 0.15 } else { missed == 0.0 },
            "{}",
            readings.tick()
        );
    }
}

#[test]
fn listing_trees_in_turn_changes_no_route_and_hardly_any_load() {
    let [exact, in_turn] = [0, 1].map(|period_s| {
        let players = "players: (count: 9000, sessions: Exponential(mean_s: 300), crash_share: 0.3)";
        run(6.0, &format!("{players}, architecture: SimMud(survey_period_s: {period_s})"))
    });
    for name in ["overlay_hops_mean", "overlay_missed_share", "overlay_upkeep_bytes_per_s", "failovers"] {
        assert_eq!(get(&exact, name), get(&in_turn, name), "{name}");
    }
    assert_ne!(exact.state_hash, in_turn.state_hash);
    for name in
        ["overlay_copies_mean", "host_out_bytes_per_s", "delay_mean_ms", "loss_share", "overloaded_share"]
    {
        assert_near(&in_turn, name, get(&exact, name), 0.04 * get(&exact, name));
    }
}

#[test]
fn upkeep_grows_evenly_with_a_regions_state_even_once_that_is_a_long_message() {
    let [none, short, long] = [0, 10_000, 20_000].map(|bytes| {
        let architecture = format!("architecture: SimMud(region_state_bytes: {bytes})");
        get(
            &run(3.0, &format!("players: (count: 500), {FAST}, {architecture}")),
            "overlay_upkeep_bytes_per_s",
        )
    });
    assert!(short > none && (long - 2.0 * short + none).abs() < 1e-6 * long, "{none} {short} {long}");
}
