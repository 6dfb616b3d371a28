//! Which region each player is in, kept up to date as players join, leave, walk and are moved.

use std::sync::OnceLock;

use hashbrown::HashMap;

use rayon::prelude::*;

use super::{Atlas, Transfer, rank};
use crate::architecture::HostingSettings;
use crate::block::prefetch;
use crate::hex::{Cell, Reach};
use crate::hosting::{Assignment, Audience, Host, HostState, Path, Presence, RegionId};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::{
    HANDOFFS_CHOSEN, HANDOFFS_FORCED, HANDOFFS_MOVED, HANDOFFS_WALKED, HOSTS_MEAN, REGIONS_FINAL,
};
use crate::world::{Crossing, PlayerId, Slot, World};

const NOWHERE: Cell = Cell::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Joined,
    Left,
    Crashed,
    Walked,
    Moved,
}

/// A player entering a region, leaving one, or both. `from` and `to` are the same unless it is a handoff.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub id: PlayerId,
    pub cause: Cause,
    pub from: RegionId,
    pub to: RegionId,
}

pub(crate) struct Territory {
    pub assignment: Assignment,
    pub presence: Presence,
    /// `None` with ownership by player.
    pub atlas: Option<Atlas>,
    /// By cell, or empty: its players are seated by something other than the ground, and no balancer sees them.
    pub is_apart: Vec<bool>,
    /// By region.
    pub players: Vec<u32>,
    /// This tick's, in order, for the architecture to charge for.
    pub changes: Vec<Change>,
    /// Of this tick's moves: those off a server that is lost or given back, and those that the balancer ordered.
    pub forced: usize,
    pub chosen: usize,
    stall_s: f64,
    /// Each handoff that may still stall its player, and until when.
    stalls: Vec<(PlayerId, f64)>,
    /// The same by player, once a route of this tick has asked.
    stalled_until_s: OnceLock<HashMap<PlayerId, f64>>,
    hysteresis_m: f64,
    /// For a player that has crossed a border but is not yet handed off, its last cell in its region.
    /// Empty without hysteresis.
    lingers_by: Vec<Cell>,
}

/// The slots whose value in a column passes a test, in order.
pub(crate) fn slots_where<T: Copy + Sync>(column: &[T], wanted: impl Fn(T) -> bool + Sync) -> Vec<Slot> {
    const CHUNK: usize = 1 << 15;
    let search = |(number, chunk): (usize, &[T])| {
        // Every slot is written and only the wanted ones are kept, which needs no branch.
        let (mut found, mut batch) = (Vec::new(), [0; 256]);
        for (first, values) in (number * CHUNK..).step_by(255).zip(chunk.chunks(255)) {
            let mut kept = 0_u8;
            for (slot, &value) in (first as Slot..).zip(values) {
                batch[usize::from(kept)] = slot;
                kept += u8::from(wanted(value));
            }
            found.extend_from_slice(&batch[..kept.into()]);
        }
        found
    };
    column.par_chunks(CHUNK).enumerate().map(search).collect::<Vec<_>>().concat()
}

impl Territory {
    /// With room for the world's players, none of them seated yet. By place, region 0 starts with every cell.
    pub(crate) fn new(world: &World, regions: usize, is_by_place: bool, settings: &HostingSettings) -> Self {
        let atlas = is_by_place.then(|| Atlas::new(world.grid().cells(), 0));
        let lingerers = if settings.border_hysteresis_m > 0.0 && atlas.is_some() { world.len() } else { 0 };
        Self {
            assignment: Assignment {
                host: vec![0; world.len()],
                is_host: vec![false; world.len()],
                ..Assignment::default()
            },
            presence: Presence::new(world.grid().cells()),
            hysteresis_m: if atlas.is_some() { settings.border_hysteresis_m } else { 0.0 },
            atlas,
            players: vec![0; regions],
            is_apart: Vec::new(),
            forced: 0,
            chosen: 0,
            changes: Vec::new(),
            stall_s: settings.handoff_stall_ms / 1e3,
            stalls: Vec::new(),
            stalled_until_s: OnceLock::new(),
            lingers_by: vec![NOWHERE; lingerers],
        }
    }

    /// Forgets what making the first partition did, since that is free.
    pub(crate) fn settle(&mut self) {
        self.changes = Vec::new();
        self.stalls = Vec::new();
    }

