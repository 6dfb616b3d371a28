//! The steady distribution of a queue's backlog, in seconds of work.

use libm::{exp, expm1, log};

/// The mean overshoot of a Gaussian random walk, in standard deviations of a step: -zeta(1/2) / sqrt(2 pi).
const OVERSHOOT: f64 = 0.5826;
/// The formulas divide by the spare capacity, so it is kept this far from 0.
pub(super) const LEAST_SLACK: f64 = 1e-6;

/// Jobs of one size: how many come in a second, and how long each takes.
pub(super) type Class = (f64, f64);

/// The distance of the backlog from the end of the buffer that it drifts towards: from empty while there is
/// spare capacity, from full in overload. Its tail is `weight * exp(-decay * x - bend * x^2)`, cut off at `top_s`.
#[derive(Clone, Copy, Debug)]
pub(super) struct WaitDistribution {
    weight: f64,
    decay: f64,
    bend: f64,
    /// The part of the tail that the buffer's other end cuts off.
    cut: f64,
    pub top_s: f64,
    pub overloaded: bool,
}

fn away_from_zero(slack: f64) -> f64 {
    if slack >= 0.0 { slack.max(LEAST_SLACK) } else { slack.min(-LEAST_SLACK) }
}

impl WaitDistribution {
    fn new(weight: f64, decay: f64, bend: f64, top_s: f64) -> Self {
        let (overloaded, decay) = (decay < 0.0, decay.abs());
        let cut = match overloaded {
            true => exp(-decay * top_s) / weight,
            false => weight * exp(-(decay + bend * top_s) * top_s),
        };
        Self { weight, decay, bend, cut: cut.min(1.0 - 1e-12), top_s, overloaded }
    }

    /// For jobs that come at any moment. The decay is Cramér and Lundberg's, and the weight gives
    /// Pollaczek and Khinchine's mean.
    pub(super) fn of_arrivals(classes: [Class; 3], bend: f64, top_s: f64) -> Self {
        let (load, variance, longest_s) = classes
            .iter()
            .filter(|(hz, _)| *hz > 0.0)
            .fold((0.0, 0.0, 0.0_f64), |(load, variance, longest_s), &(hz, s)| {
                (load + hz * s, variance + hz * s * s, longest_s.max(s))
            });
        if variance <= 0.0 {
            return Self::new(0.0, 1.0, 0.0, top_s);
        }
        let diffusive = 2.0 * away_from_zero(1.0 - load) / variance;
        let decay = match (diffusive * longest_s).abs() {
            // So near to full load the diffusion limit is exact, and the root cannot be told from rounding.
            ..1e-4 => diffusive * (1.0 - diffusive * longest_s / 3.0),
            _ => decay_rate(classes, diffusive.min(40.0 / longest_s)),
        };
        Self::new(decay / diffusive, decay, bend, top_s)
    }

    /// For the work left over when a tick's burst comes: a random walk with this drift and variance a second.
    pub(super) fn of_ticks(load: f64, variance: f64, tick_s: f64, bend: f64, top_s: f64) -> Self {
        let diffusive = 2.0 * away_from_zero(1.0 - load) / variance;
        let (overshoot_s, job_s) = (OVERSHOOT * (variance * tick_s).sqrt(), variance / load);
        let weight = exp((-diffusive * overshoot_s).min(50.0));
        if diffusive < 0.0 || weight < 1e-9 {
            return Self::new(weight, diffusive, bend, top_s);
        }
        // Seen only at ticks, the walk's whole distribution is shifted by the overshoot.
        if bend > 0.0 {
            let weight = weight * exp(-bend * overshoot_s * overshoot_s);
            return Self::new(weight, diffusive + 2.0 * bend * overshoot_s, bend, top_s);
        }
        // A few updates a tick have a longer tail than a Gaussian of the same mean.
        let decay = Self::of_arrivals([(load / job_s, job_s), (0.0, 0.0), (0.0, 0.0)], 0.0, top_s).decay;
        Self::new(weight * decay / diffusive, decay, 0.0, top_s)
    }

    /// The share of time for which a queue at this load, above 1, is empty all the same (Takács's finite dam).
    pub(super) fn idle_share(&self, load: f64) -> f64 {
        let unbent = (load - 1.0).max(LEAST_SLACK) * self.cut / (1.0 - self.cut);
        (unbent * exp(-self.bend * self.top_s * self.top_s)).min(1.0)
    }

    /// The chance that the distance is above `x`.
    pub(super) fn tail(&self, x: f64) -> f64 {
        let uncut = match x {
            ..0.0 => return 1.0,
            _ if x >= self.top_s => return 0.0,
            _ if self.overloaded => (exp(-self.decay * x) - self.cut) * exp(-self.bend * x * x),
            _ => self.weight * exp(-(self.decay + self.bend * x) * x) - self.cut,
        };
        (uncut / (1.0 - self.cut)).clamp(0.0, 1.0)
    }

