//! Interest by zones of a map, each of which hears some others that are worked out beforehand.

use std::ops::Range;
use std::sync::Arc;

use super::lattice::Lattice;
use crate::validate::{Checked, require};
use crate::world::{Slot, World};

/// The most zones, and the most pairs of them that are near each other.
const MOST_ZONES: f64 = 2e6;
const MOST_PAIRS: f64 = 3e7;

type Locate = dyn Fn([f64; 2]) -> u32 + Send + Sync;

#[derive(Clone)]
pub(super) struct Zones {
    locate: Arc<Locate>,
    /// By zone, in order.
    heard: Arc<[Vec<Range<u32>>]>,
}

impl Zones {
    /// Refuses zones so small that their table would take too long. `field` sets their size.
    pub(super) fn check(field: &str, world_m2: f64, zone_m2: f64, radius_m: f64) -> Checked {
        let zones = (world_m2 / zone_m2).ceil();
        let pairs = zones * (std::f64::consts::PI * radius_m * radius_m / zone_m2).clamp(1.0, zones);
        require(zones <= MOST_ZONES && pairs <= MOST_PAIRS, field, || {
            format!(
                "makes about {zones:.0} zones and {pairs:.0} pairs within radius_m; allowed: up to {MOST_ZONES} and {MOST_PAIRS}, so make them larger"
            )
        })
    }

    /// Two zones hear each other if either lists the other, and each hears itself.
    pub(super) fn new(lists: &[Vec<u32>], locate: impl Fn([f64; 2]) -> u32 + Send + Sync + 'static) -> Self {
        let mut mutual = lists.to_vec();
        for (zone, list) in (0..).zip(lists) {
            list.iter().chain([&zone]).for_each(|&other| mutual[other as usize].push(zone));
        }
        let in_runs = |mut list: Vec<u32>| {
            list.sort_unstable();
            list.dedup();
            list.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u32).collect()
        };
        Self { locate: Arc::new(locate), heard: mutual.into_iter().map(in_runs).collect() }
    }
}

impl Lattice for Zones {
    fn bin(&self, world: &World, slot: Slot) -> u64 {
        (self.locate)(world.at_m(slot)).into()
    }

    fn around(&self, _: &World, bin: u64) -> impl Iterator<Item = Range<u64>> {
        self.heard[bin as usize].iter().map(|zones| zones.start.into()..zones.end.into())
    }
}
