//! Which of a pool's servers each player is on: by the ground, by the balancer's word, or by the client's choice.

use std::time::Duration;

use super::choice::Chooser;
use super::claims::Claims;
use super::design::{Design, Sharing};
use super::dungeon::Dungeon;
use super::machines::{Health, Machines, Member};
use super::shard_zones::Zoning;
use super::{Borders, Servers, ground};
use crate::architecture::regions::{Admissions, Cause, Coordinator, Territory, slots_where};
use crate::architecture::{BalanceError, DeploymentSpec, Tick, TickStart};
use crate::balance::PolicyFailure;
use crate::hosting::{HostId, Outbox};
use crate::platform::Platform;
use crate::world::{PlayerId, Slot, World};

pub(super) struct Seating {
    pub territory: Territory,
    pub coordinator: Option<Coordinator>,
    pub chooser: Option<Chooser>,
    zoning: Option<Zoning>,
    /// With ownership by player: those that have lost their server in this tick.
    pub displaced: Vec<Slot>,
    /// Only where servers can fail. Shards keep their players, and a policy that owns by player never moves any.
    claims: Option<Claims>,
    is_elastic: bool,
}

impl Seating {
    /// Makes the first partition.
    pub(super) fn new(
        design: &Design<'_>,
        machines: &mut Machines,
        dungeon: Option<&mut Dungeon>,
        spec: &mut DeploymentSpec<'_>,
    ) -> Result<Self, BalanceError> {
        let (Design { sharing, overload, servers, dungeon: instanced, zones, .. }, chooser) =
            (*design, Chooser::new(design, spec.seed));
        let is_elastic = matches!(servers, Servers::Elastic(_));
        let (world, servers, mut hosting) = (spec.world, machines.game().len(), spec.hosting.clone());
        if let Sharing::Zones(Borders::Hard(hard)) = sharing {
            hosting.handoff_stall_ms += 1e3 * hard.loading_s;
        }
        hosting.handoff_stall_ms += 1e3 * zones.map_or(0.0, |zones| zones.loading_s);
        let reference = machines.hosts[0].machine.capacity.map(|rate| rate / machines.members[0].scale);
        let measure = overload.measure(spec.platform.server_prices(), reference);
        // Nothing is copied across a hard border, so the balancer is told of no reach. A policy that prices borders
        // then assumes one cell, which stands in for the hidden pairs and loading screens.
        let reach_m = spec.reach_m.filter(|_| !sharing.is_walled());
        let coordinator = spec
            .balancer
            .take()
            .map(|balancer| Coordinator::new(balancer, measure, reach_m, &hosting, world));
        let is_by_place = chooser.is_none() && coordinator.as_ref().is_none_or(Coordinator::is_by_place);
        let mut territory = Territory::new(world, servers, is_by_place, &hosting);
        if instanced.is_some() && !is_by_place {
            return Err(BalanceError::Failed(0.0, "a dungeon needs a policy that owns by place".into()));
        }
        territory.is_apart = instanced.map_or_else(Vec::new, |it| it.cells(world));
        if let Some(mut atlas) = territory.atlas.take_if(|_| servers > 1) {
            ground::share_out_world(
                world,
                |cell| territory.lies_apart(cell),
                &machines.game_where(Member::is_open),
                |cell, server| atlas.set_whole(cell, server),
            );
            territory.atlas = Some(atlas);
        }
        territory.seat_by_place(world, &world.edits().arrived);
        dungeon.into_iter().for_each(|dungeon| dungeon.start(world, machines, &mut territory));
        let zoning = zones.map(|zones| Zoning::new(zones.count, world));
        let mut seating =
            Self { territory, coordinator, chooser, zoning, displaced: Vec::new(), claims: None, is_elastic };
        seating.admit((world, spec.platform, machines), &world.edits().arrived, Cause::Joined)?;
        let Self { territory, coordinator, .. } = &mut seating;
        if let Some(coordinator) = coordinator {
            let presence = (!sharing.is_walled()).then_some(&territory.presence);
            let audiences = (spec.preview)(&territory.assignment, presence, servers);
            coordinator.start(
                world,
                territory,
                Some(&audiences),
                spec.updates_per_s,
                &machines.capacities(),
            )?;
            territory.transfer(world, &mut coordinator.take_transfers().0);
        }
        territory.settle();
        if !spec.outages.is_empty() {
            seating.expect_failures(world, sharing);
        }
        Ok(seating)
    }

