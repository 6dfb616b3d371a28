//! Taking control of sectors and giving it up, as players walk, join and go.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::Sectors;
use super::tables::{Entry, Reply};
use crate::architecture::peers::hosts::{CHUNK, Node, PeerHosts};
use crate::architecture::peers::overlay::Upkeep;
use crate::hex::Cell;
use crate::metrics::catalogue::peers::*;
use crate::random::Purpose;
use crate::world::PlayerId;

const HEIR: Purpose = Purpose::named("next keeper of a sector");
pub(super) const NOWHERE: Cell = Cell::MAX;

pub(super) fn entry(peers: &PeerHosts, node: Node) -> Entry {
    Entry { node, id: peers.id(node) }
}

impl Sectors {
    pub(super) fn seat(&mut self, node: Node, cell: Cell) {
        let (old, place) = self.seats[node as usize];
        if old != NOWHERE {
            let members = &mut self.members[old as usize];
            members.swap_remove(place as usize);
            members.get(place as usize).into_iter().for_each(|&moved| self.seats[moved as usize].1 = place);
        }
        self.seats[node as usize] =
            (cell, self.members.get(cell as usize).map_or(0, |members| members.len() as u32));
        self.members.get_mut(cell as usize).into_iter().for_each(|members| members.push(node));
    }

    /// The cells with players. Each has one in the first place of its list.
    pub(super) fn list_occupied(&self) -> Vec<Cell> {
        self.seats
            .par_iter()
            .with_min_len(CHUNK)
            .filter(|&&(cell, place)| cell != NOWHERE && place == 0)
            .map(|seat| seat.0)
            .collect()
    }

    /// Works something out for each occupied cell, and gives it to their nodes' entries in a column. Other nodes are
    /// given the default.
    pub(super) fn share_by_cell<T: Send, V: Copy + Default + Send + Sync>(
        &self,

        column: &mut [T],
        of_cell: impl Fn(Cell) -> V + Sync,
        give: impl Fn(Node, &mut T, V) + Sync,
    ) {
        let values: Vec<V> = self.occupied.par_iter().with_min_len(256).map(|&cell| of_cell(cell)).collect();
        let found: HashMap<Cell, V> = self.occupied.iter().copied().zip(values).collect();
        let nodes = (column, &self.seats).into_par_iter().enumerate().with_min_len(CHUNK);
        nodes.for_each(|(node, (entry, (cell, _)))| {
            give(node as Node, entry, found.get(cell).copied().unwrap_or_default());
        });
    }

    /// Whether a player's request for a sector, if it made one, has been answered.
    pub(super) fn has_control(&self, id: PlayerId, sector: Cell, moment_s: f64) -> bool {
        self.waiting_until_s.get(&(id, sector)).is_none_or(|&until_s| until_s <= moment_s)
    }

    /// The nodes whose players are in or beside a sector.
    pub(super) fn controllers(&self, sector: Cell) -> impl Iterator<Item = Node> {
        self.sectoring.around(sector).flat_map(|cell| self.members[cell as usize].iter().copied())
    }

    /// How many they are.
    pub(super) fn interested(&self, sector: Cell) -> usize {
        self.sectoring.around(sector).map(|cell| self.members[cell as usize].len()).sum()
    }

    /// One of those, each as likely.
    pub(super) fn any_interested(&self, peers: &PeerHosts, sector: Cell, tick: u64) -> Option<Node> {
        let mut skip = HEIR.bits(peers.seed, sector.into(), tick) as usize % self.interested(sector).max(1);
        self.sectoring.around(sector).find_map(|cell| {
            let members = &self.members[cell as usize];
            members.get(skip).copied().or_else(|| {
                skip -= members.len();
                None
            })
        })
    }

    /// A node for a sector that nobody is near.
    pub(super) fn anyone(peers: &PeerHosts, sector: Cell, tick: u64) -> Option<Node> {
        let online = &peers.assignment.host;
        online.get(HEIR.bits(peers.seed, sector.into(), tick) as usize % online.len().max(1)).copied()
    }

    fn appoint(&mut self, peers: &PeerHosts, sector: Cell, keeper: Option<Node>, tick: u64) {
        if let Some(old) = std::mem::replace(&mut self.keepers[sector as usize], keeper) {
            self.kept[old as usize].retain(|&other| other != sector);
        }
        keeper.into_iter().for_each(|node| self.kept[node as usize].push(sector));
        self.tables.publish(sector, tick, keeper.map(|node| entry(peers, node)));
    }

