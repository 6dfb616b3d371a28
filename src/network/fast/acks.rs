//! TCP's acknowledgements that no other segment carries.

use libm::{exp, expm1};

use super::wire::Wire;
use crate::stats::ratio;

impl Wire {
    /// The pure acknowledgements a second of one end of a connection. Every second segment gets one, and so does a lone
    /// segment after a delay, unless data going the other way carries it first. Each stream is a rate, and whether it is regular.
    #[inline]
    pub(super) fn acks_hz(
        &self,
        (received_hz, comes_regularly): (f64, bool),
        (sent_hz, goes_regularly): (f64, bool),
    ) -> f64 {
        let Some(tcp) = self.tcp.as_ref().filter(|_| received_hz > 0.0) else { return 0.0 };
        let (delay_s, each) = (tcp.delayed_ack_ms / 1e3, ratio(received_hz, sent_hz));
        let is_often = |hz: f64| hz * delay_s >= 1.0 - 1e-9;
        match (comes_regularly, goes_regularly) {
            // Between two of its own segments, it acknowledges the pairs among those that come.
            (false, true) if is_often(sent_hz) => sent_hz * (each + expm1(-2.0 * each) / 2.0) / 2.0,
            (true, true) if is_often(sent_hz) => {
                let (least, more) = (each.floor(), each.fract());
                sent_hz * ((least / 2.0).floor() + more * (least % 2.0))
            }
            (true, _) => {
                let wait_s = delay_s.min(1.0 / received_hz);
                let unanswered = if goes_regularly { 1.0 - sent_hz * wait_s } else { exp(-sent_hz * wait_s) };
                received_hz * unanswered / if is_often(received_hz) { 1.0 + unanswered } else { 1.0 }
            }
            (false, _) => {
                let timed_out = exp(-(received_hz + sent_hz) * delay_s);
                let paired = (1.0 - timed_out) * ratio(received_hz, received_hz + sent_hz);
                received_hz * (timed_out + paired) / (1.0 + paired)
            }
        }
    }

    /// The same for a player that sends and gets this many packets a second: the host's, and the player's.
    #[inline]
    pub(super) fn client_acks_hz(&self, up_hz: f64, down_hz: f64) -> [f64; 2] {
        let (up, ticks_hz) =
            ((up_hz, self.is_regular), self.batching.map_or(f64::INFINITY, |it| 1.0 / it.tick_s));
        // The packets of one aggregate come together, and leave no more gaps than one.
        let is_regular = down_hz > 0.8 * ticks_hz;
        [self.acks_hz(up, (down_hz.min(ticks_hz), is_regular)), self.acks_hz((down_hz, is_regular), up)]
    }

    /// The same for a client that gets snapshots of this many packets. It acknowledges each pair of those at once.
    pub(super) fn snapshot_acks_hz(&self, up_hz: f64, ticks_hz: f64, packets: f64) -> [f64; 2] {
        let (up, ticks) = ((up_hz, self.is_regular), (ticks_hz, true));
        // An odd one is left over in every tick, in none, or where sizes differ in about half.
        let odd = 1.0 - (packets % 2.0 - 1.0).abs();
        let odd = if packets < 2.0 { odd } else { (odd + 0.5) / 2.0 };
        [self.acks_hz(up, ticks), ticks_hz * (packets - odd) / 2.0 + odd * self.acks_hz(ticks, up)]
    }
}
