//! What is kept of a host from one tick to the next.

use super::feeds::Mix;
use super::queue::Backlog;
use super::rates::{History, Joins};
use crate::hosting::{HostKind, Resources};

/// What the network remembers of a host.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memory {
    /// The machine that the rest is about; `None` unless it is working.
    pub kind: Option<HostKind>,
    pub history: History,
    pub joins: Joins,
    pub down: Backlog,
    pub cpu: Backlog,
    pub up: Backlog,
    /// The share of its players' updates that came off the downlink.
    pub updates_through: f32,
    /// The same for copies.
    pub copies_through: f32,
    /// The same, of those that were sent.
    pub copies_passing: f32,
    /// The share of the copies for it that their senders do not send, and of those that it could make that it does not.
    pub unsent_in: f32,
    pub unsent_out: f32,
    /// The share of its deliveries that are of copies, if that is known.
    pub copied_share: Option<f32>,
    /// The CPU's output over its input.
    pub cpu_through: f32,
    /// Of the deliveries and the copies that are called for, the shares that it had not the input or the time to make.
    pub unmade: [f32; 2],
    /// Of the deliveries that are called for, the share that left.
    pub delivered: f32,
    /// How long one update's fan-out holds the uplink.
    pub fan_out_s: f32,
    /// Bytes in the uplink's buffer: for players, for hosts, and background.
    pub up_held: [f64; 3],
    /// What it was offered, with the past fading; and the last tick's bytes a second, up and down.
    pub offered: Resources,
    pub link_demand: [f32; 2],
    /// Its copies, fading in the same way.
    pub copies_out: f64,
    pub mix: Mix,
    /// Above 1 the formulas would miss; 0 if following its jobs would not help.
    pub roughness: f32,
}

/// What the queues of a host did whose jobs are followed. Arrays of two are for deliveries and copies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Measured {
    /// The shares of jobs that were dropped of late, and of other packets on the way down and up.
    pub down_loss: f64,
    pub cpu_loss: f64,
    pub up_loss: [f64; 2],
    pub single_loss: [f64; 2],
    /// In this tick: those that the jobs gave the uplink, and how many of them it dropped.
    pub sent: [[f64; 2]; 2],
    /// Those that were in no job.
    pub unplanned: [f64; 2],
}

impl Memory {
    /// A full uplink drops whole aggregates, so a player gets this share of them, each as large as it was made.
    #[inline]
    pub(super) fn aggregates_sent(&self) -> f64 {
        f64::from(1.0 - self.up.train_loss).max(1e-6)
    }

    /// Another machine takes over the same players, with empty queues.
    pub(super) fn restart(&mut self, kind: Option<HostKind>) {
        *self = Self {
            kind,
            history: self.history,
            joins: self.joins,
            offered: self.offered,
            mix: self.mix,
            unsent_in: self.unsent_in,
            ..Self::default()
        };
    }
}
