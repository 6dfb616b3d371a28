//! The whole tick and each of its stages, in players a second: `cargo bench`, or `cargo bench -- interest/`.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use hexpeer::{Scenario, Simulation};

/// A name, and its changes to the preset `walk`.
type Case = (&'static str, &'static [(&'static str, &'static str)]);

const PLAYERS: u64 = 200_000;
const WALK: Case = ("walk", &[]);
const CHURN: Case =
    ("churn", &[("players.sessions", "Exponential(mean_s: 60)"), ("updates.send", "DeadReckoning")]);
const HOTSPOTS: Case = ("hotspots", &[("mobility", "Hotspots(count: 160)")]);
const ZONED: Case = ("zoned", &[("architecture", "Zoned(servers: Fixed(200))"), ("balancer", "Adaptive")]);

const SIM_MUD: Case = ("sim_mud", &[("architecture", "SimMud"), ("balancer", "None")]);
const VORONOI: Case = ("voronoi", &[("architecture", "Voronoi"), ("balancer", "None")]);
const MAP: (&str, &str) = ("world.map", "Town(columns: 256, rows: 256, metres_per_tile: 4)");
const FEWER: (&str, &str) = ("players.count", "2000");

/// Each stage, and the cases that work it in different ways.
const STAGES: &[(&str, &[Case])] = &[
    ("tick", &[WALK, CHURN, HOTSPOTS, ZONED]),
    (
        "world",
        &[
            WALK,
            CHURN,
            ("paths", &[MAP, FEWER]),
            ("gauss_markov", &[("mobility", "GaussMarkov"), ("updates.send", "DeadReckoning(order: 2)")]),
            ("parties", &[("mobility", "Parties"), ("updates.send", "Poisson(rate_hz: 10)")]),
        ],
    ),
    ("place", &[WALK, CHURN, ZONED, SIM_MUD, VORONOI]),
    (
        "interest",
        &[
            WALK,
            HOTSPOTS,
            ZONED,
            ("nearest", &[("interest", "Nearest")]),
            ("layers", &[("architecture", "Sharded"), ("balancer", "None")]),
            ("sight", &[MAP, FEWER, ("interest", "Visible")]),
        ],
    ),
    ("route", &[WALK, ZONED, SIM_MUD, VORONOI]),
    (
        "network",
        &[
            WALK,
            ("batched_tcp", &[("network.forwarding", "Batched"), ("network.transport", "Tcp")]),
            SIM_MUD,
            ("packets", &[("network.model", "Packets"), FEWER]),
            ("packets_tcp", &[("network.model", "Packets"), ("network.transport", "Tcp"), FEWER]),
            ("small_regions", &[("architecture.region_capacity", "4")]),
        ],
    ),
    ("balance", &[WALK, ZONED]),
    ("metrics", &[WALK]),
];

fn scenario(changes: &[(&str, &str)]) -> Scenario {
    let mut scenario = Scenario::load("walk").expect("a preset");
    (scenario.players.count, scenario.time.duration_s) = (PLAYERS, 1e6);
    changes.iter().for_each(|(key, value)| scenario.set(key, value).expect("a setting"));
    scenario
}

fn time_in(stage: &str, simulation: &Simulation) -> Duration {
    let times = simulation.stage_times().into_iter();
    times.filter(|(name, _)| stage == "tick" || stage == *name).map(|(_, time)| time).sum()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (stage, cases) in STAGES {
        let mut group = criterion.benchmark_group(*stage);

        for (name, changes) in *cases {
            group.throughput(Throughput::Elements(scenario(changes).players.count));
            let mut simulation = None;
            group.bench_function(*name, |bencher| {
                let simulation = simulation
                    .get_or_insert_with(|| Simulation::new(&scenario(changes)).expect("a valid scenario"));
                bencher.iter_custom(|ticks| {
                    let before = time_in(stage, simulation);
                    (0..ticks).for_each(|_| assert!(simulation.step().expect("a tick").is_some()));
                    time_in(stage, simulation) - before
                });
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
