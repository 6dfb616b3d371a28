//! Interest by distance: exactly the other players within a radius.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adjacent::Adjacent;
use super::copies::{self, Needed};
use super::nearby::{Copier, Counter, Crowds, LANES, Nearby, Stretch};
use super::scheme::{Scene, Scheme};
use crate::hosting::{Hearing, Seats, Traffic};
use crate::metrics::Readings;
use crate::random::Stream;
use crate::world::Slot;

/// Exactly the other players at this distance or nearer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Radius {
    /// The distance.
    pub radius_m: f64,
}

impl Default for Radius {
    fn default() -> Self {
        Self { radius_m: 50.0 }
    }
}

pub(super) struct RadiusScheme {
    radius_m: f64,
    index: Nearby,
}

/// [`Hearing`]'s columns while tasks fill them. Tasks follow the index, so each writes scattered slots.
struct Shared {
    audience: Vec<AtomicU32>,
    copies: Vec<AtomicU32>,
    heard: Vec<AtomicU64>,
}

impl RadiusScheme {
    pub(super) fn new(radius_m: f64) -> Self {
        Self { radius_m, index: Nearby::default() }
    }

    fn count(&mut self, scene: &Scene<'_>, layers: &[u32], hearing: &mut Hearing) -> Vec<Vec<Needed>> {
        let sends_each = scene.sends_each();
        self.index.follow(scene.world, self.radius_m, layers, sends_each.is_none().then(|| scene.sends()));
        hearing.sends_each = sends_each.unwrap_or(0);
        if !layers.is_empty() || scene.presence.is_none() {
            // Waiting players are not in the index, and without forwarding nothing writes the copies.
            hearing.copies.clear();
        }
        if !layers.is_empty() {
            hearing.audience.clear();
            hearing.heard.clear();
        }
        let players = scene.world.len();
        hearing.audience.resize(players, 0);
        hearing.copies.resize(players, 0);
        hearing.heard.resize(if sends_each.is_some() { 0 } else { players }, 0);

        let losses = scene.losses();
        match Adjacent::new(scene, self.radius_m, &losses) {
            Some(adjacent) => {
                self.search(&Scene { presence: None, ..*scene }, &[], hearing);
                adjacent.count(&mut hearing.copies)
            }
            None => self.search(scene, &losses, hearing),
        }
    }

    /// Counts neighbours in the index, and copies too if the scene has a presence.
    fn search(&self, scene: &Scene<'_>, losses: &[u32], hearing: &mut Hearing) -> Vec<Vec<Needed>> {
        // These conversions reuse the memory, and compile to nothing.
        let shared = Shared {
            audience: std::mem::take(&mut hearing.audience).into_iter().map(AtomicU32::new).collect(),
            copies: std::mem::take(&mut hearing.copies).into_iter().map(AtomicU32::new).collect(),
            heard: std::mem::take(&mut hearing.heard).into_iter().map(AtomicU64::new).collect(),
        };
        let (index, crowds) = (&self.index, Crowds::default());
        let run = |task: Vec<Stretch>| match scene.presence {
            None => dispatch!(scene.level, simd => run_task(simd, index, scene, None, &task, &shared)),
            Some(presence) => {
                let copier = &mut Copier::new(index, scene, presence, losses, &crowds);
                dispatch!(scene.level, simd => run_task(simd, index, scene, Some(copier), &task, &shared))
            }
        };
        let mut needed: Vec<_> = index.tasks().into_par_iter().with_max_len(1).map(run).collect();
        needed.extend(scene.presence.into_iter().flat_map(|presence| crowds.finish(presence)));
        hearing.audience = shared.audience.into_iter().map(AtomicU32::into_inner).collect();
        hearing.copies = shared.copies.into_iter().map(AtomicU32::into_inner).collect();
        hearing.heard = shared.heard.into_iter().map(AtomicU64::into_inner).collect();
        needed
    }
}

#[inline(always)]
fn run_task<S: Simd>(
    simd: S,
    index: &Nearby,
    scene: &Scene<'_>,
    mut copier: Option<&mut Copier<'_>>,
    task: &[Stretch],
    out: &Shared,
) -> Vec<Needed> {
    let mut counter = Counter::new(index, scene.world);
    let (sends, sends_each) = (scene.sends(), scene.sends_each());
    let (audience, copies) = (&out.audience[..], &out.copies[..]);
    for Stretch { layer, entries } in task {
        let lanes_from = |first: usize| first.min(entries.end - 1)..entries.end.min(first + LANES);
        let mut next = index.group(simd, *layer, lanes_from(entries.start));
        for first in entries.clone().step_by(LANES) {
            // Each step starts well before its result is needed, so that its latency is hidden by the others.
            let group = std::mem::replace(&mut next, index.group(simd, *layer, lanes_from(first + LANES)));
            let slots = index.slots(lanes_from(first));
            counter.find_runs(&group);
            if let Some(copier) = &mut copier {
                copier.find_cells(simd, &group);
            }
            counter.count(simd, &group);
            for (&slot, players) in slots.iter().zip(&counter.players) {
                audience[slot as usize].store(players - 1, Relaxed);
            }
            let mut sent = [sends_each.map_or(0, u32::from); LANES];
            if sends_each.is_none() {
                for ((&slot, updates), sent) in slots.iter().zip(&counter.updates).zip(&mut sent) {
                    *sent = sends[slot as usize].into();
                    out.heard[slot as usize].store(updates - u64::from(*sent), Relaxed);
                }
            }
            let Some(copier) = &mut copier else { continue };
            for (&slot, reached) in slots.iter().zip(&copier.count(simd, &group, sent)) {
                copies[slot as usize].store(reached - 1, Relaxed);
            }
        }
    }
    copier.map(Copier::finish).unwrap_or_default()
}

fn deliveries(hearing: &Hearing) -> u64 {
    (0..hearing.audience.len()).into_par_iter().with_min_len(1 << 14).map(|slot| hearing.heard(slot)).sum()
}

impl Scheme for RadiusScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        hearing: &mut Hearing,
        traffic: &mut Traffic,
        _: &mut Readings,
    ) -> u64 {
        let layers = &scene.seats.layer;
        let is_layered = layers.par_iter().any(|&layer| layer != 0 && layer != Seats::WAITING);
        let selected = is_layered.then(|| {
            let merged: Vec<u32> =
                layers.par_iter().map(|&layer| if layer == Seats::WAITING { layer } else { 0 }).collect();
            self.count(&Scene { presence: None, ..*scene }, &merged, hearing);
            deliveries(hearing)
        });
        let needed = self.count(scene, layers, hearing);
        if scene.presence.is_some() {
            copies::charge(traffic, needed.iter());
        }
        selected.map_or(0, |selected| selected - deliveries(hearing))
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.index.any_neighbour(scene.world, scene.layer(sender), sender, stream)
    }

    fn nearby(&self) -> Option<&Nearby> {
        Some(&self.index)
    }
}
