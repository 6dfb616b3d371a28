//! Samples of the delay of single legs and of requests, from a few players.

use rand::RngExt;

use super::FastNetwork;
use super::recovery::Connection;
use super::services::Service;
use super::trip::{Cargo, Stop, Trip, Walk};
use crate::hosting::HostKind;
use crate::metrics::catalogue::network::*;
use crate::metrics::{Metric, Readings};
use crate::network::load::Load;
use crate::platform::Request;
use crate::random::{Purpose, Stream};
use crate::stats::ratio;

const LEGS: Purpose = Purpose::named("leg and request delay");
/// One player is followed for this many sampled deliveries.
const SAMPLES_A_PLAYER: usize = 16;

/// One player, standing for `players`.
struct SampledPlayer<'a> {
    network: &'a FastNetwork,
    load: &'a Load<'a>,
    slot: usize,
    players: f64,
    random: &'a mut Stream,
    readings: &'a mut Readings,
}

impl FastNetwork {
    /// Follows the packets of a few players, drawn evenly, over one leg each, and their requests there and back.
    pub(super) fn sample_legs(&self, load: &Load, readings: &mut Readings) {
        let (model, players) = (&self.model, load.world.len());
        let joins_hz = model.now.joins.hz(model.pace.tick_hz);
        for service in &model.services {
            // A super-peer that serves itself sends nothing.
            let is_central = service.is_central && model.now.central_server.is_some();
            let own = load.traffic.hosts.iter().map(|host| f64::from(host.own_players));
            let remote = if is_central { 1.0 } else { 1.0 - ratio(own.sum(), model.now.players) };
            let requests =
                service.hz(model.now.players, model.now.joined * model.pace.tick_hz) * remote * model.tick_s;
            readings.add(service.bytes, requests * (service.inbound + service.outbound).per_s);
        }
        let sampled = if players == 0 {
            0
        } else {
            self.groups.samples_wanted(&model.platform, players).div_ceil(SAMPLES_A_PLAYER)
        };
        let random = &mut LEGS.stream(self.seed, 0, load.world.tick());
        for _ in 0..sampled {
            let slot = random.random_range(0..players as u32) as usize;
            let mut player = SampledPlayer {
                network: self,
                load,
                slot,
                players: players as f64 / sampled as f64,
                random,
                readings,
            };
            player.updates();
            for service in &model.services {
                player.request(service, service.hz(1.0, joins_hz / model.now.players));
            }
        }
    }
}

impl SampledPlayer<'_> {
    /// One leg, for this many of the player's packets a second. Also returns the least rate that its links had to spare.
    fn leg(&mut self, stop: &Stop, is_up: bool, cargo: Cargo, packets_hz: f64) -> (Trip, f64) {
        let mut walk = Walk::new(self.network, self.load, self.random);
        match is_up {
            true => walk.up_from_player(self.slot, stop, cargo),
            false => walk.down_to_player(stop, self.slot, cargo),
        }
        let stations: &[Metric] = match (is_up, stop.station.host.kind) {
            (true, HostKind::Server(_)) => {
                &[ARRIVAL_DELAY_MS, HOST_ARRIVAL_DELAY_MS, SERVER_ARRIVAL_DELAY_MS]
            }
            (true, HostKind::Peer(_)) => &[ARRIVAL_DELAY_MS, HOST_ARRIVAL_DELAY_MS],
            (false, _) => &[ARRIVAL_DELAY_MS, PLAYER_ARRIVAL_DELAY_MS],
        };
        let packets = self.players * packets_hz * walk.trip.survival;
        for &metric in stations {
            self.readings.ratio(metric, walk.trip.delay_s() * 1e3 * packets, packets);
        }
        (walk.trip, walk.spare_rate)
    }

    fn updates(&mut self) {
        let (network, load) = (self.network, self.load);
        let stop = network
            .stop(load, load.placement.connections.host[self.slot])
            .filter(|stop| !stop.is(load, self.slot));
        let (Some(stop), model, mean) = (stop, &network.model, &network.players.mean) else { return };
        self.leg(&stop, true, Cargo::Update(0.0), mean.updates_hz * model.wire.update_packets);
        let (place, feed) = (self.random.random(), model.wire.feed(mean.heard_hz(model, load, self.slot)));
        let packets_hz =
            stop.station.cycle.map_or(feed.packets_hz, |cycle| ratio(cycle.packets_hz(), cycle.clients));
        self.leg(&stop, false, Cargo::Update(place), packets_hz);
    }

    fn request(&mut self, service: &Service, hz: f64) {
        let (network, load) = (self.network, self.load);
        let central = network.model.now.central_server.filter(|_| service.is_central);
        let requests = self.players * hz;
        let Some(stop) = network.stop(load, central.unwrap_or(load.placement.connections.host[self.slot]))
        else {
            return self.readings.ratio(REQUEST_FAILED_SHARE, requests, requests);
        };
        let mut walk = Walk::new(network, load, self.random);
        walk.serve(&stop, service.cpu_s);
        let (mut delay_s, mut survival) = (walk.trip.delay_s(), walk.trip.survival);
        let tcp = network.model.wire.tcp.unwrap_or_default();
        let mut round_trip_s = delay_s;
        if !stop.is(load, self.slot) {
            let legs = [(true, service.asked), (false, service.answered)].map(|(is_up, (packets, size))| {
                (self.leg(&stop, is_up, Cargo::Other(size), packets * hz), packets, size)
            });
            round_trip_s += legs.iter().map(|((trip, _), ..)| trip.delay_s()).sum::<f64>();
            delay_s = round_trip_s;
            for ((trip, spare_rate), packets, size) in legs {
                // The other packets follow as fast as spare capacity and the window allow; lost ones are sent again.
                let rate =
                    spare_rate.min(tcp.send_buffer_bytes as f64 / round_trip_s) * trip.survival.max(1e-6);
                delay_s += (packets - 1.0) * size / rate;
                survival *= trip.survival;
            }
        }
        // Under any transport, an exchange that fails is tried again after a timeout.
        let connection = Connection { round_trip_s, segments_hz: 0.0, loss_share: 1.0 - survival };
        let failed = libm::pow(connection.loss_share, f64::from(Request::MOST_RETRIES + 1));
        delay_s += connection.hold_up_s(&tcp, false, self.random);
        self.readings.sample(service.delay, delay_s * 1e3, requests * (1.0 - failed));
        self.readings.ratio(REQUEST_FAILED_SHARE, requests * failed, requests);
    }
}
