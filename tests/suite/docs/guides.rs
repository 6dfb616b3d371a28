//! Each guide is followed word for word.

use std::fs;
use std::process::Command;

use super::root;
use crate::cli::sandbox::Sandbox;

/// Saves each `ron` or `csv` block that begins with a file's name, and runs each `hexpeer` line of the `sh` blocks.
fn follow(pages: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("examples/policy.py", &fs::read_to_string(root().join("examples/policy.py")).unwrap());
    let read = |page: &&str| fs::read_to_string(root().join("docs").join(page)).unwrap();
    let text: String = pages.iter().map(read).collect();
    let has_python = Command::new("python3").arg("--version").output().is_ok();
    for block in text.split("```").skip(1).step_by(2) {
        if let Some((file, _)) =
            ["ron\n// ", "csv\n# "].iter().find_map(|start| block.strip_prefix(start)?.split_once('\n'))
        {
            sandbox.write(file, &block["ron\n".len()..]);
        }
        let script = block.strip_prefix("sh\n").unwrap_or_default().replace("\\\n", " ");
        for line in script.lines().filter(|line| has_python || !line.contains("python3")) {
            let Some(arguments) = line.strip_prefix("hexpeer ") else { continue };
            let output = sandbox.command("").args(shlex::split(arguments).unwrap()).output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.status.code(), Some(line.ends_with("# fails").into()), "{line}\n{said}");
        }
    }
    sandbox
}

#[test]
fn making_a_first_run_and_sweeping_its_player_count() {
    let sandbox = follow(&["scenarios.md", "sweeps.md"]);
    assert!(sandbox.path("out/first/report.html").is_file());
    assert_eq!(sandbox.table("out/curve/points.csv").len(), 15);
    assert!(sandbox.path("out/curve/report.html").is_file());
    assert_eq!(sandbox.json("out/capacity/capacity.json")["limited_by"], "server_uplink");
}

#[test]
fn benchmarking_a_policy() {
    let sandbox = follow(&["policies.md"]);
    assert!(
        fs::read_dir(sandbox.path("out")).unwrap().any(|it| it
            .unwrap()
            .path()
            .join("leaderboard.csv")
            .is_file())
    );
}

#[test]
fn gating_a_curve() {
    let sandbox = follow(&["ci.md"]);
    assert!(sandbox.read("out/heavier/check.md").contains("server_out_bytes_per_s"));
}

#[test]
fn going_from_a_load_test_to_a_capacity() {
    let limit = follow(&["calibration.md"]).json("out/limit/capacity.json");
    let [low, high] = [0, 1].map(|end| limit["range"][end].as_u64().unwrap());
    assert!((low..high).contains(&limit["players"].as_u64().unwrap()) && high < 2 * low, "{limit}");
}

#[test]
fn making_a_figure_for_a_paper() {
    let sandbox = follow(&["reports.md"]);
    assert!(sandbox.path("delay.pdf").is_file() && sandbox.read("gain.tex").contains("p $<$ 0.001"));
}
