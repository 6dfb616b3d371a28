use super::*;

#[test]
fn a_tree_of_relays_has_the_links_and_hops_counted_by_hand() {
    // A root, four children and sixteen leaves. Over all 210 pairs, four links are crossed 80 times and sixteen 20 times.
    let (_folder, mobility) = huddle(21);
    let run = |relays: &str| both(10.0, &format!("{mobility}, architecture: SectorNodes(relays: {relays})"));
    let (direct, relayed, hops) = (run("None"), run("(fan_out: 4)"), 640.0 / 210.0);
    near(&direct, "overlay_links_mean", 20.0, 0.0);
    near(&relayed, "overlay_links_mean", 40.0 / 21.0, 0.12);
    near(&relayed, "overlay_links_peak", 5.0, 0.0);
    near(&relayed, "overlay_hops_mean", hops, 0.02);
    near(&relayed, "delay_mean_ms", 20.0 * hops, 0.4);
    near(&relayed, "host_out_bytes_per_s", get(&direct[0], "host_out_bytes_per_s"), 1e-3);
}

#[test]
fn the_fastest_uplinks_relay_however_players_come_and_go() {
    // A fifth of the tree is not leaves, and half of the uplinks are fast. A slow one carries its own updates alone.
    let hardware = "hardware: (players: [(up_mbps: 0.1), (up_mbps: 1000)])";
    let fields = format!(
        "players: (count: 60, sessions: Exponential(mean_s: 5)), world: (size: Fixed(width_m: 20, height_m: 20)), {hardware},
         hosting: (control_bytes: 0), architecture: SectorNodes(sector_state_bytes: 0, relays: (fan_out: 16))"
    );
    assert!(get(&fast(20.0, &fields), "overloaded_share") < 0.05);
}

#[test]
fn clocks_misorder_the_gaussian_share_and_logical_time_keeps_causes_first() {
    let run = |clocks: &str| {
        both(
            4.0,
            &format!(
                "players: (count: 1500), interest: Radius(radius_m: 20), architecture: {MESH}, sync: LocalLag(lag_ms: 40)), play: (clocks: ({clocks}))"
            ),
        )
    };
    // Two clocks differ by a Gaussian of 20 ms, and a delivery takes just that.
    let (wall, logical) = (run("error_ms: 14.142"), run("error_ms: 14.142, logical: true"));
    near(&wall, "effect_before_cause_share", 0.1587, 0.04);
    near(&wall, "sync_late_share", 0.1587, 0.04);
    // The mean of the Gaussian's positive part, over the 100 ms between updates.
    near(&wall, "out_of_order_share", 20.0 * 0.3989 / 100.0, 0.025);
    near(&logical, "effect_before_cause_share", 0.0, 0.0);
    // Only the part up to 20 ms is left, which is concurrent.
    near(&logical, "out_of_order_share", 20.0 * (0.3989 - 0.0833) / 100.0, 0.02);
    assert!(get(&logical[0], "out_of_order_share") < get(&wall[0], "out_of_order_share"));
}
