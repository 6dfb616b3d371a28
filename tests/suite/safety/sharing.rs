//! Results are shared: they hold no secret and no live text, and they rerun wherever they land.

use super::{contents, lay_out};
use crate::cli::sandbox::Sandbox;

/// Two ids differ in case alone, so that the reader has a note to give.
const TRACE: &str = "time,id,x,y\n0,a,0,0\n2,a,5,0\n0,b,0,9\n2,b,5,9\n0,A,1,1\n2,A,1,2\n";
const POLICY: &str = "while read -r line; do echo '{\"moves\": []}'; done\n";
const GAME: &str = r#"(time: (duration_s: 2), mobility: Trace(path: "data/walk.csv"), architecture: Zoned(servers: Fixed(2)))"#;

#[track_caller]
fn run_in(sandbox: &Sandbox, folder: &str, status: i32, line: &str) -> String {
    let ended = sandbox
        .command("")
        .args(shlex::split(line).unwrap())
        .current_dir(sandbox.path(folder))
        .output()
        .unwrap();
    let said = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
    assert_eq!(ended.status.code(), Some(status), "{line}\n{said}");
    said
}

fn project(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, text) in [
        ("game.ron", GAME),
        ("data/walk.csv", TRACE),
        ("data/bad.csv", "time,id,x,y\n0,a,0,0\n1,a,north,0\n"),
        ("p.sh", POLICY),
    ] {
        sandbox.write(&format!("{folder}/{file}"), text);
    }
    sandbox
}

