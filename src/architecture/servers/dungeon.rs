//! A map of which each party gets an instance, on servers that are rented as parties come and given back as they go.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use slab::Slab;

use super::Servers;
use super::machines::{Health, Lease, Machines};
use super::stalls::Stalls;
use crate::architecture::deployment::has_come;
use crate::architecture::regions::{Admissions, Cause, Territory, slots_where};
use crate::hex::Cell;
use crate::hosting::HostId;
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::FAILOVERS;
use crate::metrics::catalogue::servers::{INSTANCE_SERVERS_MEAN, INSTANCES_MEAN};
use crate::validate::{Checked, require, within};
use crate::world::World;

const OUTSIDE: u32 = u32::MAX;

/// One of the joined maps, run as instances on a pool of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InstancedMap {
    /// Which of `world.map`'s, from 0.
    pub map: u32,
    /// The most players in an instance. A party gets its own; players without one are put together.
    pub cap: u32,
    /// The most servers that the pool rents. They are numbered after those of the zones.
    pub servers: Servers,
    /// The instances on a server before another is rented. Once all are, the emptiest takes more.
    pub instances_per_server: u32,
    /// How long players wait for a server that has just been rented.
    pub start_s: f64,
    /// How long a server with no instance is kept.
    pub idle_s: f64,
    /// The pause on entering and on leaving.
    pub loading_s: f64,
}

impl Default for InstancedMap {
    fn default() -> Self {
        Self {
            map: 1,
            cap: 5,
            servers: Servers::PerPlayers(250),
            instances_per_server: 50,
            start_s: 10.0,
            idle_s: 60.0,
            loading_s: 1.0,
        }
    }
}

impl InstancedMap {
    pub(super) fn validate(&self, most_players: Option<u64>) -> Checked {
        self.servers.validate(most_players)?;
        within("cap", self.cap, 1, u32::MAX).and(within(
            "instances_per_server",
            self.instances_per_server,
            1,
            u32::MAX,
        ))?;
        [("start_s", self.start_s), ("idle_s", self.idle_s), ("loading_s", self.loading_s)]
            .into_iter()
            .try_for_each(|(field, time_s)| within(field, time_s, 0.0, 1e6))
    }

    pub(super) fn validate_on(&self, maps: usize) -> Checked {
        require(maps > 1, "", || "needs world.map: Joined, with two maps or more".into())?;
        within("map", self.map as usize, 0, maps - 1)
    }

    /// By cell: whether it lies on this map. The gap between maps is wider than a cell.
    pub(super) fn cells(&self, world: &World) -> Vec<bool> {
        let (grid, [left_m, right_m]) =
            (world.grid(), world.terrain().map_or([0.0; 2], |it| it.part_m(self.map)));
        let span_m = left_m - grid.radius_m()..right_m + grid.radius_m();
        (0..grid.cells() as Cell).map(|cell| span_m.contains(&grid.centre_m(cell)[0])).collect()
    }
}

struct Instance {
    party: Option<u32>,
    players: u32,
    /// Its place in the pool.
    server: usize,
}

#[derive(Clone, Copy, Default)]
struct Server {
    instances: u32,
    ready_s: f64,
    used_s: f64,
}

pub(super) struct Dungeon {
    rules: InstancedMap,
    first: HostId,
    servers: Vec<Server>,
    instances: Slab<Instance>,
    /// Those with room, by party.
    with_room: BTreeSet<(Option<u32>, usize)>,
    /// By slot.
    inside: Vec<u32>,
}

impl Dungeon {
    /// Its servers are the pool's last for players.
    pub(super) fn new(rules: InstancedMap, first: HostId, machines: &mut Machines) -> Self {
        let ids = first..machines.game().len() as HostId;
        ids.clone().for_each(|id| machines.reserve(id));
        let (instances, with_room, inside) = Default::default();
        Self { rules, first, servers: vec![Server::default(); ids.len()], instances, with_room, inside }
    }

    /// Seats those who are there before the first tick, on servers that have been running.
    pub(super) fn start(&mut self, world: &World, machines: &mut Machines, territory: &mut Territory) {
        self.inside = vec![OUTSIDE; world.len()];
        self.admit(world, machines, territory, &mut Stalls::default());
        self.servers.iter_mut().for_each(|server| server.ready_s = 0.0);
    }

    /// The ground's servers have taken back those who left.
    pub(super) fn follow(
        &mut self,
        world: &World,
        machines: &mut Machines,
        territory: &mut Territory,
        stalls: &mut Stalls,
        readings: &mut Readings,
    ) {
        let (edits, now_s) = (world.edits(), world.time_s());
        if world.tick() > 0 {
            edits.departed.iter().for_each(|gone| _ = self.leave(gone.slot as usize));
            edits.apply(&mut self.inside, OUTSIDE);
        }
        for slot in edits.crossed.iter().map(|crossing| crossing.slot as usize) {
            if !territory.is_apart[world.cells()[slot] as usize] && self.leave(slot) {
                stalls.hold(world.ids()[slot], now_s + self.rules.loading_s);
            }
        }
        self.rescue(world, machines, territory, stalls, readings);
        self.admit(world, machines, territory, stalls);
        let mut rented = 0;
        for (id, server) in (self.first..).zip(&mut self.servers) {
            server.used_s = if server.instances > 0 { now_s } else { server.used_s };
            if server.instances == 0 && has_come(now_s, server.used_s + self.rules.idle_s) {
                machines.set_lease(id, Lease::None);
            }
            rented += u32::from(machines.members[id as usize].is_running());
        }
        readings.ratio(INSTANCES_MEAN, self.instances.len() as f64, 1.0);
        readings.ratio(INSTANCE_SERVERS_MEAN, rented.into(), 1.0);
    }

