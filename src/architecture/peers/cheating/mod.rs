//! Cheats among equal peers, and their judges: who is whose, and what they send.

mod gains;
mod settings;
mod trials;

use std::ops::Range;

use rand::seq::{IndexedRandom, SliceRandom};

use super::Clocks;
use super::hosts::{Node, PeerHosts};
use super::overlay::Scene;
use crate::architecture::DeploymentSpec;
use crate::hosting::{Address, Asked, Outbox};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::*;
use crate::random::{Purpose, Stream, dither, unit};
use crate::world::{Slot, World};
pub use settings::{
    Cheat, Cheating, Collusion, HeldBack, Judges, Referee, ReplicaJudges, Suppression, Untruth,
};
use trials::Trial;

const APPOINTMENT: Purpose = Purpose::named("judges and partners");
const CHECK: Purpose = Purpose::named("audits and trials");
const NOBODY: Node = Node::MAX;
/// The players that are tried in a tick.
const TRIED: usize = 8;

pub(super) struct Cheats {
    rules: Cheating,
    clocks: Option<Clocks>,
    payload_bytes: u64,
    state_bytes: u64,
    referees: Range<Node>,
    /// By node, `panel` for each: its judges.
    judges: Vec<Node>,
    panel: usize,
    /// By node: the updates that it has made since the last one that it sent.
    silent_for: Vec<u32>,
    /// The cheats that collude, and those that have no partner.
    pairs: Vec<[Node; 2]>,
    unpaired: Vec<Node>,
    asked: Asked<Vec<Trial>>,
}

impl Cheats {
    pub(super) fn new(rules: Cheating, peers: &mut PeerHosts, spec: &DeploymentSpec<'_>) -> Self {
        let (panel, referees) = match rules.judges {
            Judges::Nobody => (0, 0..0),
            Judges::Replicas(replicas) => (replicas.count as usize, 0..0),
            Judges::Referee(referee) => (1, peers.rent(referee.servers, referee.prices, spec)),
        };
        let (judges, silent_for, pairs, unpaired, asked) = Default::default();
        let (payload_bytes, state_bytes) = (spec.payload_bytes.into(), spec.hosting.handoff_bytes.into());
        Self {
            rules,
            clocks: spec.play.clocks,
            payload_bytes,
            state_bytes,
            referees,
            judges,
            panel,
            silent_for,
            pairs,
            unpaired,
            asked,
        }
    }

    fn judges_of(&self, node: Node) -> impl Iterator<Item = Node> {
        self.judges[node as usize * self.panel..][..self.panel]
            .iter()
            .copied()
            .filter(|&judge| judge != NOBODY)
    }

    /// Gives newcomers judges and partners, and replaces those that are gone. A new judge is sent the player's state.
    pub(super) fn follow(
        &mut self,
        world: &World,
        peers: &PeerHosts,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let (random, panel) = (&mut APPOINTMENT.stream(peers.seed, 0, world.tick()), self.panel);
        let newcomers = peers.newcomers(world);
        self.judges.resize(peers.hosts.len() * panel, NOBODY);
        self.silent_for.resize(peers.hosts.len(), 0);
        if newcomers.is_empty() && peers.gone.is_empty() {
            return;
        }
        let mut is_gone = vec![false; peers.hosts.len()];
        peers.gone.iter().for_each(|&node| is_gone[node as usize] = true);
        newcomers.iter().for_each(|&node| self.judges[node as usize * panel..][..panel].fill(NOBODY));
        let mut states = 0;
        for &node in &peers.assignment.host {
            let judges = &mut self.judges[node as usize * panel..][..panel];
            for seat in 0..panel {
                if judges[seat] != NOBODY && !is_gone[judges[seat] as usize] {
                    continue;
                }
                let drawn = match self.referees.len() as u32 {
                    0 => (0..4 * panel)
                        .filter_map(|_| peers.any_but(node, random))
                        .find(|it| !judges.contains(it)),
                    referees => Some(self.referees.start + peers.id(node) % referees),
                };
                judges[seat] = drawn.unwrap_or(NOBODY);
                if let Some(judge) = drawn.filter(|_| world.tick() > 0) {
                    outbox.between_hosts(node, judge, self.state_bytes);
                    states += 1;
                }
            }
        }
        readings.add(CHEAT_CHECK_BYTES_PER_S, (states * self.state_bytes) as f64);
        if matches!(self.rules.cheat, Cheat::Collusion(_)) {
            self.unpaired.extend(
                self.pairs.extract_if(.., |pair| pair.iter().any(|&it| is_gone[it as usize])).flatten(),
            );
            self.unpaired.retain(|&node| !is_gone[node as usize]);
            self.unpaired
                .extend(newcomers.iter().filter(|&&node| self.rules.is_cheat(peers.seed, peers.id(node))));
            self.unpaired.shuffle(random);
            let paired = self.unpaired.split_off(self.unpaired.len() % 2);
            self.pairs.extend(paired.as_chunks::<2>().0);
        }
    }

