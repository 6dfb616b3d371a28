//! How the number of players online changes over time.

use std::f64::consts::TAU;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::formats::{CurveFormat, read_curve};
use crate::validate::{Checked, positive, require, share, under, within};
use crate::world::limits::{SAME_TIME_S, TIME_S};
use crate::world::{TimeSettings, WorldError};

/// How the number of players online changes over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Population {
    /// Always `players.count`: whoever leaves is replaced at once.
    #[default]
    Constant,
    /// A straight rise or fall.
    Ramp(Ramp),
    /// Independent random logins; nobody is replaced.
    Poisson(Arrivals),
    /// A sinusoid that peaks at `players.count`.
    Daily(Daily),
    /// A curve from a file, scaled to peak at `players.count`.
    Curve(MeasuredCurve),
}

/// A straight line between two shares of `players.count`, level before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ramp {
    /// The share online until the ramp begins.
    pub from_share: f64,
    /// The share online once it ends.
    pub to_share: f64,
    /// When it begins.
    pub at_s: f64,
    /// How long it takes; by default until the last tick.
    pub over_s: Option<f64>,
}

impl Default for Ramp {
    fn default() -> Self {
        Self { from_share: 0.0, to_share: 1.0, at_s: 0.0, over_s: None }
    }
}

/// Logins as a Poisson process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Arrivals {
    /// Logins a second; by default the rate that keeps `players.count` online on average.
    pub rate_per_s: Option<f64>,
    /// Begin with nobody online, not with `players.count`.
    pub start_empty: bool,
}

/// A daily cycle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Daily {
    /// The highest population over the lowest. The default is RuneScape's in 2021.
    pub peak_over_trough: f64,
    /// The length of a day; shorten it to compress time.
    pub period_s: f64,
    /// The time of a peak; by default half a period, so that the run begins in the trough.
    pub peak_at_s: Option<f64>,
}

impl Default for Daily {
    fn default() -> Self {
        Self { peak_over_trough: 1.98, period_s: 86_400.0, peak_at_s: None }
    }
}

impl Daily {
    pub(crate) fn validate(&self) -> Checked {
        within("peak_over_trough", self.peak_over_trough, 1.0, 1e9)?;
        within("period_s", self.period_s, 1e-3, TIME_S)?;
        within("peak_at_s", self.peak_at_s.unwrap_or(0.0), 0.0, TIME_S)
    }

    /// Of the peak.
    pub(in crate::world) fn share_at(&self, time_s: f64) -> f64 {
        let (trough, peak_at_s) =
            (1.0 / self.peak_over_trough, self.peak_at_s.unwrap_or(0.5 * self.period_s));
        trough + (1.0 - trough) * 0.5 * (1.0 + libm::cos(TAU * (time_s - peak_at_s) / self.period_s))
    }
}

/// A measured population.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MeasuredCurve {
    /// The file, relative to the scenario's.
    pub path: PathBuf,
    /// Its columns and units.
    pub format: CurveFormat,
    /// The run begins this long after the curve's first point.
    pub from_s: f64,
    /// Seconds of the curve that pass in one simulated second.
    pub speedup: f64,
}

impl Default for MeasuredCurve {
    fn default() -> Self {
        Self { path: PathBuf::new(), format: CurveFormat::default(), from_s: 0.0, speedup: 1.0 }
    }
}

impl Population {
    pub(in crate::world) fn validate(&self) -> Checked {
        match self {
            Self::Constant => Ok(()),
            Self::Ramp(ramp) => {
                share("from_share", ramp.from_share)?;
                share("to_share", ramp.to_share)?;
                within("at_s", ramp.at_s, 0.0, TIME_S)?;
                within("over_s", ramp.over_s.unwrap_or(0.0), 0.0, TIME_S)
            }
            Self::Poisson(arrivals) => positive("rate_per_s", arrivals.rate_per_s.unwrap_or(1.0), 1e9),
            Self::Daily(daily) => daily.validate(),
            Self::Curve(curve) => {
                require(!curve.path.as_os_str().is_empty(), "path", || {
                    "is empty; name the curve's file".into()
                })?;
                under("format", curve.format.validate())?;
                within("from_s", curve.from_s, 0.0, 1e10)?;
                within("speedup", curve.speedup, 1e-6, 1e9)
            }
        }
    }
}

