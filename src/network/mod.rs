//! Queues and links: they turn an architecture's traffic into delay and loss. There are two models of them, which
//! share the platform and the routes, and no formula. `fast` takes the routes' sums and follows a sample; `packets`
//! follows every packet. docs/network.md describes both.

mod by_tick;
mod calendar;
mod desk;
mod fast;
mod freshness;
mod groups;
mod ledger;
mod limit;
mod load;
mod packets;
mod part;
mod relief;
mod strain;
mod usage;

pub use crate::platform::{
    Area, Background, Batched, CpuCosts, Forwarding, Immediate, Jitter, Latency, LatencyFile, LatencyRows,
    Links, Loop, LoopCosts, LoopState, LossRecovery, NetworkError, NetworkModel, NetworkSettings, Request,
    Requests, ServedBy, SharedLink, SnapshotSizes, Tcp, Transport, Udp, UniformLatency, Video,
};
pub(crate) use fast::{Cycle, Workload};
pub use ledger::ByteLedger;
pub(crate) use load::{Load, Routes};

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::hosting::{Bytes, HostReport, Report, grow};
use crate::metrics::catalogue::network::*;
use crate::metrics::catalogue::server_loop::SERVER_CPU_SHARE;
use crate::metrics::{Group, GroupId, Limit, Readings};
use crate::platform::Platform;
use crate::world::{TimeSettings, UpdateSettings};
use fast::FastNetwork;
use groups::Groups;
use limit::Watch;
use packets::PacketNetwork;
use relief::Relief;

enum Model {
    Fast(Box<FastNetwork>, Box<Relief>),
    Packets(Box<PacketNetwork>),
}

/// Every queue of a run.
pub(crate) struct Network {
    platform: Arc<Platform>,
    model: Model,
    report: Report,
    warmup_ticks: u64,
    watch: Watch,
}

impl Network {
    pub(crate) fn new(
        seed: u64,
        platform: &Arc<Platform>,
        updates: &UpdateSettings,
        time: &TimeSettings,
    ) -> Self {
        let model = match platform.settings.model {
            NetworkModel::Fast => Model::Fast(
                Box::new(FastNetwork::new(seed, platform, updates, time)),
                Box::new(Relief::new(seed, platform, time)),
            ),
            NetworkModel::Packets => Model::Packets(Box::new(PacketNetwork::new(seed, platform, time, 0.0))),
        };
        let (report, watch) = Default::default();
        Self { platform: platform.clone(), model, report, warmup_ticks: time.warmup_ticks(), watch }
    }

    /// Makes idle queues for the hosts that have none yet.
    pub(crate) fn add_hosts(&mut self, hosts: usize) {
        if let Model::Fast(fast, _) = &mut self.model {
            fast.add_hosts(hosts);
        }
    }

    /// Whether it needs each control message, and not only their sums.
    pub(crate) fn follows_messages(&self, players: usize) -> bool {
        match &self.model {
            Model::Fast(_, relief) => relief.is_ready(players),
            Model::Packets(_) => true,
        }
    }

    /// How many deliveries to sample in a tick.
    pub(crate) fn samples_wanted(&self, players: usize) -> usize {
        self.group_samples().samples_wanted(&self.platform, players)
    }

    /// Carries one tick's traffic, and records its delay, loss, bytes and utilisation.
    pub(crate) fn carry(&mut self, load: &Load, routes: &Routes, readings: &mut Readings) {
        let report = &mut self.report;
        grow(&mut report.hosts, load.placement.hosts.len(), HostReport::default());
        report.answers.clear();
        report.loaded.clear();
        report.loops.clear();
        report.loop_cpu_share = None;
        let usage = match &mut self.model {
            Model::Fast(fast, relief) => relief.carry(fast, load, routes, report, readings),
            Model::Packets(packets) => packets.carry(load, routes, report, readings),
        };
        report.overloaded_players = usage.hosts.overloaded_players + usage.overloaded_clients;
        usage.record(readings);
        report
            .loop_cpu_share
            .or(usage.hosts.server_cpu_share())
            .into_iter()
            .for_each(|share| readings.ratio(SERVER_CPU_SHARE, share, 1.0));
        record_bytes(&report.bytes, readings);
        readings.ratio(LOSS_SHARE, report.lost, report.lost + report.arrived);
        if load.world.tick() >= self.warmup_ticks {
            self.watch.observe(load.world.time_s(), usage.peaks());
        }
    }

    /// As of the last `carry`.
    pub(crate) fn report(&self) -> &Report {
        &self.report
    }

    /// After the warm-up, the last tick's highest load on the CPU, uplink and downlink of servers and then of peers, and on
    /// the uplink and downlink of players and then of areas.
    pub(crate) fn latest_peaks(&self) -> limit::Peaks {
        self.watch.latest
    }

    /// The resource that saturated first after the warm-up or, if none did, came nearest to it.
    pub(crate) fn limit(&self) -> Option<Limit> {
        self.watch.limit()
    }

    /// How each area and each class of player has fared since the warm-up.
    pub(crate) fn groups(&self) -> BTreeMap<GroupId, Group> {
        self.group_samples().summary(&self.platform)
    }

    /// What the user should know about how the figures were found.
    pub(crate) fn notes(&self) -> Vec<String> {
        match &self.model {
            Model::Fast(fast, relief) => relief.notes().chain(fast.note()).collect(),
            Model::Packets(_) => Vec::new(),
        }
    }

    /// What each working loop had to do in the last tick. Only the fast network tells.
    pub(crate) fn workloads(&self) -> &[Workload] {
        match &self.model {
            Model::Fast(fast, _) => &fast.workloads,
            Model::Packets(_) => &[],
        }
    }

    pub(crate) fn ledger(&self) -> ByteLedger {
        match &self.model {
            Model::Fast(fast, relief) => relief.ledger(fast),
            Model::Packets(packets) => packets.ledger(),
        }
    }

    /// The packets that machines have sent, if each is followed.
    pub(crate) fn packets(&self) -> Option<u64> {
        match &self.model {
            Model::Fast(..) => None,
            Model::Packets(packets) => Some(packets.packets_sent()),
        }
    }

    fn group_samples(&self) -> &Groups {
        match &self.model {
            Model::Fast(fast, relief) => {
                relief.packets.as_ref().map_or(&fast.groups, |packets| packets.groups())
            }
            Model::Packets(packets) => packets.groups(),
        }
    }
}

fn record_bytes(bytes: &Bytes, readings: &mut Readings) {
    let hosts_in = bytes.servers_in + bytes.super_peers_in;
    readings.add(SERVER_OUT_BYTES_PER_S, bytes.servers_out);
    readings.add(HOST_OUT_BYTES_PER_S, bytes.servers_out + bytes.super_peers_out);
    readings.add(HOST_TO_HOST_BYTES_PER_S, bytes.between_hosts);
    readings.add(PLAYER_OUT_BYTES_PER_S, bytes.players_out);
    readings.add(PLAYER_IN_BYTES_PER_S, bytes.players_in + bytes.super_peers_in);
    readings.add(SERVER_IN_BYTES_PER_S, bytes.servers_in);
    readings.add(HOST_IN_BYTES_PER_S, hosts_in);
    readings.add(TOTAL_IN_BYTES_PER_S, bytes.players_in + hosts_in);
}
