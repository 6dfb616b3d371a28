//! The fewest moves that keep every host under capacity, for one who knows the future.
//!
//! Whole cells move, just after a report, and hand off the players then in them. Borders cost nothing. Moves off a
//! host that is down, and onto one that has just come back, are free.

use crate::hex::Cell;
use crate::hosting::{LoadView, RegionId};

/// The most assignments times cells, for each report, that the exact search takes on.
const MOST_STEPS: f64 = 1e6;

/// The answer, in players moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fewest {
    Exactly(f64),
    AtLeast(f64),
    /// At some report no assignment fits.
    Impossible,
}

/// Takes in the reports of a run in which nothing is moved.
pub(crate) struct Future {
    /// By cell: its first owner, and the fewest players that it has had so far.
    owners: Vec<RegionId>,
    fewest_players: Vec<f64>,
    /// By region: the most that it has had to give away so far, and whether it has been down.
    needs: Vec<f64>,
    has_failed: Vec<bool>,
    was_open: Vec<bool>,
    has_fitted: bool,
    /// In a tiny world, by assignment: the fewest moves that lead to it. A cell's owner is one digit of the index.
    costs: Option<Vec<f64>>,
}

impl Future {
    /// A divided cell starts with the owner of its first patch.
    pub(crate) fn new(start: &LoadView) -> Self {
        let (cells, regions) = (start.grid.cells(), start.regions.len());
        let owner = |cell| start.patches[start.patches_in(cell)].first().map_or(0, |patch| patch.region);
        let owners: Vec<RegionId> = (0..cells as Cell).map(owner).collect();
        let assignments = libm::pow(regions as f64, cells as f64);
        let costs = (assignments * cells as f64 <= MOST_STEPS).then(|| {
            let mut costs = vec![f64::INFINITY; assignments.round() as usize];
            costs[owners.iter().rfold(0, |index, &owner| index * regions + owner as usize)] = 0.0;
            costs
        });
        Self {
            owners,
            fewest_players: vec![f64::INFINITY; cells],
            needs: vec![0.0; regions],
            has_failed: vec![false; regions],
            was_open: start.regions.iter().map(|region| region.is_open()).collect(),
            has_fitted: true,
            costs,
        }
    }

    /// Moves may be made on every report, but only those that are `scored` must fit.
    pub(crate) fn add(&mut self, view: &LoadView, is_scored: bool) {
        let (mut loads, mut players) = (vec![0.0; self.owners.len()], vec![0.0; self.owners.len()]);
        for patch in &view.patches {
            loads[patch.cell as usize] += patch.load;
            players[patch.cell as usize] += f64::from(patch.players);
        }
        self.fewest_players.iter_mut().zip(&players).for_each(|(fewest, now)| *fewest = now.min(*fewest));
        for (id, region) in view.regions.iter().enumerate() {
            self.has_failed[id] |= !region.is_open();
            // A host that comes back may take any cell for nothing, so what the others must give away stands.
            if region.is_open() && !self.was_open[id] {
                self.has_failed.fill(true);
            }
        }
        if is_scored {
            self.has_fitted &= loads.iter().sum::<f64>() <= view.regions.iter().map(|it| it.capacity).sum();
            self.raise_needs(view, &loads);
        }
        self.search(view, &players, is_scored.then_some(&loads));
        self.was_open = view.regions.iter().map(|region| region.is_open()).collect();
    }

    /// A host must have given away enough of its first cells to fit now. It is allowed the cells with most load for
    /// their players, each at its emptiest moment so far, and a fraction of the last.
    fn raise_needs(&mut self, view: &LoadView, loads: &[f64]) {
        let mut excess: Vec<f64> = view.regions.iter().map(|region| -region.capacity).collect();
        self.owners.iter().zip(loads).for_each(|(&owner, load)| excess[owner as usize] += load);
        let is_wanted = |&cell: &usize| {
            let owner = self.owners[cell] as usize;
            loads[cell] > 0.0 && excess[owner] > 0.0 && !self.has_failed[owner]
        };
        let mut cells: Vec<usize> = (0..loads.len()).filter(is_wanted).collect();
        let price = |cell: usize| self.fewest_players[cell] / loads[cell];
        cells.sort_by(|&a, &b| price(a).total_cmp(&price(b)));
        let mut needs = vec![0.0; excess.len()];
        for cell in cells {
            let owner = self.owners[cell] as usize;
            let given = loads[cell].min(excess[owner]);
            excess[owner] -= given;
            needs[owner] += given * price(cell);
        }
        self.needs.iter_mut().zip(needs).for_each(|(most, now)| *most = now.max(*most));
    }

