//! TCP's acknowledgements between hosts. They depend on each connection's rate in both directions, which the sums do
//! not say, so the routes of some players are listed now and then.

use std::collections::BTreeMap;

use super::model::Model;
use crate::hosting::{Address, HostId, Route, Step, Update};
use crate::network::load::{Load, Routes};
use crate::platform::TWO_WAY_ACKS;
use crate::random::Purpose;
use crate::stats::ratio;
use crate::world::Slot;

const FIRST: Purpose = Purpose::named("first player whose connections are listed");
const PERIOD_S: f64 = 2.0;
const MOST_STEPS: usize = 40_000;

#[derive(Default)]
pub(super) struct Connections {
    ack_share: f64,
    due_s: f64,
    /// Of all players, with the past fading: the updates, and the time online.
    sums: [f64; 2],
}

impl Connections {
    pub(super) fn ack_share(&mut self, model: &Model, load: &Load, routes: &Routes) -> f64 {
        let (world, wire) = (load.world, &model.wire);
        if wire.tcp.is_none() || load.placement.hosts.len() < 2 {
            return 0.0;
        }
        let amounts = [world.updates() as f64, world.len() as f64 * model.tick_s];
        let [updates, online] = [0, 1].map(|at| model.window.add(&mut self.sums[at], amounts[at]));
        if world.time_s() < self.due_s {
            return self.ack_share;
        }
        self.due_s = world.time_s() + PERIOD_S;
        // Slots are in rough spatial order, so a run of them has both directions of most connections.
        let first = (FIRST.unit(world.seed(), 0, world.tick()) * world.len() as f64) as usize;
        let (mut segments, mut route, mut steps) = (BTreeMap::<[HostId; 2], f64>::new(), Route::default(), 0);
        for sender in (first..world.len()).chain(0..first) {
            routes(
                &Update { sender: sender as Slot, moment_s: world.time_s(), is_withheld: false },
                &mut route,
            );
            for &(from, step) in route.steps.iter().skip(1) {
                if let Step::Forward(to) | Step::Tell { to: Address::Host(to), .. } = step {
                    *segments.entry([route.host(from), to]).or_default() += wire.update_packets;
                }
            }
            steps += route.steps.len() + 1;
            if steps > MOST_STEPS {
                break;
            }
        }
        let each_hz = model.pace.fixed_hz.unwrap_or(ratio(updates, online));
        let stream = |segments: f64| (segments * each_hz, segments == 1.0 && wire.is_regular);
        let acks_hz = segments.iter().map(|(&[from, to], &forth)| {
            wire.acks_hz(stream(forth), stream(segments.get(&[to, from]).copied().unwrap_or(0.0)))
        });
        let all_hz = segments.values().sum::<f64>() * each_hz;
        self.ack_share = if all_hz > 0.0 { acks_hz.sum::<f64>() / all_hz } else { TWO_WAY_ACKS };
        self.ack_share
    }
}
