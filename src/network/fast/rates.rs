//! Expected rates from counts. A steady-state distribution already holds the randomness of arrivals, so feeding it one
//! tick's noisy counts would count that twice, and invent overload.

use crate::hosting::{HostTraffic, Relaying};
use crate::stats::ratio;

/// Counts older than this fade away.
const MEMORY_S: f64 = 5.0;
/// This many updates fix a rate to about 1%, so older ones need not be kept.
const ENOUGH_UPDATES: f64 = 10_000.0;
/// Joins are rare, so they are kept longer, and fewer must do.
const JOINS_MEMORY_S: f64 = 30.0;
const ENOUGH_JOINS: f64 = 100.0;

/// Whether chance can explain a count: it is within five standard deviations of a Poisson count with this mean.
#[inline]
pub(super) fn is_plausible(count: f64, mean: f64) -> bool {
    (count.sqrt() - mean.sqrt()).abs() <= 2.5
}

/// What a tick keeps of fading sums: they last some ticks, or until ticks like this one have given enough counts.
#[inline]
fn kept_share(is_steady: bool, memory_ticks: f64, share_of_enough: f64) -> f32 {
    if is_steady { (1.0 - (1.0 / memory_ticks).max(share_of_enough)).max(0.0) as f32 } else { 0.0 }
}

/// What is known of the send rule.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub tick_hz: f64,
    /// A player's mean rate, unless it depends on movement.
    pub fixed_hz: Option<f64>,
    /// Everyone sends the same in every tick, so counts are rates.
    pub is_exact: bool,
}

impl Pace {
    /// One tick's count as a rate; 0 if sends are random, since the highest of many counts would overstate it.
    pub(super) fn sure_hz(&self, count: u64) -> f64 {
        if self.is_exact { count as f64 * self.tick_hz } else { 0.0 }
    }

    /// Once updates are held back at random, the send rule no longer tells the rate.
    pub(super) fn thinned(self) -> Self {
        Self { fixed_hz: None, is_exact: false, ..self }
    }
}

/// A fading count of joins since their rate last changed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Joins {
    ticks: f32,
    sum: f32,
}

impl Joins {
    #[inline]
    pub(super) fn observe(&mut self, joins: f64, tick_hz: f64) {
        let steady = is_plausible(joins, self.hz(1.0));
        let kept = kept_share(steady, JOINS_MEMORY_S * tick_hz, self.hz(1.0) / ENOUGH_JOINS);
        *self = Self { ticks: self.ticks * kept + 1.0, sum: self.sum * kept + joins as f32 };
    }

    #[inline]
    pub(super) fn hz(self, tick_hz: f64) -> f64 {
        ratio(f64::from(self.sum) * tick_hz, self.ticks.into())
    }
}

/// A host's traffic a second, before any loss.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rates {
    pub updates_in: f64,
    pub updates_own: f64,
    pub copies_in: f64,
    pub deliveries_out: f64,
    pub deliveries_own: f64,
    pub copies_out: f64,
    /// For a peer in an overlay.
    pub relaying: Option<Relaying>,
}

impl Rates {
    /// One tick's counts, as they are.
    #[inline(always)]
    pub(super) fn of_tick(traffic: &HostTraffic, pace: &Pace) -> Self {
        let [updates_in, updates_own, copies_in, deliveries_out, deliveries_own, copies_out] =
            counts(traffic).map(|count| count * pace.tick_hz);
        Self {
            updates_in,
            updates_own,
            copies_in,
            deliveries_out,
            deliveries_own,
            copies_out,
            relaying: traffic.relaying,
        }
    }

    /// Everything that the host takes in and fans out.
    #[inline]
    pub(super) fn jobs(&self) -> f64 {
        self.updates_in + self.updates_own + self.copies_in
    }
}

/// Fading sums of a host's counts since its load last changed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    ticks: f32,
    player_ticks: f32,
    /// In the order of the fields of [`Rates`].
    sums: [f32; 6],
    /// For a peer in an overlay: the copies that it took in and passed on, and the copies that it made of them.
    relayed: [f32; 2],
}

/// Whether chance can explain these jobs and their outputs, given the sums over some ticks.
#[inline]
fn is_steady([jobs, outputs]: [f64; 2], [past_jobs, past_outputs]: [f64; 2], ticks: f64) -> bool {
    let each = ratio(past_outputs, past_jobs);
    let fan_out = each.max(1.0);
    is_plausible(jobs, ratio(past_jobs, ticks)) && is_plausible(outputs / fan_out, jobs * each / fan_out)
}

#[inline(always)]
fn counts(traffic: &HostTraffic) -> [f64; 6] {
    let HostTraffic {
        updates_in, updates_own, copies_in, deliveries_out, deliveries_own, copies_out, ..
    } = *traffic;
    [updates_in, updates_own, copies_in, deliveries_out, deliveries_own, copies_out].map(|count| count as f64)
}

