//! When each player gets to see an action. A few actions a tick are followed to all their receivers by probes.

use rand::RngExt;
use rayon::prelude::*;

use super::overlay::{Overlay, Scene};
use super::sync::Schedule;
use super::{Cheating, Clocks, Synchronisation};
use crate::architecture::Play;
use crate::hosting::{Answer, Asked, Path, Probe, Report, Topic};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::*;
use crate::random::Purpose;
use crate::stats::ratio;
use crate::world::Slot;

const ACTION: Purpose = Purpose::named("synchronised action");
const NEXT: Purpose = Purpose::named("a receiver's next update");
/// One action is followed for this many sampled deliveries.
const SAMPLES_PER_ACTION: usize = 32;
/// In a larger audience, this many are drawn.
const MOST_RECEIVERS: usize = 64;

struct Action {
    /// The deliveries that it stands for.
    weight: f64,
    /// A uniform draw: how much of its interval is left.
    interval_left: f64,
    /// The mean time between a player's updates.
    gap_s: f64,
    is_a_cheats: bool,
    receivers: Vec<Receiver>,
}

struct Receiver {
    hops: usize,
    cheats: bool,
    /// How far its clock is ahead of the sender's, and how long after the action it makes an update of its own.
    ahead_s: f64,
    next_s: f64,
}

pub(super) struct Actions {
    clocks: Option<Clocks>,
    cheating: Option<Cheating>,
    /// Of the run so far: the time that players were online, and their updates.
    sent: [f64; 2],
    asked: Asked<Vec<Action>>,
}

impl Actions {
    pub(super) fn new(play: &Play) -> Self {
        Self { clocks: play.clocks, cheating: play.cheating, sent: [0.0; 2], asked: Asked::default() }
    }

    /// Probes the way from some sampled senders to each of their receivers.
    pub(super) fn ask(
        &mut self,
        sync: &Synchronisation,
        overlay: &impl Overlay,
        scene: &Scene<'_>,
        samples: &[Path],
        all: &mut Vec<Probe>,
    ) {
        let (Scene { world, listener, .. }, samples) =
            (*scene, &samples[..samples.len().div_ceil(SAMPLES_PER_ACTION)]);
        self.sent =
            [self.sent[0] + world.len() as f64 / world.tick_hz(), self.sent[1] + world.updates() as f64];
        let (gap_s, seed, id) =
            (ratio(self.sent[0], self.sent[1]), world.seed(), |slot: Slot| world.ids()[slot as usize]);
        let cheats = |slot| self.cheating.is_some_and(|it| it.is_cheat(seed, id(slot)));
        let offset_s = |slot| self.clocks.map_or(0.0, |it| it.offset_s(seed, id(slot)));
        let follow = |(number, &Path { sender, moment_s, .. }): (usize, &Path)| {
            let random = &mut ACTION.stream(seed, number as u64, world.tick());
            let (mut probes, mut receivers) = (Vec::new(), Vec::new());
            for receiver in listener.some_receivers(&scene.placed(), sender, MOST_RECEIVERS, random) {
                let mut path = Path { sender, receiver, moment_s, ..Path::default() };
                overlay.find_way(scene, &mut path);
                receivers.push(Receiver {
                    hops: path.hosts.len().saturating_sub(1),
                    cheats: cheats(receiver),
                    ahead_s: offset_s(receiver) - offset_s(sender),
                    next_s: gap_s
                        * NEXT.unit(
                            seed,
                            u64::from(id(receiver)) << 32 | u64::from(id(sender)),
                            world.tick(),
                        ),
                });
                probes.extend(sync.probes().iter().map(|&kind| Probe {
                    path: path.clone(),
                    kind,
                    topic: Topic::Synchronisation,
                }));
            }
            let weight = listener.deliveries() as f64 / samples.len() as f64;
            (
                Action {
                    weight,
                    interval_left: random.random(),
                    gap_s,
                    is_a_cheats: cheats(sender),
                    receivers,
                },
                probes,
            )
        };
        let (actions, probes): (Vec<_>, Vec<_>) =
            samples.par_iter().enumerate().with_min_len(2).map(follow).unzip();
        self.asked.ask(actions, probes.into_iter().flatten().collect(), all);
    }

