use super::*;

/// A thousand packets of 1,502 bytes, which take 3.004 s at 4 Mbit/s.
const FILE: &str = "file_bytes: 1472000, release_s: 1, start_within_s: 0, retry_s: 0.1";

#[test]
fn from_the_centre_a_file_takes_its_size_over_the_slowest_rate() {
    let (_folder, mobility) = huddle(9);
    let runs = both(5.0, &format!("{mobility}, architecture: Hybrid(files: ({FILE}, source: Centre))"));
    near(&runs, "fetch_mean_s", 3.004, 1e-6);
    near(&runs, "file_from_peers_share", 0.0, 0.0);
    near(&runs, "egress_gb", 9.0 * 1.5e-3, 1e-6);
    // Half of an uplink of 36 Mbit/s gives each of nine 2.
    let weak = "hardware: (server: (up_mbps: 36), players: [()])";
    near(
        &both(8.0, &format!("{mobility}, {weak}, architecture: Hybrid(files: ({FILE}, source: Centre))")),
        "fetch_mean_s",
        6.008,
        1e-6,
    );
}

#[test]
fn among_peers_the_holders_double_in_each_round() {
    let (_folder, mobility) = huddle(9);
    for run in both(18.0, &format!("{mobility}, architecture: Hybrid(files: ({FILE}))")) {
        // The super-peer serves nobody. If it searches first, it is sent the file by the centre, beside the seed.
        let from_centre = (9.0 * (1.0 - get(&run, "file_from_peers_share"))).round();
        let rounds = if from_centre == 2.0 { 1 + 1 + 2 + 2 * 3 + 4 * 4 } else { 1 + 2 + 2 * 3 + 4 * 4 + 5 };
        // A round ends within its 31st tick.
        let runs = [run];
        near(&runs, "fetch_mean_s", 3.1 * f64::from(rounds) / 9.0 - 0.096, 1e-6);
        near(&runs, "egress_gb", from_centre * 1.5e-3, 1e-6);
    }
}

#[test]
fn an_upload_delays_only_the_updates_of_its_own_player() {
    // One of twelve uploads, at half of 1.2 Mbit/s. Its updates wait 5 ms behind packets of 10 ms, as in M/D/1, or
    // somewhat less, since a tick's packets are a fixed number. Spread over all twelve, the load would cost 0.2 ms.
    let (_folder, mobility) = huddle(12);
    let hardware =
        "hardware: (super_peer: (up_mbps: 1e4, down_mbps: 1e4), players: [(up_mbps: 1.2, down_mbps: 1e4)])";
    let run = |files: &str| both(120.0, &format!("{mobility}, {hardware}, architecture: Hybrid({files})"));
    let [quiet, busy] = [run(""), run("files: (file_bytes: 14720000, mbps: 1e4, start_within_s: 0)")];
    for (quiet, busy) in quiet.iter().zip(&busy) {
        let added_ms = get(busy, "delay_uplink_ms") - get(quiet, "delay_uplink_ms");
        assert!((0.3..0.48).contains(&added_ms), "{added_ms}");
    }
}

#[test]
fn players_on_the_same_two_lists_hear_each_other_twice() {
    let (_folder, mobility) = huddle(6);
    let lists = |share: f64| {
        both(
            2.0,
            &format!(
                "{mobility}, architecture: ClientServer(), interest: StaticLists(size: 3, overlap_share: {share})"
            ),
        )
    };
    let (apart, together) = (lists(0.0), lists(1.0));
    near(&apart, "deliveries", 120.0 * 2.0, 0.0);
    assert_eq!(apart[0].metric("duplicates"), None);
    near(&together, "deliveries", 120.0 * 5.0, 0.0);
    near(&together, "duplicates", 120.0 * 5.0, 0.0);
    near(&together, "server_out_bytes_per_s", 60.0 * 10.0 * 100.0, 1e-6);
}

#[test]
fn duplicates_grow_with_the_square_of_the_overlap() {
    // On each of 100 lists of 20, a pair is also on the next with the chance 0.4 squared.
    let run = fast(
        1.0,
        "players: (count: 2000), architecture: ClientServer(), interest: StaticLists(size: 20, overlap_share: 0.4)",
    );
    let each = get(&run, "duplicates") / get(&run, "updates");
    assert!((each / (19.0 * 0.16) - 1.0).abs() < 0.1, "{each}");
}

#[test]
fn an_aura_and_a_nimbus_add_up() {
    let run = |interest: &str| {
        both(
            1.0,
            &format!("players: (count: 200), architecture: Zoned(servers: Fixed(2)), interest: {interest}"),
        )
    };
    let radius = get(&run("Radius(radius_m: 45)")[0], "deliveries");
    near(&run("Aura(kinds: [(aura_m: 5, nimbus_m: 40)])"), "deliveries", radius, 0.0);
}
