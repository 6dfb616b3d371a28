//! Which updates a tick follows, and what they will ask of each followed host.

use rayon::prelude::*;

use super::host::Planned;
use super::trees::{NONE, Sender, Trees};
use super::{Jobs, Scene};
use crate::block::prefetch;
use crate::network::load::Routes;
use crate::random::unit;
use crate::world::Slot;

/// A host's players are followed for this long after one of its updates has met a followed host.
const NEAR_S: f64 = 2.0;
/// The fewest senders in a task.
const SENDERS: usize = 4096;

impl Jobs {
    /// Sets off the updates of the players of followed hosts, and of hosts near them.
    pub(super) fn plan(&mut self, scene: Scene<'_>, routes: &Routes) {
        let (Scene { model, load, .. }, now_s) = (scene, scene.load.world.time_s());
        self.followed.iter().for_each(|(_, (id, _))| self.near_until_s[*id as usize] = now_s + NEAR_S);
        let mut trees = std::mem::take(&mut self.trees);
        trees.follow(load.world);
        let is_near =
            |&slot: &Slot| self.near_until_s[load.placement.connections.host[slot as usize] as usize] > now_s;
        let slots = (0..load.world.len() as Slot).into_par_iter().with_min_len(SENDERS).filter(is_near);
        let mut senders: Vec<Sender> = slots.filter_map(|slot| trees.look_up(load, slot)).collect();
        let allowance = self.budget.allowance(model.tick_s);
        trees.renew(load, &mut senders, routes, &model.platform.framing, allowance);
        self.add_up(scene, &trees, &mut senders);

        for (at, sender) in senders.iter().enumerate() {
            // `set_off` clones the tree, whose reference count lies just before its nodes.
            senders
                .get(at + 8)
                .and_then(|later| trees.of(later))
                .into_iter()
                .for_each(|tree| prefetch(tree, 0, 1));
            let Some(tree) = trees.of(sender) else { continue };
            if sender.is_renewed {
                let until_s = now_s + NEAR_S.max(2.0 * model.tick_s);
                tree.iter().for_each(|node| self.near_until_s[node.host as usize] = until_s);
            }
            let remembered = (unit(&mut self.random) * f64::from(sender.updates)) as usize;
            self.set_off(scene, sender.slot, tree, remembered);
        }
        self.trees = trees;
    }

    /// Tells each followed host what is coming, and takes their trees from the senders that ask nothing of any.
    fn add_up(&mut self, Scene { load, .. }: Scene<'_>, trees: &Trees, senders: &mut [Sender]) {
        let share = senders.len().div_ceil(2 * rayon::current_num_threads()).max(SENDERS);
        let add = |senders: &mut [Sender]| {
            let (mut planned, mut steps) = (vec![Planned::default(); self.followed.capacity()], 0);
            for sender in senders {
                let (Some(tree), mut is_wanted) = (trees.of(sender), false) else { continue };
                for (at, node) in tree.iter().enumerate() {
                    let place = self.places[node.host as usize];
                    if place != NONE {
                        let by_link =
                            at > 0 || !load.placement.connections.is_own_machine(sender.slot, node.host);
                        planned[place as usize].add(node, by_link, sender.updates.into());
                        is_wanted = true;
                    }
                }
                steps += tree.len() as u64 * if is_wanted { sender.updates.into() } else { 1 };
                sender.place = if is_wanted { sender.place } else { NONE };
            }
            (planned, steps)
        };
        // The sums are whole numbers, so they do not depend on how the senders are shared out.
        for (planned, steps) in senders.par_chunks_mut(share).map(add).collect::<Vec<_>>() {
            self.followed.iter_mut().for_each(|(place, (_, host))| host.planned.merge(&planned[place]));
            self.steps += steps;
        }
    }
}
