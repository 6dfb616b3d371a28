//! Estimates subscription changes for the schemes that keep no lists.
//!
//! A subscription is an ordered pair of players of which one hears the other. Their number is known exactly on
//! every tick, so it is enough to draw some and see how many have ended a tick later: the rest of the difference began.

use std::sync::Arc;

use rayon::prelude::*;

use super::aura::{Aura, AuraScheme};
use super::nearby::Nearby;
use super::radius::RadiusScheme;
use super::scheme::{Scene, Scheme};
use super::visible::VisibleScheme;
use crate::hosting::{Assignment, Audiences, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{OUT_OF_RANGE_SHARE, SUBSCRIPTION_CHANGES_PER_S};
use crate::random::{Purpose, Stream};
use crate::world::{Slot, Terrain, World};

const SAMPLE: Purpose = Purpose::named("watched subscription");
const RECEIVER: Purpose = Purpose::named("receiver of a watched subscription");

/// How many subscriptions are drawn in a tick: a fixed number, and one for each so many players.
pub(super) type Effort = (usize, usize);
/// About a hundredth of the tick of the fastest scheme.
pub(super) const LIGHT: Effort = (8, 4096);
pub(super) const THOROUGH: Effort = (128, 1024);

/// A scheme, and its rule for whether two players of one layer hear each other.
pub(super) struct Watched<S, Rule> {
    scheme: S,
    rule: Rule,
    effort: Effort,
    /// The last tick's subscriptions.
    pairs: u64,
    /// Some of them, and how many each stands for.
    drawn: Vec<([Slot; 2], f64)>,
    /// An estimate below zero is shown as zero and taken off later ones, so that their sum has no bias.
    owed: f64,
}

impl<S: Scheme, Rule: Fn(&S, &Scene<'_>, Slot, Slot) -> bool + Send + Sync> Watched<S, Rule> {
    pub(super) fn new(scheme: S, effort: Effort, rule: Rule) -> Self {
        Self { scheme, rule, effort, pairs: 0, drawn: Vec::new(), owed: 0.0 }
    }

    fn ended(&self, scene: &Scene<'_>) -> f64 {
        let mut slots: Vec<Option<Slot>> = self.drawn.iter().flat_map(|(pair, _)| pair.map(Some)).collect();
        follow(scene.world, &mut slots);
        let holds = |pair: &[Option<Slot>]| match *pair {
            [Some(a), Some(b)] => {
                scene.layer(a) == scene.layer(b)
                    && scene.layer(a) != Assignment::WAITING
                    && (self.rule)(&self.scheme, scene, a, b)
            }
            _ => false,
        };
        slots.chunks(2).zip(&self.drawn).filter(|(pair, _)| !holds(pair)).map(|(_, drawn)| drawn.1).sum()
    }
}

impl<S: Scheme, Rule: Fn(&S, &Scene<'_>, Slot, Slot) -> bool + Send + Sync> Scheme for Watched<S, Rule> {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        let hidden = self.scheme.hear(scene, audiences, traffic, readings);
        let sum = |audiences: &[u32]| audiences.iter().map(|&players| u64::from(players)).sum::<u64>();
        let pairs: u64 = audiences.audience.par_chunks(1 << 16).map(sum).sum();
        let growth = if scene.world.tick() == 0 { 0.0 } else { pairs as f64 - self.pairs as f64 };
        let changes = 2.0 * self.ended(scene) + growth - self.owed;
        readings.add(SUBSCRIPTION_CHANGES_PER_S, changes.max(0.0));
        self.owed = (-changes).max(0.0);

        self.pairs = pairs;
        let wanted = self.effort.0 + scene.world.len() / self.effort.1;
        let senders: Vec<_> = scene.spread(wanted, &mut scene.stream(SAMPLE)).collect();
        let draw = |&(sender, players): &(Slot, f64)| {
            let audience = Some(audiences.audience[sender as usize]).filter(|&audience| audience > 0)?;
            let mut stream = RECEIVER.stream(scene.world.hash(), sender.into(), scene.world.tick());
            let receiver = self.scheme.receiver(scene, sender, &mut stream)?;
            Some(([sender, receiver], players * f64::from(audience)))
        };
        self.drawn = senders.par_iter().with_min_len(100).filter_map(draw).collect();
        hidden
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.scheme.list(world, layer, sender, audience)
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.scheme.receiver(scene, sender, stream)
    }

    fn nearby(&self) -> Option<&Nearby> {
        self.scheme.nearby()
    }

    fn in_reach(&self) -> Option<&Audiences> {
        self.scheme.in_reach()
    }
}

/// Interest by distance, with its subscriptions watched. None of its deliveries is out of range.
pub(super) fn watched_radius(radius_m: f64, effort: Effort) -> impl Scheme {
    InRange(Watched::new(RadiusScheme::new(radius_m), effort, move |_, scene, a, b| {
        scene.are_within(radius_m, a, b)
    }))
}

/// The same for sight.
pub(super) fn watched_sight(terrain: &Arc<Terrain>, radius_m: f64) -> impl Scheme + use<> {
    InRange(Watched::new(VisibleScheme::new(terrain, radius_m), THOROUGH, move |_, scene, a, b| {
        let world = scene.world;
        scene.are_within(radius_m, a, b)
            && world.terrain().is_none_or(|it| it.sees(world.at_m(a), world.at_m(b)))
    }))
}

/// The same for aura and nimbus.
pub(super) fn watched_aura(aura: &Aura) -> impl Scheme + use<> {
    InRange(Watched::new(AuraScheme::new(aura), THOROUGH, AuraScheme::is_heard))
}

struct InRange<S>(S);

impl<S: Scheme> Scheme for InRange<S> {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        readings.ratio(OUT_OF_RANGE_SHARE, 0.0, 1.0);
        self.0.hear(scene, audiences, traffic, readings)
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.0.list(world, layer, sender, audience)
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.0.receiver(scene, sender, stream)
    }

    fn nearby(&self) -> Option<&Nearby> {
        self.0.nearby()
    }

    fn in_reach(&self) -> Option<&Audiences> {
        self.0.in_reach()
    }
}

/// Takes a few slots of the last tick to this one, without touching every player. Those that left become `None`.
pub(super) fn follow(world: &World, slots: &mut [Option<Slot>]) {
    let edits = world.edits();
    for slot in slots.iter_mut() {
        let has_left = |old: &Slot| edits.departed.binary_search_by_key(old, |gone| gone.slot).is_ok();
        let moved = |old: Slot| {
            edits.fills.binary_search_by_key(&old, |fill| fill.1).map_or(old, |at| edits.fills[at].0)
        };
        *slot = slot.filter(|old| !has_left(old)).map(moved);
    }
    if edits.order.is_empty() {
        return;
    }
    let mut is_wanted = vec![0_u64; edits.len.div_ceil(64)];
    slots.iter().flatten().for_each(|&old| is_wanted[old as usize / 64] |= 1 << (old % 64));
    let moves = edits
        .order
        .iter()
        .copied()
        .zip(0..)
        .filter(|(old, _)| is_wanted[*old as usize / 64] >> (old % 64) & 1 == 1);
    let moves: hashbrown::HashMap<Slot, Slot> = moves.collect();
    slots.iter_mut().flatten().for_each(|slot| *slot = moves[slot]);
}
