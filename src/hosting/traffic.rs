//! The sums of a tick's routes at each host, before any loss.

use super::{Address, Assignment, MessageCounts, Messages, Route, Step, Stop};
use crate::world::{PlayerId, Slot};

/// One host's work on updates. A super-peer's own player is apart from the rest, since its traffic crosses no link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HostTraffic {
    /// The players whose connections end at it, its own included.
    pub players: u32,
    /// 1 if one of them plays on the host itself.
    pub own_players: u32,
    pub updates_in: u64,
    pub updates_own: u64,
    /// Copies of updates that other hosts send it.
    pub copies_in: u64,
    pub deliveries_out: u64,
    pub deliveries_own: u64,
    /// Copies of updates to other hosts.
    pub copies_out: u64,
    /// For a peer in an overlay, whose copies are not a fixed multiple of what it takes in.
    pub relaying: Option<Relaying>,
}

impl HostTraffic {
    /// Its deliveries and its copies.
    #[inline(always)]
    pub(crate) fn outputs(&self) -> u64 {
        self.deliveries_out + self.deliveries_own + self.copies_out
    }
}

/// How much of a peer's sending is for others. The rest is its own player's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Relaying {
    /// Of `copies_in`, those that it passes on to anyone.
    pub share_in: f32,
    /// Of `copies_out`, those that pass them on.
    pub share_out: f32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    /// By host id.
    pub hosts: Vec<HostTraffic>,
    /// The most updates that any one player is to receive.
    pub most_heard: u64,
    /// Players that are sent every update of so many players, as a clone is, where that is much for their downlinks.
    /// Their hosts' counts of messages include these.
    pub standbys: Vec<(PlayerId, u32)>,
    /// The copies that routers make of multicast packets. They are in the sheets of their receivers alone.
    pub multiplied: u64,
    /// Some updates were held back at random.
    pub is_thinned: bool,
}

impl Traffic {
    /// Gives each of this many hosts a blank sheet.
    pub(crate) fn open(&mut self, hosts: usize) {
        self.hosts.clear();
        super::grow(&mut self.hosts, hosts, HostTraffic::default());
    }

    /// Starts the sums again, with the players but none of their routes.
    pub(crate) fn restart(&mut self, hosts: usize, connections: &Assignment) {
        self.open(hosts);
        self.multiplied = 0;
        for (&host, &is_host) in connections.host.iter().zip(&connections.is_host) {
            self.hosts[host as usize].players += 1;
            self.hosts[host as usize].own_players += u32::from(is_host);
        }
    }

    /// Adds one route. A delivery that has no way counts at its receiver's host, as one that is lost.
    pub(crate) fn add(
        &mut self,
        sender: Slot,
        route: &Route,
        assignment: &Assignment,
        messages: &mut MessageCounts,
    ) {
        let deliver =
            |sheet: &mut HostTraffic, receiver: Slot, host| match assignment.is_own_machine(receiver, host) {
                true => sheet.deliveries_own += 1,
                false => sheet.deliveries_out += 1,
            };
        for &receiver in &route.missed {
            let host = assignment.host[receiver as usize];
            deliver(&mut self.hosts[host as usize], receiver, host);
        }
        let Some((_, steps)) = route.steps.split_first() else { return };
        let first = route.host(Stop(0));
        match assignment.is_own_machine(sender, first) {
            true => self.hosts[first as usize].updates_own += 1,
            false => self.hosts[first as usize].updates_in += 1,
        }
        let mut has_multicast = false;
        for &(stop, step) in steps {
            let host = route.host(stop);
            let sheet = &mut self.hosts[host as usize];
            match step {
                Step::Forward(to) => {
                    match route.multicasts_from(stop) && std::mem::replace(&mut has_multicast, true) {
                        true => self.multiplied += 1,
                        false => sheet.copies_out += 1,
                    }
                    self.hosts[to as usize].copies_in += 1;
                }
                Step::Deliver { receiver, .. } => deliver(sheet, receiver, host),
                Step::Tell { to, payload_bytes } => {
                    messages.add(Address::Host(host), to, Messages::of(1, payload_bytes.into()))
                }
            }
        }
    }
}
