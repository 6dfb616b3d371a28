//! The thesis's architecture: regions hosted by a super-peer and a clone, registered with a central server.

mod cloud;
mod messages;
mod partition;
mod rejoin;
mod reshape;
mod roles;

use std::time::Duration;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::deployment::Blueprint;
use super::regions::{Admissions, Coordinator, Measure, Territory, Transfer};
use super::{
    BalanceError, Deployment, DeploymentSpec, HostingSettings, Outages, RegionReport, ServerPrices, Tick,
};
use crate::balance::{Policy, PolicyFailure};
use crate::block::prefetch;
use crate::hex::Cell;
use crate::hosting::{
    Hardware, Host, HostId, HostKind, HostState, Messages, Path, Presence, Prices, RegionId, Resources,
    Seats, Traffic,
};
use crate::metrics::catalogue::hosting::{FAILOVERS, MERGES, SPLITS};
use crate::metrics::catalogue::network::SERVER_OUT_BYTES_PER_S;
use crate::metrics::catalogue::servers::UTILISATION_CENTRAL_SERVER;
use crate::validate::{Checked, positive, require, share, under, within};
use crate::world::{PlayerId, World};
pub use cloud::CloudAssisted;
use cloud::{Cloud, Handover, RENTED};
use roles::Role;

/// The central server's place among the hosts. No region has this id.
const CENTRAL: HostId = 0;
/// The time over which the work that a member causes is smoothed.
const SMOOTHING_S: f64 = 2.0;

/// Each region is hosted by one of its players, the super-peer, while another, the clone, stands by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hybrid {
    /// The most players in a region, super-peer and clone included.
    pub region_capacity: u32,
    /// The share of its CPU and links that a super-peer offers. A region's capacity is lowered to the members
    /// that fit in it. With `None`, `region_capacity` alone counts.
    pub super_peer_use: Option<f64>,
    /// A region with fewer players than this share of its capacity is light, and looks for a neighbour to merge into.
    pub light_share: f64,
    /// The first partition, and merges, fill a region to at most this share of its capacity.
    pub fill_share: f64,
    /// What the central server costs. Super-peers are not paid.
    pub prices: ServerPrices,
}

impl Default for Hybrid {
    fn default() -> Self {
        let prices = ServerPrices::default();
        Self { region_capacity: 63, super_peer_use: Some(0.8), light_share: 0.35, fill_share: 0.8, prices }
    }
}

impl Blueprint for Hybrid {
    fn default_policy(&self) -> Option<Policy> {
        Some(Policy::default_for_peers())
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(Box::new(HybridDeployment::new(self, spec)?))
    }

    fn validate(&self, _: Option<u64>) -> Checked {
        within("region_capacity", self.region_capacity, 2, 1_000_000_000)?;
        self.super_peer_use.map_or(Ok(()), |used| positive("super_peer_use", used, 1e6))?;
        share("light_share", self.light_share)?;
        positive("fill_share", self.fill_share, 1.0)?;
        require(self.light_share <= self.fill_share, "light_share", || {
            format!("is {}; allowed: 0 to fill_share, {}", self.light_share, self.fill_share)
        })?;
        under("prices", self.prices.validate())
    }
}

/// What is kept for each region, beside its host.
#[derive(Clone, Debug, Default)]
struct Post {
    super_peer: Role,
    clone: Role,
    /// It has had a super-peer since it was last empty, so getting another is a failover.
    is_in_service: bool,
    /// Its id is taken. A region with no players keeps its cells until it can merge.
    is_open: bool,
    opened_at_s: f64,
    capacity: u32,
    /// The work that each member makes for the super-peer in a second.
    member_need: Resources,
    /// Every cell that it owns some of, and perhaps some that it no longer does.
    cells: Vec<Cell>,
    clone_class: u8,
    handover: Option<Handover>,
    /// For a rented region: when it was last too heavy for its peers.
    heavy_at_s: f64,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    splits: u64,
    merges: u64,
    failovers: u64,
    takeovers: u64,
    returns: u64,
}

