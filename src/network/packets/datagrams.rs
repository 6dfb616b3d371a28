//! Messages without a connection that need several packets, or that are sent again if they are lost.

use super::PacketNetwork;
use super::event::{Cargo, Crossing, Event, Manner, Packet, Parcel};
use crate::platform::{Request, Tcp};

/// This many packets of a message leave at once, as those of TCP's first window would.
pub(super) const BURST_PACKETS: u64 = 10;

pub(super) struct Datagram {
    parcel: Parcel,
    manner: Manner,
    sent_s: f64,
    pieces: u64,
    pieces_sent: u64,
    /// Pieces that are on their way or due again, and one more while any is still to be sent.
    open: u64,
    is_lost: bool,
    /// Of the piece that has come last.
    last: (f64, Crossing),
}

impl PacketNetwork {
    pub(super) fn send_datagram(&mut self, parcel: Parcel, manner: Manner, sent_s: f64) {
        let (pieces, last) = (self.platform.framing.packets(parcel.payload_bytes), Default::default());
        let datagram =
            Datagram { parcel, manner, sent_s, pieces, pieces_sent: 0, open: 1, is_lost: false, last };
        let id = self.datagrams.insert(datagram) as u32;
        self.send_pieces(id, sent_s);
    }

    /// Sends all the pieces of a burst, or the next of a paced message.
    pub(super) fn send_pieces(&mut self, id: u32, at_s: f64) {
        loop {
            let datagram = &mut self.datagrams[id as usize];
            let Datagram { parcel: Parcel { from, to, payload_bytes, .. }, manner, .. } = *datagram;
            let is_given_up = datagram.is_lost && manner == Manner::Reliable || !self.stations[from].works();
            if is_given_up || datagram.pieces_sent == datagram.pieces {
                datagram.is_lost |= is_given_up;
                return self.close_piece(id);
            }
            let bytes = self.platform.framing.packet_bytes(payload_bytes, datagram.pieces_sent) as u32;
            (datagram.pieces_sent, datagram.open) = (datagram.pieces_sent + 1, datagram.open + 1);
            let is_paced =
                manner != Manner::Burst && (BURST_PACKETS..datagram.pieces).contains(&datagram.pieces_sent);
            let next_s = is_paced.then(|| self.next_piece_s(id, bytes.into(), at_s));
            self.transmit(from, to, bytes, Cargo::Piece { datagram: id, losses: 0 }, at_s);
            if let Some(next_s) = next_s {
                return self.calendar.add(next_s, Event::Pace(id));
            }
        }
    }

    /// A paced message keeps about one piece in the slowest queue of its path, so it takes the spare rate and does not
    /// fill buffers. It has at most TCP's usual send buffer on the way.
    fn next_piece_s(&self, id: u32, bytes: f64, at_s: f64) -> f64 {
        let Parcel { from, to, .. } = self.datagrams[id as usize].parcel;
        let lanes = self.lanes_between(from, to).into_iter().flat_map(|lane| self.lanes[lane?].as_ref());
        let ports =
            [&self.stations[from].up, &self.stations[to].down].into_iter().chain(lanes.map(|it| &it.port));
        let window_s = bytes * self.round_trip_s(from, to) / Tcp::default().send_buffer_bytes as f64;
        let gap_s = ports.flat_map(|port| port.link.passage_s(at_s, bytes)).fold(window_s, f64::max);
        self.stations[from].up.link.entry_s(at_s) + gap_s
    }

    pub(super) fn take_piece(&mut self, id: u32, crossing: &Crossing, at_s: f64) {
        let last = &mut self.datagrams[id as usize].last;
        if at_s >= last.0 {
            *last = (at_s, *crossing);
        }
        self.close_piece(id);
    }

    pub(super) fn lose_piece(&mut self, id: u32, losses: u32, packet: &Packet) {
        let datagram = &mut self.datagrams[id as usize];
        let ends_work = self.stations[packet.from].works() && self.stations[packet.to].works();
        if datagram.manner == Manner::Reliable
            && !datagram.is_lost
            && ends_work
            && losses <= Request::MOST_RETRIES
        {
            let due_s = packet.sent_s + self.retry_after_s(self.round_trip_s(packet.from, packet.to), losses);
            return self.calendar.add(due_s, Event::Resend { datagram: id, bytes: packet.bytes, losses });
        }
        datagram.is_lost = true;
        self.close_piece(id);
    }

    /// How long an application waits for an answer, before it tries again for the nth time.
    pub(super) fn retry_after_s(&self, round_trip_s: f64, nth: u32) -> f64 {
        let least_s = self.tcp.unwrap_or_default().min_timeout_ms / 1e3;
        least_s.max(2.0 * round_trip_s) * f64::from(1 << (nth - 1))
    }

    pub(super) fn resend_piece(&mut self, id: u32, bytes: u32, losses: u32) {
        let Parcel { from, to, .. } = self.datagrams[id as usize].parcel;
        self.transmit(from, to, bytes, Cargo::Piece { datagram: id, losses }, self.calendar.now_s());
    }

    fn close_piece(&mut self, id: u32) {
        self.datagrams[id as usize].open -= 1;
        if self.datagrams[id as usize].open > 0 {
            return;
        }
        let Datagram { parcel, sent_s, is_lost, last: (at_s, piece), .. } =
            self.datagrams.remove(id as usize);
        if is_lost {
            return self.lose(parcel.purpose);
        }
        let crossing = Crossing { sent_s, uplink_s: piece.uplink_s + (piece.sent_s - sent_s), ..piece };
        self.hand_over(parcel.purpose, &crossing, at_s);
    }
}
