//! Recorded movement, in the one shape that every trace format is read into.

use std::ops::Range;

use crate::formats::facts::{Facts, duration, median};
use crate::stats::rounded;

/// A typical value is the median over about this many legs.
const TYPICAL_LEGS: usize = 100_000;

/// Where a player was at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// Seconds since the trace's earliest time.
    pub time_s: f64,
    /// Metres from [`Trace::origin_m`], so never negative.
    pub at_m: [f64; 2],
}

/// One stay of one player. It moves in straight lines between its samples, stands still before the
/// first and after the last, and jumps where two samples share a time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Index into [`Trace::names`]. A player that logs out and in again has several tracks.
    pub player: u32,
    /// A non-empty run of [`Trace::samples`], in time order.
    pub samples: Range<usize>,
    /// When the stay begins, included.
    pub online_from_s: f64,
    /// When the stay ends, included. Infinite for a player that is online throughout.
    pub online_until_s: f64,
}

/// The movement of every player in a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The players' ids as the file spells them, in an order that does not depend on the rows' order.
    pub names: Vec<String>,
    /// Ordered by player, then by time.
    pub tracks: Vec<Track>,
    /// The samples of all tracks.
    pub samples: Vec<Sample>,
    /// The lowest x and y in the file, in metres.
    pub origin_m: [f64; 2],
    /// Width and height of the box around all samples. Either may be 0.
    pub size_m: [f64; 2],
    /// For a table, the columns that were read, and as what.
    pub columns: Vec<String>,
    /// What was left out or filled in.
    pub warnings: Vec<String>,
}

impl Trace {
    /// When the last player leaves or, if it stays, stops moving.
    pub fn span_s(&self) -> f64 {
        let end_s = |track: &Track| match track.online_until_s {
            f64::INFINITY => self.samples[track.samples.end - 1].time_s,
            until_s => until_s,
        };
        self.tracks.iter().map(end_s).fold(0.0, f64::max)
    }

    /// What was understood.
    pub fn facts(&self) -> Facts {
        let [width, height] = self.size_m.map(rounded);
        let speed = self
            .typical_speed_mps()
            .map_or_else(|| "nobody moves".into(), |it| format!("{} m/s", rounded(it)));
        Facts::new("a trace", &self.columns, &self.warnings)
            .with("players", rounded(self.names.len() as f64))
            .with("samples", rounded(self.samples.len() as f64))
            .with("span", duration(self.span_s()))
            .with("extent", format!("{width} by {height} m"))
            .with("typical speed", speed)
    }

    /// The median over the legs on which a player moves.
    pub(in crate::formats) fn typical_speed_mps(&self) -> Option<f64> {
        self.typical(|from, to| {
            let distance_m = libm::hypot(to.at_m[0] - from.at_m[0], to.at_m[1] - from.at_m[1]);
            (distance_m > 0.0 && to.time_s > from.time_s).then(|| distance_m / (to.time_s - from.time_s))
        })
    }

    pub(in crate::formats) fn typical(
        &self,
        of_leg: impl Fn(&Sample, &Sample) -> Option<f64>,
    ) -> Option<f64> {
        let legs = self.tracks.iter().flat_map(|track| self.samples[track.samples.clone()].windows(2));
        median(
            legs.step_by(self.samples.len() / TYPICAL_LEGS + 1)
                .filter_map(|leg| of_leg(&leg[0], &leg[1]))
                .collect(),
        )
    }
}
