//! Experiment files.

use hexpeer::experiment::{Experiment, Sweep};
use hexpeer::internal::presets;
use hexpeer::scenario::Scenario;

use crate::cli::sandbox::{SMALL, Sandbox};

fn plan(sandbox: &Sandbox, text: &str) -> Result<Sweep, String> {
    sandbox.write("sub/e.ron", text);
    let experiment = Experiment::load(sandbox.path("sub/e.ron")).map_err(|error| error.to_string())?;
    Sweep::plan(experiment).map_err(|error| error.to_string())
}

#[test]
fn every_built_in_experiment_is_valid() {
    for preset in presets().filter(|preset| preset.is_experiment()) {
        // Drawing a workload runs it, so one is enough.
        let text = std::fs::read_to_string(format!("configs/{}.ron", preset.name)).unwrap();
        if let Some((before, rest)) = text.split_once("Drawn(count: ") {
            let sandbox = Sandbox::new();
            sandbox.write(
                "one.ron",
                &format!("{before}Drawn(count: 1{}", rest.trim_start_matches(char::is_numeric)),
            );
            Sweep::plan(Experiment::load(sandbox.path("one.ron")).unwrap()).unwrap();
            continue;
        }
        let built_in = Sweep::plan(Experiment::load(preset.name).unwrap()).unwrap();
        let file = Sweep::plan(Experiment::load(format!("configs/{}.ron", preset.name)).unwrap()).unwrap();
        assert_eq!(built_in.manifest(), file.manifest());
    }
}

#[test]
fn axes_of_every_kind_combine() {
    let sandbox = Sandbox::new();
    let text = r#"(
        set: {"architecture.servers": Fixed(3), "updates.payload_bytes": 10},
        vary: [
            Scenarios(["../small.ron", "default"]),
            Variants(name: "design", variants: [
                (label: "lean", set: {"architecture": Zoned}),
                (label: "fat", set: {"architecture": Zoned, "updates.payload_bytes": 1k}),
            ]),
            Zip([Log(key: "players.count", from: 10, to: 1k, points: 3), Linear(key: "interest.radius_m", from: 10, to: 20, step: 5)]),
        ],
        seeds: 2,
    )"#;
    let sweep = plan(&sandbox, text).unwrap();
    let manifest = sweep.manifest();
    assert_eq!(
        manifest.columns().collect::<Vec<_>>(),
        ["scenario", "design", "players.count", "interest.radius_m"]
    );
    assert_eq!((manifest.points.len(), manifest.points[4].runs.len()), (12, 2));
    assert_eq!(manifest.points[4].labels, ["small", "fat", "100", "15"]);
    let mut expected = Scenario::from_ron(SMALL).unwrap();
    for (key, value) in [
        ("architecture", "Zoned(servers: Fixed(3))"),
        ("updates.payload_bytes", "1000"),
        ("interest.radius_m", "15"),
    ] {
        expected.set(key, value).unwrap();
    }
    assert_eq!(sweep.scenario(4).unwrap(), expected);
    assert_eq!(sweep.scenario(6).unwrap().updates.payload_bytes, 10);
}

#[test]
fn faults_name_their_line() {
    let sandbox = Sandbox::new();
    for (text, expected) in [
        ("(seeds: 1,\nvarry: [])", "e.ron:2: varry: no such field"),
        ("(scenario: (\ntime: (tick_hz: 0)))", "e.ron:2: time.tick_hz: is 0"),
        ("(scenario: (\ntime: (hz: 0)))", "e.ron:2: time.hz: no such field"),
        ("(seeds: 1,\nscenario: \"absent.ron\")", "e.ron:2: scenario:"),
        ("(set: {\n\"players.cuont\": 1})", "e.ron:2: players.cuont: no such field"),
        ("(vary: [Values(key: \"players.count\", values: [1,\n2.5])])", "e.ron:2: players.count: is 2.5"),
        ("(vary: [\nLog(key: \"seed\", from: 9, to: 1, points: 2)])", "e.ron:2: vary.0: the range 9 to 1"),
        ("(expect: [\nBound(require: \"lag<=1\")])", "e.ron:2: expect.0.require: there is no metric `lag`"),
        ("(expect: [\nGrowth(metric: \"updates\")])", "e.ron:2: expect.0: needs `at_least` or `at_most`"),
        ("(seeds: 1, tolerances: {\n\"updates\": \"lots\"})", "e.ron:2: tolerances.updates:"),
    ] {
        let said = plan(&sandbox, text).unwrap_err();
        assert!(said.contains(expected), "{text}\n{said}");
    }
}

#[test]
fn the_players_of_a_trace_cannot_be_varied() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "time,id,x,y\n0,1,0,0\n9,1,9,9\n");
    let text = r#"(scenario: (mobility: Trace(path: "t.csv")), vary: [Values(key: "players.count", values: [1, 2])])"#;
    assert!(plan(&sandbox, text).unwrap_err().contains("players.count cannot be varied"));
}

#[test]
fn a_bound_on_a_share_may_be_a_percentage() {
    let bound = |text: &str| text.parse::<hexpeer::experiment::Requirement>();
    assert_eq!(bound("loss_share<=1%").unwrap(), bound("loss_share<=0.01").unwrap());
    assert!(bound("delay_p99_ms<=1%").is_err());
}
