//! The snapshots of a loop's tick, as packets.

use rand::seq::SliceRandom;

use super::PacketNetwork;
use super::event::{Crossing, Event, Manner, Parcel, Purpose};
use super::stations::StationId;
use super::view::State;
use crate::platform::Loop;
use crate::random::unit;

/// One packet of a snapshot.
pub(super) struct SnapshotPacket {
    ends: [StationId; 2],
    read_s: f64,
    tick: u64,
    states: Vec<State>,
}

impl PacketNetwork {
    /// Simulates, and makes a snapshot for each client, in a random order. Gives the time until the first leaves, and
    /// from then until the last does.
    pub(super) fn send_snapshots(
        &mut self,
        settings: &Loop,
        host: StationId,
        since_s: f64,
        factor: f64,
    ) -> [f64; 2] {
        let Some(server) = self.loops.servers.get_mut(&host) else { return [0.0; 2] };
        let (now_s, cost, slowness) =
            (self.calendar.now_s(), &settings.cost, self.stations[host].cpu.slowness * factor);
        let (room, header) =
            (self.platform.framing.most_payload_bytes as f64, self.platform.framing.header_bytes as f64);
        let other_bytes = settings.sizes.other_bytes_per_s * since_s.min(Loop::LONGEST_S);
        let mut snapshots: Vec<_> = server
            .views
            .iter_mut()
            .map(|(&client, view)| (client, view.is_served, view.snapshot(settings, now_s)))
            .collect();
        server.views.retain(|_, view| !view.is_over());
        snapshots.shuffle(&mut self.random);
        let (mut parcels, mut making_s) = (Vec::new(), 0.0);
        for (client, is_served, states) in snapshots {
            let fixed_bytes = settings.sizes.snapshot_bytes + if is_served { other_bytes } else { 0.0 };
            let state_bytes: f64 = states.iter().map(|state| state.bytes).sum();
            // A part of a byte is rounded at random.
            let payload = (fixed_bytes + state_bytes + unit(&mut self.random) - 1e-9).floor().max(0.0);
            let (packets, sent) = (
                (payload / room).ceil().max(1.0),
                states.iter().filter(|state| state.motion.is_some()).count(),
            );
            let work_s = (cost.making_s(1.0, sent as f64)
                + cost.sending_s(packets, payload + packets * header))
                * slowness;
            let mut lots: Vec<Vec<State>> = (0..packets as usize).map(|_| Vec::new()).collect();
            let (mut so_far, last) = (0.0, lots.len() - 1);
            for state in states {
                so_far += state.bytes * payload / state_bytes.max(1e-9);
                // A picture shows nothing until it is whole.
                let lot = if settings.video.is_some() { last } else { ((so_far - 0.5) / room) as usize };
                lots[lot.min(last)].push(state);
            }
            for (nth, states) in lots.into_iter().enumerate() {
                self.unfinished.begin(self.tick);
                let packet = self.loops.packets.insert(SnapshotPacket {
                    ends: [host, client],
                    read_s: now_s,
                    tick: self.tick,
                    states,
                });
                let payload_bytes = (payload - nth as f64 * room).min(room) as u64;
                making_s += work_s / packets;
                parcels.push((
                    making_s,
                    Parcel {
                        from: host,
                        to: client,
                        payload_bytes,
                        purpose: Purpose::Snapshot(packet as u32),
                    },
                ));
            }
        }
        let lead_s = cost.simulating_s(server.entities[0], server.entities[1]) * slowness
            + cost.early_share * making_s;
        for (made_s, parcel) in parcels {
            self.calendar.add(
                now_s + settings.pipeline_s() + lead_s + (1.0 - cost.early_share) * made_s,
                Event::Send(parcel),
            );
        }
        [lead_s, (1.0 - cost.early_share) * making_s]
    }

    pub(super) fn send_snapshot_packet(&mut self, parcel: Parcel) {
        match self.stations[parcel.from].works() {
            true => self.send(parcel, Manner::Burst, self.calendar.now_s()),
            false => self.lose(parcel.purpose),
        }
    }

    /// A packet of a snapshot has come now or, without a crossing, is lost.
    pub(super) fn end_snapshot_packet(&mut self, id: u32, crossing: Option<&Crossing>) {
        let SnapshotPacket { ends: [host, client], read_s, tick, states } =
            self.loops.packets.remove(id as usize);
        if let Some(view) = self
            .loops
            .servers
            .get_mut(&host)
            .and_then(|it| it.views.get_mut(&client))
            .filter(|_| crossing.is_some())
        {
            states
                .iter()
                .for_each(|state| state.motion.into_iter().for_each(|motion| view.show(state.key, motion)));
        }
        for (id, leg) in states.into_iter().flat_map(|state| state.inputs) {
            let Some(crossing) = crossing else {
                self.lose_leg(id, leg);
                continue;
            };
            let journey = &mut self.journeys[id];
            let halt = &mut journey.halts[journey.legs[leg as usize].from as usize];
            halt.tick_wait_s = read_s - halt.reached_s;
            self.deliver(id, leg, crossing, self.calendar.now_s());
        }
        self.unfinished.end(tick);
    }
}
