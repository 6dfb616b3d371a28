//! Players that are kept from sending and hearing for a while, by something other than a plain handoff.

use hashbrown::HashMap;

use crate::hosting::Path;
use crate::world::{PlayerId, World};

#[derive(Default)]
pub(super) struct Stalls {
    until_s: HashMap<PlayerId, f64>,
}

impl Stalls {
    /// Forgets the stalls that are over, and the players that have gone.
    pub(super) fn follow(&mut self, world: &World) {
        if !self.until_s.is_empty() {
            self.until_s.retain(|_, until_s| *until_s > world.time_s());
            world.edits().departed.iter().for_each(|gone| _ = self.until_s.remove(&gone.id));
        }
    }

    /// A longer stall that the player already has goes on.
    pub(super) fn hold(&mut self, id: PlayerId, until_s: f64) {
        let known_s = self.until_s.entry(id).or_insert(until_s);
        *known_s = known_s.max(until_s);
    }

    /// How long a player still has to wait at some moment.
    pub(super) fn left_s(&self, id: PlayerId, moment_s: f64) -> f64 {
        self.until_s.get(&id).map_or(0.0, |until_s| (until_s - moment_s).max(0.0))
    }

    /// Marks as lost the sampled deliveries from and to stalled players.
    pub(super) fn drop_paths(&self, world: &World, paths: &mut [Path]) {
        if self.until_s.is_empty() {
            return;
        }
        for path in paths {
            let is_stalled = |slot| self.left_s(world.ids()[slot as usize], path.moment_s) > 0.0;
            let is_lost = is_stalled(path.sender) || is_stalled(path.receiver);
            path.lost |= is_lost;
        }
    }
}
