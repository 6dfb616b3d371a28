//! How peers get to know each other: a go-between's word, and a greeting.
//!
//! The short cuts take it that a peer is a go-between as often as it is told by one: a meeting is two messages each way.

use super::links::{Links, NOBODY};
use super::{Von, VoronoiRouting};
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::{Scene, count_both_ways};
use crate::hosting::{MessageCounts, Outbox};
use crate::plane::apart_m2;
use crate::random::{Purpose, dither};
use crate::world::World;

const ROUNDING: Purpose = Purpose::named("rounding of a peer's meetings");

impl Von {
    /// Whether two nodes were out of each other's reach a tick ago.
    pub(super) fn were_apart(&self, world: &World, one: Node, other: Node) -> bool {
        let [one_was, other_was] = [one, other].map(|node| self.history.before(node, 1.0 / world.tick_hz()));
        apart_m2(one_was, other_was) > self.reach_squared_of(one, other)
    }

    /// For each end of a new link.
    pub(super) fn introduce_neighbours(&self, peers: &PeerHosts, old: &Links, outbox: &mut Outbox) {
        let new_links =
            |node: Node| self.links.of(node).iter().filter(move |link| !old.are_linked(node, link.to));
        let short_cut = |counts: &mut MessageCounts| {
            count_both_ways(peers, counts, |node| 2 * new_links(node).count() as u64)
        };
        outbox.send_in_bulk(short_cut, |send| {
            for (node, link) in
                self.members.iter().flat_map(|&node| new_links(node).map(move |link| (node, link)))
            {
                let go_between = link.wings.into_iter().find(|&wing| wing != NOBODY).unwrap_or(link.to);
                send(go_between, node, peers.control_bytes);
                send(node, link.to, peers.control_bytes);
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
                    (0..).zip(&peers.assignment.host).filter(|(_, node)| !self.links.of(**node).is_empty())
                {
                    let near = scene.nodes_near(slot);
                    for other in
                        near.filter(|&other| self.is_near(node, other) && self.were_apart(world, node, other))
                    {
                        let away = |peer: &Node| apart_m2(self.history.now(*peer), self.history.now(node));
                        let known =
                            self.links.of(other).iter().map(|link| link.to).filter(|&peer| peer != node);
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
