//! A tier of proxies, which hold the players' connections and pass every packet on (Moraal 3.2.2).

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Servers;
use super::fleet::{Fleet, Health};
use super::losses::unforwarded_share;
use crate::architecture::Tick;
use crate::hosting::{Hearing, HostId, HostReport, HostState, HostTraffic, Messages, Path, Seats, Tally};
use crate::metrics::catalogue::hosting::{FAILOVERS, UNSERVED_SHARE};
use crate::metrics::catalogue::network::OVERLOADED_SHARE;
use crate::metrics::catalogue::servers::UTILISATION_PROXY;
use crate::validate::Checked;
use crate::world::PlayerId;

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
    /// The seats as the network sees them: each player at its proxy.
    pub connections: Seats,
    /// By game server: the share of the last tick's updates and copies that reached it.
    arrived: Vec<f64>,
}

impl Proxies {
    pub(super) fn new(ids: Range<HostId>) -> Self {
        Self { listed: ids.clone().collect(), ids, connections: Seats::default(), arrived: Vec::new() }
    }

    /// Players are dealt to the proxies by id, and those of a lost one to the rest.
    pub(super) fn of(&self, id: PlayerId) -> HostId {
        let proxies = self.ids.len() as u32;
        let home = self.ids.start + id % proxies;
        let is_listed = self.listed.len() == self.ids.len() || self.listed.binary_search(&home).is_ok();
        if is_listed { home } else { self.listed[(id / proxies) as usize % self.listed.len()] }
    }

    /// Connects new players, and reconnects those whose proxy is lost or back.
    pub(super) fn follow(&mut self, tick: &mut Tick<'_>, fleet: &mut Fleet, control: Messages) {
        let (world, mut proxies) = (tick.world, std::mem::take(&mut self.connections.host));
        world.edits().apply(&mut proxies, 0);
        world
            .edits()
            .arrived
            .iter()
            .for_each(|&slot| proxies[slot as usize] = self.of(world.ids()[slot as usize]));
        while fleet.next_to_evacuate(self.ids.clone()).is_some() {
            tick.readings.count(FAILOVERS, 1);
        }
        let is_listed = |&id: &HostId| fleet.members[id as usize].health != Health::Evacuated;
        let listed: Vec<HostId> = self.ids.clone().filter(is_listed).collect();
        if listed != self.listed {
            self.listed = listed;
            for (proxy, &id) in proxies.iter_mut().zip(world.ids()) {
                if std::mem::replace(proxy, self.of(id)) != *proxy {
                    tick.traffic.hosts[*proxy as usize].from_players += control;
                    tick.traffic.hosts[*proxy as usize].to_players += control;
                }
            }
        }
        self.connections.host = proxies;
        self.connections.is_host.resize(world.len(), false);
    }

    /// Moves the players' end of the game servers' traffic to the proxies. `sends` are the updates that players send.
    pub(super) fn relay(
        &mut self,
        tick: &mut Tick<'_>,
        fleet: &Fleet,
        seats: &Seats,
        sends: &[u16],
        hearing: &Hearing,
    ) {
        self.connections.layer.clone_from(&seats.layer);
        let add_up = |(number, proxies): (usize, &[HostId])| {
            let mut tally = Tally::new();
            for (slot, &proxy) in (number * CHUNK..).zip(proxies) {
                tally.add(proxy, [1, sends[slot].into(), hearing.heard(slot)]);
            }
            tally.finish()
        };
        let tallies: Vec<_> = self.connections.host.par_chunks(CHUNK).enumerate().map(add_up).collect();
        let hosts = &mut tick.traffic.hosts;
        for (proxy, [players, updates, deliveries]) in tallies.into_iter().flatten() {
            let proxy = &mut hosts[proxy as usize];
            proxy.players += players as u32;
            (proxy.updates_in, proxy.copies_out) = (proxy.updates_in + updates, proxy.copies_out + updates);
            (proxy.copies_in, proxy.deliveries_out) =
                (proxy.copies_in + deliveries, proxy.deliveries_out + deliveries);
        }

        self.pass_losses_on(fleet, tick.network.reports(), hosts);
        for server in &mut hosts[..fleet.game().len()] {
            server.copies_in += std::mem::take(&mut server.updates_in);
            server.copies_out += std::mem::take(&mut server.deliveries_out);
            server.players = 0;
        }
    }

