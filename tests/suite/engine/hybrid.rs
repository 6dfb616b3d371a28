//! Regions, super-peers and clones.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{random, read, standing, start};

#[test]
fn every_player_is_in_one_region_and_every_region_has_its_roles_filled() {
    let mut totals: BTreeMap<&str, f64> = BTreeMap::new();
    for seed in 0..40 {
        let mut random = random(seed);
        let (capacity, cell_m, hysteresis_m) =
            (random.random_range(2..30), random.random_range(10..200), random.random_range(0..2) * 5);
        let case = format!(
            "(seed: {seed}, time: (duration_s: 30, warmup_s: 0, tick_hz: 2), world: (size: Fixed(width_m: 400, height_m: 300), cell_radius_m: {cell_m}),
              players: (count: {}, sessions: Exponential(mean_s: 20), crash_share: 0.4), mobility: RandomWaypoint(speed_mps: (2, 20)),
              events: [Gather(at_s: 5, share: 0.6, at: (0.3, 0.3), spread_m: 5), Disconnect(at_s: 20, share: 0.8, crash: true, back_after_s: (2, 5))],
              architecture: Hybrid(region_capacity: {capacity}), balancer: {}(), network: (),
              hosting: (crash_timeout_s: 1.5, border_hysteresis_m: {hysteresis_m}, report_delay_s: {}))",
            random.random_range(1..300),
            ["Static", "Central", "Central", "Login", "RoundRobin", "KdTree"].choose(&mut random).unwrap(),
            random.random_range(0..3),
        );
        let mut simulation = start(&case);
        let mut crashed_since: BTreeMap<u32, u64> = BTreeMap::new();
        while let Some(readings) = simulation.step().unwrap() {
            let (tick, online, unserved) = (
                readings.tick(),
                read(readings, "player_ticks"),
                readings.value(hexpeer::metrics::Metric::named("unserved_share").unwrap()),
            );
            for name in ["splits", "merges", "failovers", "handoffs_walked", "handoffs_moved"] {
                *totals.entry(name).or_default() += read(readings, name);
            }
            let region_of: BTreeMap<u32, u32> =
                simulation.players().map(|player| (player.id, player.region)).collect();
            let regions = simulation.regions();
            assert_eq!(region_of.len() as f64, online, "{case}");
            assert_eq!(f64::from(regions.iter().map(|region| region.players).sum::<u32>()), online, "{case}");
            let waiting: u32 =
                regions.iter().filter(|region| !region.is_served).map(|region| region.players).sum();
            assert!(
                (unserved.map_or(0.0, |share| share.as_f64()) * online - f64::from(waiting)).abs() < 1e-6
            );
            crashed_since
                .retain(|id, _| regions.iter().any(|region| region.id == *id && region.has_unnoticed_crash));
            for region in regions {
                let at = format!("{region:?} at tick {tick} of {case}");
                assert_eq!(
                    region_of.values().filter(|&&id| id == region.id).count(),
                    region.players as usize,
                    "{at}"
                );
                for holder in [region.super_peer, region.clone].into_iter().flatten() {
                    assert_eq!(region_of.get(&holder), Some(&region.id), "{at}");
                }
                if region.has_unnoticed_crash {
                    // Crashes can follow one another, but no region stays in that state for good.
                    assert!(tick - *crashed_since.entry(region.id).or_insert(tick) < 20, "{at}");
                } else {
                    assert!(
                        region.is_served && region.super_peer.is_some() && region.players <= capacity,
                        "{at}"
                    );
                    assert_eq!(region.clone.is_some(), region.players >= 2, "{at}");
                    assert_ne!(region.clone, region.super_peer, "{at}");
                }
            }
        }
    }
    assert!(totals.values().all(|&count| count > 100.0), "{totals:?}");
}

const ONE_REGION: &str = "time: (duration_s: 10, warmup_s: 0, tick_hz: 2), world: (size: Fixed(width_m: 10, height_m: 10), cell_radius_m: 100),
    mobility: Static(), updates: (send: EveryTick)";

#[test]
fn a_failed_super_peer_leaves_its_region_unserved_until_its_clone_notices() {
    let mut simulation = start(&format!(
        "({ONE_REGION}, players: (count: 10), architecture: Hybrid(), hosting: (crash_timeout_s: 2, failures: [At(host: 1, fail_s: 3)]))"
    ));
    simulation.step().unwrap();
    let before = simulation.regions()[0];
    while let Some(readings) = simulation.step().unwrap() {
        let time_s = readings.time_s();
        let is_down = (3.0..5.0).contains(&time_s);
        assert_eq!(read(readings, "unserved_share"), f64::from(is_down), "at {time_s} s");
        assert_eq!(read(readings, "failovers"), f64::from(time_s == 5.0));
        assert_eq!(read(readings, "deliveries"), 90.0);
    }
    let after = simulation.regions()[0];
    assert_eq!(after.super_peer, before.clone);
    assert!(after.clone.is_some() && after.clone != before.super_peer);
    assert!((simulation.summary().metric("loss_share").unwrap() - 0.2).abs() < 1e-6);
}

