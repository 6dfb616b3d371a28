//! Players that stand still.

use serde::{Deserialize, Serialize};

use super::{Leg, MobilityModel, Walker};
use crate::validate::Valid;

/// Players stand at uniformly random places. It has no settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Stationary {}

impl MobilityModel for Valid<Stationary> {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        Leg::rest(walker.anywhere_m(), f64::INFINITY)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        Leg::rest(walker.at_m, f64::INFINITY)
    }

    fn uses_memory(&self) -> bool {
        false
    }
}
