//! The sending half of one end: what to send next, and when to give a segment up for lost.
//!
//! With `Rack` it is Linux's: the window counts packets and grows only while it is used, a timeout is at least a round
//! trip and `min_timeout_ms`, and a recovery that timestamps show to be needless is undone (RFC 3522). With
//! `DuplicateAcks` it is that of RFC 5681, 6298 and 6675. Both slow down in proportion after a loss (RFC 6937).

use std::ops::Range;

use super::cubic::Cubic;
use super::rack::Rack;
use super::receiver::Ack;
use super::scoreboard::Scoreboard;
use crate::platform::{LossRecovery, Tcp};

const LONGEST_TIMEOUT_S: f64 = 120.0;
/// Linux's `tcp_retries2`.
const MOST_TIMEOUTS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Open,
    /// The weight that was in flight at the loss, and that which has come and been sent since.
    Recovering {
        flying: u64,
        arrived: u64,
        sent: u64,
    },
    TimedOut,
}

pub(super) struct Sender {
    settings: Tcp,
    segment_bytes: u64,
    /// Places in the stream.
    acknowledged: u64,
    sent: u64,
    pub written: u64,
    board: Scoreboard,
    cubic: Cubic,
    /// The most that has been in flight since the window was last cut.
    most_flying: u64,
    phase: Phase,
    /// The phase lasts until this place is acknowledged.
    phase_end: u64,
    /// When the first copy was sent, and the window before, until it is known whether that was needed.
    doubt: Option<(f64, Cubic)>,
    rack: Option<Rack>,
    /// The next segment leaves whatever the window says.
    may_exceed: bool,
    /// A probe for a lost tail is due, or has been sent since the last progress.
    probe: Probe,

    round_trip_s: f64,
    deviation_s: f64,
    timeouts: u32,
    /// When the timeout began to run, and when there was last new data or progress.
    timed_from_s: f64,
    active_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Probe {
    Unsent,
    Due,
    Sent,
}

impl Sender {
    /// Just after a handshake that took this long.
    pub(super) fn new(settings: Tcp, segment_bytes: u64, round_trip_s: f64) -> Self {
        let rack = (settings.recovery == LossRecovery::Rack).then(|| Rack::new(round_trip_s));
        Self {
            settings,
            segment_bytes,
            acknowledged: 0,
            sent: 0,
            written: 0,
            board: Scoreboard::new(if rack.is_some() { segment_bytes } else { 0 }),
            cubic: Cubic::new(),
            most_flying: 0,
            phase: Phase::Open,
            phase_end: 0,
            doubt: None,
            rack,
            may_exceed: false,
            probe: Probe::Unsent,
            round_trip_s,
            deviation_s: round_trip_s / 2.0,
            timeouts: 0,
            timed_from_s: 0.0,
            active_s: 0.0,
        }
    }

    /// In the send buffer.
    pub(super) fn held_bytes(&self) -> u64 {
        self.written - self.acknowledged
    }

    /// What a segment without data has for its bytes.
    pub(super) fn unsent(&self) -> Range<u64> {
        self.sent..self.sent
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.timeouts > MOST_TIMEOUTS
    }

    fn timeout_s(&self) -> f64 {
        let (least_s, spread_s) = (self.settings.min_timeout_ms / 1e3, 4.0 * self.deviation_s);
        let first_s = match self.rack {
            Some(_) => self.round_trip_s + spread_s.max(least_s),
            None => (self.round_trip_s + spread_s).max(least_s),
        };
        (first_s * f64::from(1 << self.timeouts)).min(LONGEST_TIMEOUT_S)
    }

    fn may_probe(&self) -> bool {
        self.rack.is_some()
            && self.phase == Phase::Open
            && self.board.arrived == 0
            && self.probe == Probe::Unsent
    }

