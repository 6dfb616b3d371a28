//! The server architectures, against brute force, closed forms and cases worked by hand.

mod elastic;
mod messages;
mod migration;
mod overload;
mod settings;
mod sight;

use hexpeer::metrics::Summary;

use crate::cli::sandbox::Sandbox;
use crate::engine::{read, start};

fn run(text: &str) -> Summary {
    start(text).run().unwrap()
}

/// Some metrics at every tick.
fn series<const N: usize>(text: &str, names: [&str; N]) -> Vec<[f64; N]> {
    let (mut simulation, mut rows) = (start(text), Vec::new());
    while let Some(readings) = simulation.step().unwrap() {
        rows.push(names.map(|name| read(readings, name)));
    }
    rows
}

#[track_caller]
fn assert_near(summary: &Summary, name: &str, wanted: f64, tolerance: f64) {
    let found = summary.metric(name);
    assert!(
        found.is_some_and(|found| (found - wanted).abs() <= tolerance),
        "{name} is {found:?}, not {wanted}"
    );
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let elastic = "Elastic(players_per_server: 6000, decide_s: 0.5, boot_s: 0.5, billing_period_s: 0.5)";
    for architecture in [
        "Mirrored(servers: Fixed(5), choice: Nearest, migration: Early(interval_s: 2), overload: LowerRate())",
        &format!("Sharded(servers: {elastic}, keep_parties: true, overload: LoginQueue())"),
        &format!("Zoned(servers: {elastic}, borders: Hard(), instancing: Instances(cap: 20))"),
        "Zoned(servers: Fixed(5), instancing: Layers(cap: 20), proxies: (), database: (), overload: SlowTime())",
    ] {
        // Enough players that every parallel stage has several tasks.
        let text = format!(
            "(time: (duration_s: 2.5, warmup_s: 0, tick_hz: 2), world: (size: PerPlayer(area_m2: 400), cell_radius_m: 40),
              players: (count: 40000, population: Ramp(from_share: 0.85), sessions: Exponential(mean_s: 30)),
              mobility: Parties(), updates: (send: EveryTick), hardware: (server: (up_mbps: 100)),
              network: (areas: [(), (), ()], latency: Uniform(between_ms: 20), jitter: (mean_ms: 5, spread_ms: 5)),
              hosting: (crash_timeout_s: 0.5, failures: [At(host: 1, fail_s: 0.5, recover_s: 2)]), architecture: {architecture})"
        );
        let [one, several] = [1, 5].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&text))
        });
        assert_eq!(one, several, "{architecture}");
    }
}

#[test]
fn a_sweep_names_the_cheapest_point_that_meets_the_target() {
    // A hundred players need 3.7 Mbit/s together, and a sixteenth of that on each of four shards.
    let sweep = |options: &str| {
        Sandbox::new().ok(&format!(
            "sweep small.ron --set hardware.server=(up_mbps:0.42,buffer_bytes:2800) --out out {options} \
             --vary architecture=Sharded(servers:Fixed(8)),Sharded(servers:Fixed(4)),ClientServer"
        ))
    };
    let said = sweep("--require utilisation_peak<=1");
    assert!(
        said.contains("meets the requirements: architecture=Sharded(servers: Fixed(4)), cost_usd"),
        "{said}"
    );
    assert!(said.contains("Its hidden_share is 0.7"), "{said}");
    let said = sweep("--require utilisation_peak<=1 --require hidden_share<=0.1");
    assert!(said.contains("No point meets") && !said.contains("Cheapest"), "{said}");
}

#[test]
fn a_sweep_says_when_the_cheapest_point_meets_the_target_only_on_average() {
    let (sandbox, sweep) = (Sandbox::new(), "sweep small.ron --seeds 2 --out out");
    sandbox.ok(sweep);
    let mean: f64 = sandbox.table("out/points.csv")[0]["deliveries"].parse().unwrap();
    let said = sandbox.ok(&format!("{sweep} --require deliveries<={}", mean + 1.0));
    assert!(said.contains("Cheapest") && said.contains("at 1 of 2 seeds"), "{said}");
    assert!(!sandbox.ok(&format!("{sweep} --require deliveries<=1e9")).contains("seeds."));
}

#[test]
fn only_the_points_with_most_players_compete_for_cheapest() {
    let sweep =
        "sweep default --set architecture=ClientServer --set time.duration_s=6 --vary players.count=50,100";
    let said =
        crate::cli::sandbox::Sandbox::new().ok(&format!("{sweep} --require loss_share<=0.01 --out out"));
    assert!(said.contains("requirements: players.count=100,"), "{said}");
}
