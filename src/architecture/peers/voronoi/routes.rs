//! The way of one update, from what each peer on it believes.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::compass::Sight;
use super::links::{Link, NOBODY};
use super::{AoiCast, Von};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::Scene;
use crate::hosting::{Route, Stop};
use crate::plane::apart_m2;
use crate::random::Purpose;
use crate::world::Slot;

const SHORTCUT: Purpose = Purpose::named("short-cut links");

impl Von {
    /// How old one node's news of another is.
    #[inline]
    pub(super) fn age_s(&self, scene: &Scene<'_>, viewer: Node, seen: Node) -> f64 {
        self.fixed_age_s
            .unwrap_or_else(|| scene.peers.latency_s(scene.platform, seen, viewer) + self.queueing_s)
    }

    #[inline]
    pub(super) fn sight(&self, scene: &Scene<'_>, viewer: Node, link: &Link) -> Sight {
        let seen = |node: Node| self.history.before(node, self.age_s(scene, viewer, node));
        Sight {
            neighbour: seen(link.to),
            rivals: link.wings.map(|wing| (wing != NOBODY).then(|| seen(wing))),
        }
    }

    /// Whether a sender has heard of a peer in its area: one of its own contacts is that peer's Voronoi
    /// neighbour, and saw the two within reach early enough for its word to have come.
    pub(super) fn has_met(&self, scene: &Scene<'_>, sender: Node, receiver: Node) -> bool {
        let is_contact = |other: Node| self.is_near(sender, other) || self.links.are_linked(sender, other);
        let (is_near, reach_squared) =
            (self.is_near(sender, receiver), self.reach_squared_of(sender, receiver));
        self.links.neighbours(receiver).any(|go_between| {
            let word_s = self.age_s(scene, sender, go_between);
            let [one, other] = [sender, receiver]
                .map(|node| self.history.before(node, word_s + self.age_s(scene, go_between, node)));
            go_between == sender || is_near && is_contact(go_between) && apart_m2(one, other) <= reach_squared
        })
    }

    /// Peers of its area, other than its Voronoi neighbours, that a sender has a link to.
    fn shortcuts(&self, scene: &Scene<'_>, sender: Slot, wanted: u32) -> Vec<Node> {
        let (Scene { world, peers, index, .. }, root) = (*scene, scene.peers.node(sender));
        let random = &mut SHORTCUT.stream(peers.seed, peers.id(root).into(), world.tick());
        let is_new = |node: &Node| !self.links.are_linked(root, *node);
        if scene.in_reach.audience[sender as usize] as usize
            <= wanted as usize + self.links.neighbours(root).count()
        {
            let all = scene.nodes_near(sender);
            return all.filter(is_new).take(wanted as usize).collect();
        }
        let mut chosen = Vec::new();
        for _ in 0..32 * wanted {
            let drawn = index.any_neighbour(world, 0, sender, random).map(|slot| peers.node(slot));
            chosen.extend(drawn.filter(|node| is_new(node) && !chosen.contains(node)));
            if chosen.len() == wanted as usize {
                break;
            }
        }
        chosen
    }

    /// Whether a peer passes a sender's update on over one of its links.
    fn passes_on(&self, scene: &Scene<'_>, root: Node, peer: Node, link: &Link) -> bool {
        let (from, mut sight) = (self.history.now(root), self.sight(scene, peer, link));
        // The update says where its sender is.
        (0..2).filter(|&side| link.wings[side] == root).for_each(|side| sight.rivals[side] = Some(from));
        self.compass.forwards(from, self.history.now(peer), &sight)
    }

