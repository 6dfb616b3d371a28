//! A pool of dedicated servers, and the order in which its parts act in a tick. Client/server is a pool of one.

use std::time::Duration;

use super::choice::Chooser;
use super::database::Databases;
use super::design::{Design, Sharing};
use super::elastic::Scaler;
use super::fleet::{Fleet, Health, Member};
use super::instancing::Copies;
use super::login_queue::Lobby;
use super::messages::Protocol;
use super::migration::Migrator;
use super::mirrors::Replicas;
use super::overload::Governor;
use super::parties::PartyWatch;
use super::proxies::Proxies;
use super::seating::Seating;
use super::stalls::Stalls;
use super::{Borders, Overload, ServerPrices, Servers, losses, mirrors, sight};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Outages, RegionReport, Tick};
use crate::balance::PolicyFailure;
use crate::hosting::{Host, HostId, Messages, Path, Presence, Seats};
use crate::metrics::catalogue::hosting::{FAILOVERS, HOSTS_MEAN, MERGES, SPLITS};
use crate::metrics::catalogue::network::{HOST_TO_HOST_BYTES_PER_S, SERVER_OUT_BYTES_PER_S};
use crate::metrics::catalogue::servers::{WAITING_SHARE, WITHHELD_SHARE};
use crate::network::Load;

pub(super) struct Pool {
    sharing: Sharing,
    seed: u64,
    prices: ServerPrices,
    /// A control message, and a player's state.
    messages: [Messages; 2],
    fleet: Fleet,
    outages: Outages,
    seating: Seating,
    stalls: Stalls,
    parties: PartyWatch,

    scaler: Option<Scaler>,
    replicas: Option<Replicas>,
    migrator: Option<Migrator>,
    copies: Option<Copies>,
    governor: Option<Governor>,
    lobby: Option<Lobby>,
    proxies: Option<Proxies>,
    databases: Option<Databases>,
}

impl Pool {
    pub(super) fn new(design: Design, mut spec: DeploymentSpec<'_>) -> Result<Self, BalanceError> {
        let DeploymentSpec { seed, world, hardware, hosting, .. } = spec;
        let (sharing, count) = (design.sharing, |servers: Servers| servers.count(world.nominal_players()));
        let mut fleet = Fleet::new(count(design.servers), hardware, hosting.crash_timeout_s);
        let proxies = design.proxies.map(|tier| Proxies::new(fleet.add_tier(count(tier.servers), hardware)));
        let databases = design.database.map(|tier| {
            let ids = fleet.add_tier(count(tier.servers), hardware);
            Databases::new(tier, ids, &mut fleet, &spec)
        });
        let scaler = match design.servers {
            Servers::Elastic(rules) => Some(Scaler::new(rules, world, spec.warmup_ticks, &mut fleet)),
            _ => None,
        };
        let chooser = design.choice.map(|choice| Chooser::new(choice, design.keep_parties, seed, hardware));
        Ok(Self {
            sharing,
            seed,
            prices: design.prices,
            messages: [hosting.control_bytes, hosting.handoff_bytes].map(|bytes| Messages::of(1, bytes)),
            stalls: Stalls::default(),
            parties: PartyWatch::default(),
            scaler,
            replicas: (sharing == Sharing::Mirrors).then(|| Replicas::new(&fleet, hosting)),
            migrator: design.migration.map(|rule| Migrator::new(rule, &spec)),
            copies: design.instancing.map(|instancing| Copies::new(instancing, world)),
            governor: Governor::new(design.overload, fleet.game().len(), !sharing.is_walled(), seed),
            lobby: if let Overload::LoginQueue(queue) = design.overload {
                Some(Lobby::new(queue, design.choice.is_some() && !design.keep_parties))
            } else {
                None
            },
            proxies,
            databases,
            seating: Seating::new(design, chooser, &fleet, &mut spec)?,
            fleet,
            outages: spec.outages,
        })
    }

