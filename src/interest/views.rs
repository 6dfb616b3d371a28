//! What each client of a server's loop has in view: the players that it hears, and the other entities near it.

use rand::RngExt;

use super::{Entities, Listener};
use crate::hosting::{Assignment, Audience, HostId, Update, Window};
use crate::plane::distance_m;
use crate::random::Purpose;
use crate::stats::ratio;
use crate::world::{KINDS, Slot, World};

const WATCHED: Purpose = Purpose::named("clients whose views are watched");
/// Clients are watched until their views hold this many entities.
const MOST_WATCHED: usize = 4096;

/// One entity. Kind 0 is the players, and the others follow in the order of their herds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entity {
    pub kind: usize,
    pub slot: Slot,
}

/// Under a loop interest is mutual, so a player's view is its audience.
#[derive(Clone, Copy)]
pub(crate) struct Views<'a> {
    pub world: &'a World,
    pub assignment: &'a Assignment,
    pub listener: &'a Listener,
    pub entities: &'a Entities,
    /// How far players see, or are taken to.
    pub reach_m: f64,
}

impl<'a> Views<'a> {
    #[inline]
    pub(crate) fn is_playing(&self, slot: Slot) -> bool {
        self.assignment.layer_of(slot) != Assignment::WAITING
    }

    #[inline]
    pub(crate) fn world_of(&self, kind: usize) -> &'a World {
        kind.checked_sub(1).map_or(self.world, |herd| &self.entities.herds[herd].world)
    }

    /// It names the entity for as long as that exists.
    #[inline]
    pub(crate) fn key(&self, Entity { kind, slot }: Entity) -> u64 {
        (kind as u64) << 32 | u64::from(self.world_of(kind).ids()[slot as usize])
    }

    #[inline]
    pub(crate) fn distance_m(&self, client: Slot, Entity { kind, slot }: Entity) -> f64 {
        distance_m(self.world.at_m(client), self.world_of(kind).at_m(slot))
    }

    /// By kind.
    #[inline]
    pub(crate) fn counts(&self, slot: usize) -> [u32; KINDS] {
        let mut counts = [0; KINDS];
        counts[0] = self.listener.audiences().audience[slot];
        counts[1..]
            .iter_mut()
            .zip(&self.entities.herds)
            .for_each(|(count, herd)| *count = herd.in_view[slot]);
        counts
    }

    pub(crate) fn list(&self, client: Slot) -> Vec<Entity> {
        if !self.is_playing(client) {
            return Vec::new();
        }
        let counts = self.counts(client as usize);
        let mut audience = Audience { receivers: Vec::with_capacity(counts[0] as usize), reach_m: None };
        let update = Update { sender: client, moment_s: self.world.time_s(), is_withheld: false };
        self.listener.list(self.world, self.assignment, &update, &mut audience);
        let mut view = Vec::with_capacity(counts.iter().sum::<u32>() as usize);
        view.extend(audience.receivers.into_iter().map(|slot| Entity { kind: 0, slot }));
        for (kind, herd) in (1..).zip(&self.entities.herds) {
            let seen = herd.seen_from(self.world.at_m(client), self.assignment.host[client as usize]);
            seen.for_each(|slot| view.push(Entity { kind, slot }));
        }
        view
    }
}

/// How fast views change, from some clients that are watched for a tick each.
#[derive(Default)]
pub(crate) struct Turnover {
    /// Each one's slot, its host, and the keys of its view in order.
    watched: Vec<(Slot, HostId, Vec<u64>)>,
    /// By kind, with the past fading: those that were new, and all.
    sums: [[f64; 2]; KINDS],
}

impl Turnover {
    /// Call it in every tick. By kind, it gives the share of a view that is new in a second. To a client that has just
    /// joined a host, everything is.
    pub(crate) fn entering_hz(&mut self, views: &Views<'_>) -> [f64; KINDS] {
        let world = views.world;
        let keys = |slot| views.list(slot).into_iter().map(|entity| views.key(entity));
        let mut slots: Vec<_> = self.watched.iter().map(|it| Some(it.0)).collect();
        world.edits().follow(&mut slots);
        let kept = Window::new(world.tick_hz()).kept();
        self.sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= kept);
        let joined = ratio(world.edits().arrived.len() as f64, world.len() as f64);
        for (slot, (_, host, old)) in slots.into_iter().zip(self.watched.drain(..)) {
            let Some(slot) = slot else { continue };
            let has_moved = views.assignment.host[slot as usize] != host;
            for key in keys(slot) {
                let [new, all] = &mut self.sums[(key >> 32) as usize];
                (*new, *all) = (
                    *new + if has_moved || old.binary_search(&key).is_err() { 1.0 } else { joined },
                    *all + 1.0,
                );
            }
        }
        let (mut random, mut held) = (WATCHED.stream(world.seed(), 0, world.tick()), 0);
        while held < MOST_WATCHED && self.watched.len() < world.len().min(MOST_WATCHED / 32) {
            let slot = random.random_range(0..world.len() as Slot);
            let mut view: Vec<u64> = keys(slot).collect();
            view.sort_unstable();
            held += view.len();
            self.watched.push((slot, views.assignment.host[slot as usize], view));
        }
        self.sums.map(|[new, all]| ratio(new, all) * world.tick_hz())
    }
}
