//! The readers of outside files, on small files written here.

mod curves;
mod inspect;
mod matrices;
mod mutations;
mod outages;
mod scripts;
mod spellings;
mod tables;
mod trace_kinds;

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;

use flate2::{Compression, write::GzEncoder};
use hexpeer::formats::FileError;
use hexpeer::internal::{self, Curve, LatencyMatrix, OutageRow, Trace};
use serde::de::DeserializeOwned;

fn settings<T: DeserializeOwned>(text: &str) -> T {
    hexpeer::internal::parse_settings(text, "format").unwrap()
}

fn in_file<T>(bytes: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    read(file.path())
}

fn in_folder<T>(files: &[(&str, &str)], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    read(folder.path())
}

fn trace(bytes: impl AsRef<[u8]>, format: &str) -> Result<Trace, FileError> {
    in_file(bytes, |path| internal::read_trace(path, &settings(format)))
}

fn curve(bytes: impl AsRef<[u8]>, format: &str) -> Result<Curve, FileError> {
    in_file(bytes, |path| internal::read_curve(path, &settings(format)))
}

fn latency(bytes: impl AsRef<[u8]>, format: &str) -> Result<LatencyMatrix, FileError> {
    in_file(bytes, |path| internal::read_latency(path, &settings(format)))
}

fn outages(bytes: impl AsRef<[u8]>) -> Result<Vec<OutageRow>, FileError> {
    in_file(bytes, internal::read_outages).map(|log| log.iter().copied().collect())
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A track's samples as time, x and y, in the file's own coordinates.
fn path_of(trace: &Trace, track: usize) -> Vec<[f64; 3]> {
    let [x, y] = trace.origin_m;
    let samples = &trace.samples[trace.tracks[track].samples.clone()];
    samples.iter().map(|sample| [sample.time_s, x + sample.at_m[0], y + sample.at_m[1]]).collect()
}

/// Line 0 stands for a fault of the whole file.
#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, FileError>, line: u32, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.line.unwrap_or(0) == line && error.cause.contains(cause), "{error}");
}
