//! `hexpeer sweep`

use std::path::{Path, PathBuf};

use hexpeer::experiment::{Axis, Experiment, ExperimentError, PointResult, Requirement, Results, Sweep};
use hexpeer::internal::{Rerun, Sensitivity, rounded};
use hexpeer::metrics::Standard;

use super::batch::{self, BatchArgs};
use super::options::{Changes, count};
use super::programs::Programs;
use super::progress::Meter;
use super::{Outcome, capacity, compare, hooks, output, run, status};

const EXAMPLES: &str = "\
Examples:
  hexpeer sweep default --vary architecture=ClientServer,Hybrid --vary players.count=1k..64k:x2 --seeds 3 --out out/curve
  hexpeer sweep game_server --sample 64 --vary players.count=200..800 --vary network.forwarding.cost.sent_us=0.02..1:log --out out/effects
  hexpeer sweep experiments/scalability --dry-run
  hexpeer sweep out/curve --out out/again
  hexpeer sweep my-experiment.ron --out out/big --slurm -- --partition=short --cpus-per-task=8

Running the same command again does only the runs that are missing.";

/// Longer sweeps are for points.csv, not for a terminal.
const MOST_ROWS: usize = 60;
const SHOWN: [&str; 4] = ["delay_p99_ms", "served_share", "utilisation_peak", "host_out_bytes_per_s"];
const COST: &str = "cost_usd";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario or an experiment: a RON file, or a name from `hexpeer list presets` or `list experiments`.
    /// Or a result folder, to do again
    experiment: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// Vary a setting over values and ranges: 1k,5k  0..1:0.25  125..8k:x2  100..1M:log9
    #[arg(long, value_name = "KEY=V1,V2,...")]
    vary: Vec<String>,
    /// In place of every combination, spread N points over the varied ranges (FROM..TO, FROM..TO:log, or lists), and
    /// rank the settings by their effect on the metrics of --require
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "zip")]
    sample: Option<u64>,
    /// Move these varied keys together, rather than through every combination
    #[arg(long, value_name = "KEY,KEY")]
    zip: Vec<String>,
    /// Replications of each point, with seeds counting up from the scenario's [default: the experiment's, or 1]
    #[arg(long, value_name = "N", value_parser = count)]
    seeds: Option<u64>,
    /// Show which points meet this bound, such as 'delay_p99_ms<=150', and the cheapest of them
    #[arg(long, value_name = "METRIC<=VALUE")]
    require: Vec<Requirement>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: Args) -> Outcome {
    if ["experiment.json", "summary.json"].iter().any(|file| args.experiment.join(file).is_file()) {
        return rerun(&args);
    }
    let mut experiment = Experiment::load(&args.experiment)?;
    experiment.policy = args.programs.one()?;
    experiment.set.extend(args.changes.overrides());
    experiment.seeds = args.seeds.unwrap_or(experiment.seeds);
    override_requirements(&mut experiment, args.require);
    let ranges = if args.sample.is_some() { &[] } else { &args.vary[..] };
    let axes = ranges.iter().map(|text| text.parse()).collect::<Result<Vec<Axis>, _>>()?;
    for (at, axis) in axes.iter().enumerate() {
        if axes[..at].iter().any(|earlier| earlier.columns() == axis.columns()) {
            return Err(ExperimentError::Refused(format!("{} is varied twice", axis.columns().join(", "))));
        }
    }
    axes.into_iter().for_each(|axis| experiment.vary(axis));
    args.sample.into_iter().try_for_each(|count| experiment.sample(count, &args.vary))?;
    args.zip.iter().try_for_each(|keys| zip(&mut experiment.axes, keys))?;
    execute(Sweep::plan(experiment)?, &args.batch, &args.out.unwrap_or_default())
}

/// Adds requirements, in place of the experiment's own on the same metrics.
pub fn override_requirements(experiment: &mut Experiment, require: Vec<Requirement>) {
    experiment.require.retain(|old| require.iter().all(|new| new.metric != old.metric));
    experiment.require.extend(require);
}

