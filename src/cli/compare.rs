//! `hexpeer compare`

use std::path::{Path, PathBuf};

use hexpeer::experiment::compare::{Comparison, Leaderboard};
use hexpeer::experiment::{Experiment, ExperimentError};
use hexpeer::internal::{Pool, Yardstick, split_values};

use super::batch::{self, BatchArgs};
use super::options::{Changes, count};
use super::programs::Programs;
use super::{Outcome, hooks, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer compare suite/flash-crowd --policies 'Static,KdTree,Central(target: 0.7),Adaptive' --seeds 3 --out out/crowd
  hexpeer compare experiments/arena --out out/arena
  hexpeer compare suite/herd --policies Adaptive --policy-command 'python3 my_policy.py' --out out/mine

Running the same command again does only the runs that are missing, and those of policy commands.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario or an experiment: a RON file, or a name from `hexpeer list presets` or `list experiments`
    experiment: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// Names from `hexpeer list policies`, with or without settings [default: the experiment's, or all; on
    /// one scenario, none beside a --policy-command]
    #[arg(long, value_name = "A,B,...|all")]
    policies: Vec<String>,
    #[command(flatten)]
    programs: Programs,
    /// The policy that differences are taken from [default: Static, or else the first]
    #[arg(long, value_name = "POLICY")]
    baseline: Option<String>,
    /// Also find the fewest moves that one who knew the future would need, at one more run for each workload
    #[arg(long)]
    yardstick: bool,
    /// Replications, with seeds counting up from the scenario's [default: the experiment's, or 1]
    #[arg(long, value_name = "N", value_parser = count)]
    seeds: Option<u64>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: Args) -> Outcome {
    let mut experiment = Experiment::load(&args.experiment)?;

    experiment.set.extend(args.changes.overrides());
    experiment.seeds = args.seeds.unwrap_or(experiment.seeds);
    let is_arena = !experiment.axes.is_empty();
    let mut comparison = Comparison::new(experiment);
    comparison.baseline = args.baseline;
    let programs = args.programs.all()?;
    if args.policies.is_empty() && (programs.is_empty() || is_arena) {
        comparison.enter_listed();
    }
    for policy in args.policies.iter().flat_map(|list| split_values(list)) {
        comparison.enter(policy);
    }
    programs.into_iter().for_each(|policy| _ = comparison.enter_policy(policy));
    let folder = args.out.unwrap_or_default();
    let sweep = comparison.plan()?;
    let Some(tally) = batch::execute(&args.batch, &sweep, &folder)? else { return status(true) };
    if args.yardstick {
        Pool::new(args.batch.threads())?.run(0, || Yardstick::measure(&sweep, &folder))?;
    }
    print(&folder)?;
    hooks::write_report(&folder)?;
    status(tally.failed == 0)
}

/// Prints a folder's leaderboard.
pub fn print(folder: &Path) -> Result<(), ExperimentError> {
    let leaderboard = Leaderboard::load(folder)?;
    say!("\n{leaderboard}");
    Yardstick::load(folder).iter().for_each(|yardstick| say!("{yardstick}"));
    say!("\nThe leaderboard is in {}", folder.join("leaderboard.csv").display());
    if leaderboard.workloads.len() > 1 {
        say!(
            "Its figures are means over {} workloads; workloads.csv has each alone.",
            leaderboard.workloads.len()
        );
    }
    Ok(())
}
