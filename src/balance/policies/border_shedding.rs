//! Denault's border shedding.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid};

/// Border shedding (Denault and others, as the thesis's 3.7 describes it).
///
/// An overloaded region ranks its patches by their steps from its interior, and gives the farthest first, each to the
/// lightest region that it touches. Tiles are hexagons here, not triangles. Two additions keep it from sticking: a
/// neighbour above `target` takes a patch if it stays lighter than the sender, and a host with no ground is given some.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BorderShedding {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation that it sheds down to, and that others are filled up to.
    pub target: f64,
}

impl Default for BorderShedding {
    fn default() -> Self {
        Self { overloaded: 0.91, target: 0.88 }
    }
}

impl Settings for BorderShedding {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

/// A region's border patches, those farthest from its interior first, and then the heaviest.
fn border(draft: &Draft<'_>, region: RegionId) -> Vec<usize> {
    let (inner, mut border): (Vec<_>, Vec<_>) = draft
        .patches_of(region)
        .partition(|&patch| draft.around(patch).all(|other| draft.owner(other) == region));
    let mut steps: BTreeMap<usize, u32> = border.iter().map(|&patch| (patch, u32::MAX)).collect();
    let mut queue: VecDeque<_> = inner.into_iter().map(|patch| (patch, 0)).collect();
    while let Some((patch, so_far)) = queue.pop_front() {
        for other in draft.around(patch) {
            if let Some(steps) = steps.get_mut(&other).filter(|steps| **steps == u32::MAX) {
                *steps = so_far + 1;
                queue.push_back((other, so_far + 1));
            }
        }
    }
    border.sort_by(|&a, &b| steps[&b].cmp(&steps[&a]).then(draft.weight(b).total_cmp(&draft.weight(a))));
    border
}

/// Gives whether any patch moved.
fn shed_layer(draft: &mut Draft<'_>, from: RegionId, target: f64) -> bool {
    let mut moved = false;
    for patch in border(draft, from) {
        if draft.utilisation(from) <= target {
            return false;
        }
        let takes =
            |&to: &RegionId| draft.weight(patch) <= draft.room(to, target).max(draft.levelling(from, to));
        if let Some(to) = draft.lightest(draft.regions_around(patch).into_iter().filter(takes)) {
            draft.send(patch, to);
            moved = true;
        }
    }
    moved
}

impl Balancer for Valid<BorderShedding> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(Overload { senders, target, .. }) = Overload::find(view, self.overloaded, self.target)
        else {
            return Ok(Plan::default());
        };
        let mut draft = Draft::new(view);
        let mut landless = draft.landless();
        for from in senders {
            if let Some(to) = landless.pop() {
                draft.transfer(from, to, -draft.room(from, target), draft.room(to, target));
            }
            while shed_layer(&mut draft, from, target) {}
        }
        Ok(draft.into_plan())
    }
}
