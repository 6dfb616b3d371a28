//! One peer's turn: whom it asks, what it learns, and whom it then subscribes to.

use rand::RngExt;
use rayon::prelude::*;

use super::{Contact, Crowd, Spot, View, apart_squared};
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::Scene;
use crate::hosting::Outbox;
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
    view: View,
    /// The links that it begins, and those that it ends.
    greeted: Vec<Node>,
    dropped: Vec<Node>,
    /// Those that it has asked, and the entries in their answers. `None` for one that does not answer.
    asked: Vec<(Node, Option<usize>)>,
}

/// Puts the `most` nearest to a spot first, and says how many they are.
fn put_nearest_first(contacts: &mut [Contact], most: usize, spot: Spot) -> usize {
    if contacts.len() > most {
        contacts.select_nth_unstable_by_key(most, |it| nearness(it, spot));
    }
    most.min(contacts.len())
}

fn nearness(contact: &Contact, spot: Spot) -> u64 {
    u64::from(apart_squared(contact.spot, spot).to_bits()) << 32 | u64::from(contact.node)
}

/// Puts those that pass a test first, and says how many they are. It has no branch, since about half do.
fn put_first(contacts: &mut [Contact], passes: impl Fn(&Contact) -> bool) -> usize {
    let mut passed = 0;
    for at in 0..contacts.len() {
        let step = usize::from(passes(&contacts[at]));
        contacts.swap(passed, at);
        passed += step;
    }
    passed
}

impl View {
    fn of(linked: &[Contact], rumours: Vec<Contact>) -> Self {
        let mut links: Vec<Node> = linked.iter().map(|it| it.node).collect();
        links.sort_unstable();
        Self { links, rumours }
    }
}

impl Crowd {
    fn rumour(&self, node: Node) -> Contact {
        Contact { node, spot: self.spots[node as usize], is_linked: false }
    }

    /// What a node believes of its contacts now.
    fn beliefs(&self, node: Node) -> impl Iterator<Item = Contact> {
        let View { links, rumours } = &self.views[node as usize];
        links.iter().map(|&it| Contact { is_linked: true, ..self.rumour(it) }).chain(rumours.iter().copied())
    }

    fn is_near(&self, contact: &Contact, spot: Spot) -> bool {
        apart_squared(contact.spot, spot) <= self.outer_squared
    }

    /// Adds a partner's answer to a list: itself, those that it knows around a spot, and the next nearest.
    fn answer(&self, partner: Node, spot: Spot, heard: &mut Vec<Contact>) -> usize {
        heard.push(self.rumour(partner));
        let before = heard.len();
        heard.extend(self.beliefs(partner).map(|it| Contact { is_linked: false, ..it }));
        let near = put_first(&mut heard[before..], |it| self.is_near(it, spot));
        let told = near + put_nearest_first(&mut heard[before + near..], FAR_TOLD, spot);
        heard.truncate(before + told);
        1 + told
    }

    fn turn(&self, scene: &Scene<'_>, slot: Slot, random: &mut Stream) -> Turn {
        let (peers, node) = (scene.peers, scene.peers.node(slot));
        let (spot, mut asked) = (self.spots[node as usize], Vec::new());
        let strangers: Vec<Contact> = (0..self.settings.strangers)
            .filter_map(|_| peers.any_but(node, random))
            .map(|it| self.rumour(it))
            .collect();
        asked.extend(strangers.first().map(|first| (first.node, Some(strangers.len()))));
        let mut known: Vec<Contact> = self.beliefs(node).chain(strangers.iter().copied()).collect();
        let near = put_first(&mut known, |it| self.is_near(it, spot));
        let (is_lonely, mut heard) = (near == 0, Vec::with_capacity(4 * known.len()));
        for nth in 0..known.len().min(self.settings.partners as usize) {
            // Its neighbours in a random order, and then the nearest of the rest.
            if nth < near {
                known.swap(nth, random.random_range(nth as u32..near as u32) as usize);
            } else {
                put_nearest_first(&mut known[nth..], 1, spot);
            }
            let partner = known[nth].node;
            let is_there = peers.slot(partner).is_some();
            asked.push((partner, is_there.then(|| self.answer(partner, spot, &mut heard))));
        }
        if let Some(table) = &self.table {
            table.consult(scene, (slot, is_lonely), self.outer_squared, &mut heard, &mut asked);
        }

        // Of two beliefs the first holds: a link's, then what was just heard, and then an old rumour.
        let is_silent = |it: &Contact| asked.contains(&(it.node, None));
        heard.extend(known.iter().filter(|it| !it.is_linked && !is_silent(it)));
        heard.retain(|it| it.node != node && !self.hears(node, it.node));
        heard.sort_by_key(|it| it.node);
        heard.dedup_by_key(|it| it.node);
        heard.extend(known.iter().filter(|it| it.is_linked));
        let (links, rumours) = self.choose(scene, spot, &mut heard, &strangers);
        let greeted = heard[..links].iter().filter(|it| !it.is_linked).map(|it| it.node).collect();
        let dropped: Vec<_> = heard[links..].iter().filter(|it| it.is_linked).map(|it| it.node).collect();

        Turn { node, view: View::of(&heard[..links], rumours), greeted, dropped, asked }
    }

