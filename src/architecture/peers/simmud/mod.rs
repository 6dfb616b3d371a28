//! SimMUD: each cell is a region, hashed to a coordinator on a Pastry ring, with a Scribe tree of its players.

mod duties;
mod membership;
mod mending;
mod multicast;
mod objects;
mod publish;
mod ring;
mod ring_upkeep;
mod state;
mod tree;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::deployment::OverlayDeployment;
use super::hosts::{Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep, send_all};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::hex::{Cell, Reach};
use crate::hosting::{Audience, Outbox, Report, Route, Stop, Update};
use crate::metrics::Readings;
use crate::metrics::catalogue::hosting::REGIONS_FINAL;
use crate::random::{Purpose, dither};
use crate::validate::{Checked, require, share, under, within};
use crate::world::{PlayerId, Slot, World};
use duties::Duties;
use objects::Objects;
pub use objects::{ObjectCoordinator, SharedObjects};
use publish::Published;
use ring::{Key, Ring};
use state::StateHolders;
use tree::Tree;

const BACKED_UP: Purpose = Purpose::named("updates sent to backups");
const NO_ROOT: Node = Node::MAX;
/// With more, the lists of duties are too short to be quick.
const MOST_TURNS: f64 = 32.0;

/// Each cell is a region. The peer whose id is nearest to its hash coordinates it, and multicasts to its players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SimMud {
    /// The bits of a digit in prefix routing: 4 for base 16.
    pub digit_bits: u32,
    /// The nearest ids that a peer knows, half on each side.
    pub leaf_set: u32,
    /// The peers with the next-nearest ids that keep a copy of a region's state.
    pub backups: u32,
    /// A region's objects, as sent to a new holder and to a player that enters.
    pub region_state_bytes: u32,
    /// The share of a region's updates that change an object, and so go to the backups.
    pub object_update_share: f64,
    /// The time between a peer's keep-alives to its leaf set.
    pub keep_alive_s: f64,
    /// How often each tree's edges are listed, to count its peers' copies by; 0 for every tick, and at least once
    /// in 32. Sampled deliveries always take the tree as it is. `None`: 0 up to 200,000 players, and 1 above.
    pub survey_period_s: Option<f64>,
    /// Objects that players change by asking a coordinator.
    pub objects: Option<SharedObjects>,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for SimMud {
    fn default() -> Self {
        Self {
            digit_bits: 4,
            leaf_set: 16,
            backups: 1,
            region_state_bytes: 4096,
            object_update_share: 0.05,
            keep_alive_s: 2.0,
            survey_period_s: None,
            objects: None,
            sync: Synchronisation::default(),
        }
    }
}

impl SimMud {
    /// The ticks that it takes to list every tree.
    fn survey_ticks(&self, world: &World) -> usize {
        let period_s =
            self.survey_period_s.unwrap_or(if world.nominal_players() > 200_000 { 1.0 } else { 0.0 });
        (period_s * world.tick_hz()).round().clamp(1.0, MOST_TURNS) as usize
    }
}

impl Blueprint for SimMud {
    fn validate(&self, _: Option<u64>) -> Checked {
        within("digit_bits", self.digit_bits, 1, 8)?;
        within("leaf_set", self.leaf_set, 2, 256)?;
        require(self.leaf_set.is_multiple_of(2), "leaf_set", || {
            format!("is {}; it must be even, half on each side", self.leaf_set)
        })?;
        require(self.backups <= self.leaf_set / 2, "backups", || {
            format!("is {}; allowed: 0 to half of leaf_set, {}", self.backups, self.leaf_set / 2)
        })?;
        within("region_state_bytes", self.region_state_bytes, 0, 1 << 30)?;
        share("object_update_share", self.object_update_share)?;
        within("keep_alive_s", self.keep_alive_s, 1e-3, 1e9)?;
        within("survey_period_s", self.survey_period_s.unwrap_or(0.0), 0.0, 10.0)?;
        under("objects", self.objects.map_or(Ok(()), SharedObjects::validate))?;
        self.sync.validate()
    }

    fn footprint(&self, _: u64) -> Footprint {
        Footprint::of_overlay(1300, 80 + 16 * u64::from(self.objects.map_or(0, SharedObjects::own_keys)))
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(OverlayDeployment::deploy(&spec, &self.sync, |peers, reach_m| {
            Scribe::new(self, &spec, peers, reach_m)
        }))
    }
}

