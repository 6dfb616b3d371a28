//! Logins that wait for room on a server.

use std::collections::VecDeque;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::choice::Chooser;
use super::machines::{Machines, Member};
use crate::architecture::TickStart;
use crate::architecture::regions::{Cause, Territory, slots_where};
use crate::hosting::{Assignment, HostId};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{LOGIN_WAIT_MEAN_S, WAITING_SHARE};
use crate::stats::ratio;
use crate::validate::{Checked, within};
use crate::world::{PlayerId, Slot, World};

const PLAYING: u64 = u64::MAX;

/// First come, first served. Mirrors and shards share one queue, unless parties are kept; each zone has its own.
/// Players that walk in from another server do not wait.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LoginQueue {
    /// The players at which `hardware.server` is full. A server of another scale takes them in proportion.
    pub players_per_server: u32,
}

impl Default for LoginQueue {
    fn default() -> Self {
        Self { players_per_server: 5000 }
    }
}

impl LoginQueue {
    pub(super) fn validate(self) -> Checked {
        within("players_per_server", self.players_per_server, 1, u32::MAX)
    }
}

pub(super) struct Lobby {
    players_per_server: f64,
    /// Any server will do for any player, so all wait in one line.
    has_one_line: bool,
    /// By slot: the tick at which it began to wait.
    since: Vec<u64>,
    waiting: Vec<Slot>,
    /// Those let in in this tick.
    pub admitted: Vec<Slot>,
    /// Those that left in this tick without ever being let in.
    gave_up: Vec<PlayerId>,
}

impl Lobby {
    pub(super) fn new(queue: LoginQueue, has_one_line: bool) -> Self {
        let (since, waiting, admitted, gave_up) = Default::default();
        Self {
            players_per_server: queue.players_per_server.into(),
            has_one_line,
            since,
            waiting,
            admitted,
            gave_up,
        }
    }

    /// Lets in those that there is room for. With a chooser, that finds their places, and the `displaced` must queue again.
    pub(super) fn admit(
        &mut self,
        &TickStart { world, platform, .. }: &TickStart<'_>,
        readings: &mut Readings,
        machines: &Machines,
        territory: &mut Territory,
        chooser: Option<(&mut Chooser, &[Slot])>,
    ) {
        let gave_up = world.edits().departed.iter().filter(|gone| self.since[gone.slot as usize] != PLAYING);
        self.gave_up = gave_up.map(|gone| gone.id).collect();
        self.admitted.clear();
        world.edits().apply(&mut self.since, world.tick());
        for &slot in chooser.as_ref().map_or(&[][..], |(_, displaced)| displaced) {
            self.since[slot as usize] = self.since[slot as usize].min(world.tick());
        }
        let mut lines: Vec<Vec<Slot>> = vec![Vec::new(); territory.players.len()];
        for slot in slots_where(&self.since, |since| since != PLAYING) {
            lines[territory.assignment.host[slot as usize] as usize].push(slot);
        }
        let cap = |member: &Member| (self.players_per_server * member.scale).ceil() as usize;
        let room = |((line, &players), member): ((&Vec<Slot>, &u32), &Member)| {
            if member.is_sound() { cap(member).saturating_sub(players as usize - line.len()) } else { 0 }
        };
        let caps: Vec<usize> = machines.game().iter().map(cap).collect();
        let mut rooms: Vec<usize> =
            lines.iter().zip(&territory.players).zip(machines.game()).map(room).collect();
        self.waiting.clear();
        if self.has_one_line {
            let mut admitted = self.serve(world, readings, lines.concat(), rooms.iter().sum());
            // A player stays on its server if that has room.
            admitted.retain(|&slot| {
                let room = &mut rooms[territory.assignment.host[slot as usize] as usize];
                std::mem::replace(room, room.saturating_sub(1)) == 0
            });
            let servers = match chooser {
                Some((chooser, _)) => {
                    let playing = caps.iter().zip(rooms).map(|(cap, room)| (cap - room) as u32).collect();
                    chooser.choose((world, platform, machines), playing, &admitted)
                }
                None => deal(rooms).take(admitted.len()).collect(),
            };
            admitted
                .into_iter()
                .zip(servers)
                .for_each(|(slot, to)| territory.hand_off(world, slot, to, Cause::Moved));
        } else {
            lines.into_iter().zip(rooms).for_each(|(line, room)| _ = self.serve(world, readings, line, room));
        }
        readings.ratio(WAITING_SHARE, self.waiting.len() as f64, world.len() as f64);
    }

    /// Lets in as many of a line as there is room for, and gives them.
    fn serve(
        &mut self,
        world: &World,
        readings: &mut Readings,
        mut line: Vec<Slot>,
        room: usize,
    ) -> Vec<Slot> {
        let room = room.min(line.len());
        if (1..line.len()).contains(&room) {
            line.select_nth_unstable_by_key(room, |&slot| {
                (self.since[slot as usize], world.ids()[slot as usize])
            });
        }
        self.waiting.extend(line.drain(room..));
        self.admitted.extend(&line);
        let waited = line
            .iter()
            .map(|&slot| world.tick() - std::mem::replace(&mut self.since[slot as usize], PLAYING));
        readings.ratio(LOGIN_WAIT_MEAN_S, waited.sum::<u64>() as f64 / world.tick_hz(), room as f64);
        line
    }

    pub(super) fn waiting_share(&self) -> f64 {
        ratio(self.waiting.len() as f64, self.since.len() as f64)
    }

    pub(super) fn is_waiting(&self, slot: Slot) -> bool {
        self.since[slot as usize] != PLAYING
    }

    /// The players of this tick that were not in the game before it.
    pub(super) fn outsiders(&self, world: &World) -> HashSet<PlayerId> {
        let online = self.waiting.iter().chain(&self.admitted).map(|&slot| world.ids()[slot as usize]);
        online.chain(self.gave_up.iter().copied()).collect()
    }

    /// Takes those that still wait out of the game. Layers are already assigned.
    pub(super) fn gate(&self, world: &World, assignment: &mut Assignment) {
        assignment.gated_sends.clear();
        if !self.waiting.is_empty() {
            assignment.layer.resize(world.len(), 0);
            assignment.gated_sends.extend_from_slice(world.sends());
        }
        for &slot in &self.waiting {
            (assignment.layer[slot as usize], assignment.gated_sends[slot as usize]) =
                (Assignment::WAITING, 0);
        }
    }
}

/// The servers that have room, each in turn until it is full.
fn deal(rooms: Vec<usize>) -> impl Iterator<Item = HostId> {
    let mut rooms: VecDeque<(HostId, usize)> = (0..).zip(rooms).filter(|&(_, room)| room > 0).collect();
    std::iter::from_fn(move || {
        let (server, room) = rooms.pop_front()?;
        rooms.extend((room > 1).then_some((server, room - 1)));
        Some(server)
    })
}
