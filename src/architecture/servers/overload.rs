//! What a server does when it has too much work.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::LoginQueue;
use crate::architecture::TickStart;
use crate::architecture::regions::{Measure, Territory};
use crate::hosting::{HostReport, Prices, Resources, Tally, Traffic, Window};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{GAME_SPEED_MEAN, WITHHELD_SHARE};
use crate::random::{Purpose, fold};
use crate::stats::ratio;
use crate::validate::{Checked, positive};

const THINNING: Purpose = Purpose::named("updates held back");
const CHUNK: usize = 1 << 15;
/// Shares are applied in whole numbers of this fraction.
const STEPS: u32 = 1 << 16;

/// What a server does when it has too much work. Whatever load is left over, it still queues and drops.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Overload {
    /// Nothing more.
    QueueAndDrop(QueueAndDrop),
    /// It takes in all its players' updates, but passes on only some.
    LowerRate(Throttle),
    /// Game time slows, so players send less. Servers that share a seamless world share one clock.
    SlowTime(Throttle),
    /// Logins wait while it is full.
    LoginQueue(LoginQueue),
}

/// Queueing and dropping has no settings here; `network.cpu.queue_ms` and the buffers set the queues' lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct QueueAndDrop {}

/// How a server holds its load down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Throttle {
    /// The utilisation that it aims to stay under.
    pub utilisation: f64,
    /// The least share of the normal rate that it goes down to.
    pub least_share: f64,
    /// The time constant of its reaction.
    pub react_s: f64,
}

impl Default for Overload {
    fn default() -> Self {
        Self::QueueAndDrop(QueueAndDrop {})
    }
}

impl Default for Throttle {
    fn default() -> Self {
        Self { utilisation: 0.9, least_share: 0.1, react_s: 1.0 }
    }
}

impl Overload {
    /// The load that a balancer is to weigh, in which a server is full where this rule starts to hold players back.
    pub(super) fn measure(self, prices: Prices, server: Resources) -> Measure {
        let (usable, seat) = match self {
            Self::QueueAndDrop(_) => (1.0, 0.0),
            Self::LowerRate(throttle) | Self::SlowTime(throttle) => (throttle.utilisation, 0.0),
            Self::LoginQueue(queue) => (1.0, 1.0 / f64::from(queue.players_per_server)),
        };
        Measure::Work { prices, reference: server.map(|rate| usable * rate), seat }
    }

    pub(super) fn validate(self) -> Checked {
        match self {
            Self::QueueAndDrop(_) => Ok(()),
            Self::LowerRate(throttle) | Self::SlowTime(throttle) => {
                positive("utilisation", throttle.utilisation, 1.0)?;
                positive("least_share", throttle.least_share, 1.0)?;
                positive("react_s", throttle.react_s, 1e6)
            }
            Self::LoginQueue(queue) => queue.validate(),
        }
    }
}

/// The share of their normal rate at which each server's players are heard.
pub(super) struct Governor {
    throttle: Throttle,
    slows_time: bool,
    has_one_clock: bool,
    seed: u64,
    /// By server.
    shares: Vec<f64>,
    /// The same over the window of its utilisation, which lags behind them.
    past_shares: Vec<f64>,
    window: Option<Window>,
    withheld: Vec<u64>,
    /// Of all the updates of this tick.
    pub withheld_share: f64,
}

impl Governor {
    /// `None` unless the rule throttles.
    pub(super) fn new(overload: Overload, servers: usize, is_one_world: bool, seed: u64) -> Option<Self> {
        let (Overload::LowerRate(throttle) | Overload::SlowTime(throttle)) = overload else { return None };
        let slows_time = matches!(overload, Overload::SlowTime(_));
        let (shares, withheld) = (vec![1.0; servers], vec![0; servers]);
        Some(Self {
            throttle,
            slows_time,
            has_one_clock: slows_time && is_one_world,
            seed,
            past_shares: vec![0.0; servers],
            window: None,
            shares,
            withheld,
            withheld_share: 0.0,
        })
    }

    fn react(&mut self, reports: &[HostReport], tick_hz: f64) {
        let Throttle { utilisation, least_share, react_s } = self.throttle;
        let busiest = reports.iter().take(self.shares.len()).map(HostReport::busiest).fold(0.0, f64::max);
        let gain = 1.0 - libm::exp(-1.0 / (react_s * tick_hz));
        let Some(window) = &mut self.window else { return self.window = Some(Window::new(tick_hz)) };
        window.advance();
        for ((share, past), report) in self.shares.iter_mut().zip(&mut self.past_shares).zip(reports) {
            let busy = if self.has_one_clock { busiest } else { report.busiest() };
            let fitting = window.add(past, *share / tick_hz) * utilisation / busy;
            *share = (*share * libm::pow(fitting / *share, gain)).clamp(least_share, 1.0);
        }
    }

    /// Reacts to the last tick's load, and holds back updates at random.
    pub(super) fn gate(&mut self, tick: &TickStart<'_>, territory: &mut Territory, readings: &mut Readings) {
        let (world, assignment) = (tick.world, &mut territory.assignment);
        self.react(&tick.report.hosts, world.tick_hz());
        self.withheld.fill(0);
        assignment.gated_sends.clear();
        if self.shares.iter().any(|&share| share < 1.0) {
            assignment.gated_sends.extend_from_slice(world.sends());
            let steps: Vec<u32> =
                self.shares.iter().map(|share| (share * f64::from(STEPS)).ceil() as u32).collect();
            let (bits, hosts) = (THINNING.bits(self.seed, 0, world.tick()), &assignment.host);
            let thin = |(number, sends): (usize, &mut [u16])| {
                let (mut tally, first) = (Tally::new(), number * CHUNK);
                for ((sends, &host), &id) in sends.iter_mut().zip(&hosts[first..]).zip(&world.ids()[first..])
                {
                    let dither = fold(bits, id.into()) as u32 % STEPS;
                    let kept = ((u32::from(*sends) * steps[host as usize] + dither) / STEPS) as u16;
                    tally.add(host, [u64::from(*sends - kept)]);
                    *sends = kept;
                }
                tally.finish()
            };
            let tallies: Vec<_> =
                assignment.gated_sends.par_chunks_mut(CHUNK).enumerate().map(thin).collect();
            tallies.into_iter().flatten().for_each(|(host, [held])| self.withheld[host as usize] += held);
        }
        if self.slows_time {
            let speeds = self
                .shares
                .iter()
                .zip(&territory.players)
                .map(|(share, &players)| share * f64::from(players));
            readings.ratio(GAME_SPEED_MEAN, speeds.sum(), world.len() as f64);
        }
    }

    /// Records the share held back, and counts the updates that servers took in but did not pass on.
    pub(super) fn count(&mut self, traffic: &mut Traffic, readings: &mut Readings) {
        let withheld: u64 = self.withheld.iter().sum();
        let passed: u64 = traffic.hosts.iter().map(|host| host.updates_in).sum();
        readings.ratio(WITHHELD_SHARE, withheld as f64, (withheld + passed) as f64);
        self.withheld_share = ratio(withheld as f64, (withheld + passed) as f64);
        traffic.is_thinned = withheld > 0;
        if !self.slows_time {
            traffic
                .hosts
                .iter_mut()
                .zip(&self.withheld)
                .for_each(|(host, withheld)| host.updates_in += withheld);
        }
    }

    /// Whether players send the updates that are held back.
    pub(super) fn players_send_all(&self) -> bool {
        !self.slows_time
    }
}
