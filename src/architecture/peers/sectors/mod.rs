//! Grümme's server nodes: each cell is a sector, controlled by every node whose player is in or beside it.

mod control;
mod notices;
mod relays;
mod sectoring;
mod tables;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::deployment::OverlayDeployment;
use super::hosts::{Node, PeerHosts};
use super::overlay::{Copies, Overlay, Scene, Upkeep};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec, Footprint};
use crate::hex::Cell;
use crate::hosting::{Audience, Outbox, Route, Stop, Update};
use crate::metrics::catalogue::hosting::HANDOFFS_WALKED;
use crate::metrics::catalogue::peers::{SECTOR_BROADCASTS, SECTOR_REQUESTS, STATES_LOST};
use crate::validate::{Checked, positive, require, within};
use crate::world::{PlayerId, Slot};
use control::NOWHERE;
use notices::Notices;
pub use relays::Relays;
use relays::Trees;
use sectoring::Sectoring;
use tables::Tables;

/// Every player runs a server node that controls its own cell and the six beside it, and shares them with the others that do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SectorNodes {
    /// A sector's objects, as sent to a node that takes control. The last update of each of its players comes on top.
    pub sector_state_bytes: u32,
    /// On a map: the longest side of the sectors that the Sectorizer cuts. `None`: the sectors are the world's cells.
    pub sector_side_m: Option<f64>,
    /// Trees that pass updates on. `None`: each goes straight to every controller.
    pub relays: Option<Relays>,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for SectorNodes {
    fn default() -> Self {
        Self { sector_state_bytes: 4096, sector_side_m: None, relays: None, sync: Synchronisation::default() }
    }
}

impl Blueprint for SectorNodes {
    fn validate(&self, _: Option<u64>) -> Checked {
        within("sector_state_bytes", self.sector_state_bytes, 0, 1 << 30)?;
        self.sector_side_m.map_or(Ok(()), |side_m| positive("sector_side_m", side_m, 1e12))?;
        self.relays.map_or(Ok(()), |relays| within("relays.fan_out", relays.fan_out, 2, 1_000_000))?;
        self.sync.validate()
    }

    fn validate_on(&self, maps: usize) -> Checked {
        require(maps > 0 || self.sector_side_m.is_none(), "sector_side_m", || {
            "cuts up a map, so it needs a world.map".into()
        })
    }

    fn footprint(&self, _: u64) -> Footprint {
        Footprint::of_overlay(1300, 100)
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(OverlayDeployment::deploy(&spec, &self.sync, |peers, _| Sectors::new(self, &spec, peers)))
    }
}

struct Sectors {
    sectoring: Sectoring,
    sector_state_bytes: u32,
    payload_bytes: u32,
    tables: Tables,
    /// By cell: the nodes whose players are in it. By node: that cell, and its place in the list.
    members: Vec<Vec<Node>>,
    seats: Vec<(Cell, u32)>,
    /// By sector: the one of its controllers that holds on to it if all others leave. By node: those sectors.
    keepers: Vec<Option<Node>>,
    kept: Vec<Vec<Cell>>,
    /// Nodes that hear nothing from a sector yet, since their request is under way.
    waiting_until_s: HashMap<(PlayerId, Cell), f64>,
    notices: Notices,
    trees: Option<Trees>,
    /// By cell: the updates of its players while they are counted, and otherwise 0.
    updates: Vec<u64>,
    /// The cells with players, once the tick's walks are done.
    occupied: Vec<Cell>,
}

impl Sectors {
    fn new(settings: &SectorNodes, spec: &DeploymentSpec<'_>, peers: &PeerHosts) -> Self {
        let sectoring = Sectoring::new(spec.world, settings.sector_side_m);
        let (count, nodes) = (sectoring.count(), peers.hosts.len());
        let mut sectors = Self {
            sectoring,
            sector_state_bytes: settings.sector_state_bytes,
            payload_bytes: spec.payload_bytes,
            tables: Tables::default(),
            members: vec![Vec::new(); count],
            seats: vec![(NOWHERE, 0); nodes],
            keepers: Vec::new(),
            kept: vec![Vec::new(); nodes],
            waiting_until_s: HashMap::new(),
            notices: Notices::new(count),
            trees: settings.relays.map(|relays| Trees::new(relays, count)),
            updates: vec![0; count],
            occupied: Vec::new(),
        };
        (0..spec.world.len())
            .for_each(|slot| sectors.seat(slot as Node, sectors.sectoring.of(spec.world, slot)));
        if let Some(trees) = &mut sectors.trees {
            (0..spec.world.len()).for_each(|slot| {
                trees.move_to(slot as Node, sectors.seats[slot].0, &sectors.sectoring, peers, None)
            });
        }
        for sector in 0..count as Cell {
            let keeper = sectors.any_interested(peers, sector, 0).or_else(|| Self::anyone(peers, sector, 0));
            keeper.into_iter().for_each(|node| sectors.kept[node as usize].push(sector));
            sectors.keepers.push(keeper);
        }
        let entry = |keeper: &Option<Node>| keeper.map(|node| control::entry(peers, node));
        sectors.tables = Tables::new(sectors.keepers.iter().map(entry).collect(), nodes);
        sectors
    }
}

