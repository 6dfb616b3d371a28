//! From an update's route to the halts and legs of its journey. Any thread can do all but the last step.

use rand::seq::SliceRandom;

use super::PacketNetwork;
use super::journey::{Aim, Halt, Leg};
use super::stations::{Directory, Maker, NOWHERE};
use crate::block::prefetch;
use crate::hosting::{Route, Step, Update};
use crate::network::load::Load;
use crate::random::Purpose;
use crate::world::World;

const ORDER: Purpose = Purpose::named("order of a host's copies");
/// The processor fetches the rest of a longer route by itself.
const PREFETCHED: usize = 128;

/// An update that is ready to be made.
#[derive(Default)]
pub(super) struct Routed {
    halts: Vec<Halt>,
    legs: Vec<Leg>,
    /// The legs that depend on the events before the update, with their steps.
    undecided: Vec<(usize, Step)>,
    pub route: Route,
    /// The route's steps but the first, stop by stop, and each stop's in a random order.
    order: Vec<u32>,
    /// The halt that each forwarding step leads to.
    halt_of: Vec<u32>,
}

/// Gives each halt its legs. A host favours no receiver but its own player.
fn share_out(halts: &mut [Halt], legs: &mut [Leg]) {
    let mut first = 0;
    for legs in legs.chunk_by_mut(|a, b| a.from == b.from) {
        let halt = &mut halts[legs[0].from as usize];
        halt.legs = first..first + legs.len() as u32;
        first = halt.legs.end;
        if let Some(own) = legs.iter().position(|leg| leg.to == halt.station) {
            legs.swap(0, own);
        }
    }
}

impl Routed {
    pub(super) fn shuffle(&mut self, world: &World, tick: u64, update: &Update) {
        let (Self { route, order, .. }, id) = (self, world.ids()[update.sender as usize]);
        let stop_of = |at: u32| route.steps[at as usize].0.0;
        let random = &mut ORDER.stream(world.seed() ^ update.moment_s.to_bits(), id.into(), tick);
        order.clear();
        order.extend(1..route.steps.len() as u32);
        order.sort_by_key(|&at| stop_of(at));
        order.chunk_by_mut(|&a, &b| stop_of(a) == stop_of(b)).for_each(|steps| steps.shuffle(random));
    }

    /// With `has_loads`, any player may be waiting for a database.
    pub(super) fn lay_out(&mut self, update: &Update, directory: &Directory, has_loads: bool) {
        let Self { halts, legs, undecided, route, order, halt_of } = self;
        halt_of.resize(halt_of.len().max(route.steps.len()), 0);
        halts.push(Halt::new(directory.by_slot[update.sender as usize]));
        undecided.clear();
        // A stop comes after the step that leads to it, so its halt is known by then.
        for at in (0..route.steps.len().min(1)).chain(order.iter().map(|&at| at as usize)) {
            let (stop, step) = route.steps[at];
            let from = if at == 0 { 0 } else { halt_of[stop.0 as usize] };
            let (to, aim, is_decided) = match step {
                Step::Forward(host) => {
                    halt_of[at] = halts.len() as u32;
                    halts.push(Halt::new(directory.by_host[host as usize]));
                    (directory.by_host[host as usize], Aim::Halt(halt_of[at]), true)
                }
                Step::Deliver { receiver, is_seen } => {
                    (directory.by_slot[receiver as usize], Aim::Delivery { is_seen }, is_seen && !has_loads)
                }
                Step::Tell { payload_bytes, .. } => (NOWHERE, Aim::Notice(payload_bytes), false),
            };
            undecided.extend((!is_decided).then_some((legs.len(), step)));
            legs.push(Leg { from, to, aim });
        }
        if undecided.is_empty() {
            share_out(halts, legs);
        }
    }

    /// Another thread has made it.
    pub(super) fn prefetch(&self) {
        prefetch(std::slice::from_ref(self), 1, 1);
        prefetch(&self.halts, 0, self.halts.len().min(PREFETCHED));
        prefetch(&self.legs, 0, self.legs.len().min(PREFETCHED));
    }
}

impl PacketNetwork {
    /// Gives a journey its halts and legs, and counts as lost the deliveries that nobody will see.
    pub(super) fn take_legs(&mut self, load: &Load, id: u32, update: &Update, routed: &mut Routed) {
        let Self { journeys, stations, records, tally, .. } = self;
        let (journey, ids) = (&mut journeys[id], load.world.ids());
        // The journey's lists are empty, and go back for their memory.
        std::mem::swap(&mut journey.halts, &mut routed.halts);
        std::mem::swap(&mut journey.legs, &mut routed.legs);
        (journey.halts[0].reached_s, journey.multicast) =
            (journey.made_s, routed.route.is_multicast.then_some(1));
        for &receiver in &routed.route.missed {
            tally.lost(journey, stations[stations.of_player(receiver)].member());
        }
        if routed.undecided.is_empty() {
            return;
        }
        let maker = &mut Maker {
            platform: &self.platform,
            others: &mut self.others,
            tick: self.tick,
            now_s: journey.made_s,
        };
        let sender_waits = records.is_loading(ids[update.sender as usize], journey.made_s);
        for &(at, step) in &routed.undecided {
            match step {
                Step::Tell { to, .. } => journey.legs[at].to = stations.at(to, maker),
                Step::Deliver { receiver, is_seen }
                    if !is_seen
                        || sender_waits
                        || records.is_loading(ids[receiver as usize], journey.made_s) =>
                {
                    journey.legs[at].aim = Aim::Delivery { is_seen: false };
                    tally.lost(journey, stations[journey.legs[at].to].member());
                }
                _ => {}
            }
        }
        share_out(&mut journey.halts, &mut journey.legs);
    }
}
