//! How far a run is from the best possible.

use crate::hosting::{Host, HostKind, Prices, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::balance::UTILISATION_BOUND;

/// No assignment of players to hosts has a lower peak utilisation than this: the load without border costs over
/// all capacity, or the heaviest player's load over the largest host. `None` without capacity.
fn peak_bound(load: f64, heaviest: f64, capacities: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (total, largest) = capacities.into_iter().fold((0.0, 0.0), |sum, one| (sum.0 + one, one.max(sum.1)));
    (total > 0.0).then(|| (load / total).max(heaviest / largest))
}

/// `rates` gives the pool's updates and deliveries a second, as they count towards its utilisation, and the most that one
/// player hears.
pub(crate) fn record_bound(
    hosts: &[Host],
    traffic: &Traffic,
    rates: impl FnOnce() -> [f64; 3],
    all_served: bool,
    prices: &Prices,
    readings: &mut Readings,
) {
    // Which machines are super-peers depends on the assignment, so only a pool of servers has a bound.
    if hosts.iter().any(|host| host.hosts_players && matches!(host.kind, HostKind::Peer(_))) {
        return;
    }
    let [updates_hz, deliveries_hz, most_heard_hz] = rates();
    let most_heard_hz = if all_served { most_heard_hz } else { 0.0 };

    let pool = || hosts.iter().zip(0..).filter(|(host, _)| host.serves_players());
    let players: f64 = pool().map(|(_, id): (_, usize)| f64::from(traffic.hosts[id].players)).sum();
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
}