    /// Records what became of the actions that a report answers. For each tick of them, gives the mean wait in queues at one hop.
    pub(super) fn record(
        &mut self,
        sync: &Synchronisation,
        report: &Report,
        readings: &mut Readings,
    ) -> Vec<f64> {
        let mut waits_s = Vec::new();
        for (actions, answers) in self.asked.answered(report, Topic::Synchronisation) {
            let (mut links, mut waited_s, mut all_hops) = (answers.chunks(sync.probes().len()), 0.0, 0.0);
            for action in actions {
                let links: Vec<&[Answer]> = links.by_ref().take(action.receivers.len()).collect();
                self.record_one(sync, &action, &links, readings);
                for (link, receiver) in links.iter().zip(action.receivers) {
                    waited_s += link[0].survival * (link[0].delay_s - link[0].propagation_s);
                    all_hops += link[0].survival * receiver.hops as f64;
                }
            }
            waits_s.extend((all_hops > 0.0).then(|| (waited_s / all_hops).max(0.0)));
        }
        waits_s
    }

    fn record_one(
        &self,
        sync: &Synchronisation,
        action: &Action,
        links: &[&[Answer]],
        readings: &mut Readings,
    ) {
        let schedule = sync.schedule(links, action.interval_left);
        for (link, receiver) in links.iter().zip(&action.receivers) {
            let (delay_s, weight) = (link[0].delay_s, action.weight / links.len() as f64 * link[0].survival);
            self.clocks
                .iter()
                .for_each(|it| it.record([delay_s, receiver.ahead_s, receiver.next_s], weight, readings));
            // Who cheats has nothing to do with the network, so every action shows what a cheat would gain.
            if let Some(gain_s) = self.cheating.and_then(|it| {
                it.gain_s(
                    sync,
                    schedule,
                    delay_s + receiver.ahead_s * f64::from(sync.goes_by_clocks()),
                    action.gap_s,
                )
            }) {
                readings.ratio(CHEAT_ADVANTAGE_MS, 1e3 * gain_s * weight, weight);
                readings.ratio(CHEAT_SUCCESS_SHARE, f64::from(gain_s > 0.0) * weight, weight);
            }
        }
        let Some(cheating) = self.cheating else {
            return action.record_showing(sync, links, schedule, readings);
        };
        let takes_turns = schedule.turn_s.is_some();
        let hold_up = |(link, receiver): (&&[Answer], &Receiver)| {
            let (mut link, is_held) = (link.to_vec(), action.is_a_cheats || takes_turns && receiver.cheats);
            // A turn is held up at its first step.
            let steps = if takes_turns { 1..2 } else { 0..link.len() };
            link[steps].iter_mut().for_each(|it| {
                it.delay_s += f64::from(is_held) * cheating.hold_up_s(takes_turns, action.gap_s)
            });
            link
        };
        let held: Vec<Vec<Answer>> = links.iter().zip(&action.receivers).map(hold_up).collect();
        let links: Vec<&[Answer]> = held.iter().map(Vec::as_slice).collect();
        action.record_showing(sync, &links, sync.schedule(&links, action.interval_left), readings);
    }
}

impl Action {
    fn record_showing(
        &self,
        sync: &Synchronisation,
        links: &[&[Answer]],
        schedule: Schedule,
        readings: &mut Readings,
    ) {
        let (Schedule { due_s, turn_s, .. }, weight) = (schedule, self.weight);
        let each = weight / links.len() as f64;
        // The sender is one of those who see it.
        let (mut seen, mut sum_s, mut squares, mut first_s, mut last_s) =
            (1.0, due_s, due_s * due_s, due_s, due_s);
        let shown = links.iter().map(|link| if turn_s.is_some() { link[link.len() - 1] } else { link[0] });
        for (Answer { delay_s, survival: arrives, .. }, receiver) in
            shown.zip(&self.receivers).filter(|it| it.0.survival > 0.0)
        {
            let due_s = if sync.goes_by_clocks() { due_s - receiver.ahead_s } else { due_s };
            let is_behind = turn_s.is_none() && delay_s > due_s;
            if *sync != Synchronisation::Unsynchronised {
                readings.ratio(SYNC_LATE_SHARE, if is_behind { each * arrives } else { 0.0 }, each * arrives);
            }
            if is_behind && matches!(sync, Synchronisation::Bucket(_)) {
                continue;
            }
            let felt_s = if is_behind { delay_s } else { due_s };
            readings.sample(FELT_DELAY_MEAN_MS, felt_s * 1e3, each * arrives);
            (seen, sum_s, squares) =
                (seen + arrives, sum_s + arrives * felt_s, squares + arrives * felt_s * felt_s);
            (first_s, last_s) = (first_s.min(felt_s), last_s.max(felt_s));
        }
        if seen > 1.0 {
            let fairness = if last_s > first_s { sum_s * sum_s / (seen * squares) } else { 1.0 };
            readings.ratio(SYNC_FAIRNESS, fairness * weight, weight);
            readings.ratio(SYNC_SPREAD_MS, (last_s - first_s) * 1e3 * weight, weight);
            turn_s.into_iter().for_each(|turn_s| readings.ratio(SYNC_TURNS_PER_S, weight / turn_s, weight));
        }
    }
}
