//! Updates one by one: each one's audience from interest, and its route from the architecture.

use super::{Deployment, Tick};
use crate::hosting::{MessageCounts, Path, Route, Traffic, Update};
use crate::world::Slot;

pub(crate) struct Router<'a, D: ?Sized> {
    deployment: &'a D,
    tick: Tick<'a>,
}

impl<'a, D: Deployment + ?Sized> Router<'a, D> {
    pub(crate) fn new(deployment: &'a D, tick: Tick<'a>) -> Self {
        Self { deployment, tick }
    }

    pub(crate) fn route(&self, update: &Update, route: &mut Route) {
        let (Tick { world, listener, .. }, mut audience) = (self.tick, std::mem::take(&mut route.audience));
        listener.list(world, self.deployment.placement().assignment, update, &mut audience);
        route.clear();
        self.deployment.route(&self.tick, update, &audience, route);
        route.audience = audience;
    }

    /// Replaces the hosts' sheets with the sums of all routes, and adds the messages that go with those.
    pub(crate) fn add_up(&self, traffic: &mut Traffic, messages: &mut MessageCounts) {
        let (world, placement, mut route) = (self.tick.world, self.deployment.placement(), Route::default());
        traffic.restart(placement.hosts.len(), placement.connections);
        for update in
            (0..world.len() as Slot).flat_map(|slot| Update::all_of(world, placement.assignment, slot))
        {
            self.route(&update, &mut route);
            traffic.add(update.sender, &route, placement.connections, messages);
        }
    }

    pub(crate) fn trace(&self, path: &mut Path) {
        let mut route = Route::default();
        self.route(&Update { sender: path.sender, moment_s: path.moment_s, is_withheld: false }, &mut route);
        route.trace(path);
    }
}
