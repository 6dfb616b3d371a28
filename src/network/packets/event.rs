//! What is on its way, and what can happen to it.

use super::stations::StationId;
use crate::hosting::HostId;

/// What a message is for. The numbers are places in the lists of those things.
#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    /// One leg of an update's journey.
    Leg { journey: u32, leg: u32 },
    /// Several last legs in one packet.
    Aggregate(u32),
    /// The present step of an errand.
    Errand(u32),
    /// One packet of a snapshot.
    Snapshot(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Parcel {
    pub from: StationId,
    pub to: StationId,
    pub payload_bytes: u64,
    pub purpose: Purpose,
}

/// How a message that needs several packets, or loses one, is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    /// All at once.
    Burst,
    /// At the pace of its path.
    Paced,
    /// The same, and what is lost is sent again.
    Reliable,
}

/// What a packet holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cargo {
    Whole(Purpose),
    /// Part of a datagram, which has been lost this many times.
    Piece {
        datagram: u32,
        losses: u32,
    },
    Segment(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Packet {
    pub from: StationId,
    pub to: StationId,
    pub bytes: u32,
    pub cargo: Cargo,
    /// When it was given to its sender's uplink, and when it left that.
    pub sent_s: f64,
    pub left_s: f64,
    pub propagation_s: f64,
}

/// When a message was sent, and where its time has gone since. Whatever is left over, TCP has held it up for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Crossing {
    pub sent_s: f64,
    pub uplink_s: f64,
    pub shared_s: f64,
    pub propagation_s: f64,
    pub downlink_s: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    /// A player makes the tick's next update.
    Make,
    /// A packet comes to the shared link out of its sender's area.
    LeaveArea(Packet),
    /// It comes to the one into its receiver's area.
    EnterArea(Packet),
    /// It comes to its receiver's downlink.
    Arrive(Packet),
    /// A whole message is at its receiver.
    Receive(Purpose, Crossing),
    /// A host's own tick.
    Flush(StationId),
    /// A loop begins a tick, or has read what it had.
    Turn(StationId),
    /// It has made a packet of a snapshot.
    Send(Parcel),
    /// All views are held against the truth.
    Look,
    /// A paced datagram's next piece is due.
    Pace(u32),
    /// A lost piece is due again.
    Resend {
        datagram: u32,
        bytes: u32,
        losses: u32,
    },
    /// A host has made a message for TCP.
    Write(Parcel, Manner),
    /// An end of a connection sends what it has been given at this moment.
    Push(EndId),
    Timer(EndId),
    /// A segment is at its receiver.
    Segment(u32, Crossing),
    /// An errand's next step is due.
    Errand(u32),
    /// A database ends a transaction.
    Transacted(HostId),
    /// A probe is at a machine, or at its downlink.
    Probe(u32),
}

/// One end of a connection. The serial tells the connection from a later one in the same place.
#[derive(Clone, Copy, Debug)]
pub(super) struct EndId {
    pub connection: u32,
    pub serial: u32,
    pub side: bool,
}