#[test]
fn a_single_cell_over_capacity_splits_and_the_clone_hosts_the_new_half() {
    let rows = (0..9)
        .flat_map(|id| [(if id < 8 { 0.0 } else { 1.0 }, id, 1.0, id as f64), (9.0, id, 1.0, id as f64)]);
    let (_folder, mobility) = super::trace(rows);
    let mut simulation = start(&format!(
        "(time: (duration_s: 2, warmup_s: 0, tick_hz: 1), world: (cell_radius_m: 100), {mobility},
          architecture: Hybrid(region_capacity: 8), balancer: Static())"
    ));
    assert_eq!(read(simulation.step().unwrap().unwrap(), "splits"), 0.0);
    let [before] = simulation.regions()[..] else { panic!("eight players fit one region") };
    assert_eq!(read(simulation.step().unwrap().unwrap(), "splits"), 1.0);
    let [old, new] = simulation.regions()[..] else { panic!("nine players take two regions") };
    assert_eq!((old.super_peer, new.super_peer), (before.super_peer, before.clone));
    assert!(old.players >= 3 && new.players >= 4);
}

#[test]
fn a_region_is_no_larger_than_its_super_peer_can_carry() {
    // Each of 40 players hears 39 × 2 packets of 94 bytes a second: 7,332 B/s. 80% of 1 Mbit/s carries 13 of them.
    let mut simulation = start(&format!(
        "({ONE_REGION}, players: (count: 40), architecture: Hybrid(), hardware: (players: [(up_mbps: 1)]))"
    ));
    while simulation.step().unwrap().is_some() {}
    let sizes: Vec<u32> = simulation.regions().iter().map(|region| region.players).collect();
    assert!(sizes.iter().all(|&size| size <= 13) && sizes.len() <= 7, "{sizes:?}");
}

#[test]
fn the_fittest_machines_are_elected() {
    let (_folder, mobility) = standing(&[[0.0, 0.0]; 50]);
    let peak = |strong_share: f64| {
        let text = format!(
            "(time: (duration_s: 2, warmup_s: 0, tick_hz: 2), {mobility}, updates: (send: EveryTick), architecture: Hybrid(super_peer_use: None),
              hardware: (players: [(share: 1, up_mbps: 5), (share: {strong_share}, up_mbps: 10)]), network: ())"
        );
        start(&text).run().unwrap().metric("utilisation_peak").unwrap()
    };
    assert!((peak(0.0) / peak(0.2) - 2.0).abs() < 1e-6);
}

#[test]
fn under_churn_central_lets_regions_split_where_no_neighbour_is_light() {
    let summary = |light: f64| {
        let text = format!(
            "(time: (duration_s: 120, warmup_s: 0, tick_hz: 1), world: (size: Fixed(width_m: 1000, height_m: 1000), cell_radius_m: 60),
              players: (count: 2000, sessions: Exponential(mean_s: 300)), mobility: RandomWaypoint(speed_mps: (1, 7)),
              architecture: Hybrid(), balancer: Central(light_super_peer: {light}))"
        );
        start(&text).run().unwrap()
    };
    let [sparing, eager] = [0.5, 0.75].map(summary);
    assert!(sparing.metric("splits") > eager.metric("splits"));
}

#[test]
fn the_central_server_is_paid_for_even_while_it_is_down() {
    for architecture in ["Hybrid", "CloudAssisted"] {
        let summary = start(&format!(
            "({ONE_REGION}, players: (count: 30, sessions: Exponential(mean_s: 5)), hardware: (server_scales: [2]),
              architecture: {architecture}(prices: (server_usd_per_hour: 360, egress_usd_per_gb: 1e6)),
              hosting: (failures: [At(host: 0, fail_s: 4, recover_s: 8)]))"
        ))
        .run()
        .unwrap();
        let [hours, egress_gb, cost_usd, out_per_s] =
            ["server_hours", "egress_gb", "cost_usd", "server_out_bytes_per_s"]
                .map(|name| summary.metric(name).unwrap());
        assert!((hours - 2.0 * 10.0 / 3600.0).abs() < 1e-12, "{architecture}: {hours}");
        assert!(
            out_per_s > 0.0 && (0.9..1.0).contains(&(egress_gb * 1e9 / (10.0 * out_per_s))),
            "{architecture}: {egress_gb}"
        );
        assert!((cost_usd - 2.0 - egress_gb * 1e6).abs() < 1e-9, "{architecture}: {cost_usd}");
    }
}
