//! Interest inside a region: a player hears the others on its list.

use std::collections::BTreeSet;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::out_of_range::RANGE_M;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::SUBSCRIPTION_CHANGES_PER_S;
use crate::random::Stream;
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
    /// The most players on a list.
    pub size: u32,
    /// How far a player can see. It decides `out_of_range_share`, and nothing else.
    pub range_m: f64,
}

impl Default for StaticLists {
    fn default() -> Self {
        Self { size: 25, range_m: RANGE_M }
    }
}

/// The size of list that is [`OwnRegion`].
pub(super) const WHOLE_REGION: u32 = u32::MAX;
const UNLISTED: u32 = u32::MAX;

/// A host and a layer.
type Home = (HostId, u32);

pub(super) struct ListScheme {
    size: u32,
    /// The subscriptions that have begun or ended in this tick.
    changes: u64,
    list_of: Vec<u32>,
    /// Each list's home and length.
    lists: Vec<(Home, u32)>,
    with_room: BTreeSet<(Home, u32)>,
    unused: Vec<u32>,
    /// The slots, list by list, and where each list ends.
    members: Vec<Slot>,
    ends: Vec<u32>,
}

impl ListScheme {
    pub(super) fn new(size: u32) -> Self {
        let (list_of, unused, members, ends) = Default::default();
        Self {
            size,
            changes: 0,
            list_of,
            lists: Vec::new(),
            with_room: BTreeSet::new(),
            unused,
            members,
            ends,
        }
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
        entering.sort_by_cached_key(|&slot| (z_order(scene.world, slot), scene.world.ids()[slot]));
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
fn z_order(world: &World, slot: usize) -> u64 {
    const BITS: u32 = 24;
    let [width_m, height_m] = world.grid().size_m();
    let steps_per_m = f64::from((1 << BITS) - 1) / width_m.max(height_m);
    let [x, y] = [world.xs_m(), world.ys_m()].map(|metres| (metres[slot] * steps_per_m) as u64);
    (0..BITS).map(|bit| (x >> bit & 1 | (y >> bit & 1) << 1) << (2 * bit)).sum()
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
        readings
            .add(SUBSCRIPTION_CHANGES_PER_S, if scene.world.tick() == 0 { 0.0 } else { self.changes as f64 });
        let (sends, mut sent, mut first) = (scene.sends(), vec![0; self.lists.len()], 0);
        self.ends.clear();
        self.ends.extend(self.lists.iter().map(|&(_, len)| {
            first += len;
            first - len
        }));
        self.members.resize(first as usize, 0);
        for (slot, &list) in self.list_of.iter().enumerate().filter(|(_, list)| **list != UNLISTED) {
            self.members[self.ends[list as usize] as usize] = slot as Slot;
            self.ends[list as usize] += 1;
            sent[list as usize] += u64::from(sends[slot]);
        }
        if scene.presence.is_some() {
            self.lists
                .iter()
                .zip(&sent)
                .for_each(|(((host, _), _), sent)| traffic.hosts[*host as usize].copies_in += sent);
        }
        let (lists, of) = (&self.lists, self.list_of.iter().map(|&list| list as usize));
        audiences.audience.clear();
        audiences.audience.extend(of.clone().map(|list| lists.get(list).map_or(0, |list| list.1 - 1)));
        audiences.heard.clear();
        audiences
            .heard
            .extend(of.zip(sends).map(|(list, &own)| sent.get(list).map_or(0, |sent| sent - u64::from(own))));
        audiences.copies.resize(sends.len(), 0);
        if self.size == WHOLE_REGION && scene.is_layered() {
            self.hidden(&sent, traffic.hosts.len())
        } else {
            0
        }
    }

    fn list(&self, _: &World, _: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        let list = self.list_of[sender as usize] as usize;
        let (len, end) = (self.lists.get(list)?.1, self.ends[list]);
        audience.extend(
            self.members[(end - len) as usize..end as usize].iter().filter(|&&other| other != sender),
        );
        None
    }

    fn receiver(&self, _: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        let list = self.list_of[sender as usize] as usize;
        let (len, end) = (self.lists.get(list).filter(|list| list.1 > 1)?.1, self.ends[list]);
        let drawn = self.members[stream.random_range(end - len..end - 1) as usize];
        Some(if drawn == sender { self.members[end as usize - 1] } else { drawn })
    }
}
