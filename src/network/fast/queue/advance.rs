//! One tick of a queue: its backlog, and what it drops.

use std::f64::consts::PI;

use super::{Backlog, Moment, Queue};
use crate::stats::ratio;

/// Loads within this share of each other divide a full queue's losses alike.
const SAME_LOAD: f64 = 0.02;
/// The middles of eight equally likely slices of a standard normal.
const NORMAL_NODES: [f64; 8] = [-1.647, -0.895, -0.491, -0.158, 0.158, 0.491, 0.895, 1.647];

impl Queue {
    /// For a calm queue, its `reach_s2`, and otherwise 0. Most are calm, which takes no division to see: below half
    /// load, the mean wait is at most this variance.
    #[inline(always)]
    pub(in crate::network::fast) fn calm_reach_s2(&self, tick_s: f64) -> f32 {
        let others = self.others();
        let variance = self.trains.hz * self.train_s * self.train_s + others.square_per_s;
        let room_s = self.buffer_s - 4.0 * self.train_s - 16.0 * variance;
        let is_calm = (self.load < 0.5)
            & (variance < 0.5 * tick_s)
            & (room_s > 0.0)
            & (4.0 * others.square_per_s <= room_s * others.per_s)
            & self.trains.ticked.is_none();
        if is_calm { ((variance * variance) as f32).max(f32::MIN_POSITIVE) } else { 0.0 }
    }

    /// Runs one tick. Returns the main stream's output over its input, which is above 1 while a backlog drains.
    #[inline(always)]
    pub(in crate::network::fast) fn advance(&self, backlog: &mut Backlog, tick_s: f64) -> f64 {
        let reach_s2 = self.calm_reach_s2(tick_s);
        if reach_s2 == 0.0 || !backlog.is_empty() {
            return self.advance_busy(backlog, tick_s);
        }
        *backlog = Backlog::calm(reach_s2);
        1.0
    }

    /// The same for a link with this buffer of its own, under either transport. Once that is full, TCP's windows hold
    /// updates back, and they share segments. Only if full segments do not fit either do they pile up at their senders.
    #[inline(always)]
    pub(in crate::network::fast) fn advance_link(
        &self,
        backlog: &mut Backlog,
        tick_s: f64,
        buffer_bytes: f64,
        least_share: Option<f64>,
    ) -> f64 {
        let (start_s, link_s) = (f64::from(backlog.end_s), buffer_bytes * self.unit_s);
        let game = self.load - self.background.per_s;
        let Some(least_share) =
            least_share.filter(|_| start_s + (self.load - 1.0) * tick_s > link_s && game > 0.0)
        else {
            return self.advance(backlog, tick_s);
        };
        let share = ((1.0 + (link_s - start_s) / tick_s - self.background.per_s) / game)
            .clamp(least_share.min(1.0), 1.0);
        let (offered_s, unbounded_s) =
            (game * share * tick_s, start_s + (game * share + self.background.per_s - 1.0) * tick_s);
        let end_s = unbounded_s.clamp(0.0, self.buffer_s);
        let loss = ((unbounded_s - end_s).max(0.0) / offered_s).min(1.0) as f32;
        *backlog = Backlog {
            start_s: start_s as f32,
            end_s: end_s as f32,
            trains_s: 0.0,
            reach_s2: f32::MIN_POSITIVE,
            train_loss: loss,
            single_loss: loss,
            squeezed_share: share as f32,
            shared_at_load: 0.0,
        };
        (1.0 - f64::from(loss) - (end_s - start_s) / offered_s).max(0.0)
    }

    /// The same, for a queue that is not calm or not empty. It takes a copy, so that others need never be put in memory.
    #[inline(never)]
    pub(in crate::network::fast) fn advance_busy(self, backlog: &mut Backlog, tick_s: f64) -> f64 {
        let (top_s, (steady_s, variance)) = (self.top_s(), self.steady_s());
        let start_s = f64::from(backlog.end_s).min(top_s);
        let unbounded_s = start_s + (self.load - 1.0) * tick_s;
        let end_s = unbounded_s.clamp(0.0, top_s);
        // A reflected random walk's mean grows as the root of 2 / pi times its variance.
        let reach_s2 = (f64::from(backlog.reach_s2) + 2.0 / PI * variance * tick_s).min(steady_s * steady_s);
        let (held_s, last) = (f64::from(backlog.trains_s), *backlog);
        *backlog = Backlog {
            start_s: start_s as f32,
            end_s: end_s as f32,
            reach_s2: (reach_s2 as f32).max(f32::MIN_POSITIVE),
            ..Backlog::default()
        };
        let longest_s = match self.trains.ticked.map(|ticked| self.burst_s(ticked)) {
            Some((mean_s, spread_s)) => mean_s + 2.0 * spread_s,
            None => 4.0 * self.train_s,
        };
        let others = self.others();
        let worst_s = start_s.max(end_s) + longest_s + 4.0 * others.size() + 16.0 * steady_s;
        if worst_s > self.buffer_s || unbounded_s > top_s {
            // Its chance of ever running empty is below exp(-40).
            let is_full = start_s >= (1.0 - SAME_LOAD) * top_s
                && unbounded_s > top_s
                && reach_s2 >= steady_s * steady_s
                && 2.0 * (self.load - 1.0) * top_s > 40.0 * variance
                && self.trains.ticked.is_none();
            let kept = self.losses_as_before(&last).filter(|_| is_full);
            if is_full {
                backlog.shared_at_load = if kept.is_some() { last.shared_at_load } else { self.load as f32 };
            }
            let (trains, singles) =
                kept.unwrap_or_else(|| self.losses(backlog, (unbounded_s - top_s).max(0.0) / tick_s));
            (backlog.train_loss, backlog.single_loss) = (trains as f32, singles as f32);
        } else if end_s == 0.0 && held_s == 0.0 {
            return 1.0;
        }
        let offered_s = self.trains.hz * self.train_s * tick_s;
        let trains_s = held_s + offered_s * (1.0 - f64::from(backlog.train_loss));
        let all_s =
            start_s - held_s + trains_s + others.per_s * tick_s * (1.0 - f64::from(backlog.single_loss));
        let kept_s = trains_s * ratio(end_s, all_s).min(1.0);
        backlog.trains_s = kept_s as f32;
        if offered_s > 0.0 { (trains_s - kept_s) / offered_s } else { 1.0 }
    }

