//! How long it takes until players are served as they were before some trouble.

use crate::metrics::Readings;
use crate::metrics::catalogue::balance::{RECOVERY_S, UNRECOVERED};

/// The share of players, ill served in any way, above which a tick is troubled.
const TROUBLED_SHARE: f64 = 0.01;
/// A host that hovers around its capacity has not recovered.
const CALM_S: f64 = 5.0;
/// Some loss is normal, as on lossy links and at hard borders, and it varies by chance.
const USUAL_LOSS_MARGIN: f64 = 1.5;

/// Deliveries that were lost, and all of them.
#[derive(Clone, Copy, Default)]
struct Losses {
    lost: f64,
    all: f64,
}

/// How a tick served the players.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Service {
    /// The shares that are overloaded, unserved, queued or slowed, added up.
    pub ill_served_share: f64,
    /// Deliveries.
    pub lost: f64,
    pub arrived: f64,
}

pub(crate) struct Recovery {
    tick_hz: f64,
    warmup_ticks: u64,
    /// The first and the latest tick of the last spell of trouble.
    spell: Option<(u64, u64)>,
    /// One tick's loss is a small sample, so it is judged over [`CALM_S`] without other trouble, which began at this tick.
    stretch: (u64, Losses),
    /// Over the stretches that were judged calm.
    usual: Losses,
    last_ill_served_share: f64,
}

impl Recovery {
    pub(crate) fn new(tick_hz: f64, warmup_ticks: u64) -> Self {
        Self {
            tick_hz,
            warmup_ticks,
            spell: None,
            stretch: Default::default(),
            usual: Losses::default(),
            last_ill_served_share: 0.0,
        }
    }

    pub(crate) fn record(&mut self, tick: u64, service: Service, readings: &mut Readings) {
        let mut lasted = 0;
        let trouble = self.trouble_since(tick, service).filter(|_| tick >= self.warmup_ticks);
        let goes_on =
            |&(_, latest): &(u64, u64), at: u64| at as f64 - latest as f64 - 1.0 < CALM_S * self.tick_hz;
        if let Some(since) = trouble.map(|since| since.max(self.warmup_ticks)) {
            let first = self.spell.filter(|spell| goes_on(spell, since)).map_or(since, |(first, _)| first);
            (self.spell, lasted) = (Some((first, tick)), tick + 1 - first);
        }
        // Trouble that ends within a tick shows as fewer players in it than in the one before.
        let (now, before) = (
            service.ill_served_share,
            std::mem::replace(&mut self.last_ill_served_share, service.ill_served_share),
        );
        let calm_part =
            if lasted > 1 && now > TROUBLED_SHARE && now < before { 1.0 - now / before } else { 0.0 };
        readings.peak(RECOVERY_S, (lasted as f64 - calm_part) / self.tick_hz);
        readings.count(UNRECOVERED, self.spell.is_some_and(|spell| goes_on(&spell, tick)).into());
    }

    /// If this tick shows trouble, the tick at which that may have begun.
    fn trouble_since(&mut self, tick: u64, service: Service) -> Option<u64> {
        if service.ill_served_share > TROUBLED_SHARE {
            self.stretch = (tick + 1, Losses::default());
            return Some(tick);
        }
        self.stretch.1.lost += service.lost;
        self.stretch.1.all += service.lost + service.arrived;
        if ((tick + 1 - self.stretch.0) as f64) < CALM_S * self.tick_hz {
            return None;
        }
        let (since, Losses { lost, all }) =
            std::mem::replace(&mut self.stretch, (tick + 1, Losses::default()));
        let usual = &mut self.usual;
        if usual.all > 0.0 && lost > all * (TROUBLED_SHARE + USUAL_LOSS_MARGIN * usual.lost / usual.all) {
            return Some(since);
        }
        (usual.lost, usual.all) = (usual.lost + lost, usual.all + all);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `recovery_s` and `unrecovered` at each of 60 ticks, two a second, after a warm-up of four, given the shares ill served and lost.
    fn score(shares: impl Fn(u64) -> [f64; 2]) -> Vec<[f64; 2]> {
        let (mut recovery, mut readings) = (Recovery::new(2.0, 4), Readings::new(2.0));
        let step = |tick| {
            readings.begin(tick);
            let [ill_served_share, lost] = shares(tick);
            recovery.record(tick, Service { ill_served_share, lost, arrived: 1.0 - lost }, &mut readings);
            [RECOVERY_S, UNRECOVERED].map(|metric| readings.value(metric).unwrap().as_f64())
        };
        (0..60).map(step).collect()
    }

    fn spells(ticks: &[[f64; 2]]) -> Vec<f64> {
        ticks.iter().map(|tick| tick[0]).filter(|&lasted_s| lasted_s > 0.0).collect()
    }

    #[test]
    fn a_spell_spans_short_calms_and_leaves_out_the_warm_up() {
        let ticks = score(|tick| [if [2, 3, 4, 14, 25].contains(&tick) { 0.5 } else { 0.01 }, 0.0]);
        assert_eq!(spells(&ticks), [0.5, 5.5, 0.5]);
        assert!((0..).zip(ticks).all(|(tick, scores)| scores[1] == f64::from((4..36).contains(&tick))));
    }

    #[test]
    fn loss_is_trouble_for_as_long_as_it_is_above_what_it_was() {
        assert_eq!(spells(&score(|_| [0.0, 0.05])), [0.0; 0]);
        // An outage at tick 19 leaves more loss behind it for 10 s.
        let ticks = score(|tick| [f64::from(tick == 19), if (19..40).contains(&tick) { 0.2 } else { 0.05 }]);
        assert_eq!(spells(&ticks), [0.5, 5.5, 10.5]);
        assert_eq!([ticks[45][1], ticks[59][1]], [1.0, 0.0]);
    }
}
