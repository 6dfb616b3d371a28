//! Collects the positions that a reader finds, in any order, and makes a [`Trace`] of them.

use super::globe::{METRES_PER_DEGREE, east_scale};
use super::ids::Ids;
use super::trace::{Sample, Trace};
use super::tracks::{Presence, Rules, SameTime, Tracker};
use crate::formats::error::{Fault, Parsed};
use crate::formats::limits;

pub const FLAT_WORLD: &str = "heights are ignored, as the world is flat";

pub struct Recording {
    pub columns: Vec<String>,
    pub warnings: Vec<String>,
    pub ids: Ids,
    rules: Rules,
    seconds_per_unit: f64,
    /// In the file's order, its unit of time and its origin.
    samples: Vec<Sample>,
    /// The player of each.
    players: Vec<u32>,
    /// The samples that are not on the line after the one before, and their lines.
    leaps: Vec<(u32, u32)>,
    next_line: u32,
    /// Of x, y and time.
    lowest: [f64; 3],
    highest: [f64; 3],
}

impl Recording {
    pub fn new(rules: Rules, seconds_per_unit: f64) -> Self {
        Self {
            columns: Vec::new(),
            warnings: Vec::new(),
            ids: Ids::default(),
            rules,
            seconds_per_unit,
            samples: Vec::new(),
            players: Vec::new(),
            leaps: Vec::new(),
            next_line: 0,
            lowest: [f64::INFINITY; 3],
            highest: [f64::NEG_INFINITY; 3],
        }
    }

    /// For the script of a simulator, whose nodes are online throughout.
    pub fn of_script() -> Self {
        Self::new(
            Rules { presence: Presence::Throughout, same_time: SameTime::Jump, may_restart: false },
            1.0,
        )
    }

    /// Growing would copy the samples, and hold both copies for a while. Without the room they grow as they must.
    pub fn expect(&mut self, samples: usize) {
        let samples = samples.min(limits::SAMPLES);
        _ = self.samples.try_reserve_exact(samples).and(self.players.try_reserve_exact(samples));
    }

    /// Adds a position of a player from [`Self::ids`]. `time` is in the file's own unit.
    #[inline]
    pub fn push(&mut self, line: u32, player: u32, time: f64, at_m: [f64; 2]) -> Parsed<()> {
        let past = |cause: String| Err(Fault::at(line, cause));
        for (axis, value) in [at_m[0], at_m[1], time].into_iter().enumerate() {
            self.lowest[axis] = self.lowest[axis].min(value);
            self.highest[axis] = self.highest[axis].max(value);
        }
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            let (value_m, extent_m) = (at_m[axis], self.highest[axis] - self.lowest[axis]);
            if !(-limits::COORDINATE_M..=limits::COORDINATE_M).contains(&value_m) {
                return past(format!("{name} is {value_m:e} m; the limit is ±{:e} m", limits::COORDINATE_M));
            }
            if extent_m > limits::EXTENT_M {
                return past(format!(
                    "{name} now spans {extent_m:e} m; the limit is {:e} m",
                    limits::EXTENT_M
                ));
            }
        }
        let span_s = (self.highest[2] - self.lowest[2]) * self.seconds_per_unit;
        if !time.is_finite() || span_s > limits::SPAN_S {
            return past(format!("time now spans {span_s:e} s; the limit is {:e} s", limits::SPAN_S));
        }
        if self.samples.len() == limits::SAMPLES {
            return past(format!("passes the limit of {} samples", limits::SAMPLES));
        }
        if std::mem::replace(&mut self.next_line, line + 1) != line {
            self.leaps.push((self.samples.len() as u32, line));
        }
        self.samples.push(Sample { time_s: time, at_m });
        self.players.push(player);
        Ok(())
    }

    /// Narrows x, if the positions are longitudes and latitudes, both scaled as on the equator.
    pub fn flatten(&mut self) -> Parsed<()> {
        let scale = east_scale([self.lowest[1], self.highest[1]].map(|north_m| north_m / METRES_PER_DEGREE))?;
        self.samples.iter_mut().for_each(|sample| sample.at_m[0] *= scale);
        (self.lowest[0], self.highest[0]) = (self.lowest[0] * scale, self.highest[0] * scale);
        Ok(())
    }

    pub fn into_trace(self) -> Parsed<Trace> {
        let Self { samples: written, players: mut owners, leaps, lowest, highest, columns, warnings, .. } =
            self;
        if written.is_empty() {
            return Err(Fault::whole("holds no positions"));
        }
        let (names, places) = self.ids.into_sorted();
        // A counting sort by player, which keeps the file's order. Each start moves on to its player's end.
        let mut starts = vec![0; names.len() + 1];
        for player in &mut owners {
            *player = places[*player as usize];
            starts[*player as usize + 1] += 1;
        }
        (1..starts.len()).for_each(|player| starts[player] += starts[player - 1]);
        let mut samples = vec![written[0]; written.len()];
        for (sample, &player) in written.into_iter().zip(&owners) {
            samples[starts[player as usize]] = Sample {
                // Subtracting before scaling keeps the digits of times such as milliseconds since 1970.
                time_s: (sample.time_s - lowest[2]) * self.seconds_per_unit + 0.0,
                at_m: [0, 1].map(|axis| sample.at_m[axis] - lowest[axis] + 0.0),
            };
            starts[player as usize] += 1;
        }
        let (origin_m, size_m) =
            ([0, 1].map(|axis| lowest[axis] + 0.0), [0, 1].map(|axis| highest[axis] - lowest[axis]));
        let players = names.len();
        let trace = Trace { names, tracks: Vec::new(), samples, origin_m, size_m, columns, warnings };
        let line_of = |player, nth| {
            let row = (0..).zip(&owners).filter(|row| *row.1 == player).nth(nth).map_or(0, |row| row.0);
            leaps.iter().rfind(|leap| leap.0 <= row).map_or(0, |(first, line)| line + row - first)
        };
        let (mut tracker, mut start) = (Tracker::new(trace, self.rules, &line_of), 0);
        for (player, &end) in (0..).zip(&starts[..players]) {
            tracker.add(player, start..end)?;
            start = end;
        }
        tracker.finish()
    }
}
