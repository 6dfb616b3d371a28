//! Making a run from a scenario.

use std::sync::Arc;

use fearless_simd::{Level, Simd};

use super::outlook::{Outlook, drift_test};
use super::stopwatch::Stopwatch;
use super::{Simulation, SimulationError};
use crate::Scenario;
use crate::architecture::{Blueprint, DeploymentSpec, Outages};
use crate::balance::{Balancer, Bound, Recovery};
use crate::hosting::{Assignment, Outbox, Presence, Traffic};
use crate::interest::{Entities, Listener, Scene};
use crate::metrics::{Readings, Totals};
use crate::network::Network;
use crate::platform::Platform;
use crate::validate::under;
use crate::world::{MobilityModel, World};

/// A limit on the vector instructions that a run uses. Results do not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorWidth {
    /// Only what every processor of this kind has.
    Baseline,
    /// At most 128 bits.
    Bits128,
    /// At most 256 bits.
    Bits256,
    /// The widest that this processor has.
    #[default]
    Widest,
}

impl VectorWidth {
    fn level(self) -> Level {
        let widest = Level::new();
        match self {
            Self::Baseline => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Self::Bits128 => widest.as_sse4_2().map_or(widest, Simd::level),
            #[cfg(target_arch = "x86_64")]
            Self::Bits256 => widest.as_avx2().map_or(widest, Simd::level),
            _ => widest,
        }
    }
}

/// A run with parts that a scenario cannot name.
#[must_use]
pub struct SimulationBuilder<'a> {
    scenario: &'a Scenario,
    pub(super) blueprint: &'a dyn Blueprint,
    balancer: Option<Box<dyn Balancer>>,
    mobility: Option<Box<dyn MobilityModel>>,
    width: VectorWidth,
}

impl Simulation {
    /// Checks a scenario, reads its files, and makes its players and their first partition.
    pub fn new(scenario: &Scenario) -> Result<Self, SimulationError> {
        Self::builder(scenario).build()
    }

    /// Starts on a run with parts that a scenario cannot name.
    pub fn builder(scenario: &Scenario) -> SimulationBuilder<'_> {
        let blueprint = scenario.architecture.blueprint();
        SimulationBuilder {
            scenario,
            blueprint,
            balancer: None,
            mobility: None,
            width: VectorWidth::default(),
        }
    }
}

