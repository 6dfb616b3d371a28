//! The settings of a run, composed from those of each stage.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, Failure, HostingSettings, Outages, Play};
use crate::balance::Policy;
use crate::hosting::Hardware;
use crate::interest::Interest;
use crate::platform::{Framing, NetworkSettings, Platform, homes};
use crate::validate::{Invalid, require, under};
use crate::world::{
    EntityKind, Event, KINDS, Map, Mobility, PlayerSettings, TimeSettings, UpdateSettings, WorldSettings,
    WorldSpec,
};

/// Everything that decides a run's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// Free text, shown in reports.
    pub name: String,
    /// Every random draw follows from it.
    pub seed: u64,
    /// How long the run is, and how fine its ticks.
    pub time: TimeSettings,
    /// The world's size and its cells.
    pub world: WorldSettings,
    /// How many play, and for how long.
    pub players: PlayerSettings,
    /// How they move.
    pub mobility: Mobility,
    /// Entities beside players, which need `network.forwarding: Loop`.
    pub entities: Vec<EntityKind>,
    /// What happens at set times.
    pub events: Vec<Event>,
    /// What players send, and when.
    pub updates: UpdateSettings,
    /// Who hears an update.
    pub interest: Interest,
    /// Who hosts the players.
    pub architecture: Architecture,
    /// The load-balancing policy; `None` for the architecture's own default.
    pub balancer: Option<Policy>,
    /// What regions cost to keep, and which hosts fail.
    pub hosting: HostingSettings,
    /// Optimistic clients, clocks and cheating.
    pub play: Play,
    /// The machines of servers and players.
    pub hardware: Hardware,
    /// How packets travel.
    pub network: NetworkSettings,
    /// From `hexpeer calibrate`: settings, each with the factors on its value that the load tests leave open. The nth
    /// factors of all belong together. Only `capacity` uses them, for its range.
    pub plausible: Vec<(String, Vec<f64>)>,
    /// In a run's stored scenario: `balancer` or `mobility`, if a part of your own took its place. It then runs only
    /// with such a part again, or once that field has been set anew.
    pub plugged_in: Vec<String>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            name: String::new(),
            seed: 1,
            time: TimeSettings::default(),
            world: WorldSettings::default(),
            players: PlayerSettings::default(),
            mobility: Mobility::default(),
            entities: Vec::new(),
            events: Vec::new(),
            plausible: Vec::new(),
            updates: UpdateSettings::default(),
            interest: Interest::default(),
            architecture: Architecture::default(),
            balancer: None,
            hosting: HostingSettings::default(),
            play: Play::default(),
            hardware: Hardware::default(),
            network: NetworkSettings::default(),
            plugged_in: Vec::new(),
        }
    }
}

impl Scenario {
    /// Checks every setting, without reading a file or allocating anything big.
    pub fn validate(&self) -> Result<(), Invalid> {
        under("hardware", self.hardware.validate())?;
        Platform::validate(&self.network, &self.hardware)?;
        self.world_spec().validate()?;
        under("interest", self.interest.validate())?;
        under("architecture", self.architecture.blueprint().validate(self.world_spec().most_players()))?;
        self.validate_map()?;
        let is_routable = matches!(self.interest, Interest::Radius(_) | Interest::Visible(_))
            || !self.architecture.blueprint().is_serverless();
        require(is_routable, "interest", || {
            format!(
                "must be Radius or Visible with {}, whose peers find each other by distance",
                self.architecture.name()
            )
        })?;
        self.balancer.iter().try_for_each(|policy| under("balancer", policy.validate()))?;
        under("hosting", self.hosting.validate())?;
        let can_fail = self.hosting.failures.is_empty() || !self.architecture.blueprint().is_serverless();
        require(can_fail, "hosting.failures", || {
            let name = self.architecture.name();
            format!(
                "cannot strike {name}, which has no hosts but its players; use players.crash_share or a Disconnect event"
            )
        })?;
        // A trace's players, and so its servers, are known only once it has been read.
        let hosts = self
            .world_spec()
            .most_players()
            .and_then(|_| self.architecture.blueprint().most_hosts(self.players.count));
        for (at, failure) in self.hosting.failures.iter().enumerate() {
            if let (Failure::At(outage), Some(hosts)) = (failure, hosts) {
                Outages::check_host(&format!("hosting.failures.{at}.host"), outage.host, hosts)?;
            }
        }
        self.validate_loop()?;
        self.validate_multicast()?;
        under("play", self.play.validate(self.architecture.blueprint()))?;
        let draws = self.plausible.first().map_or(1, |(_, factors)| factors.len());
        let is_sound =
            |factors: &[f64]| factors.len() == draws && factors.iter().all(|it| (0.0..=1e12).contains(it));
        require(draws > 0 && self.plausible.iter().all(|(_, factors)| is_sound(factors)), "plausible", || {
            "must give every setting the same number of factors, none below 0".into()
        })
    }

