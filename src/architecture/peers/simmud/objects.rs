//! Shared objects, and the coordinators that players must ask before they change one (Moraal 4.3.3).

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::ring::{Key, Ring};
use super::state::StateHolders;
use crate::architecture::deployment::any_moment_s;
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::Upkeep;
use crate::hosting::{Probe, Report, Topic, Window};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::{OBJECT_ACTION_MEAN_MS, OBJECT_ACTIONS_BUSIEST_HZ, STATES_LOST};
use crate::random::{Purpose, dither, unit};
use crate::validate::{Checked, within};
use crate::world::{Slot, World};

const ACTS: Purpose = Purpose::named("actions on shared objects");
/// The actions that are timed in a tick.
const TIMED: u64 = 32;

/// A player acts on any object of its own region, each as likely. It asks the coordinator, which sends it and the
/// backups the object's new state. The defaults are assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SharedObjects {
    /// The objects in each region.
    pub per_region: u32,
    /// One player's actions a second.
    pub actions_hz: f64,
    /// One object's state.
    pub state_bytes: u32,
    /// Who answers for an object.
    pub coordinator: ObjectCoordinator,
}

/// Who answers for a shared object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ObjectCoordinator {
    /// The coordinator of its region.
    PerRegion,
    /// The peer whose id is nearest to the object's own.
    PerObject,
}

impl Default for SharedObjects {
    fn default() -> Self {
        Self { per_region: 16, actions_hz: 0.5, state_bytes: 256, coordinator: ObjectCoordinator::PerObject }
    }
}

impl SharedObjects {
    pub(super) fn validate(self) -> Checked {
        within("per_region", self.per_region, 1, 64)?;
        within("actions_hz", self.actions_hz, 0.0, 100.0)?;
        within("state_bytes", self.state_bytes, 0, 1 << 20)
    }

    /// The keys on the ring that each region's objects have.
    pub(super) fn own_keys(self) -> u32 {
        if self.coordinator == ObjectCoordinator::PerObject { self.per_region } else { 0 }
    }
}

pub(super) struct Objects {
    settings: SharedObjects,
    /// If they have keys of their own.
    holders: Option<StateHolders>,
    /// By node: the actions that it got, with the past fading.
    asked: Vec<f64>,
    window: Window,
}

impl Objects {
    pub(super) fn new(settings: SharedObjects, world: &World, backups: u32) -> Self {
        let keys = world.grid().cells() * settings.own_keys() as usize;
        let holders = (keys > 0).then(|| StateHolders::new(ACTS.bits(world.seed(), 1, 0), keys, backups));
        Self { settings, holders, asked: Vec::new(), window: Window::new(world.tick_hz()) }
    }

    /// Counts the objects whose last holders have just crashed.
    pub(super) fn count_lost(
        &self,
        ring: &Ring,
        crashed: &[(Key, Node)],
        peers: &PeerHosts,
        readings: &mut Readings,
    ) {
        self.holders
            .iter()
            .for_each(|holders| readings.count(STATES_LOST, holders.lost_with(ring, peers, crashed)));
    }

    pub(super) fn hand_over(
        &self,
        rings: [&Ring; 2],
        changed: [&[(Key, Node)]; 2],
        peers: &PeerHosts,
        tick: &mut Upkeep<'_>,
    ) {
        let Some(holders) = &self.holders else { return };
        let handover =
            holders.hand_over(rings, changed, peers, self.settings.state_bytes.into(), tick.outbox);
        tick.readings.count(STATES_LOST, handover.lost);
    }

    pub(super) fn act(
        &mut self,
        ring: &Ring,
        regions: &StateHolders,
        peers: &PeerHosts,
        tick: &mut Upkeep<'_>,
    ) {
        let (world, SharedObjects { per_region, actions_hz, state_bytes, .. }) = (tick.world, self.settings);
        let random = &mut ACTS.stream(peers.seed, 0, world.tick());
        self.window.advance();
        self.asked.resize(peers.hosts.len(), 0.0);
        self.asked.iter_mut().for_each(|asked| *asked *= self.window.kept());
        for number in 0..dither(world.len() as f64 * actions_hz / world.tick_hz(), unit(random)) {
            let (slot, object) =
                (random.random_range(0..world.len() as Slot), random.random_range(0..per_region));
            let (node, cell) = (peers.node(slot), world.cells()[slot as usize]);
            let (keys, key) =
                self.holders.as_ref().map_or((regions, cell), |own| (own, cell * per_region + object));
            let mut holders = keys.holders(ring, key);
            let Some(coordinator) = holders.next() else { continue };
            self.asked[coordinator as usize] += 1.0;
            let answer_bytes = if peers.works(coordinator) { state_bytes.into() } else { 0 };
            tick.outbox.ask(node, coordinator, [peers.control_bytes, answer_bytes]);
            holders.for_each(|backup| tick.outbox.between_hosts(coordinator, backup, answer_bytes));
            if number < TIMED {
                tick.outbox.probes.push(Probe::round_trip(
                    Topic::SharedObject,
                    slot,
                    vec![node, coordinator, node],
                    any_moment_s(world, random),
                ));
            }
        }
        tick.readings.ratio(
            OBJECT_ACTIONS_BUSIEST_HZ,
            self.window.per_s(self.asked.iter().copied().fold(0.0, f64::max)),
            1.0,
        );
    }

    pub(super) fn review(report: &Report, readings: &mut Readings) {
        for answer in report.answers_to(Topic::SharedObject).flatten() {
            readings.ratio(OBJECT_ACTION_MEAN_MS, 1e3 * answer.delay_s * answer.survival, answer.survival);
        }
    }
}
