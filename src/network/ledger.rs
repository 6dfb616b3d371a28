//! The account of the game's bytes, kept on the actual counts.

use std::ops::AddAssign;

use crate::stats::ratio;

/// Where the game's wire bytes have gone since tick 0. Background traffic is left out.
/// Each figure is counted where it happens, so that `sent = received + lost + queued` is a check on the model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ByteLedger {
    /// Handed to an uplink.
    pub sent: f64,
    /// Come off a downlink, at a working machine.
    pub received: f64,
    /// Dropped by a buffer, lost at random, or gone with a failed machine.
    pub lost: f64,
    /// In buffers now.
    pub queued: f64,
}

impl AddAssign for ByteLedger {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.received += other.received;
        self.lost += other.lost;
        self.queued += other.queued;
    }
}

impl ByteLedger {
    /// Loses a share of some bytes, and returns the rest.
    #[inline]
    pub(super) fn thin(&mut self, bytes: f64, loss_share: f64) -> f64 {
        self.lost += bytes * loss_share;
        bytes * (1.0 - loss_share)
    }

    /// Passes bytes through links that are counted together, which now hold `backlog`. Returns those that come out.
    pub(super) fn pool(&mut self, held: &mut f64, bytes: f64, backlog: f64) -> f64 {
        let all = *held + bytes;
        *held = all.min(backlog);
        self.queued += *held;
        all - *held
    }

    /// Passes one tick's bytes through a link that can send `capacity` and hold `room`. Returns those that
    /// come out. The last of the streams is the background.
    #[inline(always)]
    pub(super) fn link<const N: usize>(
        &mut self,
        held: &mut [f64; N],
        bytes: [f64; N],
        capacity: f64,
        room: f64,
    ) -> [f64; N] {
        let all: [f64; N] = std::array::from_fn(|at| held[at] + bytes[at]);
        let total: f64 = all.iter().sum();
        if total <= capacity {
            *held = [0.0; N];
            return all;
        }
        let waiting = (total - capacity).min(room);
        *held = all.map(|bytes| bytes * waiting / total);
        self.queued += held[..N - 1].iter().sum::<f64>();
        self.lost += all[..N - 1].iter().sum::<f64>() * ratio(total - capacity - waiting, total);
        all.map(|bytes| bytes * capacity / total)
    }
}
