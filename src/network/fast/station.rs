//! One host's downlink, CPU and uplink: what is asked of them, and the queues that result.

use super::cycle::Cycle;
use super::flow::Flow;
use super::memory::{Measured, Memory};
use super::model::Model;
use super::queue::{Backlog, Queue, Ticked, Trains};
use super::rates::{Joins, Rates};
use super::wire::{Batching, Feed};
use crate::hosting::{Host, HostId, HostKind, HostMessages, HostTraffic, Relaying, Resources};
use crate::network::ledger::ByteLedger;
use crate::network::load::Load;
use crate::platform::Site;

use crate::stats::ratio;

/// The share of its copies that a peer can make, if this share of its input arrives. No loss lessens its own player's.
#[inline]
pub(super) fn copies_made(relaying: Relaying, arriving: f64) -> f64 {
    1.0 - f64::from(relaying.share_out) * (1.0 - arriving)
}

/// The copies that a host expects. Some always are, since the losses are the last tick's.
#[inline(always)]
pub(super) fn copies_due(traffic: &HostTraffic, unsent_share: f32) -> f64 {
    traffic.copies_in as f64 * f64::from(1.0 - unsent_share).max(0.01)
}

/// Packets other than updates, copies and deliveries: control messages, requests and acknowledgements.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extras {
    pub from_players: Flow,
    pub to_players: Flow,
    pub from_hosts: Flow,
    pub to_hosts: Flow,
    pub cpu: Flow,
    /// The packets of `to_players` and of `to_hosts`.
    packets_hz: [f64; 2],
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

/// What a host's tick gave.
pub(super) struct Outcome {
    /// A second's, by the tick's actual counts.
    pub demand: Resources,
    /// The shares of its bytes for players and for hosts that are not the link's headers.
    pub ip_shares: [f64; 2],
    /// [`Station::due`].
    pub due: [f64; 2],
    /// Of the copies that it had the input to make.
    pub forwarded_share: f64,
    /// Bytes that left: for players, for hosts, and background.
    pub out: [f64; 3],
    /// The share of its packets that escape random loss.
    pub intact: f64,
    /// What each of its links can hold.
    pub room_bytes: f64,
    /// What its uplink did.
    pub ledger: ByteLedger,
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

    /// Gives their packets a second: from players, to players, from hosts and to hosts.
    #[inline]
    fn add_messages(&mut self, counts: &HostMessages) -> [f64; 4] {
        let Model { wire, pace, .. } = self.model;
        let messages = [counts.from_players, counts.to_players, counts.from_hosts, counts.to_hosts];
        let flow = |at: usize| wire.messages(messages[at], pace.tick_hz);
        let (from_players, to_players, from_hosts, to_hosts) = (flow(0), flow(1), flow(2), flow(3));
        let hz = |a: usize, b: usize| (messages[a].count + messages[b].count) as f64 * pace.tick_hz;
        let cpu = Flow::of(hz(0, 2), self.model.update_s) + Flow::of(hz(1, 3), self.model.copy_s);
        self.extras = Extras {
            from_players: from_players.1,
            to_players: to_players.1,
            from_hosts: from_hosts.1,
            to_hosts: to_hosts.1,
            cpu,
            packets_hz: [to_players.0, to_hosts.0],
        };
        [from_players.0, to_players.0, from_hosts.0, to_hosts.0]
    }

