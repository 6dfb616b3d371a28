//! `hexpeer verify`

use std::path::{Path, PathBuf};
use std::time::Duration;

use hexpeer::experiment::{Experiment, ExperimentError, Results, Runner, Sweep};
use hexpeer::internal::{Verification, rounded};
use indicatif::HumanDuration;

use super::batch::{self, BatchArgs};
use super::options::{Changes, count};
use super::programs::Programs;
use super::{Outcome, hooks, output, run, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer verify my-game.ron --set players.count=2k --out out/verify

Exit status: 0 the networks agree; 1 they do not, or a run failed; 2 bad input.";

/// What one core follows in a second, for a guess at the time.
const PACKETS_PER_S: f64 = 3e6;
/// A longer wait is announced.
const PATIENCE_S: f64 = 60.0;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A RON file, or a name from `hexpeer list presets`
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    programs: Programs,
    /// Replications under each network, with seeds counting up from the scenario's
    #[arg(long, value_name = "N", value_parser = count, default_value_t = Verification::SEEDS)]
    seeds: u64,
    /// The folder for the results [default: a new one under out/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: Args) -> Outcome {
    let draft = args.changes.draft(&args.scenario)?;
    let name = format!("verify-{}", draft.source_name());
    let mut experiment = Experiment::new(draft);
    (experiment.seeds, experiment.policy) = (args.seeds, args.programs.one()?);
    let sweep = Verification::plan(experiment)?;
    let folder = match args.out {
        None if !args.batch.dry_run => run::new_folder(&name)?,
        given => given.unwrap_or_default(),
    };
    announce(&sweep, &folder, args.batch.threads())?;
    match batch::execute(&args.batch, &sweep, &folder)? {
        Some(tally) if tally.missing == 0 => conclude(&folder),
        tally => status(tally.is_none_or(|tally| tally.failed == 0)),
    }
}

/// Says so first if the packet runs will take long.
fn announce(sweep: &Sweep, folder: &Path, threads: usize) -> Result<(), ExperimentError> {
    let runs = Runner::default().missing(sweep, folder).iter().filter(|(point, _)| *point == 1).count();
    let (size, time) = (sweep.sizes()[1], sweep.scenario(1)?.time);
    let wait_s = runs.div_ceil(threads) as f64 * size.packets as f64 / PACKETS_PER_S;
    if wait_s <= PATIENCE_S {
        return Ok(());
    }
    // One significant figure is enough for a suggestion.
    let cut = |amount: f64| {
        let amount = amount * PATIENCE_S / wait_s;
        let unit = 10_u64.pow((amount as u64).max(1).ilog10()) as f64;
        (amount / unit).floor() * unit
    };
    let mut ways = vec![format!("--set players.count={}", cut(size.players as f64).max(2.0))];
    if cut(time.duration_s) >= time.warmup_s + 2.0 {
        ways.insert(0, format!("--set time.duration_s={}", cut(time.duration_s)));
    }
    tell!(
        "Each packet run has about {} million packets, so all will take about {}. For an answer within a minute, try {}.",
        rounded(size.packets as f64 / 1e6),
        HumanDuration(Duration::try_from_secs_f64(wait_s).unwrap_or(Duration::from_secs(u32::MAX.into()))),
        ways.join(" or ")
    );
    Ok(())
}

/// Prints a folder's two networks side by side, and writes its report.
pub fn conclude(folder: &Path) -> Outcome {
    let verification = Verification::of(&Results::load(folder)?)?;
    let mut rows =
        vec![["metric", "Fast", "Packets", "error", "noise", "allowed", ""].map(String::from).to_vec()];
    for (name, likeness) in verification.rows() {
        let values = [likeness.fast, likeness.packets].map(|value| value.map_or("none".into(), rounded));
        let verdict = likeness.verdict.map_or("", |verdict| verdict.words()).into();
        rows.push(
            [name.into()].into_iter().chain(values).chain(likeness.in_words(name)).chain([verdict]).collect(),
        );
    }
    say!("");
    output::table(&rows);
    say!("\n{}\n\nThe figures are in {}", verification.finding(), folder.join("verify.json").display());
    hooks::write_report(folder)?;
    status(verification.agrees)
}
