//! VON's area of interest that shrinks under a limit on connections.

use rayon::prelude::*;

use super::{DirectLinks, Von, VoronoiRouting};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::Scene;
use crate::plane::apart_m2;
use crate::world::Slot;

/// One node's, as it last measured.
#[derive(Clone, Copy)]
pub(super) struct Area {
    radius_squared: f64,
    /// Of the players within full reach, the share that are in both its area and their own.
    kept_share: Option<f32>,
}

impl Area {
    pub(super) const WHOLE: Self = Self { radius_squared: f64::INFINITY, kept_share: None };
}

impl Von {
    /// The furthest that two nodes may be apart and be linked for their nearness.
    #[inline]
    pub(super) fn reach_squared_of(&self, one: Node, other: Node) -> f64 {
        if self.areas.is_empty() {
            return self.reach_squared;
        }
        let radius_squared =
            |node: Node| self.areas.get(node as usize).map_or(f64::INFINITY, |area| area.radius_squared);
        self.reach_squared.min(radius_squared(one)).min(radius_squared(other))
    }

    #[inline]
    pub(super) fn kept_share(&self, node: Node) -> Option<f64> {
        self.areas.get(node as usize)?.kept_share.map(f64::from)
    }

    /// Lets the nodes whose turn it is measure.
    pub(super) fn resize_areas(&mut self, scene: &Scene<'_>) {
        let VoronoiRouting::DirectLinks(DirectLinks { most_links: Some(most) }) = self.routing else {
            return;
        };
        let (Scene { world, peers, .. }, most) = (*scene, most as usize);
        self.areas.resize(peers.hosts.len(), Area::WHOLE);
        let is_turn_of = Self::turns(world);
        let is_due =
            |&slot: &Slot| self.kept_share(peers.node(slot)).is_none() || is_turn_of(peers.node(slot));
        let due: Vec<Slot> = (0..world.len() as Slot).filter(is_due).collect();

        let radius_squared = |&slot: &Slot| {
            let own = self.history.now(peers.node(slot));
            let mut apart: Vec<f64> =
                scene.nodes_near(slot).map(|other| apart_m2(own, self.history.now(other))).collect();
            if apart.len() <= most {
                return f64::INFINITY;
            }
            // Half way from the last that fits to the first that does not.
            let (nearer, first_out, _) = apart.select_nth_unstable_by(most, f64::total_cmp);
            first_out.midpoint(nearer.iter().copied().fold(0.0, f64::max))
        };
        let radii: Vec<f64> = due.par_iter().with_min_len(256).map(radius_squared).collect();
        due.iter()
            .zip(radii)
            .for_each(|(&slot, it)| self.areas[peers.node(slot) as usize].radius_squared = it);
        let kept_share = |&slot: &Slot| {
            let kept = scene.nodes_near(slot).filter(|&other| self.is_near(peers.node(slot), other)).count();
            let all = scene.in_reach.audience[slot as usize];
            if all == 0 { 1.0 } else { kept as f32 / all as f32 }
        };
        let shares: Vec<f32> = due.par_iter().with_min_len(256).map(kept_share).collect();
        due.iter()
            .zip(shares)
            .for_each(|(&slot, it)| self.areas[peers.node(slot) as usize].kept_share = Some(it));
    }
}
