//! Consistent hashing with bounded loads.

use serde::{Deserialize, Serialize};

use crate::balance::policy::Settings;
use crate::balance::{Applicant, Balancer, Ownership, PolicyFailure, Range, Vacancies};
use crate::hosting::{LoadView, Plan, Region, RegionId};
use crate::random::Purpose;
use crate::validate::{Checked, within};

/// Consistent hashing with bounded loads (Mirrokni, Thorup and Zadimoghaddam 2018), blind to place.
///
/// Hosts hold points on a ring in proportion to capacity. A login goes to the first host after its own hash that
/// has fewer than `bound` times its fair share of the players. Unlike in the paper, a player stays where it was
/// put when others leave or a host joins, and the count of all players is refreshed once in each round of logins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConsistentHashing {
    /// The most that a host may hold, as a multiple of its fair share of the players.
    pub bound: f64,
}

impl Default for ConsistentHashing {
    fn default() -> Self {
        Self { bound: 1.48 }
    }
}

impl Settings for ConsistentHashing {
    fn validate(&self) -> Checked {
        within("bound", self.bound, 1.0, 100.0)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![Range::log("bound", 1.0, 1.5)]
    }

    fn build(&self, seed: u64) -> Box<dyn Balancer> {
        Box::new(Ring { seed, bound: self.bound, ..Ring::default() })
    }
}

const RING: Purpose = Purpose::named("hash ring");
const POINTS_PER_HOST: f64 = 32.0;
/// Among super-peers nearly all are full, and the walk along the ring must end.
const MOST_STEPS: usize = 256;

#[derive(Default)]
struct Ring {
    seed: u64,
    bound: f64,
    points: Vec<(u64, RegionId)>,
    capacities: Vec<f64>,
    capacity: f64,
    players: f64,
    logins_to_refresh: usize,
}

impl Ring {
    fn refresh(&mut self, regions: &[Region]) {
        self.logins_to_refresh = regions.len();
        self.players = regions.iter().filter(|region| region.is_open()).map(|r| f64::from(r.players)).sum();
        let capacities: Vec<f64> = regions.iter().map(|region| region.capacity).collect();
        if capacities != self.capacities {
            self.capacity = capacities.iter().sum();
            let per_capacity = POINTS_PER_HOST * regions.len() as f64 / self.capacity;
            self.points.clear();
            for (id, capacity) in (0..).zip(&capacities) {
                let points = 0..(capacity * per_capacity).ceil() as u64;
                self.points.extend(points.map(|point| (RING.bits(self.seed, u64::from(id), point + 1), id)));
            }
            self.points.sort_unstable();
            self.capacities = capacities;
        }
    }
}

impl Balancer for Ring {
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
        if vacancies.can_open && vacancies.first_with_room.is_none() {
            return None;
        }
        if self.logins_to_refresh == 0 {
            self.refresh(vacancies.regions);
        }
        self.logins_to_refresh = self.logins_to_refresh.saturating_sub(1);
        self.players += 1.0;
        let takes = |region: &Region| {
            f64::from(region.players) < self.bound * self.players * region.capacity / self.capacity
                && (region.has_room() || !vacancies.can_open)
        };
        let hash = RING.bits(self.seed, applicant.id.into(), 0);
        let (before, after) = self.points.split_at(self.points.partition_point(|point| point.0 < hash));
        let mut walk = after.iter().chain(before).take(MOST_STEPS).map(|point| point.1);
        let found = walk.find(|&id| vacancies.regions.get(id as usize).is_some_and(takes));
        found.or(vacancies.first_with_room.filter(|_| vacancies.can_open))
    }
}
