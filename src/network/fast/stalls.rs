//! A loop whose ticks vary by chance. One that overruns is not made up for, so the rate falls before the CPU is full.

use rand::RngExt;

use super::cycle::Cycle;
use crate::random::{Stream, normal};

/// Slices of the normal law. The sixth lies around the 99th percentile.
const EDGES: [f64; 9] = [f64::NEG_INFINITY, -1.0, 0.0, 1.0, 1.6, 2.15, 2.5, 3.2, f64::INFINITY];

const Z_99: f64 = 2.326;

fn below(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// The mean of the nth power of the longer of two times, of which the second is multiplied by the lognormal factor.
pub(super) fn moment(power: f64, [aim_s, full_s]: [f64; 2], sigma: f64) -> f64 {
    let raised = |seconds: f64| if power == 1.0 { seconds } else { libm::pow(seconds, power) };
    if sigma < 1e-9 || full_s <= 0.0 || aim_s <= 0.0 {
        return raised(full_s.max(aim_s));
    }
    let on_time = libm::log(aim_s / full_s) / sigma + sigma / 2.0;
    let late = raised(full_s) * libm::exp(power * (power - 1.0) * sigma * sigma / 2.0);
    raised(aim_s) * below(on_time) + late * below(power * sigma - on_time)
}

/// The second time for which [`moment`] gives this mean. It is between `least_s` and `most_s`.
pub(super) fn full_s([aim_s, period_s]: [f64; 2], [least_s, most_s]: [f64; 2], sigma: f64) -> f64 {
    let nearer = |full_s: f64, _| {
        let slope = below(sigma / 2.0 - libm::log(aim_s / full_s) / sigma).max(1e-9);
        (full_s - (moment(1.0, [aim_s, full_s], sigma) - period_s) / slope).clamp(least_s, most_s)
    };
    if sigma < 1e-9 || least_s <= 0.0 { most_s } else { (0..8).fold(most_s, nearer) }
}

/// Each slice's chance, and the mean factor on its ticks' work.
pub(super) fn factors(sigma: f64) -> Vec<[f64; 2]> {
    let slice = |ends: &[f64]| {
        let [chance, mass] = [0.0, sigma].map(|shift| below(ends[1] - shift) - below(ends[0] - shift));
        [chance, mass / chance]
    };
    if sigma > 0.0 { EDGES.windows(2).map(slice).collect() } else { vec![[1.0; 2]] }
}

impl Cycle {
    /// Each slice's chance, and its period.
    pub(super) fn periods(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        let aim_s = 1.0 / self.settings().tick_hz;
        let periods =
            self.factors.iter().map(move |&[chance, factor]| [chance, (self.full_s * factor).max(aim_s)]);
        let scale = self.period_s / periods.clone().map(|[chance, period_s]| chance * period_s).sum::<f64>();
        periods.map(move |[chance, period_s]| [chance, period_s * scale])
    }

    pub(crate) fn work_p99_s(&self) -> f64 {
        self.work_s + (self.settings().cost.factor(Z_99) - 1.0) * (self.lead_s + self.sending_s)
    }

    pub(super) fn draw_factor(&self, random: &mut Stream) -> f64 {
        let cost = &self.settings().cost;
        if cost.variation > 0.0 { cost.factor(normal(random)) } else { 1.0 }
    }

    /// The period that a random moment falls in. Long ones catch more moments.
    pub(super) fn draw_period_s(&self, random: &mut Stream) -> f64 {
        let (cost, aim_s) = (&self.settings().cost, 1.0 / self.settings().tick_hz);
        if cost.variation == 0.0 {
            return self.period_s;
        }
        // At least half of all tries succeed.
        loop {
            let is_late = random.random::<f64>() * (aim_s + self.full_s) < self.full_s;
            let full_s = self.full_s * cost.factor(normal(random) + if is_late { cost.sigma() } else { 0.0 });
            if is_late == (full_s > aim_s) {
                return full_s.max(aim_s);
            }
        }
    }

    /// From an input's arrival until its snapshot leaves: the mean, and what these shares of inputs exceed.
    pub(crate) fn delays_s<const N: usize>(&self, shares: [f64; N]) -> (f64, [f64; N]) {
        let (aim_s, factors) = (1.0 / self.settings().tick_hz, &self.factors);
        let wait_s = moment(2.0, [aim_s, self.full_s], self.settings().cost.sigma()) / (2.0 * self.period_s);
        let mut periods: Vec<[f64; 2]> = self.periods().collect();
        periods.dedup_by(|next, first| {
            first[0] += if next[1] == first[1] { next[0] } else { 0.0 };
            next[1] == first[1]
        });

        // The wait for the tick and the place among the snapshots are both uniform.
        let above = |delay_s: f64| {
            let ramp = |seconds: f64| seconds.max(0.0) * seconds.max(0.0) / 2.0;
            let of_tick = |&[chance, factor]: &[f64; 2]| {
                let (left_s, sending_s) =
                    (delay_s - factor * self.lead_s, (factor * self.sending_s).max(1e-6 * aim_s));
                let beyond_s =
                    |span_s: f64| (ramp(span_s + sending_s - left_s) - ramp(span_s - left_s)) / sending_s;
                chance * periods.iter().map(|it| it[0] * (beyond_s(it[1]) - beyond_s(0.0))).sum::<f64>()
            };
            factors.iter().map(of_tick).sum::<f64>() / self.period_s
        };
        let most_s =
            periods[periods.len() - 1][1] + factors[factors.len() - 1][1] * (self.lead_s + self.sending_s);
        let quantile_s = |share: f64| {
            let mut ends = [(0.0, 1.0), (most_s, 0.0)];
            for _ in 0..12 {
                let middle_s = (ends[0].0 + ends[1].0) / 2.0;
                let found = above(middle_s);
                ends[usize::from(found < share)] = (middle_s, found);
            }
            let [(low_s, more), (high_s, less)] = ends;
            low_s + (high_s - low_s) * (more - share) / (more - less)
        };
        (wait_s + self.lead_s + self.sending_s / 2.0, shares.map(quantile_s))
    }
}
