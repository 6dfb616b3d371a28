//! The spatial hash table on cloud nodes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Contact, Spot, apart_squared, spot_of};
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::architecture::peers::overlay::Scene;
use crate::architecture::{DeploymentSpec, ServerPrices, Servers};
use crate::hex::{Cell, Reach};
use crate::random::Purpose;
use crate::validate::{Checked, share, under};
use crate::world::{PlayerId, Slot};

const KEY: Purpose = Purpose::named("server of a cell in the table");
const QUERY: Purpose = Purpose::named("turns in which the table is asked");

/// Cells are hashed to servers. In each turn a peer stores its position. It asks the servers of the cells around it
/// whenever it knows of no neighbour, and in some other turns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SpatialTable {
    /// How many; not `Elastic`.
    pub servers: Servers,
    /// The share of those other turns.
    pub query_share: f64,
    /// What the servers cost.
    pub prices: ServerPrices,
}

impl Default for SpatialTable {
    fn default() -> Self {
        Self { servers: Servers::PerPlayers(20_000), query_share: 0.2, prices: ServerPrices::default() }
    }
}

impl SpatialTable {
    pub(super) fn validate(self, most_players: Option<u64>) -> Checked {
        self.servers.validate(most_players)?;
        share("query_share", self.query_share)?;
        under("prices", self.prices.validate())
    }
}

pub(super) struct Table {
    query_share: f64,
    servers: Range<Node>,
    reach: Reach,
    /// By node: who last stored a position, and which.
    stored: Vec<Option<(PlayerId, Spot)>>,
}

impl Table {
    pub(super) fn new(
        settings: SpatialTable,
        peers: &mut PeerHosts,
        reach_m: f64,
        spec: &DeploymentSpec<'_>,
    ) -> Self {
        let (servers, reach) =
            (peers.rent(settings.servers, settings.prices, spec), Reach::new(*spec.world.grid(), reach_m));
        Self { query_share: settings.query_share, servers, reach, stored: Vec::new() }
    }

    fn server_of(&self, seed: u64, cell: Cell) -> Node {
        self.servers.start + (KEY.bits(seed, cell.into(), 0) % self.servers.len() as u64) as Node
    }

    /// Notes where an online node is, and gives the server that it tells.
    pub(super) fn store(&mut self, &Scene { world, peers, .. }: &Scene<'_>, node: Node) -> Node {
        let slot = peers.slot(node).unwrap_or_default();
        self.stored.resize(peers.hosts.len(), None);
        self.stored[node as usize] = Some((peers.id(node), spot_of(world.at_m(slot as Slot))));
        self.server_of(peers.seed, world.cells()[slot])
    }

    /// If a player is to ask, it hears of those of its neighbours whose stored positions are near.
    pub(super) fn consult(
        &self,
        &Scene { world, peers, index, .. }: &Scene<'_>,
        (slot, is_lonely): (Slot, bool),
        outer_squared: f32,
        heard: &mut Vec<Contact>,
        asked: &mut Vec<(Node, Option<usize>)>,
    ) {
        if !is_lonely
            && QUERY.unit(peers.seed, world.ids()[slot as usize].into(), world.tick()) >= self.query_share
        {
            return;
        }
        let (at_m, first) = (world.at_m(slot), asked.len());
        let mut servers: Vec<Node> = self
            .reach
            .cells(world.cells()[slot as usize], at_m)
            .into_iter()
            .map(|cell| self.server_of(peers.seed, cell))
            .collect();
        servers.sort_unstable();
        servers.dedup();
        asked.extend(servers.iter().map(|&server| (server, Some(0))));
        for other in index.neighbours(world, 0, slot) {
            let node = peers.node(other);
            let stored =
                self.stored.get(node as usize).copied().flatten().filter(|it| it.0 == peers.id(node));
            let Some((_, spot)) = stored.filter(|it| apart_squared(it.1, spot_of(at_m)) <= outer_squared)
            else {
                continue;
            };
            heard.push(Contact { node, spot, is_linked: false });
            let server = servers
                .binary_search(&self.server_of(peers.seed, world.cells()[other as usize]))
                .unwrap_or(0);
            asked[first + server].1.iter_mut().for_each(|entries| *entries += 1);
        }
    }
}
