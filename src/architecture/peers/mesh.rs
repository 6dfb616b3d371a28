//! MiMaze's architecture: every peer sends its updates straight to all who hear them.

use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::overlay::{Copies, LocalLoss, Overlay, Peers, Scene, Upkeep};
use super::post::Post;
use super::swarm::{Node, Swarm};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec};
use crate::balance::Policy;
use crate::metrics::catalogue::hosting::UNSERVED_SHARE;
use crate::validate::{Checked, within};
use crate::world::Slot;

/// Every peer knows every other, and sends each update straight to those who hear it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FullMesh {
    /// How often a peer tells every other where it is, which is how they find who is near.
    /// With `None`, peers know that for free, which makes this the floor for other overlays.
    pub beacon_period_s: Option<f64>,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for FullMesh {
    fn default() -> Self {
        Self { beacon_period_s: Some(5.0), sync: Synchronisation::default() }
    }
}

impl Blueprint for FullMesh {
    fn validate(&self, _: Option<u64>) -> Checked {
        self.beacon_period_s.map_or(Ok(()), |period_s| within("beacon_period_s", period_s, 1e-3, 1e9))?;
        self.sync.validate()
    }

    fn default_policy(&self) -> Option<Policy> {
        None
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        let mesh = Mesh { beacon_period_s: self.beacon_period_s, loss: LocalLoss::default() };
        Ok(Peers::deploy(&spec, &self.sync, |_, _| mesh))
    }
}

struct Mesh {
    beacon_period_s: Option<f64>,
    loss: LocalLoss,
}

impl Overlay for Mesh {
    /// A peer spreads its round of beacons evenly over the period. They also tell of joins and departures.
    fn follow(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>) {
        // Each player is its own host, from the moment that it joins.
        tick.readings.ratio(UNSERVED_SHARE, 0.0, tick.world.len() as f64);
        let (Some(period_s), world) = (self.beacon_period_s, tick.world) else { return };
        let each_tick = world.len().saturating_sub(1) as f64 / (period_s * world.tick_hz());
        let sent_before = |tick: u64| (tick as f64 * each_tick) as u64;
        let beacons = swarm.notices(sent_before(world.tick() + 1) - sent_before(world.tick()));
        swarm.seats.host.iter().for_each(|&node| tick.post.send(node, node, beacons));
    }

    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], _: &mut Post) {
        copies.fill(Copies::default());
        for (slot, &node) in scene.swarm.seats.host.iter().enumerate() {
            let sent = u64::from(scene.world.sends()[slot]) * u64::from(scene.hearing.audience[slot]);
            copies[node as usize] = Copies { sent, received: scene.hearing.heard(slot), ..Copies::default() };
        }
        self.loss.spread(scene, copies, |_, copies| copies.sent as f64);
    }

    fn route(&self, scene: &Scene<'_>, ends: [Slot; 2], _: f64, nodes: &mut Vec<Node>) -> u32 {
        nodes.extend(ends.map(|slot| scene.swarm.node(slot)));
        1
    }
}
