//! An update from its maker to its receivers: `make`, then `reach_host` at each host, then `deliver` or `lose_leg`.

use super::PacketNetwork;
use super::event::{Crossing, Manner, Parcel, Purpose};
use super::journey::{Aim, Halt, Item, Journey, Leg};
use super::routed::Routed;
use super::stations::StationId;
use crate::hosting::Update;
use crate::interest::Entity;
use crate::network::load::Load;
use crate::network::part::{Part, Parts};

impl PacketNetwork {
    /// Sends an update to its first host.
    pub(super) fn make(&mut self, load: &Load, update: &Update, routed: &mut Routed) {
        let (id, own) = (self.journeys.begin(), self.stations.of_player(update.sender));
        let journey = &mut self.journeys[id];
        (journey.tick, journey.made_s, journey.is_extra) =
            (self.tick, self.calendar.now_s(), self.is_draining);
        (journey.sender, journey.open) = (self.stations[own].member(), 1);

        if self.platform.settings.server_loop().is_some() {
            let key = load.views.key(Entity { kind: 0, slot: update.sender });
            journey.state = (key, load.world.motion(update.sender).at(journey.made_s));
        }
        if !journey.is_extra {
            self.unfinished.begin(self.tick);
            self.awaited += 1;
            let watchers = self.probes.watching(update);
            journey
                .watchers
                .extend(watchers.map(|(slot, question)| (self.stations.of_player(slot), question)));
        }
        self.take_legs(load, id, update, routed);
        match self.journeys[id].legs.first() {
            Some(&leg) if self.stations[own].works() => {
                _ = self.send_leg(own, (id, 0), leg, self.calendar.now_s())
            }
            Some(_) => self.lose_leg(id, 0),
            None => self.close_leg(id),
        }
    }

    #[inline(always)]
    pub(super) fn is_delivery(&self, id: u32, leg: u32) -> bool {
        matches!(self.journeys[id].legs[leg as usize].aim, Aim::Delivery { .. })
    }

    /// A host takes the update in, and makes its copies one after another.
    pub(super) fn reach_host(&mut self, id: u32, leg: u32, crossing: &Crossing) {
        let (now_s, journey, costs) = (self.calendar.now_s(), &mut self.journeys[id], self.costs);
        let Leg { from, to: host, aim } = journey.legs[leg as usize];
        let Aim::Halt(at) = aim else {
            self.work(host, costs.update_s);
            return self.close_leg(id);
        };
        let parts_s = parts_s(&journey.halts[from as usize], 0.0, crossing, now_s, self.tcp.is_some());
        let halt = &mut journey.halts[at as usize];
        (halt.reached_s, halt.parts_s) = (now_s, parts_s);
        if self.stations[host].runs_loop
            && self.stations[host].works()
            && let Some(&settings) = self.platform.settings.server_loop()
        {
            self.take_input(&settings, host, id, at);
            return self.close_leg(id);
        }
        let (legs, is_batched) = (halt.legs.clone(), self.aggregates.is_some());
        let waits = |leg: &Leg| is_batched && leg.to != host && matches!(leg.aim, Aim::Delivery { .. });
        let waiting =
            journey.legs[legs.start as usize..legs.end as usize].iter().filter(|leg| waits(leg)).count();
        let made = journey.copies_made(at) - waiting;
        let (work_s, station) = (costs.update_s + costs.copy_s * made as f64, &mut self.stations[host]);
        let Some(start_s) = station.take_work(now_s, work_s, costs.patience_s) else {
            return self.lose_leg(id, leg);
        };

        let (mut at_s, copy_s) =
            (start_s + costs.update_s * station.cpu.slowness, costs.copy_s * station.cpu.slowness);
        journey.open += legs.len() as u32;
        let mut has_multicast = false;
        for number in legs {
            let leg = self.journeys[id].legs[number as usize];
            if waits(&leg) {
                continue;
            }
            if self.journeys[id].is_multicast(&leg) {
                if !std::mem::replace(&mut has_multicast, true) {
                    at_s += copy_s;
                    self.multicast(id, at, at_s);
                }
                continue;
            }
            at_s += copy_s;
            self.send_leg(host, (id, number), leg, at_s);
        }
        if waiting > 0 {
            self.hold_for_tick(host, id, at);
        }
        self.close_leg(id);
    }

    /// Gives its payload.
    #[inline(always)]
    pub(super) fn send_leg(
        &mut self,
        from: StationId,
        (journey, leg): Item,
        Leg { to, aim, .. }: Leg,
        at_s: f64,
    ) -> u64 {
        let (payload_bytes, manner) = match aim {
            Aim::Notice(bytes) => (bytes.into(), self.control_manner(bytes.into())),
            _ => (self.platform.payload_bytes.into(), Manner::Burst),
        };
        self.send(Parcel { from, to, payload_bytes, purpose: Purpose::Leg { journey, leg } }, manner, at_s);
        payload_bytes
    }

