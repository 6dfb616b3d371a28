//! One drop-tail queue: a fluid backlog that is carried between ticks, and a random term around it.

use std::f64::consts::PI;

use rand::RngExt;

use super::distribution::{Class, LEAST_SLACK, WaitDistribution};
use super::flow::Flow;
use crate::random::{Stream, normal};
use crate::stats::ratio;

/// Below this load a wait is drawn as the remains of the jobs ahead, which needs no equation solved.
const LIGHT_LOAD: f64 = 0.1;
/// Loads within this share of each other divide a full queue's losses alike.
const SAME_LOAD: f64 = 0.02;
/// The middles of eight equally likely slices of a standard normal.
const NORMAL_NODES: [f64; 8] = [-1.647, -0.895, -0.491, -0.158, 0.158, 0.491, 0.895, 1.647];

/// A queue's main stream. Each job is a train of packets: one update's fan-out, or one host tick's aggregates.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trains {
    pub hz: f64,
    pub packets: f64,
    pub packet_size: f64,
    /// The time between a train's packets as they arrive.
    pub spacing_s: f64,
    /// The time between one sender's updates, or 0 if they come at random.
    pub period_s: f64,
    /// How long each job took at the slowest queue that the same stream has already passed.
    pub upstream_s: f64,
    /// Trains come at a host's ticks, and vary in length.
    pub ticked: Option<Ticked>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ticked {
    /// Of a train's size, if updates came at random.
    pub variance: f64,
    /// The real variance over that: below 1 for periodic senders.
    pub dispersion: f64,
}

/// What a queue remembers, and what it did in the last tick.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Backlog {
    start_s: f32,
    pub end_s: f32,
    /// The part of `end_s` that is the main stream's.
    trains_s: f32,
    /// The square of the mean that the random term has had time to reach; 0 stands for its steady mean.
    reach_s2: f32,
    pub train_loss: f32,
    pub single_loss: f32,
    /// While TCP has filled the link's own buffer: what it has shrunk the game's traffic to. Otherwise 0.
    pub squeezed_share: f32,
    /// While it stays full: the load at which it was worked out who loses how much. Otherwise 0.
    shared_at_load: f32,
}

impl Backlog {
    /// Roughly, the mean of the random term.
    #[inline(always)]
    pub(super) fn random_wait_s(&self) -> f32 {
        self.reach_s2.sqrt()
    }

    #[inline(always)]
    pub(super) fn is_congested(&self) -> bool {
        self.squeezed_share > 0.0
    }

    /// What is sent of the game's traffic, over its size when nothing waits.
    #[inline(always)]
    pub(super) fn sent_share(&self) -> f64 {
        if self.is_congested() { self.squeezed_share.into() } else { 1.0 }
    }
    #[inline(always)]
    pub(super) fn calm(reach_s2: f32) -> Self {
        Self { reach_s2, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.end_s + self.trains_s == 0.0
    }
}

/// A queue's load in one tick, in seconds of its own time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queue {
    /// The time that a byte takes.
    pub unit_s: f64,
    buffer_s: f64,
    trains: Trains,
    packet_s: f64,
    train_s: f64,
    singles: Flow,
    background: Flow,
    pub load: f64,
}

/// The backlog at one moment: the steady distribution, scaled, around the fluid level.
struct Moment {
    distribution: WaitDistribution,
    fluid_s: f64,
    scale: f64,
}

impl Moment {
    fn tail(&self, x: f64) -> f64 {
        let Self { distribution, fluid_s, scale } = self;
        let above = |level_s: f64| distribution.tail((x - level_s) / scale.max(1e-12));
        let from_top = || 1.0 - distribution.tail(distribution.top_s - x);
        match distribution.overloaded {
            true => above(*fluid_s).min(from_top()),
            false if *fluid_s > 0.0 => above(*fluid_s).min(from_top()).max(above(0.0)),
            false => above(0.0),
        }
    }

    fn quantile(&self, chance: f64) -> f64 {
        let Self { distribution, fluid_s, scale } = self;
        let random_s = scale * distribution.quantile(chance);
        let lifted_s = || (fluid_s + random_s).min(distribution.top_s - distribution.quantile(1.0 - chance));
        match distribution.overloaded {
            true => lifted_s(),
            false if *fluid_s > 0.0 => lifted_s().max(random_s),
            false => random_s,
        }
    }
}

/// The mean of a tail `exp(-decay x - bend x^2)`, exact when either term is alone.
#[inline]
fn diffusion_mean_s(slack: f64, variance: f64, periodic_variance_hz: f64) -> f64 {
    ratio(variance, slack.abs() + (slack * slack + 8.0 / PI * periodic_variance_hz).sqrt() + 1e-12)
}

