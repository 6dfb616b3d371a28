//! Interest with a budget: a player hears a fixed number of others, however many are near.

use serde::{Deserialize, Serialize};

use super::chosen::{Choice, Chosen, Table};
use super::out_of_range::RANGE_M;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Audiences, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::SUBSCRIPTION_CHANGES_PER_S;
use crate::random::Stream;
use crate::world::{Slot, World};

/// The nearest other players; of equally near ones, those that joined first. It need not be mutual.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Nearest {
    /// How many players each one hears.
    pub count: u32,
    /// Nobody further away is heard, even if that leaves fewer than `count`. `None`: no limit.
    pub radius_m: Option<f64>,
    /// How far a player can see. It decides `out_of_range_share`, and nothing else.
    pub range_m: f64,
}

impl Default for Nearest {
    fn default() -> Self {
        Self { count: 16, radius_m: None, range_m: RANGE_M }
    }
}

pub(super) struct NearestScheme {
    /// Whom each player hears.
    chosen: Chosen,
    audiences: Table,
}

impl NearestScheme {
    pub(super) fn new(settings: &Nearest) -> Self {
        let radius_m = settings.radius_m.unwrap_or(f64::INFINITY);
        let chosen = Chosen::new(Choice { most: settings.count, radius_m, across_regions: true });
        Self { chosen, audiences: Table::default() }
    }
}

impl Scheme for NearestScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        self.audiences = Table::default();
        readings.add(SUBSCRIPTION_CHANGES_PER_S, self.chosen.renew(scene, |_| true) as f64);
        self.audiences = self.chosen.lists.reversed();
        self.audiences.deliver(scene, audiences, traffic);
        self.chosen.hidden(scene, |_, chosen| chosen)
    }

    fn selected(&self) -> Option<u64> {
        self.chosen.selected
    }

    fn list(&self, _: &World, _: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        audience.extend(self.audiences.of(sender));
        None
    }

    fn receiver(&self, _: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.audiences.any_of(sender, stream)
    }
}
