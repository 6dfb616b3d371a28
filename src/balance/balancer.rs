//! The trait that every balancing policy implements.

use crate::hosting::{LoadView, Plan, Region, RegionId};

/// Why a policy could not decide. It ends the run.
pub type PolicyFailure = Box<dyn std::error::Error + Send + Sync>;

/// What decides a player's region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ownership {
    /// The cell that it stands in.
    ByPlace,
    /// [`Balancer::admit`], when it logs in.
    ByPlayer,
}

/// A player that needs a region.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Applicant {
    /// Its id. Players that join in one tick apply in the order of their ids.
    pub id: u32,
    /// Where it stands.
    pub at_m: [f64; 2],
}

/// The regions that an applicant may join, with their players as they are now. Load and capacity are in players.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Vacancies<'a> {
    /// By id.
    pub regions: &'a [Region],
    /// The lowest-numbered open region with room for one more player.
    pub first_with_room: Option<RegionId>,
    /// The architecture can open a region, as it can with super-peers but not with a fixed pool of servers.
    pub can_open: bool,
}

/// A load-balancing policy. To keep runs repeatable it must decide from its arguments and its own state alone.
pub trait Balancer: Send {
    /// Called on every tick. Most policies act only when [`LoadView::is_fresh`].
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure>;

    /// Called once, before the first tick, to change the architecture's first partition at no cost. The plan is set
    /// aside where `hosting.first_partition` is `Shared`, as it is in a comparison by default.
    fn start(&mut self, _view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(Plan::default())
    }

    /// Called once, after the last tick. An error fails the run.
    fn finish(&mut self) -> Result<(), PolicyFailure> {
        Ok(())
    }

    /// Whether the policy reads load reports. If not, none are sent or charged for, and `plan` is not called.
    fn needs_reports(&self) -> bool {
        true
    }

    /// Whether super-peers' regions split and merge by themselves. If not, those of the first partition are all there
    /// will be. With ownership by player they always do.
    fn lets_regions_reshape(&self) -> bool {
        true
    }

    /// What decides a player's region.
    fn ownership(&self) -> Ownership {
        Ownership::ByPlace
    }

    /// With ownership by player: the open region that a player joins. `None` opens a new region where the
    /// architecture can, and otherwise picks the least utilised.
    fn admit(&mut self, _applicant: &Applicant, vacancies: &Vacancies<'_>) -> Option<RegionId> {
        vacancies.first_with_room
    }

    /// With ownership by player: whether a player may migrate to a region when it asks to.
    fn admits_migration(&mut self, _applicant: &Applicant, to: &Region) -> bool {
        to.has_room()
    }
}
