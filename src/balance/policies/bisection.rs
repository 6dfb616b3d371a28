//! Recursive coordinate bisection.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::balance::cuts::{self, Point};
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::{Checked, positive};

/// Recursive coordinate bisection (Berger and Bokhari 1987), as in Zoltan.
///
/// When any region is overloaded, the whole world is cut again, each box across its longer side and in proportion
/// to capacity. Each part then goes to the host of its size that already has most of its players; this matching
/// is greedy, where Zoltan's can be exact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Bisection {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// Whether each cut keeps the axis that it first had, so that small changes of load move few players.
    pub lock_directions: bool,
}

impl Default for Bisection {
    fn default() -> Self {
        Self { overloaded: 0.992, lock_directions: true }
    }
}

impl Settings for Bisection {
    fn validate(&self) -> Checked {
        positive("overloaded", self.overloaded, 100.0)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::switch("lock_directions")]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Cutter { settings: self.clone(), axes: BTreeMap::new() })
    }
}

struct Cutter {
    settings: Bisection,
    /// By the first region on the cut's low side and the depth.
    axes: BTreeMap<(RegionId, usize), usize>,
}

impl Cutter {
    fn cut(&mut self, view: &LoadView) -> Plan {
        if !self.settings.lock_directions {
            self.axes.clear();
        }
        let arrange = |points: &mut [Point], regions: &[RegionId], depth: usize| {
            let axis = *self.axes.entry((regions[0], depth)).or_insert_with(|| cuts::longer_axis(points));
            cuts::sort_along(points, axis);
        };
        cuts::relabel(view, cuts::halve_world(view, arrange))
    }
}

impl Balancer for Cutter {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(self.cut(view))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Overload::find(view, self.settings.overloaded, 0.0).map(|_| self.cut(view)).unwrap_or_default())
    }
}
