//! Recorded movement: its settings, and its size.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::kept_trace::KeptTrace;
use crate::formats::{Trace, TraceFormat, Track};
use crate::validate::{Checked, require, under, within};
use crate::world::limits::SAME_TIME_S;

const MOST_TILES: u64 = 10_000_000;

/// Movement from a file, which also sets who is online and the world's size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TraceMobility {
    /// The file, relative to the scenario's.
    pub path: PathBuf,
    /// How to read it.
    pub format: TraceFormat,
    /// Copies of the trace side by side: how many along x, and along y.
    pub tiles: (u32, u32),
    /// Each copy starts at a random time of the trace, up to this far in.
    pub time_shift_s: f64,
    /// At the trace's end its players leave, and it starts again.
    pub repeat: bool,
    #[serde(skip)]
    pub(crate) kept: KeptTrace,
}

impl Default for TraceMobility {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            format: TraceFormat::default(),
            tiles: (1, 1),
            time_shift_s: 0.0,
            repeat: false,
            kept: KeptTrace::default(),
        }
    }
}

impl TraceMobility {
    pub(in crate::world) fn copies(&self) -> u64 {
        u64::from(self.tiles.0) * u64::from(self.tiles.1)
    }

    pub(in crate::world) fn validate(&self) -> Checked {
        require(!self.path.as_os_str().is_empty(), "path", || "is empty; name the trace's file".into())?;
        under("format", self.format.validate())?;
        require((1..=MOST_TILES).contains(&self.copies()), "tiles", || {
            format!("makes {} copies; allowed: 1 to {MOST_TILES}", self.copies())
        })?;
        within("time_shift_s", self.time_shift_s, 0.0, 1e10)
    }
}

/// How much one copy of a trace holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TraceSize {
    /// Once unzipped.
    pub text_bytes: u64,
    pub samples: u64,
    pub tracks: u64,
    /// The most players online at once.
    pub peak: u64,
    pub size_m: [f64; 2],
    /// None if it was not read, or if its players only stand and stay, so that it has no end.
    pub span_s: Option<f64>,
}

impl TraceSize {
    pub(in crate::world) fn of(trace: &Trace) -> Self {
        let (samples, tracks) = (trace.samples.len() as u64, trace.tracks.len() as u64);
        let stays = trace.tracks.iter().all(|track| track.online_until_s.is_infinite());
        let span_s = Some(trace.span_s()).filter(|&span_s| span_s > 0.0 || !stays);
        Self { text_bytes: 0, samples, tracks, peak: peak_of(&trace.tracks), size_m: trace.size_m, span_s }
    }
}

pub(in crate::world) fn peak_of(tracks: &[Track]) -> u64 {
    let sorted = |time_s: fn(&Track) -> f64| {
        let mut times_s: Vec<f64> = tracks.iter().map(time_s).collect();
        times_s.sort_unstable_by(f64::total_cmp);
        times_s
    };
    let (starts_s, ends_s) = (sorted(|track| track.online_from_s), sorted(|track| track.online_until_s));
    let gone_by = |time_s: f64| ends_s.partition_point(|&end_s| end_s + SAME_TIME_S < time_s);
    starts_s
        .iter()
        .enumerate()
        .map(|(begun, &time_s)| (begun + 1 - gone_by(time_s)) as u64)
        .max()
        .unwrap_or(0)
}