    /// When `wake` is next due.
    pub(super) fn due_s(&self) -> Option<f64> {
        if self.board.is_empty() {
            return None;
        }
        let timeout_s = self.timed_from_s + self.timeout_s();
        // A lone segment's acknowledgement may be delayed.
        let margin_s = if self.board.len() == 1 { self.settings.min_timeout_ms / 1e3 } else { 2e-3 };
        let probe_s = self.may_probe().then_some(self.active_s + 2.0 * self.round_trip_s + margin_s);
        Some(
            self.rack
                .as_ref()
                .and_then(|rack| rack.due_s)
                .or(probe_s)
                .map_or(timeout_s, |it| it.min(timeout_s)),
        )
    }

    pub(super) fn wake(&mut self, now_s: f64) {
        if self.rack.as_ref().is_some_and(|rack| rack.due_s.is_some_and(|due_s| due_s <= now_s)) {
            self.find_lost(now_s);
            return self.slow_down(0);
        }
        if self.may_probe() {
            (self.probe, self.timed_from_s) = (Probe::Due, now_s);
            return;
        }
        if self.phase == Phase::Open {
            self.doubt = Some((now_s, self.cubic));
            self.cubic.back_off();
        }
        (self.cubic.window, self.most_flying) = (1.0, 0);
        (self.phase, self.phase_end) = (Phase::TimedOut, self.sent);
        (self.timeouts, self.timed_from_s) = (self.timeouts + 1, now_s);
        self.board.find_lost(|_, _| true);
        self.rack.iter_mut().for_each(|rack| rack.due_s = None);
    }

    /// The next segment that may leave.
    pub(super) fn next(&mut self, now_s: f64) -> Option<Range<u64>> {
        let is_probe = self.probe == Probe::Due;
        // No more than the send buffer can be unacknowledged, however long a message is.
        let held_until = self.acknowledged + self.settings.send_buffer_bytes;
        let fresh = self.sent..self.written.min(self.sent + self.segment_bytes).min(held_until);
        let again = self
            .board
            .first_lost(self.segment_bytes)
            .or_else(|| self.board.last().filter(|_| is_probe && fresh.is_empty()));
        let bytes = again.as_ref().map_or(fresh, |(_, bytes)| bytes.clone());
        if bytes.is_empty() {
            return None;
        }
        if self.board.is_empty() {
            if self.rack.is_some() && now_s - self.active_s > self.timeout_s() {
                self.cubic.restart();
            }
            self.timed_from_s = now_s;
        }
        let (length, window) = (bytes.end - bytes.start, self.cubic.window * self.segment_bytes as f64);
        let weight = self.board.weight(length);
        let is_held =
            self.settings.nagle && again.is_none() && length < self.segment_bytes && !self.board.is_empty();
        let fits = self.board.flying == 0 || (self.board.flying + weight) as f64 <= window + 1e-6;
        if !(std::mem::take(&mut self.may_exceed) || is_probe || fits && !is_held) {
            return None;
        }
        match again {
            Some((places, _)) => {
                if self.rack.is_some() && places.start == 0 {
                    self.timed_from_s = now_s;
                }
                if is_probe {
                    (self.doubt, self.phase_end) = (Some((now_s, self.cubic)), self.sent);
                }
                self.board.resend(places, now_s);
            }
            None => {
                (self.sent, self.active_s) = (bytes.end, now_s);
                self.board.send(bytes.clone(), now_s);
            }
        }
        if is_probe {
            self.probe = Probe::Sent;
        }
        if let Phase::Recovering { sent, .. } = &mut self.phase {
            *sent += weight;
        }
        self.most_flying = self.most_flying.max(self.board.flying);
        Some(bytes)
    }

