//! What the tick asks of an architecture.

use crate::random::{Purpose, Stream, unit};
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::{HostingSettings, Outages, Play, Router, ServerPrices};
use crate::balance::{Balancer, Policy, PolicyFailure};
use crate::hosting::{
    Assignment, Audience, Audiences, Hardware, HostId, HostReport, LoadView, Outbox, Path, Placement, Plan,
    PlanError, Presence, Probe, RegionId, Report, Route, Traffic, Update,
};
use crate::interest::{Entities, Ground, Listener, Scene};
use crate::metrics::{AreaService, Readings};
use crate::platform::Platform;
use crate::validate::Checked;
use crate::world::{EntityKind, World};

/// Why balancing ended a run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BalanceError {
    /// The policy gave no plan.
    #[error("the balancer failed at {0} s: {1}")]
    Failed(f64, PolicyFailure),
    /// Its plan cannot be carried out.
    #[error("the balancer's plan at {0} s was refused: {1}")]
    Refused(f64, PlanError),
}

/// A region as it is now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RegionReport {
    /// Its id, which is also its host's.
    pub id: RegionId,
    /// Its players.
    pub players: u32,
    /// Whether its host works.
    pub is_served: bool,
    /// The id of the player that hosts it, if one does.
    pub super_peer: Option<u32>,
    /// The id of the player that stands by to host it.
    pub clone: Option<u32>,
    /// A host or clone of it has crashed, and nobody knows yet.
    pub has_unnoticed_crash: bool,
}

/// Works out who would hear what at tick 0, given the seats, their presence, and the number of hosts.
pub(crate) type Preview<'a> = dyn Fn(&Assignment, Option<&Presence>, usize) -> Audiences + 'a;

/// What an architecture is built from.
pub(crate) struct DeploymentSpec<'a> {
    pub seed: u64,
    /// At tick 0.
    pub world: &'a World,
    pub platform: &'a Platform,
    pub hardware: &'a Hardware,
    pub hosting: &'a HostingSettings,
    pub play: &'a Play,
    pub payload_bytes: u32,
    /// The updates that a player is expected to send.
    pub updates_per_s: f64,
    pub reach_m: Option<f64>,
    pub warmup_ticks: u64,
    pub preview: &'a Preview<'a>,
    pub outages: Outages,
    /// `None` for an architecture with no regions to balance.
    pub balancer: Option<Box<dyn Balancer>>,
}

/// What an architecture can see while it places players. Interest may be counting neighbours meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct TickStart<'a> {
    pub world: &'a World,
    pub platform: &'a Platform,
    /// The last tick's.
    pub report: &'a Report,
}

/// What it can see in the rest of a tick.
#[derive(Clone, Copy)]
pub(crate) struct Tick<'a> {
    pub world: &'a World,
    pub platform: &'a Platform,
    pub listener: &'a Listener,
    pub entities: &'a Entities,
    /// Still the last tick's until the review.
    pub report: &'a Report,
}

impl<'a> Tick<'a> {
    /// The players as interest has seen them.
    pub(super) fn placed(&self, assignment: &'a Assignment) -> Scene<'a> {
        Scene { world: self.world, assignment, presence: None, level: self.world.level() }
    }

    /// The utilisation of the busiest of some hosts.
    pub(super) fn busiest(&self, hosts: Range<HostId>) -> f64 {
        let reports = &self.report.hosts[hosts.start as usize..hosts.end as usize];
        reports.iter().map(HostReport::busiest).fold(0.0, f64::max)
    }
}

/// What an architecture knows of a tick that the network does not.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Review {
    /// The players with no working host, each by its share of the tick.
    pub unserved_players: f64,
    /// The players on a host above full load, whose connections end at one that is not.
    pub overloaded_players: u64,
    /// The share of players in a login queue, or of updates held back.
    pub held_back_share: f64,
    /// The servers being paid for, with `hardware.server` at 1, and their prices.
    pub rented_servers: f64,
    pub prices: ServerPrices,
}

/// What a run's memory grows with. `scripts/check-memory.py` holds the figures against measured peaks.
pub(crate) struct Footprint {
    pub player_bytes: u64,
    /// `None` if cells are balanced, and so take what the policy needs.
    pub cell_bytes: Option<u64>,
    /// The hosts that are not counted with the players, and the setting behind each lot.
    pub hosts: Vec<(u64, &'static str)>,
}

impl Footprint {
    /// Every player is a host, with queues and links of its own.
    pub(super) fn of_overlay(player_bytes: u64, cell_bytes: u64) -> Self {
        Self { player_bytes, cell_bytes: Some(cell_bytes), hosts: Vec::new() }
    }
}

/// What an architecture divides its players into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    OneServer,
    Zones,
    Mirrors,
    Shards,
    Fleets,
    Regions,
    Peers,
}

/// An architecture's settings.
pub(crate) trait Blueprint {
    /// `most_players` is unknown for a trace until it has been read.
    fn validate(&self, most_players: Option<u64>) -> Checked;

    /// The balancer used unless the scenario names one; `None` if there are no regions to balance.
    fn default_policy(&self) -> Option<Policy> {
        None
    }

    /// Every player is its own host, so interest must be a radius or sight, and there is no other host to fail.
    fn is_serverless(&self) -> bool {
        false
    }

