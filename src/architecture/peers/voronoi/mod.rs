//! VON: a Delaunay overlay of the players, with direct links or AOI-cast inside each area of interest.

mod compass;
mod greetings;
mod links;
mod load;
mod routes;
mod shrinking;
mod views;

use crate::plane::apart_m2;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::deployment::OverlayDeployment;
use super::hosts::{Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep};
use crate::architecture::deployment::{Blueprint, has_come};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::hosting::{Address, Audience, Outbox, Route, Stop, Update};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::{AOI_RADIUS_MEAN_M, LOOKUP_HOPS_MEAN};
use crate::random::Purpose;
use crate::validate::{Checked, within};
use crate::world::Slot;
use compass::Compass;
use links::Links;
use views::{History, SLACK_M};

const GATEWAY: Purpose = Purpose::named("peers that the gateway knows");
const TYPICAL: Purpose = Purpose::named("typical link");
/// Where the network's delay sets the age of views, none is taken to be older.
const OLDEST_S: f64 = 2.0;

/// Each peer is linked to its Voronoi neighbours, and learns of others through them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Voronoi {
    /// How an update reaches the peers in its sender's area of interest.
    pub routing: VoronoiRouting,
    /// How old a peer's news of a neighbour is; 0 for fresh views. `None`: as old as the network's delay makes it.
    pub view_age_ms: Option<f64>,
    /// A newcomer's request starts from the nearest of this many peers, drawn at random.
    pub gateway_peers: u32,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

/// How an update reaches the peers in its sender's area of interest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum VoronoiRouting {
    /// The sender has a link to each that it has heard of.
    DirectLinks(DirectLinks),
    /// Peers pass it on over Delaunay links, by compass routing.
    AoiCast(AoiCast),
}

/// The settings of direct links.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DirectLinks {
    /// VON's limit on connections. Once a second a peer shrinks or widens its area to hold at most this many others, and
    /// two are linked only if each is in the other's. Links to Voronoi neighbours stay in any case.
    pub most_links: Option<u32>,
}

/// The settings of AOI-cast.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AoiCast {
    /// A peer also forwards when another's angle is better than its own by less than this.
    pub tolerance_deg: f64,
    /// The links that a sender keeps to peers drawn from its area, beside those to its Voronoi neighbours.
    pub shortcuts: u32,
}

impl Default for Voronoi {
    fn default() -> Self {
        Self {
            routing: VoronoiRouting::DirectLinks(DirectLinks::default()),
            view_age_ms: None,
            gateway_peers: 64,
            sync: Synchronisation::default(),
        }
    }
}

impl Blueprint for Voronoi {
    fn validate(&self, _: Option<u64>) -> Checked {
        match &self.routing {
            VoronoiRouting::AoiCast(cast) => {
                within("routing.tolerance_deg", cast.tolerance_deg, 0.0, 90.0)?;
                within("routing.shortcuts", cast.shortcuts, 0, 256)?;
            }
            VoronoiRouting::DirectLinks(direct) => {
                within("routing.most_links", direct.most_links.unwrap_or(1), 1, u32::MAX)?
            }
        }
        self.view_age_ms.map_or(Ok(()), |age_ms| within("view_age_ms", age_ms, 0.0, 2000.0))?;
        within("gateway_peers", self.gateway_peers, 1, 4096)?;
        self.sync.validate()
    }

    fn footprint(&self, _: u64) -> Footprint {
        Footprint::of_overlay(2000, 1)
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        let fixed_age_s = self.view_age_ms.map(|age_ms| age_ms / 1e3);
        let tolerance_deg = match &self.routing {
            VoronoiRouting::AoiCast(cast) => cast.tolerance_deg,
            VoronoiRouting::DirectLinks(_) => 0.0,
        };
        Ok(OverlayDeployment::deploy(&spec, &self.sync, |peers, reach_m| Von {
            routing: self.routing.clone(),
            gateway_peers: self.gateway_peers,
            reach_squared: (reach_m + SLACK_M) * (reach_m + SLACK_M),
            compass: Compass::new(reach_m + SLACK_M, tolerance_deg),
            fixed_age_s,
            queueing_s: 0.0,
            history: History::new(fixed_age_s.map_or(OLDEST_S, |age_s| 2.0 * age_s), spec.world.tick_hz()),
            links: Links::default(),
            members: Vec::new(),
            is_changing: true,
            linked_from_s: (0..peers.hosts.len() as Node)
                .map(|node| if peers.is_server(node) { f64::INFINITY } else { 0.0 })
                .collect(),
            areas: Vec::new(),
            rates: Vec::new(),
        }))
    }
}

struct Von {
    routing: VoronoiRouting,
    gateway_peers: u32,
    reach_squared: f64,
    compass: Compass,
    fixed_age_s: Option<f64>,
    /// The mean wait in queues at one hop, smoothed.
    queueing_s: f64,
    history: History,
    links: Links,
    /// The nodes that are linked, crashed ones included until that is noticed.
    members: Vec<Node>,
    /// Some node is still to become one of them.
    is_changing: bool,
    /// By node: when its join is complete; infinite once it is known to be gone.
    linked_from_s: Vec<f64>,
    /// By node: what [`Self::measure`] last gave.
    rates: Vec<Option<f32>>,
    /// By node; empty without a limit on links.
    areas: Vec<shrinking::Area>,
}

impl Von {
    #[inline]
    fn is_near(&self, one: Node, other: Node) -> bool {
        apart_m2(self.history.now(one), self.history.now(other)) <= self.reach_squared_of(one, other)
    }