struct HybridDeployment {
    settings: Hybrid,
    costs: HostingSettings,
    hardware: Hardware,
    prices: Prices,
    payload_bytes: u32,
    /// How fit each hardware class is to host.
    fitness: Vec<f64>,
    /// Regions neither split nor merge.
    is_fixed: bool,
    hosts: Vec<Host>,
    posts: Vec<Post>,
    closed: Vec<RegionId>,
    territory: Territory,
    coordinator: Coordinator,
    outages: Outages,
    /// Players whose machines have failed as hosts, and may not be elected, by the host that they were.
    barred: HashMap<PlayerId, HostId>,
    /// This tick's control messages; one entry for each host.
    control: Traffic,
    counts: Counts,
    /// With rented servers.
    cloud: Option<Cloud>,
}

impl HybridDeployment {
    fn new(settings: &Hybrid, spec: DeploymentSpec<'_>) -> Result<Self, BalanceError> {
        let DeploymentSpec { world, hardware, hosting, .. } = spec;
        let balancer = spec.balancer.unwrap_or_else(|| Policy::default_for_peers().start(spec.seed));
        let coordinator = Coordinator::new(balancer, Measure::Players, spec.reach_m, hosting, world);
        let machine = hardware.server_machine(0);
        let mut hybrid = Self {
            settings: settings.clone(),
            costs: hosting.clone(),
            hardware: hardware.clone(),
            prices: spec.network.prices(),
            payload_bytes: spec.payload_bytes,
            fitness: roles::fitness(&hardware.players),
            is_fixed: coordinator.is_by_place() && !coordinator.balancer.lets_regions_reshape(),
            hosts: vec![Host {
                kind: HostKind::Server(0),
                state: HostState::Working,
                machine,
                hosts_players: false,
            }],
            posts: vec![Post::default()],
            closed: Vec::new(),
            territory: Territory::new(world, 1, coordinator.is_by_place(), hosting, spec.seed),
            coordinator,
            outages: spec.outages,
            barred: HashMap::new(),
            control: Traffic { hosts: vec![Default::default()], ..Traffic::default() },
            counts: Counts::default(),
            cloud: None,
        };
        hybrid.partition(world);
        hybrid.admit(world)?;
        hybrid.mend(world);
        let capacities = capacities(&hybrid.posts, &hybrid.territory);
        hybrid.coordinator.start(world, &hybrid.territory, None, 1.0, &capacities)?;
        hybrid.carry_out_plan(world);
        hybrid.vacate_roles(world);
        hybrid.mend(world);
        hybrid.territory.settle();
        Ok(hybrid)
    }

    fn open_region(&mut self, world: &World) -> RegionId {
        let id = self.closed.pop().unwrap_or_else(|| {
            let machine = self.hardware.super_peer_machine(0);
            self.hosts.push(Host {
                kind: HostKind::Peer(PlayerId::MAX),
                state: HostState::Off,
                machine,
                hosts_players: true,
            });
            self.posts.push(Post::default());
            self.territory.players.push(0);
            self.control.hosts.push(Default::default());
            self.hosts.len() as RegionId - 1
        });
        let capacity = self.settings.region_capacity;
        self.posts[id as usize] =
            Post { is_open: true, opened_at_s: world.time_s(), capacity, ..Post::default() };
        id
    }

    fn close_region(&mut self, id: RegionId) {
        self.posts[id as usize] = Post::default();
        self.hosts[id as usize].state = HostState::Off;
        self.closed.push(id);
    }

    fn has_central(&self) -> bool {
        self.hosts[CENTRAL as usize].state == HostState::Working
    }

