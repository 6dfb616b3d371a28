//! Cuts along a Hilbert curve.

use serde::{Deserialize, Serialize};

use crate::balance::cuts;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan};
use crate::validate::{Checked, Valid, positive};

/// Hilbert space-filling-curve partitioning, as in Zoltan.
///
/// When any region is overloaded, the curve through all cells is cut again in proportion to capacity. Each part then
/// goes to the host of its size that already has most of its players; this matching is greedy, where Zoltan's can
/// be exact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hilbert {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
}

impl Default for Hilbert {
    fn default() -> Self {
        Self { overloaded: 0.98 }
    }
}

impl Settings for Hilbert {
    fn validate(&self) -> Checked {
        positive("overloaded", self.overloaded, 100.0)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

/// The curve fills a square with 2 to this power points a side.
const BITS: u8 = 16;

impl Hilbert {
    fn cut(&self, view: &LoadView) -> Plan {
        let (mut points, size_m) = (cuts::points(view, 0..view.patches.len()), view.grid.size_m());
        let last = f64::from((1 << BITS) - 1);
        points.sort_by_cached_key(|point| {
            let [x, y] = [0, 1].map(|axis| ((point.at_m[axis] / size_m[axis]).min(1.0) * last) as u32);
            fast_hilbert::xy2h(x, y, BITS)
        });
        let (regions, mut parts) = (view.open_regions().collect::<Vec<_>>(), Vec::new());
        cuts::halve(view, &mut points, &regions, 0, &mut |_, _, _| {}, &mut parts);
        cuts::relabel(view, parts)
    }
}

impl Balancer for Valid<Hilbert> {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(self.cut(view))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Overload::find(view, self.overloaded, 0.0).map(|_| self.cut(view)).unwrap_or_default())
    }
}
