//! What lost servers held, so that each, or its replacement, can have it back. Left to a balancer, an empty server is
//! filled piecemeal, which leaves ragged borders, or never.

use super::choice::Chooser;
use super::machines::Machines;
use crate::architecture::regions::{Admissions, Atlas, Cause, Territory, Transfer, slots_where};
use crate::hex::Cell;
use crate::hosting::HostId;
use crate::platform::Platform;
use crate::world::{Slot, World};

const NOBODY: HostId = HostId::MAX - 1;

struct Loss {
    server: HostId,
    tick: u64,
    /// The cells in which it has ground.
    cells: Vec<Cell>,
}

/// Of two servers that lost the same ground or player, the first has the claim: the second only stood in for it.
enum Claimed {
    Ground(Atlas),
    /// By slot: the mirror that a client lost, and the tick at which it logged in.
    Clients(Vec<(HostId, u64)>),
}

pub(super) struct Claims {
    /// The oldest first.
    losses: Vec<Loss>,
    claimed: Claimed,
}

impl Claims {
    pub(super) fn on_ground(world: &World) -> Self {
        Self { losses: Vec::new(), claimed: Claimed::Ground(Atlas::new(world.grid().cells(), NOBODY)) }
    }

    pub(super) fn on_clients(world: &World) -> Self {
        Self { losses: Vec::new(), claimed: Claimed::Clients(vec![(NOBODY, 0); world.len()]) }
    }

    pub(super) fn follow(&mut self, world: &World) {
        if let Claimed::Clients(clients) = &mut self.claimed {
            world.edits().apply(clients, (NOBODY, world.tick()));
        }
    }

    /// Notes what a server holds, before that is shared out.
    pub(super) fn stake(&mut self, territory: &Territory, world: &World, server: HostId) {
        let mut cells = Vec::new();
        match (&mut self.claimed, &territory.atlas) {
            (Claimed::Ground(claims), Some(atlas)) => {
                for cell in 0..world.grid().cells() as Cell {
                    for (ranks, _) in atlas.parts(cell).filter(|part| part.1 == server) {
                        claims.transfer(&Transfer { cell, ranks, from: NOBODY, to: server });
                        cells.push(cell);
                    }
                }
                cells.dedup();
            }
            (Claimed::Ground(_), None) => {}
            (Claimed::Clients(clients), _) => {
                for (client, &host) in clients.iter_mut().zip(&territory.assignment.host) {
                    if (client.0, host) == (NOBODY, server) {
                        client.0 = server;
                    }
                }
            }
        }
        self.losses.push(Loss { server, tick: world.tick(), cells });
    }

    /// Gives a server what it has lost or, if it has no claim, what has been lost longest. False if nothing is lost.
    pub(super) fn settle(
        &mut self,
        scene: (&World, &Platform, &Machines),
        territory: &mut Territory,
        chooser: Option<&mut Chooser>,
        to: HostId,
    ) -> bool {
        if self.losses.is_empty() {
            return false;
        }
        let at = self.losses.iter().position(|loss| loss.server == to).unwrap_or(0);
        let (loss, world) = (self.losses.remove(at), scene.0);
        match &mut self.claimed {
            Claimed::Ground(claims) => return_ground(claims, territory, world, &loss, to),
            Claimed::Clients(clients) => {
                let is_newer = |joined: u64| joined > loss.tick;
                for (slot, client) in (0..).zip(&mut *clients).filter(|(_, client)| client.0 == loss.server) {
                    client.0 = NOBODY;
                    territory.hand_off(world, slot, to, Cause::Moved);
                }
                let logins =
                    slots_where(clients, |(claimant, joined)| claimant == NOBODY && is_newer(joined));
                chooser.into_iter().for_each(|chooser| offer(chooser, scene, territory, &logins, to));
            }
        }
        true
    }
}

fn return_ground(claims: &mut Atlas, territory: &mut Territory, world: &World, loss: &Loss, to: HostId) {
    let Some(atlas) = &territory.atlas else { return };
    let mut transfers = Vec::new();
    for &cell in &loss.cells {
        for own in claims.holdings(cell, loss.server).collect::<Vec<_>>() {
            for (held, from) in atlas.parts(cell) {
                let ranks = held.start.max(own.start)..held.end.min(own.end);
                transfers.extend((!ranks.is_empty()).then_some(Transfer { cell, ranks, from, to }));
            }
            claims.transfer(&Transfer { cell, ranks: own, from: loss.server, to: NOBODY });
        }
    }
    territory.transfer(world, &mut transfers);
}

/// Clients that logged in while a mirror was missing choose again, and move if they choose that one.
fn offer(
    chooser: &mut Chooser,
    scene: (&World, &Platform, &Machines),
    territory: &mut Territory,
    logins: &[Slot],
    mirror: HostId,
) {
    let (queue, mut players) = (Admissions::queue(scene.0, logins), territory.players.clone());
    queue.iter().for_each(|&slot| players[territory.assignment.host[slot as usize] as usize] -= 1);
    for (&slot, chosen) in queue.iter().zip(chooser.choose(scene, players, &queue)) {
        if chosen == mirror {
            territory.hand_off(scene.0, slot, mirror, Cause::Moved);
        }
    }
}
