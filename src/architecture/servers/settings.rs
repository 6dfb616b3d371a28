//! The settings of the server architectures.

use serde::{Deserialize, Serialize};

use super::design::{Design, Sharing};
use super::{
    DatabaseTier, InstancedMap, Instancing, Migration, Overload, ProxyTier, ServerChoice, ServerPrices,
    Servers, ShardZones,
};
use crate::balance::Policy;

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
