//! The links of players that do not host: uplinks by class, and downlinks one by one while any is at risk.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::flow::Flow;
use super::mean_player::MeanPlayer;
use super::memory::Memory;
use super::model::{CHUNK, Model};
use super::queue::Backlog;
use crate::hosting::{Assignment, HostId, HostReport, Machine};
use crate::network::load::Load;
use crate::platform::Links;
use crate::stats::ratio;
use crate::world::Slot;

/// What the links in one direction did, all together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pooled {
    pub peak: f64,
    /// What is sent, over its size when TCP holds nothing back.
    pub sent_share: f64,
    /// The players with either link above full load, whose host is not. The downlinks count them.
    pub overloaded: f64,
    pub loss_share: f64,
    pub backlog_bytes: f64,
}

impl Default for Pooled {
    fn default() -> Self {
        Self { peak: 0.0, sent_share: 1.0, overloaded: 0.0, loss_share: 0.0, backlog_bytes: 0.0 }
    }
}

pub(super) struct PlayerLinks {
    /// The replicas a second of the players that get many.
    standbys: HashMap<usize, f64>,
    /// By slot, or empty: the streams that each player sends and receives.
    streams: Vec<[Flow; 2]>,
    /// By slot, while anyone streams: the uplink of a player who does, or has a backlog left from it.
    own_up: Vec<Option<Backlog>>,
    /// By class.
    is_up_overloaded: Vec<bool>,
    pub mean: MeanPlayer,
    /// By class.
    pub up: Vec<Backlog>,
    /// By slot; empty while no downlink is at risk.
    down: Vec<Backlog>,
}

impl PlayerLinks {
    pub(super) fn new(classes: usize) -> Self {
        Self {
            mean: MeanPlayer::default(),
            up: vec![Backlog::default(); classes],
            down: Vec::new(),
            standbys: HashMap::new(),
            streams: Vec::new(),
            own_up: Vec::new(),
            is_up_overloaded: vec![false; classes],
        }
    }

    /// Takes the standbys' replicas off the mean player, who is this share of all.
    pub(super) fn find_standbys(&mut self, model: &Model, load: &Load, each: f64) {
        self.standbys.clear();
        if load.traffic.standbys.is_empty() {
            return;
        }
        let by_id: HashMap<_, _> = load.traffic.standbys.iter().copied().collect();
        let find =
            |(slot, id)| by_id.get(id).map(|&players| (slot, f64::from(players) * self.mean.updates_hz));
        let found: Vec<(usize, f64)> =
            load.world.ids().par_iter().enumerate().with_min_len(16 * CHUNK).filter_map(find).collect();
        let bytes_hz = found.iter().map(|(_, hz)| hz).sum::<f64>() * model.wire.update_bytes * each;
        self.mean.extras_down = self.mean.extras_down.without(bytes_hz);
        self.standbys.extend(found);
    }

    /// Takes the players' own streams off the mean player, who is this share of all.
    pub(super) fn find_streams(&mut self, model: &Model, load: &Load, each: f64) {
        let flow = |messages| model.wire.messages(messages, model.pace.tick_hz).1;
        self.streams.clear();
        self.streams.extend(load.outbox.streams.iter().map(|ways| ways.map(flow)));
        if self.streams.is_empty() {
            return;
        }
        for (way, mean) in [&mut self.mean.extras_up, &mut self.mean.extras_down].into_iter().enumerate() {
            let all = self.streams.iter().fold(Flow::default(), |sum, ways| sum + ways[way]) * each;
            let per_s = (mean.per_s - all.per_s).max(0.0);
            // What is left are short messages.
            *mean = Flow::of(per_s / model.wire.update_bytes, model.wire.update_bytes);
        }
    }

    /// The mean player, with what this one sends and gets beside.
    #[inline]
    pub(super) fn like(&self, model: &Model, slot: usize) -> MeanPlayer {
        let replicas_hz =
            if self.standbys.is_empty() { 0.0 } else { self.standbys.get(&slot).copied().unwrap_or(0.0) };
        let [up, down] = self.streams.get(slot).copied().unwrap_or_default();
        MeanPlayer {
            extras_up: self.mean.extras_up + up,
            extras_down: self.mean.extras_down + Flow::of(replicas_hz, model.wire.update_bytes) + down,
            ..self.mean
        }
    }

