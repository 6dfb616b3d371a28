//! How often the members of a party cannot see each other.

use hashbrown::{HashMap, HashSet};

use crate::architecture::regions::slots_where;
use crate::hosting::Assignment;
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::PARTY_SEPARATED_SHARE;
use crate::random::fold;
use crate::world::World;

/// In a larger world, whole parties are sampled so that about this many players are watched.
const WATCHED_PLAYERS: u64 = 20_000;
const UNWATCHED: u32 = u32::MAX;

/// Drops from a table by party those with nobody online, once they must be the greater part of it.
pub(super) fn forget_absent<T>(table: &mut HashMap<u32, T>, world: &World) {
    if table.len() > 2 * world.len() {
        let online: HashSet<u32> = world.ids().iter().filter_map(|&id| world.party_of(id)).collect();
        table.retain(|party, _| online.contains(party));
    }
}

#[derive(Default)]
pub(super) struct PartyWatch {
    /// By slot. Empty until a watched party appears.
    party: Vec<u32>,
}

impl PartyWatch {
    pub(super) fn record(&mut self, world: &World, assignment: &Assignment, readings: &mut Readings) {
        if !self.party.is_empty() {
            world.edits().apply(&mut self.party, UNWATCHED);
        }
        let one_in = world.nominal_players().div_ceil(WATCHED_PLAYERS).max(1);
        for &slot in &world.edits().arrived {
            let party = world.party_of(world.ids()[slot as usize]);
            if let Some(party) = party.filter(|&party| fold(0, party.into()).is_multiple_of(one_in)) {
                self.party.resize(world.len(), UNWATCHED);
                self.party[slot as usize] = party;
            }
        }
        let member =
            |slot| (self.party[slot as usize], assignment.layer.get(slot as usize).copied().unwrap_or(0));
        let mut members: Vec<_> =
            slots_where(&self.party, |party| party != UNWATCHED).into_iter().map(member).collect();
        members.retain(|member| member.1 != Assignment::WAITING);
        members.sort_unstable();
        for party in members.chunk_by(|a, b| a.0 == b.0) {
            if let [first, .., last] = party {
                readings.ratio(PARTY_SEPARATED_SHARE, f64::from(first != last), 1.0);
            }
        }
    }
}