    /// With ownership by player: seats the logins, and rules on migrations.
    fn admit(&mut self, world: &World) -> Result<(), BalanceError> {
        if self.territory.atlas.is_some() {
            return Ok(());
        }
        let mut admissions =
            Admissions::new(&self.territory, capacities(&self.posts, &self.territory).into_iter());
        for slot in Admissions::queue(world, &world.edits().arrived) {
            let chosen = admissions.choose(&mut *self.coordinator.balancer, world, slot, true)?;
            let region = chosen.unwrap_or_else(|| self.open_region(world));
            self.territory.seat(world, slot, region);
            // A new region's first player is its super-peer and its second the clone, whatever their machines.
            match (chosen, self.territory.players[region as usize], self.posts[region as usize].clone) {
                (None, ..) => {
                    admissions.open(region, self.settings.region_capacity.into());
                    self.install_super_peer(world, region, slot);
                }
                (_, 2, Role::Vacant) if self.hosts[region as usize].state == HostState::Working => {
                    self.install_clone(world, region, slot)
                }
                _ => {}
            }
            admissions.add(region, 1);
        }
        let refused = admissions.migrate(&mut *self.coordinator.balancer, world, &mut self.territory);
        self.charge_for_refusals(refused.len() as u64);
        Ok(())
    }

    fn carry_out_plan(&mut self, world: &World) {
        let (mut transfers, measured_at_s) = self.coordinator.take_transfers();
        // A region may have failed, closed, or passed its id to a new one since the report.
        let is_as_reported = |id: RegionId| {
            self.posts[id as usize].is_open && self.posts[id as usize].opened_at_s <= measured_at_s
        };
        transfers.retain(|transfer| {
            let [from, to] = [transfer.from, transfer.to].map(|id| self.hosts[id as usize].state);
            is_as_reported(transfer.from)
                && is_as_reported(transfer.to)
                && from != HostState::Down
                && to == HostState::Working
        });
        self.transfer(world, &mut transfers);
    }

    fn transfer(&mut self, world: &World, transfers: &mut [Transfer]) {
        self.territory.transfer(world, transfers);
        if self.territory.atlas.is_some() {
            transfers.iter().for_each(|transfer| self.note_cells(transfer.to, &[transfer.cell]));
        }
    }

    /// The central server is paid for even while it is down. Every byte that leaves a server is billed as egress.
    fn bill(&self, tick: &mut Tick<'_>) {
        let servers = self.hardware.server_scales[0] + self.record_cloud(tick);
        let tick_s = 1.0 / tick.world.tick_hz();
        let out_per_s = tick.readings.value(SERVER_OUT_BYTES_PER_S).map_or(0.0, |rate| rate.as_f64());
        self.settings.prices.record(tick.readings, servers * tick_s / 3600.0, out_per_s * tick_s, 0.0);
    }

    /// Charges for replication, and works out how many members each super-peer can carry.
    fn follow_load(&mut self, tick: &mut Tick<'_>) {
        let (world, prices, settings) = (tick.world, self.prices, &self.settings);
        let (replicates, payload_bytes) = (self.costs.replicate_to_clone, self.payload_bytes);
        // Where everyone sends alike one tick is a true measure; otherwise tick 0 may be a burst.
        let is_steady = world.tick() == 0 && world.sends_each().is_some();
        let weight = if is_steady { 1.0 } else { (1.0 / (world.tick_hz() * SMOOTHING_S)).min(1.0) };
        let least_members = self.cloud.as_ref().map_or(2, |cloud| cloud.settings.least_members);
        let regions =
            (&mut self.posts, &self.hosts, &mut tick.traffic.hosts).into_par_iter().with_min_len(2048);
        regions.filter(|(_, host, work)| host.state == HostState::Working && work.players > 0).for_each(
            |(post, host, work)| {
                prefetch(std::slice::from_ref(post), 8, 1);
                prefetch(std::slice::from_ref(work), 8, 1);
                let updates = work.updates_in + work.updates_own;
                let replicas = if replicates && post.clone != Role::Vacant { updates } else { 0 };
                work.to_players += Messages::of(replicas, payload_bytes);
                let Some(offered) = settings.super_peer_use else { return };
                let per_member_second = world.tick_hz() / f64::from(work.players);
                let mut members =
                    f64::from(if post.is_rented() { u32::MAX } else { settings.region_capacity });
                for (resource, need) in post.member_need.iter_mut().enumerate() {
                    let in_tick = updates as f64 * prices.update_in[resource]
                        + (work.copies_out + replicas) as f64 * prices.copy_out[resource]
                        + (work.deliveries_out + work.deliveries_own) as f64 * prices.delivery[resource];
                    *need += weight * (in_tick * per_member_second + prices.player_second[resource] - *need);
                    members = members.min(offered * host.machine.capacity[resource] / *need);
                }
                post.capacity = (members as u32).max(least_members);
            },
        );
    }
}

