//! A k-d tree for the nearest players, whose cost does not grow with the size of a crowd.

use rayon::prelude::*;

use crate::world::{PlayerId, Slot, World};

const LEAF: usize = 16;
/// Smaller parts of the tree are built by one thread.
const PARALLEL: usize = 1 << 13;

#[derive(Clone, Copy)]
struct Point {
    at_m: [f64; 2],
    group: u64,
    id: PlayerId,
    slot: Slot,
}

/// What is known of the points under a node. Its first child follows it, and its second follows all of the first's.
#[derive(Clone, Copy, Default)]
struct Node {
    low_m: [f64; 2],
    high_m: [f64; 2],
    groups: [u64; 2],
    least_id: PlayerId,
}

/// A squared distance's bits, an id and a slot: in this order, the nearer player and of equals the older is less.
type Rank = u128;

fn rank(squared_m2: f64, id: PlayerId, slot: Slot) -> Rank {
    u128::from(squared_m2.to_bits()) << 64 | u128::from(id) << 32 | u128::from(slot)
}

/// Players in groups; a search finds only those of one group.
pub(super) struct Tree {
    points: Vec<Point>,
    nodes: Vec<Node>,
}

/// One task's searches.
pub(super) struct Search<'a> {
    tree: &'a Tree,
    most: usize,
    radius_m: f64,
    from: Point,
    /// Only lesser ranks can be among the nearest.
    bound: Rank,
    found: Vec<Rank>,
}

impl Tree {
    /// Holds the players that have a group.
    pub(super) fn new(world: &World, group: impl Fn(Slot) -> Option<u64> + Sync) -> Self {
        let slots = (0..world.len() as Slot).into_par_iter().with_min_len(PARALLEL);
        let mut points: Vec<Point> =
            slots.filter_map(|slot| Some(point(world, slot, group(slot)?))).collect();
        let mut nodes = vec![Node::default(); 2 * points.len().div_ceil(LEAF).next_power_of_two() - 1];
        build(&mut points, &mut nodes);
        Self { points, nodes }
    }

    /// Searches for at most this many players, no further than this.
    pub(super) fn search(&self, most: u32, radius_m: f64) -> Search<'_> {
        let from = Point { at_m: [0.0; 2], group: 0, id: 0, slot: 0 };
        Search { tree: self, most: most as usize, radius_m, from, bound: 0, found: Vec::new() }
    }
}

fn point(world: &World, slot: Slot, group: u64) -> Point {
    Point { at_m: world.at_m(slot), group, id: world.ids()[slot as usize], slot }
}

fn build(points: &mut [Point], nodes: &mut [Node]) {
    let Some((node, below)) = nodes.split_first_mut() else { return };
    *node = Node { low_m: [f64::MAX; 2], high_m: [0.0; 2], groups: [u64::MAX, 0], least_id: PlayerId::MAX };
    for point in points.iter() {
        node.low_m = [0, 1].map(|axis| node.low_m[axis].min(point.at_m[axis]));
        node.high_m = [0, 1].map(|axis| node.high_m[axis].max(point.at_m[axis]));
        node.groups = [node.groups[0].min(point.group), node.groups[1].max(point.group)];
        node.least_id = node.least_id.min(point.id);
    }
    if below.is_empty() {
        return;
    }
    let (axis, half) =
        (usize::from(node.high_m[1] - node.low_m[1] > node.high_m[0] - node.low_m[0]), points.len() / 2);
    // Ids divide players on one spot, so that a search can skip most of them. No coordinate is negative.
    points.select_nth_unstable_by_key(half, |point| (point.group, point.at_m[axis].to_bits(), point.id));
    let (points, below) = (points.split_at_mut(half), below.split_at_mut(below.len() / 2));
    if half > PARALLEL {
        rayon::join(|| build(points.0, below.0), || build(points.1, below.1));
    } else {
        build(points.0, below.0);
        build(points.1, below.1);
    }
}

impl Search<'_> {
    /// The nearest other players of a group, in no stated order.
    pub(super) fn nearest(&mut self, world: &World, slot: Slot, group: u64) -> impl Iterator<Item = Slot> {
        self.from = point(world, slot, group);
        self.bound = rank(self.radius_m * self.radius_m, PlayerId::MAX, Slot::MAX);
        self.found.clear();
        self.visit(&self.tree.points, &self.tree.nodes);
        self.trim();
        self.found.iter().map(|&rank| rank as Slot)
    }

    /// No point under the node ranks before this.
    fn least_rank(&self, node: &Node) -> Rank {
        let Point { at_m, group, .. } = self.from;
        let [x, y] =
            [0, 1].map(|axis| (node.low_m[axis] - at_m[axis]).max(at_m[axis] - node.high_m[axis]).max(0.0));
        if (node.groups[0]..=node.groups[1]).contains(&group) {
            rank(x * x + y * y, node.least_id, 0)
        } else {
            Rank::MAX
        }
    }

    fn visit(&mut self, points: &[Point], nodes: &[Node]) {
        if nodes.len() == 1 {
            let from = self.from;
            for point in points {
                let [x, y] = [0, 1].map(|axis| point.at_m[axis] - from.at_m[axis]);
                let rank = rank(x * x + y * y, point.id, point.slot);
                if rank < self.bound && point.group == from.group && point.slot != from.slot {
                    self.found.push(rank);
                }
            }
            // Selecting now and then costs less than keeping a heap.
            if self.found.len() > self.most + self.most / 2 {
                self.trim();
            }
            return;
        }
        let (points, below) = (points.split_at(points.len() / 2), nodes[1..].split_at(nodes.len() / 2));
        let mut children =
            [(points.0, below.0), (points.1, below.1)].map(|child| (self.least_rank(&child.1[0]), child));
        if children[1].0 < children[0].0 {
            children.swap(0, 1);
        }
        for (least, (points, nodes)) in children {
            if least < self.bound {
                self.visit(points, nodes);
            }
        }
    }

    fn trim(&mut self) {
        if self.found.len() > self.most {
            self.bound = *self.found.select_nth_unstable(self.most - 1).1;
            self.found.truncate(self.most);
        }
    }
}
