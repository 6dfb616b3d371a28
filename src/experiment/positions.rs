//! The table of every player's position at every tick.

use std::fmt::Write;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::error::{Done, ExperimentError};
use super::{Observer, TickRow, cell};
use crate::simulation::Simulation;

/// Writes a CSV file `time,id,x,y` that reads back in as a trace.
#[derive(Debug)]
pub struct PositionsWriter {
    path: PathBuf,
    table: csv::Writer<File>,
}

impl PositionsWriter {
    /// Creates the file, or empties it.
    pub fn create(path: &Path) -> Done<Self> {
        let mut table = csv::Writer::from_path(path).map_err(ExperimentError::io(path))?;
        table.write_record(["time", "id", "x", "y"]).map_err(ExperimentError::io(path))?;
        Ok(Self { path: path.to_owned(), table })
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
        self.table.flush().map_err(|error| self.named(error))
    }
}
