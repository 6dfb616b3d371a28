//! How far a run is from the best possible, and how long trouble lasts.

use crate::hosting::{Host, HostKind, HostState, Prices, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::balance::{RECOVERY_S, UNRECOVERED, UTILISATION_BOUND};
use crate::metrics::catalogue::hosting::UNSERVED_SHARE;
use crate::metrics::catalogue::network::OVERLOADED_SHARE;

/// The share of players, overloaded or unserved, above which a tick is troubled.
const TROUBLED_SHARE: f64 = 0.01;
/// A host that hovers around its capacity has not recovered.
const CALM_S: f64 = 5.0;

/// No assignment of players to hosts has a lower peak utilisation than this: the load without border costs over
/// all capacity, or the heaviest player's load over the largest host. `None` without capacity.
fn peak_bound(load: f64, heaviest: f64, capacities: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (total, largest) = capacities.into_iter().fold((0.0, 0.0), |sum, one| (sum.0 + one, one.max(sum.1)));
    (total > 0.0).then(|| (load / total).max(heaviest / largest))
}

/// Called once the tick's unserved share is recorded. `offered` gives a host's updates and
/// deliveries a second, as they count towards its utilisation.
pub(crate) fn record_bound(
    hosts: &[Host],
    traffic: &Traffic,
    offered: impl Fn(usize) -> [f64; 2],
    most_heard_hz: f64,
    prices: &Prices,
    readings: &mut Readings,
) {
    // Which machines are super-peers depends on the assignment, so only a pool of servers has a bound.
    if hosts.iter().any(|host| host.hosts_players && matches!(host.kind, HostKind::Peer(_))) {
        return;
    }
    let all_served = readings.value(UNSERVED_SHARE).is_none_or(|share| share.as_f64() == 0.0);
    let most_heard_hz = if all_served { most_heard_hz } else { 0.0 };
    let serves = |host: &Host| host.hosts_players && host.state == HostState::Working;
    let pool = || hosts.iter().zip(0..).filter(|(host, _)| serves(host));
    let [players, updates_hz, deliveries_hz] = pool().fold([0.0; 3], |sum, (_, id)| {
        let [updates_hz, deliveries_hz] = offered(id);
        [sum[0] + f64::from(traffic.hosts[id].players), sum[1] + updates_hz, sum[2] + deliveries_hz]
    });
    for resource in 0..3 {
        let delivery = prices.delivery[resource];
        let load = players * prices.player_second[resource]
            + updates_hz * prices.update_in[resource]
            + deliveries_hz * delivery;
        let capacities = pool().map(|(host, _)| host.machine.capacity[resource]);
        if let Some(bound) = peak_bound(load, most_heard_hz * delivery, capacities) {
            readings.peak(UTILISATION_BOUND, bound);
        }
    }
}

pub(crate) struct Scoring {
    tick_hz: f64,
    warmup_ticks: u64,
    /// The first and the latest tick of the last spell of trouble.
    spell: Option<(u64, u64)>,
}

impl Scoring {
    pub(crate) fn new(tick_hz: f64, warmup_ticks: u64) -> Self {
        Self { tick_hz, warmup_ticks, spell: None }
    }

    /// Called once the tick's overloaded and unserved shares are recorded.
    pub(crate) fn record_recovery(&mut self, readings: &mut Readings) {
        let share = |metric| readings.value(metric).map_or(0.0, |value| value.as_f64());
        let (tick, mut lasted) = (readings.tick(), 0);
        let goes_on = |&(_, latest): &(u64, u64)| ((tick - latest) as f64) - 1.0 < CALM_S * self.tick_hz;
        if tick >= self.warmup_ticks && share(OVERLOADED_SHARE) + share(UNSERVED_SHARE) > TROUBLED_SHARE {
            let first = self.spell.filter(goes_on).map_or(tick, |(first, _)| first);
            (self.spell, lasted) = (Some((first, tick)), tick + 1 - first);
        }
        readings.peak(RECOVERY_S, lasted as f64 / self.tick_hz);
        readings.count(UNRECOVERED, self.spell.filter(goes_on).is_some().into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Purpose;

    #[test]
    fn the_bound_never_exceeds_the_best_of_all_assignments_and_is_often_close() {
        let (draws, mut close) = (Purpose::named("bound"), 0);
        for case in 0..300 {
            let capacities: Vec<f64> =
                (0..1 + case % 3).map(|at| 1.0 + 2.0 * draws.unit(case, at, 0)).collect();
            let loads: Vec<f64> = (0..1 + case % 7).map(|at| draws.unit(case, at, 1).powi(2)).collect();
            let hosts = capacities.len();
            let peak = |code: usize| {
                let mut used = vec![0.0; hosts];
                for (player, load) in loads.iter().enumerate() {
                    let host = code / hosts.pow(player as u32) % hosts;
                    used[host] += load / capacities[host];
                }
                used.into_iter().fold(0.0, f64::max)
            };
            let best = (0..hosts.pow(loads.len() as u32)).map(peak).fold(f64::INFINITY, f64::min);
            let heaviest = loads.iter().copied().fold(0.0, f64::max);
            let bound = peak_bound(loads.iter().sum(), heaviest, capacities.iter().copied()).unwrap();
            assert!(bound <= best * (1.0 + 1e-12) && best <= 2.0 * bound, "case {case}: {bound} and {best}");
            close += usize::from(hosts > 1 && best < 1.05 * bound);
        }
        assert!(close > 100, "{close} of 200");
        assert_eq!(peak_bound(1.0, 1.0, []), None);
    }

    #[test]
    fn a_spell_spans_short_calms_and_leaves_out_the_warm_up() {
        let (mut scoring, mut readings, mut longest) = (Scoring::new(2.0, 4), Readings::new(2.0), Vec::new());
        for tick in 0..30 {
            readings.begin(tick);
            readings.ratio(OVERLOADED_SHARE, if [2, 3, 4, 14, 25].contains(&tick) { 0.5 } else { 0.01 }, 1.0);
            scoring.record_recovery(&mut readings);
            longest.extend(readings.value(RECOVERY_S).map(|value| value.as_f64()).filter(|&s| s > 0.0));
            assert_eq!(readings.value(UNRECOVERED).map(|value| value.as_f64()), Some(f64::from(tick >= 4)));
        }
        assert_eq!(longest, [0.5, 5.5, 0.5]);
        readings.begin(36);
        scoring.record_recovery(&mut readings);
        assert_eq!(readings.value(UNRECOVERED).map(|value| value.as_f64()), Some(0.0));
    }
}
