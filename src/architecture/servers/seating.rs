//! Which of a pool's servers each player is on: by the ground, by the balancer's word, or by the client's choice.

use std::time::Duration;

use super::choice::Chooser;
use super::design::Sharing;
use super::fleet::{Fleet, Health, Member};
use super::{Borders, ground};
use crate::architecture::regions::{Admissions, Atlas, Cause, Coordinator, Measure, Territory, slots_where};
use crate::architecture::{BalanceError, DeploymentSpec, Tick};
use crate::balance::PolicyFailure;
use crate::hosting::{HostId, Messages};
use crate::network::Network;
use crate::world::{Slot, World};

pub(super) struct Seating {
    pub territory: Territory,
    coordinator: Option<Coordinator>,
    chooser: Option<Chooser>,
    /// The first partition, to which a recovered server returns under a policy that never plans.
    home: Option<Atlas>,
}

impl Seating {
    /// Makes the first partition.
    pub(super) fn new(
        sharing: Sharing,
        chooser: Option<Chooser>,
        fleet: &Fleet,
        spec: &mut DeploymentSpec<'_>,
    ) -> Result<Self, BalanceError> {
        let (world, servers, mut hosting) = (spec.world, fleet.game().len(), spec.hosting.clone());
        if let Sharing::Zones(Borders::Hard(hard)) = sharing {
            hosting.handoff_stall_ms += 1e3 * hard.loading_s;
        }
        let reference = fleet.hosts[0].machine.capacity.map(|rate| rate / fleet.members[0].scale);
        let measure = Measure::Work { prices: spec.network.prices(), reference };
        // Nothing is copied across a hard border, so the balancer is told of no reach. A policy that prices borders
        // then assumes one cell, which stands in for the hidden pairs and loading screens.
        let reach_m = spec.reach_m.filter(|_| !sharing.is_walled());
        let coordinator = spec
            .balancer
            .take()
            .map(|balancer| Coordinator::new(balancer, measure, reach_m, &hosting, world));
        let is_by_place = chooser.is_none() && coordinator.as_ref().is_none_or(Coordinator::is_by_place);
        let mut territory = Territory::new(world, servers, is_by_place, &hosting, spec.seed);
        if let Some(atlas) = territory.atlas.as_mut().filter(|_| servers > 1) {
            ground::share_out_world(atlas, world, &fleet.game_where(Member::is_open));
        }
        territory.seat_by_place(world, &world.edits().arrived);
        let mut seating = Self { territory, coordinator, chooser, home: None };
        seating.admit((world, spec.network, fleet), &world.edits().arrived, Cause::Joined)?;
        let Self { territory, coordinator, home, .. } = &mut seating;
        if let Some(coordinator) = coordinator {
            let presence = (!sharing.is_walled()).then_some(&territory.presence);
            let hearing = (spec.preview)(&territory.seats, presence, servers);
            coordinator.start(world, territory, Some(&hearing), spec.updates_per_s, &fleet.capacities())?;
            territory.transfer(world, &mut coordinator.take_transfers().0);
            let returns_home = !coordinator.balancer.needs_reports() && !spec.outages.is_empty();
            *home = territory.atlas.as_ref().filter(|_| returns_home).cloned();
        }
        territory.settle();
        Ok(seating)
    }

    /// With ownership by player, a server's capacity is its fair share of the players.
    fn admissions(&self, world: &World, fleet: &Fleet) -> Admissions {
        let running = fleet.game().iter().filter(|member| member.is_running());
        let each = world.nominal_players() as f64 / running.map(|member| member.scale).sum::<f64>();
        Admissions::new(
            &self.territory,
            fleet.capacities().into_iter().map(|scale| (scale * each.max(1e-9)).ceil()),
        )
    }

