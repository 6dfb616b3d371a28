//! `hexpeer inspect`

use std::path::PathBuf;

use hexpeer::internal::{inspect, parse_settings};
use hexpeer::scenario::ScenarioError;

use super::{Outcome, output, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer inspect match.csv
  hexpeer inspect match.csv 'Table(time: \"tick\", seconds_per_unit: 0.05)'
  hexpeer inspect pings.csv 'Latency(unit: Seconds)'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A trace, population curve, table of latencies, outage log or map: a file or a folder
    file: PathBuf,
    /// Table, Ns2, BonnMotion, One, Opnet, Curve, Latency, Outages, MovingAi, Tiled or Mask, with settings as in a scenario's `format`
    /// [default: the one that the file shows]
    format: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let format = args.format.map(|text| parse_settings(&text, "FORMAT")).transpose()?;
    let facts = inspect(&args.file, format).map_err(ScenarioError::from)?;
    let rows = [("read as", facts.kind.to_owned())].into_iter().chain(facts.rows);
    output::table(&rows.map(|(subject, fact)| vec![subject.to_owned(), fact]).collect::<Vec<_>>());
    output::notes(facts.warnings);
    status(true)
}
