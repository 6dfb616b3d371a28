//! `hexpeer work`, which a sweep starts for each Slurm task and for each run whose cost it measures.

use std::path::PathBuf;

use hexpeer::internal::started_in;

use super::batch::Resources;
use super::progress::Meter;
use super::{Outcome, hooks, status};

#[derive(clap::Args)]
pub struct Args {
    /// The sweep's folder
    folder: PathBuf,
    /// The folder of runs to do
    queue: PathBuf,
    /// This task's number, from 0
    #[arg(long, default_value_t = 0)]
    task: usize,
    /// How many tasks share the queue
    #[arg(long, default_value_t = 1)]
    tasks: usize,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Outcome {
    let meter = Meter::new();
    let mut runner = args.resources.runner(&meter);
    hooks::record_replays(&mut runner, &started_in(&args.folder)?);
    status(runner.work(&args.folder, &args.queue, args.task, args.tasks)?)
}
