//! The control messages that each event costs (thesis 7.8). The balancer runs on the central server.

use super::roles::Role;
use super::{CENTRAL, HybridDeployment};
use crate::architecture::regions::{Cause, Change};
use crate::block::prefetch;
use crate::hosting::{Address, BYTES_PER_MEGABIT, HostKind, HostState, Outbox, RegionId};
use crate::world::{PlayerId, Slot, World};

const SERVER: Address = Address::Host(CENTRAL);
/// A handoff's regions are seldom in the cache, so those of one this much later are fetched meanwhile.
const AHEAD: usize = 12;

impl HybridDeployment {
    fn notice_bytes(&self) -> u64 {
        self.costs.control_bytes.into()
    }

    /// The state of all a region's players, as one long message.
    fn state_bytes(&self, region: RegionId) -> u64 {
        u64::from(self.territory.players[region as usize]) * u64::from(self.costs.handoff_bytes)
    }

    /// Who sees to a region's comings and goings: its clone, or else its super-peer, or else the server.
    fn deputy(&self, region: RegionId) -> Address {
        match (self.records[region as usize].clone, self.hosts[region as usize].state) {
            (Role::Held(clone), _) => Address::Player(clone),
            (_, HostState::Working) => Address::Host(region),
            _ => SERVER,
        }
    }

    pub(super) fn announce_changes(&self, outbox: &mut Outbox) {
        let (notice, state) = (self.notice_bytes(), self.costs.handoff_bytes.into());
        // A region that has just lost its last player has no super-peer left to send or receive.
        let is_hosted = |change: &&Change| self.hosts[change.to as usize].state != HostState::Off;
        let mut later = self.territory.changes.iter().skip(AHEAD);
        for &Change { id, cause, from, to } in self.territory.changes.iter().filter(is_hosted) {
            if let Some(later) = later.next() {
                prefetch(&self.records, later.from as usize, 1);
                prefetch(&self.hosts, later.from as usize, 1);
                prefetch(&self.hosts, later.to as usize, 1);
                prefetch(&outbox.counts.hosts, later.to as usize, 1);
            }
            let (player, host) = (Address::Player(id), Address::Host(to));
            match cause {
                Cause::Joined => {
                    outbox.from(player).to(SERVER, notice).to(player, notice);
                    outbox.send(SERVER, host, notice);
                }
                Cause::Left => _ = outbox.from(player).to(host, notice).to(SERVER, notice),
                Cause::Crashed => outbox.send(host, SERVER, notice),
                Cause::Walked | Cause::Moved => {
                    let deputy = self.deputy(from);
                    let mut chain = outbox.from(if cause == Cause::Walked { player } else { deputy });
                    if cause == Cause::Walked {
                        // The player asks its clone, which clears the move with the server.
                        chain.to(deputy, notice).to(SERVER, notice).to(deputy, notice);
                    }
                    // The old clone sends the player's state to the new super-peer, which greets the player.
                    chain.to(host, state).to(player, notice);
                }
            }
        }
    }

    /// A handoff lasts at least until the deputy has sent the player's state.
    pub(super) fn prolong_stalls(&mut self, world: &World) {
        let Self { territory, records, hosts, hardware, costs, .. } = self;
        territory.prolong_stalls(world, |&Change { from, to, .. }| {
            let record = &mut records[from as usize];
            let up_rate = match record.clone {
                Role::Held(_) => {
                    hardware.players[usize::from(record.clone_class)].up_mbps * BYTES_PER_MEGABIT
                }
                _ => hosts[from as usize].machine.capacity[1],
            };
            let sending_s =
                f64::from(costs.handoff_bytes) / up_rate.min(hosts[to as usize].machine.capacity[2]);
            record.handing_until_s = record.handing_until_s.max(world.time_s()) + sending_s;
            [0.0, record.handing_until_s]
        });
    }

    /// A migration that was turned down: player to clone to server, and back.
    pub(super) fn refuse(&mut self, id: PlayerId, region: RegionId) {
        let (notice, player, deputy) = (self.notice_bytes(), Address::Player(id), self.deputy(region));
        self.outbox.from(player).to(deputy, notice).to(SERVER, notice).to(deputy, notice).to(player, notice);
    }

    /// It tells the server and every other member.
    pub(super) fn announce_super_peer(&mut self, world: &World, region: RegionId, members: &[Slot]) {
        let (notice, host) = (self.notice_bytes(), Address::Host(region));
        self.outbox.send(host, SERVER, notice);
        for &slot in members.iter().filter(|&&slot| !self.territory.assignment.is_host[slot as usize]) {
            self.outbox.send(host, Address::Player(world.ids()[slot as usize]), notice);
        }
    }

    /// The super-peer tells the server, and sends the clone the region's state.
    pub(super) fn announce_clone(&mut self, region: RegionId, clone: PlayerId) {
        let (notice, state) = (self.notice_bytes(), self.state_bytes(region));
        self.outbox.between_hosts(region, CENTRAL, notice);
        if self.costs.replicate_to_clone {
            self.outbox.send(Address::Host(region), Address::Player(clone), state);
        }
    }

    /// The server appoints a host. After a crash each other member sends it its own state; else the last one hands it over.
    pub(super) fn rebuild(&mut self, region: RegionId, source: StateSource<'_>) {
        let (notice, state, host) = (self.notice_bytes(), self.state_bytes(region), Address::Host(region));
        self.outbox.send(SERVER, host, notice);
        match source {
            StateSource::LastHost(HostKind::Peer(id)) => self.outbox.send(Address::Player(id), host, state),
            // A rented server has gone by now, and has left the state with the central one.
            StateSource::LastHost(HostKind::Server(_)) => self.outbox.send(SERVER, host, state),
            StateSource::Members(ids) => {
                for &id in ids {
                    self.outbox.send(Address::Player(id), host, self.costs.handoff_bytes.into());
                }
            }
        }
    }

    pub(super) fn announce_merge(&mut self, taker: RegionId) {
        let notice = self.notice_bytes();
        self.outbox.between_hosts(taker, CENTRAL, notice);
    }

    /// A player sends its new list of receivers to its host, and to the clone. Gives the payload of them all.
    pub(super) fn send_lists(&self, world: &World, lists: &[(Slot, u32)], outbox: &mut Outbox) -> u64 {
        let (assignment, mut sent_bytes) = (&self.territory.assignment, 0);
        for &(slot, bytes) in lists {
            let (slot, region) = (slot as usize, assignment.host[slot as usize]);
            let host = Address::Host(region);
            let from = if assignment.is_host[slot] { host } else { Address::Player(world.ids()[slot]) };
            let clone = self.records[region as usize].clone.holder().map(Address::Player);
            for to in [host].into_iter().chain(clone).filter(|&to| to != from) {
                outbox.send(from, to, bytes.into());
                sent_bytes += u64::from(bytes);
            }
        }
        sent_bytes
    }
}

/// Where a region's new host gets its state from.
pub(super) enum StateSource<'a> {
    LastHost(HostKind),
    Members(&'a [PlayerId]),
}
