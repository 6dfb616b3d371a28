//! The network, through whole simulations: against ns-3, against cases worked by hand, and its byte ledger.

mod accounts;
mod areas;
mod conservation;
mod crowds;
mod loops;
mod ns3;
mod packets;
mod queues;
mod requests;
mod settings;
mod ticks;
mod verify;

use hexpeer::metrics::{Metric, Readings, Summary};
use hexpeer::{Scenario, Simulation};

/// 100 still players on one server, in lists of 10. Each sends 70 bytes, 100 on the wire, ten times a second.
/// Links are so fast, and the CPU so free, that delay is 2 x (10 + 5) ms until a test changes something.
const QUIET: &str = "(
    time: (duration_s: 10, warmup_s: 2, tick_hz: 10),
    players: (count: 100),
    mobility: Static(),
    updates: (payload_bytes: 70, send: EveryTick),
    interest: StaticLists(size: 10),
    architecture: ClientServer(),
    hosting: (control_bytes: 0, report_bytes: 0, handoff_bytes: 0, replicate_to_clone: false),
    hardware: (
        server: (cpu_speed: 1, up_mbps: 1e6, down_mbps: 1e6, latency_ms: 5),
        players: [(up_mbps: 1e6, down_mbps: 1e6, latency_ms: 10)],
    ),
    network: (link_header_bytes: 2, cpu: (update_us: 0, copy_us: 0), samples_per_tick: 1000),
)";

fn scenario(changes: &[(&str, &str)]) -> Scenario {
    let mut scenario = Scenario::from_ron(QUIET).unwrap();
    for (key, value) in changes {
        scenario.set(key, value).unwrap_or_else(|error| panic!("{key}={value}: {error}"));
    }
    scenario
}

fn run(changes: &[(&str, &str)]) -> Summary {
    Simulation::new(&scenario(changes)).unwrap().run().unwrap()
}

/// The same under the fast network and under the packet one.
fn both(changes: &[(&str, &str)]) -> [Summary; 2] {
    ["Fast", "Packets"].map(|model| run(&[changes, &[("network.model", model)]].concat()))
}

fn reading(readings: &Readings, name: &str) -> f64 {
    readings.value(Metric::named(name).unwrap()).unwrap().as_f64()
}

/// `within` is relative.
#[track_caller]
fn assert_near(summary: &Summary, name: &str, expected: f64, within: f64) {
    let value = summary.metric(name).unwrap_or_else(|| panic!("{name} is null"));
    assert!((value - expected).abs() <= within * expected.abs() + 1e-9, "{name} is {value}, not {expected}");
}
