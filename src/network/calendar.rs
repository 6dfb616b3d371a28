//! Events in the order of their times, and of their entry where those are equal.
//!
//! Nearly every event lies at least a link's latency ahead. So it is only dropped into a bucket, which is sorted when
//! its turn comes. A small heap takes the few that fall into the bucket being read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::by_tick::ByTick;

const EVENTS_A_BUCKET: usize = 10;

type Bucket<E> = Vec<(f64, E)>;
/// A time's bits, which sort as it does, and a place in the open bucket.
type Key = (u64, u32);

pub(super) struct Calendar<E> {
    tick_hz: f64,
    ticks: ByTick<Bucket<E>>,
    from_s: f64,
    buckets_hz: f64,
    /// This tick's. Those before `unread` have been opened.
    buckets: Vec<Bucket<E>>,
    unread: usize,
    open: Bucket<E>,
    /// What the open bucket had at first, latest first; and what has come since.
    sorted: Vec<Key>,
    added: BinaryHeap<Reverse<Key>>,
    /// Read buckets, whose memory is still in the cache.
    spare: Vec<Bucket<E>>,
    events_read: usize,
    now_s: f64,
}

impl<E: Copy> Calendar<E> {
    pub(super) fn new(tick_hz: f64) -> Self {
        Self {
            tick_hz,
            ticks: ByTick::new(tick_hz),
            from_s: 0.0,
            buckets_hz: 0.0,
            buckets: Vec::new(),
            unread: 0,
            open: Vec::new(),
            sorted: Vec::new(),
            added: BinaryHeap::new(),
            spare: Vec::new(),
            events_read: 0,
            now_s: 0.0,
        }
    }

    /// Begins a tick, once the last has been read. `expected` is a guess at its events.
    pub(super) fn open(&mut self, tick: u64, expected: usize) {
        self.ticks.open(tick);
        let waiting = self.ticks.take();
        let events = expected.max(waiting.len()).max(std::mem::take(&mut self.events_read));
        let buckets = (events / EVENTS_A_BUCKET).clamp(1, 1 << 20);
        self.buckets.resize_with(buckets, Vec::new);
        self.from_s = tick as f64 / self.tick_hz;
        (self.now_s, self.buckets_hz, self.unread) = (self.from_s, buckets as f64 * self.tick_hz, 0);
        waiting.into_iter().for_each(|(at_s, event)| self.add_within_tick(at_s, event));
    }

    /// The time of the last event read.
    pub(super) fn now_s(&self) -> f64 {
        self.now_s
    }

    pub(super) fn start_s(&self) -> f64 {
        self.from_s
    }

    pub(super) fn until_s(&self) -> f64 {
        self.ticks.until_s()
    }

    /// The first later tick that has an event.
    pub(super) fn next_tick(&self) -> Option<u64> {
        self.ticks.next_tick()
    }

    /// The events of later ticks, in no order.
    pub(super) fn later(&self) -> impl Iterator<Item = &E> {
        self.ticks.later().flatten().map(|(_, event)| event)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, at_s: f64, event: E) {
        let (at_s, bucket) = match at_s < self.ticks.until_s() {
            true => self.bucket_within_tick(at_s),
            false => (at_s, self.ticks.at(at_s)),
        };
        // With room made first, the event is written straight into its place.
        bucket.reserve(1);
        bucket.extend(std::iter::once_with(|| (at_s, event)));
    }

    /// The event happens in this tick, even if rounding has put its time just outside.
    pub(super) fn add_within_tick(&mut self, at_s: f64, event: E) {
        let (at_s, bucket) = self.bucket_within_tick(at_s);
        bucket.push((at_s, event));
    }

    /// The time of an event that is about to be added, and where it is to go.
    #[inline(always)]
    fn bucket_within_tick(&mut self, at_s: f64) -> (f64, &mut Bucket<E>) {
        let at_s = if at_s > self.now_s { at_s } else { self.now_s };
        let number = (((at_s - self.from_s) * self.buckets_hz) as u32 as usize).min(self.buckets.len() - 1);
        if number < self.unread {
            self.added.push(Reverse((at_s.to_bits(), self.open.len() as u32)));
            return (at_s, &mut self.open);
        }
        let bucket = &mut self.buckets[number];
        if bucket.capacity() == 0 {
            *bucket = self.spare.pop().unwrap_or_default();
        }
        (at_s, bucket)
    }

    /// The next event of this tick.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<E> {
        let (_, place) = loop {
            match (self.sorted.last(), self.added.peek()) {
                (Some(first), Some(Reverse(added))) if added < first => break self.added.pop()?.0,
                (Some(_), _) => break self.sorted.pop()?,
                (None, Some(_)) => break self.added.pop()?.0,
                (None, None) => self.open_bucket()?,
            }
        };
        let (at_s, event) = self.open[place as usize];
        self.now_s = at_s;
        Some(event)
    }

    fn open_bucket(&mut self) -> Option<()> {
        let empty = self.buckets[self.unread..].iter().take_while(|bucket| bucket.is_empty()).count();
        self.unread += empty;
        let bucket = std::mem::take(self.buckets.get_mut(self.unread)?);
        let mut read = std::mem::replace(&mut self.open, bucket);
        self.unread += 1;
        self.events_read += read.len();
        // One that a burst has swollen would make all as large in time.
        if (1..=64 * EVENTS_A_BUCKET).contains(&read.capacity()) {
            read.clear();
            self.spare.push(read);
        }
        self.sorted
            .extend(self.open.iter().enumerate().rev().map(|(place, it)| (it.0.to_bits(), place as u32)));
        self.sorted.sort_by_key(|&(bits, _)| Reverse(bits));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Purpose;

    #[test]
    fn events_come_out_as_from_one_heap() {
        let mut random = Purpose::named("calendar").stream(1, 0, 0);
        let (mut calendar, mut heap, mut entered) = (Calendar::new(8.0), BinaryHeap::new(), 0);
        let mut add = |calendar: &mut Calendar<u32>, heap: &mut BinaryHeap<_>| {
            // Many at the same moment, some within a bucket, and some many ticks ahead.
            let step_s = [0.0, 1.0 / 65536.0, 1.0 / 256.0, 0.5][random.random_range(0..4)];
            let at_s = calendar.now_s() + step_s * f64::from(random.random_range(0..8));
            entered += 1;
            calendar.add(at_s, entered);
            heap.push(Reverse((at_s.to_bits(), entered)));
        };
        calendar.open(0, 500);
        (0..3000).for_each(|_| add(&mut calendar, &mut heap));
        let mut read = 0;
        loop {
            while let Some(event) = calendar.next() {
                assert_eq!(heap.pop(), Some(Reverse((calendar.now_s().to_bits(), event))));
                read += 1;
                if read <= 50_000 {
                    add(&mut calendar, &mut heap);
                }
            }
            assert_eq!(calendar.later().count(), heap.len());
            let Some(tick) = calendar.next_tick() else { break };
            calendar.open(tick, 0);
        }
        assert_eq!(read, 53_000);
    }
}
