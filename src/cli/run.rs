//! `hexpeer run`

use std::path::{Path, PathBuf};
use std::{fs, io};

use hexpeer::experiment::{CustomPolicy, ExperimentError, Observer, Remarks, Runner, TickRow};
use hexpeer::internal::{
    HostTables, Pool, PositionsWriter, Recording, ReplayRecorder, Timing, percent, rounded,
};
use hexpeer::metrics::{Bottleneck, Limit, Standard, Summary};
use hexpeer::scenario::Draft;
use hexpeer::{Simulation, SimulationError};

use super::options::{Changes, Threads};
use super::output::{self, bytes};
use super::programs::Programs;
use super::progress::Meter;
use super::{Outcome, hooks, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer run
  hexpeer run my-game.ron --set players.count=100k --set 'architecture=Zoned(servers: Fixed(16))' --out out/zoned";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A RON file, a name from `hexpeer list presets`, or the folder of a run to do again
    #[arg(default_value = "default")]
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    programs: Programs,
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
    #[arg(long)]
    overwrite: bool,
}

pub fn run(args: Args) -> Outcome {
    let draft = args.changes.draft(&args.scenario)?;
    let place = Place { out: args.out, positions: args.positions, overwrite: args.overwrite };
    let budget_bytes = args.memory.unwrap_or_else(|| Runner::default().memory_bytes);
    execute(&draft, args.programs.one()?, &place, (args.threads.count(), budget_bytes))
}

/// Where a run's files go.
#[derive(Default)]
pub struct Place {
    pub out: Option<PathBuf>,
    pub positions: Option<PathBuf>,
    pub overwrite: bool,
}

pub fn execute(
    draft: &Draft,
    policy: Option<CustomPolicy>,
    args: &Place,
    (threads, budget_bytes): (usize, u64),
) -> Outcome {
    let scenario = draft.validated_within(budget_bytes)?;
    let earlier = args.out.iter().map(|folder| folder.join("summary.json"));
    if let Some(file) = earlier.chain(args.positions.clone()).find(|file| file.is_file() && !args.overwrite) {
        let reason = format!("{} exists; choose another place, or add --overwrite", file.display());
        return Err(ExperimentError::Refused(reason));
    }
    let (folder, had_report, (summary, timing)) = Pool::new(threads)?.run(Pool::weight(&scenario), || {
        let balancer = policy.map(|policy| policy.start(&scenario)).transpose()?;
        let mut recording = Recording::new(&scenario, balancer).map_err(|error| located(draft, error))?;
        if let Some(file) = &args.positions {
            recording.observe(Box::new(PositionsWriter::create(file, &scenario)?));
        }
        let folder = args.out.clone().map_or_else(|| new_folder(draft.source_name()), Ok)?;
        recording.observe(Box::new(ReplayRecorder::detailed()));
        recording.observe(Box::new(HostTables::default()));
        recording.observe(Box::new(Meter::new()));
        recording.alone_in_process();
        let had_report = hexpeer::internal::has_report(&folder);
        recording.run(&folder).map(|results| (folder, had_report, results))
    })?;
    print(&summary, &timing);
    say!("\nResults are in {}", folder.display());
    if had_report {
        hooks::write_report(&folder)?;
    } else {
        let path = folder.to_string_lossy();
        say!("For charts and a replay: hexpeer report {}", shlex::try_quote(&path).unwrap_or_default());
    }
    status(true)
}

/// Adds to a fault in setting up a run the place where its setting was written.
pub fn located(draft: &Draft, error: impl Into<ExperimentError>) -> ExperimentError {
    match error.into() {
        ExperimentError::Simulation(SimulationError::Invalid(invalid)) => draft.locate(&invalid).into(),
        error => error,
    }
}

/// Makes a folder under out/ that no earlier result has.
pub fn new_folder(name: &str) -> Result<PathBuf, ExperimentError> {
    first_free_folder(name).map_err(|error| ExperimentError::Refused(format!("cannot write to out: {error}")))
}

