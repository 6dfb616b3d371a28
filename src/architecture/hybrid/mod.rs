//! The thesis's architecture: regions hosted by a super-peer and a clone, registered with a central server.

mod capacity;
mod cloud;
mod files;
mod ground;
mod merge;
mod messages;
mod partition;
mod rejoin;
mod replicas;
mod reshape;
mod roles;
mod settings;

use std::time::Duration;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::regions::{Admissions, Coordinator, Measure, Territory};
use super::{
    BalanceError, Deployment, DeploymentSpec, HostingSettings, Outages, RegionReport, Review, Tick, TickStart,
};
use crate::balance::{Policy, PolicyFailure};
use crate::hex::Cell;
use crate::hosting::{
    Address, Audience, Hardware, Host, HostId, HostKind, HostState, LoadView, Outbox, Path, Placement, Plan,
    Prices, Probe, RegionId, Resources, Route, Traffic, Update,
};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::{FAILOVERS, MERGES, SPLITS};
use crate::metrics::catalogue::interest::LIST_BYTES_PER_S;
use crate::metrics::catalogue::servers::UTILISATION_CENTRAL_SERVER;
use crate::world::{PlayerId, Slot, World};
use capacity::capacities;
pub use cloud::CloudAssisted;
use cloud::{Cloud, Handover, RENTED};
use files::Downloads;
pub use files::{FileSharing, FileSource};
use roles::Role;
pub use settings::Hybrid;

/// The central server's place among the hosts. No region has this id.
const CENTRAL: HostId = 0;

/// What is kept for each region, beside its host.
#[derive(Clone, Debug, Default)]
struct RegionRecord {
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
    /// Its clone, or the one that it had last, and that one's class.
    last_clone: PlayerId,
    clone_class: u8,
    handover: Option<Handover>,
    /// When it will have sent the states that it is handing over.
    handing_until_s: f64,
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
    records: Vec<RegionRecord>,
    closed: Vec<RegionId>,
    territory: Territory,
    coordinator: Coordinator,
    outages: Outages,
    /// Players whose machines have failed as hosts, and may not be elected, by the host that they were.
    barred: HashMap<PlayerId, HostId>,
    /// The tick's, while players are placed.
    outbox: Outbox,
    unserved_players: u64,
    counts: Counts,
    /// With rented servers.
    cloud: Option<Cloud>,
    downloads: Option<Downloads>,
}

impl HybridDeployment {
    fn new(settings: &Hybrid, spec: DeploymentSpec<'_>) -> Result<Self, BalanceError> {
        let DeploymentSpec { world, hardware, hosting, .. } = spec;
        let downloads = settings.files.map(|files| Downloads::new(files, &spec));
        let balancer = spec.balancer.unwrap_or_else(|| Policy::default_for_peers().start(spec.seed));
        let coordinator = Coordinator::new(balancer, Measure::Players, spec.reach_m, hosting, world);
        let machine = hardware.server_machine(0);
        let mut hybrid = Self {
            settings: settings.clone(),
            costs: hosting.clone(),
            hardware: hardware.clone(),
            prices: spec.platform.prices(),
            payload_bytes: spec.payload_bytes,
            fitness: roles::fitness(&hardware.players),
            is_fixed: coordinator.is_by_place() && !coordinator.balancer().lets_regions_reshape(),
            hosts: vec![Host {
                kind: HostKind::Server(0),
                state: HostState::Working,
                machine,
                hosts_players: false,
            }],
            records: vec![RegionRecord::default()],
            closed: Vec::new(),
            territory: Territory::new(world, 1, coordinator.is_by_place(), hosting),
            coordinator,
            outages: spec.outages,
            barred: HashMap::new(),
            outbox: Outbox::default(),
            unserved_players: 0,
            counts: Counts::default(),
            cloud: None,
            downloads,
        };
        hybrid.partition(world);
        hybrid.admit(world)?;
        hybrid.mend(world);
        let capacities = capacities(&hybrid.records, &hybrid.territory);
        hybrid.coordinator.start(world, &hybrid.territory, None, 1.0, &capacities)?;
        hybrid.carry_out_plan(world);
        hybrid.vacate_roles(world);
        hybrid.mend(world);
        hybrid.territory.settle();
        hybrid.outbox = Outbox::default();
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
            self.records.push(RegionRecord::default());
            self.territory.players.push(0);
            self.outbox.counts.cover(self.hosts.len());
            self.hosts.len() as RegionId - 1
        });
        let capacity = self.settings.region_capacity;
        self.records[id as usize] =
            RegionRecord { is_open: true, opened_at_s: world.time_s(), capacity, ..RegionRecord::default() };
        id
    }

    fn close_region(&mut self, id: RegionId) {
        self.records[id as usize] = RegionRecord::default();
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
            Admissions::new(&self.territory, capacities(&self.records, &self.territory).into_iter());
        for slot in Admissions::queue(world, &world.edits().arrived) {
            let chosen = admissions.choose(&mut **self.coordinator.balancer(), world, slot, true)?;
            let region = chosen.unwrap_or_else(|| self.open_region(world));
            self.territory.seat(world, slot, region);
            // A new region's first player is its super-peer and its second the clone, whatever their machines.
            match (chosen, self.territory.players[region as usize], self.records[region as usize].clone) {
                (None, ..) => {
                    admissions.open(region, self.settings.region_capacity.into());
                    self.install_super_peer(world, region, slot, &[]);
                }
                (_, 2, Role::Vacant) if self.hosts[region as usize].state == HostState::Working => {
                    self.install_clone(world, region, slot)
                }
                _ => {}
            }
            admissions.add(region, 1);
        }
        let refused = admissions.migrate(&mut **self.coordinator.balancer(), world, &mut self.territory);
        refused.into_iter().for_each(|(id, region)| self.refuse(id, region));
        Ok(())
    }

    fn carry_out_plan(&mut self, world: &World) {
        let (mut transfers, measured_at_s) = self.coordinator.take_transfers();
        // A region may have failed, closed, or passed its id to a new one since the report.
        let is_as_reported = |id: RegionId| {
            self.records[id as usize].is_open && self.records[id as usize].opened_at_s <= measured_at_s
        };
        transfers.retain(|transfer| {
            let [from, to] = [transfer.from, transfer.to].map(|id| self.hosts[id as usize].state);
            is_as_reported(transfer.from)
                && is_as_reported(transfer.to)
                && from != HostState::Down
                && to == HostState::Working
        });
        self.territory.obey(world, &mut transfers);
        self.note_transfers(&transfers);
    }
}