    #[inline(always)]
    pub(super) fn deliver(&mut self, id: u32, leg: u32, crossing: &Crossing, at_s: f64) {
        let journey = &self.journeys[id];
        if let Leg { from, to, aim: Aim::Delivery { is_seen: true } } = journey.legs[leg as usize] {
            let halt = &journey.halts[from as usize];
            let tick_wait_s = if to == halt.station { 0.0 } else { halt.tick_wait_s };
            let (delay_s, parts_s) =
                (at_s - journey.made_s, parts_s(halt, tick_wait_s, crossing, at_s, self.tcp.is_some()));
            self.tally.delivered(journey, self.stations[to].member(), delay_s, &parts_s);
            for &(_, question) in journey.watchers.iter().filter(|(watched, _)| *watched == to) {
                self.probes.note_arrival(question, delay_s, parts_s[Part::Propagation as usize]);
            }
        }
        self.close_leg(id);
    }

    /// Loses all that lies beyond a leg. The machines there were still to do that work, so it counts as their demand.
    pub(super) fn lose_leg(&mut self, id: u32, leg: u32) {
        let Self { stations, tally, prices, platform, costs, journeys, .. } = self;
        let journey = &journeys[id];
        let mut beyond = Vec::new();
        let mut next = Some(journey.legs[leg as usize]);
        while let Some(Leg { to, aim, .. }) = next {
            match aim {
                Aim::Delivery { is_seen: true } => tally.lost(journey, stations[to].member()),
                Aim::Halt(at) => {
                    let legs = &journey.halts[at as usize].legs;
                    // A loop makes its snapshots whatever inputs it gets.
                    let runs_loop = stations[to].runs_loop;
                    let (made, mut has_multicast) = (journey.copies_made(at), false);
                    stations[to].cpu.demand_s +=
                        if runs_loop { 0.0 } else { costs.update_s + costs.copy_s * made as f64 };
                    for leg in &journey.legs[legs.start as usize..legs.end as usize] {
                        let bytes = match leg.aim {
                            _ if leg.to == to => 0.0,
                            Aim::Halt(_) => prices.copy_out[1],
                            Aim::Delivery { .. } if runs_loop => 0.0,
                            Aim::Delivery { .. } => prices.delivery[1],
                            Aim::Notice(bytes) => platform.framing.wire_bytes(bytes.into()) as f64,
                        };
                        let is_twin =
                            journey.is_multicast(leg) && std::mem::replace(&mut has_multicast, true);
                        stations[to].up.demand_bytes += if is_twin { 0.0 } else { bytes };
                        stations[leg.to].down.demand_bytes += bytes;
                        beyond.push(*leg);
                    }
                }
                Aim::Delivery { .. } | Aim::Notice(_) => {}
            }
            next = beyond.pop();
        }
        self.close_leg(id);
    }

    #[inline(always)]
    fn close_leg(&mut self, id: u32) {
        let Journey { open, tick, is_extra, watchers, .. } = &mut self.journeys[id];
        *open -= 1;
        if *open > 0 {
            return;
        }
        if !*is_extra {
            self.unfinished.end(*tick);
            self.awaited -= 1;
        }
        watchers.iter().for_each(|&(_, question)| self.probes.close(question));
        self.journeys.end(id);
    }
}

/// Of a message that has left a halt and has come at this time.
#[inline(always)]
fn parts_s(halt: &Halt, tick_wait_s: f64, crossing: &Crossing, at_s: f64, is_tcp: bool) -> Parts {
    let Crossing { sent_s, uplink_s, shared_s, propagation_s, downlink_s } = *crossing;
    let mut parts_s = halt.parts_s;
    parts_s[Part::TickWait as usize] += tick_wait_s;
    parts_s[Part::Cpu as usize] += (sent_s - halt.reached_s) - tick_wait_s;
    parts_s[Part::Uplink as usize] += uplink_s;
    parts_s[Part::SharedLink as usize] += shared_s;
    parts_s[Part::Propagation as usize] += propagation_s;
    parts_s[Part::Downlink as usize] += downlink_s;
    let rest_s = at_s - sent_s - uplink_s - shared_s - propagation_s - downlink_s;
    // Less than a nanosecond is rounding.
    parts_s[Part::Retransmission as usize] += if is_tcp && rest_s.abs() > 1e-9 { rest_s } else { 0.0 };
    parts_s
}