/// The share of `players.count` that should be online at each time.
pub(in crate::world) enum Shape {
    Level(f64),
    Ramp {
        from: f64,
        to: f64,
        at_s: f64,
        over_s: f64,
    },
    Cycle(Daily),
    /// Simulated time and share.
    Points(Vec<(f64, f64)>),
}

impl Shape {
    pub fn new(
        population: &Population,
        time: &TimeSettings,
        notes: &mut Vec<String>,
    ) -> Result<Self, WorldError> {
        let last_s = (time.ticks() - 1) as f64 / time.tick_hz;
        Ok(match *population {
            Population::Constant => Self::Level(1.0),
            Population::Poisson(_) => Self::Level(0.0),
            Population::Ramp(Ramp { from_share, to_share, at_s, over_s }) => Self::Ramp {
                from: from_share,
                to: to_share,
                at_s,
                over_s: over_s.unwrap_or((last_s - at_s).max(0.0)),
            },
            Population::Daily(ref daily) => Self::Cycle(daily.clone()),
            Population::Curve(ref curve) => Self::read(curve, last_s, notes)?,
        })
    }

    fn read(settings: &MeasuredCurve, last_s: f64, notes: &mut Vec<String>) -> Result<Self, WorldError> {
        let MeasuredCurve { path, format, from_s, speedup } = settings;
        let curve = read_curve(path, format)?;
        notes.extend(curve.facts().notes(path));
        let span_s = curve.points.last().map_or(0.0, |point| point.0);
        require(*from_s < span_s, "players.population.from_s", || {
            format!("is {from_s}, but the curve ends after {span_s} s")
        })?;
        let end_s = (span_s - from_s) / speedup;
        if end_s + SAME_TIME_S < last_s {
            notes.push(format!(
                "the population curve ends {end_s:.1} s into the run; its last value holds from then on"
            ));
        }
        let mut points: Vec<_> =
            curve.points.iter().map(|&(at_s, players)| ((at_s - from_s) / speedup, players)).collect();
        let played = points.iter().filter(|point| (0.0..=last_s).contains(&point.0)).map(|point| point.1);
        let peak = played.fold(between(&points, 0.0).max(between(&points, last_s)), f64::max);
        require(peak > 0.0, "players.population.from_s", || {
            "selects a part of the curve with no players".into()
        })?;
        points.iter_mut().for_each(|point| point.1 /= peak);
        Ok(Self::Points(points))
    }

    pub fn share_at(&self, time_s: f64) -> f64 {
        match *self {
            Self::Level(share) => share,
            Self::Ramp { from, to, at_s, over_s } => from + (to - from) * progress(time_s, at_s, over_s),
            Self::Cycle(ref daily) => daily.share_at(time_s),
            Self::Points(ref points) => between(points, time_s),
        }
    }
}

/// How much of a stretch of time has passed, from 0 to 1.
pub(in crate::world) fn progress(time_s: f64, from_s: f64, over_s: f64) -> f64 {
    if time_s + SAME_TIME_S >= from_s + over_s { 1.0 } else { ((time_s - from_s) / over_s).max(0.0) }
}

/// Joins points by straight lines, and holds the first and the last.
fn between(points: &[(f64, f64)], time_s: f64) -> f64 {
    let next = points.partition_point(|point| point.0 <= time_s);
    let (from, to) = (points[next.saturating_sub(1)], points[next.min(points.len() - 1)]);
    if to.0 > from.0 { from.1 + (to.1 - from.1) * (time_s - from.0) / (to.0 - from.0) } else { to.1 }
}
