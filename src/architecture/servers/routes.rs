//! The way of an update through a pool, and the two short cuts for it: the sums, and single deliveries.

use super::design::Sharing;
use super::machines::Member;
use super::overload::Governor;
use super::pool::Pool;
use super::{Borders, mirrors};
use crate::architecture::Tick;
use crate::hosting::{Audience, Outbox, Path, Route, Traffic, Update};
use crate::metrics::Readings;
use crate::world::{Slot, World};

impl Pool {
    pub(super) fn copies_across_borders(&self) -> bool {
        matches!(self.sharing, Sharing::Zones(Borders::Seamless(_))) && self.machines.game().len() > 1
    }

    fn players_send_withheld(&self) -> bool {
        self.governor.as_ref().is_some_and(Governor::players_send_all)
    }

    /// To the sender's server, on to the servers that need it, and to the receivers. Proxies pass on each packet singly.
    pub(super) fn route_update(
        &self,
        world: &World,
        update: &Update,
        audience: &Audience,
        route: &mut Route,
    ) {
        if update.is_withheld && !self.players_send_withheld() {
            return;
        }
        let territory = &self.seating.territory;
        let proxy_of =
            |slot: Slot| self.proxies.as_ref().map(|proxies| proxies.connections.host[slot as usize]);
        let server = territory.assignment.host[update.sender as usize];
        let own = match proxy_of(update.sender).map(|proxy| route.start(proxy)) {
            Some(proxy) => route.forward(proxy, server),
            None => route.start(server),
        };
        let servers = match self.sharing {
            _ if update.is_withheld => return,
            _ if self.copies_across_borders() => territory.subscribers(world, update.sender, audience),
            Sharing::Mirrors if self.machines.members[server as usize].is_open() => {
                self.machines.game_where(Member::is_open).into_iter().map(|(id, _)| id).collect()
            }
            _ => Vec::new(),
        };
        route.is_multicast = self.multicasts;
        let stop_at = route.forward_to_all(own, servers);
        let plays = |slot: Slot| {
            let id = world.ids()[slot as usize];
            !territory.is_stalled(id, update.moment_s) && self.stalls.left_s(id, update.moment_s) == 0.0
        };
        let sender_plays = plays(update.sender);
        for &slot in &audience.receivers {
            let server = stop_at(territory.assignment.host[slot as usize]);
            let last =
                server.map(|server| proxy_of(slot).map_or(server, |proxy| route.forward(server, proxy)));
            route.deliver_from(last, slot, sender_plays && plays(slot));
        }
    }

    pub(super) fn count_updates(&mut self, tick: &Tick<'_>, traffic: &mut Traffic, readings: &mut Readings) {
        if self.sharing == Sharing::Mirrors {
            mirrors::count_copies(&self.machines, self.multicasts, traffic);
        }
        self.governor.iter_mut().for_each(|governor| governor.count(traffic, readings));
        let assignment = &self.seating.territory.assignment;
        let sends_all = assignment.gated_sends.is_empty() || self.players_send_withheld();
        if let Some(proxies) = &mut self.proxies {
            let sends = if sends_all { tick.world.sends() } else { &assignment.gated_sends };
            proxies.relay(traffic, &self.machines, assignment, sends, tick.listener.audiences());
        }
    }

    /// An entity that crosses a border goes in full, and its changes go to the servers whose players see it.
    pub(super) fn send_entities(&self, tick: &Tick<'_>, outbox: &mut Outbox) {
        for herd in &tick.entities.herds {
            for (pairs, bytes) in
                [(&herd.handoffs, herd.kind.full_bytes), (&herd.changes, herd.kind.delta_bytes)]
            {
                let sent = pairs.iter().filter(|[from, _]| self.machines.works(*from));
                sent.for_each(|&[from, to]| outbox.between_hosts(from, to, bytes.ceil() as u64));
            }
        }
    }

    pub(super) fn trace_deliveries(&self, world: &World, paths: &mut [Path]) {
        self.seating.territory.trace(world, paths);
        self.stalls.drop_paths(world, paths);
        self.proxies.iter().for_each(|proxies| proxies.lengthen(paths));
    }
}
