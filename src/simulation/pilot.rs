//! The first seconds of a scenario under the fast network, to tell what the packet network will have to carry.

use super::Simulation;
use crate::Scenario;
use crate::hosting::BYTES_PER_MEGABIT;
use crate::platform::{NetworkModel, Transport, Udp};

/// Long enough for most overloaded buffers to fill.
const PILOT_S: f64 = 2.0;

/// The states of snapshots that cost as much as one message.
const STATES_A_MESSAGE: f64 = 4.0;

pub(super) struct Pilot {
    /// Updates, their copies and deliveries, and all other packets.
    pub messages_hz: f64,
    /// How long a message is on its way, and how long an update takes to reach its last receiver.
    pub leg_s: f64,
    pub journey_s: f64,
    pub connections: f64,
    /// Under a loop: the entities in all views.
    pub viewed: f64,
}

impl Pilot {
    /// `None` if the scenario does not run, or if an input comes through a pipe, which can be read only once.
    pub(super) fn of(scenario: &Scenario) -> Option<Self> {
        let mut brief = Scenario { plugged_in: Vec::new(), ..scenario.clone() };
        brief.paths_mut().iter().all(|path| path.is_file()).then_some(())?;
        (brief.network.model, brief.time.warmup_s) = (NetworkModel::Fast, 0.0);
        // Under TCP it might follow the packets itself.
        let is_tcp =
            std::mem::replace(&mut brief.network.transport, Transport::Udp(Udp {})) != Transport::Udp(Udp {});
        let mut simulation = Simulation::new(&brief).ok()?;
        let (mut ticks, mut copies) = (0.0, 0.0);
        while ticks < PILOT_S * brief.time.tick_hz && simulation.step().ok()?.is_some() {
            ticks += 1.0;
            copies += simulation.traffic.hosts.iter().map(|host| host.copies_out as f64).sum::<f64>();
        }
        let (summary, seconds, framing) =
            (simulation.summary(), ticks / brief.time.tick_hz, simulation.platform.framing);
        let metric = |name| summary.metric(name).unwrap_or(0.0);
        let (players, updates) = (metric("players_mean"), metric("updates"));
        let each = framing.packets(brief.updates.payload_bytes.into()) as f64;
        let requests = brief.network.requests.kinds().map(|kind| {
            let packets =
                framing.packets(kind.request.request_bytes) + framing.packets(kind.request.response_bytes);
            players * kind.request.each_hz() * packets as f64
        });
        let background = brief.network.background.iter().map(|stream| {
            let mbps = stream.mean_mbps(0.0, brief.time.ticks() as f64 / brief.time.tick_hz);
            let links =
                stream.on.iter().map(|on| if on.are_players() { players } else { metric("hosts_mean") });
            links.sum::<f64>() * mbps * BYTES_PER_MEGABIT / f64::from(stream.packet_bytes)
        });
        let is_serverless = brief.architecture.blueprint().is_serverless();
        let deliveries = if is_serverless { 0.0 } else { metric("deliveries") };
        let peers = if is_serverless { copies / updates.max(1.0) } else { 1.0 };
        let viewed = players * metric("view_size_mean");
        Some(Self {
            messages_hz: viewed * metric("server_tick_hz_mean") / STATES_A_MESSAGE
                + each * (updates + copies + deliveries) / seconds
                + requests.chain(background).sum::<f64>(),
            viewed,
            leg_s: metric("delay_mean_ms") / 1e3,
            journey_s: metric("delay_p99_ms") / 1e3,
            connections: if is_tcp { players * peers } else { 0.0 },
        })
    }
}
