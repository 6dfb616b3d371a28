//! TCP connections: messages into a stream, segments onto the wire, and messages out again in order.
//!
//! Two machines have one connection for updates and short control messages, and another for long or reliable ones.
//! Each is open from its first use, without a handshake.

mod cubic;
mod rack;
mod receiver;
mod scoreboard;
mod sender;

use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::HashMap;
use slab::Slab;

use super::PacketNetwork;
use super::event::{Cargo, Crossing, EndId, Event, Manner, Parcel, Purpose};
use super::stations::StationId;
use receiver::{Ack, Receiver};
use sender::Sender;

/// The long or reliable messages that may wait for one connection.
const MOST_WAITING: usize = 1024;
/// A connection with nothing to do for this long is closed.
const IDLE_S: f64 = 60.0;

struct End {
    station: StationId,
    sender: Sender,
    receiver: Receiver,
    /// What it has written and the other end has not read: where each message ends, and when it was written.
    unread: VecDeque<(u64, f64, Purpose)>,
    will_push: bool,
    /// The earliest of its timers in the calendar. Any other is stale.
    timer_s: f64,
}

/// Two stations in order, and whether it is the connection for long messages.
type Key = (StationId, StationId, bool);

struct Connection {
    key: Key,
    serial: u32,
    ends: [End; 2],
    written_s: f64,
}

struct Segment {
    to: EndId,
    bytes: Range<u64>,
    stamp_s: f64,
    ack: Ack,
}

#[derive(Default)]
pub(super) struct Connections {
    open: Slab<Connection>,
    by_key: HashMap<Key, u32>,
    serials: u32,
    segments: Slab<Segment>,
}

impl Connections {
    /// An end and the other, unless their connection has closed.
    fn ends(&mut self, id: EndId) -> Option<[&mut End; 2]> {
        let [first, second] =
            &mut self.open.get_mut(id.connection as usize).filter(|it| it.serial == id.serial)?.ends;
        Some(if id.side { [second, first] } else { [first, second] })
    }

    pub(super) fn awaits(&self, segment: u32) -> bool {
        let to = self.segments[segment as usize].to;
        self.open.get(to.connection as usize).is_some_and(|connection| connection.serial == to.serial)
    }

    pub(super) fn is_bare_ack(&self, segment: u32) -> bool {
        self.segments[segment as usize].bytes.is_empty()
    }

    pub(super) fn lose_segment(&mut self, segment: u32) {
        self.segments.remove(segment as usize);
    }
}

impl PacketNetwork {
    /// Puts a message into its stream. One that does not fit is lost.
    pub(super) fn write(&mut self, Parcel { from, to, payload_bytes, purpose }: Parcel, manner: Manner) {
        let ends_work = self.stations[from].works() && self.stations[to].works();
        let Some(settings) = self.tcp.filter(|_| ends_work) else { return self.lose(purpose) };
        let (now_s, is_long) = (self.calendar.now_s(), manner != Manner::Burst);
        let key = (from.min(to), from.max(to), is_long);
        let number = self.connections.by_key.get(&key).copied().unwrap_or_else(|| {
            let (segment_bytes, round_trip_s) =
                (self.platform.framing.most_payload_bytes, self.round_trip_s(from, to));
            let ends = [key.0, key.1].map(|station| End {
                station,
                sender: Sender::new(settings, segment_bytes, round_trip_s),
                receiver: Receiver::default(),
                unread: VecDeque::new(),
                will_push: false,
                timer_s: f64::INFINITY,
            });
            let all = &mut self.connections;
            all.serials = all.serials.wrapping_add(1);
            let number =
                all.open.insert(Connection { key, serial: all.serials, ends, written_s: now_s }) as u32;
            all.by_key.insert(key, number);
            number
        });
        let connection = &mut self.connections.open[number as usize];
        let id = EndId { connection: number, serial: connection.serial, side: from > to };
        let (end, payload_bytes) = (&mut connection.ends[usize::from(id.side)], payload_bytes.max(1));
        let held_bytes = end.sender.held_bytes();
        let fits = match is_long {
            true => end.unread.len() < MOST_WAITING,
            false => held_bytes == 0 || held_bytes + payload_bytes <= settings.send_buffer_bytes,
        };
        if !fits {
            let is_item = self.aggregates.is_some() && !self.stations[to].is_host();
            let bytes = if is_item {
                self.prices.delivery[1]
            } else {
                self.platform.framing.wire_bytes(payload_bytes) as f64
            };
            self.stations[from].up.demand_bytes += bytes;
            self.stations[to].down.demand_bytes += bytes;
            return self.lose(purpose);
        }
        connection.written_s = now_s;
        end.sender.written += payload_bytes;
        end.unread.push_back((end.sender.written, now_s, purpose));
        // What is written at one moment shares segments.
        if !std::mem::replace(&mut end.will_push, true) {
            self.calendar.add(now_s, Event::Push(id));
        }
    }

