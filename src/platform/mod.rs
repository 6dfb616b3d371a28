//! Which machines exist, how far apart they are, and what a message becomes on the wire. Architectures and both
//! networks share it, and it knows nothing of load.

mod areas;
mod background;
mod framing;
mod geography;
mod requests;
mod server_loop;
mod settings;
mod video;

pub use areas::{Area, Jitter, Latency, LatencyFile, LatencyRows, SharedLink, UniformLatency};
pub use background::{Background, Links};
pub(crate) use framing::{Framing, TWO_WAY_ACKS};
pub(crate) use geography::{Areas, Lane, Site, homes};
pub(crate) use requests::RequestKind;
pub use requests::{Request, Requests, ServedBy};
pub use server_loop::{Loop, LoopCosts, LoopState, SnapshotSizes};
pub use settings::{
    Batched, CpuCosts, Forwarding, Immediate, LossRecovery, NetworkModel, NetworkSettings, Tcp, Transport,
    Udp,
};

pub use video::Video;

use crate::formats::FileError;
use crate::hosting::{Hardware, Host, HostKind, Machine, Prices, Resources};
use crate::validate::{Checked, Invalid, under};
use crate::world::{Slot, World};

/// Why a network could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// A setting is not allowed.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The latency file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
}

pub(crate) struct Platform {
    pub settings: NetworkSettings,
    pub areas: Areas,
    pub framing: Framing,
    /// Of one update.
    pub payload_bytes: u32,
    /// Each class's share of the players, and its machine.
    pub classes: Vec<(f64, Machine)>,
    /// What the user should know about the input.
    pub notes: Vec<String>,
}

impl Platform {
    /// The network's settings, and their agreement with valid hardware. It reads no file.
    pub(crate) fn validate(settings: &NetworkSettings, hardware: &Hardware) -> Checked {
        under("network", settings.validate())?;
        under("network", areas::check_classes(&settings.areas, &hardware.players))
    }

    pub(crate) fn new(
        seed: u64,
        settings: &NetworkSettings,
        hardware: &Hardware,
        payload_bytes: u32,
    ) -> Result<Self, NetworkError> {
        Self::validate(settings, hardware)?;
        let mut notes = Vec::new();
        let areas = Areas::new(seed, settings, hardware.players.len(), &mut notes)?;
        if !areas.has_shared_links() && settings.background.iter().any(|each| each.on == [Links::SharedLinks])
        {
            notes.push("network.background on SharedLinks has no effect: no area has a shared_link".into());
        }
        let weight: f64 = hardware.players.iter().map(|class| class.share).sum();
        let classes = hardware.players.iter().zip(0..=u8::MAX);
        let classes =
            classes.map(|(class, at)| (class.share / weight, hardware.player_machine(at))).collect();
        let mut settings = settings.clone();
        if let Forwarding::Loop(server_loop) = &mut settings.forwarding {
            *server_loop = server_loop.with_frames(hardware.server.cpu_speed);
        }
        Ok(Self { areas, framing: Framing::new(&settings), settings, payload_bytes, classes, notes })
    }

    #[inline]
    pub(crate) fn host_site(&self, host: &Host) -> Site {
        self.areas.site(host.kind, &host.machine)
    }

    /// Of a player's machine while it only plays.
    #[inline]
    pub(crate) fn player_site(&self, world: &World, slot: Slot) -> Site {
        self.areas.site(HostKind::Peer(world.ids()[slot as usize]), self.player_machine(world, slot as usize))
    }

    #[inline]
    pub(crate) fn player_machine(&self, world: &World, slot: usize) -> &Machine {
        &self.classes[usize::from(world.classes()[slot])].1
    }

    /// Of the classes that have any players.
    pub(crate) fn machines_in_use(&self) -> impl Iterator<Item = &Machine> {
        self.classes.iter().filter(|(share, _)| *share > 0.0).map(|(_, machine)| machine)
    }

    /// It stands for a player of whom nothing is known.
    pub(crate) fn commonest_machine(&self) -> &Machine {
        &self
            .classes
            .iter()
            .fold(&self.classes[0], |most, class| if class.0 >= most.0 { class } else { most })
            .1
    }

    /// The mean one-way propagation delay between two hosts, jitter included.
    #[inline]
    pub(crate) fn latency_s(&self, from: &Host, to: &Host) -> f64 {
        self.areas.mean_s(self.host_site(from), self.host_site(to))
    }

