//! The time that it takes to make good a lost packet.

use crate::platform::LossRecovery;
use rand::RngExt;

use crate::platform::Request;
use crate::platform::Tcp;
use crate::random::Stream;

/// The segments after a lost one that it takes to reveal the loss.
const DUPLICATE_ACKS: f64 = 3.0;

/// One direction of a connection.
pub(super) struct Connection {
    pub round_trip_s: f64,
    pub segments_hz: f64,
    pub loss_share: f64,
}

impl Connection {
    /// One that gets this many segments a second of a full link. It loses as many as keep its window there: with
    /// a window of W, one in 2W²/3 (Mathis and others, 1997).
    pub(super) fn congested(round_trip_s: f64, segments_hz: f64, random_loss: f64) -> Self {
        let window = (segments_hz * round_trip_s).max(2.0);
        Self { round_trip_s, segments_hz, loss_share: (1.5 / (window * window)).max(random_loss) }
    }

    fn timeout_s(&self, tcp: &Tcp) -> f64 {
        match tcp.recovery {
            LossRecovery::Rack => self.round_trip_s + tcp.min_timeout_ms / 1e3,
            LossRecovery::DuplicateAcks => (tcp.min_timeout_ms / 1e3).max(2.0 * self.round_trip_s),
        }
    }

    /// From sending a segment that is lost to sending the copy that is not.
    fn repair_s(&self, tcp: &Tcp, random: &mut Stream) -> f64 {
        let timeout_s = self.timeout_s(tcp);
        let is_rack = tcp.recovery == LossRecovery::Rack;
        // Under RACK the next segment reveals a loss, after a quarter of a round trip for reordering.
        let wait_s = if is_rack {
            (1.0 / self.segments_hz).max(self.round_trip_s / 4.0)
        } else {
            DUPLICATE_ACKS / self.segments_hz
        };
        let mut repair_s = timeout_s.min(self.round_trip_s + wait_s);
        // Without it, only a timeout reveals that a copy was lost too.
        let is_revealed = is_rack && repair_s < timeout_s;
        let mut next_s = if is_rack {
            repair_s
        } else if repair_s < timeout_s {
            timeout_s
        } else {
            2.0 * timeout_s
        };
        for _ in (1..Request::MOST_RETRIES).take_while(|_| random.random::<f64>() < self.loss_share) {
            repair_s += next_s;
            next_s *= if is_revealed { 1.0 } else { 2.0 };
        }
        repair_s
    }

    /// Draws how long a segment is held up: by its own loss, or by that of one before it, since data is handed on in order.
    pub(super) fn hold_up_s(&self, tcp: &Tcp, is_dropped: bool, random: &mut Stream) -> f64 {
        let is_lost = is_dropped || random.random::<f64>() < self.loss_share;
        let repair_s = self.repair_s(tcp, random);
        if is_lost {
            return repair_s;
        }
        // The oldest loss that is still under repair decides.
        let first_loss_s = -libm::log(1.0 - random.random::<f64>()) / (self.loss_share * self.segments_hz);
        (repair_s - first_loss_s).max(0.0)
    }
}
