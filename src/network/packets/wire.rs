//! One packet's way: uplink, shared link, latency, shared link, downlink.

use super::PacketNetwork;
use super::event::{Cargo, Crossing, Event, Packet, Purpose};
use super::link::Link;
use super::port::{Others, Port};
use super::station::Role;
use super::stations::StationId;
use crate::hosting::BYTES_PER_MEGABIT;
use crate::platform::{Areas, Lane, Links};
use crate::random::unit;

/// One direction of an area's shared link.
pub(super) struct SharedLane {
    pub port: Port,
    pub bytes_per_s: f64,
    /// What it was offered, with the past fading.
    pub offered_bytes: f64,
    /// A packet waits for its sender's slot in a frame of this length.
    pub frame_s: f64,
}

/// By lane.
pub(super) fn shared_lanes(areas: &Areas, from_s: f64, others: &mut Others) -> Vec<Option<SharedLane>> {
    let lane = |lane: Lane| {
        let link = areas.list[lane / 2].shared_link.as_ref()?;
        let (mbps, frame_ms) = [(link.up_mbps, link.frame_ms), (link.down_mbps, 0.0)][lane % 2];
        let bytes_per_s = mbps * BYTES_PER_MEGABIT;
        let port =
            Port::new(Link::new(bytes_per_s, link.buffer_bytes as f64), Links::SharedLinks, from_s, others);
        Some(SharedLane { port, bytes_per_s, offered_bytes: 0.0, frame_s: frame_ms / 1e3 })
    };
    (0..areas.lane_count()).map(lane).collect()
}

impl PacketNetwork {
    /// The shared lanes between two stations: out of the one's area, and into the other's.
    #[inline(always)]
    pub(super) fn lanes_between(&self, from: StationId, to: StationId) -> [Option<Lane>; 2] {
        match self.lanes.is_empty() {
            true => [None; 2],
            false => self.platform.areas.lanes(self.stations[from].site.area, self.stations[to].site.area),
        }
    }

    #[inline(always)]
    pub(super) fn is_lost_at_random(&mut self, intact: f64) -> bool {
        intact < 1.0 && unit(&mut self.random) >= intact
    }

    /// Gives a packet to its sender's uplink, now or when its CPU has made it.
    #[inline(always)]
    pub(super) fn transmit(&mut self, from: StationId, to: StationId, bytes: u32, cargo: Cargo, sent_s: f64) {
        let left_s = self.leave(from, to, bytes.into(), sent_s);
        self.launch(Packet { from, to, bytes, cargo, sent_s, left_s: sent_s, propagation_s: 0.0 }, left_s);
    }

    /// Sends one packet for all the copies that leave a halt. Routers multiply it, at no cost in time.
    pub(super) fn multicast(&mut self, id: u32, halt: u32, sent_s: f64) {
        let (journey, framing) = (&self.journeys[id], &self.platform.framing);
        let (from, bytes) = (
            journey.halts[halt as usize].station,
            framing.wire_bytes(self.platform.payload_bytes.into()) as u32,
        );
        let legs: Vec<_> =
            journey.multicast_legs(halt).map(|leg| (leg, journey.legs[leg as usize].to)).collect();
        let Some(&(_, first)) = legs.first() else { return };
        let left_s = self.leave(from, first, bytes.into(), sent_s);
        self.tally.multiplied(f64::from(bytes) * (legs.len() - 1) as f64);
        for (leg, to) in legs {
            let cargo = Cargo::Whole(Purpose::Leg { journey: id, leg });
            self.launch(
                Packet { from, to, bytes, cargo, sent_s, left_s: sent_s, propagation_s: 0.0 },
                left_s,
            );
        }
    }

    /// When a packet has left its sender's uplink, unless it is lost at that end.
    #[inline(always)]
    fn leave(&mut self, from: StationId, to: StationId, size: f64, sent_s: f64) -> Option<f64> {
        let (to_role, sender) = (self.stations[to].role, &mut self.stations[from]);
        sender.up.demand_bytes += size;
        self.tally.sent(size, sent_s);
        let left_s = sender.up.at(sent_s, &mut self.others).offer(sent_s, size)?;
        let intact = sender.site.intact;
        self.tally.left(sender.role, to_role, size, left_s);
        (!self.is_lost_at_random(intact)).then_some(left_s)
    }

