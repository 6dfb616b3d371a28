//! Interest by aura and nimbus: how far a player shows, and how far it perceives, are separate radii (thesis 6.4.2).

use fearless_simd::dispatch;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::copies::{self, Columns};
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Tally, Traffic};
use crate::metrics::Readings;
use crate::plane::apart_m2;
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
    entries: Entries,
}

/// By entry of the bins, so that the loop over a player's surroundings vectorises.
#[derive(Default)]
struct Entries {
    auras_m: Vec<f64>,
    nimbi_m: Vec<f64>,
    sends: Vec<u32>,
    hosts: Vec<HostId>,
}

/// What one player has around it.
struct Surroundings {
    audience: u32,
    heard: u64,
    /// The updates that it would hear but for its layer.
    hidden: u64,
    /// The lowest and the highest of the other hosts in its audience.
    foreign: [HostId; 2],
}

impl AuraScheme {
    pub(super) fn new(settings: &Aura) -> Self {
        Self {
            settings: settings.clone(),
            bins: Bins::default(),
            radii_m: Vec::new(),
            entries: Entries::default(),
        }
    }

    pub(super) fn is_heard(&self, scene: &Scene<'_>, sender: Slot, receiver: Slot) -> bool {
        scene.are_within(
            self.radii_m[sender as usize][0] + self.radii_m[receiver as usize][1],
            sender,
            receiver,
        )
    }

    /// The players of a layer that hear a sender.
    fn hearers(&self, world: &World, layer: u32, sender: Slot) -> impl Iterator<Item = Slot> {
        let (at_m, [aura_m, _]) = (world.at_m(sender), self.radii_m[sender as usize]);
        let (xs_m, ys_m, layers, slots) = self.bins.columns();
        let hears = move |&at: &usize| {
            let most_m = aura_m + self.entries.nimbi_m[at];
            apart_m2(at_m, [xs_m[at], ys_m[at]]) <= most_m * most_m
                && layers[at] == layer
                && slots[at] != sender
        };
        self.bins.runs(at_m).flatten().filter(hears).map(|at| slots[at])
    }

    #[inline(always)]
    fn survey(&self, scene: &Scene<'_>, slot: Slot) -> Surroundings {
        let (at_m, [aura_m, nimbus_m]) = (scene.world.at_m(slot), self.radii_m[slot as usize]);
        let (own_layer, own_host) = (scene.layer(slot), scene.assignment.host[slot as usize]);
        let (mut audience, mut heard, mut in_reach, mut lowest, mut highest) = (0, 0, 0, HostId::MAX, 0);
        let (xs_m, ys_m, layers, slots) = self.bins.columns();
        for run in self.bins.runs(at_m) {
            let (xs_m, ys_m, auras_m, nimbi_m) = (
                &xs_m[run.clone()],
                &ys_m[run.clone()],
                &self.entries.auras_m[run.clone()],
                &self.entries.nimbi_m[run.clone()],
            );
            let (layers, slots, sends, hosts) = (
                &layers[run.clone()],
                &slots[run.clone()],
                &self.entries.sends[run.clone()],
                &self.entries.hosts[run],
            );
            for at in 0..xs_m.len() {
                let apart_m2 = apart_m2(at_m, [xs_m[at], ys_m[at]]);
                let is_within = |most_m: f64| (apart_m2 <= most_m * most_m) & (slots[at] != slot);
                let (shares_layer, host) = (layers[at] == own_layer, hosts[at]);
                let hears = is_within(aura_m + nimbi_m[at]) & shares_layer;
                let updates = u64::from(sends[at]) * u64::from(is_within(auras_m[at] + nimbus_m));
                audience += u32::from(hears);
                in_reach += updates;
                heard += updates * u64::from(shares_layer);
                let is_foreign = hears & (host != own_host);
                lowest = lowest.min(if is_foreign { host } else { HostId::MAX });
                highest = highest.max(if is_foreign { host } else { 0 });
            }
        }
        Surroundings { audience, heard, hidden: in_reach - heard, foreign: [lowest, highest] }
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
        let slots = || self.bins.columns().3.par_iter().with_min_len(16 * CHUNK).map(|&slot| slot as usize);
        slots().map(|slot| self.radii_m[slot][0]).collect_into_vec(&mut self.entries.auras_m);
        slots().map(|slot| self.radii_m[slot][1]).collect_into_vec(&mut self.entries.nimbi_m);
        slots().map(|slot| sends[slot].into()).collect_into_vec(&mut self.entries.sends);
        slots().map(|slot| host_of[slot]).collect_into_vec(&mut self.entries.hosts);
        let count = |(number, (audience, copies, heard)): (usize, Columns<'_>)| {
            let (mut hosts, mut needed, mut hidden) = (Vec::<HostId>::new(), Tally::new(), 0);
            let slots = (0..audience.len()).zip((number * CHUNK) as Slot..);
            for (at, slot) in slots.filter(|&(_, slot)| scene.layer(slot) != Assignment::WAITING) {
                let around = dispatch!(scene.level, _simd => self.survey(scene, slot));
                (audience[at], heard[at], hidden) = (around.audience, around.heard, hidden + around.hidden);
                if !forwards {
                    continue;
                }
                let [lowest, highest] = around.foreign;
                let own_host = host_of[slot as usize];
                hosts.clear();
                if lowest == highest {
                    hosts.push(lowest);
                } else if lowest < highest {
                    let all =
                        self.hearers(world, scene.layer(slot), slot).map(|other| host_of[other as usize]);
                    hosts.extend(all.filter(|&host| host != own_host));
                }
                copies[at] = copies::note(&mut hosts, own_host, sends[slot as usize], &mut needed);
            }
            (needed.finish(), hidden)
        };
        copies::count_by_chunks(audiences, traffic, CHUNK, count)
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        audience.extend(self.hearers(world, layer, sender));
        None
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let mut audience = Vec::new();
        self.list(scene.world, scene.layer(sender), sender, &mut audience);
        audience.choose(stream).copied()
    }
}