    /// Follows departures and walks. Arrivals are seated too with ownership by place, and otherwise left to the caller.
    pub(crate) fn follow(&mut self, world: &World) {
        let edits = world.edits();
        self.changes.clear();
        (self.forced, self.chosen) = (0, 0);
        self.stalled_until_s.take();
        self.stalls.retain(|stall| stall.1 > world.time_s());
        for departure in &edits.departed {
            let region = self.assignment.host[departure.slot as usize];
            self.presence.leave(departure.cell, region);
            self.players[region as usize] -= 1;
            let cause = if departure.crashed { Cause::Crashed } else { Cause::Left };
            self.changes.push(Change { id: departure.id, cause, from: region, to: region });
        }
        edits.apply(&mut self.assignment.host, 0);
        edits.apply(&mut self.assignment.is_host, false);
        if self.hysteresis_m > 0.0 {
            edits.apply(&mut self.lingers_by, NOWHERE);
        }
        // The look-ups miss the cache, so they are made in parallel first.
        let look_up = |&Crossing { slot, from }: &Crossing| {
            let (at, region) = (slot as usize, self.assignment.host[slot as usize]);
            (
                slot,
                world.ids()[at],
                [from, world.cells()[at]],
                [
                    region,
                    self.owner(world, slot).filter(|_| !self.lies_apart(world.cells()[at])).unwrap_or(region),
                ],
            )
        };
        let walks: Vec<_> = edits.crossed.par_iter().with_min_len(1024).map(look_up).collect();
        for (at, &(slot, id, cells, [region, mut owner])) in walks.iter().enumerate() {
            if let Some(&(later, ..)) = walks.get(at + 16) {
                prefetch(&self.assignment.host, later as usize, 1);
                prefetch(&self.assignment.is_host, later as usize, 1);
            }
            if let Some(by) = self.lingers_by.get_mut(slot as usize) {
                *by = if owner == region {
                    NOWHERE
                } else if *by == NOWHERE {
                    cells[0]
                } else {
                    *by
                };
                owner = region;
            }
            self.presence.leave(cells[0], region);
            self.presence.enter(cells[1], owner);
            if owner != region {
                self.reseat(world, slot, Change { id, cause: Cause::Walked, from: region, to: owner });
            }
        }
        self.end_lingering(world);
        self.seat_by_place(world, &edits.arrived);
    }

