//! The settings of a run, composed from those of each stage.

use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, HostingSettings, Play};
use crate::balance::Policy;
use crate::hosting::Hardware;
use crate::interest::Interest;
use crate::platform::{NetworkSettings, homes};
use crate::world::{
    EntityKind, Event, Mobility, PlayerSettings, TimeSettings, UpdateSettings, WorldSettings, WorldSpec,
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
    /// The policy that a run uses; `None` if the architecture has no regions to balance.
    pub fn policy(&self) -> Option<Policy> {
        self.architecture.default_policy().map(|default| self.balancer.clone().unwrap_or(default))
    }

    pub(crate) fn world_spec(&self) -> WorldSpec<'_> {
        let Self { seed, time, world, players, mobility, events, updates, hardware, .. } = self;
        let (areas, classes) = (&self.network.areas, &hardware.players);
        let homes = areas.iter().any(|area| area.daily.is_some()).then(|| homes(*seed, areas, classes.len()));
        WorldSpec { seed: *seed, time, world, players, mobility, events, updates, classes, homes }
    }
}
