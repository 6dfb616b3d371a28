//! An update's route, with stations in place of hosts and players, for as long as any of it is on its way.

use std::ops::{Index, IndexMut, Range};

use super::probes::Question;
use super::stations::StationId;
use crate::network::groups::Member;
use crate::network::part::Parts;
use crate::world::Motion;

/// A journey, and one of its legs.
pub(super) type Item = (u32, u32);

#[derive(Clone, Copy, Debug)]
pub(super) enum Aim {
    /// Another of the journey's halts.
    Halt(u32),
    Delivery {
        is_seen: bool,
    },
    /// A control message with this payload.
    Notice(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    /// The halt that it leaves.
    pub from: u32,
    pub to: StationId,
    pub aim: Aim,
}

/// A machine that has the update. The first is its maker's, whose only leg is to its host.
#[derive(Clone, Debug)]
pub(super) struct Halt {
    pub station: StationId,
    pub legs: Range<u32>,
    /// When the update came, and how.
    pub reached_s: f64,
    pub parts_s: Parts,
    /// How long its deliveries then waited for the host's tick.
    pub tick_wait_s: f64,
}

#[derive(Default)]
pub(super) struct Journey {
    pub tick: u64,
    pub made_s: f64,
    pub sender: Member,
    /// For a loop: its sender's key, and the state that it reports.
    pub state: (u64, Motion),
    /// It is made after the run's end, only to be in the way.
    pub is_extra: bool,
    /// The halt whose copies leave as one multicast packet.
    pub multicast: Option<u32>,
    pub halts: Vec<Halt>,
    /// Halt by halt, in the order in which they are sent.
    pub legs: Vec<Leg>,
    /// The legs that are on their way, or wait for a host's tick.
    pub open: u32,
    /// The probes that ask about its delivery to a station.
    pub watchers: Vec<(StationId, Question)>,
}

/// Those that are over are kept for their memory.
#[derive(Default)]
pub(super) struct Journeys {
    all: Vec<Journey>,
    over: Vec<u32>,
}

impl Journeys {
    /// One with no halts or legs.
    pub(super) fn begin(&mut self) -> u32 {
        self.over.pop().unwrap_or_else(|| {
            self.all.push(Journey::default());
            self.all.len() as u32 - 1
        })
    }

    pub(super) fn end(&mut self, id: u32) {
        let Journey { halts, legs, watchers, .. } = &mut self[id];
        halts.clear();
        legs.clear();
        watchers.clear();
        self.over.push(id);
    }
}

impl Index<u32> for Journeys {
    type Output = Journey;

    #[inline(always)]
    fn index(&self, id: u32) -> &Journey {
        &self.all[id as usize]
    }
}

impl IndexMut<u32> for Journeys {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut Journey {
        &mut self.all[id as usize]
    }
}

impl Journey {
    #[inline(always)]
    pub(super) fn is_multicast(&self, leg: &Leg) -> bool {
        self.multicast == Some(leg.from) && matches!(leg.aim, Aim::Halt(_))
    }

    /// Those of a halt's legs that share one packet.
    #[inline(always)]
    pub(super) fn multicast_legs(&self, halt: u32) -> impl Iterator<Item = u32> {
        let legs = if self.multicast == Some(halt) { self.halts[halt as usize].legs.clone() } else { 0..0 };
        legs.filter(|&leg| self.is_multicast(&self.legs[leg as usize]))
    }

    /// The packets and deliveries that a halt makes.
    #[inline(always)]
    pub(super) fn copies_made(&self, halt: u32) -> usize {
        self.halts[halt as usize].legs.len() - self.multicast_legs(halt).count().saturating_sub(1)
    }
}

impl Halt {
    pub(super) fn new(station: StationId) -> Self {
        Self { station, legs: 0..0, reached_s: 0.0, parts_s: Parts::default(), tick_wait_s: 0.0 }
    }
}
