//! The cells that a zoned pool gives out itself, whatever its balancer: at the start, and as servers come and go.

use super::machines::{Machines, Member};
use crate::architecture::regions::{ALL_RANKS, Block, Cause, Territory, Transfer, share_out, slots_where};
use crate::hex::{Cell, SQRT_3};
use crate::hosting::HostId;
use crate::world::World;

/// A lost server's cells are shared among this many others.
const HEIRS: usize = 4;

/// Contiguous blocks, with open areas in proportion to the servers' sizes.
pub(super) fn share_out_world(
    world: &World,
    lies_apart: impl Fn(Cell) -> bool,
    servers: &[(HostId, f64)],
    mut give: impl FnMut(Cell, HostId),
) {
    let grid = world.grid();
    // A cell on a wall is partly outside the world.
    let inside = |cell: Cell, axis: usize, spacing: f64| {
        let (centre, half) = (grid.centre_m(cell)[axis], 0.5 * spacing * grid.radius_m());
        ((centre + half).min(grid.size_m()[axis]) - (centre - half).max(0.0)).max(0.0) / (2.0 * half)
    };
    let weight = |cell: Cell| match world.cell_ground() {
        Some(ground) => (64.0 * ground.open_share[cell as usize]).ceil() as u32,
        None => 1 + (64.0 * inside(cell, 0, SQRT_3) * inside(cell, 1, 1.5)) as u32,
    };
    let block = |cell| Block::new(grid, cell, if lies_apart(cell) { 0 } else { weight(cell) });
    let mut cells: Vec<Block> = (0..grid.cells() as Cell).map(block).collect();
    share_out(&mut cells, servers, &mut give);
}

/// The sound servers, the emptiest first.
fn by_fullness(machines: &Machines, territory: &Territory) -> Vec<(HostId, f64)> {
    let fullness = |&(id, scale): &(HostId, f64)| f64::from(territory.players[id as usize]) / scale;
    let mut servers = machines.game_where(Member::is_sound);
    servers.sort_by(|a, b| fullness(a).total_cmp(&fullness(b)));
    servers
}

/// Orders one server's cells to be shared among some servers, by their players.
fn share_cells(
    territory: &Territory,
    world: &World,
    from: HostId,
    takers: &[(HostId, f64)],
) -> Vec<Transfer> {
    let Some(atlas) = &territory.atlas else { return Vec::new() };
    let owned =
        (0..world.grid().cells() as Cell).filter(|&cell| atlas.parts(cell).any(|part| part.1 == from));
    let mut cells: Vec<Block> =
        owned.map(|cell| Block::new(world.grid(), cell, territory.presence.players(cell))).collect();
    let mut transfers = Vec::new();
    share_out(&mut cells, takers, &mut |cell, to| {
        transfers.push(Transfer { cell, ranks: ALL_RANKS, from, to })
    });
    transfers
}

/// Gives the cells and players of a server that is no longer open to the emptiest sound ones.
pub(super) fn evacuate(territory: &mut Territory, world: &World, machines: &Machines, from: HostId) {
    let mut heirs = by_fullness(machines, territory);
    heirs.truncate(HEIRS);
    for transfer in share_cells(territory, world, from, &heirs) {
        territory.atlas.iter_mut().for_each(|atlas| atlas.transfer(&transfer));
    }
    for slot in slots_where(&territory.assignment.host, |host| host == from) {
        if let Some(owner) = territory.owner(world, slot) {
            territory.hand_off(world, slot, owner, Cause::Moved);
        }
    }
}

/// Shares the fullest server's cells with one that has just started.
pub(super) fn relieve_fullest(territory: &mut Territory, world: &World, machines: &Machines, fresh: HostId) {
    let Some(fullest) = by_fullness(machines, territory).into_iter().rfind(|server| server.0 != fresh) else {
        return;
    };
    let takers = [fullest, (fresh, machines.members[fresh as usize].scale)];
    let mut transfers = share_cells(territory, world, fullest.0, &takers);
    transfers.retain(|transfer| transfer.to == fresh);
    territory.transfer(world, &mut transfers);
}

/// Gives one server all the ground and players of another.
pub(super) fn hand_down(territory: &mut Territory, world: &World, from: HostId, to: HostId) {
    for transfer in share_cells(territory, world, from, &[(to, 1.0)]) {
        territory.atlas.iter_mut().for_each(|atlas| atlas.transfer(&transfer));
    }
    for slot in slots_where(&territory.assignment.host, |host| host == from) {
        territory.hand_off(world, slot, to, Cause::Moved);
    }
}
