//! Interest inside a region: a player hears the others on its list.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::out_of_range::RANGE_M;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::SUBSCRIPTION_CHANGES_PER_S;
use crate::plane::z_order;
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

/// The other players of the same region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OwnRegion {
    /// How far a player can see. It decides `out_of_range_share`, and nothing else.
    pub range_m: f64,
}

impl Default for OwnRegion {
    fn default() -> Self {
        Self { range_m: RANGE_M }
    }
}

/// Each region's players are put on lists as they enter it, and stay on them wherever they walk (thesis 6.5).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StaticLists {
    /// The most players on a list, without those for whom it is the second.
    pub size: u32,
    /// The share of players that are also on the next list of their region. Two that share both hear each other twice (thesis 6.6).
    pub overlap_share: f64,
    /// How far a player can see. It decides `out_of_range_share`, and nothing else.
    pub range_m: f64,
}

impl Default for StaticLists {
    fn default() -> Self {
        Self { size: 25, overlap_share: 0.0, range_m: RANGE_M }
    }
}

/// The size of list that is [`OwnRegion`].
pub(super) const WHOLE_REGION: u32 = u32::MAX;
const UNLISTED: u32 = u32::MAX;
const OVERLAP: Purpose = Purpose::named("player on two lists");

/// A host and a layer.
type Home = (HostId, u32);

pub(super) struct ListScheme {
    size: u32,
    overlap_share: f64,
    /// The subscriptions that have begun or ended in this tick.
    changes: u64,
    list_of: Vec<u32>,
    /// By slot: its second list. Empty without overlap.
    second_of: Vec<u32>,
    /// Each list's home and length.
    lists: Vec<(Home, u32)>,
    with_room: BTreeSet<(Home, u32)>,
    unused: Vec<u32>,
    /// The slots, list by list, and where each list starts, and the last ends.
    members: Vec<Slot>,
    starts: Vec<u32>,
}

impl ListScheme {
    pub(super) fn new(size: u32, overlap_share: f64) -> Self {
        let (list_of, second_of, lists, with_room, unused, members, starts) = Default::default();
        Self {
            size,
            overlap_share,
            changes: 0,
            list_of,
            second_of,
            lists,
            with_room,
            unused,
            members,
            starts,
        }
    }

    /// A player's lists.
    fn lists_of(&self, slot: usize) -> impl Iterator<Item = usize> + use<> {
        let lists = [self.list_of[slot], self.second_of.get(slot).copied().unwrap_or(UNLISTED)];
        lists.into_iter().filter(|&list| list != UNLISTED).map(|list| list as usize)
    }

    fn on(&self, list: usize) -> &[Slot] {
        &self.members[self.starts[list] as usize..self.starts[list + 1] as usize]
    }

    /// Puts some players on the next list of their home too. Gives the updates that are then heard twice.
    fn overlap(&mut self, scene: &Scene<'_>) -> u64 {
        let in_use = (0..).zip(&self.lists).filter(|(_, list)| list.1 > 0);
        let mut by_home: Vec<(Home, u32)> = in_use.map(|(number, list)| (list.0, number)).collect();
        by_home.sort_unstable();
        let mut next = vec![UNLISTED; self.lists.len()];
        for lists in by_home.chunk_by(|a, b| a.0 == b.0).filter(|lists| lists.len() > 1) {
            lists
                .iter()
                .zip(lists.iter().cycle().skip(1))
                .for_each(|(own, after)| next[own.1 as usize] = after.1);
        }
        let (world, mut on_both) = (scene.world, HashMap::<[u32; 2], [u64; 2]>::new());
        self.second_of.clear();
        for ((&first, &id), &sends) in self.list_of.iter().zip(world.ids()).zip(scene.sends()) {
            let overlaps = OVERLAP.unit(world.seed(), id.into(), 0) < self.overlap_share;
            let second = next.get(first as usize).copied().filter(|_| overlaps).unwrap_or(UNLISTED);
            if second != UNLISTED {
                let [players, sent] = on_both.entry([first.min(second), first.max(second)]).or_default();
                (*players, *sent) = (*players + 1, *sent + u64::from(sends));
            }
            self.second_of.push(second);
        }
        on_both.values().map(|[players, sent]| sent * (players - 1)).sum()
    }

