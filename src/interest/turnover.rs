//! Estimates subscription changes for the schemes that keep no lists.
//!
//! A subscription is an ordered pair of players of which one hears the other. Their number is known exactly on
//! every tick, so it is enough to draw some and see how many have ended a tick later: the rest of the difference began.

use std::sync::Arc;

use rayon::prelude::*;

use super::aura::{Aura, AuraScheme};
use super::nearby::Nearby;
use super::out_of_range::InRange;
use super::radius::RadiusScheme;
use super::scheme::{Placing, Scene, Scheme};
use super::visible::VisibleScheme;
use crate::hosting::{Assignment, Audiences, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::SUBSCRIPTION_CHANGES_PER_S;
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
        scene.world.edits().follow(&mut slots);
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
    fn look_ahead(&mut self, world: &World, audiences: &mut Audiences, place: Placing<'_>) {
        self.scheme.look_ahead(world, audiences, place);
    }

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
