//! One sampled packet's way through the queues.

use super::jobs::{Served, Wanted};
use rand::RngExt;

use super::FastNetwork;
use super::memory::Memory;
use super::queue::{Backlog, Queue};
use super::recovery::Connection;
use super::station::Station;
use super::wire::Batching;
use crate::hosting::{HostId, HostKind, Machine, Path};
use crate::network::load::Load;
use crate::network::load::Part;
use crate::network::strain::Strain;
use crate::platform::Site;
use crate::random::{Stream, normal};
use crate::stats::ratio;

/// From this load on, a link's buffer may fill before the formulas show it.
const STRAINED_LOAD: f64 = 0.9;

/// One draw of a delay, given that the packet arrives, and the chance that it does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trip {
    pub(super) parts_s: [f64; 7],
    pub survival: f64,
    pub strain: Option<Strain>,
}

impl Trip {
    pub(super) const START: Self = Self { parts_s: [0.0; 7], survival: 1.0, strain: None };
    const LOST: Self = Self { survival: 0.0, ..Self::START };

    pub(super) fn delay_s(&self) -> f64 {
        self.parts_s.iter().sum()
    }

    pub(super) fn propagation_s(&self) -> f64 {
        self.parts_s[Part::Propagation as usize]
    }
}

/// A working host, as a packet finds it.
pub(super) struct Stop<'a> {
    pub station: Station<'a>,
    pub memory: &'a Memory,
    /// If the host's jobs are followed: how the update's fared, and the one whose train it leaves in.
    job: Option<Served>,
    sender: Option<Served>,
}

/// A packet on its way.
pub(super) struct Walk<'a> {
    pub network: &'a FastNetwork,
    pub load: &'a Load<'a>,
    pub random: &'a mut Stream,
    pub trip: Trip,
    /// The delay when the present leg began.
    leg_start_s: f64,
    /// On this leg it found a link's own buffer full, and had to wait at its sender.
    turned_away: bool,
    /// On this leg TCP has filled a link: the segments a second that a connection gets, and the wait in the link's buffer.
    congestion: Option<(f64, f64)>,
    /// Where the update is in its aggregate, which is in the order of arrival: from 0 to 1.
    order: f64,
    /// The least that any link so far had to spare, in bytes a second.
    pub spare_rate: f64,
}

/// What a packet carries.
#[derive(Clone, Copy)]
pub(super) enum Cargo {
    /// An update, or a copy of one, at this place in its host's train.
    Update(f64),
    /// Part of a request or a response, of this size on the wire.
    Other(f64),
}

impl FastNetwork {
    /// Draws one delivery's delay, and gives its chance of arriving. Nothing is recorded.
    pub(super) fn trip(&self, load: &Load, path: &Path, random: &mut Stream) -> Trip {
        if self.records.holds(load.world, path) {
            return Trip::LOST;
        }
        let mut walk = Walk::new(self, load, random);
        walk.follow(path).map_or(Trip::LOST, |()| walk.trip)
    }

    /// A host, if it is working.
    #[inline]
    pub(super) fn stop<'a>(&'a self, load: &'a Load, id: HostId) -> Option<Stop<'a>> {
        let memory = self.hosts.get(id as usize).filter(|memory| memory.kind.is_some())?;
        Some(Stop { station: Station::new(&self.model, load, id, memory), memory, job: None, sender: None })
    }
}

impl Stop<'_> {
    /// Whether the host is this player's own machine.
    pub(super) fn is(&self, load: &Load, slot: usize) -> bool {
        self.station.host.kind == HostKind::Peer(load.world.ids()[slot])
    }
}

impl<'a> Walk<'a> {
    pub(super) fn new(network: &'a FastNetwork, load: &'a Load<'a>, random: &'a mut Stream) -> Self {
        Self {
            network,
            load,
            random,
            trip: Trip::START,
            leg_start_s: 0.0,
            turned_away: false,
            congestion: None,
            order: 0.0,
            spare_rate: f64::INFINITY,
        }
    }