    /// From now on, keeps what a lost server will need to have its players back.
    pub(super) fn expect_failures(&mut self, world: &World, sharing: Sharing) {
        self.claims = self.claims.take().or_else(|| match sharing {
            Sharing::Mirrors => Some(Claims::on_clients(world)),
            _ => self.territory.atlas.is_some().then(|| Claims::on_ground(world)),
        });
    }

    /// With ownership by player, a server's capacity is its fair share of the players.
    fn admissions(&self, world: &World, machines: &Machines) -> Admissions {
        let running = machines.game().iter().filter(|member| member.is_running());
        let each = world.nominal_players() as f64 / running.map(|member| member.scale).sum::<f64>();
        Admissions::new(
            &self.territory,
            machines.capacities().into_iter().map(|scale| (scale * each.max(1e-9)).ceil()),
        )
    }

    /// Gives players a server. Does nothing with ownership by place.
    fn admit(
        &mut self,
        scene: (&World, &Platform, &Machines),
        slots: &[Slot],
        cause: Cause,
    ) -> Result<(), BalanceError> {
        if self.territory.atlas.is_some() || slots.is_empty() {
            return Ok(());
        }
        let ((world, _, machines), mut chosen) = (scene, Vec::new());
        let (queue, mut admissions) = (Admissions::queue(world, slots), self.admissions(world, machines));
        if let Some(chooser) = &mut self.chooser {
            chosen = chooser.choose(scene, self.territory.players.clone(), &queue);
        } else if let Some(coordinator) = &mut self.coordinator {
            for &slot in &queue {
                let Some(server) = admissions.choose(&mut **coordinator.balancer(), world, slot, false)?
                else {
                    break;
                };
                admissions.add(server, 1);
                chosen.push(server);
            }
        }
        // If no server is open, players wait unserved at those that are down.
        if chosen.is_empty() {
            let stranded = machines.game_where(|member| member.health == Health::Stranded);
            let waits_at =
                |&slot: &Slot| stranded.get(world.ids()[slot as usize] as usize % stranded.len().max(1));
            chosen = queue.iter().map(|slot| waits_at(slot).map_or(0, |server| server.0)).collect();
        }
        for (slot, server) in queue.into_iter().zip(chosen) {
            let server = self.zoning.as_ref().map_or(server, |zoning| zoning.server(world, slot, server));
            match cause {
                Cause::Joined => self.territory.seat(world, slot, server),
                _ => self.territory.hand_off(world, slot, server, cause),
            }
        }
        Ok(())
    }

    /// Follows the players, and carries out the balancer's last plan. Gives those that asked to migrate and were turned
    /// down, with their servers.
    pub(super) fn follow(
        &mut self,
        tick: &TickStart<'_>,
        machines: &Machines,
    ) -> Result<Vec<(PlayerId, HostId)>, BalanceError> {
        let world = tick.world;
        if world.tick() > 0 {
            self.territory.follow(world);
            self.displaced.clear();
            self.zoning.iter().for_each(|zoning| zoning.follow(world, &mut self.territory));
            self.claims.iter_mut().for_each(|claims| claims.follow(world));
            self.admit((world, tick.platform, machines), &world.edits().arrived, Cause::Joined)?;
        }
        let may_ask = world.tick() > 0 && self.territory.atlas.is_none() && self.coordinator.is_some();
        let admissions = may_ask.then(|| self.admissions(world, machines));
        let Some(coordinator) = &mut self.coordinator else { return Ok(Vec::new()) };
        let refused =
            admissions.map(|mut it| it.migrate(&mut **coordinator.balancer(), world, &mut self.territory));
        let (mut transfers, _) = coordinator.take_transfers();
        transfers.retain(|transfer| {
            [transfer.from, transfer.to].iter().all(|&id| machines.members[id as usize].is_sound())
        });
        self.territory.obey(world, &mut transfers);
        Ok(refused.unwrap_or_default())
    }

