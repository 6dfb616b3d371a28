//! One host's downlink, CPU and uplink: what is asked of them, and the queues that result.

use super::model::Model;
use super::queue::{Backlog, Flow, Queue, Ticked, Trains};
use super::rates::{History, Joins, Rates};
use super::wire::{Batching, Feed};
use crate::hosting::{Host, HostId, HostKind, HostMessages, HostTraffic, Relaying, Resources};
use crate::network::ledger::ByteLedger;
use crate::network::load::Load;
use crate::platform::Site;
use crate::platform::TWO_WAY_ACKS;
use crate::stats::ratio;

/// What the network remembers of a host.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memory {
    /// The machine that the rest is about; `None` unless it is working.
    pub kind: Option<HostKind>,
    pub history: History,
    pub joins: Joins,
    pub down: Backlog,
    pub cpu: Backlog,
    pub up: Backlog,
    /// The share of its players' updates that came off the downlink.
    pub updates_through: f32,
    /// The same for copies.
    pub copies_through: f32,
    /// The same, of those that were sent.
    pub copies_passing: f32,
    /// The share of the copies for it that their senders do not send, and of those that it could make that it does not.
    pub unsent_in: f32,
    pub unsent_out: f32,
    /// The share of its deliveries that are of copies, if that is known.
    pub copied_share: Option<f32>,
    /// The CPU's output over its input.
    pub cpu_through: f32,
    /// Of the deliveries that are called for, the share that left.
    pub delivered: f32,
    /// How long one update's fan-out holds the uplink.
    pub fan_out_s: f32,
    /// Bytes in the uplink's buffer: for players, for hosts, and background.
    pub up_held: [f64; 3],
}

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

impl Memory {
    /// A full uplink drops whole aggregates, so a player gets this share of them, each as large as it was made.
    #[inline]
    pub(super) fn aggregates_sent(&self) -> f64 {
        f64::from(1.0 - self.up.train_loss).max(1e-6)
    }

    /// Another machine takes over the same players, with empty queues.
    pub(super) fn restart(&mut self, kind: Option<HostKind>) {
        *self = Self {
            kind,
            history: self.history,
            joins: self.joins,
            unsent_in: self.unsent_in,
            ..Self::default()
        };
    }
}

/// Packets other than updates, copies and deliveries: control messages, requests and acknowledgements.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extras {
    pub from_players: Flow,
    pub to_players: Flow,
    pub from_hosts: Flow,
    pub to_hosts: Flow,
    cpu: Flow,
}

/// A host in one tick.
pub(super) struct Station<'a> {
    model: &'a Model,
    pub host: &'a Host,
    traffic: &'a HostTraffic,
    unsent_in: f32,
    pub site: Site,
    pub rates: Rates,
    pub extras: Extras,
    /// Its players on other machines.
    pub remote: f64,
    /// What it sends to each of them, on average.
    pub feed: Feed,
    /// How many times a packet is sent between it and a player, and between it and a host.
    pub tries: [f64; 2],
}

