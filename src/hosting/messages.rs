//! Control messages: who sends how much to whom, and what has to arrive first.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::{HostId, Probe};
use crate::world::PlayerId;

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Host(HostId),
    /// A player's machine in its part as a client. The player may have just left.
    Player(PlayerId),
}

/// A message other than an update or a copy of one. It is sent at some moment of its tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Message {
    pub from: Address,
    pub to: Address,
    pub payload_bytes: u64,
    /// It is sent once the message before it in the list has arrived, as a reply is.
    pub waits: bool,
}

/// A server's request to a database, which answers requests one after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transaction {
    pub server: HostId,
    pub database: HostId,
    pub player: PlayerId,
    /// A load keeps its player from sending and hearing until it ends, and waits for a database that is down.
    pub is_load: bool,
    /// The request's payload, and the answer's.
    pub payload_bytes: [u64; 2],
}

/// Some messages, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Messages {
    pub count: u64,
    pub payload_bytes: u64,
}

impl Messages {
    /// Messages of no bytes are not sent, so that every cost can be set to zero.
    pub(crate) fn of(count: u64, bytes_each: u64) -> Self {
        Self { count: if bytes_each == 0 { 0 } else { count }, payload_bytes: count * bytes_each }
    }

    pub(crate) fn times(self, factor: u64) -> Self {
        Self { count: self.count * factor, payload_bytes: self.payload_bytes * factor }
    }

    pub(crate) fn without(self, part: Self) -> Self {
        Self { count: self.count - part.count, payload_bytes: self.payload_bytes - part.payload_bytes }
    }
}

impl AddAssign for Messages {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.payload_bytes += other.payload_bytes;
    }
}

/// One host's messages in a tick, in one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub(crate) struct HostMessages {
    pub to_hosts: Messages,
    pub from_hosts: Messages,
    pub to_players: Messages,
    pub from_players: Messages,
}

/// A tick's messages, added up at both their ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MessageCounts {
    pub hosts: Vec<HostMessages>,
    pub between_players: Messages,
}

impl MessageCounts {
    /// Makes room for this many hosts.
    pub(crate) fn cover(&mut self, hosts: usize) {
        super::grow(&mut self.hosts, hosts, HostMessages::default());
    }

    #[inline]
    pub(crate) fn add(&mut self, from: Address, to: Address, messages: Messages) {
        match (from, to) {
            _ if from == to => {}
            (Address::Host(from), Address::Host(to)) => {
                self.hosts[from as usize].to_hosts += messages;
                self.hosts[to as usize].from_hosts += messages;
            }
            (Address::Host(from), Address::Player(_)) => self.hosts[from as usize].to_players += messages,
            (Address::Player(_), Address::Host(to)) => self.hosts[to as usize].from_players += messages,
            (Address::Player(_), Address::Player(_)) => self.between_players += messages,
        }
    }
}

/// Everything beside updates that an architecture gives the network in a tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outbox {
    /// Of the messages sent here, and of those that go with each update's [`Route`](super::Route).
    pub counts: MessageCounts,
    /// Messages of more than [`Self::LONG_BYTES`], which the counts leave out. They may take many ticks.
    pub long: Vec<Message>,
    /// The messages sent here, if the network follows each one.
    pub list: Option<Vec<Message>>,
    /// By slot, or empty: what each player sends and receives in streams, which load its own links and not the mean
    /// player's. The counts include it.
    pub streams: Vec<[Messages; 2]>,
    pub transactions: Vec<Transaction>,
    /// Players that have gone, with the database that may still owe them a load.
    pub cancelled_loads: Vec<(PlayerId, HostId)>,
    /// They are answered together, in the report of this tick or a later one.
    pub probes: Vec<Probe>,
}

/// Messages of which each waits for the one before.
pub(crate) struct Chain<'a> {
    outbox: &'a mut Outbox,
    at: Address,
    has_begun: bool,
}

impl Outbox {
    pub(crate) const LONG_BYTES: u64 = 16_384;

