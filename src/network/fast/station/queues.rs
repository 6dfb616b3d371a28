//! A host's downlink, CPU and uplink, as queues.

use super::Station;
use crate::network::fast::flow::Flow;
use crate::network::fast::memory::Memory;
use crate::network::fast::queue::{Queue, Ticked, Trains};
use crate::stats::ratio;

impl Station<'_> {
    #[inline]
    pub(in crate::network::fast) fn downlink(&self) -> Queue {
        let (Self { model, rates, extras, tries, .. }, [players, hosts]) = (self, self.arriving());
        let (players, hosts) = (players * model.players_intact * tries[0], hosts * tries[1]);
        let trains = model.wire.updates(rates.updates_in * players + rates.copies_in * hosts);
        let singles = extras.from_players * players + extras.from_hosts * tries[1];
        Queue::new(
            self.host.machine.capacity[2],
            self.room_bytes(),
            trains,
            singles,
            model.host_background(self.host.kind)[1],
        )
    }

    #[inline]
    pub(in crate::network::fast) fn cpu(&self, memory: &Memory) -> Queue {
        if self.cycle.is_some() {
            return Queue::new(
                self.host.machine.capacity[0],
                f64::MAX,
                Trains::default(),
                Flow::default(),
                Flow::default(),
            );
        }
        let (Self { model, rates, .. }, (jobs_hz, deliveries, copies)) = (self, self.taken_in(memory));
        let (deliveries, copies) =
            ((rates.deliveries_out + rates.deliveries_own) * deliveries, rates.copies_out * copies);
        let [speed, _, down_rate] = self.host.machine.capacity;
        let job_s = |outputs_hz: f64| model.update_s + model.copy_s * ratio(outputs_hz, jobs_hz);
        let mut trains =
            Trains { hz: jobs_hz, packets: 1.0, period_s: model.wire.period_s, ..Trains::default() };
        let (mut singles, mut patience_s) = (self.extras.cpu, model.cpu_queue_s);
        if let Some(batching) = self.batching() {
            let (tick_s, added_s) = (batching.tick_s, model.copy_s * ratio(deliveries, jobs_hz));
            let ticked =
                Ticked { variance: jobs_hz * tick_s * added_s * added_s, dispersion: batching.dispersion };
            trains = Trains {
                hz: 1.0 / tick_s,
                packets: deliveries * tick_s,
                packet_size: model.copy_s,
                ticked: Some(ticked),
                ..trains
            };
            singles += Flow::of(jobs_hz, job_s(copies));
            patience_s += tick_s;
        } else {
            (trains.packet_size, trains.upstream_s) =
                (job_s(deliveries + copies), model.wire.update_bytes / down_rate);
        }
        Queue::new(speed, patience_s * speed, trains, singles, Flow::default())
    }

    /// The uplink's main stream, and its other packets.
    #[inline]
    pub(in crate::network::fast) fn outbound(&self, memory: &Memory) -> (Trains, Flow) {
        let (Self { model, rates, extras, tries, .. }, (_, deliveries, copies)) =
            (self, self.taken_in(memory));
        let (wire, done) = (&model.wire, f64::from(memory.cpu_through));
        let deliveries = rates.deliveries_out * deliveries * done * tries[0];
        let (jobs_hz, copies) =
            (self.fan_outs_hz(memory) * done, rates.copies_out * copies * done * tries[1]);
        let [speed, _, down_rate] = self.host.machine.capacity;
        let (copy_s, singles) =
            (model.copy_s / speed, extras.to_players * tries[0] + extras.to_hosts * tries[1]);
        // Where deliveries leave in ticks, an update's copies still leave at once.
        let with_copies = || {
            let together = ratio(copies, jobs_hz).max(1.0);
            singles + Flow::of(copies / together, together * wire.update_bytes)
        };
        if let Some(cycle) = self.cycle {
            return (
                cycle.trains(&cycle.mean, cycle.clients * tries[0], cycle.packet_gap_s()),
                with_copies(),
            );
        }
        if let Some(batching) = self.batching() {
            let receivers = self.remote.max(1.0);
            let mut trains = wire.aggregates(batching, receivers, deliveries / receivers, jobs_hz);
            trains.packets *= ratio(
                self.feed.delivery_bytes,
                wire.feed(rates.deliveries_out * self.made[0] / receivers).delivery_bytes,
            );
            trains.spacing_s = copy_s * ratio(deliveries * batching.tick_s, trains.packets);
            return (trains, with_copies());
        }
        let packets = ratio(deliveries + copies, jobs_hz);
        let trains = Trains {
            hz: jobs_hz,
            packets,
            packet_size: wire.update_bytes,
            spacing_s: copy_s,
            period_s: wire.period_s,
            upstream_s: (model.update_s / speed + packets * copy_s).max(wire.update_bytes / down_rate),
            ticked: None,
        };
        (trains, singles)
    }

    #[inline]
    pub(in crate::network::fast) fn uplink(&self, (trains, singles): (Trains, Flow)) -> Queue {
        let background = self.model.host_background(self.host.kind)[0];
        Queue::new(self.host.machine.capacity[1], self.room_bytes(), trains, singles, background)
    }
}
