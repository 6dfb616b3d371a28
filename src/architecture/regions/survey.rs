//! Measuring the load of every patch, for a load report.

use std::ops::Range;

use rayon::prelude::*;

use super::{ALL_RANKS, Territory, rank};
use crate::hex::Cell;
use crate::hosting::{Assignment, Audiences, Patch, Prices, RegionId, Resources, Tally, merge_tallies};
use crate::world::World;

/// Players in one task, and the fewest patches.
const CHUNK: usize = 1 << 15;
const PATCHES: usize = 4096;
/// A patch is shown in pieces if its load is above this share of the smallest capacity.
const LARGEST_SHARE: f64 = 0.125;

/// The unit of load.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Measure {
    Players,
    /// The share of this machine's capacity, in the resource of which all the players need the largest share.
    Work {
        prices: Prices,
        reference: Resources,
        /// The share of it that a player takes however little it does, where logins are capped.
        seat: f64,
    },
}

/// A load report.
pub(super) struct Survey {
    pub patches: Vec<Patch>,
    /// The ranks that each patch holds.
    pub ranks: Vec<Range<u64>>,
    pub copy_load: f64,
}

/// What a survey looks at.
pub(super) struct Surveyor<'a> {
    pub world: &'a World,
    pub territory: &'a Territory,
    /// Not needed where load is in players.
    pub audiences: Option<&'a Audiences>,
    /// The mean of each player since the last report. One tick's sends alone would be mostly noise.
    pub updates_per_s: f64,
    pub measure: Measure,
    pub capacities: &'a [f64],
    /// By cell, if there are entities beside players.
    pub entity_loads: &'a [Resources],
}

