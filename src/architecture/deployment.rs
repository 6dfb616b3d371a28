//! What the tick asks of an architecture.

use std::ops::Range;
use std::time::Duration;

use super::{HostingSettings, Outages};
use crate::balance::{Balancer, Policy, PolicyFailure};
use crate::hosting::{
    Hardware, Hearing, Host, HostId, HostReport, Path, PlanError, Presence, RegionId, Seats, Traffic,
};
use crate::interest::Listener;
use crate::metrics::{Metric, Readings};
use crate::network::Network;
use crate::validate::Checked;
use crate::world::World;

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
pub(crate) type Preview<'a> = dyn Fn(&Seats, Option<&Presence>, usize) -> Hearing + 'a;

/// What an architecture is built from.
pub(crate) struct DeploymentSpec<'a> {
    pub seed: u64,
    /// At tick 0.
    pub world: &'a World,
    pub network: &'a Network,
    pub hardware: &'a Hardware,
    pub hosting: &'a HostingSettings,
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

/// What the stages of one tick share.
pub(crate) struct Tick<'a> {
    pub world: &'a World,
    pub network: &'a Network,
    /// Still the last tick's while players are placed.
    pub listener: &'a Listener,
    pub traffic: &'a mut Traffic,
    pub readings: &'a mut Readings,
}

impl Tick<'_> {
    /// Records the utilisation of the busiest of some hosts, once the network has carried the tick.
    pub(super) fn record_busiest(&mut self, metric: Metric, hosts: Range<HostId>) {
        let reports = &self.network.reports()[hosts.start as usize..hosts.end as usize];
        self.readings.ratio(metric, reports.iter().map(HostReport::busiest).fold(0.0, f64::max), 1.0);
    }
}

/// An architecture's settings.
pub(crate) trait Blueprint {
    /// `most_players` is unknown for a trace until it has been read.
    fn validate(&self, most_players: Option<u64>) -> Checked;

    /// The balancer used unless the scenario names one; `None` if there are no regions to balance.
    fn default_policy(&self) -> Option<Policy>;

    /// Every player is its own host, so interest must be a radius, and there is no other host to fail.
    fn is_serverless(&self) -> bool {
        false
    }

    /// The hosts of all tiers that a run of this many players can have, if that is known beforehand.
    fn most_hosts(&self, _players: u64) -> Option<u64> {
        None
    }

    /// Makes the first partition of the world's players.
    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError>;
}

/// An architecture at work.
pub(crate) trait Deployment: Send {
    /// Follows the world, carries out the last plan, and keeps regions and roles. It leaves a new sheet in
    /// `tick.traffic` for each host, charged with the control messages, unless all players host and `route` does so.
    /// Tick 0's players are already placed.
    fn place(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError>;

    fn hosts(&self) -> &[Host];

    fn seats(&self) -> &Seats;

    /// The seats as the network sees them: each player at the host that holds its connection.
    fn connections(&self) -> &Seats {
        self.seats()
    }

    /// Which hosts have players in which cells, if interest is to count the copies between hosts.
    fn presence(&self) -> Option<&Presence>;

    /// Adds the architecture's own traffic to what interest has counted, and gives each sampled delivery its hosts.
    fn route(&mut self, tick: &mut Tick<'_>, paths: &mut [Path]);

    /// Reacts to how the network fared; a balancer makes the next plan here.
    fn balance(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError>;

    /// Whether it may keep apart players who would hear each other.
    fn hides_pairs(&self) -> bool {
        false
    }

    /// Tells the balancer that the last tick is over.
    fn finish(&mut self) -> Result<(), PolicyFailure> {
        Ok(())
    }

    /// The wall-clock time spent inside the balancer.
    fn decision_time(&self) -> Duration {
        Duration::ZERO
    }

    /// The regions in use.
    fn regions(&self) -> Vec<RegionReport>;
}

/// Times within a microsecond of each other are equal.
pub(super) fn has_come(time_s: f64, due_s: f64) -> bool {
    time_s + 1e-6 >= due_s
}