    pub(super) fn take(&mut self, ack: &Ack, now_s: f64) {
        let (first, is_progress) = (self.board.first(), ack.next > self.acknowledged);
        let arrived = self
            .board
            .take(ack, |segment| self.rack.iter_mut().for_each(|it| it.note_arrival(segment, now_s)));
        if is_progress {
            // Only a timestamp says which copy an acknowledgement is for (Karn's rule).
            let sent_s = first.filter(|first| !first.is_resent).map(|first| first.sent_s);
            if let Some(sent_s) = sent_s.or(self.rack.is_some().then_some(ack.echo_s)) {
                self.deviation_s += ((now_s - sent_s - self.round_trip_s).abs() - self.deviation_s) / 4.0;
                self.round_trip_s += (now_s - sent_s - self.round_trip_s) / 8.0;
            }
            (self.acknowledged, self.timeouts, self.probe) = (ack.next, 0, Probe::Unsent);
            (self.timed_from_s, self.active_s) = (now_s, now_s);
            self.settle_doubt(ack);
            self.grow(arrived, now_s);
        }
        if is_progress || arrived > 0 {
            self.find_lost(now_s);
            self.slow_down(arrived);
        }
    }

    /// The first progress after a copy shows whether that was needed.
    fn settle_doubt(&mut self, ack: &Ack) {
        let is_known = self.phase != Phase::Open || ack.next >= self.phase_end;
        let (Some((resent_s, before)), Some(rack)) = (self.doubt.take_if(|_| is_known), &mut self.rack)
        else {
            return;
        };
        match (self.phase, ack.echo_s < resent_s) {
            (Phase::Open, true) => {}
            // A probe has made good a loss.
            (Phase::Open, false) => {
                self.cubic.back_off();
                self.cubic.window = self.cubic.threshold;
            }
            (_, true) => {
                rack.has_seen_reordering |= self.phase != Phase::TimedOut;
                (self.cubic, self.phase) = (before, Phase::Open);
                self.board.forget_losses();
            }
            (_, false) => {}
        }
    }

    fn grow(&mut self, arrived: u64, now_s: f64) {
        let (phase, segment_bytes) = (self.phase, self.segment_bytes as f64);
        if self.acknowledged >= self.phase_end {
            self.phase = Phase::Open;
        }
        let (used, Cubic { window, threshold, .. }) = (self.most_flying as f64 / segment_bytes, self.cubic);
        let is_used = if window < threshold { window < 2.0 * used } else { window < used + 1.0 };
        match phase {
            Phase::Recovering { .. } if self.phase == Phase::Open => {
                (self.cubic.window, self.most_flying) = (threshold, 0)
            }
            Phase::Recovering { .. } => {}
            _ if is_used || self.rack.is_none() => {
                self.cubic.grow(arrived as f64 / segment_bytes, now_s, self.round_trip_s)
            }
            _ => {}
        }
    }

    fn find_lost(&mut self, now_s: f64) {
        match &mut self.rack {
            Some(rack) => rack.find_lost(&mut self.board, self.phase != Phase::Open, now_s),
            None if self.board.arrived >= 3 => {
                self.board.find_lost(|segment, beyond| beyond >= 3 && !segment.is_resent)
            }
            None => {}
        }
        if self.phase == Phase::Open && self.board.lost > 0 {
            self.doubt = Some((now_s, self.cubic));
            self.cubic.back_off();
            let flying = self.board.weight(0).max(1) * self.board.len() as u64;
            let flying = flying.max(self.sent - self.acknowledged);
            (self.phase, self.phase_end) = (Phase::Recovering { flying, arrived: 0, sent: 0 }, self.sent);
            self.may_exceed = true;
        }
    }

    /// In recovery, what arrives lets a share of as much be sent, so that the window ends at its threshold.
    fn slow_down(&mut self, newly_arrived: u64) {
        let Phase::Recovering { flying: at_loss, arrived, sent } = &mut self.phase else { return };
        *arrived += newly_arrived;
        let [flying, arrived, sent, segment] =
            [self.board.flying, *arrived, *sent, self.segment_bytes].map(|it| it as f64);
        let threshold = self.cubic.threshold * segment;
        let allowed = match flying > threshold {
            true => (arrived * threshold / *at_loss as f64).ceil() - sent,
            false => (threshold - flying).min((arrived - sent).max(newly_arrived as f64) + segment),
        };
        self.cubic.window = (flying + allowed.max(0.0)) / segment;
    }
}

#[cfg(test)]
mod tests {
    use super::super::receiver::Receiver;
    use super::*;

