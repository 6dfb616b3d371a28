//! One host in one tick: what is asked of it, and how much of that reaches it.

mod extras;
mod queues;
mod tick;

use super::cycle::Cycle;
use super::flow::Flow;
use super::memory::Memory;
use super::model::Model;
use super::rates::Rates;
use super::wire::{Batching, Feed};
use crate::hosting::{Host, HostId, HostMessages, HostTraffic, Relaying};
use crate::network::load::Load;
use crate::platform::Site;
use crate::stats::ratio;
use extras::Extras;
pub(super) use tick::{Outcome, copies_due};

/// The share of its copies that a peer can make, if this share of its input arrives. No loss lessens its own player's.
#[inline]
pub(super) fn copies_made(relaying: Relaying, arriving: f64) -> f64 {
    1.0 - f64::from(relaying.share_out) * (1.0 - arriving)
}

/// A host in one tick.
pub(super) struct Station<'a> {
    model: &'a Model,
    pub host: &'a Host,
    /// Its loop, which takes the place of its CPU's queue and of its deliveries.
    pub cycle: Option<&'a Cycle>,
    traffic: &'a HostTraffic,
    unsent_in: f32,
    pub site: Site,
    pub rates: Rates,
    pub extras: Extras,
    /// Its players on other machines, without those in a login queue.
    pub remote: f64,
    /// The shares of its deliveries and its copies that it made in the last tick.
    pub made: [f64; 2],
    /// What it sends to each remote player, on average.
    pub feed: Feed,
    /// How many times a packet is sent between it and a player, and between it and a host.
    pub tries: [f64; 2],
}

impl<'a> Station<'a> {
    #[inline]
    pub(super) fn new(model: &'a Model, load: &'a Load, id: HostId, memory: &Memory) -> Self {
        let at = id as usize;
        Self::of(
            model,
            id,
            (&load.placement.hosts[at], &load.traffic.hosts[at], &load.outbox.counts.hosts[at]),
            memory,
        )
    }

    #[inline]
    pub(super) fn of(
        model: &'a Model,
        id: HostId,
        (host, traffic, messages): (&'a Host, &'a HostTraffic, &HostMessages),
        memory: &Memory,
    ) -> Self {
        let (wire, site) = (&model.wire, model.platform.host_site(host));
        let rates = memory.history.rates(traffic, &model.pace);
        let remote =
            f64::from(traffic.players.saturating_sub(traffic.own_players)) * f64::from(memory.mix.playing);
        let made = memory.unmade.map(|share| 1.0 - f64::from(share));
        let even = wire.feed(rates.deliveries_out * made[0] / remote.max(1.0));
        let feed = wire.uneven(even, memory.mix.factors[0].into());
        let tries = [wire.tries(site.intact * model.players_intact), wire.tries(site.intact * site.intact)];
        let mut station = Self {
            model,
            host,
            cycle: model.cycle(id),
            traffic,
            unsent_in: memory.unsent_in,
            site,
            rates,
            extras: Extras::default(),
            remote,
            made,
            feed,
            tries,
        };
        let messages_hz = station.add_messages(messages);
        if wire.tcp.is_some() {
            station.add_acks(even.packets_hz, messages_hz, memory);
        }
        station.add_requests(id, memory.joins);
        station
    }

    /// Bytes a second from its players, and from hosts, before any loss.
    #[inline]
    pub(super) fn inbound(&self) -> [Flow; 2] {
        let size = self.model.wire.update_bytes;
        [
            (Flow::of(self.rates.updates_in, size) + self.extras.from_players) * self.tries[0],
            (Flow::of(self.rates.copies_in, size) + self.extras.from_hosts) * self.tries[1],
        ]
    }

    /// Bytes a second to hosts, before any loss.
    #[inline]
    pub(super) fn to_hosts(&self) -> Flow {
        (Flow::of(self.rates.copies_out, self.model.wire.update_bytes) + self.extras.to_hosts) * self.tries[1]
    }

    #[inline]
    pub(super) fn room_bytes(&self) -> f64 {
        self.model.wire.room_bytes(self.host.machine.buffer_bytes, self.connections())
    }

    /// One to each of its players or, for a peer, to each of those that get a copy of an update.
    #[inline]
    pub(super) fn connections(&self) -> f64 {
        let Rates { updates_own, copies_in, copies_out, relaying, .. } = self.rates;
        relaying.map_or(self.remote, |it| ratio(copies_out, updates_own + copies_in * f64::from(it.share_in)))
    }

    /// The shares of its players' packets, and of other hosts' copies, that reach its downlink.
    #[inline]
    fn arriving(&self) -> [f64; 2] {
        [self.model.now.from_players, f64::from(1.0 - self.unsent_in) * self.model.now.between_hosts]
    }

    /// A peer in an overlay has no players to aggregate for.
    #[inline]
    pub(super) fn batching(&self) -> Option<&'a Batching> {
        self.model.wire.batching.as_ref().filter(|_| self.traffic.relaying.is_none())
    }

    #[inline]
    pub(super) fn sends_in_ticks(&self) -> bool {
        self.cycle.is_some() || self.batching().is_some()
    }

    /// The updates and copies a second of which it makes any copy or delivery.
    #[inline]
    pub(super) fn fan_outs_hz(&self, memory: &Memory) -> f64 {
        let Some(relaying) = self.rates.relaying else { return self.taken_in(memory).0 };
        self.rates.updates_own + self.rates.copies_in * f64::from(memory.copies_through * relaying.share_in)
    }

    /// The updates and copies that reach the CPU a second, and the shares of deliveries and of copies that they call for.
    #[inline]
    pub(super) fn taken_in(&self, memory: &Memory) -> (f64, f64, f64) {
        let rates = &self.rates;
        let updates = rates.updates_in * f64::from(memory.updates_through) + rates.updates_own;
        let jobs = updates + rates.copies_in * f64::from(memory.copies_through);
        let all = if rates.jobs() > 0.0 { jobs / rates.jobs() } else { 1.0 };
        // A host with players of its own copies their updates; any other host relays what it gets.
        let copies = match rates.relaying {
            Some(relaying) => copies_made(relaying, all),
            None if rates.updates_in > 0.0 => updates / (rates.updates_in + rates.updates_own),
            None => all,
        };
        let deliveries = match memory.copied_share.filter(|_| rates.relaying.is_none()).map(f64::from) {
            Some(share) => {
                let own = rates.updates_in + rates.updates_own;
                share * f64::from(memory.copies_through)
                    + (1.0 - share) * if own > 0.0 { updates / own } else { 1.0 }
            }
            None => all,
        };
        (jobs, deliveries, copies)
    }
}
