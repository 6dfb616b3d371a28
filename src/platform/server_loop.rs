//! The settings of a game server's loop, and its price list. docs/loop.md describes it.

use serde::{Deserialize, Serialize};

use super::Video;
use crate::validate::{Checked, positive, share, under, within};

/// A loop that reads inputs, simulates, sends each client a snapshot, and sleeps. A late tick is not made up for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Loop {
    /// The rate that it aims for, which is independent of `time.tick_hz`.
    pub tick_hz: f64,
    /// Which players a snapshot holds.
    pub state: LoopState,
    /// What a tick costs the reference core.
    pub cost: LoopCosts,
    /// What a snapshot takes, without headers.
    pub sizes: SnapshotSizes,
    /// The most that the states in one client's snapshot may take. Those of the highest priority go first.
    pub budget_bytes: Option<f64>,
    /// Under a budget: an entity's priority grows in full within this distance, half as fast at twice it, and so on.
    pub near_m: f64,
    /// Cloud gaming: each client is sent a frame of video in place of a snapshot, so `state`, `sizes` and `budget_bytes` do not count.
    pub video: Option<Video>,
}

/// Which players a snapshot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LoopState {
    /// All in view: the server moves them itself.
    Simulated,
    /// Only those whose clients have reported since they were last sent.
    Relayed,
}

/// What a tick costs the reference core. The defaults are assumptions; `hexpeer calibrate` fits them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LoopCosts {
    /// The fixed part.
    pub tick_us: f64,
    /// Reading one input, or one copy from another server.
    pub input_us: f64,
    /// Simulating one player, or one other entity that is awake.
    pub entity_us: f64,
    /// Making one client's snapshot, whatever it holds.
    pub client_us: f64,
    /// Putting one entity into a snapshot.
    pub sent_us: f64,
    /// Sending one packet.
    pub packet_us: f64,
    /// Sending one byte.
    pub byte_ns: f64,
    /// How much the work of a tick varies by chance, as from garbage collection: its standard deviation over its mean.
    pub variation: f64,
    /// The part of an input's cost that falls between ticks, as in an event loop, and so is not in a tick's time.
    pub between_share: f64,
    /// The part of all snapshots' cost that is paid before the first leaves: 1 if they are sent together at the end.
    pub early_share: f64,
    /// The part of all work that is spread over `cores`.
    pub parallel_share: f64,
    /// The cores that share it.
    pub cores: u32,
}

/// What a snapshot takes, without headers. The defaults are assumptions; `hexpeer calibrate` fits them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SnapshotSizes {
    /// An empty snapshot.
    pub snapshot_bytes: f64,
    /// A change to a player that the client has in view.
    pub delta_bytes: f64,
    /// A player that comes into view.
    pub full_bytes: f64,
    /// Whatever else each client is sent along with its snapshots, such as terrain.
    pub other_bytes_per_s: f64,
}

impl Default for Loop {
    fn default() -> Self {
        let (cost, sizes) = Default::default();
        Self {
            tick_hz: 20.0,
            state: LoopState::Simulated,
            cost,
            sizes,
            budget_bytes: None,
            near_m: 10.0,
            video: None,
        }
    }
}

impl Default for LoopCosts {
    fn default() -> Self {
        Self {
            tick_us: 200.0,
            input_us: 5.0,
            entity_us: 2.0,
            client_us: 5.0,
            sent_us: 0.1,
            packet_us: 5.0,
            byte_ns: 1.0,
            variation: 0.0,
            between_share: 0.0,
            early_share: 0.0,
            parallel_share: 0.0,
            cores: 1,
        }
    }
}

impl Default for SnapshotSizes {
    fn default() -> Self {
        Self { snapshot_bytes: 8.0, delta_bytes: 16.0, full_bytes: 64.0, other_bytes_per_s: 0.0 }
    }
}

