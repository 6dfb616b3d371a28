//! What a network is given in a tick, and the parts of a delay that it tells apart.

use crate::hosting::{Audiences, Outbox, Path, Placement, Route, Traffic, Update};
use crate::interest::Views;
use crate::world::World;

/// What the stages before have made of a tick.
#[derive(Clone, Copy)]
pub(crate) struct Load<'a> {
    pub world: &'a World,
    pub placement: Placement<'a>,
    pub audiences: &'a Audiences,
    pub views: Views<'a>,
    pub traffic: &'a Traffic,
    pub outbox: &'a Outbox,
    pub deliveries: u64,
    /// A uniform sample of them.
    pub paths: &'a [Path],
    /// The run ends with this tick.
    pub is_last: bool,
}

/// Fills in an update's route.
pub(crate) type Routes<'a> = dyn Fn(&Update, &mut Route) + Sync + 'a;
