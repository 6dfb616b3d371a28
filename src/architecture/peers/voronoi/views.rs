//! Where each node was a moment ago, which is where others believe it to be.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::architecture::peers::hosts::{CHUNK, Node, PeerHosts};
use crate::random::Purpose;
use crate::world::World;

const NUDGE: Purpose = Purpose::named("nudge on the overlay");
/// Each node is set off by up to this on each axis, so that no two coincide and no angles tie.
const NUDGE_M: f64 = 1e-4;
/// More than nudges can change a distance.
pub(super) const SLACK_M: f64 = 2.0 * NUDGE_M;

pub(super) type Spot = [f64; 2];

pub(super) struct History {
    /// By node, for this tick and those before. A crashed node stays where it was last seen.
    frames: VecDeque<Vec<Spot>>,
    most_frames: usize,
    tick_hz: f64,
}

impl History {
    pub(super) fn new(span_s: f64, tick_hz: f64) -> Self {
        Self { frames: VecDeque::new(), most_frames: (span_s * tick_hz) as usize + 2, tick_hz }
    }

    pub(super) fn follow(&mut self, world: &World, peers: &PeerHosts) {
        let is_full = self.frames.len() == self.most_frames;
        let mut frame = if is_full { self.frames.pop_back().unwrap_or_default() } else { Vec::new() };
        let last = self.frames.front().map_or(&[][..], Vec::as_slice);
        let spot = |node: usize| {
            let Some(slot) = peers.slot(node as Node) else {
                return last.get(node).copied().unwrap_or_default();
            };
            let bits = NUDGE.bits(peers.seed, world.ids()[slot].into(), 0);
            let nudge_m = |bits: u64| f64::from(bits as u32) / f64::from(u32::MAX) * NUDGE_M;
            [world.xs_m()[slot] + nudge_m(bits >> 32), world.ys_m()[slot] + nudge_m(bits)]
        };
        (0..peers.hosts.len()).into_par_iter().with_min_len(CHUNK).map(spot).collect_into_vec(&mut frame);
        for older in &mut self.frames {
            older.resize(frame.len(), [0.0; 2]);
            peers.joined.iter().for_each(|&node| older[node as usize] = frame[node as usize]);
        }
        self.frames.push_front(frame);
    }

    #[inline]
    pub(super) fn now(&self, node: Node) -> Spot {
        self.all_now()[node as usize]
    }

    #[inline]
    pub(super) fn all_now(&self) -> &[Spot] {
        &self.frames[0]
    }

    /// Where nodes were so long ago; beyond the span that is kept, at its start.
    #[inline]
    pub(super) fn at_age(&self, age_s: f64) -> impl Fn(Node) -> Spot + Sync {
        let (ticks, last) = (age_s * self.tick_hz, self.frames.len() - 1);
        let whole = (ticks as usize).min(last);
        let (newer, older, share) =
            (&self.frames[whole][..], &self.frames[(whole + 1).min(last)][..], ticks - whole as f64);
        move |node| {
            let (newer, older) = (newer[node as usize], older[node as usize]);
            [newer[0] + (older[0] - newer[0]) * share, newer[1] + (older[1] - newer[1]) * share]
        }
    }

    #[inline]
    pub(super) fn before(&self, node: Node, age_s: f64) -> Spot {
        self.at_age(age_s)(node)
    }
}
