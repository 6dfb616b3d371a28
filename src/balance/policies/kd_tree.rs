//! Bezerra's k-d tree.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::balance::cuts::{self, Point};
use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::Checked;

/// A k-d tree whose leaves are hosts (Bezerra, Comba and Geyer 2009; thesis 3.7).
///
/// From an overloaded leaf it climbs until the subtree's capacity covers its load, then cuts that subtree again on
/// alternating axes in proportion to capacity. The paper cuts between single players; this cuts between patches,
/// so small cells come closest to it. The paper's thresholds are both 1. Given a partition that is such a tree on other
/// axes, it keeps those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct KdTree {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation at or below which a subtree's capacity covers its load.
    pub target: f64,
}

impl Default for KdTree {
    fn default() -> Self {
        Self { overloaded: 0.917, target: 0.815 }
    }
}

impl Settings for KdTree {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Tree { settings: self.clone(), axes: None })
    }
}

type Owners = Vec<(usize, RegionId)>;

/// By a subtree's first leaf and its depth. Those left out alternate.
type Axes = BTreeMap<(RegionId, usize), usize>;

struct Tree {
    settings: KdTree,
    /// Known from the first report.
    axes: Option<Axes>,
}

/// Notes each subtree whose halves lie apart only on the axis that is not its turn. Gives the corners of its ground.
fn find_axes(draft: &Draft<'_>, leaves: &[RegionId], depth: usize, axes: &mut Axes) -> [[f64; 2]; 2] {
    let join = |[low, high]: [[f64; 2]; 2], [least, most]: [[f64; 2]; 2]| {
        [[0, 1].map(|axis| low[axis].min(least[axis])), [0, 1].map(|axis| high[axis].max(most[axis]))]
    };
    if leaves.len() < 2 {
        let points = cuts::points(draft.view, leaves.iter().flat_map(|&leaf| draft.patches_of(leaf)));
        return points.iter().map(|point| [point.at_m; 2]).fold([[f64::MAX; 2], [f64::MIN; 2]], join);
    }
    let (low, high) = leaves.split_at(leaves.len() / 2);
    let [low, high] = [low, high].map(|half| find_axes(draft, half, depth + 1, axes));
    let (are_apart, turn) = (|axis: usize| low[1][axis] <= high[0][axis], depth % 2);
    if !are_apart(turn) && are_apart(1 - turn) {
        axes.insert((leaves[0], depth), 1 - turn);
    }
    join(low, high)
}

fn cut(draft: &Draft<'_>, axes: &Axes, leaves: &[RegionId], depth: usize, owners: &mut Owners) {
    let mut points = cuts::points(draft.view, leaves.iter().flat_map(|&leaf| draft.patches_of(leaf)));
    let mut arrange = |points: &mut [Point], leaves: &[RegionId], depth: usize| {
        cuts::sort_along(points, axes.get(&(leaves[0], depth)).copied().unwrap_or(depth % 2));
    };
    cuts::halve(draft.view, &mut points, leaves, depth, &mut arrange, owners);
}

/// Gives whether an overloaded leaf is still climbing when it leaves this subtree.
fn climb(
    draft: &Draft<'_>,
    (overload, axes): (&Overload, &Axes),
    leaves: &[RegionId],
    depth: usize,
    owners: &mut Owners,
) -> bool {
    if let &[leaf] = leaves {
        return draft.view.regions[leaf as usize].utilisation() > overload.overloaded;
    }
    let ((low, high), before) = (leaves.split_at(leaves.len() / 2), owners.len());
    let climbing =
        [low, high].map(|half| climb(draft, (overload, axes), half, depth + 1, owners)).contains(&true);
    let covered = leaves.iter().map(|&leaf| draft.room(leaf, overload.target)).sum::<f64>() >= 0.0;
    if climbing && (covered || depth == 0) {
        owners.truncate(before);
        cut(draft, axes, leaves, depth, owners);
    }
    climbing && !covered
}

/// A failed host keeps its leaf, with no capacity, so that the rest of the tree stands.
fn leaves(view: &LoadView) -> Vec<RegionId> {
    (0..view.regions.len() as RegionId).collect()
}

impl Balancer for Tree {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut owners = Vec::new();
        cut(&Draft::new(view), &Axes::new(), &leaves(view), 0, &mut owners);
        Ok(Plan::towards(view, owners))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut owners = Vec::new();
        let axes = self.axes.get_or_insert_with(|| {
            let mut axes = Axes::new();
            find_axes(&Draft::new(view), &leaves(view), 0, &mut axes);
            axes
        });
        if let Some(overload) = Overload::find(view, self.settings.overloaded, self.settings.target) {
            climb(&Draft::new(view), (&overload, axes), &leaves(view), 0, &mut owners);
        }
        Ok(Plan::towards(view, owners))
    }
}