/// Does again, as it was, whatever a result folder holds.
fn rerun(args: &Args) -> Outcome {
    let refuse = |reason: &str| Err(ExperimentError::Refused(reason.into()));
    let Args { experiment: folder, changes, vary, sample, zip, seeds, require, out, programs, batch } = args;
    if !(changes.overrides().is_empty()
        && vary.is_empty()
        && zip.is_empty()
        && require.is_empty()
        && seeds.is_none()
        && sample.is_none())
    {
        return refuse(
            "a result folder is rerun as it is; to change it, give its scenario or its experiment file",
        );
    }
    let alone = || match batch.resources_alone() {
        Some(resources) => Ok(resources),
        None => Err(ExperimentError::Refused(
            "a single run or a capacity search takes no --dry-run, --shard or --slurm".into(),
        )),
    };
    if !folder.join("experiment.json").is_file() {
        let (place, meter) = (run::Place { out: out.clone(), ..run::Place::default() }, Meter::new());
        let runner = alone()?.runner(&meter);
        return run::execute(
            &changes.draft(folder)?,
            programs.one()?,
            &place,
            (runner.threads, runner.memory_bytes),
        );
    }
    match Rerun::load(folder, &changes.inputs, &programs.all()?)? {
        Rerun::Sweep(sweep) => execute(*sweep, batch, &out.clone().unwrap_or_default()),
        Rerun::Capacity(search) => capacity::execute(&search, out.as_deref(), alone()?),
        _ => refuse("this folder cannot be rerun"),
    }
}

fn execute(sweep: Sweep, batch: &BatchArgs, folder: &Path) -> Outcome {
    let Some(tally) = batch::execute(batch, &sweep, folder)? else { return status(true) };
    if sweep.manifest().is_verification() && tally.missing == 0 {
        return super::verify::conclude(folder);
    }
    let is_short = sweep.manifest().points.len() <= MOST_ROWS;
    let (has_target, is_ranked) = (!sweep.manifest().require.is_empty(), sweep.manifest().is_comparison());
    drop(sweep);
    if is_ranked {
        compare::print(folder)?;
    } else if tally.missing == 0 {
        let results = Results::load(folder)?;
        let standard = results.manifest.standard();
        if is_short && !results.manifest.is_sampled() {
            print(&results, &standard);
        } else {
            let passing = results.points.iter().filter(|point| point.passes(&standard)).count();
            say!("\n{passing} of {} points pass.", results.points.len());
        }
        if results.manifest.is_sampled() {
            print_effects(&results);
        } else if has_target {
            print_cheapest(&results, &standard);
        }
    }
    conclude(folder)?;
    status(tally.failed == 0)
}

/// Says where the results are.
pub fn conclude(folder: &Path) -> Result<(), ExperimentError> {
    say!(
        "\nResults are in {} and {}",
        folder.join("runs.csv").display(),
        folder.join("points.csv").display()
    );
    hooks::write_report(folder)
}

fn zip(axes: &mut Vec<Axis>, keys: &str) -> Result<(), ExperimentError> {
    let mut joined: Option<(usize, Axis)> = None;
    for key in keys.split(',').map(str::trim) {
        let at = axes.iter().position(|axis| axis.columns().iter().any(|column| column == key));
        let at = at.ok_or_else(|| {
            ExperimentError::Refused(format!("--zip names `{key}`, which is not varied, or names it twice"))
        })?;
        let axis = axes.remove(at);
        joined = Some(match joined {
            Some((first, all)) => (first.min(at), all.zip(axis)?),
            None => (at, axis),
        });
    }
    joined.into_iter().for_each(|(at, axis)| axes.insert(at, axis));
    Ok(())
}

