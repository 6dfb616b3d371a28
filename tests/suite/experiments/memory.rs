//! Runs that would not fit in memory. scripts/check-memory.py holds the estimate against measured peaks.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::cli::sandbox::Sandbox;

const WIDE: &str = "--set world.size=Fixed(width_m:600000,height_m:600000) --set architecture=Hybrid";

#[test]
fn a_run_past_the_budget_is_refused_by_the_setting_that_weighs_most_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("four.csv", "time,id,x,y\n0,a,0,0\n0,b,9,9\n0,c,5,5\n0,d,1,1\n");
    sandbox.write("far.csv", "time,id,x,y\n0,a,0,0\n0,b,600000,600000\n");
    // It unzips to 100 MB, which is refused without holding them.
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(&[b'\n'; 1_000_000]).unwrap();
    std::fs::write(sandbox.path("long.csv.gz"), zipped.finish().unwrap().repeat(100)).unwrap();
    for (settings, field) in [
        (WIDE, "world.size"),
        ("--set players.count=2M", "players.count"),
        ("--set architecture=Sharded(servers:Fixed(500000))", "architecture.servers"),
        ("--set architecture=Zoned(proxies:(servers:Fixed(500000)))", "architecture.proxies.servers"),
        (
            "--set architecture=FullMesh --set play.cheating=(judges:Referee(servers:Fixed(500000)))",
            "play.cheating.judges.servers",
        ),
        (r#"--set mobility=Trace(path:"four.csv",tiles:(1000,1000))"#, "mobility.tiles"),
        (r#"--set mobility=Trace(path:"far.csv") --set architecture=Hybrid"#, "world.cell_radius_m"),
        (r#"--set mobility=Trace(path:"long.csv.gz")"#, "mobility.path"),
    ] {
        for command in ["run", "sweep"] {
            let said = sandbox.exits(2, &format!("{command} small.ron {settings} --memory 150M --out out"));
            assert!(said.contains(&format!("{field}: makes")) && said.contains("budget is 150 MB"), "{said}");
            assert!(!sandbox.path("out").exists());
        }
    }
    sandbox.ok("run small.ron --memory 150M --out out");
}

#[test]
fn the_default_budget_is_within_the_limit_on_address_space() {
    let sandbox = Sandbox::new();
    let mut capped = Command::new("sh");
    capped.args([
        "-c",
        r#"ulimit -v 4000000; exec "$0" "$@""#,
        env!("CARGO_BIN_EXE_hexpeer"),
        "run",
        "small.ron",
    ]);
    let output = capped.args(WIDE.split(' ')).current_dir(sandbox.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("world.size: makes"), "{said}");
    let budget_mb: u32 = said.split_whitespace().rev().nth(1).unwrap().parse().unwrap();
    assert!(budget_mb <= 2048, "{said}");
}

#[test]
fn the_estimate_leaves_a_piped_trace_for_the_run() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.command(r#"run small.ron --set mobility=Trace(path:"/dev/stdin") --out out"#);
    let mut run = run.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    run.stdin.take().unwrap().write_all(b"time,id,x,y\n0,a,0,0\n0,b,9,9\n5,a,0,0\n5,b,9,9\n").unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(sandbox.json("out/summary.json")["metrics"]["players_mean"], 2.0);
}
