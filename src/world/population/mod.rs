//! Who is online: how many players, for how long, and how they leave.

mod sessions;
mod shape;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use sessions::{
    ExponentialSessions, LognormalSessions, ParetoSessions, QuantileSessions, Sessions, WeibullSessions,
};
pub use shape::{Arrivals, Daily, MeasuredCurve, Population, Ramp};
pub(super) use shape::{Shape, progress};

use super::limits;
use crate::validate::{Checked, require, share, under, within};

/// How many players there are, and how they come and go. A trace sets all but `crash_share` itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlayerSettings {
    /// Players online; the peak, if `population` varies.
    pub count: u64,
    /// How the number online changes over time.
    pub population: Population,
    /// How long a player stays.
    pub sessions: Sessions,
    /// Share of departures that are crashes, of which nobody is told.
    pub crash_share: f64,
}

impl Default for PlayerSettings {
    fn default() -> Self {
        Self { count: 1000, population: Population::Constant, sessions: Sessions::Endless, crash_share: 0.0 }
    }
}

impl PlayerSettings {
    pub(crate) fn validate(&self) -> Checked {
        within("count", self.count, 1, limits::PLAYERS)?;
        under("population", self.population.validate())?;
        under("sessions", self.sessions.validate())?;
        share("crash_share", self.crash_share)?;
        let unset = matches!(self.population, Population::Poisson(Arrivals { rate_per_s: None, .. }));
        require(!unset || self.sessions != Sessions::Endless, "population.rate_per_s", || {
            "is needed when players.sessions is Endless; give a rate, or sessions that end".into()
        })
    }

    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        if let Population::Curve(curve) = &mut self.population { vec![&mut curve.path] } else { Vec::new() }
    }

    /// The rate of Poisson arrivals, if players come that way.
    pub(super) fn arrivals_per_s(&self) -> Option<f64> {
        let Population::Poisson(arrivals) = &self.population else { return None };
        Some(arrivals.rate_per_s.unwrap_or(self.count as f64 / self.sessions.mean_s()))
    }
}
