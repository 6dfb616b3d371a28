//! The three queues of a followed host, job by job.

use super::super::flow::Flow;
use super::super::memory::{Measured, Memory};
use super::super::model::Model;
use super::super::station::Station;
use super::history::{History, LEAST_JOBS, Served};
use super::line::Line;
use super::train::Train;
use super::trees::Node;
use crate::hosting::{HostKind, HostTraffic};
use crate::platform::Site;
use crate::random::{Stream, unit};
use crate::stats::ratio;

/// Trees that are a little old are scaled to the tick's exact count of deliveries, by up to this factor.
const MOST_SCALE: f64 = 1.5;
/// Trees that find this share of a count are taken for all of it.
const COVERED_SHARE: f64 = 0.8;

/// What the tick's trees ask of a host.
#[derive(Clone, Copy, Default)]
pub(super) struct Planned {
    jobs_by_link: f64,
    deliveries: f64,
    copies: f64,
    notices: f64,
    notice_bytes: f64,
}

/// What was offered, and what of it was dropped.
type Losses = [f64; 2];

#[derive(Clone, Copy, Default)]
struct Counts {
    down: Losses,
    /// In the work that the jobs would have taken.
    cpu: Losses,
    /// On the uplink.
    deliveries: Losses,
    copies: Losses,
}

pub(super) struct FollowedHost {
    pub kind: HostKind,
    pub site: Site,
    /// It is followed until then, unless it is found rough again.
    pub until_s: f64,
    pub planned: Planned,
    pub history: History,
    pub measured: Measured,
    down: Line,
    cpu: Line,
    up: Line,
    scale: f64,
    /// On the wire, with what TCP sends again: a copy, a delivery, and a packet of deliveries.
    copy_bytes: f64,
    delivery_bytes: f64,
    packet_bytes: f64,
    /// Deliveries that wait for its tick, if it has one.
    pub waiting: Option<f64>,
    counts: Counts,
    /// The same and the singles on each link, with the past fading.
    faded: [Losses; 6],
    pools_before: [usize; 3],
    /// Jobs, deliveries and copies, by the exact counts and by the trees, with the past fading.
    coverage: [[f64; 2]; 3],
}

impl Planned {
    pub(super) fn add(&mut self, node: &Node, comes_by_link: bool, updates: f64) {
        self.jobs_by_link += if comes_by_link { updates } else { 0.0 };
        self.deliveries += updates * f64::from(node.deliveries);
        self.copies += updates * f64::from(node.copies);
        self.notices += updates * f64::from(node.notices);
        self.notice_bytes += updates * f64::from(node.notice_bytes);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.jobs_by_link += other.jobs_by_link;
        self.deliveries += other.deliveries;
        self.copies += other.copies;
        self.notices += other.notices;
        self.notice_bytes += other.notice_bytes;
    }
}

fn note(losses: &mut Losses, offered: f64, kept_share: f64) {
    *losses = [losses[0] + offered, losses[1] + offered * (1.0 - kept_share)];
}

impl FollowedHost {
    /// It begins with the backlogs that the formulas have.
    pub(super) fn new(kind: HostKind, site: Site, memory: &Memory, now_s: f64) -> Self {
        let [down, cpu, up] =
            [memory.down, memory.cpu, memory.up].map(|backlog| Line::until(now_s + f64::from(backlog.end_s)));
        let (planned, history, measured, counts, faded, pools_before, coverage) = Default::default();
        let [until_s, scale, copy_bytes, delivery_bytes, packet_bytes] = [0.0; 5];
        Self {
            kind,
            site,
            until_s,
            planned,
            history,
            measured,
            down,
            cpu,
            up,
            scale,
            copy_bytes,
            delivery_bytes,
            packet_bytes,
            waiting: None,
            counts,
            faded,
            pools_before,
            coverage,
        }
    }

