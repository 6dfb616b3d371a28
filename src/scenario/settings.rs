//! The settings of a run, composed from those of each stage.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, Failure, HostingSettings, Outages};
use crate::balance::Policy;
use crate::hosting::Hardware;
use crate::interest::Interest;
use crate::platform::{NetworkSettings, Platform};
use crate::validate::{Invalid, require, under};
use crate::world::{Event, Mobility, PlayerSettings, TimeSettings, UpdateSettings, WorldSettings, WorldSpec};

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
    /// The machines of servers and players.
    pub hardware: Hardware,
    /// How packets travel.
    pub network: NetworkSettings,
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
            events: Vec::new(),
            updates: UpdateSettings::default(),
            interest: Interest::default(),
            architecture: Architecture::default(),
            balancer: None,
            hosting: HostingSettings::default(),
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
        self.world_spec().validate()?;
        under("interest", self.interest.validate())?;
        under("architecture", self.architecture.blueprint().validate(self.world_spec().most_players()))?;
        let is_routable =
            matches!(self.interest, Interest::Radius(_)) || !self.architecture.blueprint().is_serverless();
        require(is_routable, "interest", || {
            format!(
                "must be Radius with {}, whose peers find each other by distance",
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
        Platform::validate(&self.network, &self.hardware)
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
            self.players.paths_mut(),
            self.mobility.paths_mut(),
            self.hosting.paths_mut(),
            self.network.paths_mut(),
        ];
        lists.into_iter().flatten().collect()
    }

    pub(crate) fn world_spec(&self) -> WorldSpec<'_> {
        let Self { seed, time, world, players, mobility, events, updates, hardware, .. } = self;
        WorldSpec { seed: *seed, time, world, players, mobility, events, updates, classes: &hardware.players }
    }
}
