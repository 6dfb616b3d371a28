//! What each peer sends and receives. Its links are counted exactly; how much it relays is measured once a second.

use rayon::prelude::*;

use super::{Von, VoronoiRouting};
use crate::architecture::deployment::ticks_in;
use crate::architecture::peers::hosts::{CHUNK, Node};
use crate::architecture::peers::overlay::{Copies, Scene};
use crate::plane::apart_m2;
use crate::random::{Purpose, dither};
use crate::world::{Slot, World};

const SURVEY: Purpose = Purpose::named("senders that a peer is measured on");
const ROUNDING: Purpose = Purpose::named("rounding of a peer's copies");
const KEPT: Purpose = Purpose::named("rounding of a shrunken area's players");
/// In an area with more than twice as many players, this many are drawn.
const SURVEYED: usize = 24;

/// One node's updates in a tick, apart from those that it relays.
#[derive(Clone, Copy, Default)]
struct Own {
    /// Copies of its own to peers in its area, and to Voronoi neighbours outside.
    inside: u64,
    outside: u64,
    from_outside: u64,
    heard: u64,
}

impl Von {
    /// Tells whether it is a node's turn to measure, which it is once a second.
    pub(super) fn turns(world: &World) -> impl Fn(Node) -> bool + Sync + use<> {
        let period = ticks_in(1.0, world);
        let due = (period - (world.tick() % u64::from(period)) as u32) % period;
        move |node| node % period == due
    }

    /// With AOI-cast, the copies that a node makes of an update that it hears. With direct links, the peers that it meets in a tick.
    fn measure(&self, scene: &Scene<'_>, node: Node, slot: Slot) -> f32 {
        let Scene { world, peers, index, in_reach, .. } = *scene;
        let audience = in_reach.audience[slot as usize];
        let mut others = Vec::with_capacity(2 * SURVEYED);
        if audience as usize <= 2 * SURVEYED {
            scene.nodes_near(slot).for_each(|other| others.push(other));
        } else {
            let random = &mut SURVEY.stream(peers.seed, peers.id(node).into(), world.tick());
            let drawn = (0..SURVEYED).filter_map(|_| index.any_neighbour(world, 0, slot, random));
            others.extend(drawn.map(|other| peers.node(other)));
        }
        let total = match self.routing {
            VoronoiRouting::AoiCast(_) => {
                let sights: Vec<_> = self.links.of(node).map(|link| self.sight(scene, node, &link)).collect();
                let copies = |&root: &Node| {
                    let (from, own) = (self.history.now(root), self.history.now(node));
                    sights.iter().filter(|sight| self.compass.forwards(from, own, sight)).count()
                };
                others.iter().map(copies).sum::<usize>()
            }
            VoronoiRouting::DirectLinks(_) => {
                let meets = self.meets(world, node);
                others.iter().filter(|&&other| meets(other)).count() * audience as usize
            }
        };
        total as f32 / others.len().max(1) as f32
    }

    fn own(&self, scene: &Scene<'_>, node: Node, slot: usize) -> Own {
        let sends = |slot: usize| u64::from(scene.sends[slot]);
        if !self.links.has_any(node) {
            return Own::default();
        }
        let (mut near, mut outside, mut from_outside) = (0, 0, 0);
        let (spots, own_spot) = (self.history.all_now(), self.history.now(node));
        for other in self.links.neighbours(node) {
            if apart_m2(own_spot, spots[other as usize]) <= self.reach_squared_of(node, other) {
                near += 1;
            } else {
                outside += 1;
                from_outside += scene.peers.slot(other).map_or(0, sends);
            }
        }
        let kept = |count: u64| match self.kept_share(node) {
            Some(share) => {
                dither(count as f64 * share, KEPT.unit(scene.peers.seed, node.into(), scene.world.tick()))
            }
            None => count,
        };
        let audience = kept(scene.in_reach.audience[slot].into());
        let inside = match &self.routing {
            VoronoiRouting::AoiCast(cast) => near + audience.saturating_sub(near).min(cast.shortcuts.into()),
            VoronoiRouting::DirectLinks(_) => audience.max(near),
        };
        let heard = kept(scene.in_reach.heard(slot));
        Own { inside: inside * sends(slot), outside: outside * sends(slot), from_outside, heard }
    }

    pub(super) fn count_copies(&mut self, scene: &Scene<'_>, copies: &mut [Copies]) {
        let (peers, tick) = (scene.peers, scene.world.tick());

        let (mut rates, is_turn_of) = (std::mem::take(&mut self.rates), Self::turns(scene.world));
        let survey = |(node, rate): (usize, &mut Option<f32>)| {
            let Some(slot) = peers.slot(node as Node) else { return Own::default() };
            let is_due = rate.is_none() || is_turn_of(node as Node);
            if is_due && self.links.has_any(node as Node) {
                *rate = Some(self.measure(scene, node as Node, slot as Slot));
            }
            self.own(scene, node as Node, slot)
        };
        let own: Vec<Own> =
            rates.par_iter_mut().enumerate().with_min_len(512).with_max_len(2048).map(survey).collect();
        let round = |node: usize, amount: f64, draw: u64| {
            dither(amount, ROUNDING.unit(peers.seed, (node as u64) << 1 | draw, tick))
        };

        let is_cast = matches!(self.routing, VoronoiRouting::AoiCast(_));
        let send = |(node, (copies, own, rate)): (usize, (&mut Copies, &Own, &Option<f32>))| {
            let relayed =
                if is_cast { round(node, own.heard as f64 * f64::from(rate.unwrap_or(0.0)), 0) } else { 0 };
            *copies = Copies { sent: own.inside + own.outside, ..Copies::default() };
            copies.relay(own.heard, relayed);
            (own.inside + relayed, own.heard)
        };
        let all = (&mut *copies, &own, &rates).into_par_iter().enumerate().with_min_len(CHUNK);
        let (sent_inside, heard) = all.map(send).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        // Duplicates fall on receivers in proportion to what they hear.
        let each = sent_inside as f64 / heard.max(1) as f64;
        (copies, &own).into_par_iter().enumerate().with_min_len(CHUNK).for_each(|(node, (copies, own))| {
            copies.received = own.from_outside + round(node, own.heard as f64 * each, 1);
        });
        self.rates = rates;
    }
}
