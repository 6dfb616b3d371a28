//! A steady world gives steady figures, and a repaired system serves as it did before.

use std::collections::{BTreeMap, BTreeSet};

use hexpeer::Simulation;
use hexpeer::metrics::{Metric, Summary};
use rayon::prelude::*;

use crate::engine::{read, start};

fn get(summary: &Summary, name: &str) -> f64 {
    summary.metric(name).unwrap_or_else(|| panic!("{name} has no value"))
}

/// The share of the players that are in the region with most players in their cell.
fn main_region_share(simulation: &Simulation) -> f64 {
    let mut cells = BTreeMap::<u32, BTreeMap<u32, u32>>::new();
    simulation
        .players()
        .for_each(|player| *cells.entry(player.cell).or_default().entry(player.region).or_default() += 1);
    let in_main: u32 = cells.values().filter_map(|regions| regions.values().max()).sum();
    f64::from(in_main) / simulation.players().len() as f64
}

#[test]
fn super_peers_regions_stay_places_and_their_traffic_stays_level() {
    for sessions in ["", ", sessions: Exponential(mean_s: 300), crash_share: 0.1"] {
        let mut simulation = start(&format!(
            "(time: (duration_s: 2400, warmup_s: 0, tick_hz: 0.5), world: (size: PerPlayer(area_m2: 450), cell_radius_m: 60),
              players: (count: 1000{sessions}), mobility: RandomWaypoint(speed_mps: (1, 7), pause_s: (0, 20)),
              interest: Radius(radius_m: 50), architecture: Hybrid())"
        ));
        let mut traffic = [0.0; 4];
        while let Some(readings) = simulation.step().unwrap() {
            traffic[readings.time_s() as usize / 600] += read(readings, "host_to_host_bytes_per_s");
        }
        assert!((traffic[3] / traffic[0] - 1.0).abs() < 0.15, "{traffic:?}{sessions}");
        assert!(main_region_share(&simulation) > 0.9, "{}{sessions}", main_region_share(&simulation));
    }
}

#[test]
fn cells_that_a_crowd_divided_are_joined_when_it_has_gone() {
    for policy in ["Static", "Central", "Adaptive"] {
        let mut simulation = start(&format!(
            "(time: (duration_s: 150, warmup_s: 0, tick_hz: 1), world: (size: Fixed(width_m: 600, height_m: 600), cell_radius_m: 60),
              players: (count: 400), mobility: RandomWaypoint(speed_mps: (10, 20)), architecture: Hybrid(super_peer_use: None),
              events: [Gather(at_s: 1, share: 1, spread_m: 40, speed_mps: (50, 50)), Disperse(at_s: 40)], balancer: {policy}())"
        ));
        (0..35).for_each(|_| _ = simulation.step().unwrap());
        assert!(main_region_share(&simulation) < 0.7, "{policy}");
        while simulation.step().unwrap().is_some() {}
        assert!(main_region_share(&simulation) > 0.98, "{policy}: {}", main_region_share(&simulation));
    }
}

#[test]
fn a_fixed_partition_keeps_every_cell_in_its_first_region() {
    for architecture in ["Hybrid", "CloudAssisted"] {
        let mut simulation = start(&format!(
            "(time: (duration_s: 120, warmup_s: 0, tick_hz: 1), world: (size: Fixed(width_m: 800, height_m: 800), cell_radius_m: 30),
              players: (count: 500, population: Ramp(from_share: 0, over_s: 30), sessions: Exponential(mean_s: 60), crash_share: 0.2),
              events: [Gather(at_s: 60, share: 0.8, spread_m: 30, speed_mps: (30, 30))], hardware: (players: [(up_mbps: 2)]),
              architecture: {architecture}(), balancer: Static(reshape: false))"
        ));
        let (mut owners, mut fullest) = (BTreeMap::new(), 0);
        while simulation.step().unwrap().is_some() {
            for player in simulation.players() {
                assert_eq!(*owners.entry(player.cell).or_insert(player.region), player.region);
            }
            fullest = simulation.regions().iter().fold(fullest, |most, region| region.players.max(most));
        }
        // Regions are sized for at most 50 of the 500 players each, though none is online at the start.
        assert!((10..=13).contains(&owners.values().collect::<BTreeSet<_>>().len()));
        let summary = simulation.summary();
        assert_eq!(["splits", "merges", "handoffs_moved"].map(|name| get(&summary, name)), [0.0; 3]);
        assert!(fullest > 63 && get(&summary, "handoffs_walked") > 0.0);
    }
}

/// The last minute of four. Four servers carry the players at about two thirds of their capacity.
fn last_minute(seed: u64, settings: &str, failures: &str) -> Summary {
    let text = format!(
        "(seed: {seed}, time: (duration_s: 240, warmup_s: 180, tick_hz: 0.5), world: (size: Fixed(width_m: 600, height_m: 600), cell_radius_m: 30),
          mobility: RandomWalk(), updates: (send: Periodic(rate_hz: 10)), interest: Radius(radius_m: 40), network: (),
          hardware: (server: (up_mbps: 17)), hosting: (failures: [{failures}]), {settings})"
    );
    start(&text).run().unwrap()
}

