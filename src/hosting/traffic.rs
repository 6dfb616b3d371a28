//! What the architecture asks of the network in one tick. Every count is exact, and before any loss.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::HostId;
use crate::world::Slot;

/// Messages other than updates and their copies. The network adds headers, and cuts long ones into packets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Messages {
    pub count: u64,
    pub payload_bytes: u64,
}

impl Messages {
    /// Messages of no bytes are not sent, so that every cost can be set to zero.
    pub(crate) fn of(count: u64, bytes_each: u32) -> Self {
        Self { count: if bytes_each == 0 { 0 } else { count }, payload_bytes: count * u64::from(bytes_each) }
    }

    pub(crate) fn times(self, factor: u64) -> Self {
        Self { count: self.count * factor, payload_bytes: self.payload_bytes * factor }
    }
}

impl AddAssign for Messages {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.payload_bytes += other.payload_bytes;
    }
}

/// One host's work. A super-peer's own player is apart from the rest, since its traffic crosses no link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HostTraffic {
    /// The players that it answers for, its own included.
    pub players: u32,
    /// 1 if one of them plays on the host itself.
    pub own_players: u32,
    /// Those of them that joined the game in this tick.
    pub logins: u32,
    pub updates_in: u64,
    pub updates_own: u64,
    /// Copies of updates that other hosts send it.
    pub copies_in: u64,
    /// How many of those their senders failed to forward, going by [`HostReport`](super::HostReport).
    pub copies_in_lost: f64,
    pub deliveries_out: u64,
    pub deliveries_own: u64,
    /// Copies of updates to other hosts.
    pub copies_out: u64,
    /// For a peer in an overlay, whose copies are not a fixed multiple of what it takes in.
    pub relaying: Option<Relaying>,
    pub to_hosts: Messages,
    pub from_hosts: Messages,
    pub to_players: Messages,
    pub from_players: Messages,
}

impl HostTraffic {
    /// The share of `copies_in` that their senders forward.
    #[inline(always)]
    pub(crate) fn forwarded_share(&self) -> f64 {
        (1.0 - self.copies_in_lost / self.copies_in.max(1) as f64).max(0.0)
    }

    /// The copies that it expects. Some always are, since the losses are the last tick's.
    #[inline(always)]
    pub(crate) fn copies_due(&self) -> f64 {
        (self.copies_in as f64 - self.copies_in_lost).max(0.01 * self.copies_in as f64)
    }
}

/// How much of a peer's sending is for others. The rest is its own player's, which no loss on the way in can lessen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Relaying {
    /// Of `copies_in`, those that it passes on to anyone.
    pub share_in: f32,
    /// Of `copies_out`, those that pass them on.
    pub share_out: f32,
}

impl Relaying {
    /// The share of its copies that it can make, if this share of its input arrives.
    #[inline]
    pub(crate) fn made(self, arriving: f64) -> f64 {
        1.0 - f64::from(self.share_out) * (1.0 - arriving)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    /// By host id.
    pub hosts: Vec<HostTraffic>,
    /// Messages from one player's machine to another's, such as between clones.
    pub between_players: Messages,
    /// The host that serves requests meant for "the server". Without one, a player's own host serves all of them.
    pub central_server: Option<HostId>,
    /// The most updates that any one player is to receive.
    pub most_heard: u64,
    /// Some updates were held back at random.
    pub is_thinned: bool,
}

impl Traffic {
    /// Empties all but the hosts' sheets, which the architecture overwrites.
    pub(crate) fn clear(&mut self) {
        *self = Self { hosts: std::mem::take(&mut self.hosts), ..Self::default() };
    }

    /// Gives each of this many hosts a blank sheet.
    pub(crate) fn open(&mut self, hosts: usize) {
        self.hosts.clear();
        if hosts > self.hosts.capacity() {
            self.hosts = Vec::with_capacity(hosts + hosts / 8);
        }
        let blank = (0..hosts).into_par_iter().with_min_len(4096).map(|_| HostTraffic::default());
        blank.collect_into_vec(&mut self.hosts);
    }

    #[inline]
    pub(crate) fn between_hosts(&mut self, from: HostId, to: HostId, messages: Messages) {
        self.hosts[from as usize].to_hosts += messages;
        self.hosts[to as usize].from_hosts += messages;
    }
}

/// The way of one sampled delivery.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Path {
    pub sender: Slot,
    pub receiver: Slot,
    /// The hosts that it passes, at least one. The first may be the sender's own machine, the last the receiver's.
    pub hosts: Vec<HostId>,
    /// The architecture drops it, as when either player is stalled by a handoff.
    pub lost: bool,
}