/// In players; 0 for a region that has none. A rented server shows little room, or a balancer would fill it.
fn capacities(posts: &[Post], territory: &Territory) -> Vec<f64> {
    (posts, &territory.players)
        .into_par_iter()
        .with_min_len(4096)
        .map(|(post, &players)| match players {
            0 => 0.0,
            _ if post.is_rented() => post.capacity.min(players + players.div_ceil(4)).into(),
            _ => post.capacity.into(),
        })
        .collect()
}

impl Deployment for HybridDeployment {
    fn place(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        let world = tick.world;
        // Last tick's sheets, blanked, take this tick's control messages.
        std::mem::swap(&mut self.control, tick.traffic);
        self.control.open(self.hosts.len());
        self.counts = Counts::default();
        if world.tick() > 0 {
            self.territory.follow(world);
            self.admit(world)?;
            self.carry_out_plan(world);
            self.rejoin_cells(world);
            self.vacate_roles(world);
        }
        self.follow_outages(world);
        self.mend(world);
        self.charge_for_changes();
        self.control.central_server = Some(CENTRAL);
        std::mem::swap(&mut self.control, tick.traffic);
        self.territory.record(&self.hosts, tick);
        let Counts { splits, merges, failovers, .. } = self.counts;
        [(SPLITS, splits), (MERGES, merges), (FAILOVERS, failovers)]
            .into_iter()
            .for_each(|(metric, count)| tick.readings.count(metric, count));
        Ok(())
    }

    fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    fn seats(&self) -> &Seats {
        &self.territory.seats
    }

    fn presence(&self) -> Option<&Presence> {
        Some(&self.territory.presence)
    }

    fn route(&mut self, tick: &mut Tick<'_>, paths: &mut [Path]) {
        self.follow_load(tick);
        self.coordinator.charge_for_reports(&self.hosts, CENTRAL, tick);
        self.territory.route(tick.world, paths);
    }

    fn balance(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        self.bill(tick);
        tick.record_busiest(UTILISATION_CENTRAL_SERVER, CENTRAL..CENTRAL + 1);
        if !self.has_central() {
            return Ok(());
        }
        self.coordinator.balance(tick, &self.territory, || capacities(&self.posts, &self.territory))
    }

    fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.coordinator.balancer.finish()
    }

    fn decision_time(&self) -> Duration {
        self.coordinator.decision_time
    }

    fn regions(&self) -> Vec<RegionReport> {
        let (hosts, posts) = (&self.hosts, (&self.posts, &self.territory.players).into_par_iter());
        let report = |(id, (post, &players)): (usize, (&Post, &u32))| RegionReport {
            id: id as RegionId,
            players,
            is_served: hosts[id].state == HostState::Working,
            super_peer: post.super_peer.holder().filter(|&id| id != RENTED),
            clone: post.clone.holder(),
            has_unnoticed_crash: [post.super_peer, post.clone]
                .iter()
                .any(|role| matches!(role, Role::Crashed(_))),
        };
        posts.enumerate().with_min_len(4096).map(report).filter(|region| region.players > 0).collect()
    }
}
