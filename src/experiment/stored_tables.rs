//! Reading runs.csv and groups.csv back, which is all that a baseline has of its runs.

use std::error::Error;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use csv::StringRecord;

use super::error::{Done, ExperimentError};
use super::files::{GROUPS, RUNS};
use super::tables::{AFTER, BEFORE, BETWEEN_NOTES};
use super::writing::is_foreign;
use super::{Manifest, PointResult, Remarks, Results, RunResult, Status};
use crate::metrics::{Group, GroupId, Settling};

impl Results {
    /// Reads a sweep that is finished or under way, or a baseline, which keeps only the tables.
    pub fn load(folder: &Path) -> Done<Self> {
        let manifest = Manifest::load(folder)?;
        let mut points: Vec<_> = manifest.points.iter().map(PointResult::unfilled).collect();
        read(folder, &mut points)?;
        let runs = points.iter_mut().flat_map(|point| &mut point.runs);
        runs.filter(|run| run.status != Status::Finished).for_each(|run| run.read(folder));
        Ok(Self { folder: folder.to_owned(), manifest, points })
    }
}

type Read<T = ()> = Result<T, Box<dyn Error>>;

/// One row, with the table's header.
struct Row<'a>(&'a StringRecord, StringRecord);

impl Row<'_> {
    /// An axis may have the name of a later column, so the last of that name counts.
    fn place(&self, name: &str) -> Read<usize> {
        let places = (0..self.0.len()).filter(|&at| self.0[at] == *name);
        Ok(places.max().ok_or_else(|| format!("has no column `{name}`; is it as hexpeer wrote it?"))?)
    }

    fn text(&self, name: &str) -> Read<&str> {
        Ok(&self.1[self.place(name)?])
    }

    fn number_at(&self, at: usize) -> Read<Option<f64>> {
        let (text, line) = (&self.1[at], self.1.position().map_or(0, csv::Position::line));
        let fault = |_| format!("line {line}: {} is `{text}`, not a number", &self.0[at]);
        Ok((!text.is_empty()).then(|| text.parse().map_err(fault)).transpose()?)
    }

    fn number(&self, name: &str) -> Read<Option<f64>> {
        self.number_at(self.place(name)?)
    }

    /// Release 0.1.0 has no such columns.
    fn remarks(&self) -> Read<Remarks> {
        if self.place("settling_warmup_s").is_err() {
            return Ok(Remarks::new(Vec::new(), Vec::new(), None));
        }
        let list =
            |name, between| Read::Ok(self.text(name)?.split_terminator(between).map(String::from).collect());
        let times = self.number("settling_warmup_s")?.zip(self.number("settling_duration_s")?);
        let settling = times.map(|(warmup_s, duration_s)| Settling { warmup_s, duration_s });
        Ok(Remarks::new(list("notes", BETWEEN_NOTES)?, list("drifting", " ")?, settling))
    }
}

/// Fills the runs that the folder's tables have.
fn read(folder: &Path, points: &mut [PointResult]) -> Done {
    let mut runs: Vec<_> = points.iter_mut().flat_map(|point| &mut point.runs).collect();
    runs.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    let mut names: Option<Arc<[String]>> = None;
    each_row(&folder.join(RUNS), &mut runs, |row, run| {
        let metrics = row.place(BEFORE[BEFORE.len() - 1])? + 1..row.place(AFTER[0])?;
        run.names =
            names.get_or_insert_with(|| metrics.clone().map(|at| row.0[at].to_owned()).collect()).clone();
        run.values = metrics.map(|at| Ok(row.number_at(at)?.unwrap_or(f64::NAN))).collect::<Read<_>>()?;
        let error = row.text("error")?.into();
        run.status = if row.text("status")? == "ok" { Status::Finished } else { Status::Failed(error) };
        (run.world_hash, run.state_hash) = (row.text("world_hash")?.into(), row.text("state_hash")?.into());
        (run.limited_by, run.remarks) = (row.text("limited_by")?.into(), row.remarks()?);
        Ok(())
    })?;
    // Release 0.1.0 has no such file, so one of that name is the user's.
    if is_foreign(&folder.join(GROUPS)) {
        return Ok(());
    }
    each_row(&folder.join(GROUPS), &mut runs, |row, run| {
        let id = GroupId(row.text("group")?.into());
        let group = Group {
            samples: row.number("samples")?.unwrap_or(0.0) as u64,
            delay_mean_ms: row.number("delay_mean_ms")?,
            delay_p99_ms: row.number("delay_p99_ms")?,
            loss_share: row.number("loss_share")?.unwrap_or(0.0),
        };
        // Two points that are the same runs under two names have these rows twice.
        if run.group(&id).is_none() {
            run.groups.push((id, group));
        }
        Ok(())
    })
}

/// Hands each row of a table, if there is one, to the runs that it is about. They are in the order of their keys.
fn each_row(
    path: &Path,
    runs: &mut [&mut RunResult],
    mut take: impl FnMut(&Row<'_>, &mut RunResult) -> Read,
) -> Done {
    let mut read = || -> Read {
        let mut table = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            file => csv::Reader::from_reader(file?),
        };
        let header = table.headers()?.clone();
        for cells in table.records() {
            let row = Row(&header, cells?);
            let key = row.text("run")?;
            let first = runs.partition_point(|run| run.key.as_str() < key);
            runs[first..].iter_mut().take_while(|run| run.key == key).try_for_each(|run| take(&row, run))?;
        }
        Ok(())
    };
    read().map_err(|error| ExperimentError::Refused(format!("{}: {error}", path.display())))
}
