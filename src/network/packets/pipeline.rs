//! The work that need not wait its turn among the events: routes are made before them, and fates are booked after.
//!
//! While one thread handles the events of a batch of updates, the others route the next batch and book the last. No
//! result depends on where a batch ends.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::PacketNetwork;
use super::event::Event;
use super::fates::Fate;
use crate::block::prefetch;
use crate::hosting::{Route, Update};
use crate::network::load::{Load, Routes};
use crate::random::Purpose;
use crate::world::Slot;

const ORDER: Purpose = Purpose::named("order of a host's copies");
/// The deliveries in a batch. Nothing runs beside the routing of a tick's first, so that one is small.
const BATCH: usize = 8192;
const FIRST_BATCH: usize = 2048;
/// What an update counts for beside its deliveries.
const AN_UPDATE: usize = 4;
/// The processor fetches the rest of a longer route by itself.
const PREFETCHED: usize = 128;

/// An update that is ready to be made.
#[derive(Default)]
pub(super) struct Routed {
    pub route: Route,
    /// The route's steps, stop by stop, and each stop's in a random order.
    pub order: Vec<u32>,
}

impl Routed {
    /// Another thread has made it.
    pub(super) fn prefetch(&self) {
        prefetch(std::slice::from_ref(self), 1, 1);
        prefetch(&self.route.steps, 0, self.route.steps.len().min(PREFETCHED));
        prefetch(&self.order, 0, self.order.len().min(PREFETCHED));
    }
}

/// Kept for its memory.
#[derive(Default)]
pub(super) struct Pipeline {
    /// This tick's, in the order of their times.
    updates: Vec<Update>,
    batches: [Vec<Routed>; 2],
    unbooked: Vec<Fate>,
}

/// Routes the first of some updates, and gives their number.
fn route_batch(
    load: &Load,
    routes: &Routes,
    tick: u64,
    (updates, most): (&[Update], usize),
    batch: &mut Vec<Routed>,
) -> usize {
    let mut size = 0;
    let fits = |update: &&Update| {
        let more = AN_UPDATE + load.audiences.audience[update.sender as usize] as usize;
        size += more;
        size - more < most
    };
    let updates = &updates[..updates.iter().take_while(fits).count()];
    batch.resize_with(batch.len().max(updates.len()), Routed::default);
    batch.par_iter_mut().zip(updates).with_min_len(16).for_each(|(Routed { route, order }, update)| {
        routes(update, route);
        let (id, stop_of) =
            (load.world.ids()[update.sender as usize], |at: u32| route.steps[at as usize].0.0);
        let random = &mut ORDER.stream(load.world.seed() ^ update.moment_s.to_bits(), id.into(), tick);
        order.clear();
        order.extend(1..route.steps.len() as u32);
        order.sort_by_key(|&at| stop_of(at));
        order.chunk_by_mut(|&a, &b| stop_of(a) == stop_of(b)).for_each(|steps| steps.shuffle(random));
    });
    updates.len()
}

impl PacketNetwork {
    pub(super) fn plan_updates(&mut self, load: &Load, shift_s: f64) {
        let (updates, slots) = (&mut self.pipeline.updates, 0..load.world.len() as Slot);
        updates.extend(slots.flat_map(|slot| Update::all_of(load.world, load.placement.assignment, slot)));
        updates.sort_by(|a, b| a.moment_s.total_cmp(&b.moment_s));
        updates
            .iter()
            .for_each(|update| self.calendar.add_within_tick(update.moment_s + shift_s, Event::Make));
    }

    /// Handles the events of the calendar's tick.
    pub(super) fn run(&mut self, load: &Load, routes: &Routes) {
        let (mut pipeline, mut fates) = (std::mem::take(&mut self.pipeline), std::mem::take(&mut self.fates));
        let (Pipeline { updates, batches: [ready, next], unbooked }, tick) = (&mut pipeline, self.tick);

        let (mut left, mut count) =
            (&updates[..], route_batch(load, routes, tick, (updates, FIRST_BATCH), ready));
        while count < left.len() {
            let (batch, later) = left.split_at(count);
            let aside = || {
                fates.book(unbooked);
                route_batch(load, routes, tick, (later, BATCH), next)
            };
            count = rayon::join(|| self.handle_events(load, batch, ready, false), aside).1;
            std::mem::swap(ready, next);
            std::mem::swap(unbooked, &mut self.tally.unbooked);
            left = later;
        }
        if unbooked.is_empty() {
            self.handle_events(load, left, ready, true);
        } else {
            rayon::join(|| self.handle_events(load, left, ready, true), || fates.book(unbooked));
        }
        fates.book(&mut self.tally.unbooked);
        updates.clear();
        (self.pipeline, self.fates) = (pipeline, fates);
    }
}
