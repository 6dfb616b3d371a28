//! Interest by distance: exactly the other players within a radius.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adjacent::Adjacent;
use super::copies::{self, Needed};
use super::nearby::{Copier, Counter, Crowds, LANES, Nearby, Stretch};
use super::scheme::{Placing, Scene, Scheme};
use crate::hosting::{Assignment, Audiences, Traffic};
use crate::metrics::Readings;
use crate::random::Stream;
use crate::world::{Slot, World};

/// A smaller world is placed before another thread could start on it.
const AHEAD_FROM_PLAYERS: usize = 16_384;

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
    /// The last tick's count needed nothing of the placement.
    was_plain: bool,
    /// `look_ahead` has made this tick's count, as if that held again.
    is_counted: bool,
}

/// [`Audiences`]'s columns while tasks fill them. Tasks follow the index, so each writes scattered slots.
struct Shared {
    audience: Vec<AtomicU32>,
    copies: Vec<AtomicU32>,
    heard: Vec<AtomicU64>,
    hidden: AtomicU64,
}

impl RadiusScheme {
    pub(super) fn new(radius_m: f64) -> Self {
        Self { radius_m, index: Nearby::default(), was_plain: false, is_counted: false }
    }

    /// `layers` may be empty.
    fn follow(&mut self, scene: &Scene<'_>, layers: &[u32]) {
        self.index.follow(
            scene.world,
            self.radius_m,
            layers,
            scene.sends_each().is_none().then(|| scene.sends()),
        );
    }

    /// Gives what hosts need, and the deliveries that mingled layers hide.
    fn count(
        &self,
        scene: &Scene<'_>,
        adjacent: Option<&Adjacent<'_>>,
        any_waits: bool,
        audiences: &mut Audiences,
    ) -> (Vec<Vec<Needed>>, u64) {
        let sends_each = scene.sends_each();
        audiences.sends_each = sends_each.unwrap_or(0);
        if any_waits {
            // Waiting players are not in the index.
            audiences.copies.clear();
            audiences.audience.clear();
            audiences.heard.clear();
        }
        let players = scene.world.len();
        audiences.audience.resize(players, 0);
        audiences.copies.resize(players, 0);
        audiences.heard.resize(if sends_each.is_some() { 0 } else { players }, 0);

        match adjacent {
            Some(adjacent) => {
                let (_, hidden) = self.search(&Scene { presence: None, ..*scene }, audiences);
                (adjacent.count(&mut audiences.copies), hidden)
            }
            None => self.search(scene, audiences),
        }
    }

    /// Counts neighbours in the index, and copies too if the scene has a presence.
    fn search(&self, scene: &Scene<'_>, audiences: &mut Audiences) -> (Vec<Vec<Needed>>, u64) {
        // These conversions reuse the memory, and compile to nothing.
        let shared = Shared {
            audience: std::mem::take(&mut audiences.audience).into_iter().map(AtomicU32::new).collect(),
            copies: std::mem::take(&mut audiences.copies).into_iter().map(AtomicU32::new).collect(),
            heard: std::mem::take(&mut audiences.heard).into_iter().map(AtomicU64::new).collect(),
            hidden: AtomicU64::new(0),
        };
        let (index, crowds) = (&self.index, Crowds::default());
        let run = |task: Vec<Stretch>| match scene.presence {
            None => dispatch!(scene.level, simd => run_task(simd, index, scene, None, &task, &shared)),
            Some(presence) => {
                let copier = &mut Copier::new(index, scene.world.grid(), presence, &crowds);
                dispatch!(scene.level, simd => run_task(simd, index, scene, Some(copier), &task, &shared))
            }
        };
        let mut needed: Vec<_> = index.tasks().into_par_iter().with_max_len(1).map(run).collect();
        needed.extend(scene.presence.into_iter().flat_map(|presence| crowds.finish(presence)));
        audiences.audience = shared.audience.into_iter().map(AtomicU32::into_inner).collect();
        audiences.copies = shared.copies.into_iter().map(AtomicU32::into_inner).collect();
        audiences.heard = shared.heard.into_iter().map(AtomicU64::into_inner).collect();
        (needed, shared.hidden.into_inner() * scene.sends_each().map_or(1, u64::from))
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
    out.hidden.fetch_add(counter.hidden, Relaxed);
    copier.map(Copier::finish).unwrap_or_default()
}

fn deliveries(audiences: &Audiences) -> u64 {
    (0..audiences.audience.len())
        .into_par_iter()
        .with_min_len(1 << 14)
        .map(|slot| audiences.heard(slot))
        .sum()
}

impl Scheme for RadiusScheme {
    fn look_ahead(&mut self, world: &World, audiences: &mut Audiences, place: Placing<'_>) {
        self.is_counted = self.was_plain && world.len() >= AHEAD_FROM_PLAYERS;
        if !self.is_counted {
            return place();
        }
        let scene = Scene { world, assignment: &Assignment::default(), presence: None, level: world.level() };
        self.follow(&scene, &[]);
        // In this order each thread keeps the part of the world that is in its cache.
        rayon::join(|| self.count(&scene, None, false, audiences), place);
    }

    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        _: &mut Readings,
    ) -> u64 {
        let (layers, [is_layered, any_waits]) = (&scene.assignment.layer, scene.layering());
        let adjacent = Adjacent::new(scene, self.radius_m);
        self.was_plain = !is_layered
            && !any_waits
            && scene.assignment.gated_sends.is_empty()
            && adjacent.is_some() == scene.presence.is_some();
        if std::mem::take(&mut self.is_counted) && self.was_plain {
            adjacent.iter().for_each(|it| copies::charge(traffic, it.count(&mut audiences.copies).iter()));
            return 0;
        }
        let waiting = |&layer: &u32| if layer == Assignment::WAITING { layer } else { 0 };
        let merged: Vec<u32> = if any_waits {
            layers.par_iter().with_min_len(1 << 14).map(waiting).collect()
        } else {
            Vec::new()
        };
        self.follow(scene, &merged);
        let selected = (is_layered && !self.index.mingle(layers)).then(|| {
            self.count(&Scene { presence: None, ..*scene }, None, any_waits, audiences);
            self.follow(scene, layers);
            deliveries(audiences)
        });
        let (needed, hidden) = self.count(scene, adjacent.as_ref(), any_waits, audiences);
        if scene.presence.is_some() {
            copies::charge(traffic, needed.iter());
        }
        selected.map_or(hidden, |selected| selected - deliveries(audiences))
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.index.neighbours(world, layer, sender).for_each(|slot| audience.push(slot));
        Some(self.radius_m)
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.index.any_neighbour(scene.world, scene.layer(sender), sender, stream)
    }

    fn nearby(&self) -> Option<&Nearby> {
        Some(&self.index)
    }
}
