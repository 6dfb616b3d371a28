//! Shortest paths to one tile from all within some distance of it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::terrain::{Exit, Terrain, TileId};
use crate::block::places;

/// A distance, in whole numbers so that equal paths tie exactly. 577/408 is √2 to two parts in a million.
pub(super) type Cost = u32;
pub(super) const STRAIGHT: Cost = 408;
pub(super) const DIAGONAL: Cost = 577;
pub(super) const FAR: Cost = Cost::MAX;
/// No portal costs this little, so that everything within it of a tile lies around that tile.
pub(super) const NEAR: Cost = 4 * STRAIGHT;
const MOST_PORTAL_COST: f64 = 1.6e7;
/// The speed at which a portal's wait is weighed against a walk.
pub(super) const USUAL_SPEED_MPS: f64 = 5.0;

/// A bit for each direction that begins a shortest path, or one of these.
pub(super) type Ways = u8;
pub(super) const OUT_OF_REACH: Ways = 0;
pub(super) const HERE_OR_BY_PORTAL: Ways = Ways::MAX;

/// Tiles are kept in squares of this side, each a cache line.
const SIDE: u32 = 8;

thread_local! {
    /// By tile. Every cost is `FAR` between searches, so that a search takes time only for what it reaches.
    static SCRATCH: RefCell<(Vec<Cost>, Vec<Ways>)> = RefCell::default();
}

impl Terrain {
    fn cost_of(&self, exit: &Exit) -> Cost {
        let walk = exit.travel_s * USUAL_SPEED_MPS / self.tile_m * f64::from(STRAIGHT);
        (walk.min(MOST_PORTAL_COST) as Cost).max(NEAR + 1)
    }

    /// Dial's search: lowers `costs` to those from `source`, as far as `most`. `reach` gets each tile with its way back and
    /// its cost before, whenever that is lowered or equalled.
    pub(super) fn spread(
        &self,
        source: TileId,
        most: Cost,
        costs: &mut [Cost],
        mut reach: impl FnMut(TileId, Ways, Option<Cost>),
    ) {
        // No step is shorter than a round, so a round's tiles are settled in any order. None is as long as two.
        let (mut rounds, mut by_portal) = ([vec![source], Vec::new(), Vec::new()], BinaryHeap::new());
        reach(source, HERE_OR_BY_PORTAL, Some(std::mem::replace(&mut costs[source as usize], 0)));
        let mut round = 0;
        loop {
            let mut due = std::mem::take(&mut rounds[0]);
            while let Some(&Reverse((_, tile))) = by_portal.peek().filter(|Reverse((at, _))| *at == round) {
                due.push(tile);
                by_portal.pop();
            }
            for tile in due.drain(..) {
                let so_far = costs[tile as usize];
                if so_far / STRAIGHT != round {
                    continue;
                }
                let mut offer = |next: TileId, step: Cost, back: Ways| {
                    let (cost, known) = (so_far.saturating_add(step), costs[next as usize]);
                    if cost > most || cost > known {
                        return None;
                    }
                    reach(next, back, (cost < known).then_some(known));
                    costs[next as usize] = cost;
                    (cost / STRAIGHT < known / STRAIGHT).then_some(cost / STRAIGHT)
                };
                for direction in places(self.moves[tile as usize].into()) {
                    let (next, step) = (self.beside(tile, direction), [STRAIGHT, DIAGONAL][direction % 2]);
                    if let Some(at) = offer(next, step, 1 << (direction ^ 4)) {
                        rounds[(at - round) as usize].push(next);
                    }
                }
                if let Some(exit) = self.portals.get(&tile) {
                    by_portal.extend(
                        offer(exit.to, self.cost_of(exit), HERE_OR_BY_PORTAL)
                            .map(|at| Reverse((at, exit.to))),
                    );
                }
            }
            rounds[0] = due;
            rounds.rotate_left(1);
            round = match by_portal.peek() {
                _ if rounds.iter().any(|tiles| !tiles.is_empty()) => round + 1,
                Some(Reverse((at, _))) => *at,
                None => return,
            };
        }
    }
}

#[derive(Default)]
pub(super) struct Field {
    /// Where each square is in the lists.
    numbers: HashMap<u32, u32>,
    ways: Vec<[Ways; (SIDE * SIDE) as usize]>,
    /// The sum of its tiles' costs, and how many they are.
    costs: Vec<[f32; 2]>,
}

/// A tile's square, and its place in that.
#[inline]
fn place(terrain: &Terrain, [column, row]: [i32; 2]) -> (u32, usize) {
    let [column, row] = [column as u32, row as u32];
    (row / SIDE * terrain.columns + column / SIDE, (row % SIDE * SIDE + column % SIDE) as usize)
}

impl Field {
    pub fn towards(terrain: &Terrain, goal: TileId, most: Cost) -> Self {
        SCRATCH.with_borrow_mut(|(costs, ways)| {
            costs.resize(terrain.tiles.len(), FAR);
            ways.resize(terrain.tiles.len(), OUT_OF_REACH);
            let mut reached = Vec::new();
            terrain.spread(goal, most, costs, |tile, back, before| {
                let ways = &mut ways[tile as usize];
                reached.extend((before == Some(FAR)).then_some(tile));
                if before.is_some() {
                    *ways = back;
                } else if *ways | back != HERE_OR_BY_PORTAL {
                    *ways |= back;
                }
            });
            let mut field = Self::default();
            for tile in reached {
                let (square, at) = place(terrain, terrain.column_row(tile));
                let number = *field.numbers.entry(square).or_insert(field.ways.len() as u32) as usize;
                if number == field.ways.len() {
                    field.ways.push([OUT_OF_REACH; _]);
                    field.costs.push([0.0; 2]);
                }
                field.ways[number][at] = ways[tile as usize];
                field.costs[number][0] += std::mem::replace(&mut costs[tile as usize], FAR) as f32;
                field.costs[number][1] += 1.0;
            }
            field.ways.shrink_to_fit();
            field
        })
    }

    #[inline]
    pub fn ways(&self, terrain: &Terrain, from: [i32; 2]) -> Ways {
        self.reader(terrain)(from)
    }

    /// The same for tile after tile along a line, which mostly stays in one square.
    #[inline]
    pub fn reader(&self, terrain: &Terrain) -> impl FnMut([i32; 2]) -> Ways {
        let mut last = (u32::MAX, &[OUT_OF_REACH; _]);
        move |from| {
            let (square, at) = place(terrain, from);
            if square != last.0 {
                last = (
                    square,
                    self.numbers
                        .get(&square)
                        .map_or(&[OUT_OF_REACH; _], |&number| &self.ways[number as usize]),
                );
            }
            last.1[at]
        }
    }

    /// The mean cost from the tiles around one that it reaches.
    pub fn rough_cost(&self, terrain: &Terrain, from: [i32; 2]) -> f64 {
        let [sum, tiles] = self.costs[self.numbers[&place(terrain, from).0] as usize];
        (sum / tiles).into()
    }
}