    /// Sends to the Voronoi neighbours, and to the peers within reach that the sender has heard of. Gives their stops.
    pub(super) fn send_to_all(
        &self,
        scene: &Scene<'_>,
        slot: Slot,
        own: Stop,
        route: &mut Route,
    ) -> HashMap<Node, Stop> {
        let (sender, mut stops) = (route.host(own), HashMap::new());

        let receivers = scene.nodes_near(slot);
        // One beyond a shrunken area is sent to only if it is a Voronoi neighbour.
        let met = receivers.filter(|&node| {
            self.links.has_any(sender) && self.is_near(sender, node) && self.has_met(scene, sender, node)
        });
        for node in self.links.neighbours(sender).chain(met) {
            stops.entry(node).or_insert_with(|| route.forward(own, node));
        }
        stops
    }

    /// Spreads an update by compass routing. Gives the stop of each peer's first copy, which alone it passes on.
    pub(super) fn cast_to_all(
        &self,
        scene: &Scene<'_>,
        cast: &AoiCast,
        sender: Slot,
        own: Stop,
        route: &mut Route,
    ) -> HashMap<Node, Stop> {
        let root = route.host(own);
        let (mut stops, mut holders) = (HashMap::from([(root, own)]), VecDeque::from([(root, own)]));
        let has_shortcuts = cast.shortcuts > 0 && self.links.has_any(root);
        let mut shortcuts =
            if has_shortcuts { self.shortcuts(scene, sender, cast.shortcuts) } else { Vec::new() };
        while let Some((holder, from)) = holders.pop_front() {
            let passes = |link: &Link| {
                holder == root || scene.peers.works(holder) && self.passes_on(scene, root, holder, link)
            };
            for next in self.links.of(holder).filter(passes).map(|link| link.to).chain(shortcuts.drain(..)) {
                let stop = route.forward(from, next);
                holders.extend(stops.try_insert(next, stop).is_ok().then_some((next, stop)));
            }
        }
        stops
    }

    /// Gives the shortest way by which an AOI-cast reaches one receiver, and returns how many copies it gets.
    /// Searching back from the receiver visits only the peers that matter to it, however large the crowd.
    pub(super) fn cast(
        &self,
        scene: &Scene<'_>,
        cast: &AoiCast,
        ends: [Slot; 2],
        nodes: &mut Vec<Node>,
    ) -> u32 {
        let [root, receiver] = ends.map(|slot| scene.peers.node(slot));
        let shortcuts =
            if cast.shortcuts > 0 { self.shortcuts(scene, ends[0], cast.shortcuts) } else { Vec::new() };

        // Peers are numbered as they are found, and each pass is (to, from).
        let (mut found, mut passes) = (vec![root, receiver], Vec::new());
        let mut numbers: HashMap<Node, usize> = [(root, 0), (receiver, 1)].into_iter().collect();
        let mut next = 1;
        while let Some(&child) = found.get(next) {
            passes.extend(shortcuts.contains(&child).then_some((next, 0)));
            for Link { to: parent, wings } in self.links.of(child) {
                let forwards = || self.passes_on(scene, root, parent, &Link { to: child, wings });
                if parent == root || scene.peers.works(parent) && forwards() {
                    let number = *numbers.entry(parent).or_insert_with(|| {
                        found.push(parent);
                        found.len() - 1
                    });
                    passes.push((next, number));
                }
            }
            next += 1;
        }

        // Now forwards. A peer passes on only the first copy that it gets.
        passes.sort_by_key(|pass| pass.1);
        let (mut came_from, mut holders, mut arrivals) = (vec![None; found.len()], vec![0], 0);
        let mut next = 0;
        while let Some(&holder) = holders.get(next) {
            let first = passes.partition_point(|pass| pass.1 < holder);
            for &(to, _) in passes[first..].iter().take_while(|pass| pass.1 == holder) {
                arrivals += u32::from(to == 1);
                if came_from[to].is_none() {
                    came_from[to] = Some(holder);
                    holders.push(to);
                }
            }
            next += 1;
        }
        nodes.extend(std::iter::successors(Some(1), |&at| came_from[at]).map(|at| found[at]));
        nodes.reverse();
        arrivals
    }
}
