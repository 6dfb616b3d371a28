//! What is particular to mirrors: each gets every update, and keeps every player's state.

use super::machines::{Machines, Member};
use crate::architecture::HostingSettings;
use crate::architecture::regions::{Cause, Change, Territory};
use crate::hosting::{HostId, MessageCounts, Messages, Outbox, Traffic};

/// Each open mirror sends each of its players' updates to every other.
pub(super) fn count_copies(machines: &Machines, multicasts: bool, traffic: &mut Traffic) {
    let open = machines.game_where(Member::is_open);
    let all: u64 = open.iter().map(|&(id, _)| traffic.hosts[id as usize].updates_in).sum();
    let others = open.len().saturating_sub(1) as u64;
    let packets = if multicasts { others.min(1) } else { others };
    for &(id, _) in &open {
        let host = &mut traffic.hosts[id as usize];
        (host.copies_out, host.copies_in) = (host.updates_in * packets, all - host.updates_in);
    }
    traffic.multiplied = all * (others - packets);
}

/// Keeps every player's state on every mirror, so that a client can change mirror without it being sent.
pub(super) struct Replicas {
    control_bytes: u64,
    state_bytes: u64,
    /// By server: whether it worked in the last tick, and so has missed nothing.
    is_current: Vec<bool>,
}

impl Replicas {
    pub(super) fn new(machines: &Machines, hosting: &HostingSettings) -> Self {
        let is_current = machines.game().iter().map(Member::is_sound).collect();
        Self {
            control_bytes: hosting.control_bytes.into(),
            state_bytes: hosting.handoff_bytes.into(),
            is_current,
        }
    }

    /// Each mirror tells the others of its logins and logouts, and sends all its players to one that starts.
    pub(super) fn send(&mut self, machines: &Machines, territory: &Territory, outbox: &mut Outbox) {
        let open: Vec<HostId> = machines.game_where(Member::is_open).into_iter().map(|(id, _)| id).collect();
        let is_sound = |id: HostId| machines.members[id as usize].is_sound();
        let news = |change: &Change| match change.cause {
            Cause::Joined => Some((change.to, 1, self.state_bytes)),
            Cause::Left | Cause::Crashed => Some((change.to, 1, self.control_bytes)),
            Cause::Walked | Cause::Moved => None,
        };
        let news: Vec<_> = territory.changes.iter().filter(|it| is_sound(it.to)).filter_map(news).collect();
        send_to_all(&news, &open, outbox);

        let (current, starting): (Vec<_>, Vec<_>) =
            open.into_iter().filter(|&id| is_sound(id)).partition(|&id| self.is_current[id as usize]);
        // A mirror that starts also needs the states of the clients that it takes in this tick.
        let mut held = territory.players.clone();
        for change in territory.changes.iter().filter(|change| change.cause == Cause::Moved) {
            held[change.from as usize] += u32::from(starting.binary_search(&change.to).is_ok());
        }
        let states: Vec<_> =
            current.into_iter().map(|id| (id, held[id as usize].into(), self.state_bytes)).collect();
        send_to_all(&states, &starting, outbox);
        self.is_current = machines.game().iter().map(Member::is_sound).collect();
    }
}

/// Sends each lot, of a sender, a count and a payload, to each of some mirrors, which are in order.
fn send_to_all(lots: &[(HostId, u64, u64)], mirrors: &[HostId], outbox: &mut Outbox) {
    let short_cut = |counts: &mut MessageCounts| {
        let mut all = Messages::default();
        lots.iter().for_each(|&(_, count, bytes)| all += Messages::of(count, bytes));
        mirrors.iter().for_each(|&id| counts.hosts[id as usize].from_hosts += all);
        for &(from, count, bytes) in lots {
            let (own, lot) = (u64::from(mirrors.binary_search(&from).is_ok()), Messages::of(count, bytes));
            let sender = &mut counts.hosts[from as usize];
            sender.to_hosts += lot.times(mirrors.len() as u64 - own);
            sender.from_hosts = sender.from_hosts.without(lot.times(own));
        }
    };
    outbox.send_in_bulk(short_cut, |send| {
        for &(from, count, bytes) in lots {
            (0..count).flat_map(|_| mirrors).for_each(|&to| send(from, to, bytes));
        }
    });
}
