//! How fresh the clients' views are, as either network has found it in a tick.

use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::*;

#[derive(Default)]
pub(super) struct Freshness {
    /// By distance: ages, and their weight.
    ages_s: [[f64; 2]; 3],
    errors_m: f64,
}

impl Freshness {
    /// Adds what `weight` clients show of an entity, which is at this share of the distance that players see.
    #[inline]
    pub(super) fn add(&mut self, distance_share: f64, age_s: f64, error_m: f64, weight: f64) {
        let [sum_s, all] = &mut self.ages_s[((3.0 * distance_share) as usize).min(2)];
        (*sum_s, *all) = (*sum_s + age_s * weight, *all + weight);
        self.errors_m += error_m * weight;
    }

    pub(super) fn record(&self, readings: &mut Readings) {
        for (metric, [sum_s, weight]) in
            [STALENESS_NEAR_MS, STALENESS_MIDDLE_MS, STALENESS_FAR_MS].into_iter().zip(self.ages_s)
        {
            readings.ratio(metric, sum_s * 1e3, weight);
            readings.ratio(STALENESS_MEAN_MS, sum_s * 1e3, weight);
            readings.ratio(SEEN_ERROR_MEAN_M, 0.0, weight);
        }
        readings.ratio(SEEN_ERROR_MEAN_M, self.errors_m, 0.0);
    }
}

/// What a server counts for among the loops. One without clients counts only if none has any.
pub(super) fn loop_weight(clients: f64) -> f64 {
    clients.max(1e-9)
}
