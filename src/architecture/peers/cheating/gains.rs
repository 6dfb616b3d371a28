//! What a cheat gains in time under each way of synchronising, and how long it keeps the others waiting.

use super::{Cheat, Cheating};
use crate::architecture::Synchronisation;
use crate::architecture::peers::sync::Schedule;

impl Cheating {
    /// How long a cheat holds back an update that it does send.
    pub(super) fn held_s(&self) -> f64 {
        match self.cheat {
            Cheat::FixedDelay(it) | Cheat::FalseTimestamp(it) => it.delay_ms / 1e3,
            _ => 0.0,
        }
    }

    /// The same as others feel it, with `gap_s` between updates. Where all take turns, a silence holds them up too.
    pub(in crate::architecture::peers) fn hold_up_s(&self, takes_turns: bool, gap_s: f64) -> f64 {
        match self.cheat {
            _ if !takes_turns => self.held_s(),
            Cheat::Suppression(it) => (f64::from(it.updates) * gap_s).min(self.deadline_ms / 1e3),
            _ => self.held_s().min(self.deadline_ms / 1e3),
        }
    }

    /// On a receiver that an honest update would reach in `delay_s`. `None` for a cheat that is not after time.
    pub(in crate::architecture::peers) fn gain_s(
        &self,
        sync: &Synchronisation,
        schedule: Schedule,
        delay_s: f64,
        gap_s: f64,
    ) -> Option<f64> {
        use Synchronisation::{Bucket, LocalLag, Lockstep, SlidingPipeline, Unsynchronised};
        let (held_s, due_s) = (self.held_s(), schedule.due_s);
        Some(match (self.cheat, sync) {
            (Cheat::Inconsistency(_) | Cheat::Collusion(_) | Cheat::RuleBreaking(_), _) => return None,
            (Cheat::FixedDelay(_), Unsynchronised | LocalLag(_)) => {
                (delay_s + held_s).max(due_s) - delay_s.max(due_s)
            }
            (Cheat::FalseTimestamp(_), Unsynchronised | LocalLag(_)) => held_s,
            // A late action is dropped.
            (Cheat::FalseTimestamp(_), Bucket(_)) => held_s * f64::from(delay_s + held_s <= due_s),
            // It can commit as late as its commitment still comes in time.
            (Cheat::FalseTimestamp(_), SlidingPipeline(_)) => held_s.min(schedule.lead_s - delay_s).max(0.0),
            // What others know of it is this much older on average.
            (Cheat::Suppression(it), Unsynchronised | LocalLag(_) | Bucket(_)) => {
                f64::from(it.updates) * gap_s / 2.0
            }
            // Its action shows together with the others', or not at all.
            (_, Bucket(_) | Lockstep(_) | SlidingPipeline(_)) => 0.0,
        })
    }
}
