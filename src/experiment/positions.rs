//! The table of every player's position at every tick.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::cells::{cell, table};
use super::error::{Done, ExperimentError, refuse};
use super::writing::{Edition, is_result_name};
use super::{Observer, TickRow};
use crate::scenario::Scenario;
use crate::simulation::Simulation;

const HEADER: [&str; 4] = ["time", "id", "x", "y"];

/// Writes a CSV file `time,id,x,y` that reads back in as a trace. The file appears when the run ends.
#[derive(Debug)]
pub struct PositionsWriter {
    path: PathBuf,
    table: csv::Writer<File>,
    /// `None` for a pipe or a device, which is written to as it is.
    draft: Option<TempPath>,
}

impl PositionsWriter {
    /// Refuses a path at which the file would replace an input of the scenario, or anything but earlier positions.
    pub fn create(path: &Path, scenario: &Scenario) -> Done<Self> {
        let is_stream = path.metadata().is_ok_and(|it| !it.is_file());
        let target = path.canonicalize().ok().filter(|_| !is_stream).unwrap_or_else(|| path.to_owned());
        // A bare name has an empty parent, which cannot be looked up.
        let folder = Path::new(".").join(&target).with_file_name("");
        let is_in = |input: &&mut PathBuf| {
            input
                .canonicalize()
                .is_ok_and(|it| it == target || folder.canonicalize().is_ok_and(|folder| folder == it))
        };
        let mut head = String::new();
        if !is_stream {
            File::open(&target).and_then(|file| file.take(11).read_to_string(&mut head)).ok();
        }
        let fault = if scenario.clone().paths_mut().iter().any(is_in) {
            Some("is an input of this run")
        } else if is_result_name(path) {
            Some("has the name of a result file")
        } else {
            let is_other = target.metadata().is_ok_and(|it| it.len() > 0)
                && head.lines().next() != Some(&HEADER.join(","));
            (is_other && !is_stream).then_some("is not a file of positions")
        };
        if let Some(fault) = fault {
            return refuse(format!("{} {fault}; choose another place for the positions", path.display()));
        }
        let open = || {
            if is_stream {
                return Ok((File::options().write(true).open(path)?, None));
            }
            let (file, draft) = Edition::lone_file(&folder)?.into_parts();
            Ok((file, Some(draft)))
        };
        let (file, draft) = open()
            .or_else(|error: io::Error| refuse(format!("cannot write to {}: {error}", path.display())))?;
        let mut table = table(file);
        table.write_record(HEADER).map_err(ExperimentError::io(path))?;
        Ok(Self { path: target, table, draft })
    }

    fn named(&self, error: impl ToString) -> io::Error {
        io::Error::other(format!("{}: {}", self.path.display(), error.to_string()))
    }
}

impl Observer for PositionsWriter {
    fn tick(&mut self, simulation: &Simulation, row: &TickRow) -> io::Result<()> {
        let time = row.time_s.to_string();
        let mut fields: [String; 3] = Default::default();
        for position in simulation.positions() {
            fields.iter_mut().for_each(String::clear);
            let [id, x, y] = &mut fields;
            let [x_m, y_m] = position.at_m;
            write!(id, "{}", position.name)
                .and(write!(x, "{x_m}"))
                .and(write!(y, "{y_m}"))
                .map_err(io::Error::other)?;
            self.table.write_record([time.as_str(), &cell(id), x, y]).map_err(|error| self.named(error))?;
        }
        Ok(())
    }

    fn finish(&mut self, _: &Simulation, _: &Path) -> io::Result<()> {
        let mut publish = || {
            self.table.flush()?;
            let Some(draft) = self.draft.take() else { return Ok(()) };
            self.table.get_ref().sync_all()?;
            draft.persist(&self.path).map_err(io::Error::from)
        };
        publish().map_err(|error| self.named(error))
    }
}
