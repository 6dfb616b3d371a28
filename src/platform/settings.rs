//! The scenario's `network` field.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Area, Background, Jitter, Latency, LatencyRows, Loop, Requests};
use crate::validate::{Checked, require, under, within};

/// How packets are made and carried, and what handling them costs. Link rates are in `hardware`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// How delay and loss are worked out.
    pub model: NetworkModel,
    /// The protocol of every connection.
    pub transport: Transport,
    /// When a host passes updates on to its players.
    pub forwarding: Forwarding,
    /// The largest IP packet, with its IP and transport headers.
    pub mtu_bytes: u32,
    /// What the link layer adds to each packet: 38 for Ethernet with its preamble and gap, 2 for PPP.
    pub link_header_bytes: u32,
    /// What work costs the reference core.
    pub cpu: CpuCosts,
    /// Traffic that is not the game's.
    pub background: Vec<Background>,
    /// The parts of the network that machines are in. With none, all are in one, or in the sites of `latency`'s file.
    pub areas: Vec<Area>,
    /// The index in `areas` of each dedicated server, repeated along the pool. Empty: each area in turn.
    pub server_areas: Vec<u32>,
    /// The delay from area to area, on top of each machine's own `latency_ms`.
    pub latency: Latency,
    /// A random delay on every leg.
    pub jitter: Jitter,
    /// Request and response traffic beside the updates.
    pub requests: Requests,
    /// Deliveries whose delay is drawn in each tick. `None`: 256, and one more for each 2,000 players, up to 4,096;
    /// or more, if an area or a class is small.
    pub samples_per_tick: Option<u32>,
    /// Whether the fast network follows a busy host's jobs, or packets, where formulas would miss. Without that a long, busy
    /// run is many times quicker and has the same loads and handoffs, but its delay near full load is rough, and says so.
    pub follow_jobs: bool,
}

/// How delay and loss are worked out. Both have the same players, machines and routes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NetworkModel {
    /// From each queue's load, with a sample of the deliveries. Its cost does not grow with their number.
    #[default]
    Fast,
    /// By following every packet through every queue.
    Packets,
}

/// A transport protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Transport {
    /// 28 bytes of headers with IPv4's, and 20 on a later fragment. A dropped packet is lost.
    Udp(Udp),
    /// 52 bytes of headers with IPv4's, and acknowledgements. A dropped packet is sent again, and holds up those behind it.
    Tcp(Tcp),
}

/// UDP has no settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Udp {}

/// TCP as Linux has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tcp {
    /// The least margin of a retransmission timeout: over the round trip, or under `DuplicateAcks` over 0.
    pub min_timeout_ms: f64,
    /// How long a lone segment waits for its acknowledgement.
    pub delayed_ack_ms: f64,
    /// What each connection can hold unacknowledged. Updates that do not fit are lost.
    pub send_buffer_bytes: u64,
    /// Whether a short segment waits until those before it are acknowledged. Games turn this off. It needs `model: Packets`.
    pub nagle: bool,
    /// How a sender finds out that a segment is lost.
    pub recovery: LossRecovery,
}

/// How a TCP sender finds out that a segment is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LossRecovery {
    /// By the time since a later segment was acknowledged, with probes for a lost tail (RFC 8985), as Linux does.
    #[default]
    Rack,
    /// By three later segments, or by a timeout (RFC 6675 and 6298), as older systems and ns-3 do.
    DuplicateAcks,
}

/// When a host passes updates on to its players. Copies to other hosts always leave at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Forwarding {
    /// On arrival, one packet to each receiver.
    Immediate(Immediate),
    /// At each of the host's own ticks, one aggregate for each receiver.
    Batched(Batched),
    /// On dedicated servers: a game loop, which sends each client a snapshot of the newest states. Peers pass updates on at once.
    Loop(Loop),
}

/// Immediate forwarding has no settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Immediate {}

/// Aggregation at the host.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Batched {
    /// The host's own tick rate, which is independent of `time.tick_hz`.
    pub tick_hz: f64,
    /// An aggregate's payload before compression over its payload after: 2 halves it.
    pub compression_ratio: f64,
}

/// What work costs the reference core. The defaults are assumptions; each cost may be 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CpuCosts {
    /// Taking in one update, copy or control message.
    pub update_us: f64,
    /// Making one delivery, copy or control message.
    pub copy_us: f64,
    /// A host drops work that would wait longer than this for its CPU.
    pub queue_ms: f64,
}

impl Default for NetworkSettings {
    fn default() -> Self {
        Self {
            model: NetworkModel::Fast,
            transport: Transport::Udp(Udp {}),
            forwarding: Forwarding::Immediate(Immediate {}),
            mtu_bytes: 1500,
            link_header_bytes: 38,
            cpu: CpuCosts::default(),
            background: Vec::new(),
            areas: Vec::new(),
            server_areas: Vec::new(),
            latency: Latency::default(),
            jitter: Jitter::default(),
            requests: Requests::default(),
            samples_per_tick: None,
            follow_jobs: true,
        }
    }
}

