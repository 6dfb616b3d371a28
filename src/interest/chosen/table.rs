//! A list of players for each player, and the counts that follow when the lists are audiences.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::hosting::{Audiences, Tally, Traffic};
use crate::interest::{Scene, copies};
use crate::random::Stream;
use crate::world::Slot;

/// The lists on a page, which is one task's work.
pub(super) const PAGE: usize = 1024;

#[derive(Default)]
pub(super) struct Page {
    ends: Vec<usize>,
    listed: Vec<Slot>,
}

impl Page {
    pub(super) fn push(&mut self, list: &[Slot]) {
        self.listed.extend_from_slice(list);
        self.ends.push(self.listed.len());
    }

    pub(super) fn finish(mut self) -> Self {
        self.listed.shrink_to_fit();
        self
    }

    fn list(&self, at: usize) -> &[Slot] {
        &self.listed[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }
}

#[derive(Default)]
pub(in crate::interest) struct Table {
    pages: Vec<Page>,
}

impl Table {
    pub(super) fn new(pages: Vec<Page>) -> Self {
        Self { pages }
    }

    pub(super) fn len(&self) -> usize {
        self.pages.iter().map(|page| page.ends.len()).sum()
    }

    pub(super) fn entries(&self) -> u64 {
        self.pages.iter().map(|page| page.listed.len() as u64).sum()
    }

    pub(in crate::interest) fn of(&self, slot: Slot) -> &[Slot] {
        self.pages[slot as usize / PAGE].list(slot as usize % PAGE)
    }

    fn lists(&self) -> impl Iterator<Item = (Slot, &[Slot])> {
        (0..self.len() as Slot).map(|slot| (slot, self.of(slot)))
    }

    /// For each player, those that have it on their lists.
    pub(in crate::interest) fn reversed(&self) -> Self {
        let mut lengths = vec![0_u32; self.len()];
        self.pages.iter().flat_map(|page| &page.listed).for_each(|&other| lengths[other as usize] += 1);
        // Each end starts where its list does, and moves on as the list fills.
        let empty_page = |lengths: &[u32]| {
            let mut total = 0;
            let start = |&length: &u32| {
                total += length as usize;
                total - length as usize
            };
            Page { ends: lengths.iter().map(start).collect(), listed: vec![0; total] }
        };
        let mut pages: Vec<Page> = lengths.chunks(PAGE).map(empty_page).collect();
        for (slot, list) in self.lists() {
            for &other in list {
                let Page { ends, listed } = &mut pages[other as usize / PAGE];
                let end = &mut ends[other as usize % PAGE];
                listed[*end] = slot;
                *end += 1;
            }
        }
        Self { pages }
    }

    /// Sends each player's updates to those on its list, with one copy for each other host that has any of them.
    pub(in crate::interest) fn deliver(
        &self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
    ) {
        let (sends, host_of) = (scene.sends(), &scene.assignment.host);
        scene.silence(audiences);
        for (slot, list) in self.lists() {
            audiences.audience[slot as usize] = list.len() as u32;
            list.iter().for_each(|&other| audiences.heard[other as usize] += u64::from(sends[slot as usize]));
        }
        if scene.presence.is_none() {
            return;
        }
        let copy_page = |(number, copies): (usize, &mut [u32])| {
            let (mut needed, mut hosts) = (Tally::new(), Vec::new());
            for (slot, copies) in (number * PAGE..).zip(copies) {
                let own = host_of[slot];
                hosts.clear();
                hosts.extend(
                    self.of(slot as Slot)
                        .iter()
                        .map(|&other| host_of[other as usize])
                        .filter(|&host| host != own),
                );
                *copies = copies::note(&mut hosts, own, sends[slot], &mut needed);
            }
            needed.finish()
        };
        let needed: Vec<_> = audiences.copies.par_chunks_mut(PAGE).enumerate().map(copy_page).collect();
        copies::charge(traffic, needed.iter());
    }

    pub(in crate::interest) fn any_of(&self, slot: Slot, stream: &mut Stream) -> Option<Slot> {
        self.of(slot).choose(stream).copied()
    }
}
