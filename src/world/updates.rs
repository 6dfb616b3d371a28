//! What players send, and when.

use serde::{Deserialize, Serialize};

use super::limits;
use crate::validate::{Checked, positive, under, within};

/// The updates in which players report their state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UpdateSettings {
    /// The size of one update, without headers.
    pub payload_bytes: u32,
    /// When a player sends one.
    pub send: SendRule,
}

impl Default for UpdateSettings {
    fn default() -> Self {
        Self { payload_bytes: 64, send: SendRule::EveryTick }
    }
}

impl UpdateSettings {
    pub(crate) fn validate(&self) -> Checked {
        within("payload_bytes", self.payload_bytes, 1, limits::PAYLOAD_BYTES)?;
        under("send", self.send.validate())
    }
}

/// When a player sends an update.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SendRule {
    /// Once in every tick.
    EveryTick,
    /// At even intervals, each player with a phase of its own.
    Periodic(SendRate),
    /// At random, independent times.
    Poisson(SendRate),
    /// When the others' guess of its position has become too wrong.
    DeadReckoning(DeadReckoning),
}

/// How often a player sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SendRate {
    /// Updates a second; it may exceed `time.tick_hz`.
    pub rate_hz: f64,
}

impl Default for SendRate {
    fn default() -> Self {
        Self { rate_hz: 10.0 }
    }
}

/// How positions are guessed between updates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DeadReckoning {
    /// 0 holds the last position, 1 adds the velocity, 2 also the acceleration.
    pub order: u8,
    /// A player sends when the guess is further off than this.
    pub threshold_m: f64,
    /// A player sends when it has been silent this long.
    pub heartbeat_s: f64,
}

impl Default for DeadReckoning {
    fn default() -> Self {
        Self { order: 1, threshold_m: 1.0, heartbeat_s: 5.0 }
    }
}

impl SendRule {
    /// Updates a second from each player, unless that depends on movement.
    pub(crate) fn fixed_rate_hz(&self, tick_hz: f64) -> Option<f64> {
        match self {
            Self::EveryTick => Some(tick_hz),
            Self::Periodic(rate) | Self::Poisson(rate) => Some(rate.rate_hz),
            Self::DeadReckoning(_) => None,
        }
    }

    /// Whether the times between one player's updates are exponential.
    pub(crate) fn is_poisson(&self) -> bool {
        matches!(self, Self::Poisson(_))
    }

    pub(crate) fn validate(&self) -> Checked {
        match self {
            Self::EveryTick => Ok(()),
            Self::Periodic(rate) | Self::Poisson(rate) => positive("rate_hz", rate.rate_hz, 1e6),
            Self::DeadReckoning(rule) => {
                within("order", rule.order, 0, 2)?;
                within("threshold_m", rule.threshold_m, 0.0, 1e9)?;
                positive("heartbeat_s", rule.heartbeat_s, 1e12)
            }
        }
    }
}
