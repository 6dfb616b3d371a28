//! Sweeps: their tables, resuming, failures and shards.

use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use hexpeer::experiment::{Axis, CustomPolicy, Experiment, Results, Runner, Status, Step, Sweep};

use crate::cli::sandbox::Sandbox;

const CURVE: &str =
    "sweep small.ron --vary architecture=ClientServer,Zoned(servers:Fixed(2)) --vary players.count=50,100";
const TRACE: &str = "time,id,x,y\n0,a,0,0\n2,a,5,0\n0,b,0,9\n2,b,5,9\n";

#[test]
fn rows_equal_single_runs_and_points_their_means() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{CURVE} --seed 5 --seeds 3 --out s"));
    let (runs, points) = (sandbox.table("s/runs.csv"), sandbox.table("s/points.csv"));
    assert_eq!((runs.len(), points.len()), (12, 4));
    assert!(runs.iter().enumerate().all(|(at, run)| run["seed"] == (5 + at % 3).to_string()));
    assert_eq!(runs[0]["world_hash"], runs[6]["world_hash"]);
    assert_ne!(runs[0]["world_hash"], runs[1]["world_hash"]);

    sandbox.ok(
        "run small.ron --set architecture=Zoned(servers:Fixed(2)) --set players.count=50 --seed 6 --out r",
    );
    let alone = sandbox.json("r/summary.json");
    assert_eq!((&*runs[7]["architecture"], &*runs[7]["players.count"]), ("Zoned(servers: Fixed(2))", "50"));
    assert_eq!(alone["state_hash"], runs[7]["state_hash"]);
    for (metric, value) in alone["metrics"].as_object().unwrap() {
        assert_eq!(runs[7][metric].parse().ok(), value.as_f64(), "{metric}");
    }

    let values: Vec<f64> = runs[3..6].iter().map(|run| run["deliveries"].parse().unwrap()).collect();
    let mean = values.iter().sum::<f64>() / 3.0;
    let half = 4.302_653 * (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 6.0).sqrt();
    for (column, expected) in
        [("deliveries", mean), ("deliveries_low", mean - half), ("deliveries_high", mean + half)]
    {
        assert!((points[1][column].parse::<f64>().unwrap() - expected).abs() < 0.01, "{column}");
    }
}

#[test]
fn only_what_is_missing_is_run() {
    let sandbox = Sandbox::new();
    sandbox.ok("sweep small.ron --vary players.count=50 --seeds 2 --out s");
    let first = format!("s/runs/{}/timing.json", sandbox.table("s/runs.csv")[0]["run"]);
    let timing = sandbox.read(&first);
    let larger = "sweep small.ron --vary players.count=40,50 --seeds 3 --out";
    assert!(sandbox.ok(&format!("{larger} s --dry-run")).contains("4 of 6 runs to do"));
    assert!(sandbox.ok(&format!("{larger} s")).contains("6 of 6 runs finished, 2 already stored"));
    assert_eq!(sandbox.read(&first), timing);
    sandbox.ok(&format!("{larger} fresh --threads 1"));
    assert_eq!(sandbox.read("s/runs.csv"), sandbox.read("fresh/runs.csv"));
}

