//! `hexpeer plot`

use std::path::PathBuf;

use hexpeer::experiment::Results;
use hexpeer::internal::Plot;

use super::{Outcome, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer plot out/curve --x players.count --y delay_p99_ms --by architecture --out delay.pdf
  hexpeer plot out/curve --x players.count --y delay_p99_ms --by architecture --against ClientServer --out gain.tex

It prints what a caption should say.";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Scale {
    Linear,
    Log,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A sweep's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A setting that it varied
    #[arg(long, value_name = "KEY")]
    x: String,
    /// A name from `hexpeer list metrics`
    #[arg(long, value_name = "METRIC")]
    y: String,
    /// Another varied setting, which gets a curve for each value
    #[arg(long, value_name = "KEY")]
    by: Option<String>,
    /// Keep only the points with this value
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = pair)]
    only: Vec<(String, String)>,
    /// Show paired differences from this value of --by, or else of --x, and test them
    #[arg(long, value_name = "VALUE")]
    against: Option<String>,
    /// [default: log, if the values are above 0 and span a factor of 3]
    #[arg(long)]
    x_scale: Option<Scale>,
    /// [default: the same, but linear for shares and differences]
    #[arg(long)]
    y_scale: Option<Scale>,
    /// In place of the setting's name
    #[arg(long, value_name = "TEXT")]
    x_label: Option<String>,
    /// In place of the metric's name
    #[arg(long, value_name = "TEXT")]
    y_label: Option<String>,
    /// [default: none]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Text has 8 points at any size [default: 85, one column]
    #[arg(long, value_name = "MM")]
    width_mm: Option<f64>,
    /// [default: by the width]
    #[arg(long, value_name = "MM")]
    height_mm: Option<f64>,
    /// A figure, .svg or .pdf, or a table, .tex or .md
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that this command did not write
    #[arg(long)]
    overwrite: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().into(), value.trim().into()))
        .ok_or("expected KEY=VALUE")
}

pub fn run(args: Args) -> Outcome {
    let mut plot = Plot::new(args.x, args.y);
    (plot.by, plot.only, plot.against, plot.overwrite) = (args.by, args.only, args.against, args.overwrite);
    plot.is_log = [args.x_scale, args.y_scale].map(|scale| scale.map(|it| it == Scale::Log));
    (plot.labels, plot.title) = ([args.x_label, args.y_label], args.title);
    (plot.width_mm, plot.height_mm) = (args.width_mm, args.height_mm);
    plot.write(&Results::load(&args.folder)?, &args.out)?.iter().for_each(|line| say!("{line}"));
    say!("It is in {}", args.out.display());
    status(true)
}
