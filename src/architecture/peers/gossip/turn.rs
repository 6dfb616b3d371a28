//! One peer's turn: whom it asks, what it learns, and whom it then subscribes to.

use rand::RngExt;
use rayon::prelude::*;

use super::{Contact, Crowd, Spot, apart_squared};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::Scene;
use crate::hosting::{Address, Outbox};
use crate::random::{Purpose, Stream};
use crate::world::Slot;

const TURN: Purpose = Purpose::named("turn to gossip");
/// Beyond its area a peer remembers this many of the nearest, and is told of this many by a partner. They lead one that
/// has no neighbours towards some.
const FAR_KEPT: usize = 8;
const FAR_TOLD: usize = 2;

/// Worked out from what everyone knew before this tick.
struct Turn {
    node: Node,
    view: Vec<Contact>,
    /// Those that it has asked, and the entries in their answers. `None` for one that does not answer.
    asked: Vec<(Node, Option<usize>)>,
}

/// Keeps the `most` nearest to a spot, and gives the rest.
fn keep_nearest(contacts: &mut Vec<Contact>, most: usize, spot: Spot) -> Vec<Contact> {
    if contacts.len() > most {
        contacts.select_nth_unstable_by_key(most, |it| (apart_squared(it.spot, spot).to_bits(), it.node));
    }
    contacts.split_off(most.min(contacts.len()))
}

impl Crowd {
    fn rumour(&self, node: Node) -> Contact {
        Contact { node, spot: self.spots[node as usize], is_linked: false }
    }

    /// What a node believes of its contacts now.
    fn beliefs(&self, node: Node) -> impl Iterator<Item = Contact> {
        self.views[node as usize]
            .iter()
            .map(|&it| if it.is_linked { Contact { spot: self.spots[it.node as usize], ..it } } else { it })
    }

    fn is_near(&self, contact: &Contact, spot: Spot) -> bool {
        apart_squared(contact.spot, spot) <= self.outer_squared
    }

    /// Adds a partner's answer to a list: itself, those that it knows around a spot, and the next nearest.
    fn answer(&self, partner: Node, spot: Spot, heard: &mut Vec<Contact>) -> usize {
        let (before, mut far) = (heard.len(), Vec::new());
        heard.push(self.rumour(partner));
        for contact in self.beliefs(partner).map(|it| Contact { is_linked: false, ..it }) {
            if self.is_near(&contact, spot) { heard.push(contact) } else { far.push(contact) }
        }
        keep_nearest(&mut far, FAR_TOLD, spot);
        heard.extend(far);
        heard.len() - before
    }

    fn turn(&self, scene: &Scene<'_>, slot: Slot, random: &mut Stream) -> Turn {
        let (peers, node) = (scene.peers, scene.peers.node(slot));
        let (spot, mut asked) = (self.spots[node as usize], Vec::new());
        let strangers: Vec<Contact> = (0..self.settings.strangers)
            .filter_map(|_| peers.any_but(node, random))
            .map(|it| self.rumour(it))
            .collect();
        asked.extend(strangers.first().map(|first| (first.node, Some(strangers.len()))));
        let (mut near, mut far): (Vec<_>, Vec<_>) =
            self.beliefs(node).chain(strangers.iter().copied()).partition(|it| self.is_near(it, spot));
        let (is_lonely, mut heard) = (near.is_empty(), Vec::new());
        far.sort_unstable_by_key(|it| (apart_squared(it.spot, spot).to_bits(), it.node));
        for nth in 0..self.settings.partners as usize {
            // Its neighbours in a random order, and then the nearest of the rest.
            if nth < near.len() {
                let drawn = random.random_range(nth as u32..near.len() as u32);
                near.swap(nth, drawn as usize);
            }
            let Some(partner) = near.iter().chain(&far).nth(nth).map(|it| it.node) else { break };
            let is_there = peers.slot(partner).is_some();
            asked.push((partner, is_there.then(|| self.answer(partner, spot, &mut heard))));
        }
        if let Some(table) = &self.table {
            table.consult(scene, (slot, is_lonely), self.outer_squared, &mut heard, &mut asked);
        }

        // Of two beliefs the first holds: a link's, then what was just heard, and then an old rumour.
        let (linked, rumours): (Vec<_>, Vec<_>) = near.into_iter().chain(far).partition(|it| it.is_linked);
        let is_silent = |it: &Contact| asked.contains(&(it.node, None));
        let mut all: Vec<Contact> =
            linked.into_iter().chain(heard).chain(rumours.into_iter().filter(|it| !is_silent(it))).collect();
        all.sort_by_key(|it| it.node);
        all.dedup_by_key(|it| it.node);
        all.retain(|it| it.node != node);
        Turn { node, view: self.choose(scene, spot, all, &strangers), asked }
    }