    /// Begins a tick, once its trees are planned. What they leave out of the exact counts comes at random.
    pub(super) fn open(
        &mut self,
        model: &Model,
        station: &Station<'_>,
        (traffic, memory): (&HostTraffic, &Memory),
        now_s: f64,
        random: &mut Stream,
    ) {
        let (planned, hz, extras) = (std::mem::take(&mut self.planned), model.pace.tick_hz, &station.extras);
        self.scale = if planned.deliveries > 0.0 {
            (traffic.deliveries_out as f64 / planned.deliveries).min(MOST_SCALE)
        } else {
            1.0
        };
        let (_, deliveries_share, copies_share) = station.taken_in(memory);
        let exact = [traffic.updates_in + traffic.copies_in, traffic.deliveries_out, traffic.copies_out]
            .map(|count| count as f64);
        let found = [planned.jobs_by_link, self.scale * planned.deliveries, planned.copies];
        let [jobs, deliveries, copies] = [0, 1, 2].map(|at| {
            let [exact_hz, found_hz] =
                [0, 1].map(|side| model.window.add(&mut self.coverage[at][side], [exact, found][side][at]));
            // Trees that are a little old miss some and have some too many, and an overlay's counts may be estimates.
            let is_covered = found_hz > COVERED_SHARE * exact_hz
                && exact[at] - found[at] < 0.5 * exact[at] + 4.0 * exact[at].sqrt();
            if is_covered {
                0.0
            } else {
                (exact[at] - found[at]).max(0.0) * [1.0, deliveries_share, copies_share][at]
            }
        });
        self.measured.unplanned = [deliveries, copies];

        let (size, tries) = (model.wire.update_bytes, station.tries);
        (self.copy_bytes, self.delivery_bytes) = (size * tries[1], station.feed.delivery_bytes * tries[0]);
        let each_hz = ratio(station.rates.deliveries_out * station.made[0], station.remote);
        self.packet_bytes =
            (ratio(each_hz, station.feed.packets_hz) * self.delivery_bytes).max(self.delivery_bytes);
        self.waiting = station.batching().map(|_| self.waiting.unwrap_or(0.0));

        let ([speed, up_rate, down_rate], [up_background, down_background]) =
            (station.host.machine.capacity, model.host_background(self.kind));
        let arriving = extras.from_players + extras.from_hosts + Flow::of(jobs * hz, size);
        self.down.open(
            now_s,
            [down_rate, station.room_bytes()],
            Some(size),
            [arriving, down_background],
            random,
        );
        let unplanned =
            Flow::of(jobs * hz, model.update_s) + Flow::of((deliveries + copies) * hz, model.copy_s);
        let work = [extras.cpu.without(planned.notices * hz * model.copy_s), unplanned];
        let patience_s = model.cpu_queue_s + station.batching().map_or(0.0, |batching| batching.tick_s);
        self.cpu.open(now_s, [speed, patience_s * speed], None, work, random);
        let leaving = (extras.to_players + extras.to_hosts).without(planned.notice_bytes * hz)
            + Flow::of(deliveries * hz, self.delivery_bytes)
            + Flow::of(copies * hz, self.copy_bytes);
        self.up.open(
            now_s,
            [up_rate, station.room_bytes()],
            Some(self.packet_bytes),
            [leaving, up_background],
            random,
        );
        self.counts = Counts::default();
        self.pools_before = self.history.pools.each_ref().map(|pool| pool.len());
    }

    /// The time that an update spends on the downlink, or would if there were room; and whether there is.
    pub(super) fn come_down(&mut self, at_s: f64, random: &mut Stream) -> (f64, bool) {
        self.down.catch_up(at_s, random);
        let wait_s = (self.down.free_s - at_s).max(0.0);
        let is_kept = self.down.pass(at_s, self.copy_bytes).is_some();
        note(&mut self.counts.down, 1.0, f64::from(is_kept));
        (wait_s + self.copy_bytes * self.down.unit_s, is_kept)
    }

