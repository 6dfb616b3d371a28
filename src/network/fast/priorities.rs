//! How often a client's budget lets each entity through.
//!
//! An entity's priority grows by its weight in each tick, and starts again when it is sent. In the steady state those
//! that reach some threshold are sent, and the threshold is the one that spends just the budget.

use rand::RngExt;

use super::cycle::{Chances, Cycle};
use crate::interest::{Entity, Views};
use crate::random::Stream;
use crate::stats::ratio;
use crate::world::Slot;

/// Of a larger view, an even sample of this size stands for all.
const MOST_CLAIMS: usize = 128;

/// Where the entities that come into view take more of a budget than this, their bursts decide who waits.
const CALM_SHARE: f64 = 0.2;

/// One client's.
#[derive(Clone, Copy, Default)]
pub(super) struct Threshold {
    /// It moves between two values, and is at the higher for a share of the time.
    between: [f64; 2],
    high_share: f64,
    /// No steady state describes it.
    pub is_rough: bool,
}

/// How one entity is sent to one client, in ticks.
pub(super) struct Rhythm {
    /// Until its priority is high enough again; 1 if the budget never holds it up.
    pub least: f64,
    /// From one of its states to the next.
    pub mean: f64,
}

impl Cycle {
    fn rhythm(&self, kind: usize, threshold_over_weight: f64) -> Rhythm {
        let (least, changing) =
            (f64::from((threshold_over_weight - 1e-9) as u32) + 1.0, self.chances[kind].changing);
        match self.is_poisson && kind == 0 && changing < 1.0 {
            true => Rhythm { least, mean: least + libm::pow(1.0 - changing, least) / changing },
            false if least * changing <= 1.0 + 1e-9 => Rhythm { least: 1.0, mean: 1.0 / changing },
            false => Rhythm { least, mean: least },
        }
    }

    fn weight(&self, views: &Views<'_>, client: Slot, entity: Entity) -> f64 {
        self.settings().weight(self.chances[entity.kind].kind.importance, views.distance_m(client, entity))
    }

    pub(super) fn threshold(&self, views: &Views<'_>, client: Slot) -> Threshold {
        let Some(mut budget_bytes) = self.settings().budget_bytes else { return Threshold::default() };
        let (whole_bytes, mut wanted_bytes) = (budget_bytes, 0.0);
        for (count, &Chances { kind, entering, changing }) in
            views.counts(client as usize).into_iter().zip(&self.chances)
        {
            budget_bytes -= f64::from(count) * entering * (kind.full_bytes - changing * kind.delta_bytes);
            wanted_bytes += f64::from(count) * changing * kind.delta_bytes;
        }
        if wanted_bytes <= budget_bytes {
            return Threshold::default();
        }
        let (is_rough, mut view) = (budget_bytes < (1.0 - CALM_SHARE) * whole_bytes, views.list(client));
        view.retain(|entity| self.chances[entity.kind].changing > 0.0);
        let claims = view.iter().step_by(view.len().div_ceil(MOST_CLAIMS).max(1));
        let claims: Vec<(usize, f64)> =
            claims.map(|&it| (it.kind, 1.0 / self.weight(views, client, it))).collect();
        let budget_bytes =
            budget_bytes.max(whole_bytes / 100.0) * ratio(claims.len() as f64, view.len() as f64);
        let bytes = |kind: usize| self.chances[kind].kind.delta_bytes;
        let spent = |threshold: f64| {
            claims
                .iter()
                .map(|&(kind, slowness)| bytes(kind) / self.rhythm(kind, threshold * slowness).mean)
                .sum::<f64>()
        };
        let mut low = claims.iter().map(|claim| 1.0 / claim.1).fold(f64::MAX, f64::min);
        let mut high = low
            .max(claims.iter().map(|&(kind, slowness)| bytes(kind) / slowness).sum::<f64>() / budget_bytes);
        let mut ends = [spent(low), spent(high)];
        while high > 1.05 * low && ends[0] > budget_bytes {
            let middle = (low * high).sqrt();
            match spent(middle) {
                bytes if bytes > budget_bytes => (low, ends[0]) = (middle, bytes),
                bytes => (high, ends[1]) = (middle, bytes),
            }
        }
        Threshold {
            is_rough,
            between: [low, high],
            high_share: ratio(ends[0] - budget_bytes, ends[0] - ends[1]).clamp(0.0, 1.0),
        }
    }

    /// As it is at a random moment.
    pub(super) fn draw_rhythm(
        &self,
        threshold: Threshold,
        views: &Views<'_>,
        (client, entity): (Slot, Entity),
        random: &mut Stream,
    ) -> Rhythm {
        let level = threshold.between[usize::from(random.random::<f64>() < threshold.high_share)];
        self.rhythm(entity.kind, level / self.weight(views, client, entity))
    }
}
