//! The settings of fleets in several regions, which is how studios deploy today.

use serde::{Deserialize, Serialize};

use super::design::{Design, Sharing};
use super::settings::Pooled;
use super::{LoginQueue, Overload, ServerChoice, ServerPrices, Servers};
use crate::platform::Platform;
use crate::validate::{Checked, Invalid, positive, require, under, within};

const MOST_FLEETS: usize = 256;

/// Each server is a shard. A login goes to the emptiest server of the nearest fleet with room, and waits if there is
/// none. So do the players of a server that fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Fleets {
    /// At most one in each network area. Their servers are numbered in this order.
    pub fleets: Vec<Fleet>,
    /// The players at which `hardware.server` is full. A server of another scale takes them in proportion.
    pub players_per_server: u32,
    /// The longest round trip that counts towards `within_target_share`.
    pub target_ms: f64,
    /// How often a player that has spilled over looks for room at a nearer fleet, as between matches.
    pub return_s: f64,
}

/// The servers in one network area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Fleet {
    /// The name of one of `network.areas`, or of a site of the latency file. Empty: the first area.
    pub area: String,
    /// Its pool. `PerPlayers` goes by all of `players.count`, and `Elastic` by those who are here or would be.
    pub servers: Servers,
    /// What its servers and their traffic cost.
    pub prices: ServerPrices,
    /// The times at which all its servers are down, as `(fail_s, recover_s)`.
    pub down_s: Vec<(f64, f64)>,
}

impl Default for Fleets {
    fn default() -> Self {
        Self { fleets: vec![Fleet::default()], players_per_server: 5000, target_ms: 80.0, return_s: 60.0 }
    }
}

impl Default for Fleet {
    fn default() -> Self {
        Self {
            area: String::new(),
            servers: Servers::PerPlayers(5000),
            prices: ServerPrices::default(),
            down_s: Vec::new(),
        }
    }
}

impl Fleet {
    fn validate(&self, players_per_server: u32, most_players: Option<u64>) -> Checked {
        self.servers.validate_any(most_players)?;
        if let Servers::Elastic(elastic) = self.servers {
            require(elastic.players_per_server <= players_per_server, "servers.players_per_server", || {
                format!(
                    "is {}, but a server is full at architecture.players_per_server, {players_per_server}",
                    elastic.players_per_server
                )
            })?;
        }
        for (at, &(fail_s, recover_s)) in self.down_s.iter().enumerate() {
            let field = format!("down_s.{at}");
            within(&field, fail_s, 0.0, 1e12)?;
            require(recover_s > fail_s, &field, || {
                format!("ends at {recover_s} s, which is not after {fail_s} s")
            })?;
        }
        under("prices", self.prices.validate())
    }
}

impl Fleets {
    pub(super) fn validate_fleets(&self, most_players: Option<u64>) -> Checked {
        let count = self.fleets.len();
        require((1..=MOST_FLEETS).contains(&count), "fleets", || {
            format!("has {count} fleets; allowed: 1 to {MOST_FLEETS}")
        })?;
        within("players_per_server", self.players_per_server, 1, u32::MAX)?;
        positive("target_ms", self.target_ms, 1e7)?;
        positive("return_s", self.return_s, 1e9)?;
        let check = |(at, fleet): (usize, &Fleet)| {
            under(format_args!("fleets.{at}"), fleet.validate(self.players_per_server, most_players))
        };
        self.fleets.iter().enumerate().try_for_each(check)
    }

    /// The network area of each fleet.
    pub(super) fn areas(&self, platform: &Platform) -> Result<Vec<usize>, Invalid> {
        require(platform.settings.server_areas.is_empty(), "fleets", || {
            "say where the servers stand, so remove network.server_areas".into()
        })?;
        let (areas, mut found) = (&platform.areas, Vec::new());
        for (at, Fleet { area: name, .. }) in self.fleets.iter().enumerate() {
            let field = format!("fleets.{at}.area");
            let area = if name.is_empty() { Some(0) } else { areas.named(name) }.ok_or_else(|| {
                let some: Vec<_> = (0..areas.list.len().min(8)).map(|area| areas.label(area)).collect();
                Invalid::new(&field, format!("{name:?} is not a network area; the first are {some:?}"))
            })?;
            require(!found.contains(&area), &field, || {
                format!("{:?} has a fleet already", areas.label(area))
            })?;
            found.push(area);
        }
        Ok(found)
    }

    pub(super) fn outage_times(&self) -> Vec<(String, f64)> {
        let mut times = Vec::new();
        for (nth, fleet) in self.fleets.iter().enumerate() {
            for (at, &(fail_s, recover_s)) in fleet.down_s.iter().enumerate() {
                times.extend(
                    [(0, fail_s), (1, recover_s)]
                        .map(|(end, at_s)| (format!("fleets.{nth}.down_s.{at}.{end}"), at_s)),
                );
            }
        }
        times
    }
}

impl Pooled for Fleets {
    fn design(&self) -> Design<'_> {
        let queue = Overload::LoginQueue(LoginQueue { players_per_server: self.players_per_server });
        Design {
            choice: Some(ServerChoice::Nearest),
            fleets: Some(self),
            ..Design::new(Sharing::Shards, Servers::Fixed(1), queue, ServerPrices::default())
        }
    }
}