    /// Runs the uplinks of this many players for a tick. Also returns their output over their input.
    pub(super) fn advance_uplinks(&mut self, model: &Model, load: &Load, players: f64) -> (Pooled, f64) {
        let (mut pooled, mut through) =
            (Pooled { peak: self.advance_own_uplinks(model, load), ..Pooled::default() }, 0.0);
        for (class, (share, machine)) in
            model.platform.classes.iter().enumerate().filter(|(_, (share, _))| *share > 0.0)
        {
            let (queue, backlog) = (self.mean.uplink(model, machine), &mut self.up[class]);
            through += share
                * queue.advance_link(
                    backlog,
                    model.tick_s,
                    machine.buffer_bytes,
                    model.wire.least_share(false),
                );
            pooled.sent_share -= share * (1.0 - backlog.sent_share());
            self.is_up_overloaded[class] = queue.load > 1.0;
            let game = 1.0 - ratio(model.background(Links::PlayerUplinks).per_s * queue.unit_s, queue.load);
            let loss = if self.mean.updates_hz > 0.0 { backlog.train_loss } else { backlog.single_loss };
            pooled.peak = pooled.peak.max(if players > 0.0 { queue.load } else { 0.0 });
            pooled.loss_share += share * f64::from(loss);
            pooled.backlog_bytes += share * players * game * f64::from(backlog.end_s) * machine.capacity[1];
        }
        pooled.loss_share = pooled.loss_share.min(1.0);
        (pooled, through)
    }

    /// Gives the highest load among them.
    fn advance_own_uplinks(&mut self, model: &Model, load: &Load) -> f64 {
        let (mut own_up, mut peak) = (std::mem::take(&mut self.own_up), 0.0_f64);
        match own_up.is_empty() {
            true => own_up.resize(self.streams.len(), None),
            false => load.world.edits().apply(&mut own_up, None),
        }
        for (slot, own) in own_up.iter_mut().enumerate() {
            let is_streaming = self.streams.get(slot).is_some_and(|ways| ways[0].per_s > 0.0);
            if load.placement.connections.is_host[slot] || !is_streaming && own.is_none_or(|it| it.is_empty())
            {
                *own = None;
                continue;
            }
            let class = usize::from(load.world.classes()[slot]);
            let machine = &model.platform.classes[class].1;
            let (queue, backlog) =
                (self.like(model, slot).uplink(model, machine), own.get_or_insert(self.up[class]));
            queue.advance_link(backlog, model.tick_s, machine.buffer_bytes, model.wire.least_share(false));
            peak = peak.max(queue.load);
        }
        if own_up.iter().any(Option::is_some) {
            self.own_up = own_up;
        }
        peak
    }

    #[inline]
    pub(super) fn up_backlog(&self, slot: usize, machine: &Machine) -> &Backlog {
        self.own_up.get(slot).and_then(Option::as_ref).unwrap_or(&self.up[usize::from(machine.class)])
    }

    #[inline]
    pub(super) fn down_backlog(&self, slot: usize) -> Backlog {
        self.down.get(slot).copied().unwrap_or_default()
    }

    /// The load on the slowest class's downlink, for a player that hears this many updates a second, and gets this
    /// much in snapshots.
    pub(super) fn slowest_down_load(&self, model: &Model, heard_hz: f64, snapshot_bytes_hz: f64) -> f64 {
        model
            .platform
            .machines_in_use()
            .map(|machine| self.mean.down_load(model, machine, heard_hz, snapshot_bytes_hz))
            .fold(0.0, f64::max)
    }

    /// Runs the downlinks for a tick.
    pub(super) fn advance_downlinks(
        &mut self,
        model: &Model,
        load: &Load,
        hosts: &[Memory],
        reports: &[HostReport],
    ) -> Pooled {
        if load.placement.connections.all_host {
            return Pooled::default();
        }
        let mean = self.mean;
        let loops = &model.now.loops;
        let most_heard =
            if loops.cycles.is_empty() || loops.has_others { load.traffic.most_heard } else { 0 };
        let most_hz = most_heard as f64 * model.pace.tick_hz;

        if !self.down.is_empty() {
            load.world.edits().apply(&mut self.down, Backlog::default());
        } else if self.standbys.is_empty()
            && self.streams.is_empty()
            && !self.is_up_overloaded.contains(&true)
            && model
                .platform
                .machines_in_use()
                .all(|machine| mean.is_safe(model, machine, most_hz, loops.most_bytes))
        {
            let peak = self.slowest_down_load(model, model.pace.sure_hz(most_heard), loops.most_bytes[1]);
            return Pooled { peak: if load.world.len() > 0 { peak } else { 0.0 }, ..Pooled::default() };
        } else {
            self.down.resize(load.world.len(), Backlog::default());
        }
        let mut down = std::mem::take(&mut self.down);
        let run = |(chunk, backlogs): (usize, &mut [Backlog])| {
            let mut sums = DownSums::default();
            for (slot, backlog) in (chunk * CHUNK..).zip(backlogs) {
                let down_load = sums.add_player(&self.like(model, slot), model, load, hosts, slot, backlog);
                let is_full = |load_share: f64| {
                    load_share > 1.0 || self.is_up_overloaded[usize::from(load.world.classes()[slot])]
                };
                sums.overloaded += f64::from(
                    down_load.is_some_and(is_full)
                        && reports[load.placement.connections.host[slot] as usize].busiest() <= 1.0,
                );
            }
            sums
        };
        let chunks: Vec<DownSums> = down.par_chunks_mut(CHUNK).enumerate().map(run).collect();
        if chunks.iter().any(|sums| sums.at_risk) {
            self.down = down;
        }
        let total = |part: fn(&DownSums) -> f64| chunks.iter().map(part).sum::<f64>();
        Pooled {
            peak: chunks.iter().map(|sums| sums.peak).fold(0.0, f64::max),
            loss_share: ratio(total(|sums| sums.lost), total(|sums| sums.offered - sums.saved)),
            sent_share: 1.0 - ratio(total(|sums| sums.saved), total(|sums| sums.offered)),
            overloaded: total(|sums| sums.overloaded),
            backlog_bytes: total(|sums| sums.backlog_bytes),
        }
    }
}

