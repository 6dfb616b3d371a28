//! Cloud gaming: how much of its renderers and encoders the fullest server needs.

use super::machines::Machines;
use crate::architecture::regions::Territory;
use crate::hosting::Assignment;
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{UTILISATION_ENCODING, UTILISATION_RENDERING};
use crate::platform::Platform;

pub(super) fn record(
    platform: &Platform,
    territory: &Territory,
    machines: &Machines,
    readings: &mut Readings,
) {
    let Some((video, tick_hz)) = platform.settings.server_loop().and_then(|it| Some((it.video?, it.tick_hz)))
    else {
        return;
    };
    let (assignment, mut clients) = (&territory.assignment, territory.players.clone());
    let waiting =
        assignment.layer.iter().zip(&assignment.host).filter(|(layer, _)| **layer == Assignment::WAITING);
    waiting.for_each(|(_, &server)| clients[server as usize] -= 1);
    let most = clients
        .iter()
        .zip(machines.game())
        .map(|(&it, member)| f64::from(it) / member.scale)
        .fold(0.0, f64::max);
    for (metric, gap_s) in [UTILISATION_RENDERING, UTILISATION_ENCODING].into_iter().zip(video.gaps_s()) {
        readings.ratio(metric, most * tick_hz * gap_s, 1.0);
    }
}
