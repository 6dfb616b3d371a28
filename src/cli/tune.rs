//! `hexpeer tune`

use std::path::PathBuf;

use hexpeer::experiment::Experiment;
use hexpeer::internal::{Tuned, Tuning, rounded};

use super::batch::Resources;
use super::options::{Changes, count};
use super::progress::Meter;
use super::{Outcome, compare, hooks, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer tune my-game.ron --policy Threshold --budget 200 --out out/tuned
  hexpeer run my-game.ron --set \"balancer=$(cat out/tuned/best.ron)\"

Running the same command again does only the runs that are missing.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario or an experiment: a RON file, or a name from `hexpeer list presets` or `list experiments`
    experiment: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// A name from `hexpeer list policies`, with or without the settings to beat
    #[arg(long, value_name = "NAME")]
    policy: String,
    /// The most runs to do, those on held-out workloads included
    #[arg(long, value_name = "RUNS", value_parser = count)]
    budget: u64,
    /// The folder for the results
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// List the ranges and the workloads, and do no runs
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Outcome {
    let mut experiment = Experiment::load(&args.experiment)?;
    experiment.set.extend(args.changes.overrides());
    let tuning = Tuning::plan(experiment, &args.policy, args.budget as usize)?;
    let ranges: Vec<_> = tuning.ranges().iter().map(ToString::to_string).collect();
    match ranges.is_empty() {
        true => say!("{} has no settings to search.", args.policy),
        false => say!("Searching {}.", ranges.join("; ")),
    }
    if args.dry_run {
        let [training, held_out] = tuning.cases().map(|cases| cases.join("\n  "));
        say!("Training on:\n  {training}\nHeld out:\n  {held_out}");
        return status(true);
    }
    let (folder, meter) = (args.out.unwrap_or_default(), Meter::new());
    let tuned = tuning.run(&args.resources.runner(&meter), &folder)?;
    drop(meter);
    compare::print(&folder)?;
    hooks::write_report(&folder)?;
    say!("\n{}\nThe settings are in {}", finding(&tuned), folder.join("best.ron").display());
    status(true)
}

/// The best settings, and how they fared on the held-out cases.
pub fn finding(tuned: &Tuned) -> String {
    let Tuned { best, runs, training, held_out, candidates, .. } = tuned;
    let verdict = match tuned.held_out_difference.map(|it| (it.mean, it.interval())) {
        _ if *best == tuned.given => "These are the settings that it came with.".into(),
        None => "A held-out run failed, so they are untested.".into(),
        Some((mean, interval)) => format!(
            "On {} held-out cases, in the table above, their cost less the given settings' is {}; {}.",
            held_out.len(),
            rounded(mean),
            match interval {
                Some((_, high)) if high < 0.0 => "they are surely better",
                Some((low, _)) if low > 0.0 => "they are surely WORSE there",
                _ => "that may be luck",
            }
        ),
    };
    format!(
        "Best of {} candidates, in {runs} runs on {} training cases: {best}\n{verdict}",
        candidates.len(),
        training.len()
    )
}
