//! Interest by sight: the players within a radius with no wall between.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::copies::{self, Columns};
use super::nearby::Nearby;
use super::radius::RadiusScheme;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Tally, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{MISSED_SHARE, NEEDLESS_SHARE};
use crate::random::Stream;
use crate::world::{Slot, Terrain, World};

const CHUNK: usize = 256;
/// A receiver is drawn from those near the sender so many times, before they are all listed.
const MOST_DRAWS: usize = 32;

/// The players of `Radius` to whom the straight line crosses no wall. Without a map, that is all of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Visible {
    /// How far a player sees.
    pub radius_m: f64,
}

impl Default for Visible {
    fn default() -> Self {
        Self { radius_m: 50.0 }
    }
}

/// Finds whom a player sees, of any layer.
pub(super) struct Sight {
    terrain: Arc<Terrain>,
    radius_m: f64,
    bins: Bins,
}

impl Sight {
    pub(super) fn new(terrain: &Arc<Terrain>, radius_m: f64) -> Self {
        Self { terrain: Arc::clone(terrain), radius_m, bins: Bins::default() }
    }

    pub(super) fn follow(&mut self, scene: &Scene<'_>) {
        self.bins.fill(scene.world, self.radius_m, |slot| scene.playing_layer(slot as Slot));
    }

    /// Calls `visit` with each one and its layer. `room` is scratch.
    #[inline]
    pub(super) fn for_each_seen(
        &self,
        world: &World,
        slot: Slot,
        room: &mut Vec<u32>,
        mut visit: impl FnMut(Slot, u32),
    ) {
        let at_m = world.at_m(slot);
        let is_bare = self.terrain.is_bare_around(at_m, self.radius_m);
        for (other, layer, other_m) in self.bins.gather(at_m, room) {
            if other != slot && (is_bare || self.terrain.sees(at_m, other_m)) {
                visit(other, layer);
            }
        }
    }
}

pub(super) struct VisibleScheme {
    sight: Sight,
    /// Peers find each other by distance, whatever lies between them.
    in_reach: (RadiusScheme, Audiences),
}

impl VisibleScheme {
    pub(super) fn new(terrain: &Arc<Terrain>, radius_m: f64) -> Self {
        Self {
            sight: Sight::new(terrain, radius_m),
            in_reach: (RadiusScheme::new(radius_m), Audiences::default()),
        }
    }
}

impl Scheme for VisibleScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        if scene.assignment.all_host {
            self.in_reach.0.hear(scene, &mut self.in_reach.1, traffic, readings);
        }
        [NEEDLESS_SHARE, MISSED_SHARE].into_iter().for_each(|metric| readings.ratio(metric, 0.0, 1.0));
        self.sight.follow(scene);
        scene.silence(audiences);
        let (sends, host_of, forwards) = (scene.sends(), &scene.assignment.host, scene.presence.is_some());
        let count = |(number, (audience, copies, heard)): (usize, Columns<'_>)| {
            let (mut room, mut hosts, mut needed, mut hidden) =
                (Vec::new(), Vec::<HostId>::new(), Tally::new(), 0);
            for (at, slot) in (0..audience.len()).zip((number * CHUNK) as Slot..) {
                let (own_layer, own_host) = (scene.layer(slot), host_of[slot as usize]);
                if own_layer == Assignment::WAITING {
                    continue;
                }
                hosts.clear();
                // Sight is mutual, so those who hear a player are those that it hears.
                self.sight.for_each_seen(scene.world, slot, &mut room, |other, layer| {
                    let (updates, host) = (u64::from(sends[other as usize]), host_of[other as usize]);
                    if layer != own_layer {
                        return hidden += updates;
                    }
                    (audience[at], heard[at]) = (audience[at] + 1, heard[at] + updates);
                    if forwards && host != own_host && hosts.last() != Some(&host) {
                        hosts.push(host);
                    }
                });
                if forwards {
                    copies[at] = copies::note(&mut hosts, own_host, sends[slot as usize], &mut needed);
                }
            }
            (needed.finish(), hidden)
        };
        copies::count_by_chunks(audiences, traffic, CHUNK, count)
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.sight.for_each_seen(world, sender, &mut Vec::new(), |other, own| {
            audience.extend((own == layer).then_some(other))
        });
        None
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let (Sight { terrain, bins, .. }, at_m, layer) =
            (&self.sight, scene.world.at_m(sender), scene.layer(sender));
        let hears = |&(other, own, other_m): &(Slot, u32, [f64; 2])| {
            other != sender && own == layer && terrain.sees(at_m, other_m)
        };
        (0..MOST_DRAWS).find_map(|_| bins.try_one(at_m, stream).filter(hears)).map(|drawn| drawn.0).or_else(
            || {
                let mut audience = Vec::new();
                self.list(scene.world, layer, sender, &mut audience);
                audience.choose(stream).copied()
            },
        )
    }

    fn nearby(&self) -> Option<&Nearby> {
        self.in_reach.0.nearby()
    }

    fn in_reach(&self) -> Option<&Audiences> {
        Some(&self.in_reach.1)
    }
}
