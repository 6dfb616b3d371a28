//! How a login picks a mirror or a shard.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::design::Design;
use super::machines::{Machines, Member};
use super::parties::forget_absent;
use crate::hosting::HostId;
use crate::platform::Platform;
use crate::random::Purpose;
use crate::world::{Slot, World};

const PICK: Purpose = Purpose::named("server picked at random");

/// How a login picks a server, among those not known to be down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ServerChoice {
    /// Each in turn, whatever its size.
    RoundRobin,
    /// The one with the lowest mean latency; among equals, the least loaded.
    Nearest,
    /// The one with the fewest players for its size.
    LeastLoaded,
    /// Any, each as likely.
    Random,
}

/// Servers, with the one that one more player would leave least full on top. The bits of a share sort as it does.
type ByLoad = BinaryHeap<Reverse<(u64, HostId)>>;

pub(super) struct Chooser {
    choice: ServerChoice,
    seed: u64,
    /// The servers of one shard. Its first stands for them all.
    cluster: u32,
    /// The players at which a server of scale 1 is passed over, while any other has room.
    room: f64,
    turn: usize,
    /// The server that each party last joined, if parties are kept together.
    parties: Option<HashMap<u32, HostId>>,
}

impl Chooser {
    /// `None` where the balancer seats the players.
    pub(super) fn new(design: &Design<'_>, seed: u64) -> Option<Self> {
        Some(Self {
            choice: design.choice?,
            seed,
            cluster: design.zones.map_or(1, |zones| zones.count),
            room: design.fleets.map_or(f64::INFINITY, |fleets| fleets.players_per_server.into()),
            turn: 0,
            parties: design.keep_parties.then(HashMap::new),
        })
    }

    /// A server for each of these players in turn, given each server's players so far. Empty if none is open.
    pub(super) fn choose(
        &mut self,
        (world, platform, machines): (&World, &Platform, &Machines),
        mut players: Vec<u32>,
        slots: &[Slot],
    ) -> Vec<HostId> {
        let mut open = machines.game_where(Member::is_open);
        open.iter_mut().for_each(|(id, _)| *id -= *id % self.cluster);
        open.dedup_by_key(|server| server.0);
        players.chunks_mut(self.cluster as usize).for_each(|shard| shard[0] = shard.iter().sum());
        if open.is_empty() || slots.is_empty() {
            return Vec::new();
        }
        self.parties.iter_mut().for_each(|parties| forget_absent(parties, world));
        let entry = |id: HostId, players: &[u32]| {
            Reverse((
                (f64::from(players[id as usize] + 1) / machines.members[id as usize].scale).to_bits(),
                id,
            ))
        };
        // The servers of one area are equally near to everyone.
        let mut areas = BTreeMap::<usize, ByLoad>::new();
        for &(id, _) in &open {
            let host = &machines.hosts[id as usize];
            let area = if self.choice == ServerChoice::Nearest { platform.host_site(host).area } else { 0 };
            areas.entry(area).or_default().push(entry(id, &players));
        }
        let mut chosen = Vec::with_capacity(slots.len());
        for &slot in slots {
            let id = world.ids()[slot as usize];
            let party = self.parties.as_mut().and_then(|parties| Some((world.party_of(id)?, parties)));
            let joined = party.as_ref().and_then(|(party, parties)| parties.get(party).copied());
            let server = match (joined.filter(|&id| machines.members[id as usize].is_open()), self.choice) {
                (Some(server), _) => server,
                (None, ServerChoice::RoundRobin) => {
                    self.turn = self.turn % open.len() + 1;
                    open[self.turn - 1].0
                }
                (None, ServerChoice::Random) => {
                    open[(PICK.unit(self.seed, id.into(), world.tick()) * open.len() as f64) as usize].0
                }
                (None, ServerChoice::Nearest | ServerChoice::LeastLoaded) => {
                    let client = platform.player_site(world, slot);
                    let best = areas.values_mut().filter_map(|servers| {
                        // An entry goes stale when its server gets a player.
                        loop {
                            let mut top = servers.peek_mut()?;
                            let (fresh, host) = (entry(top.0.1, &players), &machines.hosts[top.0.1 as usize]);
                            if *top == fresh {
                                let (id, round_trip_s) = (
                                    fresh.0.1 as usize,
                                    platform.round_trip_s(client, platform.host_site(host)),
                                );
                                let is_full =
                                    f64::from(players[id]) >= self.room * machines.members[id].scale;
                                return Some((is_full, round_trip_s.to_bits(), fresh.0));
                            }
                            *top = fresh;
                        }
                    });
                    best.min().map_or(open[0].0, |(.., (_, server))| server)
                }
            };
            if let Some((party, parties)) = party {
                parties.insert(party, server);
            }
            players[server as usize] += 1;
            chosen.push(server);
        }
        chosen
    }
}