    /// Gives the updates that are sent on each list.
    fn gather(&mut self, sends: &[u16]) -> Vec<u64> {
        let (mut starts, mut sent) = (vec![0; self.lists.len() + 2], vec![0; self.lists.len()]);
        (0..sends.len()).flat_map(|slot| self.lists_of(slot)).for_each(|list| starts[list + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        self.members.resize(starts[starts.len() - 1] as usize, 0);
        for (slot, &sends) in sends.iter().enumerate() {
            for list in self.lists_of(slot) {
                self.members[starts[list + 1] as usize] = slot as Slot;
                starts[list + 1] += 1;
                sent[list] += u64::from(sends);
            }
        }
        self.starts = starts;
        sent
    }

    fn leave(&mut self, list: u32) {
        let Some((home, len)) = self.lists.get_mut(list as usize) else { return };
        *len -= 1;
        self.changes += 2 * u64::from(*len);
        if *len == 0 {
            self.with_room.remove(&(*home, list));
            self.unused.push(list);
        } else {
            self.with_room.insert((*home, list));
        }
    }

    fn join(&mut self, home: Home) -> u32 {
        let open = self.with_room.range((home, 0)..=(home, UNLISTED)).next().map(|&(_, list)| list);
        let list = open.or_else(|| self.unused.pop()).unwrap_or_else(|| {
            self.lists.push((home, 0));
            self.lists.len() as u32 - 1
        });
        let len = self.lists[list as usize].1 + 1;
        self.lists[list as usize] = (home, len);
        self.changes += 2 * u64::from(len - 1);
        if len == self.size {
            self.with_room.remove(&(home, list))
        } else {
            self.with_room.insert((home, list))
        };
        list
    }

    fn follow(&mut self, scene: &Scene<'_>) {
        self.changes = 0;
        for departure in &scene.world.edits().departed {
            self.leave(self.list_of.get(departure.slot as usize).copied().unwrap_or(UNLISTED));
        }
        scene.follow(&mut self.list_of, UNLISTED);
        let home = |slot: usize| (scene.assignment.host[slot], scene.layer(slot as Slot));
        let is_settled = |slot: usize| {
            self.lists.get(self.list_of[slot] as usize).is_some_and(|list| list.0 == home(slot))
        };
        let mut entering: Vec<usize> = (0..self.list_of.len()).filter(|&slot| !is_settled(slot)).collect();
        entering.sort_by_cached_key(|&slot| (place_on_curve(scene.world, slot), scene.world.ids()[slot]));
        entering.iter().for_each(|&slot| self.leave(self.list_of[slot]));
        let mut moves = Vec::new();
        for slot in entering {
            let list = if home(slot).1 == Assignment::WAITING { UNLISTED } else { self.join(home(slot)) };
            moves.push([std::mem::replace(&mut self.list_of[slot], list), list]);
        }
        // Players that move from one list to another together go on hearing each other.
        moves.retain(|lists| !lists.contains(&UNLISTED));
        moves.sort_unstable();
        for together in moves.chunk_by(|a, b| a == b).map(|moves| moves.len() as u64) {
            self.changes -= 2 * together * (together - 1);
        }
    }

    /// The updates that would reach the players of a region's other layers, given those sent on each list.
    fn hidden(&self, sent: &[u64], hosts: usize) -> u64 {
        let mut players = vec![0; hosts];
        self.lists.iter().for_each(|&((host, _), len)| players[host as usize] += len);
        self.lists
            .iter()
            .zip(sent)
            .map(|(&((host, _), len), sent)| sent * u64::from(players[host as usize] - len))
            .sum()
    }
}

/// A player's place along a Z-shaped curve over the world, so that those who enter together are listed by vicinity.
fn place_on_curve(world: &World, slot: usize) -> u64 {
    const BITS: u32 = 24;
    let [width_m, height_m] = world.grid().size_m();
    let steps_per_m = f64::from((1 << BITS) - 1) / width_m.max(height_m);
    z_order(world.at_m(slot as Slot).map(|at_m| (at_m * steps_per_m) as u32))
}

impl Scheme for ListScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        self.follow(scene);
        audiences.duplicates = (self.overlap_share > 0.0).then(|| self.overlap(scene));
        if audiences.duplicates.is_none() {
            readings.add(
                SUBSCRIPTION_CHANGES_PER_S,
                if scene.world.tick() == 0 { 0.0 } else { self.changes as f64 },
            );
        }
        let (sends, sent) = (scene.sends(), self.gather(scene.sends()));
        scene.silence(audiences);
        for (slot, &own) in sends.iter().enumerate() {
            for list in self.lists_of(slot) {
                audiences.audience[slot] += self.on(list).len() as u32 - 1;
                audiences.heard[slot] += sent[list] - u64::from(own);
            }
            if scene.presence.is_some() {
                traffic.hosts[scene.assignment.host[slot] as usize].copies_in += u64::from(own);
            }
        }
        if self.size == WHOLE_REGION && scene.is_layered() {
            self.hidden(&sent, traffic.hosts.len())
        } else {
            0
        }
    }

    fn list(&self, _: &World, _: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        audience.extend(
            self.lists_of(sender as usize).flat_map(|list| self.on(list)).filter(|&&other| other != sender),
        );
        None
    }

    fn receiver(&self, _: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let lists = || self.lists_of(sender as usize).map(|list| self.on(list));
        let others: usize = lists().map(|list| list.len() - 1).sum();
        let mut place = (others > 0).then(|| stream.random_range(0..others as u32))? as usize;
        // The last of a list stands in for the sender.
        lists().filter_map(<[Slot]>::split_last).find_map(|(&last, rest)| {
            let drawn = rest.get(place).map(|&drawn| if drawn == sender { last } else { drawn });
            place = place.saturating_sub(rest.len());
            drawn
        })
    }
}
