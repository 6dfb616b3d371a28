//! The entities beside players: which are awake, which host has each, and how many each player sees.

use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::bins::Bins;
use super::{Interest, Scene};
use crate::hex::Cell;
use crate::hosting::{Assignment, HostId, Tallied, Tally};
use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::{ENTITIES_AWAKE_MEAN, ENTITY_HANDOFFS};
use crate::random::Purpose;
use crate::world::{EntityKind, PlayerId, Slot, Terrain, World, WorldError, WorldSpec};

const PHASE: Purpose = Purpose::named("phase of an entity's changes");
const CHUNK: usize = 2048;
const NOBODY: HostId = HostId::MAX;

/// The host that owns the ground under an entity, given its cell and its id.
pub(crate) type Owner<'a> = dyn Fn(Cell, PlayerId) -> HostId + Sync + 'a;

/// Hosts that share one world by its ground. Without that, each host has a copy of its own of every entity.
pub(crate) struct Ground<'a> {
    pub owner: Box<Owner<'a>>,
    /// Nobody sees across a border.
    pub is_walled: bool,
}

/// All the entities of one kind.
pub(crate) struct Herd {
    pub kind: EntityKind,
    pub world: World,
    pub range_m: f64,
    bins: Bins,
    players: Bins,
    /// By entity: the host that owns it, if one does, and whether any host simulates it.
    owners: Vec<HostId>,
    pub is_awake: Vec<bool>,
    /// By player.
    pub in_view: Vec<u32>,
    /// Those that each host simulates.
    pub awake: Vec<u32>,
    /// From host to host: the entities that are handed over in this tick, and the changes that the other's players need.
    pub handoffs: Vec<[HostId; 2]>,
    pub changes: Vec<[HostId; 2]>,
    is_walled: bool,
    /// The map, if its walls hide entities.
    walls: Option<Arc<Terrain>>,
}

#[derive(Default)]
pub(crate) struct Entities {
    pub herds: Vec<Herd>,
}

impl Entities {
    pub(crate) fn new(
        kinds: &[EntityKind],
        spec: &WorldSpec,
        players: &World,
        interest: &Interest,
    ) -> Result<Self, WorldError> {
        let (mut herds, walls) = (Vec::new(), players.terrain().filter(|_| interest.heeds_walls()));
        for (nth, kind) in kinds.iter().enumerate() {
            let Some(world) = kind.world(nth, spec, players, players.level())? else { continue };
            let (bins, players, is_awake, in_view, awake, handoffs, changes) = Default::default();
            let (range_m, owners) = (kind.range_m.unwrap_or(interest.sight_m()), vec![NOBODY; world.len()]);
            herds.push(Herd {
                kind: kind.clone(),
                world,
                range_m,
                bins,
                players,
                owners,
                is_awake,
                in_view,
                awake,
                handoffs,
                changes,
                is_walled: false,
                walls: walls.cloned(),
            });
        }
        Ok(Self { herds })
    }

    pub(crate) fn advance(&mut self) -> Result<(), WorldError> {
        self.herds.iter_mut().try_for_each(|herd| {
            herd.world.advance().map(|()| herd.world.edits().apply(&mut herd.owners, NOBODY))
        })
    }

    /// `tick_hz` is the most changes that an entity sends in a second.
    pub(crate) fn look(
        &mut self,
        scene: &Scene<'_>,
        ground: Option<&Ground<'_>>,
        hosts: usize,
        tick_hz: f64,
        readings: &mut Readings,
    ) {
        for herd in &mut self.herds {
            herd.hand_over(ground);
            herd.count(scene);
            herd.wake(hosts, tick_hz);
            readings.count(ENTITY_HANDOFFS, herd.handoffs.len() as u64);
        }
        if !self.herds.is_empty() {
            let awake = self.herds.iter().flat_map(|herd| &herd.awake).map(|&awake| f64::from(awake));
            readings.ratio(ENTITIES_AWAKE_MEAN, awake.sum(), 1.0);
        }
    }

    /// The entities that a host simulates, and what they cost in a tick beyond the loop's own price, in microseconds.
    pub(crate) fn on(&self, host: HostId) -> [f64; 2] {
        self.herds.iter().fold([0.0; 2], |[count, own_us], herd| {
            let awake = f64::from(herd.awake[host as usize]);
            [count + awake, own_us + awake * herd.kind.server_cost_us()]
        })
    }
}

