//! The receiving half of one end: what has come, and when to say so (RFC 5681, 2018 and 7323).

use std::ops::Range;

/// With the timestamp option, a header has room for this many.
const MOST_BLOCKS: usize = 3;

/// What every segment tells of the stream in the other direction.
#[derive(Clone, Debug, Default)]
pub(super) struct Ack {
    /// Everything before this byte has come.
    pub next: u64,
    /// So have these, beyond a gap. Those not in use are empty.
    pub blocks: [Range<u64>; MOST_BLOCKS],
    /// When the segment that it answers was sent.
    pub echo_s: f64,
}

impl Ack {
    pub(super) fn blocks(&self) -> impl Iterator<Item = &Range<u64>> {
        self.blocks.iter().filter(|block| !block.is_empty())
    }

    /// Of the option that holds the blocks, with its padding.
    pub(super) fn option_bytes(&self) -> u64 {
        match self.blocks().count() as u64 {
            0 => 0,
            blocks => 4 + 8 * blocks,
        }
    }
}

#[derive(Default)]
pub(super) struct Receiver {
    pub next: u64,
    /// The latest to change is last.
    beyond: Vec<Range<u64>>,
    acknowledged: u64,
    echo_s: f64,
    /// When an acknowledgement that is owed must leave.
    pub due_s: Option<f64>,
}

impl Receiver {
    pub(super) fn take(&mut self, bytes: Range<u64>, stamp_s: f64, now_s: f64, delay_s: f64) {
        if bytes.start <= self.acknowledged {
            self.echo_s = self.echo_s.max(stamp_s);
        }
        if bytes.is_empty() {
            return;
        }
        let is_in_turn = bytes.start == self.next && self.beyond.is_empty();
        let mut joined = bytes;
        self.beyond.retain(|block| {
            let touches = block.start <= joined.end && joined.start <= block.end;
            if touches {
                joined = joined.start.min(block.start)..joined.end.max(block.end);
            }
            !touches
        });
        match joined.start <= self.next {
            true => self.next = self.next.max(joined.end),
            false => self.beyond.push(joined),
        }
        // Only the first of two segments that come in turn waits.
        self.due_s = Some(if is_in_turn && self.due_s.is_none() { now_s + delay_s } else { now_s });
    }

    /// For a segment that leaves now.
    pub(super) fn acknowledge(&mut self) -> Ack {
        (self.due_s, self.acknowledged) = (None, self.next);
        let mut latest = self.beyond.iter().rev();
        let blocks = std::array::from_fn(|_| latest.next().cloned().unwrap_or_default());
        Ack { next: self.next, blocks, echo_s: self.echo_s }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_second_segment_and_every_surprise_is_acknowledged_at_once() {
        let mut receiver = Receiver::default();
        receiver.take(0..10, 1.0, 2.0, 0.5);
        assert_eq!(receiver.due_s, Some(2.5));
        let mut take = |bytes, now_s: f64| {
            receiver.take(bytes, now_s - 1.0, now_s, 0.5);
            assert_eq!(receiver.due_s, Some(now_s));
            let ack = receiver.acknowledge();
            (ack.next, ack.blocks().map(|block| (block.start, block.end)).collect::<Vec<_>>(), ack.echo_s)
        };
        assert_eq!(take(10..20, 2.25), (20, vec![], 1.0));
        assert_eq!(take(30..40, 3.0), (20, vec![(30, 40)], 1.0));
        assert_eq!(take(50..60, 4.0), (20, vec![(50, 60), (30, 40)], 1.0));
        assert_eq!(take(40..50, 5.0), (20, vec![(30, 60)], 1.0));
        assert_eq!(take(20..30, 6.0), (60, vec![], 5.0));
        assert_eq!(take(20..30, 7.0), (60, vec![], 6.0));
    }
}
