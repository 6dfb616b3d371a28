//! Hybrid with rented servers, which take the regions that no peer can carry and give them back.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::messages::StateSource;
use super::roles::Role;
use super::{Hybrid, HybridDeployment, RegionRecord};
use crate::architecture::deployment::{Blueprint, has_come, ticks_in};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint, ServerPrices};
use crate::balance::Policy;
use crate::hosting::{HostKind, Machine, RegionId, Resources};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::{
    CLOUD_PLAYER_SHARE, CLOUD_RETURNS, CLOUD_SERVERS_MEAN, CLOUD_TAKEOVERS,
};
use crate::validate::{Checked, positive, within};
use crate::world::{PlayerId, Slot, World};

/// Holds the super-peer's role in a rented region. No player has this id.
pub(super) const RENTED: PlayerId = PlayerId::MAX;
/// Players go back once a peer could carry this many times `least_members` of them, so that they stay back.
const RETURN_MARGIN: f64 = 2.0;

/// Hybrid, in which a region that is too heavy for its peers goes to a rented server instead of splitting further.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CloudAssisted {
    /// The most players in a peer's region, super-peer and clone included. A server's is limited by load alone.
    pub region_capacity: u32,
    /// The share of its CPU and links that a super-peer offers, and that a rented server is loaded to.
    pub super_peer_use: f64,
    /// A region with fewer players than this share of its capacity is light, and looks for a neighbour to merge into.
    pub light_share: f64,
    /// The first partition, merges and takeovers fill a region to at most this share of its capacity.
    pub fill_share: f64,
    /// A region of this many players or fewer does not split. If no peer can carry it, a server does.
    pub least_members: u32,
    /// From ordering a server, and paying for it, to its being ready.
    pub start_s: f64,
    /// How long a server's players must have been light enough for peers before it gives them back.
    pub return_after_s: f64,
    /// What the rented servers and the central one cost.
    pub prices: ServerPrices,
}

impl Default for CloudAssisted {
    fn default() -> Self {
        let Hybrid { region_capacity, light_share, fill_share, .. } = Hybrid::default();
        Self {
            region_capacity,
            super_peer_use: 0.8,
            light_share,
            fill_share,
            least_members: 16,
            start_s: 10.0,
            return_after_s: 10.0,
            prices: ServerPrices::default(),
        }
    }
}

impl CloudAssisted {
    fn hybrid(&self) -> Hybrid {
        let Self { region_capacity, light_share, fill_share, prices, .. } = *self;
        Hybrid {
            region_capacity,
            super_peer_use: Some(self.super_peer_use),
            light_share,
            fill_share,
            files: None,
            prices,
        }
    }
}

impl Blueprint for CloudAssisted {
    fn validate(&self, most_players: Option<u64>) -> Checked {
        positive("super_peer_use", self.super_peer_use, 1e6)?;
        self.hybrid().validate(most_players)?;
        within("least_members", self.least_members, 2, 1_000_000_000)?;
        within("start_s", self.start_s, 0.0, 1e9)?;
        within("return_after_s", self.return_after_s, 0.0, 1e9)
    }

    fn footprint(&self, players: u64) -> Footprint {
        self.hybrid().footprint(players)
    }

    fn default_policy(&self) -> Option<Policy> {
        self.hybrid().default_policy()
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        let mut deployment = HybridDeployment::new(&self.hybrid(), spec)?;
        let least_members = self.least_members.min(self.region_capacity);
        deployment.cloud =
            Some(Cloud { settings: Self { least_members, ..self.clone() }, ready_at_s: VecDeque::new() });
        Ok(Box::new(deployment))
    }
}

pub(super) struct Cloud {
    pub settings: CloudAssisted,
    /// The servers that are starting.
    ready_at_s: VecDeque<f64>,
}

/// A change of host that is decided, and waits for the region's members to be listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Handover {
    ToServer,
    /// From a server, or from a super-peer that is weaker than its clone.
    ToClone,
}

impl RegionRecord {
    pub(super) fn is_rented(&self) -> bool {
        self.super_peer == Role::Held(RENTED)
    }
}

/// The share of what a machine offers that some work takes.
fn share_of(machine: &Machine, offered: f64, work: Resources) -> f64 {
    (0..3).map(|at| work[at] / (offered * machine.capacity[at])).fold(0.0, f64::max)
}

