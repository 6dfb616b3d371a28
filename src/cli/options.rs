//! Options that several subcommands share.

use std::path::{Path, PathBuf};

use hexpeer::experiment::ExperimentError;
use hexpeer::internal::{Rerun, parse_number};
use hexpeer::scenario::{Draft, Override};

#[derive(clap::Args)]
pub struct Changes {
    /// Change a setting: a dotted path and a RON value, such as players.count=10k or balancer=Static
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Override>,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// In rerunning a result: a folder in which to look for its input files
    #[arg(long, value_name = "DIR")]
    pub inputs: Vec<PathBuf>,
}

impl Changes {
    pub fn overrides(&self) -> Vec<Override> {
        let seed = self.seed.map(|seed| Override::new("seed", &seed.to_string()));
        self.set.iter().cloned().chain(seed).collect()
    }

    /// Loads a scenario, or a stored run's, and applies the changes.
    pub fn draft(&self, scenario: &Path) -> Result<Draft, ExperimentError> {
        Rerun::scenario(scenario, &self.overrides(), &self.inputs)
    }
}

#[derive(clap::Args)]
pub struct Threads {
    /// Threads to use; results do not depend on it [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

/// Parses a count above 0, which may be written `10k` or `1e6`.
pub fn count(text: &str) -> Result<u64, String> {
    let whole = parse_number(text).filter(|number| number.fract() == 0.0 && (1.0..1e19).contains(number));
    whole
        .map(|number| number as u64)
        .ok_or_else(|| "expected a whole number above 0, such as 500, 10k or 1M".into())
}
