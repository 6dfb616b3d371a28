//! The tree of messages that takes one update to all its receivers. It is the definition of an architecture's
//! traffic: the packet network follows every route, and the fast one takes their sums.

use super::{Address, Assignment, HostId};
use crate::world::{Slot, World};

/// One update, as its player makes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Update {
    pub sender: Slot,
    pub moment_s: f64,
    /// A gate, such as a throttle or a login queue, keeps it from its receivers.
    pub is_withheld: bool,
}

impl Update {
    /// A player's updates in this tick.
    pub(crate) fn all_of(world: &World, assignment: &Assignment, sender: Slot) -> impl Iterator<Item = Self> {
        let sends = world.sends()[sender as usize];
        let passed = assignment.gated_sends.get(sender as usize).copied().unwrap_or(sends);
        // Those that pass are spread evenly, and each player's turn differs and moves on, so that a gate favours no moment.
        let turn = world.tick() + u64::from(world.ids()[sender as usize]);
        let is_withheld =
            move |nth: u16| (u64::from(nth) + turn) * u64::from(passed) % u64::from(sends) >= passed.into();
        (0..sends).map(move |nth| Self {
            sender,
            moment_s: world.send_time_s(sender, nth),
            is_withheld: is_withheld(nth),
        })
    }

    /// Those of them that get through.
    pub(crate) fn passing(
        world: &World,
        assignment: &Assignment,
        sender: Slot,
    ) -> impl Iterator<Item = Self> {
        Self::all_of(world, assignment, sender).filter(|update| !update.is_withheld)
    }
}

/// Who is to hear an update.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audience {
    pub receivers: Vec<Slot>,
    /// How far it goes, if interest is by distance.
    pub reach_m: Option<f64>,
}

/// A place in [`Route::steps`] at which a host has the update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stop(pub u32);

/// What a host does with an update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Sends a copy to a host.
    Forward(HostId),
    /// Sends it to a player, over no link if the host is that player's own machine. A stalled player is sent it too,
    /// but does not see it.
    Deliver { receiver: Slot, is_seen: bool },
    /// Sends a control message, such as a replica for a clone.
    Tell { to: Address, payload_bytes: u32 },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// Each step, and the stop that takes it. The first is the sender's own: it forwards the update to its host,
    /// over no link if that is its own machine. Empty if the update is never sent.
    pub steps: Vec<(Stop, Step)>,
    /// The receivers to which there is no way.
    pub missed: Vec<Slot>,
    /// The first host sends one packet for all its copies, and routers multiply it.
    pub is_multicast: bool,
    /// Those that it was made for.
    pub audience: Audience,
}

impl Route {
    pub(crate) fn clear(&mut self) {
        self.steps.clear();
        self.missed.clear();
        self.is_multicast = false;
    }

    pub(crate) fn multicasts_from(&self, stop: Stop) -> bool {
        self.is_multicast && stop == Stop(0)
    }

    pub(crate) fn start(&mut self, host: HostId) -> Stop {
        self.forward(Stop(0), host)
    }

    pub(crate) fn forward(&mut self, from: Stop, host: HostId) -> Stop {
        self.steps.push((from, Step::Forward(host)));
        Stop(self.steps.len() as u32 - 1)
    }

    /// Forwards once to each of some hosts, apart from the stop's own. Gives the way to find their stops, and that one.
    pub(crate) fn forward_to_all(
        &mut self,
        from: Stop,
        mut hosts: Vec<HostId>,
    ) -> impl Fn(HostId) -> Option<Stop> + use<> {
        let (own, first) = (self.host(from), self.steps.len());
        hosts.retain(|&host| host != own);
        hosts.sort_unstable();
        hosts.dedup();
        self.steps.extend(hosts.iter().map(|&host| (from, Step::Forward(host))));
        move |host| match host == own {
            true => Some(from),
            false => hosts.binary_search(&host).ok().map(|at| Stop((first + at) as u32)),
        }
    }

    /// Delivers from a stop or, without one, notes that there is no way.
    pub(crate) fn deliver_from(&mut self, from: Option<Stop>, receiver: Slot, is_seen: bool) {
        match from {
            Some(from) => self.deliver(from, receiver, is_seen),
            None => self.missed.push(receiver),
        }
    }

    pub(crate) fn deliver(&mut self, from: Stop, receiver: Slot, is_seen: bool) {
        self.steps.push((from, Step::Deliver { receiver, is_seen }));
    }

    pub(crate) fn tell(&mut self, from: Stop, to: Address, payload_bytes: u32) {
        if payload_bytes > 0 {
            self.steps.push((from, Step::Tell { to, payload_bytes }));
        }
    }

    pub(crate) fn host(&self, stop: Stop) -> HostId {
        match self.steps[stop.0 as usize].1 {
            Step::Forward(host) => host,
            _ => HostId::MAX,
        }
    }

    /// Gives a delivery the way that this route has for it.
    pub(crate) fn trace(&self, path: &mut Path) {
        let wanted = Step::Deliver { receiver: path.receiver, is_seen: true };
        let last = self.steps.iter().find(|(_, step)| *step == wanted).map(|(stop, _)| *stop);
        let before = |stop: &Stop| (stop.0 > 0).then(|| self.steps[stop.0 as usize].0);
        path.hosts.clear();
        path.hosts.extend(std::iter::successors(last, before).map(|stop| self.host(stop)));
        path.hosts.reverse();
        path.lost = last.is_none();
    }
}

/// The way of one delivery: one branch of a route.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Path {
    pub sender: Slot,
    pub receiver: Slot,
    /// When its update is made.
    pub moment_s: f64,
    /// The hosts that it passes. The first may be the sender's own machine, the last the receiver's.
    pub hosts: Vec<HostId>,
    /// The architecture drops it, as when either player is stalled by a handoff.
    pub lost: bool,
}
