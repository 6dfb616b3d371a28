//! What a scenario may ask of any pool of servers, answered from its design.

use super::design::{Design, Sharing};
use super::pool::Pool;
use super::settings::Pooled;
use super::{Borders, Fleets, Instancing, Migration, Overload, Servers, ShardZones};
use crate::architecture::deployment::{Blueprint, Layout};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::balance::Policy;
use crate::platform::Platform;
use crate::validate::{Checked, require, under, within};
use crate::world::EntityKind;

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
