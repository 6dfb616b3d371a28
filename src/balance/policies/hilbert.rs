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

const BITS: u32 = 16;

/// How far along the curve a point of the square of side 2^`bits` is.
fn distance_along([mut x, mut y]: [u32; 2], bits: u32) -> u64 {
    let mut distance = 0;
    for bit in (0..bits).rev() {
        let (right, up) = (x >> bit & 1, y >> bit & 1);
        distance = distance << 2 | u64::from((3 * right) ^ up);
        // The lower two quadrants hold the curve mirrored in one diagonal or the other.
        if up == 0 {
            (x, y) = if right == 1 { (!y, !x) } else { (y, x) };
        }
    }
    distance
}

impl Hilbert {
    fn cut(&self, view: &LoadView) -> Plan {
        let (mut points, size_m) = (cuts::points(view, 0..view.patches.len()), view.grid.size_m());
        let last = f64::from((1 << BITS) - 1);
        points.sort_by_cached_key(|point| {
            distance_along(
                [0, 1].map(|axis| ((point.at_m[axis] / size_m[axis]).min(1.0) * last) as u32),
                BITS,
            )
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_curve_visits_every_square_once_by_single_steps() {
        let mut squares: Vec<_> = (0..256).map(|at| [at % 16, at / 16]).collect();
        squares.sort_by_key(|&square| super::distance_along(square, 4));
        for (at, pair) in squares.windows(2).enumerate() {
            assert_eq!(super::distance_along(pair[0], 4), at as u64);
            assert_eq!(pair[0][0].abs_diff(pair[1][0]) + pair[0][1].abs_diff(pair[1][1]), 1);
        }
    }
}