    pub(super) fn suppresses(&self) -> bool {
        matches!(self.rules.cheat, Cheat::Suppression(_))
    }

    /// Fills in the updates that are sent, if cheats leave some out. `nodes` are by slot.
    pub(super) fn suppress(&mut self, world: &World, nodes: &[Node], sent: &mut Vec<u16>) {
        let Cheat::Suppression(Suppression { updates }) = self.rules.cheat else { return };
        sent.extend(world.sends());
        for slot in (0..world.len()).filter(|&slot| self.rules.is_cheat(world.seed(), world.ids()[slot])) {
            let silent_for = &mut self.silent_for[nodes[slot] as usize];
            // Each cheat has a turn of its own.
            let turn = world.ids()[slot] % (updates + 1);
            let made = (*silent_for + turn) % (updates + 1) + u32::from(sent[slot]);
            (*silent_for, sent[slot]) =
                ((*silent_for + u32::from(sent[slot])) % (updates + 1), (made / (updates + 1)) as u16);
        }
    }

    /// Sends the judges their updates and audits, and partners what the other hears. Then tries some players.
    pub(super) fn send(&mut self, scene: &Scene<'_>, outbox: &mut Outbox, readings: &mut Readings) {
        let (Scene { world, peers, sends, audiences, .. }, mut checks) = (*scene, 0);
        let random = &mut CHECK.stream(peers.seed, 0, world.tick());
        for (slot, &node) in
            (0..).zip(&peers.assignment.host).filter(|&(slot, _)| self.panel > 0 && sends[slot as usize] > 0)
        {
            let updates = u64::from(sends[slot as usize]);
            let audits = dither(
                (updates * u64::from(audiences.audience[slot as usize])) as f64 * self.rules.audit_share,
                unit(random),
            );
            let auditors =
                (0..audits).filter_map(|_| scene.listener.any_receiver(&scene.placed(), slot, random));
            for (from, count) in
                [(node, updates)].into_iter().chain(auditors.map(|slot| (peers.node(slot), 1)))
            {
                for judge in self.judges_of(node).filter(|&judge| judge != from) {
                    outbox.send_many(Address::Host(from), Address::Host(judge), count, self.payload_bytes);
                    checks += count;
                }
            }
        }
        readings.add(CHEAT_CHECK_BYTES_PER_S, (checks * self.payload_bytes) as f64);
        for [from, to] in self.pairs.iter().flat_map(|&[one, other]| [[one, other], [other, one]]) {
            let heard = peers.slot(from).map_or(0, |slot| audiences.heard(slot));
            outbox.send_many(Address::Host(from), Address::Host(to), heard, self.payload_bytes);
        }
        self.record_collusion(scene, random, readings);
        self.open_trials(scene, random, outbox, readings);
    }

    fn record_collusion(&self, scene: &Scene<'_>, random: &mut Stream, readings: &mut Readings) {
        for _ in 0..TRIED {
            let pair = self.pairs.choose(random).map(|pair| pair.map(|node| scene.peers.slot(node)));
            let Some([Some(own), Some(partner)]) = pair else { continue };
            let [mut seen, told] = [own, partner]
                .map(|slot| scene.listener.some_receivers(&scene.placed(), slot as Slot, usize::MAX, random));
            seen.sort_unstable();
            let gained = told
                .iter()
                .filter(|&&other| other as usize != own && seen.binary_search(&other).is_err())
                .count();
            readings.ratio(CHEAT_SIGHT_RATIO, (seen.len() + gained) as f64, seen.len() as f64);
            readings.ratio(CHEAT_SUCCESS_SHARE, f64::from(gained > 0), 1.0);
        }
    }
}
