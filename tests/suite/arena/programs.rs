//! `--policy-command`, with small shell scripts and the Python example.

use std::process::Stdio;
use std::time::Duration;

use super::TOWN;
use crate::cli::sandbox::Sandbox;

/// Answers every message with no moves.
const IDLE: &str = r#"while read -r line; do echo '{"moves": []}'; done"#;

/// Enters `command` beside `Static`. Gives the exit status, and the command's row of runs.csv.
fn enter(
    sandbox: &Sandbox,
    command: &str,
    timeout_s: u32,
) -> (i32, std::collections::BTreeMap<String, String>) {
    sandbox.write("town.ron", TOWN);
    let arguments = format!("compare town.ron --policies Static --policy-timeout-s {timeout_s} --out out");
    let output = sandbox.command(&arguments).args(["--policy-command", command]).output().unwrap();
    let [fixed, own] = <[_; 2]>::try_from(sandbox.table("out/runs.csv")).unwrap();
    assert_eq!(fixed["status"], "ok");
    assert!(String::from_utf8_lossy(&output.stderr).contains(&own["error"]), "{output:?}");
    (output.status.code().unwrap(), own)
}

#[test]
fn the_python_example_relieves_an_overload() {
    let sandbox = Sandbox::new();
    sandbox.write("my policy.py", include_str!("../../../examples/policy.py"));
    let (status, run) = enter(&sandbox, "python3 'my policy.py'", 60);
    assert_eq!(status, 0, "{run:?}");
    let board = sandbox.table("out/leaderboard.csv");
    assert!(board[0]["overloaded_share_diff"].parse::<f64>().unwrap() < -0.2, "{board:?}");
}

