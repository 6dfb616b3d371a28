//! Charm++'s GreedyRefine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, Valid};

/// GreedyRefine, as in Charm++, blind to borders.
///
/// When any region is overloaded, patches are placed again, the heaviest first. A patch stays home if it fits under
/// `target`, and otherwise goes to the host that is lightest so far. Charm++ tries many targets and keeps the best;
/// here the target is a setting, and hosts are compared by utilisation since they may be unequal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GreedyRefine {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation up to which patches stay home.
    pub target: f64,
}

impl Default for GreedyRefine {
    fn default() -> Self {
        Self { overloaded: 0.992, target: 0.963 }
    }
}

impl Settings for GreedyRefine {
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

impl Balancer for Valid<GreedyRefine> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(Overload { target, .. }) = Overload::find(view, self.overloaded, self.target) else {
            return Ok(Plan::default());
        };
        let weight = |patch: usize| view.patches[patch].total_load();
        let mut order: Vec<usize> = (0..view.patches.len()).filter(|&patch| weight(patch) > 0.0).collect();
        order.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        // The bits of floats that are not negative sort as the floats do.
        let mut by_use: BTreeSet<(u64, RegionId)> = view.open_regions().map(|region| (0, region)).collect();
        let mut used = vec![0.0; view.regions.len()];
        let place = |patch: usize| {
            let home = view.patches[patch].region;
            let with_patch =
                |id: RegionId| used[id as usize] + weight(patch) / view.regions[id as usize].capacity;
            let to =
                if with_patch(home) <= target { home } else { by_use.first().map_or(home, |first| first.1) };
            let now = with_patch(to);
            by_use.remove(&(std::mem::replace(&mut used[to as usize], now).to_bits(), to));
            by_use.insert((now.to_bits(), to));
            (patch, to)
        };
        Ok(Plan::towards(view, order.into_iter().map(place)))
    }
}
