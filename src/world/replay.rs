//! Playing a trace back, perhaps in many copies side by side.

use super::TraceMobility;
use super::course::{Course, NEVER_S};
use super::map::lay_on;
use super::mobility::peak_of;
use crate::formats::{Trace, Track, read_trace};
use crate::random::Purpose;
use crate::validate::require;
use crate::world::limits::{self, SAME_TIME_S};
use crate::world::settings::first_tick_from;
use crate::world::{PlayerId, Terrain, WorldError, WorldSpec};

const SHIFT: Purpose = Purpose::named("tile shift");

/// A player's id counts through the tracks, then the copies, then the laps of a repeated trace.
pub(super) struct Replay {
    trace: Trace,
    tiles: (u32, u32),
    /// How far into the trace each copy is at time 0.
    shifts_s: Vec<f64>,
    /// The length of a lap, if the trace repeats.
    lap_s: Option<f64>,
    /// The tracks in the order in which they begin.
    by_start: Vec<u32>,
    peak: u64,
}

/// One stay of one player, in ticks.
pub(super) struct Visit {
    pub id: PlayerId,
    pub ticks: std::ops::Range<u64>,
}

impl Replay {
    pub fn read(
        settings: &TraceMobility,
        spec: &WorldSpec,
        terrain: Option<&Terrain>,
        notes: &mut Vec<String>,
    ) -> Result<Self, WorldError> {
        let TraceMobility { path, format, kept, .. } = settings;
        let mut trace = kept.take(path, format).map_or_else(|| read_trace(path, format), Ok)?;
        notes.extend(trace.facts().notes(path));
        if let Some(terrain) = terrain {
            notes.extend(lay_on(&mut trace, terrain)?);
        }
        let span_s = trace.span_s();
        let (copies, shift_s) = (settings.copies(), settings.time_shift_s.min(span_s));
        let (peak, duration_s) = (copies * peak_of(&trace.tracks), spec.time.duration_s);

        require(peak <= limits::PLAYERS, "mobility.tiles", || {
            format!("may put {peak} players online; allowed: up to {}", limits::PLAYERS)
        })?;
        require(!settings.repeat || span_s * spec.time.tick_hz >= 1.0, "mobility.repeat", || {
            format!("needs a trace that lasts a tick or more, and this one lasts {span_s} s")
        })?;
        let laps = if settings.repeat { ((duration_s + shift_s) / span_s).floor() + 1.0 } else { 1.0 };
        let logins = laps * copies as f64 * trace.tracks.len() as f64;
        require(
            logins <= limits::LOGINS,
            if laps > 2.0 { "time.duration_s" } else { "mobility.tiles" },
            || format!("makes {logins} logins; allowed: up to {} in a run", limits::LOGINS),
        )?;
        if !settings.repeat
            && (spec.time.ticks() - 1) as f64 / spec.time.tick_hz + shift_s > span_s + SAME_TIME_S
        {
            notes.push(format!("the trace ends after {span_s:.1} s, before the run does"));
        }

        let mut by_start: Vec<u32> = (0..trace.tracks.len() as u32).collect();
        let start_s = |&track: &u32| trace.tracks[track as usize].online_from_s;
        by_start.sort_by(|a, b| start_s(a).total_cmp(&start_s(b)));
        let shifts_s = (0..copies).map(|copy| shift_s * SHIFT.unit(spec.seed, copy, 0)).collect();
        let lap_s = settings.repeat.then_some(span_s);
        let replay = Self { trace, tiles: settings.tiles, shifts_s, lap_s, by_start, peak };
        let side_m = replay.size_m().into_iter().fold(0.0, f64::max);
        require(side_m <= limits::SIDE_M, "mobility.tiles", || {
            format!("makes the world {side_m:.0} m across; allowed: up to {} m", limits::SIDE_M)
        })?;
        Ok(replay)
    }

    pub fn size_m(&self) -> [f64; 2] {
        [self.trace.size_m[0] * f64::from(self.tiles.0), self.trace.size_m[1] * f64::from(self.tiles.1)]
    }

