//! One tick of every queue, and the bytes that pass.

use super::players::MeanPlayer;
use super::{FastNetwork, downlink_bytes};
use crate::hosting::{Bytes, Report};
use crate::network::load::Load;
use crate::network::usage::Usage;
use crate::stats::ratio;

impl FastNetwork {
    /// Runs every queue for one tick, and reports the bytes and each host's utilisation.
    pub(super) fn run_queues(&mut self, load: &Load, report: &mut Report) -> Usage {
        let mut sums = self.advance_hosts(load, &mut report.hosts);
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
        let (up, up_through) = self.players.advance_uplinks(model, sums.remote);
        let crossed = self.shared.advance(model, load, &self.hosts);
        let now = &mut self.model.now;
        [now.from_players, now.to_players, now.between_hosts] = crossed.through;
        now.from_players *= up_through;
        let model = &self.model;
        let down = self.players.advance_downlinks(model, load, &self.hosts);

        let (between, random_loss) = (between.per_s * model.tick_s, 1.0 - model.players_intact);
        let sent = sums.due[0] + between;
        ledger.sent += sent;
        let admitted = ledger.thin(sent, up.loss_share);
        let left = ledger.pool(&mut self.players_held[0], admitted, up.backlog_bytes);
        let entering = [ledger.thin(left, random_loss), sums.core[0], sums.core[1]];
        let [carried, to_players, between_hosts] =
            std::array::from_fn(|kind| self.shared.book(&crossed, kind, entering[kind], ledger));
        let for_hosts = [carried * ratio(sums.due[0], sent), between_hosts];
        let for_players = to_players + carried - for_hosts[0];
        let admitted = ledger.thin(for_players, down.loss_share);
        let arrived = ledger.pool(&mut self.players_held[1], admitted, down.backlog_bytes);
        let players_in = ledger.thin(arrived, random_loss);
        ledger.received += players_in;
        let [servers_in, peers_in] =
            downlink_bytes::receive(&mut self.downlinks, for_hosts, sums.due, ledger);

        report.bytes = Bytes {
            servers_out: sums.out[0],
            super_peers_out: sums.out[1],
            players_out: left,
            between_hosts: sums.host_to_host,
            // The sums do not say which hosts a host's bytes are for, so with any super-peer all count as leaving the servers.
            between_servers: if sums.has_peers { 0.0 } else { sums.host_to_host },
            servers_in,
            super_peers_in: peers_in,
            players_in,
        };
        self.ledger.queued = 0.0;
        self.ledger += *ledger;
        let down_load = || self.players.slowest_down_load(model, sums.deliveries_hz * each);
        Usage {
            hosts: sums.usage,
            mean_player: (sums.remote > 0.0).then(|| [up.peak, down_load()]),
            player_peaks: [up.peak, down.peak],
            lane_peaks: (!self.shared.queues.is_empty()).then_some(crossed.peaks),
        }
    }
}