    /// Takes an update in, and makes its train.
    pub(super) fn serve(&mut self, model: &Model, node: &Node, at_s: f64, random: &mut Stream) -> Served {
        let deliveries = (f64::from(node.deliveries) * self.scale + unit(random)).floor();
        let (at_once, copies) =
            (if self.waiting.is_some() { 0.0 } else { deliveries }, f64::from(node.copies));
        let (packets, first_s) = (
            at_once + copies + f64::from(node.notices),
            model.update_s + f64::from(node.own_deliveries) * model.copy_s,
        );
        let Some(wait_s) = self.work(at_s, first_s + packets * model.copy_s, random) else {
            return Served::default();
        };
        let (cpu_s, gap_s) = (wait_s + first_s * self.cpu.unit_s, model.copy_s * self.cpu.unit_s);
        self.waiting = self.waiting.map(|waiting| waiting + deliveries);
        let mut train = Train::default();
        if packets > 0.0 {
            let bytes =
                at_once * self.delivery_bytes + copies * self.copy_bytes + f64::from(node.notice_bytes);
            train = self.up.take_train(at_s + cpu_s + gap_s, [packets, gap_s, bytes / packets], random);
            note(&mut self.counts.deliveries, at_once, f64::from(train.kept) / packets);
            note(&mut self.counts.copies, copies, f64::from(train.kept) / packets);
        }
        Served { is_taken: true, downlink_s: 0.0, cpu_s: cpu_s as f32, train }
    }

    fn work(&mut self, at_s: f64, work_s: f64, random: &mut Stream) -> Option<f64> {
        self.cpu.catch_up(at_s, random);
        let wait_s = self.cpu.pass(at_s, work_s);
        note(&mut self.counts.cpu, work_s, f64::from(wait_s.is_some()));
        wait_s
    }

    /// Makes the aggregates of one of its own ticks.
    pub(super) fn flush(&mut self, model: &Model, at_s: f64, random: &mut Stream) {
        let deliveries = self.waiting.as_mut().map_or(0.0, std::mem::take);
        let (bytes, work_s, mut served) =
            (deliveries * self.delivery_bytes, deliveries * model.copy_s, Served::default());
        if let Some(wait_s) = self.work(at_s, work_s, random).filter(|_| deliveries > 0.0) {
            let packets = (bytes / self.packet_bytes).round().max(1.0);
            let gap_s = work_s * self.cpu.unit_s / packets;
            let train = self.up.take_train(at_s + wait_s + gap_s, [packets, gap_s, bytes / packets], random);
            note(&mut self.counts.deliveries, deliveries, f64::from(train.kept) / packets);
            served = Served { is_taken: true, downlink_s: 0.0, cpu_s: wait_s as f32, train };
        }
        self.history.pools[2].add(served, deliveries as f32);
    }

    /// Ends a tick. Gives the number of singles that it took.
    pub(super) fn close(&mut self, until_s: f64, kept: f64, random: &mut Stream) -> u64 {
        [&mut self.down, &mut self.cpu, &mut self.up]
            .into_iter()
            .for_each(|line| line.catch_up(until_s, random));
        for ((pool, before), least) in self.history.pools.iter_mut().zip(self.pools_before).zip(LEAST_JOBS) {
            pool.keep((pool.len() - before).max(least));
        }
        let Counts { down, cpu, deliveries, copies } = self.counts;
        let now = [down, cpu, deliveries, copies, self.down.singles_size, self.up.singles_size];
        self.faded = std::array::from_fn(|at| [0, 1].map(|part| self.faded[at][part] * kept + now[at][part]));
        let [down_loss, cpu_loss, delivery_loss, copy_loss, down_singles, up_singles] =
            self.faded.map(|[all, lost]| ratio(lost, all));
        self.measured = Measured {
            down_loss,
            cpu_loss,
            up_loss: [delivery_loss, copy_loss],
            single_loss: [down_singles, up_singles],
            sent: [deliveries, copies],
            ..self.measured
        };
        self.down.singles_seen + self.cpu.singles_seen + self.up.singles_seen
    }
}
