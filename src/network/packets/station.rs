//! One machine: its two links and its CPU.

use super::link::Link;
use super::port::{Others, Port};
use crate::hosting::{Machine, Resources};
use crate::network::groups::Member;
use crate::platform::{Links, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Server,
    SuperPeer,
    /// A player's machine that only plays. Its CPU is not modelled.
    Client,
}

/// The first two cache lines hold all that a packet needs of its receiver.
#[repr(C, align(64))]
pub(super) struct Station {
    pub role: Role,
    pub class: u8,
    pub runs_loop: bool,
    pub site: Site,
    /// Infinite while it works.
    pub failed_s: f64,
    pub down: Port,
    pub up: Port,
    pub cpu: Cpu,
    pub capacity: Resources,
    /// What it was offered, with the past fading.
    pub offered: Resources,
    /// It is no longer a host's or a player's, and only finishes what is on its way.
    pub is_retired: bool,
    /// The last tick in which a control message named its player.
    pub addressed_tick: u64,
}

/// First come, first served.
pub(super) struct Cpu {
    /// The time that a second of the reference core's work takes.
    pub slowness: f64,
    free_s: f64,
    /// As a port's, in seconds of the reference core.
    pub demand_s: f64,
}

impl Station {
    pub(super) fn new(role: Role, machine: &Machine, site: Site, from_s: f64, others: &mut Others) -> Self {
        let [up, down] = match role {
            Role::Server => [Links::ServerUplinks, Links::ServerDownlinks],
            Role::SuperPeer => [Links::SuperPeerUplinks, Links::SuperPeerDownlinks],
            Role::Client => [Links::PlayerUplinks, Links::PlayerDownlinks],
        };
        let Machine { capacity: capacity @ [speed, up_rate, down_rate], buffer_bytes, class, .. } = *machine;
        Self {
            role,
            class,
            site,
            failed_s: f64::INFINITY,
            runs_loop: false,
            up: Port::new(Link::new(up_rate, buffer_bytes), up, from_s, others),
            down: Port::new(Link::new(down_rate, buffer_bytes), down, from_s, others),
            cpu: Cpu { slowness: 1.0 / speed, free_s: 0.0, demand_s: 0.0 },
            capacity,
            offered: [0.0; 3],
            is_retired: false,
            addressed_tick: 0,
        }
    }

    #[inline(always)]
    pub(super) fn works(&self) -> bool {
        self.failed_s == f64::INFINITY
    }

    #[inline(always)]
    pub(super) fn is_host(&self) -> bool {
        self.role != Role::Client
    }

    #[inline(always)]
    pub(super) fn member(&self) -> Member {
        Member { area: self.site.area as u16, class: self.class }
    }

    /// When work that comes now begins; `None` if it is down, or drops it.
    #[inline(always)]
    pub(super) fn take_work(&mut self, at_s: f64, work_s: f64, patience_s: f64) -> Option<f64> {
        if self.works() { self.cpu.take(at_s, work_s, patience_s) } else { None }
    }

    pub(super) fn add_demand(&mut self, [cpu_s, up_bytes, down_bytes]: Resources) {
        self.cpu.demand_s += cpu_s;
        self.up.demand_bytes += up_bytes;
        self.down.demand_bytes += down_bytes;
    }

    pub(super) fn end_background(&mut self) {
        self.up.end_background();
        self.down.end_background();
    }
}

impl Cpu {
    /// When work that comes now would begin; `None` if it would wait too long.
    #[inline(always)]
    pub(super) fn foresee(&self, at_s: f64, patience_s: f64) -> Option<f64> {
        (self.free_s - at_s <= patience_s).then_some(self.free_s.max(at_s))
    }

    /// The same for work that it then does. Work that it drops is left out of its demand.
    #[inline(always)]
    pub(super) fn take(&mut self, at_s: f64, work_s: f64, patience_s: f64) -> Option<f64> {
        let start_s = self.foresee(at_s, patience_s)?;
        self.free_s = start_s + work_s * self.slowness;
        self.demand_s += work_s;
        Some(start_s)
    }
}