/// The share of the play that is lost, held back or put at risk.
fn ill_served(summary: &Summary) -> f64 {
    let shares = ["loss_share", "overloaded_share", "unserved_share", "waiting_share", "withheld_share"];
    shares.iter().filter_map(|name| summary.metric(name)).sum()
}

const TWO_AT_ONCE: &str = "At(host: 0, fail_s: 10, recover_s: 40), At(host: 1, fail_s: 10, recover_s: 40)";
const OVERLAPPING: &str = "At(host: 3, fail_s: 6, recover_s: 30), At(host: 2, fail_s: 16, recover_s: 60), At(host: 0, fail_s: 20, recover_s: 44)";
const ALL: &str = "At(host: 0, fail_s: 10, recover_s: 50), At(host: 1, fail_s: 10, recover_s: 30), At(host: 2, fail_s: 10, recover_s: 50),
    At(host: 3, fail_s: 10, recover_s: 60)";
const RULES: [&str; 4] =
    ["QueueAndDrop()", "LowerRate()", "SlowTime()", "LoginQueue(players_per_server: 190)"];
const CHURN: &str = "players: (count: 600, sessions: Exponential(mean_s: 60))";

/// Each case is some settings and some failures.
fn assert_all_heal(cases: Vec<(String, &str)>) {
    let judge = |(seed, (settings, failures)): (usize, &(String, &str))| {
        let [sound, repaired] = ["", failures].map(|failures| last_minute(seed as u64, settings, failures));
        let [before, after] = [&sound, &repaired].map(ill_served);
        let delays = [&sound, &repaired].map(|summary| get(summary, "delay_mean_ms"));
        (before > 0.1 || after > before + 0.02 || delays[1] > 1.5 * delays[0]).then(|| {
            format!(
                "{before:.3} became {after:.3}, and delay {delays:.1?}: seed {seed}, {settings}, {failures}"
            )
        })
    };
    let unhealed: Vec<String> = cases.par_iter().enumerate().filter_map(judge).collect();
    assert!(unhealed.is_empty(), "{}", unhealed.join("\n"));
}

#[test]
fn zones_heal_under_every_policy_by_place_and_every_overload_rule() {
    let policies = [
        "Static()",
        "RoundRobin(deal: Cells)",
        "Central()",
        "Central(distant: false)",
        "Threshold()",
        "Threshold(decider: Neighbours)",
        "Threshold(decider: Clusters, cluster_size: 2)",
        "KdTree()",
        "Progrega()",
        "BorderShedding()",
        "Locality()",
        "Microcells()",
        "Bisection()",
        "Hilbert()",
        "GreedyRefine()",
        "Adaptive()",
    ];
    let cases = policies.iter().enumerate().flat_map(|(at, policy)| {
        RULES.iter().zip([TWO_AT_ONCE, OVERLAPPING, ALL].into_iter().cycle().skip(at)).map(move |(rule, failures)| {
            (format!("{CHURN}, architecture: Zoned(servers: Fixed(4), overload: {rule}), balancer: {policy}"), failures)
        })
    });
    assert_all_heal(cases.collect());
}

#[test]
fn the_other_architectures_and_tiers_heal() {
    let elastic = "Elastic(players_per_server: 190, decide_s: 10, boot_s: 10, billing_period_s: 30)";
    let (mut cases, steady) = (Vec::new(), "players: (count: 600)");
    for (rule, failures) in RULES.iter().zip([TWO_AT_ONCE, OVERLAPPING, ALL, OVERLAPPING]) {
        for (players, architecture, policy) in [
            (steady, "Mirrored(servers: Fixed(4)".into(), "None"),
            (CHURN, "Mirrored(servers: Fixed(4), choice: LeastLoaded".into(), "None"),
            (steady, format!("Mirrored(servers: {elastic}"), "None"),
            (CHURN, "Sharded(servers: Fixed(4)".into(), "None"),
            (CHURN, "Zoned(servers: Fixed(4), borders: Hard(loading_s: 0.5)".into(), "None"),
            (CHURN, "Zoned(servers: Fixed(4), database: (transactions_per_s: 50)".into(), "None"),
            (CHURN, format!("Zoned(servers: {elastic}"), "None"),
            (steady, format!("Zoned(servers: {elastic}"), "Static()"),
        ] {
            cases.push((
                format!("{players}, architecture: {architecture}, overload: {rule}), balancer: {policy}"),
                failures,
            ));
        }
    }
    let tiers = "At(host: 4, fail_s: 10, recover_s: 40), At(host: 5, fail_s: 20, recover_s: 50), At(host: 10, fail_s: 10, recover_s: 60)";
    cases.extend([
        (
            format!(
                "{CHURN}, architecture: Zoned(servers: Fixed(4), proxies: (servers: Fixed(6)), database: ())"
            ),
            tiers,
        ),
        (
            "players: (count: 250), architecture: ClientServer(overload: SlowTime())".into(),
            "At(host: 0, fail_s: 10, recover_s: 60)",
        ),
        (format!("{CHURN}, architecture: Hybrid()"), ALL),
        (format!("{CHURN}, architecture: Hybrid(), balancer: Static(reshape: false)"), ALL),
        (format!("{CHURN}, architecture: CloudAssisted()"), OVERLAPPING),
    ]);
    assert_all_heal(cases);
}