#[test]
#[cfg(unix)]
fn a_secret_in_a_command_or_a_path_is_in_no_file() {
    let sandbox = project("SECRET");
    let home = sandbox.path("SECRET").display().to_string();
    let policy = "--policy-command 'env API_KEY=SECRET sh p.sh --token SECRET'";
    for (status, line) in [
        (0, format!("run {home}/game.ron {policy} --out {home}/out/run --positions out/p.csv")),
        (0, "report out/run".into()),
        (0, format!("compare {home}/game.ron {policy} --policies Static --out {home}/out/compare")),
        (1, "compare game.ron --policy-command 'KEY=SECRET sh p.sh' --policy-command 'sh -c \"exit 3\" SECRET' --out out/broken".into()),
        (0, format!("sweep {home}/game.ron {policy} --out {home}/out/sweep")),
        (1, format!("sweep game.ron --vary mobility.path={home}/data/walk.csv,{home}/data/bad.csv --out out/paths")),
        (0, format!("capacity ../small.ron --set architecture=Zoned {policy} --require 'updates<=999' --seeds 1 --precision 1 --out out/capacity")),
        (0, format!("check {home}/out/sweep --baseline {home}/out/baseline --accept")),
        (0, format!("merge {home}/out/sweep --out out/merged")),
    ] {
        run_in(&sandbox, "SECRET", status, &line);
    }
    let files = contents(&sandbox.path("SECRET/out"));
    for (name, bytes) in &files {
        assert!(!name.contains("SECRET") && !String::from_utf8_lossy(bytes).contains("SECRET"), "{name}");
    }
    assert!(files.len() > 100 && sandbox.read("SECRET/out/compare/leaderboard.csv").contains("p.sh"));
    assert!(sandbox.read("SECRET/out/paths/runs.csv").contains("bad.csv:3"));
    for file in
        ["run/report.html", "sweep/report.html", "baseline/provenance.json", "baseline/experiment.json"]
    {
        let text = sandbox.read(&format!("SECRET/out/{file}"));
        assert!(
            text.contains("walk.csv") && !text.contains("data/") && !text.contains("data&#x2f;"),
            "{file}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_copy_of_any_result_folder_reruns_elsewhere_to_the_same_bytes() {
    let sandbox = project("home");
    let policy = "--policy-command 'sh p.sh'";
    let zipped = "--vary updates.payload_bytes=10,20 --vary interest=Radius,Everyone --zip updates.payload_bytes,interest";
    let jobs = [
        ("run", format!("run game.ron {policy}"), policy, "summary.json"),
        (
            "sweep",
            format!(
                "sweep game.ron {zipped} --vary 'balancer=None,KdTree' --seed 7 --seeds 2 --require 'updates>=1'"
            ),
            "",
            "points.csv",
        ),
        ("one", "sweep game.ron".into(), "", "experiment.json"),
        (
            "compare",
            format!("compare game.ron --policies Static,KdTree --baseline KdTree {policy}"),
            policy,
            "leaderboard.csv",
        ),
        (
            "capacity",
            "capacity ../small.ron --require 'deliveries<=999' --seeds 2 --precision 0.2".into(),
            "",
            "capacity.json",
        ),
    ];
    for (name, job, ..) in &jobs {
        run_in(&sandbox, "home", 0, &format!("{job} --out out/{name}"));
    }
    run_in(&sandbox, "home", 0, "check out/sweep --baseline out/baseline --accept");
    let made = contents(&sandbox.path("home/out"));
    let elsewhere = Sandbox::new();
    lay_out(&elsewhere.path("far/copies"), &made);
    elsewhere.write("p.sh", POLICY);
    drop(sandbox);

    // The hash is sha256sum's.
    let needed = "walk.csv with SHA-256 3145e5b2e651431eed82c666b850e8279ff5f1b8176ebb2ad3204b80ca3e4d5c";
    assert!(run_in(&elsewhere, "", 2, "sweep far/copies/sweep --out again").contains(needed));
    elsewhere.write("mine/walk.csv", &TRACE.replace('9', "8"));
    assert!(
        run_in(&elsewhere, "", 2, &format!("run far/copies/run {policy} --inputs mine"))
            .contains("other contents")
    );
    elsewhere.write("mine/walk.csv", TRACE);
    for line in ["run far/copies/run/scenario.ron", "sweep far/copies/compare --out again"] {
        assert!(run_in(&elsewhere, "", 2, &format!("{line} --inputs mine")).contains("--policy-command"));
    }
    run_in(&elsewhere, "", 0, "run far/copies/run/scenario.ron --set balancer=KdTree --inputs mine");

    for (name, _, flags, file) in jobs.into_iter().chain([("baseline", String::new(), "", "groups.csv")]) {
        run_in(
            &elsewhere,
            "",
            0,
            &format!("sweep far/copies/{name} {flags} --inputs mine --out again/{name}"),
        );
        let again = contents(&elsewhere.path(&format!("again/{name}")));
        for file in
            if name == "run" { vec![file, "ticks.csv"] } else { vec![file, "runs.csv", "experiment.json"] }
        {
            assert_eq!(
                String::from_utf8_lossy(&again[file]),
                String::from_utf8_lossy(&made[&format!("{name}/{file}")]),
                "{name}/{file}"
            );
        }
        let provenance = elsewhere.json(&format!("again/{name}/provenance.json"));
        assert_eq!(provenance["hexpeer"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn text_stays_text_on_a_terminal_in_a_chart_and_in_a_table() {
    let sandbox = Sandbox::new();
    let variants =
        r#"(label: "None"), (label: "NA"), (label: "a\u{1b}[2J\u{fffe}\u{202e}b"), (label: "c;=1+1")"#;
    sandbox.write("e.ron", &format!(r#"(name: "x\u{{1b}}y", scenario: "small.ron", vary: [Variants(name: "design", variants: [{variants}])])"#));
    let said = sandbox.ok("sweep e.ron --out s")
        + &sandbox.ok("check s --baseline b --accept")
        + &sandbox.exits(2, "run \u{1b}[2J");
    let shown = contents(&sandbox.path("s")).into_iter().filter(|(name, _)| !name.ends_with(".json"));
    for (name, text) in
        shown.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).chain([("output".into(), said)])
    {
        assert!(!text.contains(['\u{1b}', '\u{fffe}', '\u{202e}']), "{name}");
    }
    let labels: Vec<_> = sandbox.table("s/runs.csv").iter().map(|row| row["design"].clone()).collect();
    assert_eq!([&labels[0], &labels[1], &labels[3]], ["'None", "'NA", "c;'=1+1"]);

    sandbox.write("t.csv", "time,id,x,y\n0,\"a;=1+1;\",0,0\n2,\"a;=1+1;\",5,0\n");
    sandbox.ok(r#"run small.ron --set mobility=Trace(path:"t.csv") --positions p.csv"#);
    assert!(sandbox.read("p.csv").starts_with("time,id,x,y\n0,\"a;'=1+1;\",0,0\n"));
}
