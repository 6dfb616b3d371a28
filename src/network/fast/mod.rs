//! The fast network. Each queue is a fluid backlog with a random term around it, fed by the sums of the routes. A
//! sample of the deliveries is followed through them.

mod carry;
mod deliver;
mod distribution;
mod downlink_bytes;
mod hosts;
mod model;
mod peer;
mod players;
mod queue;
mod rates;
mod records;
mod recovery;
mod services;
mod shared;
mod station;
mod trip;
mod upstream;
mod wire;

use std::sync::Arc;

use super::groups::Groups;
use super::ledger::ByteLedger;
use super::load::Load;
use super::usage::Usage;
use crate::hosting::{Host, Report, Traffic};
use crate::metrics::Readings;
use crate::platform::Platform;
use crate::world::{TimeSettings, UpdateSettings};

pub(super) struct FastNetwork {
    seed: u64,
    model: model::Model,
    warmup_ticks: u64,
    hosts: Vec<station::Memory>,
    downlinks: Vec<downlink_bytes::DownlinkBytes>,
    upstream: upstream::Upstream,
    players: players::PlayerLinks,
    /// Bytes in all players' uplinks, and in their downlinks.
    players_held: [f64; 2],
    shared: shared::SharedLinks,
    records: records::Records,
    trips: Vec<trip::Trip>,
    pub ledger: ByteLedger,
    pub groups: Groups,
}

impl FastNetwork {
    pub(super) fn new(
        seed: u64,
        platform: &Arc<Platform>,
        updates: &UpdateSettings,
        time: &TimeSettings,
    ) -> Self {
        Self {
            seed,
            model: model::Model::new(platform, updates, time),
            warmup_ticks: time.warmup_ticks(),
            hosts: Vec::new(),
            downlinks: Vec::new(),
            upstream: upstream::Upstream::default(),
            players: players::PlayerLinks::new(platform.classes.len()),
            players_held: [0.0; 2],
            shared: shared::SharedLinks::new(&platform.areas),
            records: records::Records::default(),
            trips: Vec::new(),
            ledger: ByteLedger::default(),
            groups: Groups::new(platform),
        }
    }

    pub(super) fn carry(&mut self, load: &Load, report: &mut Report, readings: &mut Readings) -> Usage {
        self.model.begin(load);
        let usage = self.run_queues(load, report);
        self.records.work(&self.model, load, &mut report.loaded);
        self.deliver(load, report, readings);
        self.answer(load, &mut report.answers);
        self.sample_legs(load, readings);
        usage
    }

    pub(super) fn player_rates(&self, hosts: &[Host], traffic: &Traffic) -> [f64; 3] {
        let pace = &self.model.pace;
        let pool =
            hosts.iter().zip(&self.hosts).zip(&traffic.hosts).filter(|((host, _), _)| host.serves_players());
        pool.fold([0.0, 0.0, pace.sure_hz(traffic.most_heard)], |sum, ((_, memory), traffic)| {
            let rates = memory.history.rates(traffic, pace);
            [sum[0] + rates.updates_in, sum[1] + rates.deliveries_out, sum[2]]
        })
    }
}
