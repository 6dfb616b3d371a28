//! Super-peers and clones: elections, takeovers, and crashes that take a while to notice.

use rayon::prelude::*;

use super::messages::StateSource;
use super::{CENTRAL, HybridDeployment};
use crate::architecture::deployment::{has_come, noticed_s};
use crate::architecture::regions::{Cause, Change};
use crate::hosting::{HostKind, HostState, RegionId};
use crate::world::{PlayerClass, PlayerId, Slot, World};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Vacant,
    Held(PlayerId),
    /// Its holder is gone, which will be noticed at this time.
    Crashed(f64),
}

impl Role {
    pub(super) fn holder(self) -> Option<PlayerId> {
        match self {
            Self::Held(id) => Some(id),
            _ => None,
        }
    }

    /// It is known to need a holder.
    pub(super) fn is_open(self, time_s: f64) -> bool {
        match self {
            Self::Vacant => true,
            Self::Held(_) => false,
            Self::Crashed(noticed_s) => has_come(time_s, noticed_s),
        }
    }
}

/// Each class's score in an election: a weighted sum of its resources, each relative to the best class's.
/// The thesis names the resources but no weights; the uplink, which is what runs out, counts for half.
pub(super) fn fitness(classes: &[PlayerClass]) -> Vec<f64> {
    const WEIGHTS: [f64; 6] = [0.5, 0.05, 0.15, 0.05, 0.05, 0.2];
    let resources = |class: &PlayerClass| {
        [class.up_mbps, class.down_mbps, class.cpu_speed, class.memory_gb, class.disk_gb, class.stability]
    };
    let best = |at: usize| classes.iter().map(|class| resources(class)[at]).fold(f64::MIN_POSITIVE, f64::max);
    classes.iter().map(|class| (0..6).map(|at| WEIGHTS[at] * resources(class)[at] / best(at)).sum()).collect()
}

impl HybridDeployment {
    /// Takes their roles from the players that have left their regions in this tick.
    pub(super) fn vacate_roles(&mut self, world: &World) {
        let crashed = Role::Crashed(noticed_s(world, self.costs.crash_timeout_s));
        // Few of them held a role, and finding out misses the cache.
        let records = &self.records;
        let held_role = |&&Change { id, cause, from, .. }: &&Change| {
            cause != Cause::Joined
                && [records[from as usize].super_peer, records[from as usize].clone].contains(&Role::Held(id))
        };
        let holders: Vec<&Change> =
            self.territory.changes.par_iter().with_min_len(1024).filter(held_role).collect();
        for &Change { id, cause, from, .. } in holders {
            let record = &mut self.records[from as usize];
            let left = if cause == Cause::Crashed { crashed } else { Role::Vacant };
            if record.super_peer == Role::Held(id) {
                record.super_peer = left;
                self.hosts[from as usize].state = HostState::Down;
            } else if record.clone == Role::Held(id) {
                record.clone = left;
            }
        }
    }

    /// A super-peer's failure is a crash of its hosting; its player plays on.
    pub(super) fn follow_outages(&mut self, world: &World) {
        for (host, fails) in self.outages.take_due(world.time_s(), self.hosts.len()) {
            if host == CENTRAL {
                self.hosts[host as usize].state = if fails { HostState::Down } else { HostState::Working };
            } else if !fails {
                self.barred.retain(|_, was| *was != host);
            } else if let Some(id) = self.records[host as usize].super_peer.holder() {
                self.barred.insert(id, host);
                self.records[host as usize].super_peer =
                    Role::Crashed(noticed_s(world, self.costs.crash_timeout_s));
                self.hosts[host as usize].state = HostState::Down;
            }
        }
    }

    /// Fills the roles that are known to be open.
    pub(super) fn staff(&mut self, world: &World, region: RegionId, members: &[Slot]) {
        let (at, time_s) = (region as usize, world.time_s());
        if members.is_empty() {
            let record = &mut self.records[at];
            (record.super_peer, record.clone, record.is_in_service) = (Role::Vacant, Role::Vacant, false);
            self.hosts[at].state = HostState::Off;
            return;
        }
        if self.records[at].super_peer.is_open(time_s) {
            let (clone, has_crashed) = (self.records[at].clone, self.records[at].super_peer != Role::Vacant);
            let heir = members.iter().copied().find(|&slot| clone == Role::Held(world.ids()[slot as usize]));
            // With no clone to take over, the server picks a super-peer, once it knows.
            let can_rebuild = clone.is_open(time_s) && self.has_central();
            let Some(slot) = heir.or_else(|| self.elect(world, members, None).filter(|_| can_rebuild)) else {
                self.hosts[at].state = HostState::Down;
                return;
            };
            members.iter().for_each(|&member| self.territory.assignment.is_host[member as usize] = false);
            self.counts.failovers += u64::from(self.records[at].is_in_service);
            self.records[at].clone = Role::Vacant;
            let has_state = heir.is_some() && self.costs.replicate_to_clone;
            if !has_state && self.records[at].is_in_service {
                let others = members.iter().filter(|&&member| member != slot);
                let others: Vec<PlayerId> = others.map(|&member| world.ids()[member as usize]).collect();
                let last_host = StateSource::LastHost(self.hosts[at].kind);
                self.rebuild(region, if has_crashed { StateSource::Members(&others) } else { last_host });
            }
            self.install_super_peer(world, region, slot, members);
        }
        if let Some(super_peer) = self.records[at].super_peer.holder()
            && self.records[at].clone.is_open(time_s)
        {
            self.records[at].clone = Role::Vacant;
            if let Some(slot) = self.elect(world, members, Some(super_peer)) {
                self.install_clone(world, region, slot);
            }
        }
    }

    /// The fittest member; of equals, the one that has been online longest.
    fn elect(&self, world: &World, members: &[Slot], except: Option<PlayerId>) -> Option<Slot> {
        let id = |slot: Slot| world.ids()[slot as usize];
        let fitness = |slot: Slot| self.fitness[usize::from(world.classes()[slot as usize])];
        let may_stand = |&slot: &Slot| {
            Some(id(slot)) != except && (self.barred.is_empty() || !self.barred.contains_key(&id(slot)))
        };
        members
            .iter()
            .copied()
            .filter(may_stand)
            .max_by(|&a, &b| fitness(a).total_cmp(&fitness(b)).then(id(b).cmp(&id(a))))
    }

    pub(super) fn install_super_peer(
        &mut self,
        world: &World,
        region: RegionId,
        slot: Slot,
        members: &[Slot],
    ) {
        let (id, host) = (world.ids()[slot as usize], &mut self.hosts[region as usize]);
        host.machine = self.hardware.super_peer_machine(world.classes()[slot as usize]);
        (host.kind, host.state) = (HostKind::Peer(id), HostState::Working);
        let record = &mut self.records[region as usize];
        (record.super_peer, record.is_in_service) = (Role::Held(id), true);
        self.territory.assignment.is_host[slot as usize] = true;
        self.announce_super_peer(world, region, members);
    }

    pub(super) fn install_clone(&mut self, world: &World, region: RegionId, slot: Slot) {
        let (id, record) = (world.ids()[slot as usize], &mut self.records[region as usize]);
        (record.clone, record.last_clone, record.clone_class) =
            (Role::Held(id), id, world.classes()[slot as usize]);
        self.announce_clone(region, id);
    }
}
