//! Which hosts to follow.

use rayon::prelude::*;

use super::super::memory::Memory;
use super::super::model::{CHUNK, Model};
use super::host::FollowedHost;
use super::{Jobs, NONE};
use crate::hosting::{HostId, HostState, grow};
use crate::network::load::Load;

/// Hosts that together make a smaller share of all copies and deliveries move no figure.
const LEAST_SHARE: f64 = 1e-3;
/// A host is followed for this long after it was last found rough.
const LINGER_S: f64 = 2.0;
/// The steps that following may take in a simulated second: so many, and more for each update.
const STEPS_HZ: f64 = 3e6;
const STEPS_AN_UPDATE: f64 = 2.0;
/// Before their cost is known, this many hosts are followed.
const FIRST_HOSTS: f64 = 256.0;

/// Keeps the cost of following within bounds, in a world that is rough all over.
#[derive(Default)]
pub(super) struct Budget {
    steps_hz: f64,
    most_hosts: f64,
    allowance: f64,
}

impl Budget {
    /// Begins a tick, and gives the steps of routes that may be listed in it. A little can be saved up.
    pub(super) fn allowance(&mut self, tick_s: f64) -> &mut f64 {
        self.allowance = (self.allowance + self.steps_hz * tick_s).min(self.steps_hz * tick_s.max(0.5));
        &mut self.allowance
    }
}

impl Jobs {
    /// Stops following the hosts that have failed or been replaced.
    pub(super) fn drop_changed_hosts(&mut self, load: &Load) {
        let hosts = load.placement.hosts;
        if !self.places.is_empty() {
            grow(&mut self.places, hosts.len(), NONE);
            grow(&mut self.near_until_s, hosts.len(), f64::NEG_INFINITY);
        }
        self.keep_following(|id, host| {
            (hosts[id as usize].kind, hosts[id as usize].state) == (host.kind, HostState::Working)
        });
    }

    fn keep_following(&mut self, is_kept: impl Fn(HostId, &FollowedHost) -> bool) {
        self.followed.retain(|_, (id, host)| {
            let is_kept = is_kept(*id, host);
            self.places[*id as usize] = if is_kept { self.places[*id as usize] } else { NONE };
            is_kept
        });
    }

    /// Chooses the hosts to follow in the next tick. It is given the rough ones, and their share of all copies and deliveries.
    pub(in crate::network::fast) fn choose(
        &mut self,
        model: &Model,
        load: &Load,
        memories: &[Memory],
        (rough, rough_share): (&[HostId], f64),
    ) {
        let (now_s, hosts) = (load.world.time_s() + model.tick_s, load.placement.hosts);
        if rough_share < LEAST_SHARE && self.followed.is_empty() {
            return;
        }
        if !model.platform.settings.follow_jobs {
            self.was_wanted = true;
            return;
        }
        grow(&mut self.places, hosts.len(), NONE);
        grow(&mut self.near_until_s, hosts.len(), f64::NEG_INFINITY);
        self.keep_following(|id, host| host.until_s > now_s && memories[id as usize].roughness > 0.0);

        let budget = &mut self.budget;
        budget.steps_hz = STEPS_HZ + STEPS_AN_UPDATE * load.world.updates() as f64 * model.pace.tick_hz;
        let (followed, used) =
            (self.followed.len() as f64, self.steps as f64 * model.pace.tick_hz / budget.steps_hz);
        // The number of hosts doubles or halves in a tenth of a second.
        let step = libm::exp2(10.0 * model.tick_s.min(0.3));
        budget.most_hosts = match used {
            _ if followed == 0.0 => FIRST_HOSTS,
            1.0.. => followed / used.min(step),
            ..0.4 => budget.most_hosts.max(step * followed),
            _ => followed,
        };
        let weight = |&id: &HostId| {
            let (id, traffic) = (id as usize, &load.traffic.hosts[id as usize]);
            let work = (traffic.outputs() + 1) as f64;
            // One that is followed gives way only to a much rougher one.
            (work * f64::from(memories[id].roughness) * if self.places[id] != NONE { 8.0 } else { 1.0 }, id)
        };
        let mut ids: Vec<HostId> = self.followed.iter().map(|(_, followed)| followed.0).collect();
        ids.extend(
            rough.iter().filter(|&&id| rough_share >= LEAST_SHARE && self.places[id as usize] == NONE),
        );
        ids.sort();
        let mut wanted: Vec<(f64, usize)> = ids.par_iter().with_min_len(CHUNK).map(weight).collect();
        let most = self.budget.most_hosts.max(1.0) as usize;
        if wanted.len() > most {
            wanted.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            let mut left_out: Vec<usize> =
                wanted.drain(most..).map(|(_, id)| id).filter(|&id| self.places[id] != NONE).collect();
            left_out.sort_unstable();
            self.keep_following(|id, _| left_out.binary_search(&(id as usize)).is_err());
            wanted.sort_unstable_by_key(|&(_, id)| id);
        }
        for (_, id) in wanted {
            if self.places[id] == NONE {
                let host = FollowedHost::new(
                    hosts[id].kind,
                    model.platform.host_site(&hosts[id]),
                    &memories[id],
                    now_s,
                );
                self.places[id] = self.followed.insert((id as HostId, host)) as u32;
            }
            if memories[id].roughness > 1.0 && rough_share >= LEAST_SHARE {
                self.followed[self.places[id] as usize].1.until_s = now_s + LINGER_S.max(2.0 * model.tick_s);
            }
        }
    }
}
