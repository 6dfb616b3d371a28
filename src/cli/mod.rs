//! The command line: one file for each subcommand. Nothing else prints or exits.

#[macro_use]
mod output;

pub mod batch;
pub mod calibrate;
mod capacity;
mod check;
mod compare;
pub mod hooks;
mod inspect;
mod list;
mod merge;
mod options;
mod plot;
mod programs;
mod progress;
mod report;
pub mod run;
mod show;
pub mod sweep;
pub mod tune;
mod verify;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, Parser, Subcommand};
use hexpeer::experiment::ExperimentError;

const EXAMPLES: &str = "\
Examples:
  hexpeer run --set players.count=50k --set architecture=Zoned
  hexpeer sweep default --vary players.count=1k..64k:x2 --seeds 3 --out out/curve
  hexpeer capacity default --set architecture=ClientServer --require 'delay_p99_ms<=150'
  hexpeer check out/curve --baseline baseline

Exit status: 0 done; 1 a check or a run failed; 2 bad input.";

/// Simulates the architectures of massively multiplayer online games.
#[derive(Parser)]
#[command(name = "hexpeer", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate one scenario
    Run(run::Args),
    /// Simulate every combination of some settings
    Sweep(sweep::Args),
    /// Find the largest player count that meets some requirements
    Capacity(capacity::Args),
    /// Compare a sweep with a baseline, and with its experiment's expectations
    Check(check::Args),
    /// Rank balancing policies on identical worlds
    Compare(compare::Args),
    /// Search a policy's settings on some workloads, and report on others
    Tune(tune::Args),
    /// Run a scenario under the fast network and the packet one, and compare them
    Verify(verify::Args),
    /// Fit a scenario's costs to load tests of a real server, and predict others
    Calibrate(calibrate::Args),
    /// Turn a result folder into one HTML page, and its charts into SVG files
    Report(report::Args),
    /// Draw a sweep's metric as a figure or a table for a paper
    Plot(plot::Args),
    /// Join the folders of a sweep's shards
    Merge(merge::Args),
    #[command(hide = true)]
    Work(work::Args),
    /// List what is built in, one a line
    List(list::Args),
    /// Validate a scenario, and print it with every default filled in
    Show(show::Args),
    /// Show what is understood of a trace, population curve, table of latencies, outage log or map
    Inspect(inspect::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a subcommand ended. `ExitCode::FAILURE` says that a check or a run failed, and that it has said why.
type Outcome = Result<ExitCode, ExperimentError>;

/// Success if `passed`, and otherwise exit status 1.
fn status(passed: bool) -> Outcome {
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The file that starts this command, for the runs that need a process of their own.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// The binary calls this, and so does the Python package's script, whose process is an interpreter.
pub fn main(arguments: impl IntoIterator<Item = OsString>, program: Option<PathBuf>) -> ExitCode {
    program.map(|program| PROGRAM.set(program));
    let outcome = match Cli::parse_from(arguments).command {
        Command::Run(args) => run::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Capacity(args) => capacity::run(args),
        Command::Check(args) => check::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Tune(args) => tune::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Calibrate(args) => calibrate::run(args),
        Command::Report(args) => report::run(args),
        Command::Plot(args) => plot::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Work(args) => work::run(args),
        Command::List(args) => list::run(args),
        Command::Show(args) => show::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hexpeer", &mut script);
            say!("{}", String::from_utf8_lossy(&script).trim_end());
            status(true)
        }
    };
    match outcome.and_then(|code| output::finish().map(|()| code)) {
        Ok(code) => code,
        Err(error) => {
            tell!("error: {error}");
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}
