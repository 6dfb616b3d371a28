//! Every command that writes is killed, and fails, at each of its writes. tests/fixtures/faults.c does the harm.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use super::{contents, lay_out};
use crate::cli::sandbox::Sandbox;

static FAULTS: LazyLock<PathBuf> = LazyLock::new(|| {
    let library =
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("faults-{}.so", std::process::id()));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", source, "-ldl", "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    library
});

/// Three ticks of players that are too far apart for most charts to have anything to show.
const TINY: &str = "(time: (duration_s: 0.3), players: (count: 4), interest: Radius(radius_m: 0), architecture: ClientServer)";

type Files = BTreeMap<String, Vec<u8>>;

fn faulty(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(arguments);
    command.env("LD_PRELOAD", &*FAULTS);
    command
}

/// The visible files of `out` in three sets, each of which changes at one instant: results, report and positions.
fn editions(sandbox: &Sandbox) -> [Files; 3] {
    let mut sets: [Files; 3] = Default::default();
    for (name, bytes) in contents(&sandbox.path("out"))
        .into_iter()
        .filter(|(name, _)| !name.starts_with('.') && !name.starts_with("runs/"))
    {
        let is_report = name == "report.html" || name.starts_with("charts/") && name != "charts/mine.svg";
        // These have the clock in them, so it must do that they are whole.
        let bytes = if ["timing.json", "decision_times.csv", "report.html"].contains(&&*name) {
            bytes[bytes.len() - 1..].to_vec()
        } else {
            bytes
        };
        sets[if is_report { 1 } else { 2 * usize::from(name == "p.csv") }].insert(name, bytes);
    }
    sets
}

/// `before` leaves the old result in `out`, and `command` replaces it.
fn survives_each_fault(before: &[&str], command: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", TINY);
    before.iter().for_each(|command| _ = sandbox.command(command).output().unwrap());
    ["out/notes.txt", "out/charts/mine.svg", "out/.partial-mine"]
        .iter()
        .for_each(|file| sandbox.write(file, "mine"));
    let (start, old) = (contents(&sandbox.path("out")), editions(&sandbox));
    let status = faulty(&sandbox, command).output().unwrap().status.code();
    let new = editions(&sandbox);
    assert!(old != new && old[0].len() > 3, "{command}");
    let mut faults = 0;
    for fault in ["kill", "fail", "full"] {
        for at in 1.. {
            lay_out(&sandbox.path("out"), &start);
            let ended = faulty(&sandbox, command)
                .env("FAULT", fault)
                .env("FAULT_AT", at.to_string())
                .output()
                .unwrap();
            let (said, now) = (String::from_utf8_lossy(&ended.stderr), editions(&sandbox));
            if !said.contains("FAULT") {
                break;
            }
            let what = format!("{command}, {fault} at {at}: {said}{:?}", now.each_ref().map(Files::keys));
            let is_new_without_report = now[0] == new[0] && now[1].is_empty();
            assert!(now[..2] == old[..2] || now[..2] == new[..2] || is_new_without_report, "{what}");
            assert!(
                (now[2] == old[2] || now[2] == new[2]) && sandbox.read("out/.partial-mine") == "mine",
                "{what}"
            );
            assert!(!said.contains("panicked") && (!ended.status.success() || now == new), "{what}");
            // What a kill leaves is put right by the next command.
            if fault == "kill" && at % 4 == 0 {
                assert_eq!(faulty(&sandbox, command).output().unwrap().status.code(), status, "{what}");
                assert!(editions(&sandbox) == new, "{what}");
                assert!(
                    !contents(&sandbox.path("out")).keys().any(|name| name.contains(".partial-hexpeer")),
                    "{what}"
                );
            }
            faults += 1;
        }
    }
    assert!(faults > 30, "{command}: {faults}");
}

#[test]
fn run() {
    let command = "run t.ron --threads 1 --out out --positions out/p.csv --overwrite";
    survives_each_fault(&[command], &format!("{command} --seed 2"));
}