impl Loop {
    /// A tick reads inputs for at most this long. The rest are replaced by newer ones, unread.
    pub(crate) const MOST_READING_S: f64 = 1.0;
    /// A tick that is longer still sends no more of `other_bytes_per_s`.
    pub(crate) const LONGEST_S: f64 = 60.0;

    pub(super) fn validate(&self) -> Checked {
        within("tick_hz", self.tick_hz, 0.1, 10_000.0)?;
        under("cost", self.cost.validate())?;
        let SnapshotSizes { snapshot_bytes, delta_bytes, full_bytes, other_bytes_per_s } = self.sizes;
        within("sizes.snapshot_bytes", snapshot_bytes, 0.0, 1e6)?;
        within("sizes.delta_bytes", delta_bytes, 0.0, 1e6)?;
        within("sizes.full_bytes", full_bytes, 0.0, 1e6)?;
        within("sizes.other_bytes_per_s", other_bytes_per_s, 0.0, 1e8)?;
        self.budget_bytes.map_or(Ok(()), |bytes| within("budget_bytes", bytes, 1.0, 1e9))?;
        under("video", self.video.map_or(Ok(()), |video| video.validate(self.tick_hz)))?;
        positive("near_m", self.near_m, 1e12)
    }

    /// What an entity's priority gains in a tick.
    #[inline]
    pub(crate) fn weight(&self, importance: f64, distance_m: f64) -> f64 {
        importance * self.near_m / distance_m.max(self.near_m)
    }
}

impl LoopCosts {
    pub(crate) const MOST_VARIATION: f64 = 10.0;

    /// A tick's simulation and snapshots are multiplied by a lognormal factor of mean 1. This is its logarithm's deviation.
    pub(crate) fn sigma(&self) -> f64 {
        libm::log1p(self.variation * self.variation).sqrt()
    }

    /// That factor, for a draw from the standard normal law.
    pub(crate) fn factor(&self, normal: f64) -> f64 {
        let sigma = self.sigma();
        libm::exp(sigma * (normal - sigma / 2.0))
    }

    fn validate(&self) -> Checked {
        let Self { tick_us, input_us, entity_us, client_us, sent_us, packet_us, byte_ns, .. } = *self;
        let names = ["tick_us", "input_us", "entity_us", "client_us", "sent_us", "packet_us", "byte_ns"];
        for (name, cost) in
            names.into_iter().zip([tick_us, input_us, entity_us, client_us, sent_us, packet_us, byte_ns])
        {
            within(name, cost, 0.0, 1e7)?;
        }
        within("variation", self.variation, 0.0, Self::MOST_VARIATION)?;
        share("between_share", self.between_share)?;
        share("early_share", self.early_share)?;
        share("parallel_share", self.parallel_share)?;
        within("cores", self.cores, 1, 4096)
    }

    /// The seconds that a microsecond of work takes on the loop's cores, by Amdahl's law.
    #[inline]
    pub(super) fn seconds(&self, work_us: f64) -> f64 {
        work_us * 1e-6 * (1.0 - self.parallel_share + self.parallel_share / f64::from(self.cores))
    }

    #[inline]
    pub(crate) fn reading_s(&self, inputs: f64) -> f64 {
        self.seconds(inputs * self.input_us)
    }

    /// `own_us` is what the entities cost beyond `entity_us`.
    #[inline]
    pub(crate) fn entities_s(&self, entities: f64, own_us: f64) -> f64 {
        self.seconds(entities * self.entity_us + own_us)
    }

    #[inline]
    pub(crate) fn simulating_s(&self, entities: f64, own_us: f64) -> f64 {
        self.seconds(self.tick_us) + self.entities_s(entities, own_us)
    }

    #[inline]
    pub(crate) fn sending_s(&self, packets: f64, wire_bytes: f64) -> f64 {
        self.seconds(packets * self.packet_us + wire_bytes * self.byte_ns / 1e3)
    }

    /// Without their sending.
    #[inline]
    pub(crate) fn making_s(&self, snapshots: f64, states: f64) -> f64 {
        self.seconds(snapshots * self.client_us + states * self.sent_us)
    }
}