struct Scribe {
    settings: SimMud,
    reach: Reach,
    payload_bytes: u32,
    stall_s: f64,
    ring: Ring,
    /// The ring before its last change.
    old_ring: Ring,
    state_holders: StateHolders,
    /// By node: its id on the ring, and the region that it has joined.
    ids: Vec<Key>,
    regions: Vec<Cell>,
    /// By cell, for those with players.
    trees: Vec<Option<Box<Tree>>>,
    /// By cell: its tree's root, or [`NO_ROOT`].
    roots: Vec<Node>,
    /// The cells that have a tree, in order. A tick looks at no others, so empty ground costs it nothing.
    occupied: Vec<Cell>,
    /// Players that are still joining a tree, and hear nothing yet.
    deaf_until_s: HashMap<PlayerId, f64>,
    published: Published,
    duties: Duties,
    objects: Option<Objects>,
}

impl Scribe {
    fn back_up(&self, scene: &Scene<'_>, outbox: &mut Outbox) {
        let (peers, world) = (scene.peers, scene.world);
        let changes = |&cell: &Cell| {
            let unit = BACKED_UP.unit(peers.seed, cell.into(), world.tick());
            let count =
                dither(self.published.own[cell as usize] as f64 * self.settings.object_update_share, unit);
            let (root, backups) = (
                self.roots[cell as usize],
                (count > 0).then(|| self.state_holders.holders(&self.ring, cell).skip(1)),
            );
            backups.into_iter().flatten().flat_map(move |backup| (0..count).map(move |_| [root, backup]))
        };
        let regions = self.occupied.par_iter().with_min_len(512);
        let mut sent: Vec<_> = regions.flat_map_iter(changes).collect();
        sent.retain(|&[root, _]| peers.slot(root).is_some());
        send_all(outbox, &sent, |&ends| (ends, self.payload_bytes.into()));
    }

    /// A player that is still joining a tree hears nothing yet.
    fn hears(&self, id: PlayerId, moment_s: f64) -> bool {
        self.deaf_until_s.get(&id).is_none_or(|&until_s| until_s <= moment_s)
    }
}

impl Overlay for Scribe {
    fn follow(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        self.follow_members(peers, tick);
        self.keep_alive(peers, tick);
        self.objects.iter_mut().for_each(|objects| objects.act(&self.ring, &self.state_holders, peers, tick));
        self.record_lookups(peers, tick);
        tick.readings.count(REGIONS_FINAL, self.occupied.len() as u64);
        self.unserved_players(peers, tick.world)
    }

    fn review(&mut self, report: &Report, readings: &mut Readings) {
        Objects::review(report, readings);
    }

    /// To the coordinator of every region that the sender's area touches, and down its tree.
    fn route(&self, scene: &Scene<'_>, update: &Update, audience: &Audience, own: Stop, route: &mut Route) {
        let (world, peers, at) = (scene.world, scene.peers, update.sender as usize);
        let mut stops = HashMap::new();
        for cell in self.reach.cells(world.cells()[at], world.at_m(update.sender)) {
            let Some(tree) = &self.trees[cell as usize] else { continue };
            let root = if tree.root() == route.host(own) { own } else { route.forward(own, tree.root()) };
            stops.insert(cell, (tree, tree.multicast(root, route)));
        }
        for &receiver in &audience.receivers {
            let of_tree = stops.get(&world.cells()[receiver as usize]);
            let stop = of_tree.and_then(|(tree, stops)| stops[tree.place_of(peers.node(receiver))?]);
            route.deliver_from(stop, receiver, self.hears(world.ids()[receiver as usize], update.moment_s));
        }
    }

    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], outbox: &mut Outbox) {
        self.publish(scene);
        self.multicast(scene, copies);
        self.back_up(scene, outbox);
    }

    fn trace(
        &self,
        scene: &Scene<'_>,
        [sender, receiver]: [Slot; 2],
        moment_s: f64,
        nodes: &mut Vec<Node>,
    ) -> u32 {
        let (world, peers) = (scene.world, scene.peers);
        let Some(tree) = &self.trees[world.cells()[receiver as usize] as usize] else { return 0 };
        nodes.extend(tree.upwards(peers.node(receiver)));
        nodes.push(peers.node(sender));
        nodes.reverse();
        self.hears(world.ids()[receiver as usize], moment_s).into()
    }
}
