//! The queues on a player's own links.

use super::cycle::{Cycle, Snapshot};
use super::flow::Flow;
use super::memory::Memory;
use super::model::Model;
use super::queue::{Queue, Trains};
use super::rates::is_plausible;
use crate::hosting::Machine;
use crate::network::load::Load;
use crate::platform::Links;
use crate::stats::ratio;

/// A downlink below this load, with room for its bursts, keeps no backlog and loses nothing.
const SAFE_LOAD: f64 = 0.5;
/// Room for this many packets, or aggregates, is enough at that load.
const SAFE_JOBS: f64 = 16.0;

/// What the mean player sends, and receives beside its deliveries, a second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MeanPlayer {
    pub updates_hz: f64,
    pub extras_up: Flow,
    pub extras_down: Flow,
}

impl MeanPlayer {
    /// The updates a second that a player is expected to hear. It hears those who hear it, unless its count says otherwise.
    #[inline]
    pub(super) fn heard_hz(&self, model: &Model, load: &Load, slot: usize) -> f64 {
        let (heard, tick_hz) = (load.audiences.heard(slot) as f64, model.pace.tick_hz);
        let expected_hz = f64::from(load.audiences.audience[slot]) * self.updates_hz;
        if !model.pace.is_exact && is_plausible(heard, expected_hz / tick_hz) {
            expected_hz
        } else {
            heard * tick_hz
        }
    }

    #[inline]
    pub(super) fn down_load(
        &self,
        model: &Model,
        machine: &Machine,
        heard_hz: f64,
        snapshot_bytes_hz: f64,
    ) -> f64 {
        let game =
            heard_hz * model.wire.feed(heard_hz).delivery_bytes + snapshot_bytes_hz + self.extras_down.per_s;
        let tries = model.wire.tries(1.0 - machine.loss_share);
        (game * tries + model.background(Links::PlayerDownlinks).per_s) / machine.capacity[2]
    }

    /// `snapshot_bytes` are those of one, and of a second's.
    #[inline]
    pub(super) fn is_safe(
        &self,
        model: &Model,
        machine: &Machine,
        heard_hz: f64,
        snapshot_bytes: [f64; 2],
    ) -> bool {
        let (wire, others) = (&model.wire, self.extras_down + model.background(Links::PlayerDownlinks));
        let burst = wire.batching.map_or(0.0, |batching| 2.0 * heard_hz * batching.tick_s);
        let needed_bytes =
            (SAFE_JOBS + burst) * wire.update_bytes + SAFE_JOBS * others.size() + 2.0 * snapshot_bytes[0];
        heard_hz * wire.update_bytes + snapshot_bytes[1] + others.per_s < SAFE_LOAD * machine.capacity[2]
            && needed_bytes < machine.buffer_bytes
    }

    #[inline]
    pub(super) fn uplink(&self, model: &Model, machine: &Machine) -> Queue {
        let (wire, tries) = (&model.wire, model.wire.tries(1.0 - machine.loss_share));
        let trains = wire.updates(self.updates_hz * tries);
        let (room, background) =
            (wire.room_bytes(machine.buffer_bytes, 1.0), model.background(Links::PlayerUplinks));
        Queue::new(machine.capacity[1], room, trains, self.extras_up * tries, background)
    }

    /// The downlink of a client of a loop.
    pub(super) fn snapshot_downlink(
        &self,
        model: &Model,
        machine: &Machine,
        (cycle, snapshot): (&Cycle, &Snapshot),
        host: &Memory,
        host_machine: &Machine,
    ) -> Queue {
        let tries = model.wire.tries(1.0 - machine.loss_share);
        let mut trains = cycle.trains(
            snapshot,
            tries,
            ratio(snapshot.wire_bytes, snapshot.packets) / host_machine.capacity[1],
        );
        trains.hz *= host.aggregates_sent() * model.now.to_players.max(1e-6);
        self.down_queue(model, machine, trains, tries)
    }

    /// The downlink of a player to which a host sends this many updates a second.
    #[inline]
    pub(super) fn downlink(
        &self,
        model: &Model,
        machine: &Machine,
        heard_hz: f64,
        host: &Memory,
        host_machine: &Machine,
    ) -> Queue {
        let (wire, tries) = (&model.wire, model.wire.tries(1.0 - machine.loss_share));
        let hz = heard_hz * tries;
        let trains = match &wire.batching {
            Some(batching) => {
                let (sent, made_hz) = (host.aggregates_sent(), hz / host.aggregates_sent());
                let trains = wire.aggregates(batching, 1.0, made_hz, made_hz);
                let spacing_s = trains.packet_size / host_machine.capacity[1];
                Trains { hz: trains.hz * sent, spacing_s, ..trains }
            }
            None => Trains { upstream_s: host.fan_out_s.into(), ..wire.updates(hz) },
        };
        self.down_queue(model, machine, trains, tries)
    }

    #[inline]
    fn down_queue(&self, model: &Model, machine: &Machine, trains: Trains, tries: f64) -> Queue {
        let (room, background) =
            (model.wire.room_bytes(machine.buffer_bytes, 1.0), model.background(Links::PlayerDownlinks));
        Queue::new(machine.capacity[2], room, trains, self.extras_down * tries, background)
    }
}
