//! A pool of dedicated servers, and the order in which its parts act in a tick. Client/server is a pool of one.

mod assembly;
mod sending;

use std::collections::BTreeMap;
use std::time::Duration;

use super::database::Databases;
use super::design::Sharing;
use super::dungeon::Dungeon;
use super::elastic::Scaler;
use super::instancing::Copies;
use super::login_queue::Lobby;
use super::machines::{Health, Machines, Member};
use super::migration::Migrator;
use super::mirrors::Replicas;
use super::optimistic::Corrector;
use super::overload::Governor;
use super::parties::PartyWatch;
use super::play_time::PlayTime;
use super::proxies::Proxies;
use super::runners::Runners;
use super::seating::Seating;
use super::sites::Sites;
use super::stalls::Stalls;
use super::{ServerPrices, frames, sight};
use crate::architecture::regions::{Change, Territory, rank};
use crate::architecture::{BalanceError, Deployment, Outages, RegionReport, Review, Tick, TickStart};
use crate::balance::PolicyFailure;
use crate::hosting::{
    Audience, HostId, LoadView, Outbox, Path, Placement, Plan, Probe, Route, Topic, Traffic, Update,
};
use crate::interest::Ground;
use crate::metrics::catalogue::hosting::{FAILOVERS, HOSTS_MEAN, MERGES, SPLITS};
use crate::metrics::catalogue::servers::{WAITING_SHARE, WITHHELD_SHARE};
use crate::metrics::{AreaService, Readings};
use crate::platform::Platform;
use crate::world::World;

pub(super) struct Pool {
    pub(super) sharing: Sharing,
    pub(super) multicasts: bool,
    prices: ServerPrices,
    control_bytes: u64,
    state_bytes: u64,
    unserved_players: f64,
    /// By server: when it will have sent the states that it is handing over.
    handing_until_s: Vec<f64>,
    pub(super) machines: Machines,
    outages: Outages,
    pub(super) seating: Seating,
    pub(super) stalls: Stalls,
    parties: PartyWatch,

    scalers: Vec<Scaler>,
    sites: Option<Sites>,
    corrector: Option<Corrector>,
    runners: Runners,
    replicas: Option<Replicas>,
    play_time: Option<PlayTime>,
    migrator: Option<Migrator>,
    copies: Option<Copies>,
    dungeon: Option<Dungeon>,
    /// The first of the machines; a dungeon's follow them.
    zone_servers: HostId,
    pub(super) governor: Option<Governor>,
    lobby: Option<Lobby>,
    pub(super) proxies: Option<Proxies>,
    databases: Option<Databases>,
}

impl Pool {
    /// Moves players off the servers that are lost or given back, and onto those that are new or recovered.
    fn follow_machines(&mut self, tick: &TickStart<'_>, readings: &mut Readings) -> Result<(), BalanceError> {
        let Self { machines, seating, .. } = self;
        for id in machines.follow_outages(&mut self.outages, tick.world) {
            seating.welcome_back(tick, machines, id);
        }
        for scaler in &mut self.scalers {
            let players = self
                .sites
                .as_ref()
                .map_or(tick.world.len() as f64, |sites| sites.demand_at(scaler.ids.start));
            let resized = scaler.resize(tick.world, readings, machines, players, &seating.territory.players);
            resized.ready.into_iter().for_each(|id| seating.welcome(tick, machines, id));
            resized.ending.into_iter().try_for_each(|id| seating.evacuate(tick, machines, id))?;
        }
        readings.count(FAILOVERS, 0);
        if let Some(dungeon) = &mut self.dungeon {
            dungeon.follow(tick.world, machines, &mut seating.territory, &mut self.stalls, readings);
        }
        // A shard's players exist nowhere else, so they wait for it, unless they can start anew on another fleet.
        while (self.sharing != Sharing::Shards || self.sites.is_some())
            && let Some(id) = machines.next_to_evacuate(0..self.zone_servers)
        {
            seating.evacuate(tick, machines, id)?;
            readings.count(FAILOVERS, 1);
        }
        Ok(())
    }

