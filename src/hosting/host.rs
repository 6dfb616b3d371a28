//! Hosts: what they are, and what work costs them.

use rayon::prelude::*;

use crate::world::PlayerId;

/// An index into the list of hosts. A host that answers for a region has that region's id.
pub(crate) type HostId = u32;

/// An amount of each of a machine's resources: seconds of the reference core, uplink bytes, downlink bytes.
pub(crate) type Resources = [f64; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Machine {
    /// What it can do in a second.
    pub capacity: Resources,
    pub latency_s: f64,
    pub buffer_bytes: f64,
    pub loss_share: f64,
    /// A player's class, which decides the network areas that it may be in; 0 for a server.
    pub class: u8,
    /// A server's network area, if `network.server_areas` does not decide it.
    pub area: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HostKind {
    /// A dedicated server, by its number in the pool.
    Server(u32),
    /// A player's machine.
    Peer(PlayerId),
}

impl HostKind {
    #[inline(always)]
    pub(crate) fn is_peer(self) -> bool {
        matches!(self, Self::Peer(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HostState {
    /// Not in use. Nothing is sent to it.
    Off,
    Working,
    /// Failed, but others may not know yet. Whatever is sent to it is lost, and it sends nothing.
    Down,
}

/// When `kind` changes, another machine has taken over, and starts with empty queues.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Host {
    pub kind: HostKind,
    pub state: HostState,
    pub machine: Machine,
    /// It is one of the hosts that players are spread over, and not a registry, a proxy or a database.
    /// Only these count towards imbalance.
    pub hosts_players: bool,
}

impl Host {
    pub(crate) fn serves_players(&self) -> bool {
        self.hosts_players && self.state == HostState::Working
    }
}

/// What one more of each thing costs a host, headers and acknowledgements included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Prices {
    /// An update from one of its players, or a copy from another host.
    pub update_in: Resources,
    /// A copy to another host or to a clone.
    pub copy_out: Resources,
    /// A delivery to one of its players.
    pub delivery: Resources,
    /// A second of one player, whatever it hears: aggregates' headers, and requests.
    pub player_second: Resources,
    /// Under a loop: the least and the most deliveries a second for each player in view, whatever that sends.
    pub heard_hz: Option<[f64; 2]>,
}

/// The room to make for this many hosts, since moving a million of them later would take longer than a tick.
pub(crate) fn with_headroom(hosts: usize) -> usize {
    hosts + hosts / 8
}

/// Lengthens a column by host.
pub(crate) fn grow<T: Clone + Send>(column: &mut Vec<T>, hosts: usize, fresh: T) {
    let more = hosts.saturating_sub(column.len());
    if hosts > column.capacity() {
        column.reserve(with_headroom(hosts) - column.len());
    }
    column.par_extend(rayon::iter::repeat_n(fresh, more).with_min_len(4096));
}
