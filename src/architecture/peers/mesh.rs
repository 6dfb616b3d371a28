//! MiMaze's architecture: every peer sends its updates straight to all who hear them.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::deployment::OverlayDeployment;
use super::hosts::{CHUNK, Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep, count_both_ways};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::hosting::{Audience, Outbox, Route, Stop, Update};
use crate::random::Purpose;
use crate::validate::{Checked, within};
use crate::world::Slot;

const PINGED: Purpose = Purpose::named("peers that a newcomer pings");
const PINGS: usize = 5;

/// Every peer knows every other, and sends each update straight to those who hear it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FullMesh {
    /// How often a peer tells every other where it is, which is how they find who is near.
    /// With `None`, peers know that for free, which makes this the floor for other overlays.
    pub beacon_period_s: Option<f64>,
    /// Whether an update leaves as one packet, which routers multiply for those who hear it. Joining a group is free,
    /// and all other messages go one by one.
    pub multicast: bool,
    /// A newcomer pings five peers drawn at random, and is refused for its whole stay if the median round trip, without
    /// queues, is longer than this (Moraal 4.3.5).
    pub admission_ms: Option<f64>,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for FullMesh {
    fn default() -> Self {
        Self {
            beacon_period_s: Some(5.0),
            multicast: false,
            admission_ms: None,
            sync: Synchronisation::default(),
        }
    }
}

impl Blueprint for FullMesh {
    fn validate(&self, _: Option<u64>) -> Checked {
        self.beacon_period_s.map_or(Ok(()), |period_s| within("beacon_period_s", period_s, 1e-3, 1e9))?;
        within("admission_ms", self.admission_ms.unwrap_or(0.0), 0.0, 1e7)?;
        self.sync.validate()
    }

    fn footprint(&self, _: u64) -> Footprint {
        Footprint::of_overlay(1000, 1)
    }

    fn multicasts(&self) -> bool {
        self.multicast
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        let mesh = Mesh { settings: self.clone(), refused: Vec::new() };
        Ok(OverlayDeployment::deploy(&spec, &self.sync, |_, _| mesh))
    }
}

struct Mesh {
    settings: FullMesh,
    /// By node; empty if all are let in.
    refused: Vec<bool>,
}

impl Mesh {
    fn plays(&self, peers: &PeerHosts, node: Node) -> bool {
        peers.slot(node).is_some() && self.refused.get(node as usize) != Some(&true)
    }

    /// Tests the newcomers.
    fn admit(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) {
        let Some(most_ms) = self.settings.admission_ms else { return };
        self.refused.resize(peers.hosts.len().max(1), false);
        let ping_bytes = if tick.world.tick() == 0 { 0 } else { peers.control_bytes };
        for &node in peers.newcomers(tick.world) {
            let (random, mut round_trips_s) =
                (&mut PINGED.stream(peers.seed, peers.id(node).into(), 0), Vec::new());
            for other in (0..PINGS).filter_map(|_| peers.any_but(node, random)) {
                round_trips_s.push(peers.round_trip_s(tick.platform, node, other));
                tick.outbox.ask(node, other, [ping_bytes; 2]);
            }
            round_trips_s.sort_by(f64::total_cmp);
            self.refused[node as usize] =
                round_trips_s.get(PINGS / 2).is_some_and(|median_s| 1e3 * median_s > most_ms + 1e-9);
        }
    }
}

impl Overlay for Mesh {
    /// A peer spreads its round of beacons evenly over the period. They also tell of joins and departures.
    fn follow(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        self.admit(peers, tick);
        let Some(period_s) = self.settings.beacon_period_s else { return 0 };
        let (world, online) = (tick.world, &peers.assignment.host);
        let playing = || online.iter().copied().filter(|&node| self.plays(peers, node));
        let others = if self.refused.is_empty() { online.len() } else { playing().count() }.saturating_sub(1);
        let sent_before = |tick: u64| (tick as f64 * others as f64 / (period_s * world.tick_hz())) as u64;
        let turns = sent_before(world.tick())..sent_before(world.tick() + 1);
        // In each turn everyone sends to the peer so many places on, and so gets one beacon too.
        let beacons = |node| if self.plays(peers, node) { turns.end - turns.start } else { 0 };
        tick.outbox.send_in_bulk(
            |counts| count_both_ways(peers, counts, beacons),
            |send| {
                let nodes: Vec<Node> = playing().collect();
                for step in turns.clone().map(|turn| 1 + (turn % others as u64) as usize) {
                    (0..nodes.len()).for_each(|at| {
                        send(nodes[at], nodes[(at + step) % nodes.len()], peers.control_bytes)
                    });
                }
            },
        );
        0
    }

    fn route(&self, scene: &Scene<'_>, _: &Update, audience: &Audience, own: Stop, route: &mut Route) {
        for &receiver in &audience.receivers {
            let stop = route.forward(own, scene.peers.node(receiver));
            route.deliver(stop, receiver, true);
        }
    }

    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], _: &mut Outbox) {
        copies.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(node, copies)| {
            let (sent, received) = scene.peers.slot(node as Node).map_or((0, 0), |slot| {
                (
                    u64::from(scene.sends[slot]) * u64::from(scene.audiences.audience[slot]),
                    scene.audiences.heard(slot),
                )
            });
            *copies = Copies { sent, received, ..Copies::default() };
        });
    }

    fn links(&self, scene: &Scene<'_>, slot: Slot) -> Option<usize> {
        Some(scene.audiences.audience[slot as usize] as usize)
    }

    fn refused(&self) -> &[bool] {
        &self.refused
    }

    fn multicasts(&self) -> bool {
        self.settings.multicast
    }

    fn trace(&self, scene: &Scene<'_>, ends: [Slot; 2], _: f64, nodes: &mut Vec<Node>) -> u32 {
        nodes.extend(ends.map(|slot| scene.peers.node(slot)));
        1
    }
}
