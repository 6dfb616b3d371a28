//! The send rules at work: how many updates each player sends in a tick, and the view error that remains.

use super::columns::Chunk;
use super::course::along;
use super::settings::first_tick_from;
use super::{PlayerId, SendRule, limits};
use crate::block::{BLOCK, mask, places};
use crate::random::{Purpose, fold};

const PHASE: Purpose = Purpose::named("send phase");
const COUNT: Purpose = Purpose::named("send count");
const MOMENT: Purpose = Purpose::named("moment of an update");
const TWO_TO_64: f64 = 18_446_744_073_709_551_616.0;

pub(super) struct Sender {
    seed: u64,
    tick_s: f64,
    size_m: [f64; 2],
    rule: Rule,
}

enum Rule {
    /// The same number from everyone in every tick, and so no view error.
    Each(u16),
    /// `whole` updates, and one more whenever the player's phase, advanced by `part` a tick, wraps.
    Periodic {
        whole: u16,
        part: u64,
    },
    /// `least` updates, and one more for each step that a random word reaches.
    Poisson {
        mean: f64,
        least: u16,
        steps: Vec<u64>,
    },
    Reckoning {
        order: u8,
        threshold_m: f64,
        heartbeat_ticks: u32,
    },
}

impl Sender {
    pub fn new(seed: u64, rule: &SendRule, tick_hz: f64, size_m: [f64; 2]) -> Self {
        let rule = match rule {
            SendRule::EveryTick => Rule::Each(1),
            SendRule::Periodic(rate) => {
                let each = rate.rate_hz / tick_hz;
                if (each - each.round()).abs() < 1e-12 * each {
                    Rule::Each(each.round() as u16)
                } else {
                    Rule::Periodic { whole: each as u16, part: (each.fract() * TWO_TO_64) as u64 }
                }
            }
            SendRule::Poisson(rate) => poisson_steps(rate.rate_hz / tick_hz),
            SendRule::DeadReckoning(rule) => Rule::Reckoning {
                order: rule.order,
                threshold_m: rule.threshold_m,
                heartbeat_ticks: first_tick_from(rule.heartbeat_s, tick_hz).clamp(1, 3 * limits::TICKS)
                    as u32,
            },
        };
        Self { seed, tick_s: 1.0 / tick_hz, size_m, rule }
    }

    pub fn each(&self) -> Option<u16> {
        if let Rule::Each(sends) = self.rule { Some(sends) } else { None }
    }

    /// How many of position, velocity and acceleration are kept from a player's last update.
    pub fn terms(&self) -> usize {
        match self.rule {
            Rule::Each(_) => 0,
            Rule::Periodic { .. } | Rule::Poisson { .. } => 1,
            Rule::Reckoning { order, .. } => usize::from(order) + 1,
        }
    }

    pub fn has_heartbeat(&self) -> bool {
        matches!(self.rule, Rule::Reckoning { .. })
    }

    /// Makes a new player's state known. One that `was_online` before tick 0 is somewhere in its cycle of updates.
    pub fn admit(&self, chunk: &mut Chunk, at: usize, tick: u32, was_online: bool) {
        chunk.sends[at] = self.each().unwrap_or(0);
        if self.terms() == 0 {
            return;
        }
        let (id, velocity_mps) = (chunk.ids[at], chunk.course(at).velocity_mps);
        let silent_ticks = if was_online { self.silent_ticks(id, velocity_mps) } else { 0.0 };
        // Only a guess that holds the position has gone stale on a straight leg.
        let stale_s = if self.terms() == 1 { silent_ticks * self.tick_s } else { 0.0 };
        let seen_m =
            [0, 1].map(|axis| along(chunk.at_m[axis][at], velocity_mps[axis], stale_s, self.size_m[axis]));
        for (columns, values) in
            chunk.told.iter_mut().zip([seen_m, velocity_mps, [0.0; 2]]).take(self.terms())
        {
            (columns[0][at], columns[1][at]) = values.into();
        }
        if let Rule::Reckoning { heartbeat_ticks, .. } = self.rule {
            // A newcomer's first heartbeat is early by a random part of the period, so that a wave is not in step.
            let early_ticks =
                if was_online { silent_ticks } else { self.phase(id) * f64::from(heartbeat_ticks) };
            chunk.told_tick[at] = tick;
            chunk.beat_tick[at] = tick + heartbeat_ticks - early_ticks as u32;
        }
    }

