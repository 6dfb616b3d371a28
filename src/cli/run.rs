//! `hexpeer run`

use std::path::{Path, PathBuf};
use std::{fs, io};

use hexpeer::experiment::{
    ExperimentError, Observer, Pool, PositionsWriter, RUN_FILES, Recording, ReplayRecorder, Runner, TickRow,
    Timing, shell_word,
};
use hexpeer::metrics::{Limit, Summary};
use hexpeer::simulation::Simulation;
use hexpeer::stats::rounded;

use super::options::{Changes, Threads};
use super::output::{self, bytes};
use super::progress::Meter;
use super::{Outcome, hooks, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer run
  hexpeer run my-game.ron --set players.count=100k --set 'architecture=Zoned(servers: Fixed(16))' --out out/zoned";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A RON file, or a name from `hexpeer list presets`
    #[arg(default_value = "default")]
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    threads: Threads,
    /// The memory that the run may use, such as 8G [default: 90% of what is free]
    #[arg(long, value_name = "BYTES", value_parser = super::batch::memory)]
    memory: Option<u64>,
    /// The folder for the results [default: a new one under out/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write every player's position at every tick, as CSV
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Replace earlier results
    #[arg(long, alias = "force")]
    overwrite: bool,
}

pub fn run(args: Args) -> Outcome {
    let draft = args.changes.draft(&args.scenario)?;
    let scenario = draft.validated()?;
    let earlier = args.out.iter().flat_map(|folder| RUN_FILES.map(|file| folder.join(file)));
    if let Some(file) = earlier.chain(args.positions.clone()).find(|file| file.is_file() && !args.overwrite) {
        let reason = format!("{} exists; choose another place, or add --overwrite", file.display());
        return Err(ExperimentError::Refused(reason));
    }
    let budget_bytes = args.memory.unwrap_or_else(|| Runner::default().memory_bytes);
    scenario.fits_in(budget_bytes).map_err(|invalid| draft.locate(&invalid))?;
    let (folder, (summary, timing)) = Pool::new(args.threads.count())?.run(scenario.players.count, || {
        let mut recording = Recording::new(&scenario, None).map_err(|error| match &error {
            ExperimentError::Simulation(cause) => {
                cause.invalid().map(|it| draft.locate(it).into()).unwrap_or(error)
            }
            _ => error,
        })?;
        if let Some(folder) = args.positions.as_ref().and_then(|file| file.parent()) {
            fs::create_dir_all(folder).map_err(unusable(folder))?;
        }
        let folder = match &args.out {
            Some(folder) => clear(folder).map(|()| folder.clone()).map_err(unusable(folder))?,
            None => new_folder(draft.source_name()).map_err(unusable(Path::new("out")))?,
        };
        if let Some(file) = &args.positions {
            let writer =
                PositionsWriter::create(file).map_err(|error| ExperimentError::Refused(error.to_string()));
            recording.observe(Box::new(writer?));
        }
        recording.observe(Box::new(ReplayRecorder::detailed()));
        recording.observe(Box::new(Meter::new()));
        recording.alone_in_process();
        recording.run(&folder).map(|results| (folder, results))
    })?;
    print(&summary, &timing);
    say!("\nResults are in {}", folder.display());
    // A report of the results that this run replaced must not outlive them.
    if folder.join("report.html").is_file() {
        hooks::write_report(&folder)?;
    } else {
        say!("For charts and a replay: hexpeer report {}", shell_word(&folder.to_string_lossy()));
    }
    status(true)
}

fn unusable(folder: &Path) -> impl Fn(io::Error) -> ExperimentError {
    move |error| ExperimentError::Refused(format!("cannot write to {}: {error}", folder.display()))
}

/// Old files go first, so that an interrupted run never leaves a mix of two.
fn clear(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    RUN_FILES.iter().map(|file| folder.join(file)).filter(|file| file.exists()).try_for_each(fs::remove_file)
}

fn new_folder(name: &str) -> io::Result<PathBuf> {
    fs::create_dir_all("out")?;
    let mut folder = Path::new("out").join(name);
    for number in 2_u64.. {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder = Path::new("out").join(format!("{name}-{number}"));
            }
            made => return made.map(|()| folder),
        }
    }
    Ok(folder)
}

impl Observer for Meter {
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()> {
        let (done, ticks) = (row.tick + 1, simulation.ticks());
        self.show(done as f64 / ticks as f64, || format!("tick {done} of {ticks}"));
        Ok(())
    }
}

/// What a run's busiest resource did, as the end of a sentence.
pub fn describe(limit: &Limit) -> String {
    let load = format!("{}% of capacity", rounded(limit.utilisation * 100.0));
    match limit.saturated_at_s {
        Some(time_s) => {
            format!("{} saturated at {} s, and peaked at {load}", limit.resource, rounded(time_s))
        }
        None => format!("nothing saturated; {} came nearest, at {load}", limit.resource),
    }
}

fn print(summary: &Summary, timing: &Timing) {
    type Style = fn(f64) -> String;
    let percent: Style = |share| format!("{}%", rounded(share * 100.0));
    let ms: Style = |delay| format!("{} ms", rounded(delay));
    let rate: Style = |rate| format!("{}/s", bytes(rate));
    let row = |title: &str, parts: &[(&str, Style, &str)]| {
        let parts = parts
            .iter()
            .filter_map(|(name, style, words)| Some(format!("{} {words}", style(summary.metric(name)?))));
        let text = parts.collect::<Vec<_>>().join(", ");
        vec![title.to_owned(), if text.is_empty() { "none".into() } else { text }]
    };
    let memory = timing.peak_memory_bytes.map(|peak| format!(", {} of memory", bytes(peak as f64)));
    let mut rows = vec![
        row(
            "Players",
            &[
                ("players_mean", rounded, "online"),
                ("updates", rounded, "updates"),
                ("deliveries", rounded, "deliveries"),
            ],
        ),
        row(
            "Delay",
            &[("delay_p50_ms", ms, "median"), ("delay_p95_ms", ms, "p95"), ("delay_p99_ms", ms, "p99")],
        ),
        row(
            "Service",
            &[
                ("loss_share", percent, "lost"),
                ("hidden_share", percent, "hidden"),
                ("overloaded_share", percent, "overloaded"),
                ("unserved_share", percent, "unserved"),
            ],
        ),
        row(
            "Traffic",
            &[
                ("server_out_bytes_per_s", rate, "from servers"),
                ("host_out_bytes_per_s", rate, "from all hosts"),
                ("host_to_host_bytes_per_s", rate, "between hosts"),
            ],
        ),
        row(
            "Hosts",
            &[
                ("hosts_mean", rounded, "in use"),
                ("splits", rounded, "splits"),
                ("merges", rounded, "merges"),
                ("failovers", rounded, "failovers"),
            ],
        ),
        row("Handoffs", &[("handoffs_walked", rounded, "walked"), ("handoffs_moved", rounded, "moved")]),
    ];
    rows.extend(summary.limit.iter().map(|limit| vec!["Limit".into(), describe(limit)]));
    let (time, speed) = (rounded(timing.setup_s + timing.loop_s), rounded(timing.player_ticks_per_s / 1e6));
    let cost = format!("{} ticks in {time} s, {speed} million player-ticks a second", summary.ticks);
    rows.push(vec!["Speed".into(), cost + &memory.unwrap_or_default()]);
    rows.extend(summary.notes.iter().map(|note| vec!["Note".into(), note.clone()]));
    output::table(&rows);
}
