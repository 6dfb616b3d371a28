//! One direction of a link: a drop-tail buffer before a line of a fixed rate.
//!
//! Packets leave in the order in which they came, so each one's departure is known as it enters, and needs no event.

use std::collections::VecDeque;

pub(super) struct Link {
    /// The time that a byte takes.
    byte_s: f64,
    /// The time that a full buffer takes.
    buffer_s: f64,
    /// When the last packet came, and when it will have left.
    offered_s: f64,
    free_s: f64,
    /// When each packet in the buffer begins to be sent. The one being sent takes no room.
    starts_s: VecDeque<f64>,
}

impl Link {
    pub(super) fn new(bytes_per_s: f64, buffer_bytes: f64) -> Self {
        let byte_s = 1.0 / bytes_per_s;
        // The quarter of a byte keeps rounding from turning away a packet that just fits.
        let buffer_s = (buffer_bytes + 0.25) * byte_s;
        Self { byte_s, buffer_s, offered_s: 0.0, free_s: 0.0, starts_s: VecDeque::new() }
    }

    /// Gives the time at which the packet has left, or `None` if it is dropped. It does not overtake the last one.
    #[inline(always)]
    pub(super) fn offer(&mut self, at_s: f64, bytes: f64) -> Option<f64> {
        let (at_s, sending_s) = (self.entry_s(at_s), bytes * self.byte_s);
        self.offered_s = at_s;
        if at_s >= self.free_s {
            self.starts_s.clear();
            self.free_s = at_s + sending_s;
            return Some(self.free_s);
        }
        while self.starts_s.front().is_some_and(|&start_s| start_s <= at_s) {
            self.starts_s.pop_front();
        }
        let held_s = self.starts_s.front().map_or(0.0, |first_s| self.free_s - first_s);
        if held_s + sending_s > self.buffer_s {
            return None;
        }
        self.starts_s.push_back(self.free_s);
        self.free_s += sending_s;
        Some(self.free_s)
    }

    /// When a packet that is offered at this time comes to the buffer.
    #[inline(always)]
    pub(super) fn entry_s(&self, at_s: f64) -> f64 {
        if at_s > self.offered_s { at_s } else { self.offered_s }
    }

    /// How long a packet would wait, and how long it would be sent for, if there were room for it.
    pub(super) fn passage_s(&self, at_s: f64, bytes: f64) -> [f64; 2] {
        [(self.free_s - self.entry_s(at_s)).max(0.0), bytes * self.byte_s]
    }

    /// What `offer` would give, without taking the packet.
    pub(super) fn foresee(&self, at_s: f64, bytes: f64) -> Option<f64> {
        let at_s = self.entry_s(at_s);
        let first = self.starts_s.get(self.starts_s.partition_point(|&start_s| start_s <= at_s));
        let held_s = first.map_or(0.0, |first_s| self.free_s - first_s);
        let fits = at_s >= self.free_s || held_s + bytes * self.byte_s <= self.buffer_s;
        fits.then(|| at_s.max(self.free_s) + bytes * self.byte_s)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_holds_its_bytes_beside_the_packet_being_sent() {
        let mut link = Link::new(100.0, 250.0);
        let mut offer = |at_s, bytes| {
            let foreseen = link.foresee(at_s, bytes);
            let left = link.offer(at_s, bytes);
            assert_eq!(left, foreseen);
            left
        };
        let burst = [100.0, 100.0, 100.0, 100.0, 50.0].map(|bytes| offer(0.0, bytes));
        assert_eq!(burst, [Some(1.0), Some(2.0), Some(3.0), None, Some(3.5)]);
        assert_eq!([offer(0.5, 100.0), offer(1.0, 100.0)], [None, Some(4.5)]);
        // An idle line takes a packet that is larger than its buffer.
        assert_eq!(offer(10.0, 400.0), Some(14.0));
    }
}
