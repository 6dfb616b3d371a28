//! The power of two random choices.

use serde::{Deserialize, Serialize};

use crate::balance::policy::Settings;
use crate::balance::{Applicant, Balancer, Ownership, PolicyFailure, Vacancies};
use crate::hosting::{LoadView, Plan, Region, RegionId};
use crate::random::Purpose;

/// Two random choices (Azar, Broder, Karlin and Upfal 1994), blind to place: a login draws two hosts and joins the
/// one with fewer players for its capacity. Hosts are drawn in proportion to capacity, where the paper's are equal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TwoChoices {}

impl Settings for TwoChoices {
    fn build(&self, seed: u64) -> Box<dyn Balancer> {
        Box::new(Chooser { seed, largest: 0.0 })
    }
}

const CHOICE: Purpose = Purpose::named("two choices");
/// Among super-peers nearly all are full, and the drawing must end.
const MOST_DRAWS: u64 = 64;

struct Chooser {
    seed: u64,
    /// The largest capacity drawn so far; smaller hosts are rejected in proportion.
    largest: f64,
}

impl Balancer for Chooser {
    fn plan(&mut self, _view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Plan::default())
    }

    fn needs_reports(&self) -> bool {
        false
    }

    fn ownership(&self) -> Ownership {
        Ownership::ByPlayer
    }

    fn admits_migration(&mut self, _applicant: &Applicant, _to: &Region) -> bool {
        false
    }

    fn admit(&mut self, applicant: &Applicant, vacancies: &Vacancies<'_>) -> Option<RegionId> {
        let draw = |counter: u64| {
            let unit = |counter| CHOICE.unit(self.seed, applicant.id.into(), counter);
            let id = (unit(2 * counter) * vacancies.regions.len() as f64) as usize;
            let region =
                vacancies.regions.get(id).filter(|region| region.has_room() || !vacancies.can_open)?;
            self.largest = self.largest.max(region.capacity);
            (unit(2 * counter + 1) * self.largest < region.capacity).then_some((id as RegionId, region))
        };
        let fill = |region: &Region| f64::from(region.players + 1) / region.capacity;
        let best = (0..MOST_DRAWS).filter_map(draw).take(2).min_by(|a, b| fill(a.1).total_cmp(&fill(b.1)));
        best.map(|(id, _)| id).or(vacancies.first_with_room.filter(|_| vacancies.can_open))
    }
}