    /// Moves everyone off a server that is no longer open.
    pub(super) fn evacuate(
        &mut self,
        tick: &TickStart<'_>,
        machines: &Machines,
        from: HostId,
    ) -> Result<(), BalanceError> {
        let before = self.territory.changes.len();
        self.clear(tick, machines, from)?;
        self.territory.forced += self.territory.changes.len() - before;
        Ok(())
    }

    fn clear(&mut self, tick: &TickStart<'_>, machines: &Machines, from: HostId) -> Result<(), BalanceError> {
        // An elastic pool has a spare if a server recovers after it has been replaced.
        let is_spare = |&(id, scale): &(HostId, f64)| {
            self.is_elastic
                && self.territory.players[id as usize] == 0
                && scale >= machines.members[from as usize].scale
        };
        if let Some((spare, _)) = machines.game_where(Member::is_sound).into_iter().find(is_spare) {
            ground::hand_down(&mut self.territory, tick.world, from, spare);
            return Ok(());
        }
        if let Some(claims) =
            self.claims.as_mut().filter(|_| machines.members[from as usize].health == Health::Evacuated)
        {
            claims.stake(&self.territory, tick.world, from);
        }
        if self.territory.atlas.is_some() {
            ground::evacuate(&mut self.territory, tick.world, machines, from);
            return Ok(());
        }
        let players = slots_where(&self.territory.assignment.host, |host| host == from);
        self.displaced.extend(&players);
        self.admit((tick.world, tick.platform, machines), &players, Cause::Moved)
    }

    /// A newly rented server takes a lost one's place. Failing that it gets some ground, or fills with logins.
    pub(super) fn welcome(&mut self, tick: &TickStart<'_>, machines: &Machines, fresh: HostId) {
        if !self.welcome_back(tick, machines, fresh) {
            ground::relieve_fullest(&mut self.territory, tick.world, machines, fresh);
        }
    }

    /// Gives a server what it or another has lost, and tells whether there was such a loss.
    pub(super) fn welcome_back(&mut self, tick: &TickStart<'_>, machines: &Machines, server: HostId) -> bool {
        let (scene, chooser) = ((tick.world, tick.platform, machines), self.chooser.as_mut());
        self.claims.as_mut().is_some_and(|claims| claims.settle(scene, &mut self.territory, chooser, server))
    }

    pub(super) fn send_reports(&self, world: &World, machines: &Machines, outbox: &mut Outbox) {
        let collector = machines.game().iter().position(Member::is_sound);
        if let (Some(coordinator), Some(collector)) = (&self.coordinator, collector) {
            coordinator.send_reports(world, &machines.hosts, collector as HostId, outbox);
        }
    }

    pub(super) fn balance(&mut self, tick: &Tick<'_>, machines: &Machines) -> Result<(), BalanceError> {
        let Some(coordinator) = &mut self.coordinator else { return Ok(()) };
        coordinator.balance(tick, &self.territory, || machines.capacities())
    }

    pub(super) fn finish(&mut self) -> Result<(), PolicyFailure> {
        self.coordinator.as_mut().map_or(Ok(()), |coordinator| coordinator.balancer().finish())
    }

    pub(super) fn decision_time(&self) -> Duration {
        self.coordinator.as_ref().map_or(Duration::ZERO, |coordinator| coordinator.decision_time)
    }
}
