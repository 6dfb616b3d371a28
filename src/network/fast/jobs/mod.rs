//! Where formulas would miss, a host's queues take the real jobs one by one: each update at its own time, with its own
//! fan-out. A job's deliveries are a train that is worked out at once, so this costs by updates.

mod choice;
mod history;
mod host;
mod line;
mod train;
mod trees;

use rayon::prelude::*;
use slab::Slab;

use super::memory::{Measured, Memory};
use super::model::{CHUNK, Model};
use super::station::Station;
use crate::hosting::{HostId, HostKind, HostState, Update};
use crate::network::calendar::Calendar;
use crate::network::load::{Load, Routes};
use crate::platform::Site;
use crate::random::{Purpose, Stream, unit};
use crate::world::{PlayerId, Slot};
pub(super) use choice::Roughness;
pub(super) use history::Served;
use host::FollowedHost;
use trees::{NONE, Tree, Trees};

const JOBS: Purpose = Purpose::named("jobs of followed hosts");
const PHASE: Purpose = Purpose::named("phase of a followed host's tick");
/// A sender's last job stands for its next for this long.
const RECENT_S: f64 = 0.5;
/// A host's players are followed for this long after one of its updates has met a followed host.
const NEAR_S: f64 = 2.0;

/// One update, while some followed host has still to see it.
struct Flight {
    tree: Tree,
    /// Its sender, if this is the update of its tick that is remembered.
    remembered: Option<PlayerId>,
    open: u32,
}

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
                Event::Serve { flight, node, downlink_s } => self.serve(scene, flight, node, downlink_s),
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

    /// Sets off the updates of the players of followed hosts, and of hosts near them.
    fn plan(&mut self, scene: Scene<'_>, routes: &Routes) {
        let (Scene { model, load, .. }, now_s) = (scene, scene.load.world.time_s());
        let (world, connections) = (load.world, load.placement.connections);
        self.trees.allowance = self.budget.allowance(self.trees.allowance, model.tick_s);
        self.followed.iter().for_each(|(_, (id, _))| self.near_until_s[*id as usize] = now_s + NEAR_S);
        let near_until_s = &self.near_until_s;
        let is_near = |&slot: &Slot| {
            near_until_s[connections.host[slot as usize] as usize] > now_s && world.sends()[slot as usize] > 0
        };
        let senders: Vec<Slot> =
            (0..world.len() as Slot).into_par_iter().with_min_len(16 * CHUNK).filter(is_near).collect();
        let mut updates = Vec::new();
        for sender in senders {
            updates.clear();
            updates.extend(
                Update::all_of(world, load.placement.assignment, sender).filter(|update| !update.is_withheld),
            );
            let Some((tree, is_new)) =
                updates.first().and_then(|it| self.trees.of(load, it, routes, &model.platform.framing))
            else {
                continue;
            };
            let Some(first) = tree.first().map(|node| node.host) else { continue };
            let (is_own, mut is_wanted) = (connections.is_own_machine(sender, first), false);
            for (at, node) in tree.iter().enumerate() {
                if let Some((_, host)) = self.followed.get_mut(self.places[node.host as usize] as usize) {
                    host.planned.add(node, at > 0 || !is_own, updates.len() as f64);
                    is_wanted = true;
                }
            }
            self.steps += (tree.len() * if is_wanted { updates.len() } else { 1 }) as u64;
            if !is_wanted {
                continue;
            }
            let (tree, remembered) = (tree.clone(), (unit(&mut self.random) * updates.len() as f64) as usize);
            tree.iter().filter(|_| is_new).for_each(|node| {
                self.near_until_s[node.host as usize] = now_s + NEAR_S.max(2.0 * model.tick_s)
            });
            let site = model.platform.player_site(world, sender);
            for (nth, update) in updates.iter().enumerate() {
                let remembered = (nth == remembered).then_some(world.ids()[sender as usize]);
                let flight = self.flights.insert(Flight { tree: tree.clone(), remembered, open: 1 }) as u32;
                match is_own {
                    true => self.reach(scene, flight, 0, update.moment_s, false),
                    false => self.cross(scene, (flight, 0), site, update.moment_s, model.now.from_players),
                }
                self.close(flight);
            }
        }
    }

    /// Takes an update that leaves a machine to a node of its tree, if it passes the links between.
    fn cross(&mut self, scene: Scene<'_>, (flight, node): (u32, u32), from: Site, left_s: f64, chance: f64) {
        let (Scene { model, load, .. }, to) = (scene, self.flights[flight as usize].tree[node as usize]);
        let site = match self.host(to.host) {
            Some(host) => host.site,
            None if to.first_child == NONE => return,
            None => model.platform.host_site(&load.placement.hosts[to.host as usize]),
        };
        let chance = chance * model.wire.whole(from.intact * site.intact);
        if chance >= 1.0 || unit(&mut self.random) < chance {
            let at_s = left_s + model.platform.areas.draw_s(from, site, &mut self.random);
            self.reach(scene, flight, node, at_s, true);
        }
    }

    fn reach(&mut self, scene: Scene<'_>, flight: u32, node: u32, at_s: f64, by_link: bool) {
        if self.host(self.flights[flight as usize].tree[node as usize].host).is_none() {
            return self.pass_by_formula(scene, flight, node, at_s, by_link);
        }
        self.flights[flight as usize].open += 1;
        self.calendar.add(
            at_s,
            if by_link {
                Event::Arrive { flight, node }
            } else {
                Event::Serve { flight, node, downlink_s: 0.0 }
            },
        );
    }

    /// Takes an update through a host that is not followed, by its last tick's backlogs and losses.
    fn pass_by_formula(&mut self, scene: Scene<'_>, flight: u32, node: u32, at_s: f64, by_link: bool) {
        let here = self.flights[flight as usize].tree[node as usize];
        let (host, memory) =
            (&scene.load.placement.hosts[here.host as usize], &scene.memories[here.host as usize]);
        let taken = if by_link { 1.0 - memory.down.train_loss } else { 1.0 } * (1.0 - memory.cpu.train_loss);
        if host.state != HostState::Working || taken < 1.0 && unit(&mut self.random) >= taken.into() {
            return;
        }
        let backlog_s =
            f64::from(if by_link { memory.down.end_s } else { 0.0 } + memory.cpu.end_s + memory.up.end_s);
        let (site, mut child) = (scene.model.platform.host_site(host), here.first_child);
        let (train_s, loss) =
            match scene.model.wire.batching.filter(|_| !scene.load.placement.connections.all_host) {
                Some(_) => (0.0, memory.up.single_loss),
                None => (memory.fan_out_s, memory.up.train_loss),
            };
        while child != NONE {
            let left_s = at_s + backlog_s + unit(&mut self.random) * f64::from(train_s);
            self.cross(
                scene,
                (flight, child),
                site,
                left_s,
                f64::from(1.0 - loss) * scene.model.now.between_hosts,
            );
            child = self.flights[flight as usize].tree[child as usize].next_sibling;
        }
    }

    fn arrive(&mut self, scene: Scene<'_>, flight: u32, node: u32) {
        let (now_s, id) = (self.calendar.now_s(), self.flights[flight as usize].tree[node as usize].host);
        let Some((_, host)) = self.followed.get_mut(self.places[id as usize] as usize) else {
            self.pass_by_formula(scene, flight, node, now_s, true);
            return self.close(flight);
        };
        let (took_s, is_kept) = host.come_down(now_s, &mut self.random);
        // A peer's own updates and a host's aggregates do not wait for its downlink, and must be able to overtake.
        let is_later = (matches!(host.kind, HostKind::Peer(_)) || host.waiting.is_some()) && took_s > 1e-3;
        match (is_kept, is_later) {
            (true, true) => {
                self.calendar.add(now_s + took_s, Event::Serve { flight, node, downlink_s: took_s as f32 })
            }
            (true, false) => self.serve_at(scene, flight, node, took_s as f32, now_s + took_s),
            (false, true) => self.calendar.add(now_s + took_s, Event::Miss { flight, node }),
            (false, false) => self.miss(flight, node),
        }
    }

    fn miss(&mut self, flight: u32, node: u32) {
        if self.host(self.flights[flight as usize].tree[node as usize].host).is_some() {
            self.remember(flight, node, Served::default());
        }
        self.close(flight);
    }

    fn serve(&mut self, scene: Scene<'_>, flight: u32, node: u32, downlink_s: f32) {
        self.serve_at(scene, flight, node, downlink_s, self.calendar.now_s());
    }

    fn serve_at(&mut self, scene: Scene<'_>, flight: u32, node: u32, downlink_s: f32, at_s: f64) {
        let (model, here) = (scene.model, self.flights[flight as usize].tree[node as usize]);
        let Some((_, host)) = self.followed.get_mut(self.places[here.host as usize] as usize) else {
            self.pass_by_formula(scene, flight, node, at_s, false);
            return self.close(flight);
        };
        let was_idle = host.waiting == Some(0.0);
        let served = Served { downlink_s, ..host.serve(model, &here, at_s, &mut self.random) };
        if let Some(batching) = model.wire.batching.filter(|_| was_idle && host.waiting > Some(0.0)) {
            let phase = PHASE.unit(self.seed, here.host.into(), 0);
            self.calendar.add(
                ((at_s / batching.tick_s - phase).floor() + 1.0 + phase) * batching.tick_s,
                Event::Flush(here.host),
            );
        }
        let (site, train, mut child) =
            (host.site, served.train, if served.is_taken { here.first_child } else { NONE });
        self.remember(flight, node, served);
        // The copies are spread evenly over the train, from a random start.
        let mut place = unit(&mut self.random);
        while child != NONE {
            place = (place + 1.0 / f64::from(here.copies)).fract();
            let nth = train.nth(place);
            let (wait_s, chance) = train.fate(nth);
            let left_s = at_s + wait_s + f64::from(served.cpu_s + (nth + 1.0) * train.gap_s + train.packet_s);
            self.cross(scene, (flight, child), site, left_s, chance * model.now.between_hosts);
            child = self.flights[flight as usize].tree[child as usize].next_sibling;
        }
        self.close(flight);
    }

    fn remember(&mut self, flight: u32, node: u32, served: Served) {
        let Flight { tree, remembered, .. } = &self.flights[flight as usize];
        let (node, now_s) = (&tree[node as usize], self.calendar.now_s());
        let history = &mut self.followed[self.places[node.host as usize] as usize].1.history;
        history.pools[Wanted::Delivery as usize].add(served, node.deliveries + node.own_deliveries);
        history.pools[Wanted::Copy as usize].add(served, node.onward);
        history.by_sender.extend(remembered.map(|sender| ((sender, node.depth), (now_s, served))));
    }

    fn close(&mut self, flight: u32) {
        self.flights[flight as usize].open -= 1;
        if self.flights[flight as usize].open == 0 {
            self.flights.remove(flight as usize);
        }
    }
}
