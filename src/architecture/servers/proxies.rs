//! A tier of proxies, which hold the players' connections and pass every packet on (Moraal 3.2.2).

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Servers;
use super::machines::{Health, Machines};
use crate::architecture::{Review, Tick};
use crate::hosting::{Address, Assignment, Audiences, HostId, HostState, Outbox, Path, Tally, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::FAILOVERS;
use crate::metrics::catalogue::servers::UTILISATION_PROXY;
use crate::validate::Checked;
use crate::world::{PlayerId, World};

const CHUNK: usize = 1 << 15;

/// Servers between the players and the game's. They are numbered on from the game's servers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProxyTier {
    /// How many; not `Elastic`.
    pub servers: Servers,
}

impl Default for ProxyTier {
    fn default() -> Self {
        Self { servers: Servers::PerPlayers(5000) }
    }
}

impl ProxyTier {
    pub(super) fn validate(self, most_players: Option<u64>) -> Checked {
        self.servers.validate(most_players)
    }
}

pub(super) struct Proxies {
    ids: Range<HostId>,
    /// Those not given up as lost, in order.
    listed: Vec<HostId>,
    /// The assignment as the network sees it: each player at its proxy.
    pub connections: Assignment,
}

impl Proxies {
    pub(super) fn new(ids: Range<HostId>) -> Self {
        Self { listed: ids.clone().collect(), ids, connections: Assignment::default() }
    }

    /// Players are dealt to the proxies by id, and those of a lost one to the rest.
    pub(super) fn of(&self, id: PlayerId) -> HostId {
        let proxies = self.ids.len() as u32;
        let home = self.ids.start + id % proxies;
        let is_listed = self.listed.len() == self.ids.len() || self.listed.binary_search(&home).is_ok();
        if is_listed { home } else { self.listed[(id / proxies) as usize % self.listed.len()] }
    }

    /// Connects new players, and reconnects those whose proxy is lost or back.
    pub(super) fn follow(
        &mut self,
        world: &World,
        machines: &mut Machines,
        control_bytes: u64,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let mut proxies = std::mem::take(&mut self.connections.host);
        world.edits().apply(&mut proxies, 0);
        world
            .edits()
            .arrived
            .iter()
            .for_each(|&slot| proxies[slot as usize] = self.of(world.ids()[slot as usize]));
        while machines.next_to_evacuate(self.ids.clone()).is_some() {
            readings.count(FAILOVERS, 1);
        }
        let is_listed = |&id: &HostId| machines.members[id as usize].health != Health::Evacuated;
        let listed: Vec<HostId> = self.ids.clone().filter(is_listed).collect();
        if listed != self.listed {
            self.listed = listed;
            for (proxy, &id) in proxies.iter_mut().zip(world.ids()) {
                if std::mem::replace(proxy, self.of(id)) != *proxy {
                    let player = Address::Player(id);
                    outbox.from(player).to(Address::Host(*proxy), control_bytes).to(player, control_bytes);
                }
            }
        }
        self.connections.host = proxies;
        self.connections.is_host.resize(world.len(), false);
    }

    /// Moves the players' end of the game servers' traffic to the proxies. `sends` are the updates that players send.
    pub(super) fn relay(
        &mut self,
        traffic: &mut Traffic,
        machines: &Machines,
        assignment: &Assignment,
        sends: &[u16],
        audiences: &Audiences,
    ) {
        self.connections.layer.clone_from(&assignment.layer);
        let add_up = |(number, proxies): (usize, &[HostId])| {
            let mut tally = Tally::new();
            for (slot, &proxy) in (number * CHUNK..).zip(proxies) {
                tally.add(proxy, [1, sends[slot].into(), audiences.heard(slot)]);
            }
            tally.finish()
        };
        let tallies: Vec<_> = self.connections.host.par_chunks(CHUNK).enumerate().map(add_up).collect();
        let hosts = &mut traffic.hosts;
        for (proxy, [players, updates, deliveries]) in tallies.into_iter().flatten() {
            let proxy = &mut hosts[proxy as usize];
            proxy.players += players as u32;
            (proxy.updates_in, proxy.copies_out) = (proxy.updates_in + updates, proxy.copies_out + updates);
            (proxy.copies_in, proxy.deliveries_out) =
                (proxy.copies_in + deliveries, proxy.deliveries_out + deliveries);
        }

        for server in &mut hosts[..machines.game().len()] {
            server.copies_in += std::mem::take(&mut server.updates_in);
            server.copies_out += std::mem::take(&mut server.deliveries_out);
            server.players = 0;
        }
    }

    /// Puts the sender's proxy before each path, and the receiver's after it.
    pub(super) fn lengthen(&self, paths: &mut [Path]) {
        for path in paths {
            path.hosts.insert(0, self.connections.host[path.sender as usize]);
            path.hosts.push(self.connections.host[path.receiver as usize]);
        }
    }

    /// The network counts players on overloaded proxies, and the pool those on failed game servers. This adds the rest.
    pub(super) fn review(
        &self,
        tick: &Tick<'_>,
        machines: &Machines,
        assignment: &Assignment,
        review: &mut Review,
        readings: &mut Readings,
    ) {
        readings.ratio(UTILISATION_PROXY, tick.busiest(self.ids.clone()), 1.0);
        let count_only = |is_bad: Vec<bool>, these: &[HostId], not_those: &[HostId]| {
            let pairs = these.par_iter().zip(not_those).with_min_len(CHUNK);
            let count =
                || pairs.filter(|&(&this, &that)| is_bad[this as usize] && !is_bad[that as usize]).count();
            if is_bad.contains(&true) { count() as u64 } else { 0 }
        };
        let overloaded = tick.report.hosts.iter().map(|report| report.busiest() > 1.0).collect();
        review.overloaded_players += count_only(overloaded, &assignment.host, &self.connections.host);
        let down = machines.hosts.iter().map(|host| host.state == HostState::Down).collect();
        review.unserved_players += (count_only(down, &self.connections.host, &assignment.host)) as f64;
    }
}
