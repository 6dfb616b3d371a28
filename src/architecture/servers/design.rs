//! What every server architecture comes down to.

use super::{
    Borders, DatabaseTier, Fleets, InstancedMap, Instancing, Migration, Overload, ProxyTier, ServerChoice,
    ServerPrices, Servers, ShardZones,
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
pub(super) struct Design<'a> {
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
    pub multicast: bool,
    /// With either, `servers` does not say how many there are.
    pub zones: Option<ShardZones>,
    pub fleets: Option<&'a Fleets>,
}

impl Design<'_> {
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
            multicast: false,
            zones: None,
            fleets: None,
        }
    }

    /// The most that it has at once, without a dungeon's or those of other tiers.
    pub(super) fn game_servers(&self, players: u64) -> u64 {
        match self.fleets {
            Some(fleets) => fleets.fleets.iter().map(|fleet| fleet.servers.count(players)).sum(),
            None => {
                self.servers.count(players).saturating_mul(self.zones.map_or(1, |zones| zones.count.into()))
            }
        }
    }
}
