//! How a tick changed the players' slots, so that other stages can keep columns of their own in step.

use rayon::prelude::*;

use crate::hex::Cell;

/// A player's place in the columns. Slots are dense, and change as players come, go and are re-sorted.
pub(crate) type Slot = u32;

pub(crate) const NO_SLOT: Slot = Slot::MAX;

/// A player's identity for one stay. It is never used again.
pub(crate) type PlayerId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Departure {
    /// Its slot in the tick before.
    pub slot: Slot,
    pub id: PlayerId,
    /// Its cell in the tick before.
    pub cell: Cell,
    /// It vanished without a word.
    pub crashed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Crossing {
    pub slot: Slot,
    pub from: Cell,
}

/// The order of every list is the same at any thread count.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits {
    pub departed: Vec<Departure>,
    /// First step: `(to, from)` copies that close the gaps which departures leave.
    pub fills: Vec<(Slot, Slot)>,
    /// Second step: slots from here on are dropped, and arrivals follow.
    pub kept: usize,
    /// Players online now.
    pub len: usize,
    /// Third step, unless empty: slot `i` takes what was in slot `order[i]`.
    pub order: Vec<Slot>,
    /// The final slots of the players that joined.
    pub arrived: Vec<Slot>,
    /// Players that were online before and are now in another cell, by final slot.
    pub crossed: Vec<Crossing>,
}

impl Edits {
    /// Begins a tick's edits from its departures, which are in slot order: the last players fill the gaps.
    pub(super) fn close_gaps(&mut self, len_before: usize, arrivals: usize) {
        self.kept = len_before - self.departed.len();
        self.len = self.kept + arrivals;
        let (gaps, beyond) =
            self.departed.split_at(self.departed.partition_point(|gone| (gone.slot as usize) < self.kept));
        let mut beyond = beyond.iter().peekable();
        let movers = (self.kept as Slot..).filter(|&slot| beyond.next_if(|gone| gone.slot == slot).is_none());
        self.fills.clear();
        self.fills.extend(gaps.iter().map(|gone| gone.slot).zip(movers));
        self.order = Vec::new();
        self.arrived = (self.kept as Slot..self.len as Slot).collect();
    }

    /// Whether every slot holds the player that it held in the tick before.
    pub(crate) fn keeps_slots(&self) -> bool {
        self.departed.is_empty() && self.arrived.is_empty() && self.order.is_empty()
    }

    /// By slot of the tick before: the same player's slot now, or [`NO_SLOT`] if it has gone.
    pub(crate) fn new_slots(&self) -> Vec<Slot> {
        let len_before = self.kept + self.departed.len();
        let mut was: Vec<Slot> = (0..len_before as Slot).collect();
        self.apply(&mut was, NO_SLOT);
        Self::invert(&was, len_before)
    }

    /// Takes a few slots of the last tick to this one, without touching every player. Those that left become `None`.
    pub(crate) fn follow(&self, slots: &mut [Option<Slot>]) {
        for slot in slots.iter_mut() {
            let has_left = |old: &Slot| self.departed.binary_search_by_key(old, |gone| gone.slot).is_ok();
            let moved = |old: Slot| {
                self.fills.binary_search_by_key(&old, |fill| fill.1).map_or(old, |at| self.fills[at].0)
            };
            *slot = slot.filter(|old| !has_left(old)).map(moved);
        }
        if self.order.is_empty() {
            return;
        }
        let mut is_wanted = vec![0_u64; self.len.div_ceil(64)];
        slots.iter().flatten().for_each(|&old| is_wanted[old as usize / 64] |= 1 << (old % 64));
        let moves = self
            .order
            .iter()
            .copied()
            .zip(0..)
            .filter(|(old, _)| is_wanted[*old as usize / 64] >> (old % 64) & 1 == 1);
        let moves: hashbrown::HashMap<Slot, Slot> = moves.collect();
        slots.iter_mut().flatten().for_each(|slot| *slot = moves[slot]);
    }

    /// From each slot's earlier slot to each earlier slot's present one. [`NO_SLOT`] stands for none in both.
    pub(crate) fn invert(was: &[Slot], len_before: usize) -> Vec<Slot> {
        let mut is_now = vec![NO_SLOT; len_before];
        (0..)
            .zip(was)
            .filter(|&(_, &old)| old != NO_SLOT)
            .for_each(|(slot, &old)| is_now[old as usize] = slot);
        is_now
    }

    /// Brings a column from the last tick's slots to this tick's. Arrivals get `fresh`.
    pub(crate) fn apply<T: Copy + Send + Sync>(&self, column: &mut Vec<T>, fresh: T) {
        for &(to, from) in &self.fills {
            column[to as usize] = column[from as usize];
        }
        column.truncate(self.kept);
        column.resize(self.len, fresh);
        if !self.order.is_empty() {
            *column =
                self.order.par_iter().with_min_len(1 << 14).map(|&from| column[from as usize]).collect();
        }
    }
}
