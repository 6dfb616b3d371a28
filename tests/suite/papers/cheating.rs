//! All are 20 ms apart, and send an update every 100 ms.

use super::*;

fn game(players: u32, sync: &str, cheating: &str) -> (tempfile::TempDir, String) {
    let (folder, mobility) = huddle(players);
    (folder, format!("{mobility}, architecture: {MESH}, sync: {sync}), play: (cheating: ({cheating}))"))
}

#[test]
fn each_scheme_leaves_a_cheat_the_time_worked_by_hand() {
    let cheats = ["FixedDelay(delay_ms: 60)", "FalseTimestamp(delay_ms: 60)", "Suppression(updates: 2)"];
    for (sync, gains_ms) in [
        ("Unsynchronised", [60.0, 60.0, 100.0]),
        // 80 ms are 30 beyond the lag.
        ("LocalLag(lag_ms: 50)", [30.0, 60.0, 100.0]),
        // An action is due 50 to 90 ms after it is stamped, so a quarter of the false ones are in time.
        ("Bucket(bucket_ms: 40, playout_ms: 50)", [0.0, 15.0, 100.0]),
        ("Lockstep()", [0.0; 3]),
        // A commitment has a turn of 50 ms for its way of 20.
        ("SlidingPipeline(turn_ms: 50)", [0.0, 30.0, 0.0]),
    ] {
        for (cheat, gain_ms) in cheats.iter().zip(gains_ms) {
            let (_folder, fields) = game(6, sync, &format!("share: 0, cheat: {cheat}, judges: Nobody"));
            let runs = both(8.0, &fields);
            near(&runs, "cheat_advantage_ms", gain_ms, if gain_ms == 15.0 { 3.0 } else { 0.01 });
            near(&runs, "cheats_caught_share", 0.0, 0.0);
        }
    }
}

#[test]
fn in_lockstep_a_cheat_gains_nothing_but_holds_everyone_up() {
    let (_folder, fields) =
        game(6, "Lockstep()", "share: 1, cheat: FixedDelay(delay_ms: 500), deadline_ms: 150");
    near(&both(2.0, &fields), "felt_delay_mean_ms", 3.0 * 20.0 + 150.0, 0.01);
}

#[test]
fn suppressed_updates_are_not_sent() {
    let (_folder, fields) =
        game(6, "Unsynchronised", "share: 1, cheat: Suppression(updates: 4), judges: Nobody");
    let runs = both(5.0, &fields);
    near(&runs, "served_share", 0.2, 1e-9);
    assert_eq!(runs.each_ref().map(service), ["20% served (80% suppressed by cheats)"; 2]);
    near(&runs, "host_out_bytes_per_s", 6.0 * 5.0 * 2.0 * 100.0, 130.0);
}

#[test]
fn a_referee_catches_what_the_closed_forms_say_and_is_paid_for() {
    let referee = "judges: Referee(servers: Fixed(1), prices: (server_usd_per_hour: 360)), deadline_ms: 50";
    for (cheat, caught) in [
        // The referee is 15 ms away.
        ("cheat: FixedDelay(delay_ms: 30)", 0.0),
        ("cheat: FixedDelay(delay_ms: 40)", 1.0),
        ("cheat: Suppression(updates: 1)", 0.0),
        ("cheat: Suppression(updates: 2)", 1.0),
        ("cheat: RuleBreaking(share: 0.1)", 1.0 - 0.9_f64.powi(8)),
        // In eight updates it lies to 32 receivers.
        ("cheat: Inconsistency(share: 0.5), audit_share: 0.02", 1.0 - 0.98_f64.powi(32)),
        ("cheat: Collusion()", 0.0),
    ] {
        let (_folder, fields) = game(9, "Unsynchronised", &format!("share: 0, {cheat}, {referee}"));
        let runs = both(10.0, &fields);
        near(&runs, "cheats_caught_share", caught, if caught.fract() == 0.0 { 0.0 } else { 0.05 });
        near(&runs, "honest_accused_share", 0.0, 0.0);
        assert!(runs.iter().all(|run| !service(run).contains("suppressed")));
        near(&runs, "cheat_check_ms", 30.0, 0.01);
        near(&runs, "cost_usd", 1.0, 1e-6);
        let audited = if cheat.contains("audit") { 0.02 } else { 0.01 };
        near(&runs, "server_in_bytes_per_s", 90.0 * (1.0 + 8.0 * audited) * 100.0, 300.0);
    }
}

#[test]
fn replicas_fail_when_most_of_them_cheat_and_accuse_the_honest_for_their_losses() {
    let mesh = format!("players: (count: 3000), interest: Radius(radius_m: 10), architecture: {MESH})");
    let run = [fast(15.0, &format!("{mesh}, play: (cheating: (share: 0.3, cheat: RuleBreaking(share: 1)))"))];
    // Two or three of three.
    let corrupt = 3.0 * 0.09 * 0.7 + 0.027;
    near(&run, "honest_accused_share", corrupt, 0.04);
    near(&run, "cheats_caught_share", 1.0 - corrupt, 0.04);
    near(&run, "cheat_success_share", corrupt, 0.04);
    // An update passes two lossy ends, and one judge needs two of three to fail.
    let (_folder, fields) = game(9, "Unsynchronised", "share: 0, judges: Replicas(count: 1), window: 3");
    let lost = 1.0 - 0.8_f64.powi(2);
    let runs = both(15.0, &format!("{fields}, hardware: (players: [(loss_share: 0.2)])"));
    near(&runs, "honest_accused_share", 3.0 * lost * lost * (1.0 - lost) + lost.powi(3), 0.04);
}

#[test]
fn suppression_is_caught_in_the_windows_that_miss_most_updates() {
    // Every third update is sent, so a window of four has two of them if it begins with one, and otherwise one.
    let (_folder, fields) = game(
        9,
        "Unsynchronised",
        "share: 0, cheat: Suppression(updates: 2), judges: Replicas(count: 1), window: 4",
    );
    near(&both(15.0, &fields), "cheats_caught_share", 2.0 / 3.0, 0.05);
}

#[test]
fn a_far_partner_doubles_a_cheats_sight_and_its_traffic() {
    let mesh = format!("players: (count: 4000), architecture: {MESH})");
    let [honest, colluding] = [0, 1].map(|share| {
        fast(5.0, &format!("{mesh}, play: (cheating: (share: {share}, cheat: Collusion(), judges: Nobody))"))
    });
    assert!(
        (get(&colluding, "host_out_bytes_per_s") / get(&honest, "host_out_bytes_per_s") - 2.0).abs() < 1e-6
    );
    near(&[colluding], "cheat_sight_ratio", 2.0, 0.08);
}

#[test]
fn a_run_prints_how_cheats_and_fleets_fared() {
    let sandbox = crate::cli::sandbox::Sandbox::new();
    for (preset, words) in [("cheating", "of the honest accused"), ("fleets", "spilled over")] {
        let said = sandbox.ok(&format!(
            "run {preset} --set players.count=200 --set time.duration_s=8 --set time.warmup_s=1"
        ));
        assert!(said.contains(words), "{said}");
    }
}
