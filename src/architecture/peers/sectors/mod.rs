//! Grümme's server nodes: each cell is a sector, controlled by every node whose player is in or beside it.

mod control;
mod tables;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::Synchronisation;
use super::overlay::{Copies, LocalLoss, Overlay, Peers, Scene, Upkeep};
use super::post::Post;
use super::swarm::{Node, Swarm};
use crate::architecture::deployment::Blueprint;
use crate::architecture::{BalanceError, Deployment, DeploymentSpec};
use crate::balance::Policy;
use crate::hex::{Cell, HexGrid};
use crate::metrics::catalogue::hosting::{HANDOFFS_WALKED, UNSERVED_SHARE};
use crate::metrics::catalogue::peers::{SECTOR_BROADCASTS, SECTOR_REQUESTS, STATES_LOST};
use crate::validate::{Checked, within};
use crate::world::{PlayerId, Slot};
use control::{NOWHERE, around, is_beside};
use tables::{Address, Tables};

/// Every player runs a server node that controls its own cell and the six beside it, and shares them with the others that do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SectorNodes {
    /// A sector's objects, as sent to a node that takes control. The last update of each of its players comes on top.
    pub sector_state_bytes: u32,
    /// How peers agree on when an action happens.
    pub sync: Synchronisation,
}

impl Default for SectorNodes {
    fn default() -> Self {
        Self { sector_state_bytes: 4096, sync: Synchronisation::default() }
    }
}

impl Blueprint for SectorNodes {
    fn validate(&self, _: Option<u64>) -> Checked {
        within("sector_state_bytes", self.sector_state_bytes, 0, 1 << 30)?;
        self.sync.validate()
    }

    fn default_policy(&self) -> Option<Policy> {
        None
    }

    fn is_serverless(&self) -> bool {
        true
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        Ok(Peers::deploy(&spec, &self.sync, |swarm, _| Sectors::new(self, &spec, swarm)))
    }
}

struct Sectors {
    grid: HexGrid,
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
    /// This tick's messages to all nodes and, by sector, to all its controllers.
    broadcasts: u64,
    notices: Vec<u64>,
    /// The sectors that have such notices.
    noticed: Vec<Cell>,
    /// By cell: the updates of its players while they are counted, and otherwise 0.
    updates: Vec<u64>,
    loss: LocalLoss,
}

impl Sectors {
    fn new(settings: &SectorNodes, spec: &DeploymentSpec<'_>, swarm: &Swarm) -> Self {
        let (grid, nodes) = (*spec.world.grid(), swarm.hosts.len());
        let mut sectors = Self {
            grid,
            sector_state_bytes: settings.sector_state_bytes,
            payload_bytes: spec.payload_bytes,
            tables: Tables::default(),
            members: vec![Vec::new(); grid.cells()],
            seats: vec![(NOWHERE, 0); nodes],
            keepers: Vec::new(),
            kept: vec![Vec::new(); nodes],
            waiting_until_s: HashMap::new(),
            broadcasts: 0,
            notices: vec![0; grid.cells()],
            noticed: Vec::new(),
            updates: vec![0; grid.cells()],
            loss: LocalLoss::default(),
        };
        (0..).zip(spec.world.cells()).for_each(|(node, &cell)| sectors.seat(node, cell));
        for sector in 0..grid.cells() as Cell {
            let keeper = sectors.any_interested(swarm, sector, 0).or_else(|| Self::anyone(swarm, sector, 0));
            keeper.into_iter().for_each(|node| sectors.kept[node as usize].push(sector));
            sectors.keepers.push(keeper);
        }
        let address = |keeper: &Option<Node>| keeper.map(|node| Address { node, id: swarm.id(node) });
        sectors.tables = Tables::new(sectors.keepers.iter().map(address).collect(), nodes);
        sectors
    }
}

