//! Which station is whose. Slots are reordered and host ids reused while packets are on their way, so a packet names
//! stations, and a station outlives everything that was begun while it was in use.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use hashbrown::HashMap;
use slab::Slab;

use super::port::Others;
use super::station::{Role, Station};
use crate::hosting::{Address, Host, HostId, HostKind, HostState, Machine, Placement};
use crate::platform::Platform;
use crate::world::{PlayerId, Slot, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct StationId(pub u32);

/// A station that has always been down. It stands for a host that is off.
pub(super) const NOWHERE: StationId = StationId(0);

pub(super) struct Stations {
    all: Slab<Station>,
    has_begun: bool,
    /// By host id: the host as last seen, and its station.
    hosts: Vec<(Option<Host>, StationId)>,
    /// By slot: a player's machine as a client, and the one at which it plays now.
    clients: Vec<StationId>,
    playing: Vec<StationId>,
    /// By player: its machine as a client, and while it hosts.
    client_of: HashMap<PlayerId, StationId>,
    host_of: HashMap<PlayerId, StationId>,
    /// With the tick in which they were retired, and the player whose client each was.
    retired: VecDeque<(u64, StationId, Option<PlayerId>)>,
}

impl Index<StationId> for Stations {
    type Output = Station;

    #[inline(always)]
    fn index(&self, id: StationId) -> &Station {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<StationId> for Stations {
    #[inline(always)]
    fn index_mut(&mut self, id: StationId) -> &mut Station {
        &mut self.all[id.0 as usize]
    }
}

/// The stations of one tick, for other threads.
pub(super) struct Directory {
    pub by_host: Vec<StationId>,
    pub by_slot: Vec<StationId>,
}

/// What it takes to make a station in this tick.
pub(super) struct Maker<'a> {
    pub platform: &'a Platform,
    pub others: &'a mut Others,
    pub tick: u64,
    pub now_s: f64,
}

impl Maker<'_> {
    fn station(&mut self, role: Role, kind: HostKind, machine: &Machine) -> Station {
        Station::new(role, machine, self.platform.areas.site(kind, machine), self.now_s, self.others)
    }

    fn client(&mut self, id: PlayerId, class: u8) -> Station {
        self.station(Role::Client, HostKind::Peer(id), &self.platform.classes[usize::from(class)].1)
    }

    /// For a player of whom nothing is known: one of the commonest class.
    fn stranger(&mut self, id: PlayerId) -> Station {
        self.client(id, self.platform.commonest_machine().class)
    }
}

impl Stations {
    pub(super) fn new(maker: &mut Maker<'_>) -> Self {
        let (mut all, mut nowhere) = (Slab::new(), maker.stranger(0));
        nowhere.failed_s = 0.0;
        nowhere.end_background();
        all.insert(nowhere);
        let (hosts, clients, playing, client_of, host_of, retired) = Default::default();
        Self { all, has_begun: false, hosts, clients, playing, client_of, host_of, retired }
    }

    /// Follows the players and the hosts into a tick. Tells whether any machine has failed.
    pub(super) fn follow(&mut self, world: &World, placement: &Placement<'_>, maker: &mut Maker<'_>) -> bool {
        let (assignment, mut any_failed) = (placement.connections, false);
        self.hosts.resize(placement.hosts.len(), (None, NOWHERE));
        for (id, host) in placement.hosts.iter().enumerate() {
            if self.hosts[id].0 != Some(*host) {
                any_failed |= self.change_host(id, host, maker);
            }
        }
        if std::mem::replace(&mut self.has_begun, true) {
            for gone in &world.edits().departed {
                self.retire(self.clients[gone.slot as usize], Some(gone.id), maker.tick);
            }
            world.edits().apply(&mut self.clients, NOWHERE);
        }
        self.clients.resize(world.len(), NOWHERE);
        self.playing.clear();
        for (slot, (&id, &class)) in world.ids().iter().zip(world.classes()).enumerate() {
            if !assignment.is_host[slot] && self.clients[slot] == NOWHERE {
                self.clients[slot] = self.add(maker.client(id, class));
                self.client_of.insert(id, self.clients[slot]);
            }
            self.playing.push(if assignment.is_host[slot] {
                self.of_host(assignment.host[slot])
            } else {
                self.clients[slot]
            });
        }
        any_failed
    }

    /// Tells whether a machine has failed.
    fn change_host(&mut self, id: usize, host: &Host, maker: &mut Maker<'_>) -> bool {
        let (was, old) = self.hosts[id];
        let goes_on = was.is_some_and(|was| {
            let restarts =
                host.state == HostState::Off || host.state == HostState::Working && !self[old].works();
            (was.kind, was.machine) == (host.kind, host.machine) && old != NOWHERE && !restarts
        });
        let mut new = old;
        if !goes_on {
            if let Some(Host { kind: HostKind::Peer(player), .. }) = was
                && self.host_of.get(&player) == Some(&old)
            {
                self.host_of.remove(&player);
            }
            self.retire(old, None, maker.tick);
            new = NOWHERE;
            if host.state != HostState::Off {
                let role = if host.kind.is_peer() { Role::SuperPeer } else { Role::Server };
                let mut station = maker.station(role, host.kind, &host.machine);
                // The load is the region's, and does not begin anew when another machine takes it over.
                station.offered = self[old].offered;
                station.runs_loop = maker.platform.loop_on(host).is_some();
                new = self.add(station);
                if let HostKind::Peer(player) = host.kind {
                    self.host_of.insert(player, new);
                }
            }
        }
        self.hosts[id] = (Some(*host), new);
        let fails = host.state == HostState::Down && self[new].works();
        if fails {
            self[new].failed_s = maker.now_s;
            self[new].end_background();
        }
        fails
    }

    fn add(&mut self, station: Station) -> StationId {
        StationId(self.all.insert(station) as u32)
    }

    fn retire(&mut self, id: StationId, player: Option<PlayerId>, tick: u64) {
        if id != NOWHERE {
            self[id].is_retired = true;
            self[id].end_background();
            self.retired.push_back((tick, id, player));
        }
    }

    /// Forgets the stations that were retired before a tick.
    pub(super) fn forget_before(&mut self, tick: u64) {
        let mut still_addressed = Vec::new();
        while let Some((_, id, player)) = self.retired.pop_front_if(|(retired, ..)| *retired < tick) {
            // Others may go on sending to a player that has left.
            if self[id].addressed_tick >= tick {
                still_addressed.push((self[id].addressed_tick, id, player));
                continue;
            }
            self.all.remove(id.0 as usize);
            player.and_then(|player| self.client_of.remove(&player));
        }
        self.retired.extend(still_addressed);
    }

    pub(super) fn directory(&self) -> Directory {
        Directory { by_host: self.hosts.iter().map(|host| host.1).collect(), by_slot: self.playing.clone() }
    }

    /// `None` if it is forgotten.
    pub(super) fn get(&self, id: StationId) -> Option<&Station> {
        self.all.get(id.0 as usize)
    }

    #[inline(always)]
    pub(super) fn of_host(&self, id: HostId) -> StationId {
        self.hosts[id as usize].1
    }

    #[inline(always)]
    pub(super) fn of_player(&self, slot: Slot) -> StationId {
        self.playing[slot as usize]
    }

    pub(super) fn at(&mut self, address: Address, maker: &mut Maker<'_>) -> StationId {
        let id = match address {
            Address::Host(id) => return self.of_host(id),
            Address::Player(id) => id,
        };
        if let Some(&known) = self.host_of.get(&id).or(self.client_of.get(&id)) {
            self[known].addressed_tick = maker.tick;
            return known;
        }
        // It has left, and never was a client. Its last words still load the other end.
        let stranger = self.add(maker.stranger(id));
        self.retire(stranger, None, maker.tick);
        stranger
    }

    /// Those that are some host's or some player's.
    pub(super) fn in_use(&mut self) -> impl Iterator<Item = &mut Station> {
        self.all.iter_mut().skip(1).map(|(_, station)| station).filter(|station| !station.is_retired)
    }
}
