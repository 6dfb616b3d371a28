//! On a map, holds any scheme against exact sight, for a sample of the senders.

use rayon::prelude::*;

use super::scheme::{Scene, Scheme};
use super::visible::Sight;
use crate::hosting::{Assignment, Audiences};
use crate::metrics::Readings;
use crate::metrics::catalogue::interest::{MISSED_SHARE, NEEDLESS_SHARE};
use crate::random::Purpose;
use crate::world::Slot;

const SAMPLE: Purpose = Purpose::named("sender held against sight");
/// The receivers that a tick lists, beside one for every four players; and the most senders that it takes for them.
const RECEIVERS: usize = 2048;
const MOST_SENDERS: usize = 512;

pub(super) fn audit(
    sight: &mut Sight,
    scheme: &dyn Scheme,
    scene: &Scene<'_>,
    audiences: &Audiences,
    readings: &mut Readings,
) {
    sight.follow(scene);
    let (players, sends) = (scene.world.len(), scene.sends());
    let pairs: usize = audiences.audience.iter().map(|&audience| audience as usize).sum();
    let wanted = ((RECEIVERS + players / 4) / (pairs / players.max(1) + 1)).clamp(1, MOST_SENDERS);
    let is_sending =
        |&(slot, _): &(Slot, f64)| sends[slot as usize] > 0 && scene.layer(slot) != Assignment::WAITING;
    let senders: Vec<_> = scene.spread(wanted, &mut scene.stream(SAMPLE)).filter(is_sending).collect();
    let count = |&(sender, stands_for): &(Slot, f64)| {
        let (layer, mut audience, mut seen, mut both) = (scene.layer(sender), Vec::new(), 0, 0);
        scheme.list(scene.world, layer, sender, &mut audience);
        audience.sort_unstable();
        sight.for_each_seen(scene.world, sender, &mut Vec::new(), |other, own| {
            seen += usize::from(own == layer);
            both += usize::from(audience.binary_search(&other).is_ok());
        });
        [audience.len(), seen, both]
            .map(|count| count as f64 * stands_for * f64::from(sends[sender as usize]))
    };
    for [delivered, seen, both] in senders.par_iter().with_min_len(128).map(count).collect::<Vec<_>>() {
        readings.ratio(NEEDLESS_SHARE, delivered - both, delivered);
        readings.ratio(MISSED_SHARE, seen - both, seen);
    }
}