impl Overlay for Sectors {
    fn follow(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) -> u64 {
        let world = tick.world;
        self.seats.resize(peers.hosts.len(), (NOWHERE, 0));
        self.kept.resize(peers.hosts.len(), Vec::new());
        self.waiting_until_s.retain(|_, until_s| *until_s > world.time_s());
        [SECTOR_REQUESTS, SECTOR_BROADCASTS, STATES_LOST]
            .into_iter()
            .for_each(|metric| tick.readings.count(metric, 0));

        // Every node keeps a list of all others, so each join and each orderly leave is told to everyone.
        let leaving = || peers.gone.iter().copied().filter(|&node| peers.works(node));
        leaving().chain(peers.joined.iter().copied()).for_each(|node| self.notices.tell_everyone(node));
        let departed = || leaving().chain(peers.crashed.iter().copied());
        departed().for_each(|node| self.seat(node, NOWHERE));
        departed().for_each(|node| self.pass_on_sectors(peers, tick, node));
        peers.joined.iter().for_each(|&node| self.tables.join(node, world.tick()));
        let walkers =
            self.sectoring.walkers(world, |slot| self.seats[peers.assignment.host[slot] as usize].0);
        tick.readings.count(HANDOFFS_WALKED, walkers.len() as u64);
        if let Some(trees) = &mut self.trees {
            peers
                .gone
                .iter()
                .for_each(|&node| trees.move_to(node, NOWHERE, &self.sectoring, peers, Some(tick.outbox)));
        }
        for slot in peers.joined.iter().filter_map(|&node| peers.slot(node)).chain(walkers) {
            let (node, sector) = (peers.assignment.host[slot], self.sectoring.of(world, slot));
            self.trees
                .iter_mut()
                .for_each(|trees| trees.move_to(node, sector, &self.sectoring, peers, Some(tick.outbox)));
            self.walk(peers, tick, node, sector);
        }
        self.occupied = self.list_occupied();
        self.send_notices(peers, tick.outbox);
        // Each player has its own node. What it misses while it waits for a sector counts as loss.
        0
    }

    /// An update goes to every other node that has an interest in its sender's sector.
    fn route(&self, scene: &Scene<'_>, update: &Update, audience: &Audience, own: Stop, route: &mut Route) {
        let (world, sector) = (scene.world, self.sectoring.of(scene.world, update.sender as usize));
        let stop_at: Box<dyn Fn(Node) -> Option<Stop>> = match &self.trees {
            Some(trees) => {
                let stops = trees.flood(sector, own, route);
                Box::new(move |node| stops.get(&node).copied())
            }
            None => Box::new(route.forward_to_all(own, self.controllers(sector).collect())),
        };
        for &receiver in &audience.receivers {
            let is_seen = self.has_control(world.ids()[receiver as usize], sector, update.moment_s);
            route.deliver_from(stop_at(scene.peers.node(receiver)), receiver, is_seen);
        }
    }

    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], _: &mut Outbox) {
        let sends = |node: Node| scene.peers.slot(node).map_or(0, |slot| scene.sends[slot]);
        let occupied = &self.occupied;
        let sum = |&cell: &Cell| self.members[cell as usize].iter().map(|&node| u64::from(sends(node))).sum();
        let sums: Vec<u64> = occupied.par_iter().with_min_len(256).map(sum).collect();
        occupied.iter().zip(sums).for_each(|(&cell, sum)| self.updates[cell as usize] = sum);
        if let Some(trees) = &self.trees {
            copies.fill(Copies::default());
            occupied.iter().for_each(|&cell| trees.count(cell, self.updates[cell as usize], sends, copies));
        } else {
            let around = |cell| {
                let heard = self.sectoring.around(cell).map(|other| self.updates[other as usize]).sum();
                [heard, self.interested(cell) as u64 - 1]
            };
            self.share_by_cell(copies, around, |node, copies, [heard, others]: [u64; 2]| {
                let own = u64::from(sends(node));
                *copies = Copies { sent: own * others, received: heard - own, ..Copies::default() };
            });
        }
        occupied.iter().for_each(|&cell| self.updates[cell as usize] = 0);
    }

    fn trace(&self, scene: &Scene<'_>, ends: [Slot; 2], moment_s: f64, nodes: &mut Vec<Node>) -> u32 {
        let [sector, cell] = ends.map(|slot| self.sectoring.of(scene.world, slot as usize));
        let nodes_at_ends = ends.map(|slot| scene.peers.node(slot));
        nodes.extend(
            self.trees
                .as_ref()
                .and_then(|trees| trees.way(sector, nodes_at_ends))
                .unwrap_or_else(|| nodes_at_ends.into()),
        );
        let has_control = self.has_control(scene.world.ids()[ends[1] as usize], sector, moment_s);
        u32::from(self.sectoring.is_beside(cell, sector) && has_control)
    }

    fn links(&self, scene: &Scene<'_>, slot: Slot) -> Option<usize> {
        Some(match &self.trees {
            Some(trees) => trees.links(scene.peers.node(slot), &self.sectoring),
            None => self.interested(self.sectoring.of(scene.world, slot as usize)) - 1,
        })
    }
}
