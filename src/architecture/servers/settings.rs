//! The settings of the server architectures.

use crate::architecture::Footprint;
use serde::{Deserialize, Serialize};

use super::design::{Design, Sharing};
use super::pool::Pool;
use super::{
    DatabaseTier, Fleets, InstancedMap, Instancing, Migration, Overload, ProxyTier, ServerChoice,
    ServerPrices, Servers, ShardZones,
};
use crate::architecture::deployment::{Blueprint, Layout};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec};
use crate::balance::Policy;
use crate::platform::Platform;
use crate::validate::{Checked, require, under, within};
use crate::world::EntityKind;

const DEFAULT_SERVERS: Servers = Servers::PerPlayers(5000);

/// One server for everyone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ClientServer {
    /// What the server does when it has too much work.
    pub overload: Overload,
    /// What it costs.
    pub prices: ServerPrices,
}

/// Each server of a pool owns some cells, and sends the others the updates that their players need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Zoned {
    /// The size of the pool.
    pub servers: Servers,
    /// Whether players see across the borders between servers.
    pub borders: Borders,
    /// Further copies of crowded cells.
    pub instancing: Option<Instancing>,
    /// A map of which each party gets an instance, on servers of its own.
    pub dungeon: Option<InstancedMap>,
    /// Servers that hold the players' connections.
    pub proxies: Option<ProxyTier>,
    /// Servers that hold the players' records.
    pub database: Option<DatabaseTier>,
    /// What a server does when it has too much work.
    pub overload: Overload,
    /// What the servers cost.
    pub prices: ServerPrices,
}

/// What a border between two servers' zones is like.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Borders {
    /// Players see across it.
    Seamless(SeamlessBorders),
    /// Nobody sees across it, and changing server means a pause.
    Hard(HardBorders),
}

/// Seamless borders have no settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SeamlessBorders {}

/// Borders with no sight across them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HardBorders {
    /// The pause on changing server, on top of `hosting.handoff_stall_ms`.
    pub loading_s: f64,
}

/// Every server holds the whole world, and forwards its players' updates to all the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Mirrored {
    /// The size of the pool.
    pub servers: Servers,
    /// The server that a client connects to at first, and when its own is gone.
    pub choice: ServerChoice,
    /// How clients look for a faster server while they play.
    pub migration: Option<Migration>,
    /// Whether a mirror sends each update to all the others as one packet, by IP multicast.
    pub multicast: bool,
    /// What a server does when it has too much work.
    pub overload: Overload,
    /// What the servers cost.
    pub prices: ServerPrices,
}

/// Independent copies of the world, each on one server or on a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sharded {
    /// The number of shards.
    pub servers: Servers,
    /// Several servers for each shard.
    pub zones: Option<ShardZones>,
    /// The shard that a login is sent to.
    pub choice: ServerChoice,
    /// Whether a login goes instead to the shard that its party last joined.
    pub keep_parties: bool,
    /// What a server does when it has too much work.
    pub overload: Overload,
    /// What the servers cost.
    pub prices: ServerPrices,
}

impl Default for Zoned {
    fn default() -> Self {
        let (instancing, dungeon, proxies, database, overload, prices) = Default::default();
        let borders = Borders::Seamless(SeamlessBorders {});
        Self { servers: DEFAULT_SERVERS, borders, instancing, dungeon, proxies, database, overload, prices }
    }
}

impl Default for HardBorders {
    fn default() -> Self {
        Self { loading_s: 3.0 }
    }
}

impl Default for Mirrored {
    fn default() -> Self {
        let (migration, overload, prices) = Default::default();
        Self {
            servers: DEFAULT_SERVERS,
            choice: ServerChoice::RoundRobin,
            migration,
            multicast: false,
            overload,
            prices,
        }
    }
}

impl Default for Sharded {
    fn default() -> Self {
        let (choice, overload, prices) = (ServerChoice::LeastLoaded, Default::default(), Default::default());
        Self { servers: DEFAULT_SERVERS, zones: None, choice, keep_parties: false, overload, prices }
    }
}

/// Settings that come down to a pool of servers.
pub(super) trait Pooled {
    fn design(&self) -> Design<'_>;

    fn policy(&self) -> Option<Policy> {
        None
    }
}

impl Pooled for ClientServer {
    fn design(&self) -> Design<'_> {
        Design::new(
            Sharing::Zones(Borders::Seamless(SeamlessBorders {})),
            Servers::Fixed(1),
            self.overload,
            self.prices,
        )
    }
}

impl Pooled for Zoned {
    fn design(&self) -> Design<'_> {
        let Self { servers, borders, instancing, dungeon, proxies, database, overload, prices } = *self;
        Design {
            instancing,
            dungeon,
            proxies,
            database,
            ..Design::new(Sharing::Zones(borders), servers, overload, prices)
        }
    }

    fn policy(&self) -> Option<Policy> {
        Some(Policy::default_for_servers())
    }
}

impl Pooled for Mirrored {
    fn design(&self) -> Design<'_> {
        let Self { servers, choice, migration, multicast, overload, prices } = *self;
        Design {
            choice: Some(choice),
            migration,
            multicast,
            ..Design::new(Sharing::Mirrors, servers, overload, prices)
        }
    }
}

