//! How stale the states in sampled clients' views have grown.

use rand::RngExt;

use super::FastNetwork;
use super::trip::{Cargo, Stop, Walk};
use crate::network::freshness::Freshness;
use crate::network::load::Load;
use crate::platform::LoopState;
use crate::random::{Purpose, exponential};
use crate::stats::ratio;
use crate::world::Slot;

const VIEWS: Purpose = Purpose::named("sampled views");
/// In a tick, up to this many views are listed, with about this many entities in all, and some of each are followed.
const CLIENTS: f64 = 16.0;
const LISTED: f64 = 4096.0;
const FOLLOWED: usize = 6;
/// A state that is older still counts as this old.
const OLDEST_S: f64 = 60.0;

impl FastNetwork {
    /// Looks at what some clients show, at a random moment. A view holds `mean_view` entities.
    pub(super) fn sample_views(&self, load: &Load, mean_view: f64) -> Freshness {
        let (views, world, mut found) = (&load.views, load.world, Freshness::default());
        let random = &mut VIEWS.stream(self.seed, 0, world.tick());
        let clients = if mean_view > 0.0 { (LISTED / mean_view).clamp(2.0, CLIENTS) as usize } else { 0 };
        for _ in 0..clients {
            let client = random.random_range(0..world.len() as Slot);
            let Some(stop) = self.stop(load, load.placement.assignment.host[client as usize]) else {
                continue;
            };
            let Some(cycle) = stop.station.cycle else { continue };
            let (mut view, threshold) = (views.list(client), cycle.threshold(views, client));
            view.retain(|entity| cycle.chances[entity.kind].changing > 0.0);
            let weight = (world.len() * view.len()) as f64 / (clients * FOLLOWED) as f64;
            for _ in 0..FOLLOWED * usize::from(!view.is_empty()) {
                let entity = view[random.random_range(0..view.len() as u32) as usize];
                let rhythm = cycle.draw_rhythm(threshold, views, (client, entity), random);
                let mut walk = Walk::new(self, load, random);
                walk.make_snapshot(&stop, cycle, client);
                let is_relayed = entity.kind == 0 && cycle.settings().state == LoopState::Relayed;
                let stay = walk.stay(cycle, entity.kind);
                let ((up_s, taken), trip) =
                    (if is_relayed { walk.input_to(entity.slot, &stop) } else { (0.0, 1.0) }, walk.trip);
                // The states that were lost since the last one that came.
                let lost =
                    (exponential(random) / -libm::log(1.0 - trip.survival.clamp(1e-9, 1.0 - 1e-12))).floor();
                let since = random.random::<f64>() * if is_relayed { rhythm.least } else { rhythm.mean };
                let since = since.min(since.fract() + stay);
                let told_s = (trip.delay_s()
                    + up_s
                    + since.fract() * cycle.draw_period_s(random)
                    + (since.trunc() + lost * rhythm.mean) * cycle.period_s)
                    .min(OLDEST_S);
                let silence = if cycle.is_poisson { exponential(random) } else { random.random() };
                let age_s = (told_s
                    + if is_relayed { ratio(silence, cycle.chances[0].kind.rate_hz) } else { 0.0 })
                .min(OLDEST_S);
                // A player that reckons is silent just while the guess is good, and the world knows how good.
                let is_guessed = is_relayed && world.is_reckoned();
                let (moved_s, own) = (if is_guessed { told_s } else { age_s }, views.world_of(entity.kind));
                let state = own.motion(entity.slot);
                let shown = if world.is_extrapolated() { state.at(state.time_s + moved_s) } else { state };
                let error_m = shown.distance_m(own.later_m(entity.slot, moved_s))
                    + if is_guessed { world.mean_view_error_m() } else { 0.0 };
                found.add(
                    views.distance_m(client, entity) / views.reach_m,
                    age_s,
                    error_m,
                    if taken > 0.0 { weight } else { 0.0 },
                );
            }
        }
        found
    }
}

impl Walk<'_> {
    /// How long a player's input takes to the loop of a host, and the chance that it gets there.
    fn input_to(&mut self, sender: Slot, host: &Stop) -> (f64, f64) {
        let mut walk = Walk::new(self.network, self.load, self.random);
        let Some(own) = self.network.stop(self.load, self.load.placement.assignment.host[sender as usize])
        else {
            return (0.0, 0.0);
        };
        walk.up_from_player(sender as usize, &own, Cargo::Update(0.0));
        if own.station.host.kind != host.station.host.kind {
            walk.between_hosts(&own, host, 0.0);
        }
        (walk.trip.delay_s(), walk.trip.survival)
    }
}
