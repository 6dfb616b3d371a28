//! Each loop's clients, and the views that stand for theirs.

use rayon::prelude::*;

use super::cycle::View;
use super::model::CHUNK;
use crate::hosting::{HostId, Tally};
use crate::network::load::Load;
use crate::random::{Purpose, fold};
use crate::stats::ratio;
use crate::world::{KINDS, Slot};

const SAMPLED: Purpose = Purpose::named("clients whose snapshots stand for their server's");
/// About this many clients of a server show how its snapshots differ.
const VIEWS: u32 = 64;

/// The clients of one host.
#[derive(Clone, Default)]
pub(super) struct Clients {
    pub count: f64,
    pub seen: View,
    sample: Vec<View>,
}

impl Clients {
    /// The sample, stretched to the exact mean.
    pub(super) fn views(&self) -> Vec<View> {
        let mean = self.seen.map(|seen| ratio(seen, self.count));
        let found: View = std::array::from_fn(|at| {
            self.sample.iter().map(|it| it[at]).sum::<f64>() / self.sample.len() as f64
        });
        let stretched = |view: &View| {
            std::array::from_fn(|at| if found[at] > 0.0 { view[at] * mean[at] / found[at] } else { mean[at] })
        };
        if self.sample.is_empty() { vec![mean] } else { self.sample.iter().map(stretched).collect() }
    }
}

/// By host; also the most of each kind that anyone sees.
pub(super) fn clients(load: &Load) -> (Vec<Clients>, View) {
    let (views, hosts, ids) = (&load.views, &load.placement.assignment.host, load.world.ids());
    let (bits, mut all) = (
        SAMPLED.bits(load.world.seed(), 0, load.world.tick()),
        vec![Clients::default(); load.placement.hosts.len()],
    );
    let columns =
        [&load.audiences.audience].into_iter().chain(views.entities.herds.iter().map(|herd| &herd.in_view));
    let (mut most, chunks) = ([0.0; KINDS], hosts.par_chunks(16 * CHUNK).enumerate());
    for (kind, column) in columns.enumerate() {
        let add_up = |(chunk, hosts): (usize, &[HostId])| {
            let (mut tally, mut first, column) =
                (Tally::new(), chunk * 16 * CHUNK, &column[chunk * 16 * CHUNK..][..hosts.len()]);
            let (mut left, mut sampled) = (column, Vec::new());
            for run in hosts.chunk_by(|a, b| a == b) {
                let (slots, seen) = (
                    first as Slot..(first + run.len()) as Slot,
                    left.split_off(..run.len()).unwrap_or_default(),
                );
                let playing = if views.assignment.layer.is_empty() {
                    run.len()
                } else {
                    slots.clone().filter(|&slot| views.is_playing(slot)).count()
                };
                tally.add(run[0], [playing as u64, seen.iter().map(|&it| u64::from(it)).sum()]);
                first += run.len();
                if kind == 0 {
                    let below = (u64::from(VIEWS) << 32)
                        / u64::from(load.traffic.hosts[run[0] as usize].players.max(1));
                    sampled.extend(slots.filter(|&slot| {
                        fold(bits, ids[slot as usize].into()) >> 32 < below && views.is_playing(slot)
                    }));
                }
            }
            (tally.finish(), sampled, column.iter().copied().max().unwrap_or(0))
        };
        for (sums, sampled, seen) in chunks.clone().map(add_up).collect::<Vec<_>>() {
            for (host, [count, seen]) in sums {
                all[host as usize].count += if kind == 0 { count as f64 } else { 0.0 };
                all[host as usize].seen[kind] += seen as f64;
            }
            for slot in sampled.into_iter().map(|slot| slot as usize) {
                all[hosts[slot] as usize].sample.push(views.counts(slot).map(f64::from));
            }
            most[kind] = f64::from(seen).max(most[kind]);
        }
    }
    (all, most)
}