#[derive(Default)]
struct DownSums {
    at_risk: bool,
    peak: f64,
    overloaded: f64,
    /// In bytes a second.
    offered: f64,
    saved: f64,
    lost: f64,
    backlog_bytes: f64,
}

impl DownSums {
    /// Gives the load on its downlink, unless it hosts or waits.
    #[inline]
    fn add_player(
        &mut self,
        mean: &MeanPlayer,
        model: &Model,
        load: &Load,
        hosts: &[Memory],
        slot: usize,
        backlog: &mut Backlog,
    ) -> Option<f64> {
        let seat = load.placement.connections.host[slot] as usize;
        let waiting = load.placement.assignment.layer_of(slot as Slot) == Assignment::WAITING;
        let Some(memory) = hosts.get(seat).filter(|_| !load.placement.connections.is_host[slot] && !waiting)
        else {
            *backlog = Backlog::default();
            return None;
        };
        let machine = model.platform.player_machine(load.world, slot);
        let snapshots =
            model.cycle(seat as HostId).map(|cycle| (cycle, cycle.snapshot_of(&load.views, slot)));
        let snapshot_bytes =
            snapshots.map_or([0.0; 2], |(cycle, it)| [it.wire_bytes, it.wire_bytes / cycle.period_s]);
        let heard_hz = if snapshots.is_some() { 0.0 } else { mean.heard_hz(model, load, slot) };
        let arriving_hz = heard_hz * f64::from(memory.delivered) * model.now.to_players;
        let down_load = mean.down_load(model, machine, heard_hz, snapshot_bytes[1]);
        let game_hz = arriving_hz * model.wire.feed(heard_hz).delivery_bytes
            + snapshot_bytes[1] * memory.aggregates_sent() * model.now.to_players;
        let bytes_hz = [game_hz, mean.extras_down.per_s];
        (self.peak, self.offered) = (self.peak.max(down_load), self.offered + bytes_hz[0] + bytes_hz[1]);
        let whole = if model.wire.batching.is_some() { memory.aggregates_sent() } else { 1.0 };
        if backlog.end_s == 0.0 && mean.is_safe(model, machine, arriving_hz / whole, snapshot_bytes) {
            *backlog = Backlog::default();
            return Some(down_load);
        }
        let server = &load.placement.hosts[seat].machine;
        let queue = match &snapshots {
            Some((cycle, snapshot)) => {
                mean.snapshot_downlink(model, machine, (cycle, snapshot), memory, server)
            }
            None => mean.downlink(model, machine, arriving_hz, memory, server),
        };
        let least_share = model.wire.least_share(model.wire.batching.is_some() || snapshots.is_some());
        queue.advance_link(backlog, model.tick_s, machine.buffer_bytes, least_share);
        let game = 1.0 - ratio(model.background(Links::PlayerDownlinks).per_s * queue.unit_s, queue.load);
        self.at_risk = true;
        self.saved += (bytes_hz[0] + bytes_hz[1]) * (1.0 - backlog.sent_share());
        self.lost += (bytes_hz[0] * f64::from(backlog.train_loss)
            + bytes_hz[1] * f64::from(backlog.single_loss))
            * backlog.sent_share();
        self.backlog_bytes += game * f64::from(backlog.end_s) * machine.capacity[2];
        Some(down_load)
    }
}
