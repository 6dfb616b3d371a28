//! The segments that are sent and not yet acknowledged in order, and what is known of each.

use std::collections::VecDeque;
use std::ops::Range;

use super::receiver::Ack;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Flying,
    /// It has come, beyond a gap.
    Arrived,
    /// It is due to be sent again.
    Lost,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sent {
    start: u64,
    pub end: u64,
    pub sent_s: f64,
    pub is_resent: bool,
    fate: Fate,
}

#[derive(Default)]
pub(super) struct Scoreboard {
    segments: VecDeque<Sent>,
    /// A segment takes at least this much of the window: all of one where that counts packets, as in Linux.
    least_weight: u64,
    /// The weight of those in flight.
    pub flying: u64,
    pub arrived: usize,
    pub lost: usize,
}

impl Scoreboard {
    pub(super) fn new(least_weight: u64) -> Self {
        Self { least_weight, ..Self::default() }
    }

    pub(super) fn weight(&self, bytes: u64) -> u64 {
        bytes.max(self.least_weight)
    }

    pub(super) fn len(&self) -> usize {
        self.segments.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    pub(super) fn first(&self) -> Option<Sent> {
        self.segments.front().copied()
    }

    /// Adds a segment to the counts, or takes it out of them.
    fn count(&mut self, segment: &Sent, sign: isize) {
        match segment.fate {
            Fate::Flying => {
                let weight = self.weight(segment.end - segment.start) as i64;
                self.flying = self.flying.saturating_add_signed(sign as i64 * weight);
            }
            Fate::Arrived => self.arrived = self.arrived.saturating_add_signed(sign),
            Fate::Lost => self.lost = self.lost.saturating_add_signed(sign),
        }
    }

    fn change(&mut self, at: usize, change: impl FnOnce(&mut Sent)) {
        let mut segment = self.segments[at];
        self.count(&segment, -1);
        change(&mut segment);
        self.count(&segment, 1);
        self.segments[at] = segment;
    }

    pub(super) fn send(&mut self, Range { start, end }: Range<u64>, sent_s: f64) {
        let segment = Sent { start, end, sent_s, is_resent: false, fate: Fate::Flying };
        self.count(&segment, 1);
        self.segments.push_back(segment);
    }

    /// The first run of lost segments that fits in one: their places, and their bytes.
    pub(super) fn first_lost(&self, most_bytes: u64) -> Option<(Range<usize>, Range<u64>)> {
        let first = (self.lost > 0).then(|| self.segments.iter().position(|it| it.fate == Fate::Lost))??;
        let start = self.segments[first].start;
        let run = self
            .segments
            .range(first..)
            .take_while(|it| it.fate == Fate::Lost && it.end - start <= most_bytes);
        let last = first + run.count().max(1) - 1;
        Some((first..last + 1, start..self.segments[last].end))
    }

    /// The same for the last segment, whatever its fate.
    pub(super) fn last(&self) -> Option<(Range<usize>, Range<u64>)> {
        self.segments.back().map(|last| (self.len() - 1..self.len(), last.start..last.end))
    }

    /// Makes one of some segments, and sends it again.
    pub(super) fn resend(&mut self, places: Range<usize>, sent_s: f64) {
        let end = self.segments[places.end - 1].end;
        self.lost -= self.segments.drain(places.start + 1..places.end).count();
        self.change(places.start, |it| {
            *it = Sent { end, sent_s, is_resent: true, fate: Fate::Flying, ..*it }
        });
    }

    /// Shows each segment that this is the first news of, and gives their weight.
    pub(super) fn take(&mut self, ack: &Ack, mut show: impl FnMut(&Sent)) -> u64 {
        let mut weight = 0;
        while let Some(segment) = self.segments.pop_front_if(|it| it.end <= ack.next) {
            self.count(&segment, -1);
            if segment.fate != Fate::Arrived {
                weight += self.weight(segment.end - segment.start);
                show(&segment);
            }
        }
        if self.first().is_some_and(|first| first.start < ack.next) {
            self.change(0, |first| first.start = ack.next);
        }
        for block in ack.blocks() {
            let first = self.segments.partition_point(|it| it.start < block.start);
            for at in first..self.segments.partition_point(|it| it.end <= block.end) {
                let segment = self.segments[at];
                if segment.fate != Fate::Arrived {
                    weight += self.weight(segment.end - segment.start);
                    show(&segment);
                    self.change(at, |it| it.fate = Fate::Arrived);
                }
            }
        }
        weight
    }

    /// Asks of each segment in flight, with the number that have come beyond it, whether it is lost.
    pub(super) fn find_lost(&mut self, mut is_lost: impl FnMut(&Sent, usize) -> bool) {
        let mut beyond = self.arrived;
        for at in 0..self.len() {
            match self.segments[at].fate {
                Fate::Arrived => beyond -= 1,
                Fate::Flying if is_lost(&self.segments[at], beyond) => {
                    self.change(at, |it| it.fate = Fate::Lost)
                }
                _ => {}
            }
        }
    }

    /// Those thought lost were only late.
    pub(super) fn forget_losses(&mut self) {
        for at in 0..self.len() {
            if self.segments[at].fate == Fate::Lost {
                self.change(at, |it| it.fate = Fate::Flying);
            }
        }
    }
}