impl Default for Tcp {
    fn default() -> Self {
        Self {
            min_timeout_ms: 200.0,
            delayed_ack_ms: 200.0,
            send_buffer_bytes: 131_072,
            nagle: false,
            recovery: LossRecovery::Rack,
        }
    }
}

impl Default for Batched {
    fn default() -> Self {
        Self { tick_hz: 20.0, compression_ratio: 1.0 }
    }
}

impl Default for CpuCosts {
    fn default() -> Self {
        Self { update_us: 5.0, copy_us: 2.0, queue_ms: 250.0 }
    }
}

impl NetworkSettings {
    pub(crate) fn validate(&self) -> Checked {
        if let Transport::Tcp(tcp) = &self.transport {
            within("transport.min_timeout_ms", tcp.min_timeout_ms, 1.0, 60_000.0)?;
            within("transport.delayed_ack_ms", tcp.delayed_ack_ms, 0.0, 500.0)?;
            within("transport.send_buffer_bytes", tcp.send_buffer_bytes, 1024, 1 << 30)?;
            require(!tcp.nagle || self.model == NetworkModel::Packets, "transport.nagle", || {
                "is true, which the fast network does not model; set network.model=Packets".into()
            })?;
        }
        if let Forwarding::Batched(batched) = &self.forwarding {
            within("forwarding.tick_hz", batched.tick_hz, 0.01, 10_000.0)?;
            within("forwarding.compression_ratio", batched.compression_ratio, 1.0, 1000.0)?;
        }
        self.server_loop().map_or(Ok(()), |it| under("forwarding", it.validate()))?;
        within("mtu_bytes", self.mtu_bytes, 68, 65_535)?;
        within("link_header_bytes", self.link_header_bytes, 0, 1000)?;
        within("cpu.update_us", self.cpu.update_us, 0.0, 1e7)?;
        within("cpu.copy_us", self.cpu.copy_us, 0.0, 1e7)?;
        within("cpu.queue_ms", self.cpu.queue_ms, 0.1, 1e7)?;
        for (at, background) in self.background.iter().enumerate() {
            under(format_args!("background.{at}"), background.validate())?;
        }
        validate_areas(self)?;
        under("requests", self.requests.validate())?;
        self.samples_per_tick.map_or(Ok(()), |samples| within("samples_per_tick", samples, 1, 1_000_000))
    }

    pub(crate) fn tcp(&self) -> Option<Tcp> {
        if let Transport::Tcp(tcp) = self.transport { Some(tcp) } else { None }
    }

    pub(crate) fn batched(&self) -> Option<Batched> {
        if let Forwarding::Batched(batched) = self.forwarding { Some(batched) } else { None }
    }

    pub(crate) fn server_loop(&self) -> Option<&Loop> {
        if let Forwarding::Loop(server_loop) = &self.forwarding { Some(server_loop) } else { None }
    }

    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match &mut self.latency {
            Latency::File(file) => vec![&mut file.path],
            _ => Vec::new(),
        }
    }
}

/// The checks that need neither the latency file nor the hardware.
fn validate_areas(settings: &NetworkSettings) -> Checked {
    let count = settings.areas.len();
    require(count <= MOST_AREAS, "areas", || format!("has {count} areas; allowed: up to {MOST_AREAS}"))?;
    for (at, area) in settings.areas.iter().enumerate() {
        under(format_args!("areas.{at}"), area.validate())?;
    }
    under("jitter", settings.jitter.validate())?;
    match &settings.latency {
        Latency::Uniform(uniform) => {
            within("latency.within_ms", uniform.within_ms, 0.0, 1e5)?;
            within("latency.between_ms", uniform.between_ms, 0.0, 1e5)?;
            check_servers(settings, count.max(1))
        }
        Latency::Matrix(LatencyRows { one_way_ms: rows }) => {
            let count = if count == 0 { rows.len().max(1) } else { count };
            let square = rows.len() == count && rows.iter().all(|row| row.len() == count);
            require(square, "latency.one_way_ms", || {
                format!("must have {count} rows of {count} delays, one for each area")
            })?;
            for (at, row) in rows.iter().enumerate() {
                row.iter().try_for_each(|&ms| within(&format!("latency.one_way_ms.{at}"), ms, 0.0, 1e5))?;
            }
            check_servers(settings, count)
        }
        Latency::File(file) => {
            require(!file.path.as_os_str().is_empty(), "latency.path", || "is empty; name a file".into())?;
            if count > 0 { check_servers(settings, count) } else { Ok(()) }
        }
    }
}

pub(super) fn check_servers(settings: &NetworkSettings, areas: usize) -> Checked {
    let mut listed = settings.server_areas.iter().enumerate();
    listed.try_for_each(|(at, &area)| within(&format!("server_areas.{at}"), area as usize, 0, areas - 1))
}

const MOST_AREAS: usize = 4096;