    pub fn origin_m(&self) -> [f64; 2] {
        self.trace.origin_m
    }

    /// The most players that the trace has online at once, times its copies.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    pub fn copies(&self) -> u32 {
        self.shifts_s.len() as u32
    }

    /// The trace's own id, and a number that tells copies and laps apart if there are any.
    pub fn name_of(&self, id: PlayerId) -> (&str, Option<u32>) {
        let (track, playing) = self.split(id);
        let name = &self.trace.names[track.player as usize];
        (name, (self.copies() > 1 || self.lap_s.is_some()).then_some(playing))
    }

    /// The track, and which playing of the trace it is in: `lap * copies + copy`.
    fn split(&self, id: PlayerId) -> (&Track, u32) {
        let tracks = self.trace.tracks.len() as u32;
        (&self.trace.tracks[(id % tracks) as usize], id / tracks)
    }

    /// The run's time at which a playing is at the trace's time 0.
    fn start_s(&self, copy: u32, lap: u64) -> f64 {
        lap as f64 * self.lap_s.unwrap_or(0.0) - self.shifts_s[copy as usize]
    }

    /// A copy's visits, numbered in the order in which they begin. A visit between two ticks has none.
    pub fn visit(&self, copy: u32, number: u64, tick_hz: f64) -> Option<Visit> {
        let tracks = self.by_start.len() as u64;
        let lap = number.checked_div(tracks).filter(|&lap| lap == 0 || self.lap_s.is_some())?;
        let (index, start_s) = (self.by_start[(number % tracks) as usize], self.start_s(copy, lap));
        let track = &self.trace.tracks[index as usize];
        let mut end = (((start_s + track.online_until_s + SAME_TIME_S) * tick_hz).floor() + 1.0) as u64;
        if self.lap_s.is_some() {
            end = end.min(first_tick_from(self.start_s(copy, lap + 1), tick_hz));
        }
        let id = (lap * u64::from(self.copies()) + u64::from(copy)) * tracks + u64::from(index);
        Some(Visit {
            id: id.try_into().ok()?,
            ticks: first_tick_from(start_s + track.online_from_s, tick_hz)..end,
        })
    }

    /// The leg that holds at `time_s`, for a player that has passed at least so many samples.
    pub fn course(&self, id: PlayerId, passed: u32, time_s: f64) -> Course {
        let (track, playing) = self.split(id);
        let (copy, lap) = (playing % self.copies(), playing / self.copies());
        let start_s = self.start_s(copy, lap.into());
        let (samples, local_s) = (&self.trace.samples[track.samples.clone()], time_s - start_s);
        let is_past = |sample: &crate::formats::Sample| sample.time_s <= local_s + SAME_TIME_S;
        let ahead = &samples[passed as usize..];
        let near = ahead.iter().take(3).take_while(|sample| is_past(sample)).count();
        let passed = passed as usize + if near < 3 { near } else { ahead.partition_point(is_past) };

        let velocity_to = |next: usize| match (samples.get(next.wrapping_sub(1)), samples.get(next)) {
            (Some(from), Some(to)) if to.time_s > from.time_s => {
                [0, 1].map(|axis| (to.at_m[axis] - from.at_m[axis]) / (to.time_s - from.time_s))
            }
            _ => [0.0; 2],
        };
        let (at_m, velocity_mps, end_s) = match (samples[..passed].last(), samples.get(passed)) {
            // On a sample the position is the sample's own, to the last bit.
            (Some(last), _) if last.time_s >= local_s - SAME_TIME_S => {
                (last.at_m, velocity_to(passed.min(samples.len() - 1)), time_s)
            }
            (_, Some(next)) => (next.at_m, velocity_to(passed), start_s + next.time_s),
            (_, None) => (samples[passed - 1].at_m, [0.0; 2], NEVER_S),
        };
        let tile = [copy % self.tiles.0, copy / self.tiles.0];
        let to_m = [0, 1].map(|axis| at_m[axis] + f64::from(tile[axis]) * self.trace.size_m[axis]);
        Course { to_m, velocity_mps, end_s, legs: passed as u32, ..Course::default() }
    }
}
