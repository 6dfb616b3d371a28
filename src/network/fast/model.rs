//! What every queue of the fast network needs to know.

use std::sync::Arc;

use super::cycle::Cycle;
use super::flow::Flow;
use super::jobs::Roughness;
use super::loops::Loops;
use super::rates::{Joins, Pace};
use super::services::Service;
use super::wire::Wire;
use crate::hosting::{BYTES_PER_MEGABIT, HostId, HostKind, Machine, Window};
use crate::network::load::Load;
use crate::platform::{Links, Platform};
use crate::stats::ratio;
use crate::world::{TimeSettings, UpdateSettings};

/// Hosts or players in one piece of parallel work. It is fixed, so that sums do not depend on the threads.
pub(super) const CHUNK: usize = 1024;

pub(super) struct Model {
    pub platform: Arc<Platform>,
    pub wire: Wire,
    pub pace: Pace,
    pub tick_s: f64,
    pub window: Window,
    /// Seconds of the reference core.
    pub update_s: f64,
    pub copy_s: f64,
    pub cpu_queue_s: f64,
    pub services: Vec<Service>,
    /// The share of packets that escape random loss at the mean player's end.
    pub players_intact: f64,
    pub now: Now,
}

/// The part of the model that changes from tick to tick.
#[derive(Default)]
pub(super) struct Now {
    /// The background on each kind of link.
    backdrop: [Flow; 9],
    pub central_server: Option<HostId>,
    pub players: f64,
    pub roughness: Roughness,
    pub loops: Loops,
    /// Pure acknowledgements for each segment between hosts that copy updates to each other.
    pub host_ack_share: f64,
    /// This tick's joins, and their rate.
    pub joined: f64,
    pub joins: Joins,
    /// The shares of packets that the queues between machines last let through.
    pub from_players: f64,
    pub to_players: f64,
    pub between_hosts: f64,
}

impl Model {
    pub(super) fn new(platform: &Arc<Platform>, updates: &UpdateSettings, time: &TimeSettings) -> Self {
        let (settings, fixed_hz) = (&platform.settings, updates.send.fixed_rate_hz(time.tick_hz));
        let periodic_hz = fixed_hz.filter(|_| !updates.send.is_poisson());
        let is_exact = periodic_hz.is_some_and(|hz| (hz / time.tick_hz).fract() == 0.0);
        let wire = Wire::new(platform, ratio(1.0, periodic_hz.unwrap_or(0.0)), !updates.send.is_poisson());
        let lost = |(at, (share, machine)): (usize, &(f64, Machine))| {
            share * (1.0 - (1.0 - machine.loss_share) * (1.0 - platform.areas.mean_loss(at)))
        };
        Self {
            platform: platform.clone(),
            wire,
            pace: Pace { tick_hz: time.tick_hz, fixed_hz, is_exact },
            tick_s: 1.0 / time.tick_hz,
            window: Window::new(time.tick_hz),
            update_s: settings.cpu.update_us / 1e6,
            copy_s: settings.cpu.copy_us / 1e6,
            cpu_queue_s: settings.cpu.queue_ms / 1e3,
            services: settings.requests.kinds().map(|kind| Service::new(&kind, &wire)).collect(),
            players_intact: 1.0 - platform.classes.iter().enumerate().map(lost).sum::<f64>(),
            now: Now { from_players: 1.0, to_players: 1.0, between_hosts: 1.0, ..Now::default() },
        }
    }

    pub(super) fn begin(&mut self, load: &Load) {
        let world = load.world;
        self.window.advance();
        self.set_background(world.time_s());
        let now = &mut self.now;
        now.central_server = load.placement.central_server;
        now.players = world.len() as f64;
        // The players of tick 0 were online before the run began.
        if world.tick() > 0 {
            now.joined = world.edits().arrived.len() as f64;
            now.joins.observe(now.joined, self.pace.tick_hz);
        }
        if load.traffic.is_thinned {
            self.pace = self.pace.thinned();
        }
    }

    /// The loop of a host that runs one, and works.
    #[inline(always)]
    pub(super) fn cycle(&self, host: HostId) -> Option<&Cycle> {
        self.now.loops.cycles.get(host as usize)?.as_ref()
    }

    /// To its mean over the tick from this time.
    pub(super) fn set_background(&mut self, from_s: f64) {
        self.now.backdrop = Default::default();
        for stream in &self.platform.settings.background {
            let size = f64::from(stream.packet_bytes);
            let flow =
                Flow::of(stream.mean_mbps(from_s, from_s + self.tick_s) * BYTES_PER_MEGABIT / size, size);
            stream.on.iter().for_each(|&links| self.now.backdrop[links as usize] += flow);
        }
    }

    #[inline]
    pub(super) fn background(&self, links: Links) -> Flow {
        self.now.backdrop[links as usize]
    }

    /// The background on a host's uplink, and on its downlink.
    #[inline(always)]
    pub(super) fn host_background(&self, kind: HostKind) -> [Flow; 2] {
        Links::of_host(kind).map(|[all, own]| self.background(all) + self.background(own))
    }
}
