//! Interest schemes through whole runs. Their counts are checked against brute force beside the code.

use hexpeer::interest::Interest;
use hexpeer::{Scenario, Simulation};

use crate::engine::{read, scenario, standing, start, trace};

const EVERY_SECOND: &str = "time: (duration_s: 8, warmup_s: 0, tick_hz: 1), updates: (send: EveryTick)";

fn metric(fields: &str, name: &str) -> f64 {
    start(&format!("({fields})")).run().unwrap().metric(name).unwrap()
}

#[test]
fn three_players_in_a_row_give_the_deliveries_worked_by_hand() {
    let (_folder, mobility) = standing(&[[0.0, 0.0], [10.0, 0.0], [70.0, 0.0]]);
    for (interest, deliveries, out_of_range_share) in [
        ("Everyone(range_m: 5)", 48.0, 1.0),
        ("OwnRegion(range_m: 70)", 48.0, 0.0),
        ("StaticLists(size: 2)", 16.0, 0.0),
        ("Tiles(side_m: 30)", 16.0, 0.0),
        ("Tiles(side_m: 40, range_m: 5)", 48.0, 1.0),
        // The first two hear each other, and the third hears the second.
        ("Nearest(count: 1, range_m: 60)", 24.0, 0.0),
        ("Nearest(count: 1, radius_m: 59)", 16.0, 0.0),
        ("DynamicLists(radius_m: 60)", 32.0, 0.0),
        // Two pairs at 10 m get all 8 updates, two at 60 m get 4, and two at 70 m get 2.
        ("Falloff(bands: [(radius_m: 10), (radius_m: 60, every: 2), (radius_m: 70, every: 4)])", 28.0, 0.0),
    ] {
        let fields =
            format!("{EVERY_SECOND}, {mobility}, architecture: ClientServer(), interest: {interest}");
        assert_eq!(metric(&fields, "deliveries"), deliveries, "{interest}");
        assert_eq!(metric(&fields, "out_of_range_share"), out_of_range_share, "{interest}");
        assert_eq!(metric(&fields, "subscription_changes_per_s"), 0.0, "{interest}");
    }
}

#[test]
fn the_seed_decides_which_of_a_players_updates_go_far() {
    // Two players hear one in four of each other's updates, so in one tick each sends far with a chance of a quarter.
    let (_folder, mobility) = standing(&[[0.0, 0.0], [60.0, 0.0]]);
    let fields = format!(
        "time: (duration_s: 1, tick_hz: 1), updates: (send: EveryTick), {mobility}, architecture: ClientServer(),
         interest: Falloff(bands: [(radius_m: 10), (radius_m: 70, every: 4)])"
    );
    let total: f64 = (0..200).map(|seed| metric(&format!("seed: {seed}, {fields}"), "deliveries")).sum();
    assert!((70.0..130.0).contains(&total), "{total}");
}

#[test]
fn a_changed_list_goes_to_the_host_and_to_the_clone() {
    // The third player comes within 50 m of the second at 5 s, and of nobody else.
    let (_folder, mobility) =
        trace([0.0, 8.0].into_iter().flat_map(|time| {
            [(time, 0, 0.0, 0.0), (time, 1, 40.0, 0.0), (time, 2, 100.0 - 2.0 * time, 0.0)]
        }));
    // Lists of 2 and of 1 take 16 and 12 bytes. The first player is the super-peer, and the second the clone.
    for (architecture, bytes) in
        [("ClientServer()", 28.0), ("Hybrid(), balancer: Login()", 16.0 + 2.0 * 12.0)]
    {
        let fields =
            format!("{EVERY_SECOND}, {mobility}, architecture: {architecture}, interest: DynamicLists()");
        assert_eq!(metric(&fields, "lists_sent"), 2.0);
        assert_eq!(metric(&fields, "list_bytes_per_s") * 8.0, bytes);
        assert_eq!(metric(&fields, "subscription_changes_per_s") * 8.0, 2.0);
        let free = fields.replace("DynamicLists()", "DynamicLists(header_bytes: 0, entry_bytes: 0)");
        assert!(
            metric(&fields, "total_in_bytes_per_s") > metric(&free, "total_in_bytes_per_s") + bytes / 8.0
        );
    }
}

