//! Play time: from a client's request to its mirror's reply.

use std::collections::VecDeque;

use rand::RngExt;

use super::stalls::Stalls;
use crate::hosting::{Answer, Assignment, HostId, Path, Probe, ProbeKind};
use crate::metrics::Readings;
use crate::metrics::catalogue::servers::{PLAY_TIME_FAIRNESS, PLAY_TIME_MEAN_MS, PLAY_TIME_VARIANCE_MS2};
use crate::random::{Purpose, Stream};
use crate::world::{Slot, World};

const REQUEST: Purpose = Purpose::named("request for play time");

/// A request from a client to a server, at any moment of this tick, and the reply.
pub(super) fn round_trip(world: &World, slot: Slot, server: HostId, random: &mut Stream) -> Probe {
    let moment_s = world.time_s() + random.random::<f64>() / world.tick_hz();
    let path = Path { sender: slot, receiver: slot, moment_s, hosts: vec![server], lost: false };
    Probe { path, kind: ProbeKind::Packet }
}

/// The ticks whose requests are not yet answered: the clients that a request stands for, and each one's stall.
#[derive(Default)]
pub(super) struct PlayTime(VecDeque<(f64, Vec<f64>)>);

impl PlayTime {
    /// Has clients drawn at random make one request each. One that is reconnecting makes it when it is through.
    pub(super) fn ask(
        &mut self,
        world: &World,
        assignment: &Assignment,
        stalls: &Stalls,
        requests: usize,
        probes: &mut Vec<Probe>,
    ) {
        let (random, mut stalls_s) = (&mut REQUEST.stream(world.seed(), 0, world.tick()), Vec::new());
        for _ in 0..if world.len() == 0 { 0 } else { requests } {
            let slot = random.random_range(0..world.len() as Slot);
            if assignment.layer_of(slot) != Assignment::WAITING {
                let probe = round_trip(world, slot, assignment.host[slot as usize], random);
                stalls_s.push(stalls.left_s(world.ids()[slot as usize], probe.path.moment_s));
                probes.push(probe);
            }
        }
        if !probes.is_empty() {
            self.0.push_back((world.len() as f64 / requests as f64, stalls_s));
        }
    }

    /// Takes the answers to the oldest requests from the end of a tick's answers, and gives the rest.
    pub(super) fn record<'a>(&mut self, answers: &'a [Answer], readings: &mut Readings) -> &'a [Answer] {
        let (each, stalls_s) = self.0.pop_front().unwrap_or_default();
        let (others, answers) = answers.split_at(answers.len() - stalls_s.len());
        let (mut answered, mut squared_weights, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
        for (&Answer { delay_s, survival, .. }, stall_s) in answers.iter().zip(stalls_s) {
            let time_ms = 1e3 * (stall_s + delay_s);
            readings.sample(PLAY_TIME_MEAN_MS, time_ms, each * survival);
            answered += survival;
            squared_weights += survival * survival;
            sum += survival * time_ms;
            squares += survival * time_ms * time_ms;
        }
        // Bessel's correction for weighted samples; it is not positive with fewer than two.
        let freedom = answered - squared_weights / answered;
        if freedom > 1e-9 && sum > 0.0 {
            let mean = sum / answered;
            let variance = (squares - sum * mean).max(0.0) / freedom;
            readings.ratio(PLAY_TIME_VARIANCE_MS2, variance, 1.0);
            readings.ratio(PLAY_TIME_FAIRNESS, mean * mean / (mean * mean + variance), 1.0);
        }
        others
    }
}