    /// The distance that is exceeded with this chance.
    pub(super) fn quantile(&self, chance: f64) -> f64 {
        let chance = chance.max(1e-300);
        let uncut = self.cut + chance * (1.0 - self.cut);
        let reaching = |depth: f64| {
            2.0 * depth / (self.decay + (self.decay * self.decay + 4.0 * self.bend * depth).sqrt())
        };
        match self.overloaded {
            true if uncut < 1.0 => {
                let at_most = (-log(uncut) / self.decay).min(reaching(-log(chance))).min(self.top_s);
                if self.bend > 0.0 { self.bent(chance, at_most) } else { at_most }
            }
            false if uncut < self.weight => reaching(log(self.weight / uncut)).min(self.top_s),
            _ => 0.0,
        }
    }

    /// Inverts an overloaded tail with a bend. Its logarithm is concave, so Newton's method comes down to the root.
    fn bent(&self, chance: f64, mut x: f64) -> f64 {
        for _ in 0..20 {
            let falling = exp(-self.decay * x);
            let left = (falling - self.cut).max(1e-300);
            let excess = log(chance * (1.0 - self.cut) / left) + self.bend * x * x;
            if excess < 1e-3 {
                break;
            }
            x -= excess / (self.decay * falling / left + 2.0 * self.bend * x);
        }
        x
    }
}

/// Solves `sum(hz * (exp(t * s) - 1)) = t`. The logarithm of their ratio is convex, so Newton's method converges.
fn decay_rate(classes: [Class; 3], mut rate: f64) -> f64 {
    for _ in 0..50 {
        let (mut sum, mut slope) = (0.0, 0.0);
        for (hz, s) in classes.into_iter().filter(|(hz, _)| *hz > 0.0) {
            let grown = expm1((rate * s).min(500.0));
            sum += hz * grown;
            slope += hz * s * (grown + 1.0);
        }
        let step = log(sum / rate) / (slope / sum - 1.0 / rate);
        rate -= step;
        if step.abs() < 1e-3 * rate.abs() {
            break;
        }
    }
    rate
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: Class = (0.0, 0.0);

    #[test]
    fn the_mean_is_pollaczek_and_khinchines() {
        for load in [0.01, 0.3, 0.7, 0.99] {
            let classes = [(load * 500.0, 1e-3), (load * 50.0, 1e-2), NONE];
            let distribution = WaitDistribution::of_arrivals(classes, 0.0, 1e3);
            let mean =
                (0..100_000).map(|at| distribution.quantile((f64::from(at) + 0.5) / 1e5)).sum::<f64>() / 1e5;
            let exact = load * (500.0 * 1e-6 + 50.0 * 1e-4) / (2.0 * (1.0 - load));
            assert!((mean / exact - 1.0).abs() < 0.002, "{load}: {mean} against {exact}");
        }
    }

    #[test]
    fn the_decay_solves_its_equation_from_idle_to_swamped() {
        for load in [1e-12, 1e-3, 0.5, 0.999, 1.001, 2.0, 1e3, 1e9] {
            let distribution = WaitDistribution::of_arrivals([(load * 1e3, 1e-3), NONE, NONE], 0.0, 1.0);
            let rate = if distribution.overloaded { -distribution.decay } else { distribution.decay };
            assert!((load * 1e3 * expm1(rate * 1e-3) / rate - 1.0).abs() < 1e-3, "{load}: {rate}");
        }
    }

    #[test]
    fn quantiles_invert_the_tail_with_and_without_a_bend() {
        for (load, bend) in [(0.9, 0.0), (0.9, 90.0), (1.0001, 90.0), (1.2, 0.0), (1.2, 90.0), (3.0, 900.0)] {
            let distribution = WaitDistribution::of_arrivals([(load * 50.0, 0.02), NONE, NONE], bend, 0.085);
            for chance in [0.3, 0.45, 0.6] {
                let found = distribution.tail(distribution.quantile(chance));
                assert!((found - chance).abs() < 1e-3, "{load}, {bend}: {found}, not {chance}");
            }
        }
    }

    #[test]
    fn an_overloaded_queue_with_room_for_two_jobs_idles_as_erlangs_formula_says() {
        for load in [1.0, 1.2, 2.0] {
            let exact = 1.0 / (exp(2.0 * load) - load * exp(load));
            let idle =
                WaitDistribution::of_arrivals([(load + 1e-9, 1.0), NONE, NONE], 0.0, 2.0).idle_share(load);
            assert!((idle - exact).abs() < 0.005, "{load}: {idle} against {exact}");
        }
    }

    #[test]
    fn at_full_load_the_backlog_is_uniform_from_either_side() {
        for load in [1.0 - 1e-9, 1.0, 1.0 + 1e-9] {
            let distribution = WaitDistribution::of_arrivals([(load * 1e3, 1e-3), NONE, NONE], 0.0, 0.5);
            assert!(
                (distribution.quantile(0.2) - 0.4).abs() < 0.005
                    && (distribution.tail(0.1) - 0.8).abs() < 0.01,
                "{distribution:?}"
            );
        }
    }
}