    fn layout(&self) -> Layout {
        if self.is_serverless() { Layout::Peers } else { Layout::Regions }
    }

    /// Whether dedicated servers host all its players.
    fn is_pool(&self) -> bool {
        false
    }

    /// Whether its servers take in updates that they then hold back.
    fn lowers_rate(&self) -> bool {
        false
    }

    /// Checks what depends on the number of maps that the world joins: 0 without a map.
    fn validate_on(&self, _maps: usize) -> Checked {
        Ok(())
    }

    /// Checks what depends on the network areas, which may come from a file.
    fn validate_in(&self, _: &Platform) -> Checked {
        Ok(())
    }

    /// Checks a kind of entity against the way in which it shares the world out.
    fn validate_entities(&self, _: &EntityKind) -> Checked {
        Ok(())
    }

    /// Whether it sends updates by IP multicast.
    fn multicasts(&self) -> bool {
        false
    }

    /// Its own settings that take effect at a set time, with that time.
    fn schedule(&self) -> Vec<(String, f64)> {
        Vec::new()
    }

    /// Whether its players' connections end at other machines than their hosts.
    fn has_proxies(&self) -> bool {
        false
    }

    /// The hosts of all tiers that a run of this many players can have, if that is known beforehand.
    fn most_hosts(&self, _players: u64) -> Option<u64> {
        None
    }

    fn footprint(&self, players: u64) -> Footprint;

    /// Makes the first partition of the world's players.
    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError>;
}

/// An architecture at work. It says who sends what to whom, and knows nothing of queues, headers, loss or delay.
///
/// [`Self::route`] is the definition of its traffic. [`Self::count`] and [`Self::trace`] follow from it, slowly; an
/// architecture may replace them with short cuts, which a test holds to the routes.
pub(crate) trait Deployment: Send + Sync {
    /// Follows the world, carries out the last plan, keeps regions and roles, and sends the messages that these take.
    /// Tick 0's players are already placed.
    fn place(
        &mut self,
        tick: &TickStart<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError>;

    fn placement(&self) -> Placement<'_>;

    /// Fills in an empty route, in which every receiver is either delivered to or missed.
    fn route(&self, tick: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route);

    /// Makes `traffic` the sum of all routes, and sends the messages that depend on interest. On entry it has what
    /// interest counted: each player's updates and deliveries at its own host, and the copies by `presence`.
    fn count(&mut self, tick: &Tick<'_>, traffic: &mut Traffic, outbox: &mut Outbox, _: &mut Readings) {
        Router::new(self, *tick).add_up(traffic, &mut outbox.counts);
    }

    /// Gives each sampled delivery the way that its route has. It may send probes too, of which `samples` is plenty.
    fn trace(
        &mut self,
        tick: &Tick<'_>,
        paths: &mut [Path],
        _samples: usize,
        _: &mut Vec<Probe>,
        _: &mut Readings,
    ) {
        let router = Router::new(self, *tick);
        paths.iter_mut().for_each(|path| router.trace(path));
    }

    /// Reacts to the network's report; a balancer makes the next plan here.
    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError>;

    /// Who owns the entities beside players, if hosts share them out by the ground.
    fn ground(&self) -> Option<Ground<'_>> {
        None
    }

    /// Whether it may keep apart players who would hear each other.
    fn hides_pairs(&self) -> bool {
        false
    }

    /// Its failures and recoveries to come, for adding to. `None` if it has no host that can fail.
    fn outages(&mut self, _: &World) -> Option<&mut Outages> {
        None
    }

    /// What its balancer knows, once a report has come.
    fn load_view(&self) -> Option<&LoadView> {
        None
    }

    /// Takes a plan on that view as it would the balancer's.
    fn order(&mut self, _: &World, _: Plan) -> Result<(), BalanceError> {
        Ok(())
    }

    /// Tells the balancer that the last tick is over.
    fn finish(&mut self) -> Result<(), PolicyFailure> {
        Ok(())
    }

    /// The wall-clock time spent inside the balancer.
    fn decision_time(&self) -> Duration {
        Duration::ZERO
    }

    /// With fleets: how each network area has been served since the warm-up, and what its fleet has cost.
    fn areas(&self, _: &Platform) -> BTreeMap<String, AreaService> {
        BTreeMap::new()
    }

    /// The regions in use.
    fn regions(&self) -> Vec<RegionReport>;
}

/// Times within a microsecond of each other are equal.
pub(super) fn has_come(time_s: f64, due_s: f64) -> bool {
    time_s + 1e-6 >= due_s
}

/// Any moment of this tick.
pub(super) fn any_moment_s(world: &World, random: &mut Stream) -> f64 {
    world.time_s() + unit(random) / world.tick_hz()
}

/// The whole number of ticks, at least one, that is nearest to a time.
pub(super) fn ticks_in(seconds: f64, world: &World) -> u32 {
    ((seconds * world.tick_hz()).round() as u32).max(1)
}

/// When a crash in this tick will be noticed. A part of a tick is rounded up or down at random, so that the mean is right.
pub(super) fn noticed_s(world: &World, timeout_s: f64) -> f64 {
    const ROUNDING: Purpose = Purpose::named("rounding of a crash's timeout");
    world.time_s() + timeout_s - ROUNDING.unit(world.seed(), 0, world.tick()) * (1.0 / world.tick_hz() - 4e-6)
}