fn print(results: &Results, standard: &Standard) {
    let has_target = !standard.own().is_empty();
    let has_any = |name| results.points.iter().any(|point| point.mean(name).is_some_and(|it| it > 0.0));
    let mut shown = SHOWN.to_vec();
    shown.splice(2..2, Some("hidden_share").filter(|name| has_any(name)));
    shown.extend(has_target.then_some(COST));
    let verdict = if has_target { "requirements" } else { "service" };
    let header = results.manifest.columns().chain(shown.iter().copied()).chain(["busiest", verdict]);
    let row = |point: &PointResult| {
        let mut row = point.labels.clone();
        row.extend(shown.iter().map(|metric| point.mean(metric).map_or_else(|| "-".into(), rounded)));
        row.push(point.finished().next().map_or("-", |run| &run.limited_by).to_owned());
        let service = point.service().filter(|_| !point.shortfalls(standard).is_empty());
        let verdict = match point.breaches(standard).first() {
            _ if point.finished().count() < point.runs.len() => "not known: a run failed".into(),
            Some((bound, _)) => {
                service.iter().fold(format!("fails {bound}"), |it, service| format!("{it}: {service}"))
            }
            None => "met".into(),
        };
        row.push(verdict + if point.remarks().is_drifting() { "; not settled" } else { "" });
        row
    };
    say!("");
    output::table(
        &[header.map(String::from).collect()]
            .into_iter()
            .chain(results.points.iter().map(row))
            .collect::<Vec<_>>(),
    );
}

/// Ranks a sample's settings.
fn print_effects(results: &Results) {
    let share = |(value, (low, high)): (f64, (f64, f64))| {
        format!("{:.0}% ({:.0} to {:.0})", 100.0 * value, 100.0 * low, 100.0 * high)
    };
    for Sensitivity { metric, effects, unexplained, .. } in Sensitivity::chosen(results) {
        say!(
            "\nShares of the variance of {}, with 95% intervals; {:.0}% is unexplained:",
            metric.name(),
            100.0 * unexplained
        );
        let rows = effects.into_iter().map(|it| vec![it.setting, share(it.total), share(it.alone)]);
        output::table(
            &[["setting", "in all", "alone"].map(String::from).into()]
                .into_iter()
                .chain(rows)
                .collect::<Vec<_>>(),
        );
    }
    say!("\nEvery metric is in {}", results.folder.join("sensitivity.csv").display());
}

/// Names the point that passes at the lowest mean cost.
fn print_cheapest(results: &Results, standard: &Standard) {
    let mut meeting: Vec<_> = results.points.iter().filter(|point| point.passes(standard)).collect();
    if meeting.is_empty() {
        return say!("\nNo point meets the requirements.");
    }
    // Fewer players always cost less, so only the points with the most compete.
    if let Some(column) = results.manifest.columns().position(|key| key == "players.count") {
        let count = |point: &PointResult| point.labels[column].parse::<u64>().ok();
        let most = meeting.iter().filter_map(|point| count(point)).max();
        meeting.retain(|point| count(point) == most);
    }
    let priced = meeting.iter().filter_map(|point| Some((point.mean(COST)?, point)));
    let Some((cost, point)) = priced.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    let labels = results.manifest.columns().zip(&point.labels).map(|(key, label)| format!("{key}={label}, "));
    say!("\nCheapest that meets the requirements: {}{COST} {}", labels.collect::<String>(), rounded(cost));
    point.service().iter().for_each(|service| say!("It has {service}."));
    for bound in standard.own() {
        let misses = point.finished().filter(|run| !bound.is_met_by(run.metric(bound.metric.name()))).count();
        if misses > 0 {
            say!("It fails {bound} at {misses} of {} seeds.", point.runs.len());
        }
    }
    let is_bounded = standard.own().iter().any(|bound| bound.metric.name() == "hidden_share");
    if let Some(share) = point.mean("hidden_share").filter(|share| *share > 0.01 && !is_bounded) {
        say!("Its hidden_share is {}, which no requirement bounds.", rounded(share));
    }
    if point.remarks().is_drifting() {
        say!("Its figures had not settled.");
    }
}
