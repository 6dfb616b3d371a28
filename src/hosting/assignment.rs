//! The columns that placing and interest add to the world's, one entry for each slot.

use super::{Host, HostId, Presence};
use crate::world::Slot;

/// The hosts of one tick, and who is on which.
#[derive(Clone, Copy)]
pub(crate) struct Placement<'a> {
    pub hosts: &'a [Host],
    pub assignment: &'a Assignment,
    /// The same, with each player at the host that holds its connection. Behind proxies that is another.
    pub connections: &'a Assignment,
    /// Which hosts have players in which cells, if interest is to count the copies between hosts.
    pub presence: Option<&'a Presence>,
    /// The host that serves requests meant for "the server". Without one, a player's own host serves all of them.
    pub central_server: Option<HostId>,
    /// Each database, and the transactions that it can do in a second.
    pub databases: &'a [(HostId, f64)],
}

impl<'a> Placement<'a> {
    /// Hosts that hold their players' connections, and no other tier.
    pub(crate) fn new(hosts: &'a [Host], assignment: &'a Assignment) -> Self {
        Self {
            hosts,
            assignment,
            connections: assignment,
            presence: None,
            central_server: None,
            databases: &[],
        }
    }
}

/// Where the architecture has put each player.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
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

impl Assignment {
    /// The layer of a player that neither sends nor hears, such as one in a login queue.
    pub(crate) const WAITING: u32 = u32::MAX;

    #[inline]
    pub(crate) fn layer_of(&self, slot: Slot) -> u32 {
        self.layer.get(slot as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn is_own_machine(&self, slot: Slot, host: HostId) -> bool {
        self.is_host[slot as usize] && self.host[slot as usize] == host
    }
}

/// Who hears how much in this tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audiences {
    /// The players that hear each of this player's updates.
    pub audience: Vec<u32>,
    /// The other hosts that get a copy of each of this player's updates.
    pub copies: Vec<u32>,
    /// The updates that this player is to receive. Empty when that is `audience` times `sends_each`.
    pub heard: Vec<u64>,
    pub sends_each: u16,
    /// Of all that is heard, the second copies for players who share two lists with the sender.
    pub duplicates: Option<u64>,
    /// Where players keep their own lists of receivers: those that have a new one to send, and its payload.
    pub new_lists: Option<Vec<(Slot, u32)>>,
}

impl Audiences {
    #[inline(always)]
    pub(crate) fn heard(&self, slot: usize) -> u64 {
        self.heard
            .get(slot)
            .copied()
            .unwrap_or_else(|| u64::from(self.audience[slot]) * u64::from(self.sends_each))
    }
}
