//! What every server architecture comes down to.

use super::{
    Borders, DatabaseTier, InstancedMap, Instancing, Migration, Overload, ProxyTier, ServerChoice,
    ServerPrices, Servers,
};

/// How the servers of a pool share the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sharing {
    Zones(Borders),
    Mirrors,
    Shards,
}

impl Sharing {
    /// Players of different servers cannot see each other.
    pub(super) fn is_walled(self) -> bool {
        matches!(self, Self::Zones(Borders::Hard(_)) | Self::Shards)
    }
}

/// A pool, with every option that some architecture offers.
#[derive(Clone, Copy)]
pub(super) struct Design {
    pub sharing: Sharing,
    pub servers: Servers,
    pub overload: Overload,
    pub prices: ServerPrices,
    /// `None` where the balancer seats the players.
    pub choice: Option<ServerChoice>,
    pub keep_parties: bool,
    pub migration: Option<Migration>,
    pub instancing: Option<Instancing>,
    pub dungeon: Option<InstancedMap>,
    pub proxies: Option<ProxyTier>,
    pub database: Option<DatabaseTier>,
}

impl Design {
    pub(super) fn new(sharing: Sharing, servers: Servers, overload: Overload, prices: ServerPrices) -> Self {
        let (choice, keep_parties, migration, instancing, dungeon, proxies, database) = Default::default();
        Self {
            sharing,
            servers,
            overload,
            prices,
            choice,
            keep_parties,
            migration,
            instancing,
            dungeon,
            proxies,
            database,
        }
    }
}
