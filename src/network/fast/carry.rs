//! One tick of every queue, and the bytes that pass.

use super::mean_player::MeanPlayer;
use super::memory::Memory;
use super::model::Model;
use super::{FastNetwork, downlink_bytes};
use crate::hosting::{Bytes, HostId, HostKind, HostState, Report};
use crate::network::load::{Load, Routes};
use crate::network::usage::Usage;
use crate::stats::ratio;

/// The bytes of the copies that routers make of the multicast packets which reach them.
fn multiplied_bytes(model: &Model, load: &Load, memories: &[Memory]) -> f64 {
    if load.traffic.multiplied == 0 {
        return 0.0;
    }
    let (mut offered, mut passed) = (0.0, 0.0);
    for ((host, sheet), memory) in load.placement.hosts.iter().zip(&load.traffic.hosts).zip(memories) {
        let left = if host.state == HostState::Working { f64::from(1.0 - memory.unsent_out) } else { 0.0 };
        offered += sheet.copies_out as f64;
        passed += sheet.copies_out as f64 * left * model.platform.host_site(host).intact;
    }
    load.traffic.multiplied as f64 * model.wire.update_bytes * ratio(passed, offered)
}

impl FastNetwork {
    /// Runs every queue for one tick, and reports the bytes and each host's utilisation. Also gives the rough
    /// hosts' share of all copies and deliveries.
    pub(super) fn run_queues(&mut self, load: &Load, routes: &Routes, report: &mut Report) -> (Usage, f64) {
        self.add_hosts(load.placement.hosts.len());
        let transferred = self.transfers.advance(&self.model, load, &mut self.hosts);
        let mut sums = self.advance_hosts(load, routes, &mut report.hosts);
        let to_servers =
            if sums.has_peers && sums.servers_ip[1] > 0.0 { self.share_for_servers(load) } else { 1.0 };
        let (model, ledger) = (&self.model, &mut sums.ledger);

        // Messages between players count towards the mean player's load both ways.
        let between = model.wire.messages(load.outbox.counts.between_players, model.pace.tick_hz).1;
        let each = ratio(1.0, sums.remote);
        self.players.mean = MeanPlayer {
            updates_hz: if sums.remote > 0.0 {
                sums.updates_hz * each
            } else {
                model.pace.fixed_hz.unwrap_or(0.0)
            },
            extras_up: (sums.extras_up + between) * each,
            extras_down: (sums.extras_down + between) * each,
        };
        self.players.find_streams(model, load, each);
        self.players.find_standbys(model, load, each);
        let (up, up_through) = self.players.advance_uplinks(model, load, sums.remote);
        let crossed = self.shared.advance(model, load, &self.hosts);
        let now = &mut self.model.now;
        [now.from_players, now.to_players, now.between_hosts] = crossed.through;
        now.from_players *= up_through;
        let model = &self.model;
        let down = self.players.advance_downlinks(model, load, &self.hosts, &report.hosts);

        let (between, random_loss) = (between.per_s * model.tick_s, 1.0 - model.players_intact);
        let sent = (sums.due[0] + between) * up.sent_share;
        ledger.sent += sent;
        let admitted = ledger.thin(sent, up.loss_share);
        let left = ledger.pool(&mut self.players_held[0], admitted, up.backlog_bytes);
        let multiplied = multiplied_bytes(model, load, &self.hosts);
        ledger.sent += multiplied;
        let entering = [ledger.thin(left, random_loss), sums.core[0], sums.core[1] + multiplied];
        let [carried, to_players, between_hosts] =
            std::array::from_fn(|kind| self.shared.book(&crossed, kind, entering[kind], ledger));
        let for_hosts = [carried * ratio(sums.due[0], sums.due[0] + between), between_hosts];
        let for_players = to_players + carried - for_hosts[0];
        // What TCP saves on the way to players is booked as never sent.
        let saved = for_players * (1.0 - down.sent_share);
        ledger.sent -= saved;
        let admitted = ledger.thin(for_players - saved, down.loss_share);
        let arrived = ledger.pool(&mut self.players_held[1], admitted, down.backlog_bytes);
        let players_in = ledger.thin(arrived, random_loss);
        ledger.received += players_in;
        let [servers_in, peers_in] =
            downlink_bytes::receive(&mut self.downlinks, for_hosts, sums.due, ledger);

        let unsaved = (1.0 - ratio(saved, sums.out[0] + sums.out[1])).max(0.0);
        report.bytes = Bytes {
            servers_out: sums.out[0] * unsaved,
            super_peers_out: sums.out[1] * unsaved,
            players_out: left,
            between_hosts: sums.host_to_host,
            billed: [
                sums.servers_ip[0] + sums.servers_ip[1] * (1.0 - to_servers),
                sums.servers_ip[1] * to_servers,
            ],
            servers_in,
            super_peers_in: peers_in,
            players_in,
        };
        report.bytes += transferred;
        (ledger.sent, ledger.received) =
            (ledger.sent + transferred.received(), ledger.received + transferred.received());
        self.ledger.queued = 0.0;
        self.ledger += *ledger;
        let down_load = if sums.remote > 0.0 {
            self.players.slowest_down_load(model, sums.deliveries_hz * each, sums.snapshot_bytes_hz * each)
        } else {
            0.0
        };
        let usage = Usage {
            hosts: sums.usage,
            mean_player: (sums.remote > 0.0).then_some([up.peak, down_load]),
            player_peaks: [up.peak, down.peak.max(down_load)],
            overloaded_clients: down.overloaded,
            lane_peaks: (!self.shared.queues.is_empty()).then_some(crossed.peaks),
        };
        (usage, ratio(sums.work[0], sums.work[1]))
    }

    /// The sums do not say which hosts a server's copies are for, so the samples must.
    fn share_for_servers(&mut self, load: &Load) -> f64 {
        let is_server = |id: HostId| matches!(load.placement.hosts[id as usize].kind, HostKind::Server(_));
        let legs = load.paths.iter().flat_map(|path| path.hosts.windows(2)).filter(|leg| is_server(leg[0]));
        let counts = legs.fold([0.0; 2], |sums, leg| [sums[0] + f64::from(is_server(leg[1])), sums[1] + 1.0]);
        let [for_servers, all] =
            [0, 1].map(|at| self.model.window.add(&mut self.server_copies[at], counts[at]));
        ratio(for_servers, all)
    }
}