    fn validate_multicast(&self) -> Result<(), Invalid> {
        let (network, most_bytes) = (&self.network, Framing::new(&self.network).most_payload_bytes);
        let refuse = |is_fault: bool, reason: String| {
            require(
                !is_fault || !self.architecture.blueprint().multicasts(),
                "architecture.multicast",
                || reason,
            )
        };
        refuse(network.tcp().is_some(), "needs network.transport: Udp()".into())?;
        refuse(
            u64::from(self.updates.payload_bytes) > most_bytes,
            format!("needs updates that fit in one packet: up to {most_bytes} bytes"),
        )?;
        refuse(
            network.areas.iter().any(|area| area.shared_link.is_some()),
            "is not modelled across an area's shared_link".into(),
        )
    }

    fn validate_map(&self) -> Result<(), Invalid> {
        let map = self.world.map.as_ref();
        map.into_iter()
            .try_for_each(|map| map.ensure_apart(self.interest.reach_m().unwrap_or(0.0), "interest"))?;
        under(
            "architecture",
            self.architecture.blueprint().validate_on(map.map_or(0, |map| map.parts().len())),
        )
    }

    fn validate_loop(&self) -> Result<(), Invalid> {
        let (blueprint, has_loop, kinds) =
            (self.architecture.blueprint(), self.network.server_loop().is_some(), self.entities.len());
        require(!has_loop || self.interest.is_mutual(), "interest", || {
            "must let a player hear all who hear it, once, under network.forwarding: Loop; use Radius, and the loop's budget_bytes to thin it".into()
        })?;
        require(!has_loop || !blueprint.has_proxies(), "architecture.proxies", || {
            "cannot pass on snapshots; remove them, or network.forwarding: Loop".into()
        })?;
        let is_simulated =
            self.network.server_loop().is_some_and(|it| it.state == crate::platform::LoopState::Simulated);
        require(!is_simulated || !blueprint.lowers_rate(), "architecture.overload", || {
            "LowerRate saves nothing where a loop sends everyone in every tick; such a loop slows by itself, and budget_bytes thins it".into()
        })?;
        require(kinds == 0 || has_loop && blueprint.is_pool(), "entities", || {
            "need servers to simulate them: network.forwarding: Loop, on ClientServer, Zoned, Mirrored, Sharded or Fleets".into()
        })?;
        require(kinds < KINDS, "entities", || format!("has {kinds} kinds; allowed: up to {}", KINDS - 1))?;
        self.entities.iter().enumerate().try_for_each(|(at, kind)| {
            under(format_args!("entities.{at}"), kind.validate().and(blueprint.validate_entities(kind)))
        })
    }

    /// Refuses to run without a part of the user's own that it was stored with.
    pub(crate) fn ensure_plugged_in(&self, has_balancer: bool, has_mobility: bool) -> Result<(), Invalid> {
        let lacks = |part: &str, has: bool| !has && self.plugged_in.iter().any(|it| it == part);
        require(!lacks("balancer", has_balancer), "plugged_in", || {
            "says that this scenario ran with a policy of your own; give it again with --policy-command, or choose a built-in one with --set balancer=NAME".into()
        })?;
        require(!lacks("mobility", has_mobility), "plugged_in", || {
            "says that this scenario ran with a mobility model of your own; plug it in again, or choose a built-in one with --set mobility=NAME".into()
        })
    }

    /// The policy that a run uses; `None` if the architecture has no regions to balance.
    pub fn policy(&self) -> Option<Policy> {
        self.architecture.default_policy().map(|default| self.balancer.clone().unwrap_or(default))
    }

    /// The files that it names.
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let lists = [
            self.world.map.iter_mut().flat_map(Map::paths_mut).collect(),
            self.players.paths_mut(),
            self.mobility.paths_mut(),
            self.hosting.paths_mut(),
            self.network.paths_mut(),
        ];
        lists.into_iter().flatten().collect()
    }

    pub(crate) fn world_spec(&self) -> WorldSpec<'_> {
        let Self { seed, time, world, players, mobility, events, updates, hardware, .. } = self;
        let (areas, classes) = (&self.network.areas, &hardware.players);
        let homes = areas.iter().any(|area| area.daily.is_some()).then(|| homes(*seed, areas, classes.len()));
        WorldSpec { seed: *seed, time, world, players, mobility, events, updates, classes, homes }
    }
}