#[test]
fn report() {
    survives_each_fault(
        &["sweep t.ron --out out", "sweep t.ron --seed 2 --seeds 2 --out other"],
        "merge other --out out",
    );
    survives_each_fault(&["run t.ron --out out"], "report out");
}

#[test]
fn sweep() {
    survives_each_fault(
        &["sweep t.ron --out out", "check out --baseline b --accept"],
        "sweep t.ron --seeds 2 --threads 1 --out out",
    );
}

#[test]
fn compare() {
    survives_each_fault(
        &["compare t.ron --policies Static --out out"],
        "compare t.ron --policies KdTree --threads 1 --out out",
    );
}

#[test]
fn capacity() {
    let command = "capacity t.ron --min 4 --max 4 --seeds 1 --threads 1 --out out --require";
    survives_each_fault(&[&format!("{command} updates<=99")], &format!("{command} updates<=98"));
}

#[test]
fn check() {
    let sweeps = [
        "sweep t.ron --out out",
        "sweep t.ron --seed 2 --out other",
        "check out --baseline a --accept",
        "check other --baseline b --accept",
    ];
    survives_each_fault(&sweeps, "check out --baseline b");
    survives_each_fault(
        &["sweep t.ron --out a", "sweep t.ron --seed 2 --out b", "check a --baseline out --accept"],
        "check b --baseline out --accept",
    );
}

#[test]
fn eight_workers_without_locks_that_are_killed_at_random_give_the_tables_of_one() {
    let sandbox = Sandbox::new();
    let sweep = "sweep small.ron --vary players.count=20..90:10 --seeds 4 --threads 1";
    sandbox.ok(&format!("{sweep} --out alone"));
    for (out, is_sharded) in [("shards", true), ("all", false)] {
        std::thread::scope(|scope| {
            for worker in 1..=8_u64 {
                let shard = if is_sharded { format!("--shard {worker}/8") } else { String::new() };
                let mut command = faulty(&sandbox, &format!("{sweep} {shard} --out {out}"));
                scope.spawn(move || {
                    for life in 1..=4 {
                        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
                        if life < 4 {
                            std::thread::sleep(Duration::from_millis((worker * 37 + life * 53) * 7 % 160));
                            child.kill().unwrap();
                        }
                        let ended = child.wait_with_output().unwrap();
                        assert!(
                            ended.status.code().is_none_or(|code| code == 0),
                            "{}",
                            String::from_utf8_lossy(&ended.stderr)
                        );
                    }
                });
            }
        });
        for table in ["runs.csv", "points.csv", "groups.csv", "experiment.json"] {
            assert_eq!(
                sandbox.read(&format!("{out}/{table}")),
                sandbox.read(&format!("alone/{table}")),
                "{out}/{table}"
            );
        }
    }
}

#[test]
fn two_sweeps_in_one_folder_never_mix() {
    let sandbox = Sandbox::new();
    let [long, short] = ["--set time.duration_s=60 --seeds 6", "--vary players.count=10,20"]
        .map(|it| format!("sweep small.ron {it} --threads 1 --out"));
    sandbox.ok(&format!("{short} alone"));
    for has_locks in [true, false] {
        let out = format!("locks-{has_locks}");
        let start = |sweep: &str| {
            if has_locks {
                sandbox.command(&format!("{sweep} {out}"))
            } else {
                faulty(&sandbox, &format!("{sweep} {out}"))
            }
        };
        let first = start(&long).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        while !sandbox.path(&format!("{out}/experiment.json")).exists() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let signal = |name: &str| {
            assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill -{name} {}", first.id())])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        signal("STOP");
        let second = start(&short).output().unwrap();
        signal("CONT");
        let first = first.wait_with_output().unwrap();
        // With locks the second is refused. Without, it takes the folder, and the first says so.
        assert_eq!(
            [first.status.code(), second.status.code()],
            if has_locks { [Some(0), Some(2)] } else { [Some(1), Some(0)] }
        );
        assert!(String::from_utf8_lossy(&[first.stderr, second.stderr].concat()).contains("another sweep"));
        assert_eq!(sandbox.read(&format!("{out}/runs.csv")) == sandbox.read("alone/runs.csv"), !has_locks);
    }
}
