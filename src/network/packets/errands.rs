//! Messages of which each waits for the one before: chains of control messages, requests, and transactions.

use rand::RngExt;

use super::PacketNetwork;
use super::event::{Event, Manner, Parcel, Purpose};
use super::stations::{Maker, StationId};
use crate::hosting::{Message, Transaction};
use crate::network::load::Load;
use crate::platform::Request;
use crate::random::{exponential, unit};
use crate::world::Slot;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hop {
    pub from: StationId,
    pub to: StationId,
    pub payload_bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    Control,
    /// Of this kind among those that are on. A host that drops it is asked again.
    Request {
        kind: usize,
        cpu_s: f64,
        asked_s: f64,
        drops: u32,
    },
    /// On its way to the database.
    Ask(Transaction),
    /// On its way back.
    Answer(Transaction),
}

pub(super) struct Errand {
    task: Task,
    hops: Vec<Hop>,
    hops_done: usize,
    tick: u64,
}

impl PacketNetwork {
    /// Gives this tick's control messages and requests their moments.
    pub(super) fn plan_errands(&mut self, load: &Load) {
        let (from_s, tick_s, platform) = (self.calendar.now_s(), self.tick_s, self.platform.clone());
        for chain in load.outbox.list.as_deref().unwrap_or_default().chunk_by(|_, next| next.waits) {
            let maker =
                &mut Maker { platform: &platform, others: &mut self.others, tick: self.tick, now_s: from_s };
            let hop = |&Message { from, to, payload_bytes, .. }| Hop {
                from: self.stations.at(from, maker),
                to: self.stations.at(to, maker),
                payload_bytes,
            };
            let hops = chain.iter().map(hop).collect();
            let at_s = from_s + unit(&mut self.random) * tick_s;
            self.begin_errand(Task::Control, hops, at_s);
        }
        let players = load.world.len() as Slot;
        for (number, kind) in platform.settings.requests.kinds().enumerate() {
            let central = load.placement.central_server.filter(|_| kind.is_central());
            let ask = |network: &mut Self, slot: Slot, asked_s| {
                let host = central.unwrap_or(load.placement.connections.host[slot as usize]);
                let ends = [network.stations.of_player(slot), network.stations.of_host(host)];
                network.begin_request(number, kind.request, ends, asked_s);
            };
            // The players of tick 0 were online before the run began.
            for &slot in
                load.world.edits().arrived.iter().filter(|_| kind.request.on_join && load.world.tick() > 0)
            {
                let at_s = from_s + unit(&mut self.random) * tick_s;
                ask(self, slot, at_s);
            }
            let (all_hz, mut after_s) = (kind.request.each_hz() * f64::from(players), 0.0);
            loop {
                after_s += if all_hz > 0.0 { exponential(&mut self.random) / all_hz } else { tick_s };
                if after_s >= tick_s {
                    break;
                }
                let slot = self.random.random_range(0..players);
                ask(self, slot, from_s + after_s);
            }
        }
    }

    fn begin_request(
        &mut self,
        kind: usize,
        request: &Request,
        [player, host]: [StationId; 2],
        asked_s: f64,
    ) {
        let hops = vec![
            Hop { from: player, to: host, payload_bytes: request.request_bytes },
            Hop { from: host, to: player, payload_bytes: request.response_bytes },
        ];
        let framing = &self.platform.framing;
        for hop in hops.iter().filter(|_| player != host) {
            let acks = if self.tcp.is_some() { framing.packets(hop.payload_bytes) / 2 } else { 0 };
            self.tally
                .asked(kind, (framing.wire_bytes(hop.payload_bytes) + acks * framing.header_bytes) as f64);
        }
        self.awaited += 1;
        self.begin_errand(
            Task::Request { kind, cpu_s: request.cpu_us / 1e6, asked_s, drops: 0 },
            hops,
            asked_s,
        );
    }

    pub(super) fn begin_errand(&mut self, task: Task, hops: Vec<Hop>, at_s: f64) {
        self.unfinished.begin(self.tick);
        let id = self.errands.insert(Errand { task, hops, hops_done: 0, tick: self.tick });
        self.calendar.add(at_s, Event::Errand(id as u32));
    }

    /// Makes an errand's next message, and sends it.
    pub(super) fn send_step(&mut self, id: u32) {
        let Errand { task, ref hops, hops_done, .. } = self.errands[id as usize];
        let (Hop { from, to, payload_bytes }, now_s) = (hops[hops_done], self.calendar.now_s());
        let made_s = match task {
            Task::Control | Task::Ask(_) => self.work(from, self.costs.copy_s),
            // Serving has made the response, and a database's rate covers its messages.
            Task::Request { .. } | Task::Answer(_) => self.stations[from].works().then_some(now_s),
        };
        let manner = match task {
            Task::Control => self.control_manner(payload_bytes),
            _ => Manner::Reliable,
        };
        match made_s {
            Some(at_s) => {
                self.send(Parcel { from, to, payload_bytes, purpose: Purpose::Errand(id) }, manner, at_s)
            }
            None => self.fail_errand(id),
        }
    }

    /// An errand's message has come, and its receiver takes it in.
    pub(super) fn take_step(&mut self, id: u32) {
        let Errand { task, ref hops, hops_done, .. } = self.errands[id as usize];
        let (Hop { from, to, .. }, is_last) = (hops[hops_done], hops_done + 1 == hops.len());
        let done_s = match task {
            Task::Control | Task::Answer(_) => self.work(to, self.costs.update_s),
            Task::Request { cpu_s, .. } if !is_last => self.work(to, cpu_s),
            Task::Request { .. } | Task::Ask(_) => Some(self.calendar.now_s()),
        };
        let (round_trip_s, errand) = (self.round_trip_s(from, to), &mut self.errands[id as usize]);
        match (done_s, &mut errand.task) {
            (Some(_), _) if is_last => self.end_errand(id, true),
            (Some(done_s), _) => {
                errand.hops_done += 1;
                self.calendar.add(done_s, Event::Errand(id));
            }
            (None, Task::Request { drops, .. })
                if *drops < Request::MOST_RETRIES && self.stations[to].works() =>
            {
                *drops += 1;
                let nth = *drops;
                let again_s =
                    self.calendar.now_s() - round_trip_s / 2.0 + self.retry_after_s(round_trip_s, nth);
                self.calendar.add(again_s, Event::Errand(id));
            }
            (None, _) => self.fail_errand(id),
        }
    }

    pub(super) fn fail_errand(&mut self, id: u32) {
        self.end_errand(id, false);
    }

    fn end_errand(&mut self, id: u32, has_arrived: bool) {
        let Errand { task, tick, .. } = self.errands.remove(id as usize);
        self.unfinished.end(tick);
        match task {
            Task::Control => {}
            Task::Request { kind, asked_s, .. } => {
                self.awaited -= 1;
                self.tally.answered(kind, tick, has_arrived.then(|| self.calendar.now_s() - asked_s));
            }
            // A server goes on asking for a record until it has it. Those tries are not followed.
            Task::Ask(transaction) if has_arrived || transaction.is_load => {
                self.queue_transaction(transaction)
            }
            Task::Ask(_) => {}
            Task::Answer(transaction) => self.records.end(&transaction, self.calendar.now_s()),
        }
    }
}