    /// Moves players off the servers that are lost or given back, and onto those that are new or recovered.
    fn follow_fleet(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        let Self { fleet, seating, .. } = self;
        for id in fleet.follow_outages(&mut self.outages, tick.world.time_s()) {
            seating.welcome_back(tick, fleet, id);
        }
        if let Some(scaler) = &mut self.scaler {
            let resized = scaler.resize(tick, fleet, &seating.territory.players);
            resized.ready.into_iter().for_each(|id| seating.welcome(tick, fleet, id));
            resized.ending.into_iter().try_for_each(|id| seating.evacuate(tick, fleet, id))?;
        }
        tick.readings.count(FAILOVERS, 0);
        // A shard's players exist nowhere else, so they wait for it.
        while self.sharing != Sharing::Shards
            && let Some(id) = fleet.next_to_evacuate(0..fleet.game().len() as HostId)
        {
            seating.evacuate(tick, fleet, id)?;
            tick.readings.count(FAILOVERS, 1);
        }
        Ok(())
    }

    /// Decides who can see whom, and whose updates get through.
    fn gate(&mut self, tick: &mut Tick<'_>) {
        let territory = &mut self.seating.territory;
        self.lobby.iter_mut().for_each(|lobby| lobby.admit(tick, &self.fleet, territory));
        let entering = self.lobby.as_ref().map_or(&tick.world.edits().arrived, |lobby| &lobby.admitted);
        self.copies.iter_mut().for_each(|copies| copies.follow(tick, entering, &mut self.stalls));
        let walled_servers = self.sharing.is_walled().then_some(self.fleet.game().len() as u32);
        sight::assign_layers(tick.world, walled_servers, self.copies.as_ref(), &mut territory.seats);
        self.governor.iter_mut().for_each(|governor| governor.gate(tick, territory));
        self.lobby.iter().for_each(|lobby| lobby.gate(tick.world, &mut territory.seats));
        self.parties.record(tick.world, &territory.seats, tick.readings);
        // These are 0, and not null, under the other rules, so that one requirement can judge every pool.
        tick.readings.ratio(WITHHELD_SHARE, 0.0, f64::from(self.governor.is_none()));
        tick.readings.ratio(WAITING_SHARE, 0.0, f64::from(self.lobby.is_none()));
    }

    fn charge(&mut self, tick: &mut Tick<'_>) {
        let ([control, state], territory) = (self.messages, &self.seating.territory);
        self.proxies.iter_mut().for_each(|proxies| proxies.follow(tick, &mut self.fleet, control));
        let (is_mirrored, has_database) = (self.sharing == Sharing::Mirrors, self.databases.is_some());
        let protocol = Protocol { control, state, proxies: self.proxies.as_ref(), is_mirrored, has_database };
        protocol.charge(&territory.changes, &self.fleet, tick.traffic);
        self.replicas.iter_mut().for_each(|replicas| replicas.charge(&self.fleet, territory, tick.traffic));
        self.databases.iter_mut().for_each(|databases| {
            databases.serve(tick, &self.fleet, territory, self.lobby.as_ref(), &mut self.stalls)
        });
    }

    fn bill(&self, tick: &mut Tick<'_>) {
        let tick_s = 1.0 / tick.world.tick_hz();
        let bytes = |metric| tick.readings.value(metric).map_or(0.0, |rate| rate.as_f64() * tick_s);
        let (out, between) = (bytes(SERVER_OUT_BYTES_PER_S), bytes(HOST_TO_HOST_BYTES_PER_S));
        self.prices.record(
            tick.readings,
            self.fleet.rented() * tick_s / 3600.0,
            (out - between).max(0.0),
            between,
        );
    }
}