impl Herd {
    fn hand_over(&mut self, ground: Option<&Ground<'_>>) {
        self.is_walled = ground.is_some_and(|ground| ground.is_walled);
        let Some(Ground { owner, .. }) = ground else { return };
        let entities =
            (&mut self.owners, self.world.cells(), self.world.ids()).into_par_iter().with_min_len(8 * CHUNK);
        let moved = entities.filter_map(|(old, &cell, &id)| {
            let from = std::mem::replace(old, owner(cell, id));
            (from != *old && from != NOBODY).then_some([from, *old])
        });
        self.handoffs = moved.collect();
    }

    fn count(&mut self, scene: &Scene<'_>) {
        let (Scene { world, assignment, level, .. }, range_m) = (*scene, self.range_m);
        let playing = |slot: usize| {
            (assignment.layer_of(slot as Slot) != Assignment::WAITING).then(|| assignment.host[slot])
        };
        rayon::join(
            || self.bins.fill(&self.world, range_m, |slot| Some(self.owners[slot])),
            || self.players.fill(world, range_m, playing),
        );
        let mut in_view = std::mem::take(&mut self.in_view);
        in_view.resize(world.len(), 0);
        let (bins, is_walled) = (&self.bins, self.is_walled);
        in_view.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, counts)| {
            dispatch!(level, _simd => for (slot, count) in (chunk * CHUNK..).zip(counts.iter_mut()) {
                *count = match playing(slot) {
                    Some(host) if self.walls.is_some() => self.seen_from(world.at_m(slot as Slot), host).count() as u32,
                    Some(host) => bins.count(world.at_m(slot as Slot), is_walled.then_some(host)),
                    None => 0,
                };
            });
        });
        self.in_view = in_view;
    }

    fn wake(&mut self, hosts: usize, tick_hz: f64) {
        let mut is_awake = std::mem::take(&mut self.is_awake);
        is_awake.resize(self.world.len(), false);

        let wake = |(chunk, is_awake): (usize, &mut [bool])| {
            let (mut awake, mut changes, mut near) = (Tally::new(), Vec::new(), Vec::new());
            for (slot, is_awake) in (chunk * CHUNK..).zip(is_awake) {
                let owner = self.owners[slot];
                self.players.hosts_near(self.world.at_m(slot as Slot), &mut near);
                near.retain(|&host| !self.is_walled || host == owner);
                *is_awake = !near.is_empty() || !self.kind.sleeps;
                if owner == NOBODY {
                    near.iter().for_each(|&host| awake.add(host, [1]));
                    continue;
                }
                awake.add(owner, [u64::from(*is_awake)]);
                for &host in near.iter().filter(|&&host| host != owner) {
                    changes.extend((0..self.changes_now(slot as Slot, tick_hz)).map(|_| [owner, host]));
                }
            }
            (awake.finish(), changes)
        };
        let found: Vec<(Tallied<1>, Vec<_>)> = is_awake.par_chunks_mut(CHUNK).enumerate().map(wake).collect();
        (self.is_awake, self.awake) = (is_awake, vec![0; hosts]);
        self.changes.clear();
        for (awake, changes) in found {
            awake.into_iter().for_each(|(host, [count])| self.awake[host as usize] += count as u32);
            self.changes.extend(changes);
        }
        if !self.kind.sleeps && self.owners[0] == NOBODY {
            self.awake.fill(self.world.len() as u32);
        }
    }

    /// When in its period an entity changes, from 0 to 1.
    #[inline]
    pub(crate) fn phase(&self, slot: Slot) -> f64 {
        PHASE.unit(self.world.seed(), self.world.ids()[slot as usize].into(), 0)
    }

    /// An entity's changes in this tick.
    pub(crate) fn changes_now(&self, slot: Slot, most_hz: f64) -> u64 {
        let (now_s, phase) = (self.world.time_s(), self.phase(slot));
        let by = |time_s: f64| (time_s * self.kind.rate_hz.min(most_hz) + phase) as u64;
        by(now_s + 1.0 / self.world.tick_hz()) - by(now_s)
    }

    /// The host of the ground under an entity, if hosts share that out.
    pub(crate) fn owner(&self, slot: Slot) -> Option<HostId> {
        Some(self.owners[slot as usize]).filter(|&owner| owner != NOBODY)
    }

    /// Those that a player of some host sees from a spot.
    pub(super) fn seen_from(&self, at_m: [f64; 2], host: HostId) -> impl Iterator<Item = Slot> {
        let is_in_sight =
            move |&slot: &Slot| self.walls.as_ref().is_none_or(|it| it.sees(at_m, self.world.at_m(slot)));
        self.bins.near(at_m, self.is_walled.then_some(host)).filter(is_in_sight)
    }
}
