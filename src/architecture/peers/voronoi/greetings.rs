//! How peers get to know each other: a go-between's word, and a greeting.
//!
//! The short cuts take it that a peer is a go-between as often as it is told by one: a meeting is two messages each way.

use super::links::NOBODY;
use super::{Von, VoronoiRouting};
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::{Scene, count_both_ways};
use crate::hosting::{MessageCounts, Outbox};
use crate::plane::apart_m2;
use crate::random::{Purpose, dither};
use crate::world::World;

const ROUNDING: Purpose = Purpose::named("rounding of a peer's meetings");

impl Von {
    /// Tells whether another node has come within this one's reach in this tick.
    #[inline]
    pub(super) fn meets(&self, world: &World, node: Node) -> impl Fn(Node) -> bool {
        let (now, before) = (self.history.at_age(0.0), self.history.at_age(1.0 / world.tick_hz()));
        let (is_at, was_at) = (now(node), before(node));
        move |other| {
            let reach_squared = self.reach_squared_of(node, other);
            (apart_m2(is_at, now(other)) <= reach_squared) & (apart_m2(was_at, before(other)) > reach_squared)
        }
    }

    /// For each end of a new link.
    pub(super) fn introduce_neighbours(&self, peers: &PeerHosts, outbox: &mut Outbox) {
        let short_cut = |counts: &mut MessageCounts| {
            for node in self.links.fresh().flatten() {
                counts.hosts[node as usize].to_hosts += peers.notices(2);
                counts.hosts[node as usize].from_hosts += peers.notices(2);
            }
        };
        outbox.send_in_bulk(short_cut, |send| {
            for [node, other] in self.links.fresh().flat_map(|[a, b]| [[a, b], [b, a]]) {
                let mut wings = self.links.between(node, other).into_iter().flat_map(|link| link.wings);
                send(wings.find(|&wing| wing != NOBODY).unwrap_or(other), node, peers.control_bytes);
                send(node, other, peers.control_bytes);
            }
        });
    }

    /// With direct links, for each peer that has come into another's area.
    pub(super) fn introduce_strangers(&self, scene: &Scene<'_>, outbox: &mut Outbox) {
        let (Scene { world, peers, .. }, VoronoiRouting::DirectLinks(_)) = (*scene, &self.routing) else {
            return;
        };
        let meetings = |node: Node| {
            let rate = peers.slot(node).and(self.rates[node as usize]).unwrap_or(0.0);
            dither(rate.into(), ROUNDING.unit(peers.seed, node.into(), world.tick()))
        };
        outbox.send_in_bulk(
            |counts| count_both_ways(peers, counts, |node| 2 * meetings(node)),
            |send| {
                for (slot, &node) in
                    (0..).zip(&peers.assignment.host).filter(|(_, node)| self.links.has_any(**node))
                {
                    let meets = self.meets(world, node);
                    for other in scene.nodes_near(slot).filter(|&other| meets(other)) {
                        let away = |peer: &Node| apart_m2(self.history.now(*peer), self.history.now(node));
                        let known = self.links.neighbours(other).filter(|&peer| peer != node);
                        send(
                            known.min_by(|a, b| away(a).total_cmp(&away(b))).unwrap_or(other),
                            node,
                            peers.control_bytes,
                        );
                        send(node, other, peers.control_bytes);
                    }
                }
            },
        );
    }
}
