//! A user's own files stay, whatever their names.

use super::contents;
use crate::cli::sandbox::{SMALL, Sandbox};

#[test]
fn a_users_file_with_a_results_name_is_never_replaced_or_removed() {
    let sandbox = Sandbox::new();
    let tiny = "small.ron --set players.count=5 --set time.duration_s=0.2";
    sandbox.ok(&format!("sweep {tiny} --out s"));
    sandbox.ok("check s --baseline b --accept");
    let commands = [
        format!("run {tiny} --overwrite --out"),
        format!("sweep {tiny} --out"),
        format!("compare {tiny} --policies Static --out"),
        format!("capacity {tiny} --require updates<=99 --min 5 --max 5 --seeds 1 --out"),
        "check s --accept --baseline".into(),
        "merge s --out".into(),
    ];
    let mut names: Vec<String> = contents(&sandbox.path("s"))
        .into_keys()
        .filter(|name| !name.starts_with('.') && !name.starts_with("runs/"))
        .collect();
    names.extend(
        [
            "leaderboard.csv",
            "workloads.csv",
            "decision_times.csv",
            "capacity.json",
            "summary.json",
            "ticks.csv",
            "scenario.ron",
            "timing.json",
            "replay.json",
            "hosts.csv",
            "areas.csv",
            "sensitivity.csv",
        ]
        .map(String::from),
    );
    for (at, name) in names.iter().enumerate() {
        for (nth, command) in commands.iter().enumerate() {
            let out = format!("out-{at}-{nth}");
            sandbox.write(&format!("{out}/{name}"), "my,own\n");
            let ended = sandbox.command(&format!("{command} {out}")).output().unwrap();
            assert_eq!(sandbox.read(&format!("{out}/{name}")), "my,own\n", "{command} with {name}");
            // A refusal comes before any work.
            let is_refused = ended.status.code() == Some(2) && contents(&sandbox.path(&out)).len() == 1;
            assert!(ended.status.success() || is_refused, "{command} with {name}: {ended:?}");
        }
    }
}

#[test]
fn positions_replace_nothing_but_positions() {
    let sandbox = Sandbox::new();
    sandbox.ok("run small.ron --out a --positions p.csv");
    let positions = sandbox.read("p.csv");
    let replay = r#"run small.ron --set mobility=Trace(path:"p.csv") --set time.duration_s=1 --overwrite --out b --positions"#;
    for (file, reason) in [
        ("a/../p.csv", "an input"),
        ("small.ron", "not a file of positions"),
        ("b/ticks.csv", "a result file"),
    ] {
        assert!(sandbox.exits(2, &format!("{replay} {file}")).contains(reason), "{file}");
    }
    assert_eq!((sandbox.read("p.csv"), sandbox.read("small.ron")), (positions.clone(), SMALL.into()));
    sandbox.ok("run small.ron --seed 2 --out a --positions p.csv --overwrite");
    assert_ne!(sandbox.read("p.csv"), positions);
}

#[test]
fn positions_are_not_written_among_the_files_of_a_trace() {
    let sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.path("small.ron")).unwrap();
    sandbox.write("a.csv", "time,x,y\n0,0,0\n1,5,5\n2,9,9\n");
    let run = r#"run default --set time.warmup_s=0 --set mobility=Trace(path:".") --positions p.csv"#;
    assert!(sandbox.exits(2, run).contains("is an input of this run"));
    assert!(!sandbox.path("p.csv").exists());
}