    /// Gives whether the player was inside.
    fn leave(&mut self, slot: usize) -> bool {
        let number = std::mem::replace(&mut self.inside[slot], OUTSIDE) as usize;
        let Some(instance) = self.instances.get_mut(number) else { return false };
        instance.players -= 1;
        self.with_room.insert((instance.party, number));
        if instance.players == 0 {
            self.servers[instance.server].instances -= 1;
            self.with_room.remove(&(instance.party, number));
            self.instances.remove(number);
        }
        true
    }

    /// Gives an instance the fullest server with room, so that the others can empty; or a new one; or the emptiest.
    fn book(&mut self, now_s: f64, machines: &mut Machines) -> usize {
        let rank = |&at: &usize| {
            let (member, instances) =
                (&machines.members[self.first as usize + at], self.servers[at].instances);
            let has_room = instances < self.rules.instances_per_server;
            let is_lost = matches!(member.health, Health::Stranded | Health::Evacuated);
            (
                is_lost,
                !has_room,
                !member.is_running(),
                if has_room { u32::MAX - instances } else { instances },
            )
        };
        let at = (0..self.servers.len()).min_by_key(rank).unwrap_or(0);
        if !machines.members[self.first as usize + at].is_running() {
            machines.set_lease(self.first + at as HostId, Lease::Running(now_s));
            self.servers[at].ready_s = now_s + self.rules.start_s;
        }
        self.servers[at].instances += 1;
        at
    }

    fn seat(&self, world: &World, slot: u32, cause: Cause, territory: &mut Territory, stalls: &mut Stalls) {
        let server = self.instances[self.inside[slot as usize] as usize].server;
        territory.hand_off(world, slot, self.first + server as HostId, cause);
        stalls.hold(
            world.ids()[slot as usize],
            self.servers[server].ready_s.max(world.time_s()) + self.rules.loading_s,
        );
    }

    fn admit(
        &mut self,
        world: &World,
        machines: &mut Machines,
        territory: &mut Territory,
        stalls: &mut Stalls,
    ) {
        let edits = world.edits();
        let mut comers: Vec<_> =
            edits.crossed.iter().map(|crossing| crossing.slot).chain(edits.arrived.iter().copied()).collect();
        comers.retain(|&slot| {
            territory.is_apart[world.cells()[slot as usize] as usize] && self.inside[slot as usize] == OUTSIDE
        });
        for slot in Admissions::queue(world, &comers) {
            let party = world.party_of(world.ids()[slot as usize]);
            let number =
                self.with_room.range((party, 0)..=(party, usize::MAX)).next().map(|it| it.1).unwrap_or_else(
                    || {
                        let server = self.book(world.time_s(), machines);
                        self.instances.insert(Instance { party, players: 0, server })
                    },
                );
            self.instances[number].players += 1;
            match self.instances[number].players < self.rules.cap {
                true => self.with_room.insert((party, number)),
                false => self.with_room.remove(&(party, number)),
            };
            self.inside[slot as usize] = number as u32;
            self.seat(world, slot, Cause::Walked, territory, stalls);
        }
    }

    /// Moves the instances of servers that are known to have failed, if any server is left.
    fn rescue(
        &mut self,
        world: &World,
        machines: &mut Machines,
        territory: &mut Territory,
        stalls: &mut Stalls,
        readings: &mut Readings,
    ) {
        while let Some(lost) =
            machines.next_to_evacuate(self.first..self.first + self.servers.len() as HostId)
        {
            let (at, before) = ((lost - self.first) as usize, territory.changes.len());
            let stranded: Vec<usize> =
                self.instances.iter().filter(|it| it.1.server == at).map(|it| it.0).collect();
            self.servers[at].instances = 0;
            stranded
                .into_iter()
                .for_each(|number| self.instances[number].server = self.book(world.time_s(), machines));
            for slot in slots_where(&territory.assignment.host, |host| host == lost) {
                self.seat(world, slot, Cause::Moved, territory, stalls);
            }
            territory.forced += territory.changes.len() - before;
            readings.count(FAILOVERS, 1);
        }
    }

    /// Gives each instance a layer of its own, after those in use.
    pub(super) fn seal(&self, layers: &mut Vec<u32>) {
        layers.resize(self.inside.len(), 0);
        let (first, mut numbers) = (layers.iter().max().map_or(0, |last| last + 1), HashMap::new());
        for (layer, &instance) in layers.iter_mut().zip(&self.inside).filter(|it| *it.1 != OUTSIDE) {
            let next = first + numbers.len() as u32;
            *layer = *numbers.entry(instance).or_insert(next);
        }
    }
}
