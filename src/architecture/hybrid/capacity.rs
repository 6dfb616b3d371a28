//! How many members each region's host can carry.

use rayon::prelude::*;

use super::{HybridDeployment, RegionRecord};
use crate::architecture::regions::Territory;
use crate::block::prefetch;
use crate::hosting::{HostState, MessageCounts, Messages, Traffic};
use crate::world::World;

/// The time over which the work that a member causes is smoothed.
const SMOOTHING_S: f64 = 2.0;

impl HybridDeployment {
    /// Counts the replicas for the clones, and works out how many members each super-peer can carry.
    pub(super) fn follow_load(&mut self, world: &World, traffic: &Traffic, messages: &mut MessageCounts) {
        let (prices, settings) = (self.prices, &self.settings);
        let (replicates, payload_bytes) = (self.costs.replicate_to_clone, self.payload_bytes);
        // Where everyone sends alike one tick is a true measure; otherwise tick 0 may be a burst.
        let is_steady = world.tick() == 0 && world.sends_each().is_some();
        let weight = if is_steady { 1.0 } else { (1.0 / (world.tick_hz() * SMOOTHING_S)).min(1.0) };
        let least_members = self.cloud.as_ref().map_or(2, |cloud| cloud.settings.least_members);
        let regions = (&mut self.records, &self.hosts, &traffic.hosts, &mut messages.hosts)
            .into_par_iter()
            .with_min_len(2048);
        regions.filter(|(_, host, work, _)| host.state == HostState::Working && work.players > 0).for_each(
            |(record, host, work, messages)| {
                prefetch(std::slice::from_ref(record), 8, 1);
                prefetch(std::slice::from_ref(work), 8, 1);
                let updates = work.updates_in + work.updates_own;
                let replicas = if replicates && record.has_clone(host) { updates } else { 0 };
                messages.to_players += Messages::of(replicas, payload_bytes.into());
                let Some(offered) = settings.super_peer_use else { return };
                let per_member_second = world.tick_hz() / f64::from(work.players);
                let mut members =
                    f64::from(if record.is_rented() { u32::MAX } else { settings.region_capacity });
                for (resource, need) in record.member_need.iter_mut().enumerate() {
                    let in_tick = updates as f64 * prices.update_in[resource]
                        + (work.copies_out + replicas) as f64 * prices.copy_out[resource]
                        + (work.deliveries_out + work.deliveries_own) as f64 * prices.delivery[resource];
                    *need += weight * (in_tick * per_member_second + prices.player_second[resource] - *need);
                    members = members.min(offered * host.machine.capacity[resource] / *need);
                }
                record.capacity = (members as u32).max(least_members);
            },
        );
    }
}

/// In players; 0 for a region that has none. A rented server shows little room, or a balancer would fill it.
pub(super) fn capacities(records: &[RegionRecord], territory: &Territory) -> Vec<f64> {
    (records, &territory.players)
        .into_par_iter()
        .with_min_len(4096)
        .map(|(record, &players)| match players {
            0 => 0.0,
            _ if record.is_rented() => record.capacity.min(players + players.div_ceil(4)).into(),
            _ => record.capacity.into(),
        })
        .collect()
}
