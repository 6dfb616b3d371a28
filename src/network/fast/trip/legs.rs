//! One leg of a sampled packet's way, from one machine to another.

use crate::network::fast::jobs::Served;
use rand::RngExt;

use super::{STRAINED_LOAD, Stop, Walk};
use crate::hosting::Machine;
use crate::network::fast::FastNetwork;
use crate::network::fast::queue::{Backlog, Queue};
use crate::network::fast::recovery::Connection;
use crate::network::fast::wire::Batching;
use crate::network::part::Part;
use crate::network::strain::Strain;
use crate::platform::Site;
use crate::random::normal;
use crate::stats::ratio;
use crate::world::Slot;

/// From this load on, what TCP sends again after a burst can keep a player's uplink full.
const COLLAPSING_LOAD: f64 = 0.5;

/// What a packet carries.
#[derive(Clone, Copy)]
pub(in crate::network::fast) enum Cargo {
    /// An update, or a copy of one, at this place in its host's train.
    Update(f64),
    /// Part of a request or a response, of this size on the wire.
    Other(f64),
}

impl<'a> Walk<'a> {
    /// Waits for a link with this buffer and this many users, and is sent over it.
    #[inline]
    pub(in crate::network::fast) fn link(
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

    pub(in crate::network::fast) fn player(&self, slot: usize) -> (&'a Machine, Site) {
        let (model, world) = (&self.network.model, self.load.world);
        (model.platform.player_machine(world, slot), model.platform.player_site(world, slot as Slot))
    }

    fn unpack(&self, cargo: Cargo) -> (Option<f64>, f64) {
        match cargo {
            Cargo::Update(place) => (Some(place), self.network.model.wire.update_bytes),
            Cargo::Other(bytes) => (None, bytes),
        }
    }

    pub(in crate::network::fast) fn begin_leg(&mut self) {
        (self.leg_start_s, self.turned_away, self.congestion) = (self.trip.delay_s(), false, None);
    }

    /// From one machine's uplink to another's downlink. Returns the propagation delay.
    #[inline]
    pub(in crate::network::fast) fn cross(
        &mut self,
        from: Site,
        to: Site,
        place: Option<f64>,
        bytes: f64,
    ) -> f64 {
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
    pub(in crate::network::fast) fn end_leg(
        &mut self,
        intact: f64,
        propagation_s: f64,
        segments_hz: f64,
        cargo: Cargo,
    ) {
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
    pub(in crate::network::fast) fn leave_host(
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

    pub(in crate::network::fast) fn up_from_player(&mut self, slot: usize, to: &Stop, cargo: Cargo) {
        let (FastNetwork { model, players, .. }, (machine, site)) = (self.network, self.player(slot));
        let (place, bytes) = self.unpack(cargo);
        self.begin_leg();
        let (queue, backlog) =
            (players.like(model, slot).uplink(model, machine), players.up_backlog(slot, machine));
        self.meet(Strain::PlayerUplink, queue.load > STRAINED_LOAD);
        self.meet(Strain::Tcp, model.wire.tcp.is_some() && queue.load > COLLAPSING_LOAD);
        self.link(Part::Uplink, (&queue, backlog), (machine.buffer_bytes, 1.0), place, bytes);
        let propagation_s = self.cross(site, to.station.site, None, bytes);
        self.enter_host(to, place, bytes);
        let segments_hz = place.map_or(0.0, |_| players.mean.updates_hz * model.wire.update_packets);
        self.end_leg(site.intact * to.station.site.intact, propagation_s, segments_hz, cargo);
    }

    pub(in crate::network::fast) fn between_hosts(&mut self, from: &Stop, to: &Stop, place: f64) {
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

    pub(in crate::network::fast) fn down_to_player(&mut self, from: &Stop, slot: usize, cargo: Cargo) {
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
                (cycle, &cycle.snapshot_of(&self.load.views, slot)),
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