#[test]
fn of_players_on_one_spot_the_first_to_join_are_the_nearest() {
    let (_folder, mobility) = standing(&[[3.0, 4.0]; 3000]);
    let mut simulation = start(&format!(
        "({EVERY_SECOND}, {mobility}, architecture: Zoned(servers: Fixed(1)), interest: DynamicLists(size: 4))"
    ));
    assert_eq!(read(simulation.step().unwrap().unwrap(), "deliveries"), 12_000.0);
    let mut heard: Vec<(u32, u64)> = simulation.players().map(|player| (player.id, player.heard)).collect();
    heard.sort();
    assert!(heard.iter().map(|player| player.1).eq([2999, 2999, 2999, 2999, 4].into_iter().chain([0; 2995])));
}

#[test]
fn subscription_changes_match_the_rate_at_which_walkers_cross_a_circle() {
    // Pairs cross a circle 4 r v rho times a second for each player, where v = 4 / pi of the speed is their mean relative speed.
    let expected = 5000.0 * 4.0 * 30.0 * (4.0 / std::f64::consts::PI * 6.0) * 5000.0 / 9e6;
    for (interest, tolerance) in [("Radius(radius_m: 30)", 0.2), ("DynamicLists(radius_m: 30)", 0.05)] {
        let ticks = if tolerance > 0.1 { 400 } else { 20 };
        let fields = format!(
            "time: (duration_s: {}, warmup_s: 0.5, tick_hz: 2), world: (size: Fixed(width_m: 3000, height_m: 3000)), players: (count: 5000),
             mobility: RandomWalk(speed_mps: (6, 6)), architecture: ClientServer(), interest: {interest}, network: (samples_per_tick: 1)",
            ticks / 2
        );
        let found = metric(&fields, "subscription_changes_per_s");
        assert!((found / expected - 1.0).abs() < tolerance, "{interest}: {found} for {expected}");
    }
}

#[test]
fn every_scheme_gives_the_same_run_at_any_thread_count_also_from_an_empty_world() {
    for (name, _) in Interest::KINDS {
        let scenario = scenario(&format!(
            "(time: (duration_s: 3, warmup_s: 0, tick_hz: 2), interest: {name}(), architecture: Hybrid(), updates: (send: Poisson(rate_hz: 2)),
              players: (count: 3000, population: Poisson(rate_per_s: 1500, start_empty: true), sessions: Exponential(mean_s: 2)))"
        ));
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Simulation::new(&scenario).unwrap().run().unwrap())
        });
        assert!(one.metric("deliveries") > Some(0.0), "{name}");
        assert_eq!(one.state_hash, three.state_hash, "{name}");
    }
}

#[test]
fn bad_settings_name_their_field() {
    for (interest, field) in [
        ("Everyone(range_m: -1)", "range_m"),
        ("HexRings(rings: 33)", "rings"),
        ("Tiles(side_m: 0)", "side_m"),
        ("StaticLists(size: 0)", "size"),
        ("DynamicLists(refresh_s: NaN)", "refresh_s"),
        ("Nearest(count: 0)", "count"),
        ("Nearest(radius_m: -2)", "radius_m"),
        ("Falloff(bands: [])", "bands"),
        ("Falloff(bands: [(every: 2)])", "bands.0.every"),
        ("Falloff(bands: [(radius_m: 9), (radius_m: 9)])", "bands.1.radius_m"),
        (
            "Falloff(bands: [(radius_m: 1), (radius_m: 2, every: 2), (radius_m: 3, every: 3)])",
            "bands.2.every",
        ),
    ] {
        let error = Scenario::from_ron(&format!("(interest: {interest})")).unwrap_err();
        assert_eq!(error.field, format!("interest.{field}"));
    }
}
