//! Batched forwarding: deliveries wait for their host's own tick, and then leave together for each receiver.

use hashbrown::HashMap;
use rand::seq::SliceRandom;
use slab::Slab;

use super::PacketNetwork;
use super::event::{Crossing, Event, Manner, Parcel, Purpose};
use super::journey::{Aim, Item};
use super::stations::StationId;
use crate::platform::{Batched, Platform};
use crate::random::Purpose as Draw;

const PHASE: Draw = Draw::named("phase of a host's tick");

pub(super) struct Aggregates {
    seed: u64,
    tick_hz: f64,
    item_bytes: f64,
    items_per_packet: usize,
    /// By host: the journeys and halts whose deliveries wait, in the order in which they came.
    waiting: HashMap<StationId, Vec<(u32, u32)>>,
    /// The items of each packet on its way.
    sent: Slab<Vec<Item>>,
}

impl Aggregates {
    pub(super) fn new(seed: u64, batched: Batched, platform: &Platform) -> Self {
        let item_bytes = f64::from(platform.payload_bytes) / batched.compression_ratio;
        let items_per_packet = platform.framing.items_per_packet(item_bytes).max(1.0) as usize;
        Self {
            seed,
            tick_hz: batched.tick_hz,
            item_bytes,
            items_per_packet,
            waiting: HashMap::new(),
            sent: Slab::new(),
        }
    }

    /// A host's first tick after this time.
    pub(super) fn next_tick_s(&self, host: StationId, after_s: f64) -> f64 {
        let phase = PHASE.unit(self.seed, host.0.into(), 0);
        ((after_s * self.tick_hz - phase).floor() + 1.0 + phase) / self.tick_hz
    }
}

impl PacketNetwork {
    pub(super) fn hold_for_tick(&mut self, host: StationId, journey: u32, halt: u32) {
        let Some(aggregates) = &mut self.aggregates else { return };
        if !aggregates.waiting.contains_key(&host) {
            self.calendar.add(aggregates.next_tick_s(host, self.calendar.now_s()), Event::Flush(host));
        }
        aggregates.waiting.entry(host).or_default().push((journey, halt));
    }

    /// Makes an aggregate for each receiver, in a random order.
    pub(super) fn flush(&mut self, host: StationId) {
        let Some(aggregates) = &mut self.aggregates else { return };
        let (now_s, item_bytes, costs) = (self.calendar.now_s(), aggregates.item_bytes, self.costs);
        let mut items: Vec<(StationId, Item)> = Vec::new();
        for (id, halt) in aggregates.waiting.remove(&host).unwrap_or_default() {
            let journey = &mut self.journeys[id];
            let halt = &mut journey.halts[halt as usize];
            halt.tick_wait_s = now_s - halt.reached_s;
            let legs = halt.legs.clone().map(|number| (number, journey.legs[number as usize]));
            let deliveries =
                legs.filter(|(_, leg)| leg.to != host && matches!(leg.aim, Aim::Delivery { .. }));
            items.extend(deliveries.map(|(number, leg)| (leg.to, (id, number))));
        }
        items.sort_by_key(|(to, _)| *to);
        let mut lots: Vec<_> = items.chunk_by(|a, b| a.0 == b.0).collect();
        lots.shuffle(&mut self.random);
        // In a stream each item is of use as soon as it has come, wherever the segments end.
        let together = if self.tcp.is_some() { 1 } else { aggregates.items_per_packet };

        let station = &mut self.stations[host];
        let (work_s, copy_s) = (costs.copy_s * items.len() as f64, costs.copy_s * station.cpu.slowness);
        let start_s = station.take_work(now_s, work_s, costs.patience_s);
        let Some(mut at_s) = start_s else {
            for &(to, (journey, leg)) in &items {
                self.stations[host].add_demand(self.prices.delivery);
                self.stations[to].down.demand_bytes += self.prices.delivery[1];
                self.lose_leg(journey, leg);
            }
            return;
        };
        for lot in lots {
            let mut bytes_so_far = 0;
            let whole_s = at_s + copy_s * lot.len() as f64;
            for (nth, items) in lot.chunks(together).enumerate() {
                let (to, (journey, leg)) = items[0];
                let (purpose, bytes) = match &mut self.aggregates {
                    Some(all) if items.len() > 1 => {
                        let id = all.sent.insert(items.iter().map(|(_, item)| *item).collect());
                        (Purpose::Aggregate(id as u32), items.len() as f64 * item_bytes)
                    }
                    _ if together > 1 => (Purpose::Leg { journey, leg }, item_bytes),
                    // Compressed items end within bytes.
                    _ => (Purpose::Leg { journey, leg }, (nth + 1) as f64 * item_bytes - bytes_so_far as f64),
                };
                let payload_bytes = (bytes - 1e-9).ceil().max(0.0) as u64;
                bytes_so_far += payload_bytes;
                at_s += copy_s * items.len() as f64;
                let made_s = if self.tcp.is_some() { whole_s } else { at_s };
                self.send(Parcel { from: host, to, payload_bytes, purpose }, Manner::Burst, made_s);
            }
        }
    }

    /// Delivers an aggregate's items or, if it has not arrived, loses them.
    pub(super) fn unpack(&mut self, id: u32, arrival: Option<(&Crossing, f64)>) {
        let Some(aggregates) = &mut self.aggregates else { return };
        for (journey, leg) in aggregates.sent.remove(id as usize) {
            match arrival {
                Some((crossing, at_s)) => self.deliver(journey, leg, crossing, at_s),
                None => self.lose_leg(journey, leg),
            }
        }
    }
}