    /// `feed_hz` is the packets that a player gets who hears as much as its mean one.
    fn add_acks(&mut self, feed_hz: f64, messages_hz: [f64; 4], memory: &Memory) {
        let Self { model, rates, extras, remote, made, cycle, .. } = self;
        // A loop sends to each client as often, however much it hears.
        let [_, by_host, by_player] =
            if cycle.is_some() { [1.0; 3] } else { memory.mix.factors.map(f64::from) };
        let (wire, packets) = (&model.wire, model.wire.update_packets);
        let up_hz = ratio(rates.updates_in * packets, *remote);
        let [to_players, from_players] = match cycle {
            Some(cycle) => wire.snapshot_acks_hz(up_hz, 1.0 / cycle.period_s, cycle.mean.packets),
            None => wire.client_acks_hz(up_hz, feed_hz),
        };
        // Control messages join the updates' streams. Where there are none, only a reply saves an acknowledgement.
        let [from_players_hz, to_players_hz, from_hosts_hz, to_hosts_hz] = messages_hz;
        let by_players = match *remote > 0.0 {
            true => {
                [to_players * by_host * *remote, from_players * by_player * *remote + to_players_hz / 2.0]
            }
            false => [(from_players_hz - to_players_hz).max(0.0), to_players_hz],
        };
        let copies_hz = [rates.copies_in * f64::from(1.0 - memory.unsent_in), rates.copies_out * made[1]];
        let by_hosts = match rates.copies_in + rates.copies_out > 0.0 {
            true => [copies_hz[0] * packets + from_hosts_hz, copies_hz[1] * packets + to_hosts_hz]
                .map(|hz| hz * model.now.host_ack_share),
            false => [(from_hosts_hz - to_hosts_hz).max(0.0), to_hosts_hz],
        };
        let [out_hz, in_hz] = [0, 1].map(|way| [by_players[way], by_hosts[way]]);
        extras.to_players += Flow::of(out_hz[0], wire.header_bytes);
        extras.to_hosts += Flow::of(out_hz[1], wire.header_bytes);
        extras.from_players += Flow::of(in_hz[0], wire.header_bytes);
        extras.from_hosts += Flow::of(in_hz[1], wire.header_bytes);
        extras.packets_hz = [0, 1].map(|at| extras.packets_hz[at] + out_hz[at]);
    }

