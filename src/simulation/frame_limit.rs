//! With video, a network counts rendering and encoding as a server's CPU time, which a faster CPU does not shorten.

use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{UTILISATION_ENCODING, UTILISATION_RENDERING};

/// Each stage's resource, and the setting that relieves it.
const STAGES: [(&str, &str); 2] = [
    ("server_renderer", "network.forwarding.video.renderers"),
    ("server_encoder", "network.forwarding.video.encoders"),
];

/// What to name in place of the CPU.
pub(super) struct FrameLimit {
    pub resource: &'static str,
    pub settings: Vec<String>,
}

impl FrameLimit {
    /// `None` unless frames make most of the `load` on the fullest game server's CPU.
    pub(super) fn of(readings: &Readings, load: f64) -> Option<Self> {
        let loads = [readings.value(UTILISATION_RENDERING)?, readings.value(UTILISATION_ENCODING)?]
            .map(|it| it.as_f64());
        let slower = usize::from(loads[1] > loads[0]);
        let (other, rest) = (1 - slower, load - loads[slower]);
        // Once the slower stage is relieved, the other sets the pace.
        let full = [slower].into_iter().chain((loads[other] + rest > 1.0).then_some(other));
        (loads[slower] > rest).then(|| Self {
            resource: STAGES[slower].0,
            settings: full.map(|at| STAGES[at].1.into()).collect(),
        })
    }
}
