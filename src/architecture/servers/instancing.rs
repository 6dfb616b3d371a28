//! Further copies of crowded cells, each with a cap on its players.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::parties::forget_absent;
use super::stalls::Stalls;
use crate::architecture::regions::Admissions;
use crate::hex::Cell;
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::EXTRA_COPIES_MEAN;
use crate::validate::{Checked, within};
use crate::world::{Slot, World};

/// What a full cell does with one more player.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Instancing {
    /// It opens a sealed copy, whose players see only each other.
    Instances(Instances),
    /// It opens its next layer, whose players see those on the same layer of the cells around.
    Layers(Layers),
}

/// Sealed copies of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Instances {
    /// The most players in one copy of a cell.
    pub cap: u32,
    /// Whether a player joins the copy that its party last entered in that cell, if it has room.
    pub keep_parties: bool,
    /// The pause on walking into or out of a sealed copy.
    pub loading_s: f64,
}

/// Layers that run on from cell to cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Layers {
    /// The most players on one layer of a cell.
    pub cap: u32,
    /// Whether a player joins the layer that its party last entered in that cell, if it has room.
    pub keep_parties: bool,
}

impl Default for Instances {
    fn default() -> Self {
        let Layers { cap, keep_parties } = Layers::default();
        Self { cap, keep_parties, loading_s: 1.0 }
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self { cap: 100, keep_parties: true }
    }
}

impl Instancing {
    /// The settings of either kind; layers load at once.
    fn rules(self) -> Instances {
        match self {
            Self::Instances(instances) => instances,
            Self::Layers(Layers { cap, keep_parties }) => Instances { cap, keep_parties, loading_s: 0.0 },
        }
    }

    pub(super) fn validate(self) -> Checked {
        within("cap", self.rules().cap, 1, u32::MAX)?;
        within("loading_s", self.rules().loading_s, 0.0, 1e4)
    }
}

/// The players in a cell's copies beyond the first.
#[derive(Default)]
struct Overflow {
    players: Vec<u32>,
    /// The layer of each that has players.
    layers: Vec<u32>,
    /// None before this one has room.
    first_with_room: usize,
}

/// Which copy of its cell each player is in. Copy 0 is the open world.
pub(super) struct Copies {
    rules: Instances,
    pub are_sealed: bool,
    /// By slot.
    pub copy: Vec<u32>,
    /// By slot: 0 in a first copy, and otherwise a number that no other copy of any cell has now.
    pub sealed_layer: Vec<u32>,
    /// Interest's index grows with the highest layer, so those of emptied copies are used again.
    free_layers: Vec<u32>,
    /// The copies beyond the first that have players.
    pub extra: u32,
    /// By cell.
    in_first: Vec<u32>,
    /// By slot: it is in some copy, as a player in a login queue is not.
    is_in: Vec<bool>,
    overflow: HashMap<Cell, Overflow>,
    /// Where each party's last member went, if that was beyond a first copy.
    parties: HashMap<u32, (Cell, u32)>,
}

impl Copies {
    pub(super) fn new(instancing: Instancing, world: &World) -> Self {
        let (copy, sealed_layer, free_layers, is_in, overflow, parties) = Default::default();
        let (rules, are_sealed) = (instancing.rules(), matches!(instancing, Instancing::Instances(_)));
        Self {
            rules,
            are_sealed,
            copy,
            sealed_layer,
            free_layers,
            extra: 0,
            in_first: vec![0; world.grid().cells()],
            is_in,
            overflow,
            parties,
        }
    }

    /// Follows the players that left, changed cell or joined.
    pub(super) fn follow(
        &mut self,
        world: &World,
        readings: &mut Readings,
        entering: &[Slot],
        stalls: &mut Stalls,
    ) {
        let edits = world.edits();
        for gone in &edits.departed {
            if self.is_in[gone.slot as usize] {
                self.leave(gone.cell, self.copy[gone.slot as usize]);
            }
        }
        edits.apply(&mut self.copy, 0);
        edits.apply(&mut self.sealed_layer, 0);
        edits.apply(&mut self.is_in, false);
        let crossed: Vec<_> =
            edits.crossed.iter().filter(|crossing| self.is_in[crossing.slot as usize]).collect();
        crossed.iter().for_each(|crossing| self.leave(crossing.from, self.copy[crossing.slot as usize]));
        let crossed: Vec<Slot> = crossed.iter().map(|crossing| crossing.slot).collect();
        for slot in Admissions::queue(world, &crossed) {
            let before = self.copy[slot as usize];
            self.enter(world, slot);
            if self.rules.loading_s > 0.0 && before.max(self.copy[slot as usize]) > 0 {
                stalls.hold(world.ids()[slot as usize], world.time_s() + self.rules.loading_s);
            }
        }
        Admissions::queue(world, entering).into_iter().for_each(|slot| self.enter(world, slot));
        forget_absent(&mut self.parties, world);
        readings.ratio(EXTRA_COPIES_MEAN, self.extra.into(), 1.0);
    }

    fn leave(&mut self, cell: Cell, copy: u32) {
        let Some(at) = (copy as usize).checked_sub(1) else { return self.in_first[cell as usize] -= 1 };
        let Some(overflow) = self.overflow.get_mut(&cell) else { return };
        overflow.players[at] -= 1;
        overflow.first_with_room = overflow.first_with_room.min(at);
        if overflow.players[at] == 0 {
            self.extra -= 1;
            self.free_layers.push(overflow.layers[at]);
        }
    }

    /// A player joins its party, or stays on its layer if that is open here, or takes the first copy with room.
    fn enter(&mut self, world: &World, slot: Slot) {
        let (at, cap) = (slot as usize, self.rules.cap);
        self.is_in[at] = true;
        let (cell, party) =
            (world.cells()[at], world.party_of(world.ids()[at]).filter(|_| self.rules.keep_parties));
        let with_party = party.and_then(|party| self.parties.get(&party)).filter(|went| went.0 == cell);
        let wishes =
            [with_party.map(|went| went.1), Some(self.copy[at]).filter(|&copy| copy > 0 && !self.are_sealed)];
        let has_room = |&copy: &u32| {
            let players =
                self.overflow.get(&cell).and_then(|overflow| overflow.players.get(copy as usize - 1));
            players.is_some_and(|players| (1..cap).contains(players))
        };
        let wish = wishes.into_iter().flatten().find(has_room);
        if wish.is_none() && self.in_first[cell as usize] < cap {
            self.in_first[cell as usize] += 1;
            (self.copy[at], self.sealed_layer[at]) = (0, 0);
            party.into_iter().for_each(|party| _ = self.parties.remove(&party));
            return;
        }
        let Overflow { players, layers, first_with_room } = self.overflow.entry(cell).or_default();
        while players.get(*first_with_room) == Some(&cap) {
            *first_with_room += 1;
        }
        let index = wish.map_or(*first_with_room, |copy| copy as usize - 1);
        players.resize(players.len().max(index + 1), 0);
        layers.resize(players.len(), 0);
        if players[index] == 0 {
            self.extra += 1;
            layers[index] = self.free_layers.pop().unwrap_or(self.extra);
        }
        players[index] += 1;
        (self.copy[at], self.sealed_layer[at]) = (index as u32 + 1, layers[index]);
        self.parties.extend(party.map(|party| (party, (cell, self.copy[at]))));
    }
}