    fn phase(&self, id: PlayerId) -> f64 {
        PHASE.unit(self.seed, id.into(), 0)
    }

    fn periodic_key(&self) -> u64 {
        PHASE.bits(self.seed, 0, 1)
    }

    /// How far into a tick a player makes one of that tick's updates, from 0 to 1.
    pub fn moment(&self, id: PlayerId, tick: u32, nth: u16) -> f64 {
        match self.rule {
            Rule::Each(sends) => (self.phase(id) + f64::from(nth)) / f64::from(sends),
            Rule::Periodic { whole, part } => {
                // The phase is how long ago the last update was when the tick ends, in periods.
                let phase = word(self.periodic_key(), id).wrapping_add(part.wrapping_mul(tick.into()));
                let periods = f64::from(whole) + part as f64 / TWO_TO_64;
                (1.0 - (phase as f64 / TWO_TO_64 + f64::from(nth)) / periods).max(0.0)
            }
            Rule::Poisson { .. } => MOMENT.unit(self.seed, id.into(), u64::from(tick) << 16 | u64::from(nth)),
            Rule::Reckoning { .. } => MOMENT.unit(self.seed, id.into(), u64::MAX),
        }
    }

    /// How long before tick 0 a player last sent, had it always gone straight on.
    fn silent_ticks(&self, id: PlayerId, [vx, vy]: [f64; 2]) -> f64 {
        match self.rule {
            Rule::Periodic { whole: 0, part } => (word(self.periodic_key(), id) / part.max(1)) as f64,
            Rule::Each(_) | Rule::Periodic { .. } => 1.0,
            Rule::Poisson { mean, .. } => (1.0 - libm::log(1.0 - self.phase(id)) / mean).floor().min(1e18),
            Rule::Reckoning { order, threshold_m, heartbeat_ticks } => {
                let drift_m = if order == 0 { (vx * vx + vy * vy).sqrt() * self.tick_s } else { 0.0 };
                let within_ticks =
                    if drift_m > 0.0 { (threshold_m / drift_m).floor() } else { f64::INFINITY };
                (self.phase(id) * (within_ticks + 1.0).min(heartbeat_ticks.into())).floor() + 1.0
            }
        }
    }

    /// Fills `chunk.sends`, and `errors_m` with the view errors after sending.
    #[inline(always)]
    pub fn decide(&self, chunk: &mut Chunk, tick: u32, errors_m: &mut [f64]) {
        match self.rule {
            Rule::Each(_) => {}
            Rule::Periodic { whole, part } => {
                let (key, advanced) = (self.periodic_key(), part.wrapping_mul(tick.into()));
                for (sends, &id) in chunk.sends.iter_mut().zip(&*chunk.ids) {
                    *sends = whole + u16::from(word(key, id).wrapping_add(advanced) < part);
                }
                hold(chunk, errors_m);
            }
            Rule::Poisson { least, ref steps, .. } => {
                count_steps(chunk, COUNT.bits(self.seed, 0, tick.into()), least, steps);
                hold(chunk, errors_m);
            }
            Rule::Reckoning { order, threshold_m, heartbeat_ticks } => {
                match order {
                    0 => self.guess::<0>(chunk, tick, threshold_m, errors_m),
                    1 => self.guess::<1>(chunk, tick, threshold_m, errors_m),
                    _ => self.guess::<2>(chunk, tick, threshold_m, errors_m),
                }
                for at in places(mask(chunk.sends, |sends| sends != 0)) {
                    self.tell(chunk, at, tick);
                    chunk.beat_tick[at] = tick + heartbeat_ticks;
                }
            }
        }
    }