impl Deployment for Pool {
    fn place(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        tick.traffic.open(self.fleet.hosts.len());
        self.stalls.follow(tick.world);
        self.seating.follow(tick, &self.fleet, self.messages[0])?;
        self.follow_fleet(tick)?;
        if let Some(migrator) = &mut self.migrator {
            migrator.migrate(tick, &self.fleet, &mut self.seating.territory, &mut self.stalls);
        }
        self.gate(tick);
        self.charge(tick);

        self.seating.territory.record(&self.fleet.hosts, tick);
        let tiers = self.fleet.game().len() as HostId..self.fleet.hosts.len() as HostId;
        tick.readings.ratio(HOSTS_MEAN, tiers.filter(|&id| self.fleet.works(id)).count() as f64, 0.0);
        [SPLITS, MERGES].into_iter().for_each(|metric| tick.readings.count(metric, 0));
        Ok(())
    }

    fn hosts(&self) -> &[Host] {
        &self.fleet.hosts
    }

    fn seats(&self) -> &Seats {
        &self.seating.territory.seats
    }

    fn connections(&self) -> &Seats {
        self.proxies.as_ref().map_or(self.seats(), |proxies| &proxies.connections)
    }

    fn presence(&self) -> Option<&Presence> {
        let is_seamless = matches!(self.sharing, Sharing::Zones(Borders::Seamless(_)));
        (is_seamless && self.fleet.game().len() > 1).then_some(&self.seating.territory.presence)
    }

    fn route(&mut self, tick: &mut Tick<'_>, paths: &mut [Path]) {
        let hearing = tick.listener.hearing();
        let (world, territory) = (tick.world, &self.seating.territory);
        if self.sharing == Sharing::Mirrors {
            mirrors::forward(&self.fleet, tick.network.reports(), tick.traffic);
        } else {
            losses::update_border_losses(&self.fleet, tick.network.reports(), tick.traffic);
        }
        self.governor.iter().for_each(|governor| governor.charge(tick.traffic, tick.readings));
        self.seating.charge_for_reports(tick, &self.fleet);
        territory.route(world, paths);
        self.stalls.drop_paths(territory, world, paths);
        if let Some(proxies) = &mut self.proxies {
            let gated = &territory.seats.gated_sends;
            let send_all = gated.is_empty() || self.governor.as_ref().is_some_and(Governor::players_send_all);
            proxies.relay(
                tick,
                &self.fleet,
                &territory.seats,
                if send_all { world.sends() } else { gated },
                hearing,
            );
            proxies.lengthen(paths);
        }
    }

    fn balance(&mut self, tick: &mut Tick<'_>) -> Result<(), BalanceError> {
        let (seats, hearing) = (&self.seating.territory.seats, tick.listener.hearing());
        self.bill(tick);
        self.proxies.iter().for_each(|proxies| proxies.record(tick, &self.fleet, seats));
        self.databases.iter().for_each(|tier| tier.record(tick, &self.fleet, [seats, self.connections()]));
        if self.sharing == Sharing::Mirrors {
            let load =
                Load { world: tick.world, hosts: &self.fleet.hosts, traffic: tick.traffic, seats, hearing };
            mirrors::record_play_time(self.seed, tick.network, &load, &self.stalls, tick.readings);
            self.migrator
                .iter_mut()
                .for_each(|migrator| migrator.sample_queues(tick.network, &load, &self.fleet));
        }
        self.seating.balance(tick, &self.fleet)
    }

    fn hides_pairs(&self) -> bool {
        self.sharing.is_walled() || self.copies.is_some() || self.lobby.is_some()
    }

    fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.seating.finish()
    }

    fn decision_time(&self) -> Duration {
        self.seating.decision_time()
    }

    fn regions(&self) -> Vec<RegionReport> {
        let report = |(id, (member, &players)): (HostId, (&Member, &u32))| RegionReport {
            id,
            players,
            is_served: member.is_sound(),
            has_unnoticed_crash: matches!(member.health, Health::Unnoticed(_)),
            ..RegionReport::default()
        };
        let all = (0..).zip(self.fleet.game().iter().zip(&self.seating.territory.players)).map(report);
        all.filter(|region| region.is_served || region.players > 0).collect()
    }
}