impl Surveyor<'_> {
    pub(super) fn survey(&self) -> Survey {
        let parts = |cell: Cell| {
            let (atlas, presence) = (&self.territory.atlas, &self.territory.presence);
            let by_player = if atlas.is_none() { presence.of(cell) } else { &[] };
            let by_place = atlas.iter().flat_map(move |atlas| atlas.parts(cell));
            let parts = by_place.chain(by_player.iter().map(|share| (ALL_RANKS, share.0)));
            parts.map(move |(ranks, region)| (Patch { cell, region, ..Patch::default() }, ranks))
        };
        let cells = (0..self.world.grid().cells() as Cell).into_par_iter().with_min_len(PATCHES);
        let (patches, ranks) = cells.flat_map_iter(parts).unzip();
        let mut survey = Survey { patches, ranks, copy_load: 0.0 };
        self.weigh(&mut survey);
        // A super-peer's region is a place of a few cells. Pieces of those would scatter it, a little with every move.
        if matches!(self.measure, Measure::Work { .. }) && self.divide(&mut survey) {
            self.weigh(&mut survey);
        }
        survey
    }

    /// Players, their audiences and their copies, by patch, as they would be with nobody in a login queue.
    fn count(&self, survey: &Survey) -> Vec<[u64; 3]> {
        let (world, by_player) = (self.world, self.territory.atlas.is_none());
        let mut starts = vec![0_u32; world.grid().cells() + 1];
        survey.patches.iter().for_each(|patch| starts[patch.cell as usize + 1] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        // Within a cell, patches are in the order of this key.
        let key = |region: RegionId, rank: u64| if by_player { u64::from(region) << 32 | rank } else { rank };
        let keys: Vec<u64> = survey
            .patches
            .iter()
            .zip(&survey.ranks)
            .map(|(patch, ranks)| key(patch.region, ranks.start))
            .collect();
        let patch_of = |slot: usize, cell: Cell| {
            let (first, end) = (starts[cell as usize], starts[cell as usize + 1]);
            if end - first <= 1 {
                return first;
            }
            let own = key(self.territory.assignment.host[slot], rank(world.ids()[slot]));
            first + keys[first as usize + 1..end as usize].partition_point(|&key| key <= own) as u32
        };
        let count_chunk = |(number, cells): (usize, &[Cell])| {
            let mut tally = Tally::new();
            for (slot, &cell) in (number * CHUNK..).zip(cells) {
                let counts = self
                    .audiences
                    .map_or([0; 2], |audiences| [audiences.audience[slot], audiences.copies[slot]]);
                let waits = self.territory.assignment.layer.get(slot) == Some(&Assignment::WAITING);
                tally.add(patch_of(slot, cell), [1, counts[0].into(), counts[1].into(), waits.into()]);
            }
            tally.finish()
        };
        let mut counts = vec![[0; 4]; survey.patches.len()];
        let found: Vec<_> =
            world.cells().par_chunks(CHUNK).enumerate().with_max_len(1).map(count_chunk).collect();
        merge_tallies(&mut counts, found.iter(), |sums, found| {
            *sums = std::array::from_fn(|at| sums[at] + found[at])
        });
        // Each waiting player would both hear and be heard like those in the game around it.
        let with_waiting = |[players, audience, copies, waiting]: [u64; 4]| match waiting {
            0 => [players, audience, copies],
            _ => {
                let scale = players as f64 / (players - waiting).max(1) as f64;
                [players, (audience as f64 * scale * scale) as u64, copies]
            }
        };
        counts.into_iter().map(with_waiting).collect()
    }

    fn weigh(&self, survey: &mut Survey) {
        let mut counts = self.count(survey);
        if !self.territory.is_apart.is_empty() {
            counts
                .iter_mut()
                .zip(&survey.patches)
                .filter(|it| self.territory.lies_apart(it.1.cell))
                .for_each(|it| *it.0 = [0; 3]);
        }
        let ([player, listener, copy], of_entities) = self.loads_each(&counts);
        let seat = if let Measure::Work { seat, .. } = self.measure { seat } else { 0.0 };
        survey.copy_load = if self.updates_per_s > 0.0 { copy / self.updates_per_s } else { 0.0 };
        let (presence, by_player) = (&self.territory.presence, self.territory.atlas.is_none());
        (&mut survey.patches, &survey.ranks, counts).into_par_iter().with_min_len(PATCHES).for_each(
            |(patch, ranks, [players, audience, copies])| {
                patch.players = players as u32;
                patch.updates_per_s = players as f64 * self.updates_per_s;
                patch.load =
                    (players as f64 * player + audience as f64 * listener).max(players as f64 * seat);
                patch.border_load = copies as f64 * copy;
                if let Some(load) = self.entity_loads.get(patch.cell as usize) {
                    let share = match by_player {
                        true => players as f64 / f64::from(presence.players(patch.cell).max(1)),
                        false => (ranks.end - ranks.start) as f64 / ALL_RANKS.end as f64,
                    };
                    patch.load +=
                        share * of_entities.iter().zip(load).map(|(each, load)| each * load).sum::<f64>();
                }
            },
        );
    }

    /// The load of a player, of one more in its audience, and of one more host that needs its updates. Also
    /// that of a unit of each resource, which is 0 for all but the scarcest.
    fn loads_each(&self, counts: &[[u64; 3]]) -> ([f64; 3], Resources) {
        let Measure::Work { prices, reference, .. } = self.measure else {
            return ([1.0, 0.0, 0.0], [0.0; 3]);
        };
        let (rate, totals) =
            (self.updates_per_s, [0, 1, 2].map(|at| counts.iter().map(|count| count[at]).sum::<u64>()));
        let heard_hz = prices.heard_hz.map_or(rate, |[least, most]| rate.clamp(least, most));
        let loads = [0, 1, 2].map(|resource| {
            let player = prices.player_second[resource] + rate * prices.update_in[resource];
            let copy = prices.copy_out[resource] + prices.update_in[resource];
            [player, heard_hz * prices.delivery[resource], rate * copy].map(|need| need / reference[resource])
        });
        let total = |resource: usize| {
            let of_players: f64 =
                loads[resource].iter().zip(totals).map(|(each, count)| each * count as f64).sum();
            of_players
                + self.entity_loads.iter().map(|load| load[resource]).sum::<f64>() / reference[resource]
        };
        let (_, scarcest) =
            (0..3).map(|at| (total(at), at)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        (loads[scarcest], std::array::from_fn(|at| if at == scarcest { 1.0 / reference[at] } else { 0.0 }))
    }

    /// Cuts heavy patches into pieces, at multiples of a power of two so that later cuts line up with earlier ones.
    fn divide(&self, survey: &mut Survey) -> bool {
        let smallest =
            self.capacities.iter().copied().filter(|&capacity| capacity > 0.0).fold(f64::INFINITY, f64::min);
        // Finer pieces are of no use to a pool that is overloaded as a whole, and there would be one for each player.
        let load: f64 = survey.patches.iter().map(Patch::total_load).sum();
        let smallest = smallest * (load / self.capacities.iter().sum::<f64>()).max(1.0);
        let pieces = |patch: &Patch| {
            ((patch.total_load() / (LARGEST_SHARE * smallest)).ceil() as u64).min(patch.players.into())
        };
        if survey.patches.par_iter().with_min_len(PATCHES).all(|patch| pieces(patch) <= 1) {
            return false;
        }
        let cut = |(&patch, &Range { start, end }): (&Patch, &Range<u64>)| {
            let pieces = pieces(&patch);
            let step = if pieces <= 1 { ALL_RANKS.end } else { 1 << ((end - start) / pieces).max(1).ilog2() };
            let from = move |start: u64| (start < end).then(|| start..end.min((start | (step - 1)) + 1));
            std::iter::successors(from(start), move |last| from(last.end)).map(move |ranks| (patch, ranks))
        };
        let whole = (&survey.patches, &survey.ranks).into_par_iter().with_min_len(PATCHES);
        (survey.patches, survey.ranks) = whole.flat_map_iter(cut).unzip();
        true
    }
}