    #[inline(always)]
    fn guess<const ORDER: usize>(
        &self,
        chunk: &mut Chunk,
        tick: u32,
        threshold_m: f64,
        errors_m: &mut [f64],
    ) {
        let len = errors_m.len();
        let term = |term: usize, axis: usize| &chunk.told[term.min(ORDER)][axis][..len];
        let (x, y, vx, vy, ax, ay) = (term(0, 0), term(0, 1), term(1, 0), term(1, 1), term(2, 0), term(2, 1));
        let (xs, ys, sends) = (&chunk.at_m[0][..len], &chunk.at_m[1][..len], &mut chunk.sends[..len]);
        let (told_tick, beat_tick) = (&chunk.told_tick[..len], &chunk.beat_tick[..len]);
        for at in 0..len {
            let age_s = f64::from(tick.wrapping_sub(told_tick[at]) as i32) * self.tick_s;
            let guess = |position: f64, velocity: f64, acceleration: f64| match ORDER {
                0 => position,
                1 => position + velocity * age_s,
                _ => position + (velocity + 0.5 * acceleration * age_s) * age_s,
            };
            let (dx, dy) = (guess(x[at], vx[at], ax[at]) - xs[at], guess(y[at], vy[at], ay[at]) - ys[at]);
            let error_m = (dx * dx + dy * dy).sqrt();
            let send = (error_m > threshold_m) | (beat_tick[at] <= tick);
            sends[at] = u16::from(send);
            errors_m[at] = if send { 0.0 } else { error_m };
        }
    }

    /// Straight legs have no acceleration of their own, so it is the change of velocity between two updates.
    #[inline(always)]
    fn tell(&self, chunk: &mut Chunk, at: usize, tick: u32) {
        let age_s = f64::from((tick - chunk.told_tick[at]).max(1)) * self.tick_s;
        chunk.told_tick[at] = tick;
        for axis in 0..2 {
            let velocity_mps = chunk.velocity_mps[axis][at];
            chunk.told[0][axis][at] = chunk.at_m[axis][at];
            if let Some(told_mps) = chunk.told[1][axis].get_mut(at) {
                let change_mps = velocity_mps - std::mem::replace(told_mps, velocity_mps);
                if let Some(acceleration) = chunk.told[2][axis].get_mut(at) {
                    *acceleration = change_mps / age_s;
                }
            }
        }
    }
}

#[inline(always)]
fn word(key: u64, id: PlayerId) -> u64 {
    fold(key, id.into())
}

/// Each player's Poisson count.
#[inline(always)]
fn count_steps(chunk: &mut Chunk, key: u64, least: u16, steps: &[u64]) {
    /// Up to here, trying every step on the whole block beats a search for each player.
    const FEW_STEPS: usize = 64;
    let (mut words, mut highest) = ([0; BLOCK], 0);
    for (slot, &id) in words.iter_mut().zip(&*chunk.ids) {
        *slot = word(key, id);
        highest = highest.max(*slot);
    }
    let mut counts = [0_u64; BLOCK];
    if steps.len() <= FEW_STEPS {
        for &step in steps.iter().take_while(|&&step| step <= highest) {
            for lane in 0..BLOCK {
                counts[lane] += u64::from(step <= words[lane]);
            }
        }
    } else {
        counts = words.map(|word| steps.partition_point(|&step| step <= word) as u64);
    }
    for (sends, &count) in chunk.sends.iter_mut().zip(&counts) {
        *sends = least + count as u16;
    }
}

/// Without dead reckoning, the others see a player where it last was.
#[inline(always)]
fn hold(chunk: &mut Chunk, errors_m: &mut [f64]) {
    let len = errors_m.len();
    let sends = &chunk.sends[..len];
    let [told_x, told_y] = &mut chunk.told[0];
    let (told_x, told_y) = (&mut told_x[..len], &mut told_y[..len]);
    let (xs, ys) = (&chunk.at_m[0][..len], &chunk.at_m[1][..len]);
    for at in 0..len {
        let (x, y, old_x, old_y) = (xs[at], ys[at], told_x[at], told_y[at]);
        let (seen_x, seen_y) = if sends[at] != 0 { (x, y) } else { (old_x, old_y) };
        (told_x[at], told_y[at]) = (seen_x, seen_y);
        errors_m[at] = ((seen_x - x) * (seen_x - x) + (seen_y - y) * (seen_y - y)).sqrt();
    }
}

/// The distribution function, over the counts that are not vanishingly rare.
fn poisson_steps(mean: f64) -> Rule {
    let reach = 9.0 * mean.sqrt();
    let (least, most) = ((mean - reach) as u16, (mean + reach + 12.0) as u16);
    let mut below = 0.0;
    let steps = (least..most).map(f64::from).map(|count| {
        below += libm::exp(count * libm::log(mean) - mean - libm::lgamma(count + 1.0));
        (below * TWO_TO_64) as u64
    });
    Rule::Poisson { mean, least, steps: steps.collect() }
}
