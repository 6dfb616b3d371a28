//! One queue of a followed host, with the packets that are no job's coming at random.

use super::super::flow::Flow;
use super::train::Train;
use crate::random::{Stream, exponential};

/// More than this many packets a second, below half the capacity, are as smooth as a slower link.
const SMOOTH_HZ: f64 = 2000.0;

#[derive(Clone, Copy, Default)]
struct Singles {
    next_s: f64,
    hz: f64,
    size: f64,
}

#[derive(Default)]
pub(super) struct Line {
    /// When it will have done all that it has.
    pub free_s: f64,
    /// The time that a byte takes, or a second of the reference core.
    pub unit_s: f64,
    buffer_s: f64,
    /// A link holds whole packets, most of which take this long. A CPU goes by the wait alone.
    packet_s: Option<f64>,
    singles: [Singles; 2],
    caught_up_s: f64,
    /// Of this tick's singles: their number, and the size of all and of those dropped.
    pub singles_seen: u64,
    pub singles_size: [f64; 2],
}

impl Line {
    pub(super) fn until(free_s: f64) -> Self {
        Self { free_s, ..Self::default() }
    }

    /// `rate`, `buffer` and the flows are in one unit.
    pub(super) fn open(
        &mut self,
        now_s: f64,
        [rate, buffer]: [f64; 2],
        packet_bytes: Option<f64>,
        flows: [Flow; 2],
        random: &mut Stream,
    ) {
        let (mut spare, from_s) = (rate, now_s.max(self.caught_up_s));
        for (singles, flow) in self.singles.iter_mut().zip(flows) {
            let (hz, size) = flow.class();
            let is_smooth = hz > SMOOTH_HZ && spare - flow.per_s > rate / 2.0;
            spare -= if is_smooth { flow.per_s } else { 0.0 };
            let next_s =
                if is_smooth || hz <= 0.0 { f64::INFINITY } else { from_s + exponential(random) / hz };
            *singles = Singles { next_s, hz, size };
        }
        (self.unit_s, self.buffer_s, self.packet_s) =
            (1.0 / spare, buffer / rate, packet_bytes.map(|bytes| bytes / spare));
        (self.singles_seen, self.singles_size) = (0, [0.0; 2]);
    }

    /// The longest wait with which something that takes this long still finds room.
    #[inline]
    fn most_wait_s(&self, takes_s: f64) -> f64 {
        match self.packet_s {
            None => self.buffer_s,
            // The packet being sent takes no room, and is half gone on average.
            Some(packet_s) if takes_s > 1.5 * packet_s || takes_s < packet_s / 1.5 => {
                (self.buffer_s - takes_s + packet_s / 2.0).max(0.0)
            }
            Some(_) => (self.buffer_s / takes_s + 1e-9).floor() * takes_s,
        }
    }

    pub(super) fn catch_up(&mut self, at_s: f64, random: &mut Stream) {
        self.caught_up_s = self.caught_up_s.max(at_s);
        loop {
            let first = usize::from(self.singles[1].next_s < self.singles[0].next_s);
            let Singles { next_s, hz, size } = self.singles[first];
            if next_s > at_s {
                return;
            }
            let is_dropped = self.pass(next_s, size).is_none();
            self.singles_seen += 1;
            self.singles_size =
                [self.singles_size[0] + size, self.singles_size[1] + if is_dropped { size } else { 0.0 }];
            self.singles[first].next_s += exponential(random) / hz;
        }
    }

    /// Takes one thing, and gives its wait, unless it is dropped.
    #[inline]
    pub(super) fn pass(&mut self, at_s: f64, size: f64) -> Option<f64> {
        let (wait_s, takes_s) = ((self.free_s - at_s).max(0.0), size * self.unit_s);
        // The second test spares the third its division.
        (wait_s == 0.0 || wait_s + takes_s <= self.buffer_s || wait_s <= self.most_wait_s(takes_s)).then(
            || {
                self.free_s = at_s + wait_s + takes_s;
                wait_s
            },
        )
    }

    pub(super) fn take_train(
        &mut self,
        first_s: f64,
        [packets, gap_s, bytes]: [f64; 3],
        random: &mut Stream,
    ) -> Train {
        self.catch_up(first_s, random);
        let (packet_s, most_wait_s) = (bytes * self.unit_s, self.most_wait_s(bytes * self.unit_s));
        let (before_s, last_s) = (self.free_s, first_s + (packets - 1.0) * gap_s);
        let train = Train::offer(&mut self.free_s, first_s, [packets, gap_s, packet_s], most_wait_s);
        // The others pass in the gaps of a train that is slower than the link, so only its work is ahead of them.
        if gap_s > packet_s && self.singles.iter().any(|singles| singles.next_s < last_s) {
            let end_s =
                std::mem::replace(&mut self.free_s, before_s.max(first_s) + f64::from(train.kept) * packet_s);
            self.catch_up(last_s, random);
            self.free_s = self.free_s.max(end_s);
        }
        train
    }
}
