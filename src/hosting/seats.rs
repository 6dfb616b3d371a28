//! The columns that placing and interest add to the world's, one entry for each slot.

use super::HostId;

/// Where the architecture has put each player.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seats {
    /// The host that answers for the player.
    pub host: Vec<HostId>,
    /// The player's machine is that host, so nothing between them crosses a link.
    pub is_host: Vec<bool>,
    /// So it is for everyone, and the architecture itself puts each player's traffic on its host's sheet.
    pub all_host: bool,
    /// Players hear only those of their own layer: a shard or an instance. Empty when there is one layer.
    pub layer: Vec<u32>,
    /// The updates that get through, where a gate (a login queue, slowed time) holds some back. Empty when none does.
    pub gated_sends: Vec<u16>,
}

impl Seats {
    /// The layer of a player that neither sends nor hears, such as one in a login queue.
    pub(crate) const WAITING: u32 = u32::MAX;
}

/// Who hears how much in this tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hearing {
    /// The players that hear each of this player's updates.
    pub audience: Vec<u32>,
    /// The other hosts that get a copy of each of this player's updates.
    pub copies: Vec<u32>,
    /// The updates that this player is to receive. Empty when that is `audience` times `sends_each`.
    pub heard: Vec<u64>,
    pub sends_each: u16,
}

impl Hearing {
    #[inline(always)]
    pub(crate) fn heard(&self, slot: usize) -> u64 {
        self.heard
            .get(slot)
            .copied()
            .unwrap_or_else(|| u64::from(self.audience[slot]) * u64::from(self.sends_each))
    }
}
