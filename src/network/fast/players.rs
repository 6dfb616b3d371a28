//! The links of players that do not host: uplinks by class, and downlinks one by one while any is at risk.

use rayon::prelude::*;

use super::model::CHUNK;
use super::model::Model;
use super::queue::{Backlog, Flow, Queue, Trains};
use super::rates::is_plausible;
use super::station::Memory;
use crate::hosting::{Assignment, Machine};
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

/// What the links in one direction did, all together.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pooled {
    pub peak: f64,
    pub loss_share: f64,
    pub backlog_bytes: f64,
}

pub(super) struct PlayerLinks {
    pub mean: MeanPlayer,
    /// By class.
    pub up: Vec<Backlog>,
    /// By slot; empty while no downlink is at risk.
    down: Vec<Backlog>,
}

impl PlayerLinks {
    pub(super) fn new(classes: usize) -> Self {
        Self { mean: MeanPlayer::default(), up: vec![Backlog::default(); classes], down: Vec::new() }
    }

    #[inline]
    pub(super) fn uplink(&self, model: &Model, machine: &Machine) -> Queue {
        let (wire, tries) = (&model.wire, model.wire.tries(1.0 - machine.loss_share));
        let trains = Trains {
            hz: self.mean.updates_hz * tries,
            packets: 1.0,
            packet_size: wire.update_bytes,
            period_s: wire.period_s,
            ..Trains::default()
        };
        let (room, background) =
            (wire.room_bytes(machine.buffer_bytes, 1.0), model.background(Links::PlayerUplinks));
        Queue::new(machine.capacity[1], room, trains, self.mean.extras_up * tries, background)
    }

    /// Runs the uplinks of this many players for a tick. Also returns their output over their input.
    pub(super) fn advance_uplinks(&mut self, model: &Model, players: f64) -> (Pooled, f64) {
        let (mut pooled, mut through) = (Pooled::default(), 0.0);
        for (class, (share, machine)) in
            model.platform.classes.iter().enumerate().filter(|(_, (share, _))| *share > 0.0)
        {
            let (queue, backlog) = (self.uplink(model, machine), &mut self.up[class]);
            through += share * queue.advance(backlog, model.tick_s);
            let game = 1.0 - ratio(model.background(Links::PlayerUplinks).per_s * queue.unit_s, queue.load);
            let loss = if self.mean.updates_hz > 0.0 { backlog.train_loss } else { backlog.single_loss };
            pooled.peak = pooled.peak.max(if players > 0.0 { queue.load } else { 0.0 });
            pooled.loss_share += share * f64::from(loss);
            pooled.backlog_bytes += share * players * game * f64::from(backlog.end_s) * machine.capacity[1];
        }
        pooled.loss_share = pooled.loss_share.min(1.0);
        (pooled, through)
    }

    #[inline]
    pub(super) fn down_backlog(&self, slot: usize) -> Backlog {
        self.down.get(slot).copied().unwrap_or_default()
    }

    /// The load on the slowest class's downlink, for a player that hears this many updates a second.
    pub(super) fn slowest_down_load(&self, model: &Model, heard_hz: f64) -> f64 {
        let used = model.platform.classes.iter().filter(|(share, _)| *share > 0.0);
        used.map(|(_, machine)| self.mean.down_load(model, machine, heard_hz)).fold(0.0, f64::max)
    }

    /// Runs the downlinks for a tick.
    pub(super) fn advance_downlinks(&mut self, model: &Model, load: &Load, hosts: &[Memory]) -> Pooled {
        if load.placement.connections.all_host {
            return Pooled::default();
        }
        let mean = self.mean;
        let most_hz = load.traffic.most_heard as f64 * model.pace.tick_hz;
        let used =
            || model.platform.classes.iter().filter(|(share, _)| *share > 0.0).map(|(_, machine)| machine);
        if !self.down.is_empty() {
            load.world.edits().apply(&mut self.down, Backlog::default());
        } else if used().all(|machine| mean.is_safe(model, machine, most_hz)) {
            let peak = self.slowest_down_load(model, model.pace.sure_hz(load.traffic.most_heard));
            return Pooled { peak: if load.world.len() > 0 { peak } else { 0.0 }, ..Pooled::default() };
        } else {
            self.down.resize(load.world.len(), Backlog::default());
        }
        let run = |(chunk, backlogs): (usize, &mut [Backlog])| {
            let mut sums = DownSums::default();
            for (slot, backlog) in (chunk * CHUNK..).zip(backlogs) {
                sums.add_player(&mean, model, load, hosts, slot, backlog);
            }
            sums
        };
        let chunks: Vec<DownSums> = self.down.par_chunks_mut(CHUNK).enumerate().map(run).collect();
        if !chunks.iter().any(|sums| sums.at_risk) {
            self.down.clear();
        }
        let total = |part: fn(&DownSums) -> f64| chunks.iter().map(part).sum::<f64>();
        Pooled {
            peak: chunks.iter().map(|sums| sums.peak).fold(0.0, f64::max),
            loss_share: ratio(total(|sums| sums.lost_hz), total(|sums| sums.offered_hz)),
            backlog_bytes: total(|sums| sums.backlog_bytes),
        }
    }
}