    fn end_lingering(&mut self, world: &World) {
        for slot in slots_where(&self.lingers_by, |by| by != NOWHERE) {
            let at = slot as usize;
            if world.grid().distance_m(self.lingers_by[at], world.at_m(slot)) > self.hysteresis_m {
                self.lingers_by[at] = NOWHERE;
                if let Some(owner) = self.owner(world, slot) {
                    self.hand_off(world, slot, owner, Cause::Walked);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn lies_apart(&self, cell: Cell) -> bool {
        self.is_apart.get(cell as usize) == Some(&true)
    }

    /// The region that owns the ground under a player.
    pub(crate) fn owner(&self, world: &World, slot: Slot) -> Option<RegionId> {
        Some(self.atlas.as_ref()?.owner(world.cells()[slot as usize], || rank(world.ids()[slot as usize])))
    }

    /// Does nothing with ownership by player.
    pub(crate) fn seat_by_place(&mut self, world: &World, slots: &[Slot]) {
        for &slot in slots {
            let Some(owner) = self.owner(world, slot) else { return };
            self.seat(world, slot, owner);
        }
    }

    pub(crate) fn seat(&mut self, world: &World, slot: Slot, region: RegionId) {
        self.assignment.host[slot as usize] = region;
        self.presence.enter(world.cells()[slot as usize], region);
        self.players[region as usize] += 1;
        if world.tick() > 0 {
            self.changes.push(Change {
                id: world.ids()[slot as usize],
                cause: Cause::Joined,
                from: region,
                to: region,
            });
        }
    }

    /// Does nothing if the player is already there.
    pub(crate) fn hand_off(&mut self, world: &World, slot: Slot, to: RegionId, cause: Cause) {
        let (at, from) = (slot as usize, self.assignment.host[slot as usize]);
        if from == to {
            return;
        }
        self.presence.leave(world.cells()[at], from);
        self.presence.enter(world.cells()[at], to);
        self.reseat(world, slot, Change { id: world.ids()[at], cause, from, to });
    }

    fn reseat(&mut self, world: &World, slot: Slot, change: Change) {
        (self.assignment.host[slot as usize], self.assignment.is_host[slot as usize]) = (change.to, false);
        self.players[change.from as usize] -= 1;
        self.players[change.to as usize] += 1;
        if self.stall_s > 0.0 {
            self.stalls.push((change.id, world.time_s() + self.stall_s));
        }
        self.changes.push(change);
    }

    /// Carries out a balancer's plan.
    pub(crate) fn obey(&mut self, world: &World, transfers: &mut [Transfer]) {
        let before = self.changes.len();
        self.transfer(world, transfers);
        self.chosen += self.changes.len() - before;
    }

    /// Moves the ground and the players of some patches, no two of which overlap.
    pub(crate) fn transfer(&mut self, world: &World, transfers: &mut [Transfer]) {
        if transfers.is_empty() {
            return;
        }
        transfers.sort_by_key(|transfer| (transfer.cell, transfer.from, transfer.ranks.start));
        let mut is_touched = vec![false; world.grid().cells()];
        for transfer in &*transfers {
            is_touched[transfer.cell as usize] = true;
            self.atlas.iter_mut().for_each(|atlas| atlas.transfer(transfer));
        }
        for slot in slots_where(world.cells(), |cell| is_touched[cell as usize]) {
            let at = slot as usize;
            let key = (world.cells()[at], self.assignment.host[at], rank(world.ids()[at]));
            let after = transfers
                .partition_point(|transfer| (transfer.cell, transfer.from, transfer.ranks.start) <= key);
            if let Some(transfer) = transfers[..after].last()
                && (transfer.cell, transfer.from) == (key.0, key.1)
                && key.2 < transfer.ranks.end
            {
                self.hand_off(world, slot, transfer.to, Cause::Moved);
            }
        }
    }

    /// `times_s` gives, for each of this tick's handoffs, how far into the tick it begins and when its state has been sent.
    pub(crate) fn prolong_stalls(&mut self, world: &World, mut times_s: impl FnMut(&Change) -> [f64; 2]) {
        let usual_s = world.time_s() + self.stall_s;
        for change in
            self.changes.iter().filter(|change| matches!(change.cause, Cause::Walked | Cause::Moved))
        {
            let [late_s, sent_s] = times_s(change);
            let until_s = sent_s.max(usual_s + late_s);
            self.stalls.extend((until_s > usual_s).then_some((change.id, until_s)));
        }
    }

    /// Whether a handoff keeps a player from sending and hearing.
    pub(crate) fn is_stalled(&self, id: PlayerId, moment_s: f64) -> bool {
        let until_s = self.stalled_until_s.get_or_init(|| {
            let mut latest_s = HashMap::new();
            self.stalls.iter().for_each(|&(id, until_s)| {
                let known_s = latest_s.entry(id).or_insert(until_s);
                *known_s = until_s.max(*known_s);
            });
            latest_s
        });
        !until_s.is_empty() && until_s.get(&id).is_some_and(|&until_s| until_s > moment_s)
    }

    /// The hosts that get a copy of an update: those with players in a cell within its reach or, where interest has no
    /// reach, with a receiver. Some are listed twice.
    pub(crate) fn subscribers(&self, world: &World, sender: Slot, audience: &Audience) -> Vec<RegionId> {
        let (at, mut hosts) = (sender as usize, self.hosts_of(audience));
        if let Some(reach_m) = audience.reach_m {
            let cells = Reach::new(*world.grid(), reach_m).cells(world.cells()[at], world.at_m(sender));
            hosts.extend(cells.into_iter().flat_map(|cell| self.presence.of(cell)).map(|share| share.0));
        }
        hosts
    }

    /// The receivers' hosts. Some are listed twice.
    pub(crate) fn hosts_of(&self, audience: &Audience) -> Vec<RegionId> {
        let mut hosts: Vec<_> =
            audience.receivers.iter().map(|&slot| self.assignment.host[slot as usize]).collect();
        hosts.dedup();
        hosts
    }

    /// Sends each sampled delivery through the sender's host and the receiver's, unless either player is stalled.
    pub(crate) fn trace(&self, world: &World, paths: &mut [Path]) {
        let ends = |path: &mut Path| {
            let ends = [path.sender as usize, path.receiver as usize];
            path.hosts.extend(ends.map(|slot| self.assignment.host[slot]));
            path.hosts.dedup();
            ends.map(|slot| world.ids()[slot])
        };
        let ends: Vec<[PlayerId; 2]> = paths.par_iter_mut().with_min_len(256).map(ends).collect();
        if self.stalls.is_empty() {
            return;
        }
        let mut stalled_until_s: HashMap<PlayerId, f64> =
            ends.iter().flatten().map(|&id| (id, 0.0)).collect();
        for (id, until_s) in &self.stalls {
            stalled_until_s.get_mut(id).into_iter().for_each(|latest_s| *latest_s = until_s.max(*latest_s));
        }
        for (path, ends) in paths.iter_mut().zip(ends) {
            path.lost = ends.iter().any(|id| stalled_until_s[id] > path.moment_s);
        }
    }

    /// Gives the players whose hosts do not work.
    pub(crate) fn record(&self, hosts: &[Host], readings: &mut Readings) -> u64 {
        let counts = |(host, &players): (&Host, &u32)| {
            let works = host.state == HostState::Working;
            [
                works.into(),
                u32::from(host.hosts_players && (works || players > 0)),
                if works { 0 } else { players },
            ]
        };
        let add = |a: [u32; 3], b: [u32; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let all = (hosts, &self.players).into_par_iter().with_min_len(4096);
        let [working, regions, unserved] = all.map(counts).reduce(|| [0; 3], add);
        let count = |cause: Cause| self.changes.iter().filter(|change| change.cause == cause).count() as u64;
        readings.ratio(HOSTS_MEAN, working.into(), 1.0);
        readings.count(REGIONS_FINAL, regions.into());

        readings.count(HANDOFFS_WALKED, count(Cause::Walked));
        readings.count(HANDOFFS_MOVED, count(Cause::Moved));
        readings.count(HANDOFFS_FORCED, self.forced as u64);
        readings.count(HANDOFFS_CHOSEN, self.chosen as u64);
        unserved.into()
    }
}
