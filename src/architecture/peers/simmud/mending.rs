//! Mending the trees after a tick's walks, joins and departures.

use rayon::prelude::*;

use super::duties::NodeSet;
use super::tree::{Router, Tree};
use super::{NO_ROOT, Scribe};
use crate::architecture::peers::hosts::Node;
use crate::hex::Cell;

/// What happens to one tree in a tick.
struct Orders<'a> {
    cell: Cell,
    leaving: &'a [(Cell, Node)],
    joining: &'a [(Cell, Node)],
    has_new_root: bool,
    /// It may have a node that is gone.
    is_broken: bool,
}

/// Takes a cell's entries from the front of a list that is in the order of the cells.
fn take<'a, T>(sorted: &mut &'a [T], cell: Cell, cell_of: impl Fn(&T) -> Cell) -> &'a [T] {
    let len = sorted.iter().take_while(|entry| cell_of(entry) == cell).count();
    sorted.split_off(..len).unwrap_or_default()
}

/// The orders for each cell that any of these names. All are in the order of the cells.
fn orders<'a>(
    [mut leaving, mut joining]: [&'a [(Cell, Node)]; 2],
    [mut moved, mut broken]: [&[Cell]; 2],
) -> Vec<Orders<'a>> {
    let next = || {
        let walked = [leaving, joining].map(|list| list.first().map(|entry| entry.0));
        let cell =
            walked.into_iter().chain([moved, broken].map(|list| list.first().copied())).flatten().min()?;
        let [leaving, joining] = [&mut leaving, &mut joining].map(|list| take(list, cell, |entry| entry.0));
        let [has_new_root, is_broken] =
            [&mut moved, &mut broken].map(|list| !take(list, cell, |&cell| cell).is_empty());
        Some(Orders { cell, leaving, joining, has_new_root, is_broken })
    };
    std::iter::from_fn(next).collect()
}

impl Scribe {
    /// Returns the edges that were made or dropped, each at the cost of a message.
    pub(super) fn mend_trees(
        &mut self,
        gone: &[Node],
        mut leaving: Vec<(Cell, Node)>,
        mut joining: Vec<(Cell, Node)>,
        moved: &[Cell],
    ) -> Vec<(Cell, [Node; 2])> {
        leaving.sort_unstable();
        joining.sort_unstable();
        let gone = NodeSet::new(self.ids.len(), gone);
        let broken = self.duties.trees_with(&gone);
        let Self { ring, state_holders, ids, trees, roots, occupied, .. } = self;
        let mend = |tree: &mut Option<Box<Tree>>, orders: &Orders<'_>, told: &mut Vec<[Node; 2]>| {
            if let Some(standing) = tree {
                orders.leaving.iter().for_each(|&(_, node)| standing.leave(node, told));
            }
            tree.take_if(|tree| tree.members == 0);
            if tree.is_none() && orders.joining.is_empty() {
                return;
            }
            let (key, root) = (state_holders.key(orders.cell), || {
                state_holders.holders(ring, orders.cell).next().unwrap_or(NO_ROOT)
            });
            let router = &mut Router { route: &|node| ring.route(ids[node as usize], key), told };
            match tree {
                Some(tree) if orders.has_new_root => tree.move_root(root(), router),
                Some(tree) if orders.is_broken => tree.repair(|node| gone.has(node), router),
                _ => {}
            }
            for &(_, node) in orders.joining {
                tree.get_or_insert_with(|| Box::new(Tree::new(root()))).join(node, router);
            }
        };
        let orders = orders([&leaving, &joining], [moved, &broken]);
        let mut taken: Vec<_> = orders.iter().map(|orders| trees[orders.cell as usize].take()).collect();
        const TREES: usize = 128;
        let parts = taken.par_chunks_mut(TREES).zip(orders.par_chunks(TREES)).with_max_len(4);
        let told = parts.map(|(trees, orders)| {
            let (mut told, mut edges, mut roots) = (Vec::new(), Vec::new(), Vec::new());
            for (tree, orders) in trees.iter_mut().zip(orders) {
                mend(tree, orders, &mut edges);
                roots.push(tree.as_ref().map_or(NO_ROOT, |tree| tree.root()));
                told.extend(edges.drain(..).map(|edge| (orders.cell, edge)));
            }
            (told, roots)
        });
        let (told, new_roots): (Vec<_>, Vec<_>) = told.unzip();
        for ((Orders { cell, .. }, tree), root) in orders.into_iter().zip(taken).zip(new_roots.concat()) {
            if roots[cell as usize] == NO_ROOT && root != NO_ROOT {
                occupied.push(cell);
            }
            (trees[cell as usize], roots[cell as usize]) = (tree, root);
        }
        occupied.retain(|&cell| roots[cell as usize] != NO_ROOT);
        // The stable sort merges the two runs in one pass.
        occupied.sort();
        told.concat()
    }
}