/// What a host's tick gave.
pub(super) struct Outcome {
    pub utilisation: Resources,
    /// [`Station::due`].
    pub due: [f64; 2],
    /// Of the copies that it had the input to make.
    pub forwarded_share: f64,
    /// Bytes that left: for players, for hosts, and background.
    pub out: [f64; 3],
    /// The share of its packets that escape random loss.
    pub intact: f64,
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
        let (wire, site) = (&model.wire, model.platform.areas.site(host.kind, &host.machine));
        let rates = memory.history.rates(traffic, &model.pace);
        let remote = f64::from(traffic.players.saturating_sub(traffic.own_players));
        let feed = wire.feed(rates.deliveries_out / remote.max(1.0));
        let tries = [wire.tries(site.intact * model.players_intact), wire.tries(site.intact * site.intact)];
        let mut station = Self {
            model,
            host,
            traffic,
            unsent_in: memory.unsent_in,
            site,
            rates,
            extras: Extras::default(),
            remote,
            feed,
            tries,
        };
        station.add_messages(messages);
        station.add_requests(id, memory.joins);
        station
    }

    #[inline]
    fn add_messages(&mut self, counts: &HostMessages) {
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
        };
        if wire.tcp.is_some() {
            let (rates, connections) = (&self.rates, self.remote.max(1.0));
            let up_hz = (rates.updates_in * wire.update_packets + from_players.0) / connections;
            let down_hz = self.feed.packets_hz + to_players.0 / connections;
            self.extras.to_players += wire.acks(up_hz, down_hz) * connections;
            self.extras.from_players += wire.acks(down_hz, up_hz) * connections;
            let acks = |copies_hz: f64, hz: f64| {
                Flow::of((copies_hz * wire.update_packets + hz) * TWO_WAY_ACKS, wire.header_bytes)
            };
            self.extras.to_hosts += acks(rates.copies_in, from_hosts.0);
            self.extras.from_hosts += acks(rates.copies_out, to_hosts.0);
        }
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

    /// What is asked of each resource over its capacity. Losses on the way do not lower it.
    #[inline]
    fn utilisation(&self) -> Resources {
        let (Self { model, rates, extras, .. }, [from_players, from_hosts]) = (self, self.inbound());
        let outputs = rates.deliveries_out + rates.deliveries_own + rates.copies_out;
        let cpu = rates.jobs() * model.update_s + outputs * model.copy_s + extras.cpu.per_s;
        let to_players =
            (rates.deliveries_out * self.feed.delivery_bytes + extras.to_players.per_s) * self.tries[0];
        let up = to_players + self.to_hosts().per_s + model.host_background(self.host.kind)[0].per_s;
        let down = (from_players + from_hosts + model.host_background(self.host.kind)[1]).per_s;
        let capacity = self.host.machine.capacity;
        [cpu / capacity[0], up / capacity[1], down / capacity[2]]
    }

    #[inline]
    pub(super) fn room_bytes(&self) -> f64 {
        self.model.wire.room_bytes(self.host.machine.buffer_bytes, self.remote)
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

    /// The updates and copies a second of which it makes any copy or delivery.
    #[inline]
    pub(super) fn fan_outs_hz(&self, memory: &Memory) -> f64 {
        let Some(relaying) = self.rates.relaying else { return self.taken_in(memory).0 };
        self.rates.updates_own + self.rates.copies_in * f64::from(memory.copies_through * relaying.share_in)
    }

    /// The updates and copies that reach the CPU a second, and the shares of deliveries and of copies that they call for.
    #[inline]
    fn taken_in(&self, memory: &Memory) -> (f64, f64, f64) {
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
        if let Some(batching) = self.batching() {
            let receivers = self.remote.max(1.0);
            let mut trains = wire.aggregates(batching, receivers, deliveries / receivers, jobs_hz);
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

    /// Runs the three queues for a tick, and books what the uplink did.
    #[inline]
    pub(super) fn advance(&self, memory: &mut Memory) -> Outcome {
        let (Self { model, traffic, extras, tries, .. }, [players, hosts]) = (self, self.arriving());
        let (wire, tick_s) = (&model.wire, model.tick_s);
        let through = self.downlink().advance(&mut memory.down, tick_s);
        memory.updates_through =
            (through * players * wire.whole(self.site.intact * model.players_intact)) as f32;
        let passing = through * wire.whole(self.site.intact * self.site.intact);
        (memory.copies_through, memory.copies_passing) =
            ((passing * hosts) as f32, (passing * model.now.between_hosts) as f32);
        let done = self.cpu(memory).advance(&mut memory.cpu, tick_s);
        memory.cpu_through = done as f32;
        let outbound = self.outbound(memory);
        let uplink = self.uplink(outbound);
        let through = uplink.advance(&mut memory.up, tick_s);

        let (_, deliveries, copies) = self.taken_in(memory);
        let (deliveries, copies) = (deliveries * done, copies * done);
        let (train_loss, single_loss) = (f64::from(memory.up.train_loss), f64::from(memory.up.single_loss));
        let (copy_loss, copies_through) = match self.batching() {
            Some(_) => (single_loss, 1.0 - single_loss),
            None => (train_loss, through),
        };
        memory.delivered = (deliveries * through) as f32;
        memory.fan_out_s =
            (outbound.0.packets * outbound.0.packet_size * uplink.unit_s * (1.0 - train_loss)) as f32;

        let mut ledger = ByteLedger::default();
        let mut admit = |bytes: f64, loss_share: f64| {
            ledger.sent += bytes;
            ledger.thin(bytes, loss_share)
        };
        let admitted = [
            admit(
                traffic.deliveries_out as f64 * deliveries * self.feed.delivery_bytes * tries[0],
                train_loss,
            ) + admit(extras.to_players.per_s * tick_s * tries[0], single_loss),
            admit(traffic.copies_out as f64 * copies * wire.update_bytes * tries[1], copy_loss)
                + admit(extras.to_hosts.per_s * tick_s * tries[1], single_loss),
            model.host_background(self.host.kind)[0].per_s * tick_s * (1.0 - single_loss),
        ];
        let capacity = self.host.machine.capacity[1] * tick_s;
        let out = ledger.link(&mut memory.up_held, admitted, capacity, self.room_bytes());
        let forwarded_share = (done * copies_through).min(1.0);
        Outcome {
            utilisation: self.utilisation(),
            due: self.due(),
            forwarded_share,
            out,
            intact: self.site.intact,
            ledger,
        }
    }
}
