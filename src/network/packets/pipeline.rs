//! The work that need not wait its turn among the events: routes are made before them, and fates are booked after.
//!
//! While one thread handles the events of a batch of updates, the others route the next batch and book the last. No
//! result depends on where a batch ends.

use rayon::prelude::*;

use super::PacketNetwork;
use super::event::Event;
use super::fates::Fate;
use super::routed::Routed;
use super::stations::Directory;
use crate::hosting::Update;
use crate::network::load::{Load, Routes};
use crate::world::Slot;

/// The deliveries in a batch. Nothing runs beside the routing of a tick's first, so that one is small.
const BATCH: usize = 8192;
const FIRST_BATCH: usize = 2048;
/// What an update counts for beside its deliveries.
const AN_UPDATE: usize = 4;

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
    (tick, directory): (u64, &Directory),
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
    batch.par_iter_mut().zip(updates).with_min_len(16).for_each(|(routed, update)| {
        routes(update, &mut routed.route);
        routed.shuffle(load.world, tick, update);
        routed.lay_out(update, directory, !load.placement.databases.is_empty());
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
        let (Pipeline { updates, batches: [ready, next], unbooked }, tick) =
            (&mut pipeline, (self.tick, &self.stations.directory()));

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
