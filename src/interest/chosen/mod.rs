//! What the schemes share in which each player chooses a bounded list of its nearest neighbours.

mod table;
mod tree;

use rayon::prelude::*;

pub(super) use table::Table;

use super::scheme::Scene;
use crate::hosting::Assignment;
use crate::world::{Edits, NO_SLOT, Slot};
use table::{PAGE, Page};
use tree::Tree;

/// The most players on one list.
pub(super) const MOST_LISTED: u32 = 1024;

/// Whom a player chooses: the nearest of its layer, and of equals those that joined first.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub most: u32,
    pub radius_m: f64,
    pub across_regions: bool,
}

/// Every player's list, kept from tick to tick.
pub(super) struct Chosen {
    choice: Choice,
    pub lists: Table,
    /// Whether each player's own choice has changed its list in this tick.
    pub is_changed: Vec<bool>,
    /// Under layers: all the updates that would be chosen if there were none.
    pub selected: Option<u64>,
}

impl Chosen {
    pub(super) fn new(choice: Choice) -> Self {
        Self { choice, lists: Table::default(), is_changed: Vec::new(), selected: None }
    }

    /// Players may be on each other's lists if they have the same group.
    fn group(&self, scene: &Scene<'_>, slot: Slot, layer_mask: u32) -> Option<u64> {
        let host = if self.choice.across_regions { 0 } else { scene.assignment.host[slot as usize] };
        let layer = scene.layer(slot);
        (layer != Assignment::WAITING).then(|| u64::from(layer & layer_mask) << 32 | u64::from(host))
    }

    /// Players that are due choose anew; the others' lists only lose those that have left their group.
    /// Gives the number of entries added and removed.
    pub(super) fn renew(&mut self, scene: &Scene<'_>, is_due: impl Fn(Slot) -> bool + Sync) -> u64 {
        let (world, group) = (scene.world, |slot| self.group(scene, slot, u32::MAX));
        let mut was: Vec<Slot> = (0..self.lists.len() as Slot).collect();
        scene.follow(&mut was, NO_SLOT);
        let is_now = Edits::invert(&was, self.lists.len());

        let (tree, mut is_changed) = (Tree::new(world, group), vec![false; was.len()]);
        let renew_page = |(number, (was, is_changed)): (usize, (&[Slot], &mut [bool]))| {
            let mut search = tree.search(self.choice.most, self.choice.radius_m);
            let (mut page, mut kept, mut fresh, mut stayed) = (Page::default(), Vec::new(), Vec::new(), 0);
            for ((slot, &old), is_changed) in ((number * PAGE) as Slot..).zip(was).zip(is_changed) {
                let own = group(slot);
                kept.clear();
                if old != NO_SLOT && own.is_some() {
                    let listed = self.lists.of(old).iter().map(|&other| is_now[other as usize]);
                    kept.extend(listed.filter(|&other| other != NO_SLOT && group(other) == own));
                }
                let Some(own) = own.filter(|_| is_due(slot)) else {
                    stayed += kept.len();
                    page.push(&kept);
                    continue;
                };
                fresh.clear();
                fresh.extend(search.nearest(world, slot, own));
                fresh.sort_unstable();
                let common = kept.iter().filter(|other| fresh.binary_search(other).is_ok()).count();
                (stayed, *is_changed) = (stayed + common, common < kept.len().max(fresh.len()));
                page.push(&fresh);
            }
            (page.finish(), stayed as u64)
        };
        let tasks = was.par_chunks(PAGE).zip(is_changed.par_chunks_mut(PAGE)).enumerate();
        let (pages, stayed): (Vec<Page>, Vec<u64>) = tasks.map(renew_page).unzip();
        let before = std::mem::replace(&mut self.lists, Table::new(pages)).entries();
        self.is_changed = is_changed;
        if world.tick() == 0 { 0 } else { before + self.lists.entries() - 2 * stayed.iter().sum::<u64>() }
    }

    /// The updates between players of different layers that would be chosen now if there were no layers.
    /// `sender` picks the sender from the chooser and the chosen.
    pub(super) fn hidden(&mut self, scene: &Scene<'_>, sender: fn(Slot, Slot) -> Slot) -> u64 {
        self.selected = None;
        if !scene.is_layered() {
            return 0;
        }
        let group = |slot| self.group(scene, slot, 0);
        let (tree, sends) = (Tree::new(scene.world, group), scene.sends());
        let slots = (0..sends.len() as Slot).into_par_iter().with_min_len(PAGE);
        let players = slots.filter_map(|slot| Some((slot, group(slot)?)));
        let search = || tree.search(self.choice.most, self.choice.radius_m);
        let hidden = players.map_init(search, |search, (slot, group)| {
            let add = |[hidden, all]: [u64; 2], other: Slot| {
                let updates = u64::from(sends[sender(slot, other) as usize]);
                [hidden + if scene.layer(other) == scene.layer(slot) { 0 } else { updates }, all + updates]
            };
            search.nearest(scene.world, slot, group).fold([0; 2], add)
        });
        let [hidden, all] = hidden.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        self.selected = Some(all);
        hidden
    }
}
