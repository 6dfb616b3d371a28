//! The machines of servers and players.

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::validate::{Checked, positive, require, under, within};
use crate::world::PlayerClass;

pub(crate) const BYTES_PER_MEGABIT: f64 = 125_000.0;

/// The machines of servers and players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hardware {
    /// Every dedicated server.
    pub server: Server,
    /// For a pool of unequal servers: multiples of `server`'s CPU and link rates, repeated along the pool.
    pub server_scales: Vec<f64>,
    /// The classes of players' machines.
    pub players: Vec<PlayerClass>,
    /// The link that a player's machine has while it hosts, in place of its class's.
    pub super_peer: Option<Link>,
}

/// A dedicated server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Server {
    /// A multiple of the reference core.
    pub cpu_speed: f64,
    /// The uplink's rate.
    pub up_mbps: f64,
    /// The downlink's rate.
    pub down_mbps: f64,
    /// One way, from the server to the core of the network.
    pub latency_ms: f64,
    /// The drop-tail buffer of each direction.
    pub buffer_bytes: u64,
}

/// A connection to the core of the network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Link {
    /// The uplink's rate.
    pub up_mbps: f64,
    /// The downlink's rate.
    pub down_mbps: f64,
    /// One way.
    pub latency_ms: f64,
    /// The drop-tail buffer of each direction.
    pub buffer_bytes: u64,
}

impl Default for Hardware {
    /// Link rates are M-Lab's 10th, 25th, 50th, 75th and 90th percentiles for the United States; the rest is assumed.
    fn default() -> Self {
        let classes = [
            (0.175, 0.5, 4.0, 1.3, 9.1, 0.8),
            (0.2, 0.75, 8.0, 9.6, 39.0, 0.85),
            (0.25, 1.0, 8.0, 29.0, 121.0, 0.9),
            (0.2, 1.5, 16.0, 93.0, 322.0, 0.93),
            (0.175, 2.0, 32.0, 302.0, 534.0, 0.95),
        ];
        let class = |(share, cpu_speed, memory_gb, up_mbps, down_mbps, stability)| PlayerClass {
            share,
            cpu_speed,
            memory_gb,
            up_mbps,
            down_mbps,
            stability,
            ..PlayerClass::default()
        };
        Self {
            server: Server::default(),
            server_scales: vec![1.0],
            players: classes.map(class).into(),
            super_peer: None,
        }
    }
}

impl Default for Server {
    fn default() -> Self {
        Self { cpu_speed: 8.0, up_mbps: 1000.0, down_mbps: 1000.0, latency_ms: 5.0, buffer_bytes: 4 << 20 }
    }
}

impl Default for Link {
    fn default() -> Self {
        let PlayerClass { up_mbps, down_mbps, latency_ms, buffer_bytes, .. } = PlayerClass::default();
        Self { up_mbps, down_mbps, latency_ms, buffer_bytes }
    }
}

impl Link {
    fn validate(&self) -> Checked {
        within("up_mbps", self.up_mbps, 1e-3, 1e9)?;
        within("down_mbps", self.down_mbps, 1e-3, 1e9)?;
        within("latency_ms", self.latency_ms, 0.0, 1e5)?;
        within("buffer_bytes", self.buffer_bytes, 64, 1 << 40)
    }

    fn machine(&self, class: u8, cpu_speed: f64, scale: f64, loss_share: f64) -> Machine {
        let capacity = [cpu_speed, self.up_mbps * BYTES_PER_MEGABIT, self.down_mbps * BYTES_PER_MEGABIT];
        Machine {
            capacity: capacity.map(|rate| rate * scale),
            latency_s: self.latency_ms / 1e3,
            buffer_bytes: self.buffer_bytes as f64,
            loss_share,
            class,
            area: None,
        }
    }
}

impl Server {
    fn link(&self) -> Link {
        let Self { up_mbps, down_mbps, latency_ms, buffer_bytes, .. } = *self;
        Link { up_mbps, down_mbps, latency_ms, buffer_bytes }
    }
}

impl Hardware {
    pub(crate) fn validate(&self) -> Checked {
        under(
            "server",
            positive("cpu_speed", self.server.cpu_speed, 1e9).and(self.server.link().validate()),
        )?;
        require(!self.server_scales.is_empty(), "server_scales", || "is empty; give at least [1]".into())?;
        for (at, &scale) in self.server_scales.iter().enumerate() {
            within(&format!("server_scales.{at}"), scale, 1e-3, 1e6)?;
        }
        let classes = self.players.len();
        require((1..=255).contains(&classes), "players", || {
            format!("has {classes} classes; allowed: 1 to 255")
        })?;
        for (at, class) in self.players.iter().enumerate() {
            under(format_args!("players.{at}"), class.validate())?;
        }
        let used = self.players.iter().any(|class| class.share > 0.0);
        require(used, "players", || "every share is 0; at least one must be above 0".into())?;
        self.super_peer.iter().try_for_each(|link| under("super_peer", link.validate()))
    }

    /// The pool's server with this number.
    pub(crate) fn server_machine(&self, number: u32) -> Machine {
        self.server.link().machine(0, self.server.cpu_speed, self.server_scale(number), 0.0)
    }

    pub(crate) fn server_scale(&self, number: u32) -> f64 {
        self.server_scales[number as usize % self.server_scales.len()]
    }

    /// A player's machine while it only plays.
    pub(crate) fn player_machine(&self, class: u8) -> Machine {
        let PlayerClass { cpu_speed, up_mbps, down_mbps, latency_ms, buffer_bytes, loss_share, .. } =
            self.players[usize::from(class)];
        Link { up_mbps, down_mbps, latency_ms, buffer_bytes }.machine(class, cpu_speed, 1.0, loss_share)
    }

    /// A player's machine while it hosts.
    pub(crate) fn super_peer_machine(&self, class: u8) -> Machine {
        match &self.super_peer {
            Some(link) => link.machine(class, self.players[usize::from(class)].cpu_speed, 1.0, 0.0),
            None => self.player_machine(class),
        }
    }
}
