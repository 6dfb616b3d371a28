//! The fast network. Each queue is a fluid backlog with a random term around it, fed by the sums of the routes.
//! Where that would miss, it takes the real `jobs` one by one. A sample of the deliveries is walked through them all.

mod acks;
mod carry;
mod clients;
mod connections;
mod cycle;
mod deliver;
mod distribution;
mod downlink_bytes;
mod feeds;
mod flow;
mod hosts;
mod jobs;
mod loops;
mod mean_player;
mod memory;
mod model;
mod peer;
mod players;
mod priorities;
mod queue;
mod rates;
mod records;
mod recovery;
mod sampled_player;
mod services;
mod shared;
mod snapshots;
mod staleness;
mod stalls;
mod station;
mod transfers;
mod trip;
mod upstream;
mod wire;

use std::sync::Arc;

use super::groups::Groups;
use super::ledger::ByteLedger;
use super::load::{Load, Routes};
use super::strain::Strain;
use super::usage::Usage;
use crate::hosting::{HostId, Report};
use crate::metrics::Readings;
use crate::platform::Platform;
use crate::stats::ratio;
use crate::world::{TimeSettings, UpdateSettings};

pub(crate) use cycle::{Cycle, Workload};

pub(super) struct FastNetwork {
    seed: u64,
    model: model::Model,
    warmup_ticks: u64,
    hosts: Vec<memory::Memory>,
    downlinks: Vec<downlink_bytes::DownlinkBytes>,
    upstream: upstream::Upstream,
    players: players::PlayerLinks,
    /// Bytes in all players' uplinks, and in their downlinks.
    players_held: [f64; 2],
    shared: shared::SharedLinks,
    records: records::Records,
    jobs: jobs::Jobs,
    /// The rough hosts, and their share of this tick's copies and deliveries.
    rough: Vec<HostId>,
    rough_share: f64,
    connections: connections::Connections,
    transfers: transfers::Transfers,
    /// Of the sampled copies that leave servers, those for servers and all, with the past fading.
    server_copies: [f64; 2],
    trips: Vec<trip::Trip>,
    turnover: crate::interest::Turnover,
    /// Of the loops that work: what each has to do, and the entities in all their clients' views.
    pub workloads: Vec<Workload>,
    seen: f64,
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
            jobs: jobs::Jobs::new(seed, time.tick_hz),
            transfers: Default::default(),
            rough: Vec::new(),
            rough_share: 0.0,
            connections: Default::default(),
            server_copies: [0.0; 2],
            trips: Vec::new(),
            turnover: Default::default(),
            workloads: Vec::new(),
            seen: 0.0,
            ledger: ByteLedger::default(),
            groups: Groups::new(platform),
        }
    }

    /// Runs every queue for a tick, and walks the sampled deliveries through them.
    pub(super) fn advance(&mut self, load: &Load, routes: &Routes, report: &mut Report) -> Usage {
        self.model.begin(load);
        self.model.now.host_ack_share = self.connections.ack_share(&self.model, load, routes);
        let (usage, rough_share) = self.run_queues(load, routes, report);
        self.records.work(&self.model, load, &mut report.loaded);
        self.walk_samples(load);
        self.rough_share = rough_share;
        usage
    }

    /// The share of the samples that met something which only the packet network gets right, and what most of them met.
    pub(super) fn strain(&self) -> Option<(f64, Strain)> {
        let mut met: Vec<Strain> = self.trips.iter().filter_map(|trip| trip.strain).collect();
        met.sort_unstable();
        let commonest = met.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0];
        Some((ratio(met.len() as f64, self.trips.len() as f64), commonest))
    }

    pub(super) fn note(&self) -> Option<String> {
        let note = "network.follow_jobs is false and some hosts were busy, so delay and loss are rough";
        self.jobs.was_wanted.then(|| note.into())
    }

    /// Records the tick's delays, and answers its probes.
    pub(super) fn record(&mut self, load: &Load, report: &mut Report, readings: &mut Readings) {
        self.deliver(load, report, readings);
        self.answer(load, &mut report.answers);
        self.sample_legs(load, readings);
        self.record_loops(load, report, readings);
    }

    /// Chooses the hosts whose jobs the next tick follows. Probes read the jobs, so it comes after `record`.
    pub(super) fn choose_hosts(&mut self, load: &Load) {
        self.jobs.choose(&self.model, load, &self.hosts, (&self.rough, self.rough_share));
    }
}