#[test]
fn a_program_gets_a_start_and_then_each_report_with_the_documented_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("log.sh", r#"while read -r line; do echo "$line" >> heard; echo '{"moves": []}'; done"#);
    assert_eq!(enter(&sandbox, "sh log.sh", 60).0, 0);
    let heard: Vec<serde_json::Value> =
        sandbox.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (start, reports) = heard.split_first().unwrap();
    assert!(start["type"] == "start" && start["protocol"] == 1 && start["seed"].is_u64());
    assert_eq!(reports.len(), 20);
    for (second, report) in (0..).zip(reports) {
        assert!(report["type"] == "report" && report["time_s"] == f64::from(second));
        let patches = report["patches"].as_array().unwrap().iter();
        assert_eq!(patches.map(|patch| patch["players"].as_u64().unwrap()).sum::<u64>(), 300);
    }
    let manual = include_str!("../../../docs/policies.md");
    let world = &start["world"];
    for part in [start, world, &world["cells"][0], &start["regions"][0], &start["patches"][0]] {
        for field in part.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{field}`")), "{field} is not documented");
        }
    }
}

#[test]
fn a_crash_a_hang_or_a_bad_plan_fails_that_run_alone_and_says_why() {
    let replying = |reply: &str| format!("while read -r line; do echo '{reply}'; done");
    let cases = [
        ("read -r line; exit 3".into(), "ended without a reply (exit status: 3)"),
        (r#"read -r line; echo '{"moves": []}'"#.into(), "ended without a reply"),
        ("exec sleep 600".into(), "timed out"),
        (format!("{IDLE}; exec sleep 600"), "timed out"),
        (format!("{IDLE}; exit 4"), "failed after its last reply (exit status: 4)"),
        (format!("{IDLE}; seq 30000"), "wrote \"1\" unasked"),
        (r#"while read -r line; do echo '{"moves": []}'; echo '{"moves": []}'; done"#.into(), "unasked"),
        (replying("thinking..."), "replied \"thinking...\""),
        (replying(r#"{"moves": [[0, -1]]}"#), "was due"),
        (replying(r#"{"moves": [[999999, 0]]}"#), "moves patch 999999"),
        (replying(r#"{"moves": [[0, 4]]}"#), "names region 4"),
        (replying(r#"{"moves": [[0, 1], [0, 2]]}"#), "twice"),
        (replying(r#"{"protocol": 2, "moves": []}"#), "speaks protocol 2"),
    ];
    for (script, reason) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("policy.sh", &script);
        let (status, run) = enter(&sandbox, "sh policy.sh", if reason == "timed out" { 1 } else { 60 });
        assert!(
            status == 1 && run["status"] == "failed" && run["error"].contains(reason),
            "{script}: {run:?}"
        );
        let last = sandbox.table("out/leaderboard.csv").pop().unwrap();
        assert_eq!([&last["unfinished"], &last["overloaded_share"]], ["1", ""]);
    }
    let (status, run) = enter(&Sandbox::new(), "./absent", 60);
    assert!(status == 1 && run["error"].contains("cannot start"), "{run:?}");
}

#[test]
fn a_program_has_the_timeout_to_save_its_model() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.sh", &format!("{IDLE}; sleep 2; echo whole > model"));
    assert_eq!(enter(&sandbox, "sh policy.sh", 60).0, 0);
    assert_eq!(sandbox.read("model"), "whole\n");
}

#[test]
fn a_stored_error_is_short_and_printable_and_holds_nothing_of_the_command_line() {
    let long = "x".repeat(1_000_000);
    let replies = [
        format!(r#"{{"moves": "{long}"}}"#),
        format!(r#"{{"\u001b[2J\ufffe\n{long}": 1}}"#),
        format!("\u{1b}[2J\u{fffe}\u{9b}\r{long}"),
    ];
    let cases = replies.iter().map(|reply| ("env KEY=hush sh policy.sh", reply.as_str()));
    for (command, reply) in cases.chain([("KEY=hush sh policy.sh", "")]) {
        let sandbox = Sandbox::new();
        sandbox.write("reply", &format!("{reply}\n"));
        sandbox.write("policy.sh", "while read -r line; do cat reply; done");
        let (status, run) = enter(&sandbox, command, 60);
        let error = &run["error"];
        assert!(status == 1 && (50..400).contains(&error.len()), "{}", error.len());
        assert!(error.chars().all(|it| (' '..='~').contains(&it)) && !error.contains("hush"), "{error:?}");
    }
}

/// The program and its child hold hexpeer's standard error, which ends only when all three have.
#[cfg(unix)]
#[test]
fn a_program_and_its_children_end_with_hexpeer_even_if_that_is_killed() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.write("town.ron", TOWN);
        let rest = if is_killed { "sleep 100" } else { IDLE };
        sandbox.write("policy.sh", &format!("trap '' HUP INT TERM; sleep 100 & touch started; {rest}"));
        let mut command =
            sandbox.command("compare town.ron --policies Static --policy-timeout-s 100 --out out");
        command.args(["--policy-command", "sh policy.sh"]).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut hexpeer = command.spawn().unwrap();
        while !sandbox.path("started").exists() {
            assert!(hexpeer.try_wait().unwrap().is_none() || sandbox.path("started").exists());
            std::thread::sleep(Duration::from_millis(10));
        }
        if is_killed {
            hexpeer.kill().unwrap();
        }
        let (ended, end) = std::sync::mpsc::channel();
        std::thread::spawn(move || ended.send(hexpeer.wait_with_output().unwrap().status));
        assert_eq!(end.recv_timeout(Duration::from_secs(50)).unwrap().success(), !is_killed);
    }
}

#[test]
fn no_file_can_start_a_program() {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    let variant = |label: &str| {
        format!(r#"(scenario: "town.ron", vary: [Variants(name: "policy", variants: [(label: "{label}")])])"#)
    };
    let files = [
        (r#"(balancer: Command("touch started"))"#.into(), 2),
        (r#"(balancer: "touch started")"#.into(), 2),
        (r#"(policy_command: "touch started")"#.into(), 2),
        (r#"(scenario: "town.ron", vary: [Values(key: "balancer", values: ["touch started"])])"#.into(), 2),
        // A command's label is its command line, but a label is never a command.
        (variant("touch started"), 0),
    ];
    for (at, (text, status)) in files.into_iter().enumerate() {
        sandbox.write("given.ron", &text);
        sandbox.exits(status, &format!("compare given.ron --out out{at}"));
        assert!(!sandbox.path("started").exists(), "{text}");
    }
    enter(&sandbox, "touch started", 60);
    assert!(sandbox.path("started").exists());
}