    /// A full queue passes just what it has time for. Unless its load has changed, it shares that out as it did.
    #[inline]
    fn losses_as_before(&self, last: &Backlog) -> Option<(f64, f64)> {
        let (trains, singles) = (f64::from(1.0 - last.train_loss), f64::from(1.0 - last.single_loss));
        let passed = self.trains.hz * self.train_s * trains + self.others().per_s * singles;
        let is_same = (f64::from(last.shared_at_load) - self.load).abs() < SAME_LOAD * self.load
            && (passed - 1.0).abs() < SAME_LOAD
            && trains.max(singles) <= passed;
        is_same.then(|| (1.0 - trains / passed, 1.0 - singles / passed))
    }

    /// The shares of train packets and of other packets that are dropped, given the fluid's overflow a second.
    #[cold]
    fn losses(&self, backlog: &Backlog, overflow: f64) -> (f64, f64) {
        let (own, others) = (self.trains.hz * self.train_s, self.others().per_s);
        // Trains alone, in a queue whose chance of ever running empty is below exp(-40), lose just the overflow.
        let is_never_idle = 2.0 * (own - 1.0) * self.top_s() > 40.0 * own * self.train_s;
        if overflow > 0.0 && others == 0.0 && self.trains.ticked.is_none() && is_never_idle {
            return (overflow / own, 0.0);
        }
        let fluid_s = f64::from(backlog.start_s + backlog.end_s) / 2.0;
        let now = Moment { distribution: self.distribution(), fluid_s, scale: self.scale(backlog) };
        if let Some(ticked) = self.trains.ticked {
            let (mean_s, spread_s) = self.burst_s(ticked);
            let mut cut = 0.0;
            for chance in [0.125, 0.375, 0.625, 0.875] {
                let room_s = self.buffer_s + self.packet_s - now.quantile(chance);
                let past =
                    |z: f64| (1.0 - room_s / ((mean_s + z * spread_s) * self.piling()).max(room_s)) / 32.0;
                cut += NORMAL_NODES.map(past).iter().sum::<f64>();
            }
            return (cut.max(overflow / own).min(1.0), 0.0);
        }
        let dropped = |moment: &Moment| {
            let nodes = self.trains.packets.ceil().clamp(1.0, 16.0);
            let step_s = self.packet_s * self.piling();
            let place = |node: u32| ((f64::from(node) + 0.5) / nodes * self.trains.packets - 0.5).max(0.0);
            // Earlier packets of a train are dropped less, and soon too seldom to count.
            let mut sum = 0.0;
            for node in (0..nodes as u32).rev() {
                let tail = moment.tail(self.buffer_s - place(node) * step_s);
                sum += tail;
                if tail <= 1e-5 * sum {
                    break;
                }
            }
            (sum / nodes, moment.tail((self.buffer_s - self.others().size()).max(0.0)))
        };
        if overflow == 0.0 {
            return dropped(&now);
        }
        // With the buffer full, the work that is not done fixes the total. The distribution says who loses it.
        let full = Moment { fluid_s: now.distribution.top_s, ..now };
        let mut idle = full.distribution.idle_share(self.load);
        if full.distribution.top_s < self.train_s {
            // Any train fills the buffer, so the queue is idle only if none came while that drained.
            idle = idle.min(libm::exp(-self.trains.hz * full.distribution.top_s));
        }
        let total = (self.load - 1.0 + idle) * overflow / (self.load - 1.0);
        let (trains, singles) = dropped(&full);
        let trains = match own * trains + others * singles {
            ..1e-12 => total / self.load,
            sum => (trains * total / sum).max(ratio(total - others, own)).min(1.0),
        };
        (trains, ratio(total - own * trains, others).clamp(0.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Flow, Trains};
    use super::*;

    #[test]
    fn a_full_queue_that_keeps_its_shares_loses_what_one_that_works_them_out_does() {
        let (mut kept, mut reused) = (Backlog::default(), 0);
        for tick in 0..300 {
            // The trains waver, the others grow slowly, and at tick 200 the trains treble.
            let hz = (3000.0 + 20.0 * f64::from(tick % 5)) * if tick < 200 { 1.0 } else { 3.0 };
            let trains = Trains { hz, packets: 4.0, packet_size: 100.0, ..Trains::default() };
            let singles = Flow::of(2000.0 + 10.0 * f64::from(tick), 400.0);
            let queue = Queue::new(1e6, 64_000.0, trains, singles, Flow::default());
            let (mut afresh, before) = (Backlog { shared_at_load: 0.0, ..kept }, kept.shared_at_load);
            [&mut kept, &mut afresh].into_iter().for_each(|backlog| _ = queue.advance(backlog, 0.1));
            reused += u32::from(before > 0.0 && kept.shared_at_load == before);
            let errors = [kept.train_loss - afresh.train_loss, kept.single_loss - afresh.single_loss];
            assert!(errors.iter().all(|error| error.abs() < 0.005), "tick {tick}: {kept:?}, {afresh:?}");
        }
        assert!((200..295).contains(&reused), "{reused}");
    }
}