#[test]
fn a_balancer_sees_the_demand_that_a_throttle_or_a_queue_holds_back() {
    // Blocks of equal area overload the servers in the middle, where random waypoints gather the players.
    for rule in &RULES[1..] {
        let [fixed, balanced @ ..] = ["Static", "Central", "Threshold", "BorderShedding"].map(|policy| {
            let text = format!(
                "(time: (duration_s: 90, warmup_s: 60, tick_hz: 1), world: (size: Fixed(width_m: 1800, height_m: 400), cell_radius_m: 30),
                  players: (count: 900), mobility: RandomWaypoint(), updates: (send: Periodic(rate_hz: 10)), interest: Radius(radius_m: 40),
                  network: (), hardware: (server: (up_mbps: 15)), architecture: Zoned(servers: Fixed(6), overload: {rule}), balancer: {policy}())"
            );
            ill_served(&start(&text).run().unwrap())
        });
        assert!(fixed > 0.1 && balanced.iter().all(|&share| share < 0.01), "{rule}: {fixed} {balanced:?}");
    }
}

#[test]
fn a_mirror_that_recovers_gets_its_own_clients_back() {
    let seats = |failures: &str| {
        let mut simulation = start(&format!(
            "(time: (duration_s: 70, tick_hz: 1), players: (count: 200), architecture: Mirrored(servers: Fixed(4)), hosting: (failures: [{failures}]))"
        ));
        while simulation.step().unwrap().is_some() {}
        simulation.players().map(|player| (player.id, player.region)).collect::<BTreeMap<_, _>>()
    };
    [TWO_AT_ONCE, OVERLAPPING, ALL].into_iter().for_each(|failures| assert_eq!(seats(failures), seats("")));
}

#[test]
fn recovery_lasts_as_long_as_players_are_slowed_or_queued() {
    for rule in &RULES[1..] {
        let mut simulation = start(&format!(
            "(time: (duration_s: 120, warmup_s: 0, tick_hz: 2), world: (size: Fixed(width_m: 600, height_m: 600), cell_radius_m: 30), {CHURN},
              mobility: RandomWalk(), updates: (send: Periodic(rate_hz: 10)), interest: Radius(radius_m: 40), network: (),
              hardware: (server: (up_mbps: 17)), architecture: Zoned(servers: Fixed(4), overload: {rule}),
              hosting: (failures: [At(host: 0, fail_s: 10, recover_s: 70), At(host: 1, fail_s: 10, recover_s: 70)]))"
        ));
        while simulation.step().unwrap().is_some() {}
        let summary = simulation.summary();
        assert!(
            (59.5..80.0).contains(&get(&summary, "recovery_s")),
            "{rule}: {}",
            get(&summary, "recovery_s")
        );
        assert_eq!(get(&summary, "unrecovered"), 0.0, "{rule}");
    }
}

fn with_database(transactions_per_s: f64, failures: &str) -> Simulation {
    start(&format!(
        "(time: (duration_s: 1500, warmup_s: 500, tick_hz: 0.5), {CHURN}, hosting: (failures: [{failures}]), network: (),
          architecture: Zoned(servers: Fixed(1), database: (transactions_per_s: {transactions_per_s}, save_period_s: 1e6)))"
    ))
}

#[test]
fn an_overloaded_database_spends_no_time_on_players_that_have_left() {
    // Of ten logins a second, those that stay through the wait need a load and a save: 2 × 10 × exp(-wait / 60) = 5.
    let (summary, wait_s) = (with_database(5.0, "").run().unwrap(), 60.0 * 4.0_f64.ln());
    assert!(
        (get(&summary, "record_wait_mean_ms") / 1e3 / wait_s - 1.0).abs() < 0.05,
        "{}",
        get(&summary, "record_wait_mean_ms")
    );
    assert!((get(&summary, "unserved_share") - 0.75).abs() < 0.03, "{}", get(&summary, "unserved_share"));
}

#[test]
fn players_that_wait_for_a_failed_database_are_unserved() {
    let mut simulation = with_database(1000.0, "At(host: 1, fail_s: 20, recover_s: 120)");
    while let Some(readings) = simulation.step().unwrap().filter(|readings| readings.time_s() < 140.0) {
        // Those that have logged in since it failed.
        let outage_s =
            if (20.0..120.0).contains(&readings.time_s()) { readings.time_s() - 18.0 } else { 0.0 };
        let (expected, found) = (1.0 - (-outage_s / 60.0).exp(), read(readings, "unserved_share"));
        assert!(
            (found - expected).abs() <= 0.07 * f64::from(outage_s > 0.0),
            "{found} at {} s",
            readings.time_s()
        );
        assert!(readings.value(Metric::named("utilisation_database").unwrap()).is_some());
    }
}
