//! `hexpeer check`

use std::path::PathBuf;

use hexpeer::experiment::{ExperimentError, Results};
use hexpeer::internal::{self, Difference, Outcome as Found, Verdict, one_line};

use super::{Outcome, hooks, output, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer check out/curve --baseline baseline --accept
  hexpeer check out/curve --baseline baseline --tolerance delay_p99_ms=10% --tolerance splits=off

It writes check.json, check.md and check.xml (JUnit) into DIR.";

const MOST_ROWS: usize = 60;
const MOST_CHARS: usize = 100;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A sweep's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// An earlier sweep's folder, or a baseline made by --accept
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// How far a metric, or `all`, may move: 10%, an amount in its unit, or off [default: the experiment's, or 5%]
    #[arg(long, value_name = "METRIC=AMOUNT", requires = "baseline")]
    tolerance: Vec<String>,
    /// Make this sweep the new baseline
    #[arg(long, requires = "baseline")]
    accept: bool,
}

pub fn run(args: Args) -> Outcome {
    let results = Results::load(&args.folder)?;
    // A tolerance that is typed for this one check stands on both sides, and is never accepted.
    let tolerant = |mut results: Results| {
        for text in &args.tolerance {
            let (metric, amount) = text.split_once('=').unwrap_or(("all", text));
            let set = results.manifest.tolerances.set(metric, amount);
            set.map_err(|reason| ExperimentError::Refused(format!("--tolerance {text}: {reason}")))?;
        }
        Ok::<_, ExperimentError>(results)
    };
    let checked = tolerant(results.clone())?;
    if args.baseline.is_none() && results.manifest.expect.is_empty() {
        let reason =
            "there is nothing to check: give --baseline DIR, or write `expect` in the experiment file";
        return Err(ExperimentError::Refused(reason.into()));
    }
    if let Some(folder) = args.baseline.as_ref().filter(|_| args.accept) {
        let replaced = Results::load(folder).and_then(|old| Verdict::reach(&results, Some(&old)));
        internal::accept(&results, folder)?;
        if let Ok(verdict) = replaced {
            print_settings(&verdict);
            let [worse, better] =
                [Found::Failed, Found::Improved].map(|outcome| verdict.with(outcome).count());
            say!("Against the old baseline, {worse} comparisons failed and {better} improved.");
        }
        say!("{} is now the baseline in {}", args.folder.display(), folder.display());
    }
    if let Some(folder) = args.baseline.as_ref().filter(|folder| !folder.exists()) {
        let reason = format!(
            "there is no baseline at {}; add --accept to make this sweep the first",
            folder.display()
        );
        return Err(ExperimentError::Refused(reason));
    }
    let baseline = args.baseline.as_deref().map(|folder| tolerant(Results::load(folder)?)).transpose()?;
    let mut verdict = Verdict::reach(&checked, baseline.as_ref())?;
    verdict.notes.extend(args.tolerance.iter().map(|text| format!("checked with --tolerance {text}")));
    verdict.tolerances.clone_from(&args.tolerance);
    print(&verdict);
    verdict.save(&args.folder, baseline.as_ref())?;
    hooks::write_report(&args.folder)?;
    status(verdict.passed)
}

fn print_settings(verdict: &Verdict) {
    let row = |it: &Difference| {
        vec![
            format!("  {}", it.key),
            format!("{} -> {}", one_line(&it.before, MOST_CHARS), one_line(&it.after, MOST_CHARS)),
        ]
    };
    print_rows("Settings that differ from the baseline's", verdict.settings.iter().map(row).collect());
}

fn print_rows(heading: &str, rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        say!("{heading}:");
        output::table(&rows[..rows.len().min(MOST_ROWS)]);
    }
    if rows.len() > MOST_ROWS {
        say!("  and {} more, in check.json", rows.len() - MOST_ROWS);
    }
}

fn print(verdict: &Verdict) {
    print_settings(verdict);
    // Failures come last, where the end of a log shows them.
    for cause in Found::ALL.into_iter().rev().flat_map(|(outcome, _)| verdict.causes(outcome)) {
        let row = |[what, found, place]: [String; 3]| vec![format!("  {what}"), format!("{found}, {place}")];
        print_rows(&cause.heading, cause.rows.into_iter().map(row).collect());
    }
    output::notes(&verdict.notes);
    say!("{}", verdict.headline());
}