impl History {
    #[inline(always)]
    pub(super) fn relays_nothing(&self) -> bool {
        self.relayed[1] == 0.0
    }

    #[inline(always)]
    pub(super) fn observe(&mut self, traffic: &HostTraffic, pace: &Pace) {
        if !pace.is_exact {
            self.remember(traffic, pace);
        }
    }

    fn remember(&mut self, traffic: &HostTraffic, pace: &Pace) {
        let (now, before) = (counts(traffic), self.sums.map(f64::from));
        let split = |counts: [f64; 6]| [counts[0] + counts[1] + counts[2], counts[3] + counts[4] + counts[5]];
        let ([jobs, _], ticks) = (split(now), self.ticks.into());
        let Relaying { share_in, share_out } = traffic.relaying.unwrap_or_default();
        let relayed = [now[2] * f64::from(share_in), now[5] * f64::from(share_out)];
        let steady = match traffic.relaying {
            None => is_steady(split(now), split(before), ticks),
            // A peer's copies follow its own updates and those that it relays, not all that it hears.
            Some(_) => {
                let past_relayed = self.relayed.map(f64::from);
                let [audience, past_audience] = [(now, relayed), (before, past_relayed)]
                    .map(|(counts, relayed)| ratio((counts[5] - relayed[1]).max(0.0), counts[1]));
                is_plausible(jobs, ratio(split(before)[0], ticks))
                    && is_steady(relayed, past_relayed, ticks)
                    && (now[1] == 0.0 || before[1] == 0.0 || is_plausible(audience, past_audience))
            }
        };
        let kept = kept_share(steady, MEMORY_S * pace.tick_hz, jobs / ENOUGH_UPDATES);
        self.ticks = self.ticks * kept + 1.0;
        self.player_ticks = self.player_ticks * kept + traffic.players as f32;
        self.sums = std::array::from_fn(|at| self.sums[at] * kept + now[at] as f32);
        self.relayed = std::array::from_fn(|at| self.relayed[at] * kept + relayed[at] as f32);
    }

    #[inline(always)]
    pub(super) fn rates(&self, traffic: &HostTraffic, pace: &Pace) -> Rates {
        if !pace.is_exact {
            return self.estimate(traffic, pace);
        }
        Rates::of_tick(traffic, pace)
    }

    fn estimate(&self, traffic: &HostTraffic, pace: &Pace) -> Rates {
        let (sums, per_s) = (self.sums.map(f64::from), ratio(pace.tick_hz, self.ticks.into()));
        let mut rates = Rates {
            updates_in: sums[0] * per_s,
            updates_own: sums[1] * per_s,
            copies_in: sums[2] * per_s,
            ..Rates::default()
        };
        // The rule's own rate is exact, unless the counts show that something holds updates back.
        let expected = |hz: &f64| f64::from(self.player_ticks) * hz / pace.tick_hz;
        if let Some(hz) =
            pace.fixed_hz.filter(|hz| traffic.players > 0 && is_plausible(sums[0] + sums[1], expected(hz)))
        {
            rates.updates_in = f64::from(traffic.players.saturating_sub(traffic.own_players)) * hz;
            rates.updates_own = f64::from(traffic.own_players) * hz;
        }
        let per_output = ratio(rates.jobs(), sums[0] + sums[1] + sums[2]);
        [rates.deliveries_out, rates.deliveries_own, rates.copies_out] =
            [3, 4, 5].map(|at| sums[at] * per_output);
        if traffic.relaying.is_some() {
            let [passed_on, relayed] = self.relayed.map(f64::from);
            rates.copies_out =
                ratio((sums[5] - relayed).max(0.0), sums[1]) * rates.updates_own + relayed * per_s;
            let share = |part: f64, whole: f64| ratio(part, whole).min(1.0) as f32;
            let (share_in, share_out) = (share(passed_on, sums[2]), share(relayed * per_s, rates.copies_out));
            rates.relaying = Some(Relaying { share_in, share_out });
        }
        rates
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::Poisson;

    use super::*;
    use crate::random::Purpose;

    #[test]
    fn noise_is_smoothed_and_a_step_is_followed_at_once() {
        let pace = Pace { tick_hz: 10.0, fixed_hz: None, is_exact: false };
        let (mut history, mut random) = (History::default(), Purpose::named("test").stream(1, 0, 0));
        for tick in 0..400 {
            let mean = if tick < 300 { 100.0 } else { 400.0 };
            let updates_in = random.sample(Poisson::new(mean).unwrap()) as u64;
            let traffic =
                HostTraffic { players: 50, updates_in, deliveries_out: 9 * updates_in, ..Default::default() };
            history.observe(&traffic, &pace);
            let error = (history.rates(&traffic, &pace).deliveries_out / (90.0 * mean) - 1.0).abs();
            let settled = (50..300).contains(&tick) || tick >= 330;
            assert!(error < if settled { 0.035 } else { 0.25 }, "tick {tick}: {error}");
        }
    }
}