    /// Gives players a server. Does nothing with ownership by place.
    fn admit(
        &mut self,
        scene: (&World, &Network, &Fleet),
        slots: &[Slot],
        cause: Cause,
    ) -> Result<(), BalanceError> {
        if self.territory.atlas.is_some() || slots.is_empty() {
            return Ok(());
        }
        let ((world, _, fleet), mut chosen) = (scene, Vec::new());
        let (queue, mut admissions) = (Admissions::queue(world, slots), self.admissions(world, fleet));
        if let Some(chooser) = &mut self.chooser {
            chosen = chooser.choose(scene, self.territory.players.clone(), &queue);
        } else if let Some(coordinator) = &mut self.coordinator {
            for &slot in &queue {
                let Some(server) = admissions.choose(&mut *coordinator.balancer, world, slot, false)? else {
                    break;
                };
                admissions.add(server, 1);
                chosen.push(server);
            }
        }
        // If no server is open, players wait unserved at one that is down.
        let stranded = fleet.game().iter().position(|member| member.health == Health::Stranded).unwrap_or(0);
        chosen.resize(queue.len(), stranded as HostId);
        for (slot, server) in queue.into_iter().zip(chosen) {
            match cause {
                Cause::Joined => self.territory.seat(world, slot, server),
                _ => self.territory.hand_off(world, slot, server, cause),
            }
        }
        Ok(())
    }

    /// Follows the players, and carries out the balancer's last plan.
    pub(super) fn follow(
        &mut self,
        tick: &mut Tick<'_>,
        fleet: &Fleet,
        control: Messages,
    ) -> Result<(), BalanceError> {
        let world = tick.world;
        if world.tick() > 0 {
            self.territory.follow(world);
            self.admit((world, tick.network, fleet), &world.edits().arrived, Cause::Joined)?;
        }
        let may_ask = world.tick() > 0 && self.territory.atlas.is_none() && self.coordinator.is_some();
        let admissions = may_ask.then(|| self.admissions(world, fleet));
        let Some(coordinator) = &mut self.coordinator else { return Ok(()) };
        if let Some(mut admissions) = admissions {
            for refused_at in admissions.migrate(&mut *coordinator.balancer, world, &mut self.territory) {
                tick.traffic.hosts[refused_at as usize].from_players += control;
                tick.traffic.hosts[refused_at as usize].to_players += control;
            }
        }
        let (mut transfers, _) = coordinator.take_transfers();
        transfers.retain(|transfer| {
            [transfer.from, transfer.to].iter().all(|&id| fleet.members[id as usize].is_sound())
        });
        self.territory.transfer(world, &mut transfers);
        Ok(())
    }

    /// Moves everyone off a server that is no longer open.
    pub(super) fn evacuate(
        &mut self,
        tick: &Tick<'_>,
        fleet: &Fleet,
        from: HostId,
    ) -> Result<(), BalanceError> {
        if self.territory.atlas.is_some() {
            ground::evacuate(&mut self.territory, tick.world, fleet, from);
            return Ok(());
        }
        let players = slots_where(&self.territory.seats.host, |host| host == from);
        self.admit((tick.world, tick.network, fleet), &players, Cause::Moved)
    }

    /// With ownership by place, a newly rented server gets some ground. Otherwise it fills with logins.
    pub(super) fn welcome(&mut self, world: &World, fleet: &Fleet, fresh: HostId) {
        ground::relieve_fullest(&mut self.territory, world, fleet, fresh);
    }

    pub(super) fn welcome_back(&mut self, world: &World, recovered: HostId) {
        self.home.iter().for_each(|home| ground::return_home(&mut self.territory, world, home, recovered));
    }

    pub(super) fn charge_for_reports(&self, tick: &mut Tick<'_>, fleet: &Fleet) {
        let collector = fleet.game().iter().position(Member::is_sound);
        if let (Some(coordinator), Some(collector)) = (&self.coordinator, collector) {
            coordinator.charge_for_reports(&fleet.hosts, collector as HostId, tick);
        }
    }

    pub(super) fn balance(&mut self, tick: &Tick<'_>, fleet: &Fleet) -> Result<(), BalanceError> {
        let Some(coordinator) = &mut self.coordinator else { return Ok(()) };
        coordinator.balance(tick, &self.territory, || fleet.capacities())
    }

    pub(super) fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.coordinator.as_mut().map_or(Ok(()), |coordinator| coordinator.balancer.finish())
    }

    pub(super) fn decision_time(&self) -> Duration {
        self.coordinator.as_ref().map_or(Duration::ZERO, |coordinator| coordinator.decision_time)
    }
}
