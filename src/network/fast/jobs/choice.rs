//! Which hosts to follow.
//!
//! The formulas know only a queue's mean job. That is enough while jobs are short beside the latency and small beside
//! the buffer, as on a fast link, however high the load.

use rayon::prelude::*;

use super::super::memory::Memory;
use super::super::model::{CHUNK, Model};
use super::super::queue::Backlog;
use super::host::FollowedHost;
use super::{Jobs, NONE};
use crate::hosting::{Host, HostId, HostState, HostTraffic, Resources, grow};
use crate::network::load::Load;
use crate::stats::ratio;

/// A random wait of this share of a delivery's latency is worth getting right.
const LATENCY_SHARE: f64 = 0.04;
/// Buffers of fewer mean waits than these may overflow by chance, or when full drop large jobs more than small ones.
const SAFE_WAITS: f64 = 16.0;
const FLUID_WAITS: f64 = 200.0;
/// Above this load a queue is always full, and the formulas are right again.
const SWAMPED: f64 = 4.0;
/// Hosts that together make a smaller share of all copies and deliveries move no figure.
const LEAST_SHARE: f64 = 1e-3;
/// A host is followed for this long after it was last found rough.
const LINGER_S: f64 = 2.0;
/// The steps that following may take in a simulated second: so many, and more for each update.
const STEPS_HZ: f64 = 3e6;
const STEPS_AN_UPDATE: f64 = 2.0;
/// Before their cost is known, this many hosts are followed.
const FIRST_HOSTS: f64 = 256.0;

/// The tick's rule for finding hosts rough.
#[derive(Clone, Copy, Default)]
pub(in crate::network::fast) struct Roughness {
    /// The audience of a delivery's sender over that of an update's.
    unevenness: f64,
    players_latency_s: f64,
}

impl Roughness {
    pub(in crate::network::fast) fn of(model: &Model, load: &Load) -> Self {
        let audience: f64 =
            load.paths.iter().map(|path| f64::from(load.audiences.audience[path.sender as usize])).sum();
        let unevenness = ratio(
            ratio(audience, load.paths.len() as f64) * load.world.updates() as f64,
            load.deliveries as f64,
        );
        let players_latency_s =
            model.platform.classes.iter().map(|(share, machine)| share * machine.latency_s).sum();
        Self { unevenness: unevenness.clamp(1.0, 100.0), players_latency_s }
    }

    /// How far a host's random waits pass what the formulas may be trusted with: above 1 it is rough. 0 if following
    /// would not help.
    #[inline(always)]
    pub(in crate::network::fast) fn judge(
        &self,
        model: &Model,
        (host, traffic): (&Host, &HostTraffic),
        memory: &Memory,
        demand: Resources,
    ) -> f32 {
        let ([speed, up_rate, down_rate], buffer_bytes) = (host.machine.capacity, host.machine.buffer_bytes);
        // Own updates and copies differ.
        let unevenness = if traffic.copies_in > 0 || traffic.relaying.is_some() {
            2.0 * self.unevenness
        } else {
            self.unevenness
        };
        let latency_s = 2.0
            * (host.machine.latency_s
                + if traffic.relaying.is_some() { 0.0 } else { self.players_latency_s });
        let excess = |backlog: &Backlog, own_s: f64, buffer_s: f64, latency_s: f64| {
            let waits = if backlog.end_s + backlog.train_loss > 0.0 { FLUID_WAITS } else { SAFE_WAITS };
            (f64::from(backlog.random_wait_s()) + own_s)
                / (LATENCY_SHARE * latency_s).min(buffer_s / waits).max(1e-6)
        };
        let train_s = if model.wire.batching.is_some() { 0.0 } else { f64::from(memory.fan_out_s) / 4.0 };
        let (mut up, mut cpu) = (
            unevenness * excess(&memory.up, train_s, buffer_bytes / up_rate, latency_s),
            excess(&memory.cpu, 0.0, model.cpu_queue_s, latency_s),
        );
        let mut down = excess(&memory.down, 0.0, buffer_bytes / down_rate, latency_s);
        if let Some(relaying) = traffic.relaying {
            // A peer's own update is a far larger job than one that it only hears.
            let copies = ratio(
                traffic.copies_out as f64 * f64::from(1.0 - relaying.share_out),
                traffic.updates_own as f64,
            );
            cpu = excess(&memory.cpu, copies * model.copy_s / speed / 4.0, model.cpu_queue_s, latency_s);
            let over_copies =
                ratio(demand[1], model.window.per_s(memory.copies_out) * model.wire.update_bytes);
            // If it sends nothing else, the formulas know its links' jobs.
            if over_copies < 1.2 && relaying.share_out == 0.0 && memory.history.relays_nothing() {
                up = excess(&memory.up, train_s, buffer_bytes / up_rate, f64::INFINITY);
                down = excess(&memory.down, 0.0, buffer_bytes / down_rate, f64::INFINITY);
            } else {
                let own_s = copies * over_copies * model.wire.update_bytes / up_rate / 4.0;
                up = up.max(unevenness * excess(&memory.up, own_s, buffer_bytes / up_rate, latency_s));
            }
        }
        let worst = up.max(unevenness * cpu).max(down);
        // TCP slows its senders down before a link is overloaded, which the jobs do not know.
        let most = if model.wire.tcp.is_some() { 1.0 } else { SWAMPED };
        let is_fit =
            (demand[0] < SWAMPED * speed) & (demand[1] < most * up_rate) & (demand[2] < most * down_rate);
        if is_fit & !memory.up.is_congested() & !memory.down.is_congested() {
            (worst as f32).max(f32::MIN_POSITIVE)
        } else {
            0.0
        }
    }
}

/// Keeps the cost of following within bounds, in a world that is rough all over.
#[derive(Default)]
pub(super) struct Budget {
    steps_hz: f64,
    most_hosts: f64,
}

impl Budget {
    /// The steps of routes that may be listed in a tick, given what the last left. A little can be saved up.
    pub(super) fn allowance(&self, left: f64, tick_s: f64) -> f64 {
        (left + self.steps_hz * tick_s).min(self.steps_hz * tick_s.max(0.5))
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
            let work = (traffic.deliveries_out + traffic.deliveries_own + traffic.copies_out + 1) as f64;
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
