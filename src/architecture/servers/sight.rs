//! Who can see whom: each player's layer, from its server and its copy of its cell.

use hashbrown::HashMap;

use super::instancing::Copies;
use crate::hosting::Assignment;
use crate::world::World;

/// Fills `seats.layer`, or empties it if all share one. `walled_servers` is the number of servers if their players
/// cannot see each other's, and otherwise `None`.
pub(super) fn assign_layers(
    world: &World,
    walled_servers: Option<u32>,
    copies: Option<&Copies>,
    assignment: &mut Assignment,
) {
    let Assignment { host, layer, .. } = assignment;
    let copies = copies.filter(|copies| copies.extra > 0);
    match (walled_servers, copies) {
        (None, None) => return layer.clear(),
        (None, Some(copies)) if !copies.are_sealed => return layer.clone_from(&copies.copy),
        (None, Some(copies)) => layer.clone_from(&copies.copy),
        (Some(_), _) => layer.clone_from(host),
    }
    let Some(copies) = copies else { return };
    // Interest's index grows with the highest layer, so those in use are numbered without gaps.
    let (mut numbers, mut recent) = (HashMap::new(), [((0, 0, 0), 0); 256]);
    for (slot, &copy) in copies.copy.iter().enumerate().filter(|&(_, &copy)| copy > 0) {
        let server = walled_servers.map_or(0, |_| host[slot]);
        let cell = if copies.are_sealed { world.cells()[slot] } else { 0 };
        let next = walled_servers.unwrap_or(1) + numbers.len() as u32;
        // Slots are in rough spatial order, so most keys were seen a moment ago.
        let (key, number) = &mut recent[(server ^ cell << 2 ^ copy) as u8 as usize];
        if *key != (server, cell, copy) {
            *key = (server, cell, copy);
            *number = *numbers.entry(*key).or_insert(next);
        }
        layer[slot] = *number;
    }
}