    fn follow(&mut self, path: &Path) -> Option<()> {
        let (sender, receiver) = (path.sender as usize, path.receiver as usize);
        let (mut depth, legs) = (0, path.hosts.windows(2).filter(|pair| pair[0] != pair[1]).count() as u32);
        let mut stop = self.stop_of(path, *path.hosts.first().filter(|_| !path.lost)?, 0, legs == 0)?;
        if !stop.is(self.load, sender) {
            self.up_from_player(sender, &stop, Cargo::Update(0.0));
        }
        for pair in path.hosts.windows(2).filter(|pair| pair[0] != pair[1]) {
            depth += 1;
            let (next, place) = (self.stop_of(path, pair[1], depth, depth == legs)?, self.random.random());
            self.process(&stop, place, false);
            self.between_hosts(&stop, &next, place);
            stop = next;
        }
        if stop.is(self.load, receiver) {
            stop.sender = None;
            self.process(&stop, 0.0, false);
        } else if let Some(cycle) = stop.station.cycle {
            self.ride_snapshot(&stop, cycle, [path.sender, path.receiver]);
        } else {
            let place = self.random.random();
            self.process(&stop, place, true);
            self.down_to_player(&stop, receiver, Cargo::Update(place));
            if let Some(batching) = stop.station.batching() {
                self.spend(Part::TickWait, (1.0 - self.order) * batching.tick_s);
            }
        }
        Some(())
    }