impl HybridDeployment {
    /// Once a second: decides on handovers, orders servers, and adds to `merges` the regions that a running server takes.
    pub(super) fn review_cloud(&mut self, world: &World, merges: &mut BTreeMap<RegionId, RegionId>) {
        let period = u64::from(ticks_in(1.0, world));
        let is_due = world.tick() % period == 1 % period;
        let can_decide = is_due && self.has_central();
        let Some(mut cloud) = self.cloud.take_if(|_| can_decide) else { return };
        let CloudAssisted { super_peer_use: offered, fill_share, .. } = cloud.settings;
        let time_s = world.time_s();
        // A fixed region cannot split, however large it is.
        let least = if self.is_fixed { f64::INFINITY } else { cloud.settings.least_members.into() };
        let mut is_busy = vec![false; self.records.len()];
        merges.iter().for_each(|(&light, &taker)| {
            [light, taker].into_iter().for_each(|id| is_busy[id as usize] = true)
        });

        // The regions that need a server and those that have one, each with the share of a server that it takes.
        let (mut needy, mut rented) = (Vec::new(), Vec::new());
        for (at, record) in self.records.iter_mut().enumerate().skip(1) {
            let players = f64::from(self.territory.players[at]);
            if record.super_peer.holder().is_none() || players == 0.0 || is_busy[at] {
                continue;
            }
            let carries = |machine: &Machine| 1.0 / share_of(machine, offered, record.member_need);
            let clone_carries = record
                .clone
                .holder()
                .map_or(0.0, |_| carries(&self.hardware.super_peer_machine(record.clone_class)));
            let server_share = players / carries(&self.hardware.server_machine(at as u32));
            if record.is_rented() {
                if clone_carries < RETURN_MARGIN * least.min(players) && players > 1.0 {
                    record.heavy_at_s = time_s;
                } else if has_come(time_s, record.heavy_at_s + cloud.settings.return_after_s) {
                    record.handover = Some(Handover::ToClone);
                    continue;
                }
                rented.push((at as RegionId, server_share));
            } else if players > 1.0 && carries(&self.hosts[at].machine) < least.min(players) {
                if clone_carries >= least.min(players) {
                    record.handover = Some(Handover::ToClone);
                } else if players <= least {
                    needy.push((at as RegionId, server_share));
                }
            }
        }

        // Regions near each other go to the same server, so that they need no copies between them.
        let place = |id: RegionId| {
            self.records[id as usize].cells.first().map_or([0.0; 2], |&cell| world.grid().centre_m(cell))
        };
        needy.sort_by_key(|&(id, _)| self.records[id as usize].cells.first().copied());
        let (mut unplaced, mut started) = (0.0, Vec::new());
        for (id, share) in needy {
            let [x, y] = place(id);
            let away = |other: RegionId| libm::hypot(place(other)[0] - x, place(other)[1] - y);
            let with_room =
                rented.iter_mut().filter(|(_, taken)| !self.is_fixed && taken + share <= fill_share);
            if let Some((taker, taken)) = with_room.min_by(|a, b| away(a.0).total_cmp(&away(b.0))) {
                *taken += share;
                merges.insert(id, *taker);
            } else if cloud.ready_at_s.front().is_some_and(|&at_s| has_come(time_s, at_s))
                || cloud.settings.start_s == 0.0
            {
                cloud.ready_at_s.pop_front();
                rented.push((id, share));
                started.push(id);
            } else {
                unplaced += if self.is_fixed { 1.0 } else { (share / fill_share).min(1.0) };
                continue;
            }
            self.counts.takeovers += 1;
        }
        started.into_iter().for_each(|id| self.records[id as usize].handover = Some(Handover::ToServer));
        // Orders that are no longer needed are cancelled, the latest first.
        cloud.ready_at_s.resize(f64::ceil(unplaced) as usize, time_s + cloud.settings.start_s);
        self.cloud = Some(cloud);
    }

    pub(super) fn hand_over(
        &mut self,
        world: &World,
        region: RegionId,
        members: &[Slot],
        handover: Handover,
    ) {
        let (at, id) = (region as usize, |slot: Slot| world.ids()[slot as usize]);
        members.iter().for_each(|&member| self.territory.assignment.is_host[member as usize] = false);
        let last_host = StateSource::LastHost(self.hosts[at].kind);
        if handover == Handover::ToServer {
            let (host, record) = (&mut self.hosts[at], &mut self.records[at]);
            (host.kind, host.machine) = (HostKind::Server(region), self.hardware.server_machine(region));
            (record.super_peer, record.heavy_at_s) = (Role::Held(RENTED), world.time_s());
            self.rebuild(region, last_host);
            return self.announce_super_peer(world, region, members);
        }
        self.counts.returns += u64::from(self.records[at].is_rented());
        // A lone player has no clone, and hosts itself.
        let clone = std::mem::take(&mut self.records[at].clone);
        let heir = members.iter().copied().find(|&slot| clone == Role::Held(id(slot))).unwrap_or(members[0]);
        self.install_super_peer(world, region, heir, members);
        if !self.costs.replicate_to_clone {
            self.rebuild(region, last_host);
        }
    }

    /// Records the use of rented servers, and gives those to be paid for, with `hardware.server` at 1.
    pub(super) fn record_cloud(&self, world: &World, readings: &mut Readings) -> f64 {
        let Some(cloud) = &self.cloud else { return 0.0 };
        let (mut servers, mut players, mut scales) = (cloud.ready_at_s.len(), 0, 0.0);

        for (at, _) in self.records.iter().enumerate().filter(|(_, record)| record.is_rented()) {
            (servers, players, scales) = (
                servers + 1,
                players + self.territory.players[at],
                scales + self.hardware.server_scale(at as u32),
            );
        }
        readings.ratio(CLOUD_SERVERS_MEAN, servers as f64, 1.0);
        readings.ratio(CLOUD_PLAYER_SHARE, players.into(), world.len() as f64);
        readings.count(CLOUD_TAKEOVERS, self.counts.takeovers);
        readings.count(CLOUD_RETURNS, self.counts.returns);
        // Which server a starting one will be is not known yet.
        let all = &self.hardware.server_scales;
        scales + cloud.ready_at_s.len() as f64 * all.iter().sum::<f64>() / all.len() as f64
    }
}
