//! Every node's part in every tree.
//!
//! A tree's nodes are scattered over the whole ring, so their duties are listed in runs that fit in the cache. In a
//! large swarm the trees take turns to be listed, and until its next turn a tree's updates go the listed way.

use rayon::prelude::*;

use super::tree::Tree;
use crate::architecture::peers::hosts::Node;
use crate::block::prefetch;
use crate::hex::Cell;

const NODE_BITS: u32 = 13;
const CHILDREN_BITS: u32 = 19;
/// The nodes in a run.
pub(super) const RUN: usize = 1 << NODE_BITS;
/// The tasks among which the trees of one turn are shared.
const MOST_TASKS: usize = 16;

/// One node's part in one tree. From the low bits up: its place in its run, its children, and the cell.
#[derive(Clone, Copy)]
pub(super) struct Duty(u64);

impl Duty {
    #[inline(always)]
    fn new(node: Node, children: u32, cell: Cell) -> Self {
        Self(
            (u64::from(cell) << CHILDREN_BITS | u64::from(children)) << NODE_BITS
                | (u64::from(node) % RUN as u64),
        )
    }

    #[inline(always)]
    pub(super) fn place(self) -> usize {
        self.0 as usize % RUN
    }

    #[inline(always)]
    pub(super) fn children(self) -> u64 {
        (self.0 >> NODE_BITS) % (1 << CHILDREN_BITS)
    }

    #[inline(always)]
    pub(super) fn cell(self) -> Cell {
        (self.0 >> (NODE_BITS + CHILDREN_BITS)) as Cell
    }
}

/// A bit for each node.
pub(super) struct NodeSet(Vec<u64>);

impl NodeSet {
    pub(super) fn new(nodes: usize, members: &[Node]) -> Self {
        let mut words = vec![0; if members.is_empty() { 0 } else { nodes.div_ceil(64) }];
        members.iter().for_each(|&node| words[node as usize / 64] |= 1 << (node % 64));
        Self(words)
    }

    #[inline(always)]
    pub(super) fn has(&self, node: Node) -> bool {
        self.0.get(node as usize / 64).is_some_and(|word| word >> (node % 64) & 1 == 1)
    }
}

/// The duties in one task's trees.
#[derive(Default)]
struct List {
    runs: Vec<Vec<Duty>>,
    /// Those that do not fit in a word: one with very many children, and a coordinator's, which is marked.
    large: Vec<(Node, Cell, u32, bool)>,
}

pub(super) struct Duties {
    /// The lists of each turn's trees.
    turns: Vec<Vec<List>>,
    /// By turn: the nodes that have been put in its trees since they were listed.
    added: Vec<Vec<(Node, Cell)>>,
    cells_in_turn: usize,
}

impl Duties {
    pub(super) fn new(cells: usize, turns: usize) -> Self {
        let cells_in_turn = cells.div_ceil(turns);
        let turns = cells.div_ceil(cells_in_turn);
        Self {
            turns: (0..turns).map(|_| Vec::new()).collect(),
            added: vec![Vec::new(); turns],
            cells_in_turn,
        }
    }

    pub(super) fn list(&mut self, turn: usize, trees: &[Option<Box<Tree>>], occupied: &[Cell], nodes: usize) {
        let before =
            |turn: usize| occupied.partition_point(|&cell| (cell as usize) < turn * self.cells_in_turn);
        let (cells, runs) = (&occupied[before(turn)..before(turn + 1)], nodes.div_ceil(RUN));
        let share =
            cells.len().div_ceil((2 * rayon::current_num_threads()).min(runs).clamp(1, MOST_TASKS)).max(1);
        self.added[turn].clear();
        self.turns[turn].resize_with(cells.len().div_ceil(share), List::default);
        let tasks = cells.par_chunks(share).zip(&mut self.turns[turn]).with_max_len(1);
        tasks.for_each(|(cells, list)| {
            list.runs.resize_with(runs, Vec::new);
            list.runs.iter_mut().for_each(Vec::clear);
            list.large.clear();

            for (at, &cell) in cells.iter().enumerate() {
                cells
                    .get(at + 1)
                    .into_iter()
                    .flat_map(|&next| &trees[next as usize])
                    .for_each(|next| next.prefetch());
                let Some(tree) = &trees[cell as usize] else { continue };
                for (node, children, is_root) in tree.survey() {
                    match is_root || children >= 1 << CHILDREN_BITS {
                        true => list.large.push((node, cell, children, is_root)),
                        false => list.runs[node as usize / RUN].push(Duty::new(node, children, cell)),
                    }
                }
            }
        });
    }

    pub(super) fn turns(&self) -> usize {
        self.turns.len()
    }

    pub(super) fn large(&self) -> impl Iterator<Item = &(Node, Cell, u32, bool)> {
        self.lists().flat_map(|list| &list.large)
    }

    fn lists(&self) -> impl Iterator<Item = &List> {
        self.turns.iter().flatten()
    }

    #[inline(always)]
    pub(super) fn for_each_in_run(&self, run: usize, mut visit: impl FnMut(Duty)) {
        let lists: Vec<&[Duty]> = self.lists().filter_map(|list| Some(&list.runs.get(run)?[..])).collect();
        for (number, duties) in lists.iter().enumerate() {
            // Lists are short, so the next is fetched while this one is read.
            let next = lists.get(number + 1).unwrap_or(duties);
            for (line, duties) in duties.chunks(8).enumerate() {
                prefetch(next, 8 * line, 8);
                duties.iter().for_each(|&duty| visit(duty));
            }
        }
    }

    /// Notes that a node may have entered a tree.
    pub(super) fn note(&mut self, node: Node, cell: Cell) {
        self.added[cell as usize / self.cells_in_turn].push((node, cell));
    }

    /// In order, some cells among which are all whose trees have a node that is gone.
    pub(super) fn trees_with(&self, gone: &NodeSet) -> Vec<Cell> {
        let in_run = |(run, _): (usize, &[u64])| {
            let mut cells = Vec::new();
            self.for_each_in_run(run, |duty| {
                if gone.has((run * RUN + duty.place()) as Node) {
                    cells.push(duty.cell());
                }
            });
            cells
        };
        let runs =
            gone.0.par_chunks(RUN / 64).enumerate().filter(|(_, bits)| bits.iter().any(|&word| word != 0));
        let mut cells: Vec<Cell> = runs.flat_map_iter(in_run).collect();
        let large = self.large().map(|duty| (duty.0, duty.1));
        let others = large.chain(self.added.iter().flatten().copied());
        cells.extend(others.filter(|&(node, _)| gone.has(node)).map(|(_, cell)| cell));
        cells.sort_unstable();
        cells
    }
}