    /// Puts first those that it is to link to, which are near. Gives their number, and a few of the rest.
    fn choose(
        &self,
        scene: &Scene<'_>,
        spot: Spot,
        all: &mut [Contact],
        strangers: &[Contact],
    ) -> (usize, Vec<Contact>) {
        let near = put_first(all, |it| {
            self.is_near(it, spot) && (it.is_linked || scene.peers.slot(it.node).is_some())
        });
        let links = put_nearest_first(&mut all[..near], self.settings.most_links as usize, spot);
        let kept = put_nearest_first(&mut all[links..], FAR_KEPT, spot);
        let (nearest, rest) = all[links..].split_at(kept);
        let rest = rest.iter().filter(|it| strangers.iter().any(|stranger| stranger.node == it.node));
        (links, nearest.iter().chain(rest).map(|&it| Contact { is_linked: false, ..it }).collect())
    }

    pub(super) fn take_turns(&mut self, scene: &Scene<'_>, outbox: &mut Outbox) {
        let Scene { world, peers, .. } = *scene;
        if world.tick() == 0 {
            self.table.iter_mut().for_each(|table| {
                peers.assignment.host.iter().for_each(|&node| _ = table.store(scene, node))
            });
            let know = |slot: Slot| {
                let mut all: Vec<_> = scene.nodes_near(slot).map(|node| self.rumour(node)).collect();
                let (links, rumours) =
                    self.choose(scene, self.spots[peers.node(slot) as usize], &mut all, &[]);
                View::of(&all[..links], rumours)
            };
            let views: Vec<_> =
                (0..world.len() as Slot).into_par_iter().with_min_len(256).map(know).collect();
            for (&node, view) in peers.assignment.host.iter().zip(views) {
                view.links.iter().for_each(|&it| self.followers[it as usize].push(node));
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
            let View { links, rumours } = &mut self.views[other as usize];
            if let Err(at) = links.binary_search(&node)
                && links.len() < self.settings.most_links as usize
            {
                links.insert(at, node);
                rumours.retain(|it| it.node != node);
                self.followers[node as usize].push(other);
            }
        }
    }

    /// Sends a turn's messages, and makes its view the node's. Gives the node with each that it has greeted.
    fn adopt(
        &mut self,
        scene: &Scene<'_>,
        Turn { node, view, greeted, dropped, asked }: Turn,
        outbox: &mut Outbox,
    ) -> impl Iterator<Item = [Node; 2]> + use<> {
        let (control_bytes, entry_bytes) = (scene.peers.control_bytes, u64::from(self.settings.entry_bytes));
        for (other, entries) in asked {
            let answer_bytes = entries.map_or(0, |entries| control_bytes + entries as u64 * entry_bytes);
            outbox.ask(node, other, [control_bytes, answer_bytes]);
        }
        self.table
            .iter_mut()
            .for_each(|table| outbox.between_hosts(node, table.store(scene, node), control_bytes));
        self.views[node as usize] = view;
        for other in dropped {
            self.unfollow(node, other);
            outbox.between_hosts(node, other, control_bytes);
        }
        for &other in &greeted {
            self.followers[other as usize].push(node);
            outbox.ask(node, other, [control_bytes; 2]);
        }
        greeted.into_iter().map(move |other| [node, other])
    }
}
