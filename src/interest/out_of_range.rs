//! Measures the deliveries that a scheme wastes on players too far away to see the sender.

use super::nearby::Nearby;
use super::scheme::{Placing, Scene, Scheme};
use crate::hosting::{Audiences, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::OUT_OF_RANGE_SHARE;
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

/// How far players see unless a scenario says otherwise: the radius of the default scheme.
pub(super) const RANGE_M: f64 = 50.0;

const SAMPLE: Purpose = Purpose::named("delivery checked for range");

/// A scheme whose `out_of_range_share` is estimated from a sample.
pub(super) struct Ranged<S> {
    pub scheme: S,
    pub range_m: f64,
}

impl<S: Scheme> Scheme for Ranged<S> {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        let hidden = self.scheme.hear(scene, audiences, traffic, readings);
        let (mut stream, sends) = (scene.stream(SAMPLE), scene.sends());
        for (sender, players) in scene.spread(64 + sends.len() / 1024, &mut stream) {
            let deliveries =
                players * f64::from(sends[sender as usize]) * f64::from(audiences.audience[sender as usize]);
            if deliveries > 0.0
                && let Some(receiver) = self.scheme.receiver(scene, sender, &mut stream)
            {
                let wasted = if scene.are_within(self.range_m, sender, receiver) { 0.0 } else { deliveries };
                readings.ratio(OUT_OF_RANGE_SHARE, wasted, deliveries);
            }
        }
        hidden
    }

    fn selected(&self) -> Option<u64> {
        self.scheme.selected()
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.scheme.list(world, layer, sender, audience)
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.scheme.receiver(scene, sender, stream)
    }
}

/// A scheme that wastes none, by its own rule.
pub(super) struct InRange<S>(pub S);

impl<S: Scheme> Scheme for InRange<S> {
    fn look_ahead(&mut self, world: &World, audiences: &mut Audiences, place: Placing<'_>) {
        self.0.look_ahead(world, audiences, place);
    }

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
