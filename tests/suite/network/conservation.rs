//! Seeded random scenarios, from idle to swamped: no byte is made or mislaid, and no figure is absurd.

use hexpeer::metrics::Metric;
use hexpeer::{Scenario, Simulation};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{reading, scenario};

fn random_scenario(seed: u64, model: &str) -> String {
    let random = &mut Pcg64Mcg::seed_from_u64(seed);
    let [server_up, server_down, up, down, line] =
        [(); 5].map(|()| 10_f64.powf(random.random_range(-2.5..2.5)));
    let mut pick = |choices: &[&str]| choices.choose(random).unwrap().to_string();
    let architecture = pick(&[
        "ClientServer()",
        "Zoned(servers: Fixed(4))",
        "Mirrored(servers: Fixed(3))",
        "Hybrid(region_capacity: 12)",
        "Zoned(servers: Fixed(2), proxies: (servers: Fixed(2)), database: (transactions_per_s: 20, save_period_s: 5))",
        "FullMesh(sync: Lockstep())",
        "SimMud()",
        "Voronoi(sync: LocalLag())",
        "SectorNodes()",
    ]);
    let send = pick(&[
        "EveryTick",
        "Periodic(rate_hz: 3)",
        "Poisson(rate_hz: 20)",
        "DeadReckoning(threshold_m: 0.2)",
    ]);
    let (count, payload) = (pick(&["1", "2", "40", "120", "120"]), pick(&["1", "64", "64", "4000"]));
    let (buffer, loss) = (pick(&["64", "3000", "100000", "1000000000"]), pick(&["0", "0.05"]));
    let (transport, cost) = (pick(&["Udp()", "Tcp()"]), pick(&["0", "2", "3000"]));
    let forwarding = pick(&[
        "Immediate()",
        "Immediate()",
        "Batched(tick_hz: 2)",
        "Batched(tick_hz: 60, compression_ratio: 3)",
    ]);
    let areas = pick(&[
        "",
        &format!("(shared_link: (up_mbps: {line}, down_mbps: {line})), (loss_share: 0.1)"),
        &format!("(shared_link: (up_mbps: {line}, frame_ms: 10, local_traffic: true))"),
    ]);
    let background = pick(&[
        "",
        "(on: [HostUplinks, HostDownlinks], schedule: [(1, 5), (2, 0)])",
        "(on: [PlayerUplinks, PlayerDownlinks, SharedLinks], mbps: 0.1)",
    ]);
    let requests = pick(&[
        "",
        "login: (on_join: true), file: (every_s: 20, response_bytes: 50000, served_by: SuperPeer)",
    ]);
    let is_serverless =
        ["FullMesh", "SimMud", "Voronoi", "SectorNodes"].iter().any(|it| architecture.starts_with(it));
    let failures = pick(&["", if is_serverless { "" } else { "Random(mean_up_s: 3, mean_down_s: 0.5)" }]);
    format!(
        "(seed: {seed}, time: (duration_s: 4, warmup_s: 0), world: (size: Fixed(width_m: 250, height_m: 250), cell_radius_m: 25),
        players: (count: {count}, sessions: Exponential(mean_s: 10), crash_share: 0.3),
        updates: (payload_bytes: {payload}, send: {send}), architecture: {architecture},
        hosting: (crash_timeout_s: 0.3, failures: [{failures}]),
        hardware: (server: (up_mbps: {server_up}, down_mbps: {server_down}, buffer_bytes: {buffer}),
            players: [(), (up_mbps: {up}, down_mbps: {down}, buffer_bytes: {buffer}, loss_share: {loss})]),
        network: (model: {model}, transport: {transport}, forwarding: {forwarding}, cpu: (update_us: {cost}, copy_us: {cost}),
            areas: [{areas}], background: [{background}], requests: ({requests}), samples_per_tick: 16))"
    )
}

#[test]
fn bytes_sent_equal_bytes_received_lost_and_queued() {
    let check = |seed| {
        let model = if seed < 300 { "Fast" } else { "Packets" };
        let text = random_scenario(seed, model);
        let mut simulation = Simulation::new(&Scenario::from_ron(&text).unwrap()).unwrap();
        let (mut received, mut ever_queued, mut fates) = (0.0, false, 0.0);
        while let Some(readings) = simulation.step().unwrap() {
            received += reading(readings, "total_in_bytes_per_s") / 10.0;
            let value = |name| readings.value(Metric::named(name).unwrap()).map(|value| value.as_f64());
            fates += value("loss_share").map_or(0.0, |_| 1.0);
            // A packet counts in the tick in which its fate is known.
            if let Some(loss) = value("loss_share") {
                assert!((0.0..=1.0).contains(&loss), "loss {loss} in {text}");
                assert!(
                    loss == 1.0 || value("delay_mean_ms").is_some_and(|ms| ms >= 15.0 - 1e-9),
                    "no delay in {text}"
                );
            }
            let ledger = simulation.ledger();
            let gap = ledger.sent - ledger.received - ledger.lost - ledger.queued;
            assert!(gap.abs() <= 1e-9 * ledger.sent, "{ledger:?} in {text}");
            assert!(ledger.lost >= -1e-9 * ledger.sent && ledger.queued >= 0.0, "{ledger:?} in {text}");
            assert!(
                (received - ledger.received).abs() <= 1e-9 * ledger.sent,
                "{received} and {ledger:?} in {text}"
            );
            ever_queued |= ledger.queued > 0.0;
        }
        let summary = simulation.summary();
        assert_eq!(fates > 0.0, summary.metric("deliveries") > Some(0.0), "{text}");
        if model == "Packets" {
            let arrived: f64 =
                simulation.histogram(Metric::named("delay_mean_ms").unwrap()).buckets().map(|it| it.1).sum();
            let due =
                summary.metric("deliveries").unwrap() * (1.0 - summary.metric("loss_share").unwrap_or(0.0));
            assert!((arrived - due).abs() < 1e-6, "{arrived} deliveries arrived, not {due}, in {text}");
        }
        (ever_queued, simulation.ledger().lost > 0.0)
    };
    let outcomes: Vec<(bool, bool)> = (0..420).into_par_iter().map(check).collect();
    assert!(outcomes.iter().filter(|(queued, lost)| *queued && *lost).count() > 100);
}

#[test]
fn the_ledger_of_an_overloaded_server_is_as_worked_by_hand() {
    let link = ("hardware.server", "(up_mbps: 4, down_mbps: 1e6, buffer_bytes: 200000)");
    let mut simulation = Simulation::new(&scenario(&[link])).unwrap();
    while simulation.step().unwrap().is_some() {}
    // In 10 s players send 1 MB and the server 9, of which its uplink carries 5.
    let ledger = simulation.ledger();
    for (bytes, expected) in
        [(ledger.sent, 10e6), (ledger.received, 6e6), (ledger.queued, 0.2e6), (ledger.lost, 3.8e6)]
    {
        assert!((bytes / expected - 1.0).abs() < 0.01, "{ledger:?}");
    }
}