    /// Links to those that are near, and keeps a few of the rest.
    fn choose(
        &self,
        scene: &Scene<'_>,
        spot: Spot,
        all: Vec<Contact>,
        strangers: &[Contact],
    ) -> Vec<Contact> {
        let can_link =
            |it: &Contact| self.is_near(it, spot) && (it.is_linked || scene.peers.slot(it.node).is_some());
        let (mut view, mut far): (Vec<_>, Vec<_>) = all.into_iter().partition(can_link);
        far.extend(keep_nearest(&mut view, self.settings.most_links as usize, spot));
        let rest = keep_nearest(&mut far, FAR_KEPT, spot);
        far.extend(rest.into_iter().filter(|it| strangers.iter().any(|stranger| stranger.node == it.node)));
        view.iter_mut().for_each(|it| it.is_linked = true);
        view.extend(far.into_iter().map(|it| Contact { is_linked: false, ..it }));
        view.sort_unstable_by_key(|it| it.node);
        view.shrink_to_fit();
        view
    }

    pub(super) fn take_turns(&mut self, scene: &Scene<'_>, outbox: &mut Outbox) {
        let Scene { world, peers, index, .. } = *scene;
        if world.tick() == 0 {
            self.table.iter_mut().for_each(|table| {
                peers.assignment.host.iter().for_each(|&node| _ = table.store(scene, node))
            });
            let know = |slot: Slot| {
                let all =
                    index.neighbours(world, 0, slot).map(|other| self.rumour(peers.node(other))).collect();
                self.choose(scene, self.spots[peers.node(slot) as usize], all, &[])
            };
            let views: Vec<_> =
                (0..world.len() as Slot).into_par_iter().with_min_len(256).map(know).collect();
            for (&node, view) in peers.assignment.host.iter().zip(views) {
                view.iter()
                    .filter(|it| it.is_linked)
                    .for_each(|it| self.followers[it.node as usize].push(node));
                self.views[node as usize] = view;
            }
        }
        let phase = |slot: Slot| {
            TURN.bits(peers.seed, world.ids()[slot as usize].into(), u64::MAX) % self.period_ticks
        };
        let mut due: Vec<Slot> = (0..world.len() as Slot)
            .filter(|&slot| phase(slot) == world.tick() % self.period_ticks)
            .collect();
        due.extend(peers.joined.iter().filter_map(|&node| peers.slot(node)).map(|slot| slot as Slot));
        due.sort_unstable();
        due.dedup();
        let turn = |&slot: &Slot| {
            self.turn(
                scene,
                slot,
                &mut TURN.stream(peers.seed, world.ids()[slot as usize].into(), world.tick()),
            )
        };
        let turns: Vec<Turn> = due.par_iter().with_min_len(64).map(turn).collect();
        let greetings: Vec<[Node; 2]> =
            turns.into_iter().flat_map(|turn| self.adopt(scene, turn, outbox)).collect();
        // One that is greeted subscribes in its answer, if it has room.
        for [node, other] in greetings {
            if !self.hears(other, node) && self.linked(other).count() < self.settings.most_links as usize {
                let contact = Contact { is_linked: true, ..self.rumour(node) };
                match self.place_in_view(other, node) {
                    Ok(at) => self.views[other as usize][at] = contact,
                    Err(at) => self.views[other as usize].insert(at, contact),
                }
                self.followers[node as usize].push(other);
            }
        }
    }

    /// Sends a turn's messages, and makes its view the node's. Gives the node with each that it has greeted.
    fn adopt(
        &mut self,
        scene: &Scene<'_>,
        Turn { node, view, asked }: Turn,
        outbox: &mut Outbox,
    ) -> Vec<[Node; 2]> {
        let (own, control_bytes, entry_bytes) =
            (Address::Host(node), scene.peers.control_bytes, u64::from(self.settings.entry_bytes));
        for (other, entries) in asked {
            let answer_bytes = entries.map_or(0, |entries| control_bytes + entries as u64 * entry_bytes);
            outbox.from(own).to(Address::Host(other), control_bytes).to(own, answer_bytes);
        }
        self.table
            .iter_mut()
            .for_each(|table| outbox.between_hosts(node, table.store(scene, node), control_bytes));
        let greeted: Vec<_> = view
            .iter()
            .filter(|it| it.is_linked && !self.hears(node, it.node))
            .map(|it| [node, it.node])
            .collect();
        for old in
            std::mem::replace(&mut self.views[node as usize], view).into_iter().filter(|it| it.is_linked)
        {
            if !self.hears(node, old.node) {
                self.unfollow(node, old.node);
                outbox.between_hosts(node, old.node, control_bytes);
            }
        }
        for &[_, other] in &greeted {
            self.followers[other as usize].push(node);
            outbox.from(own).to(Address::Host(other), control_bytes).to(own, control_bytes);
        }
        greeted
    }
}
