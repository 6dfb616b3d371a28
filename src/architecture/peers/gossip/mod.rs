//! Finding neighbours by gossip, alone or backed by a spatial hash table on cloud nodes. Ricci's slides give only the
//! idea, of Carlini, Coppola and Ricci: ask the crowd where possible, and the cloud otherwise.

mod table;
mod turn;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::deployment::OverlayDeployment;
use super::hosts::{CHUNK, Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep};
use crate::architecture::deployment::{Blueprint, ticks_in};
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::hosting::{Audience, Outbox, Route, Stop, Update};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::NEIGHBOURS_KNOWN_SHARE;
use crate::validate::{Checked, positive, under, within};
use crate::world::Slot;
pub use table::SpatialTable;
use table::Table;

/// A peer subscribes to those that it believes to be near, and they send it their updates. To find more it asks some
/// of them whom they know around it. Peers start out knowing their neighbours, and newcomers a few strangers. What is
/// learnt in a turn holds at once, and is never lost on the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Gossip {
    /// The time between a peer's turns.
    pub period_s: f64,
    /// The peers that it asks in a turn.
    pub partners: u32,
    /// The peers from anywhere that it hears of in a turn, by one more exchange.
    pub strangers: u32,
    /// It subscribes to peers this much beyond its radius of interest too, as a share of that.
    pub margin_share: f64,
    /// The most that it subscribes to: the nearest.
    pub most_links: u32,
    /// One peer's address and position.
    pub entry_bytes: u32,
    /// Cloud nodes that know where everyone is.
    pub table: Option<SpatialTable>,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for Gossip {
    fn default() -> Self {
        let (table, sync) = Default::default();
        Self {
            period_s: 1.0,
            partners: 2,
            strangers: 4,
            margin_share: 0.2,
            most_links: 128,
            entry_bytes: 16,
            table,
            sync,
        }
    }
}

impl Blueprint for Gossip {
    fn validate(&self, most_players: Option<u64>) -> Checked {
        positive("period_s", self.period_s, 1e6)?;
        within("partners", self.partners, 0, 64)?;
        within("strangers", self.strangers, 0, 64)?;
        within("margin_share", self.margin_share, 0.0, 10.0)?;
        within("most_links", self.most_links, 1, 4096)?;
        within("entry_bytes", self.entry_bytes, 0, 1024)?;
        under("table", self.table.map_or(Ok(()), |table| table.validate(most_players)))?;
        self.sync.validate()
    }

    fn footprint(&self, players: u64) -> Footprint {
        let hosts = self
            .table
            .iter()
            .map(|table| (table.servers.count(players), "architecture.table.servers"))
            .collect();
        Footprint { hosts, ..Footprint::of_overlay(1500 + 6 * u64::from(self.most_links), 1) }
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(OverlayDeployment::deploy(&spec, &self.sync, |peers, reach_m| {
            let (views, followers, spots) = Default::default();
            let (outer_m, period_ticks) =
                (reach_m * (1.0 + self.margin_share), ticks_in(self.period_s, spec.world).into());
            Crowd {
                settings: self.clone(),
                // A little more, against the rounding of spots.
                outer_squared: (outer_m * outer_m * 1.001) as f32,
                period_ticks,
                table: self.table.map(|table| Table::new(table, peers, reach_m, &spec)),
                views,
                followers,
                spots,
            }
        }))
    }
}

type Spot = [f32; 2];

fn spot_of(at_m: [f64; 2]) -> Spot {
    at_m.map(|metres| metres as f32)
}

fn apart_squared(a: Spot, b: Spot) -> f32 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

/// A peer that another knows of.
#[derive(Clone, Copy)]
struct Contact {
    node: Node,
    /// Where it was last said to be.
    spot: Spot,
    /// It sends its updates, so its place is always known.
    is_linked: bool,
}

/// Whom a peer knows of.
#[derive(Clone, Default)]
struct View {
    /// Those that it subscribes to, in order.
    links: Vec<Node>,
    rumours: Vec<Contact>,
}

struct Crowd {
    settings: Gossip,
    outer_squared: f32,
    period_ticks: u64,
    table: Option<Table>,
    /// By node: whom it knows of, those that subscribe to it, and where it is.
    views: Vec<View>,
    followers: Vec<Vec<Node>>,
    spots: Vec<Spot>,
}

impl Crowd {
    fn linked(&self, node: Node) -> &[Node] {
        &self.views[node as usize].links
    }

    fn hears(&self, node: Node, sender: Node) -> bool {
        self.linked(node).binary_search(&sender).is_ok()
    }

    fn unfollow(&mut self, node: Node, sender: Node) {
        let followers = &mut self.followers[sender as usize];
        followers.iter().position(|&it| it == node).map(|at| followers.swap_remove(at));
    }

    /// Ends all links to and from a node that is known to be gone.
    fn forget(&mut self, node: Node) {
        for follower in std::mem::take(&mut self.followers[node as usize]) {
            self.views[follower as usize].links.retain(|&link| link != node);
        }
        for sender in std::mem::take(&mut self.views[node as usize]).links {
            self.unfollow(node, sender);
        }
    }
}

impl Overlay for Crowd {
    fn follow(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        let nodes = peers.hosts.len();
        self.views.resize(nodes, View::default());
        self.followers.resize(nodes, Vec::new());
        self.spots.resize(nodes, [0.0; 2]);
        peers.gone.iter().for_each(|&node| self.forget(node));
        for (slot, &node) in (0..).zip(&peers.assignment.host) {
            self.spots[node as usize] = spot_of(tick.world.at_m(slot));
        }
        0
    }

    fn route(&self, scene: &Scene<'_>, _: &Update, audience: &Audience, own: Stop, route: &mut Route) {
        let stop_at = route.forward_to_all(own, self.followers[route.host(own) as usize].clone());
        for &receiver in &audience.receivers {
            route.deliver_from(stop_at(scene.peers.node(receiver)), receiver, true);
        }
    }

    /// Turns are taken here, since they need to know who is near.
    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], outbox: &mut Outbox) {
        self.take_turns(scene, outbox);
        let mut sends = vec![0; copies.len()];
        scene
            .peers
            .assignment
            .host
            .iter()
            .zip(scene.sends)
            .for_each(|(&node, &count)| sends[node as usize] = count);
        copies.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(node, copies)| {
            let received =
                self.linked(node as Node).iter().map(|&other| u64::from(sends[other as usize])).sum();
            *copies = Copies {
                sent: u64::from(sends[node]) * self.followers[node].len() as u64,
                received,
                ..Copies::default()
            };
        });
    }

    fn trace(&self, scene: &Scene<'_>, ends: [Slot; 2], _: f64, nodes: &mut Vec<Node>) -> u32 {
        let [sender, receiver] = ends.map(|slot| scene.peers.node(slot));
        nodes.extend([sender, receiver]);
        self.hears(receiver, sender).into()
    }

    fn links(&self, scene: &Scene<'_>, slot: Slot) -> Option<usize> {
        let node = scene.peers.node(slot);
        Some(
            self.linked(node).len()
                + self.followers[node as usize].iter().filter(|&&it| !self.hears(node, it)).count(),
        )
    }

    fn record_player(&self, scene: &Scene<'_>, slot: Slot, readings: &mut Readings) {
        let node = scene.peers.node(slot);
        let known = scene.nodes_near(slot).filter(|&other| self.hears(node, other)).count();
        readings.ratio(NEIGHBOURS_KNOWN_SHARE, known as f64, scene.in_reach.audience[slot as usize].into());
    }
}
