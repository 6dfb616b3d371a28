//! `hexpeer calibrate`

use std::path::PathBuf;

use hexpeer::internal::{Calibration, Calibrator, ColumnName, rounded};

use super::batch::Resources;
use super::options::Changes;
use super::progress::Meter;
use super::{Outcome, hooks, output, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer calibrate my-server.ron tests.csv --predict planned.csv --out out/fit
  hexpeer calibrate my-server.ron tests.csv --column bots=players.count --column 'cpu=server_cpu_share:%' --out out/fit

Exit status: 0 done; 1 the model cannot fit the tests; 2 bad input, or too few tests.";

/// More predictions are for predictions.csv, not for a terminal.
const MOST_ROWS: usize = 30;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What the load tests have in common: a RON file, or a name from `hexpeer list presets`
    scenario: PathBuf,
    /// A row for each load test. Columns named by a setting's key set it, and those named by a metric were measured
    measurements: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// A table of the settings of load tests to predict
    #[arg(long, value_name = "TABLE")]
    predict: Option<PathBuf>,
    /// What a column of another name holds, and in what unit
    #[arg(long, value_name = "COLUMN=NAME[:UNIT]")]
    column: Vec<ColumnName>,
    /// The settings to fit [default: the costs and sizes of network.forwarding]
    #[arg(long, value_name = "KEY,KEY", value_delimiter = ',')]
    fit: Vec<String>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Outcome {
    let mut calibrator = Calibrator::new(args.changes.draft(&args.scenario)?, args.measurements);
    (calibrator.predict, calibrator.columns, calibrator.fit) = (args.predict, args.column, args.fit);
    let calibration = calibrator.run(&args.resources.runner(&Meter::new()), &args.out)?;
    print(&calibration);
    say!("\nThe fitted scenario is {}", args.out.join("scenario.ron").display());
    hooks::write_report(&args.out)?;
    status(true)
}

/// What must be said beside a fit.
pub fn notes(calibration: &Calibration) -> Vec<String> {
    let ignored = Some(calibration.ignored.join(", ")).filter(|names| !names.is_empty());
    let ignored = ignored.map(|names| format!("these columns are ignored: {names}"));
    ignored.into_iter().chain(calibration.notes.clone()).collect()
}

fn print(calibration: &Calibration) {
    let between = |(low, high): (f64, f64)| format!("{} to {}", rounded(low), rounded(high));
    calibration.finding().iter().for_each(|line| say!("{line}"));
    let mut rows = vec![["setting", "fitted", "90% interval", ""].map(String::from).to_vec()];
    for it in &calibration.fitted {
        rows.push(vec![
            it.key.clone(),
            rounded(it.value),
            between(it.interval),
            if it.is_determined { "" } else { "left open" }.into(),
        ]);
    }
    say!("");
    output::table(&rows);
    say!("");
    calibration.confounded.iter().for_each(|pair| say!("{}", pair.in_words()));
    output::notes(notes(calibration));

    for (nth, prediction) in calibration.predictions.iter().enumerate().take(MOST_ROWS) {
        let settings: Vec<_> =
            prediction.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        say!(
            "\nRow {}, at {} times the heaviest test's load: {}",
            nth + 1,
            rounded(prediction.times_heaviest_test),
            settings.join(" ")
        );
        let figures = calibration.errors.iter().filter_map(|(name, _)| {
            let (it, remark) = (
                prediction.metrics.get(name)?,
                if calibration.unfit.contains(name) { "NOT FITTED" } else { "" },
            );
            Some(vec![format!("  {name}"), rounded(it.value), between(it.interval), remark.into()])
        });
        output::table(&figures.collect::<Vec<_>>());
    }
}