    /// The mean propagation delay there and back.
    #[inline]
    pub(crate) fn round_trip_s(&self, one: Site, other: Site) -> f64 {
        self.areas.mean_s(one, other) + self.areas.mean_s(other, one)
    }

    /// The least that a host can spend on an update that it takes in, and on a delivery.
    pub(crate) fn least_costs(&self) -> [Resources; 2] {
        let Prices { mut update_in, mut delivery, .. } = self.prices();
        delivery[2] = 0.0;
        // TCP can put any number of updates into a segment.
        if self.settings.tcp().is_some() {
            update_in[2] = self.payload_bytes.into();
            delivery[1] =
                update_in[2] / self.settings.batched().map_or(1.0, |batched| batched.compression_ratio);
        }
        [update_in, delivery]
    }

    /// What one more of each thing costs a busy host.
    pub(crate) fn prices(&self) -> Prices {
        let (framing, cpu) = (&self.framing, self.settings.cpu);
        let (update_s, copy_s, header_bytes) =
            (cpu.update_us / 1e6, cpu.copy_us / 1e6, framing.header_bytes as f64);
        let ack_bytes = if self.settings.tcp().is_some() { header_bytes } else { 0.0 };
        let on_wire = |bytes: u64| [framing.packets(bytes) as f64, framing.wire_bytes(bytes) as f64];
        let [update_packets, update_bytes] = on_wire(self.payload_bytes.into());
        let (delivery_bytes, packets, aggregates_hz) = match self.settings.batched() {
            Some(batched) => {
                let item_bytes = f64::from(self.payload_bytes) / batched.compression_ratio;
                let per_packet = framing.items_per_packet(item_bytes);
                (item_bytes + header_bytes / per_packet, 1.0 / per_packet, batched.tick_hz)
            }
            None => (update_bytes, update_packets, 0.0),
        };
        let mut player_second = [0.0, aggregates_hz * header_bytes, aggregates_hz * ack_bytes / 2.0];
        for RequestKind { request, .. } in self.settings.requests.kinds().filter(|kind| !kind.is_central()) {
            let [asked, answered] = [request.request_bytes, request.response_bytes].map(on_wire);
            let with_acks = |sent: [f64; 2], got: [f64; 2]| sent[1] + (got[0] / 2.0).floor() * ack_bytes;
            let costs = [request.cpu_us / 1e6, with_acks(answered, asked), with_acks(asked, answered)];
            player_second = std::array::from_fn(|at| player_second[at] + request.each_hz() * costs[at]);
        }
        Prices {
            update_in: [update_s, 0.0, update_bytes],
            copy_out: [copy_s, update_bytes, update_packets * TWO_WAY_ACKS * ack_bytes],
            delivery: [copy_s, delivery_bytes, packets * ack_bytes / 2.0],
            player_second,
            heard_hz: None,
        }
    }

    /// The same for a dedicated server of players, which may run a loop.
    pub(crate) fn server_prices(&self) -> Prices {
        let mut prices = self.prices();
        let Some(&Loop { tick_hz, state, cost, sizes, .. }) = self.settings.server_loop() else {
            return prices;
        };
        prices.update_in[0] = cost.reading_s(1.0);
        prices.copy_out[0] =
            cost.sending_s(self.framing.packets(self.payload_bytes.into()) as f64, prices.copy_out[1]);
        prices.delivery = self.state_price(&cost, sizes.delta_bytes);
        let bytes =
            tick_hz * (sizes.snapshot_bytes + self.framing.header_bytes as f64) + sizes.other_bytes_per_s;
        prices.player_second[0] +=
            cost.entities_s(tick_hz, 0.0) + cost.making_s(tick_hz, 0.0) + cost.sending_s(tick_hz, bytes);
        prices.player_second[1] += bytes;
        Prices {
            heard_hz: Some([if state == LoopState::Simulated { tick_hz } else { 0.0 }, tick_hz]),
            ..prices
        }
    }

    /// What one more state of this size in a snapshot costs.
    pub(crate) fn state_price(&self, cost: &LoopCosts, bytes: f64) -> Resources {
        let packets = bytes / self.framing.most_payload_bytes as f64;
        let wire_bytes = bytes + packets * self.framing.header_bytes as f64;
        [cost.making_s(0.0, 1.0) + cost.sending_s(packets, wire_bytes), wire_bytes, 0.0]
    }

    /// The loop that a host runs, if it does.
    #[inline]
    pub(crate) fn loop_on(&self, host: &Host) -> Option<&Loop> {
        self.settings.server_loop().filter(|_| host.hosts_players && matches!(host.kind, HostKind::Server(_)))
    }
}
