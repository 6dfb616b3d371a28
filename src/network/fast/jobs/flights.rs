//! An update's way down its tree, through hosts that are followed and others.

use super::history::Served;
use super::trees::{NONE, Tree};
use super::{Event, Jobs, Scene, Wanted};
use crate::hosting::{HostState, Update};
use crate::network::load::Load;
use crate::platform::Site;
use crate::random::{Purpose, unit};
use crate::world::{PlayerId, Slot};

const PHASE: Purpose = Purpose::named("phase of a followed host's tick");

/// One update, while some followed host has still to see it.
pub(super) struct Flight {
    tree: Tree,
    /// Its sender, if this is the update of its tick that is remembered.
    remembered: Option<PlayerId>,
    open: u32,
}

impl Jobs {
    /// Sends one player's updates to the first host of their tree. The fate of the one at `remembered` is kept.
    pub(super) fn set_off(&mut self, scene: Scene<'_>, sender: Slot, tree: &Tree, remembered: usize) {
        let Scene { model, load: Load { world, placement, .. }, .. } = scene;
        for (nth, Update { moment_s, .. }) in Update::passing(world, placement.assignment, sender).enumerate()
        {
            let remembered = (nth == remembered).then_some(world.ids()[sender as usize]);
            let flight = self.flights.insert(Flight { tree: tree.clone(), remembered, open: 1 }) as u32;
            if placement.connections.is_own_machine(sender, tree[0].host) {
                self.reach(scene, flight, 0, moment_s, false);
            } else {
                let site = model.platform.player_site(world, sender);
                self.cross(scene, (flight, 0), site, moment_s, model.now.from_players);
            }
            self.close(flight);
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

    pub(super) fn arrive(&mut self, scene: Scene<'_>, flight: u32, node: u32) {
        let (now_s, id) = (self.calendar.now_s(), self.flights[flight as usize].tree[node as usize].host);
        let Some((_, host)) = self.followed.get_mut(self.places[id as usize] as usize) else {
            self.pass_by_formula(scene, flight, node, now_s, true);
            return self.close(flight);
        };
        let (took_s, is_kept) = host.come_down(now_s, &mut self.random);
        // A peer's own updates and a host's aggregates do not wait for its downlink, and must be able to overtake.
        let is_later = (host.kind.is_peer() || host.waiting.is_some()) && took_s > 1e-3;
        match (is_kept, is_later) {
            (true, true) => {
                self.calendar.add(now_s + took_s, Event::Serve { flight, node, downlink_s: took_s as f32 })
            }
            (true, false) => self.serve(scene, flight, node, took_s as f32, now_s + took_s),
            (false, true) => self.calendar.add(now_s + took_s, Event::Miss { flight, node }),
            (false, false) => self.miss(flight, node),
        }
    }

    pub(super) fn miss(&mut self, flight: u32, node: u32) {
        if self.host(self.flights[flight as usize].tree[node as usize].host).is_some() {
            self.remember(flight, node, Served::default());
        }
        self.close(flight);
    }

    pub(super) fn serve(&mut self, scene: Scene<'_>, flight: u32, node: u32, downlink_s: f32, at_s: f64) {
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