    /// Finds another controller for each sector that a departed node kept.
    pub(super) fn pass_on_sectors(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>, node: Node) {
        let now = tick.world.tick();
        for sector in std::mem::take(&mut self.kept[node as usize]) {
            let mut heir = self.any_interested(peers, sector, now);
            if heir.is_none() && peers.works(node) {
                heir = Self::anyone(peers, sector, now);
                heir.into_iter()
                    .for_each(|heir| tick.outbox.between_hosts(node, heir, self.state_bytes(sector)));
            }
            tick.readings.count(STATES_LOST, heir.is_none().into());
            self.appoint(peers, sector, heir, now);
        }
    }

    fn state_bytes(&self, sector: Cell) -> u64 {
        u64::from(self.sector_state_bytes)
            + self.members[sector as usize].len() as u64 * u64::from(self.payload_bytes)
    }

    /// A node asks for the sectors that become of interest at `to`, and gives up those that no longer are.
    pub(super) fn walk(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>, node: Node, to: Cell) {
        let (sectoring, from, now) = (self.sectoring.clone(), self.seats[node as usize].0, tick.world.tick());
        for sector in sectoring.around(to).filter(|&sector| !sectoring.is_beside(from, sector)) {
            if self.keepers[sector as usize] != Some(node) {
                self.request(peers, tick, node, sector);
            }
        }
        self.seat(node, to);
        if from == NOWHERE {
            return;
        }
        for sector in sectoring.around(from).filter(|&sector| !sectoring.is_beside(to, sector)) {
            self.notices.tell_controllers(node, sector);
            // The last controller keeps the sector until another asks for it.
            let Some(other) = self.any_interested(peers, sector, now) else { continue };
            if self.keepers[sector as usize] == Some(node) {
                self.appoint(peers, sector, Some(other), now);
            }
            self.tables.learn(node, sector, entry(peers, other));
        }
    }

    fn request(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>, node: Node, sector: Cell) {
        let (keeper, now) = (self.keepers[sector as usize], tick.world.tick());
        let is_on = |other: Entry| peers.id(other.node) == other.id && peers.slot(other.node).is_some();
        let answer = |other: Entry| match is_on(other) {
            false => Reply::Departed,
            true if keeper == Some(other.node) => Reply::Controls,
            true if self.sectoring.is_beside(self.seats[other.node as usize].0, sector) => Reply::Controls,
            true => Reply::Refers,
        };
        let (found, asked) = self.tables.follow(entry(peers, node), sector, answer);
        let round_trip_s = |other| peers.round_trip_s(tick.platform, node, other);
        let mut taken_s = 0.0;
        for &other in &asked {
            if is_on(other) {
                taken_s += round_trip_s(other.node);
                tick.outbox.ask(node, other.node, [peers.control_bytes; 2]);
            } else if peers.id(other.node) == other.id && peers.has_crashed(other.node) {
                // Only a node whose crash is not yet known is still on the list, and is waited for.
                taken_s += peers.timeout_s;
            }
        }
        let controller = found.map(|found| found.node).or(keeper);
        if found.is_none() {
            self.notices.tell_everyone(node);
            taken_s += controller.map_or(peers.timeout_s, round_trip_s);
        }
        controller
            .into_iter()
            .for_each(|other| tick.outbox.between_hosts(other, node, self.state_bytes(sector)));
        self.notices.tell_controllers(node, sector);
        if let Some(old) =
            keeper.filter(|&keeper| !self.sectoring.is_beside(self.seats[keeper as usize].0, sector))
        {
            self.tables.learn(old, sector, entry(peers, node));
            self.appoint(peers, sector, Some(node), now);
        } else if keeper.is_none() {
            self.appoint(peers, sector, Some(node), now);
        }
        self.waiting_until_s.insert((peers.id(node), sector), tick.world.time_s() + taken_s);
        tick.readings.count(SECTOR_REQUESTS, 1);
        tick.readings.count(SECTOR_BROADCASTS, found.is_none().into());
        tick.readings.ratio(SECTOR_CHAIN_MEAN, asked.len() as f64, 1.0);
        tick.readings.peak(SECTOR_CHAIN_PEAK, asked.len() as f64);
    }
}