    const ROUND_TRIP_S: f64 = 0.04;

    /// Writes 100 bytes at each of some times over a path that loses the nth segments sent, and acknowledges each at
    /// once. Gives the times, in ms, at which segments were sent.
    fn sendings_ms(settings: Tcp, writes_ms: &[u32], lost: &[usize]) -> Vec<u32> {
        let (mut sender, mut receiver) = (Sender::new(settings, 100, ROUND_TRIP_S), Receiver::default());
        let (mut sendings_ms, mut acks) = (Vec::new(), Vec::new());
        for now_ms in 0..3000 {
            let now_s = f64::from(now_ms) / 1e3;
            acks.iter().filter(|(at_ms, _)| *at_ms == now_ms).for_each(|(_, ack)| sender.take(ack, now_s));
            if sender.due_s().is_some_and(|due_s| due_s <= now_s + 1e-6) {
                sender.wake(sender.due_s().unwrap());
            }
            sender.written += 100 * writes_ms.iter().filter(|&&at_ms| at_ms == now_ms).count() as u64;
            while let Some(bytes) = sender.next(now_s + 1e-7) {
                if !lost.contains(&sendings_ms.len()) {
                    receiver.take(bytes, now_s + 1e-7, now_s, 0.0);
                    acks.push((now_ms + 40, receiver.acknowledge()));
                }
                sendings_ms.push(now_ms);
            }
        }
        assert_eq!((sender.held_bytes(), receiver.next), (0, sender.written));
        sendings_ms
    }

    fn older() -> Tcp {
        Tcp { recovery: LossRecovery::DuplicateAcks, ..Tcp::default() }
    }

    #[test]
    fn a_lone_loss_waits_for_a_round_trip_and_the_least_timeout() {
        // Linux's probe comes in place of the first timeout, so the doubling starts one later.
        assert_eq!(sendings_ms(Tcp::default(), &[0], &[0, 1, 2]), [0, 240, 480, 960]);
        assert_eq!(sendings_ms(older(), &[0], &[0, 1, 2]), [0, 200, 600, 1400]);
    }

    #[test]
    fn one_later_segment_reveals_a_loss_to_rack_and_three_to_older_systems() {
        assert_eq!(sendings_ms(Tcp::default(), &[0, 20], &[0]), [0, 20, 60]);
        // A quarter of a round trip is left for reordering.
        assert_eq!(sendings_ms(Tcp::default(), &[0, 1], &[0]), [0, 1, 50]);
        assert_eq!(sendings_ms(older(), &[0, 5, 10], &[0]), [0, 5, 10, 200]);
        assert_eq!(sendings_ms(older(), &[0, 5, 10, 15], &[0]), [0, 5, 10, 15, 55]);
    }

    #[test]
    fn a_lost_tail_is_probed_after_two_round_trips() {
        // The probe is the last segment, whose acknowledgement reveals that the one before is lost too.
        assert_eq!(sendings_ms(Tcp::default(), &[0, 0], &[0, 1]), [0, 0, 82, 122]);
    }

    #[test]
    fn slow_start_doubles_ten_segments_in_each_round_trip() {
        let sendings_ms = sendings_ms(older(), &[0; 70], &[]);
        assert_eq!([0, 40, 80].map(|at| sendings_ms.iter().filter(|&&ms| ms == at).count()), [10, 20, 40]);
    }

    #[test]
    fn nagle_holds_short_segments_until_the_one_before_is_acknowledged() {
        let mut sender = Sender::new(Tcp { nagle: true, ..Tcp::default() }, 1000, ROUND_TRIP_S);
        let mut write = |now_s| {
            sender.written += 100;
            sender.next(now_s)
        };
        assert_eq!([write(0.0), write(0.01), write(0.02)], [Some(0..100), None, None]);
        sender.take(&Ack { next: 100, ..Ack::default() }, 0.04);
        assert_eq!(sender.next(0.04), Some(100..300));
    }
}