    /// Passes a newcomer's request from neighbour to nearer neighbour, and returns how long it takes to be answered.
    fn join(&self, peers: &PeerHosts, tick: &mut Upkeep<'_>, node: Node) -> f64 {
        let away = |other: &Node| apart_m2(self.history.now(*other), self.history.now(node));
        let nearest = |among: &mut dyn Iterator<Item = Node>| {
            among.filter(|&other| peers.slot(other).is_some()).min_by(|a, b| away(a).total_cmp(&away(b)))
        };
        let drawn = |draw: u32| {
            let bits = GATEWAY.bits(peers.seed, peers.id(node).into(), draw.into());
            self.members.get(bits as usize % self.members.len().max(1)).copied()
        };
        let Some(first) = nearest(&mut (0..self.gateway_peers).filter_map(drawn)) else { return 0.0 };
        let onward =
            |at: &Node| nearest(&mut self.links.neighbours(*at)).filter(|next| away(next) < away(at));
        let (mut from, mut hops, mut taken_s) = (node, 0.0, 0.0);
        let mut chain = tick.outbox.from(Address::Host(node));
        for to in std::iter::successors(Some(first), onward).chain([node]) {
            chain.to(Address::Host(to), peers.control_bytes);
            taken_s += peers.latency_s(tick.platform, from, to) + self.queueing_s;
            (from, hops) = (to, hops + 1.0);
        }
        tick.readings.ratio(LOOKUP_HOPS_MEAN, hops - 1.0, 1.0);
        taken_s
    }

    /// The age of the positions that links are made from: a neighbour sees a change, and then tells of it.
    fn link_age_s(&self, peers: &PeerHosts, tick: &Upkeep<'_>) -> f64 {
        const DRAWS: u64 = 64;
        let member =
            |draw, end| self.members[TYPICAL.bits(peers.seed, draw, end) as usize % self.members.len()];
        let latency_s = |draw| peers.latency_s(tick.platform, member(draw, 0), member(draw, 1));
        let draws = if self.members.is_empty() { 0 } else { DRAWS };
        2.0 * self
            .fixed_age_s
            .unwrap_or_else(|| (0..draws).map(latency_s).sum::<f64>() / DRAWS as f64 + self.queueing_s)
    }
}

impl Overlay for Von {
    fn follow(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        let (world, nodes) = (tick.world, peers.hosts.len());
        self.history.follow(world, peers);
        self.linked_from_s.resize(nodes, 0.0);
        self.rates.resize(nodes, None);

        peers.gone.iter().for_each(|&node| self.linked_from_s[node as usize] = f64::INFINITY);
        for &node in &peers.joined {
            self.linked_from_s[node as usize] = world.time_s() + self.join(peers, tick, node);
            self.rates[node as usize] = None;
            self.areas.get_mut(node as usize).into_iter().for_each(|area| *area = shrinking::Area::WHOLE);
        }
        let (time_s, linked_from_s) = (world.time_s(), &self.linked_from_s);
        let is_linked = move |&node: &Node| has_come(time_s, linked_from_s[node as usize]);
        let mut joining = 0;
        if self.is_changing || !peers.gone.is_empty() || !peers.joined.is_empty() {
            self.members = (0..nodes as Node).filter(is_linked).collect();
            joining = peers.assignment.host.iter().filter(|node| !is_linked(node)).count();
            self.is_changing =
                self.linked_from_s.iter().filter(|from_s| from_s.is_finite()).count() > self.members.len();
        }
        let seen = self.history.at_age(self.link_age_s(peers, tick));
        self.links.follow(nodes, &move |node| is_linked(&node).then(|| seen(node)));
        if world.tick() > 0 {
            self.introduce_neighbours(peers, tick.outbox);
        }
        joining as u64
    }

    fn route(&self, scene: &Scene<'_>, update: &Update, audience: &Audience, own: Stop, route: &mut Route) {
        let stop_at = match &self.routing {
            VoronoiRouting::AoiCast(cast) => self.cast_to_all(scene, cast, update.sender, own, route),
            VoronoiRouting::DirectLinks(_) => self.send_to_all(scene, update.sender, own, route),
        };
        for &receiver in &audience.receivers {
            route.deliver_from(stop_at.get(&scene.peers.node(receiver)).copied(), receiver, true);
        }
    }

    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], outbox: &mut Outbox) {
        self.resize_areas(scene);
        self.count_copies(scene, copies);
        self.introduce_strangers(scene, outbox);
    }

    fn trace(&self, scene: &Scene<'_>, ends: [Slot; 2], _: f64, nodes: &mut Vec<Node>) -> u32 {
        let [sender, receiver] = ends.map(|slot| scene.peers.node(slot));
        if !self.links.has_any(sender) || !self.links.has_any(receiver) {
            return 0;
        }
        match &self.routing {
            VoronoiRouting::AoiCast(cast) => self.cast(scene, cast, ends, nodes),
            VoronoiRouting::DirectLinks(_) => {
                nodes.extend([sender, receiver]);
                u32::from(self.has_met(scene, sender, receiver))
            }
        }
    }

    fn links(&self, scene: &Scene<'_>, slot: Slot) -> Option<usize> {
        let VoronoiRouting::DirectLinks(_) = self.routing else { return None };
        let node = scene.peers.node(slot);
        let others = scene.nodes_near(slot);
        Some(
            self.links.neighbours(node).count()
                + others
                    .filter(|&other| self.is_near(node, other) && !self.links.are_linked(node, other))
                    .count(),
        )
    }

    fn record_player(&self, scene: &Scene<'_>, slot: Slot, readings: &mut Readings) {
        let node = scene.peers.node(slot);
        if !self.areas.is_empty() {
            readings.ratio(AOI_RADIUS_MEAN_M, self.reach_squared_of(node, node).sqrt() - SLACK_M, 1.0);
        }
    }

    fn observe(&mut self, queueing_s: f64) {
        self.queueing_s += 0.1 * (queueing_s - self.queueing_s);
    }
}