    #[inline(always)]
    fn launch(&mut self, mut packet: Packet, left_s: Option<f64>) {
        let Packet { from, to, .. } = packet;
        self.stations[to].down.demand_bytes += f64::from(packet.bytes);
        let Some(left_s) = left_s else { return self.drop_packet(packet) };
        let (site, to_site) = (self.stations[from].site, self.stations[to].site);
        (packet.left_s, packet.propagation_s) =
            (left_s, self.platform.areas.draw_s(site, to_site, &mut self.random));
        match self.lanes_between(from, to) {
            [Some(lane), _] => {
                let frame_s = self.lanes[lane].as_ref().map_or(0.0, |lane| lane.frame_s);
                self.calendar.add(left_s + unit(&mut self.random) * frame_s, Event::LeaveArea(packet));
            }
            [None, down] => self.propagate(packet, down, left_s),
        }
    }

    #[inline(always)]
    fn propagate(&mut self, packet: Packet, lane: Option<Lane>, from_s: f64) {
        match lane {
            Some(_) => self.calendar.add(from_s + packet.propagation_s, Event::EnterArea(packet)),
            None => self.calendar.add(from_s + packet.propagation_s, Event::Arrive(packet)),
        }
    }

    /// Takes a packet over the lane out of its sender's area, or that into its receiver's.
    pub(super) fn pass_lane(&mut self, packet: Packet, is_leaving: bool) {
        if self.is_orphan(&packet) {
            return self.drop_packet(packet);
        }
        let ([up, down], now_s) = (self.lanes_between(packet.from, packet.to), self.calendar.now_s());
        let lane = (if is_leaving { up } else { down }).and_then(|lane| self.lanes[lane].as_mut());
        let left_s = lane.and_then(|SharedLane { port, .. }| {
            port.demand_bytes += f64::from(packet.bytes);
            port.at(now_s, &mut self.others).offer(now_s, packet.bytes.into())
        });
        match left_s {
            Some(left_s) if is_leaving => self.propagate(packet, down, left_s),
            Some(left_s) => self.calendar.add(left_s, Event::Arrive(packet)),
            None => self.drop_packet(packet),
        }
    }

    /// Takes a packet down its receiver's link.
    #[inline(always)]
    pub(super) fn arrive(&mut self, packet: Packet) {
        let Packet { from, to, bytes, cargo, sent_s, left_s, propagation_s } = packet;
        if self.is_orphan(&packet) || self.stations[from].failed_s < left_s || !self.stations[to].works() {
            return self.drop_packet(packet);
        }
        let (now_s, size, from_role) = (self.calendar.now_s(), f64::from(bytes), self.stations[from].role);
        let receiver = &mut self.stations[to];
        let (role, intact) = (receiver.role, receiver.site.intact);
        let done_s = receiver.down.at(now_s, &mut self.others).offer(now_s, size);
        let Some(done_s) = done_s.filter(|_| !self.is_lost_at_random(intact)) else {
            return self.drop_packet(packet);
        };
        self.tally.received(role, size, done_s);
        if (role == Role::Client) != (from_role == Role::Client) && !self.is_bare_ack(cargo) {
            self.tally.crossed(role, done_s - sent_s);
        }
        let is_shared = self.lanes_between(from, to) != [None; 2];
        let shared_s = if is_shared { now_s - left_s - propagation_s } else { 0.0 };
        let crossing = Crossing {
            sent_s,
            uplink_s: left_s - sent_s,
            shared_s,
            propagation_s,
            downlink_s: done_s - now_s,
        };
        match cargo {
            Cargo::Whole(purpose) => self.hand_over(purpose, &crossing, done_s),
            Cargo::Piece { datagram, .. } => self.take_piece(datagram, &crossing, done_s),
            Cargo::Segment(segment) => self.calendar.add(done_s, Event::Segment(segment, crossing)),
        }
    }

    #[inline(always)]
    fn drop_packet(&mut self, packet: Packet) {
        self.tally.dropped(packet.bytes.into());
        match packet.cargo {
            Cargo::Whole(purpose) => self.lose(purpose),
            Cargo::Piece { datagram, losses } => self.lose_piece(datagram, losses + 1, &packet),
            Cargo::Segment(segment) => self.connections.lose_segment(segment),
        }
    }

    /// It is of a connection that has closed, whose stations may be forgotten.
    #[inline(always)]
    fn is_orphan(&self, packet: &Packet) -> bool {
        matches!(packet.cargo, Cargo::Segment(segment) if !self.connections.awaits(segment))
    }

    #[inline(always)]
    fn is_bare_ack(&self, cargo: Cargo) -> bool {
        matches!(cargo, Cargo::Segment(segment) if self.connections.is_bare_ack(segment))
    }

    /// There and back, without queues.
    pub(super) fn round_trip_s(&self, one: StationId, other: StationId) -> f64 {
        self.platform.round_trip_s(self.stations[one].site, self.stations[other].site)
    }
}
