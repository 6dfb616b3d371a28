//! One tick of every queue, and the bytes that pass.

use super::background::backdrop;
use super::players::MeanPlayer;
use super::{Load, Network, inlet, ratio};
use crate::metrics::Readings;
use crate::metrics::catalogue::network::*;

impl Network {
    /// Runs every queue for one tick, and records bytes and utilisation.
    pub(crate) fn carry(&mut self, load: &Load, readings: &mut Readings) {
        self.begin(load);
        let mut sums = self.advance_hosts(load);
        sums.record(readings);
        let (model, ledger) = (&self.model, &mut sums.ledger);

        // Messages between players count towards the mean player's load both ways.
        let between = model.wire.messages(load.traffic.between_players, model.pace.tick_hz).1;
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
        let [servers_in, peers_in] = inlet::receive(&mut self.inlets, for_hosts, sums.due, ledger);

        readings.add(PLAYER_IN_BYTES_PER_S, players_in + peers_in);
        readings.add(PLAYER_OUT_BYTES_PER_S, left);
        readings.add(SERVER_IN_BYTES_PER_S, servers_in);
        readings.add(HOST_IN_BYTES_PER_S, servers_in + peers_in);
        readings.add(TOTAL_IN_BYTES_PER_S, players_in + servers_in + peers_in);
        if sums.remote > 0.0 {
            readings.ratio(UTILISATION_PLAYER_UPLINK, up.peak, 1.0);
            let down_load = self.players.slowest_down_load(model, sums.deliveries_hz * each);
            readings.ratio(UTILISATION_PLAYER_DOWNLINK, down_load, 1.0);
        }
        if !self.shared.queues.is_empty() {
            readings.ratio(UTILISATION_SHARED_UPLINK, crossed.peaks[0], 1.0);
            readings.ratio(UTILISATION_SHARED_DOWNLINK, crossed.peaks[1], 1.0);
        }
        self.ledger.queued = 0.0;
        self.ledger += *ledger;
        if load.world.tick() >= self.warmup_ticks {
            let ([[a, b, c], [d, e, f]], [g, h]) = (sums.peaks, crossed.peaks);
            self.watch.observe(load.world.time_s(), [a, b, c, d, e, f, up.peak, down.peak, g, h]);
        }
    }

    fn begin(&mut self, load: &Load) {
        let (world, model) = (load.world, &mut self.model);
        let now = &mut model.now;
        now.backdrop = backdrop(&self.background, world.time_s(), world.time_s() + model.tick_s);
        now.central_server = load.traffic.central_server;
        now.players = world.len() as f64;
        // The players of tick 0 were online before the run began.
        if world.tick() > 0 {
            now.joined = world.edits().arrived.len() as f64;
            now.joins.observe(now.joined, model.pace.tick_hz);
        }
        if load.traffic.is_thinned {
            model.pace = model.pace.thinned();
        }
    }
}