    /// Decides who can see whom, and whose updates get through.
    fn gate(&mut self, tick: &TickStart<'_>, readings: &mut Readings) {
        let Seating { territory, chooser, displaced, .. } = &mut self.seating;
        let mut chooser = chooser.as_mut().filter(|_| self.sites.is_some());
        if let (Some(sites), Some(chooser)) = (&mut self.sites, &mut chooser) {
            sites.follow(tick, &self.machines, territory, chooser);
        }
        if let Some(lobby) = &mut self.lobby {
            lobby.admit(tick, readings, &self.machines, territory, chooser.map(|it| (it, &displaced[..])));
        }
        let entering = self.lobby.as_ref().map_or(&tick.world.edits().arrived, |lobby| &lobby.admitted);
        self.copies
            .iter_mut()
            .for_each(|copies| copies.follow(tick.world, readings, entering, &mut self.stalls));
        let walled_servers = self.sharing.is_walled().then_some(self.machines.game().len() as u32);
        sight::assign_layers(walled_servers, self.copies.as_ref(), &mut territory.assignment);
        self.dungeon.iter().for_each(|dungeon| dungeon.seal(&mut territory.assignment.layer));
        self.governor.iter_mut().for_each(|governor| governor.gate(tick, territory, readings));
        self.lobby.iter().for_each(|lobby| lobby.gate(tick.world, &mut territory.assignment));
        self.sites
            .iter_mut()
            .for_each(|it| it.count(tick.world, &self.machines, &territory.assignment, readings));
        self.parties.record(tick.world, &territory.assignment, readings);
        // These are 0, and not null, under the other rules, so that one requirement can judge every pool.
        readings.ratio(WITHHELD_SHARE, 0.0, f64::from(self.governor.is_none()));
        readings.ratio(WAITING_SHARE, 0.0, f64::from(self.lobby.is_none()));
    }

    /// A handoff lasts at least until its state has been sent, and one off a failed server begins when that is noticed.
    /// Gives the players that wait for this, each by its share of the tick.
    fn prolong_stalls(&mut self, world: &World) -> f64 {
        let (machines, handing_until_s, territory, mut unserved) =
            (&self.machines, &mut self.handing_until_s, &mut self.seating.territory, 0.0);
        let state_bytes = if self.sharing == Sharing::Mirrors { 0.0 } else { self.state_bytes as f64 };
        territory.prolong_stalls(world, |&Change { from, to, .. }| {
            let (late_s, [sender, receiver]) = (
                machines.members[from as usize].late_s,
                [from, to].map(|id| machines.hosts[id as usize].machine.capacity),
            );
            unserved += late_s * world.tick_hz();
            // A failed server's states come from elsewhere, and only the new one's link holds them up.
            let (busy, rate) =
                if machines.works(from) { (from, sender[1].min(receiver[2])) } else { (to, receiver[2]) };
            let until_s = &mut handing_until_s[busy as usize];
            *until_s = until_s.max(world.time_s() + late_s) + state_bytes / rate;
            [late_s, *until_s]
        });
        unserved
    }

    /// Gives the requests that have been answered to all who learn from them.
    fn heed_replies(&mut self, tick: &Tick<'_>, readings: &mut Readings) {
        let Some(play_time) = &mut self.play_time else { return };
        let replies = play_time.record(tick.report, readings);
        self.corrector.iter_mut().for_each(|corrector| corrector.judge(tick.world, &replies, readings));
        self.sites.iter_mut().for_each(|sites| sites.record_replies(tick, &replies, readings));
        self.scalers.iter_mut().for_each(|scaler| scaler.observe(tick.report, &self.machines, &replies));
        for round_trips in tick.report.answers_to(Topic::Migration) {
            self.migrator.iter_mut().for_each(|migrator| migrator.learn(round_trips));
        }
    }
}

