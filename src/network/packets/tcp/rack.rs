//! Loss by time: a segment is lost if one sent later has come, and it has had its round trip (RFC 8985).

use super::scoreboard::{Scoreboard, Sent};

pub(super) struct Rack {
    /// Of the segments that have come, the one that was sent last: when, and its end. And its round trip.
    latest: (f64, u64),
    round_trip_s: f64,
    least_round_trip_s: f64,
    furthest: u64,
    pub has_seen_reordering: bool,
    /// When the segments now in doubt count as lost.
    pub due_s: Option<f64>,
}

impl Rack {
    pub(super) fn new(round_trip_s: f64) -> Self {
        let (latest, furthest) = Default::default();
        Self {
            latest,
            round_trip_s,
            least_round_trip_s: f64::INFINITY,
            furthest,
            has_seen_reordering: false,
            due_s: None,
        }
    }

    pub(super) fn note_arrival(&mut self, segment: &Sent, now_s: f64) {
        let round_trip_s = now_s - segment.sent_s;
        if !segment.is_resent {
            self.least_round_trip_s = self.least_round_trip_s.min(round_trip_s);
            self.has_seen_reordering |= segment.end < self.furthest;
        }
        self.furthest = self.furthest.max(segment.end);
        // News that is this early is of the first copy.
        let is_doubtful = self.least_round_trip_s.is_finite() && round_trip_s < self.least_round_trip_s;
        if !is_doubtful && (segment.sent_s, segment.end) > self.latest {
            (self.latest, self.round_trip_s) = ((segment.sent_s, segment.end), round_trip_s);
        }
    }

    pub(super) fn find_lost(&mut self, board: &mut Scoreboard, is_recovering: bool, now_s: f64) {
        let is_sure = !self.has_seen_reordering && (is_recovering || board.arrived >= 3);
        let margin_s = if is_sure { 0.0 } else { self.least_round_trip_s.min(self.round_trip_s) / 4.0 };
        self.due_s = None;
        if board.arrived == 0 && !is_recovering {
            return;
        }
        board.find_lost(|segment, _| {
            let (is_passed, due_s) =
                ((segment.sent_s, segment.end) < self.latest, segment.sent_s + self.round_trip_s + margin_s);
            let is_due = due_s <= now_s + 1e-9;
            if is_passed && !is_due {
                self.due_s = Some(self.due_s.map_or(due_s, |other_s| other_s.max(due_s)));
            }
            is_passed && is_due
        });
    }
}
