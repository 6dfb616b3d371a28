//! Which of a run's main figures had not settled. docs/verdicts.md gives the method.

use serde::{Deserialize, Serialize};

use super::Metric;
use super::catalogue::hosting::HOSTS_MEAN;
use super::catalogue::interest::{DELIVERIES, HIDDEN_SHARE};
use super::catalogue::network::*;
use super::catalogue::servers::{LOGIN_WAIT_MEAN_S, RECORD_WAIT_MEAN_MS};
use super::catalogue::world::{PLAYERS_MEAN, UPDATES};
use super::metric::Kind;
use super::readings::Readings;
use crate::stats::{Estimate, transient, trend};

/// The figures that are tested, each with the change that is too small to matter. The first three are the workload.
const WATCHED: [(Metric, f64); 14] = [
    (PLAYERS_MEAN, 0.0),
    (UPDATES, 0.0),
    (DELIVERIES, 0.0),
    (HIDDEN_SHARE, 0.01),
    (SERVED_SHARE, 0.01),
    (LOSS_SHARE, 0.01),
    (DELAY_MEAN_MS, 1.0),
    (SERVER_OUT_BYTES_PER_S, 100.0),
    (HOST_OUT_BYTES_PER_S, 100.0),
    (HOST_TO_HOST_BYTES_PER_S, 100.0),
    (OVERLOADED_SHARE, 0.01),
    (HOSTS_MEAN, 1.0),
    (LOGIN_WAIT_MEAN_S, 1.0),
    (RECORD_WAIT_MEAN_MS, 1.0),
];
const WORKLOAD: usize = 3;
/// There are at most this many batches, and once they have been joined at least half as many.
const MOST_BATCHES: usize = 48;
const LEAST_BATCHES: usize = 12;
/// A smaller change, as a share of the figure's mean, does not count.
const LEAST_CHANGE: f64 = 0.1;
/// N players who move on their own change a count by a few times the root of N, however slowly they do it.
const CROWD_SWINGS: f64 = 6.0;

/// The timing that would give settled figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settling {
    /// For `time.warmup_s`.
    pub warmup_s: f64,
    /// For `time.duration_s`.
    pub duration_s: f64,
}

impl Settling {
    /// The longer of each time.
    pub(crate) fn max(self, other: Self) -> Self {
        Self {
            warmup_s: self.warmup_s.max(other.warmup_s),
            duration_s: self.duration_s.max(other.duration_s),
        }
    }
}

/// For each watched figure, a sum and its weight.
type Batch = [[f64; 2]; WATCHED.len()];

/// Means over equal batches of ticks. Neighbours are joined as the run goes on, so its memory is fixed.
pub(crate) struct Drift {
    tick_hz: f64,
    first_tick: u64,
    /// The scenario changes on purpose, so only what moves under a steady workload counts.
    is_changing: bool,
    batches: Vec<Batch>,
    batch_ticks: u64,
    ticks: u64,
}

impl Drift {
    /// Watches the ticks from `first_tick` on.
    pub(crate) fn new(tick_hz: f64, first_tick: u64, is_changing: bool) -> Self {
        Self { tick_hz, first_tick, is_changing, batches: Vec::new(), batch_ticks: 1, ticks: 0 }
    }

    pub(crate) fn add(&mut self, tick: &Readings) {
        if tick.tick() < self.first_tick {
            return;
        }
        if self.ticks == self.batch_ticks * MOST_BATCHES as u64 {
            let join = |pair: &[Batch]| {
                std::array::from_fn(|at| [0, 1].map(|part| pair[0][at][part] + pair[1][at][part]))
            };
            (self.batches, self.batch_ticks) =
                (self.batches.chunks(2).map(join).collect(), 2 * self.batch_ticks);
        }
        let at = (self.ticks / self.batch_ticks) as usize;
        self.batches.resize(at + 1, Batch::default());
        for ([sum, weight], (metric, _)) in self.batches[at].iter_mut().zip(WATCHED) {
            let reading = tick.readings[metric.0];
            *sum += reading.sum + reading.count as f64;
            *weight += if matches!(metric.kind(), Kind::Mean) { reading.weight } else { 1.0 };
        }
        self.ticks += 1;
    }

    /// A figure's mean in each whole batch that has one.
    fn series(&self, at: usize) -> Vec<f64> {
        let scale = if matches!(WATCHED[at].0.kind(), Kind::Rate) { self.tick_hz } else { 1.0 };
        let whole = self.batches.iter().take((self.ticks / self.batch_ticks) as usize).map(|batch| batch[at]);
        whole.filter(|[_, weight]| *weight > 0.0).map(|[sum, weight]| scale * sum / weight).collect()
    }

    /// The figures that had not settled, and the timing that would do.
    pub(crate) fn findings(&self) -> (Vec<Metric>, Option<Settling>) {
        let [players, updates, deliveries] =
            [0, 1, 2].map(|at| Estimate::of(&self.series(at)).map_or(0.0, |it| it.mean));
        // In a sparse world the pairs that hear each other are fewer than the players, and swing more.
        let crowd = players * (deliveries / updates / 2.0).min(1.0);
        let least_share = LEAST_CHANGE.max(CROWD_SWINGS / crowd.max(1.0).sqrt());
        let seconds = |ticks: u64| ticks as f64 / self.tick_hz;
        let (watched_s, end_s) = (seconds(self.ticks), seconds(self.first_tick + self.ticks));
        let test = |at: usize| {
            let series = Some(self.series(at)).filter(|series| series.len() >= LEAST_BATCHES)?;
            let mean = Estimate::of(&series)?.mean;
            let least = WATCHED[at].1.max(least_share * mean);
            let moves = |series: &[f64], least| trend(series).is_some_and(|change| change.abs() > least);
            // A start that shifts the mean by some amount matters as much as a trend of twice that amount.
            let start = transient(&series).filter(|(_, level)| 2.0 * (level - mean).abs() > least);
            match start {
                Some((cut, _)) if cut < series.len() / 2 && !moves(&series[cut..], least / 2.0) => {
                    // After a change on purpose, its passing effect is what the run is there to measure.
                    let warmup_s = (seconds(self.first_tick)
                        + 2.0 * watched_s * cut as f64 / series.len() as f64)
                        .ceil();
                    (!self.is_changing)
                        .then_some(Settling { warmup_s, duration_s: warmup_s + watched_s.ceil() })
                }
                _ if moves(&series, least) || (start.is_some() && !self.is_changing) => {
                    Some(Settling { warmup_s: 2.0 * end_s.ceil(), duration_s: 4.0 * end_s.ceil() })
                }
                _ => None,
            }
        };
        let swing = |at: usize| {
            let series = self.series(at);
            let means =
                series.chunks(series.len().div_ceil(3).max(1)).filter_map(|it| Some(Estimate::of(it)?.mean));
            means.clone().fold(0.0, f64::max)
                > (1.0 + LEAST_CHANGE / 3.0) * means.fold(f64::INFINITY, f64::min)
        };
        if self.is_changing && (0..WORKLOAD).any(swing) {
            return (Vec::new(), None);
        }
        let found: Vec<_> = (0..WATCHED.len()).filter_map(|at| Some((WATCHED[at].0, test(at)?))).collect();
        (
            found.iter().map(|(metric, _)| *metric).collect(),
            found.iter().map(|(_, it)| *it).reduce(Settling::max),
        )
    }
}
