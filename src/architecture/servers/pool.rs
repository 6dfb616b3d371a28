//! A pool of dedicated servers, and the order in which its parts act in a tick. Client/server is a pool of one.

use std::time::Duration;

use super::choice::Chooser;
use super::database::Databases;
use super::design::{Design, Sharing};
use super::dungeon::Dungeon;
use super::elastic::Scaler;
use super::fleet::{Fleet, Health, Member};
use super::instancing::Copies;
use super::login_queue::Lobby;
use super::messages::Protocol;
use super::migration::Migrator;
use super::mirrors::Replicas;
use super::overload::Governor;
use super::parties::PartyWatch;
use super::play_time::PlayTime;
use super::proxies::Proxies;
use super::seating::Seating;
use super::stalls::Stalls;
use super::{Overload, ServerPrices, Servers, sight};
use crate::architecture::regions::{Change, Territory, rank};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Outages, RegionReport, Review, Tick};
use crate::balance::PolicyFailure;
use crate::hosting::{
    Audience, HostId, LoadView, Outbox, Path, Placement, Plan, Probe, Route, Traffic, Update,
};
use crate::interest::Ground;
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::{FAILOVERS, HOSTS_MEAN, MERGES, SPLITS};
use crate::metrics::catalogue::interest::LIST_BYTES_PER_S;
use crate::metrics::catalogue::servers::{WAITING_SHARE, WITHHELD_SHARE};
use crate::world::{PlayerId, Slot, World};

pub(super) struct Pool {
    pub(super) sharing: Sharing,
    prices: ServerPrices,
    control_bytes: u64,
    state_bytes: u64,
    unserved_players: f64,
    /// By server: when it will have sent the states that it is handing over.
    handing_until_s: Vec<f64>,
    pub(super) fleet: Fleet,
    outages: Outages,
    pub(super) seating: Seating,
    pub(super) stalls: Stalls,
    parties: PartyWatch,

    scaler: Option<Scaler>,
    replicas: Option<Replicas>,
    play_time: Option<PlayTime>,
    migrator: Option<Migrator>,
    copies: Option<Copies>,
    dungeon: Option<Dungeon>,
    /// The fleet's first; a dungeon's follow them.
    zone_servers: HostId,
    pub(super) governor: Option<Governor>,
    lobby: Option<Lobby>,
    pub(super) proxies: Option<Proxies>,
    databases: Option<Databases>,
}

impl Pool {
    pub(super) fn new(design: Design, mut spec: DeploymentSpec<'_>) -> Result<Self, BalanceError> {
        let DeploymentSpec { seed, world, hardware, hosting, .. } = spec;
        let (sharing, count) = (design.sharing, |servers: Servers| servers.count(world.nominal_players()));
        let zone_servers = count(design.servers) as HostId;
        let servers = u64::from(zone_servers) + design.dungeon.map_or(0, |it| count(it.servers));
        let mut fleet = Fleet::new(servers, hardware, hosting.crash_timeout_s);
        let mut dungeon = design.dungeon.map(|rules| Dungeon::new(rules, zone_servers, &mut fleet));
        let proxies = design.proxies.map(|tier| Proxies::new(fleet.add_tier(count(tier.servers), hardware)));
        let databases = design.database.map(|tier| {
            let ids = fleet.add_tier(count(tier.servers), hardware);
            Databases::new(tier, ids, &mut fleet, &spec)
        });
        let scaler = match design.servers {
            Servers::Elastic(rules) => Some(Scaler::new(rules, world, spec.warmup_ticks, &mut fleet)),
            _ => None,
        };
        let chooser = design.choice.map(|choice| Chooser::new(choice, design.keep_parties, seed));
        Ok(Self {
            sharing,
            prices: design.prices,
            control_bytes: hosting.control_bytes.into(),
            state_bytes: hosting.handoff_bytes.into(),
            unserved_players: 0.0,
            handing_until_s: vec![0.0; fleet.game().len()],
            stalls: Stalls::default(),
            parties: PartyWatch::default(),
            scaler,
            replicas: (sharing == Sharing::Mirrors).then(|| Replicas::new(&fleet, hosting)),
            play_time: (sharing == Sharing::Mirrors).then(PlayTime::default),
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
            seating: Seating::new(design, chooser, &mut fleet, dungeon.as_mut(), &mut spec)?,
            dungeon,
            zone_servers,
            fleet,
            outages: spec.outages,
        })
    }

