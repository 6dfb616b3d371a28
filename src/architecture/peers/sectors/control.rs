//! Taking control of sectors and giving it up, as players walk, join and go.

use super::Sectors;
use super::tables::{Address, Answer};
use crate::architecture::peers::overlay::Upkeep;
use crate::architecture::peers::swarm::{Node, Swarm};
use crate::hex::{Cell, HexGrid};
use crate::hosting::Messages;
use crate::metrics::catalogue::peers::*;
use crate::random::Purpose;

const HEIR: Purpose = Purpose::named("next keeper of a sector");
pub(super) const NOWHERE: Cell = Cell::MAX;

/// A sector and those adjacent to it.
pub(super) fn around(grid: &HexGrid, cell: Cell) -> impl Iterator<Item = Cell> + use<> {
    std::iter::once(cell).chain(grid.neighbours(cell))
}

pub(super) fn is_beside(grid: &HexGrid, cell: Cell, sector: Cell) -> bool {
    cell != NOWHERE && around(grid, cell).any(|other| other == sector)
}

fn address(swarm: &Swarm, node: Node) -> Address {
    Address { node, id: swarm.id(node) }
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

    /// The nodes whose players are in or beside a sector.
    pub(super) fn interested(&self, sector: Cell) -> usize {
        around(&self.grid, sector).map(|cell| self.members[cell as usize].len()).sum()
    }

    /// One of those, each as likely.
    pub(super) fn any_interested(&self, swarm: &Swarm, sector: Cell, tick: u64) -> Option<Node> {
        let mut skip = HEIR.bits(swarm.seed, sector.into(), tick) as usize % self.interested(sector).max(1);
        around(&self.grid, sector).find_map(|cell| {
            let members = &self.members[cell as usize];
            members.get(skip).copied().or_else(|| {
                skip -= members.len();
                None
            })
        })
    }

    /// A node for a sector that nobody is near.
    pub(super) fn anyone(swarm: &Swarm, sector: Cell, tick: u64) -> Option<Node> {
        let online = &swarm.seats.host;
        online.get(HEIR.bits(swarm.seed, sector.into(), tick) as usize % online.len().max(1)).copied()
    }

    fn appoint(&mut self, swarm: &Swarm, sector: Cell, keeper: Option<Node>, tick: u64) {
        if let Some(old) = std::mem::replace(&mut self.keepers[sector as usize], keeper) {
            self.kept[old as usize].retain(|&other| other != sector);
        }
        keeper.into_iter().for_each(|node| self.kept[node as usize].push(sector));
        self.tables.publish(sector, tick, keeper.map(|node| address(swarm, node)));
    }

    /// Finds another controller for each sector that a departed node kept.
    pub(super) fn bequeath(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>, node: Node) {
        let now = tick.world.tick();
        for sector in std::mem::take(&mut self.kept[node as usize]) {
            let mut heir = self.any_interested(swarm, sector, now);
            if heir.is_none() && swarm.works(node) {
                heir = Self::anyone(swarm, sector, now);
                heir.into_iter().for_each(|heir| tick.post.send(node, heir, self.state(sector)));
            }
            tick.readings.count(STATES_LOST, heir.is_none().into());
            self.appoint(swarm, sector, heir, now);
        }
    }

    fn state(&self, sector: Cell) -> Messages {
        let players = self.members[sector as usize].len() as u64;
        let payload_bytes = u64::from(self.sector_state_bytes) + players * u64::from(self.payload_bytes);
        Messages { count: u64::from(payload_bytes > 0), payload_bytes }
    }

    /// A node asks for the sectors that become of interest at `to`, and gives up those that no longer are.
    pub(super) fn walk(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>, node: Node, to: Cell) {
        let (grid, from, now) = (self.grid, self.seats[node as usize].0, tick.world.tick());
        for sector in around(&grid, to).filter(|&sector| !is_beside(&grid, from, sector)) {
            if self.keepers[sector as usize] != Some(node) {
                self.request(swarm, tick, node, sector);
            }
        }
        self.seat(node, to);
        if from == NOWHERE {
            return;
        }
        for sector in around(&grid, from).filter(|&sector| !is_beside(&grid, to, sector)) {
            self.tell_controllers(swarm, tick, node, sector);
            // The last controller keeps the sector until another asks for it.
            let Some(other) = self.any_interested(swarm, sector, now) else { continue };
            if self.keepers[sector as usize] == Some(node) {
                self.appoint(swarm, sector, Some(other), now);
            }
            self.tables.learn(node, sector, address(swarm, other));
        }
    }

    fn tell_controllers(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>, node: Node, sector: Cell) {
        tick.post.by_node[node as usize].sent += swarm.notices(self.interested(sector) as u64);
        self.notices[sector as usize] += 1;
        self.noticed.push(sector);
    }

    fn request(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>, node: Node, sector: Cell) {
        let (keeper, now) = (self.keepers[sector as usize], tick.world.tick());
        let is_on = |other: Address| swarm.id(other.node) == other.id && swarm.slot(other.node).is_some();
        let answer = |other: Address| match is_on(other) {
            false => Answer::Departed,
            true if keeper == Some(other.node) => Answer::Controls,
            true if is_beside(&self.grid, self.seats[other.node as usize].0, sector) => Answer::Controls,
            true => Answer::Refers,
        };
        let mut asked = Vec::new();
        let found = self.tables.follow(address(swarm, node), sector, answer, &mut asked);
        let round_trip_s =
            |other| swarm.latency_s(tick.network, node, other) + swarm.latency_s(tick.network, other, node);
        let mut taken_s = 0.0;
        for &other in &asked {
            if is_on(other) {
                taken_s += round_trip_s(other.node);
                tick.post.send(node, other.node, swarm.notices(1));
                tick.post.send(other.node, node, swarm.notices(1));
            } else if swarm.id(other.node) == other.id && swarm.has_crashed(other.node) {
                // Only a node whose crash is not yet known is still on the list, and is waited for.
                taken_s += swarm.timeout_s;
            }
        }
        let controller = found.map(|found| found.node).or(keeper);
        if found.is_none() {
            self.broadcast(swarm, tick, node);
            taken_s +=
                controller.map_or(swarm.timeout_s, |other| 2.0 * swarm.latency_s(tick.network, node, other));
        }
        controller.into_iter().for_each(|other| tick.post.send(other, node, self.state(sector)));
        self.tell_controllers(swarm, tick, node, sector);
        if let Some(old) =
            keeper.filter(|&keeper| !is_beside(&self.grid, self.seats[keeper as usize].0, sector))
        {
            self.tables.learn(old, sector, address(swarm, node));
            self.appoint(swarm, sector, Some(node), now);
        } else if keeper.is_none() {
            self.appoint(swarm, sector, Some(node), now);
        }
        self.waiting_until_s.insert((swarm.id(node), sector), tick.world.time_s() + taken_s);
        tick.readings.count(SECTOR_REQUESTS, 1);
        tick.readings.count(SECTOR_BROADCASTS, found.is_none().into());
        tick.readings.ratio(SECTOR_CHAIN_MEAN, asked.len() as f64, 1.0);
        tick.readings.peak(SECTOR_CHAIN_PEAK, asked.len() as f64);
    }

    /// One message to every other node.
    pub(super) fn broadcast(&mut self, swarm: &Swarm, tick: &mut Upkeep<'_>, node: Node) {
        let others = tick.world.len() - usize::from(swarm.slot(node).is_some());
        tick.post.by_node[node as usize].sent += swarm.notices(others as u64);
        self.broadcasts += 1;
    }
}
