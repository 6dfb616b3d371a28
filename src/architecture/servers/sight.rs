//! Who can see whom: each player's layer, from its server and its copy of its cell.

use hashbrown::HashMap;

use super::instancing::Copies;
use crate::hosting::Assignment;

/// Fills `assignment.layer`, or empties it if all share one. `walled_servers` is the number of servers if their
/// players cannot see each other's, and otherwise `None`.
pub(super) fn assign_layers(
    walled_servers: Option<u32>,
    copies: Option<&Copies>,
    assignment: &mut Assignment,
) {
    let Assignment { host, layer, .. } = assignment;
    let copies = copies
        .filter(|copies| copies.extra > 0)
        .map(|it| if it.are_sealed { &it.sealed_layer } else { &it.copy });
    let Some(servers) = walled_servers else { return layer.clone_from(copies.unwrap_or(&Vec::new())) };
    layer.clone_from(host);
    // Interest's index grows with the highest layer, so those in use are numbered without gaps.
    let mut numbers = HashMap::new();
    for (slot, &copy) in copies.into_iter().flatten().enumerate().filter(|&(_, &copy)| copy > 0) {
        let next = servers + numbers.len() as u32;
        layer[slot] = *numbers.entry((host[slot], copy)).or_insert(next);
    }
}