    /// Moves players off the servers that are lost or given back, and onto those that are new or recovered.
    fn follow_fleet(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<(), BalanceError> {
        let Self { fleet, seating, .. } = self;
        for id in fleet.follow_outages(&mut self.outages, tick.world) {
            seating.welcome_back(tick, fleet, id);
        }
        if let Some(scaler) = &mut self.scaler {
            let resized = scaler.resize(tick.world, readings, fleet, &seating.territory.players);
            resized.ready.into_iter().for_each(|id| seating.welcome(tick, fleet, id));
            resized.ending.into_iter().try_for_each(|id| seating.evacuate(tick, fleet, id))?;
        }
        readings.count(FAILOVERS, 0);
        if let Some(dungeon) = &mut self.dungeon {
            dungeon.follow(tick.world, fleet, &mut seating.territory, &mut self.stalls, readings);
        }
        // A shard's players exist nowhere else, so they wait for it.
        while self.sharing != Sharing::Shards
            && let Some(id) = fleet.next_to_evacuate(0..self.zone_servers)
        {
            seating.evacuate(tick, fleet, id)?;
            readings.count(FAILOVERS, 1);
        }
        Ok(())
    }

    /// Decides who can see whom, and whose updates get through.
    fn gate(&mut self, tick: &Tick<'_>, readings: &mut Readings) {
        let territory = &mut self.seating.territory;
        self.lobby.iter_mut().for_each(|lobby| lobby.admit(tick.world, readings, &self.fleet, territory));
        let entering = self.lobby.as_ref().map_or(&tick.world.edits().arrived, |lobby| &lobby.admitted);
        self.copies
            .iter_mut()
            .for_each(|copies| copies.follow(tick.world, readings, entering, &mut self.stalls));
        let walled_servers = self.sharing.is_walled().then_some(self.fleet.game().len() as u32);
        sight::assign_layers(tick.world, walled_servers, self.copies.as_ref(), &mut territory.assignment);
        self.dungeon.iter().for_each(|dungeon| dungeon.seal(&mut territory.assignment.layer));
        self.governor.iter_mut().for_each(|governor| governor.gate(tick, territory, readings));
        self.lobby.iter().for_each(|lobby| lobby.gate(tick.world, &mut territory.assignment));
        self.parties.record(tick.world, &territory.assignment, readings);
        // These are 0, and not null, under the other rules, so that one requirement can judge every pool.
        readings.ratio(WITHHELD_SHARE, 0.0, f64::from(self.governor.is_none()));
        readings.ratio(WAITING_SHARE, 0.0, f64::from(self.lobby.is_none()));
    }

    /// A handoff lasts at least until its state has been sent, and one off a failed server begins when that is noticed.
    /// Gives the players that wait for this, each by its share of the tick.
    fn prolong_stalls(&mut self, world: &World) -> f64 {
        let (fleet, handing_until_s, territory, mut unserved) =
            (&self.fleet, &mut self.handing_until_s, &mut self.seating.territory, 0.0);
        let state_bytes = if self.sharing == Sharing::Mirrors { 0.0 } else { self.state_bytes as f64 };
        territory.prolong_stalls(world, |&Change { from, to, .. }| {
            let (late_s, [sender, receiver]) = (
                fleet.members[from as usize].late_s,
                [from, to].map(|id| fleet.hosts[id as usize].machine.capacity),
            );
            unserved += late_s * world.tick_hz();
            // A failed server's states come from elsewhere, and only the new one's link holds them up.
            let (busy, rate) =
                if fleet.works(from) { (from, sender[1].min(receiver[2])) } else { (to, receiver[2]) };
            let until_s = &mut handing_until_s[busy as usize];
            *until_s = until_s.max(world.time_s() + late_s) + state_bytes / rate;
            [late_s, *until_s]
        });
        unserved
    }

    fn protocol(&self) -> Protocol<'_> {
        Protocol {
            control_bytes: self.control_bytes,
            state_bytes: self.state_bytes,
            proxies: self.proxies.as_ref(),
            is_mirrored: self.sharing == Sharing::Mirrors,
            has_database: self.databases.is_some(),
        }
    }

    /// Sends the messages of this tick's changes. `refused` asked to migrate, and were turned down.
    fn announce(&mut self, world: &World, refused: &[(PlayerId, HostId)], outbox: &mut Outbox) {
        let (protocol, territory) = (self.protocol(), &self.seating.territory);
        refused.iter().for_each(|&(id, server)| protocol.exchange(id, server, outbox));
        protocol.announce(&territory.changes, &self.fleet, outbox);
        self.replicas.iter_mut().for_each(|replicas| replicas.send(&self.fleet, territory, outbox));
        if let Some(databases) = &mut self.databases {
            databases.transact(world, &self.fleet, territory, self.lobby.as_ref(), outbox);
        }
        self.seating.send_reports(world, &self.fleet, outbox);
    }

    fn send_lists(&self, world: &World, lists: &[(Slot, u32)], outbox: &mut Outbox, readings: &mut Readings) {
        let (protocol, assignment) = (self.protocol(), &self.seating.territory.assignment);
        for &(slot, bytes) in lists {
            protocol.player_sends(
                world.ids()[slot as usize],
                assignment.host[slot as usize],
                bytes.into(),
                outbox,
            );
        }
        readings.add(LIST_BYTES_PER_S, lists.iter().map(|list| f64::from(list.1)).sum());
    }
}