#[test]
fn an_input_file_counts_by_its_contents() {
    let sandbox = Sandbox::new();
    let sweep =
        |file: &str| sandbox.ok(&format!(r#"sweep small.ron --set mobility=Trace(path:"{file}") --out s"#));
    sandbox.write("a.csv", TRACE);
    sandbox.write("b.csv", TRACE);
    sweep("a.csv");
    assert!(sweep("b.csv").contains("1 already stored"));
    assert_eq!(sandbox.table("s/runs.csv")[0]["deliveries"], "40");
    sandbox.write("a.csv", &TRACE.replace('9', "90"));
    sweep("a.csv");
    assert_eq!(sandbox.table("s/runs.csv")[0]["deliveries"], "0");
}

#[test]
fn a_killed_sweep_resumes_to_the_same_bytes() {
    let sandbox = Sandbox::new();
    let sweep = format!("{CURVE} --seeds 10 --threads 2 --out");
    let mut child = sandbox.command(&format!("{sweep} killed")).stdout(Stdio::null()).spawn().unwrap();
    let entries = || fs::read_dir(sandbox.path("killed/runs")).into_iter().flatten().flatten();
    let stored = || entries().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).count();
    while stored() < 3 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = stored();
    assert_eq!(
        Results::load(&sandbox.path("killed")).unwrap().points.iter().flat_map(|it| it.finished()).count(),
        kept
    );
    assert!(
        sandbox
            .ok(&format!("{sweep} killed"))
            .contains(&format!("40 of 40 runs finished, {kept} already stored"))
    );
    assert_eq!(entries().count(), 41, "the runs and the lock, and nothing partial");
    sandbox.ok(&format!("{sweep} whole"));
    assert_eq!(sandbox.read("killed/runs.csv"), sandbox.read("whole/runs.csv"));
}

#[test]
#[cfg(unix)]
fn a_failed_write_loses_no_finished_run() {
    let sandbox = Sandbox::new();
    let sweep = "sweep small.ron --vary time.duration_s=0.2,60 --out";
    sandbox.ok("sweep small.ron --vary time.duration_s=0.2 --out s");
    // A limit on file size fails writes as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" {sweep} s");
    let mut limited = std::process::Command::new("sh");
    let ended = limited
        .args(["-c", &script, env!("CARGO_BIN_EXE_hexpeer")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("ticks.csv"));
    assert!(sandbox.ok(&format!("{sweep} s")).contains("2 of 2 runs finished, 1 already stored"));
    sandbox.ok(&format!("{sweep} whole"));
    assert_eq!(sandbox.read("s/runs.csv"), sandbox.read("whole/runs.csv"));
}

#[test]
fn a_failing_run_is_flagged_and_the_rest_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("good.csv", TRACE);
    sandbox.write("bad.csv", &TRACE.replace("5,9", "5,north"));
    let sweep = r#"sweep small.ron --set mobility=Trace(path:"good.csv") --vary mobility.path=bad.csv,good.csv --out s"#;
    assert!(sandbox.exits(1, sweep).contains("bad.csv:5"));
    let runs = sandbox.table("s/runs.csv");
    assert_eq!([&runs[0]["status"], &runs[0]["deliveries"], &runs[1]["status"]], ["failed", "", "ok"]);
    assert!(runs[0]["error"].contains("bad.csv:5"));
    sandbox.exits(2, "check s --baseline b --accept");
}

#[test]
fn shards_merge_into_the_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{CURVE} --seeds 2 --out whole"));
    for shard in 1..=3 {
        sandbox.ok(&format!("{CURVE} --seeds 2 --shard {shard}/3 --out part{shard}"));
    }
    assert_eq!([1, 2, 3].map(|shard| sandbox.table(&format!("part{shard}/runs.csv")).len()), [3, 3, 2]);
    assert!(sandbox.exits(1, "merge part1 part2 --out merged").contains("2 not done yet"));
    sandbox.ok("merge part3 merged --out merged");
    for table in ["runs.csv", "points.csv"] {
        assert_eq!(sandbox.read(&format!("merged/{table}")), sandbox.read(&format!("whole/{table}")));
    }
    sandbox.ok(&format!("{CURVE} --shard 1/3 --out other"));
    assert!(sandbox.exits(2, "merge part1 other --out mixed").contains("not shards of one sweep"));
}

#[test]
fn nothing_starts_unless_every_point_is_valid() {
    let sandbox = Sandbox::new();
    for (flags, expected) in [
        ("--vary players.crash_share=0,2", "(at players.crash_share=2)"),
        ("--vary players.count=1k,1000", "1000 twice"),
        ("--vary players.count=1 --vary players.count=2", "varied twice"),
        ("--vary players.count=10 --set players.count=20", "both set and varied"),
        ("--vary players.count=1,2 --vary seed=1 --zip players.count,seed", "need as many"),
        ("--vary players.count=100k --memory 1M", "memory budget"),
        ("--vary players.count=1..1k:1 --vary seed=1..1k:1", "100000 points"),
        (r#"--set mobility=Trace(path:"absent.csv")"#, "absent.csv"),
        ("--shard 0/2", "from 1 to N"),
        ("--slurm -- --array=1-3", "cannot be passed on"),
    ] {
        let said = sandbox.exits(2, &format!("sweep small.ron --out s {flags}"));
        assert!(said.contains(expected), "{flags}: {said}");
    }
    assert!(!sandbox.path("s").exists());
}

#[test]
fn text_never_becomes_a_formula() {
    let sandbox = Sandbox::new();
    sandbox.ok("sweep small.ron --vary name==1+1,@a,-2.5,b --out s");
    for table in ["s/runs.csv", "s/points.csv"] {
        let names: Vec<_> = sandbox.table(table).iter().map(|row| row["name"].clone()).collect();
        assert_eq!(names, ["'=1+1", "'@a", "-2.5", "b"]);
    }
    sandbox.ok("check s --baseline b --accept");
}

#[test]
fn a_custom_policy_is_never_reused_and_its_panic_fails_one_run() {
    static BUILT: AtomicUsize = AtomicUsize::new(0);
    let sandbox = Sandbox::new();
    let mut experiment = Experiment::load(sandbox.path("small.ron")).unwrap();
    let working = CustomPolicy::new("working", |scenario| {
        BUILT.fetch_add(1, Ordering::Relaxed);
        Ok(hexpeer::balance::Policy::all().into_iter().next().unwrap().build(scenario.seed)?)
    });
    let broken = CustomPolicy::new("broken", |_| panic!("out of ideas"));
    experiment.vary(Axis::new("policy", vec![Step::new("a").policy(broken), Step::new("b").policy(working)]));
    let sweep = Sweep::plan(experiment).unwrap();
    for _ in 0..2 {
        let tally = Runner::default().run(&sweep, &sandbox.path("s")).unwrap();
        assert_eq!((tally.finished, tally.failed), (1, 1));
    }
    assert_eq!(BUILT.load(Ordering::Relaxed), 2);
    let results = Results::load(&sandbox.path("s")).unwrap();
    assert_eq!(results.points[0].runs[0].status, Status::Failed("the run panicked: out of ideas".into()));
}
