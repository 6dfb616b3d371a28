//! Interest by aura and nimbus: how far a player shows, and how far it perceives, are separate radii (thesis 6.4.2).

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::copies::{self, Needed};
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Tally, Traffic};
use crate::metrics::Readings;
use crate::random::{Purpose, Stream};
use crate::validate::{Checked, require, under, within};
use crate::world::{Slot, World};

const KIND: Purpose = Purpose::named("kind of aura");
const CHUNK: usize = 256;
const MOST_KINDS: usize = 255;

/// A player hears another whose aura meets its own nimbus, so the two radii add up. It need not be mutual.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Aura {
    /// Each player is of one, for its whole stay.
    pub kinds: Vec<AuraKind>,
}

/// Players that show and perceive alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AuraKind {
    /// Its weight among the kinds.
    pub share: f64,
    /// How far it shows.
    pub aura_m: f64,
    /// How far it perceives.
    pub nimbus_m: f64,
}

impl Default for Aura {
    /// One player in ten shows from afar.
    fn default() -> Self {
        let usual = AuraKind { share: 0.9, ..AuraKind::default() };
        Self { kinds: vec![usual, AuraKind { share: 0.1, aura_m: 40.0, ..usual }] }
    }
}

impl Default for AuraKind {
    fn default() -> Self {
        Self { share: 1.0, aura_m: 10.0, nimbus_m: 40.0 }
    }
}

impl Aura {
    pub(super) fn validate(&self) -> Checked {
        let is_usable = self.kinds.len() <= MOST_KINDS && self.kinds.iter().any(|kind| kind.share > 0.0);
        require(is_usable, "kinds", || {
            format!("must have 1 to {MOST_KINDS} kinds, and one with a share above 0")
        })?;
        self.kinds.iter().enumerate().try_for_each(|(at, kind)| {
            let radii =
                within("aura_m", kind.aura_m, 0.0, 1e12).and(within("nimbus_m", kind.nimbus_m, 0.0, 1e12));
            under(format_args!("kinds.{at}"), within("share", kind.share, 0.0, 1e9).and(radii))
        })
    }

    /// The furthest that anyone is heard.
    pub(super) fn reach_m(&self) -> f64 {
        let most = |of: fn(&AuraKind) -> f64| {
            self.kinds.iter().filter(|kind| kind.share > 0.0).map(of).fold(0.0, f64::max)
        };
        most(|kind| kind.aura_m) + most(|kind| kind.nimbus_m)
    }

    /// The kind of the player with this id.
    pub(super) fn kind_of(&self, seed: u64, id: u32) -> usize {
        let mut left = KIND.unit(seed, id.into(), 0) * self.kinds.iter().map(|kind| kind.share).sum::<f64>();
        let is_reached = |kind: &AuraKind| {
            left -= kind.share;
            left < 0.0
        };
        self.kinds.iter().position(is_reached).unwrap_or(0)
    }
}

pub(super) struct AuraScheme {
    settings: Aura,
    /// With each player's layer for its host.
    bins: Bins,
    /// By slot: its aura, and its nimbus.
    radii_m: Vec<[f64; 2]>,
}

impl AuraScheme {
    pub(super) fn new(settings: &Aura) -> Self {
        Self { settings: settings.clone(), bins: Bins::default(), radii_m: Vec::new() }
    }

    pub(super) fn is_heard(&self, scene: &Scene<'_>, sender: Slot, receiver: Slot) -> bool {
        scene.are_within(
            self.radii_m[sender as usize][0] + self.radii_m[receiver as usize][1],
            sender,
            receiver,
        )
    }

    /// Calls `visit` with each other player within reach, its layer, whether it hears this one, and whether this one hears it.
    #[inline]
    fn for_each_near(
        &self,
        world: &World,
        slot: Slot,
        room: &mut Vec<u32>,
        mut visit: impl FnMut(Slot, u32, [bool; 2]),
    ) {
        let (at_m @ [x, y], [aura_m, nimbus_m]) = (world.at_m(slot), self.radii_m[slot as usize]);
        for (other, layer, [to_x, to_y]) in self.bins.gather(at_m, room).filter(|near| near.0 != slot) {
            let (apart_m2, other_m) =
                ((x - to_x) * (x - to_x) + (y - to_y) * (y - to_y), self.radii_m[other as usize]);
            visit(
                other,
                layer,
                [aura_m + other_m[1], other_m[0] + nimbus_m].map(|most_m| apart_m2 <= most_m * most_m),
            );
        }
    }
}

impl Scheme for AuraScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        _: &mut Readings,
    ) -> u64 {
        let (world, settings) = (scene.world, &self.settings);
        let radii_m = |&id: &u32| {
            let kind = settings.kinds[settings.kind_of(world.seed(), id)];
            [kind.aura_m, kind.nimbus_m]
        };
        world.ids().par_iter().with_min_len(16 * CHUNK).map(radii_m).collect_into_vec(&mut self.radii_m);
        self.bins.fill(world, settings.reach_m(), |slot| scene.playing_layer(slot as Slot));
        scene.silence(audiences);
        let (sends, host_of, forwards) = (scene.sends(), &scene.assignment.host, scene.presence.is_some());
        let count = |(number, (audience, copies, heard)): (usize, (&mut [u32], &mut [u32], &mut [u64]))| {
            let (mut room, mut hosts, mut needed, mut hidden) =
                (Vec::new(), Vec::<HostId>::new(), Tally::new(), 0);
            let slots = (0..audience.len()).zip((number * CHUNK) as Slot..);
            for (at, slot) in slots.filter(|&(_, slot)| scene.layer(slot) != Assignment::WAITING) {
                let (own_layer, own_host) = (scene.layer(slot), host_of[slot as usize]);
                hosts.clear();
                self.for_each_near(world, slot, &mut room, |other, layer, [hears, is_heard]| {
                    let (updates, host) =
                        (u64::from(sends[other as usize]) * u64::from(is_heard), host_of[other as usize]);
                    if layer != own_layer {
                        return hidden += updates;
                    }
                    (audience[at], heard[at]) = (audience[at] + u32::from(hears), heard[at] + updates);
                    hosts.extend((hears && host != own_host && hosts.last() != Some(&host)).then_some(host));
                });
                if forwards {
                    copies[at] = copies::note(&mut hosts, own_host, sends[slot as usize], &mut needed);
                }
            }
            (needed.finish(), hidden)
        };
        let Audiences { audience, copies, heard, .. } = audiences;
        let tasks =
            (audience.par_chunks_mut(CHUNK), copies.par_chunks_mut(CHUNK), heard.par_chunks_mut(CHUNK));
        let found: Vec<(Vec<Needed>, u64)> =
            tasks.into_par_iter().enumerate().with_max_len(4).map(count).collect();
        copies::charge(traffic, found.iter().map(|task| &task.0));
        found.iter().map(|task| task.1).sum()
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.for_each_near(world, sender, &mut Vec::new(), |other, own, [hears, _]| {
            audience.extend((hears && own == layer).then_some(other));
        });
        None
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let mut audience = Vec::new();
        self.list(scene.world, scene.layer(sender), sender, &mut audience);
        audience.choose(stream).copied()
    }
}
