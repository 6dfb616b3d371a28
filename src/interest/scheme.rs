//! What every interest scheme is given, and what it must work out.

use fearless_simd::Level;
use rand::RngExt;
use rayon::prelude::*;

use super::nearby::Nearby;
use crate::hosting::{Assignment, Audiences, Presence, Traffic};
use crate::metrics::Readings;
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

/// The players of one tick, as the architecture has placed them.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub world: &'a World,
    pub assignment: &'a Assignment,
    /// Where hosts forward updates to the hosts of the receivers: which hosts have players in which cells.
    pub presence: Option<&'a Presence>,

    pub level: Level,
}

impl<'a> Scene<'a> {
    /// The updates that get through any gate.
    pub(crate) fn sends(&self) -> &'a [u16] {
        if self.assignment.gated_sends.is_empty() { self.world.sends() } else { &self.assignment.gated_sends }
    }

    pub(crate) fn sends_each(&self) -> Option<u16> {
        self.world.sends_each().filter(|_| self.assignment.gated_sends.is_empty())
    }

    pub(crate) fn layer(&self, slot: Slot) -> u32 {
        self.assignment.layer_of(slot)
    }

    /// `None` for a player that waits.
    pub(super) fn playing_layer(&self, slot: Slot) -> Option<u32> {
        Some(self.layer(slot)).filter(|&layer| layer != Assignment::WAITING)
    }

    /// Brings a scheme's column to this tick's slots. A scheme may start at any tick, and everyone is then new to it.
    pub(super) fn follow<T: Copy + Send + Sync>(&self, column: &mut Vec<T>, fresh: T) {
        match column.is_empty() {
            true => column.resize(self.world.len(), fresh),
            false => self.world.edits().apply(column, fresh),
        }
    }

    /// Whether layers keep any players apart, and whether any player waits.
    pub(super) fn layering(&self) -> [bool; 2] {
        // One more than a waiting player's layer is 0.
        let highest = |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a.max(c), b.max(d)];
        let of_chunk = |layers: &[u32]| {
            [
                layers.iter().fold(0_u32, |top, layer| top.max(layer.wrapping_add(1))),
                layers.iter().fold(0_u32, |top, &layer| top.max(layer)),
            ]
        };
        let [layers, top] =
            self.assignment.layer.par_chunks(1 << 16).map(of_chunk).reduce(|| [0; 2], highest);
        [layers > 1, top == Assignment::WAITING]
    }

    pub(super) fn is_layered(&self) -> bool {
        self.layering()[0]
    }

    pub(crate) fn are_within(&self, distance_m: f64, a: Slot, b: Slot) -> bool {
        let [x, y] =
            [self.world.xs_m(), self.world.ys_m()].map(|metres| metres[a as usize] - metres[b as usize]);
        x * x + y * y <= distance_m * distance_m
    }

    /// Gives every player an entry in each column, with nothing heard.
    pub(super) fn silence(&self, audiences: &mut Audiences) {
        fn zero<T: Clone + Default>(column: &mut Vec<T>, len: usize) {
            column.clear();
            column.resize(len, T::default());
        }
        zero(&mut audiences.audience, self.world.len());
        zero(&mut audiences.copies, self.world.len());
        zero(&mut audiences.heard, self.world.len());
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
}

pub(crate) type Placing<'a> = &'a mut (dyn FnMut() + Send);

pub(super) trait Scheme: Send + Sync {
    /// Has the players placed. Meanwhile it may do what it expects that their placement will not change.
    fn look_ahead(&mut self, _: &World, _: &mut Audiences, place: Placing<'_>) {
        place();
    }

    /// Fills `audiences`, and gives the pairs that layers hide. Where hosts forward, it also adds to each host's
    /// `copies_in` all the updates that the host needs, its own players' included.
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64;

    /// The pairs that it would select without layers, where players make up for hidden ones by choosing others.
    fn selected(&self) -> Option<u64> {
        None
    }

    /// One of a player's audience, each as likely.
    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot>;

    /// Adds all the audience of a player in this layer to a list. Gives the reach of its updates, if they go by distance.
    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64>;

    /// The index that lists a player's audience, if interest is a radius; for peers under sight, all those within that.
    fn nearby(&self) -> Option<&Nearby> {
        None
    }

    /// The counts of that index, if they are not the scheme's own.
    fn in_reach(&self) -> Option<&Audiences> {
        None
    }
}
