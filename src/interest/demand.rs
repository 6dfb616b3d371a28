//! The deliveries that there would be with everyone who wants to play in the game, at full speed.

use rayon::prelude::*;

use super::Scene;
use super::prepared::Prepared;
use super::scheme::Scheme;
use crate::hosting::{Assignment, Audiences, Traffic};
use crate::metrics::Readings;
use crate::world::World;

pub(super) struct Demand {
    interest: Prepared,
    /// A second count, with nobody kept out. It lives only while somebody waits.
    everyone: Option<(Box<dyn Scheme>, Audiences)>,
}

impl Demand {
    pub(super) fn new(interest: &Prepared) -> Self {
        Self { interest: interest.clone(), everyone: None }
    }

    /// `audiences`, `deliveries` and `selected` are what interest found for the players that did get in.
    pub(super) fn deliveries(
        &mut self,
        scene: &Scene<'_>,
        audiences: &Audiences,
        [deliveries, selected]: [u64; 2],
        hosts: usize,
    ) -> f64 {
        let is_gated = !scene.assignment.gated_sends.is_empty();
        if !(is_gated && scene.layering()[1]) {
            self.everyone = None;
            return if is_gated { at_full_speed(scene.world, audiences) } else { deliveries } as f64;
        }
        let (scheme, audiences) =
            self.everyone.get_or_insert_with(|| (self.interest.build(), Audiences::default()));
        let Assignment { host, is_host, .. } = scene.assignment;
        let assignment = Assignment { host: host.clone(), is_host: is_host.clone(), ..Assignment::default() };
        let (mut traffic, mut unread) = (Traffic::default(), Readings::new(scene.world.tick_hz()));
        traffic.open(hosts);
        scheme.hear(
            &Scene { assignment: &assignment, presence: None, ..*scene },
            audiences,
            &mut traffic,
            &mut unread,
        );
        // Those who wait have no shard or instance yet, so their pairs count as hidden as often as the others'.
        let seen_share =
            if deliveries == 0 { 1.0 } else { deliveries as f64 / selected.max(deliveries) as f64 };
        (at_full_speed(scene.world, audiences) as f64 * seen_share).max(deliveries as f64)
    }
}

fn at_full_speed(world: &World, audiences: &Audiences) -> u64 {
    let senders = world.sends().par_iter().zip(&audiences.audience).with_min_len(1 << 14);
    senders.map(|(&sends, &audience)| u64::from(sends) * u64::from(audience)).sum()
}
