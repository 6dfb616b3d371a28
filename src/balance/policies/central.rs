//! The thesis's centralised dynamic balancer, for ownership by place.

use serde::{Deserialize, Serialize};

use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range};
use crate::hosting::{LoadView, Plan};
use crate::validate::{Checked, Valid, share};

/// The thesis's centralised dynamic balancer (7.4.2, 7.8), adapted to ownership by place.
///
/// On each report, every overloaded region sheds down to `target`, the most loaded first. It gives border
/// patches to its light neighbours. If it is still overloaded, it gives a connected piece to the lightest regions
/// anywhere. When the whole pool is above `target`, both thresholds rise with the pool's mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Central {
    /// The utilisation above which a region is overloaded.
    pub overloaded: f64,
    /// The utilisation that it sheds down to, and that light regions are filled up to.
    pub target: f64,
    /// The utilisation below which a super-peer's region is light; a server's is light below `target`. A split
    /// leaves two half-full regions, so only a neighbour lighter than that is a better home for the load.
    pub light_super_peer: f64,
    /// Whether load may go to a region that is not a neighbour.
    pub distant: bool,
}

impl Default for Central {
    fn default() -> Self {
        Self { overloaded: 0.939, target: 0.866, light_super_peer: 0.5, distant: true }
    }
}

impl Settings for Central {
    fn validate(&self) -> Checked {
        Overload::validate(self.overloaded, self.target)?;
        share("light_super_peer", self.light_super_peer)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::OVERLOADED, Range::TARGET, Range::switch("distant")]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

impl Balancer for Valid<Central> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let Some(Overload { senders, overloaded, target }) =
            Overload::find(view, self.overloaded, self.target)
        else {
            return Ok(Plan::default());
        };
        let mut draft = Draft::new(view);
        let light = if view.regions_split { self.light_super_peer } else { target };
        senders.iter().for_each(|&from| draft.shed_nearby(from, light, target));
        // A super-peer's region splits when it is full, which is better than scattering it over the world.
        if self.distant && !view.regions_split {
            for &from in &senders {
                if draft.utilisation(from) > overloaded {
                    draft.shed_afar(from, target);
                }
            }
        }
        Ok(draft.into_plan())
    }
}
