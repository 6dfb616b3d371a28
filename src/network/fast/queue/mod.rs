//! One drop-tail queue: a fluid backlog that is carried between ticks, and a random term around it.

mod advance;
mod wait;

use std::f64::consts::PI;

use super::distribution::{LEAST_SLACK, WaitDistribution};
use super::flow::Flow;
use crate::stats::ratio;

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
    squeezed_share: f32,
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
}