    /// Dynamic programming over all assignments. Each cell's move has its own price, so they are tried in turn.
    fn search(&mut self, view: &LoadView, players: &[f64], loads: Option<&Vec<f64>>) {
        let (Some(costs), regions) = (&mut self.costs, view.regions.len()) else { return };
        let is_free = |from: usize, to: usize| {
            from == to || !view.regions[from].is_open() || view.regions[to].is_open() && !self.was_open[to]
        };
        let mut stride = 1;
        for &price in players {
            let before = costs.clone();
            for (index, cost) in costs.iter_mut().enumerate() {
                let to = index / stride % regions;
                let by_way_of = |from: usize| {
                    before[index - to * stride + from * stride] + if is_free(from, to) { 0.0 } else { price }
                };
                *cost = (0..regions).map(by_way_of).fold(f64::INFINITY, f64::min);
            }
            stride *= regions;
        }
        let (Some(loads), mut room) = (loads, Vec::new()) else { return };
        for (mut index, cost) in costs.iter_mut().enumerate() {
            room.clear();
            room.extend(view.regions.iter().map(|region| region.capacity));
            for load in loads {
                room[index % regions] -= load;
                index /= regions;
            }
            *cost = if room.iter().all(|&room| room >= 0.0) { *cost } else { f64::INFINITY };
        }
    }

    pub(crate) fn fewest(&self) -> Fewest {
        let exact = self.costs.as_ref().map(|costs| costs.iter().copied().fold(f64::INFINITY, f64::min));
        match exact {
            _ if !self.has_fitted => Fewest::Impossible,
            Some(f64::INFINITY) => Fewest::Impossible,
            Some(moves) => Fewest::Exactly(moves),
            None => Fewest::AtLeast((self.needs.iter().sum::<f64>() - 1e-9).ceil().max(0.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hex::HexGrid;
    use crate::hosting::Patch;
    use crate::random::Purpose;

    const CELLS: usize = 4;

    /// Each player's load is 1. Cells 0 and 1 are the first host's.
    fn view(players: [u32; CELLS], capacities: [f64; 2]) -> LoadView {
        let grid = HexGrid::new([1.0, 1.0], 1.0).unwrap();
        assert_eq!(grid.cells(), CELLS);
        let patch = |(cell, players)| Patch {
            cell,
            region: cell / 2,
            players,
            load: f64::from(players),
            ..Patch::default()
        };
        LoadView::new(grid, capacities.into_iter(), (0..).zip(players).map(patch).collect())
    }

    fn future(views: &[LoadView], is_exact: bool) -> Fewest {
        let mut future = Future::new(&views[0]);
        future.costs.take_if(|_| !is_exact);
        views.iter().for_each(|view| future.add(view, true));
        future.fewest()
    }

    /// Tries every sequence of assignments.
    fn brute_force(views: &[LoadView], before: usize) -> f64 {
        let Some((view, rest)) = views.split_first() else { return 0.0 };
        let sum = |cells: usize| {
            (0..CELLS).filter(|at| cells >> at & 1 == 1).map(|at| view.patches[at].load).sum::<f64>()
        };
        let fits = |&second: &usize| {
            sum(!second) <= view.regions[0].capacity && sum(second) <= view.regions[1].capacity
        };
        (0..1 << CELLS)
            .filter(fits)
            .map(|now| sum(now ^ before) + brute_force(rest, now))
            .fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn a_cell_is_moved_at_its_emptiest_before_the_crowd_comes() {
        let views = [[3, 4, 1, 1], [2, 4, 1, 1], [7, 7, 1, 1]].map(|players| view(players, [10.0; 2]));
        assert_eq!(future(&views, true), Fewest::Exactly(2.0));
        // Four sevenths of that cell would do.
        assert_eq!(future(&views, false), Fewest::AtLeast(2.0));
        assert_eq!(future(&[view([11, 11, 0, 0], [10.0; 2])], false), Fewest::Impossible);
    }

    #[test]
    fn a_failure_and_a_repair_cost_nothing() {
        let views = [view([2; 4], [10.0; 2]), view([2; 4], [0.0, 10.0]), view([4; 4], [10.0; 2])];
        assert_eq!([true, false].map(|it| future(&views, it)), [Fewest::Exactly(0.0), Fewest::AtLeast(0.0)]);
    }

    #[test]
    fn the_search_equals_brute_force_and_the_bound_is_never_above_it() {
        let (draws, mut bounds_above_zero) = (Purpose::named("futures"), 0);
        for case in 0..200 {
            let players =
                |at: u64| std::array::from_fn(|cell| 1 + (draws.bits(case, at, cell as u64) % 7) as u32);
            let views: Vec<_> = (0..4).map(|at| view(players(at), [9.0, 13.0])).collect();
            let fewest = brute_force(&views, 0b1100);
            let wanted = if fewest.is_finite() { Fewest::Exactly(fewest) } else { Fewest::Impossible };
            assert_eq!(future(&views, true), wanted, "case {case}");
            if let Fewest::AtLeast(bound) = future(&views, false) {
                assert!(bound <= fewest, "case {case}: {bound} above {fewest}");
                bounds_above_zero += u32::from(bound > 0.0);
            }
        }
        assert!(bounds_above_zero > 50);
    }
}
