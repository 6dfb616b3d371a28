//! The control messages of logins, logouts and handoffs.

use super::machines::Machines;
use super::proxies::Proxies;
use crate::architecture::regions::{Cause, Change};
use crate::hosting::{Address, HostId, Outbox};
use crate::world::PlayerId;

/// How a pool talks to its players, and where a moved player's state comes from.
pub(super) struct Protocol<'a> {
    pub control_bytes: u64,
    pub state_bytes: u64,
    pub proxies: Option<&'a Proxies>,
    /// Every server already has every player's state.
    pub is_mirrored: bool,
    /// The state of a lost server's players comes from a database, and not from the players.
    pub has_database: bool,
}

impl Protocol<'_> {
    pub(super) fn announce(&self, changes: &[Change], machines: &Machines, outbox: &mut Outbox) {
        let Self { control_bytes: control, state_bytes: state, .. } = *self;
        for &Change { id, cause, from, to } in changes {
            match cause {
                Cause::Joined => self.exchange(id, to, outbox),
                Cause::Left => self.player_sends(id, to, control, outbox),
                Cause::Crashed => {}
                Cause::Walked | Cause::Moved => {
                    // Behind a proxy the player keeps its connection, and only the proxy is told.
                    let told =
                        self.proxies.map_or(Address::Player(id), |proxies| Address::Host(proxies.of(id)));
                    outbox.send(Address::Host(to), told, control);
                    if self.is_mirrored {
                        self.player_sends(id, to, control, outbox);
                    } else if machines.works(from) {
                        outbox.between_hosts(from, to, state);
                    } else if !self.has_database {
                        self.player_sends(id, to, state, outbox);
                    }
                }
            }
        }
    }

    /// Where a player's connection to a server ends.
    fn end_of(&self, id: PlayerId, server: HostId) -> Address {
        Address::Host(self.proxies.map_or(server, |proxies| proxies.of(id)))
    }

    pub(super) fn player_sends(&self, id: PlayerId, server: HostId, payload_bytes: u64, outbox: &mut Outbox) {
        let end = self.end_of(id, server);
        outbox.from(Address::Player(id)).to(end, payload_bytes).to(Address::Host(server), payload_bytes);
    }

    pub(super) fn server_sends(&self, server: HostId, id: PlayerId, payload_bytes: u64, outbox: &mut Outbox) {
        let end = self.end_of(id, server);
        outbox.from(Address::Host(server)).to(end, payload_bytes).to(Address::Player(id), payload_bytes);
    }

    /// A player's question, and the server's answer.
    pub(super) fn exchange(&self, id: PlayerId, server: HostId, outbox: &mut Outbox) {
        let (player, end, bytes) = (Address::Player(id), self.end_of(id, server), self.control_bytes);
        outbox.from(player).to(end, bytes).to(Address::Host(server), bytes).to(end, bytes).to(player, bytes);
    }
}