impl Queue {
    /// `rate`, `buffer` and all sizes are in one unit.
    #[inline(always)]
    pub(super) fn new(rate: f64, buffer: f64, mut trains: Trains, singles: Flow, background: Flow) -> Self {
        if trains.packets < 1.0 && trains.ticked.is_none() {
            (trains.hz, trains.packets) = (trains.hz * trains.packets, 1.0);
        }
        let unit_s = 1.0 / rate;
        let (singles, background) = (singles.timed(unit_s), background.timed(unit_s));
        let packet_s = trains.packet_size * unit_s;
        let (train_s, others) = (trains.packets * packet_s, singles.per_s + background.per_s);
        let own = trains.hz * train_s;
        if trains.ticked.is_some() && (own == 0.0 || (own + others > 1.0 && others > own)) {
            // The backlog no longer follows the ticks, so the bursts are one periodic source among the rest.
            (trains.ticked, trains.period_s) = (None, ratio(1.0, trains.hz));
        }
        let (buffer_s, load) = (buffer * unit_s, own + others);
        Self { unit_s, buffer_s, trains, packet_s, train_s, singles, background, load }
    }

    #[inline]
    fn others(&self) -> Flow {
        self.singles + self.background
    }

    /// The rate of the trains that a train can meet: a periodic source never meets itself.
    #[inline]
    fn rivals_hz(&self) -> f64 {
        let own_hz = if self.load < 1.0 { ratio(1.0, self.trains.period_s) } else { 0.0 };
        (self.trains.hz - own_hz).max(0.0)
    }

    /// The load behind the random term, the variance of a second's work, and the trains' part of that variance.
    #[inline]
    fn moments(&self) -> (f64, f64, f64) {
        let others = self.others();
        if let Some(ticked) = self.trains.ticked {
            let own = ticked.variance * self.unit_s * self.unit_s * self.trains.hz;
            // The rest of the others' variance is in the wait that they cause among themselves.
            return (self.load, own + others.square_per_s * (1.0 - others.per_s / self.load), own);
        }
        let own = Flow::of(self.rivals_hz(), self.train_s);
        (own.per_s + others.per_s, own.square_per_s + others.square_per_s, own.square_per_s)
    }

    /// The highest backlog that a train can find.
    #[inline]
    fn top_s(&self) -> f64 {
        match self.trains.ticked {
            Some(_) => (self.buffer_s - (1.0 - self.others().per_s).max(0.0) / self.trains.hz).max(0.0),
            None => self.buffer_s + self.packet_s,
        }
    }

    /// The random term's steady mean, roughly, and the variance of a second's work.
    #[inline]
    fn steady_s(&self) -> (f64, f64) {
        let (load, variance, own) = self.moments();
        let slack = (1.0 - load).abs().max(LEAST_SLACK);
        let (mean_s, top_s) =
            (diffusion_mean_s(slack, variance, ratio(own, self.trains.period_s)), self.top_s());
        // The mean of an exponential that the buffer cuts off.
        let cut_mean_s = match top_s {
            _ if top_s >= 16.0 * mean_s => mean_s,
            _ if top_s < 1e-3 * mean_s => top_s / 2.0,
            _ => mean_s - top_s / libm::expm1(top_s / mean_s),
        };
        (cut_mean_s, variance)
    }

    fn distribution(&self) -> WaitDistribution {
        let (load, variance, own) = self.moments();
        // Periodic senders make a Brownian bridge of the work: it comes back to its mean after each period.
        let bend = ratio(2.0 * own, self.trains.period_s * variance * variance);
        let classes = [(self.rivals_hz(), self.train_s), self.singles.class(), self.background.class()];
        match self.trains.ticked {
            Some(_) => WaitDistribution::of_ticks(
                load,
                variance.max(1e-60),
                1.0 / self.trains.hz,
                bend,
                self.top_s(),
            ),
            None => WaitDistribution::of_arrivals(classes, bend, self.top_s()),
        }
    }

    /// The share of the steady random term that applies now.
    fn scale(&self, backlog: &Backlog) -> f64 {
        let (steady_s, _) = self.steady_s();
        let reached = match backlog.reach_s2 {
            0.0 => 1.0,
            reach_s2 => ratio(f64::from(reach_s2).sqrt(), steady_s).min(1.0),
        };
        if self.load >= 1.0 || self.trains.ticked.is_some() {
            return reached;
        }
        // Two queues in series that carry one stream delay it only as much as the slower does.
        let before = Flow::of(self.rivals_hz(), self.trains.upstream_s);
        let periodic = ratio(before.square_per_s, self.trains.period_s);
        let before_s = diffusion_mean_s((1.0 - before.per_s).max(0.0), before.square_per_s, periodic);
        // That holds only for the stream's own part of the wait.
        let (_, variance, own) = self.moments();
        reached * (1.0 - ratio(before_s, steady_s).min(ratio(own, variance)))
    }

    /// How much of a train's time in the queue builds up, given that its packets arrive spread out.
    #[inline]
    fn piling(&self) -> f64 {
        (1.0 - ratio(self.trains.spacing_s, self.packet_s)).max(0.0)
    }

