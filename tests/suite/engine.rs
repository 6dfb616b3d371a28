//! The whole tick, against brute force and cases worked by hand.

mod counts;
mod hybrid;
mod live;
mod repeatable;
mod zoned;

use std::fmt::Write;

use hexpeer::metrics::{Metric, Readings};
use hexpeer::{Scenario, Simulation};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// Cases worked by hand have a link header of 2 bytes, which makes an update of 70 bytes 100 on the wire.
pub fn scenario(text: &str) -> Scenario {
    let mut scenario = Scenario::from_ron(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    scenario.network.link_header_bytes = 2;
    scenario
}

pub fn start(text: &str) -> Simulation {
    Simulation::new(&scenario(text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

pub fn read(readings: &Readings, name: &str) -> f64 {
    readings.value(Metric::named(name).unwrap()).unwrap_or_else(|| panic!("{name} has no value")).as_f64()
}

/// A trace of `(time, id, x, y)` rows, and the `mobility` setting that reads it.
pub fn trace(rows: impl IntoIterator<Item = (f64, usize, f64, f64)>) -> (tempfile::TempDir, String) {
    let (folder, mut text) = (tempfile::tempdir().unwrap(), String::from("time,id,x,y\n"));
    rows.into_iter().for_each(|(time, id, x, y)| writeln!(text, "{time},{id},{x},{y}").unwrap());
    let path = folder.path().join("trace.csv");
    std::fs::write(&path, text).unwrap();
    (folder, format!("mobility: Trace(path: {path:?}, format: Table())"))
}

/// Players that stand at these spots for a minute.
pub fn standing(spots: &[[f64; 2]]) -> (tempfile::TempDir, String) {
    trace(spots.iter().enumerate().flat_map(|(id, &[x, y])| [(0.0, id, x, y), (60.0, id, x, y)]))
}
