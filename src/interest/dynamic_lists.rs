//! The thesis's dynamic interest (6.9): players keep lists of their receivers, and pay to tell their hosts.

use serde::{Deserialize, Serialize};

use super::chosen::{Choice, Chosen, MOST_LISTED};
use super::out_of_range::RANGE_M;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Assignment, Audiences, HostId, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{LISTS_SENT, SUBSCRIPTION_CHANGES_PER_S};
use crate::random::Stream;
use crate::validate::{Checked, within};
use crate::world::{Slot, World};

/// Each player lists the players around it, who then get its updates. It sends the whole list to its host,
/// and to the host's clone, whenever it has changed and whenever the player enters a region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DynamicLists {
    /// Players at this distance or nearer are listed.
    pub radius_m: f64,
    /// The most players on a list; in a crowd, the nearest.
    pub size: u32,
    /// The time between a player's looks around, rounded to whole ticks; 0 for every tick. In between, its list ages.
    pub refresh_s: f64,
    /// Whether players of other regions are listed. In the thesis they are not.
    pub across_regions: bool,
    /// The payload of a list with nobody on it.
    pub header_bytes: u32,
    /// What each listed player adds to it.
    pub entry_bytes: u32,
}

impl Default for DynamicLists {
    fn default() -> Self {
        Self {
            radius_m: RANGE_M,
            size: 64,
            refresh_s: 0.0,
            across_regions: true,
            header_bytes: 8,
            entry_bytes: 4,
        }
    }
}

impl DynamicLists {
    pub(super) fn validate(&self) -> Checked {
        within("radius_m", self.radius_m, 0.0, 1e12)?;
        within("size", self.size, 1, MOST_LISTED)?;
        within("refresh_s", self.refresh_s, 0.0, 1e9)?;
        within("header_bytes", self.header_bytes, 0, 1 << 20)?;
        within("entry_bytes", self.entry_bytes, 0, 1 << 20)
    }
}

/// The host and the layer of a player that has just joined.
const NOWHERE: (HostId, u32) = (HostId::MAX, Assignment::WAITING);

pub(super) struct DynamicListScheme {
    settings: DynamicLists,
    chosen: Chosen,
    /// Each player's host and layer in the last tick.
    homes: Vec<(HostId, u32)>,
}

impl DynamicListScheme {
    pub(super) fn new(settings: &DynamicLists) -> Self {
        let &DynamicLists { size: most, radius_m, across_regions, .. } = settings;
        Self {
            settings: settings.clone(),
            chosen: Chosen::new(Choice { most, radius_m, across_regions }),
            homes: Vec::new(),
        }
    }
}

impl Scheme for DynamicListScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        let (world, home) =
            (scene.world, |slot: Slot| (scene.assignment.host[slot as usize], scene.layer(slot)));
        scene.follow(&mut self.homes, NOWHERE);
        let has_entered =
            |slot: Slot| scene.layer(slot) != Assignment::WAITING && self.homes[slot as usize] != home(slot);
        let period = ((self.settings.refresh_s * world.tick_hz()).round() as u64).max(1);
        let is_turn =
            |slot: Slot| (world.tick() + u64::from(world.ids()[slot as usize])).is_multiple_of(period);
        let changes = self.chosen.renew(scene, |slot| has_entered(slot) || is_turn(slot));
        readings.add(SUBSCRIPTION_CHANGES_PER_S, changes as f64);

        // The lists of tick 0 were sent before the run began.
        let slots = 0..world.len() as Slot;
        let must_send =
            |&slot: &Slot| world.tick() > 0 && (has_entered(slot) || self.chosen.is_changed[slot as usize]);
        let DynamicLists { header_bytes, entry_bytes, .. } = self.settings;
        let with_payload =
            |slot: Slot| (slot, header_bytes + entry_bytes * self.chosen.lists.of(slot).len() as u32);
        let new_lists: Vec<_> = slots.clone().filter(must_send).map(with_payload).collect();
        readings.count(LISTS_SENT, new_lists.len() as u64);
        audiences.new_lists = Some(new_lists);
        self.homes.clear();
        self.homes.extend(slots.map(home));
        self.chosen.lists.deliver(scene, audiences, traffic);
        self.chosen.hidden(scene, |chooser, _| chooser)
    }

    fn selected(&self) -> Option<u64> {
        self.chosen.selected
    }

    fn list(&self, _: &World, _: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        audience.extend(self.chosen.lists.of(sender));
        None
    }

    fn receiver(&self, _: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.chosen.lists.any_of(sender, stream)
    }
}