    /// Empties it, for a tick with this many hosts so far.
    pub(crate) fn open(&mut self, hosts: usize, lists_messages: bool) {
        self.counts.hosts.par_chunks_mut(4096).for_each(|hosts| hosts.fill(HostMessages::default()));
        self.counts.cover(hosts);
        self.counts.between_players = Messages::default();
        self.list = lists_messages.then(|| self.list.take().unwrap_or_default());
        self.list.iter_mut().for_each(Vec::clear);
        self.long.clear();
        self.streams.clear();
        self.transactions.clear();
        self.cancelled_loads.clear();
        self.probes.clear();
    }

    #[inline]
    pub(crate) fn send(&mut self, from: Address, to: Address, payload_bytes: u64) {
        self.from(from).to(to, payload_bytes);
    }

    #[inline]
    pub(crate) fn between_hosts(&mut self, from: HostId, to: HostId, payload_bytes: u64) {
        self.send(Address::Host(from), Address::Host(to), payload_bytes);
    }

    /// A request from one host to another, and its answer.
    #[inline]
    pub(crate) fn ask(&mut self, from: HostId, to: HostId, [request_bytes, answer_bytes]: [u64; 2]) {
        self.from(Address::Host(from))
            .to(Address::Host(to), request_bytes)
            .to(Address::Host(from), answer_bytes);
    }

    /// Sends this many short messages, none of which waits for another.
    #[inline]
    pub(crate) fn send_many(&mut self, from: Address, to: Address, count: u64, payload_bytes: u64) {
        let messages = Messages::of(count, payload_bytes);
        self.counts.add(from, to, messages);
        if let Some(list) = self.list.as_mut().filter(|_| from != to) {
            list.extend((0..messages.count).map(|_| Message { from, to, payload_bytes, waits: false }));
        }
    }

    #[inline]
    pub(crate) fn from(&mut self, first: Address) -> Chain<'_> {
        Chain { outbox: self, at: first, has_begun: false }
    }

    /// Sends messages that are too many to count one by one. `each` names them all, and is their definition;
    /// `short_cut` must add up the same.
    pub(crate) fn send_in_bulk(
        &mut self,
        short_cut: impl FnOnce(&mut MessageCounts),
        each: impl FnOnce(&mut dyn FnMut(HostId, HostId, u64)),
    ) {
        short_cut(&mut self.counts);
        let Some(list) = &mut self.list else { return };
        each(&mut |from, to, payload_bytes| {
            let (from, to) = (Address::Host(from), Address::Host(to));
            let is_sent = from != to && payload_bytes > 0;
            list.extend(is_sent.then_some(Message { from, to, payload_bytes, waits: false }));
        });
    }

    /// The answer is counted with the request, if the database works.
    pub(crate) fn transact(&mut self, transaction: Transaction, database_works: bool) {
        let Transaction { server, database, payload_bytes: [request, answer], .. } = transaction;
        let [server, database] = [server, database].map(Address::Host);
        self.counts.add(server, database, Messages::of(1, request));
        self.counts.add(database, server, Messages::of(database_works.into(), answer));
        self.transactions.push(transaction);
    }
}

impl Chain<'_> {
    /// A message from where the last one went. One to the same machine, or of no bytes, is left out.
    #[inline]
    pub(crate) fn to(&mut self, to: Address, payload_bytes: u64) -> &mut Self {
        let from = std::mem::replace(&mut self.at, to);
        if from == to {
            return self;
        }
        match payload_bytes > Outbox::LONG_BYTES {
            true => self.outbox.long.push(Message { from, to, payload_bytes, waits: false }),
            false => self.outbox.counts.add(from, to, Messages::of(1, payload_bytes)),
        }
        let waits = std::mem::replace(&mut self.has_begun, payload_bytes > 0);
        if let Some(list) = self.outbox.list.as_mut().filter(|_| payload_bytes > 0) {
            list.push(Message { from, to, payload_bytes, waits });
        }
        self
    }
}
