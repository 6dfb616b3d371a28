//! Where the formulas would miss.
//!
//! They know only a queue's mean job. That is enough while jobs are short beside the latency and small beside the buffer,
//! as on a fast link, however high the load.

use super::super::memory::Memory;
use super::super::model::Model;
use super::super::queue::Backlog;
use crate::hosting::{Host, HostTraffic, Resources, higher};
use crate::network::load::Load;
use crate::stats::ratio;

/// A random wait of this share of a delivery's latency is worth getting right.
const LATENCY_SHARE: f64 = 0.04;
/// Buffers of fewer mean waits than these may overflow by chance, or when full drop large jobs more than small ones.
const SAFE_WAITS: f64 = 16.0;
const FLUID_WAITS: f64 = 200.0;
/// Above this load a queue is always full, and the formulas are right again.
const SWAMPED: f64 = 4.0;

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
            let share =
                if backlog.end_s + backlog.train_loss > 0.0 { 1.0 / FLUID_WAITS } else { 1.0 / SAFE_WAITS };
            (f64::from(backlog.random_wait_s()) + own_s)
                / higher(1e-6, (LATENCY_SHARE * latency_s).min(buffer_s * share))
        };
        let train_s = if model.wire.batching.is_some() { 0.0 } else { f64::from(memory.fan_out_s) / 4.0 };
        let ([mut own_up_s, mut up_unevenness, mut links_latency_s], mut own_cpu_s) =
            ([train_s, unevenness, latency_s], 0.0);
        if let Some(relaying) = traffic.relaying {
            // A peer's own update is a far larger job than one that it only hears.
            let copies = ratio(
                traffic.copies_out as f64 * f64::from(1.0 - relaying.share_out),
                traffic.updates_own as f64,
            );
            let over_copies =
                ratio(demand[1], model.window.per_s(memory.copies_out) * model.wire.update_bytes);
            own_cpu_s = copies * model.copy_s / speed / 4.0;
            let own_s = higher(train_s, copies * over_copies * model.wire.update_bytes / up_rate / 4.0);
            // If it sends nothing else, the formulas know its links' jobs.
            let is_known =
                (over_copies < 1.2) & (relaying.share_out == 0.0) & memory.history.relays_nothing();
            [own_up_s, up_unevenness, links_latency_s] =
                [[own_s, unevenness, latency_s], [train_s, 1.0, f64::INFINITY]][usize::from(is_known)];
        }
        let up = up_unevenness * excess(&memory.up, own_up_s, buffer_bytes / up_rate, links_latency_s);
        let cpu = unevenness * excess(&memory.cpu, own_cpu_s, model.cpu_queue_s, latency_s);
        let worst =
            higher(higher(up, cpu), excess(&memory.down, 0.0, buffer_bytes / down_rate, links_latency_s));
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