#[derive(Default)]
struct DownSums {
    at_risk: bool,
    peak: f64,
    offered_hz: f64,
    lost_hz: f64,
    backlog_bytes: f64,
}

impl DownSums {
    #[inline]
    fn add_player(
        &mut self,
        mean: &MeanPlayer,
        model: &Model,
        load: &Load,
        hosts: &[Memory],
        slot: usize,
        backlog: &mut Backlog,
    ) {
        let seat = load.placement.connections.host[slot] as usize;
        let waiting = load.placement.connections.layer.get(slot) == Some(&Assignment::WAITING);
        let Some(memory) = hosts.get(seat).filter(|_| !load.placement.connections.is_host[slot] && !waiting)
        else {
            *backlog = Backlog::default();
            return;
        };
        let machine = &model.platform.classes[usize::from(load.world.classes()[slot])].1;
        let heard_hz = mean.heard_hz(model, load, slot);
        let arriving_hz = heard_hz * f64::from(memory.delivered) * model.now.to_players;
        self.peak = self.peak.max(mean.down_load(model, machine, heard_hz));
        self.offered_hz += arriving_hz;
        let whole = if model.wire.batching.is_some() { memory.aggregates_sent() } else { 1.0 };
        if backlog.end_s == 0.0 && mean.is_safe(model, machine, arriving_hz / whole) {
            *backlog = Backlog::default();
            return;
        }
        let queue = mean.downlink(model, machine, arriving_hz, memory, &load.placement.hosts[seat].machine);
        queue.advance(backlog, model.tick_s);
        let game = 1.0 - ratio(model.background(Links::PlayerDownlinks).per_s * queue.unit_s, queue.load);
        self.at_risk = true;
        self.lost_hz += arriving_hz * f64::from(backlog.train_loss);
        self.backlog_bytes += game * f64::from(backlog.end_s) * machine.capacity[2];
    }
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
    fn down_load(&self, model: &Model, machine: &Machine, heard_hz: f64) -> f64 {
        let game = heard_hz * model.wire.feed(heard_hz).delivery_bytes + self.extras_down.per_s;
        let tries = model.wire.tries(1.0 - machine.loss_share);
        (game * tries + model.background(Links::PlayerDownlinks).per_s) / machine.capacity[2]
    }

    #[inline]
    fn is_safe(&self, model: &Model, machine: &Machine, heard_hz: f64) -> bool {
        let (wire, others) = (&model.wire, self.extras_down + model.background(Links::PlayerDownlinks));
        let burst = wire.batching.map_or(0.0, |batching| 2.0 * heard_hz * batching.tick_s);
        let needed_bytes = (SAFE_JOBS + burst) * wire.update_bytes + SAFE_JOBS * others.size();
        heard_hz * wire.update_bytes + others.per_s < SAFE_LOAD * machine.capacity[2]
            && needed_bytes < machine.buffer_bytes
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
            None => Trains {
                hz,
                packets: 1.0,
                packet_size: wire.update_bytes,
                period_s: wire.period_s,
                upstream_s: host.fan_out_s.into(),
                ..Trains::default()
            },
        };
        let (room, background) =
            (wire.room_bytes(machine.buffer_bytes, 1.0), model.background(Links::PlayerDownlinks));
        Queue::new(machine.capacity[2], room, trains, self.extras_down * tries, background)
    }
}
