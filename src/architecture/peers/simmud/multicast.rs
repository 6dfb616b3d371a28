//! The copies of a tick's updates, down the trees.

use rayon::prelude::*;

use super::Scribe;
use super::duties::RUN;
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::{Copies, Scene};
use crate::block::prefetch;

impl Copies {
    #[inline(always)]
    fn serve(&mut self, updates: u64, children: u64, received: u64) {
        self.relay(updates, updates * children);
        self.received += received;
    }
}

impl Scribe {
    pub(super) fn multicast(&mut self, scene: &Scene<'_>, copies: &mut [Copies]) {
        let (tick, turns) = (scene.world.tick(), self.duties.turns());
        for turn in (0..turns).filter(|&turn| tick == 0 || tick % turns as u64 == turn as u64) {
            self.duties.list(turn, &self.trees, &self.occupied, copies.len());
        }
        let (published, sends) = (&self.published, scene.sends);
        copies.par_chunks_mut(RUN).enumerate().with_max_len(1).for_each(|(run, copies)| {
            for (node, copies) in ((run * RUN) as Node..).zip(&mut *copies) {
                let sent = |slot: usize| u64::from(sends[slot]) * u64::from(published.coordinators[slot]);
                *copies = Copies { sent: scene.peers.slot(node).map_or(0, sent), ..Copies::default() };
            }
            let by_cell = &published.updates[..];
            self.duties.for_each_in_run(run, |duty| {
                let updates = by_cell[duty.cell() as usize];
                copies[duty.place()].serve(updates, duty.children(), updates);
            });
        });

        let mut later = self.duties.large().skip(12);
        for &(node, cell, children, is_root) in self.duties.large() {
            later.next().into_iter().for_each(|duty| prefetch(copies, duty.0 as usize, 1));
            let updates = published.updates[cell as usize];
            let input = if is_root { published.crossing[cell as usize] } else { updates };
            copies[node as usize].serve(updates, children.into(), input);
        }
    }
}