impl SimulationBuilder<'_> {
    /// A policy of your own, in place of the scenario's.
    pub fn balancer(self, balancer: Box<dyn Balancer>) -> Self {
        Self { balancer: Some(balancer), ..self }
    }

    /// A mobility model of your own, in place of the scenario's.
    pub fn mobility(self, model: Box<dyn MobilityModel>) -> Self {
        Self { mobility: Some(model), ..self }
    }

    /// Limits the vector instructions that the run uses.
    pub fn vector_width(self, width: VectorWidth) -> Self {
        Self { width, ..self }
    }

    /// Checks the scenario, reads its files, and makes its players and their first partition.
    pub fn build(self) -> Result<Simulation, SimulationError> {
        let (scenario, level) = (self.scenario, self.width.level());
        let (seed, tick_hz, architecture) = (scenario.seed, scenario.time.tick_hz, &scenario.architecture);
        scenario.validate()?;
        scenario.ensure_plugged_in(self.balancer.is_some(), self.mobility.is_some())?;
        let own_balancer = self.balancer.is_some() && scenario.policy().is_some();
        let plugged_in = [own_balancer.then_some("balancer"), self.mobility.is_some().then_some("mobility")];
        let mut notes = Vec::new();
        let outages = Outages::new(&scenario.hosting.failures, seed, &mut notes)?;
        let mut settings = scenario.network.clone();
        if self.blueprint.is_serverless() {
            settings.forwarding = crate::platform::Forwarding::Immediate(Default::default());
        }
        let platform =
            Arc::new(Platform::new(seed, &settings, &scenario.hardware, scenario.updates.payload_bytes)?);
        under("architecture", self.blueprint.validate_in(&platform))?;
        let mut network = Network::new(seed, &platform, &scenario.updates, &scenario.time);
        let world = World::with_model(&scenario.world_spec(), level, self.mobility)?;
        under("architecture", self.blueprint.validate(Some(world.nominal_players())))?;

        if let Some(hosts) = self.blueprint.most_hosts(world.nominal_players()) {
            outages
                .at_set_times()
                .iter()
                .try_for_each(|&(_, host, _)| Outages::check_host("hosting.failures", host, hosts))?;
        }
        let sight_m = scenario.interest.sight_m();
        let entities = Entities::new(&scenario.entities, &scenario.world_spec(), &world, &scenario.interest)?;
        let interest = under("interest", scenario.interest.prepare(&world))?;
        let mut notes = [world.notes(), &platform.notes, &notes].concat();
        let policy = scenario.policy();
        if policy.is_none() && (scenario.balancer.is_some() || self.balancer.is_some()) {
            notes
                .push(format!("{} has no regions to balance, so `balancer` is ignored", architecture.name()));
        }
        if self.blueprint.is_serverless() && scenario.network.batched().is_some() {
            notes.push(format!(
                "{} has no host that passes updates on to players, so network.forwarding has no effect",
                architecture.name()
            ));
        }
        if scenario.network.server_loop().is_some() && !self.blueprint.is_pool() {
            notes.push(format!("only dedicated servers that host players run the loop of network.forwarding; the peers of {} pass updates on at once", architecture.name()));
        }
        let outlook = Outlook::new(scenario, &outages, &mut notes);
        let preview = |assignment: &Assignment, presence: Option<&Presence>, hosts: usize| {
            let mut listener = Listener::new(&interest, seed);
            let mut traffic = Traffic::default();
            traffic.open(hosts);
            let scene = Scene { world: &world, assignment, presence, level };
            listener.listen(&scene, &mut traffic, &mut Readings::new(tick_hz));
            listener.into_audiences()
        };

        let deployment = self.blueprint.deploy(DeploymentSpec {
            seed,
            world: &world,
            platform: &platform,
            hardware: &scenario.hardware,
            hosting: &scenario.hosting,
            play: &scenario.play,
            payload_bytes: scenario.updates.payload_bytes,
            updates_per_s: scenario.updates.send.fixed_rate_hz(tick_hz).unwrap_or(1.0),
            reach_m: scenario.interest.reach_m(),
            warmup_ticks: scenario.time.warmup_ticks(),
            preview: &preview,
            outages,
            balancer: policy.map(|policy| self.balancer.unwrap_or_else(|| policy.start(seed))),
        })?;
        let mut traffic = Traffic::default();
        traffic.open(deployment.placement().hosts.len());
        network.add_hosts(deployment.placement().hosts.len());

        Ok(Simulation {
            scenario: scenario.clone(),
            outbox: Outbox::default(),
            diagnosis: super::diagnosis::Diagnosis::new(scenario),
            entities,
            sight_m,
            world,
            platform,
            deployment,
            listener: Listener::new(&interest, seed),
            network,
            level,
            ticks: scenario.time.ticks(),
            warmup_ticks: scenario.time.warmup_ticks(),
            ticks_done: 0,
            recovery: Recovery::new(tick_hz, scenario.time.warmup_ticks()),
            bound: Bound::new(tick_hz),
            totals: Totals::new(tick_hz),
            drift: drift_test(scenario, &outlook),
            outlook,
            state_hash: 0,
            notes: notes.iter().map(|note| scenario.without_folders(note)).collect(),
            plugged_in: plugged_in.into_iter().flatten().map(String::from).collect(),
            stopwatch: Stopwatch::new(),
            traffic,
            paths: Vec::new(),
            readings: Readings::new(tick_hz),
        })
    }
}
