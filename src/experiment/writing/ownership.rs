//! Telling hexpeer's files from a user's own of the same name. It goes by their contents, which any copy keeps.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::experiment::error::{Done, refuse};

/// How a resolved scenario begins.
pub const SCENARIO_SIGNATURE: &str = "// Resolved by hexpeer";
const HEAD_BYTES: u64 = 1 << 16;

/// Each file's name, and text near its start that every release has written.
const SIGNATURES: &[(&str, &[&str])] = &[
    ("areas.csv", &["area,hosts,samples,delay_mean_ms,"]),
    ("calibration.json", &["\n  \"confounded\": "]),
    ("capacity.json", &["\n  \"limited_by\": "]),
    ("check.json", &["\n  \"has_baseline\": "]),
    ("check.md", &["\n\nThe check passed: ", "\n\nThe check FAILED: "]),
    ("check.xml", &["\" errors=\"0\">\n<testsuite name=\""]),
    ("decision_times.csv", &["policy,decision_ms_per_tick"]),
    ("differences.csv", &["metric,along,against,same_players,"]),
    ("experiment.json", &["\n  \"model_version\": "]),
    ("fit.csv", &["_error,largest_error\n"]),
    ("groups.csv", &["seed,group,samples,delay_mean_ms,"]),
    ("hosts.csv", &["host,kind,area,working_share,players_mean,"]),
    ("leaderboard.csv", &["policy,baseline,runs,unfinished,pareto,"]),
    ("points.csv", &["runs,players_mean,players_mean_low,"]),
    ("predictions.csv", &["_high,times_heaviest_test,unfit\n"]),
    ("provenance.json", &["\n  \"hexpeer\": "]),
    ("replay.json", &["\"tile_radius_m\":"]),
    ("report.html", &["<p class=\"kind\">hexpeer · "]),
    ("runs.csv", &["seed,status,world_hash,state_hash,"]),
    ("scenario.ron", &[SCENARIO_SIGNATURE]),
    ("sensitivity.csv", &["metric,setting,alone,alone_low,"]),
    ("summary.json", &["\n  \"state_hash\": "]),
    ("ticks.csv", &["tick,time_s,players_mean,"]),
    ("timing.json", &["\n  \"player_ticks_per_s\": "]),
    ("tuning.json", &["\n  \"held_out\": "]),
    ("verify.json", &["\n  \"agrees\": "]),
    ("workloads.csv", &["policy,baseline,runs,unfinished,pareto,"]),
    ("yardstick.json", &["\n  \"fewest_moves\": "]),
];

/// Ends each chart. It holds the name, so that a renamed copy is the user's.
pub fn chart_signature(path: &Path) -> String {
    format!("<!-- hexpeer chart: {} -->\n", path.file_stem().unwrap_or_default().display())
}

/// Whether hexpeer wrote a file; `None` if there is none, or hexpeer writes none of that name.
fn verdict(path: &Path) -> Option<bool> {
    let name = path.file_name()?.to_str()?;
    let known = SIGNATURES.iter().find(|(known, _)| *known == name);
    let head = || {
        let mut bytes = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let text: io::Result<String> = match known {
        None if !name.ends_with(".svg") => return None,
        _ if !path.metadata().ok()?.is_file() => return Some(false),
        None => fs::read_to_string(path),
        Some(_) => head(),
    };
    let text = match text {
        // A committed baseline may have been checked out with other line endings.
        Ok(text) => text.replace("\r\n", "\n"),
        Err(error) => return (error.kind() != io::ErrorKind::NotFound).then_some(false),
    };
    let Some((_, signatures)) = known else { return Some(text.ends_with(&chart_signature(path))) };
    // Release 0.1.0 did not sign its scenarios.
    let is_resolved = || text.starts_with("(\n    name: ") && is_ours(&path.with_file_name("ticks.csv"));
    Some(signatures.iter().any(|it| text.contains(it)) || (name == "scenario.ron" && is_resolved()))
}

pub fn is_result_name(path: &Path) -> bool {
    SIGNATURES.iter().any(|(name, _)| path.ends_with(name))
}

pub fn is_ours(path: &Path) -> bool {
    verdict(path) == Some(true)
}

/// Whether a user's own file has the name of a result file.
pub fn is_foreign(path: &Path) -> bool {
    verdict(path) == Some(false)
}

/// Refuses to go on if writing these files would replace a user's own.
pub fn ensure_ours(folder: &Path, names: &[impl AsRef<Path>]) -> Done {
    match names.iter().map(|name| folder.join(name)).find(|path| is_foreign(path)) {
        Some(path) => {
            refuse(format!("hexpeer did not write {}; move it, or choose another folder", path.display()))
        }
        None => Ok(()),
    }
}
