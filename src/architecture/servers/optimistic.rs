//! Optimistic execution: a client acts at once, and the server corrects it afterwards (Ricci, "Game consistency").

use serde::{Deserialize, Serialize};

use super::messages::Protocol;
use super::play_time::Client;
use crate::architecture::Tick;
use crate::hosting::{Answer, Assignment, HostId, Outbox};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::CORRECTED_SHARE;
use crate::random::{Purpose, Stream, dither, unit};
use crate::validate::{Checked, share, within};
use crate::world::{PlayerId, Slot, World};

const ROUNDING: Purpose = Purpose::named("rounding of corrections");
/// In a larger audience, this many are looked at.
const MOST_LOOKED_AT: usize = 64;

/// Actions travel in the updates. One is corrected if it or its answer is lost, or if a conflicting one reached the
/// server first and the client had not yet heard of that, which leaves a window of the client's round trip. Players
/// act at random times. The defaults are assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Optimistic {
    /// One player's actions a second.
    pub actions_hz: f64,
    /// Only players this near to each other, who hear each other, can conflict.
    pub conflict_m: f64,
    /// The chance that two of their actions do.
    pub conflict_share: f64,
    /// What the server sends to put a client right.
    pub correction_bytes: u32,
}

impl Default for Optimistic {
    fn default() -> Self {
        Self { actions_hz: 1.0, conflict_m: 10.0, conflict_share: 0.25, correction_bytes: 128 }
    }
}

impl Optimistic {
    pub(crate) fn validate(self) -> Checked {
        within("actions_hz", self.actions_hz, 0.0, 1000.0)?;
        within("conflict_m", self.conflict_m, 0.0, 1e12)?;
        share("conflict_share", self.conflict_share)?;
        within("correction_bytes", self.correction_bytes, 0, 1 << 20)
    }
}

pub(super) struct Corrector {
    rules: Optimistic,
    /// The corrections to send in the next tick.
    due: Vec<(HostId, PlayerId)>,
}

impl Corrector {
    pub(super) fn new(rules: Optimistic) -> Self {
        Self { rules, due: Vec::new() }
    }

    pub(super) fn rivals(
        &self,
        tick: &Tick<'_>,
        assignment: &Assignment,
        slot: Slot,
        random: &mut Stream,
    ) -> f64 {
        let scene = tick.placed(assignment);
        let others = tick.listener.some_receivers(&scene, slot, MOST_LOOKED_AT, random);
        let near =
            others.iter().filter(|&&other| scene.are_within(self.rules.conflict_m, slot, other)).count();
        near as f64 * f64::from(tick.listener.audiences().audience[slot as usize])
            / others.len().max(1) as f64
    }

    pub(super) fn judge(&mut self, world: &World, replies: &[(Client, Answer)], readings: &mut Readings) {
        let (Optimistic { actions_hz, conflict_share, .. }, random) =
            (self.rules, &mut ROUNDING.stream(world.seed(), 0, world.tick()));
        self.due.clear();
        for (client, answer) in replies {
            let Some(server) = client.server else { continue };
            let conflicting = -libm::expm1(-client.rivals * actions_hz * conflict_share * answer.delay_s);
            readings.ratio(
                CORRECTED_SHARE,
                client.weight * (1.0 - answer.survival * (1.0 - conflicting)),
                client.weight,
            );
            let refused = client.weight * actions_hz / world.tick_hz() * answer.survival * conflicting;
            self.due.extend((0..dither(refused, unit(random))).map(|_| (server, client.id)));
        }
    }

    pub(super) fn send(&self, protocol: &Protocol<'_>, outbox: &mut Outbox) {
        self.due.iter().for_each(|&(server, id)| {
            protocol.server_sends(server, id, self.rules.correction_bytes.into(), outbox)
        });
    }
}
