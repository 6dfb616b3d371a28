//! The settings of cheats and of their judges.

use serde::{Deserialize, Serialize};

use crate::architecture::{ServerPrices, Servers};
use crate::random::Purpose;
use crate::validate::{Checked, positive, share, under, within};
use crate::world::PlayerId;

const CHEAT: Purpose = Purpose::named("players that cheat");

/// Moraal's cheats (4.3.6), which he names but does not quantify, so every default is an assumption. A player's judges
/// get each of its updates. One accuses it if over half of a window's are missing or late, or on one proof of a lie, and
/// a majority decides. A judge that cheats votes the other way. Nobody is thrown out, so the share of cheats stays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Cheating {
    /// The share of players that cheat.
    pub share: f64,
    /// How they do.
    pub cheat: Cheat,
    /// Who checks the players.
    pub judges: Judges,
    /// An update that takes longer to a judge is late. Lockstep waits for a cheat for at most this long.
    pub deadline_ms: f64,
    /// The updates on which a verdict rests.
    pub window: u32,
    /// The share of deliveries that their receivers pass on to the sender's judges, to compare.
    pub audit_share: f64,
}

/// A way to cheat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cheat {
    /// It holds its updates back, so that others see it late.
    FixedDelay(HeldBack),
    /// It waits to see what others do, and stamps its action as if it had not.
    FalseTimestamp(HeldBack),
    /// It leaves updates out, to hide.
    Suppression(Suppression),
    /// It tells a share of its receivers something else.
    Inconsistency(Untruth),
    /// It passes all that it hears to a partner anywhere in the world.
    Collusion(Collusion),
    /// A share of its updates break the game's own rules.
    RuleBreaking(Untruth),
}

/// A cheat's wait.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HeldBack {
    /// How long it is.
    pub delay_ms: f64,
}

/// A cheat's silences.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Suppression {
    /// The updates that it leaves out between two that it sends.
    pub updates: u32,
}

/// How much a cheat lies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Untruth {
    /// The share of its receivers, or of its updates.
    pub share: f64,
}

/// Collusion has no settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Collusion {}

/// Who checks a player.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Judges {
    /// Nobody does.
    Nobody,
    /// Other players drawn at random, who keep a replica of its state.
    Replicas(ReplicaJudges),
    /// A dedicated server.
    Referee(Referee),
}

/// Players as judges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReplicaJudges {
    /// How many each player has.
    pub count: u32,
}

/// Servers as judges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Referee {
    /// How many share the players; not `Elastic`.
    pub servers: Servers,
    /// What they cost.
    pub prices: ServerPrices,
}

impl Default for Cheating {
    fn default() -> Self {
        let (cheat, judges) =
            (Cheat::FalseTimestamp(HeldBack::default()), Judges::Replicas(ReplicaJudges::default()));
        Self { share: 0.05, cheat, judges, deadline_ms: 100.0, window: 8, audit_share: 0.01 }
    }
}

impl Default for HeldBack {
    fn default() -> Self {
        Self { delay_ms: 60.0 }
    }
}

impl Default for Suppression {
    fn default() -> Self {
        Self { updates: 2 }
    }
}

impl Default for Untruth {
    fn default() -> Self {
        Self { share: 0.25 }
    }
}

impl Default for ReplicaJudges {
    fn default() -> Self {
        Self { count: 3 }
    }
}

impl Default for Referee {
    fn default() -> Self {
        Self { servers: Servers::PerPlayers(5000), prices: ServerPrices::default() }
    }
}

impl Cheating {
    pub(crate) fn validate(self) -> Checked {
        share("share", self.share)?;
        match self.cheat {
            Cheat::FixedDelay(it) | Cheat::FalseTimestamp(it) => {
                within("cheat.delay_ms", it.delay_ms, 0.0, 1e6)?
            }
            Cheat::Suppression(it) => within("cheat.updates", it.updates, 1, 1000)?,
            Cheat::Inconsistency(it) | Cheat::RuleBreaking(it) => positive("cheat.share", it.share, 1.0)?,
            Cheat::Collusion(_) => {}
        }
        match self.judges {
            Judges::Nobody => {}
            Judges::Replicas(it) => within("judges.count", it.count, 1, 15)?,
            Judges::Referee(it) => {
                under("judges", it.servers.validate(None).and(under("prices", it.prices.validate())))?
            }
        }
        positive("deadline_ms", self.deadline_ms, 1e6)?;
        within("window", self.window, 1, 64)?;
        share("audit_share", self.audit_share)
    }

    pub(in crate::architecture::peers) fn is_cheat(&self, seed: u64, id: PlayerId) -> bool {
        CHEAT.unit(seed, id.into(), 0) < self.share
    }
}