impl Deployment for Pool {
    fn place(
        &mut self,
        tick: &Tick<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError> {
        self.stalls.follow(tick.world);
        let refused = self.seating.follow(tick, &self.fleet)?;
        self.follow_fleet(tick, readings)?;
        if let Some(migrator) = &mut self.migrator {
            migrator.migrate(
                tick,
                &self.fleet,
                &mut self.seating.territory,
                &mut self.stalls,
                outbox,
                readings,
            );
        }
        self.gate(tick, readings);
        if let Some(proxies) = &mut self.proxies {
            proxies.follow(tick.world, &mut self.fleet, self.control_bytes, outbox, readings);
        }
        self.announce(tick.world, &refused, outbox);

        self.unserved_players = self.seating.territory.record(&self.fleet.hosts, readings) as f64
            + self.prolong_stalls(tick.world);
        let tiers = self.fleet.game().len() as HostId..self.fleet.hosts.len() as HostId;
        readings.ratio(HOSTS_MEAN, tiers.filter(|&id| self.fleet.works(id)).count() as f64, 0.0);
        [SPLITS, MERGES].into_iter().for_each(|metric| readings.count(metric, 0));
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        let Territory { assignment, presence, .. } = &self.seating.territory;
        Placement {
            connections: self.proxies.as_ref().map_or(assignment, |proxies| &proxies.connections),
            presence: self.copies_across_borders().then_some(presence),
            databases: self.databases.as_ref().map_or(&[], |databases| &databases.rates),
            ..Placement::new(&self.fleet.hosts, assignment)
        }
    }

    fn route(&self, tick: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route) {
        self.route_update(tick.world, update, audience, route);
    }

    fn count(
        &mut self,
        tick: &Tick<'_>,
        traffic: &mut Traffic,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        self.count_updates(tick, traffic, readings);
        self.send_entities(tick, outbox);
        tick.listener
            .audiences()
            .new_lists
            .iter()
            .for_each(|lists| self.send_lists(tick.world, lists, outbox, readings));
    }

    fn trace(
        &mut self,
        tick: &Tick<'_>,
        paths: &mut [Path],
        samples: usize,
        probes: &mut Vec<Probe>,
        _: &mut Readings,
    ) {
        self.trace_deliveries(tick.world, paths);
        self.migrator.iter().for_each(|migrator| migrator.ask(tick, &self.fleet, probes));
        if let Some(play_time) = &mut self.play_time {
            play_time.ask(tick.world, &self.seating.territory.assignment, &self.stalls, samples, probes);
        }
    }

    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError> {
        let assignment = &self.seating.territory.assignment;
        let mut review = Review {
            unserved_players: self.unserved_players,
            overloaded_players: 0,
            held_back_share: self.lobby.as_ref().map_or(0.0, Lobby::waiting_share)
                + self.governor.as_ref().map_or(0.0, |governor| governor.withheld_share),
            rented_servers: self.fleet.rented(),
            prices: self.prices,
        };
        self.proxies
            .iter()
            .for_each(|proxies| proxies.review(tick, &self.fleet, assignment, &mut review, readings));
        if let Some(databases) = &mut self.databases {
            let connections = self.proxies.as_ref().map_or(assignment, |proxies| &proxies.connections);
            review.unserved_players +=
                databases.review(tick, &self.fleet, [assignment, connections], readings) as f64;
        }
        if let Some(play_time) = &mut self.play_time {
            for answers in &tick.report.answers {
                let round_trips = play_time.record(answers, readings);
                self.migrator.iter_mut().for_each(|migrator| migrator.learn(round_trips));
            }
        }
        self.seating.balance(tick, &self.fleet).map(|()| review)
    }

    fn ground(&self) -> Option<Ground<'_>> {
        let atlas = self.seating.territory.atlas.as_ref()?;
        Some(Ground {
            owner: Box::new(|cell, id| atlas.owner(cell, || rank(id))),
            is_walled: self.sharing.is_walled(),
        })
    }

    fn hides_pairs(&self) -> bool {
        self.sharing.is_walled() || self.copies.is_some() || self.dungeon.is_some() || self.lobby.is_some()
    }

    fn outages(&mut self, world: &World) -> Option<&mut Outages> {
        self.seating.expect_failures(world, self.sharing);
        Some(&mut self.outages)
    }

    fn load_view(&self) -> Option<&LoadView> {
        self.seating.coordinator.as_ref()?.view()
    }

    fn order(&mut self, world: &World, plan: Plan) -> Result<(), BalanceError> {
        self.seating.coordinator.as_mut().map_or(Ok(()), |coordinator| coordinator.order(world, plan))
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