impl Pooled for Sharded {
    fn design(&self) -> Design<'_> {
        let Self { servers, zones, choice, keep_parties, overload, prices } = *self;
        Design {
            choice: Some(choice),
            keep_parties,
            zones,
            ..Design::new(Sharing::Shards, servers, overload, prices)
        }
    }
}

impl<Settings: Pooled> Blueprint for Settings {
    fn validate(&self, most_players: Option<u64>) -> Checked {
        let design = self.design();
        design.fleets.map_or(Ok(()), |fleets| fleets.validate_fleets(most_players))?;
        design.servers.validate_any(most_players)?;
        under("zones", design.zones.map_or(Ok(()), ShardZones::validate))?;
        require(design.zones.is_none() || !matches!(design.servers, Servers::Elastic(_)), "servers", || {
            "cannot be Elastic with zones; allowed: Fixed(n) or PerPlayers(n)".into()
        })?;
        let servers = design.game_servers(most_players.unwrap_or(0));
        require(
            servers <= Servers::MOST.into(),
            if design.fleets.is_some() { "fleets" } else { "zones" },
            || format!("make {servers} servers; allowed: up to {}", Servers::MOST),
        )?;
        if let Sharing::Zones(Borders::Hard(hard)) = design.sharing {
            within("borders.loading_s", hard.loading_s, 0.0, 1e4)?;
        }
        under("instancing", design.instancing.map_or(Ok(()), Instancing::validate))?;
        under("dungeon", design.dungeon.map_or(Ok(()), |it| it.validate(most_players)))?;
        require(
            design.dungeon.is_none() || !matches!(design.servers, Servers::Elastic(_)),
            "servers",
            || "cannot be Elastic beside a dungeon; allowed: Fixed(n) or PerPlayers(n)".into(),
        )?;
        under("proxies", design.proxies.map_or(Ok(()), |tier| tier.validate(most_players)))?;
        under("database", design.database.map_or(Ok(()), |tier| tier.validate(most_players)))?;
        under("migration", design.migration.map_or(Ok(()), Migration::validate))?;
        under("overload", design.overload.validate())?;
        under("prices", design.prices.validate())
    }

    fn validate_on(&self, maps: usize) -> Checked {
        under("dungeon", self.design().dungeon.map_or(Ok(()), |it| it.validate_on(maps)))
    }

    fn validate_in(&self, platform: &Platform) -> Checked {
        self.design().fleets.map_or(Ok(()), |fleets| fleets.areas(platform).map(drop))
    }

    fn validate_entities(&self, kind: &EntityKind) -> Checked {
        let design = self.design();
        require(
            kind.run_by_players.is_none() || matches!(design.sharing, Sharing::Zones(_)),
            "run_by_players",
            || "needs one copy of each entity, and so ClientServer or Zoned".into(),
        )?;
        require(kind.sleeps || design.zones.is_none(), "sleeps", || {
            "must be true with zones inside shards, whose servers simulate the entities that their players see".into()
        })
    }

    fn multicasts(&self) -> bool {
        self.design().multicast
    }

    fn schedule(&self) -> Vec<(String, f64)> {
        self.design().fleets.map_or_else(Vec::new, Fleets::outage_times)
    }

    fn footprint(&self, players: u64) -> Footprint {
        let design @ Design { dungeon, proxies, database, sharing, .. } = self.design();
        let field = if design.fleets.is_some() { "architecture.fleets" } else { "architecture.servers" };
        let tiers = [
            dungeon.map(|it| (it.servers, "architecture.dungeon.servers")),
            proxies.map(|tier| (tier.servers, "architecture.proxies.servers")),
            database.map(|tier| (tier.servers, "architecture.database.servers")),
        ];
        let tiers = tiers.into_iter().flatten().map(|(servers, field)| (servers.count(players), field));
        let hosts = [(design.game_servers(players), field)].into_iter().chain(tiers).collect();
        Footprint {
            player_bytes: 200,
            cell_bytes: (!matches!(sharing, Sharing::Zones(_))).then_some(12),
            hosts,
        }
    }

    fn default_policy(&self) -> Option<Policy> {
        self.policy()
    }

    fn layout(&self) -> Layout {
        match self.design().sharing {
            Sharing::Zones(_) if self.policy().is_none() => Layout::OneServer,
            Sharing::Zones(_) => Layout::Zones,
            Sharing::Mirrors => Layout::Mirrors,
            Sharing::Shards if self.design().fleets.is_some() => Layout::Fleets,
            Sharing::Shards => Layout::Shards,
        }
    }

    fn is_pool(&self) -> bool {
        true
    }

    fn lowers_rate(&self) -> bool {
        matches!(self.design().overload, Overload::LowerRate(_))
    }

    fn has_proxies(&self) -> bool {
        self.design().proxies.is_some()
    }

    fn most_hosts(&self, players: u64) -> Option<u64> {
        Some(self.footprint(players).hosts.iter().map(|(count, _)| count).sum())
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(Box::new(Pool::new(self.design(), spec)?))
    }
}
