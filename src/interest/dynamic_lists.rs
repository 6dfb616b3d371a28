//! The thesis's dynamic interest (6.9): players keep lists of their receivers, and pay to tell their hosts.

use serde::{Deserialize, Serialize};

use super::chosen::{Choice, Chosen, MOST_LISTED};
use super::out_of_range::RANGE_M;
use super::scheme::{Scene, Scheme};
use crate::hosting::{Hearing, HostId, Messages, Seats, Traffic};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{LIST_BYTES_PER_S, LISTS_SENT, SUBSCRIPTION_CHANGES_PER_S};
use crate::random::Stream;
use crate::validate::{Checked, within};
use crate::world::Slot;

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
const NOWHERE: (HostId, u32) = (HostId::MAX, Seats::WAITING);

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

    fn charge(
        &self,
        scene: &Scene<'_>,
        senders: impl Iterator<Item = Slot>,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) {
        // A region has a clone if a player hosts it and there is another to stand by.
        let mut members = vec![[0_u32; 2]; traffic.hosts.len()];
        for (&host, &is_host) in scene.seats.host.iter().zip(&scene.seats.is_host) {
            members[host as usize][usize::from(is_host)] += 1;
        }
        let (mut lists, mut sent) = (0, Messages::default());
        for slot in senders {
            let (host, is_host) =
                (scene.seats.host[slot as usize] as usize, scene.seats.is_host[slot as usize]);
            let entries = self.chosen.lists.of(slot).len() as u32;
            let list = Messages::of(1, self.settings.header_bytes + self.settings.entry_bytes * entries);
            lists += 1;
            if !is_host {
                traffic.hosts[host].from_players += list;
                sent += list;
            }
            if members[host].iter().all(|&count| count > 0) {
                *(if is_host {
                    &mut traffic.hosts[host].to_players
                } else {
                    &mut traffic.between_players
                }) += list;
                sent += list;
            }
        }
        readings.count(LISTS_SENT, lists);
        readings.add(LIST_BYTES_PER_S, sent.payload_bytes as f64);
    }
}

impl Scheme for DynamicListScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        hearing: &mut Hearing,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        let (world, home) = (scene.world, |slot: Slot| (scene.seats.host[slot as usize], scene.layer(slot)));
        scene.follow(&mut self.homes, NOWHERE);
        let has_entered =
            |slot: Slot| scene.layer(slot) != Seats::WAITING && self.homes[slot as usize] != home(slot);
        let period = ((self.settings.refresh_s * world.tick_hz()).round() as u64).max(1);
        let is_turn =
            |slot: Slot| (world.tick() + u64::from(world.ids()[slot as usize])).is_multiple_of(period);
        let changes = self.chosen.renew(scene, |slot| has_entered(slot) || is_turn(slot));
        readings.add(SUBSCRIPTION_CHANGES_PER_S, changes as f64);

        // The lists of tick 0 were sent before the run began.
        let slots = 0..world.len() as Slot;
        let must_send =
            |&slot: &Slot| world.tick() > 0 && (has_entered(slot) || self.chosen.is_changed[slot as usize]);
        self.charge(scene, slots.clone().filter(must_send), traffic, readings);
        self.homes.clear();
        self.homes.extend(slots.map(home));
        self.chosen.lists.deliver(scene, hearing, traffic);
        self.chosen.hidden(scene, |chooser, _| chooser)
    }

    fn receiver(&self, _: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.chosen.lists.any_of(sender, stream)
    }
}
