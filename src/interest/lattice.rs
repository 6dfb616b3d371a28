//! Counts for the schemes that cut the world into bins, where a player hears everyone in the bins around its own.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use super::copies::{self, Needed};
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Tally, Traffic};
use crate::metrics::Readings;
use crate::random::Stream;
use crate::world::{Slot, World};

/// Occupied bins in one task.
const CHUNK: usize = 1024;

/// A way to cut the world.
pub(super) trait Lattice: Send + Sync + 'static {
    /// Cuts the world again, if the cuts depend on the players.
    fn follow(&mut self, _: &World) {}

    fn bin(&self, world: &World, slot: Slot) -> u64;

    /// The bins that hear this one, itself included. Each of them is heard by it too.
    fn around(&self, world: &World, bin: u64) -> impl Iterator<Item = Range<u64>>;

    fn joins(&self, world: &World, a: Slot, b: Slot) -> bool {
        let other = self.bin(world, b);
        self.around(world, self.bin(world, a)).any(|bins| bins.contains(&other))
    }
}

/// A layer and a bin.
type Key = (u32, u64);

/// The players, the patches and the updates of the bins before one.
#[derive(Clone, Copy, Default)]
struct Before {
    players: u32,
    patches: u32,
    updates: u64,
}

/// What is within reach of a bin, its own players included.
struct Reach {
    players: u32,
    hosts: u32,
    updates: u64,
}

pub(super) struct LatticeScheme<L> {
    pub lattice: L,
    /// Everyone who is not waiting, in order.
    players: Vec<(u64, u32, HostId, Slot)>,
    /// The occupied bins in order. `before` has one more entry.
    keys: Vec<Key>,
    before: Vec<Before>,
    /// The hosts of each occupied bin.
    patches: Vec<HostId>,
}

impl<L: Lattice> LatticeScheme<L> {
    pub(super) fn new(lattice: L) -> Self {
        Self { lattice, players: Vec::new(), keys: Vec::new(), before: Vec::new(), patches: Vec::new() }
    }

    fn sort(&mut self, scene: &Scene<'_>, layer: impl Fn(Slot) -> u32 + Sync) {
        let (lattice, sends) = (&self.lattice, scene.sends());
        let entry = |slot: Slot| {
            (lattice.bin(scene.world, slot), layer(slot), scene.assignment.host[slot as usize], slot)
        };
        (0..scene.world.len() as Slot)
            .into_par_iter()
            .with_min_len(1 << 14)
            .map(entry)
            .collect_into_vec(&mut self.players);
        self.players.retain(|player| scene.layer(player.3) != Assignment::WAITING);
        // Slots are nearly in this order already, which a merge sort makes use of.
        self.players.par_sort_by_key(|&(bin, layer, host, _)| (layer, bin, host));

        self.keys.clear();
        self.before.clear();
        self.patches.clear();
        let mut so_far = Before::default();
        for bin in self.players.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            self.keys.push((bin[0].1, bin[0].0));
            self.before.push(so_far);
            self.patches.extend(bin.chunk_by(|a, b| a.2 == b.2).map(|patch| patch[0].2));
            so_far.updates += bin.iter().map(|player| u64::from(sends[player.3 as usize])).sum::<u64>();
            (so_far.players, so_far.patches) = (so_far.players + bin.len() as u32, self.patches.len() as u32);
        }
        self.before.push(so_far);
    }

    /// The sums before and after each run of occupied bins around one.
    fn runs(&self, world: &World, (layer, bin): Key) -> impl Iterator<Item = [Before; 2]> {
        self.lattice.around(world, bin).map(move |bins| {
            let first = self.keys.partition_point(|&key| key < (layer, bins.start));
            let most = (self.keys.len() - first).min((bins.end - bins.start) as usize);
            let len = self.keys[first..first + most].partition_point(|&key| key < (layer, bins.end));
            [self.before[first], self.before[first + len]]
        })
    }

    fn reach(&self, scene: &Scene<'_>, bins: Range<usize>) -> (Vec<Reach>, Vec<Needed>) {
        let (mut needed, mut hosts) = (Tally::new(), Vec::new());
        let reach_of = |bin: usize| {
            let mut reach = Reach { players: 0, hosts: 1, updates: 0 };
            hosts.clear();
            for [first, end] in self.runs(scene.world, self.keys[bin]) {
                reach.players += end.players - first.players;
                reach.updates += end.updates - first.updates;
                if scene.presence.is_some() {
                    hosts.extend(&self.patches[first.patches as usize..end.patches as usize]);
                }
            }
            if scene.presence.is_some() {
                hosts.sort_unstable();
                hosts.dedup();
                reach.hosts = hosts.len() as u32;
                let updates = self.before[bin + 1].updates - self.before[bin].updates;
                hosts.iter().for_each(|&host| needed.add(host, [updates]));
            }
            reach
        };
        (bins.map(reach_of).collect(), needed.finish())
    }

    fn count(&self, scene: &Scene<'_>) -> Vec<(Vec<Reach>, Vec<Needed>)> {
        let bins = self.keys.len();
        let tasks = (0..bins).into_par_iter().step_by(CHUNK);
        tasks.map(|first| self.reach(scene, first..bins.min(first + CHUNK))).collect()
    }

    fn deliveries(&self, found: &[(Vec<Reach>, Vec<Needed>)]) -> u64 {
        let bins = found.iter().flat_map(|task| &task.0).zip(self.before.windows(2));
        bins.map(|(reach, sums)| (sums[1].updates - sums[0].updates) * u64::from(reach.players - 1)).sum()
    }
}

impl<L: Lattice> Scheme for LatticeScheme<L> {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        _: &mut Readings,
    ) -> u64 {
        self.lattice.follow(scene.world);
        let selected = scene.is_layered().then(|| {
            self.sort(scene, |_| 0);
            self.deliveries(&self.count(&Scene { presence: None, ..*scene }))
        });
        self.sort(scene, |slot| scene.layer(slot));
        let (found, sends) = (self.count(scene), scene.sends());
        scene.silence(audiences);
        for (reach, sums) in found.iter().flat_map(|task| &task.0).zip(self.before.windows(2)) {
            for player in &self.players[sums[0].players as usize..sums[1].players as usize] {
                let slot = player.3 as usize;
                (audiences.audience[slot], audiences.copies[slot]) = (reach.players - 1, reach.hosts - 1);
                audiences.heard[slot] = reach.updates - u64::from(sends[slot]);
            }
        }
        let hidden = selected.map_or(0, |selected| selected - self.deliveries(&found));
        copies::charge(traffic, found.iter().map(|task| &task.1));
        hidden
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        for [first, end] in self.runs(world, (layer, self.lattice.bin(world, sender))) {
            let players = self.players[first.players as usize..end.players as usize].iter();
            audience.extend(players.map(|player| player.3).filter(|&other| other != sender));
        }
        None
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let runs = self.runs(scene.world, (scene.layer(sender), self.lattice.bin(scene.world, sender)));
        let runs: Vec<Range<u32>> = runs.map(|[first, end]| first.players..end.players).collect();
        let others = runs
            .iter()
            .map(|run| run.end - run.start)
            .sum::<u32>()
            .checked_sub(1)
            .filter(|&others| others > 0)?;
        let nth = |number: u32| {
            let entry = runs.iter().cloned().flatten().nth(number as usize)?;
            Some(self.players[entry as usize].3)
        };
        // The last of them stands in for the sender.
        nth(stream.random_range(0..others)).filter(|&drawn| drawn != sender).or_else(|| nth(others))
    }
}
