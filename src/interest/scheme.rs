//! What every interest scheme is given, and what it must work out.

use fearless_simd::Level;
use rand::RngExt;
use rayon::prelude::*;

use super::nearby::Nearby;
use crate::hosting::{Hearing, HostReport, Presence, Seats, Traffic};
use crate::metrics::Readings;
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

/// The players of one tick, as the architecture has placed them.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub world: &'a World,
    pub seats: &'a Seats,
    /// Where hosts forward updates to the hosts of the receivers: which hosts have players in which cells.
    pub presence: Option<&'a Presence>,
    /// How the hosts fared in the tick before.
    pub reports: &'a [HostReport],
    pub level: Level,
}

/// Lost copies are counted in whole numbers of this fraction, so that their sum does not depend on its order.
pub(super) const LOSS_STEPS: f64 = 4096.0;

impl<'a> Scene<'a> {
    /// The updates that get through any gate.
    pub(crate) fn sends(&self) -> &'a [u16] {
        if self.seats.gated_sends.is_empty() { self.world.sends() } else { &self.seats.gated_sends }
    }

    pub(crate) fn sends_each(&self) -> Option<u16> {
        self.world.sends_each().filter(|_| self.seats.gated_sends.is_empty())
    }

    pub(crate) fn layer(&self, slot: Slot) -> u32 {
        self.seats.layer.get(slot as usize).copied().unwrap_or(0)
    }

    /// Brings a scheme's column to this tick's slots. A scheme may start at any tick, and everyone is then new to it.
    pub(super) fn follow<T: Copy + Send + Sync>(&self, column: &mut Vec<T>, fresh: T) {
        match column.is_empty() {
            true => column.resize(self.world.len(), fresh),
            false => self.world.edits().apply(column, fresh),
        }
    }

    /// Whether layers keep any players apart.
    pub(super) fn is_layered(&self) -> bool {
        self.seats.layer.iter().any(|&layer| layer != 0 && layer != Seats::WAITING)
    }

    pub(super) fn are_within(&self, distance_m: f64, a: Slot, b: Slot) -> bool {
        let [x, y] =
            [self.world.xs_m(), self.world.ys_m()].map(|metres| metres[a as usize] - metres[b as usize]);
        x * x + y * y <= distance_m * distance_m
    }

    /// Gives every player an entry in each column, with nothing heard.
    pub(super) fn silence(&self, hearing: &mut Hearing) {
        fn zero<T: Clone + Default>(column: &mut Vec<T>, len: usize) {
            column.clear();
            column.resize(len, T::default());
        }
        zero(&mut hearing.audience, self.world.len());
        zero(&mut hearing.copies, self.world.len());
        zero(&mut hearing.heard, self.world.len());
    }

    /// This tick's stream. The world's hash stands in for the seed, which it follows from.
    pub(super) fn stream(&self, purpose: Purpose) -> Stream {
        purpose.stream(self.world.hash(), 0, self.world.tick())
    }

    /// At most this many players, evenly spaced from a random start, each with the number that it stands for.
    pub(super) fn spread(
        &self,
        most: usize,
        stream: &mut Stream,
    ) -> impl Iterator<Item = (Slot, f64)> + use<> {
        let step = self.world.len().div_ceil(most).max(1) as Slot;
        (stream.random_range(0..step)..self.world.len() as Slot)
            .step_by(step as usize)
            .map(move |slot| (slot, step.into()))
    }

    /// The share of its copies that each host fails to forward, in [`LOSS_STEPS`]. Empty if none fails.
    pub(super) fn losses(&self) -> Vec<u32> {
        let steps =
            |report: &HostReport| ((1.0 - report.forwarded_share).clamp(0.0, 1.0) * LOSS_STEPS + 0.5) as u32;
        let reports = if self.presence.is_some() { self.reports } else { &[] };
        let losses: Vec<u32> = reports.par_iter().with_min_len(4096).map(steps).collect();
        if losses.iter().any(|&steps| steps > 0) { losses } else { Vec::new() }
    }
}

pub(super) trait Scheme: Send + Sync {
    /// Fills `hearing`, and gives the pairs that layers hide. Where hosts forward, it also adds to each host's
    /// `copies_in` all the updates that the host needs, its own players' included, and fills `copies_in_lost`.
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        hearing: &mut Hearing,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64;

    /// One of a player's audience, each as likely.
    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot>;

    /// The index that lists a player's audience, if interest is a radius.
    fn nearby(&self) -> Option<&Nearby> {
        None
    }
}
