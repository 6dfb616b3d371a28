//! A window of one player's updates before its judges. Who cheats has nothing to do with the network, so each sampled
//! player is tried both as a cheat and as an honest one.

use rand::RngExt;

use super::{CHECK, Cheat, Cheating, Cheats, TRIED};
use crate::architecture::deployment::any_moment_s;
use crate::architecture::peers::hosts::Node;
use crate::architecture::peers::overlay::Scene;
use crate::hosting::{Answer, Assignment, Outbox, Probe, ProbeKind, Report, Topic};
use crate::metrics::Readings;
use crate::metrics::catalogue::peers::*;
use crate::random::{Stream, unit};
use crate::world::Slot;

pub(super) struct Trial {
    audience: u32,
    /// For each judge: whether it cheats, and how far its clock is ahead of the player's.
    judges: Vec<(bool, f64)>,
    random: Stream,
}

impl Trial {
    /// For each judge, `answers` has each update's trip to it, and then one round trip.
    fn record(mut self, rules: &Cheating, answers: &[Answer], readings: &mut Readings) {
        let (window, random) = (rules.window as usize, &mut self.random);
        let (breaks, is_exposed): (Vec<bool>, bool) = match rules.cheat {
            Cheat::RuleBreaking(it) => ((0..window).map(|_| unit(random) < it.share).collect(), false),
            Cheat::Inconsistency(it) => {
                let lies = f64::from(rules.window) * f64::from(self.audience) * it.share;
                (vec![false; window], unit(random) >= libm::pow(1.0 - rules.audit_share, lies))
            }
            _ => (vec![false; window], false),
        };
        let sent_every = if let Cheat::Suppression(it) = rules.cheat { it.updates as usize + 1 } else { 1 };
        // The window may begin at any point of the cheat's rhythm.
        let phase = if sent_every > 1 { (unit(random) * sent_every as f64) as usize } else { 0 };
        let (mut against_cheat, mut against_honest) = (0, 0);
        for (&(is_corrupt, ahead_s), answers) in self.judges.iter().zip(answers.chunks(window + 1)) {
            let Some((check, answers)) = answers.split_last() else { continue };
            readings.ratio(CHEAT_CHECK_MS, 1e3 * check.delay_s * check.survival, check.survival);
            let (mut suspect, mut has_proof) = ([0, 0], is_exposed);
            for (nth, answer) in answers.iter().enumerate() {
                let has_come = unit(random) < answer.survival;
                let is_late = |held_s: f64| answer.delay_s + ahead_s + held_s > rules.deadline_ms / 1e3;
                suspect[0] += usize::from(!has_come || is_late(0.0));
                suspect[1] +=
                    usize::from(!has_come || is_late(rules.held_s()) || (nth + phase) % sent_every != 0);
                has_proof |= has_come && breaks[nth];
            }
            against_honest += usize::from(is_corrupt || 2 * suspect[0] > window);
            against_cheat += usize::from(!is_corrupt && (has_proof || 2 * suspect[1] > window));
        }
        let [is_caught, is_wronged] =
            [against_cheat, against_honest].map(|votes| 2 * votes > self.judges.len());
        readings.ratio(CHEATS_CAUGHT_SHARE, is_caught.into(), 1.0);
        readings.ratio(HONEST_ACCUSED_SHARE, is_wronged.into(), 1.0);
        let has_lied =
            breaks.contains(&true) || matches!(rules.cheat, Cheat::Inconsistency(_)) && self.audience > 0;
        if has_lied {
            readings.ratio(CHEAT_SUCCESS_SHARE, (!is_caught).into(), 1.0);
        }
    }
}

impl Cheats {
    pub(super) fn open_trials(
        &mut self,
        scene: &Scene<'_>,
        random: &mut Stream,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let (Scene { world, peers, audiences, .. }, mut trials, mut probes) =
            (*scene, Vec::new(), Vec::new());
        let offset_s = |node: Node| {
            self.clocks
                .filter(|_| !peers.is_server(node))
                .map_or(0.0, |it| it.offset_s(peers.seed, peers.id(node)))
        };
        for number in 1..=TRIED.min(world.len()) as u64 {
            let slot = random.random_range(0..world.len() as Slot);
            if peers.assignment.layer_of(slot) == Assignment::WAITING {
                continue;
            }
            let (node, window) = (peers.node(slot), self.rules.window);
            let describe = |judge| {
                (
                    !peers.is_server(judge) && self.rules.is_cheat(peers.seed, peers.id(judge)),
                    offset_s(judge) - offset_s(node),
                )
            };
            let judges: Vec<_> = self.judges_of(node).map(describe).collect();
            let trial = Trial {
                audience: audiences.audience[slot as usize],
                judges,
                random: CHECK.stream(peers.seed, number, world.tick()),
            };
            if trial.judges.is_empty() {
                trial.record(&self.rules, &[], readings);
                continue;
            }
            for judge in self.judges_of(node) {
                for nth in 0..window {
                    let moment_s = world.time_s()
                        + (f64::from(nth) + unit(random)) / f64::from(window) / world.tick_hz();
                    let there = Probe::round_trip(Topic::Judgement, slot, vec![node, judge], moment_s);
                    probes.push(Probe { kind: ProbeKind::ToHost, ..there });
                }
                probes.push(Probe::round_trip(
                    Topic::Judgement,
                    slot,
                    vec![node, judge, node],
                    any_moment_s(world, random),
                ));
            }
            trials.push(trial);
        }
        self.asked.ask(trials, probes, &mut outbox.probes);
    }

    pub(in crate::architecture::peers) fn review(&mut self, report: &Report, readings: &mut Readings) {
        for (trials, mut answers) in self.asked.answered(report, Topic::Judgement) {
            for trial in trials {
                let own = answers
                    .split_off(..trial.judges.len() * (self.rules.window as usize + 1))
                    .unwrap_or_default();
                trial.record(&self.rules, own, readings);
            }
        }
    }
}
