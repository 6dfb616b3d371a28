//! The papers' smaller systems, and fleets: each against a closed form or a case worked by hand, under both networks.

mod cheating;
mod fleets;
mod grumme;
mod moraal;
mod ricci;
mod thesis;

use hexpeer::metrics::{Standard, Summary};
use hexpeer::{Scenario, Simulation};

use crate::engine::{scenario, standing};

/// Machines so fast that only latency counts: 10 ms from a player to the core of the network, and 5 from a server.
const FAST: &str = "hardware: (server: (up_mbps: 1e6, down_mbps: 1e6, cpu_speed: 1e6),
                               players: [(up_mbps: 1e6, down_mbps: 1e6, cpu_speed: 1e6)])";
const MESH: &str = "FullMesh(beacon_period_s: None";

/// A run of this many seconds, after one of warm-up. Updates are 100 bytes on the wire, and ten a second.
fn settings(seconds: f64, fields: &str) -> Scenario {
    let unless = |field: &str, text: &'static str| {
        if fields.contains(field) { String::new() } else { format!("{text},") }
    };
    let (updates, hardware) =
        (unless("updates: (", "updates: (payload_bytes: 70, send: EveryTick)"), unless("hardware:", FAST));
    scenario(&format!("(time: (duration_s: {}, warmup_s: 1), {updates} {hardware} {fields})", seconds + 1.0))
}

fn fast(seconds: f64, fields: &str) -> Summary {
    Simulation::new(&settings(seconds, fields)).unwrap().run().unwrap()
}

fn both(seconds: f64, fields: &str) -> [Summary; 2] {
    ["Fast", "Packets"].map(|model| {
        let mut scenario = settings(seconds, fields);
        scenario.set("network.model", model).unwrap();
        Simulation::new(&scenario).unwrap().run().unwrap()
    })
}

/// Players within two metres of each other.
fn huddle(players: u32) -> (tempfile::TempDir, String) {
    standing(&(0..players).map(|at| [2.0 * f64::from(at) / f64::from(players), 0.0]).collect::<Vec<_>>())
}

fn get(summary: &Summary, name: &str) -> f64 {
    summary.metric(name).unwrap_or_else(|| panic!("{name} has no value"))
}

fn service(summary: &Summary) -> String {
    Standard::service_in_words(|name| summary.metric(name)).unwrap()
}

#[track_caller]
fn near(summaries: &[Summary], name: &str, expected: f64, within: f64) {
    let values: Vec<f64> = summaries.iter().map(|summary| get(summary, name)).collect();
    assert!(
        values.iter().all(|value| (value - expected).abs() <= within),
        "{name} is {values:?}, not {expected} ± {within}"
    );
}

const PRESETS: [&str; 18] = [
    "admission",
    "aura",
    "cheating",
    "clocks",
    "cloud_gaming",
    "file_sharing",
    "fleets",
    "gossip",
    "multicast",
    "neural_forecast",
    "optimistic",
    "overlapping_lists",
    "peer_npcs",
    "relays",
    "response_time",
    "shared_objects",
    "shrinking_area",
    "zoned_shards",
];

#[test]
fn no_preset_depends_on_the_threads() {
    for name in PRESETS {
        let mut scenario = Scenario::load(name).unwrap();
        for (key, value) in [
            ("players.count", "9000"),
            ("time", "(duration_s: 1, tick_hz: 3)"),
            ("players.sessions", "Exponential(mean_s: 60)"),
        ] {
            scenario.set(key, value).unwrap();
        }
        _ = scenario.set("architecture.files.release_s", "0");
        let [one, several] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Simulation::new(&scenario).unwrap().run().unwrap())
        });
        assert_eq!(one, several, "{name}");
    }
}

#[test]
fn in_every_preset_the_world_may_empty_and_fill_again_and_its_bytes_add_up() {
    for (name, (count, model)) in
        PRESETS.iter().flat_map(|name| [(1, "Fast"), (40, "Fast"), (12, "Packets")].map(|it| (name, it)))
    {
        let mut scenario = Scenario::load(name).unwrap();
        let (players, events) = (
            format!("(count: {count}, sessions: Exponential(mean_s: 3), crash_share: 0.5)"),
            "[Disconnect(at_s: 6, share: 1, back_after_s: (1, 1))]",
        );
        for (key, value) in [
            ("players", &*players),
            ("time", "(duration_s: 10)"),
            ("events", events),
            ("network.model", model),
        ] {
            scenario.set(key, value).unwrap();
        }
        let mut simulation = Simulation::new(&scenario).unwrap();
        while simulation.step().unwrap().is_some() {}
        let ledger = simulation.ledger();
        let gap = ledger.sent - ledger.received - ledger.lost - ledger.queued;
        assert!(gap.abs() <= 1e-6 * ledger.sent, "{name}, {count} players: {ledger:?}");
    }
}

#[test]
fn settings_that_do_not_fit_together_are_refused_by_name() {
    let entities = "network: (forwarding: Loop()), entities";
    for (fields, field) in [
        ("play: (optimistic: ())", "play.optimistic"),
        ("architecture: Zoned(), play: (cheating: ())", "play.cheating"),
        (
            "architecture: Gossip(), play: (cheating: (judges: Replicas(count: 0)))",
            "play.cheating.judges.count",
        ),
        ("architecture: FullMesh(multicast: true), network: (transport: Tcp())", "architecture.multicast"),
        ("architecture: Mirrored(multicast: true), updates: (payload_bytes: 2000)", "architecture.multicast"),
        ("architecture: Sharded(servers: Elastic(), zones: ())", "architecture.servers"),
        (
            &format!("architecture: Mirrored(), {entities}: [(run_by_players: ())]"),
            "entities.0.run_by_players",
        ),
        (
            "architecture: Zoned(), interest: StaticLists(overlap_share: 0.1), network: (forwarding: Loop())",
            "interest",
        ),
        ("interest: Aura(kinds: [])", "interest.kinds"),
        ("architecture: Fleets(fleets: [(area: \"Mars\")])", "architecture.fleets.0.area"),
        ("architecture: Fleets(fleets: [(), ()])", "architecture.fleets.1.area"),
        ("architecture: Fleets(fleets: [(down_s: [(5, 5)])])", "architecture.fleets.0.down_s.0"),
        (
            "architecture: Fleets(players_per_server: 10, fleets: [(servers: Elastic())])",
            "architecture.fleets.0.servers.players_per_server",
        ),
        ("players: (population: Poisson(rate_per_s: 1)), network: (areas: [(daily: ())])", "network.areas"),
    ] {
        let error = match Scenario::from_ron(&format!("({fields})")) {
            Ok(scenario) => {
                Simulation::new(&scenario).err().unwrap_or_else(|| panic!("{fields}")).to_string()
            }
            Err(error) => error.to_string(),
        };
        assert!(error.contains(&format!("{field}: ")), "{error}");
    }
}