impl Deployment for Pool {
    fn place(
        &mut self,
        tick: &TickStart<'_>,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) -> Result<(), BalanceError> {
        self.stalls.follow(tick.world);
        let refused = self.seating.follow(tick, &self.machines)?;
        self.follow_machines(tick, readings)?;
        if let Some(migrator) = &mut self.migrator {
            migrator.migrate(
                tick,
                &self.machines,
                &mut self.seating.territory,
                &mut self.stalls,
                outbox,
                readings,
            );
        }
        self.gate(tick, readings);
        if let Some(proxies) = &mut self.proxies {
            proxies.follow(tick.world, &mut self.machines, self.control_bytes, outbox, readings);
        }
        self.announce(tick.world, &refused, outbox);

        self.unserved_players = self.seating.territory.record(&self.machines.hosts, readings) as f64
            + self.prolong_stalls(tick.world);
        let tiers = self.machines.game().len() as HostId..self.machines.hosts.len() as HostId;
        readings.ratio(HOSTS_MEAN, tiers.filter(|&id| self.machines.works(id)).count() as f64, 0.0);
        [SPLITS, MERGES].into_iter().for_each(|metric| readings.count(metric, 0));
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        let Territory { assignment, presence, .. } = &self.seating.territory;
        Placement {
            connections: self.proxies.as_ref().map_or(assignment, |proxies| &proxies.connections),
            presence: self.copies_across_borders().then_some(presence),
            databases: self.databases.as_ref().map_or(&[], |databases| &databases.rates),
            ..Placement::new(&self.machines.hosts, assignment)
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
        self.runners.run(tick, &self.seating.territory.assignment, &self.machines, outbox, readings);
        frames::record(tick.platform, &self.seating.territory, &self.machines, readings);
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
        self.migrator.iter().for_each(|migrator| migrator.ask(tick, &self.machines, probes));
        if let Some(mut play_time) = self.play_time.take() {
            let placement = self.placement();
            let rivals = |slot, random: &mut _| {
                self.corrector.as_ref().map_or(0.0, |it| it.rivals(tick, placement.assignment, slot, random))
            };
            play_time.ask((tick.world, placement, &self.stalls), samples, rivals, probes);
            self.play_time = Some(play_time);
        }
    }

    fn review(&mut self, tick: &Tick<'_>, readings: &mut Readings) -> Result<Review, BalanceError> {
        let assignment = &self.seating.territory.assignment;
        let mut review = Review {
            unserved_players: self.unserved_players,
            overloaded_players: 0,
            held_back_share: self.lobby.as_ref().map_or(0.0, Lobby::waiting_share)
                + self.governor.as_ref().map_or(0.0, |governor| governor.withheld_share),
            rented_servers: self.machines.rented(0..self.machines.hosts.len() as HostId),
            prices: self.sites.as_mut().map_or(self.prices, |sites| sites.bill(tick, &self.machines)),
        };
        self.proxies
            .iter()
            .for_each(|proxies| proxies.review(tick, &self.machines, assignment, &mut review, readings));
        if let Some(databases) = &mut self.databases {
            let connections = self.proxies.as_ref().map_or(assignment, |proxies| &proxies.connections);
            review.unserved_players +=
                databases.review(tick, &self.machines, [assignment, connections], readings) as f64;
        }
        self.heed_replies(tick, readings);
        self.runners.review(tick.report, readings);
        self.seating.balance(tick, &self.machines).map(|()| review)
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

    fn areas(&self, platform: &Platform) -> BTreeMap<String, AreaService> {
        self.sites.as_ref().map_or_else(BTreeMap::new, |sites| sites.service(platform))
    }

    fn regions(&self) -> Vec<RegionReport> {
        let report = |(id, (member, &players)): (HostId, (&Member, &u32))| RegionReport {
            id,
            players,
            is_served: member.is_sound(),
            has_unnoticed_crash: matches!(member.health, Health::Unnoticed(_)),
            ..RegionReport::default()
        };
        let all = (0..).zip(self.machines.game().iter().zip(&self.seating.territory.players)).map(report);
        all.filter(|region| region.is_served || region.players > 0).collect()
    }
}
