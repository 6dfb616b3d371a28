//! Where formulas would miss, a host's queues take the real jobs one by one: each update at its own time, with its own
//! fan-out. A job's deliveries are a train that is worked out at once, so this costs by updates.

mod choice;
mod flights;
mod history;
mod host;
mod line;
mod plan;
mod roughness;
mod train;
mod trees;

use slab::Slab;

use super::memory::{Measured, Memory};
use super::model::Model;
use super::station::Station;
use crate::hosting::HostId;
use crate::network::calendar::Calendar;
use crate::network::load::{Load, Routes};
use crate::random::{Purpose, Stream};
use crate::world::PlayerId;
use flights::Flight;
pub(super) use history::Served;
use host::FollowedHost;
pub(super) use roughness::Roughness;
use trees::{NONE, Trees};

const JOBS: Purpose = Purpose::named("jobs of followed hosts");
/// A sender's last job stands for its next for this long.
const RECENT_S: f64 = 0.5;

#[derive(Clone, Copy)]
enum Event {
    /// An update comes to the downlink of a node of its tree.
    Arrive {
        flight: u32,
        node: u32,
    },
    /// It comes to the CPU, after this long on the downlink.
    Serve {
        flight: u32,
        node: u32,
        downlink_s: f32,
    },
    /// The downlink has dropped it. That is noted only when it would have come off, or a sender's latest job would be a dropped one too often.
    Miss {
        flight: u32,
        node: u32,
    },
    Flush(HostId),
}

/// What a followed host is asked for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Delivery,
    Copy,
}

/// One tick, as the formulas have it.
#[derive(Clone, Copy)]
struct Scene<'a> {
    model: &'a Model,
    load: &'a Load<'a>,
    memories: &'a [Memory],
}

pub(super) struct Jobs {
    seed: u64,
    followed: Slab<(HostId, FollowedHost)>,
    /// By host, once any has been followed: its place in `followed`, and until when its players' updates are followed.
    places: Vec<u32>,
    near_until_s: Vec<f64>,
    trees: Trees,
    flights: Slab<Flight>,
    calendar: Calendar<Event>,
    random: Stream,
    /// The nodes and single packets of this tick.
    steps: u64,
    budget: choice::Budget,
    /// Some host would have been followed, had the scenario allowed it.
    pub was_wanted: bool,
}

impl Jobs {
    pub(super) fn new(seed: u64, tick_hz: f64) -> Self {
        let (followed, places, near_until_s, trees, flights, budget) = Default::default();
        let (calendar, random) = (Calendar::new(tick_hz), JOBS.stream(seed, 0, 0));
        Self {
            seed,
            followed,
            places,
            near_until_s,
            trees,
            flights,
            calendar,
            random,
            steps: 0,
            budget,
            was_wanted: false,
        }
    }

    #[inline(always)]
    fn host(&self, id: HostId) -> Option<&FollowedHost> {
        self.places
            .get(id as usize)
            .filter(|&&place| place != NONE)
            .map(|&place| &self.followed[place as usize].1)
    }

    /// What a host's queues did in this tick, if it is followed.
    #[inline(always)]
    pub(super) fn measured(&self, id: HostId) -> Option<&Measured> {
        self.host(id).map(|host| &host.measured)
    }

    /// How an update of a sender fared at a host, after this many others: one of its own, or else one of the same kind.
    #[inline]
    pub(super) fn served(
        &self,
        id: HostId,
        key: (PlayerId, u32),
        wanted: Wanted,
        needs_train: bool,
        random: &mut Stream,
    ) -> Option<Served> {
        let history = &self.host(id)?.history;
        let is_fit = |served: &Served| !needs_train || !served.is_taken || served.train.packets > 0.0;
        let own = history.by_sender.get(&key).filter(|(at_s, _)| *at_s > self.calendar.start_s() - RECENT_S);
        own.map(|own| own.1)
            .filter(is_fit)
            .or_else(|| history.pools[wanted as usize].draw(random).filter(is_fit))
    }

    /// How the aggregates of one of a host's ticks fared.
    pub(super) fn aggregate(&self, id: HostId, random: &mut Stream) -> Option<Served> {
        self.host(id)?.history.pools[2].draw(random)
    }

    /// Runs the followed hosts for a tick.
    pub(super) fn run(&mut self, model: &Model, load: &Load, routes: &Routes, memories: &[Memory]) {
        self.drop_changed_hosts(load);
        if self.followed.is_empty() && self.flights.is_empty() && self.calendar.next_tick().is_none() {
            // Their column by slot would miss this tick's edits.
            self.trees = Trees::default();
            return;
        }
        let (scene, now_s) = (Scene { model, load, memories }, load.world.time_s());
        self.steps = 0;
        self.calendar.open(load.world.tick(), 0);
        self.plan(scene, routes);
        for (_, (id, host)) in &mut self.followed {
            let (memory, traffic) = (&memories[*id as usize], &load.traffic.hosts[*id as usize]);
            host.open(
                model,
                &Station::new(model, load, *id, memory),
                (traffic, memory),
                now_s,
                &mut self.random,
            );
        }
        while let Some(event) = self.calendar.next() {
            match event {
                Event::Arrive { flight, node } => self.arrive(scene, flight, node),
                Event::Serve { flight, node, downlink_s } => {
                    self.serve(scene, flight, node, downlink_s, self.calendar.now_s())
                }
                Event::Miss { flight, node } => self.miss(flight, node),
                Event::Flush(id) => {
                    let host = self.followed.get_mut(self.places[id as usize] as usize);
                    host.into_iter()
                        .for_each(|(_, host)| host.flush(model, self.calendar.now_s(), &mut self.random));
                }
            }
        }
        let is_new_second = now_s.floor() > (now_s - model.tick_s).floor();
        for (_, (_, host)) in &mut self.followed {
            self.steps += host.close(self.calendar.until_s(), model.window.kept(), &mut self.random);
            if is_new_second {
                host.history.by_sender.retain(|_, (at_s, _)| *at_s > now_s - RECENT_S);
            }
        }
        if is_new_second {
            self.trees.forget_old(now_s);
        }
    }
}
