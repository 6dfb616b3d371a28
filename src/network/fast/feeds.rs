//! How unevenly each host's players hear. An aggregate's headers and a connection's acknowledgements do not grow in
//! proportion to what is heard, so the mean player's are not the mean.

use rayon::prelude::*;

use super::mean_player::MeanPlayer;
use super::memory::Memory;
use super::model::{CHUNK, Model};
use crate::hosting::{Assignment, Tallied, Tally, merge_tallies};
use crate::network::load::Load;
use crate::stats::ratio;

const PERIOD_S: f64 = 0.5;
/// Sums are of whole numbers of this fraction, so that their order does not matter.
const UNITS: f64 = 1024.0;

/// Of a host's players on other machines.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mix {
    /// The share that are in the game, and not in a login queue.
    pub playing: f32,
    /// The packets that it sends them, its acknowledgements and theirs, each over what it would be if all heard alike.
    pub factors: [f32; 3],
}

impl Default for Mix {
    fn default() -> Self {
        Self { playing: 1.0, factors: [1.0; 3] }
    }
}

pub(super) fn measure(model: &Model, load: &Load, mean: &MeanPlayer, memories: &mut [Memory]) {
    let (connections, layers, wire) =
        (load.placement.connections, &load.placement.assignment.layer, &model.wire);
    let is_due = load.world.tick() < 2
        || load.world.tick().is_multiple_of((PERIOD_S * model.pace.tick_hz).ceil() as u64);
    if !is_due || connections.all_host || wire.batching.is_none() && wire.tcp.is_none() {
        return;
    }
    let rates = |heard_hz: f64| {
        let packets_hz = wire.feed(heard_hz).packets_hz;
        let [by_host, by_player] = wire.client_acks_hz(mean.updates_hz * wire.update_packets, packets_hz);
        [packets_hz, by_host, by_player]
    };
    let units = |heard_hz: f64| rates(heard_hz).map(|hz| (hz * UNITS) as u64);
    let most =
        load.audiences.audience.par_iter().with_min_len(16 * CHUNK).max().map_or(0, |&most| most.min(1024));
    let by_audience: Vec<_> =
        (0..=most).map(|audience| units(f64::from(audience) * mean.updates_hz)).collect();
    let add_up = |chunk: usize| {
        let mut tally = Tally::new();
        for slot in
            (chunk * 16 * CHUNK..load.world.len()).take(16 * CHUNK).filter(|&slot| !connections.is_host[slot])
        {
            let (heard_hz, audience) = (mean.heard_hz(model, load, slot), load.audiences.audience[slot]);
            let known = by_audience
                .get(audience as usize)
                .filter(|_| heard_hz == f64::from(audience) * mean.updates_hz);
            let [packets, by_host, by_player] = known.copied().unwrap_or_else(|| units(heard_hz));
            let sums = match layers.get(slot) == Some(&Assignment::WAITING) {
                true => [1, 0, 0, 0, 0, 0],
                false => [1, 1, (heard_hz * UNITS) as u64, packets, by_host, by_player],
            };
            tally.add(connections.host[slot], sums);
        }
        tally.finish()
    };
    let found: Vec<Tallied<6>> =
        (0..load.world.len().div_ceil(16 * CHUNK)).into_par_iter().map(add_up).collect();
    merge_tallies(memories, found.iter(), |memory, [players, playing, heard, sums @ ..]| {
        let each = |units: u64| ratio(units as f64 / UNITS, playing as f64);
        let even = rates(each(heard));
        let factor = |at: usize| if even[at] > 1e-2 { (each(sums[at]) / even[at]) as f32 } else { 1.0 };
        let playing = if players > 0 { playing as f32 / players as f32 } else { 1.0 };
        memory.mix = Mix { playing, factors: [0, 1, 2].map(factor) };
    });
}