fn first_free_folder(name: &str) -> io::Result<PathBuf> {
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
fn describe(limit: &Limit, summary: &Summary) -> String {
    let load = format!("{} of capacity", percent(limit.utilisation));
    match limit.saturated_at_s {
        Some(time_s) => {
            format!("{} saturated at {} s, and peaked at {load}", limit.resource, rounded(time_s))
        }
        None if !summary.shortfalls.is_empty() => {
            format!("the busiest resource was {}, at {load}", limit.resource)
        }
        None => format!("no CPU or link saturated; {} came nearest, at {load}", limit.resource),
    }
}

/// What the delay leaves out, and the verdict on it.
fn service(summary: &Summary) -> String {
    let overloaded = summary.metric("overloaded_share").map(|share| format!("{} overloaded", percent(share)));
    let parts: Vec<_> =
        Standard::service_in_words(|name| summary.metric(name)).into_iter().chain(overloaded).collect();
    let verdict = if summary.shortfalls.is_empty() { "" } else { "FAILS its players: " };
    if parts.is_empty() { "none".into() } else { format!("{verdict}{}", parts.join(", ")) }
}

fn print(summary: &Summary, timing: &Timing) {
    type Style = fn(f64) -> String;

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
        vec!["Service".into(), service(summary)],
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
    if summary.metric("server_tick_hz_mean").is_some() {
        let has_video = summary.metric("utilisation_rendering").is_some();
        rows.push(row(
            "Loop",
            &[
                ("server_tick_hz_mean", rounded, "ticks a second"),
                ("server_tick_ms_mean", ms, "each"),
                ("server_tick_ms_p99", ms, "p99"),
                ("server_cpu_share", percent, if has_video { "busy" } else { "of the CPU" }),
                ("utilisation_rendering", percent, "of the renderers"),
                ("utilisation_encoding", percent, "of the encoders"),
            ],
        ));
        rows.push(row(
            "Views",
            &[
                ("view_size_mean", rounded, "entities"),
                ("staleness_near_ms", ms, "old when near"),
                ("staleness_far_ms", ms, "when far"),
                ("seen_error_mean_m", rounded, "m off"),
            ],
        ));
    }
    if summary.metric("within_target_share").is_some() {
        rows.push(row(
            "Fleets",
            &[
                ("within_target_share", percent, "within the target"),
                ("spilled_share", percent, "spilled over"),
            ],
        ));
    }
    if summary.metric("cheat_success_share").is_some() {
        rows.push(row(
            "Cheats",
            &[
                ("cheat_success_share", percent, "of tries work"),
                ("cheats_caught_share", percent, "caught"),
                ("honest_accused_share", percent, "of the honest accused"),
            ],
        ));
    }
    rows.extend(summary.limit.iter().map(|limit| vec!["Limit".into(), describe(limit, summary)]));
    if let Some(worst) = Bottleneck::worst(&summary.bottlenecks) {
        let (load, settings) = (percent(worst.utilisation), worst.settings.join(", "));
        let host = worst.host.map(|id| format!(" on host {id}")).unwrap_or_default();
        rows.push(vec!["Worst".into(), format!("{} at {load}{host}; raise {settings}", worst.resource)]);
    }
    let (per_s, things) = match timing.packets {
        Some(packets) => (packets as f64 / timing.loop_s.max(1e-9), "packets"),
        None => (timing.player_ticks_per_s, "player-ticks"),
    };
    let (time, speed) = (rounded(timing.setup_s + timing.loop_s), rounded(per_s / 1e6));
    let cost = format!("{} ticks in {time} s, {speed} million {things} a second", summary.ticks);
    rows.push(vec!["Speed".into(), cost + &memory.unwrap_or_default()]);
    rows.extend(Remarks::of(summary).lines().into_iter().map(|note| vec!["Note".into(), note]));
    output::table(&rows);
}
