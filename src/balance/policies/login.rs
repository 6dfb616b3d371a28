//! The thesis's own balancer.

use serde::{Deserialize, Serialize};

use crate::balance::policy::Settings;
use crate::balance::{Applicant, Balancer, Ownership, PolicyFailure, Vacancies};
use crate::hosting::{LoadView, Plan, RegionId};
use crate::validate::Valid;

/// The dynamic balancer of the thesis (7.8), with ownership by player. Hosts report their load. A login joins the
/// first region with room, and a new region opens when all are full. A migration is admitted if its region has
/// room. Nobody is ever moved, and the architecture closes a region that empties.
///
/// The thesis does not cover a fixed pool of servers, whose regions all exist from the start. There a login
/// joins the least utilised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Login {}

impl Settings for Login {
    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Valid(self.clone()))
    }
}

impl Balancer for Valid<Login> {
    fn plan(&mut self, _view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Plan::default())
    }

    fn ownership(&self) -> Ownership {
        Ownership::ByPlayer
    }

    fn admit(&mut self, _applicant: &Applicant, vacancies: &Vacancies<'_>) -> Option<RegionId> {
        vacancies.first_with_room.filter(|_| vacancies.can_open)
    }
}
