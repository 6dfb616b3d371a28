//! Joins, departures and walks: who is in which region.

use hashbrown::HashMap;

use super::duties::Duties;
use super::publish::Published;
use super::ring::Ring;
use super::ring_upkeep::NODE_ID;
use super::state::StateHolders;
use super::{NO_ROOT, Scribe, SimMud};
use crate::architecture::DeploymentSpec;
use crate::architecture::peers::hosts::PeerHosts;
use crate::architecture::peers::overlay::{Upkeep, send_all};
use crate::hex::Reach;
use crate::metrics::catalogue::hosting::HANDOFFS_WALKED;

impl Scribe {
    pub(super) fn new(settings: &SimMud, spec: &DeploymentSpec<'_>, peers: &PeerHosts, reach_m: f64) -> Self {
        let (world, cells) = (spec.world, spec.world.grid().cells());
        let mut scribe = Self {
            settings: settings.clone(),
            reach: Reach::new(*world.grid(), reach_m),
            payload_bytes: spec.payload_bytes,
            stall_s: spec.hosting.handoff_stall_ms / 1e3,
            ring: Ring::default(),
            old_ring: Ring::new(settings.digit_bits, settings.leaf_set),
            state_holders: StateHolders::new(spec.seed, cells, settings.backups),
            ids: world.ids().iter().map(|&id| NODE_ID.bits(spec.seed, id.into(), 0)).collect(),
            regions: world.cells().to_vec(),
            trees: (0..cells).map(|_| None).collect(),
            roots: vec![NO_ROOT; cells],
            deaf_until_s: HashMap::new(),
            occupied: Vec::new(),
            published: Published::new(cells),
            duties: Duties::new(cells, settings.survey_ticks(world)),
            objects: settings.objects.map(|objects| super::Objects::new(objects, world, settings.backups)),
        };
        let everyone = scribe.by_id(&peers.assignment.host);
        scribe.ring.derive(&scribe.old_ring, &[], &everyone);
        let joining = world.cells().iter().copied().zip(0..).collect();
        scribe.mend_trees(&[], Vec::new(), joining, &[]);
        scribe
    }

    pub(super) fn follow_members(&mut self, peers: &PeerHosts, tick: &mut Upkeep<'_>) {
        let world = tick.world;
        let moved = self.change_ring(peers, tick);
        let mut leaving: Vec<_> =
            peers.gone.iter().map(|&node| (self.regions[node as usize], node)).collect();
        let (mut joining, crossed) = (Vec::new(), &world.edits().crossed);
        leaving.extend(crossed.iter().map(|crossing| (crossing.from, peers.node(crossing.slot))));
        self.deaf_until_s.retain(|_, until_s| *until_s > world.time_s());
        let walkers = crossed.iter().map(|crossing| crossing.slot as usize);
        for slot in walkers.chain(peers.joined.iter().filter_map(|&node| peers.slot(node))) {
            let (cell, node) = (world.cells()[slot], peers.assignment.host[slot]);
            self.regions[node as usize] = cell;
            self.deaf_until_s.insert(world.ids()[slot], world.time_s() + self.stall_s);
            joining.push((cell, node));
        }
        let edges = self.mend_trees(&peers.gone, leaving, joining.clone(), &moved);
        for &(cell, [child, parent]) in &edges {
            self.duties.note(child, cell);
            self.duties.note(parent, cell);
        }
        send_all(tick.outbox, &edges, |&(_, ends)| (ends, peers.control_bytes));
        // The coordinator sends a newcomer the region's objects, and the addresses of the coordinators around.
        for (cell, node) in joining.into_iter().filter(|&(cell, node)| self.roots[cell as usize] != node) {
            tick.outbox.between_hosts(
                self.roots[cell as usize],
                node,
                self.settings.region_state_bytes.into(),
            );
        }
        tick.readings.count(HANDOFFS_WALKED, crossed.len() as u64);
    }
}
