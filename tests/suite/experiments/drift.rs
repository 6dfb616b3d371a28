//! Figures that have not settled are named, and settled ones are not.

use hexpeer::balance::{Balancer, PolicyFailure};
use hexpeer::hosting::{LoadView, Plan};

use hexpeer::{Scenario, Simulation};

use crate::cli::sandbox::Sandbox;

const STEADY: &str = "(
    time: (duration_s: 120, tick_hz: 1),
    players: (count: 600, sessions: Exponential(mean_s: 600), crash_share: 0.1),
    architecture: Zoned(servers: Fixed(4)), balancer: Static, network: (samples_per_tick: 32),
)";

fn scenario(seed: u64, changes: &[(&str, &str)]) -> Scenario {
    let mut scenario = Scenario::from_ron(STEADY).unwrap();
    changes.iter().for_each(|(key, value)| scenario.set(key, value).unwrap());
    scenario.seed = seed;
    scenario
}

/// Hands one more patch to another server at every twelfth report, and so splinters the zones.
struct Splinter(usize);

impl Balancer for Splinter {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        self.0 += 1;
        let patch = self.0 / 12 * 37 % view.patches.len();
        Ok(Plan::towards(
            view,
            self.0.is_multiple_of(12).then(|| (patch, (view.patches[patch].region + 1) % 4)),
        ))
    }
}

#[test]
fn a_slow_rise_is_named() {
    let long = [("time.duration_s", "400"), ("players.count", "2000")];
    for seed in 0..3 {
        let summary = Simulation::builder(&scenario(seed, &long))
            .balancer(Box::new(Splinter(0)))
            .build()
            .unwrap()
            .run()
            .unwrap();
        assert!(summary.drifting.contains(&"host_to_host_bytes_per_s".into()), "{:?}", summary.drifting);
        assert!(!summary.drifting.contains(&"deliveries".into()));
    }
}

#[test]
fn the_advised_warm_up_outlasts_a_buffer_that_fills() {
    let mut filling = scenario(
        0,
        &[("architecture", "ClientServer"), ("hardware.server", "(up_mbps: 1, buffer_bytes: 1e12)")],
    );
    let offered = {
        let mut free = filling.clone();
        free.hardware.server.up_mbps = 1000.0;
        Simulation::new(&free).unwrap().run().unwrap().metric("server_out_bytes_per_s").unwrap()
    };
    // What the uplink cannot send fills this buffer in 40 s.
    filling.hardware.server.buffer_bytes = (40.0 * (offered - 125_000.0)) as u64;
    let advice = Simulation::new(&filling).unwrap().run().unwrap().settling.unwrap();
    assert!((40.0..=120.0).contains(&advice.warmup_s), "{advice:?}");
    (filling.time.warmup_s, filling.time.duration_s) = (advice.warmup_s, advice.duration_s);
    assert_eq!(Simulation::new(&filling).unwrap().run().unwrap().drifting, [""; 0]);
}

#[test]
fn at_most_five_in_a_hundred_settled_runs_are_flagged() {
    let designs = [
        "Zoned(servers: Fixed(4))",
        "ClientServer",
        "Sharded(servers: Fixed(3))",
        "Mirrored(servers: Fixed(2))",
    ];
    let drifts = |seed: &u64| {
        let scenario = scenario(*seed, &[("architecture", designs[*seed as usize % 4])]);
        !Simulation::new(&scenario).unwrap().run().unwrap().drifting.is_empty()
    };
    let flagged = (0..100).filter(drifts).count();
    assert!(flagged <= 5, "{flagged}");
}

#[test]
fn what_changes_on_purpose_is_not_drift() {
    for change in [
        ("players.population", "Ramp(from_share: 0.2)"),
        ("players.population", "Daily(period_s: 400)"),
        ("events", "[Gather(at_s: 10, share: 0.8, spread_m: 30)]"),
        ("events", "[LoginWave(at_s: 20, share: 1, over_s: 80)]"),
        ("hosting.failures", "[At(host: 1, fail_s: 40, recover_s: 70)]"),
    ] {
        assert_eq!(
            Simulation::new(&scenario(1, &[change])).unwrap().run().unwrap().drifting,
            [""; 0],
            "{change:?}"
        );
    }
}

#[test]
fn every_verdict_says_what_had_not_settled() {
    let sandbox = Sandbox::new();
    // The uplink is overloaded, and its buffer is far from full, so the delay only grows.
    let game = "small.ron --set hardware.server=(up_mbps:1,buffer_bytes:1G) --set time.duration_s=5";
    for command in [
        format!("run {game} --out r"),
        format!("sweep {game} --out s"),
        "check s --baseline b --accept".into(),
        format!("compare {game} --policies Static --out p"),
        format!("capacity {game} --require delay_mean_ms<=500 --seeds 1 --precision 0.2 --out c"),
    ] {
        let said = sandbox.ok(&command);
        assert!(
            said.lines().any(|it| it.contains("delay_mean_ms") && it.contains("had not settled"))
                && said.contains("time.duration_s="),
            "{said}"
        );
    }
    assert_eq!(sandbox.table("s/runs.csv")[0]["drifting"], "delay_mean_ms");
    ["s", "p", "c"]
        .iter()
        .for_each(|it| assert!(sandbox.read(&format!("{it}/report.html")).contains("had not settled")));
}
