//! Updates one by one: each one's audience from interest, and its route from the architecture.

use super::{Deployment, Tick};
use crate::hosting::{Audience, MessageCounts, Path, Route, Traffic, Update};
use crate::world::Slot;

pub(crate) struct Router<'a, D: ?Sized> {
    deployment: &'a D,
    tick: Tick<'a>,
    audience: Audience,
}

impl<'a, D: Deployment + ?Sized> Router<'a, D> {
    pub(crate) fn new(deployment: &'a D, tick: Tick<'a>) -> Self {
        Self { deployment, tick, audience: Audience::default() }
    }

    pub(crate) fn route(&mut self, update: &Update, route: &mut Route) {
        let Tick { world, listener, .. } = self.tick;
        listener.list(world, self.deployment.placement().assignment, update, &mut self.audience);
        route.clear();
        self.deployment.route(&self.tick, update, &self.audience, route);
    }

    /// Replaces the hosts' sheets with the sums of all routes, and adds the messages that go with those.
    pub(crate) fn add_up(&mut self, traffic: &mut Traffic, messages: &mut MessageCounts) {
        let (world, placement, mut route) = (self.tick.world, self.deployment.placement(), Route::default());
        traffic.restart(placement.hosts.len(), placement.connections);
        for update in
            (0..world.len() as Slot).flat_map(|slot| Update::all_of(world, placement.assignment, slot))
        {
            self.route(&update, &mut route);
            traffic.add(update.sender, &route, placement.connections, messages);
        }
    }

    pub(crate) fn trace(&mut self, path: &mut Path) {
        let mut route = Route::default();
        self.route(&Update { sender: path.sender, moment_s: path.moment_s, is_withheld: false }, &mut route);
        route.trace(path);
    }
}