    /// Follows what is lost from proxies to servers, over borders and back. Each step's is spread evenly over the next.
    fn pass_losses_on(&mut self, fleet: &Fleet, reports: &[HostReport], hosts: &mut [HostTraffic]) {
        let (servers, tiers) = hosts.split_at_mut(fleet.game().len());
        let proxies = &mut tiers[..self.ids.len()];
        let forwarded = |id| 1.0 - unforwarded_share(fleet, reports, id);
        let updates =
            through_share(proxies.iter().map(|proxy| proxy.updates_in).zip(self.ids.clone().map(forwarded)));
        // A server's report includes what never reached it, which must not be lost a second time.
        self.arrived.resize(servers.len(), 1.0);
        let own = |(id, &arrived): (HostId, &f64)| match arrived > 0.0 {
            true => (forwarded(id) / arrived).min(1.0),
            false => f64::from(fleet.works(id)),
        };
        let own: Vec<f64> = (0..).zip(&self.arrived).map(own).collect();
        let copies =
            updates * through_share(servers.iter().map(|server| server.copies_out).zip(own.iter().copied()));
        for (server, arrived) in servers.iter_mut().zip(&mut self.arrived) {
            *arrived = through_share([(server.updates_in, updates), (server.copies_in, copies)]);
            server.copies_in_lost = (server.updates_in + server.copies_in) as f64 * (1.0 - *arrived);
        }
        let sent = own.iter().zip(&self.arrived).map(|(own, arrived)| own * arrived);
        let deliveries = through_share(servers.iter().map(|server| server.deliveries_out).zip(sent));
        proxies
            .iter_mut()
            .for_each(|proxy| proxy.copies_in_lost = proxy.copies_in as f64 * (1.0 - deliveries));
    }

    /// Puts the sender's proxy before each path, and the receiver's after it.
    pub(super) fn lengthen(&self, paths: &mut [Path]) {
        for path in paths {
            path.hosts.insert(0, self.connections.host[path.sender as usize]);
            path.hosts.push(self.connections.host[path.receiver as usize]);
        }
    }

    /// The network counts players on overloaded proxies, and the pool those on failed game servers. This adds the rest.
    pub(super) fn record(&self, tick: &mut Tick<'_>, fleet: &Fleet, seats: &Seats) {
        tick.record_busiest(UTILISATION_PROXY, self.ids.clone());
        let count_only = |is_bad: Vec<bool>, these: &[HostId], not_those: &[HostId]| {
            let pairs = these.par_iter().zip(not_those).with_min_len(CHUNK);
            let count =
                || pairs.filter(|&(&this, &that)| is_bad[this as usize] && !is_bad[that as usize]).count();
            if is_bad.contains(&true) { count() as f64 } else { 0.0 }
        };
        let reports = tick.network.reports().iter();
        let overloaded = reports.map(|report| report.utilisation.iter().any(|&used| used > 1.0)).collect();
        tick.readings.ratio(
            OVERLOADED_SHARE,
            count_only(overloaded, &seats.host, &self.connections.host),
            0.0,
        );
        let down = fleet.hosts.iter().map(|host| host.state == HostState::Down).collect();
        tick.readings.ratio(UNSERVED_SHARE, count_only(down, &self.connections.host, &seats.host), 0.0);
    }
}

/// The share that gets through, of some counts of packets with a share each. It is 1 if there are none.
fn through_share(shares: impl IntoIterator<Item = (u64, f64)>) -> f64 {
    let add = |(all, through), (count, share): (u64, f64)| (all + count, through + count as f64 * share);
    let (all, through) = shares.into_iter().fold((0, 0.0), add);
    if all > 0 { through / all as f64 } else { 1.0 }
}
