//! When each player gets to see an action. A few actions a tick are followed to all their receivers by probes.

use std::collections::VecDeque;

use rand::RngExt;
use rayon::prelude::*;

use super::overlay::{Overlay, Scene};
use super::{LocalLag, Synchronisation};
use crate::hosting::{Answer, Path, Probe, ProbeKind};
use crate::interest;
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::*;
use crate::random::Purpose;

const ACTION: Purpose = Purpose::named("synchronised action");
/// One action is followed for this many sampled deliveries.
const SAMPLES_PER_ACTION: usize = 32;
/// In a larger audience, this many are drawn.
const MOST_RECEIVERS: usize = 64;

struct Action {
    /// The deliveries that it stands for.
    weight: f64,
    /// A uniform draw: how much of its interval is left.
    interval_left: f64,
    /// For each receiver.
    hops: Vec<usize>,
}

/// The actions of each tick whose probes are not yet answered.
#[derive(Default)]
pub(super) struct Actions(VecDeque<Vec<Action>>);

/// When an action is due on every screen.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Schedule {
    due_s: f64,
    /// The length of a turn, where everyone waits for everyone.
    turn_s: Option<f64>,
}

impl Actions {
    /// Probes the way from some sampled senders to each of their receivers.
    pub(super) fn ask(
        &mut self,
        sync: &Synchronisation,
        overlay: &impl Overlay,
        scene: &Scene<'_>,
        samples: &[Path],
        deliveries: u64,
    ) -> Vec<Probe> {
        let (Scene { world, peers, listener, .. }, samples) =
            (*scene, &samples[..samples.len().div_ceil(SAMPLES_PER_ACTION)]);
        let placed =
            interest::Scene { world, assignment: &peers.assignment, presence: None, level: world.level() };
        let follow = |(number, &Path { sender, moment_s, .. }): (usize, &Path)| {
            let random = &mut ACTION.stream(world.seed(), number as u64, world.tick());
            let receivers = listener.some_receivers(&placed, sender, MOST_RECEIVERS, random);
            let (mut probes, mut hops) = (Vec::new(), Vec::new());
            for receiver in receivers {
                let mut path = Path { sender, receiver, moment_s, ..Path::default() };
                overlay.find_way(scene, &mut path);
                hops.push(path.hosts.len().saturating_sub(1));
                probes.extend(sync.probes().iter().map(|&kind| Probe { path: path.clone(), kind }));
            }
            let weight = deliveries as f64 / samples.len() as f64;
            (Action { weight, interval_left: random.random(), hops }, probes)
        };
        let (actions, probes): (Vec<_>, Vec<_>) =
            samples.par_iter().enumerate().with_min_len(2).map(follow).unzip();
        let probes: Vec<Probe> = probes.into_iter().flatten().collect();
        self.0.extend((!probes.is_empty()).then_some(actions));
        probes
    }

    /// Records what became of the oldest actions. Returns the mean wait in queues at one hop.
    pub(super) fn record(
        &mut self,
        sync: &Synchronisation,
        answers: &[Answer],
        readings: &mut Readings,
    ) -> Option<f64> {
        let (mut links, mut waited_s, mut all_hops) = (answers.chunks(sync.probes().len()), 0.0, 0.0);
        for action in self.0.pop_front()? {
            let links: Vec<&[Answer]> = links.by_ref().take(action.hops.len()).collect();
            sync.record(&links, sync.schedule(&links, action.interval_left), action.weight, readings);
            for (link, hops) in links.iter().zip(action.hops) {
                waited_s += link[0].survival * (link[0].delay_s - link[0].propagation_s);
                all_hops += link[0].survival * hops as f64;
            }
        }
        (all_hops > 0.0).then(|| (waited_s / all_hops).max(0.0))
    }
}

impl Synchronisation {
    /// What is asked of each link: the update's own fate, and then the sender's measurement, or each step of a turn.
    fn probes(&self) -> &'static [ProbeKind] {
        use ProbeKind::{Delivery, Packet, Resent};
        match self {
            Self::LocalLag(LocalLag { lag_ms: None }) => &[Delivery, Packet],
            Self::Lockstep(_) => &[Delivery, Resent, Resent, Resent],
            Self::SlidingPipeline(_) => &[Delivery, Resent, Resent],
            _ => &[Delivery],
        }
    }

    fn schedule(&self, links: &[&[Answer]], interval_left: f64) -> Schedule {
        let at = |due_s| Schedule { due_s, turn_s: None };
        // A peer that cannot be reached is left out.
        let slowest_s = |probe: usize| {
            let answers = links.iter().map(|link| link[probe]).filter(|answer| answer.survival > 0.0);
            answers.map(|answer| answer.delay_s).fold(0.0, f64::max)
        };
        match self {
            Self::Unsynchronised => at(0.0),
            Self::LocalLag(LocalLag { lag_ms: Some(lag_ms) }) => at(lag_ms / 1e3),
            Self::LocalLag(_) => at(slowest_s(1)),
            Self::Bucket(bucket) => at((interval_left * bucket.bucket_ms + bucket.playout_ms) / 1e3),
            Self::Lockstep(lockstep) => {
                let due_s: f64 = (1..=3).map(slowest_s).sum();
                Schedule { due_s, turn_s: Some(due_s.max(lockstep.turn_ms / 1e3)) }
            }
            Self::SlidingPipeline(pipeline) => {
                let (commit_s, least_s) = (slowest_s(1), pipeline.turn_ms / 1e3);
                let depth = (commit_s / least_s).ceil().clamp(1.0, pipeline.most_depth.into());
                let turn_s = (commit_s / depth).max(least_s);
                Schedule { due_s: depth * turn_s + slowest_s(2), turn_s: Some(turn_s) }
            }
        }
    }

    /// Records what becomes of an action that stands for `weight` deliveries.
    fn record(&self, links: &[&[Answer]], schedule: Schedule, weight: f64, readings: &mut Readings) {
        let Schedule { due_s, turn_s } = schedule;
        let each = weight / links.len() as f64;
        // The sender is one of those who see it.
        let (mut seen, mut sum_s, mut squares, mut last_s) = (1.0, due_s, due_s * due_s, due_s);
        let shown = links.iter().map(|link| if turn_s.is_some() { link[link.len() - 1] } else { link[0] });
        for Answer { delay_s, survival: arrives, .. } in shown.filter(|answer| answer.survival > 0.0) {
            let is_behind = turn_s.is_none() && delay_s > due_s;
            if *self != Self::Unsynchronised {
                readings.ratio(SYNC_LATE_SHARE, if is_behind { each * arrives } else { 0.0 }, each * arrives);
            }
            if is_behind && matches!(self, Self::Bucket(_)) {
                continue;
            }
            let felt_s = if is_behind { delay_s } else { due_s };
            readings.sample(FELT_DELAY_MEAN_MS, felt_s * 1e3, each * arrives);
            (seen, sum_s, squares) =
                (seen + arrives, sum_s + arrives * felt_s, squares + arrives * felt_s * felt_s);
            last_s = last_s.max(felt_s);
        }
        if seen > 1.0 {
            let fairness = if last_s > due_s { sum_s * sum_s / (seen * squares) } else { 1.0 };
            readings.ratio(SYNC_FAIRNESS, fairness * weight, weight);
            readings.ratio(SYNC_SPREAD_MS, (last_s - due_s) * 1e3 * weight, weight);
            turn_s.into_iter().for_each(|turn_s| readings.ratio(SYNC_TURNS_PER_S, weight / turn_s, weight));
        }
    }
}
