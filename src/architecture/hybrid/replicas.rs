//! The clones that get a replica of each of their region's updates.

use crate::architecture::Tick;
use crate::stats::ratio;
use rayon::prelude::*;

use super::roles::Role;
use super::{HybridDeployment, RegionRecord};
use crate::hosting::{Host, HostState, Machine, Traffic};

/// Below this share of a link, replicas cannot be what fills it.
const NOTABLE_SHARE: f64 = 0.2;

impl RegionRecord {
    /// Whether its host works, and believes that it has a clone.
    pub(super) fn has_clone(&self, host: &Host) -> bool {
        host.state == HostState::Working && self.clone != Role::Vacant
    }
}

impl HybridDeployment {
    /// Names the clones whose replicas take a notable share of their downlinks.
    pub(super) fn list_standbys(&self, tick: &Tick<'_>, traffic: &mut Traffic) {
        let updates_hz = ratio(tick.world.updates() as f64 * tick.world.tick_hz(), tick.world.len() as f64);
        let members = |class: &(f64, Machine)| {
            NOTABLE_SHARE * class.1.capacity[2] / (updates_hz * self.prices.copy_out[1])
        };
        let replicates = self.costs.replicate_to_clone;
        let least_members: Vec<f64> = tick.platform.classes.iter().map(members).collect();
        let regions =
            (&self.records, &self.hosts, &self.territory.players).into_par_iter().with_min_len(4096);
        let standby = |(record, host, &players): (&RegionRecord, &Host, &u32)| {
            let is_notable = f64::from(players) > least_members[usize::from(record.clone_class)];
            (replicates && is_notable && record.has_clone(host)).then_some((record.last_clone, players))
        };
        traffic.standbys = regions.filter_map(standby).collect();
    }
}
