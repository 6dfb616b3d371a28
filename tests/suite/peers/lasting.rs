//! Overlays over long runs, and after mass failures.

use hexpeer::metrics::Summary;

use super::{KINDS, get};
use crate::engine::start;

/// The part of a run between two times. All machines are alike, so that it is no matter who happens to relay.
fn between([from_s, until_s]: [u32; 2], kind: &str, settings: &str) -> Summary {
    let text = format!(
        "(time: (duration_s: {until_s}, warmup_s: {from_s}, tick_hz: 1), world: (size: Fixed(width_m: 200, height_m: 200)),
          hardware: (players: [(up_mbps: 20)]), network: (samples_per_tick: 32), updates: (send: EveryTick),
          mobility: RandomWaypoint(speed_mps: (1, 7)), architecture: {kind}, {settings})"
    );
    start(&text).run().unwrap()
}

#[track_caller]
fn assert_served_alike(expected: &Summary, found: &Summary, case: &str) {
    for name in ["players_mean", "delay_mean_ms", "host_to_host_bytes_per_s"] {
        let (expected, found) = (get(expected, name), get(found, name));
        assert!((found / expected - 1.0).abs() < 0.15, "{case}, {name}: {found} against {expected}");
    }
    for name in ["loss_share", "unserved_share"] {
        assert!(get(found, name) < get(expected, name) + 0.01, "{case}, {name}");
    }
}

#[test]
fn an_overlay_is_the_same_after_its_peers_have_changed_many_times_over() {
    let players = "players: (count: 60, sessions: Exponential(mean_s: 120), crash_share: 0.02)";
    for kind in &KINDS[..5] {
        let [early, late] = [[0, 400], [1200, 1600]].map(|span| between(span, kind, players));
        assert_served_alike(&early, &late, kind);
    }
}

#[test]
fn players_are_served_as_before_once_they_are_back_from_a_mass_failure() {
    for kind in &KINDS[..5] {
        let whole = between([60, 360], kind, "players: (count: 60)");
        for (share, crash) in [(0.5, true), (1.0, true), (0.9, false)] {
            let event =
                format!("Disconnect(at_s: 10, share: {share}, crash: {crash}, back_after_s: (5, 15))");
            let mended = between([60, 360], kind, &format!("players: (count: 60), events: [{event}]"));
            assert_served_alike(&whole, &mended, &format!("{kind}, {event}"));
        }
    }
}