impl Overlay for Sectors {
    fn follow(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>) {
        let (world, crossed) = (tick.world, &tick.world.edits().crossed);
        self.seats.resize(swarm.hosts.len(), (NOWHERE, 0));
        self.kept.resize(swarm.hosts.len(), Vec::new());
        self.waiting_until_s.retain(|_, until_s| *until_s > world.time_s());
        self.broadcasts = 0;
        self.noticed.drain(..).for_each(|sector| self.notices[sector as usize] = 0);
        [SECTOR_REQUESTS, SECTOR_BROADCASTS, STATES_LOST]
            .into_iter()
            .for_each(|metric| tick.readings.count(metric, 0));
        tick.readings.count(HANDOFFS_WALKED, crossed.len() as u64);
        // Each player has its own node. What it misses while it waits for a sector counts as loss.
        tick.readings.ratio(UNSERVED_SHARE, 0.0, world.len() as f64);

        // Every node keeps a list of all others, so each join and each orderly leave is told to everyone.
        let leaving = || swarm.gone.iter().copied().filter(|&node| swarm.works(node));
        leaving().chain(swarm.joined.iter().copied()).for_each(|node| self.broadcast(swarm, tick, node));
        let departed = || leaving().chain(swarm.crashed.iter().copied());
        departed().for_each(|node| self.seat(node, NOWHERE));
        departed().for_each(|node| self.bequeath(swarm, tick, node));
        swarm.joined.iter().for_each(|&node| self.tables.join(node, world.tick()));
        let walkers = crossed.iter().map(|crossing| crossing.slot as usize);
        for slot in swarm.joined.iter().filter_map(|&node| swarm.slot(node)).chain(walkers) {
            self.walk(swarm, tick, swarm.seats.host[slot], world.cells()[slot]);
        }
    }

    /// An update goes straight to every other node that has an interest in its sender's sector.
    fn count(&mut self, scene: &Scene<'_>, copies: &mut [Copies], post: &mut Post) {
        let (swarm, sends) =
            (scene.swarm, |node: Node| scene.swarm.slot(node).map_or(0, |slot| scene.world.sends()[slot]));
        // Each cell with players has one in the first place of its list.
        let is_first = |&&(cell, place): &&(Cell, u32)| cell != NOWHERE && place == 0;
        let occupied: Vec<Cell> = self.seats.iter().filter(is_first).map(|seat| seat.0).collect();
        for cell in occupied.iter().map(|&cell| cell as usize) {
            self.updates[cell] = self.members[cell].iter().map(|&node| u64::from(sends(node))).sum();
        }
        copies.fill(Copies::default());
        for (cell, members) in occupied.iter().map(|&cell| (cell, &self.members[cell as usize])) {
            let near =
                |by_cell: &[u64]| around(&self.grid, cell).map(|other| by_cell[other as usize]).sum::<u64>();
            let (others, heard) = (self.interested(cell) as u64 - 1, near(&self.updates));
            let notices = swarm.notices(self.broadcasts + near(&self.notices));
            for &node in members {
                let own = u64::from(sends(node));
                copies[node as usize] =
                    Copies { sent: own * others, received: heard - own, ..Copies::default() };
                post.by_node[node as usize].received += notices;
            }
        }
        occupied.into_iter().for_each(|cell| self.updates[cell as usize] = 0);
        self.loss.spread(scene, copies, |_, copies| copies.sent as f64);
    }

    fn route(&self, scene: &Scene<'_>, ends: [Slot; 2], moment_s: f64, nodes: &mut Vec<Node>) -> u32 {
        let [sector, cell] = ends.map(|slot| scene.world.cells()[slot as usize]);
        let waits_until_s = self.waiting_until_s.get(&(scene.world.ids()[ends[1] as usize], sector));
        nodes.extend(ends.map(|slot| scene.swarm.node(slot)));
        u32::from(
            is_beside(&self.grid, cell, sector) && waits_until_s.is_none_or(|&until_s| until_s <= moment_s),
        )
    }
}
