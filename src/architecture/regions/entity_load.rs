//! What the entities beside players add to the load of each cell.

use crate::architecture::Tick;
use crate::hosting::Resources;

/// A second's, by cell: for simulating those that are awake in it, and for sending its players those that they see.
/// Empty if there are no such entities.
pub(super) fn by_cell(tick: &Tick<'_>) -> Vec<Resources> {
    let server_loop = tick.platform.settings.server_loop().filter(|_| !tick.entities.herds.is_empty());
    let Some(server_loop) = server_loop else { return Vec::new() };
    let mut loads = vec![[0.0; 3]; tick.world.grid().cells()];
    for herd in &tick.entities.herds {
        let awake_s = server_loop.tick_hz * server_loop.cost.entities_s(1.0, herd.kind.server_cost_us());
        for (&cell, _) in herd.world.cells().iter().zip(&herd.is_awake).filter(|(_, is_awake)| **is_awake) {
            loads[cell as usize][0] += awake_s;
        }
        let price = tick.platform.state_price(&server_loop.cost, herd.kind.delta_bytes);
        for (&cell, &seen) in tick.world.cells().iter().zip(&herd.in_view) {
            let (load, sent_hz) =
                (&mut loads[cell as usize], f64::from(seen) * herd.kind.rate_hz.min(server_loop.tick_hz));
            *load = std::array::from_fn(|at| load[at] + sent_hz * price[at]);
        }
    }
    loads
}
