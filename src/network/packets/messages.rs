//! A message from its sender to its receiver, by either transport, and what its fate sets off.

use super::PacketNetwork;
use super::datagrams::BURST_PACKETS;
use super::event::{Cargo, Crossing, Event, Manner, Parcel, Purpose};
use super::stations::StationId;

impl PacketNetwork {
    pub(super) fn control_manner(&self, payload_bytes: u64) -> Manner {
        if self.platform.framing.packets(payload_bytes) > BURST_PACKETS {
            Manner::Paced
        } else {
            Manner::Burst
        }
    }

    /// Sends a message now, or when its sender's CPU will have made it.
    #[inline(always)]
    pub(super) fn send(&mut self, parcel: Parcel, manner: Manner, at_s: f64) {
        let (Parcel { from, to, payload_bytes, purpose }, framing) = (parcel, &self.platform.framing);
        if from == to {
            self.hand_over(purpose, &Crossing { sent_s: at_s, ..Crossing::default() }, at_s);
        } else if self.tcp.is_some() && self.stations[to].works() {
            match at_s > self.calendar.now_s() {
                true => self.calendar.add(at_s, Event::Write(parcel, manner)),
                false => self.write(parcel, manner),
            }
        } else if payload_bytes <= framing.most_payload_bytes && manner != Manner::Reliable {
            self.transmit(
                from,
                to,
                (payload_bytes + framing.header_bytes) as u32,
                Cargo::Whole(purpose),
                at_s,
            );
        } else {
            self.send_datagram(parcel, manner, at_s);
        }
    }

    /// A message will be at its receiver at this time. Nothing follows from a delivery, so that needs no event.
    #[inline(always)]
    pub(super) fn hand_over(&mut self, purpose: Purpose, crossing: &Crossing, at_s: f64) {
        match purpose {
            Purpose::Leg { journey, leg } if self.is_delivery(journey, leg) => {
                self.deliver(journey, leg, crossing, at_s)
            }
            Purpose::Aggregate(aggregate) => self.unpack(aggregate, Some((crossing, at_s))),
            _ => self.calendar.add(at_s, Event::Receive(purpose, *crossing)),
        }
    }

    pub(super) fn receive(&mut self, purpose: Purpose, crossing: &Crossing) {
        match purpose {
            Purpose::Leg { journey, leg } => self.reach_host(journey, leg, crossing),
            Purpose::Errand(errand) => self.take_step(errand),
            Purpose::Snapshot(piece) => self.end_snapshot_packet(piece, Some(crossing)),
            // `hand_over` has unpacked it.
            Purpose::Aggregate(_) => {}
        }
    }

    pub(super) fn lose(&mut self, purpose: Purpose) {
        match purpose {
            Purpose::Leg { journey, leg } => self.lose_leg(journey, leg),
            Purpose::Aggregate(aggregate) => self.unpack(aggregate, None),
            Purpose::Errand(errand) => self.fail_errand(errand),
            Purpose::Snapshot(piece) => self.end_snapshot_packet(piece, None),
        }
    }

    /// Gives a machine some work. Gives the time when that is done, unless it is dropped.
    pub(super) fn work(&mut self, id: StationId, work_s: f64) -> Option<f64> {
        let (now_s, station) = (self.calendar.now_s(), &mut self.stations[id]);
        if !station.is_host() || !station.works() {
            return station.works().then_some(now_s);
        }
        if station.runs_loop {
            let done_s = now_s + work_s * station.cpu.slowness;
            self.owe(id, work_s, 1.0);
            return Some(done_s);
        }
        let start_s = station.cpu.take(now_s, work_s, self.costs.patience_s);
        if start_s.is_none() {
            station.cpu.demand_s += work_s;
        }
        Some(start_s? + work_s * station.cpu.slowness)
    }
}
