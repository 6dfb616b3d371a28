//! What the subcommands that do many runs share.

use std::path::Path;
use std::time::Duration;

use hexpeer::experiment::{Event, ExperimentError, Runner, Shard, Sweep, Tally};
use hexpeer::internal::{Slurm, parse_number, rounded};

use super::hooks;
use super::options::{Threads, count};
use super::output::{self, bytes};
use super::progress::Meter;

#[derive(clap::Args)]
pub struct Resources {
    #[command(flatten)]
    threads: Threads,
    /// The memory that runs may use at once, such as 8G [default: 90% of what is free]
    #[arg(long, value_name = "BYTES", value_parser = memory)]
    memory: Option<u64>,
}

pub fn memory(text: &str) -> Result<u64, &'static str> {
    let amount = parse_number(text.to_uppercase().trim_end_matches('B')).filter(|amount| *amount >= 1e6);
    amount.map(|amount| amount as u64).ok_or("expected a size of 1M or more, such as 500M or 8G")
}

impl Resources {
    /// A runner that shows its progress on `meter`.
    pub fn runner<'a>(&self, meter: &'a Meter) -> Runner<'a> {
        let mut runner = Runner::default();
        runner.threads = self.threads.count();
        runner.memory_bytes = self.memory.unwrap_or(runner.memory_bytes);
        runner.program = super::PROGRAM.get().cloned();
        runner.listener = Box::new(|event| match event {
            Event::Progress { ended, total, share, .. } => {
                meter.show(share, || format!("{ended} of {total} runs"))
            }
            Event::Failed { run, reason, .. } => meter.tell(&format!("failed: {run}: {reason}")),
            Event::Notice(text) => meter.tell(text),
            _ => {}
        });
        runner
    }
}

#[derive(clap::Args)]
pub struct BatchArgs {
    #[command(flatten)]
    resources: Resources,
    /// List the runs and their memory, and do none
    #[arg(long)]
    pub dry_run: bool,
    /// Do only part I of N, counted from 1; `hexpeer merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Submit the runs to Slurm as a job array, and wait for them
    #[arg(long, conflicts_with_all = ["threads", "memory"])]
    slurm: bool,
    /// The most tasks in the array; each then does several runs [default: 1000]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = count)]
    slurm_tasks: Option<u64>,
    /// The most tasks that run at once [default: as many as the cluster allows]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = count)]
    slurm_at_once: Option<u64>,
    /// How long the shared file system may take to show a new file [default: 90]
    #[arg(long, value_name = "SECONDS", requires = "slurm")]
    slurm_latency_s: Option<u32>,
    /// Options for sbatch, such as -- --partition=short --cpus-per-task=4
    #[arg(last = true, value_name = "SBATCH_OPTION", requires = "slurm")]
    sbatch: Vec<String>,
}

impl BatchArgs {
    pub fn threads(&self) -> usize {
        self.resources.threads.count()
    }

    /// The resources, unless an option asks for more than runs on this machine.
    pub fn resources_alone(&self) -> Option<&Resources> {
        (!self.dry_run && self.shard.is_none() && !self.slurm).then_some(&self.resources)
    }
}

/// Does the runs that `folder` lacks and says how they went. After a dry run there is no tally.
pub fn execute(args: &BatchArgs, sweep: &Sweep, folder: &Path) -> Result<Option<Tally>, ExperimentError> {
    let meter = Meter::new();
    let mut runner = args.resources.runner(&meter);
    runner.shard = args.shard;
    hooks::record_replays(&mut runner, sweep.manifest());
    if args.dry_run {
        list(&runner, sweep, folder);
        return Ok(None);
    }
    let tally = if args.slurm {
        let mut slurm = Slurm::default();
        slurm.options.clone_from(&args.sbatch);
        slurm.most_tasks = args.slurm_tasks.map_or(slurm.most_tasks, |tasks| tasks as usize);
        slurm.most_at_once = args.slurm_at_once.map(|tasks| tasks as usize);
        slurm.latency =
            args.slurm_latency_s.map_or(slurm.latency, |seconds| Duration::from_secs(seconds.into()));
        slurm.run(&runner, sweep, folder)
    } else {
        runner.run(sweep, folder)
    };
    drop(runner);
    drop(meter);
    if let Err(ExperimentError::Io { .. }) = tally {
        tell!("Finished runs are kept, and the same command will do the rest.");
    }
    let tally = tally?;
    print_tally(&tally);
    Ok(Some(tally))
}

pub fn print_tally(tally: &Tally) {
    let Tally { finished, tried, failed, missing, .. } = *tally;
    let parts = [
        ((finished + failed).saturating_sub(tried), "already stored"),
        (failed, "FAILED"),
        (missing, "not done yet"),
    ];
    let parts: String = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"))
        .collect();
    say!("{finished} of {} runs finished{parts}.", finished + failed + missing);
    tally.notes.iter().for_each(|note| say!("Note: {note}"));
}

fn list(runner: &Runner<'_>, sweep: &Sweep, folder: &Path) {
    let (manifest, mut missing) = (sweep.manifest(), runner.missing(sweep, folder));
    missing.sort_unstable();
    let mut rows = vec![manifest.columns().chain(["seed", "ticks", "memory"]).map(String::from).collect()];
    for &(at, replication) in &missing {
        let (point, size) = (&manifest.points[at], sweep.sizes()[at]);
        let figures = [
            point.runs[replication].seed.to_string(),
            rounded(size.ticks as f64),
            bytes(size.memory_bytes as f64),
        ];
        rows.push(point.labels.iter().cloned().chain(figures).collect());
    }
    output::table(&rows);
    let total: usize = manifest.points.iter().map(|point| point.runs.len()).sum();
    let most = missing.iter().map(|&(at, _)| sweep.sizes()[at].memory_bytes).max().unwrap_or(0);
    say!(
        "\n{} of {total} runs to do. The largest needs about {} of memory.",
        missing.len(),
        bytes(most as f64)
    );
    if most > runner.memory_bytes {
        say!("That is more than the budget here, {}.", bytes(runner.memory_bytes as f64));
    }
}
