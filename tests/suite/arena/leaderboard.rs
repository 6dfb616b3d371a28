//! `hexpeer compare`'s tables, worked out again from its runs.

use std::collections::{BTreeMap, BTreeSet};

use hexpeer::Simulation;
use hexpeer::balance::Policy;

use super::TOWN;
use crate::cli::sandbox::Sandbox;
use crate::engine::scenario;

type Row = BTreeMap<String, String>;

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}

fn compare(arguments: &str) -> (Vec<Row>, Vec<Row>) {
    let sandbox = Sandbox::new();
    sandbox.write("town.ron", TOWN);
    sandbox.ok(&format!("compare town.ron {arguments} --threads 1 --out out"));
    (sandbox.table("out/runs.csv"), sandbox.table("out/leaderboard.csv"))
}

#[test]
fn every_policy_sees_the_same_world_and_none_beats_the_bound() {
    let (runs, board) = compare("--seeds 2 --set players.sessions=Exponential(mean_s:60)");
    assert_eq!((runs.len(), board.len()), (2 * Policy::KINDS.len(), Policy::KINDS.len()));
    let worlds =
        runs.iter().map(|run| ["seed", "world_hash", "updates", "deliveries"].map(|name| &run[name]));
    let worlds: Vec<_> = worlds.collect::<BTreeSet<_>>().into_iter().collect();
    assert!(worlds.len() == 2 && worlds[0][1] != worlds[1][1], "{worlds:?}");
    for run in &runs {
        assert!(number(run, "utilisation_bound") <= number(run, "utilisation_peak"), "{run:?}");
    }
    let scores = |row: &Row| {
        ["overloaded_share", "host_to_host_bytes_per_s", "handoffs_chosen"].map(|name| number(row, name))
    };
    for row in &board {
        let ours = scores(row);
        let beats = |theirs: [f64; 3]| theirs != ours && (0..3).all(|at| theirs[at] <= ours[at]);
        assert_eq!(row["pareto"] == "false", board.iter().map(scores).any(beats), "{}", row["policy"]);
    }
    let least = board.iter().map(|row| scores(row)[0]).fold(1.0, f64::min);
    let place = |row: &Row| {
        let [overloaded, traffic, moves] = scores(row);
        (
            if overloaded <= least + 0.005 { 0.0 } else { overloaded },
            (traffic + 1.0) * (moves + 0.01 * number(row, "players_mean") + 1.0),
        )
    };
    assert!(
        board.is_sorted_by(|a, b| place(a) <= place(b)),
        "{:?}",
        board.iter().map(place).collect::<Vec<_>>()
    );
}

#[test]
fn intervals_are_students_over_differences_paired_by_seed() {
    let (runs, board) = compare("--policies Static,KdTree,Central --baseline KdTree --seeds 4");
    let values = |policy: &str, metric: &str| -> Vec<f64> {
        runs.iter().filter(|run| run["policy"] == policy).map(|run| number(run, metric)).collect()
    };
    for row in &board {
        for metric in ["overloaded_share", "host_to_host_bytes_per_s", "handoffs_walked"] {
            let pairs = values(&row["policy"], metric).into_iter().zip(values("KdTree", metric));
            let differences: Vec<f64> = pairs.map(|(ours, theirs)| ours - theirs).collect();
            let mean = differences.iter().sum::<f64>() / 4.0;
            let variance = differences.iter().map(|one| (one - mean).powi(2)).sum::<f64>() / 3.0;
            // From a table of Student's t: 97.5%, three degrees of freedom.
            let half = 3.182_446 * (variance / 4.0).sqrt();
            for (end, wanted) in [("", mean), ("_low", mean - half), ("_high", mean + half)] {
                let given = number(row, &format!("{metric}_diff{end}"));
                assert!((given - wanted).abs() <= 1e-4 * (mean.abs() + half), "{metric}{end} in {row:?}");
            }
        }
    }
    let fixed = board.iter().find(|row| row["policy"] == "Static").unwrap();
    assert!(number(fixed, "overloaded_share_diff_low") > 0.0);
}

#[test]
fn zoned_servers_are_balanced_by_adaptive_unless_told_otherwise() {
    let run = |policy: Option<Policy>| {
        let mut town = scenario(TOWN);
        town.balancer = policy;
        Simulation::new(&town).unwrap().run().unwrap()
    };
    let (unset, fixed) = (run(None), run(Some(Policy::Static(Default::default()))));
    assert_eq!(unset.state_hash, run(Some(Policy::Adaptive(Default::default()))).state_hash);
    assert!(unset.metric("overloaded_share").unwrap() < 0.05, "{unset:?}");
    assert!(fixed.metric("overloaded_share").unwrap() > 0.4, "{fixed:?}");
}
