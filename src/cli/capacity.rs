//! `hexpeer capacity`

use std::path::{Path, PathBuf};

use hexpeer::experiment::{Event, ExperimentError, Requirement};
use hexpeer::internal::CapacitySearch;

use super::batch::Resources;
use super::options::{Changes, count};
use super::programs::Programs;
use super::progress::Meter;
use super::{Outcome, hooks, output, status};

const EXAMPLES: &str = "\
Example:
  hexpeer capacity default --set architecture=ClientServer --require 'delay_p99_ms<=150' --out out/capacity

Delay covers only what arrives, so lost, unserved, queued, withheld and slowed players are bounded at 1% each, and
served_share at 0.95, unless you bound them yourself. The exit status is 1 if no count passes.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A RON file, or a name from `hexpeer list presets`
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// A bound that must hold, such as 'delay_p99_ms<=150'
    #[arg(long, value_name = "METRIC<=VALUE", required = true, num_args = 1)]
    require: Vec<Requirement>,
    /// The smallest count to try
    #[arg(long, value_name = "N", default_value = "2", value_parser = count)]
    min: u64,
    /// The largest count to try
    #[arg(long, value_name = "N", default_value = "1M", value_parser = count)]
    max: u64,
    /// Stop when a count that passes and one that fails are this share apart
    #[arg(long, value_name = "SHARE", default_value_t = 0.001)]
    precision: f64,
    /// Replications near the limit, all of which must pass
    #[arg(long, value_name = "N", default_value_t = CapacitySearch::SEEDS, value_parser = count)]
    seeds: u64,
    /// Keep capacity.json and the runs in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Outcome {
    let mut search = CapacitySearch::new(args.changes.draft(&args.scenario)?, args.require);
    (search.least, search.most, search.precision, search.seeds) =
        (args.min, args.max, args.precision, args.seeds);
    search.policy = args.programs.one()?;
    execute(&search, args.out.as_deref(), &args.resources)
}

/// Searches, and says what it found. Without a folder, nothing is kept.
pub fn execute(search: &CapacitySearch, out: Option<&Path>, resources: &Resources) -> Outcome {
    let scratch;
    let folder = match out {
        Some(folder) => folder,
        None => {
            scratch = tempfile::tempdir().map_err(ExperimentError::io(&std::env::temp_dir()))?;
            scratch.path()
        }
    };
    let meter = Meter::new();
    let mut runner = resources.runner(&meter);
    // How many counts remain is not known, so a line for each stands in for a bar.
    runner.listener = Box::new(|event| {
        if let Event::Notice(text) = event {
            tell!("{text}");
        }
    });
    let capacity = search.run(&runner, folder)?;
    say!("{}", capacity.finding);
    output::notes(&capacity.notes);
    if out.is_some() {
        say!("Results are in {}", folder.join("capacity.json").display());
        hooks::write_report(folder)?;
    }
    status(capacity.players.is_some())
}