impl Deployment for HybridDeployment {
    fn place(
        &mut self,
        tick: &TickStart<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError> {
        let world = tick.world;
        std::mem::swap(&mut self.outbox, outbox);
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
        std::mem::swap(&mut self.outbox, outbox);
        self.announce_changes(outbox);
        self.prolong_stalls(world);
        self.downloads
            .iter_mut()
            .for_each(|it| it.advance(tick, &self.territory.assignment, &self.hosts, outbox, readings));
        self.coordinator.send_reports(world, &self.hosts, CENTRAL, outbox);
        self.unserved_players = self.territory.record(&self.hosts, readings);
        let Counts { splits, merges, failovers, .. } = self.counts;
        [(SPLITS, splits), (MERGES, merges), (FAILOVERS, failovers)]
            .into_iter()
            .for_each(|(metric, count)| readings.count(metric, count));
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        let Territory { assignment, presence, .. } = &self.territory;
        Placement {
            presence: Some(presence),
            central_server: Some(CENTRAL),
            ..Placement::new(&self.hosts, assignment)
        }
    }

    /// To the sender's super-peer, which passes it on to its clone, to the regions around, and to its own players.
    fn route(&self, &Tick { world, .. }: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route) {
        let (territory, assignment) = (&self.territory, &self.territory.assignment);
        let region = assignment.host[update.sender as usize];
        let (own, record) = (route.start(region), &self.records[region as usize]);
        if self.costs.replicate_to_clone && record.has_clone(&self.hosts[region as usize]) {
            route.tell(own, Address::Player(record.last_clone), self.payload_bytes);
        }
        let stop_at = route.forward_to_all(own, territory.subscribers(world, update.sender, audience));
        let plays = |slot: Slot| !territory.is_stalled(world.ids()[slot as usize], update.moment_s);
        let sender_plays = plays(update.sender);
        for &slot in &audience.receivers {
            route.deliver_from(stop_at(assignment.host[slot as usize]), slot, sender_plays && plays(slot));
        }
    }

    fn count(
        &mut self,
        tick: &Tick<'_>,
        traffic: &mut Traffic,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        self.follow_load(tick.world, traffic, &mut outbox.counts);
        self.list_standbys(tick, traffic);
        if let Some(lists) = &tick.listener.audiences().new_lists {
            readings.add(LIST_BYTES_PER_S, self.send_lists(tick.world, lists, outbox) as f64);
        }
    }

    fn trace(&mut self, tick: &Tick<'_>, paths: &mut [Path], _: usize, _: &mut Vec<Probe>, _: &mut Readings) {
        self.territory.trace(tick.world, paths);
    }

    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError> {
        readings.ratio(UTILISATION_CENTRAL_SERVER, tick.busiest(CENTRAL..CENTRAL + 1), 1.0);
        if self.has_central() {
            self.coordinator.balance(tick, &self.territory, || capacities(&self.records, &self.territory))?;
        }
        Ok(Review {
            unserved_players: self.unserved_players as f64,
            // The central server is paid for even while it is down.
            rented_servers: self.hardware.server_scales[0] + self.record_cloud(tick.world, readings),
            prices: self.settings.prices,
            ..Review::default()
        })
    }

    fn outages(&mut self, _: &World) -> Option<&mut Outages> {
        Some(&mut self.outages)
    }

    fn load_view(&self) -> Option<&LoadView> {
        self.coordinator.view()
    }

    fn order(&mut self, world: &World, plan: Plan) -> Result<(), BalanceError> {
        self.coordinator.order(world, plan)
    }

    fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.coordinator.balancer().finish()
    }

    fn decision_time(&self) -> Duration {
        self.coordinator.decision_time
    }

    fn regions(&self) -> Vec<RegionReport> {
        let (hosts, records) = (&self.hosts, (&self.records, &self.territory.players).into_par_iter());
        let report = |(id, (record, &players)): (usize, (&RegionRecord, &u32))| RegionReport {
            id: id as RegionId,
            players,
            is_served: hosts[id].state == HostState::Working,
            super_peer: record.super_peer.holder().filter(|&id| id != RENTED),
            clone: record.clone.holder(),
            has_unnoticed_crash: [record.super_peer, record.clone]
                .iter()
                .any(|role| matches!(role, Role::Crashed(_))),
        };
        records.enumerate().with_min_len(4096).map(report).filter(|region| region.players > 0).collect()
    }
}