    /// Sends what an end may send now, and an acknowledgement if one is due and no data has carried it.
    pub(super) fn push(&mut self, id: EndId) {
        let now_s = self.calendar.now_s();
        while let Some([end, other]) = self.connections.ends(id) {
            end.will_push = false;
            let is_ack_due = end.receiver.due_s.is_some_and(|due_s| due_s <= now_s);
            let Some(bytes) = end.sender.next(now_s).or(is_ack_due.then_some(end.sender.unsent())) else {
                let due_s = [end.sender.due_s(), end.receiver.due_s]
                    .into_iter()
                    .flatten()
                    .fold(f64::INFINITY, f64::min);
                if due_s < end.timer_s {
                    end.timer_s = due_s;
                    self.calendar.add(due_s, Event::Timer(id));
                }
                return;
            };
            let (from, to, ack) = (end.station, other.station, end.receiver.acknowledge());
            let size = self.platform.framing.header_bytes + ack.option_bytes() + bytes.end - bytes.start;
            let segment = Segment { to: EndId { side: !id.side, ..id }, bytes, stamp_s: now_s, ack };
            let cargo = Cargo::Segment(self.connections.segments.insert(segment) as u32);
            self.transmit(from, to, size as u32, cargo, now_s);
        }
    }

    pub(super) fn wake(&mut self, id: EndId) {
        let now_s = self.calendar.now_s();
        let Some([end, _]) = self.connections.ends(id).filter(|[end, _]| end.timer_s <= now_s) else {
            return;
        };
        end.timer_s = f64::INFINITY;
        if end.sender.due_s().is_some_and(|due_s| due_s <= now_s) {
            end.sender.wake(now_s);
        }
        match end.sender.has_given_up() {
            true => self.close_connection(id.connection as usize),
            false => self.push(id),
        }
    }

    pub(super) fn take_segment(&mut self, segment: u32, crossing: &Crossing) {
        let Segment { to: id, bytes, stamp_s, ack } = self.connections.segments.remove(segment as usize);
        let (Some([end, _]), Some(settings)) = (self.connections.ends(id), self.tcp) else { return };
        let now_s = self.calendar.now_s();
        end.sender.take(&ack, now_s);
        end.receiver.take(bytes, stamp_s, now_s, settings.delayed_ack_ms / 1e3);
        while let Some([end, other]) = self.connections.ends(id)
            && let Some((_, sent_s, purpose)) =
                other.unread.pop_front_if(|(last, ..)| *last <= end.receiver.next)
        {
            // A message that overtook this segment has not waited as long in the queues as that has.
            let share =
                if sent_s > crossing.sent_s { (now_s - sent_s) / (now_s - crossing.sent_s) } else { 1.0 };
            let Crossing { uplink_s, shared_s, propagation_s, downlink_s, .. } = *crossing;
            let [uplink_s, shared_s, propagation_s, downlink_s] =
                [uplink_s, shared_s, propagation_s, downlink_s].map(|it| it * share);
            self.hand_over(
                purpose,
                &Crossing { sent_s, uplink_s, shared_s, propagation_s, downlink_s },
                now_s,
            );
        }
        self.push(id);
    }

    /// Closes the connections that are idle, or of which an end has failed or is forgotten.
    pub(super) fn close_connections(&mut self) {
        let now_s = self.calendar.now_s();
        let is_over = |Connection { ends, written_s, .. }: &Connection| {
            ends.iter().any(|end| !self.stations.get(end.station).is_some_and(|station| station.works()))
                || now_s - written_s > IDLE_S && ends.iter().all(|end| end.unread.is_empty())
        };
        let over: Vec<usize> =
            self.connections.open.iter().filter(|(_, it)| is_over(it)).map(|(at, _)| at).collect();
        over.into_iter().for_each(|number| self.close_connection(number));
    }

    fn close_connection(&mut self, number: usize) {
        let Connection { key, ends, .. } = self.connections.open.remove(number);
        self.connections.by_key.remove(&key);
        ends.into_iter().flat_map(|end| end.unread).for_each(|(.., purpose)| self.lose(purpose));
    }
}