    /// The length of the tick's train that a random packet is in: its mean and standard deviation.
    #[inline]
    fn burst_s(&self, ticked: Ticked) -> (f64, f64) {
        let variance = ticked.variance * ticked.dispersion * self.unit_s * self.unit_s;
        (self.train_s + ratio(variance, self.train_s), variance.sqrt())
    }

    /// For a calm queue, its `reach_s2`, and otherwise 0. Most are calm, which takes no division to see: below half
    /// load, the mean wait is at most this variance.
    #[inline(always)]
    pub(super) fn calm_reach_s2(&self, tick_s: f64) -> f32 {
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
    pub(super) fn advance(&self, backlog: &mut Backlog, tick_s: f64) -> f64 {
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
    pub(super) fn advance_link(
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
    pub(super) fn advance_busy(self, backlog: &mut Backlog, tick_s: f64) -> f64 {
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

    /// Draws the wait, before its own turn, of a packet that is not dropped. `place` is where in its train
    /// it is, from 0 to 1; a packet outside the main stream has none.
    #[inline]
    pub(super) fn wait_s(
        &self,
        backlog: &Backlog,
        place: Option<f64>,
        tick_s: f64,
        random: &mut Stream,
    ) -> f64 {
        if backlog.is_congested() {
            return f64::from(backlog.start_s + (backlog.end_s - backlog.start_s) * random.random::<f32>());
        }
        let fluid_s = match backlog.start_s + backlog.end_s {
            0.0 => 0.0,
            _ => f64::from(backlog.start_s) + (self.load - 1.0) * tick_s * random.random::<f64>(),
        };
        let fluid_s = fluid_s.clamp(0.0, self.top_s());
        if let Some(ticked) = self.trains.ticked {
            return self.ticked_wait_s(backlog, ticked, fluid_s, place, random);
        }
        let step_s = if self.trains.packets > 1.0 { self.packet_s * self.piling() } else { 0.0 };
        let fitting = self.trains.packets.min(ratio(self.buffer_s, step_s) + 1.0);
        let behind_s = |place: f64| (place * fitting).floor() * step_s;
        if self.load < LIGHT_LOAD {
            let ahead_s = remains_s([(self.rivals_hz(), self.train_s)], self.others(), random);
            let ahead_s = if ahead_s > 0.0 { ahead_s * self.scale(backlog) } else { 0.0 };
            return (fluid_s + ahead_s + place.map_or(0.0, behind_s)).min(self.buffer_s);
        }
        let now = Moment { distribution: self.distribution(), fluid_s, scale: self.scale(backlog) };
        let mut place = place;
        for _ in 0..32 {
            let wait_s = now.quantile(random.random()) + place.map_or(0.0, behind_s);
            if wait_s <= self.buffer_s {
                return wait_s;
            }
            place = place.map(|_| random.random());
        }
        self.buffer_s
    }

    fn ticked_wait_s(
        &self,
        backlog: &Backlog,
        ticked: Ticked,
        fluid_s: f64,
        place: Option<f64>,
        random: &mut Stream,
    ) -> f64 {
        let left_s = match self.load < LIGHT_LOAD {
            true => fluid_s,
            false => Moment { distribution: self.distribution(), fluid_s, scale: self.scale(backlog) }
                .quantile(random.random()),
        };
        let others = self.others();
        let among_s = match others.per_s {
            ..LIGHT_LOAD => remains_s([], others, random),
            ..1.0 => {
                let classes = [(0.0, 0.0), self.singles.class(), self.background.class()];
                WaitDistribution::of_arrivals(classes, 0.0, self.buffer_s).quantile(random.random())
            }
            _ => 0.0,
        };
        let found_s = (left_s + among_s).min(self.buffer_s);
        let (mean_s, spread_s) = self.burst_s(ticked);
        let burst_s = (mean_s + spread_s * normal(random)).max(0.0);
        let room_s = self.buffer_s - found_s;
        match place {
            Some(place) => {
                // Behind a backlog, the packet being sent is half gone and half a packet's room goes unused.
                let last_s = room_s - found_s.min(self.packet_s).min(room_s);
                found_s + place * ((burst_s - self.packet_s).max(0.0) * self.piling()).min(last_s)
            }
            None => {
                let drained_s = random.random::<f64>() * (1.0 - others.per_s).max(0.0) / self.trains.hz;
                found_s + ((self.train_s * self.piling()).min(room_s) - drained_s).max(0.0)
            }
        }
    }
}

/// Pollaczek and Khinchine's wait: the remains of a geometric number of jobs.
#[inline]
fn remains_s<const N: usize>(trains: [Class; N], others: Flow, random: &mut Stream) -> f64 {
    let (own, train_s) = trains.first().map_or((0.0, 0.0), |&(hz, s)| (hz * s, s));
    let mut wait_s = 0.0;
    loop {
        let drawn = random.random::<f64>();
        wait_s += match drawn {
            _ if drawn >= own + others.per_s => return wait_s,
            _ if drawn < own => train_s * drawn / own,
            _ => others.size() * (drawn - own) / others.per_s,
        };
    }
}

#[cfg(test)]
mod tests {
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
