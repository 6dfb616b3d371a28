//! The ways in which peers agree on when an action happens.

use serde::{Deserialize, Serialize};

use crate::hosting::{Answer, ProbeKind};
use crate::validate::{Checked, positive, within};

const TURN_MS: f64 = 100.0;

/// How peers agree on when an action happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Synchronisation {
    /// An action shows at once on its sender's screen, and elsewhere on arrival.
    #[default]
    Unsynchronised,
    /// Every action is held back for the same time. One that comes later shows on arrival.
    LocalLag(LocalLag),
    /// The actions of one interval show together, a fixed time after it. One that comes later is dropped.
    Bucket(Bucket),
    /// Everyone commits to an action, acknowledges the others' commitments, and then reveals it.
    Lockstep(Lockstep),
    /// Lockstep in which commitments run several turns ahead, unacknowledged.
    SlidingPipeline(SlidingPipeline),
}

/// The settings of local lag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LocalLag {
    /// How long actions are held back. `None`: as long as the sender's slowest link took when last measured.
    pub lag_ms: Option<f64>,
}

/// The settings of bucket synchronisation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Bucket {
    /// The length of an interval.
    pub bucket_ms: f64,
    /// From the end of an interval to the showing of its actions.
    pub playout_ms: f64,
}

/// The settings of lockstep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Lockstep {
    /// The game's turn. If the slowest link needs more, turns get longer.
    pub turn_ms: f64,
}

/// The settings of the sliding pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SlidingPipeline {
    /// The most turns by which commitments run ahead. If the slowest link needs more, turns get longer.
    pub most_depth: u32,
    /// The game's turn.
    pub turn_ms: f64,
}

/// When an action is due on every screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Schedule {
    pub due_s: f64,
    /// The length of a turn, where everyone waits for everyone.
    pub turn_s: Option<f64>,
    /// How far commitments run ahead.
    pub lead_s: f64,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { bucket_ms: 40.0, playout_ms: 100.0 }
    }
}

impl Default for SlidingPipeline {
    fn default() -> Self {
        Self { most_depth: 8, turn_ms: TURN_MS }
    }
}

impl Default for Lockstep {
    fn default() -> Self {
        Self { turn_ms: TURN_MS }
    }
}

impl Synchronisation {
    pub(super) fn validate(&self) -> Checked {
        match self {
            Self::Unsynchronised => Ok(()),
            Self::Lockstep(lockstep) => positive("sync.turn_ms", lockstep.turn_ms, 1e6),
            Self::LocalLag(lag) => lag.lag_ms.map_or(Ok(()), |ms| within("sync.lag_ms", ms, 0.0, 1e6)),
            Self::Bucket(bucket) => {
                positive("sync.bucket_ms", bucket.bucket_ms, 1e6)?;
                within("sync.playout_ms", bucket.playout_ms, 0.0, 1e6)
            }
            Self::SlidingPipeline(pipeline) => within("sync.most_depth", pipeline.most_depth, 1, 1000)
                .and(positive("sync.turn_ms", pipeline.turn_ms, 1e6)),
        }
    }

    /// The control messages that go the way of each update: a commitment, and an acknowledgement.
    pub(super) fn messages_per_update(&self) -> u64 {
        match self {
            Self::Lockstep(_) => 2,
            Self::SlidingPipeline(_) => 1,
            _ => 0,
        }
    }

    /// Whether a receiver shows an action when its own clock says so.
    pub(super) fn goes_by_clocks(&self) -> bool {
        matches!(self, Self::LocalLag(_) | Self::Bucket(_))
    }

    /// What is asked of each link: the update's own fate, and then the sender's measurement, or each step of a turn.
    pub(super) fn probes(&self) -> &'static [ProbeKind] {
        use ProbeKind::{Delivery, Packet, Resent};
        match self {
            Self::LocalLag(LocalLag { lag_ms: None }) => &[Delivery, Packet],
            Self::Lockstep(_) => &[Delivery, Resent, Resent, Resent],
            Self::SlidingPipeline(_) => &[Delivery, Resent, Resent],
            _ => &[Delivery],
        }
    }

    pub(super) fn schedule(&self, links: &[&[Answer]], interval_left: f64) -> Schedule {
        let at = |due_s| Schedule { due_s, turn_s: None, lead_s: 0.0 };
        // A peer that cannot be reached is left out.
        let slowest_s = |probe: usize| {
            let answers = links.iter().map(|link| link[probe]).filter(|answer| answer.survival > 0.0);
            answers.map(|answer| answer.delay_s).fold(0.0, f64::max)
        };
        match self {
            Self::Unsynchronised => at(0.0),
            Self::LocalLag(LocalLag { lag_ms: Some(lag_ms) }) => at(lag_ms / 1e3),
            Self::LocalLag(_) => at(slowest_s(1)),
            Self::Bucket(bucket) => at((interval_left * bucket.bucket_ms + bucket.playout_ms) / 1e3),
            Self::Lockstep(lockstep) => {
                let due_s: f64 = (1..=3).map(slowest_s).sum();
                Schedule { due_s, turn_s: Some(due_s.max(lockstep.turn_ms / 1e3)), lead_s: 0.0 }
            }
            Self::SlidingPipeline(pipeline) => {
                let (commit_s, least_s) = (slowest_s(1), pipeline.turn_ms / 1e3);
                let depth = (commit_s / least_s).ceil().clamp(1.0, pipeline.most_depth.into());
                let turn_s = (commit_s / depth).max(least_s);
                Schedule {
                    due_s: depth * turn_s + slowest_s(2),
                    turn_s: Some(turn_s),
                    lead_s: depth * turn_s,
                }
            }
        }
    }
}