    #[inline]
    fn add_requests(&mut self, id: HostId, own_joins: Joins) {
        let now = &self.model.now;
        for service in &self.model.services {
            let (players, own, joins) = match now.central_server.filter(|_| service.is_central) {
                Some(central) if central == id => (now.players, 0.0, now.joins),
                Some(_) => continue,
                None => (self.traffic.players.into(), self.traffic.own_players.into(), own_joins),
            };
            let hz = service.hz(players, joins.hz(self.model.pace.tick_hz));
            let remote_hz = hz * (1.0 - ratio(own, players));
            self.extras.from_players += service.inbound * remote_hz;
            self.extras.to_players += service.outbound * remote_hz;
            self.extras.packets_hz[0] += service.answered.0 * remote_hz;
            self.extras.cpu += Flow::of(hz, service.cpu_s);
        }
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

    /// What this tick asks of each resource, for a second. Losses on the way do not lower it.
    #[inline]
    pub(super) fn demand(&self) -> Resources {
        let (Self { model, extras, tries, .. }, rates) =
            (self, Rates::of_tick(self.traffic, &self.model.pace));
        let (size, [up_background, down_background]) =
            (model.wire.update_bytes, model.host_background(self.host.kind));
        let outputs = rates.deliveries_out + rates.deliveries_own + rates.copies_out;
        let (cpu, game) = match self.cycle {
            Some(cycle) => (cycle.utilisation * self.host.machine.capacity[0], cycle.bytes_per_s()),
            None => (
                rates.jobs() * model.update_s + outputs * model.copy_s + extras.cpu.per_s,
                rates.deliveries_out * self.wanted_delivery_bytes(),
            ),
        };
        let up = (game + extras.to_players.per_s) * tries[0]
            + (rates.copies_out * size + extras.to_hosts.per_s) * tries[1];
        let down = (rates.updates_in * size + extras.from_players.per_s) * tries[0]
            + (rates.copies_in * size + extras.from_hosts.per_s) * tries[1];
        [cpu, up + up_background.per_s, down + down_background.per_s]
    }

    /// A delivery's bytes if all were made, and so more shared each aggregate.
    #[inline]
    fn wanted_delivery_bytes(&self) -> f64 {
        let (wire, heard_hz) = (&self.model.wire, self.rates.deliveries_out / self.remote.max(1.0));
        match self.made[0] < 1.0 && wire.batching.is_some() {
            true => {
                self.feed.delivery_bytes * wire.feed(heard_hz).delivery_bytes
                    / wire.feed(heard_hz * self.made[0]).delivery_bytes
            }
            false => self.feed.delivery_bytes,
        }
    }

    fn ip_shares(&self) -> [f64; 2] {
        let (Self { rates, extras, feed, .. }, wire) = (self, &self.model.wire);
        if matches!(self.host.kind, HostKind::Peer(_)) {
            return [1.0; 2];
        }
        let (packets_hz, bytes_hz) = match self.cycle {
            Some(cycle) => (cycle.packets_hz(), cycle.bytes_per_s()),
            None => {
                (feed.packets_hz * self.remote, rates.deliveries_out * self.made[0] * feed.delivery_bytes)
            }
        };
        [
            wire.ip_share(packets_hz + extras.packets_hz[0], bytes_hz + extras.to_players.per_s),
            wire.ip_share(
                rates.copies_out * wire.update_packets + extras.packets_hz[1],
                rates.copies_out * wire.update_bytes + extras.to_hosts.per_s,
            ),
        ]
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

    #[inline]
    pub(super) fn downlink(&self) -> Queue {
        let (Self { model, rates, extras, tries, .. }, [players, hosts]) = (self, self.arriving());
        let (players, hosts) = (players * model.players_intact * tries[0], hosts * tries[1]);
        let trains = Trains {
            hz: rates.updates_in * players + rates.copies_in * hosts,
            packets: 1.0,
            packet_size: model.wire.update_bytes,
            period_s: model.wire.period_s,
            ..Trains::default()
        };
        let singles = extras.from_players * players + extras.from_hosts * tries[1];
        Queue::new(
            self.host.machine.capacity[2],
            self.room_bytes(),
            trains,
            singles,
            model.host_background(self.host.kind)[1],
        )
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

    #[inline]
    pub(super) fn cpu(&self, memory: &Memory) -> Queue {
        if self.cycle.is_some() {
            return Queue::new(
                self.host.machine.capacity[0],
                f64::MAX,
                Trains::default(),
                Flow::default(),
                Flow::default(),
            );
        }
        let (Self { model, rates, .. }, (jobs_hz, deliveries, copies)) = (self, self.taken_in(memory));
        let (deliveries, copies) =
            ((rates.deliveries_out + rates.deliveries_own) * deliveries, rates.copies_out * copies);
        let [speed, _, down_rate] = self.host.machine.capacity;
        let job_s = |outputs_hz: f64| model.update_s + model.copy_s * ratio(outputs_hz, jobs_hz);
        let mut trains =
            Trains { hz: jobs_hz, packets: 1.0, period_s: model.wire.period_s, ..Trains::default() };
        let (mut singles, mut patience_s) = (self.extras.cpu, model.cpu_queue_s);
        if let Some(batching) = self.batching() {
            let (tick_s, added_s) = (batching.tick_s, model.copy_s * ratio(deliveries, jobs_hz));
            let ticked =
                Ticked { variance: jobs_hz * tick_s * added_s * added_s, dispersion: batching.dispersion };
            trains = Trains {
                hz: 1.0 / tick_s,
                packets: deliveries * tick_s,
                packet_size: model.copy_s,
                ticked: Some(ticked),
                ..trains
            };
            singles += Flow::of(jobs_hz, job_s(copies));
            patience_s += tick_s;
        } else {
            (trains.packet_size, trains.upstream_s) =
                (job_s(deliveries + copies), model.wire.update_bytes / down_rate);
        }
        Queue::new(speed, patience_s * speed, trains, singles, Flow::default())
    }

    /// The uplink's main stream, and its other packets.
    #[inline]
    pub(super) fn outbound(&self, memory: &Memory) -> (Trains, Flow) {
        let (Self { model, rates, extras, tries, .. }, (_, deliveries, copies)) =
            (self, self.taken_in(memory));
        let (wire, done) = (&model.wire, f64::from(memory.cpu_through));
        let deliveries = rates.deliveries_out * deliveries * done * tries[0];
        let (jobs_hz, copies) =
            (self.fan_outs_hz(memory) * done, rates.copies_out * copies * done * tries[1]);
        let [speed, _, down_rate] = self.host.machine.capacity;
        let (copy_s, singles) =
            (model.copy_s / speed, extras.to_players * tries[0] + extras.to_hosts * tries[1]);
        if let Some(cycle) = self.cycle {
            let (spacing_s, together) =
                (ratio(cycle.sending_s, cycle.clients * cycle.mean.packets), ratio(copies, jobs_hz).max(1.0));
            return (
                cycle.trains(&cycle.mean, cycle.clients * tries[0], spacing_s),
                singles + Flow::of(copies / together, together * wire.update_bytes),
            );
        }
        if let Some(batching) = self.batching() {
            let receivers = self.remote.max(1.0);
            let mut trains = wire.aggregates(batching, receivers, deliveries / receivers, jobs_hz);
            trains.packets *= ratio(
                self.feed.delivery_bytes,
                wire.feed(rates.deliveries_out * self.made[0] / receivers).delivery_bytes,
            );
            trains.spacing_s = copy_s * ratio(deliveries * batching.tick_s, trains.packets);
            let together = ratio(copies, jobs_hz).max(1.0);
            return (trains, singles + Flow::of(copies / together, together * wire.update_bytes));
        }
        let packets = ratio(deliveries + copies, jobs_hz);
        let trains = Trains {
            hz: jobs_hz,
            packets,
            packet_size: wire.update_bytes,
            spacing_s: copy_s,
            period_s: wire.period_s,
            upstream_s: (model.update_s / speed + packets * copy_s).max(wire.update_bytes / down_rate),
            ticked: None,
        };
        (trains, singles)
    }

    #[inline]
    pub(super) fn uplink(&self, (trains, singles): (Trains, Flow)) -> Queue {
        let background = self.model.host_background(self.host.kind)[0];
        Queue::new(self.host.machine.capacity[1], self.room_bytes(), trains, singles, background)
    }

    /// The tick's actual bytes towards it.
    #[inline]
    pub(super) fn due(&self) -> [f64; 2] {
        let (Self { model, traffic, extras, tries, .. }, size) = (self, self.model.wire.update_bytes);
        [
            (traffic.updates_in as f64 * size + extras.from_players.per_s * model.tick_s) * tries[0],
            (copies_due(traffic, self.unsent_in) * size + extras.from_hosts.per_s * model.tick_s) * tries[1],
        ]
    }

    /// Runs the three queues for a tick, and books what the uplink did. The formulas run even where the jobs are followed,
    /// to say for how long that is needed.
    #[inline]
    pub(super) fn advance(&self, memory: &mut Memory, measured: Option<&Measured>) -> Outcome {
        let (Self { model, tries, .. }, [players, hosts]) = (self, self.arriving());
        let (wire, tick_s, buffer_bytes) = (&model.wire, model.tick_s, self.host.machine.buffer_bytes);
        let overrule = |backlog: &mut Backlog, through: f64, losses: Option<[f64; 2]>| {
            let Some([trains, singles]) = losses else { return through };
            (backlog.train_loss, backlog.single_loss) = (trains as f32, singles as f32);
            1.0 - trains
        };
        let through =
            self.downlink().advance_link(&mut memory.down, tick_s, buffer_bytes, wire.least_share(false));
        let through =
            overrule(&mut memory.down, through, measured.map(|it| [it.down_loss, it.single_loss[0]]));
        memory.updates_through =
            (through * players * wire.whole(self.site.intact * model.players_intact)) as f32;
        let passing = through * wire.whole(self.site.intact * self.site.intact);
        (memory.copies_through, memory.copies_passing) =
            ((passing * hosts) as f32, (passing * model.now.between_hosts) as f32);

        let done = self.cpu(memory).advance(&mut memory.cpu, tick_s);
        let done = overrule(&mut memory.cpu, done, measured.map(|it| [it.cpu_loss; 2]));
        memory.cpu_through = done as f32;

        let (outbound, is_batched) = (self.outbound(memory), self.sends_in_ticks());
        let uplink = self.uplink(outbound);
        let through = uplink.advance_link(&mut memory.up, tick_s, buffer_bytes, wire.least_share(is_batched));
        let stream = usize::from(self.traffic.deliveries_out == 0);
        let through =
            overrule(&mut memory.up, through, measured.map(|it| [it.up_loss[stream], it.single_loss[1]]));
        let (_, deliveries, copies) = self.taken_in(memory);
        let (train_loss, single_loss) = (f64::from(memory.up.train_loss), f64::from(memory.up.single_loss));
        let (copy_loss, copies_through) = match measured {
            Some(measured) => (measured.up_loss[1], 1.0 - measured.up_loss[1]),
            None if is_batched => (single_loss, 1.0 - single_loss),
            None => (train_loss, through),
        };
        memory.delivered = (deliveries * done * through) as f32;
        memory.unmade = [deliveries, copies].map(|share| (1.0 - share * done).max(0.0) as f32);
        memory.fan_out_s =
            (outbound.0.packets * outbound.0.packet_size * uplink.unit_s * (1.0 - train_loss)) as f32;

        // Deliveries and copies: those that were made, and those of them that the uplink dropped.
        let (made, size) = match self.cycle {
            Some(cycle) => (cycle.clients * tick_s / cycle.period_s, cycle.mean.wire_bytes),
            None => (self.traffic.deliveries_out as f64 * deliveries * done, self.feed.delivery_bytes),
        };
        let made = [made, self.traffic.copies_out as f64 * copies * done];
        let sent = [0, 1].map(|at| match measured {
            Some(it) => [
                it.sent[at][0] + it.unplanned[at] * done,
                it.sent[at][1] + it.unplanned[at] * done * single_loss,
            ],
            None => [made[at], made[at] * [train_loss, copy_loss][at]],
        });
        let (mut ledger, others) = (ByteLedger::default(), [self.extras.to_players, self.extras.to_hosts]);
        let [for_players, for_hosts] = [0, 1].map(|at| {
            let (size, others) = ([size, wire.update_bytes][at], others[at].per_s * tick_s);
            let scale = tries[at] * memory.up.sent_share();
            let (all, dropped) =
                ((sent[at][0] * size + others) * scale, (sent[at][1] * size + others * single_loss) * scale);
            // What TCP cannot hold is never sent, but the account is the same.
            (ledger.sent, ledger.lost) = (ledger.sent + all, ledger.lost + dropped);
            all - dropped
        });
        let admitted = [
            for_players,
            for_hosts,
            model.host_background(self.host.kind)[0].per_s * tick_s * (1.0 - single_loss),
        ];
        // A followed link has dropped what it must.
        let room_bytes = if measured.is_some() { f64::MAX } else { self.room_bytes() };
        let out =
            ledger.link(&mut memory.up_held, admitted, self.host.machine.capacity[1] * tick_s, room_bytes);
        Outcome {
            demand: self.demand(),
            ip_shares: self.ip_shares(),
            due: self.due(),
            forwarded_share: (done * copies_through).min(1.0),
            out,
            intact: self.site.intact,
            room_bytes: self.room_bytes(),
            ledger,
        }
    }
}