    /// A host on a path, after this many others.
    #[inline]
    fn stop_of(&mut self, path: &Path, id: HostId, depth: u32, is_last: bool) -> Option<Stop<'a>> {
        let (mut stop, jobs) = (self.network.stop(self.load, id)?, &self.network.jobs);
        let key = (self.load.world.ids()[path.sender as usize], depth);
        let is_direct =
            is_last && (stop.station.batching().is_some() || stop.is(self.load, path.receiver as usize));
        stop.job = jobs.served(
            id,
            key,
            if is_last { Wanted::Delivery } else { Wanted::Copy },
            !is_direct,
            self.random,
        );
        let is_above = |load: f64| {
            let offered = |way: usize| self.network.model.window.per_s(stop.memory.offered[way]);
            (usize::from(stop.station.cycle.is_some())..3)
                .any(|way| offered(way) > load * stop.station.host.machine.capacity[way])
        };
        let is_full = || is_above(STRAINED_LOAD) || stop.memory.up.end_s + stop.memory.down.end_s > 0.0;
        let is_tcp = self.network.model.wire.tcp.is_some() && is_full();
        let is_chained = stop.station.batching().is_some() && (depth > 0 || !is_last) && is_above(1.0);
        self.meet(Strain::Tcp, is_tcp);
        self.meet(Strain::Bursts, is_chained);
        stop.sender = match stop.job {
            Some(_) if is_last && stop.station.batching().is_some() => jobs.aggregate(id, self.random),
            job => job,
        };
        Some(stop)
    }

    pub(super) fn spend(&mut self, part: Part, seconds: f64) {
        self.trip.parts_s[part as usize] += seconds;
        self.meet(Strain::Tcp, matches!(part, Part::Retransmission) && seconds > 0.0);
    }

    #[inline]
    pub(super) fn meet(&mut self, strain: Strain, is_met: bool) {
        self.trip.strain = self.trip.strain.or(is_met.then_some(strain));
    }

    /// Waits in a queue, as part of its main stream if the packet has a place in a train.
    #[inline]
    fn wait(&mut self, part: Part, queue: &Queue, backlog: &Backlog, place: Option<f64>) -> f64 {
        let wait_s = queue.wait_s(backlog, place, self.network.model.tick_s, self.random);
        self.trip.survival *=
            1.0 - f64::from(if place.is_some() { backlog.train_loss } else { backlog.single_loss });
        self.spend(part, wait_s);
        wait_s
    }

    /// Waits for a link with this buffer and this many users, and is sent over it.
    #[inline]
    pub(super) fn link(
        &mut self,
        part: Part,
        (queue, backlog): (&Queue, &Backlog),
        (buffer_bytes, users): (f64, f64),
        place: Option<f64>,
        bytes: f64,
    ) {
        let (wait_s, link_s) = (self.wait(part, queue, backlog, place), buffer_bytes * queue.unit_s);
        if backlog.is_congested() {
            let wire = &self.network.model.wire;
            self.congestion = Some((
                1.0 / (users.max(1.0) * wire.segment_bytes(bytes, backlog.sent_share()) * queue.unit_s),
                wait_s.min(link_s),
            ));
        }
        self.turned_away |= wait_s > link_s;
        self.meet(Strain::Tcp, self.network.model.wire.tcp.is_some() && queue.load > STRAINED_LOAD);
        self.spend(part, bytes * queue.unit_s);
        self.spare_rate = self.spare_rate.min((1.0 - queue.load).max(1.0 / (users + 1.0)) / queue.unit_s);
    }

    /// Takes an update in, and makes the copy at `place` in its train: a delivery, or a copy for a host.
    fn process(&mut self, Stop { station, memory, job, sender }: &Stop, place: f64, is_delivery: bool) {
        if let Some(job) = job {
            let Served { is_taken, cpu_s, train, .. } = sender.unwrap_or(*job);
            self.trip.survival *= f64::from(job.is_taken && is_taken);
            let made_s = if sender.is_some() { (train.nth(place) + 1.0) * train.gap_s } else { 0.0 };
            return self.spend(Part::Cpu, (cpu_s + made_s).into());
        }
        let model = &self.network.model;
        let (queue, rates) = (station.cpu(memory), &station.rates);
        if queue.load == 0.0 {
            return;
        }
        let (in_train, made_with) = match station.batching() {
            None => (Some(0.0), rates.deliveries_out + rates.copies_out),
            Some(_) if is_delivery => (Some(place), 0.0),
            Some(_) => (None, rates.copies_out),
        };
        self.wait(Part::Cpu, &queue, &memory.cpu, in_train);
        let copies = (place * ratio(made_with, rates.jobs())).floor() + 1.0;
        self.spend(Part::Cpu, (model.update_s + copies * model.copy_s) * queue.unit_s);
    }

    /// Serves a request that takes this long on the reference core.
    pub(super) fn serve(&mut self, Stop { station, memory, .. }: &Stop, cpu_s: f64) {
        let queue = station.cpu(memory);
        self.wait(Part::Cpu, &queue, &memory.cpu, None);
        self.spend(Part::Cpu, cpu_s * queue.unit_s);
    }

    pub(super) fn player(&self, slot: usize) -> (&'a Machine, Site) {
        let (model, world) = (&self.network.model, self.load.world);
        let machine = &model.platform.classes[usize::from(world.classes()[slot])].1;
        (machine, model.platform.areas.site(HostKind::Peer(world.ids()[slot]), machine))
    }

    fn unpack(&self, cargo: Cargo) -> (Option<f64>, f64) {
        match cargo {
            Cargo::Update(place) => (Some(place), self.network.model.wire.update_bytes),
            Cargo::Other(bytes) => (None, bytes),
        }
    }

    pub(super) fn begin_leg(&mut self) {
        (self.leg_start_s, self.turned_away, self.congestion) = (self.trip.delay_s(), false, None);
    }

    /// From one machine's uplink to another's downlink. Returns the propagation delay.
    #[inline]
    pub(super) fn cross(&mut self, from: Site, to: Site, place: Option<f64>, bytes: f64) -> f64 {
        let FastNetwork { model, shared, .. } = self.network;
        for lane in model.platform.areas.lanes(from.area, to.area).into_iter().flatten() {
            if let (Some((queue, backlog)), Some(link)) =
                (&shared.queues[lane], &model.platform.areas.list[lane / 2].shared_link)
            {
                self.link(
                    Part::SharedLink,
                    (queue, backlog),
                    (link.buffer_bytes as f64, model.now.players),
                    place,
                    bytes,
                );
                let slot_s =
                    if lane % 2 == 0 { self.random.random::<f64>() * link.frame_ms / 1e3 } else { 0.0 };
                self.spend(Part::SharedLink, slot_s);
            }
        }
        let propagation_s = model.platform.areas.draw_s(from, to, self.random);
        self.spend(Part::Propagation, propagation_s);
        propagation_s
    }

    /// Random loss on the leg: a chance of being lost, or under TCP a wait for what is sent again.
    #[inline]
    pub(super) fn end_leg(&mut self, intact: f64, propagation_s: f64, segments_hz: f64, cargo: Cargo) {
        let wire = &self.network.model.wire;
        match (&wire.tcp, cargo) {
            (None, Cargo::Update(_)) => self.trip.survival *= wire.whole(intact),
            (None, Cargo::Other(_)) => self.trip.survival *= intact,
            (Some(tcp), _) if let Some((fair_hz, queued_s)) = self.congestion => {
                let connection = Connection::congested(2.0 * propagation_s + queued_s, fair_hz, 1.0 - intact);
                // An update waits for the next segment that the window lets go.
                let gap_s = (1.0 / connection.segments_hz - ratio(1.0, segments_hz)).max(0.0)
                    * self.random.random::<f64>();
                let wait_s = gap_s + connection.hold_up_s(tcp, false, self.random);
                self.spend(Part::Retransmission, wait_s);
            }
            (Some(tcp), _) if intact < 1.0 || self.turned_away => {
                let round_trip_s = self.trip.delay_s() - self.leg_start_s + propagation_s;
                let round_trip_s = if self.turned_away { 2.0 * propagation_s } else { round_trip_s };
                let connection = Connection { round_trip_s, segments_hz, loss_share: 1.0 - intact };
                let wait_s = connection.hold_up_s(tcp, self.turned_away, self.random);
                self.spend(Part::Retransmission, wait_s);
            }
            (Some(_), _) => {}
        }
    }

    fn enter_host(&mut self, Stop { station, memory, job, .. }: &Stop, place: Option<f64>, bytes: f64) {
        let Machine { buffer_bytes, capacity: [.., down_rate], .. } = station.host.machine;
        if let Some(job) = job {
            self.turned_away |= f64::from(job.downlink_s) > buffer_bytes / down_rate;
            return self.spend(Part::Downlink, f64::from(job.downlink_s).max(bytes / down_rate));
        }
        let link = (buffer_bytes, station.connections());
        self.link(Part::Downlink, (&station.downlink(), &memory.down), link, place, bytes);
    }

    /// `place` is where it is in its train, and `is_in_train` whether the formulas take that for the link's main stream.
    pub(super) fn leave_host(
        &mut self,
        Stop { station, memory, sender, .. }: &Stop,
        place: Option<f64>,
        is_in_train: bool,
        bytes: f64,
    ) {
        let Machine { buffer_bytes, capacity: [_, up_rate, _], .. } = station.host.machine;
        if let (Some(Served { train, .. }), Some(place)) = (sender, place) {
            let (wait_s, chance) = train.fate(train.nth(place));
            (self.trip.survival, self.turned_away) =
                (self.trip.survival * chance, self.turned_away || wait_s > buffer_bytes / up_rate);
            return self.spend(Part::Uplink, wait_s + bytes / up_rate);
        }
        let (queue, link, place) = (
            station.uplink(station.outbound(memory)),
            (buffer_bytes, station.connections()),
            place.filter(|_| is_in_train),
        );
        self.link(Part::Uplink, (&queue, &memory.up), link, place, bytes);
    }

    pub(super) fn up_from_player(&mut self, slot: usize, to: &Stop, cargo: Cargo) {
        let (FastNetwork { model, players, .. }, (machine, site)) = (self.network, self.player(slot));
        let (place, bytes) = self.unpack(cargo);
        self.begin_leg();
        let (queue, backlog) =
            (players.like(model, slot).uplink(model, machine), players.up_backlog(slot, machine));
        self.meet(Strain::PlayerUplink, queue.load > STRAINED_LOAD);
        self.link(Part::Uplink, (&queue, backlog), (machine.buffer_bytes, 1.0), place, bytes);
        let propagation_s = self.cross(site, to.station.site, None, bytes);
        self.enter_host(to, place, bytes);
        let segments_hz = place.map_or(0.0, |_| players.mean.updates_hz * model.wire.update_packets);
        self.end_leg(site.intact * to.station.site.intact, propagation_s, segments_hz, cargo);
    }

    pub(super) fn between_hosts(&mut self, from: &Stop, to: &Stop, place: f64) {
        let (wire, rates) = (&self.network.model.wire, &from.station.rates);
        self.begin_leg();
        self.leave_host(from, Some(place), !from.station.sends_in_ticks(), wire.update_bytes);
        let propagation_s = self.cross(from.station.site, to.station.site, None, wire.update_bytes);
        self.enter_host(to, Some(0.0), wire.update_bytes);
        // A connection carries each update at most once, and no more than either end handles.
        let segments_hz =
            from.station.fan_outs_hz(from.memory).min(rates.copies_out).min(to.station.rates.copies_in)
                * wire.update_packets;
        self.end_leg(
            from.station.site.intact * to.station.site.intact,
            propagation_s,
            segments_hz,
            Cargo::Update(place),
        );
    }

    pub(super) fn down_to_player(&mut self, from: &Stop, slot: usize, cargo: Cargo) {
        let (FastNetwork { model, players, .. }, (machine, site)) = (self.network, self.player(slot));
        let (place, mut bytes) = self.unpack(cargo);
        if let (Some(cycle), Some(place)) = (from.station.cycle, place) {
            return self.send_snapshot(from, cycle, slot, place);
        }
        let heard_hz = players.mean.heard_hz(model, self.load, slot);
        // A response may come from another host than the player's updates do.
        let seat = if place.is_some() {
            None
        } else {
            self.network.hosts.get(self.load.placement.connections.host[slot] as usize)
        };
        let feeder = seat.unwrap_or(from.memory);
        let arriving_hz = heard_hz * f64::from(feeder.delivered) * model.now.to_players;
        let (mut own_place, backlog) = (place.map(|_| 0.0), players.down_backlog(slot));
        if let (Some(batching), Some(_)) = (&model.wire.batching, place) {
            let made_hz = heard_hz
                * ratio(from.memory.delivered.into(), 1.0 - f64::from(from.memory.up.train_loss)).min(1.0);
            (own_place, bytes) = self.own_packet(batching, made_hz, 1.0 - f64::from(backlog.train_loss));
        }
        self.begin_leg();
        self.leave_host(from, place, true, bytes);
        let propagation_s = self.cross(from.station.site, site, place, bytes);
        let (player, server) = (players.like(model, slot), &from.station.host.machine);
        let queue = match model.cycle(self.load.placement.connections.host[slot]) {
            Some(cycle) => player.snapshot_downlink(
                model,
                machine,
                (cycle, &cycle.snapshot(&self.load.views.counts(slot).map(f64::from))),
                feeder,
                server,
            ),
            None => player.downlink(model, machine, arriving_hz, feeder, server),
        };
        self.link(Part::Downlink, (&queue, &backlog), (machine.buffer_bytes, 1.0), own_place, bytes);
        let segments_hz = place.map_or(0.0, |_| model.wire.feed(arriving_hz).packets_hz);
        self.end_leg(from.station.site.intact * site.intact, propagation_s, segments_hz, cargo);
    }

    /// Draws the aggregate that an update is in, of which the player's downlink keeps a share.
    /// Returns its packet's place among those kept, and its size.
    fn own_packet(&mut self, batching: &Batching, heard_hz: f64, kept_share: f64) -> (Option<f64>, f64) {
        let (wire, mean) = (&self.network.model.wire, heard_hz * batching.tick_s);
        // Updates are likelier to be in a large aggregate than in a small one.
        let spread = (mean * batching.dispersion).sqrt() * normal(self.random);
        let count = (mean + batching.dispersion + spread).round().max(1.0);
        let per_packet = batching.per_packet.max(1.0);
        // A full buffer drops an aggregate's last packets, whose updates waited least for the tick.
        let kept = (kept_share * count).max(per_packet).min(count);
        let position = self.random.random::<f64>() * kept;
        self.order = position / count;
        let ahead = (position / per_packet).floor() * per_packet;
        let (packets, size) = wire.packets((count - ahead).min(per_packet) * batching.item_bytes);
        (Some(ratio(ahead, kept - per_packet)), packets * size)
    }
}
