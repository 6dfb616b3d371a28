//! `hexpeer merge`

use std::path::PathBuf;

use hexpeer::internal::merge;

use super::{Outcome, batch, status, sweep};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hexpeer merge shards/* --out out/curve")]
pub struct Args {
    /// The folders that `hexpeer sweep --shard` wrote
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    /// The folder for the whole sweep
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let mut tally = merge(&args.shards, &args.out)?;
    tally.tried = tally.finished + tally.failed;
    batch::print_tally(&tally);
    sweep::conclude(&args.out)?;
    status(tally.failed + tally.missing == 0)
}
