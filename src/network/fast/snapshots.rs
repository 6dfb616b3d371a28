//! A sampled state's way from a server's loop to a client.

use rand::RngExt;

use super::FastNetwork;
use super::cycle::Cycle;
use super::trip::{Cargo, Stop, Walk};
use crate::interest::Entity;
use crate::network::part::Part;
use crate::network::strain::Strain;
use crate::platform::LoopState;
use crate::random::exponential;
use crate::world::Slot;

impl Walk<'_> {
    /// Waits for the first snapshot that holds a player's input, or a later one, and goes with that.
    pub(super) fn ride_snapshot(&mut self, from: &Stop, cycle: &Cycle, [sender, receiver]: [Slot; 2]) {
        let (views, pair) = (&self.load.views, (receiver, Entity { kind: 0, slot: sender }));
        let threshold = cycle.threshold(views, receiver);
        let rhythm = cycle.draw_rhythm(threshold, views, pair, self.random);
        self.meet(Strain::Budget, threshold.is_rough);
        self.meet(
            Strain::Thinning,
            self.load.traffic.is_thinned && cycle.settings().state == LoopState::Relayed,
        );
        let (is_held, within): (bool, f64) =
            (self.random.random::<f64>() * rhythm.mean < rhythm.least, self.random.random());
        let held = if is_held { (within * rhythm.least).min(within + self.stay(cycle, 0)) } else { within };
        let wait_s = self.span_s(cycle, held);
        self.spend(Part::TickWait, wait_s);
        self.make_snapshot(from, cycle, receiver);
    }

    /// The time from a random moment to the end of this many ticks, of which the first is a part.
    fn span_s(&mut self, cycle: &Cycle, ticks: f64) -> f64 {
        ticks.fract() * cycle.draw_period_s(self.random) + ticks.trunc() * cycle.period_s
    }

    /// The ticks for which an entity stays in view, or has been there. Nothing waits for longer.
    pub(super) fn stay(&mut self, cycle: &Cycle, kind: usize) -> f64 {
        exponential(self.random) / cycle.chances[kind].entering.max(1e-12)
    }

    /// From the end of a tick's reading.
    pub(super) fn make_snapshot(&mut self, from: &Stop, cycle: &Cycle, client: Slot) {
        let (place, factor): (f64, _) = (self.random.random(), cycle.draw_factor(self.random));
        self.spend(
            Part::Cpu,
            factor * (cycle.lead_s + place * cycle.sending_s) + cycle.settings().pipeline_s(),
        );
        self.send_snapshot(from, cycle, client as usize, place);
    }

    /// One packet of a client's snapshot, which is at this place among its server's.
    pub(super) fn send_snapshot(&mut self, from: &Stop, cycle: &Cycle, slot: usize, place: f64) {
        let (FastNetwork { model, players, .. }, (machine, site)) = (self.network, self.player(slot));
        let (snapshot, server) = (cycle.snapshot_of(&self.load.views, slot), &from.station.host.machine);
        let room = model.platform.framing.most_payload_bytes as f64;
        // A picture shows nothing until it is whole.
        let within = if cycle.settings().video.is_some() { 1.0 - 1e-9 } else { self.random.random() };
        let ahead = (within * snapshot.payload_bytes / room).floor();
        let bytes = (snapshot.payload_bytes - ahead * room).min(room) + model.wire.header_bytes;
        self.begin_leg();
        self.leave_host(from, Some(place), true, bytes);
        let propagation_s = self.cross(from.station.site, site, Some(place), bytes);
        let queue = players.like(model, slot).snapshot_downlink(
            model,
            machine,
            (cycle, &snapshot),
            from.memory,
            server,
        );
        self.link(
            Part::Downlink,
            (&queue, &players.down_backlog(slot)),
            (machine.buffer_bytes, 1.0),
            Some(0.0),
            bytes,
        );
        // Its snapshot's earlier packets are still on the link, unless they came more slowly than that sends.
        let full_bytes = room + model.wire.header_bytes;
        let gap_s = (full_bytes / server.capacity[1]).max(cycle.packet_gap_s());
        let piled_s = ahead * (full_bytes * queue.unit_s - gap_s).max(0.0);
        self.spend(Part::Downlink, piled_s.min(machine.buffer_bytes * queue.unit_s));
        self.end_leg(
            from.station.site.intact * site.intact,
            propagation_s,
            snapshot.packets / cycle.period_s,
            Cargo::Update(place),
        );
    }
}
