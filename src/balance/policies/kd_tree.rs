//! Bezerra's k-d tree.

use serde::{Deserialize, Serialize};

use crate::balance::cuts::{self, Point};
use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid};

/// A k-d tree whose leaves are hosts (Bezerra, Comba and Geyer 2009; thesis 3.7).
///
/// From an overloaded leaf it climbs until the subtree's capacity covers its load, then cuts that subtree again on
/// alternating axes in proportion to capacity. The paper cuts between single players; this cuts between patches,
/// so small cells come closest to it. The paper's thresholds are both 1.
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
        Self { overloaded: 0.96, target: 0.88 }
    }
}

impl Settings for KdTree {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

type Owners = Vec<(usize, RegionId)>;

fn cut(draft: &Draft<'_>, leaves: &[RegionId], depth: usize, owners: &mut Owners) {
    let mut points = cuts::points(draft.view, leaves.iter().flat_map(|&leaf| draft.patches_of(leaf)));
    let mut arrange =
        |points: &mut [Point], _: &[RegionId], depth: usize| cuts::sort_along(points, depth % 2);
    cuts::halve(draft.view, &mut points, leaves, depth, &mut arrange, owners);
}

/// Gives whether an overloaded leaf is still climbing when it leaves this subtree.
fn climb(
    draft: &Draft<'_>,
    overload: &Overload,
    leaves: &[RegionId],
    depth: usize,
    owners: &mut Owners,
) -> bool {
    if let &[leaf] = leaves {
        return draft.view.regions[leaf as usize].utilisation() > overload.overloaded;
    }
    let ((low, high), before) = (leaves.split_at(leaves.len() / 2), owners.len());
    let climbing = [low, high].map(|half| climb(draft, overload, half, depth + 1, owners)).contains(&true);
    let covered = leaves.iter().map(|&leaf| draft.room(leaf, overload.target)).sum::<f64>() >= 0.0;
    if climbing && (covered || depth == 0) {
        owners.truncate(before);
        cut(draft, leaves, depth, owners);
    }
    climbing && !covered
}

/// A failed host keeps its leaf, with no capacity, so that the rest of the tree stands.
fn leaves(view: &LoadView) -> Vec<RegionId> {
    (0..view.regions.len() as RegionId).collect()
}

impl Balancer for Valid<KdTree> {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut owners = Vec::new();
        cut(&Draft::new(view), &leaves(view), 0, &mut owners);
        Ok(Plan::towards(view, owners))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut owners = Vec::new();
        if let Some(overload) = Overload::find(view, self.overloaded, self.target) {
            climb(&Draft::new(view), &overload, &leaves(view), 0, &mut owners);
        }
        Ok(Plan::towards(view, owners))
    }
}
