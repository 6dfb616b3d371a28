//! Making a pool's machines, and the parts that its design asks for.

use super::{
    Copies, Corrector, Databases, Dungeon, Governor, Lobby, Machines, Migrator, PartyWatch, PlayTime, Pool,
    Proxies, Replicas, Runners, Scaler, Seating, Sharing, Sites, Stalls,
};
use crate::architecture::servers::design::Design;
use crate::architecture::servers::{Overload, Servers};
use crate::architecture::{BalanceError, DeploymentSpec};
use crate::hosting::HostId;

impl Pool {
    pub(crate) fn new(design: Design<'_>, mut spec: DeploymentSpec<'_>) -> Result<Self, BalanceError> {
        let DeploymentSpec { seed, world, hardware, hosting, play, .. } = spec;
        let (sharing, count) = (design.sharing, |servers: Servers| servers.count(world.nominal_players()));
        let zone_servers = design.game_servers(world.nominal_players()) as HostId;
        let servers = u64::from(zone_servers) + design.dungeon.map_or(0, |it| count(it.servers));
        let mut machines = Machines::new(servers, hardware, hosting.crash_timeout_s);
        let mut dungeon = design.dungeon.map(|rules| Dungeon::new(rules, zone_servers, &mut machines));
        let proxies =
            design.proxies.map(|tier| Proxies::new(machines.add_tier(count(tier.servers), hardware)));
        let databases = design.database.map(|tier| {
            let ids = machines.add_tier(count(tier.servers), hardware);
            Databases::new(tier, ids, &mut machines, &spec)
        });
        let sites = design.fleets.map(|fleets| Sites::new(fleets, &mut machines, &mut spec));
        let pools = match &sites {
            Some(sites) => {
                sites.bases.iter().map(|base| (base.servers, base.ids.clone(), base.demand)).collect()
            }
            None => vec![(design.servers, 0..zone_servers, world.len() as f64)],
        };
        let scaler = |(servers, ids, players)| match servers {
            Servers::Elastic(rules) => Some(Scaler::new(rules, ids, players, &spec, &mut machines)),
            _ => None,
        };
        let scalers: Vec<Scaler> = pools.into_iter().filter_map(scaler).collect();
        let times_play = sharing == Sharing::Mirrors
            || sites.is_some()
            || play.optimistic.is_some()
            || scalers.iter().any(Scaler::heeds_play_time);
        Ok(Self {
            sharing,
            prices: design.prices,
            control_bytes: hosting.control_bytes.into(),
            state_bytes: hosting.handoff_bytes.into(),
            unserved_players: 0.0,
            handing_until_s: vec![0.0; machines.game().len()],
            stalls: Stalls::default(),
            parties: PartyWatch::default(),
            multicasts: design.multicast,
            scalers,
            sites,
            corrector: play.optimistic.map(Corrector::new),
            runners: Runners::new(&spec),
            replicas: (sharing == Sharing::Mirrors).then(|| Replicas::new(&machines, hosting)),
            play_time: times_play.then(PlayTime::default),
            migrator: design.migration.map(|rule| Migrator::new(rule, &spec)),
            copies: design.instancing.map(|instancing| Copies::new(instancing, world)),
            governor: Governor::new(design.overload, machines.game().len(), !sharing.is_walled(), seed),
            lobby: if let Overload::LoginQueue(queue) = design.overload {
                Some(Lobby::new(
                    queue,
                    design.choice.is_some() && !design.keep_parties && design.zones.is_none(),
                ))
            } else {
                None
            },
            proxies,
            databases,
            seating: Seating::new(&design, &mut machines, dungeon.as_mut(), &mut spec)?,
            dungeon,
            zone_servers,
            machines,
            outages: spec.outages,
        })
    }
}
