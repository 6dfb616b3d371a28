//! Sector tables, and the chain of requests that follows them to a sector's controller.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::architecture::peers::hosts::Node;
use crate::hex::Cell;
use crate::world::PlayerId;

/// A table's entry. It outlives the node that it names, whose place another player may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub node: Node,
    pub id: PlayerId,
}

/// A node starts with a table that is true when it joins, and only what it learns later is stored.
#[derive(Default)]
pub(super) struct Tables {
    /// By sector: the controller that tables named at tick 0.
    first: Vec<Option<Entry>>,
    /// By sector: those that they named from later ticks on, less some that no table holds any more.
    later: HashMap<Cell, Vec<(u64, Option<Entry>)>>,
    /// By node: the tick at which it joined, and what it has learned since.
    nodes: Vec<(u64, HashMap<Cell, Entry>)>,
    /// The same ticks in order, for the nodes that joined after the start.
    joins: BTreeSet<(u64, Node)>,
}

/// What a node that is asked for a sector turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Controls,
    Refers,
    Departed,
}

impl Tables {
    pub(super) fn new(first: Vec<Option<Entry>>, nodes: usize) -> Self {
        Self { first, later: HashMap::new(), nodes: vec![Default::default(); nodes], joins: BTreeSet::new() }
    }

    pub(super) fn join(&mut self, node: Node, tick: u64) {
        self.nodes.resize_with(self.nodes.len().max(node as usize + 1), Default::default);
        self.joins.remove(&(self.nodes[node as usize].0, node));
        self.joins.insert((tick, node));
        self.nodes[node as usize] = (tick, HashMap::new());
    }

    /// Newcomers are told of this controller from now on.
    pub(super) fn publish(&mut self, sector: Cell, tick: u64, controller: Option<Entry>) {
        let changes = self.later.entry(sector).or_default();
        if changes.len() == changes.capacity() {
            // A change is in the tables of the nodes that joined before the next one, and in no other.
            let ends: Vec<u64> = changes.iter().skip(1).map(|change| change.0).chain([tick]).collect();
            let mut ends = ends.into_iter();
            changes.retain(|&(from, _)| {
                ends.next().is_some_and(|end| self.joins.range((from, 0)..(end, 0)).next().is_some())
            });
            changes.reserve_exact(changes.len() + 1);
        }
        changes.push((tick, controller));
    }

    pub(super) fn learn(&mut self, node: Node, sector: Cell, controller: Entry) {
        self.nodes[node as usize].1.insert(sector, controller);
    }

    fn entry(&self, node: Node, sector: Cell) -> Option<Entry> {
        let (joined, learned) = &self.nodes[node as usize];
        learned.get(&sector).copied().or_else(|| {
            let later = self.later.get(&sector).map_or(&[][..], Vec::as_slice);
            let before = &later[..later.partition_point(|change| change.0 <= *joined)];
            before.last().map_or(self.first[sector as usize], |change| change.1)
        })
    }

    /// Asks node after node, each named by the one before. Gives the controller, and those that were asked. It finds none
    /// if it meets a node that has departed or was met before: then everyone must be asked.
    pub(super) fn follow(
        &self,
        asker: Entry,
        sector: Cell,
        answer: impl Fn(Entry) -> Reply,
    ) -> (Option<Entry>, Vec<Entry>) {
        let (mut last, mut asked) = (asker, Vec::new());
        while let Some(next) =
            self.entry(last.node, sector).filter(|next| *next != asker && !asked.contains(next))
        {
            asked.push(next);
            match answer(next) {
                Reply::Controls => return (Some(next), asked),
                Reply::Departed => break,
                Reply::Refers => last = next,
            }
        }
        (None, asked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Node 0 asks. Each node's entry is in `entries`; node 4 controls the sector, and node 5 has departed.
    fn search(entries: [Node; 4]) -> (Option<Node>, Vec<Node>) {
        let (entry, mut tables) = (|node| Entry { node, id: node }, Tables::new(vec![None], 6));
        (0..).zip(entries).for_each(|(node, named)| tables.learn(node, 0, entry(named)));
        let answer = |asked: Entry| match asked.node {
            4 => Reply::Controls,
            5 => Reply::Departed,
            _ => Reply::Refers,
        };
        let (found, asked) = tables.follow(entry(0), 0, answer);
        (found.map(|found| found.node), asked.iter().map(|asked| asked.node).collect())
    }

    #[test]
    fn tables_keep_what_was_true_when_each_node_joined_and_do_not_grow_with_time() {
        let draws = crate::random::Purpose::named("changes of tables");
        let (mut tables, mut known, mut controller) = (Tables::new(vec![None], 8), [None; 8], None);
        for tick in 1..5000 {
            for change in 0..draws.bits(1, tick, 0) % 3 {
                controller = Some(Entry { node: change as Node, id: tick as PlayerId });
                tables.publish(0, tick, controller);
            }
            // Node 0 stays from the start.
            let node = 1 + draws.bits(2, tick, 0) as usize % 40;
            if node < 8 {
                tables.join(node as Node, tick);
                known[node] = controller;
            }
            assert_eq!(std::array::from_fn(|node| tables.entry(node as Node, 0)), known);
            assert!(tables.later.get(&0).map_or(0, Vec::len) <= 16);
        }
    }

    #[test]
    fn a_chain_ends_at_the_controller_or_at_a_departed_or_revisited_node() {
        assert_eq!(search([2, 3, 1, 4]), (Some(4), vec![2, 1, 3, 4]));
        assert_eq!(search([2, 4, 5, 4]), (None, vec![2, 5]));
        assert_eq!(search([1, 2, 3, 1]), (None, vec![1, 2, 3]));
        assert_eq!(search([1, 0, 4, 4]), (None, vec![1]));
    }
}
