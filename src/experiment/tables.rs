//! runs.csv, points.csv and groups.csv, written from the stored runs one point at a time.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::cells::{cell, figure, remarks, table};
use super::files::{GROUPS, POINTS, RUNS};
use super::writing::Edition;
use super::{Manifest, PointResult, Remarks, RunResult, Status};
use crate::metrics::{Group, Metric, Standard};

/// The columns of runs.csv between the axes and the metrics, and those after the metrics.
pub(super) const BEFORE: [&str; 5] = ["seed", "status", "world_hash", "state_hash", "limited_by"];
pub(super) const AFTER: [&str; 7] =
    ["run", "error", "breaches", "drifting", "settling_warmup_s", "settling_duration_s", "notes"];
/// What stands between the notes in a cell.
pub(super) const BETWEEN_NOTES: &str = " | ";

pub(super) fn is_fixed_column(name: &str) -> bool {
    let metric = name.strip_suffix("_low").or(name.strip_suffix("_high")).unwrap_or(name);
    BEFORE.contains(&name)
        || AFTER.contains(&name)
        || ["runs", "passes"].contains(&name)
        || Metric::named(metric).is_some()
}

/// How a sweep's runs stand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Runs with results.
    pub finished: usize,
    /// Runs that were tried just now, whether they finished or failed.
    pub tried: usize,
    /// Runs that failed.
    pub failed: usize,
    /// Runs not tried yet, such as those of other shards.
    pub missing: usize,
    /// The [`Remarks`] on the runs.
    pub notes: BTreeSet<String>,
}

pub(super) fn write_tables(edition: &Edition, folder: &Path, manifest: &Manifest) -> io::Result<Tally> {
    let [runs, points, groups] = [RUNS, POINTS, GROUPS].map(|name| edition.create(name).map(table));
    let (mut runs, mut points, mut groups) = (runs?, points?, groups?);
    // Beside a column `seed`, a varied seed is not shown again.
    let axes = |labels: Vec<&str>, has_seed: bool| -> Vec<String> {
        let pairs = manifest.columns().zip(labels).filter(|(column, _)| !has_seed || *column != "seed");
        pairs.map(|(_, label)| cell(label).into_owned()).collect()
    };
    let header = |has_seed, rest: Vec<&str>| {
        [axes(manifest.columns().collect(), has_seed), rest.into_iter().map(String::from).collect()].concat()
    };
    let metrics: Vec<_> = Metric::all().map(Metric::name).collect();
    let figures: Vec<_> =
        metrics.iter().flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}"))).collect();
    runs.write_record(header(true, [&BEFORE[..], &metrics, &AFTER].concat()))?;
    points.write_record(header(
        false,
        [
            vec!["runs"],
            figures.iter().map(String::as_str).collect(),
            vec!["passes", "breaches", "drifting", "notes"],
        ]
        .concat(),
    ))?;
    groups.write_record(header(
        true,
        [&["seed", "group", "samples"][..], &Group::METRICS.map(Metric::name), &["run"]].concat(),
    ))?;

    let (standard, mut tally, mut all) = (manifest.standard(), Tally::default(), manifest.remarks());
    for planned in &manifest.points {
        let point = PointResult::of_runs(folder, planned);
        let labels = |has_seed| axes(point.labels.iter().map(String::as_str).collect(), has_seed);
        for run in &point.runs {
            *match run.status {
                Status::Finished => &mut tally.finished,
                Status::Failed(_) => &mut tally.failed,
                Status::Missing => &mut tally.missing,
            } += 1;
            if run.status != Status::Missing {
                runs.write_record([labels(true), run_row(run, &standard)].concat())?;
            }
            for (id, group) in &run.groups {
                let named =
                    vec![run.seed.to_string(), cell(&id.to_string()).into_owned(), group.samples.to_string()];
                let figures = Group::METRICS.map(|metric| figure(group.metric(metric.name())));
                groups.write_record([labels(true), named, figures.into(), vec![run.key.clone()]].concat())?;
            }
        }
        points.write_record([labels(false), point_row(&point, &standard)].concat())?;
        all = all.join(&point.remarks());
    }
    [runs, points, groups].iter_mut().try_for_each(csv::Writer::flush)?;
    Ok(Tally { notes: all.lines().into_iter().collect(), ..tally })
}

fn run_row(run: &RunResult, standard: &Standard) -> Vec<String> {
    let (status, error, breaches) = match &run.status {
        Status::Failed(reason) => ("failed", Some(reason), Vec::new()),
        _ => ("ok", None, standard.breaches(|name| run.metric(name))),
    };
    let mut row = vec![
        run.seed.to_string(),
        status.into(),
        run.world_hash.clone(),
        run.state_hash.clone(),
        run.limited_by.clone(),
    ];
    row.extend(Metric::all().map(|metric| figure(run.metric(metric.name()))));
    let Remarks { notes, drifting, settling, .. } = &run.remarks;
    row.extend([
        run.key.clone(),
        remarks(error, ""),
        remarks(breaches.iter().map(|it| it.0), " "),
        remarks(drifting, " "),
    ]);
    row.extend([settling.map(|it| it.warmup_s), settling.map(|it| it.duration_s)].map(figure));
    row.push(remarks(notes, BETWEEN_NOTES));
    row
}

fn point_row(point: &PointResult, standard: &Standard) -> Vec<String> {
    let mut row = vec![point.finished().count().to_string()];
    for metric in Metric::all().map(Metric::name) {
        let (low, high) = point.interval(metric).unzip();
        row.extend([point.mean(metric), low, high].map(figure));
    }
    let Remarks { notes, drifting, .. } = point.remarks();
    let breaches = if row[0] == "0" { Vec::new() } else { point.breaches(standard) };
    row.extend([point.passes(standard).to_string(), remarks(breaches.iter().map(|it| it.0), " ")]);
    row.extend([remarks(drifting, " "), remarks(notes, BETWEEN_NOTES)]);
    row
}
